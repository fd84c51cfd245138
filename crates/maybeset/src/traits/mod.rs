//! What filters can do, as traits. Each call that takes keys is written here once, for every kind
//! that can answer it, on top of the [`table`] traits that the kinds implement.

#[cfg(feature = "alloc")]
mod build;
pub(crate) mod methods;
pub(crate) mod table;

#[cfg(feature = "alloc")]
pub use build::Build;
pub use table::TypedFilter;
use table::{Lookup, Mergeable, Removes, Sealed, Table};

use crate::encoding::Encoding;
use crate::error::{BatchError, Error, Result};
use crate::key::AsKey;
use crate::raw::batch::FEW;
use crate::raw::stream::{self, Answers};
use crate::sizing::Plan;

/// A filter that can be asked about keys of type `K`: every kind, and the views.
///
/// Like the other traits here it is sealed, so it can be used but not implemented.
///
/// ```
/// use maybeset::{Ask, BloomFilter, CuckooFilter};
///
/// fn blocked(list: &impl Ask<str>, log: &str) -> usize {
///     list.contains_iter(log.lines()).filter(|&found| found).count()
/// }
///
/// let log = "example.com\nads.example.com";
/// assert_eq!(blocked(&BloomFilter::from_keys(["ads.example.com"], 1e-6)?, log), 1);
/// assert_eq!(blocked(&CuckooFilter::from_keys(["ads.example.com"], 1e-6)?, log), 1);
/// # Ok::<(), maybeset::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a filter of `{K}` keys",
    note = "reach a filter behind a pointer with `&*`, and turn an `AnyFilter` into a typed one with `try_into`"
)]
pub trait Ask<K: ?Sized>: Sealed<Key = K, Table: Lookup> {
    /// Whether the key may be present. `false` is certain, and `true` is wrong at the filter's rate.
    #[inline]
    fn contains<Q: AsKey<K> + ?Sized>(&self, key: &Q) -> bool {
        self.inner().table.contains(self.inner().hash(key))
    }

    /// Sets `answers[i]` to whether `keys[i]` may be present, and returns the number of keys.
    ///
    /// # Panics
    ///
    /// If there are fewer answers than keys.
    #[track_caller]
    fn contains_many<Q: AsKey<K>>(&self, keys: &[Q], answers: &mut [bool]) -> usize {
        let answers = answers_for(keys.len(), answers);
        if keys.len() < FEW {
            answers.iter_mut().zip(keys).for_each(|(answer, key)| *answer = self.contains(key));
        } else {
            self.inner().table.contains_many(&self.inner().hashes(keys), answers);
        }
        keys.len()
    }

    /// Whether each key may be present, in order. It reads up to 2,048 keys ahead of its answers.
    fn contains_iter(&self, keys: impl IntoIterator<Item: AsKey<K>>) -> impl Iterator<Item = bool> {
        let inner = self.inner();
        Answers::new(keys.into_iter(), inner.hashing.hasher, |hashes, answers| {
            inner.table.contains_many(hashes, answers)
        })
    }

    /// The seed of the hash.
    fn seed(&self) -> u64 {
        self.inner().hashing.seed()
    }

    /// The rule by which keys become hashes.
    fn encoding(&self) -> Encoding {
        self.inner().hashing.encoding
    }
}

/// A filter that takes keys of type `K`, and refuses those that would break its promise.
///
/// A refusal is [`Error::Full`] at a cuckoo filter's capacity and where a Bloom filter would pass twice
/// its rate, or an error about memory. The keys before it are in the filter, and the rest are not.
///
/// ```
/// use maybeset::{BloomFilter, GrowingCuckooFilter, Insert};
///
/// fn fill(filter: &mut impl Insert<u64>) -> usize {
///     filter.try_insert_iter(0..10_000).map_or_else(|stop| stop.inserted, |()| 10_000)
/// }
///
/// assert!((1000..1300).contains(&fill(&mut BloomFilter::new(1000, 0.01)?)));
/// assert_eq!(fill(&mut GrowingCuckooFilter::new(0.01)?), 10_000);
/// # Ok::<(), maybeset::Error>(())
/// ```
#[diagnostic::on_unimplemented(message = "`{Self}` is not a filter that takes `{K}` keys")]
pub trait Insert<K: ?Sized>: Ask<K> + Sealed<Table: Table> {
    /// Adds a key, or fails and changes nothing.
    #[inline]
    fn try_insert<Q: AsKey<K> + ?Sized>(&mut self, key: &Q) -> Result<()> {
        let inner = self.inner_mut();
        inner.table.try_insert(inner.hash(key))
    }

    /// Adds the keys in order. The error says how many went in.
    fn try_insert_many<Q: AsKey<K>>(&mut self, keys: &[Q]) -> Result<(), BatchError> {
        if keys.len() < FEW {
            return (0..)
                .zip(keys)
                .try_for_each(|(index, key)| self.try_insert(key).map_err(|cause| cause.after(index)));
        }
        let inner = self.inner_mut();
        inner.table.try_insert_many(&inner.hashes(keys))
    }

    /// [`try_insert_many`](Self::try_insert_many) from an iterator. If the filter fills, the refused key
    /// is the last one that was read. After an error about memory, up to 2,048 more may have been.
    fn try_insert_iter(&mut self, keys: impl IntoIterator<Item: AsKey<K>>) -> Result<(), BatchError> {
        let inner = self.inner_mut();
        let (hasher, table) = (inner.hashing.hasher, &mut inner.table);
        stream::insert(keys, hasher, table.room(), |hashes| table.try_insert_many(hashes).map(|()| table.room()))
    }

    /// Adds the key unless it seems present, and says whether it did. A false positive makes a new
    /// key look seen. A filter that can [`Remove`] then refuses removals until it is cleared.
    #[inline]
    fn insert_if_absent<Q: AsKey<K> + ?Sized>(&mut self, key: &Q) -> Result<bool> {
        let inner = self.inner_mut();
        inner.table.insert_if_absent(inner.hash(key))
    }

    /// [`insert_if_absent`](Self::insert_if_absent) for each key in order, with its result in `answers`.
    fn first_seen<Q: AsKey<K>>(&mut self, keys: &[Q], answers: &mut [bool]) -> Result<(), BatchError> {
        check_answers(keys.len(), answers)?;
        let inner = self.inner_mut();
        inner.table.first_seen(&inner.hashes(keys), answers)
    }

    /// [`first_seen`](Self::first_seen) from an iterator. `visit` gets each key back, with whether it was new.
    fn first_seen_iter<Q: AsKey<K>>(
        &mut self,
        keys: impl IntoIterator<Item = Q>,
        visit: impl FnMut(Q, bool),
    ) -> Result<(), BatchError> {
        let inner = self.inner_mut();
        let (hasher, table) = (inner.hashing.hasher, &mut inner.table);
        stream::first_seen(
            keys,
            hasher,
            table.room(),
            |hashes, new| table.first_seen(hashes, new).map(|()| table.room()),
            visit,
        )
    }

    /// Removes every key, and keeps the size.
    fn clear(&mut self) {
        self.inner_mut().table.clear();
    }

    /// The filter's present size, capacity and promise.
    fn plan(&self) -> Plan {
        self.inner().table.plan()
    }

    /// The keys that it holds at its rate. For a growing filter, the keys that fit before it doubles.
    fn capacity(&self) -> u64 {
        self.plan().capacity()
    }

    /// The promised false-positive rate.
    fn rate(&self) -> f64 {
        self.plan().rate()
    }

    /// The false-positive rate as things stand. This may read the whole table.
    fn current_rate(&self) -> f64 {
        self.inner().table.current_rate()
    }

    /// The number of keys: every copy in a cuckoo kind, and an estimate of the distinct ones in a Bloom kind.
    fn estimated_keys(&self) -> f64 {
        self.inner().table.estimated_keys()
    }

    /// The bytes that it has allocated.
    fn memory_bytes(&self) -> usize {
        self.inner().table.memory()
    }
}

/// A filter that removes keys. It is a multiset: every insert stores one copy, and every removal takes one out.
///
/// **Remove only keys that were inserted.** Removing a false positive takes out another key's entry.
///
/// ```
/// use maybeset::{CuckooFilter, Remove};
///
/// fn rename(names: &mut impl Remove<str>, old: &str, new: &str) -> maybeset::Result<()> {
///     names.remove(old)?;
///     names.try_insert(new)
/// }
///
/// let mut names = CuckooFilter::from_keys(["ann"], 1e-6)?;
/// rename(&mut names, "ann", "anne")?;
/// assert!(names.contains("anne") && !names.contains("ann"));
/// # Ok::<(), maybeset::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a filter that removes `{K}` keys",
    note = "the cuckoo kinds and `CountingBloomFilter` can"
)]
pub trait Remove<K: ?Sized>: Insert<K> + Sealed<Table: Removes> {
    /// Takes out one copy of the key. `Ok(false)` means that it was certainly absent, and nothing changed.
    #[inline]
    fn remove<Q: AsKey<K> + ?Sized>(&mut self, key: &Q) -> Result<bool> {
        let inner = self.inner_mut();
        inner.table.remove(inner.hash(key))
    }

    /// [`remove`](Self::remove) for each key in order. Returns the number of copies taken out.
    fn remove_many<Q: AsKey<K>>(&mut self, keys: &[Q]) -> Result<usize> {
        // An empty batch still goes to the table, which says whether it allows removals.
        if (1..FEW).contains(&keys.len()) {
            return keys.iter().map(|key| self.remove(key).map(usize::from)).sum();
        }
        let inner = self.inner_mut();
        inner.table.remove_many(&inner.hashes(keys))
    }

    /// [`remove_many`](Self::remove_many) from an iterator.
    fn remove_iter(&mut self, keys: impl IntoIterator<Item: AsKey<K>>) -> Result<usize> {
        let (inner, mut count) = (self.inner_mut(), 0);
        stream::try_each(keys, inner.hashing.hasher, |hashes| {
            inner.table.remove_many(hashes).map(|taken| count += taken)
        })?;
        Ok(count)
    }

    /// An upper bound on the copies of the key.
    fn count<Q: AsKey<K> + ?Sized>(&self, key: &Q) -> u64 {
        self.inner().table.count(self.inner().hash(key))
    }
}

/// A filter that takes in the keys of another.
///
/// ```
/// use maybeset::{BloomFilter, Merge};
///
/// fn join<F: Merge>(mut whole: F, shards: &[F]) -> maybeset::Result<F> {
///     shards.iter().try_for_each(|shard| whole.try_merge(shard)).map(|()| whole)
/// }
///
/// let shard = BloomFilter::<u64>::builder().capacity(2000).rate(0.01);
/// let whole = join(shard.build()?, &[shard.build_from(0..1000)?, shard.build_from(1000..2000)?])?;
/// assert_eq!(whole, shard.build_from(0..2000)?);
/// # Ok::<(), maybeset::Error>(())
/// ```
#[diagnostic::on_unimplemented(message = "`{Self}` is not a filter that merges")]
pub trait Merge: Sealed<Table: Mergeable> {
    /// Adds every key of `other`, or fails and changes nothing: if the two were not made with the
    /// same settings, or if the result could not keep its promise.
    fn try_merge(&mut self, other: &Self) -> Result<()> {
        self.inner_mut().combine(other.inner(), Mergeable::try_merge)
    }

    /// [`try_merge`](Self::try_merge) for a kind that grows, where the result promises a higher `rate`:
    /// the one that an [`Error::MergeBreaksRate`] has named, or more.
    fn try_merge_at_rate(&mut self, other: &Self, rate: f64) -> Result<()> {
        self.inner_mut().combine(other.inner(), |ours, theirs| ours.try_merge_at(theirs, rate))
    }
}

/// Fails unless there is one answer for each key, before any key goes in.
pub(crate) fn check_answers(keys: usize, answers: &[bool]) -> Result<(), BatchError> {
    let unequal = Error::InvalidArgument("there must be one answer for each key");
    if keys == answers.len() { Ok(()) } else { Err(unequal.after(0)) }
}

/// The answers that belong to so many keys. A key left without one would pass for absent.
#[inline]
#[track_caller]
pub(crate) fn answers_for(keys: usize, answers: &mut [bool]) -> &mut [bool] {
    assert!(keys <= answers.len(), "there are {keys} keys, but room for only {} answers", answers.len());
    &mut answers[..keys]
}

/// Keys per task of rayon's: enough to repay handing it to another thread.
#[cfg(feature = "rayon")]
pub(crate) const TASK: usize = 1 << 15;

/// [`Ask::contains_many`] on all of rayon's threads.
#[cfg(feature = "rayon")]
#[track_caller]
pub(crate) fn par_contains_many<K: ?Sized, Q: AsKey<K> + Sync>(
    filter: &(impl Ask<K> + Sync),
    keys: &[Q],
    answers: &mut [bool],
) -> usize {
    use rayon::prelude::*;
    let tasks = keys.par_chunks(TASK).zip(answers_for(keys.len(), answers).par_chunks_mut(TASK));
    tasks.map(|(keys, answers)| filter.contains_many(keys, answers)).sum()
}
