//! A stretch of a column: the hashes of its keys, and where its nulls were.

use std::ops::Range;

use maybeset::{AnyKey, Encoding, Error, Key, KeyBatch};
use pyo3::prelude::*;

use crate::error::{name_row, raise_at, reserve};
use crate::key::{usual_key, with_rare_key};

/// Consecutive rows of a column.
#[derive(Clone)]
pub struct Batch {
    keys: KeyBatch,
    /// For each null, the number of keys before it.
    nulls: Vec<usize>,
    first_row: usize,
    /// Whether it is one field of a key, in which a null is a value like any other.
    is_field: bool,
    /// Whether the whole column is one array of integers.
    pub(super) is_of_integers: bool,
}

impl From<KeyBatch> for Batch {
    fn from(keys: KeyBatch) -> Self {
        Self { keys, nulls: Vec::new(), first_row: 0, is_field: false, is_of_integers: false }
    }
}

impl Batch {
    /// The rows that are not null.
    pub fn keys(&self) -> &KeyBatch {
        &self.keys
    }

    /// [`keys`](Self::keys), to keep.
    pub fn into_keys(self) -> KeyBatch {
        self.keys
    }

    /// The number of rows.
    #[inline]
    pub fn len(&self) -> usize {
        self.keys.len() + self.nulls.len()
    }

    /// Whether every row of its column, read or not, is certain to be a key or a null.
    pub fn cannot_fail(&self) -> bool {
        self.is_of_integers && self.keys.encoding() == Encoding::Integer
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
            None if self.is_field => self.keys.push_null().map_err(|cause| self.refuse(cause)),
            None => reserve(&mut self.nulls, 1).map(|()| self.nulls.push(self.keys.len())),
        }
    }

    /// [`push`](Self::push) for a loop over one type of key other than strings.
    #[inline(always)]
    pub(super) fn push_value(&mut self, key: AnyKey<'_>) -> PyResult<()> {
        self.keys.push_value(key).map_err(|cause| self.refuse(cause))
    }

    /// Adds a row that is a Python object.
    #[inline(always)]
    pub(super) fn push_object(&mut self, row: &Bound<'_, PyAny>) -> PyResult<()> {
        match usual_key(row) {
            Some(key) => self.push(key),
            None => self.push_rare(row, |_| ()),
        }
    }

    /// Adds an object of any type, and shows its key to `then`.
    #[inline]
    pub(super) fn push_rare<T>(
        &mut self,
        row: &Bound<'_, PyAny>,
        then: impl FnOnce(Option<AnyKey<'_>>) -> T,
    ) -> PyResult<T> {
        let pushed = with_rare_key(
            row,
            #[inline(always)]
            |key| Ok(self.push(key).map(|()| then(key))),
        );
        pushed.unwrap_or_else(|error| Err(name_row(row.py(), self.end(), error)))
    }

    /// An empty batch for each field of the next rows.
    pub(super) fn fields(&self, count: usize) -> PyResult<Vec<Self>> {
        let field = |keys| Self { first_row: self.end(), is_field: true, ..Self::from(keys) };
        Ok(self.keys.fields(count).map_err(|cause| self.refuse(cause))?.into_iter().map(field).collect())
    }

    /// Tells a field what its column holds, which its keys would not show if they are all null.
    pub(super) fn expect(&mut self, encoding: impl FnOnce() -> Encoding) {
        if self.is_field {
            self.keys.default_to(encoding());
        }
    }

    /// Adds these rows of its [`fields`](Self::fields).
    pub(super) fn join(&mut self, fields: &[&KeyBatch], rows: Range<usize>) -> PyResult<()> {
        self.keys.extend_from_fields(fields, rows).map_err(|cause| self.refuse(cause))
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
