//! The kinds of filter. A kind sees only hashes: keys are [`Filter`](crate::Filter)'s business.
//!
//! The traits here are what a kind gives the layers above it. They are not exported, so the types
//! in this module matter to callers only through aliases such as [`BloomFilter`](crate::BloomFilter).

pub(crate) mod bloom;
pub(crate) mod cuckoo;
pub(crate) mod rollback;

use crate::batch::Hashes;
use crate::{BatchError, Plan, Result};
#[cfg(feature = "alloc")]
use crate::{Kind, file::Contents, storage::Buffer};

/// Anything that can be asked about hashes.
pub trait Lookup {
    /// Whether the key may be present.
    fn contains(&self, hash: u64) -> bool;

    /// Answers for a batch, one answer per key.
    fn contains_many(&self, hashes: &dyn Hashes, answers: &mut [bool]);
}

/// A table that one thread changes.
pub trait Table: Lookup {
    /// Its present size, and what it promises.
    fn plan(&self) -> Plan;

    /// The bytes that it holds.
    fn memory(&self) -> usize;

    /// The number of keys, exact where the kind counts them.
    fn estimated_keys(&self) -> f64;

    /// The chance that a stranger is reported present now.
    fn current_rate(&self) -> f64;

    /// Empties it.
    fn clear(&mut self);

    /// Adds all the keys of a like table, or changes nothing.
    fn merge(&mut self, other: &Self) -> Result<()>;

    /// Adds a key, unless the table is too full to keep its promise.
    fn try_insert(&mut self, hash: u64) -> Result<()>;

    /// [`try_insert`](Self::try_insert) for a batch.
    fn try_insert_many(&mut self, hashes: &dyn Hashes) -> Result<(), BatchError>;

    /// Adds a key if it is absent, and says whether it was.
    fn insert_if_absent(&mut self, hash: u64) -> Result<bool>;

    /// [`insert_if_absent`](Self::insert_if_absent) for a batch, in order.
    fn first_seen(&mut self, hashes: &dyn Hashes, answers: &mut [bool]) -> Result<(), BatchError>;

    /// What a file stores of it.
    #[cfg(feature = "alloc")]
    fn contents(&self) -> Contents<'_>;
}

/// A table whose bytes are allocated at run time.
#[cfg(feature = "alloc")]
pub trait Allocated: Table + Sized {
    /// Its kind.
    const KIND: Kind;

    /// Puts a table together. `table` has the size that `plan` gives, and `overflow` is as in a file.
    fn assemble(plan: Plan, counts: Counts, table: Buffer, overflow: &[u8]) -> Result<Self>;

    /// Allocates an empty table.
    fn empty(plan: Plan) -> Result<Self> {
        Self::assemble(plan, Counts::default(), Buffer::zeroed(plan.bytes())?, &[])
    }

    /// A copy, if there is memory for one.
    fn try_clone(&self) -> Result<Self>;
}

/// A table that is a multiset: every insert stores one copy, and every removal takes one out.
pub trait Multiset: Table {
    /// Takes out one copy, and says whether there was one.
    fn remove(&mut self, hash: u64) -> Result<bool>;

    /// Takes out one copy of each key that is present, and counts them.
    fn remove_many(&mut self, hashes: &dyn Hashes) -> Result<usize>;

    /// Takes out one copy of every key, or changes nothing.
    fn remove_all(&mut self, hashes: &dyn Hashes) -> Result<()>;

    /// An upper bound on the copies of a key.
    fn count(&self, hash: u64) -> u64;
}

/// What a table remembers beside its bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// Copies inserted and not removed. Only the cuckoo kinds count them.
    pub len: u64,
    /// Occupied slots plus overflow entries.
    pub entries: u64,
    /// Whether an insert-if-absent has made removal unsound.
    pub marked: bool,
}
