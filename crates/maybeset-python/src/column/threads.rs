//! Long native columns, on several threads.
//!
//! The threads last for one round of one call, during which the caller runs no Python code. So there is
//! no pool for a forked child to miss, and no signal handler can fork while they are at work.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::thread::{self, Builder};

use pyo3::prelude::*;

use super::source::Source;
use super::turns::Turns;
use super::{Answers, BATCH_ROWS, Batch, Reader};
use crate::error::{raise, reserve};

/// The fewest rows for each thread. Starting one takes as long as asking about 50,000 integers.
const ROWS_PER_THREAD: usize = 1 << 17;
/// The rows that each thread takes between two looks for Ctrl-C.
const ROUND_ROWS: usize = 1 << 21;
/// Only one thread at a time changes a filter, so any more than this would only wait for their turn.
const MOST_WRITERS: usize = 8;

static LIMIT: AtomicUsize = AtomicUsize::new(1);

/// The most threads that share one column.
#[pyfunction]
pub fn thread_limit() -> usize {
    LIMIT.load(Relaxed)
}

/// Sets that limit, or with `None` makes it the number of cores that the process may use.
#[pyfunction]
pub fn set_thread_limit(limit: Option<usize>) {
    LIMIT.store(limit.unwrap_or_else(|| thread::available_parallelism().map_or(1, usize::from)), Relaxed);
}

/// The threads to use for this many rows.
#[inline]
pub(super) fn threads_for(rows: usize) -> usize {
    thread_limit().min(rows / ROWS_PER_THREAD)
}

impl Reader<'_, '_> {
    /// Reads a column on several threads, with the same result as on one. The GIL must have been released.
    pub(super) fn source_on_threads(&mut self, source: &dyn Source, threads: usize) -> PyResult<()> {
        self.flush(None)?;
        let first = self.batch.end();
        for rows in cut(0..source.len(), threads * ROUND_ROWS) {
            let (round, end) = (Round { source, rows: rows.clone(), first, empty: self.batch.clone() }, rows.end);
            match self.sink.as_answers() {
                Some(answers) => {
                    lengthen(&mut answers.mask, first + end, first + source.len())?;
                    round.ask(answers, threads)?;
                }
                None => round.hash(threads, |batch| self.sink.take(None, batch))?,
            }
            self.batch.restart(first + end);
            self.signals.check(None)?;
        }
        Ok(())
    }
}

/// Some rows of a source, whose row 0 is the column's row `first`.
struct Round<'a> {
    source: &'a dyn Source,
    rows: Range<usize>,
    first: usize,
    empty: Batch,
}

impl Round<'_> {
    fn read(&self, rows: Range<usize>, batch: &mut Batch) -> PyResult<()> {
        batch.restart(self.first + rows.start);
        self.source.read(rows, batch)
    }

    /// Each thread takes the next batch, hashes it, and asks about it.
    fn ask(&self, Answers { filter, now, mask }: &mut Answers<'_>, threads: usize) -> PyResult<()> {
        let (filter, mask) = (&**filter, &mut mask[self.first..][self.rows.clone()]);
        let tasks = Mutex::new(cut(self.rows.clone(), BATCH_ROWS).zip(mask.chunks_mut(BATCH_ROWS)));
        let next = || tasks.lock().unwrap_or_else(PoisonError::into_inner).next();
        let work = || {
            let mut batch = self.empty.clone();
            while let Some((rows, mask)) = next() {
                let ask = |keys: &_, out: &mut _| filter.read(None, |filter| now.contains_many(filter, keys, out));
                let asked =
                    self.read(rows.clone(), &mut batch).and_then(|()| batch.spread(mask, false, ask).map_err(raise));
                if let Err(error) = asked {
                    return Some((rows.start, error));
                }
            }
            None
        };
        share(threads, work)
    }

    /// Each thread takes the next batch, hashes it, and gives it to `take` in its turn. That keeps a filter's
    /// bytes, and the row at which it fills, the same as on one thread.
    fn hash(&self, threads: usize, take: impl FnMut(&Batch) -> PyResult<()> + Send) -> PyResult<()> {
        let (next, turns) = (AtomicUsize::new(0), Turns::new(take));
        share(threads.min(MOST_WRITERS), || {
            let (mut batch, _leaving) = (self.empty.clone(), turns.stop_on_panic());
            loop {
                let number = next.fetch_add(1, Relaxed);
                let rows = cut(self.rows.clone(), BATCH_ROWS).nth(number)?;
                let read = self.read(rows.clone(), &mut batch);
                if let Err(error) = turns.take(number, |take| take(&batch).and(read))? {
                    return Some((rows.start, error));
                }
            }
        })
    }
}

/// Runs `work` on so many threads. Each says where it failed, if it did, and the first such row wins.
fn share(threads: usize, work: impl Fn() -> Option<(usize, PyErr)> + Sync) -> PyResult<()> {
    thread::scope(|scope| {
        // A thread that cannot be started leaves its share to the others.
        let helpers = Vec::from_iter((1..threads).map_while(|_| Builder::new().spawn_scoped(scope, &work).ok()));
        let ours = work();
        let joined =
            helpers.into_iter().map(|helper| helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        // Batches are taken in order, so the first bad row has been reached.
        joined.chain([ours]).flatten().min_by_key(|&(row, _)| row).map_or(Ok(()), |(_, error)| Err(error))
    })
}

fn cut(rows: Range<usize>, len: usize) -> impl Iterator<Item = Range<usize>> {
    rows.clone().step_by(len).map(move |start| start..rows.end.min(start + len))
}

/// Gives `mask` at least `needed` rows, of the `total` that it will come to.
fn lengthen(mask: &mut Vec<bool>, needed: usize, total: usize) -> PyResult<()> {
    /// A broadcast array can have more rows than memory has bytes, and Ctrl-C must still get its turn.
    const MOST_AHEAD: usize = 1 << 28;
    if mask.is_empty() {
        // New zeros are not written, which leaves their page faults to the threads.
        let len = total.min(MOST_AHEAD).max(needed);
        reserve(mask, len).map(|()| *mask = vec![false; len])
    } else {
        reserve(mask, needed.saturating_sub(mask.len())).map(|()| mask.resize(needed.max(mask.len()), false))
    }
}
