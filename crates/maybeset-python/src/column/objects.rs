//! Columns of Python objects, which are read with the GIL held.

use pyo3::prelude::*;

use super::Reader;
use crate::key::with_key;
use crate::raw::prefetch_tail;

const GROUP: usize = 64;

impl Reader<'_> {
    /// Reads objects that a container already holds. They can lie anywhere in memory, so a group is
    /// fetched before any is read, and their cache misses overlap.
    pub(super) fn held<'py>(
        &mut self,
        py: Python<'py>,
        mut keys: impl Iterator<Item = PyResult<Bound<'py, PyAny>>>,
    ) -> PyResult<()> {
        let mut group = Vec::with_capacity(GROUP);
        loop {
            let fetched =
                keys.by_ref().take(GROUP).try_for_each(|key| key.inspect(prefetch_tail).map(|key| group.push(key)));
            let last = group.len() < GROUP;
            self.objects(py, group.drain(..).map(Ok))?;
            if last {
                return fetched;
            }
        }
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
