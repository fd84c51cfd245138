//! The classic Bloom filter (Bloom, 1970): `k` bits anywhere among `m`.
//!
//! One wide multiply of a 64-bit state by `m` gives a position in its high half and the next state
//! in its low half, so the positions are the hash's digits in base `m`. `m` is odd, so that the step
//! loses no bits. Double hashing modulo `m` has only `m²` sequences, which misses low rates in small
//! filters by 500 times.
//!
//! If a share `q` of the bits is set, a stranger passes with chance at most
//! `Π (q + (1 - q) i / m)` over `i < k`, the second term being the chance that a position repeats
//! an earlier one. For large `m` that is the textbook `q^k`: 9.6 bits per key at 1%, with `k = 7`.

#[cfg(feature = "alloc")]
mod filter;

use core::f64::consts::LN_2;

use fearless_simd::{Fallback, Simd};
#[cfg(feature = "alloc")]
pub use filter::ClassicBloomFilter;

use super::fill::{Fill, rate_of_scattered};
use super::guard::Promise;
use super::layout::{TOO_LARGE, plan_above};
use super::{BitLayout, Layout};
use crate::error::{Error, Result};
use crate::key::hash::reduce;
use crate::raw::simd::prefetch;
use crate::raw::{batch, first_where};
use crate::sizing::{DEFAULT_RATE, KindInfo, Plan, Settings, hash_floor};

/// As many as the blocked layout has at its limit: 256 GiB.
const MAX_BITS: u64 = 1 << 41;
/// Enough for any rate that a 64-bit hash allows.
const MAX_HASHES: u32 = 64;

/// The layout of [`ClassicBloomFilter`](crate::ClassicBloomFilter).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Classic {
    bits: u64,
    hashes: u32,
}

impl Classic {
    /// An even number of bits is rounded down.
    pub(crate) fn new(bits: u64, hashes: u32) -> Option<Self> {
        ((1..=MAX_BITS).contains(&bits) && (1..=MAX_HASHES).contains(&hashes))
            .then(|| Self { bits: (bits - 1) | 1, hashes })
    }

    /// The smallest layout that holds `keys` at `rate`, with the given number of hashes or the best.
    pub(crate) fn sized(keys: u64, rate: f64, hashes: Option<u32>) -> Option<Self> {
        let ideal = (-libm::log2(rate) as u32).clamp(1, MAX_HASHES - 1);
        let choices = hashes.map_or(ideal..=ideal + 1, |hashes| hashes..=hashes);
        let sized = |hashes| {
            Self::new(first_where(1..=MAX_BITS, |bits| Self { bits, hashes }.rate_at(keys) <= rate)? | 1, hashes)
        };
        choices.filter_map(sized).min_by_key(|layout| layout.bits)
    }

    fn size(settings: &Settings, capacity: u64, rate: Option<f64>) -> Result<Plan> {
        if let Some(bits) = settings.bits {
            return Self::size_outright(bits, settings);
        }
        let rate = rate.unwrap_or(DEFAULT_RATE);
        let floor = Self::floor(capacity, rate);
        plan_above(floor, Promise { capacity, rate }, || Self::sized(capacity, rate - floor, settings.hashes))
    }

    /// The plan of a table whose bits are given. Its promise is whatever rate follows from them.
    fn size_outright(bits: u64, settings: &Settings) -> Result<Plan> {
        // Each of capacity and hashes is best at `m ln 2` over the other.
        let best_for = |other: u64| (libm::round(bits as f64 * LN_2 / other as f64) as u64).max(1);
        let (capacity, hashes) = match (settings.capacity, settings.hashes) {
            (Some(capacity), hashes) => (capacity, hashes.unwrap_or(best_for(capacity).min(MAX_HASHES.into()) as u32)),
            (None, Some(hashes)) => (best_for(hashes.into()), hashes),
            (None, None) => {
                return Err(Error::InvalidArgument("the number of bits needs a number of hashes or a capacity"));
            }
        };
        let layout = Self::new(bits, hashes).ok_or(TOO_LARGE)?;
        let table_rate = layout.rate_at(capacity);
        match table_rate + Self::floor(capacity, table_rate) {
            rate if rate < 1.0 => Ok(layout.plan(Promise { capacity, rate })),
            _ => Err(Error::InvalidArgument("so few bits would let every key through")),
        }
    }

    /// The share of `rate` that the hash itself takes, and that the table must leave room for.
    ///
    /// A stranger whose hash is a member's times `m^j`, or the reverse, shares all but `j` of its
    /// bits and passes with chance `2^-j`. Summed over `j` both ways, that triples the usual floor.
    /// Where it adds under a hundredth to the rate it is left out, since that cannot be observed
    /// and any change of size would stop new shards from merging with stored ones.
    fn floor(keys: u64, rate: f64) -> f64 {
        let floor = hash_floor(keys);
        if 2.0 * floor > rate / 100.0 { 3.0 * floor } else { floor }
    }

    #[inline(always)]
    fn position(self, state: u64) -> u64 {
        reduce(state, self.bits)
    }
}

/// A word whose lowest bit is the bit at `position`.
#[inline(always)]
fn bit(table: &[u8], position: u64) -> u64 {
    u64::from_le_bytes(table.as_chunks().0[(position / 64) as usize]) >> (position % 64)
}

/// Sets a bit, and says whether it was clear.
#[inline(always)]
fn set_bit(table: &mut [u8], position: u64) -> bool {
    let bytes = &mut table.as_chunks_mut().0[(position / 64) as usize];
    let (word, bit) = (u64::from_le_bytes(*bytes), 1 << (position % 64));
    *bytes = (word | bit).to_le_bytes();
    word & bit == 0
}

impl Layout for Classic {
    const KIND: &'static KindInfo = &KindInfo {
        code: 2,
        takes_bits: true,
        size: Self::size,
        expected_rate: |plan| Self::of_plan(plan).rate_at(plan.capacity) + Self::floor(plan.capacity, plan.rate),
        ..KindInfo::named("classic")
    };
    const UNIT_BITS: u64 = 1;
    const CELLS_PER_PROBE: u64 = 1;

    fn of(bits: u64, hashes: u32) -> Option<Self> {
        Self::new(bits, hashes).filter(|layout| layout.bits == bits)
    }

    #[inline(always)]
    fn units(self) -> u64 {
        self.bits
    }

    #[inline(always)]
    fn probes(self) -> u32 {
        self.hashes
    }

    fn with_probes(self, probes: u32) -> Self {
        Self { hashes: probes, ..self }
    }

    /// The low half of the product whose high half is the position.
    #[inline(always)]
    fn next(self, state: u64) -> u64 {
        (u128::from(state) * u128::from(self.bits)) as u64
    }

    /// [`position`](Self::position) and [`next`](Layout::next) in one multiply.
    #[inline(always)]
    fn cells_of(self, mut state: u64) -> impl Iterator<Item = u64> + Clone {
        (0..self.hashes).map(
            #[inline(always)]
            move |_| {
                let product = u128::from(state) * u128::from(self.bits);
                state = product as u64;
                (product >> 64) as u64
            },
        )
    }

    #[inline(always)]
    fn prefetch(self, table: *const u8, hash: u64) {
        for position in self.cells_of(hash) {
            prefetch(table.wrapping_add((position / 8) as usize));
        }
    }

    #[inline(always)]
    fn test<S: Simd>(self, _: S, table: &[u8], hash: u64) -> bool {
        // An early exit would be mispredicted for half of all strangers at every step.
        let mut all = 1;
        for position in self.cells_of(hash) {
            all &= bit(table, position);
        }
        all != 0
    }

    // Single calls use no vectors, so they skip the dispatch.

    #[inline]
    fn contains(self, table: &[u8], hash: u64) -> bool {
        self.test(Fallback::new(), table, hash)
    }
}

impl BitLayout for Classic {
    #[inline(always)]
    fn set<S: Simd>(self, _: S, table: &mut [u8], hash: u64) -> bool {
        let mut new = false;
        for position in self.cells_of(hash) {
            new |= set_bit(table, position);
        }
        new
    }

    #[inline]
    fn apply(self, region: &mut [u8], first: u64, states: &[u64]) {
        let table = region.as_ptr().wrapping_sub((first / 8) as usize);
        let fetch = |state| prefetch(table.wrapping_add((self.position(state) / 8) as usize));
        batch::each(&states, usize::MAX, fetch, |_, state| _ = set_bit(region, self.position(state) - first));
    }

    #[inline]
    fn insert(self, table: &mut [u8], hash: u64) -> bool {
        self.set(Fallback::new(), table, hash)
    }
}

impl Fill for Classic {
    fn cells(self) -> u64 {
        self.bits
    }

    #[inline(always)]
    fn cells_per_key(self) -> u64 {
        self.hashes.into()
    }

    fn ln_clear_per_key(self) -> f64 {
        f64::from(self.hashes) * libm::log1p(-1.0 / self.bits as f64)
    }

    fn rate_at(self, keys: u64) -> f64 {
        if keys == 0 {
            return 0.0;
        }
        let set = -libm::expm1(keys as f64 * self.ln_clear_per_key());
        (0..self.hashes).map(|earlier| (set + (1.0 - set) * f64::from(earlier) / self.bits as f64).min(1.0)).product()
    }

    fn rate_of(self, words: impl Iterator<Item = u64>) -> f64 {
        rate_of_scattered(self, words)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bloom::{blocked::Blocked, states};
    use crate::key::hash::mix;

    /// Asserts that 64 equal stretches of `0..len`, and 64 residues, all get their share.
    fn assert_uniform(len: u64, position: impl Fn(u64) -> u64) {
        let (mut stretches, mut residues) = ([0; 64], [0; 64]);
        for position in (0..256_000).map(mix).map(position) {
            stretches[(position * 64 / len) as usize] += 1;
            residues[(position % 64) as usize] += 1;
        }
        // Each count has mean 4000 and standard deviation 63.
        assert!(stretches.iter().chain(&residues).all(|count| (3680..4320).contains(count)), "{len}");
    }

    #[test]
    fn positions_cover_tables_beyond_32_bits() {
        for bits in [(1 << 32) - 64, 1 << 32, (1 << 32) + 64, 1 << 34] {
            let classic = Classic::new(bits, 7).unwrap();
            let blocked = Blocked::new(bits.div_ceil(512), 2).unwrap();
            for probe in [0, 1, 6] {
                assert_uniform(bits, |hash| classic.cells_of(hash).nth(probe).unwrap());
            }
            for probe in [0, 1] {
                assert_uniform(blocked.units(), |hash| blocked.block(states(blocked, hash).nth(probe).unwrap()) as u64);
            }
        }
    }
}
