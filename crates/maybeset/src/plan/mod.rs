//! Sizing: from what a caller asks for to a table's geometry, without allocating.

mod builder;
mod kind;

use core::ops::RangeInclusive;

pub use builder::Builder;
pub(crate) use builder::MAX_EVICTION_LIMIT;
#[cfg(feature = "foreign")]
pub(crate) use builder::Settings;
pub use kind::Kind;

use crate::kinds::bloom::{Layout, blocked::Blocked, classic::Classic, counting::Counting, fill::Fill, guard::Promise};
use crate::kinds::cuckoo::{Scheme, fixed::Fixed, growing::Growing};
use crate::{Error, Result};

/// A table's shape. Files store it as integers, so it is never worked out from a rate again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Geometry {
    Blocked(Blocked),
    Classic(Classic),
    Counting(Counting),
    Fixed(Fixed),
    Growing(Growing),
}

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
    pub(crate) geometry: Geometry,
    pub(crate) capacity: u64,
    pub(crate) rate: f64,
    pub(crate) eviction_limit: u32,
    pub(crate) memory_limit: Option<u64>,
}

impl Plan {
    /// The smallest filter of a kind that holds `capacity` keys at the false-positive `rate`.
    pub fn new(kind: Kind, capacity: u64, rate: f64) -> Result<Self> {
        Self::builder(kind).capacity(capacity).rate(rate).plan()
    }

    /// A builder, for a plan with other settings.
    pub fn builder(kind: Kind) -> Builder<Self> {
        Builder::new(kind)
    }

    pub(crate) const fn of(geometry: Geometry, capacity: u64, rate: f64) -> Self {
        Self { geometry, capacity, rate, eviction_limit: 0, memory_limit: None }
    }

    /// The kind of filter.
    pub fn kind(&self) -> Kind {
        match self.geometry {
            Geometry::Blocked(_) => Kind::Bloom,
            Geometry::Classic(_) => Kind::Classic,
            Geometry::Counting(_) => Kind::Counting,
            Geometry::Fixed(_) => Kind::Cuckoo,
            Geometry::Growing(_) => Kind::Growing,
        }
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
        let table = match self.geometry {
            Geometry::Blocked(layout) | Geometry::Counting(Counting(layout)) => layout.rate_at(self.capacity),
            Geometry::Classic(layout) => layout.rate_at(self.capacity),
            Geometry::Fixed(scheme) => scheme.rate_at(self.capacity),
            Geometry::Growing(scheme) => scheme.weight(0) * self.capacity as f64,
        };
        let is_classic = self.kind() == Kind::Classic;
        (table + if is_classic { Classic::floor(self.capacity, self.rate) } else { hash_floor(self.capacity) }).min(1.0)
    }

    /// The bytes in the table.
    pub fn bytes(&self) -> u64 {
        match self.geometry {
            Geometry::Blocked(layout) => layout.bytes(),
            Geometry::Classic(layout) => layout.bytes(),
            Geometry::Counting(layout) => layout.bytes(),
            Geometry::Fixed(scheme) => scheme.bytes(),
            Geometry::Growing(scheme) => scheme.bytes(),
        }
    }

    /// The table's bits for each key of its capacity.
    pub fn bits_per_key(&self) -> f64 {
        self.bytes() as f64 * 8.0 / self.capacity.max(1) as f64
    }

    /// For a Bloom kind, the bits or counters in the table: the textbook's `m`.
    pub fn cells(&self) -> Option<u64> {
        self.bloom_shape().map(|(cells, _)| cells)
    }

    /// For a Bloom kind, the bits or counters that a key sets: the textbook's `k`.
    pub fn hashes(&self) -> Option<u32> {
        self.bloom_shape().map(|(_, per_key)| per_key as u32)
    }

    /// For a cuckoo kind, the buckets, which have four slots each.
    pub fn buckets(&self) -> Option<u64> {
        self.cuckoo_shape().map(|(buckets, _)| buckets)
    }

    /// For a cuckoo kind, the bits in a slot's value.
    pub fn fingerprint_bits(&self) -> Option<u32> {
        self.cuckoo_shape().map(|(_, bits)| bits)
    }

    /// Whether a cuckoo filter's buckets are semi-sorted.
    pub fn is_semi_sorted(&self) -> bool {
        matches!(self.geometry, Geometry::Fixed(scheme) if scheme.packing().semi_sorted())
    }

    fn bloom_shape(&self) -> Option<(u64, u64)> {
        match self.geometry {
            Geometry::Blocked(layout) | Geometry::Counting(Counting(layout)) => {
                Some((layout.cells(), layout.cells_per_key()))
            }
            Geometry::Classic(layout) => Some((layout.cells(), layout.cells_per_key())),
            Geometry::Fixed(_) | Geometry::Growing(_) => None,
        }
    }

    fn cuckoo_shape(&self) -> Option<(u64, u32)> {
        match self.geometry {
            Geometry::Fixed(scheme) => Some((scheme.buckets(), scheme.packing().value_bits())),
            Geometry::Growing(scheme) => Some((scheme.buckets(), scheme.packing().value_bits())),
            Geometry::Blocked(_) | Geometry::Classic(_) | Geometry::Counting(_) => None,
        }
    }

    /// The keys and the rate that it is for.
    pub(crate) fn promise(&self) -> Promise {
        Promise { capacity: self.capacity, rate: self.rate }
    }

    /// Restates an error about some part of the memory limit as one about the whole.
    pub(crate) fn blame_limit(&self, cause: Error) -> Error {
        match (cause, self.memory_limit) {
            (Error::Limit { unit, .. }, Some(limit)) => Error::Limit { limit, unit },
            (cause, _) => cause,
        }
    }

    /// Fails if this many bytes would pass the caller's limit.
    pub(crate) fn check_limit(&self, bytes: u64) -> Result<()> {
        match self.memory_limit {
            Some(limit) if bytes > limit => Err(Error::Limit { limit, unit: "bytes" }),
            _ => Ok(()),
        }
    }
}

/// The chance that a stranger has the very hash of one of `keys` keys, which no table can help.
pub const fn hash_floor(keys: u64) -> f64 {
    keys as f64 / u64::MAX as f64
}

/// The first number in `range` that meets a condition which, once met, stays met.
pub(crate) fn first_where(range: RangeInclusive<u64>, met: impl Fn(u64) -> bool) -> Option<u64> {
    let (mut low, mut high) = range.into_inner();
    if !met(high) {
        return None;
    }
    while low < high {
        let middle = low.midpoint(high);
        if met(middle) { high = middle } else { low = middle + 1 }
    }
    Some(high)
}
