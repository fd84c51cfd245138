//! The Arrow PyCapsule interface: taking arrays and streams out of their capsules.

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi};
use arrow_array::ffi_stream::ArrayStreamReader;
use arrow_array::{ArrayRef, make_array};
use arrow_schema::{ArrowError, Field};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

/// The array in what `__arrow_c_array__` returned, once `admit` has accepted its type.
pub fn array(capsules: &Bound<'_, PyAny>, admit: fn(&Field) -> PyResult<()>) -> PyResult<ArrayRef> {
    let (schema, array): (Bound<'_, PyCapsule>, Bound<'_, PyCapsule>) = capsules.extract()?;
    let schema = schema.pointer_checked(Some(c"arrow_schema"))?.cast::<FFI_ArrowSchema>();
    let array = array.pointer_checked(Some(c"arrow_array"))?.cast::<FFI_ArrowArray>();
    // SAFETY: by the interface, capsules with these names point to an `ArrowSchema` and an
    // `ArrowArray`, and `capsules` keeps both alive. Moving the array out marks the original as
    // released, so its capsule will not release it again.
    let (schema, array) = unsafe { (schema.as_ref(), FFI_ArrowArray::from_raw(array.as_ptr())) };
    if array.is_released() {
        return Err(PyValueError::new_err("the Arrow array has already been consumed"));
    }
    admit(&Field::try_from(schema).map_err(unreadable)?)?;
    // SAFETY: the array is live, and the interface promises that this schema describes it.
    unsafe { from_ffi(array, schema) }.map(make_array).map_err(unreadable)
}

/// The stream in what `__arrow_c_stream__` returned.
pub fn stream(capsule: &Bound<'_, PyAny>) -> PyResult<ArrayStreamReader> {
    let stream = capsule.cast::<PyCapsule>()?.pointer_checked(Some(c"arrow_array_stream"))?;
    // SAFETY: by the interface, a capsule with this name points to an `ArrowArrayStream`, and
    // `capsule` keeps it alive. Moving it out marks the original as released.
    unsafe { ArrayStreamReader::from_raw(stream.cast().as_ptr()) }.map_err(unreadable)
}

fn unreadable(cause: ArrowError) -> PyErr {
    PyTypeError::new_err(format!("this Arrow column cannot be used as keys: {cause}"))
}
