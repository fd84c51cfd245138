//! Arrow arrays whose values are in other arrays.

use std::ops::Range;

use arrow_array::types::{ArrowDictionaryKeyType, RunEndIndexType};
use arrow_array::{Array, DictionaryArray, RunArray};
use maybeset::{Encoding, Error, FieldTypes};
use pyo3::prelude::*;

use super::Boxed;
use crate::column::Batch;
use crate::column::source::Source;

/// Values are looked up row by row, since a dictionary can be far longer than a slice or a chunk
/// that uses it, and can hold values that no row has.
pub(super) struct Dictionary<'a, K: ArrowDictionaryKeyType> {
    pub array: &'a DictionaryArray<K>,
    pub values: Boxed<'a>,
}

impl<K: ArrowDictionaryKeyType> Source for Dictionary<'_, K> {
    fn len(&self) -> usize {
        self.array.len()
    }

    fn encoding(&self) -> Encoding {
        self.values.encoding()
    }

    #[inline(always)]
    fn push(&self, row: usize, batch: &mut Batch) -> PyResult<()> {
        match self.array.key(row).filter(|&index| index < (*self.values).len()) {
            Some(index) => (*self.values).push(index, batch),
            None => Err(batch.refuse(Error::InvalidKey("the index is outside the column's dictionary"))),
        }
    }
}

/// A run-end encoded array, in which each value stands for consecutive rows.
pub(super) struct Runs<'a, R: RunEndIndexType> {
    pub array: &'a RunArray<R>,
    pub values: Boxed<'a>,
}

impl<R: RunEndIndexType<Native: Into<i64>>> Source for Runs<'_, R> {
    fn len(&self) -> usize {
        self.array.len()
    }

    fn encoding(&self) -> Encoding {
        self.values.encoding()
    }

    fn push(&self, row: usize, batch: &mut Batch) -> PyResult<()> {
        self.read(row..row + 1, batch)
    }

    fn read(&self, rows: Range<usize>, batch: &mut Batch) -> PyResult<()> {
        let ends = self.array.run_ends();
        let (mut run, runs) = (ends.get_physical_index(rows.start), self.values.len().min(ends.values().len()));
        for row in rows {
            // The ends count from the start of the whole array, of which this may be a slice.
            run += usize::from(run < runs && ends.values()[run].into() as usize <= ends.offset() + row);
            if run >= runs {
                return Err(batch.refuse(Error::InvalidKey("the row is past the column's last run")));
            }
            self.values.push(run, batch)?;
        }
        Ok(())
    }
}

/// Keys of several fields, each of which is hashed as a column.
pub(super) struct Struct<'a> {
    pub array: &'a dyn Array,
    pub fields: Vec<Boxed<'a>>,
}

impl Struct<'_> {
    /// Gives `read` each stretch of these rows that is not null, and adds a null to the batch for each other row.
    /// The fields of a null row may hold anything.
    fn stretches(
        &self,
        rows: Range<usize>,
        batch: &mut Batch,
        read: impl Fn(Range<usize>, &mut Batch) -> PyResult<()>,
    ) -> PyResult<()> {
        let Some(nulls) = self.array.nulls() else { return read(rows, batch) };
        let mut done = 0;
        for (start, end) in nulls.inner().slice(rows.start, rows.len()).set_slices() {
            (done..start).try_for_each(|_| batch.push(None))?;
            read(rows.start + start..rows.start + end, batch)?;
            done = end;
        }
        (done..rows.len()).try_for_each(|_| batch.push(None))
    }
}

impl Source for Struct<'_> {
    fn len(&self) -> usize {
        self.array.len()
    }

    fn encoding(&self) -> Encoding {
        let types = Vec::from_iter(self.fields.iter().map(Source::encoding));
        FieldTypes::new(&types).map_or(Encoding::Undecided, Encoding::Fields)
    }

    fn push(&self, row: usize, batch: &mut Batch) -> PyResult<()> {
        self.read(row..row + 1, batch)
    }

    fn read(&self, mut rows: Range<usize>, batch: &mut Batch) -> PyResult<()> {
        let (mut fields, mut outcome, first) = (batch.fields(self.fields.len())?, Ok(()), rows.start);
        for (source, field) in self.fields.iter().zip(&mut fields) {
            field.expect(|| source.encoding());
            // The rows before a bad one are still taken.
            if let Err(error) = self.stretches(rows.clone(), field, |rows, field| source.read(rows, field)) {
                (rows.end, outcome) = (first + field.len(), Err(error));
            }
        }
        let fields = Vec::from_iter(fields.iter().map(Batch::keys));
        self.stretches(rows, batch, |rows, batch| batch.join(&fields, rows.start - first..rows.end - first))
            .and(outcome)
    }
}
