//! One Python value as a key.

use maybeset::{AnyKey, Error};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyByteArray, PyBytes, PyFloat, PyInt, PyString};

use crate::error::raise;
use crate::imports::imports;
use crate::padded::{NOT_TEXT, is_text};
use crate::raw::objects::{integer, plain_key, utf8};

/// The error for a string with a surrogate that `os.fsdecode` cannot have made.
pub const LONE_SURROGATE: Error = Error::InvalidKey("the string has a surrogate that stands for no byte");

/// Calls `then` with the key that `value` stands for, or with `None` for a null.
#[inline(always)]
pub fn with_key<T>(value: &Bound<'_, PyAny>, then: impl FnOnce(Option<AnyKey<'_>>) -> PyResult<T>) -> PyResult<T> {
    then(key_of(value, &mut None)?)
}

/// The key that `value` stands for, or `None` for a null. A key that had to be converted lives in `converted`.
#[inline(always)]
pub fn key_of<'a, 'py>(
    value: &'a Bound<'py, PyAny>,
    converted: &'a mut Option<Rare<'py>>,
) -> PyResult<Option<AnyKey<'a>>> {
    Ok(match plain_key(value) {
        None => converted.insert(Rare::of(value, f64::MANTISSA_DIGITS)?).key(),
        plain => plain,
    })
}

/// A key of one of the rarer types, in a form that cannot change while the GIL is released.
pub enum Rare<'py> {
    Null,
    Integer(u64),
    /// A string that has a UTF-8 form.
    Text(Bound<'py, PyString>),
    Bytes(Bound<'py, PyBytes>),
}

impl<'py> Rare<'py> {
    /// `digits` is the precision that `value` was stored with, if it is a float.
    fn of(value: &Bound<'py, PyAny>, digits: u32) -> PyResult<Self> {
        let (py, imports) = (value.py(), imports(value.py()));
        let is_exactly = |class: &Py<PyAny>| value.get_type_ptr().cast() == class.as_ptr();
        // NumPy counts its durations among the integers.
        let is_numpy_integer = || -> PyResult<bool> {
            Ok(value.get_type().is_subclass(imports.integer.bind(py))? && !is_exactly(&imports.timedelta64))
        };
        // Each type is tested before its cast, since a failed cast builds an error.
        Ok(if value.is_none() {
            Self::Null
        } else if value.is_exact_instance_of::<PyFloat>() {
            whole(value.cast_exact::<PyFloat>()?.value(), digits).map_err(raise)?.map_or(Self::Null, Self::Integer)
        } else if is_exactly(&imports.int64) {
            Self::Integer(value.extract::<i64>()?.cast_unsigned())
        } else if value.is_instance_of::<PyString>() {
            Self::text(value.cast()?)?
        } else if value.is_instance_of::<PyBytes>() {
            let bytes = value.cast::<PyBytes>()?;
            if is_exactly(&imports.bytes_) && !is_text(bytes.as_bytes()) {
                return Err(raise(NOT_TEXT));
            }
            Self::Bytes(bytes.clone())
        } else if (value.is_instance_of::<PyInt>() && !value.is_instance_of::<PyBool>()) || is_numpy_integer()? {
            Self::Integer(
                integer(value)?
                    .ok_or_else(|| PyValueError::new_err("an integer key must be from -2^63 to 2^64 - 1"))?,
            )
        } else if value.is_instance_of::<PyByteArray>() {
            Self::Bytes(PyBytes::new(py, &value.cast::<PyByteArray>()?.to_vec()))
        } else {
            let (value, digits) = imports.unwrap_key.bind(py).call1((value,))?.extract()?;
            return Self::of(&value, digits);
        })
    }

    fn text(text: &Bound<'py, PyString>) -> PyResult<Self> {
        if utf8(text).is_some() {
            return Ok(Self::Text(text.clone()));
        }
        // Python reads the bytes of a file name that are not UTF-8 as surrogates.
        let py = text.py();
        match py.get_type::<PyString>().call_method1("encode", (text, "utf-8", "surrogateescape")) {
            Err(error) if error.is_instance_of::<PyValueError>(py) => Err(raise(LONE_SURROGATE)),
            encoded => Ok(Self::Bytes(encoded?.cast_into()?)),
        }
    }

    fn key(&self) -> Option<AnyKey<'_>> {
        match self {
            Self::Null => None,
            Self::Integer(value) => Some(AnyKey::Integer(*value)),
            Self::Text(text) => Some(AnyKey::Bytes(utf8(text).expect("a string keeps its UTF-8 form"))),
            Self::Bytes(bytes) => Some(AnyKey::Bytes(bytes.as_bytes())),
        }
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
        Err(Error::InvalidKey("a float is a key only if it is a whole number"))
    }
}
