//! One Python value as a key.

mod rare;
mod standard;

use maybeset::{AnyKey, Error};
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyInt, PyString};
use rare::Rare;
pub use standard::Standard;

use crate::imports::imports;
use crate::raw::objects::{integer, plain_key, utf8};

/// The error for a string with a surrogate that `os.fsdecode` cannot have made.
pub const LONE_SURROGATE: Error =
    Error::InvalidKey("the string has a lone surrogate, so it cannot be encoded as UTF-8");

/// Calls `then` with the key that `value` stands for, or with `None` for a null.
#[inline(always)]
pub fn with_key<T>(value: &Bound<'_, PyAny>, then: impl FnOnce(Option<AnyKey<'_>>) -> PyResult<T>) -> PyResult<T> {
    match usual_key(value) {
        Some(key) => then(key),
        None => with_rare_key(value, then),
    }
}

/// The key or the null that `value` stands for, if it is a string or a number of a usual type. These stay in
/// registers, where a [`Rare`] key is copied through memory.
#[inline(always)]
pub fn usual_key<'a>(value: &'a Bound<'_, PyAny>) -> Option<Option<AnyKey<'a>>> {
    match plain_key(value) {
        None => match number(value) {
            Some(integer) => Some(integer.map(AnyKey::Integer)),
            None => other_string(value).map(|text| Some(AnyKey::Text(text))),
        },
        plain => Some(plain),
    }
}

/// [`usual_key`] for a float, a NumPy integer, an `int` past 2^63 or `None`. A bad one is left for [`Rare`] to explain.
#[inline(never)]
fn number(value: &Bound<'_, PyAny>) -> Option<Option<u64>> {
    let imports = imports(value.py());
    let is_exactly = |class: &Py<PyAny>| value.get_type_ptr().cast() == class.as_ptr();
    if value.is_none() {
        Some(None)
    } else if value.is_exact_instance_of::<PyFloat>() {
        whole(value.cast_exact::<PyFloat>().ok()?.value(), f64::MANTISSA_DIGITS).ok()
    } else if is_exactly(&imports.int64) {
        value.extract().ok().map(|integer: i64| Some(integer.cast_unsigned()))
    } else if value.is_exact_instance_of::<PyInt>() || imports.integers.iter().any(is_exactly) {
        integer(value).ok()?.map(Some)
    } else {
        None
    }
}

/// The UTF-8 of an instance of a subclass of `str`, such as NumPy's.
#[inline(never)]
fn other_string<'a>(value: &'a Bound<'_, PyAny>) -> Option<&'a [u8]> {
    // The type is tested before the cast, since a failed cast builds an error.
    value.is_instance_of::<PyString>().then(|| utf8(value.cast().ok()?))?
}

/// [`with_key`] for a value of any type.
#[inline(never)]
pub fn with_rare_key<T>(value: &Bound<'_, PyAny>, then: impl FnOnce(Option<AnyKey<'_>>) -> PyResult<T>) -> PyResult<T> {
    match Rare::of(value) {
        // Moving it out of the result would wait for the stores that have just made it.
        Ok(ref rare) => rare.with_key(then),
        Err(error) => Err(error),
    }
}

/// The integer that a float of `digits` binary digits stands for, or `None` for NaN.
#[inline(always)]
pub fn whole(value: f64, digits: u32) -> Result<Option<u64>, Error> {
    let integer = value as i64;
    // From 2^digits up, several integers round to one float, so the key may not be the one meant.
    if integer as f64 == value && integer.unsigned_abs() < 1 << digits {
        Ok(Some(integer.cast_unsigned()))
    } else if value.is_nan() {
        Ok(None)
    } else if value.fract() == 0.0 {
        Err(Error::InvalidKey(
            "this float is too large to hold an integer exactly, so the ID may already be damaged: \
             read the column as integers (in pandas, with dtype=\"Int64\")",
        ))
    } else {
        Err(Error::InvalidKey(
            "a float is a key only if it is a whole number: convert the others to decimals or to text",
        ))
    }
}
