//! Growth keeps the keys, the rate and safe removal.

use maybeset::*;

use crate::*;

type Growing = GrowingCuckooFilter<u64>;

fn grown(builder: Builder<Growing>, range: Range<u64>) -> Growing {
    let mut filter = builder.build().unwrap();
    filter.insert_many(&keys(range)).unwrap();
    filter
}

fn found(filter: &Growing, keys: &[u64]) -> usize {
    let mut answers = vec![false; keys.len()];
    filter.contains_many(keys, &mut answers);
    answers.iter().filter(|&&found| found).count()
}

#[test]
fn removal_after_growth_takes_no_other_key() {
    let choices: [fn(&u64) -> bool; 3] = [|&key| key >= 50_000, |&key| key < 50_000, |key| key % 2 == 0];
    for goes in choices {
        let mut filter = grown(Growing::builder().capacity(100).rate(0.1), 0..100_000);
        let (gone, kept): (Vec<u64>, Vec<u64>) = (0..100_000).partition(goes);
        assert_eq!(filter.remove_many(&gone).unwrap(), gone.len());
        assert_eq!(found(&filter, &kept), kept.len());
        filter.insert_many(&keys(100_000..500_000)).unwrap();
        assert_eq!(found(&filter, &kept), kept.len());
        filter.remove_all(&[kept, keys(100_000..500_000)].concat()).unwrap();
        assert_eq!((filter.load_factor(), filter.current_rate()), (0.0, 0.0), "copies must not outlive the last key");
    }
}

#[test]
fn repeats_survive_growth_and_removal() {
    let stream: Vec<u64> = (0..200_000).map(|index| if index < 3000 { index / 30 } else { index / 5 }).collect();
    let mut filter = Growing::new(0.01).unwrap();
    filter.insert_many(&stream).unwrap();
    let (gone, kept): (Vec<u64>, Vec<u64>) = stream.iter().partition(|&key| key % 2 == 0);
    filter.remove_all(&gone).unwrap();
    assert_eq!(found(&filter, &kept), kept.len());
    filter.remove_all(&kept).unwrap();
}

#[test]
fn the_rate_holds_at_every_size() {
    let mut filter = Growing::builder().capacity(10).rate(1e-3).build().unwrap();
    let strangers = keys(STRANGERS..STRANGERS + 200_000);
    while filter.len() < 1_000_000 {
        // One key doubles it, and the rest fill it to the brink of the next doubling.
        filter.insert(&filter.len()).unwrap();
        let slots = filter.plan().buckets().unwrap() as f64 * 4.0;
        filter
            .insert_many(&keys(filter.len()..filter.len() + ((0.899 - filter.load_factor()) * slots) as u64))
            .unwrap();
        assert!(filter.current_rate() <= 1e-3);
        assert_within_rate(found(&filter, &strangers) as u64, 200_000, 1e-3, filter.len());
        let capacity = filter.capacity();
        while filter.capacity() == capacity {
            filter.insert(&filter.len()).unwrap();
        }
    }
}

#[test]
fn it_starts_small_and_stays_within_twenty_bits_before_doubling() {
    assert!([0.1, 1e-6, 1e-12].iter().all(|&rate| Growing::new(rate).unwrap().memory_bytes() < 1024));
    assert!(Plan::new(Kind::Growing, 1 << 32, 1e-12).is_ok());
    let (mut filter, mut doublings) = (grown(Growing::builder(), 0..100_000), 0);
    for key in 100_000..1_000_000 {
        let before = filter.memory_bytes() as u64 * 8;
        filter.insert(&key).unwrap();
        if filter.memory_bytes() as u64 * 8 > before * 3 / 2 {
            assert!(before <= 20 * key && filter.memory_bytes() as u64 * 8 <= 40 * key);
            doublings += 1;
        }
    }
    assert_eq!(doublings, 4);
}

#[test]
fn a_hot_key_does_not_grow_it() {
    let mut filter = grown(Growing::builder(), 0..50);
    filter.insert_many(&vec![7; 1_000_000]).unwrap();
    assert_eq!((filter.plan().buckets(), filter.file_bytes()), (Some(32), 136 + filter.plan().bytes() + 24));
    filter.insert_many(&keys(50..10_000)).unwrap();
    assert!(filter.count(&7) > 1_000_000);
    assert_eq!(filter.remove_many(&vec![7; 1_000_001]).unwrap(), 1_000_001);
    assert_eq!(found(&filter, &keys(8..10_000)), 9992);
}

#[test]
fn steady_churn_neither_grows_it_nor_raises_its_rate() {
    let mut filter = grown(Growing::builder(), 0..50_000);
    let (plan, rate) = (filter.plan(), filter.current_rate());
    for start in (0..1_000_000).step_by(1000) {
        filter.remove_all(&keys(start..start + 1000)).unwrap();
        filter.insert_many(&keys(start + 50_000..start + 51_000)).unwrap();
    }
    assert!(filter.plan() == plan && filter.current_rate() <= rate);
    assert_eq!(found(&filter, &keys(1_000_000..1_050_000)), 50_000);
}

#[test]
fn the_memory_limit_is_an_error_that_keeps_every_key() {
    for copies in [1, 9] {
        let mut filter = Growing::builder().memory_limit(40_000).build().unwrap();
        let stream: Vec<u64> = (0..1_000_000).map(|index| index / copies).collect();
        let stop = filter.insert_many(&stream).unwrap_err();
        assert!(matches!(stop.cause, Error::Limit { limit: 40_000, .. }) && filter.memory_bytes() <= 40_000);
        assert_eq!((found(&filter, &stream[..stop.inserted]), filter.len()), (stop.inserted, stop.inserted as u64));
        let before = filter.clone();
        assert!(filter.insert(&stream[stop.inserted]).is_err() && filter == before);
    }
}

/// The key that doubles the table also needs the overflow, which is full at some of these sizes.
#[test]
fn a_refused_key_never_leaves_the_table_doubled() {
    let mut outcomes = [0; 2];
    for (hot, limit) in (50..60).flat_map(|hot| (5000..12_000).step_by(250).map(move |limit| (hot, limit))) {
        let mut filter = Growing::builder().capacity(400).memory_limit(limit).build().unwrap();
        let (capacity, mut repeats) = (filter.capacity(), (0..hot).flat_map(|key| [key; 20]).chain([hot; 8]));
        let mut filled = repeats.try_for_each(|key| filter.insert(&key));
        for key in STRANGERS.. {
            let mut next = filter.clone();
            let outcome = next.insert(&hot);
            assert!(outcome.is_ok() || next == filter, "{hot} keys, {limit} bytes");
            filled = filled.and_then(|()| filter.insert(&key));
            if filled.is_err() || filter.capacity() > capacity {
                outcomes[usize::from(outcome.is_ok())] += 1;
                break;
            }
        }
    }
    assert!(outcomes[0] > 0 && outcomes[1] > 0);
}

#[test]
fn two_filters_merge_at_any_sizes() {
    for rate in [0.1, 1e-3, 1e-9] {
        for (ours, theirs) in [(0, 0), (100, 100), (10, 100_000), (100_000, 10), (60_000, 70_000)] {
            let builder = Growing::builder().rate(rate);
            let mut merged = grown(builder, 0..ours);
            merged.merge(&grown(builder, ours..ours + theirs)).unwrap();
            assert!(merged.current_rate() <= rate);
            merged.remove_all(&keys(0..ours)).unwrap();
            assert_eq!((found(&merged, &keys(ours..ours + theirs)) as u64, merged.len()), (theirs, theirs));
        }
    }
}

#[test]
fn a_merge_that_could_break_the_rate_is_refused() {
    let shard = |builder, index: u64| grown(builder, index * 20_000..(index + 1) * 20_000);
    let (small, mut merged) = (Growing::builder().rate(1e-3), Growing::new(1e-3).unwrap());
    let refused = (0..30).find_map(|index| {
        let before = merged.clone();
        merged.merge(&shard(small, index)).err().inspect(|_| assert_eq!(merged, before))
    });
    assert!(refused.unwrap().to_string().contains("for the keys of all") && merged.current_rate() <= 1e-3);

    let (large, mut merged) = (small.capacity(600_000), Growing::new(1e-3).unwrap());
    (0..30).for_each(|index| merged.merge(&shard(large, index)).unwrap());
    assert_eq!(found(&merged, &keys(0..600_000)), 600_000);
}
