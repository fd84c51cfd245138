//! A column of keys, from any container, as batches of hashes.

mod arrow;
mod backlog;
mod batch;
mod numpy;
mod objects;
mod source;
mod table;
pub mod threads;
mod turns;

pub use backlog::Backlog;
pub use batch::Batch;
use maybeset::{AnyFilter, KeyBatch};
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};
use source::Source;

use crate::clock::Now;
use crate::error::raise;
use crate::imports::imports;
use crate::progress::Signals;
use crate::shared::{Gil, Leased, Shared};

/// Rows in a batch whose hashes stay in the cache between being written and being used.
pub const BATCH_ROWS: usize = 8192;

/// What takes each batch as it fills.
trait Sink<'a>: Send {
    fn take(&mut self, gil: Gil<'_>, batch: &Batch) -> PyResult<()>;

    /// Itself, if it only asks about the keys, which can be done in any order.
    fn as_answers(&mut self) -> Option<&mut Answers<'a>> {
        None
    }
}

impl<F: FnMut(Gil<'_>, &Batch) -> PyResult<()> + Send> Sink<'_> for F {
    fn take(&mut self, gil: Gil<'_>, batch: &Batch) -> PyResult<()> {
        self(gil, batch)
    }
}

/// Whether each row so far may be in a filter.
struct Answers<'a> {
    filter: &'a Leased<'a>,
    now: Now,
    mask: Vec<bool>,
}

impl<'a> Sink<'a> for Answers<'a> {
    fn take(&mut self, gil: Gil<'_>, batch: &Batch) -> PyResult<()> {
        let ask = |keys: &_, out: &mut _| self.filter.read(gil, |filter| self.now.contains_many(filter, keys, out));
        batch.answer(&mut self.mask, false, ask)?.map_err(raise)
    }

    fn as_answers(&mut self) -> Option<&mut Self> {
        Some(self)
    }
}

/// Whether each row of `column` may be in `filter`.
pub fn ask(column: &Bound<'_, PyAny>, filter: &Shared, now: Now) -> PyResult<Vec<bool>> {
    let (batch, leased) = (filter.read(column.py(), AnyFilter::batch), filter.lease(column.py()));
    let mut answers = Answers { filter: &leased, now, mask: Vec::new() };
    Reader::new(batch, BATCH_ROWS, &mut answers).read_to_end(column, None).map(|()| answers.mask)
}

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
    Reader::new(batch, BATCH_ROWS, &mut sink).read_to_end(column, backlog)
}

/// Hashes all of `column` for `filter` into one batch.
pub fn read_whole(column: &Bound<'_, PyAny>, filter: &Shared) -> PyResult<Batch> {
    let (batch, outcome) = read_into(filter.read(column.py(), AnyFilter::batch).into(), column);
    outcome.map(|()| batch)
}

/// Adds all of `column` to a batch, or the rows before a failure.
fn read_into(batch: Batch, column: &Bound<'_, PyAny>) -> (Batch, PyResult<()>) {
    let mut never = |_: Gil<'_>, _: &Batch| Ok(());
    let mut reader = Reader { batch, rows: usize::MAX, sink: &mut never, signals: Signals::default() };
    let outcome = reader.column(column, None);
    (reader.batch, outcome)
}

struct Reader<'a, 'f> {
    batch: Batch,
    rows: usize,
    sink: &'a mut dyn Sink<'f>,
    signals: Signals,
}

impl<'a, 'f> Reader<'a, 'f> {
    #[inline]
    fn new(batch: KeyBatch, rows: usize, sink: &'a mut dyn Sink<'f>) -> Self {
        Self { batch: batch.into(), rows, sink, signals: Signals::default() }
    }

    #[inline]
    fn read_to_end(&mut self, column: &Bound<'_, PyAny>, backlog: Option<&mut Option<Backlog>>) -> PyResult<()> {
        let outcome = self.column(column, backlog);
        self.flush(Some(column.py())).and(outcome)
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
            ("int128 stream", _) => self.int128_stream(&data),
            ("table", _) => self.table(&data),
            ("collection", _) => self.held(column.py(), data.try_iter()?),
            ("iterator", Some(backlog)) => self.keeping(data.try_iter()?, backlog),
            ("iterable" | "iterator", _) => self.objects(column.py(), data.try_iter()?),
            (form, _) => self.array(form, &data, nulls),
        }
    }

    /// Reads a column that lies in native memory.
    fn source(&mut self, gil: Gil<'_>, source: &dyn Source) -> PyResult<()> {
        self.batch.expect(|| source.encoding());
        let threads = threads::threads_for(source.len());
        // Integers hash so quickly that passing the table between cores would cost more.
        let pays = threads > 1 && (self.sink.as_answers().is_some() || !source.is_plain_integers());
        if pays && gil.is_none() && self.rows == BATCH_ROWS {
            return self.source_on_threads(source, threads);
        }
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
        let outcome = self.sink.take(gil, &self.batch);
        self.batch.restart(self.batch.end());
        outcome
    }
}
