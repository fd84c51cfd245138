//! The scheme of a cuckoo filter of fixed size.
//!
//! The hash's leading bits pick the first bucket and its low 32 bits the fingerprint, which is the
//! slot's value. The other bucket is `(r(fingerprint) - bucket) mod m`, its own inverse for any
//! `m`, so the table needs no rounding to a power of two.
//!
//! A stranger matches one stored key with chance at most `2 / m / (2^f - 1)`. At the 95% load that
//! we size for, the rate is therefore `7.6 / (2^f - 1)`, for `f / 0.95` bits per key.

#[cfg(feature = "alloc")]
mod filter;

#[cfg(feature = "alloc")]
pub use filter::CuckooFilter;

use super::codec::Packing;
#[cfg(feature = "alloc")]
use super::{Cuckoo, Resize};
use super::{Entry, SLOTS, Scheme, evicting};
use crate::error::{Error, Result};
use crate::key::hash::reduce_in_lanes;
use crate::sizing::{DEFAULT_RATE, KindInfo, Plan, Settings, hash_floor, too_low};

const FINGERPRINT_BITS: core::ops::RangeInclusive<u32> = 8..=32;

/// Keys per five buckets, of 20 slots. Tables jam at 98%, and searches grow long well before that.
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

    /// The plan with the narrowest fingerprints that keep the rate, of the `allowed` widths or the one given.
    pub(super) fn size(
        settings: &Settings,
        capacity: u64,
        asked: Option<f64>,
        allowed: fn(u32) -> bool,
    ) -> Result<Plan> {
        let given = settings.fingerprint_bits;
        let (buckets, mut best) = (capacity.saturating_mul(5).div_ceil(KEYS_PER_FIVE), 1.0);
        for bits in FINGERPRINT_BITS.filter(|&bits| given.map_or(allowed(bits), |given| given == bits)) {
            let scheme = Self::new(buckets, bits, settings.semi_sorted);
            let scheme = scheme.ok_or(Error::TooLarge { limit: "2^32 buckets, about 16 billion keys" })?;
            best = scheme.rate_at(capacity) + hash_floor(capacity);
            let rate = asked.unwrap_or(if given.is_some() { best } else { DEFAULT_RATE });
            if best <= rate {
                return Ok(evicting(scheme.plan(capacity, rate), settings));
            }
        }
        Err(too_low(best))
    }

    /// A bound on the rate with this many entries.
    pub(crate) fn rate_at(self, entries: u64) -> f64 {
        2.0 * entries as f64 / f64::from(self.buckets) / f64::from(self.fingerprints)
    }
}

impl Scheme for Fixed {
    const KIND: &'static KindInfo = &KindInfo {
        code: 4,
        removes: true,
        takes_fingerprints: true,
        evicts: true,
        size: |settings, capacity, rate| Self::size(settings, capacity, rate, |_| true),
        expected_rate: |plan| Self::of_plan(plan).rate_at(plan.capacity) + hash_floor(plan.capacity),
        ..KindInfo::named("cuckoo")
    };
    const NESTED: bool = false;

    fn of(buckets: u64, fingerprint_bits: u32, semi_sorted: bool) -> Option<Self> {
        Self::new(buckets, fingerprint_bits, semi_sorted)
    }

    fn most_keys(self, capacity: u64) -> Option<u64> {
        (capacity <= self.buckets() * SLOTS as u64).then_some(capacity)
    }

    #[inline(always)]
    fn buckets(self) -> u64 {
        self.buckets.into()
    }

    #[inline(always)]
    fn packing(self) -> Packing {
        self.packing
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
        Entry { bucket: other_bucket(self.buckets(), bucket, value), value }
    }
}

/// The other bucket of a fingerprint, of which the low 32 bits count.
#[inline(always)]
pub(super) fn other_bucket(buckets: u64, bucket: u64, fingerprint: u64) -> u64 {
    // One multiply alone would space the offsets evenly, and fill the table with short cycles.
    let product = u64::from(fingerprint as u32) * 0x9E37_79B1;
    let scrambled = u64::from((product ^ (product >> 16)) as u32) * 0x85EB_CA6B;
    let offset = (u64::from(scrambled as u32) * buckets) >> 32;
    // `(offset - bucket) mod m`, without a division. The comparison is signed since AVX2 has no other.
    let wraps = if (offset as i64) < bucket as i64 { buckets } else { 0 };
    offset + wraps - bucket
}

#[cfg(feature = "alloc")]
impl Resize for Fixed {
    type Bytes = crate::raw::Buffer;

    #[inline(always)]
    fn room(table: &Cuckoo<Self>) -> u64 {
        table.plan.capacity.saturating_sub(table.counts.len)
    }

    fn grow(table: &mut Cuckoo<Self>) -> Result<()> {
        Err(Error::Full { capacity: table.plan.capacity })
    }

    #[inline]
    fn check_like(table: &Cuckoo<Self>, other: &Cuckoo<Self>) -> Result<()> {
        let bits = |table: &Cuckoo<Self>| u64::from(table.scheme.packing().value_bits());
        Error::unless_same("number of buckets", table.scheme.buckets(), other.scheme.buckets())?;
        Error::unless_same("fingerprint width", bits(table), bits(other))
    }

    #[inline]
    fn merged(table: &Cuckoo<Self>, other: &Cuckoo<Self>, _: f64) -> Result<Cuckoo<Self>> {
        if table.counts.len.saturating_add(other.counts.len) > table.plan.capacity {
            return Err(Error::Full { capacity: table.plan.capacity });
        }
        let mut merged = table.try_clone()?;
        merged.absorb(other, |entry| entry)?;
        Ok(merged)
    }

    fn current_rate(table: &Cuckoo<Self>) -> f64 {
        table.scheme.rate_at(table.counts.entries)
    }
}
