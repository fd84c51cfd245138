//! Settings as people write them: `10M`, `1e7`, `10_000_000`, `0.1%` and `512MiB`.

use alloc::{format, string::String};

use crate::error::{Error, Result};

/// Reads a whole number, which may end in `k`, `M`, `G` or `T`.
#[inline]
pub fn parse_count(text: &str) -> Result<u64> {
    let text = tidy(text);
    if let Ok(exact) = text.parse() {
        return Ok(exact);
    }
    let (digits, power) = split_prefix(&text);
    let malformed = Error::InvalidArgument("expected a number such as 10000000, 10_000_000, 10M or 1e7");
    let value = decimal(digits, 3 * power).ok_or(malformed)?;
    if value % 1.0 == 0.0 { whole(value) } else { Err(Error::InvalidArgument("expected a whole number")) }
}

/// Reads a number of bytes. `MB` and `M` are powers of 1000, and `MiB` is a power of 1024.
#[inline]
pub fn parse_size(text: &str) -> Result<u64> {
    let text = tidy(text);
    let text = text.strip_suffix('b').unwrap_or(&text);
    let value = match text.strip_suffix('i').map(split_prefix) {
        Some((digits, power @ 1..)) => decimal(digits, 0).map(|value| value * (1u64 << (10 * power)) as f64),
        _ => {
            let (digits, power) = split_prefix(text);
            decimal(digits, 3 * power)
        }
    };
    whole(value.ok_or(Error::InvalidArgument("expected a size such as 512MiB, 2GB or 1000000"))?)
}

/// Reads a false-positive rate, as a fraction or a percentage.
#[inline]
pub fn parse_rate(text: &str) -> Result<f64> {
    let text = tidy(text);
    match text.strip_suffix('%').map_or_else(|| decimal(&text, 0), |digits| decimal(digits, -2)) {
        Some(rate) if rate > 0.0 && rate < 1.0 => Ok(rate),
        Some(_) => Err(Error::InvalidArgument("the rate must be above 0 and below 1, such as 0.01 or 1%")),
        None => Err(Error::InvalidArgument("expected a rate such as 0.001, 0.1% or 1e-3")),
    }
}

#[inline]
fn tidy(text: &str) -> String {
    text.trim().replace('_', "").to_ascii_lowercase()
}

/// Takes off a final metric prefix, and gives it as a power of a thousand.
#[inline]
fn split_prefix(text: &str) -> (&str, i32) {
    (1..)
        .zip(['k', 'm', 'g', 't'])
        .find_map(|(power, unit)| Some((text.strip_suffix(unit)?, power)))
        .unwrap_or((text, 0))
}

/// `text` times `10^shift`, rounded once, so that `0.7%` is the very same number as `0.007`.
#[inline]
fn decimal(text: &str, shift: i32) -> Option<f64> {
    let (digits, exponent) = text.trim_end().split_once('e').unwrap_or((text.trim_end(), "0"));
    format!("{digits}e{}", exponent.parse::<i32>().ok()?.checked_add(shift)?).parse().ok()
}

#[inline]
fn whole(value: f64) -> Result<u64> {
    let fits = (0.0..u64::MAX as f64).contains(&value);
    fits.then_some(value as u64).ok_or(Error::InvalidArgument("expected a number from 0 to 2^64 - 1"))
}
