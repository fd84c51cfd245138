//! The counting Bloom filter (Fan, Cao, Almeida and Broder, 2000), blocked.
//!
//! It is the [blocked](super::blocked) layout with a 4-bit counter in place of each bit. So the rate
//! is the same, and the counters that are not zero are exactly the plain filter of the same keys.
//!
//! ```text
//! unit:  | ones | twos | fours | eights |     four plain blocks, each with one bit of every counter
//! ```
//!
//! Sliced like this, a probe's eight counters are read or stepped by a few whole-block operations.
//! This file reads them, and [`counters`] changes them.

#[cfg(feature = "alloc")]
mod counters;
#[cfg(feature = "alloc")]
mod filter;
mod header;

use fearless_simd::{Simd, prelude::*, u64x8};
#[cfg(feature = "alloc")]
pub use filter::CountingBloomFilter;
pub(crate) use header::CountingHeader;

use super::blocked::{Block, Blocked, Line};
use super::fill::Fill;
use super::guard::Promise;
use super::{Layout, states};
use crate::raw::overflow::Entry;
use crate::raw::read_word;
use crate::sizing::KindInfo;

/// The blocks that hold each bit of 512 counters, lowest first.
type Unit = [Line; 4];

const COUNTERS_PER_UNIT: u64 = 512;

/// The layout of [`CountingBloomFilter`](crate::CountingBloomFilter).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Counting(pub(crate) Blocked);

#[inline(always)]
fn units(table: &[u8]) -> &[Unit] {
    table.as_chunks().0.as_chunks().0
}

#[inline(always)]
fn units_mut(table: &mut [u8]) -> &mut [Unit] {
    table.as_chunks_mut().0.as_chunks_mut().0
}

#[inline(always)]
fn prefetch_unit(table: *const u8, unit: usize) {
    (0..4).for_each(|block| Line::prefetch(table, 4 * unit + block));
}

/// A probe's counters that are zero.
#[inline(always)]
fn zeros<S: Simd>(simd: S, [ones, twos, fours, eights]: &Unit, state: u64) -> u64x8<S> {
    Line::mask(simd, Line::shifts(state)) & !(ones.load(simd) | twos.load(simd) | fours.load(simd) | eights.load(simd))
}

/// The four bits of the counter at `place` in a unit.
fn counter(unit: &Unit, place: u64) -> u64 {
    unit.iter().rev().fold(0, |counter, block| 2 * counter + u64::from(Blocked::is_set(block, place)))
}

impl Counting {
    /// What the overflow files a counter under: its unit, and its place there.
    fn entry(cell: u64) -> Entry {
        Entry { bucket: cell / COUNTERS_PER_UNIT, value: cell % COUNTERS_PER_UNIT }
    }
}

impl Layout for Counting {
    const KIND: &'static KindInfo = &KindInfo {
        code: 3,
        removes: true,
        size: |settings, capacity, rate| {
            let plain = (Blocked::KIND.size)(settings, capacity, rate)?;
            Ok(Self(Blocked::of_plan(&plain)).plan(Promise::of(&plain)))
        },
        expected_rate: Blocked::KIND.expected_rate,
        ..KindInfo::named("counting")
    };
    const UNIT_CELLS: u64 = COUNTERS_PER_UNIT;
    const UNIT_BITS: u64 = 2048;
    const CELLS_PER_PROBE: u64 = 8;

    fn of(units: u64, probes: u32) -> Option<Self> {
        Blocked::new(units, probes).map(Self)
    }

    #[inline(always)]
    fn units(self) -> u64 {
        self.0.units()
    }

    #[inline(always)]
    fn probes(self) -> u32 {
        self.0.probes()
    }

    fn with_probes(self, probes: u32) -> Self {
        Self(self.0.with_probes(probes))
    }

    #[inline(always)]
    fn next(self, state: u64) -> u64 {
        self.0.next(state)
    }

    fn cells_of(self, hash: u64) -> impl Iterator<Item = u64> + Clone {
        self.0.cells_of(hash)
    }

    #[inline(always)]
    fn prefetch(self, table: *const u8, hash: u64) {
        states(self, hash).for_each(|state| prefetch_unit(table, self.0.block(state)));
    }

    #[inline(always)]
    fn test<S: Simd>(self, simd: S, table: &[u8], hash: u64) -> bool {
        let mut lacking = u64x8::splat(simd, 0);
        for state in states(self, hash) {
            lacking |= zeros(simd, &units(table)[self.0.block(state)], state);
        }
        Line::is_zero(simd, lacking)
    }

    #[inline(always)]
    fn occupied(table: &[u8]) -> impl Iterator<Item = u64> {
        units(table).iter().flat_map(occupied)
    }

    fn is_set(table: &[u8], cell: u64) -> bool {
        let Entry { bucket, value } = Self::entry(cell);
        counter(&units(table)[bucket as usize], value) != 0
    }
}

impl Fill for Counting {
    fn cells(self) -> u64 {
        self.0.cells()
    }

    #[inline(always)]
    fn cells_per_key(self) -> u64 {
        self.0.cells_per_key()
    }

    fn ln_clear_per_key(self) -> f64 {
        self.0.ln_clear_per_key()
    }

    fn rate_at(self, keys: u64) -> f64 {
        self.0.rate_at(keys)
    }

    fn rate_of(self, words: impl Iterator<Item = u64>) -> f64 {
        self.0.rate_of(words)
    }
}

/// The lanes of the plain block that has a bit for each counter above zero.
#[inline(always)]
fn occupied(unit: &Unit) -> [u64; 8] {
    core::array::from_fn(|lane| unit.iter().fold(0, |any, block| any | read_word(block, 8 * lane)))
}
