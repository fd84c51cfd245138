//! Every SIMD level that this CPU has gives the same bytes and answers. The level is process-wide,
//! so this is the only test in its binary.

use std::time::Duration;

use maybeset::simd::Level;
use maybeset::*;

fn exercise(builder: Builder<AnyFilter>) -> (Vec<u8>, Vec<bool>, f64, f64) {
    let mut filter = builder.build().unwrap();
    // DCSO holds only text, which the eight bytes of a number can stand for.
    let is_text = filter.encoding() == Encoding::Bytes;
    let with_key = |number: u64, call: &mut dyn FnMut(AnyKey<'_>) -> Result<()>| {
        let bytes = number.to_le_bytes();
        call(if is_text { AnyKey::Bytes(&bytes) } else { AnyKey::Integer(number) }).unwrap();
    };
    let batch = |range: std::ops::Range<u64>| {
        let (mut batch, numbers) = (filter.batch(), Vec::from_iter(range));
        if is_text { batch.extend(bytemuck::cast_slice::<_, [u8; 8]>(&numbers)) } else { batch.extend(&numbers) }
            .unwrap();
        batch
    };
    let (members, overlapping, gone, asked) = (batch(0..5000), batch(4000..6001), batch(0..1000), batch(0..20_003));
    let (mut other, mut answers) = (filter.clone(), vec![false; asked.len()]);
    filter.insert_many(&members).unwrap();
    (7000..7100).for_each(|key| with_key(key, &mut |key| other.insert(key)));
    filter.merge(&other).unwrap();
    if filter.kind().removes() {
        filter.remove_all(&gone).unwrap();
    }
    filter.first_seen(&overlapping, &mut answers[..overlapping.len()]).unwrap();
    filter.contains_many(&asked, &mut answers).unwrap();
    for (key, &answer) in (0..).zip(&answers) {
        with_key(key, &mut |key| filter.contains(key).map(|found| assert_eq!(found, answer)));
    }
    assert!(!answers[1000..6001].contains(&false));
    (filter.to_bytes().unwrap(), answers, filter.estimated_keys(), filter.current_rate())
}

/// The kernels of a kind that threads share.
fn exercise_shared<F: Build<u64> + Store>(builder: Builder<F>) -> (Vec<u8>, Vec<bool>) {
    let (mut filter, mut answers) = (builder.build_from(0..5000).unwrap(), vec![false; 2001]);
    filter.first_seen(&Vec::from_iter(4000..6001), &mut answers).unwrap();
    answers.extend(filter.contains_iter(0..20_003));
    assert!((0..20_003).map(|key| filter.contains(&key)).eq(answers[2001..].iter().copied()));
    (filter.to_bytes().unwrap(), answers)
}

/// The expiring kind's kernels, through enough time for its sweep to run.
fn exercise_expiring(builder: Builder<ExpiringFilter<u64>>) -> (Vec<u8>, Vec<bool>) {
    let (mut filter, mut answers) = (builder.build().unwrap(), vec![false; 40 * 300]);
    for (second, answers) in (0..).zip(answers.chunks_mut(300)) {
        let (keys, now) = (Vec::from_iter(second * 250..second * 250 + 300), Duration::from_secs(second));
        filter.first_seen(&keys, answers, now).unwrap();
        filter.insert_iter(0..100, now).unwrap();
        filter.insert(&!second, now).unwrap();
    }
    answers.extend(filter.contains_iter(0..20_003));
    (filter.to_bytes().unwrap(), answers)
}

/// The kernels that fill one region of a table, which must be large to be cut into regions.
#[cfg(feature = "rayon")]
fn exercise_parallel<F: Build<u64> + Store>(capacity: u64, insert: fn(&mut F, &[u64])) -> Vec<u8> {
    let mut filter = F::builder().capacity(capacity).build().unwrap();
    insert(&mut filter, &Vec::from_iter((0..70_000).map(|key| key % 69_000).chain([7; 20])));
    filter.to_bytes().unwrap()
}

#[track_caller]
fn assert_levels_agree<T: PartialEq>(what: impl std::fmt::Debug, work: impl Fn() -> T) {
    let outcomes = Vec::from_iter(Level::available().map(|level| {
        level.force().unwrap();
        assert_eq!(Level::current(), level);
        work()
    }));
    assert!(outcomes.iter().all(|outcome| *outcome == outcomes[0]), "{what:?}");
}

#[test]
fn all_levels_agree() {
    let levels = Vec::from_iter(Level::available());
    println!("levels: {levels:?}");
    assert!(levels[0] == Level::Portable && (!cfg!(target_arch = "aarch64") || levels.contains(&Level::Neon)));

    // The larger capacity takes the paths that prefetch.
    for (capacity, rate) in
        [6200, 300_000].into_iter().flat_map(|keys| [0.05, 2e-4, 1e-5, 5e-9].map(|rate| (keys, rate)))
    {
        let foreign = Kind::FOREIGN.into_iter().filter(|_| cfg!(feature = "foreign") && rate > 1e-5);
        for kind in Kind::PLANNED.into_iter().chain(foreign) {
            let encoding = if kind == Kind::Dcso { Encoding::Bytes } else { Encoding::Integer };
            let builder =
                AnyFilter::builder(kind, encoding).capacity(if kind.grows() { capacity - 6199 } else { capacity });
            assert_levels_agree(builder.rate(rate), || exercise(builder.rate(rate)));
            if rate == 0.05 && !kind.is_foreign() {
                let special = if kind == Kind::Cuckoo { builder.semi_sorted(true) } else { builder.rate(1e-12) };
                assert_levels_agree(special, || exercise(special));
            }
        }
        let expiring = ExpiringFilter::builder().window(Duration::from_secs(16)).capacity(capacity - 6199).rate(rate);
        assert_levels_agree(expiring, || exercise_expiring(expiring));
        assert_levels_agree("frozen", || {
            let filter = FrozenFilter::<u64>::from_keys((0..capacity).chain(0..99), rate).unwrap();
            (filter.to_bytes().unwrap(), Vec::from_iter(filter.contains_iter(capacity - 5000..capacity + 15_003)))
        });
        let atomic = AtomicBloomFilter::builder().capacity(capacity).rate(rate);
        let concurrent = ConcurrentCuckooFilter::builder().capacity(capacity).rate(rate);
        assert_levels_agree(atomic, || (exercise_shared(atomic), exercise_shared(concurrent)));
    }
    // Tables beyond the caches have a longer pipeline.
    for kind in [Kind::Bloom, Kind::Split] {
        let builder = AnyFilter::builder(kind, Encoding::Integer).capacity(7_000_000);
        assert_levels_agree(builder, || exercise(builder));
    }
    #[cfg(feature = "rayon")]
    rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap().install(|| {
        assert_levels_agree("bloom", || exercise_parallel(14_000_000, BloomFilter::par_insert_many));
        assert_levels_agree("classic", || exercise_parallel(15_000_000, ClassicBloomFilter::par_insert_many));
        assert_levels_agree("split", || exercise_parallel(15_000_000, SplitBloomFilter::par_insert_many));
        assert_levels_agree("counting", || exercise_parallel(4_000_000, CountingBloomFilter::par_insert_many));
    });
}
