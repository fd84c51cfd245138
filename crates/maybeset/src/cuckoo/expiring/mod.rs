//! A cuckoo filter that forgets each key some time after its last insert.
//!
//! ```text
//! slot:  | fingerprint | stamp |       the stamp is 1 + (slice mod 15), and 0 in an empty slot
//! ```
//!
//! Time is cut into *slices* of an eighth of the window. An entry is live during its own slice and the eight
//! after it, so for between one window and nine eighths of one. After that it counts as an empty slot. A sweep
//! that moves with the inserts clears it before its stamp comes round again.
//!
//! No entry outlives the window, so a table never has to be resized. When it is full, or has become far too
//! large, a new *generation* of the right size takes the inserts, and the old one is dropped once its last
//! entry has expired. A steady stream has one generation.
//!
//! **The rate.** A full generation with `f` fingerprint bits adds `7.44 / 2^f`. The first gets a quarter of the
//! promise, and one that joins `n` others gets `1 / (n + 2)^2` of what they have left. However many there are, that
//! comes to half the promise at most, and the other half lets two filters merge.

#[cfg(feature = "alloc")]
mod filter;
#[cfg(feature = "alloc")]
mod generation;
mod header;
mod ledger;
#[cfg(feature = "alloc")]
mod merge;
#[cfg(feature = "alloc")]
mod table;

#[cfg(feature = "alloc")]
pub use filter::ExpiringFilter;
#[cfg(feature = "alloc")]
pub(crate) use filter::{nanoseconds, saturating_nanoseconds};
pub(crate) use header::ExpiringHeader;

use super::codec::{Codec, Packing};
use super::fixed::other_bucket;
use super::query::Query;
use super::{Entry, SLOTS, Scheme};
use crate::error::{Error, Result};
use crate::key::hash::reduce_in_lanes;
use crate::raw::overflow::Records;
use crate::sizing::{DEFAULT_RATE, KindInfo, Plan, Settings, hash_floor, too_low};

/// The slices in a window.
const SLICES: u64 = 8;
const STAMP_BITS: u32 = 4;
/// The stamps that there are, beside the 0 of an empty slot.
const STAMPS: u64 = (1 << STAMP_BITS) - 1;
const FINGERPRINT_BITS: core::ops::RangeInclusive<u32> = 8..=53;

/// The sweep takes this many buckets at a time, so every table has a multiple of it.
const STRIDE: u64 = 32;
/// The percentage of the slots that live entries may fill, and that which a stream at full capacity does fill.
const MOST_LOAD: u64 = 93;
const USUAL_LOAD: u64 = 87;
/// The promise must leave this many times the rate of the widest generation, which lasts through any growth.
const LEAST_HEADROOM: f64 = 1000.0;

const TOO_LARGE: Error = Error::TooLarge { limit: "2^32 buckets, about 13 billion keys in a window" };

/// The scheme of one generation, at some time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamped {
    buckets: u32,
    packing: Packing,
    /// Bit `s` says whether stamp `s` is live.
    live: u16,
}

impl Stamped {
    /// The buckets for a steady stream of so many keys to the window.
    fn buckets_for(keys: u64) -> u64 {
        let slots = keys.saturating_mul((SLICES + 1) * 100).div_ceil(SLICES * USUAL_LOAD);
        slots.div_ceil(SLOTS as u64).max(1).next_multiple_of(STRIDE)
    }

    /// The rate of a full generation that has fingerprints of so many bits.
    fn full_rate_of(fingerprint_bits: u32) -> f64 {
        libm::scalbn((2 * SLOTS as u64 * MOST_LOAD) as f64 / 100.0, -(fingerprint_bits as i32))
    }

    /// The scheme of a generation that joins so many `others`, which have left `spare` of the promise.
    fn joining(others: usize, spare: f64, buckets: u64) -> Result<Self> {
        let share = spare / ((others + 2) * (others + 2)) as f64;
        let bits = FINGERPRINT_BITS.into_iter().find(|&bits| Self::full_rate_of(bits) <= share);
        let bits = bits.unwrap_or(*FINGERPRINT_BITS.end());
        if Self::full_rate_of(bits) > spare {
            return Err(Error::TooLarge { limit: "the number of tables that fit within its false-positive rate" });
        }
        Self::of(buckets, bits + STAMP_BITS, false).ok_or(TOO_LARGE)
    }

    /// The plan of the first generation.
    fn first_plan(capacity: u64, rate: f64, window: u64) -> Result<Plan> {
        let best = LEAST_HEADROOM * Self::full_rate_of(*FINGERPRINT_BITS.end());
        if rate < best {
            return Err(too_low(best));
        }
        Ok(Plan { window, ..Self::joining(0, rate, Self::buckets_for(capacity))?.plan(capacity, rate) })
    }

    fn size(settings: &Settings, capacity: u64, rate: Option<f64>) -> Result<Plan> {
        let window = settings.window.map_or(0, |window| window.as_nanos() as u64);
        Self::first_plan(capacity, rate.unwrap_or(DEFAULT_RATE), window)
    }

    fn fingerprint_bits(self) -> u32 {
        self.packing.value_bits() - STAMP_BITS
    }

    fn full_rate(self) -> f64 {
        Self::full_rate_of(self.fingerprint_bits())
    }

    /// The most live entries that it takes.
    fn most_entries(self) -> u64 {
        self.buckets() * SLOTS as u64 * MOST_LOAD / 100
    }

    /// A bound on the rate with so many live entries.
    fn rate_at(self, entries: u64) -> f64 {
        libm::scalbn(2.0 * entries as f64 / f64::from(self.buckets), -(self.fingerprint_bits() as i32))
    }

    #[inline(always)]
    fn is_live(self, value: u64) -> bool {
        self.live >> (value & STAMPS) & 1 != 0
    }

    /// A table of this scheme, to ask it.
    #[inline(always)]
    fn query(self, table: &[u8]) -> Query<'_, Self, Records<'static>> {
        Query { scheme: self, table, overflow: &Records::NONE }
    }
}

impl Scheme for Stamped {
    const KIND: &'static KindInfo = &KindInfo {
        code: 8,
        grows: true,
        expires: true,
        size: Self::size,
        expected_rate: |plan| {
            Self::of_plan(plan).rate_at(plan.capacity + plan.capacity / SLICES) + hash_floor(plan.capacity)
        },
        ..KindInfo::named("expiring")
    };
    const NESTED: bool = false;
    const FIXED: bool = false;

    fn of(buckets: u64, value_bits: u32, semi_sorted: bool) -> Option<Self> {
        let buckets = u32::try_from(buckets).ok().filter(|_| buckets > 0 && buckets.is_multiple_of(STRIDE))?;
        let is_allowed = !semi_sorted && FINGERPRINT_BITS.contains(&value_bits.checked_sub(STAMP_BITS)?);
        is_allowed.then(|| Self { buckets, packing: Packing::new(value_bits, false), live: 0 })
    }

    fn most_keys(self, _: u64) -> Option<u64> {
        Some(self.most_entries())
    }

    #[inline(always)]
    fn buckets(self) -> u64 {
        self.buckets.into()
    }

    #[inline(always)]
    fn packing(self) -> Packing {
        self.packing
    }

    fn is_value(self, value: u64) -> bool {
        value & STAMPS != 0
    }

    /// The entry has no stamp yet.
    #[inline(always)]
    fn locate(self, hash: u64) -> Entry {
        let fingerprint = hash & ((1 << self.fingerprint_bits()) - 1);
        Entry { bucket: reduce_in_lanes(hash, self.buckets), value: fingerprint << STAMP_BITS }
    }

    #[inline(always)]
    fn other(self, Entry { bucket, value }: Entry) -> Entry {
        Entry { bucket: other_bucket(self.buckets(), bucket, value >> STAMP_BITS), value }
    }

    #[inline(always)]
    fn hits<const N: usize, const WIDTH: u32, const SORTED: bool>(
        self,
        codec: Codec<N, WIDTH, SORTED>,
        words: [u64; N],
        value: u64,
    ) -> u64 {
        // Where the fingerprints are equal, the difference is the stamp. Any other shifts every live bit out.
        let live_bit = |difference: u64| if difference < 64 { u64::from(self.live) >> difference } else { 0 };
        codec.values(words).into_iter().fold(0, |hits, slot| hits | live_bit(slot ^ value)) & 1
    }
}

/// The length of a slice.
pub(crate) fn tick_of(window: core::time::Duration) -> core::time::Duration {
    core::time::Duration::from_nanos((window.as_nanos() as u64).div_ceil(SLICES))
}

/// The slice that a time lies in, where both it and the window are in nanoseconds.
#[inline(always)]
fn slice_of(time: u64, window: u64) -> u64 {
    time / window.div_ceil(SLICES)
}

#[inline(always)]
fn stamp_of(slice: u64) -> u64 {
    1 + slice % STAMPS
}

/// The earliest slice whose entries are still live during this one.
#[inline(always)]
fn first_live(slice: u64) -> u64 {
    slice.saturating_sub(SLICES)
}

/// One bit for the stamp of each slice from `first` to `last`, which are fewer than 16.
#[inline(always)]
fn stamps_of(first: u64, last: u64) -> u16 {
    let run = ((1u32 << (last + 1).saturating_sub(first)) - 1) << (first % STAMPS);
    ((run | run >> STAMPS) << 1) as u16
}
