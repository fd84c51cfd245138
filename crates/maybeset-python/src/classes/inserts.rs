//! Adding keys and combining filters.

use maybeset::{AnyFilter, AnyKey, BatchError, Error};
use numpy::PyArray1;
use pyo3::prelude::*;

use super::Queries;
use crate::clock::{Now, system_time};
use crate::column::{self, Batch};
use crate::error::{raise, raise_at, reserve, with_message};
use crate::key::with_key;
use crate::progress::{Signals, after_rows, after_whole, record};
use crate::shared::{Gil, Leased, Shared, release_if};

/// A filter that takes keys.
#[pyclass(frozen, subclass, extends = Queries, module = "maybeset._native")]
pub struct Inserts(Shared);

#[pymethods]
impl Inserts {
    #[new]
    pub(super) fn new(shared: &Shared) -> PyClassInitializer<Self> {
        PyClassInitializer::from(Queries::new(shared)).add_subclass(Self(shared.clone()))
    }

    /// Adds the keys of a column in order, skipping nulls.
    ///
    /// Any exception, Ctrl-C included, has `rows`: that many leading rows are in the filter, and the
    /// others are not. If the column was an iterator, the exception's `rest` yields those others.
    fn update(&self, keys: &Bound<'_, PyAny>) -> PyResult<()> {
        self.update_at(keys, Now::default())
    }

    /// Adds the keys that are absent, and returns a NumPy bool array that is False for repeats.
    ///
    /// Rows are taken in order. A null is never a repeat. A new key is taken for one at the filter's
    /// rate, so this raises ValueError if the rate was left at the default.
    ///
    /// A bad key changes nothing. Any exception, Ctrl-C included, has `rows`, the number of leading
    /// rows that were taken, and their answers in `mask`.
    ///
    /// Afterwards the filter refuses removals, which could lose a key that was skipped.
    fn first_seen<'py>(&self, keys: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyArray1<bool>>> {
        self.first_seen_at(keys, Now::default())
    }

    /// Adds every key of a filter that was made with the same settings, or none.
    ///
    /// An exception's `done` says which. It is True only if Ctrl-C came too late to stop the merge.
    ///
    /// The rates of filters that grow add up. If that would break the promise, the error names the
    /// `rate` that accepts it, which the filter then promises.
    #[pyo3(signature = (other, *, rate=None))]
    fn merge(&self, py: Python<'_>, other: &Queries, rate: Option<f64>) -> PyResult<()> {
        let merge = |ours: &mut AnyFilter, theirs: &AnyFilter| {
            ours.check_clocks(theirs, system_time())?;
            match rate {
                Some(rate) => ours.merge_at_rate(theirs, rate),
                None => ours.merge(theirs),
            }
        };
        let refuse = |cause| match cause {
            Error::MergeBreaksRate { rate: needed } if needed < 1.0 && rate.is_none_or(|rate| rate < needed) => {
                let message = format!("{cause}, or accept that with merge(other, rate={needed:.1e})");
                with_message(cause, message)
            }
            _ => raise(cause),
        };
        after_whole(py, self.0.combine(py, &other.0, merge).map_err(refuse), "merge")
    }

    /// Removes every key, and keeps the size and the key type.
    fn clear(&self, py: Python<'_>) -> PyResult<()> {
        let leased = self.0.lease(py);
        after_whole(py, py.detach(|| leased.write(None, AnyFilter::clear)).map_err(raise), "clearing")
    }

    fn _intersect(&self, py: Python<'_>, other: &Queries) -> PyResult<()> {
        after_whole(py, self.0.combine(py, &other.0, AnyFilter::intersect).map_err(raise), "intersection")
    }
}

impl Inserts {
    /// The body of `add`, which each public class gets from [`add_method`](crate::raw::method::add_method).
    #[inline(always)]
    pub fn add(&self, key: &Bound<'_, PyAny>, now: Now) -> PyResult<()> {
        let insert = |taken: AnyKey<'_>| self.0.write(key.py(), |filter| now.advanced(filter)?.insert(taken));
        with_key(key, |key| key.map_or(Ok(()), |key| insert(key).map_err(raise)))
    }

    pub(super) fn update_at(&self, keys: &Bound<'_, PyAny>, now: Now) -> PyResult<()> {
        let py = keys.py();
        let (mut rows, mut backlog) = (0, None);
        let outcome = column::read(keys, &self.0, Some(&mut backlog), |leased, gil, batch| {
            let outcome = leased.write(gil, |filter| now.advanced(filter).map_err(at_first)?.insert_many(batch.keys()));
            rows = outcome.as_ref().map_or_else(|stop| batch.row_of(stop.inserted), |()| batch.end());
            outcome.map_err(|stop| raise_at(rows, stop.cause))
        });
        let rest = backlog.map(|backlog| backlog.starting_at(py, rows)).transpose()?;
        after_rows(py, outcome, rows).inspect_err(|error| record(py, error, "rest", rest))
    }

    pub(super) fn first_seen_at<'py>(
        &self,
        keys: &Bound<'py, PyAny>,
        now: Now,
    ) -> PyResult<Bound<'py, PyArray1<bool>>> {
        let (py, mut mask) = (keys.py(), Vec::new());
        let outcome = self.mark_new(keys, now, &mut mask);
        let (rows, mask) = (mask.len(), PyArray1::from_vec(py, mask));
        after_rows(py, outcome, rows).inspect_err(|error| record(py, error, "mask", &mask))?;
        Ok(mask)
    }

    /// The body of `first_seen`. Whatever happens, `mask` ends with an answer for each row that was taken.
    fn mark_new(&self, keys: &Bound<'_, PyAny>, now: Now, mask: &mut Vec<bool>) -> PyResult<()> {
        self.0.check_rate_was_chosen("first_seen")?;
        let mut take = |leased: &Leased<'_>, gil: Gil<'_>, batch: &Batch| {
            let insert = |keys: &_, new: &mut _| {
                leased.write(gil, |filter| now.advanced(filter).map_err(at_first)?.first_seen(keys, new))
            };
            batch.answer(mask, true, insert)?.map_err(|BatchError { inserted, cause }| {
                mask.truncate(batch.row_of(inserted));
                raise_at(mask.len(), cause)
            })
        };
        // Every key is checked first. Failing later would leave keys seen that nobody was told were new.
        let mut held = Vec::new();
        column::read(keys, &self.0, None, |leased, gil, batch| match held.is_empty() && batch.cannot_fail() {
            true => take(leased, gil, batch),
            false => reserve(&mut held, 1).map(|()| held.push(batch.clone())),
        })?;

        let (leased, mut signals) = (self.0.lease(keys.py()), Signals::default());
        release_if(held.len() > 1, Some(keys.py()), |gil| {
            held.iter().try_for_each(|batch| signals.check(gil).and_then(|()| take(&leased, gil, batch)))
        })
    }
}

fn at_first(cause: Error) -> BatchError {
    BatchError { inserted: 0, cause }
}
