//! Adding keys and combining filters.

use maybeset::{AnyFilter, BatchError};
use numpy::PyArray1;
use pyo3::prelude::*;

use super::Queries;
use crate::column::{self, Batch, Signals};
use crate::error::{FilterFullError, raise, raise_at, reserve};
use crate::key::with_key;
use crate::shared::{Shared, release_if};

/// A filter that takes keys.
#[pyclass(frozen, subclass, extends = Queries, module = "maybeset._native")]
pub struct Inserts(Shared);

#[pymethods]
impl Inserts {
    #[new]
    pub(super) fn new(shared: &Shared) -> PyClassInitializer<Self> {
        PyClassInitializer::from(Queries::new(shared)).add_subclass(Self(shared.clone()))
    }

    /// Adds the keys of a column in order, skipping nulls.
    ///
    /// If a row is refused, the rows before it are in the filter and the rest are not.
    fn update(&self, keys: &Bound<'_, PyAny>) -> PyResult<()> {
        let py = keys.py();
        let (leased, mut stopped_at) = (self.0.lease(py), None);
        column::read(keys, &self.0, |gil, batch| {
            let outcome = leased.write(gil, |filter| filter.insert_many(batch.keys()));
            outcome.map_err(|stop| raise_at(*stopped_at.insert(batch.row_of(stop.inserted)), stop.cause))
        })
        .or_else(|error| {
            if error.is_instance_of::<FilterFullError>(py) && stopped_at.is_some() {
                error.value(py).setattr("rows", stopped_at)?;
            }
            Err(error)
        })
    }

    /// Adds the keys that are absent, and returns a NumPy bool array that is True for their rows.
    ///
    /// Rows are taken in order, so a repeat is False, as is a null. A new key is False at the
    /// filter's rate, so the filter must have been given one. A bad key changes nothing. If the
    /// filter fills up or the call is interrupted partway,
    /// the exception's `mask` has the answers for the `rows` that were taken.
    ///
    /// Afterwards the filter refuses removals, which could lose a key that was skipped.
    fn first_seen<'py>(&self, keys: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyArray1<bool>>> {
        let py = keys.py();
        Queries::new(&self.0)._check_rate_was_chosen("first_seen")?;
        // Every key is checked first. Failing later would leave keys seen that nobody was told were new.
        let mut batches = Vec::new();
        column::read(keys, &self.0, |_, batch| reserve(&mut batches, 1).map(|()| batches.push(batch.clone())))?;
        let mut mask = Vec::new();
        reserve(&mut mask, batches.last().map_or(0, Batch::end))?;
        let (leased, mut signals) = (self.0.lease(py), Signals::default());
        let outcome = release_if(batches.len() > 1, Some(py), |gil| {
            batches.iter().try_for_each(|batch| {
                signals.check(gil)?;
                let insert = |keys: &_, new: &mut _| leased.write(gil, |filter| filter.first_seen(keys, new));
                batch.answer(&mut mask, insert)?.map_err(|BatchError { inserted, cause }| {
                    mask.truncate(batch.row_of(inserted));
                    raise_at(mask.len(), cause)
                })
            })
        });
        let (rows, mask) = (mask.len(), PyArray1::from_vec(py, mask));
        if let Err(error) = outcome {
            error.value(py).setattr("rows", rows)?;
            error.value(py).setattr("mask", mask)?;
            return Err(error);
        }
        Ok(mask)
    }

    /// Adds every key of a filter that was made with the same settings, or raises and changes nothing.
    fn merge(&self, py: Python<'_>, other: &Queries) -> PyResult<()> {
        self.0.combine(py, &other.0, AnyFilter::merge).map_err(raise)
    }

    /// Removes every key, and keeps the size and the key type.
    fn clear(&self, py: Python<'_>) -> PyResult<()> {
        let leased = self.0.lease(py);
        py.detach(|| leased.write(None, AnyFilter::clear)).map_err(raise)
    }

    fn _intersect(&self, py: Python<'_>, other: &Queries) -> PyResult<()> {
        self.0.combine(py, &other.0, AnyFilter::intersect).map_err(raise)
    }

    fn _promise(&self, py: Python<'_>) -> Option<(u64, f64)> {
        self.0.read(py, AnyFilter::plan).map(|plan| (plan.capacity(), plan.rate()))
    }
}

impl Inserts {
    /// The body of `add`, which each public class gets from [`add_method`](crate::raw::method::add_method).
    #[inline(always)]
    pub fn add(&self, key: &Bound<'_, PyAny>) -> PyResult<()> {
        let py = key.py();
        with_key(key, |key| key.map_or(Ok(()), |key| self.0.write(py, |filter| filter.insert(key)).map_err(raise)))
    }
}
