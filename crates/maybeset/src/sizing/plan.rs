//! A table's size and promise.

use core::time::Duration;

use super::KindInfo;
use crate::error::{Error, Result};

/// A filter's size and promise. Making one allocates nothing.
///
/// ```
/// use maybeset::{Kind, Plan};
///
/// let plan = Plan::new(Kind::Classic, 1_000_000, 0.01)?;
/// assert_eq!(plan.hashes(), Some(7));
/// assert!(plan.bits_per_key() < 9.6);
/// # Ok::<(), maybeset::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plan {
    pub(crate) kind: &'static KindInfo,
    pub(crate) shape: Shape,
    pub(crate) bytes: u64,
    pub(crate) capacity: u64,
    pub(crate) rate: f64,
    pub(crate) eviction_limit: u32,
    pub(crate) memory_limit: Option<u64>,
    /// In nanoseconds, or 0 if it has none.
    pub(crate) window: u64,
}

/// A table's dimensions. Files store these integers, so they are never worked out from a rate again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Cells { cells: u64, per_key: u32 },
    Buckets { buckets: u64, value_bits: u32, semi_sorted: bool },
    Fingerprints { bits: u32 },
}

impl Plan {
    /// A plan with no limits.
    pub(crate) const fn unlimited(kind: &'static KindInfo, shape: Shape, bytes: u64, capacity: u64, rate: f64) -> Self {
        Self { kind, shape, bytes, capacity, rate, eviction_limit: 0, memory_limit: None, window: 0 }
    }

    /// The keys that it holds at its rate. For a growing filter, the keys that fit before it doubles.
    pub fn capacity(&self) -> u64 {
        self.capacity
    }

    /// The promised false-positive rate.
    pub fn rate(&self) -> f64 {
        self.rate
    }

    /// The rate to expect at full capacity, which rounding can put well under the promise.
    pub fn expected_rate(&self) -> f64 {
        (self.kind.expected_rate)(self).min(1.0)
    }

    /// The bytes in the table.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// The table's bits for each key of its capacity.
    pub fn bits_per_key(&self) -> f64 {
        self.bytes as f64 * 8.0 / self.capacity.max(1) as f64
    }

    /// For a Bloom kind, the bits or counters in the table: the textbook's `m`.
    pub fn cells(&self) -> Option<u64> {
        if let Shape::Cells { cells, .. } = self.shape { Some(cells) } else { None }
    }

    /// For a Bloom kind, the bits or counters that a key sets: the textbook's `k`.
    pub fn hashes(&self) -> Option<u32> {
        if let Shape::Cells { per_key, .. } = self.shape { Some(per_key) } else { None }
    }

    /// For a cuckoo kind, the buckets, which have four slots each.
    pub fn buckets(&self) -> Option<u64> {
        if let Shape::Buckets { buckets, .. } = self.shape { Some(buckets) } else { None }
    }

    /// For a cuckoo kind, the bits in a slot's value, and for a frozen filter, those in a cell.
    pub fn fingerprint_bits(&self) -> Option<u32> {
        match self.shape {
            Shape::Buckets { value_bits: bits, .. } | Shape::Fingerprints { bits } => Some(bits),
            Shape::Cells { .. } => None,
        }
    }

    /// Whether a cuckoo filter's buckets are semi-sorted.
    pub fn is_semi_sorted(&self) -> bool {
        matches!(self.shape, Shape::Buckets { semi_sorted: true, .. })
    }

    /// For an expiring filter, how long a key is certain to be remembered.
    pub fn window(&self) -> Option<Duration> {
        (self.window > 0).then(|| Duration::from_nanos(self.window))
    }

    /// The most bytes that the filter may come to, if it was given a limit.
    pub fn memory_limit(&self) -> Option<u64> {
        self.memory_limit
    }

    /// Fails if this many bytes would pass the caller's limit.
    pub(crate) fn check_limit(&self, bytes: u64) -> Result<()> {
        match self.memory_limit {
            Some(limit) if bytes > limit => Err(Error::Limit { limit, unit: "bytes" }),
            _ => Ok(()),
        }
    }

    /// The bytes that the caller's limit leaves for an overflow.
    pub(crate) fn room_beside(&self) -> Option<u64> {
        self.memory_limit.map(|limit| limit.saturating_sub(self.bytes))
    }

    /// Restates an error about some part of the memory limit as one about the whole.
    pub(crate) fn blame_limit(&self, cause: Error) -> Error {
        match (cause, self.memory_limit) {
            (Error::Limit { unit, .. }, Some(limit)) => Error::Limit { limit, unit },
            (cause, _) => cause,
        }
    }
}

/// The chance that a stranger has the very hash of one of `keys` keys, which no table can help.
pub const fn hash_floor(keys: u64) -> f64 {
    keys as f64 / u64::MAX as f64
}
