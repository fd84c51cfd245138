//! What the fuzz targets share.

pub mod files;
pub mod model;
pub mod text;

use std::time::Duration;

use libfuzzer_sys::arbitrary::{Result, Unstructured};
use maybeset::{AnyFilter, Encoding, KeyBatch, Kind, simd::Level};

const WINDOW: Duration = Duration::from_secs(16);

/// Moves a filter's clock on by up to two windows, or tries to move it back.
fn tick(filter: &mut AnyFilter, seconds: i8) {
    let (clock, step) =
        (filter.clock().unwrap_or_default(), Duration::from_secs(u64::from(seconds.unsigned_abs()) / 4));
    _ = filter.advance(if seconds < 0 { clock.saturating_sub(step) } else { clock + step });
}

/// A small, empty filter of integers, with any settings that its kind takes.
fn any_filter(input: &mut Unstructured<'_>, kinds: &[Kind]) -> Result<Option<AnyFilter>> {
    input.choose(&Level::available().collect::<Vec<_>>())?.force().unwrap();
    let kind = *input.choose(kinds)?;
    let encoding = if kind == Kind::Dcso { Encoding::Bytes } else { Encoding::Integer };
    let mut builder = AnyFilter::builder(kind, encoding).capacity(input.int_in_range(0..=1000)?);
    if kind == Kind::Cuckoo {
        builder = builder.fingerprint_bits(input.int_in_range(8..=32)?).semi_sorted(input.arbitrary()?);
    } else {
        builder = builder.rate(0.999 * 0.5f64.powi(input.int_in_range(0..=46)?));
    }
    if matches!(kind, Kind::Cuckoo | Kind::Growing) {
        builder = builder.eviction_limit(*input.choose(&[0, 1, 20, 400])?);
    }
    if (kind == Kind::Cuckoo || kind.grows()) && input.ratio(1, 4)? {
        builder = builder.memory_limit(input.int_in_range(1..=20_000)?);
    }
    if kind.expires() {
        builder = builder.window(WINDOW);
    }
    if kind == Kind::Spark || !kind.is_foreign() {
        builder = builder.seed(input.arbitrary::<u8>()?.into());
    }
    Ok(builder.build().and_then(|mut filter| filter.advance(Duration::ZERO).map(|()| filter)).ok())
}

/// A run of consecutive keys, each of which may repeat.
fn any_keys(input: &mut Unstructured<'_>) -> Result<Vec<u64>> {
    let (start, len) = (input.int_in_range(0..=4000)?, input.int_in_range(0..=255)?);
    let copies = *input.choose(&[1, 1, 1, 2, 3, 5, 8, 9, 12, 16, 20])?;
    let keys = start..start + len;
    Ok(if input.arbitrary()? {
        keys.flat_map(|key| std::iter::repeat_n(key, copies)).collect()
    } else {
        std::iter::repeat_n(keys, copies).flatten().collect()
    })
}

/// Hashes keys for a filter of integers or of bytes.
fn batch(filter: &AnyFilter, keys: &[u64]) -> KeyBatch {
    let mut batch = filter.batch();
    match filter.encoding() {
        Encoding::Bytes => batch.extend(&keys.iter().map(|key| key.to_le_bytes()).collect::<Vec<_>>()),
        _ => batch.extend(keys),
    }
    .unwrap();
    batch
}

fn answers(filter: &AnyFilter, keys: &[u64]) -> Vec<bool> {
    let mut answers = vec![false; keys.len()];
    filter.contains_many(&batch(filter, keys), &mut answers).unwrap();
    answers
}

/// Inserts keys, and returns those that went in.
fn insert<'a>(filter: &mut AnyFilter, keys: &'a [u64]) -> &'a [u64] {
    &keys[..filter.insert_many(&batch(filter, keys)).map_or_else(|stop| stop.inserted, |()| keys.len())]
}
