//! The [blocked](super::blocked) Bloom filter, for sharing between threads.

mod blocks;
mod table;
mod tally;

use core::marker::PhantomData;

use table::AtomicBloom;

use super::blocked::BloomFilter;
use crate::error::{BatchError, Result, ShareError};
use crate::key::{AsKey, Key};
use crate::raw::batch::FEW;
use crate::raw::stream;
use crate::traits::methods::*;
use crate::traits::table::{Inner, Sealed};
use crate::traits::{Merge, check_answers};

/// A [`BloomFilter`] that threads share: every call takes `&self`. Readers take no lock, and a key is
/// found by every thread once its insert has returned.
///
/// It converts to and from the plain kind without copying, and has the same files. Saving it writes
/// a [`snapshot`](Self::snapshot), so other threads can go on meanwhile.
///
/// ```
/// use maybeset::{AtomicBloomFilter, BloomFilter};
///
/// let seen = AtomicBloomFilter::<u64>::new(1000, 0.01)?;
/// std::thread::scope(|scope| {
///     scope.spawn(|| seen.insert(&1));
///     scope.spawn(|| seen.insert(&2));
/// });
/// assert!(BloomFilter::from(seen).contains(&2));
/// # Ok::<(), maybeset::Error>(())
/// ```
pub struct AtomicBloomFilter<K: ?Sized>(Inner<AtomicBloom>, PhantomData<fn(&K)>);

filter_type!(AtomicBloomFilter, AtomicBloom);

impl<K: ?Sized> Merge for AtomicBloomFilter<K> {}

impl<K: ?Sized> AtomicBloomFilter<K> {
    /// The smallest atomic filter that holds `capacity` keys at the false-positive `rate`.
    pub fn new(capacity: u64, rate: f64) -> Result<Self>
    where
        K: Key,
    {
        Self::builder().capacity(capacity).rate(rate).build()
    }

    /// Adds a key, and says whether it was new. If threads race to add one new key, at least one of
    /// them is told so, and more than one may be.
    ///
    /// Past its capacity the filter keeps every key, and its rate rises. To be stopped instead, use
    /// [`insert_if_absent`](Self::insert_if_absent).
    #[inline]
    pub fn insert<Q: AsKey<K> + ?Sized>(&self, key: &Q) -> bool {
        self.0.table.insert(self.0.hash(key))
    }

    /// Adds every key, several times faster than one by one.
    pub fn insert_many<Q: AsKey<K>>(&self, keys: &[Q]) {
        if keys.len() < FEW {
            keys.iter().for_each(|key| _ = self.insert(key));
        } else {
            self.0.table.insert_many(&self.0.hashes(keys), |_, _| ());
        }
    }

    /// [`insert_many`](Self::insert_many) from an iterator. `extend` does the same.
    pub fn insert_iter(&self, keys: impl IntoIterator<Item: AsKey<K>>) {
        stream::each(keys, self.0.hashing.hasher, |hashes| self.0.table.insert_many(hashes, |_, _| ()));
    }

    /// [`insert_many`](Self::insert_many) on all of rayon's threads. It needs the `rayon` feature.
    #[cfg(feature = "rayon")]
    pub fn par_insert_many<Q: AsKey<K> + Sync>(&self, keys: &[Q]) {
        use rayon::prelude::*;
        keys.par_chunks(crate::traits::TASK).for_each(|keys| self.insert_many(keys));
    }

    /// Like [`insert`](Self::insert), but fails with [`Error::Full`](crate::Error::Full) where a new
    /// key would take the filter past twice its rate.
    #[inline]
    pub fn insert_if_absent<Q: AsKey<K> + ?Sized>(&self, key: &Q) -> Result<bool> {
        self.0.table.guarded_insert(self.0.hash(key))
    }

    /// [`insert_if_absent`](Self::insert_if_absent) for each key in order, with its result in `answers`.
    ///
    /// ```
    /// let (seen, mut is_new) = (maybeset::AtomicBloomFilter::<str>::new(1000, 1e-9)?, [false; 3]);
    /// seen.first_seen(&["a", "b", "a"], &mut is_new)?;
    /// assert_eq!(is_new, [true, true, false]);
    /// # Ok::<(), maybeset::Error>(())
    /// ```
    pub fn first_seen<Q: AsKey<K>>(&self, keys: &[Q], answers: &mut [bool]) -> Result<(), BatchError> {
        check_answers(keys.len(), answers)
            .and_then(|()| self.0.table.guarded_insert_many(&self.0.hashes(keys), answers))
    }

    /// [`first_seen`](Self::first_seen) from an iterator. `visit` gets each key back, with whether it was new.
    /// If other threads fill the filter meanwhile, up to 512 keys may have been read past the refused one.
    pub fn first_seen_iter<Q: AsKey<K>>(
        &self,
        keys: impl IntoIterator<Item = Q>,
        visit: impl FnMut(Q, bool),
    ) -> Result<(), BatchError> {
        let (hasher, table) = (self.0.hashing.hasher, &self.0.table);
        let room = || table.share_of_room();
        stream::first_seen(
            keys,
            hasher,
            room(),
            |hashes, new| table.guarded_insert_many(hashes, new).map(|()| room()),
            visit,
        )
    }

    /// Adds every key that was in `other` when the call began.
    pub fn union(&self, other: &Self) -> Result<()> {
        self.0.hashing.joined(other.0.hashing)?;
        self.0.table.combine(&other.0.table, |ours, theirs| ours | theirs)
    }

    /// Keeps only the bits that `other` has too, which is an upper bound on the keys of both. A key
    /// added meanwhile may or may not stay.
    pub fn intersect(&self, other: &Self) -> Result<()> {
        self.0.hashing.joined(other.0.hashing)?;
        self.0.table.combine(&other.0.table, |ours, theirs| ours & theirs)
    }

    /// Removes every key. One added meanwhile may or may not stay.
    pub fn clear(&self) {
        self.0.table.erase();
    }

    /// A plain copy, with every key whose insert had returned when the call began.
    pub fn snapshot(&self) -> Result<BloomFilter<K>> {
        Ok(BloomFilter::from_inner(self.0.with(self.0.table.snapshot()?)))
    }

    shared_methods!(
        K,
        "let mut filter = maybeset::AtomicBloomFilter::<u64>::builder().capacity(1000).build_from([3, 5, 8])?;",
        [build_methods, ask_methods, size_methods, store_methods]
    );
}

/// Fails only if there is no memory for the writers' locks, which take 64 KiB at most.
impl<K: ?Sized> TryFrom<BloomFilter<K>> for AtomicBloomFilter<K> {
    type Error = ShareError<BloomFilter<K>>;

    fn try_from(plain: BloomFilter<K>) -> Result<Self, Self::Error> {
        match AtomicBloom::locks_for(&plain.0.table) {
            Ok(locks) => Ok(Self::from_inner(plain.0.map(|table| AtomicBloom::share(table, locks)))),
            Err(cause) => Err(ShareError { filter: plain, cause }),
        }
    }
}

impl<K: ?Sized> From<AtomicBloomFilter<K>> for BloomFilter<K> {
    fn from(shared: AtomicBloomFilter<K>) -> Self {
        Self::from_inner(shared.0.map(AtomicBloom::into_plain))
    }
}

impl<K: ?Sized, Q: AsKey<K>> Extend<Q> for &AtomicBloomFilter<K> {
    fn extend<I: IntoIterator<Item = Q>>(&mut self, keys: I) {
        self.insert_iter(keys);
    }
}
