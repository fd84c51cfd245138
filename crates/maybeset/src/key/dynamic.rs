//! Keys whose type is known only at run time.

use alloc::vec::Vec;

use super::Hashing;
use super::text::{lower_hex, parse_integer};
use crate::encoding::Encoding;
use crate::error::{Error, Result};

/// A key for an [`AnyFilter`](crate::AnyFilter).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AnyKey<'a> {
    /// A string, for a filter of text, loose text or hex digests.
    Bytes(&'a [u8]),
    /// An integer in two's complement, for a filter of integers.
    Integer(u64),
    /// A key as someone typed it, for any of those filters: one of integers reads it as a decimal number.
    Typed(&'a [u8]),
}

impl AnyKey<'_> {
    /// The encoding that a filter takes on if this is its first key.
    fn natural_encoding(self) -> Encoding {
        if let Self::Integer(_) = self { Encoding::Integer } else { Encoding::Bytes }
    }

    /// The error for giving this key to a filter of another encoding.
    pub(crate) fn mismatch(self, expected: Encoding) -> Error {
        Error::Mismatch { what: "key encoding", expected: expected.into(), found: self.natural_encoding().into() }
    }
}

impl Hashing {
    /// Hashes a key. If no encoding has been decided, the key decides it.
    #[inline(always)]
    pub(crate) fn hash_any(&mut self, key: AnyKey<'_>, scratch: &mut Vec<u8>) -> Result<u64> {
        match (self.encoding, key) {
            (Encoding::Bytes, AnyKey::Bytes(bytes) | AnyKey::Typed(bytes)) => Ok(self.hasher.bytes(bytes)),
            (Encoding::Integer | Encoding::Prehashed, AnyKey::Integer(value)) => Ok(self.hasher.integer(value)),
            _ => self.convert(key, scratch),
        }
    }

    fn convert(&mut self, key: AnyKey<'_>, scratch: &mut Vec<u8>) -> Result<u64> {
        match (self.encoding, key) {
            (Encoding::Integer | Encoding::Prehashed, AnyKey::Typed(text)) => {
                return Ok(self.hasher.integer(parse_integer(text)?));
            }
            (Encoding::Hex, AnyKey::Bytes(text) | AnyKey::Typed(text)) => lower_hex(text, scratch)?,
            #[cfg(feature = "loose")]
            (Encoding::Loose, AnyKey::Bytes(text) | AnyKey::Typed(text)) => super::text::fold_loose(text, scratch),
            #[cfg(not(feature = "loose"))]
            (Encoding::Loose, _) => return Err(Error::Unsupported("loose keys need the `loose` feature")),
            (Encoding::Undecided, _) => {
                self.encoding = key.natural_encoding();
                return self.hash_any(key, scratch);
            }
            (expected, _) => return Err(key.mismatch(expected)),
        }
        Ok(self.hasher.bytes(scratch))
    }
}
