//! The library's errors as Python exceptions.

use std::path::Path;

use maybeset::{Encoding, Error as Cause, Setting};
use pyo3::exceptions::{PyKeyError, PyMemoryError, PyOSError, PyTypeError, PyValueError};
use pyo3::import_exception;
use pyo3::prelude::*;

import_exception!(maybeset._errors, Error);
import_exception!(maybeset._errors, FilterFullError);
import_exception!(maybeset._errors, FormatError);
import_exception!(maybeset._errors, LimitError);

/// The exception for a failed call on a filter.
#[cold]
pub fn raise(cause: Cause) -> PyErr {
    let message = cause.to_string();
    with_message(cause, message)
}

/// The exception for a failure that one row of a column is to blame for.
#[cold]
pub fn raise_at(row: usize, cause: Cause) -> PyErr {
    let message = match cause {
        Cause::Absent { .. } => format!("row {row}: the key is certainly not in the filter"),
        _ => format!("row {row}: {cause}"),
    };
    with_message(cause, message)
}

/// Makes the complaint about a key name its row. Any other exception, such as Ctrl-C, passes as it is.
#[cold]
pub fn name_row(py: Python<'_>, row: usize, error: PyErr) -> PyErr {
    let class = error.get_type(py);
    if class.is(py.get_type::<PyTypeError>()) || class.is(py.get_type::<PyValueError>()) {
        PyErr::from_type(class, format!("row {row}: {}", error.value(py)))
    } else {
        error
    }
}

/// The exception for a filter that could not be made or loaded, where a limit does not mean "full".
pub fn raise_opening(cause: Cause) -> PyErr {
    match cause {
        Cause::Limit { .. } => LimitError::new_err(cause.to_string()),
        _ => raise(cause),
    }
}

/// The exception for a file that could not be loaded or saved.
pub fn raise_for_file(path: &Path, cause: Cause) -> PyErr {
    match &cause {
        // Given an errno, `OSError` picks its own subclass, such as `FileNotFoundError`.
        Cause::Io(io) if cfg!(unix) && io.raw_os_error().is_some() => {
            let message = io.to_string();
            let message = message.split(" (os error").next().map(str::to_owned);
            PyOSError::new_err((io.raw_os_error(), message, path.as_os_str().to_owned()))
        }
        Cause::Io(io) => std::io::Error::new(io.kind(), format!("{}: {io}", path.display())).into(),
        Cause::Format(_) => FormatError::new_err(format!("{}: {cause}", path.display())),
        _ => raise_opening(cause),
    }
}

/// The exception for a cause, in other words.
pub fn with_message(cause: Cause, message: String) -> PyErr {
    match cause {
        Cause::Mismatch { expected: Setting::Encoding(Encoding::Custom(_)), .. } => PyTypeError::new_err(format!(
            "{message}; if its keys are nested tuples, name their types when you load it, as in keys=\"text,(int,int)\""
        )),
        Cause::Mismatch { expected: Setting::Encoding(expected), .. } => {
            PyTypeError::new_err(format!("{message}; a filter has one key type, so convert the keys to {expected}"))
        }
        Cause::Unsupported(_) => PyTypeError::new_err(message),
        Cause::InvalidArgument(_)
        | Cause::InvalidKey(_)
        | Cause::RateTooLow { .. }
        | Cause::TooLarge { .. }
        | Cause::ClockAhead { .. }
        | Cause::Mismatch { .. } => PyValueError::new_err(message),
        Cause::OutOfMemory { .. } => PyMemoryError::new_err(message),
        Cause::Full { .. } | Cause::Limit { .. } => FilterFullError::new_err(message),
        Cause::Absent { .. } => PyKeyError::new_err(message),
        Cause::Format(_) => FormatError::new_err(message),
        Cause::Io(cause) => cause.into(),
        _ => Error::new_err(message),
    }
}

/// Makes room in a vector, or raises `MemoryError` where `reserve` would abort.
#[inline]
pub fn reserve<T>(vector: &mut Vec<T>, more: usize) -> PyResult<()> {
    vector.try_reserve(more).map_err(|cause| PyMemoryError::new_err(cause.to_string()))
}
