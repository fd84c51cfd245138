//! How one filter hashes its keys, and how a file records that.

use super::KeyHasher;
use super::hash::mix;
use crate::encoding::Encoding;
use crate::error::{Error, FormatError, Result};

/// The Unicode version that loose text is folded by, as `major << 16 | minor << 8 | update`.
const UNICODE_VERSION: u64 = 18 << 16;

/// A hash function together with the rule for the keys that it is given.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hashing {
    pub(crate) hasher: KeyHasher,
    pub(crate) encoding: Encoding,
}

impl Hashing {
    pub(crate) const fn new(seed: u64, encoding: Encoding) -> Self {
        Self { hasher: KeyHasher::new(seed), encoding }
    }

    pub(crate) const fn seed(self) -> u64 {
        self.hasher.seed()
    }

    /// This hashing for keys of an encoding, unless it is already for others.
    pub(crate) fn for_keys(self, encoding: Encoding) -> Result<Self> {
        Ok(Self { encoding: encoding.joined(self.encoding)?, ..self })
    }

    /// The hashing that two filters share, or the mismatch between them.
    pub(crate) fn joined(self, other: Self) -> Result<Self> {
        Error::unless_same("seed", self.seed(), other.seed())?;
        other.for_keys(self.encoding)
    }
}

impl Encoding {
    /// The encoding of a tuple, from those of its fields.
    pub(super) const fn tuple(mut fields: &[Self]) -> Self {
        let mut id = 0;
        while let [field, rest @ ..] = fields {
            let Some((code, detail)) = field.to_stored() else { return Self::InMemory };
            id = mix(mix(id ^ code as u64) ^ detail);
            fields = rest;
        }
        Self::Custom(id)
    }

    /// The encoding that two sets of keys share, or the mismatch between them.
    pub(crate) fn joined(self, other: Self) -> Result<Self> {
        match (self, other) {
            (Self::Undecided, decided) | (decided, Self::Undecided) => Ok(decided),
            _ => Error::unless_same("key encoding", self, other).map(|()| self),
        }
    }

    /// The header's two fields for this encoding, if it can be saved.
    pub(crate) const fn to_stored(self) -> Option<(u8, u64)> {
        Some(match self {
            Self::Undecided => (0, 0),
            Self::Bytes => (1, 0),
            Self::Integer => (2, 0),
            Self::Loose => (3, UNICODE_VERSION),
            Self::Hex => (4, 0),
            Self::Prehashed => (5, 0),
            Self::Custom(id) => (6, id),
            Self::InMemory | Self::Int32 | Self::HexUpper => return None,
        })
    }

    pub(crate) fn from_stored(code: u8, detail: u64) -> Result<Self, FormatError> {
        [Self::Undecided, Self::Bytes, Self::Integer, Self::Loose, Self::Hex, Self::Prehashed, Self::Custom(detail)]
            .into_iter()
            .find(|encoding| encoding.to_stored() == Some((code, detail)))
            .ok_or(match code {
                3 => FormatError::Unknown { what: "Unicode version", value: detail >> 16 },
                _ => FormatError::Unknown { what: "key encoding", value: code.into() },
            })
    }
}
