//! Numbers as people write them: `10M`, `1e7`, `10_000_000`, `0.1%`, `512MiB` and `10m`.

use std::time::Duration;

use anyhow::{Context, Result};
pub use maybeset::{parse_count, parse_rate, parse_size};

/// Reads a length of time, such as `10m` or `1h30m`. A bare number is seconds.
pub fn parse_duration(text: &str) -> Result<Duration> {
    let duration = humantime::parse_duration(text).or_else(|_| parse_count(text).map(Duration::from_secs));
    duration.ok().context("expected a time such as 30s, 10m or 1h")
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
