//! The public type of this kind.

use core::marker::PhantomData;

use super::counters::Counters;
use crate::bloom::Bloom;
use crate::bloom::blocked::BloomFilter;
use crate::bloom::methods::bloom_methods;
use crate::error::Result;
use crate::key::{AsKey, Key};
use crate::traits::Remove;
use crate::traits::methods::*;
use crate::traits::table::Inner;
use crate::traits::table::Sealed;

/// A [`BloomFilter`] with a 4-bit counter for each bit, so that it can remove keys at four times the size.
///
/// Counts beyond 14 are kept exactly, beside the table, so any number of copies comes out again.
///
/// ```
/// let mut cached = maybeset::CountingBloomFilter::<str>::new(1000, 0.01)?;
/// cached.insert_many(&["a", "b"]);
/// cached.remove("a")?;
/// let to_ship = cached.to_bloom()?;
/// assert!(to_ship.contains("b") && !to_ship.contains("a"));
/// # Ok::<(), maybeset::Error>(())
/// ```
pub struct CountingBloomFilter<K: ?Sized>(pub(crate) Inner<Bloom<Counters>>, PhantomData<fn(&K)>);

plain_filter_type!(CountingBloomFilter, Bloom<Counters>);

impl<K: ?Sized> CountingBloomFilter<K> {
    /// The smallest such filter that holds `capacity` keys at the false-positive `rate`.
    pub fn new(capacity: u64, rate: f64) -> Result<Self>
    where
        K: Key,
    {
        Self::builder().capacity(capacity).rate(rate).build()
    }

    /// The plain filter of the same keys, at a quarter of the size.
    pub fn to_bloom(&self) -> Result<BloomFilter<K>> {
        Ok(BloomFilter::from_inner(self.0.with(self.0.table.flatten()?)))
    }

    shared_methods!(
        K,
        "let mut filter = maybeset::CountingBloomFilter::<u64>::builder().capacity(1000).build_from([3, 5, 8])?;",
        [build_methods, ask_methods, bloom_methods, remove_methods, first_seen_methods, size_methods, store_methods]
    );
}

impl<K: ?Sized> Remove<K> for CountingBloomFilter<K> {}

impl<K: ?Sized, Q: AsKey<K>> Extend<Q> for CountingBloomFilter<K> {
    fn extend<I: IntoIterator<Item = Q>>(&mut self, keys: I) {
        self.insert_iter(keys);
    }
}
