//! One Python value as a key.

use maybeset::{AnyKey, Error};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyByteArray, PyBytes, PyFloat, PyInt, PyString};

use crate::error::raise;
use crate::imports::imports;
use crate::raw::objects::plain_key;

/// Calls `then` with the key that `value` stands for, or with `None` for a null.
#[inline(always)]
pub fn with_key<T>(value: &Bound<'_, PyAny>, then: impl FnOnce(Option<AnyKey<'_>>) -> PyResult<T>) -> PyResult<T> {
    let rare;
    let key = match plain_key(value)? {
        None => {
            rare = Rare::of(value, f64::MANTISSA_DIGITS)?;
            rare.key()?
        }
        plain => plain,
    };
    then(key)
}

/// A key of one of the rarer types, in a form that cannot change while the GIL is released.
enum Rare<'py> {
    Null,
    Integer(u64),
    Text(Bound<'py, PyString>),
    Bytes(Bound<'py, PyBytes>),
}

impl<'py> Rare<'py> {
    /// `digits` is the precision that `value` was stored with, if it is a float.
    fn of(value: &Bound<'py, PyAny>, digits: u32) -> PyResult<Self> {
        let (py, imports) = (value.py(), imports(value.py()));
        // NumPy counts its durations among the integers.
        let is_numpy_integer = || -> PyResult<bool> {
            let class = value.get_type();
            Ok(class.is_subclass(imports.integer.bind(py))? && !class.is(imports.timedelta64.bind(py)))
        };
        Ok(if value.is_none() {
            Self::Null
        } else if let Ok(float) = value.cast_exact::<PyFloat>() {
            whole(float.value(), digits).map_err(raise)?.map_or(Self::Null, Self::Integer)
        } else if value.is_exact_instance(imports.int64.bind(py)) {
            Self::Integer(value.extract::<i64>()?.cast_unsigned())
        } else if let Ok(text) = value.cast::<PyString>() {
            Self::Text(text.clone())
        } else if let Ok(bytes) = value.cast::<PyBytes>() {
            Self::Bytes(bytes.clone())
        } else if (value.is_instance_of::<PyInt>() && !value.is_instance_of::<PyBool>()) || is_numpy_integer()? {
            Self::Integer(integer(value)?)
        } else if let Ok(bytes) = value.cast::<PyByteArray>() {
            Self::Bytes(PyBytes::new(py, &bytes.to_vec()))
        } else {
            let (value, digits) = imports.unwrap_key.bind(py).call1((value,))?.extract()?;
            return Self::of(&value, digits);
        })
    }

    fn key(&self) -> PyResult<Option<AnyKey<'_>>> {
        Ok(match self {
            Self::Null => None,
            Self::Integer(value) => Some(AnyKey::Integer(*value)),
            Self::Text(text) => Some(AnyKey::Bytes(text.to_str()?.as_bytes())),
            Self::Bytes(bytes) => Some(AnyKey::Bytes(bytes.as_bytes())),
        })
    }
}

/// Anything with `__index__`, in two's complement.
fn integer(value: &Bound<'_, PyAny>) -> PyResult<u64> {
    // A miss costs an exception, so unsigned comes first: half of a list of 64-bit hashes gets here.
    let integer = value.extract::<u64>().or_else(|_| value.extract().map(i64::cast_unsigned));
    integer.map_err(|_| PyValueError::new_err("an integer key must be from -2^63 to 2^64 - 1"))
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
