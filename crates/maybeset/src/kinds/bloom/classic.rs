//! The classic Bloom filter (Bloom, 1970): `k` bits anywhere among `m`.
//!
//! Positions are the leading bits of a 64-bit state that is stepped between them. Double hashing
//! modulo `m` has only `m²` sequences, which misses low rates in small filters by 500 times.
//!
//! If a share `q` of the bits is set, a stranger passes with chance at most
//! `Π (q + (1 - q) i / m)` over `i < k`, the second term being the chance that a position repeats
//! an earlier one. For large `m` that is the textbook `q^k`: 9.6 bits per key at 1%, with `k = 7`.

use fearless_simd::Simd;

use super::{BitLayout, Layout, insert_each, power, states};
use crate::Kind;
use crate::batch::{CHUNK, Done, Hashes, NEAR_BYTES, Part, pipeline};
use crate::key::hash::{GOLDEN, reduce, reduce_in_lanes};
use crate::plan::{Geometry, first_where};
use crate::simd::{dispatch, prefetch};

const MAX_BITS: u64 = 1 << 41;
const MAX_HASHES: u32 = 64;

/// The layout of [`ClassicBloomFilter`](crate::ClassicBloomFilter).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Classic {
    bits: u64,
    hashes: u32,
}

impl Classic {
    pub(crate) fn new(bits: u64, hashes: u32) -> Option<Self> {
        ((1..=MAX_BITS).contains(&bits) && (1..=MAX_HASHES).contains(&hashes)).then_some(Self { bits, hashes })
    }

    /// The smallest layout that holds `keys` at `rate`, with the given number of hashes or the best.
    pub(crate) fn sized(keys: u64, rate: f64, hashes: Option<u32>) -> Option<Self> {
        let ideal = (-libm::log2(rate) as u32).clamp(1, MAX_HASHES - 1);
        let choices = hashes.map_or(ideal..=ideal + 1, |hashes| hashes..=hashes);
        let sized =
            |hashes| Self::new(first_where(1..=MAX_BITS, |bits| Self { bits, hashes }.rate_at(keys) <= rate)?, hashes);
        choices.filter_map(sized).min_by_key(|layout| layout.bits)
    }

    #[inline(always)]
    fn position(self, state: u64) -> u64 {
        reduce(state, self.bits)
    }

    /// Writes each state's position, and steps the state.
    #[inline(always)]
    fn advance(self, states: &mut [u64], positions: &mut [u64]) {
        let pairs = states.iter_mut().zip(positions);
        match u32::try_from(self.bits) {
            Ok(bits) => {
                for (state, position) in pairs {
                    (*position, *state) = (reduce_in_lanes(*state, bits), Self::next(*state));
                }
            }
            Err(_) => {
                for (state, position) in pairs {
                    (*position, *state) = (self.position(*state), Self::next(*state));
                }
            }
        }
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

impl BitLayout for Classic {}

impl Layout for Classic {
    const KIND: Kind = Kind::Classic;
    const UNIT_BITS: u64 = 1;
    const CELLS_PER_PROBE: u64 = 1;

    fn geometry(self) -> Geometry {
        Geometry::Classic(self)
    }

    fn from_geometry(geometry: Geometry) -> Option<Self> {
        if let Geometry::Classic(layout) = geometry { Some(layout) } else { None }
    }

    #[inline(always)]
    fn units(self) -> u64 {
        self.bits
    }

    #[inline(always)]
    fn probes(self) -> u32 {
        self.hashes
    }

    /// A full-period congruential step, with a multiplier from Steele and Vigna's tables.
    #[inline(always)]
    fn next(state: u64) -> u64 {
        state.wrapping_mul(0xD134_2543_DE82_EF95).wrapping_add(GOLDEN)
    }

    fn apply(self, region: &mut [u8], first: u64, states: &[u64]) {
        for &state in states {
            set_bit(region, self.position(state) - first);
        }
    }

    #[inline(always)]
    fn prefetch(self, table: *const u8, hash: u64) {
        for state in states(self, hash) {
            prefetch(table.wrapping_add((self.position(state) / 8) as usize));
        }
    }

    #[inline(always)]
    fn test<S: Simd>(self, _: S, table: &[u8], hash: u64) -> bool {
        // An early exit would be mispredicted for half of all strangers at every step.
        let mut all = 1;
        for position in states(self, hash).map(|state| self.position(state)) {
            all &= bit(table, position);
        }
        all != 0
    }

    #[inline(always)]
    fn set<S: Simd>(self, _: S, table: &mut [u8], hash: u64) -> bool {
        let mut new = false;
        for state in states(self, hash) {
            new |= set_bit(table, self.position(state));
        }
        new
    }

    /// Goes through a stretch of keys two probes at a time, dropping the keys that have failed. Each
    /// round halves the strangers twice, with no branch to mispredict.
    fn contains_many(self, table: &[u8], hashes: &dyn Hashes, answers: &mut [bool]) {
        const STRETCH: usize = 256;
        let (mut states, mut positions, mut keys) = ([0; STRETCH], [[0; STRETCH]; 2], [0u8; STRETCH]);
        dispatch!(_ => for (stretch, answers) in answers.chunks_mut(STRETCH).enumerate() {
            let mut left = answers.len();
            hashes.fill(stretch * STRETCH, &mut states[..left]);
            keys.iter_mut().zip(0..=u8::MAX).for_each(|(key, index)| *key = index);
            for probe in (0..self.hashes).step_by(2) {
                let second = usize::from(probe + 1 < self.hashes);
                for positions in &mut positions[..=second] {
                    self.advance(&mut states[..left], positions);
                }
                let (first, second) = (&positions[0], &positions[second]);
                let fetch = |index: usize| [first, second].map(|column| prefetch(table.as_ptr().wrapping_add((column[index] / 8) as usize)));
                let (live, far) = (core::mem::take(&mut left).min(STRETCH), table.len() > NEAR_BYTES);
                (0..if far { live.min(32) } else { 0 }).for_each(|index| _ = fetch(index));
                for index in 0..live {
                    if far && index + 32 < live {
                        fetch(index + 32);
                    }
                    (states[left % STRETCH], keys[left % STRETCH]) = (states[index], keys[index]);
                    left += (bit(table, first[index]) & bit(table, second[index]) & 1) as usize;
                }
            }
            answers.fill(false);
            keys[..left].iter().for_each(|&key| answers[usize::from(key)] = true);
        });
    }

    /// Makes one probe for a whole chunk of keys, then the next, so that the positions vectorise.
    fn insert_many(self, table: &mut [u8], hashes: &dyn Hashes) {
        let (start, rounds, whole) = (table.as_ptr(), self.hashes as usize, hashes.count() / CHUNK * CHUNK);
        let (mut states, mut next_key, mut round) = ([0; CHUNK], 0, 0);
        // Stretches keep the count of probes within a 32-bit `usize`.
        for stretch in (0..whole).step_by(1 << 24) {
            let Ok(()) = dispatch!(_ => pipeline(
                (whole - stretch).min(1 << 24) * rounds,
                table.len(),
                #[inline(always)]
                |_, [positions]| {
                    if round == 0 {
                        hashes.fill(next_key, &mut states);
                        (next_key, round) = (next_key + CHUNK, rounds);
                    }
                    self.advance(&mut states, positions);
                    round -= 1;
                },
                #[inline(always)]
                |[positions], index| prefetch(start.wrapping_add((positions[index] / 8) as usize)),
                #[inline(always)]
                |_, [positions], ahead| -> Done {
                    let table = &mut *table;
                    ahead.each(CHUNK, #[inline(always)] move |index| _ = set_bit(table, positions[index]));
                    Ok(())
                },
            ));
        }
        insert_each(self, table, &Part(hashes, whole..hashes.count()));
    }

    fn rate_at(self, keys: u64) -> f64 {
        if keys == 0 {
            return 0.0;
        }
        let set = -libm::expm1(keys as f64 * self.ln_clear_per_key());
        (0..self.hashes).map(|earlier| (set + (1.0 - set) * f64::from(earlier) / self.bits as f64).min(1.0)).product()
    }

    fn current_rate(self, table: &[u8]) -> f64 {
        power(self.cells_set(table).min(self.bits) as f64 / self.bits as f64, self.hashes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::key::hash::mix;
    use crate::kinds::bloom::blocked::Blocked;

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
                assert_uniform(bits, |hash| classic.position(states(classic, hash).nth(probe).unwrap()));
            }
            for probe in [0, 1] {
                assert_uniform(blocked.units(), |hash| blocked.block(states(blocked, hash).nth(probe).unwrap()) as u64);
            }
        }
    }
}
