//! A billion keys through one kind, named by the argument. One that grows starts with no capacity.

use std::time::Instant;

use maybeset::*;

const KEYS: u64 = 1_000_000_000;
const STRANGERS: u64 = 100_000_000;
const BATCH: u64 = 1_000_000;

/// Calls `work` with each batch of a range, and returns the nanoseconds per key, hashing included.
fn timed(
    filter: &mut AnyFilter,
    keys: std::ops::Range<u64>,
    mut work: impl FnMut(&mut AnyFilter, &KeyBatch) -> Result<()>,
) -> Result<f64> {
    let (mut batch, mut seconds) = (filter.batch(), 0.0);
    for first in keys.clone().step_by(BATCH as usize) {
        let (numbers, start) = (Vec::from_iter(first..first + BATCH), Instant::now());
        batch.clear();
        batch.extend(&numbers)?;
        work(filter, &batch)?;
        seconds += start.elapsed().as_secs_f64();
    }
    Ok(seconds * 1e9 / (keys.end - keys.start) as f64)
}

fn main() -> Result<()> {
    let name = std::env::args().nth(1).unwrap_or_default();
    let kind =
        Kind::PLANNED.into_iter().find(|kind| kind.name() == name).ok_or(Error::InvalidArgument("name a kind"))?;
    let (capacity, rate) = (if kind.grows() { 0 } else { KEYS }, if kind == Kind::Cuckoo { 1e-4 } else { 0.01 });
    let mut filter = AnyFilter::builder(kind, Encoding::Integer).capacity(capacity).rate(rate).build()?;
    let insert = timed(&mut filter, 0..KEYS, |filter, batch| Ok(filter.insert_many(batch)?))?;

    let mut answers = vec![false; BATCH as usize];
    let mut ask = |keys| -> Result<(f64, u64)> {
        let mut hits = 0;
        let time = timed(&mut filter, keys, |filter, batch| {
            filter.contains_many(batch, &mut answers)?;
            hits += answers.iter().filter(|&&found| found).count() as u64;
            Ok(())
        })?;
        Ok((time, hits))
    };
    let ((lookup, found), (_, false_positives)) = (ask(0..KEYS)?, ask(KEYS..KEYS + STRANGERS)?);
    let peak = maybeset_bench::peak_bytes() >> 20;
    let (delivered, mebibytes) = (false_positives as f64 / STRANGERS as f64, filter.memory_bytes() >> 20);
    println!("{kind}: promised {rate:e}, delivered {delivered:.3e}, lost {}", KEYS - found);
    println!("insert {insert:.1} ns, lookup {lookup:.1} ns, filter {mebibytes} MiB, peak {peak} MiB");
    Ok(())
}
