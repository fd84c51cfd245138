//! One Python value as a key.

mod rare;
mod standard;

use maybeset::{AnyKey, Error, FieldTypes};
use pyo3::prelude::*;
pub use rare::Rare;
pub use standard::Standard;

use crate::raw::objects::plain_key;

/// The error for a string with a surrogate that `os.fsdecode` cannot have made.
pub const LONE_SURROGATE: Error = Error::InvalidKey("the string has a surrogate that stands for no byte");

/// Room for the fields of a tuple, and of the tuples inside it.
pub type Slots<'a> = [Option<AnyKey<'a>>; FieldTypes::MAX];

/// Calls `then` with the key that `value` stands for, or with `None` for a null.
#[inline(always)]
pub fn with_key<T>(value: &Bound<'_, PyAny>, then: impl FnOnce(Option<AnyKey<'_>>) -> PyResult<T>) -> PyResult<T> {
    match plain_key(value) {
        None => with_rare_key(value, then),
        plain => then(plain),
    }
}

#[inline(never)]
fn with_rare_key<T>(value: &Bound<'_, PyAny>, then: impl FnOnce(Option<AnyKey<'_>>) -> PyResult<T>) -> PyResult<T> {
    then(Rare::of(value)?.key(&mut None)?)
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
