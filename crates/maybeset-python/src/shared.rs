//! A filter that Python threads share.
//!
//! No Python code runs under the lock, and nobody waits for the GIL while holding it, so the two
//! cannot deadlock.

use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use maybeset::{AnyFilter, Error};
use pyo3::prelude::*;

/// The GIL, if this thread holds it and means to keep it through a short piece of work.
pub type Gil<'py> = Option<Python<'py>>;

/// A filter behind a lock, for a public class to wrap.
#[pyclass(frozen, module = "maybeset._native")]
#[derive(Clone)]
pub struct Shared(Arc<RwLock<AnyFilter>>);

#[pymethods]
impl Shared {
    /// The name of its kind.
    #[getter]
    fn kind(&self, py: Python<'_>) -> &'static str {
        self.read(Some(py), |filter| filter.kind().name())
    }
}

impl From<AnyFilter> for Shared {
    fn from(filter: AnyFilter) -> Self {
        Self(Arc::new(RwLock::new(filter)))
    }
}

impl Shared {
    /// Reads the filter. The GIL is released only if there is a wait.
    #[inline(always)]
    pub fn read<T: Send>(&self, gil: Gil<'_>, work: impl FnOnce(&AnyFilter) -> T + Send) -> T {
        match self.0.try_read() {
            Ok(filter) => work(&filter),
            Err(_) => without_gil(gil, || work(&self.reading())),
        }
    }

    /// Changes the filter. The GIL is released only if there is a wait.
    #[inline(always)]
    pub fn write<T: Send>(&self, gil: Gil<'_>, work: impl FnOnce(&mut AnyFilter) -> T + Send) -> T {
        match self.0.try_write() {
            Ok(mut filter) => work(&mut filter),
            Err(_) => without_gil(gil, || work(&mut self.writing())),
        }
    }

    /// Reads the whole table, with the GIL released.
    pub fn scan<T: Send>(&self, py: Python<'_>, work: impl FnOnce(&AnyFilter) -> T + Send) -> T {
        py.detach(|| work(&self.reading()))
    }

    /// Whether the two are equal, with the GIL released.
    pub fn equals(&self, py: Python<'_>, other: &Self) -> bool {
        self.is(other)
            || py.detach(|| {
                let (ours, theirs) = self.lock_with(other, Self::reading);
                *ours == *theirs
            })
    }

    /// Changes the filter by another, which may be itself, with the GIL released.
    pub fn combine(
        &self,
        py: Python<'_>,
        other: &Self,
        work: fn(&mut AnyFilter, &AnyFilter) -> Result<(), Error>,
    ) -> Result<(), Error> {
        py.detach(|| {
            if self.is(other) {
                let mut ours = self.writing();
                return ours.try_clone().and_then(|theirs| work(&mut ours, &theirs));
            }
            let (mut ours, theirs) = self.lock_with(other, Self::writing);
            work(&mut ours, &theirs)
        })
    }

    fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Takes both locks in the order of their addresses, so that `a |= b` and `b |= a` can race.
    fn lock_with<'a, G>(&'a self, other: &'a Self, lock: fn(&'a Self) -> G) -> (G, RwLockReadGuard<'a, AnyFilter>) {
        if Arc::as_ptr(&self.0) < Arc::as_ptr(&other.0) {
            (lock(self), other.reading())
        } else {
            let theirs = other.reading();
            (lock(self), theirs)
        }
    }

    fn reading(&self) -> RwLockReadGuard<'_, AnyFilter> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn writing(&self) -> RwLockWriteGuard<'_, AnyFilter> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cold]
fn without_gil<T: Send>(gil: Gil<'_>, work: impl FnOnce() -> T + Send) -> T {
    match gil {
        Some(py) => py.detach(work),
        None => work(),
    }
}

/// Runs `work` with the GIL released if it is `long`. Winning the GIL back from a busy thread takes
/// milliseconds, so short work keeps it.
#[inline]
pub fn release_if<T: Send>(long: bool, gil: Gil<'_>, work: impl FnOnce(Gil<'_>) -> T + Send) -> T {
    if long { without_gil(gil, || work(None)) } else { work(gil) }
}
