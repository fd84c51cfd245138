//! A frozen filter can always be built, is small, and depends only on its set of keys.

use maybeset::*;

use crate::*;

type Frozen = FrozenFilter<u64>;

fn finds_all(filter: &impl Ask<u64>, range: Range<u64>) -> bool {
    filter.contains_iter(range).all(|found| found)
}

#[test]
fn every_size_builds_with_any_repeats() {
    // Every size up to 1,200, and then steps of 2%, which pass through each change of the segments' length.
    let sizes = std::iter::successors(Some(0), |&len| Some(len + 1 + len / 50 * u64::from(len > 1200)));
    for len in sizes.take_while(|&len| len < 150_000) {
        let (builder, start) = (Frozen::builder().rate(0.5f64.powi(1 + len as i32 % 40)).seed(len), len << 32);
        let filter = builder.freeze(start..start + len).unwrap();
        assert!(filter.len() == len && finds_all(&filter, start..start + len), "{len}");
        let copies = [1, 2, len / 2, 3 * len][len as usize % 4];
        let repeated = (start..start + len).rev().chain((start..start + len).cycle().take(copies as usize));
        assert!(builder.freeze(repeated).unwrap() == filter, "{len}");
    }
}

#[test]
fn one_key_repeated_millions_of_times_is_one_key() {
    let filter = Frozen::from_keys(std::iter::repeat_n(7, 5_000_000).chain(0..1000), 1e-12).unwrap();
    assert!(filter == Frozen::from_keys(0..1000, 1e-12).unwrap());
}

#[test]
fn shards_give_the_same_bytes_in_any_order_and_on_any_threads() {
    let (builder, len) = (Frozen::builder().rate(1e-3), 4_300_000);
    let filter = builder.freeze(0..len).unwrap();
    let bytes = filter.to_bytes().unwrap();
    // A sample of several shards would be too large to keep, so its checksum stands for it.
    assert_eq!(u64::from_le_bytes(*bytes.last_chunk().unwrap()), 1_558_298_835_055_623_761);
    assert!(
        finds_all(&FilterView::new(&bytes).unwrap(), 0..len) && (0..len).step_by(99).all(|key| filter.contains(&key))
    );
    let hits = filter.contains_iter(STRANGERS..STRANGERS + 1_000_000).filter(|&found| found).count();
    assert_within_rate(hits as u64, 1_000_000, 1e-3, "shards");
    assert!(builder.freeze((0..len).rev().chain([5])).unwrap() == filter);
    #[cfg(feature = "rayon")]
    assert!(builder.par_freeze(0..len).unwrap() == filter);
}

#[test]
fn repeats_do_not_count_towards_the_shards() {
    let filter = Frozen::from_keys((0..1_200_000).chain(0..1_200_000), 0.01).unwrap();
    assert!(filter == Frozen::from_keys(0..1_200_000, 0.01).unwrap());
}

#[test]
fn it_is_within_an_eighth_or_so_of_its_fingerprints() {
    for (rate, most_bits) in [(0.01, 8.0), (1e-6, 23.0), (1e-9, 34.0)] {
        let filter = Frozen::from_keys(0..1_000_000, rate).unwrap();
        assert!(
            filter.file_bytes() as f64 * 8.0 <= most_bits * 1e6
                && filter.plan() == Plan::new(Kind::Frozen, 1_000_000, rate).unwrap()
        );
        for len in (1_000_000..2_097_152).step_by(997) {
            assert!(Plan::new(Kind::Frozen, len, rate).unwrap().bits_per_key() <= most_bits, "{len}");
        }
    }
}

#[test]
fn the_rate_holds_from_a_half_down() {
    for (len, rate) in [1, 100, 50_000].into_iter().flat_map(|len| [0.5, 0.1, 1e-3, 1e-12].map(|rate| (len, rate))) {
        let filter = Frozen::from_keys(0..len, rate).unwrap();
        let hits = filter.contains_iter(STRANGERS..STRANGERS + 300_000).filter(|&found| found).count();
        assert_within_rate(hits as u64, 300_000, rate, len);
        assert!(filter.current_rate() > rate / 2.0);
    }
    assert!(!Frozen::from_keys(0..0, 0.5).unwrap().contains_iter(0..1000).any(|found| found));
    assert!(matches!(Plan::new(Kind::Frozen, 100_000_000, 1e-12), Err(Error::RateTooLow { .. })));
}

#[test]
fn a_memory_budget_buys_a_rate() {
    let filter = Frozen::builder().memory(100_000).freeze(0..50_000).unwrap();
    assert!((90_000..=100_000).contains(&filter.memory_bytes()) && filter.rate() < 2e-4);
}

#[test]
fn every_change_says_to_rebuild() {
    let mut filter = AnyFilter::from(Frozen::from_keys(0..100, 0.01).unwrap());
    let (twin, keys) = (filter.clone(), batch(&filter, 0..5));
    let refusals = [
        filter.insert(AnyKey::Integer(1)),
        filter.insert_many(&keys).map_err(Error::from),
        filter.first_seen(&keys, &mut [false; 5]).map_err(Error::from),
        filter.remove_all(&keys),
        filter.merge(&twin),
        filter.clear(),
    ];
    assert!(refusals.into_iter().all(|refusal| refusal.unwrap_err().to_string().contains("rebuild")) && filter == twin);
}

#[test]
fn a_freezer_takes_only_the_hashes_that_it_was_promised() {
    let builder = AnyFilter::builder(Kind::Frozen, Encoding::Integer);
    let start = || builder.freezer(&KeyBatch::new(Encoding::Integer, 0), 3).unwrap();
    assert!([&[2, 1][..], &[1, 1], &[1, 2, 3, 4]].iter().all(|hashes| start().extend(hashes).is_err()));
    assert!(start().finish().is_err() && builder.freeze(KeyBatch::new(Encoding::Integer, 1)).is_err());
}
