//! Removing keys.

use maybeset::{AnyFilter, Error};
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;

use super::Inserts;
use crate::column::{self, BATCH_ROWS};
use crate::error::{raise, raise_at};
use crate::key::with_key;
use crate::progress::after_rows;
use crate::shared::{Gil, Shared, release_if};

/// A filter that stores a copy of a key for each time that it is added.
#[pyclass(frozen, subclass, extends = Inserts, module = "maybeset._native")]
pub struct Removals(Shared);

#[pymethods]
impl Removals {
    #[new]
    fn new(shared: &Shared) -> PyClassInitializer<Self> {
        Inserts::new(shared).add_subclass(Self(shared.clone()))
    }

    /// Takes out one copy of a key, or raises KeyError if it is certainly absent. A null is skipped.
    ///
    /// Remove only keys that were added: removing a false positive loses another key.
    #[pyo3(signature = (key, /))]
    fn remove(&self, key: &Bound<'_, PyAny>) -> PyResult<()> {
        let py = key.py();
        let remove = |key: maybeset::AnyKey<'_>| self.0.write(py, |filter| filter.remove(key)).map_err(raise);
        let removed = with_key(key, |key| key.map_or(Ok(true), remove))?;
        if removed { Ok(()) } else { Err(PyKeyError::new_err((key.clone().unbind(),))) }
    }

    /// Takes out one copy for each row, skipping nulls. A key that is certainly absent raises KeyError.
    ///
    /// It takes every row or none, and an exception's `rows` says which. That is 0 unless Ctrl-C came
    /// too late to stop the removal.
    fn remove_many(&self, keys: &Bound<'_, PyAny>) -> PyResult<()> {
        let (py, mut rows) = (keys.py(), 0);
        let outcome = column::read_whole(keys, &self.0).and_then(|batch| {
            let leased = self.0.lease(py);
            let remove = |gil: Gil<'_>| leased.write(gil, |filter| filter.remove_all(batch.keys()));
            release_if(batch.len() > BATCH_ROWS, Some(py), remove).map_err(|cause| match cause {
                Error::Absent { index } => raise_at(batch.row_of(index), cause),
                _ => raise(cause),
            })?;
            rows = batch.len();
            Ok(())
        });
        after_rows(py, outcome, rows)
    }

    /// An upper bound on the copies of a key. It is 2**64 - 1 where a counting filter has lost count,
    /// for lack of `memory` or in a file from version 0.1.
    #[pyo3(signature = (key, /))]
    fn count(&self, key: &Bound<'_, PyAny>) -> PyResult<u64> {
        let py = key.py();
        with_key(key, |key| key.map_or(Ok(0), |key| self.0.read(py, |filter| filter.count(key)).map_err(raise)))
    }

    fn _shrink_to_fit(&self, py: Python<'_>) -> PyResult<()> {
        let leased = self.0.lease(py);
        py.detach(|| leased.write(None, AnyFilter::shrink_to_fit)).map_err(raise)
    }

    fn _to_bloom(&self, py: Python<'_>) -> PyResult<Shared> {
        let plain = self.0.derive(py, |filter| match filter {
            AnyFilter::Counting(counting) => counting.to_bloom().map(AnyFilter::Bloom),
            _ => Err(Error::Unsupported("only a counting filter converts to a plain one")),
        });
        plain.map_err(raise)
    }
}
