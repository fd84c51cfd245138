//! NumPy arrays, with any stride.

use half::f16;
use maybeset::{AnyKey, Encoding};
use numpy::ndarray::{ArrayView1, ArrayView2, Axis};
use numpy::prelude::*;
use numpy::{Element, PyArray1, PyArray2, PyReadonlyArray1, PyUntypedArray};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use super::source::{Nullable, Number, Source, Values};
use super::{Batch, Reader};
use crate::error::raise_at;
use crate::key::LONE_SURROGATE;
use crate::padded::{self, NOT_TEXT, are_text, is_text};
use crate::raw::objects::{AHEAD, prefetch};
use crate::shared::release_if;

/// Arrays up to this length take a few microseconds, and keep the GIL.
const SHORT: usize = 1024;

/// True where a row is null.
pub(super) type Mask<'py> = Option<PyReadonlyArray1<'py, bool>>;

impl Reader<'_, '_> {
    /// Reads `column` if it is an ordinary array of numbers, which needs no help from Python.
    pub(super) fn plain_array(&mut self, column: &Bound<'_, PyAny>) -> Option<PyResult<()>> {
        let array = column.cast_exact::<PyUntypedArray>().ok()?;
        let plain = array.ndim() == 1 && array.is_contiguous() && array.is_aligned();
        (plain && array.dtype().is_native_byteorder() != Some(false)).then(|| self.any_numbers(array, &None))?
    }

    /// Reads an array in one of the forms that `unwrap_column` gives.
    pub(super) fn array(&mut self, form: &str, array: &Bound<'_, PyAny>, mask: Mask<'_>) -> PyResult<()> {
        let py = array.py();
        match form {
            "objects" => {
                let objects = array.cast::<PyArray1<Py<PyAny>>>()?.try_readonly()?;
                let objects = objects.as_array();
                let fetch = |row: usize| {
                    objects.get(row + AHEAD).inspect(|next| prefetch(next.as_ptr()));
                    Ok(objects[row].bind(py).clone())
                };
                self.objects(py, (0..objects.dim()).map(fetch))
            }
            "code points" => {
                let rows = array.cast::<PyArray2<u32>>()?.try_readonly()?;
                self.masked(py, CodePoints(rows.as_array()), &mask)
            }
            "bytes" | "padded bytes" => {
                let rows = array.cast::<PyArray2<u8>>()?.try_readonly()?;
                let (rows, padded) = (rows.as_array(), form != "bytes");
                if padded {
                    self.check_text(py, rows, &mask)?;
                }
                self.masked(py, ByteRows { rows, padded }, &mask)
            }
            "times" => self.ticks(array, &mask, Encoding::Time, |ticks, nanoseconds| {
                AnyKey::Time(i128::from(ticks) * i128::from(nanoseconds))
            }),
            "dates" => self.ticks(array, &mask, Encoding::Date, |ticks, days| AnyKey::Date(ticks.saturating_mul(days))),
            "booleans" => {
                let bytes = array.cast::<PyArray1<u8>>()?.try_readonly()?;
                let bytes = bytes.as_array();
                let key_at = |row: usize| Ok(Some(AnyKey::Bool(bytes[row] != 0)));
                self.masked(py, Values::new(bytes.dim(), Encoding::Bool, key_at), &mask)
            }
            _ => {
                let array = array.cast::<PyUntypedArray>()?;
                self.any_numbers(array, &mask).unwrap_or_else(|| {
                    let advice = "convert it to integers or to text, with astype";
                    Err(PyTypeError::new_err(format!("a column of {} cannot be used as keys: {advice}", array.dtype())))
                })
            }
        }
    }

    /// Reads a `datetime64` array, which comes as its integers and the length of its unit.
    fn ticks(
        &mut self,
        data: &Bound<'_, PyAny>,
        mask: &Mask<'_>,
        encoding: Encoding,
        key: impl Fn(i64, i64) -> AnyKey<'static> + Sync,
    ) -> PyResult<()> {
        const NAT: i64 = i64::MIN;
        let (ticks, unit): (PyReadonlyArray1<'_, i64>, i64) = data.extract()?;
        let ticks = ticks.as_array();
        let key_at = |row: usize| Ok((ticks[row] != NAT).then(|| key(ticks[row], unit)));
        self.masked(data.py(), Values::new(ticks.dim(), encoding, key_at), mask)
    }

    /// Refuses a `bytes_` array unless all of it is text. This comes before any row is used, since a
    /// short digest can pass for text, and only its neighbours give it away.
    fn check_text(&mut self, py: Python<'_>, rows: ArrayView2<'_, u8>, mask: &Mask<'_>) -> PyResult<()> {
        let (mask, width) = (mask.as_ref().map(|mask| mask.as_array()), rows.ncols());
        let is_binary = |row: usize| !mask.is_some_and(|mask| mask[row]) && !is_text(item(&rows, row));
        release_if(rows.nrows() > SHORT, Some(py), |gil| {
            for (block, start) in rows.axis_chunks_iter(Axis(0), SHORT).zip((0..).step_by(SHORT)) {
                if !block.to_slice().is_some_and(|items| are_text(items, width))
                    && let Some(row) = (start..start + block.nrows()).find(|&row| is_binary(row))
                {
                    return Err(raise_at(row, NOT_TEXT));
                }
                self.signals.check(gil)?;
            }
            Ok(())
        })
    }

    fn any_numbers(&mut self, array: &Bound<'_, PyUntypedArray>, mask: &Mask<'_>) -> Option<PyResult<()>> {
        let dtype = array.dtype();
        Some(match (dtype.kind(), dtype.itemsize()) {
            (b'i', 1) => self.numbers::<i8>(array, mask),
            (b'i', 2) => self.numbers::<i16>(array, mask),
            (b'i', 4) => self.numbers::<i32>(array, mask),
            (b'i', 8) => self.numbers::<i64>(array, mask),
            (b'u', 1) => self.numbers::<u8>(array, mask),
            (b'u', 2) => self.numbers::<u16>(array, mask),
            (b'u', 4) => self.numbers::<u32>(array, mask),
            (b'u', 8) => self.numbers::<u64>(array, mask),
            (b'f', 2) => self.numbers::<f16>(array, mask),
            (b'f', 4) => self.numbers::<f32>(array, mask),
            (b'f', 8) => self.numbers::<f64>(array, mask),
            _ => return None,
        })
    }

    fn numbers<T: Number + Element>(&mut self, array: &Bound<'_, PyAny>, mask: &Mask<'_>) -> PyResult<()> {
        let numbers = array.cast::<PyArray1<T>>()?.try_readonly()?;
        match numbers.as_slice() {
            Ok(slice) => {
                self.batch.is_of_integers = T::IS_INTEGER;
                self.masked(array.py(), slice, mask)
            }
            Err(_) => self.masked(array.py(), numbers.as_array(), mask),
        }
    }

    pub(super) fn masked(&mut self, py: Python<'_>, values: impl Source + Send, mask: &Mask<'_>) -> PyResult<()> {
        let mask = mask.as_ref().map(|mask| mask.as_array());
        release_if(values.len() > SHORT, Some(py), |gil| match mask {
            Some(mask) => self.source(gil, &Nullable { values, is_null: |row: usize| mask[row] }),
            None => self.source(gil, &values),
        })
    }
}

impl<T: Number> Source for ArrayView1<'_, T> {
    fn len(&self) -> usize {
        self.dim()
    }

    fn encoding(&self) -> Encoding {
        Encoding::Integer
    }

    #[inline(always)]
    fn push(&self, row: usize, batch: &mut Batch) -> PyResult<()> {
        self[row].push(batch)
    }
}

/// Fixed-width bytes: `bytes_`, which is padded with zeros, or `void`, which is not.
struct ByteRows<'a> {
    rows: ArrayView2<'a, u8>,
    padded: bool,
}

impl Source for ByteRows<'_> {
    fn len(&self) -> usize {
        self.rows.nrows()
    }

    fn encoding(&self) -> Encoding {
        Encoding::Bytes
    }

    #[inline(always)]
    fn push(&self, row: usize, batch: &mut Batch) -> PyResult<()> {
        let bytes = item(&self.rows, row);
        batch.push(Some(if self.padded { AnyKey::Text(padded::bytes(bytes)) } else { AnyKey::Bytes(bytes) }))
    }
}

/// `str_`: fixed-width UTF-32, padded with zeros.
struct CodePoints<'a>(ArrayView2<'a, u32>);

impl Source for CodePoints<'_> {
    fn len(&self) -> usize {
        self.0.nrows()
    }

    fn encoding(&self) -> Encoding {
        Encoding::Bytes
    }

    #[inline(always)]
    fn push(&self, row: usize, batch: &mut Batch) -> PyResult<()> {
        let points = padded::code_points(item(&self.0, row));
        let mut ascii = [0; 256];
        if points.len() <= ascii.len() {
            // With no early exit, this vectorises.
            let mut all_bits = 0;
            for (byte, &point) in ascii.iter_mut().zip(points) {
                *byte = point as u8;
                all_bits |= point;
            }
            if all_bits < 0x80 {
                return batch.push(Some(AnyKey::Text(&ascii[..points.len()])));
            }
        }
        let mut text = Vec::with_capacity(size_of_val(points));
        for &point in points {
            match (char::from_u32(point), point) {
                (Some(_), ..0x80) => text.push(point as u8),
                (Some(letter), _) => text.extend_from_slice(letter.encode_utf8(&mut [0; 4]).as_bytes()),
                // Python's "surrogateescape": a byte of a file name that is not UTF-8.
                (None, 0xdc80..=0xdcff) => text.push(point as u8),
                (None, _) => return Err(batch.refuse(LONE_SURROGATE)),
            }
        }
        batch.push(Some(AnyKey::Text(&text)))
    }
}

#[inline(always)]
fn item<'a, T>(rows: &'a ArrayView2<'_, T>, row: usize) -> &'a [T] {
    rows.row(row).to_slice().expect("the units of one NumPy item are contiguous")
}
