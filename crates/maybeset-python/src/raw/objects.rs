//! Getting at the objects of a container sooner than the safe API can.

use maybeset::AnyKey;
use pyo3::exceptions::PyStopIteration;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyInt, PyIterator, PyList, PyString};
use pyo3::{Borrowed, ffi};

/// How many objects ahead to prefetch.
pub const AHEAD: usize = 16;

/// Starts loading an object, and enough after it for a short string's text.
#[inline(always)]
pub fn prefetch(object: *mut ffi::PyObject) {
    #[cfg(target_arch = "x86_64")]
    for offset in [0, 64, 128] {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: a prefetch is a hint that never faults, and every x86-64 CPU has SSE.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(object.wrapping_byte_add(offset).cast()) };
    }
    let _ = object;
}

/// The key, if `value` is exactly a `str` with no surrogate, `bytes` or an `int` that fits an `i64`. If it is,
/// this runs no Python code. Under the stable ABI an exact type is one comparison, and a subclass check is a call.
#[inline(always)]
pub fn plain_key<'a>(value: &'a Bound<'_, PyAny>) -> Option<AnyKey<'a>> {
    // Each type is tested before its cast, since a failed cast builds an error.
    if value.is_exact_instance_of::<PyString>() {
        utf8(value.cast_exact().ok()?).map(AnyKey::Text)
    } else if value.is_exact_instance_of::<PyInt>() {
        let mut overflow = 0;
        // SAFETY: `value` is a live `int`, for which the call reports only through `overflow`.
        let signed = unsafe { ffi::PyLong_AsLongLongAndOverflow(value.as_ptr(), &raw mut overflow) };
        (overflow == 0).then_some(AnyKey::Integer(signed.cast_unsigned()))
    } else if value.is_exact_instance_of::<PyBytes>() {
        Some(AnyKey::Bytes(value.cast_exact::<PyBytes>().ok()?.as_bytes()))
    } else {
        None
    }
}

/// Anything with `__index__` in two's complement, if it fits 64 bits, signed or not. Unlike
/// `extract`, it tries both without making a `PyErr`, which `add` could not drop.
pub fn integer(value: &Bound<'_, PyAny>) -> PyResult<Option<u64>> {
    let mut overflow = 0;
    // SAFETY: `value` is alive, and `PyNumber_Index` returns a new `int`, or null with an exception set.
    // Only the unsigned conversion can set another, which is cleared.
    unsafe {
        let int = Bound::from_owned_ptr_or_err(value.py(), ffi::PyNumber_Index(value.as_ptr()))?;
        let signed = ffi::PyLong_AsLongLongAndOverflow(int.as_ptr(), &raw mut overflow);
        if overflow == 0 {
            return Ok(Some(signed.cast_unsigned()));
        }
        let unsigned = ffi::PyLong_AsUnsignedLongLong(int.as_ptr());
        if unsigned == u64::MAX && !ffi::PyErr_Occurred().is_null() {
            ffi::PyErr_Clear();
            return Ok(None);
        }
        Ok(Some(unsigned))
    }
}

/// The string's UTF-8, if it has any. Unlike `to_str`, it makes no `PyErr`, which `add` could not drop.
#[inline(always)]
pub fn utf8<'a>(text: &'a Bound<'_, PyString>) -> Option<&'a [u8]> {
    let mut len = 0;
    // SAFETY: `text` is a live string, which owns the `len` bytes that the call returns for as long as it lives.
    unsafe {
        let start = ffi::PyUnicode_AsUTF8AndSize(text.as_ptr(), &raw mut len);
        if start.is_null() {
            ffi::PyErr_Clear();
            return None;
        }
        Some(std::slice::from_raw_parts(start.cast(), len.cast_unsigned()))
    }
}

/// The items of an iterator. `PyIter_Next` would look up the iterator's method again for each.
#[inline(always)]
pub fn items<'py>(iterator: &Bound<'py, PyIterator>) -> impl Iterator<Item = PyResult<Bound<'py, PyAny>>> {
    let py = iterator.py();
    // SAFETY: this slot of a live type holds an `iternextfunc`, or null.
    let next = unsafe {
        let slot = ffi::PyType_GetSlot(iterator.get_type_ptr(), ffi::Py_tp_iternext);
        std::mem::transmute::<*mut std::ffi::c_void, Option<ffi::iternextfunc>>(slot)
    };
    std::iter::from_fn(move || {
        // SAFETY: it is the iterator's own method, which returns a new reference, or null.
        match unsafe { Bound::from_owned_ptr_or_opt(py, next?(iterator.as_ptr())) } {
            Some(item) => Some(Ok(item)),
            None => PyErr::take(py).filter(|error| !error.is_instance_of::<PyStopIteration>(py)).map(Err),
        }
    })
}

/// Calls `visit` with the items from `start` on, for as long as they are plain keys or `None`, up to
/// `most` of them, and counts them. No reference is taken, so `visit` must not call Python; being
/// `Send`, it cannot hold the token that it would need.
#[inline(always)]
pub fn plain_keys(
    list: &Bound<'_, PyList>,
    start: usize,
    most: usize,
    mut visit: impl FnMut(Option<AnyKey<'_>>) -> PyResult<()> + Send,
) -> PyResult<usize> {
    let len = if cfg!(Py_GIL_DISABLED) { 0 } else { list.len() };
    let count = len.saturating_sub(start).min(most);
    // SAFETY: `list` is a live list, and the call checks the index itself.
    let item = |index: usize| unsafe { ffi::PyList_GetItem(list.as_ptr(), index.cast_signed()) };
    for index in start..start + count {
        prefetch(item((index + AHEAD).min(len - 1)));
        // SAFETY: the GIL is held and no Python code has run since `len` was read, so the list
        // still has this item, and keeps it alive until `visit` returns.
        let object = unsafe { Borrowed::from_ptr(list.py(), item(index)) };
        let key = plain_key(&object);
        if key.is_none() && !object.is_none() {
            return Ok(index - start);
        }
        visit(key)?;
    }
    Ok(count)
}
