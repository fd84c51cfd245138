//! Key types, merges, rates and overfilling.

use maybeset::{AnyFilter, AnyKey, Encoding, Error, KeyBatch, Kind};

use crate::{assert_error, bytes, empty, load, numbered, positives, typed, vector};

fn holding(kind: Kind, capacity: u64, keys: &[String]) -> AnyFilter {
    let mut filter = empty(kind, capacity, 0.01);
    filter.insert_many(&typed(&filter, keys)).unwrap();
    filter
}

fn reloaded(filter: &AnyFilter) -> AnyFilter {
    let mut loaded = AnyFilter::from_bytes(&filter.to_bytes().unwrap()).unwrap();
    loaded.set_keys(Some(filter.encoding())).unwrap();
    loaded
}

#[test]
fn the_key_type_has_no_default() {
    let mut filter = AnyFilter::load(vector("spark/v2-longs.bin")).unwrap();
    assert_error(filter.contains(AnyKey::Typed(b"7")), "key type");
    assert_error(filter.insert(AnyKey::Integer(7)), "key type");
    assert_error(filter.batch().push(AnyKey::Integer(7)), "key type");
    assert_error(filter.contains_many(&filter.batch(), &mut []), "key type");
    assert_error(filter.set_keys(None), "key type");
    assert_error(filter.set_keys(Some(Encoding::Loose)), "key type");
    assert_error(AnyFilter::builder(Kind::Guava, Encoding::Undecided).capacity(1).build(), "key type");
    assert_error(AnyFilter::builder(Kind::Dcso, Encoding::Integer).capacity(1).build(), "hold text");
    assert_error(AnyFilter::builder(Kind::Bloom, Encoding::Int32).capacity(1).build(), "foreign");
    assert!((950.0..1050.0).contains(&filter.estimated_keys()));

    filter.set_keys(Some(Encoding::Integer)).unwrap();
    assert_error(filter.set_keys(Some(Encoding::Bytes)), "key encoding");
    assert_error(filter.contains(AnyKey::Bytes(b"7")), "key encoding");
}

#[test]
fn a_batch_is_for_one_format_and_key_type() {
    let filter = load("guava/mitz64-longs.bin", Encoding::Integer);
    let others = [(Kind::Bloom, Encoding::Integer), (Kind::Guava32, Encoding::Integer), (Kind::Guava, Encoding::Int32)];
    for (kind, encoding) in others {
        assert_error(filter.contains_many(&KeyBatch::for_kind(kind, encoding, 0).unwrap(), &mut []), "another filter");
    }
    let native = AnyFilter::builder(Kind::Bloom, Encoding::Integer).capacity(1).build().unwrap();
    assert_error(native.contains_many(&filter.batch(), &mut []), "another filter");

    let (mut keys, mut copy, mut answers) = (filter.batch(), filter.batch(), [false; 2]);
    keys.extend(&[7u8, 200]).unwrap();
    assert!(keys.extend(&["7"]).is_err() && keys.extend(&[(1, 2)]).is_err());
    assert!(copy.extend_from_hashes(&keys.hashes()[1..]).is_err());
    copy.extend_from_hashes(keys.hashes()).unwrap();
    filter.contains_many(&copy, &mut answers).unwrap();
    assert_eq!(answers, [true; 2]);
}

#[test]
fn int32_keys_are_four_bytes_except_in_spark() {
    let of = |kind, encoding, key: AnyKey<'_>| {
        let mut filter = AnyFilter::builder(kind, encoding).capacity(10).build().unwrap();
        filter.insert(key).and_then(|()| filter.to_bytes())
    };
    for kind in [Kind::Parquet, Kind::Guava, Kind::Guava32, Kind::Spark, Kind::SparkV1] {
        let width = if matches!(kind, Kind::Spark | Kind::SparkV1) { 8 } else { 4 };
        let expected = of(kind, Encoding::Bytes, AnyKey::Bytes(&(-7i64).to_le_bytes()[..width])).unwrap();
        assert_eq!(of(kind, Encoding::Int32, AnyKey::Typed(b"-7")).unwrap(), expected);
        assert_error(of(kind, Encoding::Int32, AnyKey::Integer(1 << 32)), "2^32");
    }
}

#[test]
fn digests_are_upper_cased() {
    let bytes = holding(Kind::Dcso, 10, &["AB12CD".into()]).to_bytes().unwrap();
    let mut filter = AnyFilter::from_bytes(&bytes).unwrap();
    filter.set_keys(Encoding::from_name("hex-upper")).unwrap();
    assert!(filter.contains(AnyKey::Typed(b" ab12Cd ")).unwrap());
    assert_error(filter.contains(AnyKey::Typed(b"xyz")), "hex");
}

#[test]
fn merged_shards_are_the_whole() {
    let keys = numbered("key-", 0..1000);
    for kind in Kind::FOREIGN {
        let shard = |keys| AnyFilter::from_bytes(&holding(kind, 1000, keys).to_bytes().unwrap()).unwrap();
        let mut merged = shard(&keys[..400]);
        merged.merge(&shard(&keys[400..])).unwrap();
        let (ours, whole) = (merged.to_bytes().unwrap(), shard(&keys).to_bytes().unwrap());
        // DCSO counts the inserts that set a bit, and a shard has fewer bits set already.
        let start = if kind == Kind::Dcso { 48 } else { 0 };
        assert_eq!(ours[start..], whole[start..]);
        if kind == Kind::Dcso {
            assert_eq!(ours[40..48], 1000u64.to_le_bytes());
        }

        assert_error(merged.merge(&empty(kind, 5000, 0.01)), "size in bits");
        assert_error(merged.merge(&empty(Kind::Bloom, 1000, 0.01)), "kind");
        assert_eq!(merged.to_bytes().unwrap(), ours);
    }
}

#[test]
fn only_spark_has_a_seed() {
    let seeded = |kind| AnyFilter::builder(kind, Encoding::Bytes).capacity(1000).seed(7).build();
    assert_error(seeded(Kind::SparkV1), "seed");
    let mut filter = seeded(Kind::Spark).unwrap();
    filter.insert(AnyKey::Bytes(b"a")).unwrap();
    assert!(reloaded(&filter).contains(AnyKey::Bytes(b"a")).unwrap());
    assert_error(filter.merge(&empty(Kind::Spark, 1000, 0.01)), "seed");
}

#[test]
fn rates_are_as_estimated() {
    // 1,690 keys is where the formula of Parquet's writers picks 2 KiB and delivers 1.5%.
    let (keys, strangers) = (numbered("key-", 0..1690), numbered("probe-", 0..100_000));
    for kind in Kind::FOREIGN {
        let filter = holding(kind, 1690, &keys);
        let rate = positives(&filter, &strangers).len() as f64 / 1e5;
        assert!(rate < 0.012 && (rate - filter.current_rate()).abs() < 0.0015, "{kind}: {rate}");
        assert!((1620.0..1760.0).contains(&filter.estimated_keys()), "{kind}");
    }
}

#[test]
fn overfilling_is_refused() {
    let keys = numbered("key-", 0..10_000);
    for kind in Kind::FOREIGN {
        let built = empty(kind, 1000, 0.01);
        let mut loaded = reloaded(&built);
        if kind == Kind::Parquet {
            loaded.set_promise(None, 0.01).unwrap();
        }
        for mut filter in [loaded, built.try_clone().unwrap(), built] {
            let stop = filter.insert_many(&typed(&filter, &keys)).unwrap_err();
            assert!(matches!(stop.cause, Error::Full { .. }) && stop.inserted > 1000, "{kind}");
            assert!(filter.current_rate() < 0.035, "{kind}");
            assert_eq!(positives(&filter, &keys[..stop.inserted]).len(), stop.inserted);
            filter.insert(AnyKey::Bytes(b"key-0")).unwrap();
            assert_error(filter.merge(&holding(kind, 1000, &keys[9000..])), "full");
            filter.clear().unwrap();
            filter.insert_many(&typed(&filter, &keys[..1000])).unwrap();
        }
    }
}

#[test]
fn a_filter_with_no_promise_stops_at_a_tenth() {
    let keys = numbered("key-", 0..10_000);
    for built in [empty(Kind::Parquet, 1000, 0.01), empty(Kind::Guava, 5000, 0.5), empty(Kind::Spark, 5000, 0.5)] {
        let (mut filter, mut generous) = (reloaded(&built), reloaded(&built));
        let stop = filter.insert_many(&typed(&filter, &keys)).unwrap_err();
        assert!(matches!(stop.cause, Error::Full { .. }) && (0.085..0.11).contains(&filter.current_rate()));
        generous.set_promise(None, 0.2).unwrap();
        generous.insert_many(&typed(&generous, &keys)).unwrap_err();
        assert!((0.36..0.42).contains(&generous.current_rate()), "{}", generous.current_rate());
        assert_error(filter.merge(&reloaded(&generous)), "full");
        filter.merge(&generous).unwrap();
    }
    assert_error(empty(Kind::Dcso, 10, 0.01).set_promise(None, 0.2), "rate differs");
    assert_error(empty(Kind::Bloom, 10, 0.01).set_promise(None, 0.2), "rate differs");
    assert_error(empty(Kind::Guava, 10, 0.01).set_promise(None, 2.0), "above 0 and below 1");
}

#[test]
fn a_tiny_filter_is_refused_before_a_quarter() {
    let (keys, strangers) = (numbered("key-", 0..2000), numbered("probe-", 0..2000));
    for (kind, capacity) in Kind::FOREIGN.into_iter().flat_map(|kind| (1..=40).map(move |capacity| (kind, capacity))) {
        let built = holding(kind, capacity, &keys[..1]);
        for mut filter in [reloaded(&built), built] {
            let refused = keys.iter().filter(|key| filter.insert(AnyKey::Bytes(key.as_bytes())).is_err()).count();
            let rate = positives(&filter, &strangers).len() as f64 / 2000.0;
            // The keys within the capacity are always taken, and the format's own sizing may be that poor.
            let at_capacity = positives(&holding(kind, capacity, &keys[..capacity as usize]), &strangers).len();
            assert!(
                refused > 1000 && (rate < 0.25 || rate <= at_capacity as f64 / 2000.0),
                "{kind} for {capacity}: {rate}"
            );
        }
    }
}

#[test]
fn filling_to_capacity_is_never_refused() {
    for (kind, rate) in Kind::FOREIGN.into_iter().flat_map(|kind| [0.999, 0.3, 0.0105, 1e-6].map(|rate| (kind, rate))) {
        for capacity in (1..=100).chain([20_000]) {
            let built = empty(kind, capacity.into(), rate);
            let keys = typed(&built, &numbered(&format!("{capacity}-"), 0..capacity));
            let mut loaded = reloaded(&built);
            // Nothing in these files says what they were built for.
            if kind == Kind::Parquet || loaded.foreign().unwrap().hashes() == 1 {
                loaded.set_promise(Some(capacity.into()), rate).unwrap();
            }
            for mut filter in [loaded, built] {
                assert!(filter.insert_many(&keys).is_ok(), "{kind}, {capacity} keys at {rate}");
            }
        }
    }
}

#[test]
fn impossible_sizes_are_refused() {
    for kind in Kind::FOREIGN {
        let builder = AnyFilter::builder(kind, Encoding::Bytes);
        assert_error(builder.build(), "capacity");
        assert_error(builder.capacity(u64::MAX).build(), "too large");
        assert_error(builder.capacity(10).rate(f64::NAN).build(), "rate");
    }
    assert_error(AnyFilter::builder(Kind::SparkV1, Encoding::Bytes).capacity(300_000_000).build(), "2^31 bits");
    assert_error(AnyFilter::builder(Kind::Guava, Encoding::Bytes).capacity(1).rate(1e-100).build(), "255 hashes");
}

#[test]
fn a_reader_is_left_after_each_filter() {
    let tiny =
        [Kind::Guava, Kind::SparkV1, Kind::Spark, Kind::Parquet].map(|kind| empty(kind, 1, 0.1).to_bytes().unwrap());
    let stream = [tiny.concat(), bytes("dcso/strings-with-data.bloom")].concat();
    let mut reader = &stream[..];
    for file in tiny.into_iter().chain([bytes("dcso/strings-with-data.bloom")]) {
        assert_eq!(AnyFilter::read_from(&mut reader).unwrap().to_bytes().unwrap(), file);
    }
}
