//! All the `unsafe` code, each piece behind a safe face.
#![allow(unsafe_code)]

pub mod capsule;
pub mod lock;
pub mod method;

use pyo3::prelude::*;

/// Starts loading the two cache lines after an object's first, where the rest of a short string lies.
#[inline(always)]
pub fn prefetch_tail(object: &Bound<'_, PyAny>) {
    #[cfg(target_arch = "x86_64")]
    for offset in [64, 128] {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: a prefetch is a hint that never faults, and every x86-64 CPU has SSE.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(object.as_ptr().wrapping_byte_add(offset).cast()) };
    }
    let _ = object;
}
