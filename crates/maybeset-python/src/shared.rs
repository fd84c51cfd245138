//! A filter that Python threads share.
//!
//! No Python code runs under the lock, and nobody waits for the GIL while holding it, so the two
//! cannot deadlock.

use std::sync::Arc;

use maybeset::{AnyFilter, DEFAULT_RATE, Error};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::raw::lock::{Lease, Lock};

/// The GIL, if this thread holds it and means to keep it through a short piece of work.
pub type Gil<'py> = Option<Python<'py>>;

/// A filter behind a lock, for a public class to wrap.
#[pyclass(frozen, module = "maybeset._native")]
#[derive(Clone)]
pub struct Shared {
    lock: Arc<Lock<AnyFilter>>,
    /// Whether nobody is known to have chosen its rate.
    pub default_rate: bool,
}

#[pymethods]
impl Shared {
    /// The name of its kind.
    #[getter]
    pub fn kind(&self, py: Python<'_>) -> &'static str {
        self.read(py, |filter| filter.kind().name())
    }

    /// The same filter, with its rate counted as chosen.
    fn accepting_rate(&self) -> Self {
        self.clone().with_default_rate(false)
    }
}

impl From<AnyFilter> for Shared {
    fn from(filter: AnyFilter) -> Self {
        Self { lock: Arc::new(Lock::new(filter)), default_rate: false }
    }
}

impl Shared {
    /// A filter from a file, which does not say whether its rate was chosen. It counts as chosen unless it
    /// is the default or unknown, or the filter is marked, which shows that someone has accepted it.
    pub fn loaded(filter: AnyFilter) -> Self {
        let is_doubtful = match filter.foreign() {
            Some(foreign) => foreign.rate().is_none_or(|rate| rate == DEFAULT_RATE),
            None => filter.plan().is_some_and(|plan| plan.rate() == DEFAULT_RATE) && !filter.is_marked(),
        };
        Self::from(filter).with_default_rate(is_doubtful)
    }

    /// Reads the filter briefly. The GIL is released only if there is a wait.
    #[inline(always)]
    pub fn read<T: Send>(&self, py: Python<'_>, work: impl FnOnce(&AnyFilter) -> T + Send) -> T {
        self.lock
            .unless_leased(py, work, |work, filter| work(filter))
            .unwrap_or_else(|work| self.lease(py).read(Some(py), work))
    }

    /// Changes the filter briefly. The GIL is released only if there is a wait.
    #[inline(always)]
    pub fn write<T: Send>(&self, py: Python<'_>, work: impl FnOnce(&mut AnyFilter) -> T + Send) -> T {
        self.lock
            .unless_leased(py, work, |work, filter| work(filter))
            .unwrap_or_else(|work| self.lease(py).write(Some(py), work))
    }

    /// The filter, for work that may release the GIL.
    pub fn lease(&self, py: Python<'_>) -> Leased<'_> {
        Leased(self.lock.lease(py))
    }

    /// Reads the whole table, with the GIL released.
    pub fn scan<T: Send>(&self, py: Python<'_>, work: impl FnOnce(&AnyFilter) -> T + Send) -> T {
        let filter = self.lease(py);
        py.detach(|| filter.read(None, work))
    }

    /// Records whether the rate was left to the default.
    pub fn with_default_rate(self, default_rate: bool) -> Self {
        Self { default_rate, ..self }
    }

    /// Refuses a `call` that drops a row for each false positive, unless someone chose how often.
    pub fn check_rate_was_chosen(&self, call: &str) -> PyResult<()> {
        if self.default_rate {
            return Err(PyValueError::new_err(format!(
                "{call} loses new keys at the filter's rate, which is the default of 1 in 100 or is not recorded: \
                 make the filter with a rate that you can accept, such as rate=1e-6, \
                 or confirm a file's rate by passing rate= to load or edit"
            )));
        }
        Ok(())
    }

    /// A new filter that `make` derives from this one, with the GIL released.
    pub fn derive(&self, py: Python<'_>, make: fn(&AnyFilter) -> Result<AnyFilter, Error>) -> Result<Self, Error> {
        Ok(Self::from(self.scan(py, make)?).with_default_rate(self.default_rate))
    }

    /// Whether the two are equal, with the GIL released.
    pub fn equals(&self, py: Python<'_>, other: &Self) -> bool {
        let (ours, theirs) = (self.lock.lease(py), other.lock.lease(py));
        Arc::ptr_eq(&self.lock, &other.lock)
            || py.detach(|| {
                let (ours, theirs) = self.in_order(other, || ours.read(), || theirs.read());
                *ours == *theirs
            })
    }

    /// Changes the filter by another, which may be itself, with the GIL released.
    pub fn combine(
        &self,
        py: Python<'_>,
        other: &Self,
        work: impl Fn(&mut AnyFilter, &AnyFilter) -> Result<(), Error> + Sync,
    ) -> Result<(), Error> {
        let (ours, theirs) = (self.lock.lease(py), other.lock.lease(py));
        py.detach(|| {
            if Arc::ptr_eq(&self.lock, &other.lock) {
                let mut ours = ours.write();
                return ours.try_clone().and_then(|theirs| ours.change(None, |ours| work(ours, &theirs)));
            }
            let (mut ours, theirs) = self.in_order(other, || ours.write(), || theirs.read());
            ours.change(None, |ours| work(ours, &theirs))
        })
    }

    /// Takes two filters' locks in the order of their addresses, so that `a |= b` and `b |= a` can race.
    fn in_order<A, B>(&self, other: &Self, ours: impl FnOnce() -> A, theirs: impl FnOnce() -> B) -> (A, B) {
        if Arc::as_ptr(&self.lock) < Arc::as_ptr(&other.lock) {
            (ours(), theirs())
        } else {
            let theirs = theirs();
            (ours(), theirs)
        }
    }
}

/// A filter that can be used with or without the GIL.
pub struct Leased<'a>(Lease<'a, AnyFilter>);

impl Leased<'_> {
    /// Reads the filter. The GIL is released if there is a wait.
    #[inline(never)]
    pub fn read<T: Send>(&self, gil: Gil<'_>, work: impl FnOnce(&AnyFilter) -> T + Send) -> T {
        match self.0.try_read() {
            Some(filter) => work(&filter),
            None => release_if(true, gil, |_| work(&self.0.read())),
        }
    }

    /// Changes the filter. The GIL is released if there is a wait.
    #[inline(never)]
    pub fn write<T: Send>(&self, gil: Gil<'_>, work: impl FnOnce(&mut AnyFilter) -> T + Send) -> T {
        match self.0.try_write() {
            Some(mut filter) => filter.change(gil, work),
            None => release_if(true, gil, |_| self.0.write().change(None, work)),
        }
    }
}

/// Runs `work` with the GIL released if it is `long`. Winning the GIL back from a busy thread takes
/// milliseconds, so short work keeps it.
#[inline]
pub fn release_if<T: Send>(long: bool, gil: Gil<'_>, work: impl FnOnce(Gil<'_>) -> T + Send) -> T {
    match gil {
        Some(py) if long => py.detach(|| work(None)),
        _ => work(gil),
    }
}
