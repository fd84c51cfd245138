//! The public type of this kind.

use core::marker::PhantomData;

use super::Growing;
use crate::cuckoo::Cuckoo;
use crate::cuckoo::methods::cuckoo_methods;
use crate::error::Result;
use crate::key::Key;
use crate::traits::Remove;
use crate::traits::methods::*;
use crate::traits::table::{Inner, Table};

/// A cuckoo filter that needs only a rate. It starts under 1 KiB and doubles, without the keys, to
/// over 2^32 of them.
///
/// At every size the rate is the one asked for plus the hash's floor of `len / 2^64`, a lookup reads
/// two buckets, and removal is safe. It doubles a little with each change, so no call pauses, and on Linux
/// the old table's memory goes back as the new one fills.
///
/// Filters of one rate merge at any sizes, unless the result could break that rate. Start shards at the
/// total capacity, or accept a higher rate with [`merge_at_rate`](Self::merge_at_rate).
///
/// ```
/// let mut seen = maybeset::GrowingCuckooFilter::<u64>::new(0.001)?;
/// seen.insert_iter(0..100_000)?;
/// assert!(seen.remove(&7)? && seen.contains(&8));
/// # Ok::<(), maybeset::Error>(())
/// ```
pub struct GrowingCuckooFilter<K: ?Sized>(pub(crate) Inner<Cuckoo<Growing>>, PhantomData<fn(&K)>);

plain_filter_type!(GrowingCuckooFilter, Cuckoo<Growing>);

impl<K: ?Sized> Remove<K> for GrowingCuckooFilter<K> {}

impl<K: ?Sized> GrowingCuckooFilter<K> {
    /// An empty growing filter that keeps the false-positive `rate` at every size.
    pub fn new(rate: f64) -> Result<Self>
    where
        K: Key,
    {
        Self::builder().rate(rate).build()
    }

    /// Moves to the smallest table that holds the keys and can still keep the rate. This reads the whole table.
    ///
    /// ```
    /// let mut live = maybeset::GrowingCuckooFilter::<u64>::from_keys(0..100_000, 1e-4)?;
    /// live.remove_iter(100..100_000)?;
    /// live.shrink_to_fit()?;
    /// assert!(live.memory_bytes() < 1000 && live.contains(&7));
    /// # Ok::<(), maybeset::Error>(())
    /// ```
    pub fn shrink_to_fit(&mut self) -> Result<()> {
        self.0.table.shrink_to_fit()
    }

    shared_methods!(
        K,
        "let mut filter = maybeset::GrowingCuckooFilter::<u64>::builder().rate(1e-4).build_from([3, 5, 8])?;",
        [
            build_methods,
            ask_methods,
            cuckoo_methods,
            raise_methods,
            remove_methods,
            first_seen_methods,
            size_methods,
            store_methods
        ]
    );
}
