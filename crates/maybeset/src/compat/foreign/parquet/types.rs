//! What a column's type says about its keys. Field numbers are those of `parquet.thrift`.

use super::footer::{int, required};
use super::logical::{Calendar, Logical, Storage};
use super::thrift::{BOOL, I32, Result, STRUCT, Value};
use crate::compat::foreign::hash::Keys;
use crate::encoding::Encoding;

/// The nanoseconds in each unit of time.
const MILLIS: u32 = 1_000_000;
const MICROS: u32 = 1000;
const NANOS: u32 = 1;

/// The digits that 128 bits always hold.
const MOST_DIGITS: i64 = 38;

/// What a column's values mean, from its `LogicalType` or else its older `ConvertedType`.
enum Meaning {
    Plain,
    Unsigned,
    Decimal { scale: i64, precision: i64 },
    Date,
    Time(u32),
    Timestamp(u32),
    Uuid,
    Unknown,
}

fn meaning(element: Value<'_>) -> Result<Meaning> {
    let [converted, scale, precision, logical] = element.fields([(6, I32), (7, I32), (8, I32), (10, STRUCT)])?;
    let decimal = |[scale, precision]: [_; 2]| {
        Ok(Meaning::Decimal { scale: int(scale)?.unwrap_or(0), precision: int(precision)?.unwrap_or(0) })
    };
    // Whether a time is adjusted to UTC does not matter, since one that has no zone is taken as UTC.
    let in_unit = |time: Value<'_>, meaning: fn(u32) -> Meaning| {
        Ok(match required(time.fields([(2, STRUCT)])?[0])?.member()?.0 {
            1 => meaning(MILLIS),
            2 => meaning(MICROS),
            3 => meaning(NANOS),
            _ => Meaning::Unknown,
        })
    };
    Ok(match logical.map(Value::member).transpose()? {
        Some((10, integer)) if !required(integer.fields([(2, BOOL)])?[0])?.is_true() => Meaning::Unsigned,
        // String, enum, signed integer, JSON and BSON.
        Some((1 | 4 | 10 | 12 | 13, _)) => Meaning::Plain,
        Some((5, details)) => {
            let [scale, precision] = details.fields([(1, I32), (2, I32)])?;
            decimal([Some(required(scale)?), precision])?
        }
        Some((6, _)) => Meaning::Date,
        Some((7, time)) => in_unit(time, Meaning::Time)?,
        Some((8, timestamp)) => in_unit(timestamp, Meaning::Timestamp)?,
        Some((14, _)) => Meaning::Uuid,
        Some(_) => Meaning::Unknown,
        None => match int(converted)? {
            None | Some(0 | 4 | 15..=20) => Meaning::Plain,
            Some(11..=14) => Meaning::Unsigned,
            Some(5) => decimal([scale, precision])?,
            Some(6) => Meaning::Date,
            Some(7) => Meaning::Time(MILLIS),
            Some(8) => Meaning::Time(MICROS),
            Some(9) => Meaning::Timestamp(MILLIS),
            Some(10) => Meaning::Timestamp(MICROS),
            Some(_) => Meaning::Unknown,
        },
    })
}

/// How the values of a `SchemaElement` are hashed, or the name of a type that we cannot encode.
pub(super) fn keys_of(
    element: Value<'_>,
    physical: i64,
    calendar: Calendar,
) -> Result<core::result::Result<Keys, &'static str>> {
    const INT32: i64 = 1;
    const INT64: i64 = 2;
    const INT96: i64 = 3;
    const FLOAT: i64 = 4;
    const DOUBLE: i64 = 5;
    const BYTE_ARRAY: i64 = 6;
    const FIXED: i64 = 7;
    const TOO_LONG: &str = "decimals of more than 38 digits";

    let len = int(element.fields([(2, I32)])?[0])?.and_then(|len| u32::try_from(len).ok()).unwrap_or(0);
    let decimal = |scale, storage| u8::try_from(scale).map(|scale| Logical::Decimal(scale, storage)).or(Err(TOO_LONG));
    let logical = match (physical, meaning(element)?) {
        (INT64, Meaning::Plain | Meaning::Unsigned) => return Ok(Ok(Keys::Plain(Encoding::Integer))),
        (BYTE_ARRAY, Meaning::Plain) => return Ok(Ok(Keys::Plain(Encoding::Bytes))),
        (_, Meaning::Unknown) => Err("a logical type that is not a plain value"),
        (INT32, Meaning::Plain) => Ok(Logical::Int32),
        (INT32, Meaning::Unsigned) => Ok(Logical::Uint32),
        (FLOAT, Meaning::Plain) => Ok(Logical::Float),
        (DOUBLE, Meaning::Plain) => Ok(Logical::Double),
        (FIXED, Meaning::Plain) => Ok(Logical::Fixed(len)),
        (FIXED, Meaning::Uuid) if len == 16 => Ok(Logical::Uuid),
        (INT32, Meaning::Date) => Ok(Logical::Date(calendar)),
        (INT32, Meaning::Time(tick)) => Ok(Logical::Time(tick, Storage::INT32)),
        (INT64, Meaning::Time(tick)) => Ok(Logical::Time(tick, Storage::INT64)),
        (INT64, Meaning::Timestamp(tick)) => Ok(Logical::Timestamp(tick, calendar)),
        (INT96, Meaning::Plain) => Ok(Logical::Int96),
        (INT32, Meaning::Decimal { scale, .. }) => decimal(scale, Storage::INT32),
        (INT64, Meaning::Decimal { scale, .. }) => decimal(scale, Storage::INT64),
        (FIXED, Meaning::Decimal { scale, .. }) if (1..=16).contains(&len) => {
            decimal(scale, Storage::BigEndian(len as u8))
        }
        (BYTE_ARRAY, Meaning::Decimal { scale, precision: ..=MOST_DIGITS }) => decimal(scale, Storage::Shortest),
        (FIXED | BYTE_ARRAY, Meaning::Decimal { .. }) => Err(TOO_LONG),
        _ => Err("booleans or an unknown type"),
    };
    Ok(logical.map(Keys::Logical))
}
