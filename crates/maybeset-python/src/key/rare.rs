//! Keys of the rarer types.

use maybeset::{AnyKey, Error, FieldTypes};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyByteArray, PyBytes, PyFloat, PyInt, PyString, PyTuple};

use super::{LONE_SURROGATE, usual_key, whole};
use crate::error::raise;
use crate::imports::imports;
use crate::padded::{NOT_TEXT, is_text};
use crate::raw::objects::{integer, utf8};

const FIELD_COUNT: Error = Error::InvalidKey("a tuple is a key only if it has from 1 to 16 fields");

/// A key of one of the rarer types, in a form that cannot change while the GIL is released.
pub enum Rare<'py> {
    Null,
    Integer(u64),
    /// Any other key that borrows nothing.
    Value(AnyKey<'static>),
    /// A string that has a UTF-8 form.
    Text(Bound<'py, PyString>),
    Bytes(Bound<'py, PyBytes>),
    Fields(Vec<Self>),
}

impl<'py> Rare<'py> {
    /// The key that any value stands for.
    #[inline(always)]
    pub fn of(value: &Bound<'py, PyAny>) -> PyResult<Self> {
        Self::within(value, 0)
    }

    /// `depth` is the number of tuples around `value`.
    fn within(value: &Bound<'py, PyAny>, depth: usize) -> PyResult<Self> {
        let (py, imports) = (value.py(), imports(value.py()));
        let is_exactly = |class: &Py<PyAny>| value.get_type_ptr().cast() == class.as_ptr();
        // Each type is tested before its cast, since a failed cast builds an error.
        Ok(if value.is_none() {
            Self::Null
        } else if value.is_exact_instance_of::<PyTuple>() {
            Self::tuple(value.cast_exact()?, depth)?
        } else if value.is_exact_instance_of::<PyFloat>() {
            Self::float(value.cast_exact::<PyFloat>()?.value(), f64::MANTISSA_DIGITS)?
        } else if value.is_instance_of::<PyString>() {
            Self::text(value.cast()?)?
        } else if value.is_instance_of::<PyBytes>() {
            let bytes = value.cast::<PyBytes>()?;
            if is_exactly(&imports.bytes_) && !is_text(bytes.as_bytes()) {
                return Err(raise(NOT_TEXT));
            }
            Self::Bytes(bytes.clone())
        } else if value.is_exact_instance_of::<PyBool>() {
            Self::Value(AnyKey::Bool(value.is_truthy()?))
        } else if value.is_instance_of::<PyInt>() {
            Self::integer(value)?
        } else if let Some(key) = imports.standard.key(value) {
            key?.map_or(Self::Null, Self::Value)
        } else if value.is_instance_of::<PyTuple>() {
            Self::tuple(value.cast()?, depth)?
        } else if value.is_instance_of::<PyByteArray>() {
            Self::Bytes(PyBytes::new(py, &value.cast::<PyByteArray>()?.to_vec()))
        } else {
            let (form, value): (Bound<'_, PyAny>, Bound<'_, PyAny>) =
                imports.unwrap_key.bind(py).call1((value,))?.extract()?;
            match form.extract()? {
                "float16" => Self::float(value.extract()?, half::f16::MANTISSA_DIGITS)?,
                "float32" => Self::float(value.extract()?, f32::MANTISSA_DIGITS)?,
                "time" => Self::Value(AnyKey::Time(value.extract()?)),
                "date" => Self::Value(AnyKey::Date(value.extract()?)),
                "time-of-day" => Self::Value(AnyKey::TimeOfDay(value.extract()?)),
                _ => Self::within(&value, depth)?,
            }
        })
    }

    /// `digits` is the precision that `value` was stored with.
    #[inline(always)]
    fn float(value: f64, digits: u32) -> PyResult<Self> {
        Ok(whole(value, digits).map_err(raise)?.map_or(Self::Null, Self::Integer))
    }

    #[inline(always)]
    fn integer(value: &Bound<'py, PyAny>) -> PyResult<Self> {
        if let Some(narrow) = integer(value)? {
            return Ok(Self::Integer(narrow));
        }
        let wide = if value.lt(0)? { value.extract() } else { value.extract().map(u128::cast_signed) };
        let cause = "an integer key must be from -2^127 to 2^128 - 1: convert larger ones to text";
        wide.map(|wide| Self::Value(AnyKey::Int128(wide))).map_err(|_| PyValueError::new_err(cause))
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

    /// One field alone is the key itself, as one column of a table is.
    fn tuple(tuple: &Bound<'py, PyTuple>, depth: usize) -> PyResult<Self> {
        if !(1..=FieldTypes::MAX).contains(&tuple.len()) || depth == FieldTypes::MAX {
            return Err(raise(FIELD_COUNT));
        }
        let mut fields = Vec::with_capacity(tuple.len());
        for field in tuple.iter_borrowed() {
            match usual_key(&field) {
                Some(None) => fields.push(Self::Null),
                Some(Some(AnyKey::Integer(integer))) => fields.push(Self::Integer(integer)),
                Some(Some(AnyKey::Text(_))) => fields.push(Self::Text(field.to_owned().cast_into()?)),
                _ => fields.push(Self::within(&field, depth + 1)?),
            }
        }
        Ok(if fields.len() == 1 { fields.remove(0) } else { Self::Fields(fields) })
    }

    /// Calls `then` with the key, or with `None` for a null.
    #[inline(always)]
    pub fn with_key<T>(&self, then: impl FnOnce(Option<AnyKey<'_>>) -> PyResult<T>) -> PyResult<T> {
        // Separate calls keep an integer or a string out of the memory that the larger keys are copied through.
        match self {
            Self::Value(key) => then(Some(*key)),
            Self::Fields(fields) => {
                let mut slots = [None; FieldTypes::MAX];
                then(Some(AnyKey::Fields(Self::lay_out(fields, &mut slots.as_mut_slice())?)))
            }
            _ => then(self.small()),
        }
    }

    /// The key, if it is an integer or a string.
    #[inline(always)]
    fn small(&self) -> Option<AnyKey<'_>> {
        match self {
            Self::Null | Self::Value(_) | Self::Fields(_) => None,
            Self::Integer(integer) => Some(AnyKey::Integer(*integer)),
            Self::Text(text) => Some(AnyKey::Text(utf8(text).expect("a string keeps its UTF-8 form"))),
            Self::Bytes(bytes) => Some(AnyKey::Bytes(bytes.as_bytes())),
        }
    }

    /// Puts the keys of `fields` in slots that it takes from the start of `free`.
    fn lay_out<'a>(fields: &'a [Self], free: &mut &'a mut [Option<AnyKey<'a>>]) -> PyResult<&'a [Option<AnyKey<'a>>]> {
        let slots = free.split_off_mut(..fields.len()).ok_or_else(|| raise(FIELD_COUNT))?;
        for (slot, field) in slots.iter_mut().zip(fields) {
            match field {
                Self::Fields(nested) => *slot = Some(AnyKey::Fields(Self::lay_out(nested, free)?)),
                Self::Value(key) => *slot = Some(*key),
                _ => *slot = field.small(),
            }
        }
        Ok(slots)
    }
}
