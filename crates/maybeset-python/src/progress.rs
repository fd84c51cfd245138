//! Letting Ctrl-C into a call, and saying on any exception how much of the call was done.
//!
//! Python raises `KeyboardInterrupt` just after a call that Ctrl-C did not stop, and it then looks
//! as if the call had failed. So a call that changes something lets signals in itself, as its last step.

use std::time::{Duration, Instant};

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::shared::Gil;

/// How long Ctrl-C may go unnoticed. Each look needs the GIL, which can take 5 ms to get.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(100);

/// Runs Python's signal handlers now and then during a long call.
#[derive(Default)]
pub struct Signals {
    checked: Option<Instant>,
}

impl Signals {
    /// Fails with whatever a handler raised, such as `KeyboardInterrupt`.
    pub fn check(&mut self, gil: Gil<'_>) -> PyResult<()> {
        if let Some(py) = gil {
            return py.check_signals();
        }
        if self.checked.get_or_insert_with(Instant::now).elapsed() < SIGNAL_INTERVAL {
            return Ok(());
        }
        self.checked = None;
        Python::try_attach(|py| py.check_signals()).unwrap_or(Ok(()))
    }
}

/// Ends a call that took the first `rows` of a column. Any exception gets that number as `rows`.
#[inline]
pub fn after_rows(py: Python<'_>, outcome: PyResult<()>, rows: usize) -> PyResult<()> {
    with_signals(py, outcome).inspect_err(|error| {
        record(py, error, "rows", rows);
        if rows > 0 {
            note(py, error, format!("The filter had taken the column's rows up to, but not including, row {rows}."));
        }
    })
}

/// Ends a call that does all or nothing. Any exception gets `done`, which says which.
pub fn after_whole(py: Python<'_>, outcome: PyResult<()>, call: &str) -> PyResult<()> {
    let done = outcome.is_ok();
    with_signals(py, outcome).inspect_err(|error| {
        record(py, error, "done", done);
        if done {
            note(py, error, format!("The {call} had finished."));
        }
    })
}

/// Gives an exception an attribute. It may be of any class, so this goes around its `__setattr__`.
#[cold]
pub fn record<'py>(py: Python<'py>, error: &PyErr, name: &str, value: impl IntoPyObject<'py>) {
    let set = || error.value(py).getattr("__dict__")?.cast::<PyDict>()?.set_item(name, value.into_py_any(py)?);
    // A failure here must not hide the exception.
    _ = set();
}

/// Adds a line to the traceback. Python 3.10 cannot.
#[cold]
fn note(py: Python<'_>, error: &PyErr, line: String) {
    _ = error.value(py).call_method1("add_note", (line,));
}

#[inline]
fn with_signals(py: Python<'_>, outcome: PyResult<()>) -> PyResult<()> {
    let Err(interrupt) = py.check_signals() else { return outcome };
    if let Err(earlier) = outcome {
        interrupt.set_context(py, Some(earlier));
    }
    Err(interrupt)
}
