//! Every SIMD level that this CPU has gives the same bytes and answers. The level is process-wide,
//! so this is the only test in its binary.

use maybeset::simd::Level;
use maybeset::*;

fn exercise(builder: Builder<AnyFilter>) -> (Vec<u8>, Vec<bool>, f64, f64) {
    let mut filter = builder.build().unwrap();
    let batch = |range: std::ops::Range<u64>| {
        let mut batch = filter.batch();
        batch.extend(&Vec::from_iter(range)).unwrap();
        batch
    };
    let (members, overlapping, gone, asked) = (batch(0..5000), batch(4000..6001), batch(0..1000), batch(0..20_003));
    let (mut other, mut answers) = (filter.clone(), vec![false; asked.len()]);
    filter.insert_many(&members).unwrap();
    (7000..7100).for_each(|key| other.insert(AnyKey::Integer(key)).unwrap());
    filter.merge(&other).unwrap();
    if filter.kind().removes() {
        filter.remove_all(&gone).unwrap();
    }
    filter.first_seen(&overlapping, &mut answers[..overlapping.len()]).unwrap();
    filter.contains_many(&asked, &mut answers).unwrap();
    assert!((0..).zip(&answers).all(|(key, &answer)| filter.contains(AnyKey::Integer(key)).unwrap() == answer));
    assert!(!answers[1000..6001].contains(&false));
    (filter.to_bytes().unwrap(), answers, filter.estimated_keys(), filter.current_rate())
}

#[test]
fn all_levels_agree() {
    let mut builders = Vec::new();
    for kind in Kind::PLANNED {
        // The larger capacity takes the paths that prefetch.
        for capacity in if kind.grows() { [1, 300_000] } else { [6200, 300_000] } {
            let builder = AnyFilter::builder(kind, Encoding::Integer).capacity(capacity);
            builders.extend([0.05, 2e-4, 1e-5, 5e-9].map(|rate| builder.rate(rate)));
            builders.push(if kind == Kind::Cuckoo { builder.semi_sorted(true) } else { builder.rate(1e-12) });
        }
    }
    let levels = Vec::from_iter(Level::available());
    println!("levels: {levels:?}");
    assert!(!cfg!(target_arch = "aarch64") || levels.contains(&Level::Neon));
    for builder in builders {
        let outcomes = Vec::from_iter(levels.iter().map(|&level| {
            level.force().unwrap();
            assert_eq!(Level::current(), level);
            exercise(builder)
        }));
        assert!(outcomes.iter().all(|outcome| *outcome == outcomes[0]), "{builder:?}");
    }
}
