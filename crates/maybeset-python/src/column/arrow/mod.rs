//! Arrow arrays and streams, from any library that exports them.

mod nested;
mod plain;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayReader, downcast_dictionary_array, downcast_run_array, new_empty_array};
use arrow_schema::{DataType, Field};
use nested::{Dictionary, Runs, Struct};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

use super::Reader;
use super::source::{Nullable, Source};
use crate::raw::capsule;

type Boxed<'a> = Box<dyn Source + 'a>;

impl Reader<'_, '_> {
    pub(super) fn arrow_array(&mut self, capsules: &Bound<'_, PyAny>) -> PyResult<()> {
        let (field, array) = capsule::array(capsules, admit)?;
        capsules.py().detach(|| self.source(None, &*of_field(&field, &array)?))
    }

    pub(super) fn arrow_stream(&mut self, capsule: &Bound<'_, PyAny>) -> PyResult<()> {
        let mut stream = capsule::stream(capsule)?;
        let field = stream.field().clone();
        admit(&field)?;
        capsule.py().detach(|| {
            stream.try_for_each(|chunk| {
                let chunk =
                    chunk.map_err(|cause| PyValueError::new_err(format!("row {}: {cause}", self.batch.end())))?;
                self.source(None, &*of_field(&field, &chunk)?)
            })
        })
    }

    /// Reads a polars series of 128-bit integers.
    pub(super) fn int128_stream(&mut self, capsule: &Bound<'_, PyAny>) -> PyResult<()> {
        let chunks = capsule::int128_chunks(capsule)?;
        capsule.py().detach(|| chunks.iter().try_for_each(|chunk| self.source(None, &*plain::int128(chunk))))
    }
}

/// Refuses a type that is no key, even if the column is empty.
fn admit(field: &Field) -> PyResult<()> {
    of_field(field, &new_empty_array(field.data_type())).map(drop)
}

fn of_field<'a>(field: &Field, array: &'a dyn Array) -> PyResult<Boxed<'a>> {
    // An extension type's storage is not its value: a pandas period is stored as an integer.
    match (field.extension_type_name(), array.data_type()) {
        (None, _) => source(array),
        (Some("arrow.uuid"), DataType::FixedSizeBinary(16)) => Ok(plain::uuids(array)),
        (Some(name), _) => Err(refusal(name, "convert it to the strings, integers or times that it stands for")),
    }
}

fn source(array: &dyn Array) -> PyResult<Boxed<'_>> {
    if let Some(source) = plain::source(array) {
        return Ok(source);
    }
    Ok(match array.data_type() {
        DataType::Struct(fields) => {
            let columns = fields.iter().zip(array.as_struct().columns());
            let mut fields = columns.map(|(field, column)| of_field(field, column)).collect::<PyResult<Vec<_>>>()?;
            if fields.len() == 1 { with_nulls(array, fields.remove(0)) } else { Box::new(Struct { array, fields }) }
        }
        DataType::RunEndEncoded(_, values) => downcast_run_array! {
            array => Box::new(Runs { array, values: of_field(values, array.values())? }),
            other => return Err(refusal(other, "decode it")),
        },
        DataType::Duration(_) | DataType::Interval(_) => {
            return Err(refusal(array.data_type(), "convert it to a whole number of one unit, such as seconds"));
        }
        _ => downcast_dictionary_array! {
            array => with_nulls(array, Dictionary { array, values: source(array.values())? }),
            other => return Err(refusal(other, "flatten it to a row for each key, or make each row a struct or a string")),
        },
    })
}

fn refusal(type_name: impl std::fmt::Display, advice: &str) -> PyErr {
    PyTypeError::new_err(format!("a column of {type_name} cannot be used as keys: {advice}"))
}

fn with_nulls<'a>(array: &'a dyn Array, values: impl Source + 'a) -> Boxed<'a> {
    match array.nulls().filter(|nulls| nulls.null_count() > 0) {
        Some(nulls) => Box::new(Nullable { values, is_null: |row| nulls.is_null(row) }),
        None => Box::new(values),
    }
}
