//! Keys whose type is known only at run time.

use alloc::vec::Vec;
use core::net::IpAddr;

use super::hash::narrow;
use super::text::{lower_hex, parse_integer};
use super::{Decimal, Hashing, parse};
use crate::encoding::{Encoding, FieldTypes};
use crate::error::{Error, Result};

/// A key for an [`AnyFilter`](crate::AnyFilter).
///
/// ```
/// use maybeset::{AnyFilter, AnyKey, BloomFilter};
///
/// let visits = AnyFilter::from(BloomFilter::<(&str, Option<u64>)>::from_keys([("/", Some(7)), ("/", None)], 1e-6)?);
/// assert!(visits.contains(AnyKey::Fields(&[Some(AnyKey::Text(b"/")), Some(AnyKey::Typed(b"7"))]))?);
/// assert!(visits.contains(AnyKey::Fields(&[Some(AnyKey::Text(b"/")), None]))?);
/// # Ok::<(), maybeset::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AnyKey<'a> {
    /// A byte string. It is taken as `Text` is, except that 16 bytes are also a UUID.
    Bytes(&'a [u8]),
    /// An integer in two's complement, for a filter of integers.
    Integer(u64),
    /// A key as someone typed it. It is taken as `Text` is, and a filter of integers or booleans parses it too.
    Typed(&'a [u8]),
    /// A string, for a filter of text, loose text or hex digests. One of UUIDs, addresses, times, dates or decimals
    /// parses it.
    Text(&'a [u8]),
    /// An integer in 128-bit two's complement. A filter of 64-bit integers takes those that fit.
    Int128(i128),
    /// A decimal number. A filter of integers takes those that are whole.
    Decimal(Decimal),
    /// A UUID, whose first digits are the highest.
    Uuid(u128),
    /// An IP address.
    Ip(IpAddr),
    /// An instant, in nanoseconds from the start of 1970 in UTC. A filter of dates takes one at midnight.
    Time(i128),
    /// A date, in days from 1970-01-01.
    Date(i64),
    /// A time of day, in nanoseconds from midnight.
    TimeOfDay(u64),
    /// True or false.
    Bool(bool),
    /// Several fields, of which `None` is a null. Those of a nested tuple may be given in line with the others.
    Fields(&'a [Option<AnyKey<'a>>]),
}

/// The error for a null field where nothing else gives its type.
pub(crate) const UNTYPED_NULL: Error = Error::InvalidKey(
    "a null field does not show its type, so give the filter its key type from the start, as in keys=\"text,int\"",
);

/// The error for fields that no key can have.
pub(crate) const FIELD_COUNT: Error = Error::InvalidKey("a key of several fields has from 2 to 16 of them");

impl AnyKey<'_> {
    /// The encoding that a filter takes on if this is its first key.
    fn natural_encoding(self) -> Result<Encoding> {
        Ok(match self {
            Self::Bytes(_) | Self::Text(_) | Self::Typed(_) => Encoding::Bytes,
            Self::Integer(_) => Encoding::Integer,
            Self::Int128(_) => Encoding::Int128,
            Self::Decimal(_) => Encoding::Decimal,
            Self::Uuid(_) => Encoding::Uuid,
            Self::Ip(_) => Encoding::Ip,
            Self::Time(_) => Encoding::Time,
            Self::Date(_) => Encoding::Date,
            Self::TimeOfDay(_) => Encoding::TimeOfDay,
            Self::Bool(_) => Encoding::Bool,
            Self::Fields(fields) => {
                let types = fields.iter().map(|field| field.ok_or(UNTYPED_NULL)?.natural_encoding());
                Encoding::Fields(FieldTypes::new(&types.collect::<Result<Vec<_>>>()?).ok_or(FIELD_COUNT)?)
            }
        })
    }

    /// The error for giving this key to a filter of another encoding.
    #[cold]
    pub(crate) fn mismatch(self, expected: Encoding) -> Error {
        let found = self.natural_encoding().map_or(crate::error::Setting::Name("other fields"), Into::into);
        Error::Mismatch { what: "key encoding", expected: expected.into(), found }
    }

    /// The same value as a key of an encoding that is not text, where it came as something else.
    pub(crate) fn converted(self, to: Encoding) -> Result<Self> {
        const TOO_WIDE: Error =
            Error::InvalidKey("an int key must be from -2^63 to 2^64 - 1: the key type int128 takes larger ones");
        const FRACTION: Error = Error::InvalidKey("a decimal is an integer key only if it is a whole number");

        let mismatch = || self.mismatch(to);
        match (to, self) {
            (Encoding::Integer | Encoding::Int32, Self::Typed(text)) => parse_integer(text).map(Self::Integer),
            (Encoding::Integer | Encoding::Int32, Self::Int128(value)) => {
                narrow(value).map(Self::Integer).ok_or(TOO_WIDE)
            }
            (Encoding::Integer | Encoding::Int32 | Encoding::Int128, Self::Decimal(value)) => {
                value.at_scale(0).ok_or(FRACTION).map(Self::Int128)
            }
            (Encoding::Date, Self::Time(instant)) => parse::day_of(instant).map(Self::Date),
            (Encoding::Uuid, Self::Bytes(bytes)) if bytes.len() == 16 => {
                Ok(Self::Uuid(u128::from_be_bytes(bytemuck::pod_read_unaligned(bytes))))
            }
            (Encoding::Int128 | Encoding::Bool, Self::Bytes(_) | Self::Text(_)) => Err(mismatch()),
            (_, Self::Bytes(text) | Self::Text(text) | Self::Typed(text)) => {
                parse::value(to, text).unwrap_or_else(|| Err(mismatch()))
            }
            _ => Err(mismatch()),
        }
    }
}

impl Hashing {
    /// Hashes a key. If no encoding has been decided, the key decides it.
    #[inline(always)]
    pub(crate) fn hash_any(&mut self, key: AnyKey<'_>, scratch: &mut Vec<u8>) -> Result<u64> {
        match (self.encoding, key) {
            (Encoding::Bytes, AnyKey::Bytes(bytes) | AnyKey::Text(bytes) | AnyKey::Typed(bytes)) => {
                Ok(self.hasher.bytes(bytes))
            }
            (Encoding::Integer | Encoding::Prehashed, AnyKey::Integer(value)) => Ok(self.hasher.integer(value)),
            _ => self.hash_text(key, scratch),
        }
    }

    /// Hashes text that is parsed or folded first, and passes on any other key.
    fn hash_text(&mut self, key: AnyKey<'_>, scratch: &mut Vec<u8>) -> Result<u64> {
        match (self.encoding, key) {
            (Encoding::Integer | Encoding::Prehashed, AnyKey::Typed(text)) => {
                return Ok(self.hasher.integer(parse_integer(text)?));
            }
            (Encoding::Hex, AnyKey::Bytes(text) | AnyKey::Text(text) | AnyKey::Typed(text)) => {
                lower_hex(text, scratch)?
            }
            #[cfg(feature = "loose")]
            (Encoding::Loose, AnyKey::Bytes(text) | AnyKey::Text(text) | AnyKey::Typed(text)) => {
                super::loose::fold_loose(text, scratch)
            }
            #[cfg(not(feature = "loose"))]
            (Encoding::Loose, _) => return Err(Error::Unsupported("loose keys need the `loose` feature")),
            // Tables often keep these two as strings, so they skip the general conversion.
            (Encoding::Uuid, AnyKey::Bytes(bytes)) if bytes.len() == 16 => return Ok(self.hasher.bytes(bytes)),
            #[cfg(feature = "uuid")]
            (Encoding::Uuid, AnyKey::Text(text) | AnyKey::Typed(text)) => {
                return Ok(self.hasher.uuid(parse::uuid(text)?));
            }
            (Encoding::Ip, AnyKey::Bytes(text) | AnyKey::Text(text) | AnyKey::Typed(text)) => {
                return Ok(self.hasher.address(parse::address(text)?));
            }
            _ => return self.hash_value(key).map_or_else(|| self.hash_other(key, scratch), Ok),
        }
        Ok(self.hasher.bytes(scratch))
    }

    /// The hash of a single value that is of the filter's own type, other than a string.
    #[inline(always)]
    pub(crate) fn hash_value(&self, key: AnyKey<'_>) -> Option<u64> {
        let hasher = self.hasher;
        Some(match (self.encoding, key) {
            (Encoding::Integer | Encoding::Int128, AnyKey::Integer(value)) => hasher.integer(value),
            (Encoding::Int128, AnyKey::Int128(value)) => hasher.wide(value),
            (Encoding::Decimal, AnyKey::Decimal(value)) => hasher.decimal(value),
            (Encoding::Uuid, AnyKey::Uuid(uuid)) => hasher.uuid(uuid),
            (Encoding::Ip, AnyKey::Ip(address)) => hasher.address(address),
            (Encoding::Time, AnyKey::Time(instant)) => hasher.instant(instant),
            (Encoding::Date, AnyKey::Date(days)) => hasher.integer(days.cast_unsigned()),
            (Encoding::TimeOfDay, AnyKey::TimeOfDay(time)) => hasher.integer(time),
            (Encoding::Bool, AnyKey::Bool(value)) => hasher.integer(value.into()),
            _ => return None,
        })
    }

    /// Hashes a key that has fields, that decides the encoding, or that has to be converted.
    #[inline(never)]
    fn hash_other(&mut self, key: AnyKey<'_>, scratch: &mut Vec<u8>) -> Result<u64> {
        match (self.encoding, key) {
            (Encoding::Fields(types), AnyKey::Fields(fields)) => self.hash_fields(types, fields, scratch),
            // A column of booleans is far more likely a mask that was passed by mistake.
            (Encoding::Undecided, AnyKey::Bool(_)) => {
                Err(Error::Unsupported("a boolean is a key only as one of several fields: convert it to an integer"))
            }
            (Encoding::Undecided, _) | (Encoding::Custom(_), AnyKey::Fields(_)) => {
                self.encoding = self.encoding.joined(key.natural_encoding()?)?;
                self.hash_any(key, scratch)
            }
            (encoding, _) => self.hash_any(key.converted(encoding)?, scratch),
        }
    }

    fn hash_fields(self, types: FieldTypes, fields: &[Option<AnyKey<'_>>], scratch: &mut Vec<u8>) -> Result<u64> {
        let in_line = fields.len() != types.iter().count();
        if in_line && fields.len() != self.encoding.values() {
            return Err(AnyKey::Fields(fields).mismatch(self.encoding));
        }
        let (mut hash, mut rest) = (self.hasher.fields(), fields);
        for encoding in types.iter() {
            let values;
            (values, rest) = rest.split_at(if in_line { encoding.values() } else { 1 });
            hash = hash.hashed_field(match *values {
                [None] => self.hasher.null(),
                [Some(field)] => Self { encoding, ..self }.hash_any(field, scratch)?,
                _ => Self { encoding, ..self }.hash_other(AnyKey::Fields(values), scratch)?,
            });
        }
        Ok(hash.finish())
    }
}
