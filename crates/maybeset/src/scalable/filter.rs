//! The public type of this kind.

use core::marker::PhantomData;

use super::table::Scalable;
use crate::error::{BatchError, Result};
use crate::key::{AsKey, Key};
use crate::traits::methods::*;
use crate::traits::table::Inner;
use crate::traits::{Insert, Merge};

/// A Bloom filter for a number of keys that you can only guess. If the guess is right it takes 10.8 bits
/// per key at 1%. If it is wrong, by any factor, the filter grows without a pause and keeps its rate.
///
/// The keys past its capacity take two to four times as much room each. Repeats take none.
///
/// ```
/// let mut seen = maybeset::ScalableBloomFilter::<u64>::new(100, 0.01)?;
/// seen.insert_iter(0..100_000)?;
/// assert!(seen.contains(&7) && seen.current_rate() < 0.01);
/// # Ok::<(), maybeset::Error>(())
/// ```
pub struct ScalableBloomFilter<K: ?Sized>(pub(crate) Inner<Scalable>, PhantomData<fn(&K)>);

plain_filter_type!(ScalableBloomFilter, Scalable);

impl<K: ?Sized> ScalableBloomFilter<K> {
    /// An empty filter that is smallest for `capacity` keys, and keeps the false-positive `rate` for any number.
    pub fn new(capacity: u64, rate: f64) -> Result<Self>
    where
        K: Key,
    {
        Self::builder().capacity(capacity).rate(rate).build()
    }

    /// Adds a key, and says whether it was new. It fails only at the memory limit, or if memory cannot be had.
    #[inline]
    pub fn insert<Q: AsKey<K> + ?Sized>(&mut self, key: &Q) -> Result<bool> {
        self.insert_if_absent(key)
    }

    /// [`insert`](Self::insert) for each key in order, only faster. The error says how many went in.
    pub fn insert_many<Q: AsKey<K>>(&mut self, keys: &[Q]) -> Result<(), BatchError> {
        self.try_insert_many(keys)
    }

    /// [`insert_many`](Self::insert_many) from an iterator, on the terms of [`Insert::try_insert_iter`].
    pub fn insert_iter(&mut self, keys: impl IntoIterator<Item: AsKey<K>>) -> Result<(), BatchError> {
        self.try_insert_iter(keys)
    }

    /// Adds every key of `other`, or fails and changes nothing. Merging again adds nothing. Give each shard
    /// the total capacity: two first tables that are each full have many times the rate between them.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        self.try_merge(other)
    }

    /// The keys that were new when they were inserted. After a merge it is an estimate.
    pub fn len(&self) -> u64 {
        self.0.table.len()
    }

    /// Whether it holds no keys.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether it has passed its capacity, and so has a second table.
    pub fn has_grown(&self) -> bool {
        self.0.table.has_grown()
    }

    shared_methods!(
        K,
        "let mut filter = maybeset::ScalableBloomFilter::<u64>::builder().capacity(1000).build_from([3, 5, 8])?;",
        [build_methods, ask_methods, raise_methods, first_seen_methods, size_methods, store_methods]
    );
}
