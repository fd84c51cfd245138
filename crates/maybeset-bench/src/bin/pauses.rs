//! The longest single insert and the peak memory of a kind that grows, on its way from nothing to 100 million
//! keys. The argument names it: `growing`, `scalable` or `expiring`.

use std::time::{Duration, Instant};

use maybeset::*;
use maybeset_bench::peak_bytes;

const KEYS: u64 = 100_000_000;

fn main() -> Result<()> {
    let name = std::env::args().nth(1).unwrap_or_default();
    let kind = Kind::NATIVE.into_iter().find(|kind| kind.grows() && kind.name() == name);
    let kind = kind.ok_or(Error::InvalidArgument("name a kind that grows"))?;
    let builder = AnyFilter::builder(kind, Encoding::Integer);
    let mut filter = if kind.expires() { builder.window(Duration::from_hours(1)) } else { builder }.build()?;
    filter.advance(Duration::ZERO)?;

    let (idle, start) = (peak_bytes(), Instant::now());
    let (mut last, mut longest) = (start, Duration::ZERO);
    for key in 0..KEYS {
        filter.insert(AnyKey::Integer(key))?;
        let now = Instant::now();
        (longest, last) = (longest.max(now - last), now);
    }
    let (whole, peak) = ((last - start).as_secs_f64(), (peak_bytes() - idle) as f64 / filter.memory_bytes() as f64);
    let (longest, mebibytes) = (longest.as_secs_f64(), filter.memory_bytes() >> 20);
    println!(
        "| {kind} | {whole:.1} | {:.2} | {:.3}% | {mebibytes} | {peak:.2} |",
        longest * 1e3,
        longest / whole * 100.0
    );
    Ok(())
}
