//! The blocked Bloom filter (Putze, Sanders and Singler, 2007): a probe stays in one cache line.
//!
//! ```text
//! block:  | lane 0 | lane 1 | ... | lane 7 |     eight 64-bit lanes
//! state:  its leading bits pick the block
//! shifts: byte j says how far below the top of lane j its bit is
//! ```
//!
//! Blocks fill unevenly, so the classic formula does not hold. With `λ` probes per block, one
//! probe passes with chance `Σ Poisson(i; λ) (1 - (63/64)^i)^8`, and a key makes one independent
//! probe per three decimal digits of the rate. That costs 5% to 10% more space than a classic
//! filter: 10.1 bits per key at 1%, 15.7 at 0.1%, 20.2 at 1e-4 and 31.5 at 1e-6.
//!
//! All of it is generic over the [`Block`], since the [split](super::split) kind differs only in its width.

#[cfg(feature = "alloc")]
mod filter;
pub(super) mod groups;
mod lanes;
mod line;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2", not(target_feature = "avx2"), not(miri)))]
mod single;
#[cfg(target_arch = "x86_64")]
mod x86;

use core::marker::PhantomData;

use fearless_simd::Simd;
#[cfg(feature = "alloc")]
pub use filter::BloomFilter;
pub(crate) use lanes::{Block, little_endian};
pub(crate) use line::Line;

use super::fill::{Fill, power, rate_of_blocks};
use super::guard::Promise;
use super::layout::plan_above;
use super::{BitLayout, Layout, states};
use crate::key::hash::reduce;
use crate::raw::Hashes;
use crate::raw::simd::dispatch;
use crate::sizing::{DEFAULT_RATE, KindInfo, hash_floor};

/// Sizing aims this far under the promise, since one filter's rate strays a little from the mean.
const MARGIN: f64 = 0.99;
/// Enough for any rate that a 64-bit hash allows.
const MAX_PROBES: u32 = 8;

/// The layout of [`BloomFilter`](crate::BloomFilter).
pub(crate) type Blocked = Blocks<Line>;

/// A table of blocks of one width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Blocks<B> {
    blocks: u32,
    probes: u32,
    block: PhantomData<B>,
}

impl<B: Block> Blocks<B> {
    pub(crate) const fn new(blocks: u64, probes: u32) -> Option<Self> {
        if blocks == 0 || blocks > u32::MAX as u64 || probes == 0 || probes > MAX_PROBES {
            return None;
        }
        Some(Self { blocks: blocks as u32, probes, block: PhantomData })
    }

    /// The smallest layout that holds `keys` at `rate`, of which the hash itself takes `floor`.
    pub(crate) const fn sized(keys: u64, rate: f64, floor: f64) -> Option<Self> {
        // One probe for every three digits of the rate. The 0.999 keeps 1e-3 itself, however it was rounded, at one.
        let mut probes = 1;
        while probes < MAX_PROBES && rate < 0.999 * power(1e-3, probes) {
            probes += 1;
        }
        let target = (rate - floor) * MARGIN;
        // Double until the rate is met, then bisect: `low` always misses it and `high` meets it.
        let (mut low, mut high) = (0, 1);
        while (Self { blocks: high, probes, block: PhantomData }).expected_rate(keys) > target {
            if high == u32::MAX {
                return None;
            }
            (low, high) = (high, high.saturating_mul(2));
        }
        while high - low > 1 {
            let blocks = low.midpoint(high);
            if (Self { blocks, probes, block: PhantomData }).expected_rate(keys) > target {
                low = blocks;
            } else {
                high = blocks;
            }
        }
        Some(Self { blocks: high, probes, block: PhantomData })
    }

    pub(crate) const fn blocks(self) -> u32 {
        self.blocks
    }

    const fn expected_rate(self, keys: u64) -> f64 {
        let (blocks, probes) = (self.blocks as f64, self.probes as f64);
        // In a table of a few blocks, two probes of one key can meet, so they are not quite independent.
        let meetings = probes * (probes - 1.0) / (2.0 * blocks);
        match probe_rate(keys as f64 * probes / blocks, B::LANE_BITS as f64) {
            Some(rate) => power(rate, self.probes) * (1.0 + meetings),
            None => 1.0,
        }
    }

    /// The block of a probe.
    #[inline(always)]
    pub(super) fn block(self, state: u64) -> usize {
        reduce(state, self.blocks.into()) as usize
    }
}

/// One key that makes several probes. The loop is kept out of line, so that the usual single probe leaves
/// the caller its registers.
impl<B: Block> Blocks<B> {
    #[cold]
    #[inline(never)]
    fn passes_all(self, table: &[u8], hash: u64) -> bool {
        dispatch!(move |simd| self.test(simd, table, hash))
    }

    #[cold]
    #[inline(never)]
    fn is_any_new(self, table: &mut [u8], hash: u64) -> bool {
        dispatch!(move |simd| self.set(simd, table, hash))
    }
}

/// The chance that a stranger's probe passes, where blocks have had `mean` probes on average: the sum
/// in this module's header. It is `None` where the table is as good as full.
const fn probe_rate(mean: f64, lane_bits: f64) -> Option<f64> {
    // The weights below add up to e^mean, which a float cannot hold beyond 709. By 600, a probe
    // passes 99.9% of the time or more.
    if mean > 600.0 {
        return None;
    }
    // `weight` is Poisson(load; mean) without its factor e^-mean, since `exp` is not a const function.
    // Dividing by the sum of the weights puts that factor back.
    let (mut load, mut weight, mut total) = (0.0, 1.0, 1.0);
    // The chance that `load` probes have all missed a given bit of a lane.
    let mut clear = 1.0;
    let mut passing = 0.0;
    // Past the mean the weights fall, and the sum ends once they are below a float's precision.
    while load < mean || weight > total * 1e-18 {
        load += 1.0;
        weight *= mean / load;
        clear *= (lane_bits - 1.0) / lane_bits;
        total += weight;
        passing += weight * power(1.0 - clear, 8);
    }
    Some(passing / total)
}

impl<B: Block> Fill for Blocks<B> {
    fn cells(self) -> u64 {
        self.units() * Self::UNIT_BITS
    }

    #[inline(always)]
    fn cells_per_key(self) -> u64 {
        u64::from(self.probes) * Self::CELLS_PER_PROBE
    }

    fn ln_clear_per_key(self) -> f64 {
        f64::from(self.probes) * libm::log1p(-(Self::CELLS_PER_PROBE as f64) / self.cells() as f64)
    }

    fn rate_at(self, keys: u64) -> f64 {
        self.expected_rate(keys).min(1.0)
    }

    fn rate_of(self, words: impl Iterator<Item = u64>) -> f64 {
        power(dispatch!(|_| rate_of_blocks(B::LANE_BITS, words, self.units())), self.probes)
    }
}

impl<B: Block> Layout for Blocks<B> {
    const KIND: &'static KindInfo = &KindInfo {
        code: B::CODE,
        size: |_, capacity, rate| {
            let (rate, floor) = (rate.unwrap_or(DEFAULT_RATE), hash_floor(capacity));
            plan_above(floor, Promise { capacity, rate }, || Self::sized(capacity, rate, floor))
        },
        expected_rate: |plan| Self::of_plan(plan).rate_at(plan.capacity) + hash_floor(plan.capacity),
        ..KindInfo::named(B::NAME)
    };
    const UNIT_BITS: u64 = 8 * B::LANE_BITS as u64;
    const CELLS_PER_PROBE: u64 = 8;

    fn of(blocks: u64, probes: u32) -> Option<Self> {
        Self::new(blocks, probes)
    }

    #[inline(always)]
    fn units(self) -> u64 {
        self.blocks.into()
    }

    #[inline(always)]
    fn probes(self) -> u32 {
        self.probes
    }

    fn with_probes(self, probes: u32) -> Self {
        Self { probes, ..self }
    }

    /// An xorshift brings the leading bits down, and an odd multiplier spreads all of them up again.
    #[inline(always)]
    fn next(self, state: u64) -> u64 {
        (state ^ (state >> 32)).wrapping_mul(0xD134_2543_DE82_EF95)
    }

    fn cells_of(self, hash: u64) -> impl Iterator<Item = u64> + Clone {
        states(self, hash).flat_map(move |state| {
            let first = self.block(state) as u64 * Self::UNIT_BITS;
            let tops = (1..=8).map(move |lanes| first + lanes * u64::from(B::LANE_BITS) - 1);
            tops.zip(B::shifts(state).to_le_bytes()).map(|(top, depth)| top - u64::from(depth))
        })
    }

    #[inline(always)]
    fn prefetch(self, table: *const u8, hash: u64) {
        states(self, hash).for_each(|state| B::prefetch(table, self.block(state)));
    }

    #[inline(always)]
    fn test<S: Simd>(self, simd: S, table: &[u8], hash: u64) -> bool {
        let mut lacking = B::zeros(simd);
        for state in states(self, hash) {
            lacking = lacking | B::all(table)[self.block(state)].missing(simd, B::mask(simd, B::shifts(state)));
        }
        B::is_zero(simd, lacking)
    }

    #[inline(always)]
    fn contains(self, table: &[u8], hash: u64) -> bool {
        if self.probes == 1 {
            B::all(table)[self.block(hash)].passes(B::shifts(hash))
        } else {
            self.passes_all(table, hash)
        }
    }

    #[inline]
    fn probe_many(self, table: &[u8], hashes: &dyn Hashes, answers: &mut [bool]) {
        self.ask(table, hashes, answers);
    }
}

impl<B: Block> BitLayout for Blocks<B> {
    #[inline(always)]
    fn set<S: Simd>(self, simd: S, table: &mut [u8], hash: u64) -> bool {
        let mut lacking = B::zeros(simd);
        for state in states(self, hash) {
            lacking = lacking | B::all_mut(table)[self.block(state)].set(simd, B::mask(simd, B::shifts(state)));
        }
        !B::is_zero(simd, lacking)
    }

    #[inline(always)]
    fn insert(self, table: &mut [u8], hash: u64) -> bool {
        if self.probes == 1 {
            B::all_mut(table)[self.block(hash)].add(B::shifts(hash))
        } else {
            self.is_any_new(table, hash)
        }
    }

    #[inline]
    fn apply(self, region: &mut [u8], first: u64, states: &[u64]) {
        self.set_region(region, first, states);
    }

    #[inline]
    fn insert_many(self, table: &mut [u8], hashes: &dyn Hashes) {
        self.set_each(table, hashes, |_, _| ());
    }

    #[inline]
    fn insert_and_answer(self, table: &mut [u8], hashes: &dyn Hashes, answers: &mut [bool]) {
        self.set_each(table, hashes, |index, new| answers[index] = new);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::key::hash::mix;

    /// In the largest table, the states of one block differ only in their low half.
    #[test]
    fn lanes_are_independent_even_if_the_block_fixes_half_the_state() {
        fn check<B: Block>(members: u64) {
            let (one_block, mut hits, mut expected) = (Blocks::<B>::new(1, 1).unwrap(), 0.0, 0.0);
            for block in 0..400 {
                let state = |number: u64| (mix(block) << 32) | (mix((block << 32) + number) >> 32);
                let table = &mut [0; 64][..size_of::<B>()];
                (0..members).for_each(|member| _ = one_block.insert(table, state(member)));
                hits += (50..10_050).filter(|&stranger| one_block.contains(table, state(stranger))).count() as f64;
                expected += 10_000.0 * one_block.rate_of(Blocked::occupied(table));
            }
            assert!((hits - expected).abs() < 4.0 * libm::sqrt(expected), "{hits} against {expected}");
            // The bits were as spread as chance would have them.
            let by_chance = power(1.0 - power(1.0 - 1.0 / f64::from(B::LANE_BITS), members as u32), 8);
            assert!((expected / 4e6 / by_chance - 1.0).abs() < 0.06, "{expected} against {by_chance}");
        }
        check::<Line>(50);
        check::<crate::bloom::split::HalfLine>(25);
    }
}
