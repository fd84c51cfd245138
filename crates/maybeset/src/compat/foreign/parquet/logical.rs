//! Parquet values that are not hashed as they are given.

use alloc::vec::Vec;
use core::str::{self, FromStr};

use crate::encoding::Encoding;
use crate::error::{Error, Result};
use crate::key::AnyKey;
use crate::key::parse::{self, DAY};

/// The Julian day number of 1970-01-01.
const JULIAN_EPOCH: i128 = 2_440_588;
/// 1582-10-15 and 1900-01-01, from which the two calendars agree on dates and on instants.
const FIRST_SHARED_DAY: i64 = -141_427;
const FIRST_SHARED_INSTANT: i128 = -25_567 * DAY;

/// How a writer has counted days.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Calendar {
    Gregorian,
    /// Java's old one, which is Julian before 1582, and has other offsets for zones before 1900.
    Hybrid,
}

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
    Date(Calendar),
    /// Ticks of this many nanoseconds since 1970.
    Timestamp(u32, Calendar),
    /// The nanoseconds since midnight in 64 bits, and then the Julian day in 32.
    Int96,
    /// Ticks of this many nanoseconds since midnight.
    Time(u32, Storage),
    /// The number times ten to this power.
    Decimal(u8, Storage),
}

/// How a number is stored, in two's complement.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Storage {
    LittleEndian(u8),
    BigEndian(u8),
    /// Big-endian, in as few bytes as hold it.
    Shortest,
}

impl Storage {
    pub(super) const INT32: Self = Self::LittleEndian(4);
    pub(super) const INT64: Self = Self::LittleEndian(8);

    /// Appends a number, if there is one and it fits.
    fn write(self, value: Option<i128>, out: &mut Vec<u8>) {
        let Some(value) = value else { return };
        // Flipping a negative number leaves the bits that it needs beside its sign.
        let needed = (i128::BITS - (value ^ value >> 127).leading_zeros()) as usize / 8 + 1;
        match self {
            Self::LittleEndian(len) | Self::BigEndian(len) if needed > len.into() => {}
            Self::LittleEndian(len) => out.extend(&value.to_le_bytes()[..len.into()]),
            Self::BigEndian(len) => out.extend(&value.to_be_bytes()[16 - usize::from(len)..]),
            Self::Shortest => out.extend(&value.to_be_bytes()[16 - needed..]),
        }
    }
}

impl Logical {
    /// The type of key that it is asked with.
    pub(crate) fn encoding(self) -> Encoding {
        match self {
            Self::Int32 | Self::Uint32 => Encoding::Int32,
            Self::Fixed(_) | Self::Float | Self::Double => Encoding::Bytes,
            Self::Uuid => Encoding::Uuid,
            Self::Date(_) => Encoding::Date,
            Self::Timestamp(..) | Self::Int96 => Encoding::Time,
            Self::Time(..) => Encoding::TimeOfDay,
            Self::Decimal(..) => Encoding::Decimal,
        }
    }

    /// Replaces `out` with the stored bytes of a value. Says `false` for a well-formed value that is
    /// outside the column's range, or finer than its unit, and so is in no row.
    #[inline]
    pub(crate) fn encode(self, key: AnyKey<'_>, out: &mut Vec<u8>) -> Result<bool> {
        out.clear();
        let narrow = match (self, key) {
            (Self::Int32, AnyKey::Integer(value)) => i32::try_from(value.cast_signed()).map(i32::to_le_bytes),
            (Self::Uint32, AnyKey::Integer(value)) => u32::try_from(value).map(u32::to_le_bytes),
            _ => return self.encode_other(key, out),
        };
        Ok(narrow.map(|bytes| out.extend_from_slice(&bytes)).is_ok())
    }

    /// [`encode`](Self::encode) for all but integers, into an empty `out`.
    fn encode_other(self, key: AnyKey<'_>, out: &mut Vec<u8>) -> Result<bool> {
        use AnyKey::{Bytes, Text, Typed};

        let ticks = |nanoseconds: i128, tick: u32| {
            (nanoseconds % i128::from(tick) == 0).then(|| nanoseconds / i128::from(tick))
        };
        match (self, key) {
            (Self::Fixed(len), Bytes(bytes) | Text(bytes) | Typed(bytes)) => {
                // Another length is most likely the value written in hex, which must not get a silent "no".
                if bytes.len() as u64 != u64::from(len) {
                    return Err(Error::InvalidKey("not as long as the column's fixed-length values"));
                }
                out.extend(bytes);
                return Ok(true);
            }
            // Adding zero turns -0 into 0.
            (Self::Float, Bytes(text) | Text(text) | Typed(text)) => {
                out.extend((number::<f32>(text)? + 0.0).to_le_bytes())
            }
            (Self::Double, Bytes(text) | Text(text) | Typed(text)) => {
                out.extend((number::<f64>(text)? + 0.0).to_le_bytes())
            }
            (Self::Uuid, AnyKey::Uuid(uuid)) => out.extend(uuid.to_be_bytes()),
            (Self::Date(Calendar::Hybrid), AnyKey::Date(..FIRST_SHARED_DAY))
            | (Self::Timestamp(_, Calendar::Hybrid), AnyKey::Time(..FIRST_SHARED_INSTANT)) => {
                return Err(Error::InvalidKey(
                    "this file has Spark's legacy calendar, so it cannot be asked about dates before 1582-10-15 or times before 1900",
                ));
            }
            (Self::Date(_), AnyKey::Date(days)) => Storage::INT32.write(Some(days.into()), out),
            (Self::Timestamp(tick, _), AnyKey::Time(instant)) => Storage::INT64.write(ticks(instant, tick), out),
            // Some writers round such a time's day up, and store a negative time of day.
            (Self::Int96, AnyKey::Time(..0)) => {
                return Err(Error::InvalidKey("a column of 96-bit timestamps cannot be asked about times before 1970"));
            }
            (Self::Int96, AnyKey::Time(instant)) => {
                let Ok(day) = i32::try_from(instant / DAY + JULIAN_EPOCH) else { return Ok(false) };
                out.extend(((instant % DAY) as u64).to_le_bytes().into_iter().chain(day.to_le_bytes()));
            }
            (Self::Time(tick, storage), AnyKey::TimeOfDay(time)) => storage.write(ticks(time.into(), tick), out),
            (Self::Decimal(scale, storage), AnyKey::Decimal(value)) => storage.write(value.at_scale(scale.into()), out),
            (Self::Decimal(scale, storage), Bytes(text) | Text(text) | Typed(text)) => {
                storage.write(parse::decimal(text)?.and_then(|value| value.at_scale(scale.into())), out)
            }
            _ => return self.encode(key.converted(self.encoding())?, out),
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
fn number<F: FromStr + Copy + Into<f64>>(text: &[u8]) -> Result<F> {
    let value = str::from_utf8(text.trim_ascii()).ok().and_then(|text| text.parse().ok());
    value.filter(|&value: &F| !value.into().is_nan()).ok_or(Error::InvalidKey("not a number"))
}
