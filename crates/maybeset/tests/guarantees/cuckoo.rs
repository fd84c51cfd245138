//! An accepted key is never lost, and removal is exact.

use maybeset::*;

use crate::*;

fn with_bits(capacity: u64, bits: u32) -> CuckooFilter<u64> {
    CuckooFilter::builder().capacity(capacity).fingerprint_bits(bits).build().unwrap()
}

#[test]
fn a_refused_insert_changes_nothing() {
    let mut filter = CuckooFilter::<str>::new(1000, 0.01).unwrap();
    let offered: Vec<String> = (0..50_000).map(|index| format!("k{index}")).collect();
    assert_eq!(filter.insert_many(&offered).unwrap_err().inserted, 1000);
    let full = filter.to_bytes().unwrap();
    assert!(offered[1000..].iter().all(|key| matches!(filter.insert(key), Err(Error::Full { capacity: 1000 }))));
    assert!(filter.to_bytes().unwrap() == full);
    assert!(offered[..1000].iter().all(|key| filter.contains(key)));
}

#[test]
fn the_stated_capacity_always_fits() {
    // Every size up to 1,024 slots over many seeds, and a spread of the sizes up to 2^16.
    let sizes = (1..=256).map(|buckets| (buckets, 40)).chain((257..=1 << 14).step_by(61).map(|buckets| (buckets, 2)));
    for (buckets, seeds) in sizes {
        let members = keys(0..buckets * 19 / 5);
        for seed in 0..seeds {
            let builder = CuckooFilter::<u64>::builder()
                .capacity(members.len() as u64)
                .fingerprint_bits(8 + 8 * (seed as u32 % 2));
            let (mut filter, mut answers) = (builder.seed(seed).build().unwrap(), vec![false; members.len()]);
            assert_eq!(filter.plan().buckets(), Some(buckets));
            filter.insert_many(&members).unwrap();
            filter.contains_many(&members, &mut answers);
            assert!(answers.iter().all(|&found| found));
        }
    }
}

#[test]
fn a_false_positive_gets_an_entry_of_its_own() {
    let mut filter = with_bits(10, 8);
    filter.insert(&0).unwrap();
    let twin = (1..).find(|key| filter.contains(key)).unwrap();
    filter.insert(&twin).unwrap();
    assert!(filter.remove(&0).unwrap() && filter.contains(&twin));
}

#[test]
fn no_fingerprint_looks_like_an_empty_slot() {
    let mut filter = with_bits(5000, 8);
    assert!(!(0..5000).any(|key| filter.contains(&key)));
    filter.insert_many(&keys(0..5000)).unwrap();
    assert!((0..5000).all(|key| filter.contains(&key)));
}

#[test]
fn every_width_is_an_error_or_works() {
    for bits in 0..=65 {
        for (capacity, semi_sorted) in
            [3, 7, 15, 2000].into_iter().flat_map(|capacity| [(capacity, false), (capacity, true)])
        {
            let built = CuckooFilter::<u64>::builder()
                .capacity(capacity)
                .fingerprint_bits(bits)
                .semi_sorted(semi_sorted)
                .build();
            assert_eq!(built.is_ok(), (8..=32).contains(&bits));
            let Ok(mut filter) = built else { continue };
            let (empty, members) = (filter.clone(), keys(0..capacity));
            filter.insert_many(&members).unwrap();
            assert!(members.iter().all(|key| filter.contains(key)));
            let strangers = (STRANGERS..STRANGERS + 2000).filter(|key| filter.contains(key)).count();
            assert!(strangers as f64 <= 2000.0 * filter.rate() * 2.0 + 5.0);
            assert_eq!(filter.remove_many(&members).unwrap(), members.len());
            assert_eq!(filter, empty, "{bits} bits");
        }
    }
}

#[test]
fn a_hot_key_takes_eight_slots_and_one_counter() {
    let mut stream = vec![STRANGERS - 1; 1_000_000];
    (0..500).for_each(|key| stream.insert(key as usize * 2000, key));
    let mut filter = with_bits(2 * stream.len() as u64, 16);
    filter.insert_many(&stream).unwrap();
    filter.merge(&filter.clone()).unwrap();
    let slots = filter.plan().buckets().unwrap() as f64 * 4.0;
    assert!((filter.load_factor() * slots).round() <= 1008.0);
    assert_eq!(filter.file_bytes(), 136 + filter.plan().bytes() + 24);
    assert_eq!(filter.count(&(STRANGERS - 1)), 2_000_000);
    assert_eq!(filter.remove_many(&stream.repeat(2)).unwrap(), 2 * stream.len());
    assert!(filter.is_empty() && !filter.contains(&(STRANGERS - 1)));
}

#[test]
fn five_copies_of_every_key_fit_and_come_out() {
    let (half, mut filter) = (keys(0..5000).repeat(5), with_bits(50_000, 16));
    let (other_half, mut other) = (keys(5000..10_000).repeat(5), filter.clone());
    filter.insert_many(&half).unwrap();
    other.insert_many(&other_half).unwrap();
    filter.merge(&other).unwrap();
    assert!(filter.memory_bytes() as u64 > filter.plan().bytes(), "the overflow counts in the size");
    assert!(matches!(filter.clone().merge(&other), Err(Error::Full { .. })));
    let mut loaded = CuckooFilter::<u64>::from_bytes(&filter.to_bytes().unwrap()).unwrap();
    loaded.remove_all(&[half, other_half].concat()).unwrap();
    assert_eq!(loaded, with_bits(50_000, 16));
}

#[test]
fn a_list_with_an_absent_key_removes_nothing() {
    for kind in [Kind::Counting, Kind::Cuckoo, Kind::Growing] {
        let mut filter = AnyFilter::builder(kind, Encoding::Integer).capacity(3000).rate(1e-6).build().unwrap();
        let mut list = filter.batch();
        list.extend(&[keys(0..2000), vec![7; 12]].concat()).unwrap();
        filter.insert_many(&list).unwrap();
        let before = filter.to_bytes().unwrap();
        list.push(AnyKey::Integer(1999)).unwrap();
        assert!(matches!(filter.remove_all(&list), Err(Error::Absent { index: 2012 })), "{kind}");
        assert!(filter.to_bytes().unwrap() == before, "{kind}");
    }
}

#[test]
fn first_seen_goes_in_order_and_leaves_a_mark() {
    for kind in Kind::PLANNED {
        let mut filter = AnyFilter::builder(kind, Encoding::Integer).capacity(1000).rate(1e-8).build().unwrap();
        let (mut other, mut list, mut answers) = (filter.clone(), filter.batch(), [false; 300]);
        list.extend(&Vec::from_iter((0..300).map(|index| index / 3))).unwrap();
        filter.first_seen(&list, &mut answers).unwrap();
        assert!(answers.iter().enumerate().all(|(index, &new)| new == (index % 3 == 0)), "{kind}");
        assert!(filter.exact_len().is_none_or(|len| len == 100));
        if kind.removes() {
            other.merge(&AnyFilter::from_bytes(&filter.to_bytes().unwrap()).unwrap()).unwrap();
            assert!(matches!(other.remove(AnyKey::Integer(1)), Err(Error::RemovalUnsound)));
            other.clear().unwrap();
            assert!(!other.remove(AnyKey::Integer(1)).unwrap());
        }
    }
}

#[test]
fn a_full_filter_still_recognises_old_keys() {
    let (mut filter, mut answers) = (with_bits(100, 32), [true; 301]);
    let stop = filter.first_seen(&[keys(0..100).repeat(3), vec![100]].concat(), &mut answers).unwrap_err();
    assert_eq!((stop.inserted, filter.len()), (300, 100));
    assert!(!answers[100..300].contains(&true) && !filter.insert_if_absent(&5).unwrap());
}
