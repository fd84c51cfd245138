//! Delivered against promised rate, for every kind, from 1 key to 10 million and from 10% to 1e-6.
//!
//! A promise is about the mean over seeds, so each cell builds many filters where they are small.
//! It exits with 1 if a cell is more than four standard errors above its promise, or a key is lost.

use std::process::ExitCode;
use std::time::Duration;

use maybeset::*;

const RATES: [f64; 6] = [1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6];
const STEP: u64 = 1 << 14;

type Lookup = Box<dyn Fn(&[u64], &mut [bool]) -> usize>;

/// A full filter, as its batch lookup, and its bytes.
fn full(kind: &str, members: &[u64], rate: f64, seed: u64) -> Result<(Lookup, u64)> {
    fn sized<F: Build<u64>>(members: &[u64], rate: f64, seed: u64) -> Builder<F> {
        F::builder().capacity(members.len() as u64).rate(rate).seed(seed)
    }
    fn fill(mut filter: impl Insert<u64> + 'static, members: &[u64]) -> Result<(Lookup, u64)> {
        filter.try_insert_many(members)?;
        let bytes = if filter.plan().kind().grows() { filter.memory_bytes() as u64 } else { filter.plan().bytes() };
        Ok((Box::new(move |keys, answers| filter.contains_many(keys, answers)), bytes))
    }
    match kind {
        "bloom" => fill(sized::<BloomFilter<_>>(members, rate, seed).build()?, members),
        "split" => fill(sized::<SplitBloomFilter<_>>(members, rate, seed).build()?, members),
        "classic" => fill(sized::<ClassicBloomFilter<_>>(members, rate, seed).build()?, members),
        "counting" => fill(sized::<CountingBloomFilter<_>>(members, rate, seed).build()?, members),
        "atomic" => fill(sized::<AtomicBloomFilter<_>>(members, rate, seed).build()?, members),
        "cuckoo" => fill(sized::<CuckooFilter<_>>(members, rate, seed).build()?, members),
        "semi-sorted" => fill(sized::<CuckooFilter<_>>(members, rate, seed).semi_sorted(true).build()?, members),
        "concurrent" => fill(sized::<ConcurrentCuckooFilter<_>>(members, rate, seed).build()?, members),
        "frozen" => {
            let filter = FrozenFilter::<u64>::builder().rate(rate).seed(seed).freeze(members)?;
            let bytes = filter.plan().bytes();
            Ok((Box::new(move |keys, answers| filter.contains_many(keys, answers)), bytes))
        }
        "scalable" => fill(sized::<ScalableBloomFilter<_>>(members, rate, seed).build()?, members),
        "scalable, grown" => {
            let guess = members.len() as u64 / 10_000;
            fill(sized::<ScalableBloomFilter<_>>(members, rate, seed).capacity(guess).build()?, members)
        }
        "expiring" | "expiring, grown" => {
            let builder = sized::<ExpiringFilter<_>>(members, rate, seed).window(Duration::from_secs(1));
            let mut filter = if kind == "expiring" { builder } else { builder.capacity(0) }.build()?;
            filter.advance(Duration::ZERO).and_then(|()| fill(filter, members))
        }
        _ => fill(sized::<GrowingCuckooFilter<_>>(members, rate, seed).capacity(0).build()?, members),
    }
}

/// Prints one cell, and says whether it keeps the promise.
fn measure(kind: &str, members: &[u64], rate: f64) -> Result<bool> {
    let seeds = (1_000_000 / members.len() as u64).clamp(1, 400);
    let per_seed = ((100.0 / rate) as u64).clamp(2_000_000, 30_000_000) / seeds;
    let (mut rates, mut bytes, mut lost) = (Vec::new(), 0, false);
    for seed in 0..seeds {
        let (lookup, size) = full(kind, members, rate, seed)?;
        let mut answers = vec![false; members.len().max(STEP as usize)];
        let mut hits = |keys: &[u64]| {
            lookup(keys, &mut answers);
            answers[..keys.len()].iter().filter(|&&found| found).count()
        };
        lost |= hits(members) < members.len();
        let strangers = |start: u64| Vec::from_iter((start..per_seed.min(start + STEP)).map(|index| !index));
        let found: usize = (0..per_seed).step_by(STEP as usize).map(|start| hits(&strangers(start))).sum();
        rates.push(found as f64 / per_seed as f64);
        bytes = size;
    }
    let mean = rates.iter().sum::<f64>() / seeds as f64;
    let between_seeds = rates.iter().map(|rate| (rate - mean).powi(2)).sum::<f64>() / (seeds * seeds) as f64;
    let excess = (mean - rate) / between_seeds.max(rate / (seeds * per_seed) as f64).sqrt();
    let bits = bytes as f64 * 8.0 / members.len() as f64;
    println!("{kind}\t{}\t{rate:e}\t{mean:.3e}\t{excess:.1}\t{bits:.2}", members.len());
    Ok(excess <= 4.0 && !lost)
}

fn main() -> Result<ExitCode> {
    println!("kind\tkeys\tpromised\tdelivered\tstandard errors above\tbits per key");
    let mut failures = 0;
    let fixed = ["bloom", "split", "classic", "counting", "atomic", "cuckoo", "semi-sorted", "concurrent", "frozen"];
    for kind in fixed.into_iter().chain(["growing", "scalable", "scalable, grown", "expiring", "expiring, grown"]) {
        for keys in (0..=7).map(|digits| 10u64.pow(digits)) {
            let members = Vec::from_iter(0..keys);
            for rate in RATES {
                failures += u32::from(!measure(kind, &members, rate)?);
            }
        }
    }
    eprintln!("{failures} cells broke their promise");
    Ok(ExitCode::from(u8::from(failures > 0)))
}
