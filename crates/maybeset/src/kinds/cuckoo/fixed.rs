//! The scheme of a cuckoo filter of fixed size.
//!
//! The hash's leading bits pick the first bucket and its low 32 bits the fingerprint, which is the
//! slot's value. The other bucket is `(r(fingerprint) - bucket) mod m`, its own inverse for any
//! `m`, so the table needs no rounding to a power of two.
//!
//! A stranger matches one stored key with chance at most `2 / m / (2^f - 1)`. At the 95% load that
//! we size for, the rate is therefore `7.6 / (2^f - 1)`, for `f / 0.95` bits per key.

use super::codec::Packing;
use super::{Entry, SLOTS, Scheme};
use crate::Kind;
use crate::key::hash::reduce_in_lanes;
use crate::plan::Geometry;

pub(crate) const FINGERPRINT_BITS: core::ops::RangeInclusive<u32> = 8..=32;

/// Keys per five buckets, of 20 slots.
const KEYS_PER_FIVE: u64 = 19;

/// The scheme of [`CuckooFilter`](crate::CuckooFilter).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fixed {
    buckets: u32,
    /// The number of fingerprints, since 0 means an empty slot.
    fingerprints: u32,
    packing: Packing,
}

impl Fixed {
    pub(crate) fn new(buckets: u64, fingerprint_bits: u32, semi_sorted: bool) -> Option<Self> {
        let buckets = u32::try_from(buckets).ok().filter(|&buckets| buckets > 0)?;
        FINGERPRINT_BITS.contains(&fingerprint_bits).then(|| Self {
            buckets,
            fingerprints: u32::MAX >> (32 - fingerprint_bits),
            packing: Packing::new(fingerprint_bits, semi_sorted),
        })
    }

    /// The smallest table that takes `keys`.
    pub(crate) fn sized(keys: u64, fingerprint_bits: u32, semi_sorted: bool) -> Option<Self> {
        Self::new(keys.checked_mul(5)?.div_ceil(KEYS_PER_FIVE), fingerprint_bits, semi_sorted)
    }

    /// A bound on the rate with this many entries.
    pub(crate) fn rate_at(self, entries: u64) -> f64 {
        2.0 * entries as f64 / f64::from(self.buckets) / f64::from(self.fingerprints)
    }
}

impl Scheme for Fixed {
    const KIND: Kind = Kind::Cuckoo;
    const NESTED: bool = false;

    fn geometry(self) -> Geometry {
        Geometry::Fixed(self)
    }

    fn from_geometry(geometry: Geometry) -> Option<Self> {
        if let Geometry::Fixed(scheme) = geometry { Some(scheme) } else { None }
    }

    #[inline(always)]
    fn buckets(self) -> u64 {
        self.buckets.into()
    }

    #[inline(always)]
    fn packing(self) -> Packing {
        self.packing
    }

    fn capacity(self) -> u64 {
        self.buckets() * SLOTS as u64
    }

    #[inline(always)]
    fn is_value(self, value: u64) -> bool {
        (1..=self.fingerprints.into()).contains(&value)
    }

    #[inline(always)]
    fn locate(self, hash: u64) -> Entry {
        Entry {
            bucket: reduce_in_lanes(hash, self.buckets),
            value: 1 + ((u64::from(hash as u32) * u64::from(self.fingerprints)) >> 32),
        }
    }

    #[inline(always)]
    fn other(self, Entry { bucket, value }: Entry) -> Entry {
        // One multiply alone would space the offsets evenly, and fill the table with short cycles.
        let product = u64::from(value as u32) * 0x9E37_79B1;
        let scrambled = u64::from((product ^ (product >> 16)) as u32) * 0x85EB_CA6B;
        let offset = (u64::from(scrambled as u32) * self.buckets()) >> 32;
        let wraps = if (offset as i64) < bucket as i64 { self.buckets() } else { 0 };
        Entry { bucket: offset + wraps - bucket, value }
    }
}
