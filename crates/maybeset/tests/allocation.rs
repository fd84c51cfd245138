//! What allocates, how much, and what happens when memory is refused.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use maybeset::*;

/// Counts this thread's requests, and refuses them once its allowance has run out.
struct Metered;

thread_local! {
    static REQUESTED: Cell<usize> = const { Cell::new(0) };
    /// The bytes that are allocated now, and the most that have been.
    static LIVE: Cell<(isize, isize)> = const { Cell::new((0, 0)) };
    static ALLOWANCE: Cell<usize> = const { Cell::new(usize::MAX) };
}

// SAFETY: it either refuses, which an allocator may, or leaves the work to the system's.
unsafe impl GlobalAlloc for Metered {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        REQUESTED.set(REQUESTED.get().saturating_add(layout.size()));
        let Some(left) = ALLOWANCE.get().checked_sub(1) else { return std::ptr::null_mut() };
        ALLOWANCE.set(left);
        note_live(layout.size() as isize);
        // SAFETY: the caller's promises about the layout are passed on unchanged.
        unsafe { System.alloc(layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        REQUESTED.set(REQUESTED.get().saturating_add(size));
        let Some(left) = ALLOWANCE.get().checked_sub(1) else { return std::ptr::null_mut() };
        ALLOWANCE.set(left);
        note_live(size as isize - layout.size() as isize);
        // SAFETY: every pointer that `alloc` handed out came from the system's, with this layout.
        unsafe { System.realloc(pointer, layout, size) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        note_live(-(layout.size() as isize));
        // SAFETY: every pointer that `alloc` handed out came from the system's, with this layout.
        unsafe { System.dealloc(pointer, layout) }
    }
}

fn note_live(change: isize) {
    let (live, peak) = LIVE.get();
    LIVE.set((live + change, peak.max(live + change)));
}

/// Runs `work`, and returns its result, the bytes that it left allocated, and the most that it had at once.
fn weighing<T>(work: impl FnOnce() -> T) -> (T, usize, usize) {
    simd::Level::current();
    LIVE.set((0, 0));
    let result = work();
    (result, LIVE.get().0 as usize, LIVE.get().1 as usize)
}

#[global_allocator]
static ALLOCATOR: Metered = Metered;

/// Runs `work` with this many allocations allowed, and returns its result and the bytes that it asked for.
fn allowing<T>(allocations: usize, work: impl FnOnce() -> T) -> (T, usize) {
    simd::Level::current();
    REQUESTED.set(0);
    ALLOWANCE.set(allocations);
    let result = work();
    ALLOWANCE.set(usize::MAX);
    (result, REQUESTED.get())
}

#[test]
fn lookups_and_removals_allocate_nothing() {
    fn check(mut filter: impl Remove<u64> + Store) {
        let keys = Vec::from_iter((0..20_000u64).map(|index| index / 10));
        let mut answers = vec![false; keys.len()];
        filter.try_insert_many(&keys).unwrap();
        let bytes = filter.to_bytes().unwrap();
        let (removed, requested) = allowing(0, || {
            FilterView::<u64>::new(&bytes).unwrap().contains_many(&keys, &mut answers);
            filter.contains_many(&keys, &mut answers);
            assert!(filter.contains(&1) && filter.count(&1) >= 10 && filter.remove(&0).unwrap());
            1 + filter.remove_many(&keys[1..]).unwrap()
        });
        assert_eq!((removed, requested), (keys.len(), 0));
    }
    check(CuckooFilter::new(20_000, 1e-4).unwrap());
    check(GrowingCuckooFilter::new(1e-4).unwrap());
    check(CountingBloomFilter::new(20_000, 1e-4).unwrap());
}

#[test]
fn the_reported_memory_is_what_is_allocated() {
    fn check<F: Build<u64> + Store>() {
        let (folder, keys) = (tempfile::tempdir().unwrap(), Vec::from_iter((0..8000).map(|index| index / 20)));
        let path = folder.path().join("filter.mbs");
        // Below a huge page, just above one, and large enough to be aligned by hand. The repeats make an overflow.
        for budget in [100_000, 2_200_000, 50_000_000] {
            let capacity = F::builder().rate(1e-4).memory(budget).plan().unwrap().capacity();
            let (built, held, _) = weighing(|| F::builder().capacity(capacity).rate(1e-4).build_from(&keys).unwrap());
            built.save(&path).unwrap();
            let (loaded, held_after_loading, _) = weighing(|| F::load(&path).unwrap());
            for (filter, held) in [(built, held), (loaded, held_after_loading)] {
                assert!(
                    (filter.memory_bytes()..filter.memory_bytes() + 64).contains(&held),
                    "{held}: {:?}",
                    filter.plan()
                );
            }
        }
    }
    check::<BloomFilter<_>>();
    check::<ClassicBloomFilter<_>>();
    check::<SplitBloomFilter<_>>();
    check::<CountingBloomFilter<_>>();
    check::<CuckooFilter<_>>();
    check::<GrowingCuckooFilter<_>>();
    check::<AtomicBloomFilter<_>>();
    check::<ConcurrentCuckooFilter<_>>();
}

#[test]
fn a_memory_limit_bounds_the_peak() {
    for (limit, copies) in
        [150_000, 270_000, 400_000, 3_000_000].into_iter().flat_map(|limit| [(limit, 1), (limit, 20)])
    {
        fn peak<F: Build<u64>>(builder: Builder<F>, copies: u64) -> usize {
            weighing(|| builder.build().unwrap().try_insert_iter((0..4_000_000).map(|index| index / copies))).2
        }
        // The limit counts tables, and not the few words that describe a scalable filter's second one.
        let peaks = [
            peak(GrowingCuckooFilter::builder().memory_limit(limit), copies),
            peak(ScalableBloomFilter::builder().capacity(10_000).memory_limit(limit), copies).saturating_sub(512),
            peak(CuckooFilter::builder().capacity(100_000).memory_limit(limit), copies),
            peak(CountingBloomFilter::builder().capacity(10_000).memory_limit(limit), copies),
        ];
        assert!(peaks.iter().all(|&peak| peak as u64 <= limit), "{peaks:?} for {limit}");
    }
}

#[test]
fn converting_copies_nothing() {
    let filter = BloomFilter::<u64>::from_keys(0..100, 0.01).unwrap();
    let bytes = filter.to_bytes().unwrap();
    let convert = || (BloomFilter::<u64>::try_from(AnyFilter::from(filter)).unwrap(), OwnedView::<u64, _>::new(bytes));
    let ((back, view), requested) = allowing(0, convert);
    assert!(requested == 0 && back.contains(&7) && view.unwrap().contains(&7));
}

#[test]
fn a_static_filter_allocates_nothing() {
    let (found, requested) = allowing(0, || {
        let mut filter = <static_bloom_filter!(u32, 500, 1e-4)>::new();
        filter.extend(0..500);
        (0..500).all(|key| filter.contains(&key))
    });
    assert_eq!((found, requested), (true, 0));
}

#[test]
fn memory_that_cannot_be_had_is_an_error() {
    for kind in Kind::PLANNED {
        let builder = AnyFilter::builder(kind, Encoding::Integer).capacity(1000);
        let filter = builder.build().unwrap();
        let bytes = filter.to_bytes().unwrap();
        let (errors, _) = allowing(0, || {
            [
                builder.build().err(),
                filter.try_clone().err(),
                filter.to_bytes().err(),
                AnyFilter::from_bytes(&bytes).err(),
            ]
        });
        assert!(errors.iter().all(|error| matches!(error, Some(Error::OutOfMemory { .. }))), "{kind}");
    }
}

#[test]
fn sharing_without_memory_hands_the_filter_back() {
    let mut plain = BloomFilter::<u64>::new(1000, 0.01).unwrap();
    plain.insert(&7);
    let refusal = allowing(0, || AtomicBloomFilter::try_from(plain).err()).0.unwrap();
    assert!(matches!(refusal.cause, Error::OutOfMemory { .. }) && refusal.filter.contains(&7));
}

#[test]
fn a_refusal_at_any_allocation_changes_nothing() {
    let keys = Vec::from_iter((0..3000u64).map(|index| if index % 2 == 0 { index } else { index / 40 }));
    for kind in [Kind::Cuckoo, Kind::Growing] {
        let mut filter =
            AnyFilter::builder(kind, Encoding::Integer).capacity(if kind.grows() { 1 } else { 6000 }).build().unwrap();
        let mut refusals = 0;
        let mut with_ever_more = |filter: &mut AnyFilter, change: &dyn Fn(&mut AnyFilter) -> Result<()>| {
            let before = filter.clone();
            for allocations in 0.. {
                let Err(error) = allowing(allocations, || change(filter)).0 else { break };
                assert!(matches!(error, Error::OutOfMemory { .. }) && *filter == before, "{kind}");
                refusals += 1;
            }
        };
        keys.iter().for_each(|&key| with_ever_more(&mut filter, &|filter| filter.insert(AnyKey::Integer(key))));
        let other = filter.clone();
        with_ever_more(&mut filter, &|filter| filter.merge(&other));
        assert!(refusals > 5 && keys.iter().all(|&key| filter.count(AnyKey::Integer(key)).unwrap() >= 2));
    }
}

#[test]
fn the_layered_filter_allocates_only_for_a_new_layer() {
    let (mut filter, mut receipts) =
        (LayeredCuckooFilter::with_buckets(4, 1 << 20, 0).unwrap(), Vec::with_capacity(2000));
    for key in 0..2000 {
        let (before, (outcome, requested)) = (filter.clone(), allowing(0, || filter.insert(&key)));
        assert_eq!(outcome.is_ok(), requested == 0);
        receipts.push(outcome.unwrap_or_else(|error| {
            assert!(matches!(error, Error::OutOfMemory { .. }) && filter == before);
            filter.insert(&key).inspect(|receipt| assert_eq!(receipt.0, before.layers())).unwrap()
        }));
    }
    let bytes = filter.to_bytes().unwrap();
    assert!(matches!(allowing(0, || filter.to_bytes()).0, Err(Error::OutOfMemory { .. })));
    assert!(matches!(
        allowing(0, || Load::new().limit(9).from_bytes::<LayeredCuckooFilter>(&bytes)),
        (Err(Error::Limit { .. }), 0)
    ));
    let remove_all = || {
        (0..)
            .zip(receipts.drain(..))
            .all(|(key, receipt)| filter.contains(&key) && filter.remove(&key, receipt).unwrap())
    };
    assert_eq!(allowing(0, remove_all), (true, 0));
}

#[test]
fn a_lying_header_is_refused_before_any_large_allocation() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("lying");
    let check = |file: &[u8]| {
        std::fs::write(&path, file).unwrap();
        let (errors, requested) = allowing(usize::MAX, || {
            [AnyFilter::from_bytes(file).err(), AnyFilter::read_from(file).err(), AnyFilter::load(&path).err()]
        });
        assert!(
            errors.iter().all(|error| matches!(error, Some(Error::Format(_)))) && requested < 1 << 20,
            "{errors:?}"
        );
    };
    let lie = |file: &[u8], at: usize, value: u64| [&file[..at], &value.to_le_bytes(), &file[at + 8..]].concat();
    for value in [1 << 40, u64::MAX, u32::MAX.into(), 1 << 31] {
        for kind in Kind::PLANNED {
            let file = AnyFilter::builder(kind, Encoding::Integer).capacity(100).build().unwrap().to_bytes().unwrap();
            // Capacity, size, width, length, entries, overflow entries and eviction limit.
            for at in [32, 48, 56, 64, 72, 80, 88] {
                let body = lie(&file[..file.len() - 8], at, value);
                check(&[&body[..], &xxhash_rust::xxh3::xxh3_64(&body).to_le_bytes()].concat());
            }
        }
        let file = LayeredCuckooFilter::new().unwrap().to_bytes().unwrap();
        [12, 20, 28, 36].into_iter().for_each(|at| check(&lie(&file, at, value)));
    }
}

#[test]
fn the_kinds_of_several_tables_lose_no_key_when_memory_is_refused() {
    let expiring = AnyFilter::builder(Kind::Expiring, Encoding::Integer).window(std::time::Duration::from_secs(9));
    for builder in [AnyFilter::builder(Kind::Scalable, Encoding::Integer).capacity(50), expiring] {
        let (mut filter, mut refusals) = (builder.rate(1e-9).build().unwrap(), 0);
        filter.advance(std::time::Duration::ZERO).unwrap();
        let mut other = filter.clone();
        other.insert(AnyKey::Integer(3000)).unwrap();
        for key in 0..=3000 {
            let change = |filter: &mut AnyFilter| match key {
                3000 => filter.merge_at_rate(&other, 1e-3),
                _ => filter.insert(AnyKey::Integer(key)),
            };
            let refused = |&allowed: &usize| {
                matches!(allowing(allowed, || change(&mut filter)).0, Err(Error::OutOfMemory { .. }))
            };
            refusals += (0..).take_while(refused).count();
        }
        assert!(refusals > 5 && (0..=3000).all(|key| filter.contains(AnyKey::Integer(key)).unwrap()));
    }
}

#[test]
fn freezing_holds_under_twelve_bytes_a_key() {
    for len in [1_000_000, 2_500_000] {
        // The second iterator does not know its length, and has repeats.
        let (exact, _, peak) = weighing(|| FrozenFilter::<u64>::from_keys(0..len, 0.01).unwrap());
        assert!(peak - exact.memory_bytes() <= 12 * len as usize, "{peak}");
        let (_, _, peak) = weighing(|| FrozenFilter::<u64>::from_keys((0..len).filter(|_| true).chain(0..9), 0.01));
        assert!(peak - exact.memory_bytes() <= 12 * len as usize, "{peak}");

        let bytes = exact.to_bytes().unwrap();
        let (found, requested) =
            allowing(0, || FilterView::<u64>::new(&bytes).unwrap().contains_iter(0..9999).all(|found| found));
        assert_eq!((found, requested), (true, 0));
    }
    let refused = |&allowed: &usize| {
        matches!(allowing(allowed, || FrozenFilter::<u64>::from_keys(0..999, 0.01)).0, Err(Error::OutOfMemory { .. }))
    };
    assert!((0..).take_while(refused).count() > 4);
}

#[test]
fn keys_that_an_expiring_filter_refuses_leave_no_trace() {
    let builder = AnyFilter::builder(Kind::Expiring, Encoding::Integer).window(std::time::Duration::from_secs(8));
    let (mut filter, mut copy, mut refusals) = (builder.build().unwrap(), builder.build().unwrap(), 0);
    for key in 0..20_000 {
        // The stream speeds up, and memory can be had only now and then.
        let now = std::time::Duration::from_millis(300 * u64::isqrt(key));
        [&mut filter, &mut copy].into_iter().for_each(|filter| filter.advance(now).unwrap());
        match allowing(if key % 5000 == 0 { usize::MAX } else { 0 }, || filter.insert(AnyKey::Integer(key))).0 {
            Ok(()) => copy.insert(AnyKey::Integer(key)).unwrap(),
            Err(_) => refusals += 1,
        }
        assert!(key % 16 != 0 || filter.to_bytes().unwrap()[..320] == copy.to_bytes().unwrap()[..320]);
    }
    assert!(refusals > 1000);
    assert!((0..100_000).map(AnyKey::Integer).all(|key| filter.contains(key).unwrap() == copy.contains(key).unwrap()));
}
