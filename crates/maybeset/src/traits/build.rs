//! Making a filter from a builder's settings.

use super::Insert;
use super::table::{Allocated, Inner, Loaded, Sealed, Table, TypedFilter};
use crate::error::Result;
use crate::key::{AsKey, Hashing, Key, KeyHasher};
use crate::raw::stream;
use crate::sizing::{Builder, Settings};

/// A filter of keys of type `K` that is sized at run time, by a [`Builder`].
///
/// ```
/// use maybeset::{Build, ClassicBloomFilter, CuckooFilter};
///
/// fn bytes_for<F: Build<u64>>(keys: &[u64]) -> maybeset::Result<usize> {
///     Ok(F::builder().rate(1e-6).build_from(keys)?.memory_bytes())
/// }
///
/// let keys = Vec::from_iter(0..1000);
/// assert!(bytes_for::<CuckooFilter<_>>(&keys)? < bytes_for::<ClassicBloomFilter<_>>(&keys)?);
/// # Ok::<(), maybeset::Error>(())
/// ```
#[diagnostic::on_unimplemented(message = "`{Self}` is not a filter that a builder makes")]
pub trait Build<K: Key + ?Sized>: Insert<K> + Sealed<Table: Allocated> {
    /// A builder with no settings yet.
    fn builder() -> Builder<Self> {
        Builder::new(<Self::Table as Loaded>::KIND, K::ENCODING)
    }
}

impl<T: Allocated> Inner<T> {
    pub(crate) fn allocate(settings: &Settings) -> Result<Self> {
        Ok(Self { hashing: Hashing::new(settings.seed, settings.encoding), table: T::empty(settings.plan()?)? })
    }
}

impl<F: Build<K> + TypedFilter<Key = K>, K: Key + ?Sized> Builder<F> {
    /// Allocates an empty filter.
    pub fn build(self) -> Result<F> {
        Inner::allocate(&self.settings).map(F::from_inner)
    }

    /// A filter of these keys. Unless it was given a capacity, or both memory and a rate, it has room for
    /// just that many, repeats included.
    ///
    /// If the iterator does not know its length, 8 bytes are held for each key until it ends.
    pub fn build_from(self, keys: impl IntoIterator<Item: AsKey<K>>) -> Result<F> {
        let keys = keys.into_iter();
        let (least, most) = keys.size_hint();
        let Settings { capacity, memory, rate, .. } = self.settings;
        let is_sized = capacity.is_some() || (memory.is_some() && rate.is_some());
        if is_sized || most == Some(least) {
            let mut filter = if is_sized { self.build() } else { self.capacity(least as u64).build() }?;
            filter.try_insert_iter(keys)?;
            return Ok(filter);
        }
        self.settings.check()?;
        let held = stream::collect(keys, KeyHasher::new(self.settings.seed))?;
        let mut filter = self.capacity(held.len() as u64).build()?;
        filter.inner_mut().table.try_insert_many(&&held[..])?;
        Ok(filter)
    }
}
