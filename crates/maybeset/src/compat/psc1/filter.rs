//! The layered kind's name and calls.

use core::fmt;

use super::file::hashing;
use super::layers::{Layered, Layers};
use crate::container::Store;
use crate::error::Result;
use crate::traits::Ask;
use crate::traits::methods::{ask_methods, shared_methods, store_methods};
use crate::traits::table::{Inner, Sealed, TypedFilter};

/// The scalable cuckoo filter of the Plenty language's standard library, with its PSC1 file format.
///
/// It follows that format's contract, not ours: keys are `u64`, the rate rises by up to 1.2e-4 with
/// each layer, a layer holds eight copies of a key at most, and files have no checksum. Use
/// [`GrowingCuckooFilter`](crate::GrowingCuckooFilter) unless you need the format.
///
/// Its errors are [`Limit`](crate::Error::Limit), [`InvalidArgument`](crate::Error::InvalidArgument),
/// [`Format`](crate::Error::Format) and [`OutOfMemory`](crate::Error::OutOfMemory).
///
/// ```
/// let mut filter = maybeset::LayeredCuckooFilter::new()?;
/// let receipt = filter.insert(&42)?;
/// assert!(filter.remove(&42, receipt)?);
/// # Ok::<(), maybeset::Error>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct LayeredCuckooFilter(Inner<Layered>);

/// The layer that a key went into, which its removal needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Receipt(pub usize);

impl LayeredCuckooFilter {
    /// An empty layered filter of 64 buckets that may grow to 2^20, with seed 0.
    pub fn new() -> Result<Self> {
        Self::with_buckets(64, 1 << 20, 0)
    }

    /// An empty filter whose first layer has `initial_buckets`, a power of two up to 2^20, and whose
    /// layers together may have `max_buckets`, up to 2^24.
    pub fn with_buckets(initial_buckets: u64, max_buckets: u64, seed: u64) -> Result<Self> {
        Ok(Self(Inner { hashing: hashing(seed), table: Layered::new(initial_buckets, max_buckets)? }))
    }

    /// Stores one copy of a key, or fails and changes nothing. Only adding a layer allocates.
    pub fn insert(&mut self, key: &u64) -> Result<Receipt> {
        self.0.table.insert(self.0.hash::<u64>(key)).map(Receipt)
    }

    /// Takes one copy of a key out of the layer that its insert named, and says whether there was one.
    pub fn remove(&mut self, key: &u64, receipt: Receipt) -> Result<bool> {
        self.0.table.remove(self.0.hash::<u64>(key), receipt.0)
    }

    /// The copies inserted and not removed.
    pub fn len(&self) -> u64 {
        self.0.table.len()
    }

    /// Whether it holds no keys.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of layers, which never falls.
    pub fn layers(&self) -> usize {
        self.0.table.layers().count()
    }

    /// The buckets in all the layers.
    pub fn buckets(&self) -> u64 {
        self.0.table.buckets()
    }

    /// The most buckets that the layers may come to.
    pub fn max_buckets(&self) -> u64 {
        self.0.table.max_buckets
    }

    /// A close bound on the false-positive rate as things stand.
    pub fn current_rate(&self) -> f64 {
        self.0.table.current_rate()
    }

    /// The bytes in the layers.
    pub fn memory_bytes(&self) -> usize {
        self.0.table.layers().map(size_of_val).sum()
    }

    /// A copy of the filter. Unlike `clone`, it does not abort if the memory cannot be had.
    pub fn try_clone(&self) -> Result<Self> {
        Ok(Self(self.0.with(Layered::copy_of(&self.0.table, self.max_buckets())?)))
    }

    shared_methods!(
        u64,
        "let mut filter = maybeset::LayeredCuckooFilter::new()?;\nfor key in [3, 5, 8] { filter.insert(&key)?; }",
        [ask_methods, store_methods]
    );
}

impl TypedFilter for LayeredCuckooFilter {
    type Key = u64;
}

impl Sealed for LayeredCuckooFilter {
    type Table = Layered;

    #[inline(always)]
    fn inner(&self) -> &Inner<Layered> {
        &self.0
    }

    fn inner_mut(&mut self) -> &mut Inner<Layered> {
        &mut self.0
    }

    fn from_inner(inner: Inner<Layered>) -> Self {
        Self(inner)
    }
}

impl Ask<u64> for LayeredCuckooFilter {}
impl Store for LayeredCuckooFilter {}

impl fmt::Debug for LayeredCuckooFilter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.describe("LayeredCuckooFilter", f)
    }
}

#[cfg(feature = "serde")]
impl serde::Serialize for LayeredCuckooFilter {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        crate::container::serialize(self, serializer)
    }
}

#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for LayeredCuckooFilter {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        crate::container::deserialize(deserializer)
    }
}
