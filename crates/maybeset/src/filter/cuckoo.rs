//! The cuckoo kinds' names, and the calls that only they have.

use super::Filter;
use crate::batch::FEW;
use crate::kinds::Table;
use crate::kinds::cuckoo::{Cuckoo, Resize, fixed::Fixed, growing::Growing};
use crate::{AsKey, BatchError, Key, Result};

/// A cuckoo filter of fixed capacity. It removes keys, and from 1e-4 down it is smaller than any Bloom filter.
///
/// The stated capacity always fits, repeats included, and the insert after that is refused. Rates go
/// down to 1.8e-9. The same keys in the same order give the same bytes, however they are batched.
///
/// ```
/// let mut live = maybeset::CuckooFilter::<u64>::new(1_000_000, 1e-4)?;
/// live.insert(&7)?;
/// assert!(live.remove(&7)?);
/// assert!(!live.contains(&7));
/// # Ok::<(), maybeset::Error>(())
/// ```
pub type CuckooFilter<K> = Filter<K, Cuckoo<Fixed>>;

/// A cuckoo filter that needs only a rate. It starts under 1 KiB and doubles, without the keys, to
/// over 2^32 of them.
///
/// At every size the rate is the one asked for plus the hash's floor of `len / 2^64`, a lookup reads
/// two buckets, and removal is safe.
///
/// ```
/// let mut seen = maybeset::GrowingCuckooFilter::<u64>::new(0.001)?;
/// seen.insert_many(&Vec::from_iter(0..100_000))?;
/// assert!(seen.remove(&7)? && seen.contains(&8));
/// # Ok::<(), maybeset::Error>(())
/// ```
pub type GrowingCuckooFilter<K> = Filter<K, Cuckoo<Growing>>;

impl<K: Key + ?Sized> CuckooFilter<K> {
    /// The smallest cuckoo filter that holds `capacity` keys at the false-positive `rate`.
    pub fn new(capacity: u64, rate: f64) -> Result<Self> {
        Self::builder().capacity(capacity).rate(rate).build()
    }
}

impl<K: Key + ?Sized> GrowingCuckooFilter<K> {
    /// An empty growing filter that keeps the false-positive `rate` at every size.
    pub fn new(rate: f64) -> Result<Self> {
        Self::builder().rate(rate).build()
    }
}

/// The cuckoo and growing kinds.
impl<K: ?Sized, A: Resize> Filter<K, Cuckoo<A>> {
    /// Stores one copy of a key, or fails and changes nothing: at a fixed filter's capacity, at the
    /// memory limit, or if memory cannot be had.
    #[inline]
    pub fn insert<Q: AsKey<K> + ?Sized>(&mut self, key: &Q) -> Result<()> {
        self.table.try_insert(self.hash(key))
    }

    /// [`insert`](Self::insert) for each key in order, only faster. The error says how many went in.
    pub fn insert_many<Q: AsKey<K>>(&mut self, keys: &[Q]) -> Result<(), BatchError> {
        if keys.len() < FEW {
            return keys
                .iter()
                .enumerate()
                .try_for_each(|(index, key)| self.insert(key).map_err(|cause| cause.after(index)));
        }
        self.table.try_insert_many(&self.hashes(keys))
    }

    /// The copies inserted and not removed.
    pub fn len(&self) -> u64 {
        self.table.len()
    }

    /// Whether it holds no keys.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The share of the slots that are occupied, from 0 to about 0.95.
    pub fn load_factor(&self) -> f64 {
        self.table.load()
    }
}
