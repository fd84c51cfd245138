//! How one filter hashes its keys.

use super::KeyHasher;
use super::stored::identifier;
use crate::encoding::Encoding;
use crate::error::{Error, Result};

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
    /// The encoding that two sets of keys share, or the mismatch between them.
    pub(crate) fn joined(self, other: Self) -> Result<Self> {
        match (self, other) {
            (Self::Undecided, decided) | (decided, Self::Undecided) => Ok(decided),
            // A tuple may be known only by its identifier, and is then the same as its fields.
            (Self::Fields(fields), Self::Custom(id)) | (Self::Custom(id), Self::Fields(fields))
                if identifier(fields) == Some(id) =>
            {
                Ok(Self::Fields(fields))
            }
            _ => Error::unless_same("key encoding", self, other).map(|()| self),
        }
    }
}
