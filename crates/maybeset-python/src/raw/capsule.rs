//! The Arrow PyCapsule interface: taking arrays and streams out of their capsules.

use std::ffi::c_int;

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi, from_ffi_and_data_type};
use arrow_array::ffi_stream::ArrayStreamReader;
use arrow_array::{ArrayRef, make_array};
use arrow_schema::{ArrowError, DataType, Field};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

/// The type and the array in what `__arrow_c_array__` returned, once `admit` has accepted its type.
pub fn array(capsules: &Bound<'_, PyAny>, admit: fn(&Field) -> PyResult<()>) -> PyResult<(Field, ArrayRef)> {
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
    let field = Field::try_from(schema).map_err(unreadable)?;
    admit(&field)?;
    // SAFETY: the array is live, and the interface promises that this schema describes it.
    unsafe { from_ffi(array, schema) }.map(|data| (field, make_array(data))).map_err(unreadable)
}

/// The stream in what `__arrow_c_stream__` returned.
pub fn stream(capsule: &Bound<'_, PyAny>) -> PyResult<ArrayStreamReader> {
    let stream = capsule.cast::<PyCapsule>()?.pointer_checked(Some(c"arrow_array_stream"))?;
    // SAFETY: by the interface, a capsule with this name points to an `ArrowArrayStream`, and
    // `capsule` keeps it alive. Moving it out marks the original as released.
    unsafe { ArrayStreamReader::from_raw(stream.cast().as_ptr()) }.map_err(unreadable)
}

/// The first two members of an `ArrowArrayStream`.
#[repr(C)]
struct Stream {
    get_schema: Option<unsafe extern "C" fn(*mut Self, *mut FFI_ArrowSchema) -> c_int>,
    get_next: Option<unsafe extern "C" fn(*mut Self, *mut FFI_ArrowArray) -> c_int>,
}

/// The chunks of a fresh stream of polars' 128-bit integers, as 16-byte strings. Arrow has no such integers, so
/// polars gives them formats of its own, which Arrow's reader refuses.
pub fn int128_chunks(capsule: &Bound<'_, PyAny>) -> PyResult<Vec<ArrayRef>> {
    let stream = capsule.cast::<PyCapsule>()?.pointer_checked(Some(c"arrow_array_stream"))?.cast::<Stream>().as_ptr();
    let failure = || PyValueError::new_err("polars did not export this column of 128-bit integers as expected");
    // SAFETY: by the interface, a capsule with this name points to an `ArrowArrayStream`, which starts with these
    // members. `capsule` keeps it alive, and releases it in the end.
    let Stream { get_schema: Some(get_schema), get_next: Some(get_next) } = (unsafe { stream.read() }) else {
        return Err(failure());
    };
    let (mut schema, mut chunks) = (FFI_ArrowSchema::empty(), Vec::new());
    // SAFETY: this is the live stream's own function, and there is an empty schema for it to fill.
    if unsafe { get_schema(stream, &raw mut schema) } != 0 || !matches!(schema.format(), "_pli128" | "_plu128") {
        return Err(failure());
    }
    loop {
        let mut array = FFI_ArrowArray::empty();
        // SAFETY: as above, with an empty array.
        if unsafe { get_next(stream, &raw mut array) } != 0 {
            return Err(failure());
        } else if array.is_released() {
            return Ok(chunks);
        }
        // SAFETY: the array is live. Both formats have a validity buffer and 16 bytes for each row, as this type does.
        let data = unsafe { from_ffi_and_data_type(array, DataType::FixedSizeBinary(16)) };
        chunks.push(make_array(data.map_err(unreadable)?));
    }
}

fn unreadable(cause: ArrowError) -> PyErr {
    PyTypeError::new_err(format!(
        "this Arrow column cannot be used as keys, so cast it to strings or integers: {cause}"
    ))
}
