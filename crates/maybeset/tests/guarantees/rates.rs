//! The rate asked for is the rate delivered, in the space stated.

use maybeset::*;

use crate::*;

fn classic_bits(rate: f64) -> f64 {
    -rate.ln() / 2f64.ln().powi(2)
}

#[test]
fn every_kind_keeps_its_rate_at_capacity() {
    for kind in Kind::PLANNED {
        for rate in [1e-1, 1e-2, 1e-3, 1e-4, 1e-5] {
            let (filter, strangers) = (filled(kind, 100_000, rate, 0), if rate < 1e-3 { 3_000_000 } else { 300_000 });
            assert_eq!(hits(&filter, 0..100_000), 100_000);
            let found = hits(&filter, STRANGERS..STRANGERS + strangers);
            assert_within_rate(found, strangers, rate, (kind, rate));
            // The filter's own account of its rate is right too, from both sides.
            let (expected, found) = (filter.current_rate() * strangers as f64, found as f64);
            assert!((found - expected).abs() <= 4.0 * expected.sqrt() + 0.05 * expected + 1.0, "{kind} {rate}");
        }
    }
}

#[test]
fn tiny_filters_keep_their_rate() {
    // The counting kind sets the very cells of the plain one, as `bloom.rs` shows.
    for kind in [Kind::Bloom, Kind::Split, Kind::Classic, Kind::Cuckoo, Kind::Growing] {
        for capacity in [1, 2, 10] {
            let strangers = keys(STRANGERS..STRANGERS + 250_000);
            let mut answers = vec![false; strangers.len()];
            let mut hits = |seed| {
                let bytes = filled(kind, capacity, 1e-6, seed).to_bytes().unwrap();
                FilterView::<u64>::new(&bytes).unwrap().contains_many(&strangers, &mut answers);
                answers.iter().filter(|&&found| found).count()
            };
            let total: usize = (0..200).map(&mut hits).sum();
            assert!(total <= 85, "{kind} of {capacity}: {total} hits");
        }
    }
}

#[test]
fn patterned_keys_keep_the_rate() {
    const N: u64 = 1_000_000;
    fn check<K: Key>(what: &str, key: impl Fn(u64) -> K) {
        let (members, strangers): (Vec<K>, Vec<K>) = ((0..N).map(&key).collect(), (N..2 * N).map(&key).collect());
        let (mut bloom, mut cuckoo) =
            (BloomFilter::<K>::new(N, 0.01).unwrap(), CuckooFilter::<K>::new(N, 0.0075).unwrap());
        let mut answers = vec![false; strangers.len()];
        bloom.insert_many(&members);
        bloom.contains_many(&strangers, &mut answers);
        assert_within_rate(answers.iter().filter(|&&found| found).count() as u64, N, 0.01, what);
        let split = SplitBloomFilter::<K>::from_keys(&members, 0.01).unwrap();
        assert_within_rate(split.contains_iter(&strangers).filter(|&found| found).count() as u64, N, 0.01, what);
        cuckoo.insert_many(&members).unwrap();
        cuckoo.contains_many(&strangers, &mut answers);
        assert_within_rate(answers.iter().filter(|&&found| found).count() as u64, N, 0.0075, what);
    }
    check("i", |i| i);
    check("i << 32", |i| i << 32);
    check("pairs", |i| (i / 1000, i % 1000));
    check("long prefix", |i| format!("https://example.com/a/very/long/common/prefix/that/all/of/the/keys/share/{i}"));
}

#[test]
fn the_blocked_filter_is_within_a_tenth_of_the_classic_size() {
    for capacity in [10_000, 10_001, 12_345, 1_000_000, 10_000_000_000] {
        for rate in (200..=600).map(|hundredths| 10f64.powf(-f64::from(hundredths) / 100.0)) {
            let bits = Plan::new(Kind::Bloom, capacity, rate).unwrap().bits_per_key();
            assert!(bits <= 1.1 * classic_bits(rate), "{capacity} keys at {rate}: {bits}");
        }
    }
    assert!(Plan::new(Kind::Bloom, 348_454, 0.01).unwrap().bits_per_key() <= 10.3);
}

#[test]
fn the_split_filter_has_its_stated_size() {
    let bits = |rate| format!("{:.1}", Plan::new(Kind::Split, 1_000_000, rate).unwrap().bits_per_key());
    assert_eq!([1e-2, 1e-3, 1e-4, 1e-6].map(bits), ["10.6", "16.9", "21.1", "33.8"]);
}

#[test]
fn the_classic_filter_has_the_textbook_size() {
    let plan = Plan::new(Kind::Classic, 1_000_000, 0.01).unwrap();
    assert_eq!((format!("{:.1}", plan.bits_per_key()).as_str(), plan.hashes()), ("9.6", Some(7)));
    assert!(Plan::new(Kind::Classic, 2, 1e-6).unwrap().cells().unwrap() as f64 > 2.1 * classic_bits(1e-6));
}

#[test]
fn the_classic_filter_budgets_for_three_times_the_floor() {
    for (capacity, rate) in [(1_000_000_000, 2e-10), (1_000_000_000, 1e-9), (100_000_000, 1e-10), (1000, 1e-15)] {
        let plan = Plan::new(Kind::Classic, capacity, rate).unwrap();
        let (m, k) = (plan.cells().unwrap() as f64, f64::from(plan.hashes().unwrap()));
        let table = (1.0 - (-k * capacity as f64 / m).exp()).powf(k);
        assert!(table + 3.0 * hash_floor(capacity) <= rate * 1.0001, "{capacity} at {rate}");
    }
    // Where the floor is negligible, the size is that of release 0.1, so that shards merge.
    assert_eq!(Plan::new(Kind::Classic, 10_000_000, 1e-9).unwrap().cells(), Some(431340465));
}

#[test]
fn the_cuckoo_filter_is_small() {
    let mut filter = CuckooFilter::<u64>::builder().capacity(100_000).fingerprint_bits(16).build().unwrap();
    filter.insert_many(&keys(0..100_000)).unwrap();
    assert!(filter.file_bytes() * 8 <= 17 * 100_000 && filter.memory_bytes() * 8 <= 17 * 100_000);
    for rate in (400..870).map(|hundredths| 10f64.powf(-f64::from(hundredths) / 100.0)).chain([2e-9]) {
        assert!(Plan::new(Kind::Cuckoo, 100_000, rate).unwrap().bits_per_key() < classic_bits(rate), "{rate}");
    }
    let twelve = Plan::builder(Kind::Cuckoo).capacity(3800).fingerprint_bits(12);
    assert_eq!(twelve.plan().unwrap().bytes(), 1000 * 6 + 8);
    assert_eq!(twelve.semi_sorted(true).plan().unwrap().bytes(), 1000 * 44 / 8 + 4 + 8);
}
