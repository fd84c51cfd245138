//! Times batch lookups, hashing included, in a filter that Guava wrote: our half of `bench/guava/run.sh`.

use std::time::{Duration, Instant};

use maybeset::{AnyFilter, Encoding, Error, Key, Result};

const PROBES: u64 = 1_000_000;
const ROUNDS: usize = 12;
const BATCH: usize = 4096;

fn main() -> Result<()> {
    let [_, file, keys] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err(Error::InvalidArgument("usage: guava_lookups FILE int|text"));
    };
    let mut filter = AnyFilter::load(file)?;
    filter.set_keys(Encoding::from_name(keys))?;
    for step in [1, 2] {
        let numbers = (0..PROBES).map(|index| 1 + index * step);
        if filter.encoding() == Encoding::Integer {
            time(&filter, &numbers.collect::<Vec<_>>())?;
        } else {
            time(&filter, &numbers.map(|number| format!("user-{number}@example.com")).collect::<Vec<_>>())?;
        }
    }
    Ok(())
}

/// Prints the hits and the best round's nanoseconds per key.
fn time(filter: &AnyFilter, probes: &[impl Key]) -> Result<()> {
    let (mut batch, mut answers, mut best) = (filter.batch(), vec![false; probes.len()], Duration::MAX);
    for _ in 0..ROUNDS {
        let start = Instant::now();
        for (keys, answers) in probes.chunks(BATCH).zip(answers.chunks_mut(BATCH)) {
            batch.clear();
            batch.extend(keys)?;
            filter.contains_many(&batch, answers)?;
        }
        best = best.min(start.elapsed());
    }
    let hits = answers.iter().filter(|&&found| found).count();
    println!("{hits} {:.1}", best.as_nanos() as f64 / probes.len() as f64);
    Ok(())
}
