//! Arrow arrays whose rows are single values.

use std::fmt::Display;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayAccessor};
use arrow_schema::{DataType, TimeUnit};
use maybeset::{AnyKey, Decimal, Encoding, Error};
use pyo3::prelude::*;

use super::{Boxed, with_nulls};
use crate::column::Batch;
use crate::column::source::{Number, Source, Values};

const DAY_MILLISECONDS: i64 = 86_400_000;

/// The array as a source, if it is of such a type.
pub(super) fn source(array: &dyn Array) -> Option<Boxed<'_>> {
    Some(match *array.data_type() {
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
        DataType::Utf8 => with_nulls(array, Strings::<_, true>(array.as_string::<i32>())),
        DataType::LargeUtf8 => with_nulls(array, Strings::<_, true>(array.as_string::<i64>())),
        DataType::Utf8View => with_nulls(array, Strings::<_, true>(array.as_string_view())),
        DataType::Binary => with_nulls(array, Strings::<_, false>(array.as_binary::<i32>())),
        DataType::LargeBinary => with_nulls(array, Strings::<_, false>(array.as_binary::<i64>())),
        DataType::BinaryView => with_nulls(array, Strings::<_, false>(array.as_binary_view())),
        DataType::FixedSizeBinary(_) => with_nulls(array, Strings::<_, false>(array.as_fixed_size_binary())),
        // A zone only says how to show the instants, which are counted in UTC.
        DataType::Timestamp(TimeUnit::Second, _) => instants::<TimestampSecondType>(array),
        DataType::Timestamp(TimeUnit::Millisecond, _) => instants::<TimestampMillisecondType>(array),
        DataType::Timestamp(TimeUnit::Microsecond, _) => instants::<TimestampMicrosecondType>(array),
        DataType::Timestamp(TimeUnit::Nanosecond, _) => instants::<TimestampNanosecondType>(array),
        DataType::Time32(unit @ TimeUnit::Second) => times_of_day::<Time32SecondType>(array, unit),
        DataType::Time32(unit @ TimeUnit::Millisecond) => times_of_day::<Time32MillisecondType>(array, unit),
        DataType::Time64(unit @ TimeUnit::Microsecond) => times_of_day::<Time64MicrosecondType>(array, unit),
        DataType::Time64(unit @ TimeUnit::Nanosecond) => times_of_day::<Time64NanosecondType>(array, unit),
        DataType::Date32 => primitives::<Date32Type>(array, Encoding::Date, |days| Ok(AnyKey::Date(days.into()))),
        DataType::Date64 => {
            primitives::<Date64Type>(array, Encoding::Date, |time| Ok(AnyKey::Date(time.div_euclid(DAY_MILLISECONDS))))
        }
        DataType::Decimal32(_, scale) => decimals::<Decimal32Type>(array, scale),
        DataType::Decimal64(_, scale) => decimals::<Decimal64Type>(array, scale),
        DataType::Decimal128(_, scale) => decimals::<Decimal128Type>(array, scale),
        DataType::Decimal256(_, scale) => wide_decimals(array, scale),
        DataType::Boolean => values(array, Encoding::Bool, {
            let bits = array.as_boolean().values();
            |row| Ok(AnyKey::Bool(bits.value(row)))
        }),
        DataType::Null => Box::new(Values::new(array.len(), Encoding::Undecided, |_| Ok(None))),
        _ => return None,
    })
}

/// An array of 16-byte strings as UUIDs.
pub(super) fn uuids(array: &dyn Array) -> Boxed<'_> {
    let rows = array.as_fixed_size_binary().value_data().as_chunks().0;
    values(array, Encoding::Uuid, |row| Ok(AnyKey::Uuid(u128::from_be_bytes(rows[row]))))
}

/// An array of 16-byte strings as integers.
pub(super) fn int128(array: &dyn Array) -> Boxed<'_> {
    let rows = array.as_fixed_size_binary().value_data().as_chunks().0;
    values(array, Encoding::Int128, |row| Ok(AnyKey::Int128(i128::from_ne_bytes(rows[row]))))
}

fn numbers<T: ArrowPrimitiveType<Native: Number>>(array: &dyn Array) -> Boxed<'_> {
    with_nulls(array, &array.as_primitive::<T>().values()[..])
}

fn instants<T: ArrowTimestampType>(array: &dyn Array) -> Boxed<'_> {
    primitives::<T>(array, Encoding::Time, |ticks| {
        Ok(AnyKey::Time(i128::from(ticks) * i128::from(nanoseconds(T::UNIT))))
    })
}

fn times_of_day<T: ArrowPrimitiveType<Native: Into<i64>>>(array: &dyn Array, unit: TimeUnit) -> Boxed<'_> {
    let tick = nanoseconds(unit);
    primitives::<T>(array, Encoding::TimeOfDay, move |ticks| {
        Ok(AnyKey::TimeOfDay(tick.wrapping_mul(ticks.into() as u64)))
    })
}

const fn nanoseconds(unit: TimeUnit) -> u64 {
    match unit {
        TimeUnit::Second => 1_000_000_000,
        TimeUnit::Millisecond => 1_000_000,
        TimeUnit::Microsecond => 1000,
        TimeUnit::Nanosecond => 1,
    }
}

fn decimals<T: ArrowPrimitiveType<Native: Into<i128>>>(array: &dyn Array, scale: i8) -> Boxed<'_> {
    let key = move |coefficient: T::Native| Ok(AnyKey::Decimal(Decimal::new(coefficient.into(), scale.into())));
    primitives::<T>(array, Encoding::Decimal, key)
}

fn wide_decimals(array: &dyn Array, scale: i8) -> Boxed<'_> {
    /// Parsing drops the zeros that a long coefficient ends in.
    #[cold]
    fn shortened(coefficient: impl Display, scale: i8) -> Result<Decimal, Error> {
        format!("{coefficient}e{}", -i32::from(scale)).parse()
    }

    let rows = &array.as_primitive::<Decimal256Type>().values()[..];
    values(
        array,
        Encoding::Decimal,
        #[inline(always)]
        move |row| {
            let fitting = rows[row].to_i128().map(|coefficient| Decimal::new(coefficient, scale.into()));
            Ok(AnyKey::Decimal(if let Some(decimal) = fitting { decimal } else { shortened(rows[row], scale)? }))
        },
    )
}

fn primitives<T: ArrowPrimitiveType>(
    array: &dyn Array,
    encoding: Encoding,
    key: impl Fn(T::Native) -> Result<AnyKey<'static>, Error> + Sync + 'static,
) -> Boxed<'_> {
    let rows = &array.as_primitive::<T>().values()[..];
    values(array, encoding, move |row| key(rows[row]))
}

fn values<'a>(
    array: &'a dyn Array,
    encoding: Encoding,
    key_at: impl Fn(usize) -> Result<AnyKey<'static>, Error> + Sync + 'a,
) -> Boxed<'a> {
    let values = Values::new(
        array.len(),
        encoding,
        #[inline(always)]
        move |row| key_at(row).map(Some),
    );
    with_nulls(array, values)
}

/// Text or bytes, in any of Arrow's layouts.
struct Strings<A, const IS_TEXT: bool>(A);

impl<A: ArrayAccessor<Item: AsRef<[u8]>>, const IS_TEXT: bool> Source for Strings<A, IS_TEXT> {
    fn len(&self) -> usize {
        self.0.len()
    }

    fn encoding(&self) -> Encoding {
        Encoding::Bytes
    }

    #[inline(always)]
    fn push(&self, row: usize, batch: &mut Batch) -> PyResult<()> {
        let value = self.0.value(row);
        batch.push(Some(if IS_TEXT { AnyKey::Text(value.as_ref()) } else { AnyKey::Bytes(value.as_ref()) }))
    }
}
