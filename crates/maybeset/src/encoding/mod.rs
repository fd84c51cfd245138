//! The rules by which keys become hashes.

mod fields;

use core::fmt;

pub use fields::FieldTypes;

/// The rule by which a filter turns keys into hashes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Encoding {
    /// Exact bytes. A string is its UTF-8, and the empty key is ordinary.
    Bytes,
    /// Integers by value, from -2^63 to 2^64 - 1 in two's complement, so -1 and 2^64 - 1 are one key.
    Integer,
    /// Text that is trimmed, NFKC-normalised and case-folded first.
    Loose,
    /// Hex digests, trimmed and lower-cased first.
    Hex,
    /// Foreign formats only: 32-bit integers, from -2^31 to 2^32 - 1 in two's complement.
    Int32,
    /// Foreign formats only: hex digests, trimmed and upper-cased first.
    HexUpper,
    /// Hashes that the caller has made: [`Prehashed`](crate::Prehashed).
    Prehashed,
    /// UUIDs, by their 128 bits.
    Uuid,
    /// IP addresses. An IPv4 address is its IPv6-mapped form.
    Ip,
    /// Instants, to the nanosecond. One that has no zone is taken as UTC.
    Time,
    /// Days of the Gregorian calendar.
    Date,
    /// Decimal numbers by value, so 1.5 is 1.50.
    Decimal,
    /// Integers from -2^127 to 2^128 - 1 in two's complement. Those that fit [`Integer`](Self::Integer) hash alike.
    Int128,
    /// True and false.
    Bool,
    /// Times on a clock, to the nanosecond, with no date or zone.
    TimeOfDay,
    /// Several fields as one key: a tuple, or a row of a table.
    Fields(FieldTypes),
    /// A struct, or a tuple whose fields are not known, with an identifier of its type.
    Custom(u64),
    /// Keys hashed through `std::hash::Hash`, by [`Hashed`](crate::Hashed). They cannot be saved.
    InMemory,
    /// None yet: an empty [`AnyFilter`](crate::AnyFilter) whose first key will decide.
    Undecided,
}

impl Encoding {
    /// The encodings that one word names.
    pub const NAMED: [Self; 15] = [
        Self::Bytes,
        Self::Loose,
        Self::Hex,
        Self::Integer,
        Self::Int128,
        Self::Decimal,
        Self::Uuid,
        Self::Ip,
        Self::Time,
        Self::Date,
        Self::TimeOfDay,
        Self::Bool,
        Self::Prehashed,
        Self::Int32,
        Self::HexUpper,
    ];

    /// The encoding of a struct. Change the name whenever the meaning of its fields changes.
    pub const fn custom(name: &str) -> Self {
        Self::Custom(xxhash_rust::const_xxh3::xxh3_64(name.as_bytes()))
    }

    /// The encoding that the command line's `--keys` and Python's `keys=` mean by `name`: one type, such as
    /// `uuid`, or those of several fields, such as `text,int`.
    pub fn from_name(name: &str) -> Option<Self> {
        if name.contains(',') {
            return FieldTypes::from_names(name).map(Self::Fields);
        }
        Self::NAMED.into_iter().find(|encoding| encoding.name() == name)
    }

    /// The number of plain values in a key: one, unless it has fields.
    pub fn values(self) -> usize {
        if let Self::Fields(fields) = self { fields.iter().map(Self::values).sum() } else { 1 }
    }

    /// The number that a file has for it, if that number says all there is to say.
    pub(crate) const fn code(self) -> Option<u8> {
        Some(match self {
            Self::Bytes => 1,
            Self::Integer => 2,
            Self::Loose => 3,
            Self::Hex => 4,
            Self::Prehashed => 5,
            Self::Uuid => 7,
            Self::Ip => 8,
            Self::Time => 9,
            Self::Date => 10,
            Self::Decimal => 11,
            Self::Int128 => 12,
            Self::Bool => 13,
            Self::TimeOfDay => 14,
            Self::Fields(_) | Self::Custom(_) | Self::Int32 | Self::HexUpper | Self::InMemory | Self::Undecided => {
                return None;
            }
        })
    }

    /// The encoding that has this [`code`](Self::code).
    pub(crate) const fn from_code(code: u8) -> Option<Self> {
        const BY_CODE: [Option<Encoding>; 16] = {
            let (mut table, mut named) = ([None; 16], Encoding::NAMED.as_slice());
            while let [encoding, rest @ ..] = named {
                if let Some(code) = encoding.code() {
                    table[code as usize] = Some(*encoding);
                }
                named = rest;
            }
            table
        };
        if (code as usize) < BY_CODE.len() { BY_CODE[code as usize] } else { None }
    }

    /// Its name, such as `text`. That of a key with several fields is `fields`, and `Display` lists them.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Bytes => "text",
            Self::Integer => "int",
            Self::Loose => "loose",
            Self::Hex => "hex",
            Self::Int32 => "int32",
            Self::HexUpper => "hex-upper",
            Self::Prehashed => "prehashed",
            Self::Uuid => "uuid",
            Self::Ip => "ip",
            Self::Time => "time",
            Self::Date => "date",
            Self::Decimal => "decimal",
            Self::Int128 => "int128",
            Self::Bool => "bool",
            Self::TimeOfDay => "time-of-day",
            Self::Fields(_) => "fields",
            Self::Custom(_) => "custom",
            Self::InMemory => "in-memory",
            Self::Undecided => "undecided",
        }
    }
}

impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Custom(id) => write!(f, "custom ({id:016x})"),
            Self::Fields(fields) => fields.fmt(f),
            _ => f.pad(self.name()),
        }
    }
}
