//! Iterators, views, conversions and errors, as a Rust program uses them.

use std::error::Error as _;
use std::sync::Arc;

use maybeset::*;

use crate::*;

#[test]
fn iterators_of_every_length_agree_with_slices() {
    let filter = BloomFilter::<u64>::from_keys((0..9000).filter(|key| key % 3 == 0), 0.01).unwrap();
    assert_eq!(filter, BloomFilter::from_keys(Vec::from_iter((0..3000).map(|key| 3 * key)), 0.01).unwrap());
    for len in [0, 1, 7, 2047, 2048, 2049, 4096, 9000] {
        let mut answers = vec![false; len];
        filter.contains_many(&keys(0..len as u64), &mut answers);
        assert_eq!(Vec::from_iter(filter.contains_iter(0..len as u64)), answers);
        // `count` folds, and here begins in the middle of a stretch.
        let mut rest = filter.contains_iter(0..len as u64);
        let first = rest.next();
        assert_eq!(rest.size_hint(), (len.saturating_sub(1), Some(len.saturating_sub(1))));
        let found = rest.filter(|&found| found).count() + usize::from(first == Some(true));
        assert_eq!(found, answers.iter().filter(|&&found| found).count());
    }
    let small = BloomFilter::<i8>::from_keys(-128..=127, 1e-6).unwrap();
    assert!((-128..=127).all(|key| small.contains(&key)));
}

#[test]
fn every_kind_is_sized_from_its_keys() {
    fn check<F: Build<str>>() {
        let words = Vec::from_iter((0..5000).map(|number| format!("word {number}")));
        let borrowed = Vec::from_iter(words.iter().map(String::as_str));
        let builder = F::builder().rate(1e-4).seed(3);
        for built in [builder.build_from(&words), builder.build_from(borrowed.iter().filter(|_| true))] {
            let filter = built.unwrap();
            assert!(filter.capacity() == 5000 || filter.plan().kind().grows());
            assert!(words.iter().all(|word| filter.contains(word)));
        }
        assert!(!builder.build_from([""; 0]).unwrap().contains(""));
        let cramped = builder.capacity(100).build_from(&words);
        assert!(matches!(cramped, Err(Error::Full { .. })) || cramped.unwrap().plan().kind().grows());
    }
    check::<BloomFilter<str>>();
    check::<ClassicBloomFilter<str>>();
    check::<SplitBloomFilter<str>>();
    check::<CountingBloomFilter<str>>();
    check::<CuckooFilter<str>>();
    check::<GrowingCuckooFilter<str>>();
    check::<ScalableBloomFilter<str>>();
    check::<AtomicBloomFilter<str>>();
    check::<ConcurrentCuckooFilter<str>>();
}

#[test]
fn first_seen_hands_back_every_key_that_it_took() {
    fn check<F: Build<String>>() {
        let mut filter = F::builder().capacity(2000).rate(1e-8).build().unwrap();
        let (mut stream, mut seen) = ((0..9000).map(|index| (index / 2).to_string()), Vec::new());
        let stop = filter.first_seen_iter(&mut stream, |key, new| seen.push((key, new))).unwrap_err();
        assert_eq!((seen.len(), stream.len()), (stop.inserted, 9000 - stop.inserted - 1));
        assert!(
            seen.len() >= 4000 && (0..).zip(seen).all(|(index, got)| got == ((index / 2).to_string(), index % 2 == 0))
        );
    }
    check::<BloomFilter<_>>();
    check::<CountingBloomFilter<_>>();
    check::<CuckooFilter<_>>();
    check::<AtomicBloomFilter<_>>();
    check::<ConcurrentCuckooFilter<_>>();
}

#[test]
fn the_shared_kinds_do_everything_through_a_shared_reference() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("shared.mbs");
    let (bloom, cuckoo) =
        (&AtomicBloomFilter::<u64>::new(5000, 1e-6).unwrap(), &ConcurrentCuckooFilter::<u64>::new(5000, 1e-6).unwrap());
    cuckoo.insert_iter(0..4000).unwrap();
    assert_eq!(cuckoo.remove_iter(3000..4000).unwrap(), 1000);
    bloom.insert_iter(0..3000);
    let mut fresh = [0, 0];
    bloom.first_seen_iter(2000..5000, |_, new| fresh[0] += u32::from(new)).unwrap();
    cuckoo.first_seen_iter(2000..5000, |_, new| fresh[1] += u32::from(new)).unwrap();
    assert!(fresh == [2000; 2] && !bloom.insert_if_absent(&7).unwrap());
    assert!((5000..6000).any(|key| bloom.insert_if_absent(&key).is_err()));

    assert_eq!((bloom.capacity(), bloom.rate(), cuckoo.capacity(), cuckoo.rate()), (5000, 1e-6, 5000, 1e-6));
    bloom.save(&path).unwrap();
    assert_eq!(BloomFilter::load(&path).unwrap(), bloom.snapshot().unwrap());
    cuckoo.save(&path).unwrap();
    assert_eq!(std::fs::metadata(&path).unwrap().len(), cuckoo.file_bytes());
    assert_eq!(ConcurrentCuckooFilter::load(&path).unwrap().snapshot().unwrap(), cuckoo.snapshot().unwrap());
}

#[test]
fn a_view_owns_its_bytes() {
    fn check<B: AsRef<[u8]> + Clone + Send + 'static>(bytes: B) {
        let view = OwnedView::<u64, B>::new(bytes).unwrap();
        let (twin, address) = (view.clone(), view.as_bytes().as_ptr());
        assert!(std::thread::spawn(move || twin.contains_iter(0..500).all(|found| found)).join().unwrap());
        assert_eq!(view.into_bytes().as_ref().as_ptr(), address);
    }
    for kind in Kind::PLANNED {
        let bytes = filled(kind, 500, 0.01, 1).to_bytes().unwrap();
        assert_eq!(OwnedView::<u64, _>::new(&bytes).unwrap().kind(), kind);
        let mut damaged = bytes.clone();
        *damaged.last_mut().unwrap() ^= 1;
        assert!(OwnedView::<u64, _>::new(&damaged).is_err());
        assert!(Load::new().unverified().owned_view::<u64, _>(damaged).unwrap().contains(&7));
        check(Arc::<[u8]>::from(&bytes[..]));
        check(bytes);
    }
}

#[test]
fn a_typed_filter_becomes_any_filter_and_back() {
    let typed = CuckooFilter::<str>::from_keys(["ann"], 1e-6).unwrap();
    let mut any = AnyFilter::from(typed);
    any.remove(AnyKey::Bytes(b"ann")).unwrap();
    any.insert(AnyKey::Bytes(b"bob")).unwrap();
    let refusal = BloomFilter::<str>::try_from(any).unwrap_err();
    assert!(matches!(refusal.cause, Error::Mismatch { what: "kind", .. }));
    let refusal = CuckooFilter::<u64>::try_from(refusal.filter).unwrap_err();
    assert!(matches!(refusal.cause, Error::Mismatch { what: "key encoding", .. }));
    assert!(CuckooFilter::<String>::try_from(refusal.filter).unwrap().contains("bob"));

    // Two types of `Hashed` key cannot be told apart, and the wrong one would answer "no".
    let hashed = AnyFilter::from(BloomFilter::<Hashed<u8>>::new(10, 0.01).unwrap());
    assert!(BloomFilter::<Hashed<u32>>::try_from(hashed).is_err());
}

#[test]
fn a_static_filter_loads_only_its_own_settings() {
    type Small = static_bloom_filter!(u64, 100, 0.01);
    let of = |capacity| {
        BloomFilter::<u64>::builder().capacity(capacity).seed(9).build_from([7]).unwrap().to_bytes().unwrap()
    };
    assert!(Small::from_bytes(&of(100)).unwrap().contains(&7));
    assert!([99, 5000].iter().all(|&capacity| matches!(Small::from_bytes(&of(capacity)), Err(Error::Mismatch { .. }))));
}

#[test]
fn errors_have_their_source() {
    let missing = BloomFilter::<u64>::load("no such file").unwrap_err();
    assert_eq!(
        missing.source().unwrap().downcast_ref::<std::io::Error>().unwrap().kind(),
        std::io::ErrorKind::NotFound
    );
    let damaged = BloomFilter::<u64>::from_bytes(b"text").unwrap_err();
    assert_eq!(damaged.source().unwrap().downcast_ref(), Some(&FormatError::NotAFilter));
    let stop = CuckooFilter::<u64>::new(1, 0.01).unwrap().insert_iter(0..2).unwrap_err();
    assert!(matches!(stop.source().unwrap().downcast_ref(), Some(Error::Full { .. })));
}

#[test]
fn large_keys_do_not_overflow_the_stack() {
    let (mut filter, mut new) = (BloomFilter::<[u8]>::new(100, 1e-9).unwrap(), 0);
    filter.first_seen_iter((0..20).map(|key| [key / 2; 8192]), |_, is_new| new += u8::from(is_new)).unwrap();
    assert_eq!(new, 10);
}

#[test]
fn memory_and_a_rate_size_a_filter_that_is_built_from_keys() {
    let builder = || BloomFilter::<u64>::builder().memory(100_000).rate(0.01);
    assert_eq!(builder().build_from(0..100).unwrap().plan(), builder().plan().unwrap());
}
