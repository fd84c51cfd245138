//! Misuse is an error with its cause.

use maybeset::*;

use crate::*;

#[test]
fn bad_rates_and_sizes_are_errors() {
    for kind in Kind::PLANNED {
        let build = |capacity, rate| AnyFilter::builder(kind, Encoding::Integer).capacity(capacity).rate(rate).build();
        for rate in [0.0, 1.0, -0.1, 5.0, f64::NAN, f64::INFINITY] {
            assert!(
                matches!(build(100, rate), Err(Error::InvalidArgument(cause)) if cause.contains("rate")),
                "{kind} {rate}"
            );
        }
        for capacity in [10u64.pow(15), u64::MAX] {
            assert!(matches!(build(capacity, 0.01), Err(Error::TooLarge { .. })), "{kind} {capacity}");
        }
    }
}

#[test]
fn extreme_but_valid_parameters_work() {
    for kind in Kind::PLANNED {
        for (capacity, rate) in [(0, 0.01), (1000, 0.999), (1, 1.0 - f64::EPSILON), (1000, 1e-9 * 2.0)] {
            let mut filter = filled(kind, capacity, rate, 0);
            if capacity == 0 {
                filter.insert(AnyKey::Integer(0)).unwrap();
            }
            let loaded = AnyFilter::from_bytes(&filter.to_bytes().unwrap()).unwrap();
            assert_eq!(hits(&loaded, 0..capacity.max(1)), capacity.max(1), "{kind} {capacity} {rate}");
        }
    }
}

#[test]
fn a_rate_out_of_reach_names_one_that_works() {
    let cases = [
        (Kind::Bloom, 1e-12, 5.5e-11),
        (Kind::Classic, 1e-12, 1.7e-10),
        (Kind::Cuckoo, 1e-12, 1.9e-9),
        (Kind::Growing, 1e-20, 5.7e-15),
    ];
    for (kind, rate, best) in cases {
        let message = Plan::new(kind, 1_000_000_000, rate).unwrap_err().to_string();
        assert!(message.ends_with(&format!("{best:e}")), "{kind}: {message}");
        assert!(Plan::new(kind, 1_000_000_000, best).unwrap().expected_rate() <= best || kind.grows());
    }
}

#[test]
fn a_memory_budget_buys_a_rate_or_a_capacity() {
    for kind in Kind::PLANNED {
        let by_rate = Plan::builder(kind).capacity(100_000).memory(400_000).plan().unwrap();
        assert!(by_rate.bytes() <= 400_000);
        assert!(Plan::new(kind, 100_000, by_rate.rate() * 0.9).unwrap().bytes() > 400_000, "{kind}");

        let by_capacity = Plan::builder(kind).rate(1e-3).memory(400_000).plan().unwrap();
        assert!(by_capacity.bytes() <= 400_000);
        assert!(Plan::new(kind, by_capacity.capacity() + 1, 1e-3).unwrap().bytes() > 400_000, "{kind}");

        assert!(matches!(Plan::builder(kind).capacity(100_000).memory(4).plan(), Err(Error::Limit { limit: 4, .. })));
    }
}

#[test]
fn a_setting_that_does_not_apply_is_an_error() {
    let bloom = Plan::builder(Kind::Bloom).capacity(100);
    let mistakes = [
        bloom.fingerprint_bits(16),
        bloom.semi_sorted(true),
        bloom.hashes(3),
        bloom.memory_limit(1 << 20),
        bloom.rate(0.1).memory(999),
        Plan::builder(Kind::Bloom),
    ];
    assert!(mistakes.iter().all(|builder| matches!(builder.plan(), Err(Error::InvalidArgument(_)))));
}

#[test]
fn unlike_filters_do_not_merge() {
    for kind in Kind::PLANNED {
        let mut target = filled(kind, 1000, 0.01, 0);
        let before = target.to_bytes().unwrap();
        let other_kind = if kind == Kind::Bloom { Kind::Cuckoo } else { Kind::Bloom };
        let size = if kind.grows() {
            (filled(kind, 1000, 1e-4, 0), "rate")
        } else {
            (filled(kind, 2000, 0.01, 0), if kind == Kind::Cuckoo { "buckets" } else { "size" })
        };
        let text = AnyFilter::builder(kind, Encoding::Bytes).capacity(1000).build().unwrap();
        for (other, difference) in [
            (filled(kind, 1000, 0.01, 1), "seed"),
            (filled(other_kind, 1000, 0.01, 0), "kind"),
            (text, "key encoding"),
            size,
        ] {
            let error = target.merge(&other).unwrap_err();
            assert!(
                matches!(error, Error::Mismatch { .. }) && error.to_string().contains(difference),
                "{kind}: {error}"
            );
            assert!(target.to_bytes().unwrap() == before);
        }
    }
}

#[test]
fn too_few_answers_are_never_a_silent_no() {
    let (mut filter, keys) = (BloomFilter::<u64>::new(100, 0.01).unwrap(), keys(0..50));
    assert!(filter.first_seen(&keys, &mut [false; 20]).is_err());
    assert_eq!(filter.estimated_keys(), 0.0);
    assert_eq!(filter.contains_many(&keys, &mut [false; 70]), 50);
    for (keys, answers) in [(&keys[..3], 0), (&keys[..], 49)] {
        assert!(std::panic::catch_unwind(|| filter.contains_many(keys, &mut vec![false; answers])).is_err());
        #[cfg(feature = "rayon")]
        assert!(std::panic::catch_unwind(|| filter.par_contains_many(keys, &mut vec![false; answers])).is_err());
    }
}

#[test]
fn a_memory_budget_is_a_bound() {
    for kind in Kind::PLANNED {
        let built = AnyFilter::builder(kind, Encoding::Integer).rate(0.01).memory(131_580).build().unwrap();
        let (mut filter, mut stream) = (AnyFilter::from_bytes(&built.to_bytes().unwrap()).unwrap(), built.batch());
        stream.extend(&Vec::from_iter((0..3_000_000u64).map(|index| index / 16))).unwrap();
        let stop = filter.insert_many(&stream).unwrap_err();
        assert!(matches!(stop.cause, Error::Full { .. } | Error::Limit { limit: 131_580, .. }), "{kind}: {stop}");
        assert!(filter.memory_bytes() <= 131_580, "{kind}");
        assert_eq!(hits(&filter, 0..stop.inserted as u64 / 16), stop.inserted as u64 / 16);
    }
    let shared = ConcurrentCuckooFilter::<u64>::builder().capacity(50_000).memory_limit(150_000).build().unwrap();
    let stop = shared.insert_many(&keys(0..5000).repeat(10)).unwrap_err();
    assert!(matches!(stop.cause, Error::Limit { limit: 150_000, .. }) && shared.len() == stop.inserted as u64);
    assert!(CuckooFilter::from(shared).memory_bytes() <= 150_000);
}

#[test]
fn random_seeds_differ() {
    let seed = || BloomFilter::<u64>::builder().capacity(1).random_seed().build().unwrap().seed();
    assert_ne!(seed(), seed());
}
