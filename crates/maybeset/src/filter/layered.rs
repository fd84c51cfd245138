//! The layered kind's name and calls.

use super::Filter;
use crate::file::{Decode, Encode, Sink, Source, psc1};
use crate::kinds::rollback::layered::{Layered, Layers, MAX_BUCKETS};
use crate::{Encoding, Error, KeyHasher, Load, Result};

/// The scalable cuckoo filter of the Plenty language's standard library, with its PSC1 file format.
///
/// It follows that format's contract, not ours: keys are `u64`, the rate rises by up to 1.2e-4 with
/// each layer, a layer holds eight copies of a key at most, and files have no checksum. Use
/// [`GrowingCuckooFilter`](crate::GrowingCuckooFilter) unless you need the format.
///
/// Its errors are [`Error::Limit`], [`Error::InvalidArgument`], [`Error::Format`] and [`Error::OutOfMemory`].
///
/// ```
/// let mut filter = maybeset::LayeredCuckooFilter::new()?;
/// let receipt = filter.insert(&42)?;
/// assert!(filter.remove(&42, receipt)?);
/// # Ok::<(), maybeset::Error>(())
/// ```
pub type LayeredCuckooFilter = Filter<u64, Layered>;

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
        Ok(Self::of(Layered::new(initial_buckets, max_buckets)?, KeyHasher::psc1(seed), Encoding::Integer))
    }

    /// Stores one copy of a key, or fails and changes nothing. Only adding a layer allocates.
    pub fn insert(&mut self, key: &u64) -> Result<Receipt> {
        self.table.insert(self.hash(key)).map(Receipt)
    }

    /// Takes one copy of a key out of the layer that its insert named, and says whether there was one.
    pub fn remove(&mut self, key: &u64, receipt: Receipt) -> Result<bool> {
        self.table.remove(self.hash(key), receipt.0)
    }

    /// The copies inserted and not removed.
    pub fn len(&self) -> u64 {
        self.table.len()
    }

    /// Whether it holds no keys.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of layers, which never falls.
    pub fn layers(&self) -> usize {
        self.table.layers().count()
    }

    /// The buckets in all the layers.
    pub fn buckets(&self) -> u64 {
        self.table.buckets()
    }

    /// The most buckets that the layers may come to.
    pub fn max_buckets(&self) -> u64 {
        self.table.max_buckets
    }

    /// A close bound on the false-positive rate as things stand.
    pub fn current_rate(&self) -> f64 {
        self.table.current_rate()
    }

    /// The bytes in the layers.
    pub fn memory_bytes(&self) -> usize {
        self.table.layers().map(size_of_val).sum()
    }

    /// A copy of the filter. Unlike `clone`, it does not abort if the memory cannot be had.
    pub fn try_clone(&self) -> Result<Self> {
        Ok(self.with(Layered::copy_of(&self.table, self.max_buckets())?))
    }

    fn header(&self) -> psc1::Header {
        let layers = self.layers() as u64;
        let initial_buckets = self.buckets() / ((1 << layers) - 1);
        psc1::Header { seed: self.seed(), max_buckets: self.max_buckets(), initial_buckets, layers, len: self.len() }
    }
}

impl Encode for LayeredCuckooFilter {
    fn encoded_len(&self) -> u64 {
        self.header().file_len()
    }

    fn encode(&self, sink: Sink<'_>) -> Result<()> {
        self.header().write(sink)?;
        self.table.layers().try_for_each(|layer| sink(layer.as_flattened()))
    }
}

impl Decode for LayeredCuckooFilter {
    fn decode(source: Source<'_>, load: Load) -> Result<Self> {
        if load.limit.is_some_and(|limit| !(1..=MAX_BUCKETS).contains(&limit)) {
            return Err(Error::InvalidArgument("the bucket limit must be from 1 to 2^24"));
        }
        let (header, layers) = psc1::parse(&source, load)?;
        Ok(Self::of(Layered::copy_of(&layers, header.max_buckets)?, KeyHasher::psc1(header.seed), Encoding::Integer))
    }
}
