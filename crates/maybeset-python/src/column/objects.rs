//! Columns of Python objects, which are read with the GIL held.

use pyo3::prelude::*;
use pyo3::types::PyList;

use super::Reader;
use crate::key::with_key;

impl Reader<'_> {
    pub(super) fn list(&mut self, list: &Bound<'_, PyList>) -> PyResult<()> {
        self.held(list.py(), list.iter())
    }

    /// Reads objects that a container already holds.
    pub(super) fn held<'py>(&mut self, py: Python<'py>, keys: impl Iterator<Item = Bound<'py, PyAny>>) -> PyResult<()> {
        self.objects(py, keys.map(Ok))
    }

    /// Reads objects, each before the next is asked for.
    pub(super) fn objects<'py>(
        &mut self,
        py: Python<'py>,
        keys: impl Iterator<Item = PyResult<Bound<'py, PyAny>>>,
    ) -> PyResult<()> {
        let mut room = self.room();
        for key in keys {
            with_key(
                &key?,
                #[inline(always)]
                |key| self.batch.push(key),
            )?;
            room -= 1;
            if room == 0 {
                self.pause(Some(py))?;
                room = self.room();
            }
        }
        Ok(())
    }
}
