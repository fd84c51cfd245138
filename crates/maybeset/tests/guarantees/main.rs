//! The promises, one test for each way that filters are known to break them.

mod bloom;
mod contracts;
mod counters;
mod cuckoo;
mod expiry;
mod files;
mod frozen;
mod growth;
mod interface;
mod keys;
mod parameters;
mod rates;
mod samples;
mod saving;
mod scaling;
mod specification;
mod threads;
mod unions;
#[cfg(all(feature = "decimal", feature = "jiff", feature = "uuid"))]
mod values;

use std::ops::Range;

use maybeset::{AnyFilter, Encoding, KeyBatch, Kind};

/// No test inserts an integer from here up, so these are true strangers.
const STRANGERS: u64 = 1 << 62;

fn keys(range: Range<u64>) -> Vec<u64> {
    range.collect()
}

fn batch(filter: &AnyFilter, range: Range<u64>) -> KeyBatch {
    let mut batch = filter.batch();
    batch.extend(&keys(range)).unwrap();
    batch
}

/// A filter of the integers below its capacity. The growing kind has grown to that.
fn filled(kind: Kind, capacity: u64, rate: f64, seed: u64) -> AnyFilter {
    let start = if kind.grows() { 1 } else { capacity };
    let mut filter = AnyFilter::builder(kind, Encoding::Integer).capacity(start).rate(rate).seed(seed).build().unwrap();
    filter.insert_many(&batch(&filter, 0..capacity)).unwrap();
    filter
}

/// How many of the integers in a range a filter reports present.
fn hits(filter: &AnyFilter, range: Range<u64>) -> u64 {
    let batch = batch(filter, range);
    let mut answers = vec![false; batch.len()];
    filter.contains_many(&batch, &mut answers).unwrap();
    answers.iter().filter(|&&found| found).count() as u64
}

/// Asserts that the hits are at most four standard deviations above what the rate gives.
#[track_caller]
fn assert_within_rate(hits: u64, strangers: u64, rate: f64, what: impl std::fmt::Debug) {
    let mean = strangers as f64 * rate;
    assert!(hits as f64 <= mean + 4.0 * mean.sqrt() + 1.0, "{what:?}: {hits} hits where {mean} were promised");
}
