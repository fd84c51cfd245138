//! What a kind gives the layers above it. A table sees only hashes: keys are the business of the public traits.
//!
//! Nothing here is exported, which is what seals those traits.

use core::fmt;

#[cfg(feature = "alloc")]
use crate::container::{Encode, Source};
use crate::container::{Sink, native};
use crate::error::{BatchError, Error, Result};
use crate::key::{AsKey, Hashing};
use crate::raw::{Hashes, Keyed};
#[cfg(feature = "alloc")]
use crate::sizing::KindInfo;
use crate::sizing::Plan;

/// What is inside every public filter type: a table, and the way that keys become its hashes.
#[derive(Clone, Copy, PartialEq)]
pub struct Inner<T: ?Sized> {
    pub(crate) hashing: Hashing,
    pub(crate) table: T,
}

impl<T: ?Sized> Inner<T> {
    #[inline(always)]
    pub(crate) fn hash<K: ?Sized>(&self, key: &(impl AsKey<K> + ?Sized)) -> u64 {
        key.hash_as_key(self.hashing.hasher)
    }

    #[inline(always)]
    pub(crate) fn hashes<'a, K: ?Sized, Q: AsKey<K>>(&self, keys: &'a [Q]) -> Keyed<'a, K, Q> {
        Keyed::new(keys, self.hashing.hasher)
    }

    /// Another table for the same keys.
    pub(crate) fn with<U>(&self, table: U) -> Inner<U> {
        Inner { hashing: self.hashing, table }
    }
}

impl<T> Inner<T> {
    /// The same keys, in the table that `convert` makes of this one.
    pub(crate) fn map<U>(self, convert: impl FnOnce(T) -> U) -> Inner<U> {
        Inner { hashing: self.hashing, table: convert(self.table) }
    }

    /// Changes this table by another, if a key has the same hash in both.
    pub(crate) fn combine(&mut self, other: &Self, with: impl FnOnce(&mut T, &T) -> Result<()>) -> Result<()> {
        let hashing = self.hashing.joined(other.hashing)?;
        with(&mut self.table, &other.table).map(|()| self.hashing = hashing)
    }
}

impl<T: fmt::Debug> Inner<T> {
    /// Shows the settings, never the table's contents or the seed, which may be a secret.
    pub(crate) fn describe(&self, name: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct(name)
            .field("encoding", &self.hashing.encoding)
            .field("table", &self.table)
            .finish_non_exhaustive()
    }
}

/// A filter whose type says what its keys are. Every kind has it but [`AnyFilter`](crate::AnyFilter).
pub trait TypedFilter {
    /// The type of its keys.
    type Key: ?Sized;
}

/// A public filter type.
pub trait Sealed: TypedFilter + Sized {
    /// Its kind's table.
    type Table;

    #[doc(hidden)]
    fn inner(&self) -> &Inner<Self::Table>;

    #[doc(hidden)]
    fn inner_mut(&mut self) -> &mut Inner<Self::Table>;

    #[doc(hidden)]
    fn from_inner(inner: Inner<Self::Table>) -> Self;
}

/// Anything that can be asked about hashes.
pub trait Lookup {
    /// Whether the key may be present.
    fn contains(&self, hash: u64) -> bool;

    /// Answers for a batch, one answer per key.
    fn contains_many(&self, hashes: &dyn Hashes, answers: &mut [bool]);
}

/// A table that has a file.
pub trait Saved {
    /// The length of that file.
    fn file_len(&self) -> u64;

    /// Hands it to `sink`, up to any checksum. That reads no table which it can pass on as it is.
    fn write(&self, hashing: Hashing, sink: Sink<'_>) -> Result<()>;

    /// Hands all of it to `sink`.
    #[inline]
    fn write_file(&self, hashing: Hashing, sink: Sink<'_>) -> Result<()> {
        native::with_checksum(self.file_len(), &|sink| self.write(hashing, sink), sink)
    }
}

/// A table that can be read from a file.
#[cfg(feature = "alloc")]
pub trait Loaded: Sized {
    /// The kind of file.
    const KIND: &'static KindInfo;

    /// Reads a file that is known to be of no other kind.
    fn read(source: &mut Source<'_>) -> Result<Inner<Self>>;
}

/// A table that is sized at run time.
#[cfg(feature = "alloc")]
pub trait Allocated: Loaded + Table {
    /// Allocates an empty table, by a plan that its kind has made.
    fn empty(plan: Plan) -> Result<Self>;
}

/// A table that takes keys.
pub trait Table: Lookup + Saved {
    /// Its present size, and what it promises.
    fn plan(&self) -> Plan;

    /// The bytes that it holds.
    fn memory(&self) -> usize;

    /// The number of keys, exact where the kind counts them.
    fn estimated_keys(&self) -> f64;

    /// The chance that a stranger is reported present now.
    fn current_rate(&self) -> f64;

    /// How many more keys will certainly not find it full. More may fit.
    fn room(&mut self) -> u64;

    /// Empties it.
    fn clear(&mut self);

    /// Adds a key, unless the table is too full to keep its promise.
    fn try_insert(&mut self, hash: u64) -> Result<()>;

    /// [`try_insert`](Self::try_insert) for a batch.
    fn try_insert_many(&mut self, hashes: &dyn Hashes) -> Result<(), BatchError>;

    /// Adds a key if it is absent, and says whether it was.
    fn insert_if_absent(&mut self, hash: u64) -> Result<bool>;

    /// [`insert_if_absent`](Self::insert_if_absent) for a batch, in order.
    fn first_seen(&mut self, hashes: &dyn Hashes, answers: &mut [bool]) -> Result<(), BatchError>;

    /// Moves to the smallest table that holds its keys, if the kind can.
    fn shrink_to_fit(&mut self) -> Result<()> {
        Ok(())
    }

    /// Finishes any growth that it is doing a step at a time. That changes no answer, and no byte of its file.
    fn finish_growth(&mut self) {}

    /// Sets its clock, in nanoseconds, if it has one and that is no step back.
    fn advance(&mut self, _now: u64) {}

    /// The latest time that it has been given.
    fn clock(&self) -> Option<u64> {
        None
    }

    /// [`contains_many`](Lookup::contains_many) at some time, which only an expiring table minds.
    fn contains_many_at(&self, hashes: &dyn Hashes, answers: &mut [bool], _now: u64) {
        self.contains_many(hashes, answers);
    }

    /// [`estimated_keys`](Self::estimated_keys) at some time, if it minds the time.
    fn live_keys_at(&self, _now: u64) -> Option<u64> {
        None
    }

    /// [`contains`](Lookup::contains) at some time.
    #[inline(always)]
    fn contains_at(&self, hash: u64, _now: u64) -> bool {
        self.contains(hash)
    }

    /// The copies inserted and not removed, if the kind counts them.
    fn exact_len(&self) -> Option<u64> {
        None
    }

    /// The table itself, if it is a multiset, for callers who learn its kind at run time.
    fn as_multiset(&self) -> Option<&dyn Multiset> {
        None
    }

    /// [`as_multiset`](Self::as_multiset), to change it.
    fn as_multiset_mut(&mut self) -> Option<&mut dyn Multiset> {
        None
    }
}

/// A table that takes in others of its kind.
pub trait Mergeable {
    /// Adds all the keys of a like table, unless the result could not keep its promise.
    fn try_merge(&mut self, other: &Self) -> Result<()>;

    /// [`try_merge`](Self::try_merge), where the result promises `rate`.
    fn try_merge_at(&mut self, _other: &Self, _rate: f64) -> Result<()> {
        Err(FIXED_RATE)
    }

    /// Keeps only what a like table has too.
    fn intersect(&mut self, _other: &Self) -> Result<()> {
        Err(CANNOT_INTERSECT)
    }
}

const FIXED_RATE: Error = Error::Unsupported("only a kind that grows can take on a higher rate");

/// Fails unless a merge may make `rate` the promise of a table that has this plan.
#[cfg(feature = "alloc")]
pub(crate) fn check_raise(plan: &Plan, rate: f64) -> Result<()> {
    crate::sizing::check_rate(rate)?;
    match rate {
        _ if rate < plan.rate => Err(Error::InvalidArgument("a merge cannot lower a filter's rate")),
        _ if rate > plan.rate && !plan.kind.grows => Err(FIXED_RATE),
        _ => Ok(()),
    }
}

pub(crate) const CANNOT_INTERSECT: Error =
    Error::Unsupported("only the bloom, split and classic kinds can be intersected");

/// A table in which every insert stores one copy, and every removal takes one out.
pub trait Removes {
    /// Takes out one copy, and says whether there was one.
    fn remove(&mut self, hash: u64) -> Result<bool>;

    /// Takes out one copy of each key that is present, and counts them.
    fn remove_many(&mut self, hashes: &dyn Hashes) -> Result<usize>;

    /// An upper bound on the copies of a key.
    fn count(&self, hash: u64) -> u64;
}

/// Such a table that one thread changes, and that can therefore undo removals.
pub trait Multiset: Removes {
    /// Takes out one copy of every key, or changes nothing.
    fn remove_all(&mut self, hashes: &dyn Hashes) -> Result<()>;

    /// Whether an insert-if-absent has made removal unsound.
    fn is_marked(&self) -> bool;
}

#[cfg(feature = "alloc")]
impl<F: Sealed<Table: Saved>> Encode for F {
    fn encoded_len(&self) -> u64 {
        self.inner().table.file_len()
    }

    fn encode(&self, sink: Sink<'_>) -> Result<()> {
        self.inner().table.write_file(self.inner().hashing, sink)
    }
}
