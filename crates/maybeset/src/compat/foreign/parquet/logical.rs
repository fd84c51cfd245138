//! Parquet values that are not hashed as they are given.

use alloc::vec::Vec;
use core::str::{self, FromStr};

use crate::encoding::Encoding;
use crate::error::{Error, Result};
use crate::key::AnyKey;
use crate::key::text::parse_integer;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Logical {
    Int32,
    Uint32,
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
    /// The type of key that it is asked with.
    pub(crate) fn encoding(self) -> Encoding {
        if matches!(self, Self::Int32 | Self::Uint32) { Encoding::Int32 } else { Encoding::Bytes }
    }

    /// Replaces `out` with the stored bytes of a value. Says `false` for a well-formed value that is
    /// outside the column's range, and so is in no row.
    pub(crate) fn encode(self, key: AnyKey<'_>, out: &mut Vec<u8>) -> Result<bool> {
        out.clear();
        let mismatch = || key.mismatch(self.encoding());
        let integer = || match key {
            AnyKey::Integer(value) => Ok(value),
            AnyKey::Typed(text) => parse_integer(text),
            AnyKey::Bytes(_) => Err(mismatch()),
        };
        let bytes = || match key {
            AnyKey::Bytes(bytes) | AnyKey::Typed(bytes) => Ok(bytes),
            AnyKey::Integer(_) => Err(mismatch()),
        };
        // Text that is not UTF-8 is as malformed as no text at all.
        let text = || bytes().map(|bytes| str::from_utf8(bytes.trim_ascii()).unwrap_or_default());
        match self {
            Self::Int32 => out.extend(i32::try_from(integer()?.cast_signed()).into_iter().flat_map(i32::to_le_bytes)),
            Self::Uint32 => out.extend(u32::try_from(integer()?).into_iter().flat_map(u32::to_le_bytes)),
            // Another length is most likely the value written in hex, which must not get a silent "no".
            Self::Fixed(len) if bytes()?.len() as u64 != u64::from(len) => {
                return Err(Error::InvalidKey("not as long as the column's fixed-length values"));
            }
            Self::Fixed(_) => return bytes().map(|bytes| out.extend(bytes)).map(|()| true),
            Self::Uuid => {
                out.extend(uuid(text()?).ok_or(Error::InvalidKey("not a UUID of 32 hex digits"))?.to_be_bytes())
            }
            // Adding zero turns -0 into 0.
            Self::Float => out.extend((number::<f32>(text()?)? + 0.0).to_le_bytes()),
            Self::Double => out.extend((number::<f64>(text()?)? + 0.0).to_le_bytes()),
            Self::Date => {
                out.extend(days(text()?).ok_or(Error::InvalidKey("not a date written as YYYY-MM-DD"))?.to_le_bytes())
            }
            Self::Decimal { scale, bytes, big_endian } => {
                let fits = |value: &i128| matches!(value >> (8 * bytes - 1), 0 | -1);
                let value = unscaled(text()?, scale.into())?.filter(fits);
                out.extend(value.into_iter().flat_map(i128::to_le_bytes).take(bytes as usize));
                if big_endian {
                    out.reverse();
                }
            }
        }
        Ok(!out.is_empty())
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

/// NaN has many encodings, so it cannot be looked up.
fn number<F: FromStr + Copy + Into<f64>>(text: &str) -> Result<F> {
    text.parse().ok().filter(|&value: &F| !value.into().is_nan()).ok_or(Error::InvalidKey("not a number"))
}

fn uuid(text: &str) -> Option<u128> {
    let mut digits = text.chars().filter(|&letter| letter != '-');
    let id = (0..32).try_fold(0, |id, _| Some(id << 4 | u128::from(digits.next()?.to_digit(16)?)))?;
    digits.next().is_none().then_some(id)
}

/// A decimal number times `10^scale`, unless that is not whole or is too large.
fn unscaled(text: &str, scale: usize) -> Result<Option<i128>> {
    let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    if whole.len() + fraction.len() == 0 || !whole.bytes().chain(fraction.bytes()).all(|digit| digit.is_ascii_digit()) {
        return Err(Error::InvalidKey("not a decimal number, such as -1.50"));
    }
    let (kept, dropped) = fraction.split_at(scale.min(fraction.len()));
    let mut digits = whole.bytes().chain(kept.bytes()).chain(core::iter::repeat_n(b'0', scale - kept.len()));
    let value = digits.try_fold(0i128, |value, digit| value.checked_mul(10)?.checked_add((digit - b'0').into()));
    let value = value.filter(|_| dropped.bytes().all(|digit| digit == b'0'));
    Ok(value.map(|value| if text.starts_with('-') { -value } else { value }))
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
