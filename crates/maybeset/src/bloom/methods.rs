//! The public methods that the Bloom kinds share, in the manner of [`crate::traits::methods`].

use super::{Bloom, Cells};
use crate::error::Result;
use crate::key::AsKey;
use crate::raw::batch::FEW;
use crate::raw::stream;
use crate::traits::table::Inner;

/// The calls that take no notice of how full the table is.
impl<C: Cells> Inner<Bloom<C>> {
    #[inline]
    pub(super) fn insert<K: ?Sized>(&mut self, key: &(impl AsKey<K> + ?Sized)) -> bool {
        self.table.insert(self.hash(key))
    }

    pub(super) fn insert_many<K: ?Sized>(&mut self, keys: &[impl AsKey<K>]) {
        if keys.len() < FEW {
            keys.iter().for_each(|key| _ = self.insert(key));
        } else {
            self.table.insert_many(&self.hashes(keys));
        }
    }

    pub(super) fn insert_iter<K: ?Sized>(&mut self, keys: impl IntoIterator<Item: AsKey<K>>) {
        stream::each(keys, self.hashing.hasher, |hashes| self.table.insert_many(hashes));
    }

    pub(super) fn union(&mut self, other: &Self) -> Result<()> {
        self.combine(other, Bloom::union)
    }
}

/// Adding keys and other filters, with the guard and without.
macro_rules! bloom_methods {
    ($key:ty, $example:literal) => {
        /// Adds a key, and says whether it was new. A false positive makes a new key look old.
        ///
        /// Past its capacity the filter keeps every key, and its rate rises. To be stopped instead,
        /// use [`try_insert`](Self::try_insert).
        ///
        /// ```
        #[doc = $example]
        /// assert!(filter.insert(&6) && !filter.insert(&6));
        /// # Ok::<(), maybeset::Error>(())
        /// ```
        #[inline]
        pub fn insert<Q: $crate::key::AsKey<$key> + ?Sized>(&mut self, key: &Q) -> bool {
            $crate::traits::table::Sealed::inner_mut(self).insert(key)
        }

        /// Adds every key, several times faster than one by one.
        pub fn insert_many<Q: $crate::key::AsKey<$key>>(&mut self, keys: &[Q]) {
            $crate::traits::table::Sealed::inner_mut(self).insert_many(keys);
        }

        /// [`insert_many`](Self::insert_many) from an iterator. `extend` does the same.
        ///
        /// ```
        #[doc = $example]
        /// filter.insert_iter((10..20).map(|number| number * number));
        /// assert!(filter.contains(&144));
        /// # Ok::<(), maybeset::Error>(())
        /// ```
        pub fn insert_iter(&mut self, keys: impl IntoIterator<Item: $crate::key::AsKey<$key>>) {
            $crate::traits::table::Sealed::inner_mut(self).insert_iter(keys);
        }

        /// [`insert_many`](Self::insert_many) on all of rayon's threads, with the same bytes as a
        /// result. It needs the `rayon` feature.
        #[cfg(feature = "rayon")]
        pub fn par_insert_many<Q: $crate::key::AsKey<$key> + Sync>(&mut self, keys: &[Q]) {
            $crate::traits::table::Sealed::inner_mut(self).par_insert_many(keys);
        }

        /// Adds a key, or fails with [`Error::Full`](crate::Error::Full) where the filter would pass twice
        /// its promised rate. Chance can take a tiny filter there early, so it may go on to eight times.
        #[inline]
        pub fn try_insert<Q: $crate::key::AsKey<$key> + ?Sized>(&mut self, key: &Q) -> $crate::error::Result<()> {
            $crate::traits::Insert::try_insert(self, key)
        }

        /// [`try_insert`](Self::try_insert) for each key in order, only faster. The error says how many went in.
        pub fn try_insert_many<Q: $crate::key::AsKey<$key>>(
            &mut self,
            keys: &[Q],
        ) -> Result<(), $crate::error::BatchError> {
            $crate::traits::Insert::try_insert_many(self, keys)
        }

        /// [`try_insert_many`](Self::try_insert_many) from an iterator, which it reads no further than the refused key.
        ///
        /// ```
        #[doc = $example]
        /// let stop = filter.try_insert_iter(100..).unwrap_err();
        /// assert!(stop.inserted as u64 > filter.capacity() && !filter.is_overfull());
        /// # Ok::<(), maybeset::Error>(())
        /// ```
        pub fn try_insert_iter(
            &mut self,
            keys: impl IntoIterator<Item: $crate::key::AsKey<$key>>,
        ) -> Result<(), $crate::error::BatchError> {
            $crate::traits::Insert::try_insert_iter(self, keys)
        }

        /// Whether the filter is past the point where [`try_insert`](Self::try_insert) stops. It reads the whole table.
        pub fn is_overfull(&self) -> bool {
            $crate::traits::table::Sealed::inner(self).table.is_overfull()
        }

        /// Adds every key of `other`, which needs the same size, width and seed, as equal settings give.
        /// It is exact: the result is the very filter that the keys of both would have made.
        ///
        /// ```
        #[doc = $example]
        /// let mut other = filter.clone();
        /// other.insert(&6);
        /// filter.union(&other)?;
        /// assert!(filter.contains(&6));
        /// # Ok::<(), maybeset::Error>(())
        /// ```
        pub fn union(&mut self, other: &Self) -> $crate::error::Result<()> {
            $crate::traits::table::Sealed::inner_mut(self).union($crate::traits::table::Sealed::inner(other))
        }

        /// [`union`](Self::union), by the name that the other kinds use.
        pub fn merge(&mut self, other: &Self) -> $crate::error::Result<()> {
            self.union(other)
        }

        /// Like [`union`](Self::union), but fails with [`Error::Full`](crate::Error::Full), changing
        /// nothing, if the result would be [overfull](Self::is_overfull).
        pub fn try_union(&mut self, other: &Self) -> $crate::error::Result<()> {
            $crate::traits::Merge::try_merge(self, other)
        }
    };
}
pub(super) use bloom_methods;

/// What only a table of plain bits can do. In a counting filter it would make removal unsound.
macro_rules! bit_methods {
    ($key:ty, $example:literal) => {
        /// Keeps only the bits that `other` has too. The result is an upper bound: it has every key that
        /// both hold, but more false positives and a higher estimate than a filter of those keys alone.
        ///
        /// ```
        #[doc = $example]
        /// let earlier = filter.clone();
        /// filter.insert(&6);
        /// filter.intersect(&earlier)?;
        /// assert!(filter.contains(&5) && !filter.contains(&6));
        /// # Ok::<(), maybeset::Error>(())
        /// ```
        pub fn intersect(&mut self, other: &Self) -> $crate::error::Result<()> {
            use $crate::traits::table::{Mergeable, Sealed};
            self.inner_mut().combine(other.inner(), Mergeable::intersect)
        }
    };
}
pub(super) use bit_methods;
