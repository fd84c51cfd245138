//! The methods that several kinds share, as each kind's own, so that calling them needs no import.
//!
//! A trait cannot give a type inherent methods, so these are macros. They only forward to the traits.
//! Each takes the kind's key type, and the first line of its examples: one that makes `filter`, which
//! holds the `u64` keys 3, 5 and 8, and has room for more.

/// Expands each group of methods for one kind.
macro_rules! shared_methods {
    ($key:ty, $example:literal, [$($group:ident),* $(,)?]) => {
        $($group!($key, $example);)*
    };
}
pub(crate) use shared_methods;

/// Seals a struct whose fields are an [`Inner`](super::table::Inner) and a marker of its key type, and gives it the
/// standard traits. Deriving them would demand them of the key type too.
#[cfg(feature = "alloc")]
macro_rules! read_only_filter_type {
    ($name:ident, $table:ty) => {
        impl<K: ?Sized> $crate::traits::TypedFilter for $name<K> {
            type Key = K;
        }

        impl<K: ?Sized> $crate::traits::table::Sealed for $name<K> {
            type Table = $table;

            #[inline(always)]
            fn inner(&self) -> &$crate::traits::table::Inner<$table> {
                &self.0
            }

            #[inline(always)]
            fn inner_mut(&mut self) -> &mut $crate::traits::table::Inner<$table> {
                &mut self.0
            }

            fn from_inner(inner: $crate::traits::table::Inner<$table>) -> Self {
                Self(inner, core::marker::PhantomData)
            }
        }

        impl<K: ?Sized> $crate::traits::Ask<K> for $name<K> {}
        impl<K: $crate::key::Key + ?Sized> $crate::container::Store for $name<K> {}

        impl<K: ?Sized> core::fmt::Debug for $name<K> {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                self.0.describe(stringify!($name), f)
            }
        }

        #[cfg(feature = "serde")]
        impl<K: ?Sized> serde::Serialize for $name<K> {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                $crate::container::serialize(self, serializer)
            }
        }

        #[cfg(feature = "serde")]
        impl<'de, K: $crate::key::Key + ?Sized> serde::Deserialize<'de> for $name<K> {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                $crate::container::deserialize(deserializer)
            }
        }
    };
}
#[cfg(feature = "alloc")]
pub(crate) use read_only_filter_type;

/// [`read_only_filter_type`] for a kind that is made empty, and takes keys.
#[cfg(feature = "alloc")]
macro_rules! filter_type {
    ($name:ident, $table:ty) => {
        $crate::traits::methods::read_only_filter_type!($name, $table);

        impl<K: ?Sized> $crate::traits::Insert<K> for $name<K> {}
        impl<K: $crate::key::Key + ?Sized> $crate::traits::Build<K> for $name<K> {}
    };
}
#[cfg(feature = "alloc")]
pub(crate) use filter_type;

/// [`filter_type`] for a kind that one thread owns, and that can so be copied, compared and merged.
#[cfg(feature = "alloc")]
macro_rules! plain_filter_type {
    ($name:ident, $table:ty) => {
        $crate::traits::methods::filter_type!($name, $table);
        $crate::traits::methods::copied_filter_type!($name);

        impl<K: ?Sized> $crate::traits::Merge for $name<K> {}
    };
}
#[cfg(feature = "alloc")]
pub(crate) use plain_filter_type;

/// Lets a filter type be copied and compared.
#[cfg(feature = "alloc")]
macro_rules! copied_filter_type {
    ($name:ident) => {
        impl<K: ?Sized> Clone for $name<K> {
            fn clone(&self) -> Self {
                Self(self.0.clone(), core::marker::PhantomData)
            }
        }

        /// Filters are equal if their files would be.
        impl<K: ?Sized> PartialEq for $name<K> {
            fn eq(&self, other: &Self) -> bool {
                self.0 == other.0
            }
        }

        impl<K: ?Sized> $name<K> {
            /// A copy of the filter. Unlike `clone`, it does not abort if the memory cannot be had.
            pub fn try_clone(&self) -> $crate::error::Result<Self> {
                Ok(Self(self.0.with(self.0.table.try_clone()?), core::marker::PhantomData))
            }
        }
    };
}
#[cfg(feature = "alloc")]
pub(crate) use copied_filter_type;

/// The other ways to make a filter that is sized at run time.
#[cfg(feature = "alloc")]
macro_rules! build_methods {
    ($key:ty, $example:literal) => {
        /// A filter of these keys at the false-positive `rate`, sized for just that many, repeats included.
        pub fn from_keys(
            keys: impl IntoIterator<Item: $crate::key::AsKey<$key>>,
            rate: f64,
        ) -> $crate::error::Result<Self>
        where
            $key: $crate::key::Key,
        {
            Self::builder().rate(rate).build_from(keys)
        }

        /// A builder, for a seed, a memory budget and the kind's own settings.
        ///
        /// ```
        #[doc = $example]
        /// assert!(filter.contains(&5));
        /// # Ok::<(), maybeset::Error>(())
        /// ```
        pub fn builder() -> $crate::sizing::Builder<Self>
        where
            $key: $crate::key::Key,
        {
            <Self as $crate::traits::Build<$key>>::builder()
        }
    };
}
#[cfg(feature = "alloc")]
pub(crate) use build_methods;

/// The methods of [`Ask`](super::Ask).
macro_rules! ask_methods {
    ($key:ty, $example:literal) => {
        /// Whether the key may be present. `false` is certain, and `true` is wrong at the filter's rate.
        ///
        /// ```
        #[doc = $example]
        /// assert!(filter.contains(&5) && !filter.contains(&6));
        /// # Ok::<(), maybeset::Error>(())
        /// ```
        #[inline]
        pub fn contains<Q: $crate::key::AsKey<$key> + ?Sized>(&self, key: &Q) -> bool {
            $crate::traits::Ask::contains(self, key)
        }

        /// Sets `answers[i]` to whether `keys[i]` may be present, several times faster than asking one
        /// by one. Returns the number of keys.
        ///
        /// ```
        #[doc = $example]
        /// let mut answers = [false; 2];
        /// filter.contains_many(&[5, 6], &mut answers);
        /// assert_eq!(answers, [true, false]);
        /// # Ok::<(), maybeset::Error>(())
        /// ```
        ///
        /// # Panics
        ///
        /// If there are fewer answers than keys.
        #[track_caller]
        pub fn contains_many<Q: $crate::key::AsKey<$key>>(&self, keys: &[Q], answers: &mut [bool]) -> usize {
            $crate::traits::Ask::contains_many(self, keys, answers)
        }

        /// Whether each key may be present, in order and at the speed of a batch. It reads up to 2,048
        /// keys ahead of its answers.
        ///
        /// ```
        #[doc = $example]
        /// assert!(filter.contains_iter(3..6).eq([true, false, true]));
        /// # Ok::<(), maybeset::Error>(())
        /// ```
        pub fn contains_iter(
            &self,
            keys: impl IntoIterator<Item: $crate::key::AsKey<$key>>,
        ) -> impl Iterator<Item = bool> {
            $crate::traits::Ask::contains_iter(self, keys)
        }

        /// [`contains_many`](Self::contains_many) on all of rayon's threads. It needs the `rayon` feature.
        #[cfg(feature = "rayon")]
        #[track_caller]
        pub fn par_contains_many<Q: $crate::key::AsKey<$key> + Sync>(&self, keys: &[Q], answers: &mut [bool]) -> usize
        where
            Self: Sync,
        {
            $crate::traits::par_contains_many(self, keys, answers)
        }

        /// The seed of the hash.
        pub fn seed(&self) -> u64 {
            $crate::traits::Ask::seed(self)
        }

        /// The rule by which keys become hashes.
        pub fn encoding(&self) -> $crate::encoding::Encoding {
            $crate::traits::Ask::encoding(self)
        }
    };
}
pub(crate) use ask_methods;

/// The methods of [`Insert`](super::Insert) that only measure.
macro_rules! size_methods {
    ($key:ty, $example:literal) => {
        /// The filter's present size, capacity and promise.
        pub fn plan(&self) -> $crate::sizing::Plan {
            $crate::traits::Insert::plan(self)
        }

        /// The keys that its table holds at its rate.
        pub fn capacity(&self) -> u64 {
            $crate::traits::Insert::capacity(self)
        }

        /// The promised false-positive rate.
        pub fn rate(&self) -> f64 {
            $crate::traits::Insert::rate(self)
        }

        /// The false-positive rate as things stand. This may read the whole table.
        ///
        /// ```
        #[doc = $example]
        /// assert!(filter.current_rate() < filter.rate());
        /// # Ok::<(), maybeset::Error>(())
        /// ```
        pub fn current_rate(&self) -> f64 {
            $crate::traits::Insert::current_rate(self)
        }

        /// The number of keys. A cuckoo kind counts every copy. A Bloom kind estimates the distinct
        /// keys from its whole table, and says infinity, never NaN, once every bit is set.
        ///
        /// ```
        #[doc = $example]
        /// assert_eq!(filter.estimated_keys().round(), 3.0);
        /// # Ok::<(), maybeset::Error>(())
        /// ```
        pub fn estimated_keys(&self) -> f64 {
            $crate::traits::Insert::estimated_keys(self)
        }

        /// The bytes in its table, and in any overflow or locks beside that.
        pub fn memory_bytes(&self) -> usize {
            $crate::traits::Insert::memory_bytes(self)
        }
    };
}
pub(crate) use size_methods;

/// The methods of [`Insert`](super::Insert) that skip old keys, and `clear`.
macro_rules! first_seen_methods {
    ($key:ty, $example:literal) => {
        /// Adds the key unless it seems present, and says whether it did. See [`first_seen`](Self::first_seen).
        #[inline]
        pub fn insert_if_absent<Q: $crate::key::AsKey<$key> + ?Sized>(
            &mut self,
            key: &Q,
        ) -> $crate::error::Result<bool> {
            $crate::traits::Insert::insert_if_absent(self, key)
        }

        /// Goes through the keys in order, adds those that are absent, and sets `answers[i]` to whether
        /// `keys[i]` was. A false positive makes a new key look seen, so choose the rate for that.
        ///
        /// It stops with an error where a new key would break the filter's promise. A skipped key has no
        /// entry of its own, so a kind that can remove then refuses to, until it is cleared.
        ///
        /// ```
        #[doc = $example]
        /// let mut is_new = [false; 3];
        /// filter.first_seen(&[5, 6, 6], &mut is_new)?;
        /// assert_eq!(is_new, [false, true, false]);
        /// # Ok::<(), maybeset::Error>(())
        /// ```
        pub fn first_seen<Q: $crate::key::AsKey<$key>>(
            &mut self,
            keys: &[Q],
            answers: &mut [bool],
        ) -> Result<(), $crate::error::BatchError> {
            $crate::traits::Insert::first_seen(self, keys, answers)
        }

        /// [`first_seen`](Self::first_seen) from an iterator. `visit` gets each key back, with whether it was new.
        ///
        /// It reads up to 512 keys before it visits any, so for a live stream use
        /// [`insert_if_absent`](Self::insert_if_absent).
        ///
        /// ```
        #[doc = $example]
        /// let mut fresh = Vec::new();
        /// filter.first_seen_iter(3..7, |key, is_new| fresh.extend(is_new.then_some(key)))?;
        /// assert_eq!(fresh, [4, 6]);
        /// # Ok::<(), maybeset::Error>(())
        /// ```
        pub fn first_seen_iter<Q: $crate::key::AsKey<$key>>(
            &mut self,
            keys: impl IntoIterator<Item = Q>,
            visit: impl FnMut(Q, bool),
        ) -> Result<(), $crate::error::BatchError> {
            $crate::traits::Insert::first_seen_iter(self, keys, visit)
        }

        /// Removes every key, and keeps the size.
        pub fn clear(&mut self) {
            $crate::traits::Insert::clear(self);
        }
    };
}
pub(crate) use first_seen_methods;

/// The merges of a kind that grows.
#[cfg(feature = "alloc")]
macro_rules! raise_methods {
    ($key:ty, $example:literal) => {
        /// [`merge`](Self::merge), where the result promises a higher `rate`. The rates of merged filters
        /// add up, and [`Error::MergeBreaksRate`](crate::Error::MergeBreaksRate) says what to accept.
        pub fn merge_at_rate(&mut self, other: &Self, rate: f64) -> $crate::error::Result<()> {
            $crate::traits::Merge::try_merge_at_rate(self, other, rate)
        }
    };
}
#[cfg(feature = "alloc")]
pub(crate) use raise_methods;

/// The methods of [`Remove`](super::Remove), and `remove_all`.
#[cfg(feature = "alloc")]
macro_rules! remove_methods {
    ($key:ty, $example:literal) => {
        /// Takes out one copy of the key. `Ok(false)` means that it was certainly absent, and nothing changed.
        ///
        /// **Remove only keys that were inserted.** Removing a false positive takes out another key's entry.
        ///
        /// ```
        #[doc = $example]
        /// assert!(filter.remove(&5)? && !filter.contains(&5));
        /// # Ok::<(), maybeset::Error>(())
        /// ```
        #[inline]
        pub fn remove<Q: $crate::key::AsKey<$key> + ?Sized>(&mut self, key: &Q) -> $crate::error::Result<bool> {
            $crate::traits::Remove::remove(self, key)
        }

        /// [`remove`](Self::remove) for each key in order. Returns the number of copies taken out.
        pub fn remove_many<Q: $crate::key::AsKey<$key>>(&mut self, keys: &[Q]) -> $crate::error::Result<usize> {
            $crate::traits::Remove::remove_many(self, keys)
        }

        /// [`remove_many`](Self::remove_many) from an iterator.
        pub fn remove_iter(
            &mut self,
            keys: impl IntoIterator<Item: $crate::key::AsKey<$key>>,
        ) -> $crate::error::Result<usize> {
            $crate::traits::Remove::remove_iter(self, keys)
        }

        /// Takes out one copy of every key, or fails with [`Error::Absent`](crate::Error::Absent) and
        /// changes nothing. A cuckoo kind allocates 16 bytes per key for that.
        ///
        /// ```
        #[doc = $example]
        /// assert!(filter.remove_all(&[5, 5]).is_err() && filter.contains(&5));
        /// # Ok::<(), maybeset::Error>(())
        /// ```
        pub fn remove_all<Q: $crate::key::AsKey<$key>>(&mut self, keys: &[Q]) -> $crate::error::Result<()> {
            let inner = $crate::traits::table::Sealed::inner_mut(self);
            let hashes = inner.hashes::<$key, Q>(keys);
            $crate::traits::table::Multiset::remove_all(&mut inner.table, &hashes)
        }

        /// An upper bound on the copies of the key. It is `u64::MAX` where a counting filter has lost count.
        pub fn count<Q: $crate::key::AsKey<$key> + ?Sized>(&self, key: &Q) -> u64 {
            $crate::traits::Remove::count(self, key)
        }
    };
}
#[cfg(feature = "alloc")]
pub(crate) use remove_methods;

/// The methods of [`Store`](crate::container::Store).
#[cfg(feature = "alloc")]
macro_rules! store_methods {
    ($key:ty, $example:literal) => {
        /// The length of the filter's file, before any gzip.
        #[inline]
        pub fn file_bytes(&self) -> u64 {
            $crate::container::Encode::encoded_len(self)
        }

        /// The bytes of the filter's file.
        ///
        /// ```
        #[doc = $example]
        /// let bytes = filter.to_bytes()?;
        /// assert!(maybeset::FilterView::<u64>::new(&bytes)?.contains(&5));
        /// # Ok::<(), maybeset::Error>(())
        /// ```
        #[inline]
        pub fn to_bytes(&self) -> $crate::error::Result<alloc::vec::Vec<u8>> {
            $crate::container::to_bytes(self)
        }

        /// Verifies the bytes of a file, and copies the filter out of them. [`Load`](crate::Load) has more choices.
        #[inline]
        pub fn from_bytes(bytes: &[u8]) -> $crate::error::Result<Self>
        where
            Self: $crate::container::Store,
        {
            $crate::container::Store::from_bytes(bytes)
        }

        /// Writes the filter's file to `writer`, and flushes it.
        #[cfg(feature = "std")]
        pub fn write_to(&self, writer: impl std::io::Write) -> $crate::error::Result<()> {
            $crate::container::write(self, writer)
        }

        /// Reads and verifies one filter, and leaves `reader` just after it.
        #[cfg(feature = "std")]
        pub fn read_from(reader: impl std::io::Read) -> $crate::error::Result<Self>
        where
            Self: $crate::container::Store,
        {
            $crate::container::Store::read_from(reader)
        }

        /// Saves the filter atomically: whatever happens, `path` holds the old file or the whole new one.
        /// It waits for anyone who is [changing](crate::LockedFile) that file, and keeps its owner and mode.
        ///
        /// ```
        #[doc = $example]
        /// # let folder = tempfile::tempdir()?;
        /// # let path = folder.path().join("filter");
        /// filter.save(&path)?;
        /// filter = maybeset::Load::new().limit(1 << 24).open(&path)?;
        /// # Ok::<(), maybeset::Error>(())
        /// ```
        #[cfg(feature = "std")]
        pub fn save(&self, path: impl AsRef<std::path::Path>) -> $crate::error::Result<()> {
            $crate::container::save(self, path.as_ref())
        }

        /// Reads and verifies a file. [`Load`](crate::Load) has more choices.
        #[cfg(feature = "std")]
        pub fn load(path: impl AsRef<std::path::Path>) -> $crate::error::Result<Self>
        where
            Self: $crate::container::Store,
        {
            $crate::container::Store::load(path)
        }

        /// Maps and verifies a file without copying it. It needs the `mmap` feature.
        ///
        /// # Safety
        ///
        /// Nothing may truncate the file or rewrite it in place while the filter lives: see
        /// [`Load::mapped`](crate::Load::mapped).
        #[cfg(feature = "mmap")]
        #[allow(unsafe_code)]
        pub unsafe fn map(path: impl AsRef<std::path::Path>) -> $crate::error::Result<Self>
        where
            Self: $crate::container::Store,
        {
            // SAFETY: the caller has made the same promise.
            unsafe { $crate::container::Load::new().mapped() }.open(path)
        }

        /// Loads a file, runs `change` and saves the result, while every other writer waits. If
        /// `change` fails, the file stays as it was. [`LockedFile`](crate::LockedFile) has more choices.
        #[cfg(feature = "std")]
        pub fn edit<R>(
            path: impl AsRef<std::path::Path>,
            change: impl FnOnce(&mut Self) -> $crate::error::Result<R>,
        ) -> $crate::error::Result<R>
        where
            Self: $crate::container::Store,
        {
            $crate::container::Store::edit(path, change)
        }
    };
}
#[cfg(feature = "alloc")]
pub(crate) use store_methods;
