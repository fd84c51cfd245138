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
//! A counter that reaches 15 has lost count and stays there. With distinct keys at 1% that happens to
//! fewer than one counter in 10^13.

use fearless_simd::{Simd, prelude::*, u64x8};

use super::blocked::lanes::{is_zero, load, mask, store};
use super::blocked::{Block, Blocked, depths, prefetch_block};
use super::{Layout, states};
use crate::plan::Geometry;
use crate::simd::dispatch;
use crate::storage::read_word;
use crate::{Kind, batch};

/// The blocks that hold each bit of 512 counters, lowest first.
type Unit = [Block; 4];

pub(super) const SATURATED: u8 = 15;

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
    (0..4).for_each(|block| prefetch_block(table, 4 * unit + block));
}

/// A probe's counters that are zero.
#[inline(always)]
fn zeros<S: Simd>(simd: S, [ones, twos, fours, eights]: &Unit, state: u64) -> u64x8<S> {
    mask(simd, depths(state)) & !(load(simd, ones) | load(simd, twos) | load(simd, fours) | load(simd, eights))
}

/// Adds one to each of a probe's counters that is not saturated, or if `DOWN` takes one from it.
#[inline(always)]
fn step<S: Simd, const DOWN: bool>(simd: S, unit: &mut Unit, state: u64) {
    let saturated = load(simd, &unit[0]) & load(simd, &unit[1]) & load(simd, &unit[2]) & load(simd, &unit[3]);
    let mut carry = mask(simd, depths(state)) & !saturated;
    for block in unit {
        let before = load(simd, block);
        store(block, before ^ carry);
        carry &= if DOWN { !before } else { before };
    }
}

impl Counting {
    /// The lowest of a key's counters.
    pub(super) fn count(self, table: &[u8], hash: u64) -> u8 {
        let counters = states(self, hash).flat_map(|state| {
            let unit = &units(table)[self.0.block(state)];
            depths(state).to_le_bytes().into_iter().enumerate().map(move |(lane, depth)| {
                let bits = unit.iter().rev().map(|block| (read_word(block, 8 * lane) << depth >> 63) as u8);
                bits.fold(0, |counter, bit| 2 * counter + bit)
            })
        });
        counters.fold(SATURATED, u8::min)
    }

    /// Takes one from each of a key's counters, or changes nothing if one of them would pass zero.
    #[inline(always)]
    pub(super) fn remove<S: Simd>(self, simd: S, table: &mut [u8], hash: u64) -> bool {
        let units = units_mut(table);
        for (done, state) in states(self, hash).enumerate() {
            // Two probes can share a counter, so each is checked after the ones before it.
            let unit = &mut units[self.0.block(state)];
            if !is_zero(simd, zeros(simd, unit, state)) {
                for state in states(self, hash).take(done) {
                    step::<S, false>(simd, &mut units[self.0.block(state)], state);
                }
                return false;
            }
            step::<S, true>(simd, unit, state);
        }
        true
    }
}

impl Layout for Counting {
    const KIND: Kind = Kind::Counting;
    const UNIT_BITS: u64 = 2048;
    const CELLS_PER_PROBE: u64 = 8;
    const CELL_BITS: u64 = 4;

    fn geometry(self) -> Geometry {
        Geometry::Counting(self)
    }

    fn from_geometry(geometry: Geometry) -> Option<Self> {
        if let Geometry::Counting(layout) = geometry { Some(layout) } else { None }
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

    fn apply(self, region: &mut [u8], first: u64, states: &[u64]) {
        let (start, units) = (region.as_ptr(), units_mut(region));
        let table = start.wrapping_sub(first as usize * size_of::<Unit>());
        dispatch!(simd => batch::each(
            &states,
            usize::MAX,
            #[inline(always)]
            |state| prefetch_unit(table, self.0.block(state)),
            #[inline(always)]
            |_, state| step::<_, false>(simd, &mut units[self.0.block(state) - first as usize], state),
        ));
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
        is_zero(simd, lacking)
    }

    #[inline(always)]
    fn set<S: Simd>(self, simd: S, table: &mut [u8], hash: u64) -> bool {
        let mut lacking = u64x8::splat(simd, 0);
        for state in states(self, hash) {
            let unit = &mut units_mut(table)[self.0.block(state)];
            lacking |= zeros(simd, unit, state);
            step::<S, false>(simd, unit, state);
        }
        !is_zero(simd, lacking)
    }

    fn rate_at(self, keys: u64) -> f64 {
        self.0.rate_at(keys)
    }

    fn current_rate(self, table: &[u8]) -> f64 {
        dispatch!(_ => self.0.rate_of(units(table).iter().map(occupied)))
    }

    #[inline(always)]
    fn occupied(table: &[u8]) -> impl Iterator<Item = u64> {
        units(table).iter().flat_map(occupied)
    }

    fn unite(table: &mut [u8], other: &[u8]) {
        dispatch!(simd => for (ours, theirs) in units_mut(table).iter_mut().zip(units(other)) {
            let (mut sums, mut carry) = ([u64x8::splat(simd, 0); 4], u64x8::splat(simd, 0));
            for bit in 0..4 {
                let (ours, theirs) = (load(simd, &ours[bit]), load(simd, &theirs[bit]));
                sums[bit] = ours ^ theirs ^ carry;
                carry = (ours & theirs) | (carry & (ours ^ theirs));
            }
            // A carry out of the top saturates the counter.
            for bit in 0..4 {
                store(&mut ours[bit], sums[bit] | carry);
            }
        });
    }
}

/// The lanes of the plain block that has a bit for each counter above zero.
#[inline(always)]
fn occupied(unit: &Unit) -> [u64; 8] {
    core::array::from_fn(|lane| unit.iter().fold(0, |any, block| any | read_word(block, 8 * lane)))
}
