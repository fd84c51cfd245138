//! The Python objects that the native code needs, all fetched when the module is imported.
//!
//! PyO3 and the `numpy` crate fetch theirs on first use, behind locks that release the GIL. A child
//! that was forked at that moment would wait for ever, so nothing is left for a first use.

use numpy::PyArray1;
use numpy::prelude::*;
use pyo3::panic::PanicException;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

use crate::error::{Error, FilterFullError, FormatError, LimitError};
use crate::key::Standard;

/// The types of keys, and our helpers that are written in Python.
pub struct Imports {
    pub int64: Py<PyAny>,
    /// NumPy's types of integer, which are those of C.
    pub integers: Vec<Py<PyAny>>,
    pub bytes_: Py<PyAny>,
    pub standard: Standard,
    pub expression: Py<PyAny>,
    pub rest: Py<PyAny>,
    pub unwrap_key: Py<PyAny>,
    pub unwrap_column: Py<PyAny>,
}

static IMPORTS: PyOnceLock<Imports> = PyOnceLock::new();

/// What [`load`] fetched.
#[inline]
pub fn imports(py: Python<'_>) -> &'static Imports {
    IMPORTS.get(py).expect("the module has been imported")
}

/// Fetches our objects, and has our dependencies fetch theirs.
pub fn load(py: Python<'_>) -> PyResult<()> {
    let (numpy, inputs) = (py.import("numpy")?, py.import("maybeset._inputs")?);
    let scalar_type = |code| Ok(numpy.call_method1("dtype", (code,))?.getattr("type")?.unbind());
    let imports = Imports {
        int64: numpy.getattr("int64")?.unbind(),
        integers: "bBhHiIlLqQ".chars().map(scalar_type).collect::<PyResult<_>>()?,
        bytes_: numpy.getattr("bytes_")?.unbind(),
        standard: Standard::load(py)?,
        expression: py.import("maybeset._polars")?.getattr("expression")?.unbind(),
        rest: py.import("maybeset._errors")?.getattr("Rest")?.unbind(),
        unwrap_key: py.import("maybeset._scalars")?.getattr("unwrap_key")?.unbind(),
        unwrap_column: inputs.getattr("unwrap_column")?.unbind(),
    };
    IMPORTS.get_or_init(py, || imports);
    PyArray1::from_vec(py, vec![false]).try_readonly()?.dtype().itemsize();
    py.get_type::<Error>();
    py.get_type::<FilterFullError>();
    py.get_type::<FormatError>();
    py.get_type::<LimitError>();
    py.get_type::<PanicException>();
    Ok(())
}
