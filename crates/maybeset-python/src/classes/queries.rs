//! What every filter can do.

use std::path::PathBuf;

use maybeset::{AnyFilter, AnyKey, Encoding, ForeignFilter};
use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::clock::Now;
use crate::column;
use crate::error::{raise, raise_for_file};
use crate::imports::imports;
use crate::key::with_key;
use crate::open::{argument, encoding};
use crate::shared::Shared;

/// A filter that can be asked and measured.
#[pyclass(frozen, subclass, module = "maybeset._native")]
pub struct Queries(pub Shared);

#[pymethods]
impl Queries {
    #[new]
    pub(super) fn new(shared: &Shared) -> Self {
        Self(shared.clone())
    }

    fn __contains__(&self, key: &Bound<'_, PyAny>) -> PyResult<bool> {
        self.contains_at(key, Now::default())
    }

    /// A NumPy bool array that is True where a row may be in the filter. A null is never in it.
    ///
    /// Given a polars expression, it returns one, which asks a copy of the filter as it is now.
    fn contains_many<'py>(this: &Bound<'py, Self>, keys: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        Self::contains_many_at(this, keys, None)
    }

    /// The name of the key encoding, such as "uuid" or "text,int", or None until the first key decides it.
    #[getter]
    fn key_type(&self, py: Python<'_>) -> Option<String> {
        match self.0.read(py, AnyFilter::encoding) {
            Encoding::Undecided => None,
            Encoding::Fields(fields) => Some(fields.to_string()),
            plain => Some(plain.name().into()),
        }
    }

    /// The seed of the hash.
    #[getter]
    fn seed(&self, py: Python<'_>) -> u64 {
        self.0.read(py, AnyFilter::seed)
    }

    /// The bytes that the filter holds in memory.
    #[getter]
    fn nbytes(&self, py: Python<'_>) -> usize {
        self.0.read(py, AnyFilter::memory_bytes)
    }

    /// The number of keys: counted by the cuckoo kinds, and estimated from the whole table by the others.
    fn estimated_keys(&self, py: Python<'_>) -> f64 {
        self.0.scan(py, AnyFilter::estimated_keys)
    }

    /// The false-positive rate as things stand. This may read the whole table.
    fn current_rate(&self, py: Python<'_>) -> f64 {
        self.0.scan(py, AnyFilter::current_rate)
    }

    /// The bytes of the filter's file.
    fn to_bytes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        // Writing straight into the result saves a copy, where the length is known. Python must
        // allocate it outside the lock, so another thread may change that length meanwhile.
        let length = |filter: &AnyFilter| {
            (!filter.foreign().is_some_and(ForeignFilter::is_gzipped)).then(|| filter.file_bytes())
        };
        if let Some(len) = self.0.read(py, length) {
            let mut fitted = false;
            let bytes = PyBytes::new_with(py, len as usize, |out| {
                let written = self.0.scan(py, |filter| (filter.file_bytes() == len).then(|| filter.write_to(out)));
                written.transpose().map(|written| fitted = written.is_some()).map_err(raise)
            })?;
            if fitted {
                return Ok(bytes);
            }
        }
        Ok(PyBytes::new(py, &self.0.scan(py, AnyFilter::to_bytes).map_err(raise)?))
    }

    /// Saves to what is not a regular file, and so has no lock to wait for.
    fn _write_to_device(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        self.0.scan(py, |filter| filter.save(&path)).map_err(|cause| raise_for_file(&path, cause))
    }

    /// Supplies what a foreign file does not record. Any other filter is checked against it.
    #[pyo3(signature = (keys, rate, capacity=None))]
    fn _describe(
        &self,
        py: Python<'_>,
        keys: Option<&str>,
        rate: Option<Bound<'_, PyAny>>,
        capacity: Option<u64>,
    ) -> PyResult<()> {
        // With no key type, a foreign filter can still be merged and measured, and refuses any key.
        if let Some(keys) = keys.map(encoding).transpose()? {
            self.0.write(py, |filter| filter.set_keys(Some(keys))).map_err(raise)?;
        }
        if let Some(rate) = rate.map(|rate| argument("rate", &rate)).transpose()? {
            self.0.write(py, |filter| filter.set_promise(capacity, rate)).map_err(raise)?;
        }
        Ok(())
    }

    /// The capacity and the rate, where they are known.
    fn _promise(&self, py: Python<'_>) -> (Option<u64>, Option<f64>) {
        self.0.read(py, |filter| match filter.foreign() {
            Some(foreign) => (foreign.capacity(), foreign.rate()),
            None => filter.plan().map(|plan| (plan.capacity(), plan.rate())).unzip(),
        })
    }

    fn _check_rate_was_chosen(&self, call: &str) -> PyResult<()> {
        self.0.check_rate_was_chosen(call)
    }

    fn _has_default_rate(&self) -> bool {
        self.0.default_rate
    }

    fn _kind(&self, py: Python<'_>) -> &'static str {
        self.0.kind(py)
    }

    fn _copy(&self, py: Python<'_>) -> PyResult<Shared> {
        self.0.derive(py, AnyFilter::try_clone).map_err(raise)
    }

    fn _equals(&self, py: Python<'_>, other: &Self) -> bool {
        self.0.equals(py, &other.0)
    }

    fn _exact_len(&self, py: Python<'_>) -> Option<u64> {
        self.0.read(py, AnyFilter::exact_len)
    }
}

impl Queries {
    #[inline(always)]
    pub(super) fn contains_at(&self, key: &Bound<'_, PyAny>, now: Now) -> PyResult<bool> {
        let py = key.py();
        // A boxed error keeps the result in registers.
        let contains = |key: AnyKey<'_>| self.0.read(py, |filter| now.contains(filter, key).map_err(Box::new));
        with_key(key, |key| key.map_or(Ok(false), contains).map_err(|cause| raise(*cause)))
    }

    #[inline]
    pub(super) fn contains_many_at<'py>(
        this: &Bound<'py, Self>,
        keys: &Bound<'py, PyAny>,
        now: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = keys.py();
        match column::ask(keys, &this.get().0, Now::of(now)?) {
            Ok(mask) => Ok(PyArray1::from_vec(py, mask).into_any()),
            // An expression is refused as a column. Looking for one only now keeps short columns quick.
            Err(error) => {
                let expression = imports(py).expression.bind(py).call1((this, keys, now))?;
                if expression.is_none() { Err(error) } else { Ok(expression) }
            }
        }
    }
}
