//! Keys whose encoding is known only at run time.

use alloc::vec::Vec;

use crate::batch::{Hashes, Keyed};
use crate::key::text::{lower_hex, parse_integer};
use crate::storage::reserve;
use crate::{Encoding, Error, Key, KeyHasher, Result};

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
    pub fn natural_encoding(self) -> Encoding {
        if let Self::Integer(_) = self { Encoding::Integer } else { Encoding::Bytes }
    }
}

/// A hash function together with the rule for the keys that it is given.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct AnyHasher {
    pub hasher: KeyHasher,
    pub encoding: Encoding,
}

impl AnyHasher {
    /// Hashes a key. If no encoding has been decided, the key decides it.
    #[inline(always)]
    pub(super) fn hash(&mut self, key: AnyKey<'_>, scratch: &mut Vec<u8>) -> Result<u64> {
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
            (Encoding::Loose, AnyKey::Bytes(text) | AnyKey::Typed(text)) => crate::key::text::fold_loose(text, scratch),
            #[cfg(not(feature = "loose"))]
            (Encoding::Loose, _) => return Err(Error::Unsupported("loose keys need the `loose` feature")),
            (Encoding::Undecided, _) => {
                self.encoding = key.natural_encoding();
                return self.hash(key, scratch);
            }
            (expected, _) => {
                return Err(Error::Mismatch {
                    what: "key encoding",
                    expected: expected.into(),
                    found: key.natural_encoding().into(),
                });
            }
        }
        Ok(self.hasher.bytes(scratch))
    }
}

/// Keys that have been hashed for one filter, or for any with its seed and encoding. It holds
/// eight bytes for each, and never the keys.
#[derive(Clone, Debug)]
pub struct KeyBatch {
    pub(super) hasher: AnyHasher,
    hashes: Vec<u64>,
    scratch: Vec<u8>,
}

impl KeyBatch {
    /// An empty batch, for a filter that is yet to be built. [`AnyFilter::batch`](crate::AnyFilter::batch)
    /// makes one for a filter that exists.
    pub fn new(encoding: Encoding, seed: u64) -> Self {
        Self::with(AnyHasher { hasher: KeyHasher::new(seed), encoding })
    }

    pub(super) fn with(hasher: AnyHasher) -> Self {
        Self { hasher, hashes: Vec::new(), scratch: Vec::new() }
    }

    /// The encoding of its keys.
    pub fn encoding(&self) -> Encoding {
        self.hasher.encoding
    }

    /// Adds a key. A key of the wrong type is an [`Error::Mismatch`], and a malformed one an [`Error::InvalidKey`].
    #[inline(always)]
    pub fn push(&mut self, key: AnyKey<'_>) -> Result<()> {
        if self.hashes.len() == self.hashes.capacity() {
            reserve(&mut self.hashes, 1)?;
        }
        let hash = self.hasher.hash(key, &mut self.scratch)?;
        self.hashes.push(hash);
        Ok(())
    }

    /// Adds typed keys of the batch's encoding, with vector instructions where they are integers.
    pub fn extend<K: Key>(&mut self, keys: &[K]) -> Result<()> {
        let (encoding, start) = (self.hasher.encoding.joined(K::ENCODING)?, self.hashes.len());
        reserve(&mut self.hashes, keys.len())?;
        self.hasher.encoding = encoding;
        self.hashes.resize(start + keys.len(), 0);
        Keyed::<K, K>::new(keys, self.hasher.hasher).fill(0, &mut self.hashes[start..]);
        Ok(())
    }

    /// The hashes, for setting aside on disk or joining to another batch.
    pub fn hashes(&self) -> &[u64] {
        &self.hashes
    }

    /// Adds what [`hashes`](Self::hashes) gave for a like batch.
    pub fn extend_from_hashes(&mut self, hashes: &[u64]) -> Result<()> {
        reserve(&mut self.hashes, hashes.len())?;
        self.hashes.extend_from_slice(hashes);
        Ok(())
    }

    /// The number of keys.
    pub fn len(&self) -> usize {
        self.hashes.len()
    }

    /// Whether it has no keys.
    pub fn is_empty(&self) -> bool {
        self.hashes.is_empty()
    }

    /// Forgets the keys, and keeps the memory.
    pub fn clear(&mut self) {
        self.hashes.clear();
    }
}
