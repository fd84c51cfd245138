//! Arrow arrays and streams, from any library that exports them.

use arrow_array::cast::AsArray;
use arrow_array::types::{
    ArrowDictionaryKeyType, Float16Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type,
    UInt8Type, UInt16Type, UInt32Type, UInt64Type,
};
use arrow_array::{
    Array, ArrayAccessor, ArrayReader, ArrowPrimitiveType, DictionaryArray, downcast_dictionary_array, new_empty_array,
};
use arrow_schema::{DataType, Field};
use maybeset::{AnyKey, Error};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

use super::source::{Nullable, Number, Source};
use super::{Batch, Reader};
use crate::raw::capsule;

impl Reader<'_, '_> {
    pub(super) fn arrow_array(&mut self, capsules: &Bound<'_, PyAny>) -> PyResult<()> {
        let array = capsule::array(capsules, admit)?;
        capsules.py().detach(|| self.source(None, &*source(&array)?))
    }

    pub(super) fn arrow_stream(&mut self, capsule: &Bound<'_, PyAny>) -> PyResult<()> {
        let mut stream = capsule::stream(capsule)?;
        admit(stream.field())?;
        capsule.py().detach(|| {
            stream.try_for_each(|chunk| {
                let chunk =
                    chunk.map_err(|cause| PyValueError::new_err(format!("row {}: {cause}", self.batch.end())))?;
                self.source(None, &*source(&chunk)?)
            })
        })
    }
}

/// Refuses a type that is no key, even if the column is empty.
fn admit(field: &Field) -> PyResult<()> {
    // An extension type's storage is not its value: a pandas period is stored as an integer.
    match field.extension_type_name() {
        Some(name) => Err(refusal(name)),
        None if matches!(field.data_type(), DataType::Struct(_)) => {
            Err(PyTypeError::new_err("expected one column of keys, not a table or a column of structs"))
        }
        None => source(&new_empty_array(field.data_type())).map(drop),
    }
}

fn refusal(type_name: impl std::fmt::Display) -> PyErr {
    PyTypeError::new_err(format!("a column of {type_name} cannot be used as keys"))
}

fn source(array: &dyn Array) -> PyResult<Box<dyn Source + '_>> {
    Ok(match array.data_type() {
        DataType::Int8 => numbers::<Int8Type>(array),
        DataType::Int16 => numbers::<Int16Type>(array),
        DataType::Int32 => numbers::<Int32Type>(array),
        DataType::Int64 => numbers::<Int64Type>(array),
        DataType::UInt8 => numbers::<UInt8Type>(array),
        DataType::UInt16 => numbers::<UInt16Type>(array),
        DataType::UInt32 => numbers::<UInt32Type>(array),
        DataType::UInt64 => numbers::<UInt64Type>(array),
        DataType::Float16 => numbers::<Float16Type>(array),
        DataType::Float32 => numbers::<Float32Type>(array),
        DataType::Float64 => numbers::<Float64Type>(array),
        DataType::Utf8 => with_nulls(array, Strings(array.as_string::<i32>())),
        DataType::LargeUtf8 => with_nulls(array, Strings(array.as_string::<i64>())),
        DataType::Utf8View => with_nulls(array, Strings(array.as_string_view())),
        DataType::Binary => with_nulls(array, Strings(array.as_binary::<i32>())),
        DataType::LargeBinary => with_nulls(array, Strings(array.as_binary::<i64>())),
        DataType::BinaryView => with_nulls(array, Strings(array.as_binary_view())),
        DataType::FixedSizeBinary(_) => with_nulls(array, Strings(array.as_fixed_size_binary())),
        DataType::Null => Box::new(Nulls(array.len())),
        _ => downcast_dictionary_array! {
            array => with_nulls(array, Dictionary { array, values: source(array.values())? }),
            other => return Err(refusal(other)),
        },
    })
}

fn numbers<T: ArrowPrimitiveType<Native: Number>>(array: &dyn Array) -> Box<dyn Source + '_> {
    with_nulls(array, &array.as_primitive::<T>().values()[..])
}

fn with_nulls<'a>(array: &'a dyn Array, values: impl Source + 'a) -> Box<dyn Source + 'a> {
    match array.nulls().filter(|nulls| nulls.null_count() > 0) {
        Some(nulls) => Box::new(Nullable { values, is_null: |row| nulls.is_null(row) }),
        None => Box::new(values),
    }
}

/// Text or bytes, in any of Arrow's layouts.
struct Strings<A>(A);

impl<A: ArrayAccessor<Item: AsRef<[u8]>>> Source for Strings<A> {
    fn len(&self) -> usize {
        self.0.len()
    }

    #[inline(always)]
    fn push(&self, row: usize, batch: &mut Batch) -> PyResult<()> {
        batch.push(Some(AnyKey::Bytes(self.0.value(row).as_ref())))
    }
}

/// The null type, which has no values at all.
struct Nulls(usize);

impl Source for Nulls {
    fn len(&self) -> usize {
        self.0
    }

    fn push(&self, _: usize, batch: &mut Batch) -> PyResult<()> {
        batch.push(None)
    }
}

/// Values are looked up row by row, since a dictionary can be far longer than a slice or a chunk
/// that uses it, and can hold values that no row has.
struct Dictionary<'a, K: ArrowDictionaryKeyType> {
    array: &'a DictionaryArray<K>,
    values: Box<dyn Source + 'a>,
}

impl<K: ArrowDictionaryKeyType> Source for Dictionary<'_, K> {
    fn len(&self) -> usize {
        self.array.len()
    }

    #[inline(always)]
    fn push(&self, row: usize, batch: &mut Batch) -> PyResult<()> {
        match self.array.key(row).filter(|&index| index < self.values.len()) {
            Some(index) => self.values.push(index, batch),
            None => Err(batch.refuse(Error::InvalidKey("the index is outside the column's dictionary"))),
        }
    }
}
