//! The layered kind, whose changes go by receipt.

use maybeset::{AnyFilter, AnyKey, Error, LayeredCuckooFilter, Receipt};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use super::Queries;
use crate::error::raise;
use crate::key::with_key;
use crate::open::argument;
use crate::shared::Shared;

/// A PSC1 filter.
#[pyclass(frozen, subclass, extends = Queries, module = "maybeset._native")]
pub struct Layers(Shared);

#[pymethods]
impl Layers {
    #[new]
    fn new(shared: &Shared) -> PyClassInitializer<Self> {
        PyClassInitializer::from(Queries::new(shared)).add_subclass(Self(shared.clone()))
    }

    /// The number of layers, which never falls.
    #[getter]
    fn layers(&self, py: Python<'_>) -> PyResult<usize> {
        self.layered(py, |filter| Ok(filter.layers()))
    }

    /// The buckets in all the layers.
    #[getter]
    fn buckets(&self, py: Python<'_>) -> PyResult<u64> {
        self.layered(py, |filter| Ok(filter.buckets()))
    }

    /// The most buckets that the layers may come to.
    #[getter]
    fn max_buckets(&self, py: Python<'_>) -> PyResult<u64> {
        self.layered(py, |filter| Ok(filter.max_buckets()))
    }

    fn _add(&self, key: &Bound<'_, PyAny>) -> PyResult<usize> {
        let integer = integer(key)?;
        self.layered(key.py(), |filter| Ok(filter.insert(&integer)?.0))
    }

    fn _remove(&self, key: &Bound<'_, PyAny>, receipt: &Bound<'_, PyAny>) -> PyResult<bool> {
        let (integer, receipt) = (integer(key)?, Receipt(argument("receipt", receipt)?));
        self.layered(key.py(), |filter| filter.remove(&integer, receipt))
    }
}

impl Layers {
    fn layered<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut LayeredCuckooFilter) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        let outcome = self.0.write(py, |filter| match filter {
            AnyFilter::Layered(layered) => work(layered),
            _ => Err(Error::Unsupported("this is not a layered filter")),
        });
        outcome.map_err(raise)
    }
}

fn integer(key: &Bound<'_, PyAny>) -> PyResult<u64> {
    with_key(key, |key| match key {
        Some(AnyKey::Integer(integer)) => Ok(integer),
        _ => Err(PyTypeError::new_err("a layered filter's keys are integers, and a null has no receipt")),
    })
}
