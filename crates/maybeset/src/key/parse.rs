//! Values written as text. Blanks around one do not matter.

use core::net::IpAddr;

use super::AnyKey;
use crate::encoding::Encoding;
use crate::error::{Error, Result};

/// The nanoseconds in a day. Like Unix time, keys have no leap seconds.
pub(crate) const DAY: i128 = 86_400_000_000_000;

/// The value that `text` spells in an encoding, if that has values which are not themselves text.
pub(super) fn value(encoding: Encoding, text: &[u8]) -> Option<Result<AnyKey<'static>>> {
    let text = text.trim_ascii();
    Some(match encoding {
        Encoding::Int128 => wide(text).map(AnyKey::Int128),
        Encoding::Bool => boolean(text).map(AnyKey::Bool),
        Encoding::Ip => address(text).map(AnyKey::Ip),
        #[cfg(feature = "uuid")]
        Encoding::Uuid => uuid(text).map(AnyKey::Uuid),
        #[cfg(not(feature = "uuid"))]
        Encoding::Uuid => Err(Error::Unsupported("reading a UUID from text needs the `uuid` feature")),
        #[cfg(feature = "decimal")]
        Encoding::Decimal => decimal(text).and_then(|value| value.ok_or(TOO_MANY_DIGITS)).map(AnyKey::Decimal),
        #[cfg(not(feature = "decimal"))]
        Encoding::Decimal => Err(Error::Unsupported("reading a decimal from text needs the `decimal` feature")),
        #[cfg(feature = "jiff")]
        Encoding::Time => instant(text).map(AnyKey::Time),
        #[cfg(feature = "jiff")]
        Encoding::Date => date(text).map(AnyKey::Date),
        #[cfg(feature = "jiff")]
        Encoding::TimeOfDay => time_of_day(text).map(AnyKey::TimeOfDay),
        #[cfg(not(feature = "jiff"))]
        Encoding::Time | Encoding::Date | Encoding::TimeOfDay => {
            Err(Error::Unsupported("reading a time or a date from text needs the `jiff` feature"))
        }
        _ => return None,
    })
}

/// Text that is not UTF-8 is as malformed as no text at all.
fn utf8(text: &[u8]) -> &str {
    str::from_utf8(text).unwrap_or_default()
}

fn wide(text: &[u8]) -> Result<i128> {
    let value = if text.starts_with(b"-") { utf8(text).parse() } else { utf8(text).parse().map(u128::cast_signed) };
    value.map_err(|_| Error::InvalidKey("not a whole number from -2^127 to 2^128 - 1"))
}

fn boolean(text: &[u8]) -> Result<bool> {
    let spellings = [("true", true), ("false", false), ("t", true), ("f", false), ("1", true), ("0", false)];
    let found = spellings.into_iter().find(|(spelling, _)| text.eq_ignore_ascii_case(spelling.as_bytes()));
    found.map(|(_, value)| value).ok_or(Error::InvalidKey("not true, false, t, f, 1 or 0"))
}

#[inline(always)]
pub(super) fn address(text: &[u8]) -> Result<IpAddr> {
    let cause = "not an IP address such as 192.0.2.1 or 2001:db8::1, without a port, a prefix length or a zone";
    utf8(text.trim_ascii()).parse().map_err(|_| Error::InvalidKey(cause))
}

#[cfg(feature = "uuid")]
#[inline(always)]
pub(super) fn uuid(text: &[u8]) -> Result<u128> {
    let cause = "not a UUID of 32 hex digits, with or without its hyphens";
    let mut bytes = [0; 16];
    uuid_simd::parse(text.trim_ascii(), uuid_simd::Out::from_mut(&mut bytes)).map_err(|_| Error::InvalidKey(cause))?;
    Ok(u128::from_be_bytes(bytes))
}

#[cfg(feature = "decimal")]
pub(super) const TOO_MANY_DIGITS: Error =
    Error::InvalidKey("a decimal key has 38 significant digits at most: round it, or use its text as the key");

/// A decimal number, or `None` if it has too many significant digits to be a key.
#[cfg(feature = "decimal")]
pub(crate) fn decimal(text: &[u8]) -> Result<Option<super::Decimal>> {
    use fastnum::D256;
    use fastnum::decimal::{Context, ParseError};

    const MALFORMED: Error = Error::InvalidKey("not a decimal number, such as -1.50, with no mark between thousands");

    let number = match D256::from_str(utf8(text.trim_ascii()), Context::default().without_traps()) {
        Ok(number) if number.is_finite() && !number.is_op_inexact() => number,
        Err(ParseError::PosOverflow | ParseError::NegOverflow) => return Err(TOO_MANY_DIGITS),
        _ => return Err(MALFORMED),
    };
    let fitted = |number: D256| {
        let size = number.digits().to_i128().ok()?;
        let coefficient = if number.is_negative() { -size } else { size };
        Some(super::Decimal::new(coefficient, number.fractional_digits_count().into()))
    };
    Ok(fitted(number).or_else(|| fitted(number.reduce())))
}

#[cfg(feature = "jiff")]
fn instant(text: &[u8]) -> Result<i128> {
    let cause =
        "not an ISO 8601 time with up to nine decimals, such as 2024-05-17T09:30:00Z or 2024-05-17 11:30:00.25+02:00";
    let pieces = jiff::fmt::temporal::Pieces::parse(text).map_err(|_| Error::InvalidKey(cause))?;
    let offset = match (pieces.to_numeric_offset(), pieces.time_zone_annotation()) {
        (Some(offset), _) => offset.seconds(),
        (None, None) => 0,
        (None, Some(_)) => return Err(Error::InvalidKey("a time that names its zone needs its offset too, as +02:00")),
    };
    let local = pieces.date().to_datetime(pieces.time().unwrap_or_default());
    Ok(super::values::calendar::as_utc(local) - i128::from(offset) * 1_000_000_000)
}

#[cfg(feature = "jiff")]
fn date(text: &[u8]) -> Result<i64> {
    day_of(instant(text).map_err(|_| Error::InvalidKey("not a date written as YYYY-MM-DD"))?)
}

/// The day that starts at an instant. pandas has no dates, and keeps them so.
pub(super) fn day_of(instant: i128) -> Result<i64> {
    let day = instant / DAY;
    let day = i64::try_from(day).ok().filter(|_| day * DAY == instant);
    day.ok_or(Error::InvalidKey("a time is a date only at midnight UTC: take its date in the zone that you mean"))
}

#[cfg(feature = "jiff")]
fn time_of_day(text: &[u8]) -> Result<u64> {
    // The parser would also take a date or an offset, and drop it.
    let is_bare = text.contains(&b':') && text.iter().all(|byte| byte.is_ascii_digit() || b":.,".contains(byte));
    let time = utf8(text).parse().ok().filter(|_| is_bare).map(super::values::calendar::since_midnight);
    time.ok_or(Error::InvalidKey("not a time of day such as 09:30 or 09:30:00.25, without a date or a zone"))
}
