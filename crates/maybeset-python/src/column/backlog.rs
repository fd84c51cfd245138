//! Rows that an iterator cannot give twice.
//!
//! Inserts are fast only in batches, so an iterator is read ahead of the filter. Its rows are kept
//! until their batch is in, and a call that stops hands them back.

use maybeset::AnyKey;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyIterator, PyString};

use super::Reader;
use crate::imports::imports;
use crate::key::usual_key;
use crate::raw::objects::{items, plain_key};

/// The rows to keep at a time: few enough that their objects stay in the cache.
const MOST_ROWS: usize = 256;

/// Long keys end a batch sooner, at this many bytes.
const MOST_BYTES: usize = 1 << 20;

/// What is left of an iterator whose call has stopped.
pub struct Backlog {
    first_row: usize,
    rows: Vec<Py<PyAny>>,
    iterator: Py<PyIterator>,
}

impl Backlog {
    /// An iterator over the rows from `row` on, whether or not they have been read.
    pub fn starting_at(self, py: Python<'_>, row: usize) -> PyResult<Bound<'_, PyAny>> {
        imports(py).rest.bind(py).call1((&self.rows[row - self.first_row..], self.iterator))
    }
}

impl Reader<'_, '_> {
    /// Reads an iterator, and leaves what remains of it in `backlog` if anything fails.
    pub(super) fn keeping(&mut self, iterator: Bound<'_, PyIterator>, backlog: &mut Option<Backlog>) -> PyResult<()> {
        let (py, mut rows) = (iterator.py(), Vec::new());
        loop {
            let first_row = self.batch.end();
            let more = self.fill(&iterator, &mut rows);
            match self.flush(Some(py)).and(more).and_then(|more| py.check_signals().map(|()| more)) {
                Ok(true) => rows.clear(),
                Ok(false) => return Ok(()),
                Err(error) => {
                    let rows = rows.into_iter().map(Bound::unbind).collect();
                    *backlog = Some(Backlog { first_row, rows, iterator: iterator.unbind() });
                    return Err(error);
                }
            }
        }
    }

    /// Reads one batch, keeping its objects in `rows`, and says whether there may be more.
    #[inline(never)]
    fn fill<'py>(&mut self, iterator: &Bound<'py, PyIterator>, rows: &mut Vec<Bound<'py, PyAny>>) -> PyResult<bool> {
        let mut bytes = 0;
        for row in items(iterator) {
            rows.push(row?);
            let row = rows.last_mut().expect("one was just pushed");
            match plain_key(row) {
                Some(key) => {
                    bytes += size(key);
                    self.batch.push(Some(key))?;
                }
                None => bytes += self.push_rare(row)?,
            }
            if rows.len() == MOST_ROWS || bytes >= MOST_BYTES {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Adds a row of a rarer type to the batch, makes it safe to keep, and returns the size of its key.
    #[inline(never)]
    fn push_rare(&mut self, row: &mut Bound<'_, PyAny>) -> PyResult<usize> {
        if let Some(key) = usual_key(row) {
            return self.batch.push(key).map(|()| key.map_or(0, size));
        }
        let is_immutable = row.is_instance_of::<PyString>() || row.is_instance_of::<PyBytes>();
        let (bytes, copy) = self.batch.push_rare(row, |key| match key {
            // The iterator may fill the same buffer with its next row.
            Some(AnyKey::Bytes(bytes)) if !is_immutable => (bytes.len(), Some(PyBytes::new(row.py(), bytes))),
            _ => (key.map_or(0, size), None),
        })?;
        if let Some(copy) = copy {
            *row = copy.into_any();
        }
        Ok(bytes)
    }
}

#[inline(always)]
fn size(key: AnyKey<'_>) -> usize {
    if let AnyKey::Bytes(text) | AnyKey::Text(text) = key { text.len() } else { 0 }
}
