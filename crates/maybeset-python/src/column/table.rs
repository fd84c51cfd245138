//! Tables whose columns are each in a form of their own, as those of a pandas data frame are.

use std::ops::Range;

use maybeset::{Encoding, KeyBatch};
use pyo3::prelude::*;

use super::numpy::Mask;
use super::source::Source;
use super::{Batch, Reader, read_into};

impl Reader<'_, '_> {
    /// Reads blocks of rows, each of which is a list of columns and a mask of the rows that are null.
    pub(super) fn table(&mut self, blocks: &Bound<'_, PyAny>) -> PyResult<()> {
        for block in blocks.try_iter()? {
            let (columns, nulls): (Vec<Bound<'_, PyAny>>, Mask<'_>) = block?.extract()?;
            let empty = self.batch.fields(columns.len())?.into_iter();
            let (fields, outcomes): (Vec<_>, Vec<_>) =
                empty.zip(&columns).map(|(field, column)| read_into(field, column)).unzip();
            // A field ends at its first bad row, and the rows before the earliest of those are good.
            let (len, outcome) = (fields.iter().map(Batch::len).zip(outcomes))
                .min_by_key(|(len, outcome)| (*len, outcome.is_ok()))
                .expect("a key has fields");
            self.masked(blocks.py(), Hashed { fields: fields.iter().map(Batch::keys).collect(), len }, &nulls)?;
            outcome?;
        }
        Ok(())
    }
}

/// The rows of a block, whose fields have been hashed.
struct Hashed<'a> {
    fields: Vec<&'a KeyBatch>,
    len: usize,
}

impl Source for Hashed<'_> {
    fn len(&self) -> usize {
        self.len
    }

    fn encoding(&self) -> Encoding {
        Encoding::Undecided
    }

    fn push(&self, row: usize, batch: &mut Batch) -> PyResult<()> {
        self.read(row..row + 1, batch)
    }

    fn read(&self, rows: Range<usize>, batch: &mut Batch) -> PyResult<()> {
        batch.join(&self.fields, rows)
    }
}
