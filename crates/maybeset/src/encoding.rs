//! The rules by which keys become hashes.

use core::fmt;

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
    /// A tuple or a struct, with an identifier of its type.
    Custom(u64),
    /// Keys hashed through `std::hash::Hash`, by [`Hashed`](crate::Hashed). They cannot be saved.
    InMemory,
    /// None yet: an empty [`AnyFilter`](crate::AnyFilter) whose first key will decide.
    Undecided,
}

impl Encoding {
    /// The encoding of a struct. Change the name whenever the meaning of its fields changes.
    pub const fn custom(name: &str) -> Self {
        Self::Custom(xxhash_rust::const_xxh3::xxh3_64(name.as_bytes()))
    }

    /// The encoding that the command line's `--keys` and Python's `keys=` mean by `name`.
    pub fn from_name(name: &str) -> Option<Self> {
        [Self::Bytes, Self::Integer, Self::Loose, Self::Hex, Self::Int32, Self::HexUpper]
            .into_iter()
            .find(|encoding| encoding.name() == name)
    }

    /// `text`, `int`, `loose`, `hex`, `int32`, `hex-upper`, `prehashed`, `custom`, `in-memory` or `undecided`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Bytes => "text",
            Self::Integer => "int",
            Self::Loose => "loose",
            Self::Hex => "hex",
            Self::Int32 => "int32",
            Self::HexUpper => "hex-upper",
            Self::Prehashed => "prehashed",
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
            _ => f.pad(self.name()),
        }
    }
}
