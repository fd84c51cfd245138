//! The [fixed](super::fixed) cuckoo filter, shared between threads by the [protocol].

#[cfg(test)]
mod model;
mod protocol;
mod table;
mod writers;

use core::marker::PhantomData;

use table::ConcurrentCuckoo;

use super::fixed::CuckooFilter;
use crate::error::{BatchError, Result, ShareError};
use crate::key::{AsKey, Key};
use crate::raw::stream;
use crate::traits::methods::*;
use crate::traits::table::{Inner, Removes, Sealed};
use crate::traits::{Remove, check_answers};

/// A [`CuckooFilter`] that threads share: every call takes `&self`. Its fingerprints are rounded up to
/// 8, 16 or 32 bits.
///
/// Readers take no lock, unless the overflow is in use, and never miss a key whose insert has
/// returned, even while it is being moved. Writers wait for `clear`, `snapshot` and the first
/// insert-if-absent, and now and then take a short lock to count their keys. Where the entries end up
/// depends on how the threads interleave, so the bytes are not reproducible.
///
/// It converts to and from the plain kind without copying, and has the same files. Saving it writes
/// a [`snapshot`](Self::snapshot).
///
/// ```
/// let live = maybeset::ConcurrentCuckooFilter::<u64>::new(1000, 1e-3)?;
/// std::thread::scope(|scope| {
///     scope.spawn(|| live.insert_iter(0..500));
///     scope.spawn(|| live.insert_iter(500..1000));
/// });
/// assert!(live.len() == 1000 && live.remove(&7)?);
/// # Ok::<(), maybeset::Error>(())
/// ```
pub struct ConcurrentCuckooFilter<K: ?Sized>(Inner<ConcurrentCuckoo>, PhantomData<fn(&K)>);

filter_type!(ConcurrentCuckooFilter, ConcurrentCuckoo);

impl<K: ?Sized> Remove<K> for ConcurrentCuckooFilter<K> {}

impl<K: ?Sized> ConcurrentCuckooFilter<K> {
    /// The smallest concurrent filter that holds `capacity` keys at the false-positive `rate`.
    pub fn new(capacity: u64, rate: f64) -> Result<Self>
    where
        K: Key,
    {
        Self::builder().capacity(capacity).rate(rate).build()
    }

    /// Stores one copy of a key, or fails at the capacity or the memory limit.
    #[inline]
    pub fn insert<Q: AsKey<K> + ?Sized>(&self, key: &Q) -> Result<()> {
        self.0.table.add(self.0.hash(key))
    }

    /// [`insert`](Self::insert) for each key in order, only faster. The error says how many went in.
    pub fn insert_many<Q: AsKey<K>>(&self, keys: &[Q]) -> Result<(), BatchError> {
        self.0.table.add_many(&self.0.hashes(keys))
    }

    /// [`insert_many`](Self::insert_many) from an iterator. If other threads fill the filter meanwhile,
    /// or memory runs out, up to 2,048 keys may have been read past the refused one.
    pub fn insert_iter(&self, keys: impl IntoIterator<Item: AsKey<K>>) -> Result<(), BatchError> {
        let (hasher, table) = (self.0.hashing.hasher, &self.0.table);
        stream::insert(keys, hasher, table.vacancies(), |hashes| table.add_many(hashes).map(|()| table.vacancies()))
    }

    /// [`insert_many`](Self::insert_many) on all of rayon's threads. It needs the `rayon` feature.
    ///
    /// The error says how many leading keys went in. If other threads were filling the filter too, or
    /// memory ran out, some later keys may have gone in as well.
    #[cfg(feature = "rayon")]
    pub fn par_insert_many<Q: AsKey<K> + Sync>(&self, keys: &[Q]) -> Result<(), BatchError> {
        use rayon::prelude::*;

        use crate::traits::TASK;
        let (fitting, rest) = keys.split_at(self.0.table.vacancies().min(keys.len() as u64) as usize);
        let insert =
            |start: usize, keys| self.insert_many(keys).map_err(|stop| stop.cause.after(start + stop.inserted));
        let stops = fitting.par_chunks(TASK).enumerate().filter_map(|(task, keys)| insert(task * TASK, keys).err());
        stops.min_by_key(|stop| stop.inserted).map_or_else(|| insert(fitting.len(), rest), Err)
    }

    /// Inserts the key unless it seems present, and says whether it did. If threads race to add one
    /// new key, at least one of them is told so, and more than one may be. Removals are then refused
    /// until the filter is cleared.
    pub fn insert_if_absent<Q: AsKey<K> + ?Sized>(&self, key: &Q) -> Result<bool> {
        self.0.table.add_absent(self.0.hash(key))
    }

    /// [`insert_if_absent`](Self::insert_if_absent) for each key in order, with its result in `answers`.
    pub fn first_seen<Q: AsKey<K>>(&self, keys: &[Q], answers: &mut [bool]) -> Result<(), BatchError> {
        check_answers(keys.len(), answers).and_then(|()| self.0.table.add_absent_many(&self.0.hashes(keys), answers))
    }

    /// [`first_seen`](Self::first_seen) from an iterator, which it reads as [`insert_iter`](Self::insert_iter)
    /// does. `visit` gets each key back, with whether it was new.
    pub fn first_seen_iter<Q: AsKey<K>>(
        &self,
        keys: impl IntoIterator<Item = Q>,
        visit: impl FnMut(Q, bool),
    ) -> Result<(), BatchError> {
        let (hasher, table) = (self.0.hashing.hasher, &self.0.table);
        let room = || table.vacancies();
        stream::first_seen(
            keys,
            hasher,
            room(),
            |hashes, new| table.add_absent_many(hashes, new).map(|()| room()),
            visit,
        )
    }

    /// Takes out one copy of a key, and says whether there was one. **Remove only a copy whose insert
    /// has returned**: any other may take out another key's entry.
    #[inline]
    pub fn remove<Q: AsKey<K> + ?Sized>(&self, key: &Q) -> Result<bool> {
        self.0.table.take(self.0.hash(key))
    }

    /// [`remove`](Self::remove) for each key in order. Returns the number of copies taken out.
    pub fn remove_many<Q: AsKey<K>>(&self, keys: &[Q]) -> Result<usize> {
        self.0.table.take_many(&self.0.hashes(keys))
    }

    /// [`remove_many`](Self::remove_many) from an iterator.
    pub fn remove_iter(&self, keys: impl IntoIterator<Item: AsKey<K>>) -> Result<usize> {
        let mut count = 0;
        stream::try_each(keys, self.0.hashing.hasher, |hashes| {
            self.0.table.take_many(hashes).map(|taken| count += taken)
        })?;
        Ok(count)
    }

    /// An upper bound on the copies of a key.
    pub fn count<Q: AsKey<K> + ?Sized>(&self, key: &Q) -> u64 {
        self.0.table.count(self.0.hash(key))
    }

    /// The copies inserted and not removed, counting calls that are under way. It takes a short lock.
    pub fn len(&self) -> u64 {
        self.0.table.len()
    }

    /// Whether it holds no keys.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Removes every key, once the writes that are under way have ended.
    pub fn clear(&self) {
        self.0.table.erase();
    }

    /// A plain copy of one moment. Writers wait while it is made, and readers do not.
    pub fn snapshot(&self) -> Result<CuckooFilter<K>> {
        Ok(CuckooFilter::from_inner(self.0.with(self.0.table.snapshot()?)))
    }

    shared_methods!(
        K,
        "let mut filter = maybeset::ConcurrentCuckooFilter::<u64>::builder().capacity(1000).build_from([3, 5, 8])?;",
        [build_methods, ask_methods, size_methods, store_methods]
    );
}

/// Fails unless the fingerprints have 8, 16 or 32 bits and the buckets are not semi-sorted.
impl<K: ?Sized> TryFrom<CuckooFilter<K>> for ConcurrentCuckooFilter<K> {
    type Error = ShareError<CuckooFilter<K>>;

    fn try_from(plain: CuckooFilter<K>) -> Result<Self, Self::Error> {
        match ConcurrentCuckoo::versions_for(&plain.0.table) {
            Ok(versions) => Ok(Self::from_inner(plain.0.map(|table| ConcurrentCuckoo::share(table, versions)))),
            Err(cause) => Err(ShareError { filter: plain, cause }),
        }
    }
}

impl<K: ?Sized> From<ConcurrentCuckooFilter<K>> for CuckooFilter<K> {
    fn from(shared: ConcurrentCuckooFilter<K>) -> Self {
        Self::from_inner(shared.0.map(ConcurrentCuckoo::into_plain))
    }
}
