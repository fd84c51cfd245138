//! A batch of keys for a filter whose kind is known only at run time.

use alloc::vec::Vec;

use super::Kind;
#[cfg(feature = "foreign")]
use crate::compat::foreign::hash::ForeignHasher;
use crate::encoding::Encoding;
use crate::error::{Error, Result};
use crate::key::{AnyKey, Hashing, Key};
use crate::raw::{Hashes, Keyed, reserve};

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
    pub(super) hashing: Hashing,
    /// Takes the place of `hashing`, all but its encoding, in a batch for a foreign filter.
    #[cfg(feature = "foreign")]
    pub(super) foreign: Option<ForeignHasher>,
    pub(super) hashes: Vec<u64>,
    scratch: Vec<u8>,
}

impl KeyBatch {
    /// An empty batch, for a filter that is yet to be built. [`AnyFilter::batch`](crate::AnyFilter::batch)
    /// makes one for a filter that exists.
    pub fn new(encoding: Encoding, seed: u64) -> Self {
        Self::with(Hashing::new(seed, encoding))
    }

    /// [`new`](Self::new) for a filter of any kind, the foreign ones included, which have hashes of their own.
    pub fn for_kind(kind: Kind, encoding: Encoding, seed: u64) -> Result<Self> {
        #[cfg(feature = "foreign")]
        if let Some(format) = kind.format() {
            return ForeignHasher::new(format, seed)?.with_keys(encoding).map(Self::for_foreign);
        }
        check_native(kind, encoding).map(|()| Self::new(encoding, seed))
    }

    pub(super) fn with(hashing: Hashing) -> Self {
        Self {
            hashing,
            #[cfg(feature = "foreign")]
            foreign: None,
            hashes: Vec::new(),
            scratch: Vec::new(),
        }
    }

    #[cfg(feature = "foreign")]
    pub(super) fn for_foreign(hasher: ForeignHasher) -> Self {
        Self { foreign: Some(hasher), ..Self::new(hasher.encoding(), hasher.seed.into()) }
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
        self.hashing.encoding
    }

    /// Makes room for so many more keys.
    pub fn reserve(&mut self, keys: usize) -> Result<()> {
        let words = keys.saturating_mul(self.words_per_key());
        reserve(&mut self.hashes, words)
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
        let hash = self.hashing.hash_any(key, &mut self.scratch)?;
        self.hashes.push(hash);
        Ok(())
    }

    /// [`push`](Self::push) for a loop over one type of key other than strings, which has that type's hash inlined.
    #[inline(always)]
    pub fn push_value(&mut self, key: AnyKey<'_>) -> Result<()> {
        let is_ready = self.hashes.len() < self.hashes.capacity();
        #[cfg(feature = "foreign")]
        let is_ready = is_ready && self.foreign.is_none();
        if is_ready && let Some(hash) = self.hashing.hash_value(key) {
            self.hashes.push(hash);
            return Ok(());
        }
        self.push(key)
    }

    /// Adds typed keys of the batch's encoding, with vector instructions where they are integers.
    pub fn extend<K: Key>(&mut self, keys: &[K]) -> Result<()> {
        #[cfg(feature = "foreign")]
        if let Some(hasher) = self.foreign {
            let start = self.hashes.len();
            let plain = || Error::InvalidKey("a foreign filter takes only single values");
            let outcome = keys.iter().try_for_each(|key| self.push_foreign(hasher, key.as_any().ok_or_else(plain)?));
            return outcome.inspect_err(|_| self.hashes.truncate(start));
        }
        let (encoding, start) = (self.hashing.encoding.joined(K::ENCODING)?, self.hashes.len());
        reserve(&mut self.hashes, keys.len())?;
        self.hashing.encoding = encoding;
        self.hashes.resize(start + keys.len(), 0);
        Keyed::<K, K>::new(keys, self.hashing.hasher).fill(0, &mut self.hashes[start..]);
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
