//! The committed sample files, which every CPU and every later release must read and reproduce.

use std::path::PathBuf;
use std::time::Duration;

use maybeset::*;

pub struct Sample {
    pub name: String,
    builder: Builder<AnyFilter>,
    pub keys: Vec<Vec<u8>>,
}

impl Sample {
    fn path(&self) -> PathBuf {
        PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(format!("tests/samples/{}.mbs", self.name))
    }

    pub fn committed(&self) -> Vec<u8> {
        std::fs::read(self.path()).unwrap()
    }
}

/// As `tests/samples/README.md` describes them.
pub fn samples() -> Vec<Sample> {
    let text: Vec<Vec<u8>> = (0..=300).map(|len| (b'a'..=b'z').cycle().take(len).collect()).collect();
    let integers: Vec<Vec<u8>> = (-150..150).chain([7; 20]).map(|key: i32| key.to_string().into()).collect();
    let builder =
        |kind: Kind, encoding| AnyFilter::builder(kind, encoding).capacity(if kind.grows() { 1 } else { 320 });
    let sample = |name: String, builder, keys: &[Vec<u8>]| Sample { name, builder, keys: keys.to_vec() };
    let mut samples = vec![
        sample("bloom-empty-key".into(), builder(Kind::Bloom, Encoding::Bytes).rate(0.01), &text[..1]),
        sample(
            "cuckoo-semi-sorted".into(),
            builder(Kind::Cuckoo, Encoding::Bytes).rate(0.001).semi_sorted(true),
            &text,
        ),
    ];
    let exact = builder(Kind::Counting, Encoding::Integer).rate(1e-7).seed(42);
    samples.push(sample("counting-exact".into(), exact, &integers));
    for kind in Kind::NATIVE {
        let builder = |kind: Kind, encoding| match kind {
            Kind::Scalable => builder(kind, encoding).capacity(100),
            Kind::Expiring => builder(kind, encoding).window(Duration::from_secs(400)),
            _ => builder(kind, encoding),
        };
        samples.push(sample(format!("{kind}-text"), builder(kind, Encoding::Bytes).rate(0.01), &text[1..]));
        samples.push(sample(format!("{kind}-int"), builder(kind, Encoding::Integer).rate(1e-7).seed(42), &integers));
    }
    samples
}

#[test]
fn samples_open_and_are_reproduced() {
    for sample in samples() {
        let mut built = sample.builder.build().unwrap();
        if built.kind() == Kind::Frozen {
            let mut keys = built.batch();
            sample.keys.iter().for_each(|key| keys.push(AnyKey::Typed(key)).unwrap());
            built = sample.builder.freeze(keys).unwrap();
        } else {
            for (second, key) in (1_800_000_000..).zip(&sample.keys) {
                built.advance(Duration::from_secs(second)).unwrap();
                built.insert(AnyKey::Typed(key)).unwrap();
            }
        }
        let loaded = AnyFilter::load(sample.path()).unwrap();
        assert!(sample.keys.iter().all(|key| loaded.contains(AnyKey::Typed(key)).unwrap()), "{}", sample.name);
        assert!(loaded.to_bytes().unwrap() == sample.committed(), "{}", sample.name);
        let rebuilt = built.to_bytes().unwrap();
        if sample.name == "counting-int" {
            // This file has stuck counters. Its keys build the same table, with their counts beside it.
            let table = 128..128 + loaded.memory_bytes();
            assert!(rebuilt[table.clone()] == sample.committed()[table]);
        } else {
            assert!(rebuilt == sample.committed(), "{}", sample.name);
        }
    }
}

/// A growing filter that has had each call which sets a flag in its header.
#[test]
fn a_shrunk_and_marked_sample_is_reproduced() {
    const FILE: &[u8] = include_bytes!("../samples/growing-flags.mbs");
    let mut built = GrowingCuckooFilter::<u64>::builder().rate(0.01).build().unwrap();
    built.insert_iter(0..20_000).unwrap();
    built.remove_iter(1..20_000).unwrap();
    built.shrink_to_fit().unwrap();
    assert!(built.insert_if_absent(&7).unwrap());
    assert!(built.to_bytes().unwrap() == FILE && FILE[13] == 0b1001);
    let mut loaded = GrowingCuckooFilter::<u64>::from_bytes(FILE).unwrap();
    assert!(loaded.contains(&0) && loaded.contains(&7) && matches!(loaded.remove(&7), Err(Error::RemovalUnsound)));
}

#[test]
fn a_sample_is_queried_in_place() {
    let view = FilterView::<i32>::new(include_bytes!("../samples/growing-int.mbs")).unwrap();
    assert!((-1000..1000).all(|key| view.contains(&key) == (-150..150).contains(&key)));
}
