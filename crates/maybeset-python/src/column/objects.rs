//! Columns of Python objects, which are read with the GIL held.

use pyo3::prelude::*;
use pyo3::types::PyList;

use super::Reader;
use crate::raw::objects::{plain_keys, prefetch};

/// Objects that are fetched together.
const GROUP: usize = 64;

/// Items of a list that go the general way before the fast one is tried again.
const RUN: usize = 1024;

impl Reader<'_, '_> {
    pub(super) fn list(&mut self, list: &Bound<'_, PyList>) -> PyResult<()> {
        let (py, mut row) = (list.py(), 0);
        while row < list.len() {
            let room = self.room();
            let read = plain_keys(
                list,
                row,
                room,
                #[inline(always)]
                |key| self.batch.push(key),
            )?;
            row += read;
            if read == room {
                self.pause(Some(py))?;
            } else if row < list.len() {
                // Where one item is of a rarer type, more are likely to follow.
                self.held(py, list.iter().skip(row).take(RUN).map(Ok))?;
                row += RUN;
            }
        }
        Ok(())
    }

    /// Reads objects that a container already holds. They can lie anywhere in memory, so a group is
    /// fetched before any is read, and their cache misses overlap.
    pub(super) fn held<'py>(
        &mut self,
        py: Python<'py>,
        mut keys: impl Iterator<Item = PyResult<Bound<'py, PyAny>>>,
    ) -> PyResult<()> {
        let mut group = Vec::with_capacity(GROUP);
        loop {
            let fetched = keys
                .by_ref()
                .take(GROUP)
                .try_for_each(|key| key.inspect(|key| prefetch(key.as_ptr())).map(|key| group.push(key)));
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
            self.batch.push_object(&key?)?;
            room -= 1;
            if room == 0 {
                self.pause(Some(py))?;
                room = self.room();
            }
        }
        Ok(())
    }
}
