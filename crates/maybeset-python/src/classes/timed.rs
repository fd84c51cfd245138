//! The calls of an expiring filter, which take the time.

use maybeset::AnyFilter;
use numpy::PyArray1;
use pyo3::prelude::*;

use super::{Inserts, Queries};
use crate::clock::Now;
use crate::error::raise;
use crate::shared::Shared;

type Seconds<'a, 'py> = Option<&'a Bound<'py, PyAny>>;

/// A filter whose calls take `now`, in seconds. It defaults to `time.time()`.
#[pyclass(frozen, subclass, extends = Inserts, module = "maybeset._native")]
pub struct Timed(Shared);

#[pymethods]
impl Timed {
    #[new]
    fn new(shared: &Shared) -> PyClassInitializer<Self> {
        Inserts::new(shared).add_subclass(Self(shared.clone()))
    }

    /// Adds a key or renews it, or raises and changes nothing. A null is skipped.
    #[pyo3(signature = (key, /, *, now=None))]
    fn add(this: &Bound<'_, Self>, key: &Bound<'_, PyAny>, now: Seconds<'_, '_>) -> PyResult<()> {
        this.as_super().get().add(key, Now::of(now)?)
    }

    /// Adds or renews the keys of a column in order, skipping nulls. An exception has `rows` and `rest`.
    #[pyo3(signature = (keys, *, now=None))]
    fn update(this: &Bound<'_, Self>, keys: &Bound<'_, PyAny>, now: Seconds<'_, '_>) -> PyResult<()> {
        this.as_super().get().update_at(keys, Now::of(now)?)
    }

    /// Adds the keys that are absent, and returns a NumPy bool array that is False for repeats.
    ///
    /// A repeat is not renewed, so a key that keeps coming is new again once in each window.
    #[pyo3(signature = (keys, *, now=None))]
    fn first_seen<'py>(
        this: &Bound<'py, Self>,
        keys: &Bound<'py, PyAny>,
        now: Seconds<'_, 'py>,
    ) -> PyResult<Bound<'py, PyArray1<bool>>> {
        this.as_super().get().first_seen_at(keys, Now::of(now)?)
    }

    /// `key in self` at some time. Asking does not move the filter's clock.
    #[pyo3(signature = (key, /, *, now=None))]
    fn contains(this: &Bound<'_, Self>, key: &Bound<'_, PyAny>, now: Seconds<'_, '_>) -> PyResult<bool> {
        this.as_super().as_super().get().contains_at(key, Now::of(now)?)
    }

    /// A NumPy bool array that is True where a row may have been added lately, or a polars expression for that.
    #[pyo3(signature = (keys, *, now=None))]
    fn contains_many<'py>(
        this: &Bound<'py, Self>,
        keys: &Bound<'py, PyAny>,
        now: Seconds<'_, 'py>,
    ) -> PyResult<Bound<'py, PyAny>> {
        Queries::contains_many_at(this.as_super().as_super(), keys, now)
    }

    /// Sets the clock, and frees the tables whose keys have all expired. Every change does this.
    #[pyo3(signature = (now=None))]
    fn advance(&self, py: Python<'_>, now: Seconds<'_, '_>) -> PyResult<()> {
        let now = Now::of(now)?;
        self.0.write(py, |filter| now.advanced(filter).map(drop)).map_err(raise)
    }

    /// The seconds for which a key is certain to be remembered.
    #[getter]
    fn window(&self, py: Python<'_>) -> Option<f64> {
        self.0.read(py, |filter| filter.plan()?.window()).map(|window| window.as_secs_f64())
    }

    /// The latest time that a change was given, or None. `len` and the other measures are as of then.
    #[getter]
    fn clock(&self, py: Python<'_>) -> Option<f64> {
        self.0.read(py, AnyFilter::clock).map(|clock| clock.as_secs_f64())
    }
}
