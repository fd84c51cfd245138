//! The typed face of the kinds: keys in, answers out. Each call is written here once, for every
//! kind that can answer it.

mod bloom;
#[cfg(feature = "alloc")]
mod cuckoo;
#[cfg(feature = "alloc")]
mod layered;
#[cfg(feature = "rayon")]
mod parallel;
#[cfg(all(feature = "std", target_has_atomic = "64"))]
mod shared;
#[cfg(feature = "alloc")]
mod stored;
mod view;

use core::fmt;
use core::marker::PhantomData;

pub use bloom::*;
#[cfg(feature = "alloc")]
pub use cuckoo::*;
#[cfg(feature = "alloc")]
pub use layered::*;
#[cfg(all(feature = "std", target_has_atomic = "64"))]
pub use shared::*;
pub use view::FilterView;

use crate::batch::{FEW, Keyed};
use crate::kinds::{Lookup, Multiset, Table};
use crate::{AsKey, BatchError, Encoding, Error, KeyHasher, Plan, Result};
#[cfg(feature = "alloc")]
use crate::{Builder, Key, kinds::Allocated};

/// A filter of keys of type `K`, in a table of kind `T`. Name it by an alias, such as [`BloomFilter`].
pub struct Filter<K: ?Sized, T> {
    pub(crate) table: T,
    pub(crate) hasher: KeyHasher,
    pub(crate) encoding: Encoding,
    keys: PhantomData<fn(&K)>,
}

impl<K: ?Sized, T> Filter<K, T> {
    pub(crate) const fn of(table: T, hasher: KeyHasher, encoding: Encoding) -> Self {
        Self { table, hasher, encoding, keys: PhantomData }
    }

    /// Another table for the same keys.
    fn with<U>(&self, table: U) -> Filter<K, U> {
        Filter::of(table, self.hasher, self.encoding)
    }

    /// The seed of the hash.
    pub fn seed(&self) -> u64 {
        self.hasher.seed()
    }

    /// The rule by which keys become hashes.
    pub fn encoding(&self) -> Encoding {
        self.encoding
    }

    #[inline(always)]
    fn hash<Q: AsKey<K> + ?Sized>(&self, key: &Q) -> u64 {
        key.hash_as_key(self.hasher)
    }

    #[inline(always)]
    fn hashes<'a, Q: AsKey<K>>(&self, keys: &'a [Q]) -> Keyed<'a, K, Q> {
        Keyed::new(keys, self.hasher)
    }

    /// Fails unless a key has the same hash in both filters.
    fn check_same_keys(&self, other: &Self) -> Result<()> {
        Error::unless_same("seed", self.seed(), other.seed())?;
        self.encoding.joined(other.encoding).map(drop)
    }
}

/// Fails unless there is one answer for each key, before any key goes in.
pub(crate) fn check_answers(keys: usize, answers: &[bool]) -> Result<(), BatchError> {
    if keys == answers.len() {
        Ok(())
    } else {
        Err(Error::InvalidArgument("there must be one answer for each key").after(0))
    }
}

/// The answers that belong to so many keys. A key left without one would pass for absent.
#[track_caller]
fn answers_for(keys: usize, answers: &mut [bool]) -> &mut [bool] {
    assert!(keys <= answers.len(), "there are {keys} keys, but room for only {} answers", answers.len());
    &mut answers[..keys]
}

/// Every kind.
impl<K: ?Sized, T: Lookup> Filter<K, T> {
    /// Whether the key may be present. `false` is certain, and `true` is wrong at the filter's rate.
    #[inline]
    pub fn contains<Q: AsKey<K> + ?Sized>(&self, key: &Q) -> bool {
        self.table.contains(self.hash(key))
    }

    /// Sets `answers[i]` to whether `keys[i]` may be present, several times faster than asking one
    /// by one, and returns the number of keys.
    ///
    /// # Panics
    ///
    /// If there are fewer answers than keys.
    #[track_caller]
    pub fn contains_many<Q: AsKey<K>>(&self, keys: &[Q], answers: &mut [bool]) -> usize {
        let (len, answers) = (keys.len(), answers_for(keys.len(), answers));
        if len < FEW {
            answers.iter_mut().zip(keys).for_each(|(answer, key)| *answer = self.contains(key));
        } else {
            self.table.contains_many(&self.hashes(keys), answers);
        }
        len
    }
}

/// Every kind that one thread changes, except the layered one.
impl<K: ?Sized, T: Table> Filter<K, T> {
    /// The filter's present geometry, capacity and promise.
    pub fn plan(&self) -> Plan {
        self.table.plan()
    }

    /// The keys that it holds at its rate. For a growing filter, the keys that fit before it doubles.
    pub fn capacity(&self) -> u64 {
        self.plan().capacity()
    }

    /// The promised false-positive rate.
    pub fn rate(&self) -> f64 {
        self.plan().rate()
    }

    /// The false-positive rate as things stand. Except in a [`CuckooFilter`], this reads the whole table.
    pub fn current_rate(&self) -> f64 {
        self.table.current_rate()
    }

    /// The number of keys. Cuckoo kinds count every copy exactly. Bloom kinds estimate the distinct
    /// keys by reading the whole table, and say infinity, never NaN, once every bit is set.
    pub fn estimated_keys(&self) -> f64 {
        self.table.estimated_keys()
    }

    /// The bytes in the table, and in its overflow if it has one.
    pub fn memory_bytes(&self) -> usize {
        self.table.memory()
    }

    /// Removes every key and the mark of [`first_seen`](Self::first_seen), and keeps the size.
    pub fn clear(&mut self) {
        self.table.clear();
    }

    /// Adds every key of `other`, or fails and changes nothing.
    ///
    /// Both need the same seed. Fixed kinds need the same size and width, which equal settings give,
    /// and a [`CuckooFilter`] must have room for both lengths. Growing filters need the same rate,
    /// and refuse if the result could break it: start shards at the total capacity.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        self.check_same_keys(other)?;
        self.table.merge(&other.table)?;
        self.encoding = self.encoding.joined(other.encoding)?;
        Ok(())
    }

    /// Inserts the key unless it seems present, and says whether it did. See [`first_seen`](Self::first_seen).
    #[inline]
    pub fn insert_if_absent<Q: AsKey<K> + ?Sized>(&mut self, key: &Q) -> Result<bool> {
        self.table.insert_if_absent(self.hash(key))
    }

    /// Goes through the keys in order, inserts those that are absent, and sets `answers[i]` to
    /// whether `keys[i]` was. A false positive makes a new key look seen.
    ///
    /// It stops with [`Error::Full`] at a cuckoo filter's capacity, and where a Bloom filter would
    /// pass twice its rate. A skipped key has no entry of its own, so this marks a filter that can
    /// remove, and removals are refused until it is cleared.
    pub fn first_seen<Q: AsKey<K>>(&mut self, keys: &[Q], answers: &mut [bool]) -> Result<(), BatchError> {
        check_answers(keys.len(), answers)?;
        self.table.first_seen(&self.hashes(keys), answers)
    }
}

/// The kinds that remove. They are multisets: every insert stores one copy, and every removal takes one out.
///
/// **Remove only keys that were inserted.** Removing a false positive takes out another key's entry.
impl<K: ?Sized, T: Multiset> Filter<K, T> {
    /// Takes out one copy of the key. `Ok(false)` means that it was certainly absent, and nothing changed.
    #[inline]
    pub fn remove<Q: AsKey<K> + ?Sized>(&mut self, key: &Q) -> Result<bool> {
        self.table.remove(self.hash(key))
    }

    /// [`remove`](Self::remove) for each key in order. Returns the number of copies taken out.
    pub fn remove_many<Q: AsKey<K>>(&mut self, keys: &[Q]) -> Result<usize> {
        if (1..FEW).contains(&keys.len()) {
            return keys.iter().map(|key| self.remove(key).map(usize::from)).sum();
        }
        self.table.remove_many(&self.hashes(keys))
    }

    /// Takes out one copy of every key, or fails with [`Error::Absent`] and changes nothing. A cuckoo
    /// kind allocates 16 bytes per key for that.
    pub fn remove_all<Q: AsKey<K>>(&mut self, keys: &[Q]) -> Result<()> {
        self.table.remove_all(&self.hashes(keys))
    }

    /// An upper bound on the copies of the key. It is `u64::MAX` where a counting filter has lost count.
    pub fn count<Q: AsKey<K> + ?Sized>(&self, key: &Q) -> u64 {
        self.table.count(self.hash(key))
    }
}

/// Every kind that is sized at run time by a [`Plan`].
#[cfg(feature = "alloc")]
impl<K: ?Sized, T: Allocated> Filter<K, T> {
    /// A builder, for a seed, a memory budget and the kind's own settings.
    pub fn builder() -> Builder<Self>
    where
        K: Key,
    {
        Builder::for_keys(T::KIND, K::ENCODING)
    }

    /// A copy of the filter. Unlike `clone`, it does not abort if the memory cannot be had.
    pub fn try_clone(&self) -> Result<Self> {
        Ok(self.with(self.table.try_clone()?))
    }

    pub(crate) fn allocate<F>(builder: Builder<F>) -> Result<Self> {
        let table = T::empty(builder.plan()?)?;
        Ok(Self::of(table, KeyHasher::new(builder.settings.seed), builder.settings.encoding))
    }
}

#[cfg(feature = "alloc")]
impl<K: ?Sized, T: Allocated> Builder<Filter<K, T>> {
    /// Allocates the filter.
    pub fn build(self) -> Result<Filter<K, T>> {
        Filter::allocate(self)
    }
}

impl<K: ?Sized, T: Clone> Clone for Filter<K, T> {
    fn clone(&self) -> Self {
        self.with(self.table.clone())
    }
}

/// Filters are equal if their files would be.
impl<K: ?Sized, T: PartialEq> PartialEq for Filter<K, T> {
    fn eq(&self, other: &Self) -> bool {
        self.hasher == other.hasher && self.encoding == other.encoding && self.table == other.table
    }
}

/// Shows the settings, never the table or the seed, which may be a secret.
impl<K: ?Sized, T: fmt::Debug> fmt::Debug for Filter<K, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Filter").field("encoding", &self.encoding).field("table", &self.table).finish_non_exhaustive()
    }
}
