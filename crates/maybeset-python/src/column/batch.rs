//! A stretch of a column: the hashes of its keys, and where its nulls were.

use maybeset::{AnyKey, Error, Key, KeyBatch};
use pyo3::prelude::*;

use crate::error::{name_row, raise_at, reserve};
use crate::key::{Rare, key_of};

/// Consecutive rows of a column.
#[derive(Clone)]
pub struct Batch {
    keys: KeyBatch,
    /// For each null, the number of keys before it.
    nulls: Vec<usize>,
    first_row: usize,
}

impl From<KeyBatch> for Batch {
    fn from(keys: KeyBatch) -> Self {
        Self { keys, nulls: Vec::new(), first_row: 0 }
    }
}

impl Batch {
    /// The rows that are not null.
    pub fn keys(&self) -> &KeyBatch {
        &self.keys
    }

    /// The number of rows.
    #[inline]
    pub fn len(&self) -> usize {
        self.keys.len() + self.nulls.len()
    }

    /// The row of the column that comes after these.
    pub fn end(&self) -> usize {
        self.first_row + self.len()
    }

    /// The row of the column that a key came from.
    pub fn row_of(&self, key: usize) -> usize {
        self.first_row + key + self.nulls.partition_point(|&before| before <= key)
    }

    /// Appends an answer for each row: what `answer` says for the keys, and `for_null` for the nulls.
    pub fn answer<T>(
        &self,
        mask: &mut Vec<bool>,
        for_null: bool,
        answer: impl FnOnce(&KeyBatch, &mut [bool]) -> T,
    ) -> PyResult<T> {
        let start = mask.len();
        reserve(mask, self.len())?;
        mask.resize(start + self.len(), false);
        Ok(self.spread(&mut mask[start..], for_null, answer))
    }

    /// [`answer`](Self::answer), into a place for each row.
    pub(super) fn spread<T>(
        &self,
        rows: &mut [bool],
        for_null: bool,
        answer: impl FnOnce(&KeyBatch, &mut [bool]) -> T,
    ) -> T {
        let mut end = self.keys.len();
        let outcome = answer(&self.keys, &mut rows[..end]);
        for (earlier, &before) in self.nulls.iter().enumerate().rev() {
            rows.copy_within(before..end, before + earlier + 1);
            rows[before + earlier] = for_null;
            end = before;
        }
        outcome
    }

    /// Adds a row.
    #[inline(always)]
    pub(super) fn push(&mut self, key: Option<AnyKey<'_>>) -> PyResult<()> {
        match key {
            Some(key) => self.keys.push(key).map_err(|cause| self.refuse(cause)),
            None => reserve(&mut self.nulls, 1).map(|()| self.nulls.push(self.keys.len())),
        }
    }

    /// The key of the next row, as [`key_of`] gives it.
    #[inline(always)]
    pub(super) fn key_of<'a, 'py>(
        &self,
        row: &'a Bound<'py, PyAny>,
        converted: &'a mut Option<Rare<'py>>,
    ) -> PyResult<Option<AnyKey<'a>>> {
        key_of(row, converted).map_err(|error| name_row(row.py(), self.end(), error))
    }

    /// Adds rows of integers, which are hashed with vector instructions, or fails and adds none.
    pub(super) fn extend<K: Key>(&mut self, keys: &[K]) -> Result<(), Error> {
        self.keys.extend(keys)
    }

    /// The exception for a bad next row.
    #[cold]
    pub(super) fn refuse(&self, cause: Error) -> PyErr {
        raise_at(self.end(), cause)
    }

    /// Empties the batch, for the column's rows from `row` on.
    pub(super) fn restart(&mut self, row: usize) {
        self.first_row = row;
        self.keys.clear();
        self.nulls.clear();
    }
}
