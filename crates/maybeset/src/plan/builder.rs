//! A caller's settings, and the plan that they lead to.

use core::fmt;
use core::marker::PhantomData;

use super::{Geometry, Kind, Plan, first_where, hash_floor};
use crate::kinds::bloom::{blocked::Blocked, classic::Classic, counting::Counting};
use crate::kinds::cuckoo::Scheme;
use crate::kinds::cuckoo::fixed::{FINGERPRINT_BITS, Fixed};
use crate::kinds::cuckoo::growing::{Growing, SLOT_BITS};
use crate::{Encoding, Error, Result};

const DEFAULT_RATE: f64 = 0.01;
const DEFAULT_EVICTION_LIMIT: u32 = 4000;
pub(crate) const MAX_EVICTION_LIMIT: u32 = 100_000;

/// Settings for a new filter of type `F`.
///
/// Give two of capacity, rate and memory, and the third follows. The rate defaults to 1%. Mistakes,
/// such as a setting that the kind does not have, are reported by `build` or [`plan`](Self::plan).
///
/// ```
/// use maybeset::CuckooFilter;
///
/// let builder = CuckooFilter::<str>::builder().capacity(1_000_000).memory(2 << 20).seed(7);
/// assert_eq!(builder.plan()?.fingerprint_bits(), Some(15));
/// let filter = builder.build()?;
/// # Ok::<(), maybeset::Error>(())
/// ```
#[must_use]
pub struct Builder<F> {
    pub(crate) settings: Settings,
    filter: PhantomData<fn() -> F>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    pub kind: Kind,
    pub encoding: Encoding,
    pub seed: u64,
    /// Whether a random seed was asked for and could not be had.
    lacks_seed: bool,
    /// The only fingerprint widths to choose from, where not all will do.
    pub widths: Option<&'static [u32]>,
    capacity: Option<u64>,
    rate: Option<f64>,
    memory: Option<u64>,
    bits: Option<u64>,
    hashes: Option<u32>,
    fingerprint_bits: Option<u32>,
    semi_sorted: bool,
    eviction_limit: Option<u32>,
    memory_limit: Option<u64>,
}

impl<F> Builder<F> {
    pub(crate) fn new(kind: Kind) -> Self {
        Self::for_keys(kind, Encoding::Undecided)
    }

    pub(crate) fn for_keys(kind: Kind, encoding: Encoding) -> Self {
        let settings = Settings {
            kind,
            encoding,
            seed: 0,
            lacks_seed: false,
            widths: None,
            capacity: None,
            rate: None,
            memory: None,
            bits: None,
            hashes: None,
            fingerprint_bits: None,
            semi_sorted: false,
            eviction_limit: None,
            memory_limit: None,
        };
        Self { settings, filter: PhantomData }
    }

    /// The number of keys to hold; 0 counts as 1. For a growing filter, the size to start at.
    pub fn capacity(mut self, keys: u64) -> Self {
        self.settings.capacity = Some(keys.max(1));
        self
    }

    /// The false-positive rate to keep at full capacity, above 0 and below 1.
    pub fn rate(mut self, rate: f64) -> Self {
        self.settings.rate = Some(rate);
        self
    }

    /// A budget. With a capacity it buys the best rate, and otherwise the most keys. It is also a
    /// [`memory_limit`](Self::memory_limit).
    pub fn memory(mut self, bytes: u64) -> Self {
        self.settings.memory = Some(bytes);
        self
    }

    /// The seed of the hash, 0 by default. Filters merge only if their seeds are equal.
    pub fn seed(mut self, seed: u64) -> Self {
        (self.settings.seed, self.settings.lacks_seed) = (seed, false);
        self
    }

    /// A seed from the operating system, so that false positives cannot be worked out in advance.
    /// The hash is still not cryptographic.
    #[cfg(feature = "std")]
    pub fn random_seed(self) -> Self {
        // The standard library asks once for each thread, so forked children would all get the same.
        #[cfg(any(unix, windows, target_os = "wasi"))]
        if let Ok(seed) = getrandom::u64() {
            return self.seed(seed);
        }
        Self { settings: Settings { lacks_seed: true, ..self.settings }, ..self }
    }

    /// Classic kind: the table's bits, `m`, in place of a rate. An even number leaves its last bit unused.
    pub fn bits(mut self, bits: u64) -> Self {
        self.settings.bits = Some(bits);
        self
    }

    /// Classic kind: the bits that a key sets, `k`, from 1 to 64.
    pub fn hashes(mut self, hashes: u32) -> Self {
        self.settings.hashes = Some(hashes);
        self
    }

    /// Cuckoo kind: the width of a fingerprint, from 8 to 32 bits, in place of a rate.
    pub fn fingerprint_bits(mut self, bits: u32) -> Self {
        self.settings.fingerprint_bits = Some(bits);
        self
    }

    /// Cuckoo kind: saves one bit per slot, at a cost in time that `docs/benchmarks.md` gives.
    pub fn semi_sorted(mut self, semi_sorted: bool) -> Self {
        self.settings.semi_sorted = semi_sorted;
        self
    }

    /// Cuckoo and growing kinds: how many moves an insert may consider before it counts its key in
    /// the overflow instead. The default is 4,000 and the most is 100,000. Once repeats have made the
    /// overflow large, searches are cut to 48 moves.
    pub fn eviction_limit(mut self, moves: u32) -> Self {
        self.settings.eviction_limit = Some(moves);
        self
    }

    /// The kinds that remove: the most bytes that the table and its overflow may come to, counting
    /// the old table while a growing filter doubles. A cuckoo kind refuses a key that needs more. A
    /// counting filter takes it, but a counter that it has no room to follow past 14 stays set for good.
    pub fn memory_limit(mut self, bytes: u64) -> Self {
        self.settings.memory_limit = Some(bytes);
        self
    }

    /// The size and promise that these settings lead to.
    pub fn plan(&self) -> Result<Plan> {
        self.settings.plan()
    }
}

impl Settings {
    fn check(&self) -> Result<()> {
        let (cuckoo, evicts) = (self.kind == Kind::Cuckoo, matches!(self.kind, Kind::Cuckoo | Kind::Growing));
        let mistakes = [
            (self.lacks_seed, "this system has no source of random numbers: give a seed"),
            (self.rate.is_some_and(|rate| !(rate > 0.0 && rate < 1.0)), "the rate must be above 0 and below 1"),
            (
                self.memory.is_some() && self.capacity.is_some() && self.rate.is_some(),
                "give only two of capacity, rate and memory",
            ),
            (
                self.kind != Kind::Classic && (self.bits.is_some() || self.hashes.is_some()),
                "only the classic kind takes bits and hashes",
            ),
            (
                self.bits.is_some() && (self.rate.is_some() || self.memory.is_some()),
                "the number of bits takes the place of a rate or memory",
            ),
            (self.bits == Some(0), "the number of bits must be at least 1"),
            (
                self.hashes.is_some_and(|hashes| !(1..=64).contains(&hashes)),
                "the number of hashes must be from 1 to 64",
            ),
            (
                !cuckoo && (self.fingerprint_bits.is_some() || self.semi_sorted),
                "only the cuckoo kind takes fingerprint bits and semi-sorting",
            ),
            (
                self.fingerprint_bits.is_some_and(|bits| !FINGERPRINT_BITS.contains(&bits)),
                "fingerprints must have 8 to 32 bits",
            ),
            (!evicts && self.eviction_limit.is_some(), "only the cuckoo and growing kinds take an eviction limit"),
            (
                !self.kind.removes() && self.memory_limit.is_some(),
                "only the counting, cuckoo and growing kinds take a memory limit",
            ),
            (self.eviction_limit > Some(MAX_EVICTION_LIMIT), "the eviction limit must be 100,000 at most"),
        ];
        mistakes.into_iter().find(|&(made, _)| made).map_or(Ok(()), |(_, cause)| Err(Error::InvalidArgument(cause)))
    }

    /// All that a foreign format is sized by.
    #[cfg(feature = "foreign")]
    pub(crate) fn capacity_and_rate(&self) -> Result<(u64, f64)> {
        self.check()?;
        let capacity = self.capacity.filter(|_| self.memory.is_none());
        let missing = Error::InvalidArgument("a foreign format needs a capacity, and takes no memory budget");
        Ok((capacity.ok_or(missing)?, self.rate.unwrap_or(DEFAULT_RATE)))
    }

    fn plan(&self) -> Result<Plan> {
        self.check()?;
        let fits = |capacity, rate, budget| self.sized(capacity, rate).is_ok_and(|plan| plan.bytes() <= budget);
        let plan = match (self.capacity, self.memory, self.bits) {
            (_, _, Some(bits)) => self.classic_outright(bits)?,
            (Some(capacity), None, _) => self.sized(capacity, self.rate)?,
            (Some(capacity), Some(budget), _) => {
                // Positive floats are ordered like their bit patterns.
                let best =
                    first_where(1..=0.999f64.to_bits(), |rate| fits(capacity, Some(f64::from_bits(rate)), budget));
                self.sized(capacity, Some(best.map_or(0.999, f64::from_bits)))?
            }
            (None, Some(budget), _) => {
                let too_many = first_where(2..=u64::MAX, |capacity| !fits(capacity, self.rate, budget));
                self.sized(too_many.map_or(1, |keys| keys - 1), self.rate)?
            }
            (None, None, _) if self.kind == Kind::Growing => self.sized(1, self.rate)?,
            (None, None, _) => return Err(Error::InvalidArgument("this kind needs a capacity")),
        };
        let bounded = Plan { memory_limit: self.memory.into_iter().chain(self.memory_limit).min(), ..plan };
        bounded.check_limit(plan.bytes())?;
        // Only the kinds that remove have an overflow, and so could come to more than their table.
        Ok(if self.kind.removes() { bounded } else { plan })
    }

    fn classic_outright(&self, bits: u64) -> Result<Plan> {
        use core::f64::consts::LN_2;
        // Each of capacity and hashes is best at `m ln 2` over the other.
        let best_for = |other: u64| (libm::round(bits as f64 * LN_2 / other as f64) as u64).max(1);
        let (capacity, hashes) = match (self.capacity, self.hashes) {
            (Some(capacity), hashes) => (capacity, hashes.unwrap_or(best_for(capacity).min(64) as u32)),
            (None, Some(hashes)) => (best_for(hashes.into()), hashes),
            (None, None) => {
                return Err(Error::InvalidArgument("the number of bits needs a number of hashes or a capacity"));
            }
        };
        let layout = Classic::new(bits, hashes).ok_or(too_large(Kind::Classic))?;
        let plan = Plan::of(Geometry::Classic(layout), capacity, 1.0);
        match plan.expected_rate() {
            rate if rate < 1.0 => Ok(Plan { rate, ..plan }),
            _ => Err(Error::InvalidArgument("so few bits would let every key through")),
        }
    }

    fn sized(&self, capacity: u64, asked: Option<f64>) -> Result<Plan> {
        let rate = asked.unwrap_or(DEFAULT_RATE);
        let floor = if self.kind == Kind::Classic { Classic::floor(capacity, rate) } else { hash_floor(capacity) };
        let bloom = |geometry: Option<Geometry>| {
            if rate <= floor && floor < 1e-7 {
                return Err(too_low(floor));
            }
            Ok(Plan::of(geometry.ok_or(too_large(self.kind))?, capacity, rate))
        };
        let blocked = || (rate > floor).then(|| Blocked::sized(capacity, rate, floor)).flatten();
        match self.kind {
            Kind::Bloom => bloom(blocked().map(Geometry::Blocked)),
            Kind::Counting => bloom(blocked().map(Counting).map(Geometry::Counting)),
            Kind::Classic => bloom(
                (rate > floor)
                    .then(|| Classic::sized(capacity, rate - floor, self.hashes))
                    .flatten()
                    .map(Geometry::Classic),
            ),
            Kind::Cuckoo => self.cuckoo(capacity, asked),
            Kind::Growing => {
                let width = SLOT_BITS.into_iter().find(|&bits| Growing::promise(bits) <= rate);
                let width = width.ok_or_else(|| too_low(Growing::promise(*SLOT_BITS.end())))?;
                let scheme = Growing::sized(capacity, width).ok_or(too_large(self.kind))?;
                Ok(self.evicting(scheme, scheme.capacity(), rate))
            }
            Kind::Layered => {
                Err(Error::Unsupported("the layered kind is sized in buckets, by LayeredCuckooFilter::new"))
            }
            _ => Err(Error::Unsupported("a foreign format has no plan: it is sized by its own rules")),
        }
    }

    fn cuckoo(&self, capacity: u64, asked: Option<f64>) -> Result<Plan> {
        let allowed = |bits: &u32| {
            self.fingerprint_bits.map_or(self.widths.is_none_or(|widths| widths.contains(bits)), |given| given == *bits)
        };
        let mut best = 1.0;
        for bits in FINGERPRINT_BITS.filter(allowed) {
            let scheme = Fixed::sized(capacity, bits, self.semi_sorted).ok_or(too_large(Kind::Cuckoo))?;
            best = scheme.rate_at(capacity) + hash_floor(capacity);
            let rate = asked.unwrap_or(if self.fingerprint_bits.is_some() { best } else { DEFAULT_RATE });
            if best <= rate {
                return Ok(self.evicting(scheme, capacity, rate));
            }
        }
        Err(too_low(best))
    }

    fn evicting(&self, scheme: impl Scheme, capacity: u64, rate: f64) -> Plan {
        let eviction_limit = self.eviction_limit.unwrap_or(DEFAULT_EVICTION_LIMIT);
        Plan { geometry: scheme.geometry(), capacity, rate, eviction_limit, memory_limit: self.memory_limit }
    }
}

/// Rounds the rate up to the two digits that the message shows, so that asking for it works.
fn too_low(best: f64) -> Error {
    let unit = libm::exp10(libm::floor(libm::log10(best)) - 1.0);
    Error::RateTooLow { best: libm::ceil(best * 1.001 / unit) * unit }
}

fn too_large(kind: Kind) -> Error {
    let limit = match kind {
        Kind::Cuckoo => "2^32 buckets, about 16 billion keys",
        Kind::Growing => Growing::LIMIT,
        _ => "2^41 bits or counters, about 200 billion keys at 1%",
    };
    Error::TooLarge { limit }
}

impl<F> Clone for Builder<F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<F> Copy for Builder<F> {}

impl<F> fmt::Debug for Builder<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.settings.fmt(f)
    }
}
