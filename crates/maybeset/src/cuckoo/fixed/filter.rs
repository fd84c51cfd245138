//! The public type of this kind.

use core::marker::PhantomData;

use super::Fixed;
use crate::cuckoo::Cuckoo;
use crate::cuckoo::methods::cuckoo_methods;
use crate::error::Result;
use crate::key::Key;
use crate::traits::Remove;
use crate::traits::methods::*;
use crate::traits::table::Inner;

/// A cuckoo filter of fixed capacity. It removes keys, and from 1e-4 down it is smaller than any Bloom filter.
///
/// The stated capacity always fits, repeats included, and the insert after that is refused. Rates go
/// down to 1.8e-9. The same keys in the same order give the same bytes, however they are batched.
/// Filters merge if they were made with the same settings, and there is room for both lengths.
///
/// ```
/// let mut live = maybeset::CuckooFilter::<u64>::new(1_000_000, 1e-4)?;
/// live.insert(&7)?;
/// assert!(live.remove(&7)?);
/// assert!(!live.contains(&7));
/// # Ok::<(), maybeset::Error>(())
/// ```
pub struct CuckooFilter<K: ?Sized>(pub(crate) Inner<Cuckoo<Fixed>>, PhantomData<fn(&K)>);

plain_filter_type!(CuckooFilter, Cuckoo<Fixed>);

impl<K: ?Sized> Remove<K> for CuckooFilter<K> {}

impl<K: ?Sized> CuckooFilter<K> {
    /// The smallest cuckoo filter that holds `capacity` keys at the false-positive `rate`.
    pub fn new(capacity: u64, rate: f64) -> Result<Self>
    where
        K: Key,
    {
        Self::builder().capacity(capacity).rate(rate).build()
    }

    shared_methods!(
        K,
        "let mut filter = maybeset::CuckooFilter::<u64>::builder().capacity(1000).build_from([3, 5, 8])?;",
        [build_methods, ask_methods, cuckoo_methods, remove_methods, first_seen_methods, size_methods, store_methods]
    );
}
