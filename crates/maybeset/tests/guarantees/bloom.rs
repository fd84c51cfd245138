//! Estimates, set operations and overfilling.

use maybeset::*;

use crate::*;

const BLOOM_KINDS: [Kind; 4] = [Kind::Bloom, Kind::Split, Kind::Classic, Kind::Counting];

#[test]
fn the_estimate_is_close_and_ignores_repeats() {
    for kind in BLOOM_KINDS {
        let mut filter = filled(kind, 1_000_000, 0.01, 0);
        filter.insert_many(&batch(&filter, 0..500_000)).unwrap();
        assert!((filter.estimated_keys() / 1e6 - 1.0).abs() < 0.02, "{kind}");
    }
}

#[test]
fn an_overfilled_filter_says_so() {
    fn check<F: Build<u64> + Extend<u64>>(is_overfull: fn(&F) -> bool) {
        let state = |filter: &F| (filter.estimated_keys(), filter.current_rate(), is_overfull(filter));
        let mut filter = F::builder().capacity(100).build().unwrap();
        assert_eq!(state(&filter), (0.0, 0.0, false));
        filter.extend(0..10_000);
        assert_eq!(state(&filter), (f64::INFINITY, 1.0, true));
    }
    check(BloomFilter::is_overfull);
    check(ClassicBloomFilter::is_overfull);
    check(SplitBloomFilter::is_overfull);
    check(CountingBloomFilter::is_overfull);
}

#[test]
fn guarded_inserts_stop_at_twice_the_rate() {
    for (kind, rate) in BLOOM_KINDS.into_iter().flat_map(|kind| [(kind, 1e-2), (kind, 1e-5)]) {
        let mut filter = filled(kind, 200_000, rate, 0);
        let stop = filter.insert_many(&batch(&filter, 200_000..400_000)).unwrap_err();
        assert!(matches!(stop.cause, Error::Full { capacity: 200_000 }));
        assert!((1.85..2.1).contains(&(filter.current_rate() / rate)), "{kind} {rate}: {}", filter.current_rate());
        let held = 200_000 + stop.inserted as u64;
        assert_eq!(hits(&filter, 0..held), held);
        // Keys that it has cost nothing, and a new one is still refused.
        filter.insert_many(&batch(&filter, 0..held)).unwrap();
        assert!(filter.insert(AnyKey::Integer(held)).is_err());
    }
}

#[test]
fn a_tiny_filter_is_refused_before_ten_times_its_rate() {
    for (kind, rate) in BLOOM_KINDS.into_iter().flat_map(|kind| [0.05, 1e-2, 1e-4, 1e-9].map(|rate| (kind, rate))) {
        for capacity in (1..=30).chain([60, 200, 1000]) {
            let built = filled(kind, capacity, rate, capacity);
            let (loaded, mut merged) = (AnyFilter::from_bytes(&built.to_bytes().unwrap()).unwrap(), built.clone());
            let mut shard = built.clone();
            for key in capacity..capacity + 300 {
                shard.clear().unwrap();
                _ = shard.insert(AnyKey::Integer(key)).and_then(|()| merged.merge(&shard));
            }
            // Chance alone may have taken it further while it was within its capacity.
            let bound = built.current_rate().max(10.0 * rate);
            assert!(merged.current_rate() <= bound, "{kind} for {capacity} at {rate}");
            for mut filter in [loaded, built] {
                let refused = (capacity..3000).filter(|&key| filter.insert(AnyKey::Integer(key)).is_err()).count();
                assert!(refused > 0 && filter.current_rate() <= bound, "{kind} for {capacity} at {rate}");
            }
        }
    }
}

#[test]
fn guarded_calls_see_what_unguarded_ones_added() {
    for (capacity, batch) in [(300, 1), (50_000, 1), (50_000, 20), (50_000, 3000)] {
        let (mut filter, mut next) = (BloomFilter::<u64>::new(capacity, 0.01).unwrap(), 0);
        // Repeats are charged to the guard too, and set nothing.
        while filter.insert_if_absent(&next).is_ok() {
            filter.insert_many(&keys(next.saturating_sub(batch)..next + 2));
            next += 2;
        }
        let ratio = filter.current_rate() / 0.01;
        assert!(if capacity > 300 { (1.9..2.1).contains(&ratio) } else { ratio < 10.0 }, "{ratio}");
        assert!(filter.clone().insert_if_absent(&next).is_err() && (0..next).all(|key| filter.contains(&key)));
    }
}

/// Reading the table for each pair of calls would take many minutes here, against milliseconds.
#[test]
fn a_mix_of_calls_does_not_read_the_table() {
    let mut filter = BloomFilter::<u64>::new(200_000_000, 0.01).unwrap();
    for key in 0..100_000 {
        assert!(filter.insert(&(key % 500)) == (key < 500) && !filter.insert_if_absent(&(key % 500)).unwrap());
    }
}

#[test]
fn a_guarded_merge_that_would_overfill_changes_nothing() {
    for kind in BLOOM_KINDS {
        let (mut filter, mut other) = (filled(kind, 10_000, 0.01, 0), filled(kind, 10_000, 0.01, 0));
        filter.merge(&other).unwrap();
        other.clear().unwrap();
        other.insert_many(&batch(&other, 10_000..20_000)).unwrap();
        let before = filter.clone();
        assert!(matches!(filter.merge(&other), Err(Error::Full { .. })) && filter == before);
    }
}

#[test]
fn a_filter_at_its_capacity_is_never_called_overfull() {
    for kind in BLOOM_KINDS {
        for (capacity, rate) in (1..=300).flat_map(|capacity| [(capacity, 0.1), (capacity, 1e-2), (capacity, 1e-6)]) {
            for seed in 0..8 {
                assert_eq!(hits(&filled(kind, capacity, rate, seed), 0..capacity), capacity);
            }
        }
    }
}

#[test]
fn union_is_exact_and_intersection_an_upper_bound() {
    macro_rules! check {
        ($($new:expr),*) => {$(
            let of = |range| {
                let mut filter = $new;
                filter.insert_many(&keys(range));
                filter
            };
            let (mut union, mut both) = (of(0..600), of(0..600));
            union.union(&of(400..1000)).unwrap();
            assert_eq!(union, of(0..1000));
            both.intersect(&of(400..1000)).unwrap();
            assert!((400..600).all(|key| both.contains(&key)));
            assert!((0..400).filter(|key| both.contains(key)).count() < 10);
        )*};
    }
    check!(
        BloomFilter::<u64>::new(1000, 0.01).unwrap(),
        ClassicBloomFilter::<u64>::new(1000, 0.01).unwrap(),
        SplitBloomFilter::<u64>::new(1000, 0.01).unwrap(),
        <static_bloom_filter!(u64, 1000, 0.01)>::new()
    );
}

#[test]
fn the_same_keys_give_the_same_bytes_in_every_form() {
    let (mut shuffled, mut plain) = (keys(0..1000), BloomFilter::<u64>::new(1000, 1e-4).unwrap());
    plain.insert_many(&shuffled);
    fastrand::Rng::with_seed(1).shuffle(&mut shuffled);
    let (mut counting, atomic) =
        (CountingBloomFilter::<u64>::new(1000, 1e-4).unwrap(), AtomicBloomFilter::<u64>::new(1000, 1e-4).unwrap());
    let mut inline = <static_bloom_filter!(u64, 1000, 1e-4)>::new();
    counting.insert_many(&shuffled);
    atomic.insert_many(&shuffled);
    inline.first_seen(&shuffled, &mut [false; 1000]).unwrap();
    assert_eq!((atomic.estimated_keys(), atomic.current_rate()), (plain.estimated_keys(), plain.current_rate()));
    for bytes in [counting.to_bloom().unwrap().to_bytes(), BloomFilter::from(atomic).to_bytes(), inline.to_bytes()] {
        assert!(bytes.unwrap() == plain.to_bytes().unwrap());
    }
}

#[test]
fn batches_of_every_length_agree_with_single_calls() {
    fn check<F: Build<u64>>(capacity: u64, rate: f64, insert_many: fn(&mut F, &[u64])) {
        let mut filter = F::builder().capacity(capacity).rate(rate).build().unwrap();
        for len in (0..150).chain([1023, 1024, 1025, 2500]) {
            let asked = keys(len * 3..len * 4);
            insert_many(&mut filter, &Vec::from_iter(asked.iter().copied().filter(|key| key % 3 == 0)));
            let mut answers = vec![true; asked.len()];
            filter.contains_many(&asked, &mut answers);
            for (key, answer) in asked.iter().zip(answers) {
                assert!(answer == filter.contains(key) && (answer || key % 3 != 0));
            }
        }
    }
    // The larger tables are prefetched, and the largest have their strangers sifted out early.
    for (capacity, rate) in [(300, 0.1), (300, 1e-4), (300, 1e-7), (1_000_000, 0.01), (29_000_000, 1e-4)] {
        check(capacity, rate, BloomFilter::insert_many);
        check(capacity, rate, ClassicBloomFilter::insert_many);
        check(capacity, rate, SplitBloomFilter::insert_many);
        check(capacity, rate, CountingBloomFilter::insert_many);
    }
}
