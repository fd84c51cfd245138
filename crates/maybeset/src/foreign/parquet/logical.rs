//! Parquet values that are written as text but stored as something else.

use alloc::vec::Vec;
use core::str::{self, FromStr};

use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Logical {
    /// Exactly this many bytes.
    Fixed(u32),
    Uuid,
    Float,
    Double,
    /// Days since 1970.
    Date,
    /// The number times `10^scale`, in two's complement.
    Decimal {
        scale: u8,
        bytes: u32,
        big_endian: bool,
    },
}

impl Logical {
    /// Replaces `out` with the stored bytes of a value.
    pub(crate) fn encode(self, key: &[u8], out: &mut Vec<u8>) -> Result<()> {
        out.clear();
        let text = || str::from_utf8(key.trim_ascii()).ok();
        let mut put = |bytes: &[u8]| out.extend_from_slice(bytes);
        // Adding zero turns -0 into 0. NaN has many encodings, so it cannot be looked up.
        let (done, expected) = match self {
            Self::Fixed(len) => (
                (key.len() as u64 == u64::from(len)).then(|| put(key)),
                "not as long as the column's fixed-length values",
            ),
            Self::Uuid => (text().and_then(uuid).map(|id| put(&id.to_be_bytes())), "not a UUID of 32 hex digits"),
            Self::Float => {
                (text().and_then(number::<f32>).map(|value| put(&(value + 0.0).to_le_bytes())), NOT_A_NUMBER)
            }
            Self::Double => {
                (text().and_then(number::<f64>).map(|value| put(&(value + 0.0).to_le_bytes())), NOT_A_NUMBER)
            }
            Self::Date => {
                (text().and_then(days).map(|days| put(&days.to_le_bytes())), "not a date written as YYYY-MM-DD")
            }
            Self::Decimal { scale, bytes, big_endian } => {
                let fits = |value: &i128| matches!(value >> (8 * bytes - 1), 0 | -1);
                let value = text().and_then(|text| unscaled(text, scale.into())).filter(fits);
                let done = value.map(|value| put(&value.to_le_bytes()[..bytes as usize]));
                if big_endian {
                    out.reverse();
                }
                (done, "not a decimal number that fits the column's digits")
            }
        };
        done.ok_or(Error::InvalidKey(expected))
    }

    /// The stored bytes of -0 and of 0, which are equal as values, if the type has both.
    pub(super) fn zeros(self) -> Option<[&'static [u8]; 2]> {
        match self {
            Self::Float => Some([&[0, 0, 0, 0x80], &[0; 4]]),
            Self::Double => Some([&[0, 0, 0, 0, 0, 0, 0, 0x80], &[0; 8]]),
            _ => None,
        }
    }
}

const NOT_A_NUMBER: &str = "not a number";

fn number<F: FromStr + Copy + Into<f64>>(text: &str) -> Option<F> {
    text.parse().ok().filter(|&value: &F| !value.into().is_nan())
}

fn uuid(text: &str) -> Option<u128> {
    let mut digits = text.chars().filter(|&letter| letter != '-');
    let id = (0..32).try_fold(0, |id, _| Some(id << 4 | u128::from(digits.next()?.to_digit(16)?)))?;
    digits.next().is_none().then_some(id)
}

/// A decimal number times `10^scale`, if that is whole.
fn unscaled(text: &str, scale: usize) -> Option<i128> {
    let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let (kept, dropped) = fraction.split_at_checked(scale.min(fraction.len()))?;
    if whole.len() + fraction.len() == 0 || dropped.bytes().any(|digit| digit != b'0') {
        return None;
    }
    let mut digits = whole.chars().chain(kept.chars()).chain(core::iter::repeat_n('0', scale - kept.len()));
    let value =
        digits.try_fold(0i128, |value, digit| value.checked_mul(10)?.checked_add(digit.to_digit(10)?.into()))?;
    Some(if text.starts_with('-') { -value } else { value })
}

/// The days from 1970-01-01 to a date in the Gregorian calendar.
fn days(text: &str) -> Option<i32> {
    let (year, rest) = text.split_once('-').filter(|(year, _)| year.len() == 4)?;
    let (month, day) = rest.split_once('-')?;
    let (year, month, day) = (i32::from(year.parse::<u16>().ok()?), month.parse::<usize>().ok()?, day.parse().ok()?);
    let leap_days_to = |year: i32| year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    let lengths = [31, 28 + leap_days_to(year) - leap_days_to(year - 1), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
    let (&length, earlier) = lengths.get(..month)?.split_last()?;
    let before_year = (year - 1970) * 365 + leap_days_to(year - 1) - leap_days_to(1969);
    (1..=length).contains(&day).then(|| before_year + earlier.iter().sum::<i32>() + day - 1)
}
