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
        let system = || UNIX_EPOCH.elapsed().unwrap_or_default();
        matches!(filter, AnyFilter::Expiring(_)).then(|| self.0.unwrap_or_else(system))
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

/// A number of seconds. The bound catches a time since 1970 in a smaller unit, at which every key would have expired.
pub fn duration(name: &str, seconds: &Bound<'_, PyAny>) -> PyResult<Duration> {
    let seconds: f64 = argument(name, seconds)?;
    let duration = Duration::try_from_secs_f64(seconds).ok().filter(|_| seconds < 1e10);
    duration.ok_or_else(|| PyValueError::new_err(format!("{name} must be in seconds, from 0 to 1e10, not {seconds}")))
}

/// Fails if just one of two filters is from the future. A merge takes the later clock, which would expire live keys.
pub fn check_clocks_agree(clocks: [Option<Duration>; 2]) -> PyResult<()> {
    let [Some(ours), Some(theirs)] = clocks else { return Ok(()) };
    let present = UNIX_EPOCH.elapsed().unwrap_or_default();
    let lead = ours.max(theirs).saturating_sub(present).as_secs();
    if ours.min(theirs) <= present && lead > 5 {
        return Err(PyValueError::new_err(format!(
            "one filter's clock is {lead} seconds ahead of this machine's, so a merge would expire the other's keys early"
        )));
    }
    Ok(())
}
