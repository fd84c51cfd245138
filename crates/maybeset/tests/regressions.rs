//! Small cases of faults that fuzzing and review have found.
#![cfg(feature = "std")]

use maybeset::{AnyFilter, ConcurrentCuckooFilter, CuckooFilter, Error, ExpiringFilter, GrowingCuckooFilter, Load};

const HEADER_BYTES: usize = 128;

fn set_word(file: &mut [u8], at: usize, word: u64) {
    file[at..][..8].copy_from_slice(&word.to_le_bytes());
}

fn correct_checksum(file: &mut [u8]) {
    let end = file.len() - 8;
    set_word(file, end, xxhash_rust::xxh3::xxh3_64(&file[..end]));
}

#[test]
fn a_limit_counts_the_table_that_an_expiring_filter_has_yet_to_make() {
    let builder = ExpiringFilter::<u64>::builder().window(std::time::Duration::from_secs(60));
    let file = builder.capacity(1_000_000_000).build().unwrap().to_bytes().unwrap();
    assert!(file.len() < 1000 && AnyFilter::from_bytes(&file).is_ok());
    assert!(matches!(Load::new().limit(1 << 20).from_bytes::<AnyFilter>(&file), Err(Error::Limit { .. })));
}

#[test]
fn a_table_of_spent_entries_does_not_double_without_end() {
    let builder = GrowingCuckooFilter::<u64>::builder().rate(0.5).memory_limit(1 << 20);
    let mut file = builder.build().unwrap().to_bytes().unwrap();
    // All 128 slots hold an entry with no address bits left, which every doubling copies.
    file[HEADER_BYTES..][..256].copy_from_slice(&[0x80, 0x01].repeat(128));
    set_word(&mut file, 64, 128);
    set_word(&mut file, 72, 128);
    correct_checksum(&mut file);

    let mut filter = GrowingCuckooFilter::<u64>::from_bytes(&file).unwrap();
    // One doubling shows what they are.
    filter.insert(&7).unwrap();
    let doubled = filter.to_bytes().unwrap();
    assert!(matches!(filter.insert(&8), Err(Error::Format(_))));
    assert!(filter.to_bytes().unwrap() == doubled && doubled.len() < 2 * file.len());
    assert!(GrowingCuckooFilter::<u64>::from_bytes(&doubled).unwrap().contains(&7));
}

#[test]
fn a_merge_that_spreads_out_counters_loads_again() {
    let new = || GrowingCuckooFilter::<u64>::new(1e-4).unwrap();
    let (mut churned, mut held, mut random) = (new(), Vec::new(), fastrand::Rng::with_seed(0));
    // Churn leaves counters in the overflow beside empty slots, which a merge then fills from them.
    for key in 0..2000 {
        while churned.load_factor() > 0.6 {
            churned.remove_many(&[held.swap_remove(random.u32(..held.len() as u32) as usize); 8]).unwrap();
        }
        churned.insert_many(&[key; 8]).unwrap();
        held.push(key);
        let mut merged = new();
        merged.merge(&churned).unwrap();
        let loaded = GrowingCuckooFilter::<u64>::from_bytes(&merged.to_bytes().unwrap()).unwrap();
        assert!(held.iter().all(|key| loaded.count(key) >= 8));
    }
}

#[test]
fn sharing_an_unverified_filter_survives_a_huge_count() {
    let mut filter = CuckooFilter::<u64>::builder().capacity(100).fingerprint_bits(16).build().unwrap();
    filter.insert_many(&[7; 20]).unwrap();
    let mut file = filter.to_bytes().unwrap();
    let copies_at = file.len() - 16;
    set_word(&mut file, copies_at, u64::MAX);

    let loaded: CuckooFilter<u64> = Load::new().unverified().from_bytes(&file).unwrap();
    let shared = ConcurrentCuckooFilter::try_from(loaded).unwrap();
    assert_eq!((shared.count(&7), shared.snapshot().unwrap().len()), (u64::MAX, u64::MAX));
}

#[test]
fn a_wrong_count_in_a_growing_file_is_refused_and_never_wipes_it() {
    for (rate, keys, wrong) in [(1e-6, 1000, [0, 1, 999]), (0.01, 100_000, [0, 1, 1000])] {
        let (mut filter, keys) = (GrowingCuckooFilter::<u64>::new(rate).unwrap(), Vec::from_iter(0..keys));
        filter.insert_many(&keys).unwrap();
        let mut file = filter.to_bytes().unwrap();
        for count in wrong {
            set_word(&mut file, 64, count);
            correct_checksum(&mut file);
            assert!(matches!(GrowingCuckooFilter::<u64>::from_bytes(&file), Err(Error::Format(_))), "{count}");
            let mut trusted: GrowingCuckooFilter<u64> = Load::new().unverified().from_bytes(&file).unwrap();
            assert!(trusted.remove(&0).unwrap() && keys[1..].iter().all(|key| trusted.contains(key)));
        }
    }
}
