//! `add`, as the cheapest kind of method that CPython has.
//!
//! The interpreter calls a native method directly only on the very class that owns it, and PyO3 has
//! no `METH_O`. A call is so short that both show in its time.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null_mut;

use pyo3::exceptions::{PySystemError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::PyType;
use pyo3::{Borrowed, ffi};

use crate::classes::Inserts;
use crate::clock::Now;

static mut ADD: ffi::PyMethodDef = ffi::PyMethodDef {
    ml_name: c"add".as_ptr(),
    ml_meth: ffi::PyMethodDefPointer { PyCFunction: add },
    ml_flags: ffi::METH_O,
    ml_doc: c"add($self, key, /)\n--\n\nAdds a key, or raises and changes nothing. A null is skipped.".as_ptr(),
};

/// An `add` method for `class` to own.
#[pyfunction]
pub fn add_method<'py>(class: &Bound<'py, PyType>) -> PyResult<Bound<'py, PyAny>> {
    if !class.is_subclass_of::<Inserts>()? {
        return Err(PyTypeError::new_err("this class does not take keys"));
    }
    // SAFETY: `class` is a live type, `ADD` lives for ever and is never written to, and the call
    // returns a new reference, or null with an exception set.
    unsafe { Bound::from_owned_ptr_or_err(class.py(), ffi::PyDescr_NewMethod(class.as_type_ptr(), &raw mut ADD)) }
}

unsafe extern "C" fn add(filter: *mut ffi::PyObject, key: *mut ffi::PyObject) -> *mut ffi::PyObject {
    // SAFETY: CPython calls a method with the GIL held and both arguments alive, and only on an
    // instance of the class that owns it, which `add_method` has checked to be an `Inserts`.
    let (py, filter, key) = unsafe {
        let py = Python::assume_attached();
        (py, Borrowed::from_ptr(py, filter).cast_unchecked::<Inserts>(), Borrowed::from_ptr(py, key))
    };
    let outcome = catch_unwind(AssertUnwindSafe(|| filter.get().add(&key, Now::default())));
    match outcome.unwrap_or_else(|_| Err(PySystemError::new_err("maybeset panicked"))) {
        Ok(()) => py.None().into_ptr(),
        Err(error) => fail(error),
    }
}

/// Sets the exception, and frees whatever the call has dropped.
///
/// PyO3 does not know that `add` holds the GIL, so it puts off freeing a `PyErr` until it is next
/// attached, which may be never. Attaching would make `add` half as slow again, so only a failure
/// does it, and **a call that succeeds must drop no `PyErr` or `Py`**.
#[cold]
fn fail(error: PyErr) -> *mut ffi::PyObject {
    Python::attach(|py| error.restore(py));
    null_mut()
}
