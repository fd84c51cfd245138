//! One set of tests for every kind: seeded random operations against an exact multiset.

mod clocks;
mod doubling;
mod replay;

use std::collections::HashSet;
use std::time::Duration;

use fastrand::Rng;
use maybeset::*;
use replay::{Replay, check_answers, some_keys};

const CAPACITY: u64 = 3000;

/// One rate for each number of probes that has its own kernel, and one beyond.
const RATES: [f64; 4] = [0.01, 1e-5, 1e-8, 1e-12];

type Static = static_bloom_filter!(u64, CAPACITY, 0.01);

#[test]
fn bloom_kinds() {
    for (seed, rate) in (0..).zip(RATES) {
        Replay::of(|| BloomFilter::new(CAPACITY, rate)).merging().run(seed);
        Replay::of(|| ClassicBloomFilter::new(CAPACITY, rate)).merging().run(seed);
        Replay::of(|| SplitBloomFilter::new(CAPACITY, rate)).merging().run(seed);
        Replay::of(|| CountingBloomFilter::new(CAPACITY, rate)).merging().removing().run(seed);
        Replay::of(|| AtomicBloomFilter::new(CAPACITY, rate)).merging().run(seed);
    }
    Replay::of(|| Ok(Static::new())).merging().run(9);
}

#[test]
fn cuckoo() {
    let builder = CuckooFilter::<u64>::builder().capacity(1500);
    for (bits, semi_sorted) in [8, 13, 16, 17, 29, 31, 32].into_iter().flat_map(|bits| [(bits, false), (bits, true)]) {
        let builder = builder.fingerprint_bits(bits).semi_sorted(semi_sorted);
        Replay::of(|| builder.build()).merging().removing().counting().run(bits.into());
    }
    Replay::of(|| builder.eviction_limit(0).build()).merging().removing().counting().run(1);
}

#[test]
fn concurrent_cuckoo() {
    for bits in [8, 16, 32] {
        let builder = ConcurrentCuckooFilter::<u64>::builder().capacity(1500).fingerprint_bits(bits);
        Replay::of(|| builder.build()).removing().counting().run(bits.into());
    }
}

#[test]
fn growing() {
    for (seed, rate) in (0..).zip([0.1, 1e-3, 1e-7, 1e-12]) {
        Replay::of(|| GrowingCuckooFilter::new(rate)).merging().removing().counting().run(seed);
    }
}

#[test]
fn scalable() {
    for (seed, (capacity, rate)) in (0..).zip([(1, 0.1), (500, 1e-3), (2000, 1e-7), (50_000, 1e-12)]) {
        Replay::of(|| ScalableBloomFilter::new(capacity, rate)).merging().run(seed);
    }
}

/// Here its clock stands still. `clocks` moves it.
#[test]
fn expiring() {
    for (seed, (capacity, rate)) in (0..).zip([(0, 0.1), (0, 1e-12), (500, 1e-4), (9000, 1e-7)]) {
        let builder = ExpiringFilter::builder().window(Duration::from_secs(1)).capacity(capacity).rate(rate);
        let new = || builder.build().and_then(|mut filter| filter.advance(Duration::from_secs(seed)).map(|()| filter));
        Replay::of(new).merging().run(seed);
    }
}

/// Its changes go by receipt, so it shares only the checks.
#[test]
fn layered() {
    for (initial, limit) in [(1, 1 << 20), (64, 448)] {
        let (mut random, mut held) = (Rng::with_seed(initial), Vec::<(u64, Receipt)>::new());
        let mut filter = LayeredCuckooFilter::with_buckets(initial, limit, 7).unwrap();
        for _ in 0..120 {
            let keys = |held: &[(u64, Receipt)]| Vec::from_iter(held.iter().map(|&(key, _)| key));
            let offered = some_keys(&mut random, &keys(&held));
            if random.u8(..4) > 0 {
                held.extend(offered.into_iter().filter_map(|key| Some((key, filter.insert(&key).ok()?))));
            } else {
                random.shuffle(&mut held);
                let gone = held.drain(held.len().saturating_sub(offered.len())..);
                gone.for_each(|(key, receipt)| assert!(filter.remove(&key, receipt).unwrap()));
            }
            filter = LayeredCuckooFilter::from_bytes(&filter.to_bytes().unwrap()).unwrap();
            assert_eq!(filter.len(), held.len() as u64);
            check_answers(&filter, &keys(&held), &mut random);
        }
        assert!(held.len() > 500, "the run must reach a fair size");
    }
}

/// The Bloom kinds' own `insert` calls have no guard, and so are not those of the trait.
#[test]
fn unguarded_inserts_give_the_guarded_bytes() {
    fn check<F: Insert<u64> + Store>(
        new: impl Fn() -> F,
        singly: fn(&mut F, &u64) -> bool,
        batched: fn(&mut F, &[u64]),
    ) {
        let (mut random, mut filters, mut held) = (Rng::with_seed(5), [new(), new(), new()], HashSet::new());
        while held.len() < 2500 {
            let keys = some_keys(&mut random, &[]);
            filters[0].try_insert_many(&keys).unwrap();
            batched(&mut filters[1], &keys);
            for key in keys {
                assert_eq!(!filters[2].contains(&key), singly(&mut filters[2], &key));
                held.insert(key);
            }
            assert!(filters.iter().all(|filter| filter.to_bytes().unwrap() == filters[0].to_bytes().unwrap()));
        }
    }
    for rate in RATES {
        check(|| BloomFilter::new(CAPACITY, rate).unwrap(), BloomFilter::insert, BloomFilter::insert_many);
        check(|| ClassicBloomFilter::new(CAPACITY, rate).unwrap(), |f, key| f.insert(key), |f, keys| f.extend(keys));
        check(|| SplitBloomFilter::new(CAPACITY, rate).unwrap(), |f, key| f.insert(key), |f, keys| f.extend(keys));
        check(
            || CountingBloomFilter::new(CAPACITY, rate).unwrap(),
            |f, key| f.insert(key),
            |f, keys| f.insert_many(keys),
        );
        check(
            || AtomicBloomFilter::new(CAPACITY, rate).unwrap(),
            |f, key| f.insert(key),
            |f, keys| f.insert_iter(keys),
        );
    }
    check(Static::new, Static::insert, Static::insert_many);
}
