//! The binary fuse filter (Graf and Lemire, 2022), which is built once from all its keys.
//!
//! ```text
//! cells:  | segment | segment | segment | segment | ... |     each cell is one fingerprint wide
//! a key:              ^          ^             ^              one cell in each of three segments in a row
//! ```
//!
//! A key is present if its three cells XOR to its fingerprint, which a stranger's do with chance `2^-f`. Building
//! solves those equations by [peeling](peel), which takes about 1.125 cells for each key.
//!
//! Large sets are cut into *shards* of one to two million keys, by their hashes' leading bits. Each shard is solved
//! alone, in the caches, and tries again with another multiplier if it has been unlucky.

#[cfg(feature = "alloc")]
mod build;
#[cfg(feature = "alloc")]
mod filter;
mod header;
#[cfg(feature = "alloc")]
mod peel;
mod query;
#[cfg(feature = "alloc")]
mod table;

#[cfg(feature = "alloc")]
pub(crate) use build::{Assembly, freeze};
#[cfg(feature = "alloc")]
pub use filter::FrozenFilter;
pub(crate) use header::FrozenHeader;
#[cfg(feature = "alloc")]
pub(crate) use table::REBUILD;

use crate::error::{Error, Result};
use crate::raw::read_word;
use crate::sizing::{DEFAULT_RATE, KindInfo, Plan, Settings, Shape, hash_floor, too_low};

const FINGERPRINT_BITS: core::ops::RangeInclusive<u32> = 1..=48;
/// Longer segments would save under 1%, and the part of a shard that is being peeled would leave the L2 cache.
const SEGMENT_BITS: core::ops::RangeInclusive<u32> = 3..=12;
/// The fewest keys in a shard, on average, where there are several. Each costs two segments more.
const SHARD_KEYS: u64 = 1 << 20;
const MOST_KEYS: u64 = 1 << 36;

const KIND: &KindInfo = &KindInfo {
    code: 9,
    size,
    expected_rate: |plan| rate_of(plan.fingerprint_bits().unwrap_or(0), plan.capacity),
    ..KindInfo::named("frozen")
};

fn rate_of(fingerprint_bits: u32, keys: u64) -> f64 {
    libm::scalbn(1.0, -(fingerprint_bits as i32)) + hash_floor(keys)
}

fn size(_: &Settings, keys: u64, rate: Option<f64>) -> Result<Plan> {
    let rate = rate.unwrap_or(DEFAULT_RATE);
    let layout = Layout::for_keys(keys, rate)?;
    // Each shard's size is rounded up by itself, so this is a bound.
    let spare = u64::from(layout.shards > 1) << layout.segment_bits;
    let starts = layout.starts_for(keys.div_ceil(layout.shards.into())) + spare;
    let bytes = u64::from(layout.shards) * (layout.shard_bytes(starts) + size_of::<Record>() as u64);
    Ok(layout.plan(keys, rate, bytes))
}

/// What all the shards of a filter have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Layout {
    /// A power of two, or 0 if there are no keys.
    shards: u32,
    segment_bits: u32,
    fingerprint_bits: u32,
}

/// A [`Shard`] as it is stored.
type Record = [u8; 16];

/// Where one shard's cells are, and how its keys pick theirs.
#[derive(Clone, Copy)]
struct Shard {
    /// The byte of the table at which its cells begin.
    offset: u64,
    /// The cells that can be a key's first: all but the last two segments.
    starts: u32,
    /// It is odd, and takes a key's hash to its *state*, from which all else follows.
    multiplier: u32,
}

impl Shard {
    #[inline(always)]
    fn decode(record: &Record) -> Self {
        let [offset, rest] = bytemuck::cast::<_, [u64; 2]>(*record).map(u64::from_le);
        Self { offset, starts: rest as u32, multiplier: (rest >> 32) as u32 }
    }

    fn encode(self) -> Record {
        bytemuck::cast([self.offset, u64::from(self.starts) | u64::from(self.multiplier) << 32].map(u64::to_le))
    }
}

impl Layout {
    /// The smallest layout for so many distinct keys.
    fn for_keys(keys: u64, rate: f64) -> Result<Self> {
        if keys > MOST_KEYS {
            return Err(Error::TooLarge { limit: "2^36 keys, about 68 billion" });
        }
        // The floor must not cost a whole bit where the rate is a power of two, as 50% is.
        let fingerprint_bits = FINGERPRINT_BITS.into_iter().find(|&bits| rate_of(bits, keys) <= rate * (1.0 + 1e-6));
        let fingerprint_bits = fingerprint_bits.ok_or_else(|| too_low(rate_of(*FINGERPRINT_BITS.end(), keys)))?;
        let shards = if keys == 0 { 0 } else { 1 << (keys / SHARD_KEYS).max(1).ilog2() };
        let each = keys / u64::from(shards).max(1);
        // Two keys with the same three cells cannot be peeled. Segments this long leave that to one try in nine.
        let layouts = SEGMENT_BITS.filter(|&bits| 1 << (2 * bits) >= 4 * each);
        let layouts = layouts.map(|segment_bits| Self { shards, segment_bits, fingerprint_bits });
        let smallest = layouts.min_by_key(|layout| layout.shard_bytes(layout.starts_for(each)));
        Ok(smallest.expect("the longest segments suit any shard"))
    }

    fn segment(self) -> u64 {
        1 << self.segment_bits
    }

    /// The [`Shard::starts`] for so many keys. Peeling works up to 0.918 keys to the cell in endless segments,
    /// and the shorter they are, the more room chance needs.
    fn starts_for(self, keys: u64) -> u64 {
        let (load, segment) = (0.918 - 1.85 / libm::sqrt(self.segment() as f64), self.segment());
        let comfortable = ((keys as f64 / load) as u64 + 1).next_multiple_of(segment);
        // From a million keys on, rounding must not take a 30-bit filter past 34 bits. That can cost another try.
        if keys < 1_000_000 { comfortable } else { comfortable.min((keys * 1133 / 1000 / segment - 2) * segment) }
    }

    /// Whole words, and a spare one so that reading the last cell stays inside the shard.
    fn shard_bytes(self, starts: u64) -> u64 {
        ((starts + 2 * self.segment()) * u64::from(self.fingerprint_bits)).div_ceil(64) * 8 + 8
    }

    fn plan(self, keys: u64, rate: f64, bytes: u64) -> Plan {
        Plan::unlimited(KIND, Shape::Fingerprints { bits: self.fingerprint_bits }, bytes, keys.max(1), rate)
    }

    #[inline(always)]
    fn shard_of(self, hash: u64) -> usize {
        (((hash >> 32) * u64::from(self.shards)) >> 32) as usize
    }

    /// The three cells of a state.
    #[inline(always)]
    fn cells(self, starts: u32, state: u64) -> [u64; 3] {
        let (first, segment) = (((state >> 32) * u64::from(starts)) >> 32, self.segment());
        let later = |segments: u64, shift: u32| (first + segments * segment) ^ ((state >> shift) & (segment - 1));
        [first, later(1, 16), later(2, 28)]
    }

    /// It depends on every bit of the state, since keys that share their cells may differ in any of the others.
    #[inline(always)]
    fn fingerprint(self, state: u64) -> u64 {
        state.wrapping_mul(0xD134_2543_DE82_EF95) >> (64 - self.fingerprint_bits)
    }

    #[inline(always)]
    fn mask(self) -> u64 {
        (1 << self.fingerprint_bits) - 1
    }

    /// The XOR of the cells that begin at these bits.
    #[inline(always)]
    fn sum(self, cells: &[u8], [a, b, c]: [u64; 3]) -> u64 {
        let cell = |bit: u64| read_word(cells, (bit / 8) as usize) >> (bit % 8);
        (cell(a) ^ cell(b) ^ cell(c)) & self.mask()
    }

    /// The bit of its shard at which a cell begins.
    #[inline(always)]
    fn bit_of(self, cell: u64) -> u64 {
        u64::from(cell as u32) * u64::from(self.fingerprint_bits)
    }
}
