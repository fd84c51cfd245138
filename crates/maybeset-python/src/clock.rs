//! The time of a call, which only an expiring filter minds.

use std::time::{Duration, UNIX_EPOCH};

use maybeset::{AnyFilter, AnyKey, KeyBatch, Result};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::open::argument;

/// A time that the caller gave, or else the system's. That is read anew for each batch, since an iterator
/// may run for longer than a window.
#[derive(Clone, Copy, Default)]
pub struct Now(Option<Duration>);

impl Now {
    /// Reads a `now=` argument.
    pub fn of(seconds: Option<&Bound<'_, PyAny>>) -> PyResult<Self> {
        seconds.map(|seconds| duration("now", seconds)).transpose().map(Self)
    }

    #[inline(always)]
    fn for_filter(self, filter: &AnyFilter) -> Option<Duration> {
        matches!(filter, AnyFilter::Expiring(_)).then(|| self.0.unwrap_or_else(system_time))
    }

    /// The filter, with its clock set for a change.
    #[inline(always)]
    pub fn advanced(self, filter: &mut AnyFilter) -> Result<&mut AnyFilter> {
        self.for_filter(filter).map_or(Ok(()), |now| filter.advance(now)).map(|()| filter)
    }

    #[inline(always)]
    pub fn contains(self, filter: &AnyFilter, key: AnyKey<'_>) -> Result<bool> {
        match self.for_filter(filter) {
            Some(now) => filter.contains_at(key, now),
            None => filter.contains(key),
        }
    }

    #[inline]
    pub fn contains_many(self, filter: &AnyFilter, keys: &KeyBatch, answers: &mut [bool]) -> Result<()> {
        match self.for_filter(filter) {
            Some(now) => filter.contains_many_at(keys, answers, now),
            None => filter.contains_many(keys, answers),
        }
    }
}

/// The time since 1970. A clock before that counts as one that has stepped back.
#[inline]
pub fn system_time() -> Duration {
    UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// A number of seconds. The bound catches a time since 1970 in a smaller unit, at which every key would have expired.
pub fn duration(name: &str, seconds: &Bound<'_, PyAny>) -> PyResult<Duration> {
    let seconds: f64 = argument(name, seconds)?;
    let duration = Duration::try_from_secs_f64(seconds).ok().filter(|_| seconds < 1e10);
    duration.ok_or_else(|| PyValueError::new_err(format!("{name} must be in seconds, from 0 to 1e10, not {seconds}")))
}
