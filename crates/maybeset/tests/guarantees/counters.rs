//! A counting filter's counts are exact, however high they go.

use maybeset::*;

use crate::*;

type Counting = CountingBloomFilter<u64>;

fn reloaded(filter: &Counting) -> Counting {
    Counting::from_bytes(&filter.to_bytes().unwrap()).unwrap()
}

#[test]
fn any_number_of_copies_comes_out_again() {
    let empty = Counting::new(100, 1e-7).unwrap();
    for copies in (1..40).chain([300, 70_000]) {
        let mut filter = empty.clone();
        filter.insert_many(&vec![7; copies]);
        let mut filter = reloaded(&filter);
        assert_eq!(filter.count(&7), copies as u64);
        let before = filter.clone();
        assert!(matches!(filter.remove_all(&vec![7; copies + 1]), Err(Error::Absent { index }) if index == copies));
        assert!(!filter.remove(&8).unwrap() && filter == before);
        assert_eq!(filter.remove_many(&vec![7; copies - 1]).unwrap(), copies - 1);
        assert!(filter.count(&7) == 1 && filter.remove(&7).unwrap());
        assert!(filter.to_bytes().unwrap() == empty.to_bytes().unwrap());
    }
}

#[test]
fn a_sliding_window_of_repeats_keeps_the_rate_and_empties() {
    for (window, copies) in [(1250u64, 8), (10_000, 4)] {
        let empty = Counting::new(10_000, 0.01).unwrap();
        let (mut filter, step) = (empty.clone(), |index: u64| keys(250 * index..250 * (index + 1)).repeat(copies));
        let (steps, lag) = (20 * window / 250, window / 250);
        for index in 0..steps + lag {
            if let Some(old) = index.checked_sub(lag) {
                filter.remove_all(&step(old)).unwrap();
            }
            if index < steps {
                filter.try_insert_many(&step(index)).unwrap();
            }
            if index % lag == 0 {
                filter = reloaded(&filter);
                assert!(filter.current_rate() < 0.0115, "{}", filter.current_rate());
            }
        }
        assert!(filter.to_bytes().unwrap() == empty.to_bytes().unwrap());
    }
}

#[test]
fn removals_at_the_limit_make_room() {
    let mut filter = Counting::new(5000, 0.01).unwrap();
    let held = filter.try_insert_many(&keys(0..10_000)).unwrap_err().inserted as u64;
    let (mut oldest, mut next) = (0, held);
    while next < 30_000 {
        match filter.try_insert_many(&[next]) {
            Ok(()) => next += 1,
            Err(_) => oldest += u64::from(filter.remove(&oldest).unwrap()),
        }
        assert!((next - oldest).abs_diff(held) < 250);
    }
    assert!((0.017..0.023).contains(&filter.current_rate()), "{}", filter.current_rate());
}

#[test]
fn merged_counts_add() {
    let of = |copies| {
        let mut filter = Counting::new(100, 0.01).unwrap();
        filter.insert_many(&keys(0..20).repeat(copies));
        filter
    };
    for (ours, theirs) in [(1, 2), (7, 7), (7, 8), (9, 9), (14, 1), (15, 1), (0, 15), (15, 0), (40, 50)] {
        let mut merged = of(ours);
        merged.merge(&of(theirs)).unwrap();
        assert_eq!(merged, of(ours + theirs));
    }
}

#[test]
fn counters_that_an_old_file_has_saturated_stay_so() {
    // It holds 7 twenty-one times.
    let old = Counting::from_bytes(include_bytes!("../samples/counting-int.mbs")).unwrap();
    let mut fresh = old.clone();
    fresh.clear();
    fresh.insert_many(&[7; 20]);
    let mut merged = fresh.clone();
    merged.merge(&old).unwrap();
    for mut filter in [old, merged] {
        filter.insert_many(&[7; 3]);
        filter.merge(&fresh).unwrap();
        filter.remove_all(&[7; 100]).unwrap();
        assert_eq!(reloaded(&filter).count(&7), u64::MAX);
    }
}

#[test]
fn at_a_memory_limit_counters_stick_and_no_key_is_lost() {
    let mut filter = reloaded(&Counting::builder().capacity(1000).memory_limit(20_000).build().unwrap());
    filter.try_insert_many(&keys(0..1000).repeat(20)).unwrap();
    assert!((6000..=20_000).contains(&filter.memory_bytes()), "{}", filter.memory_bytes());
    filter.remove_all(&keys(0..1000).repeat(19)).unwrap();
    assert!((0..1000).all(|key| filter.contains(&key)));
}
