//! Cuckoo filters (Fan, Andersen, Kaminsky and Mitzenmacher, 2014).
//!
//! A key is a short value in one of two buckets of four slots. Either bucket and the value give the
//! other, so an entry can move to make room for a new one. What no chain of moves can place is
//! counted in a small [overflow](crate::raw::overflow), under the lower of its two buckets. That is why
//! an accepted key is never lost and repeats cannot jam the table.
//!
//! A [`Scheme`] turns hashes into entries, a [`Codec`] packs entries into bytes, and
//! [`Cuckoo`] does the rest.

pub(crate) mod codec;
#[cfg(all(feature = "std", target_has_atomic = "64"))]
pub(crate) mod concurrent;
#[cfg(feature = "alloc")]
mod evict;
pub(crate) mod expiring;
pub(crate) mod fixed;
pub(crate) mod growing;
mod header;
#[cfg(feature = "alloc")]
mod insert;
#[cfg(feature = "alloc")]
mod merge;
#[cfg(feature = "alloc")]
mod methods;
#[cfg(feature = "rayon")]
mod parallel;
mod query;
#[cfg(feature = "alloc")]
mod remove;
mod semisort;
#[cfg(feature = "alloc")]
mod table;

use codec::{Codec, Packing};
pub(crate) use header::{CuckooHeader, MARKED};
#[cfg(feature = "alloc")]
pub(crate) use table::Cuckoo;
#[cfg(feature = "alloc")]
use table::Resize;

use crate::raw::overflow::{Entry, Spill, lowest_bit};
use crate::sizing::{KindInfo, Plan, Settings, Shape};

/// The moves that an insert may consider. At the loads that we size for, distinct keys all but never need more.
pub(crate) const DEFAULT_EVICTION_LIMIT: u32 = 4000;

/// Slots in a bucket.
pub(crate) const SLOTS: usize = 4;

/// What a table remembers beside its bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Counts {
    /// Copies inserted and not removed.
    len: u64,
    /// Occupied slots plus overflow entries.
    entries: u64,
    /// Whether an insert-if-absent has made removal unsound.
    marked: bool,
    /// Whether any entry may be a copy that doubling has left, however long it is.
    has_surplus: bool,
}

/// How hashes become entries. A value is never 0, which stands for an empty slot.
pub trait Scheme: Copy + PartialEq + Send + Sync {
    /// The kind that has this scheme.
    const KIND: &'static KindInfo;
    /// Whether values end in a marker bit, and stand for every longer value that they begin.
    const NESTED: bool;
    /// Whether values are plain fingerprints, which have more codecs.
    const FIXED: bool = !Self::NESTED;

    /// The scheme of a table of these dimensions, if the kind allows them.
    fn of(buckets: u64, value_bits: u32, semi_sorted: bool) -> Option<Self>;

    /// The most keys that a filter of this capacity can hold, unless this table cannot have that capacity.
    fn most_keys(self, capacity: u64) -> Option<u64>;

    /// The number of buckets, which is below 2^32.
    fn buckets(self) -> u64;

    /// How the slots are stored.
    fn packing(self) -> Packing;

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
    fn most_void_copies(self, _rate: f64) -> u64 {
        0
    }

    /// The bytes in the table.
    fn bytes(self) -> u64 {
        self.packing().bytes(self.buckets())
    }

    /// The plan of a table of this scheme, with no limits.
    fn plan(self, capacity: u64, rate: f64) -> Plan {
        let (value_bits, semi_sorted) = (self.packing().value_bits(), self.packing().semi_sorted());
        let shape = Shape::Buckets { buckets: self.buckets(), value_bits, semi_sorted };
        Plan::unlimited(Self::KIND, shape, self.bytes(), capacity, rate)
    }

    /// The scheme that made this plan.
    fn of_plan(plan: &Plan) -> Self {
        let shape = plan.buckets().zip(plan.fingerprint_bits());
        let scheme = shape.and_then(|(buckets, bits)| Self::of(buckets, bits, plan.is_semi_sorted()));
        scheme.expect("a kind is given only its own plans")
    }

    /// A word that is not zero if a slot of these words stands for the key that has `value` there.
    #[inline(always)]
    fn hits<const N: usize, const WIDTH: u32, const SORTED: bool>(
        self,
        codec: Codec<N, WIDTH, SORTED>,
        words: [u64; N],
        value: u64,
    ) -> u64 {
        codec.hits(words, value, Self::NESTED)
    }

    /// An entry in both of its buckets.
    #[inline(always)]
    fn pair(self, entry: Entry) -> [Entry; 2] {
        [entry, self.other(entry)]
    }
}

/// A plan with the eviction limit that the settings ask for.
fn evicting(plan: Plan, settings: &Settings) -> Plan {
    Plan { eviction_limit: settings.eviction_limit.unwrap_or(DEFAULT_EVICTION_LIMIT), ..plan }
}

/// The entries of an overflow that cover a key, longest first, each with its count.
#[inline]
fn spilled<A: Scheme>(overflow: &impl Spill, pair: [Entry; 2]) -> impl Iterator<Item = (Entry, u64)> {
    let wanted = lower(pair);
    let own_marker = lowest_bit(wanted.value);
    // Only the lengths that the overflow has are worth a search. A fixed value has just its own.
    let mut markers = if A::NESTED { overflow.markers() & from_marker(own_marker) } else { own_marker };
    let shortened = core::iter::from_fn(move || {
        let marker = lowest_bit(markers);
        markers ^= marker;
        (marker != 0).then_some(Entry { value: cut_at(wanted.value, marker), ..wanted })
    });
    shortened.map(|entry| (entry, overflow.copies(entry))).filter(|&(_, copies)| copies > 0)
}

/// A marker bit and every bit above it.
#[inline(always)]
const fn from_marker(marker: u64) -> u64 {
    marker.wrapping_neg()
}

/// A nested value cut short, so that it ends at this marker bit.
#[inline(always)]
const fn cut_at(value: u64, marker: u64) -> u64 {
    (value & from_marker(marker)) | marker
}

/// The one of a pair that the overflow files it under.
#[inline(always)]
fn lower(pair: [Entry; 2]) -> Entry {
    pair[0].min(pair[1])
}

/// The bits of a nested value above its marker. An empty slot has none. Subtracting 1 flips the marker
/// and the zeros below it, so the XOR is exactly those bits.
#[inline(always)]
const fn above_marker(value: u64) -> u64 {
    !(value ^ value.wrapping_sub(1))
}

/// Whether a slot's value stands for the key whose value is `wanted`.
#[inline(always)]
fn covers<A: Scheme>(slot: u64, wanted: u64) -> bool {
    if A::NESTED { (slot != 0) & ((slot ^ wanted) & above_marker(slot) == 0) } else { slot == wanted }
}
