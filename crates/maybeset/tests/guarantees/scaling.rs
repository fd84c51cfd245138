//! A scalable filter is small if its capacity was right, and keeps its rate if it was not.

use maybeset::*;

use crate::*;

type Scalable = ScalableBloomFilter<u64>;

#[test]
fn a_right_guess_takes_under_eleven_bits() {
    let mut filter = Scalable::new(100_000, 0.01).unwrap();
    (0..3).for_each(|_| filter.insert_iter(0..100_000).unwrap());
    assert!(!filter.has_grown() && filter.memory_bytes() * 8 < 1_100_000);
    assert!((99_700..=100_000).contains(&filter.len()));
}

#[test]
fn the_rate_holds_ten_thousand_times_over() {
    for (capacity, rate) in [(300, 0.01), (300, 1e-4), (20_000, 0.6)] {
        let (mut filter, mut len) = (Scalable::new(capacity, rate).unwrap(), 0);
        for end in [1, 2, 10, 100, 10_000].map(|times| (times * capacity).min(3_000_000)) {
            filter.insert_iter(len..end).unwrap();
            len = end;
            let hits = filter.contains_iter(STRANGERS..STRANGERS + 500_000).filter(|&found| found).count();
            assert_within_rate(hits as u64, 500_000, rate, len);
        }
        assert!(filter.has_grown() && filter.contains_iter(0..len).all(|found| found));
    }
}

#[test]
fn a_memory_limit_refuses_only_new_keys() {
    let first_table = Plan::new(Kind::Scalable, 1000, 1e-6).unwrap().bytes();
    for (limit, least) in [(first_table, 1000), (first_table + 20_000, 2500)] {
        let mut filter = Scalable::builder().capacity(1000).rate(1e-6).memory_limit(limit).build().unwrap();
        let stop = filter.insert_many(&keys(0..100_000)).unwrap_err();
        assert!(matches!(stop.cause, Error::Limit { limit: named, .. } if named == limit) && stop.inserted >= least);
        let mut loaded = Scalable::from_bytes(&filter.to_bytes().unwrap()).unwrap();
        loaded.insert_iter(0..stop.inserted as u64).unwrap();
        assert!(loaded.insert(&STRANGERS).is_err() && loaded == filter && filter.memory_bytes() as u64 <= limit);
    }
}

#[test]
fn shards_merge_if_each_has_the_total_capacity() {
    let shard = |capacity, keys: Range<u64>| Scalable::builder().capacity(capacity).build_from(keys).unwrap();
    let mut whole = shard(20_000, 0..12_000);
    whole.merge(&shard(20_000, 8000..20_000)).unwrap();
    assert!((19_700..20_300).contains(&whole.len()) && whole.contains_iter(0..20_000).all(|found| found));

    let (mut ours, theirs) = (shard(5000, 0..10_000), shard(5000, 10_000..20_000));
    let Err(Error::MergeBreaksRate { rate }) = ours.merge(&theirs) else { panic!("both first tables are full") };
    ours.merge_at_rate(&theirs, rate).unwrap();
    ours.insert_iter(20_000..500_000).unwrap();
    let hits = ours.contains_iter(STRANGERS..STRANGERS + 200_000).filter(|&found| found).count();
    assert_within_rate(hits as u64, 200_000, ours.rate(), rate);
    assert!(ours.rate() == rate && ours.contains_iter(0..500_000).all(|found| found));
}
