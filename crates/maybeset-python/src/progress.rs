//! Saying on an exception how much of a call was done.
//!
//! Python raises `KeyboardInterrupt` just after a call that Ctrl-C did not stop, and it then looks
//! as if the call had failed. So a call that changes something lets signals in itself, as its last step.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyDict;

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
