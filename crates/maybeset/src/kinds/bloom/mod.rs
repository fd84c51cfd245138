//! The Bloom family: a key sets a few cells, and is present if all of them are set.
//!
//! A [`Layout`] says which cells, and [`Bloom`] does everything that does not depend on that.

#[cfg(all(feature = "std", target_has_atomic = "64"))]
pub(crate) mod atomic;
pub(crate) mod blocked;
pub(crate) mod classic;
#[cfg(feature = "alloc")]
pub(crate) mod counters;
pub(crate) mod counting;
pub(crate) mod fill;
pub(crate) mod guard;
pub(crate) mod inline;
#[cfg(feature = "rayon")]
pub(crate) mod regions;
mod sift;
mod table;

pub use table::{Bits, Bloom, Cells};

use fill::Fill;

use crate::batch::{self, Hashes};
use crate::plan::Geometry;
use crate::simd::dispatch;
use crate::storage::words;
use crate::{Error, Kind, Result};

/// Where a key's cells lie in a table, and how to read and set them.
///
/// A key makes [`probes`](Self::probes) probes. Each is decided by a 64-bit state, of which the
/// first is the key's hash, and stays within the one unit of the table that the state reduces to.
pub trait Layout: Fill + PartialEq + Send + Sync {
    /// The kind that has this layout.
    const KIND: Kind;
    /// The bits in a unit.
    const UNIT_BITS: u64;
    /// The cells that one probe sets.
    const CELLS_PER_PROBE: u64;

    /// The layout as a plan holds it.
    fn geometry(self) -> Geometry;

    /// The layout in a plan, if it is of this kind.
    fn from_geometry(geometry: Geometry) -> Option<Self>;

    /// The units in the table.
    fn units(self) -> u64;

    /// The probes per key.
    fn probes(self) -> u32;

    /// The same table, probed this many times.
    fn with_probes(self, probes: u32) -> Self;

    /// The state of the probe after this one.
    fn next(self, state: u64) -> u64;

    /// The places of a key's cells, as [`occupied`](Self::occupied) numbers them.
    fn cells_of(self, hash: u64) -> impl Iterator<Item = u64> + Clone;

    /// Asks for the cache lines of a key.
    fn prefetch(self, table: *const u8, hash: u64);

    /// Whether all the key's cells are set.
    fn test<S: fearless_simd::Simd>(self, simd: S, table: &[u8], hash: u64) -> bool;

    /// [`test`](Self::test) at the current SIMD level.
    #[inline]
    fn contains(self, table: &[u8], hash: u64) -> bool {
        dispatch!(simd => self.test(simd, table, hash))
    }

    /// Answers for a batch.
    fn contains_many(self, table: &[u8], hashes: &dyn Hashes, answers: &mut [bool]) {
        // Three cells stop seven strangers in eight.
        let early = 3u64.div_ceil(Self::CELLS_PER_PROBE) as u32;
        let worthwhile = table.len() >= sift::WORTHWHILE_BYTES || self.probes() >= 12;
        if worthwhile && self.probes() >= 2 * early && answers.len() >= 4 * batch::CHUNK {
            sift::contains_many(self, early, table, hashes, answers);
        } else {
            self.probe_many(table, hashes, answers);
        }
    }

    /// Answers for a batch by making every probe.
    fn probe_many(self, table: &[u8], hashes: &dyn Hashes, answers: &mut [bool]) {
        contains_each(self, table, hashes, answers);
    }

    /// The table as one bit for each cell: whether it is set.
    #[inline(always)]
    fn occupied(table: &[u8]) -> impl Iterator<Item = u64> {
        words(table)
    }

    /// Whether one cell is set.
    fn is_set(table: &[u8], cell: u64) -> bool {
        table[(cell / 8) as usize] >> (cell % 8) & 1 != 0
    }

    /// The bytes in the table, which are whole words.
    fn bytes(self) -> u64 {
        (self.units() * Self::UNIT_BITS).div_ceil(64) * 8
    }

    /// Fails unless keys have the same cells in both layouts.
    fn check_same(self, other: Self) -> Result<()> {
        Error::unless_same("size in bits", self.units() * Self::UNIT_BITS, other.units() * Self::UNIT_BITS)?;
        Error::unless_same("number of hashes per key", self.cells_per_key(), other.cells_per_key())
    }
}

/// A layout whose cells are single bits, so that setting one twice changes nothing.
pub trait BitLayout: Layout {
    /// Sets the key's cells, and says whether any was clear.
    fn set<S: fearless_simd::Simd>(self, simd: S, table: &mut [u8], hash: u64) -> bool;

    /// [`set`](Self::set) at the current SIMD level.
    fn insert(self, table: &mut [u8], hash: u64) -> bool;

    /// Makes one probe for each state, in the part of the table that starts at unit `first`.
    fn apply(self, region: &mut [u8], first: u64, states: &[u64]);

    /// Inserts a batch.
    fn insert_many(self, table: &mut [u8], hashes: &dyn Hashes) {
        insert_each(self, table, hashes, |_, _| ());
    }

    /// Inserts a batch in order, and answers whether each key was new.
    fn insert_and_answer(self, table: &mut [u8], hashes: &dyn Hashes, answers: &mut [bool]) {
        insert_each(self, table, hashes, |index, new| answers[index] = new);
    }
}

/// The states of a key's probes.
#[inline(always)]
pub(super) fn states<L: Layout>(layout: L, mut hash: u64) -> impl Iterator<Item = u64> + Clone {
    (0..layout.probes()).map(
        #[inline(always)]
        move |_| {
            let next = layout.next(hash);
            core::mem::replace(&mut hash, next)
        },
    )
}

fn contains_each<L: Layout>(layout: L, table: &[u8], hashes: &dyn Hashes, answers: &mut [bool]) {
    dispatch!(simd => batch::each(
        hashes,
        table.len(),
        #[inline(always)]
        |hash| layout.prefetch(table.as_ptr(), hash),
        #[inline(always)]
        |index, hash| answers[index] = layout.test(simd, table, hash),
    ));
}

fn insert_each<L: BitLayout>(layout: L, table: &mut [u8], hashes: &dyn Hashes, mut answer: impl FnMut(usize, bool)) {
    let start = table.as_ptr();
    dispatch!(simd => batch::each(
        hashes,
        table.len(),
        #[inline(always)]
        |hash| layout.prefetch(start, hash),
        #[inline(always)]
        |index, hash| answer(index, layout.set(simd, table, hash)),
    ));
}

/// Replaces each byte of `table` by what `with` makes of it and the same byte of `other`.
pub(crate) fn combine(table: &mut [u8], other: &[u8], with: impl Fn(u8, u8) -> u8) {
    dispatch!(_ => table.iter_mut().zip(other).for_each(|(ours, &theirs)| *ours = with(*ours, theirs)));
}
