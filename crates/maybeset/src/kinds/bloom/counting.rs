//! The counting Bloom filter (Fan, Cao, Almeida and Broder, 2000), blocked.
//!
//! It is the [blocked](super::blocked) layout with a 4-bit counter in place of each bit, two to a
//! byte, low half first. So a probe touches four adjacent cache lines, the rate is the same, and
//! the counters that are not zero are exactly the plain filter of the same keys.
//!
//! A counter that reaches 15 has lost count and stays there. With distinct keys at 1% that happens to
//! fewer than one counter in 10^13.

use fearless_simd::Simd;

use super::blocked::{Blocked, depths};
use super::{Layout, combine, states};
use crate::plan::Geometry;
use crate::simd::{dispatch, prefetch};
use crate::storage::words;
use crate::{Kind, batch};

type Block = [u8; 256];

pub(super) const SATURATED: u8 = 15;

/// The layout of [`CountingBloomFilter`](crate::CountingBloomFilter).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Counting(pub(crate) Blocked);

/// The byte and the shift of each of a probe's eight counters.
#[inline(always)]
fn counters(state: u64) -> [(usize, u8); 8] {
    let cells = (depths(state) ^ 0x3F3F_3F3F_3F3F_3F3F).to_le_bytes();
    core::array::from_fn(|lane| (lane * 32 + usize::from(cells[lane] / 2), cells[lane] % 2 * 4))
}

#[inline(always)]
fn prefetch_block(table: *const u8, block: usize) {
    (0..4).for_each(|line| prefetch(table.wrapping_add(block * size_of::<Block>() + line * 64)));
}

#[inline(always)]
fn lowest(block: &Block, state: u64) -> u8 {
    let mut lowest = SATURATED;
    for (byte, shift) in counters(state) {
        lowest = lowest.min(block[byte] >> shift & 15);
    }
    lowest
}

/// Adds `step`, 1 or -1, to each of a probe's counters that is not saturated.
#[inline(always)]
fn bump(block: &mut Block, state: u64, step: i8) {
    for (byte, shift) in counters(state) {
        let step = if block[byte] >> shift & 15 == SATURATED { 0 } else { step };
        block[byte] = block[byte].wrapping_add_signed(step << shift);
    }
}

impl Counting {
    /// The lowest of a key's counters.
    #[inline(always)]
    pub(super) fn count(self, table: &[u8], hash: u64) -> u8 {
        let blocks = table.as_chunks().0;
        let mut count = SATURATED;
        for state in states(self, hash) {
            count = count.min(lowest(&blocks[self.0.block(state)], state));
        }
        count
    }

    /// Takes one from each of a key's counters, or changes nothing if one of them would pass zero.
    #[inline(always)]
    pub(super) fn remove(self, table: &mut [u8], hash: u64) -> bool {
        let blocks = table.as_chunks_mut().0;
        for (done, state) in states(self, hash).enumerate() {
            // Two probes can share a counter, so each is checked after the ones before it.
            let block = &mut blocks[self.0.block(state)];
            if lowest(block, state) == 0 {
                states(self, hash).take(done).for_each(|state| bump(&mut blocks[self.0.block(state)], state, 1));
                return false;
            }
            bump(block, state, -1);
        }
        true
    }

    /// Writes one bit for each counter: whether it is above zero.
    pub(super) fn flatten(table: &[u8], bits: &mut [u8]) {
        for (word, bits) in words(table).zip(bits.as_chunks_mut().0) {
            let mut gathered = Self::occupied(word);
            gathered = (gathered | (gathered >> 3)) & 0x0303_0303_0303_0303;
            gathered = (gathered | (gathered >> 6)) & 0x000F_000F_000F_000F;
            gathered = (gathered | (gathered >> 12)) & 0x0000_00FF_0000_00FF;
            *bits = ((gathered | (gathered >> 24)) as u16).to_le_bytes();
        }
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

    #[inline(always)]
    fn next(self, state: u64) -> u64 {
        self.0.next(state)
    }

    fn apply(self, region: &mut [u8], first: u64, states: &[u64]) {
        let (start, blocks) = (region.as_ptr(), region.as_chunks_mut().0);
        let table = start.wrapping_sub(first as usize * size_of::<Block>());
        dispatch!(_ => batch::each(
            &states,
            usize::MAX,
            #[inline(always)]
            |state| prefetch_block(table, self.0.block(state)),
            #[inline(always)]
            |_, state| bump(&mut blocks[self.0.block(state) - first as usize], state, 1),
        ));
    }

    #[inline(always)]
    fn prefetch(self, table: *const u8, hash: u64) {
        states(self, hash).for_each(|state| prefetch_block(table, self.0.block(state)));
    }

    #[inline(always)]
    fn test<S: Simd>(self, _: S, table: &[u8], hash: u64) -> bool {
        self.count(table, hash) > 0
    }

    #[inline(always)]
    fn set<S: Simd>(self, _: S, table: &mut [u8], hash: u64) -> bool {
        let blocks = table.as_chunks_mut().0;
        let mut new = false;
        for state in states(self, hash) {
            let block = &mut blocks[self.0.block(state)];
            new |= lowest(block, state) == 0;
            bump(block, state, 1);
        }
        new
    }

    fn rate_at(self, keys: u64) -> f64 {
        self.0.rate_at(keys)
    }

    fn current_rate(self, table: &[u8]) -> f64 {
        dispatch!(_ => self.0.rate_of(table.as_chunks::<256>().0.iter().map(#[inline(always)] |block| {
            let mut set = [0; 8];
            for (index, word) in words(block).enumerate() {
                set[index / 4] += u64::from(Self::occupied(word).count_ones());
            }
            set
        })))
    }

    /// The low bit of each counter that is not zero.
    #[inline(always)]
    fn occupied(word: u64) -> u64 {
        let pairs = word | (word >> 2);
        (pairs | (pairs >> 1)) & 0x1111_1111_1111_1111
    }

    fn unite(table: &mut [u8], other: &[u8]) {
        dispatch!(_ => combine(table, other, #[inline(always)] |ours, theirs| {
            ((ours & 15) + (theirs & 15)).min(SATURATED) | ((ours & 0xF0).saturating_add(theirs & 0xF0) & 0xF0)
        }));
    }
}
