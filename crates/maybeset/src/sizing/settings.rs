//! A caller's settings, and the plan that they lead to.

use core::time::Duration;

use super::{KindInfo, Plan};
use crate::encoding::Encoding;
use crate::error::{Error, Result};
use crate::raw::first_where;

/// The false-positive rate of a filter that is given none.
pub const DEFAULT_RATE: f64 = 0.01;
pub(crate) const MAX_EVICTION_LIMIT: u32 = 100_000;

/// The windows that an expiring filter can have.
pub(crate) const WINDOWS: core::ops::RangeInclusive<Duration> =
    Duration::from_millis(1)..=Duration::from_secs(100 * 366 * 24 * 3600);

/// The loosest rate that a memory budget may buy.
const LOOSEST_RATE: f64 = 0.999;

/// What a [`Builder`](super::Builder) has been told.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    pub kind: &'static KindInfo,
    pub encoding: Encoding,
    pub seed: u64,
    /// Whether a random seed was asked for and could not be had.
    pub lacks_seed: bool,
    pub capacity: Option<u64>,
    pub rate: Option<f64>,
    pub memory: Option<u64>,
    pub bits: Option<u64>,
    pub hashes: Option<u32>,
    pub fingerprint_bits: Option<u32>,
    pub semi_sorted: bool,
    pub eviction_limit: Option<u32>,
    pub memory_limit: Option<u64>,
    pub window: Option<Duration>,
}

pub(crate) fn check_rate(rate: f64) -> Result<()> {
    if rate > 0.0 && rate < 1.0 { Ok(()) } else { Err(Error::InvalidArgument("the rate must be above 0 and below 1")) }
}

/// Rounds a rate up to the two digits that a message shows, so that asking for it works.
fn shown(rate: f64) -> f64 {
    let unit = libm::exp10(libm::floor(libm::log10(rate)) - 1.0);
    libm::ceil(rate * 1.001 / unit) * unit
}

pub(crate) fn too_low(best: f64) -> Error {
    Error::RateTooLow { best: shown(best) }
}

/// The error for a merge whose result could reach this rate.
pub(crate) fn breaks_rate(rate: f64) -> Error {
    Error::MergeBreaksRate { rate: shown(rate).min(1.0) }
}

impl Settings {
    pub(super) fn new(kind: &'static KindInfo, encoding: Encoding) -> Self {
        Self {
            kind,
            encoding,
            seed: 0,
            lacks_seed: false,
            capacity: None,
            rate: None,
            memory: None,
            bits: None,
            hashes: None,
            fingerprint_bits: None,
            semi_sorted: false,
            eviction_limit: None,
            memory_limit: None,
            window: None,
        }
    }

    /// Fails if a setting is out of range, at odds with another, or not one that the kind has.
    pub(crate) fn check(&self) -> Result<()> {
        self.rate.map_or(Ok(()), check_rate)?;
        let kind = self.kind;
        let mistakes = [
            (self.lacks_seed, "this system has no source of random numbers: give a seed"),
            (
                self.memory.is_some() && self.capacity.is_some() && self.rate.is_some(),
                "give only two of capacity, rate and memory",
            ),
            (
                !kind.takes_bits && (self.bits.is_some() || self.hashes.is_some()),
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
                !kind.takes_fingerprints && (self.fingerprint_bits.is_some() || self.semi_sorted),
                "only the cuckoo kind takes fingerprint bits and semi-sorting",
            ),
            (
                self.fingerprint_bits.is_some_and(|bits| !(8..=32).contains(&bits)),
                "fingerprints must have 8 to 32 bits",
            ),
            (!kind.evicts && self.eviction_limit.is_some(), "only the cuckoo and growing kinds take an eviction limit"),
            (
                !kind.takes_limit() && self.memory_limit.is_some(),
                "only the kinds that remove or grow take a memory limit",
            ),
            (!kind.expires && self.window.is_some(), "only the expiring kind takes a window"),
            (
                self.window.is_some_and(|window| !WINDOWS.contains(&window)),
                "the window must be from a millisecond to a hundred years",
            ),
            (self.eviction_limit > Some(MAX_EVICTION_LIMIT), "the eviction limit must be 100,000 at most"),
        ];
        mistakes.into_iter().find(|&(made, _)| made).map_or(Ok(()), |(_, cause)| Err(Error::InvalidArgument(cause)))
    }

    pub(crate) fn plan(&self) -> Result<Plan> {
        self.check()?;
        let size = |capacity, rate| (self.kind.size)(self, capacity, rate);
        let fits = |capacity, rate, budget| size(capacity, rate).is_ok_and(|plan| plan.bytes <= budget);
        let plan = match (self.capacity, self.memory) {
            (Some(capacity), None) => size(capacity, self.rate)?,
            (Some(capacity), Some(budget)) => {
                // Positive floats are ordered like their bit patterns.
                let best =
                    first_where(1..=LOOSEST_RATE.to_bits(), |rate| fits(capacity, Some(f64::from_bits(rate)), budget));
                size(capacity, Some(best.map_or(LOOSEST_RATE, f64::from_bits)))?
            }
            (None, Some(budget)) => {
                let too_many = first_where(2..=u64::MAX, |capacity| !fits(capacity, self.rate, budget));
                size(too_many.map_or(1, |keys| keys - 1), self.rate)?
            }
            (None, None) if self.kind.grows || self.bits.is_some() => size(1, self.rate)?,
            (None, None) => return Err(Error::InvalidArgument("this kind needs a capacity")),
        };
        let bounded = Plan { memory_limit: self.memory.into_iter().chain(self.memory_limit).min(), ..plan };
        bounded.check_limit(plan.bytes)?;
        Ok(if self.kind.takes_limit() { bounded } else { plan })
    }
}
