//! Delivered against promised rate, for every kind, from 1 key to 10 million and from 10% to 1e-6.
//!
//! A promise is about the mean over seeds, so each cell builds many filters where they are small.
//! It exits with 1 if a cell is more than four standard errors above its promise, or a key is lost.

use std::process::ExitCode;

use maybeset::*;

const RATES: [f64; 6] = [1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6];
const STEP: u64 = 1 << 14;

type Lookup = Box<dyn Fn(&[u64], &mut [bool]) -> usize>;

/// A full filter, as its batch lookup, and its bytes.
fn full(kind: &str, members: &[u64], rate: f64, seed: u64) -> Result<(Lookup, u64)> {
    macro_rules! fill {
        ($filter:expr) => {{
            #[allow(unused_mut)]
            let mut filter = $filter;
            _ = filter.insert_many(members);
            let bytes = filter.plan().bytes();
            (Box::new(move |keys, answers| filter.contains_many(keys, answers)), bytes)
        }};
    }
    macro_rules! sized {
        ($filter:ident) => {
            $filter::<u64>::builder().capacity(members.len() as u64).rate(rate).seed(seed)
        };
    }
    Ok(match kind {
        "bloom" => fill!(sized!(BloomFilter).build()?),
        "classic" => fill!(sized!(ClassicBloomFilter).build()?),
        "counting" => fill!(sized!(CountingBloomFilter).build()?),
        "atomic" => fill!(AtomicBloomFilter::try_from(sized!(BloomFilter).build()?)?),
        "cuckoo" => fill!(sized!(CuckooFilter).build()?),
        "semi-sorted" => fill!(sized!(CuckooFilter).semi_sorted(true).build()?),
        "concurrent" => fill!(sized!(ConcurrentCuckooFilter).build()?),
        _ => fill!(sized!(GrowingCuckooFilter).capacity(0).build()?),
    })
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
    for kind in ["bloom", "classic", "counting", "atomic", "cuckoo", "semi-sorted", "concurrent", "growing"] {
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
