//! Numbers as people write them: `10M`, `1e7`, `10_000_000`, `0.1%`, `512MiB` and `10m`.

use std::time::Duration;

use anyhow::{Context, Result, ensure};

/// Reads a whole number, which may end in `k`, `M`, `G` or `T`.
pub fn parse_count(text: &str) -> Result<u64> {
    let text = tidy(text);
    if let Ok(exact) = text.parse() {
        return Ok(exact);
    }
    let (digits, power) = split_prefix(&text);
    let value = decimal(digits, 3 * power).context("expected a number such as 10000000, 10_000_000, 10M or 1e7")?;
    ensure!(value.fract() == 0.0, "expected a whole number");
    whole(value)
}

/// Reads a number of bytes. `MB` and `M` are powers of 1000, and `MiB` is a power of 1024.
pub fn parse_size(text: &str) -> Result<u64> {
    let text = tidy(text);
    let text = text.strip_suffix('b').unwrap_or(&text);
    let value = match text.strip_suffix('i').map(split_prefix) {
        Some((digits, power @ 1..)) => decimal(digits, 0).map(|value| value * 1024f64.powi(power)),
        _ => {
            let (digits, power) = split_prefix(text);
            decimal(digits, 3 * power)
        }
    };
    whole(value.context("expected a size such as 512MiB, 2GB or 1000000")?)
}

/// Reads a false-positive rate, as a fraction or a percentage.
pub fn parse_rate(text: &str) -> Result<f64> {
    let text = tidy(text);
    let value = text.strip_suffix('%').map_or_else(|| decimal(&text, 0), |digits| decimal(digits, -2));
    let rate = value.context("expected a rate such as 0.001, 0.1% or 1e-3")?;
    ensure!(rate > 0.0 && rate < 1.0, "the rate must be above 0 and below 1, such as 0.01 or 1%");
    Ok(rate)
}

/// Reads a length of time, such as `10m` or `1h30m`. A bare number is seconds.
pub fn parse_duration(text: &str) -> Result<Duration> {
    let duration = humantime::parse_duration(text).or_else(|_| parse_count(text).map(Duration::from_secs));
    duration.ok().context("expected a time such as 30s, 10m or 1h")
}

fn tidy(text: &str) -> String {
    text.trim().replace('_', "").to_ascii_lowercase()
}

/// Takes off a final metric prefix, and gives it as a power of a thousand.
fn split_prefix(text: &str) -> (&str, i32) {
    (1..)
        .zip(['k', 'm', 'g', 't'])
        .find_map(|(power, unit)| Some((text.strip_suffix(unit)?, power)))
        .unwrap_or((text, 0))
}

/// `text` times `10^shift`, rounded once, so that `0.7%` is the very same number as `0.007`.
fn decimal(text: &str, shift: i32) -> Option<f64> {
    let (digits, exponent) = text.trim_end().split_once('e').unwrap_or((text.trim_end(), "0"));
    format!("{digits}e{}", exponent.parse::<i32>().ok()?.checked_add(shift)?).parse().ok()
}

fn whole(value: f64) -> Result<u64> {
    ensure!((0.0..u64::MAX as f64).contains(&value), "expected a number from 0 to 2^64 - 1");
    Ok(value as u64)
}

/// A rate to three digits, in a form that [`parse_rate`] reads.
pub(crate) fn show_rate(rate: f64) -> String {
    if rate >= 0.001 || rate == 0.0 { format!("{}%", rounded(rate * 100.0)) } else { format!("{:e}", rounded(rate)) }
}

/// A number to three digits.
pub(crate) fn rounded(value: f64) -> f64 {
    format!("{value:.2e}").parse().unwrap_or(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts() {
        for text in ["10000000", "10_000_000", "10M", "10m", "1e7", "1E7", "0.01G", "10000k", " 10 M "] {
            assert_eq!(parse_count(text).unwrap(), 10_000_000, "{text}");
        }
        assert_eq!(parse_count("1.1k").unwrap(), 1100);
        assert_eq!(parse_count("18446744073709551615").unwrap(), u64::MAX);
        for text in ["", "M", "1.5", "-1", "1,000", "nan", "inf", "1e20", "1e400", "18446744073709551616", "1MiB"] {
            assert!(parse_count(text).is_err(), "{text}");
        }
    }

    #[test]
    fn sizes() {
        for (text, bytes) in [("512MiB", 512 << 20), ("1.5 GiB", 3 << 29), ("2GB", 2_000_000_000), ("64B", 64)] {
            assert_eq!(parse_size(text).unwrap(), bytes, "{text}");
        }
        for text in ["", "B", "5iB", "-1MiB", "1e30", "lots"] {
            assert!(parse_size(text).is_err(), "{text}");
        }
    }

    #[test]
    fn durations() {
        for text in ["600", "6e2", "600s", "10m", "10 min", "9m60s"] {
            assert_eq!(parse_duration(text).unwrap(), Duration::from_secs(600), "{text}");
        }
        for text in ["", "m", "-1", "soon", "1e30"] {
            assert!(parse_duration(text).is_err(), "{text}");
        }
    }

    #[test]
    fn rates() {
        for text in ["0.007", ".007", "0.7%", "0.7 %", "7e-3", "7e-1%"] {
            assert_eq!(parse_rate(text).unwrap(), 0.007, "{text}");
        }
        for text in ["0", "1", "100%", "-0.1", "5", "NaN", "inf", "0,01", "%", "1e-2147483648%"] {
            assert!(parse_rate(text).is_err(), "{text}");
        }
        assert_eq!([0.01, 0.001234, 1e-4, 0.0].map(show_rate), ["1%", "0.123%", "1e-4", "0%"]);
    }
}
