//! Real threads on the shared kinds. The cuckoo protocol is also model-checked, beside its source.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread::scope;

use maybeset::*;

use crate::*;

#[test]
fn a_reader_never_misses_a_key_in_mid_eviction() {
    for (seed, bits) in (0..30).zip([8, 16, 32].into_iter().cycle()) {
        let filter =
            ConcurrentCuckooFilter::<u64>::builder().capacity(3000).fingerprint_bits(bits).seed(seed).build().unwrap();
        let (earlier, done) = (keys(0..1000), AtomicBool::new(false));
        filter.insert_many(&earlier).unwrap();
        scope(|scope| {
            scope.spawn(|| {
                while !done.load(SeqCst) {
                    assert!(earlier.iter().all(|key| filter.contains(key)));
                }
            });
            let churn = |writer: u64| {
                for round in 0..10 {
                    let ours = keys((writer * 100 + round) * 1000..(writer * 100 + round + 1) * 1000);
                    ours.iter().for_each(|key| filter.insert(key).unwrap());
                    assert_eq!(filter.remove_many(&ours).unwrap(), 1000);
                }
            };
            let outcomes = [1, 2].map(|writer| scope.spawn(move || churn(writer))).map(|writer| writer.join());
            done.store(true, SeqCst);
            assert!(outcomes.iter().all(Result::is_ok));
        });
        let mut plain = CuckooFilter::from(filter);
        plain.remove_all(&earlier).unwrap();
        assert_eq!((plain.len(), plain.load_factor()), (0, 0.0));
    }
}

#[test]
fn racing_writers_fill_exactly_the_capacity() {
    let filter = ConcurrentCuckooFilter::<u64>::new(50_000, 1e-3).unwrap();
    let fill = |writer: u64| (writer << 32..).take_while(|key| filter.insert(key).is_ok()).collect::<Vec<_>>();
    let accepted =
        scope(|scope| [1, 2, 3].map(|writer| scope.spawn(move || fill(writer))).map(|writer| writer.join().unwrap()))
            .concat();
    let saved = CuckooFilter::<u64>::from_bytes(&filter.snapshot().unwrap().to_bytes().unwrap()).unwrap();
    assert!(accepted.len() == 50_000 && accepted.iter().all(|key| saved.contains(key)));
}

#[test]
fn a_place_that_was_freed_can_always_be_had() {
    let filter = ConcurrentCuckooFilter::<u64>::new(20_000, 1e-8).unwrap();
    filter.insert_many(&keys(0..20_000)).unwrap();
    // More threads than shards, freeing and refilling runs of every length.
    scope(|scope| {
        for ours in (0..20).map(|thread| keys(thread * 1000..(thread + 1) * 1000)) {
            let filter = &filter;
            scope.spawn(move || {
                for len in (1..1000).step_by(37) {
                    assert!(ours[..len].iter().all(|key| filter.remove(key).unwrap()));
                    filter.insert_many(&ours[..len / 2]).unwrap();
                    ours[len / 2..len].iter().for_each(|key| filter.insert(key).unwrap());
                }
            });
        }
    });
    assert_eq!(filter.len(), 20_000);
    assert!(matches!(filter.insert(&0), Err(Error::Full { .. })));
    assert_eq!((filter.remove_many(&keys(0..5000)).unwrap(), filter.len()), (5000, 15_000));
    filter.clear();
    assert_eq!(filter.insert_many(&keys(0..20_001)).unwrap_err().inserted, 20_000);
}

#[test]
fn a_hash_that_panics_leaves_the_length_true() {
    struct Touchy(u64);
    impl Key for Touchy {
        const ENCODING: Encoding = Encoding::Integer;

        fn hash_key(&self, hasher: KeyHasher) -> u64 {
            assert_ne!(self.0, 299);
            hasher.integer(self.0)
        }
    }
    let (filter, touchy) =
        (ConcurrentCuckooFilter::<Touchy>::new(300, 1e-8).unwrap(), Vec::from_iter((0..300).map(Touchy)));
    let held = || touchy[..299].iter().filter(|&key| filter.contains(key)).count() as u64;
    assert!(scope(|scope| scope.spawn(|| filter.insert_many(&touchy)).join().is_err()));
    assert_eq!(filter.len(), held());
    assert!(scope(|scope| scope.spawn(|| filter.remove_many(&touchy)).join().is_err()));
    assert_eq!(filter.len(), held());
}

#[test]
fn a_filter_that_cannot_be_shared_is_handed_back() {
    let mut plain = CuckooFilter::<u64>::builder().capacity(100).fingerprint_bits(12).build().unwrap();
    plain.insert(&7).unwrap();
    let refusal = ConcurrentCuckooFilter::try_from(plain.clone()).unwrap_err();
    assert!(matches!(refusal.cause, Error::Unsupported(_)) && refusal.filter == plain);
}

#[test]
fn of_threads_that_race_on_a_key_at_least_one_hears_that_it_is_new() {
    let (bloom, cuckoo) = (
        AtomicBloomFilter::<u64>::new(50_000, 1e-9).unwrap(),
        ConcurrentCuckooFilter::<u64>::new(100_000, 1e-8).unwrap(),
    );
    let race =
        || (0..50_000).map(|key| (bloom.insert(&key), cuckoo.insert_if_absent(&key).unwrap())).collect::<Vec<_>>();
    let [first, second] = scope(|scope| [scope.spawn(race), scope.spawn(race)].map(|racer| racer.join().unwrap()));
    assert!(first.iter().zip(second).all(|(first, second)| (first.0 || second.0) && (first.1 || second.1)));
    assert!(matches!(cuckoo.remove(&1), Err(Error::RemovalUnsound)));
}

#[test]
fn threads_that_share_a_block_lose_no_bits() {
    for seed in 0..300 {
        let mut plain = BloomFilter::<u64>::builder().capacity(400).seed(seed).build().unwrap();
        let (shared, other, start) = (
            AtomicBloomFilter::try_from(plain.clone()).unwrap(),
            AtomicBloomFilter::try_from(plain.clone()).unwrap(),
            std::sync::Barrier::new(2),
        );
        other.insert_many(&keys(300..400));
        scope(|scope| {
            scope.spawn(|| (start.wait(), shared.insert_many(&keys(0..150)), shared.union(&other).unwrap()));
            start.wait();
            (150..300).for_each(|key| _ = shared.insert(&key));
        });
        plain.insert_many(&keys(0..400));
        assert_eq!(BloomFilter::from(shared), plain);
    }
}

#[test]
fn a_clear_that_races_with_the_first_guarded_call_leaves_the_guard_true() {
    for _ in 0..20 {
        let filter = &AtomicBloomFilter::try_from(BloomFilter::<u64>::from_keys(0..50_000u64, 0.01).unwrap()).unwrap();
        let start = &std::sync::Barrier::new(2);
        scope(|scope| {
            scope.spawn(move || (start.wait(), filter.clear()));
            _ = (start.wait(), filter.insert_if_absent(&u64::MAX));
        });
        assert!(filter.first_seen(&keys(0..200_000), &mut vec![false; 200_000]).is_err());
        assert!((0.015..0.022).contains(&filter.current_rate()), "{}", filter.current_rate());
    }
}

#[test]
fn a_shared_cuckoo_filter_saves_while_its_overflow_changes() {
    let (filter, done) = (ConcurrentCuckooFilter::<u64>::new(100, 0.01).unwrap(), AtomicBool::new(false));
    filter.insert_many(&[7; 8]).unwrap();
    let files: Vec<_> = scope(|scope| {
        scope.spawn(|| {
            while !done.load(SeqCst) {
                assert!(filter.insert(&7).is_ok() && filter.remove(&7).unwrap());
            }
        });
        let saved = scope.spawn(|| (0..5000).map(|_| filter.to_bytes().unwrap()).collect()).join();
        done.store(true, SeqCst);
        saved.unwrap()
    });
    assert!(files.iter().all(|file| CuckooFilter::<u64>::from_bytes(file).unwrap().count(&7) >= 8));
}

#[test]
fn a_shared_bloom_filter_stops_at_twice_its_rate() {
    for (capacity, rate, most) in
        [(1, 0.01, 10.0), (100, 0.01, 10.0), (40, 1e-9, 10.0), (200_000, 0.01, 2.1), (200_000, 1e-6, 2.1)]
    {
        // Some keys come with the plain filter, some by unguarded calls, and the rest from racing threads.
        let mut plain = BloomFilter::<u64>::new(capacity, rate).unwrap();
        plain.extend(0..capacity / 3);
        let filter = &AtomicBloomFilter::try_from(plain).unwrap();
        filter.insert_many(&keys(0..capacity / 2));
        let fill = |writer: u64| {
            let offered = keys(writer << 32..(writer << 32) + 300_000);
            let stop = filter.first_seen(&offered, &mut vec![false; offered.len()]).unwrap_err();
            assert!(
                matches!(stop.cause, Error::Full { .. })
                    && offered[..stop.inserted].iter().all(|key| filter.contains(key))
            );
        };
        scope(|scope| (1..4).for_each(|writer| _ = scope.spawn(move || fill(writer))));
        assert!(
            (1.0..most).contains(&(filter.current_rate() / rate)),
            "{capacity} at {rate}: {}",
            filter.current_rate()
        );
        assert_eq!(filter.estimated_keys(), filter.snapshot().unwrap().estimated_keys());
        filter.first_seen(&keys(0..capacity / 2), &mut vec![true; capacity as usize / 2]).unwrap();
        filter.clear();
        filter.first_seen(&keys(0..capacity), &mut vec![false; capacity as usize]).unwrap();
    }
}

#[cfg(feature = "rayon")]
#[test]
fn parallel_batches_match_serial_ones() {
    fn check<F: Build<u64> + Store>(capacity: u64, rate: f64, insert: fn(&mut F, &[u64])) {
        // The hot keys take a counting filter past what its counters hold.
        let members = [keys(0..300_000), keys(0..100).repeat(20)].concat();
        let builder = F::builder().capacity(capacity).rate(rate);
        let (serial, mut parallel) = (builder.build_from(&members).unwrap(), builder.build().unwrap());
        insert(&mut parallel, &members);
        assert!(parallel.to_bytes().unwrap() == serial.to_bytes().unwrap(), "{:?}", serial.plan());
    }
    // Large enough that the Bloom kinds really split the work.
    rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap().install(|| {
        check(8_000_000, 1e-4, BloomFilter::par_insert_many);
        check(15_000_000, 0.01, ClassicBloomFilter::par_insert_many);
        check(15_000_000, 0.01, SplitBloomFilter::par_insert_many);
        check(4_000_000, 0.01, CountingBloomFilter::par_insert_many);
        check::<AtomicBloomFilter<_>>(300_000, 0.01, |filter, keys| filter.par_insert_many(keys));
        check::<CuckooFilter<_>>(302_000, 0.01, |filter, keys| filter.par_insert_many(keys).unwrap());
        check::<GrowingCuckooFilter<_>>(1, 0.01, |filter, keys| filter.par_insert_many(keys).unwrap());

        // A concurrent filter's bytes depend on the threads, but its answers do not.
        let (members, asked) = (keys(0..300_000), keys(150_000..450_000));
        let shared = ConcurrentCuckooFilter::<u64>::new(280_000, 1e-3).unwrap();
        let mut plain = shared.snapshot().unwrap();
        let stops = [shared.par_insert_many(&members), plain.par_insert_many(&members)];
        assert_eq!(stops.map(|stop| stop.unwrap_err().inserted), [280_000; 2]);
        let mut answers = vec![true; asked.len()];
        assert_eq!(shared.par_contains_many(&asked, &mut answers), asked.len());
        assert!(plain.contains_iter(&asked).eq(answers));
    });
}
