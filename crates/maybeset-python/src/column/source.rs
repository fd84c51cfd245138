//! Columns in native memory, which can be read without the GIL.

use std::ops::Range;

use half::f16;
use maybeset::{AnyKey, Encoding, Error};
use pyo3::prelude::*;

use super::Batch;
use crate::key::whole;

/// A column that can be read in place.
pub trait Source: Sync {
    /// The number of rows.
    fn len(&self) -> usize;

    /// The type of its keys, if that is known.
    fn encoding(&self) -> Encoding;

    /// Whether it is a slice of integers.
    fn is_plain_integers(&self) -> bool {
        false
    }

    /// Adds one row to the batch.
    fn push(&self, row: usize, batch: &mut Batch) -> PyResult<()>;

    /// Adds these rows to the batch.
    fn read(&self, rows: Range<usize>, batch: &mut Batch) -> PyResult<()> {
        for row in rows {
            self.push(row, batch)?;
        }
        Ok(())
    }
}

/// A column with a test for which of its rows are null.
pub struct Nullable<S, F> {
    /// The values, of which those under a null are never read.
    pub values: S,
    /// The test.
    pub is_null: F,
}

impl<S: Source, F: Fn(usize) -> bool + Sync> Source for Nullable<S, F> {
    fn len(&self) -> usize {
        self.values.len()
    }

    fn encoding(&self) -> Encoding {
        self.values.encoding()
    }

    #[inline(always)]
    fn push(&self, row: usize, batch: &mut Batch) -> PyResult<()> {
        if (self.is_null)(row) { batch.push(None) } else { self.values.push(row, batch) }
    }
}

impl Source for Box<dyn Source + '_> {
    fn len(&self) -> usize {
        (**self).len()
    }

    fn encoding(&self) -> Encoding {
        (**self).encoding()
    }

    fn push(&self, row: usize, batch: &mut Batch) -> PyResult<()> {
        (**self).push(row, batch)
    }

    fn read(&self, rows: Range<usize>, batch: &mut Batch) -> PyResult<()> {
        (**self).read(rows, batch)
    }
}

/// A column of fixed-width values that are not plain numbers.
pub struct Values<F> {
    len: usize,
    encoding: Encoding,
    key_at: F,
}

impl<F: Fn(usize) -> Result<Option<AnyKey<'static>>, Error>> Values<F> {
    /// `key_at` gives the key of a row, or `None` for a null.
    pub fn new(len: usize, encoding: Encoding, key_at: F) -> Self {
        Self { len, encoding, key_at }
    }
}

impl<F: Fn(usize) -> Result<Option<AnyKey<'static>>, Error> + Sync> Source for Values<F> {
    fn len(&self) -> usize {
        self.len
    }

    fn encoding(&self) -> Encoding {
        self.encoding
    }

    #[inline(always)]
    fn push(&self, row: usize, batch: &mut Batch) -> PyResult<()> {
        match (self.key_at)(row).map_err(|cause| batch.refuse(cause))? {
            Some(key) => batch.push_value(key),
            None => batch.push(None),
        }
    }
}

/// A type of number that a column can hold.
pub trait Number: Copy + Sync {
    /// Whether it is a type of integer.
    const IS_INTEGER: bool = false;

    /// The integer that it stands for, or `None` for NaN.
    fn integer(self) -> Result<Option<u64>, Error>;

    /// Adds it to the batch.
    #[inline(always)]
    fn push(self, batch: &mut Batch) -> PyResult<()> {
        let integer = self.integer().map_err(|cause| batch.refuse(cause))?;
        batch.push(integer.map(AnyKey::Integer))
    }

    /// Adds them all to the batch.
    fn extend(numbers: &[Self], batch: &mut Batch) -> PyResult<()> {
        numbers.iter().try_for_each(|number| number.push(batch))
    }
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Number for $integer {
            const IS_INTEGER: bool = true;

            #[inline(always)]
            fn integer(self) -> Result<Option<u64>, Error> {
                // The cast extends the sign, so a value is one key at every width.
                Ok(Some(self as u64))
            }

            fn extend(numbers: &[Self], batch: &mut Batch) -> PyResult<()> {
                // Going row by row finds the one to blame, and keeps those before it.
                batch.extend(numbers).or_else(|_| numbers.iter().try_for_each(|number| number.push(batch)))
            }
        }
    )*};
}
integers!(i8, i16, i32, i64, u8, u16, u32, u64);

macro_rules! floats {
    ($($float:ty),*) => {$(
        impl Number for $float {
            #[inline(always)]
            fn integer(self) -> Result<Option<u64>, Error> {
                whole(self.into(), Self::MANTISSA_DIGITS)
            }
        }
    )*};
}
floats!(f16, f32, f64);

impl<T: Number> Source for &[T] {
    fn len(&self) -> usize {
        <[T]>::len(self)
    }

    fn encoding(&self) -> Encoding {
        Encoding::Integer
    }

    fn is_plain_integers(&self) -> bool {
        T::IS_INTEGER
    }

    #[inline(always)]
    fn push(&self, row: usize, batch: &mut Batch) -> PyResult<()> {
        self[row].push(batch)
    }

    fn read(&self, rows: Range<usize>, batch: &mut Batch) -> PyResult<()> {
        T::extend(&self[rows], batch)
    }
}
