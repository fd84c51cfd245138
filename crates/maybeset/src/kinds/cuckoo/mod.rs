//! Cuckoo filters (Fan, Andersen, Kaminsky and Mitzenmacher, 2014).
//!
//! A key is a short value in one of two buckets of four slots. Either bucket and the value give the
//! other, so an entry can move to make room for a new one. What no chain of moves can place is
//! counted in a small [overflow], which is why an accepted key is never lost and repeats cannot
//! jam the table.
//!
//! A [`Scheme`] turns hashes into entries, a [`Codec`](codec::Codec) packs entries into bytes, and
//! [`Cuckoo`] does the rest.

pub(crate) mod codec;
#[cfg(all(feature = "std", target_has_atomic = "64"))]
pub(crate) mod concurrent;
#[cfg(feature = "alloc")]
mod evict;
pub(crate) mod fixed;
pub(crate) mod growing;
#[cfg(feature = "alloc")]
mod insert;
pub(crate) mod overflow;
pub(crate) mod query;
#[cfg(feature = "alloc")]
mod remove;
#[cfg(feature = "alloc")]
mod resize;
mod semisort;
#[cfg(feature = "alloc")]
mod table;

#[cfg(feature = "alloc")]
pub use {resize::Resize, table::Cuckoo};

use codec::Packing;

use crate::Kind;
use crate::plan::Geometry;

/// Slots in a bucket.
pub(crate) const SLOTS: usize = 4;

/// A slot's value, which is never 0, in one of its two buckets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    pub(crate) bucket: u64,
    pub(crate) value: u64,
}

/// How hashes become entries.
pub trait Scheme: Copy + PartialEq + Send + Sync {
    /// The kind that has this scheme.
    const KIND: Kind;
    /// Whether values end in a marker bit, and stand for every longer value that they begin.
    const NESTED: bool;

    /// The scheme as a plan holds it.
    fn geometry(self) -> Geometry;

    /// The scheme in a plan, if it is of this kind.
    fn from_geometry(geometry: Geometry) -> Option<Self>;

    /// The number of buckets, which is below 2^32.
    fn buckets(self) -> u64;

    /// How the slots are stored.
    fn packing(self) -> Packing;

    /// The most keys that a table of this size takes.
    fn capacity(self) -> u64;

    /// A key's entry in its first bucket.
    fn locate(self, hash: u64) -> Entry;

    /// The same entry in its other bucket. This is its own inverse.
    fn other(self, entry: Entry) -> Entry;

    /// Whether an occupied slot can hold this.
    fn is_value(self, value: u64) -> bool;

    /// Whether a slot that holds this stands for one key, and cannot be a copy made by doubling.
    #[inline(always)]
    fn is_sole(self, value: u64) -> bool {
        value != 0
    }

    /// A bound on the copies that doubling has made in a table of this size and promise.
    fn most_spent(self, _rate: f64) -> u64 {
        0
    }

    /// The bytes in the table.
    fn bytes(self) -> u64 {
        self.packing().bytes(self.buckets())
    }

    /// An entry in both of its buckets.
    #[inline(always)]
    fn pair(self, entry: Entry) -> [Entry; 2] {
        [entry, self.other(entry)]
    }
}

/// The one of a pair that the overflow files it under.
#[inline(always)]
fn lower(pair: [Entry; 2]) -> Entry {
    pair[0].min(pair[1])
}

/// The bits of a nested value above its marker. An empty slot has none.
#[inline(always)]
const fn above_marker(value: u64) -> u64 {
    !(value ^ value.wrapping_sub(1))
}

/// Whether a slot's value stands for the key whose value is `wanted`.
#[inline(always)]
fn covers<A: Scheme>(slot: u64, wanted: u64) -> bool {
    if A::NESTED { (slot != 0) & ((slot ^ wanted) & above_marker(slot) == 0) } else { slot == wanted }
}
