//! Getting at the objects of a container sooner than the safe API can.

use pyo3::prelude::*;
use pyo3::types::{PyList, PyString};
use pyo3::{Borrowed, ffi};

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

/// Calls `visit` with the items from `start` on, for as long as they are strings, up to `most` of
/// them, and counts them. No reference is taken, so `visit` must not call Python; being `Send`, it
/// cannot hold the token that it would need.
#[inline(always)]
pub fn strings(
    list: &Bound<'_, PyList>,
    start: usize,
    most: usize,
    mut visit: impl FnMut(&str) -> PyResult<()> + Send,
) -> PyResult<usize> {
    const AHEAD: usize = 16;
    let len = if cfg!(Py_GIL_DISABLED) { 0 } else { list.len() };
    let count = len.saturating_sub(start).min(most);
    // SAFETY: `list` is a live list, and the call checks the index itself.
    let item = |index: usize| unsafe { ffi::PyList_GetItem(list.as_ptr(), index.cast_signed()) };
    for index in start..start + count {
        prefetch(item((index + AHEAD).min(len - 1)));
        // SAFETY: the GIL is held and no Python code has run since `len` was read, so the list
        // still has this item, and keeps it alive until `visit` returns.
        let object = unsafe { Borrowed::from_ptr(list.py(), item(index)) };
        let Ok(text) = object.cast_exact::<PyString>() else { return Ok(index - start) };
        visit(text.to_str()?)?;
    }
    Ok(count)
}
