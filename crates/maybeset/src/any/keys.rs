//! Keys whose encoding is known only at run time.

use alloc::vec::Vec;

use crate::batch::{Hashes, Keyed};
#[cfg(feature = "foreign")]
use crate::foreign::hash::ForeignHasher;
use crate::key::text::{lower_hex, parse_integer};
use crate::storage::reserve;
use crate::{Encoding, Error, Key, KeyHasher, Kind, Result};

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
            (expected, _) => return Err(key.mismatch(expected)),
        }
        Ok(self.hasher.bytes(scratch))
    }
}

/// Fails if a kind or an encoding belongs to the foreign formats.
pub(super) fn check_native(kind: Kind, encoding: Encoding) -> Result<()> {
    match encoding {
        _ if kind.is_foreign() => Err(Error::Unsupported("this kind needs the `foreign` feature")),
        Encoding::Int32 | Encoding::HexUpper => {
            Err(Error::InvalidArgument("int32 and hex-upper keys are for foreign formats: use int or hex"))
        }
        _ => Ok(()),
    }
}

/// Keys that have been hashed for one filter, or for any with its seed and encoding. It holds
/// eight bytes for each (sixteen for Guava and Spark), and never the keys.
#[derive(Clone, Debug)]
pub struct KeyBatch {
    pub(super) hasher: AnyHasher,
    /// Takes the place of `hasher`, all but its encoding, in a batch for a foreign filter.
    #[cfg(feature = "foreign")]
    pub(super) foreign: Option<ForeignHasher>,
    hashes: Vec<u64>,
    scratch: Vec<u8>,
}

impl KeyBatch {
    /// An empty batch, for a filter that is yet to be built. [`AnyFilter::batch`](crate::AnyFilter::batch)
    /// makes one for a filter that exists.
    pub fn new(encoding: Encoding, seed: u64) -> Self {
        Self::with(AnyHasher { hasher: KeyHasher::new(seed), encoding })
    }

    /// [`new`](Self::new) for a filter of any kind, the foreign ones included, which have hashes of their own.
    pub fn for_kind(kind: Kind, encoding: Encoding, seed: u64) -> Result<Self> {
        #[cfg(feature = "foreign")]
        if kind.is_foreign() {
            return ForeignHasher::new(kind, seed)?.with_keys(encoding).map(Self::for_foreign);
        }
        check_native(kind, encoding).map(|()| Self::new(encoding, seed))
    }

    pub(super) fn with(hasher: AnyHasher) -> Self {
        Self {
            hasher,
            #[cfg(feature = "foreign")]
            foreign: None,
            hashes: Vec::new(),
            scratch: Vec::new(),
        }
    }

    #[cfg(feature = "foreign")]
    pub(super) fn for_foreign(hasher: ForeignHasher) -> Self {
        Self { foreign: Some(hasher), ..Self::new(hasher.encoding(), 0) }
    }

    /// The words that each key has in [`hashes`](Self::hashes): two for Guava, Spark and some
    /// Parquet columns, and otherwise one.
    pub fn words_per_key(&self) -> usize {
        #[cfg(feature = "foreign")]
        if let Some(foreign) = self.foreign {
            return foreign.words();
        }
        1
    }

    #[cfg(feature = "foreign")]
    #[inline(always)]
    fn push_foreign(&mut self, hasher: ForeignHasher, key: AnyKey<'_>) -> Result<()> {
        reserve(&mut self.hashes, 2)?;
        let [first, second] = hasher.hash(key, &mut self.scratch)?;
        self.hashes.push(first);
        if hasher.words() == 2 {
            self.hashes.push(second);
        }
        Ok(())
    }

    /// The encoding of its keys.
    pub fn encoding(&self) -> Encoding {
        self.hasher.encoding
    }

    /// Adds a key. A key of the wrong type is an [`Error::Mismatch`], and a malformed one an [`Error::InvalidKey`].
    #[inline(always)]
    pub fn push(&mut self, key: AnyKey<'_>) -> Result<()> {
        #[cfg(feature = "foreign")]
        if let Some(hasher) = self.foreign {
            return self.push_foreign(hasher, key);
        }
        if self.hashes.len() == self.hashes.capacity() {
            reserve(&mut self.hashes, 1)?;
        }
        let hash = self.hasher.hash(key, &mut self.scratch)?;
        self.hashes.push(hash);
        Ok(())
    }

    /// Adds typed keys of the batch's encoding, with vector instructions where they are integers.
    pub fn extend<K: Key>(&mut self, keys: &[K]) -> Result<()> {
        #[cfg(feature = "foreign")]
        if let Some(hasher) = self.foreign {
            let start = self.hashes.len();
            let plain = || Error::InvalidKey("a foreign filter takes only strings and integers");
            let outcome = keys.iter().try_for_each(|key| self.push_foreign(hasher, key.as_any().ok_or_else(plain)?));
            return outcome.inspect_err(|_| self.hashes.truncate(start));
        }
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
        if !hashes.len().is_multiple_of(self.words_per_key()) {
            return Err(Error::InvalidArgument("the hashes end in the middle of a key"));
        }
        reserve(&mut self.hashes, hashes.len())?;
        self.hashes.extend_from_slice(hashes);
        Ok(())
    }

    /// The number of keys.
    pub fn len(&self) -> usize {
        self.hashes.len() / self.words_per_key()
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
