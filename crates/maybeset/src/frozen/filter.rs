//! The public type of this kind.

use core::marker::PhantomData;

use super::table::Frozen;
use super::{KIND, freeze};
use crate::error::Result;
use crate::key::{AsKey, Hashing, Key};
use crate::raw::stream;
use crate::sizing::{Builder, Plan};
use crate::traits::methods::*;
use crate::traits::table::{Inner, Sealed, Table};

/// The smallest filter, for a list that never changes: 7.9 bits per key at 1%, 22.5 at 1e-6 and 33.8 at 1e-9.
/// Those are for a million keys or more. A thousand take a third more each.
///
/// It is built once from all its keys, and has no way to add more. Building always succeeds, repeats take no room,
/// and the same set of keys gives the same file in any order.
///
/// ```
/// let blocked = maybeset::FrozenFilter::<str>::from_keys(["ads.example.com", "spam.example.org"], 1e-9)?;
/// assert!(blocked.contains("ads.example.com") && !blocked.contains("example.com"));
/// # Ok::<(), maybeset::Error>(())
/// ```
pub struct FrozenFilter<K: ?Sized>(pub(crate) Inner<Frozen>, PhantomData<fn(&K)>);

read_only_filter_type!(FrozenFilter, Frozen);
copied_filter_type!(FrozenFilter);

impl<K: Key + ?Sized> Builder<FrozenFilter<K>> {
    /// A filter of these keys. Building holds under 12 bytes for each, beside the filter and a mebibyte.
    pub fn freeze(self, keys: impl IntoIterator<Item: AsKey<K>>) -> Result<FrozenFilter<K>> {
        self.freeze_on(keys, false)
    }

    /// [`freeze`](Self::freeze), with two million keys or more shared among rayon's threads. The bytes are the
    /// same. It needs the `rayon` feature.
    #[cfg(feature = "rayon")]
    pub fn par_freeze(self, keys: impl IntoIterator<Item: AsKey<K>>) -> Result<FrozenFilter<K>> {
        self.freeze_on(keys, true)
    }

    fn freeze_on(self, keys: impl IntoIterator<Item: AsKey<K>>, parallel: bool) -> Result<FrozenFilter<K>> {
        self.settings.check()?;
        let hashing = Hashing::new(self.settings.seed, self.settings.encoding);
        let table = freeze(&self.settings, stream::collect(keys, hashing.hasher)?, parallel)?;
        Ok(FrozenFilter::from_inner(Inner { hashing, table }))
    }
}

impl<K: ?Sized> FrozenFilter<K> {
    /// A filter of these keys, from a slice or any iterator, at the false-positive `rate`.
    pub fn from_keys(keys: impl IntoIterator<Item: AsKey<K>>, rate: f64) -> Result<Self>
    where
        K: Key,
    {
        Self::builder().rate(rate).freeze(keys)
    }

    /// A builder, for a seed, or for a memory budget in place of a rate. It ends in [`freeze`](Builder::freeze).
    pub fn builder() -> Builder<Self>
    where
        K: Key,
    {
        Builder::new(KIND, K::ENCODING)
    }

    /// The distinct keys that it was built from.
    pub fn len(&self) -> u64 {
        self.0.table.header.len
    }

    /// Whether it was built from no keys, and so says no to all.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The filter's size and promise.
    pub fn plan(&self) -> Plan {
        self.0.table.plan()
    }

    /// The promised false-positive rate.
    pub fn rate(&self) -> f64 {
        self.0.table.header.rate
    }

    /// The rate that it has, which is the power of two at or below the promise.
    pub fn current_rate(&self) -> f64 {
        self.0.table.current_rate()
    }

    /// The bytes that it holds.
    pub fn memory_bytes(&self) -> usize {
        self.0.table.memory()
    }

    shared_methods!(
        K,
        "let mut filter = maybeset::FrozenFilter::<u64>::from_keys([3, 5, 8], 1e-4)?;",
        [ask_methods, store_methods]
    );
}
