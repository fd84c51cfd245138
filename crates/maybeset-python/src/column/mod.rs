//! A column of keys, from any container, as batches of hashes.

mod arrow;
mod backlog;
mod batch;
mod numpy;
mod objects;
mod source;

pub use backlog::Backlog;
pub use batch::Batch;
use maybeset::{AnyFilter, KeyBatch};
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};
use source::Source;

use crate::imports::imports;
use crate::progress::Signals;
use crate::shared::{Gil, Leased, Shared};

/// Rows in a batch whose hashes stay in the cache between being written and being used.
pub const BATCH_ROWS: usize = 8192;

/// Takes each batch as it fills.
type Sink<'a> = &'a mut (dyn FnMut(Gil<'_>, &Batch) -> PyResult<()> + Send);

/// Hashes `column` for `filter`, handing a batch to `sink` every [`BATCH_ROWS`] rows and at the end.
///
/// If a row is bad or the read is interrupted, the rows before it are still handed over. If there is a
/// `backlog`, it gets what a failure leaves of a column that cannot be read twice.
pub fn read(
    column: &Bound<'_, PyAny>,
    filter: &Shared,
    backlog: Option<&mut Option<Backlog>>,
    mut sink: impl FnMut(&Leased<'_>, Gil<'_>, &Batch) -> PyResult<()> + Send,
) -> PyResult<()> {
    // The batch comes first, since reading a filter costs less while it has no lease.
    let (batch, leased) = (filter.read(column.py(), AnyFilter::batch), filter.lease(column.py()));
    let mut sink = |gil: Gil<'_>, batch: &Batch| sink(&leased, gil, batch);
    let mut reader = Reader::new(batch, BATCH_ROWS, &mut sink);
    let outcome = reader.column(column, backlog);
    reader.flush(Some(column.py())).and(outcome)
}

/// Hashes all of `column` for `filter` into one batch.
pub fn read_whole(column: &Bound<'_, PyAny>, filter: &Shared) -> PyResult<Batch> {
    let mut never = |_: Gil<'_>, _: &Batch| Ok(());
    let mut reader = Reader::new(filter.read(column.py(), AnyFilter::batch), usize::MAX, &mut never);
    reader.column(column, None).map(|()| reader.batch)
}

struct Reader<'a> {
    batch: Batch,
    rows: usize,
    sink: Sink<'a>,
    signals: Signals,
}

impl<'a> Reader<'a> {
    #[inline]
    fn new(batch: KeyBatch, rows: usize, sink: Sink<'a>) -> Self {
        Self { batch: batch.into(), rows, sink, signals: Signals::default() }
    }

    fn column(&mut self, column: &Bound<'_, PyAny>, backlog: Option<&mut Option<Backlog>>) -> PyResult<()> {
        if let Ok(list) = column.cast_exact::<PyList>() {
            return self.list(list);
        } else if let Ok(tuple) = column.cast_exact::<PyTuple>() {
            return self.held(column.py(), tuple.iter().map(Ok));
        } else if let Some(outcome) = self.plain_array(column) {
            return outcome;
        }
        let unwrapped = imports(column.py()).unwrap_column.bind(column.py()).call1((column,))?;
        let (form, data, nulls): (Bound<'_, PyAny>, Bound<'_, PyAny>, _) = unwrapped.extract()?;
        match (form.extract()?, backlog) {
            ("arrow array", _) => self.arrow_array(&data),
            ("arrow stream", _) => self.arrow_stream(&data),
            ("collection", _) => self.held(column.py(), data.try_iter()?),
            ("iterator", Some(backlog)) => self.keeping(data.try_iter()?, backlog),
            ("iterable" | "iterator", _) => self.objects(column.py(), data.try_iter()?),
            (form, _) => self.array(form, &data, nulls),
        }
    }

    /// Reads a column that lies in native memory.
    fn source(&mut self, gil: Gil<'_>, source: &dyn Source) -> PyResult<()> {
        let mut start = 0;
        while start < source.len() {
            let end = source.len().min(start + self.room());
            source.read(start..end, &mut self.batch)?;
            self.pause(gil)?;
            start = end;
        }
        Ok(())
    }

    /// The rows to read before the next pause.
    fn room(&self) -> usize {
        let len = self.batch.len();
        (self.rows - len).min(BATCH_ROWS - len % BATCH_ROWS)
    }

    /// Hands over the batch if it is full, and lets Ctrl-C in.
    fn pause(&mut self, gil: Gil<'_>) -> PyResult<()> {
        if self.batch.len() == self.rows {
            self.flush(gil)?;
        }
        self.signals.check(gil)
    }

    fn flush(&mut self, gil: Gil<'_>) -> PyResult<()> {
        if self.batch.len() == 0 {
            return Ok(());
        }
        let outcome = (self.sink)(gil, &self.batch);
        self.batch.advance();
        outcome
    }
}
