//! The public methods that the two plain cuckoo kinds share, in the manner of [`crate::traits::methods`].

/// Adding keys and other filters, and counting.
macro_rules! cuckoo_methods {
    ($key:ty, $example:literal) => {
        /// Stores one copy of a key, or fails and changes nothing: if the filter is full, at its memory
        /// limit, or if memory cannot be had.
        ///
        /// ```
        #[doc = $example]
        /// filter.insert(&5)?;
        /// assert_eq!((filter.len(), filter.count(&5)), (4, 2));
        /// # Ok::<(), maybeset::Error>(())
        /// ```
        #[inline]
        pub fn insert<Q: $crate::key::AsKey<$key> + ?Sized>(&mut self, key: &Q) -> $crate::error::Result<()> {
            $crate::traits::Insert::try_insert(self, key)
        }

        /// [`insert`](Self::insert) for each key in order, only faster. The error says how many went in.
        pub fn insert_many<Q: $crate::key::AsKey<$key>>(
            &mut self,
            keys: &[Q],
        ) -> Result<(), $crate::error::BatchError> {
            $crate::traits::Insert::try_insert_many(self, keys)
        }

        /// [`insert_many`](Self::insert_many) from an iterator, on the terms of
        /// [`Insert::try_insert_iter`](crate::Insert::try_insert_iter).
        ///
        /// ```
        #[doc = $example]
        /// filter.insert_iter(100..600)?;
        /// assert_eq!(filter.len(), 503);
        /// # Ok::<(), maybeset::Error>(())
        /// ```
        pub fn insert_iter(
            &mut self,
            keys: impl IntoIterator<Item: $crate::key::AsKey<$key>>,
        ) -> Result<(), $crate::error::BatchError> {
            $crate::traits::Insert::try_insert_iter(self, keys)
        }

        /// [`insert_many`](Self::insert_many) with the hashing on rayon's threads, which helps with long
        /// keys. The entries still go in one by one, so the bytes are the same. It needs the `rayon` feature.
        #[cfg(feature = "rayon")]
        pub fn par_insert_many<Q: $crate::key::AsKey<$key> + Sync>(
            &mut self,
            keys: &[Q],
        ) -> Result<(), $crate::error::BatchError> {
            $crate::traits::table::Sealed::inner_mut(self).par_insert_many(keys)
        }

        /// Adds every copy in `other`, or fails and changes nothing. The result is built aside, so this
        /// takes a second table's memory while it runs.
        ///
        /// If either filter has skipped keys, as [`first_seen`](Self::first_seen) does, the merge is a union:
        /// it adds only the keys that this one lacks, so doing it again changes nothing.
        ///
        /// ```
        #[doc = $example]
        /// filter.merge(&filter.clone())?;
        /// assert_eq!(filter.count(&5), 2);
        /// # Ok::<(), maybeset::Error>(())
        /// ```
        pub fn merge(&mut self, other: &Self) -> $crate::error::Result<()> {
            $crate::traits::Merge::try_merge(self, other)
        }

        /// The copies inserted and not removed.
        pub fn len(&self) -> u64 {
            $crate::traits::table::Sealed::inner(self).table.len()
        }

        /// Whether it holds no keys.
        pub fn is_empty(&self) -> bool {
            self.len() == 0
        }

        /// The share of the slots that are occupied, from 0 to about 0.95.
        pub fn load_factor(&self) -> f64 {
            $crate::traits::table::Sealed::inner(self).table.load()
        }
    };
}
pub(super) use cuckoo_methods;
