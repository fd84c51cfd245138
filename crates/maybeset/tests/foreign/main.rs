//! The foreign formats, against files and answers from the programs that define them.
#![cfg(feature = "foreign")]

mod damage;
mod footers;
mod parquet;
mod usage;
mod vectors;

use std::path::{Path, PathBuf};

use maybeset::{AnyFilter, AnyKey, Encoding, KeyBatch, Kind};

fn vector(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/vectors").join(name)
}

fn bytes(name: &str) -> Vec<u8> {
    std::fs::read(vector(name)).unwrap()
}

fn load(name: &str, keys: Encoding) -> AnyFilter {
    let mut filter = AnyFilter::load(vector(name)).unwrap();
    filter.set_keys(Some(keys)).unwrap();
    filter
}

fn empty(kind: Kind, capacity: u64, rate: f64) -> AnyFilter {
    AnyFilter::builder(kind, Encoding::Bytes).capacity(capacity).rate(rate).build().unwrap()
}

fn numbered(prefix: &str, numbers: std::ops::Range<u32>) -> Vec<String> {
    numbers.map(|number| format!("{prefix}{number}")).collect()
}

fn typed(filter: &AnyFilter, keys: &[impl AsRef<[u8]>]) -> KeyBatch {
    let mut batch = filter.batch();
    keys.iter().for_each(|key| batch.push(AnyKey::Typed(key.as_ref())).unwrap());
    batch
}

/// The keys that a filter may hold.
fn positives<K: AsRef<[u8]> + Clone>(filter: &AnyFilter, keys: &[K]) -> Vec<K> {
    let mut answers = vec![true; keys.len()];
    filter.contains_many(&typed(filter, keys), &mut answers).unwrap();
    keys.iter().zip(answers).filter(|&(_, found)| found).map(|(key, _)| key.clone()).collect()
}

#[track_caller]
fn assert_error<T>(outcome: Result<T, impl ToString>, part: &str) {
    let message = outcome.err().expect("an error").to_string();
    assert!(message.contains(part), "{message}");
}
