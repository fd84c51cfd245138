//! How one filter hashes its keys.

use super::KeyHasher;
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
    #[inline]
    pub(crate) fn joined(self, other: Self) -> Result<Self> {
        match (self, other) {
            (Self::Undecided, decided) | (decided, Self::Undecided) => Ok(decided),
            _ if self == other => Ok(self),
            _ => self.joined_unlike(other),
        }
    }

    /// A tuple may be known only by its identifier, and is then the same as its fields.
    #[cold]
    fn joined_unlike(self, other: Self) -> Result<Self> {
        match (self, other) {
            (known @ Self::Fields(_), Self::Custom(_)) | (Self::Custom(_), known @ Self::Fields(_))
                if self.to_stored() == other.to_stored() =>
            {
                Ok(known)
            }
            _ => Err(Error::Mismatch { what: "key encoding", expected: self.into(), found: other.into() }),
        }
    }
}
