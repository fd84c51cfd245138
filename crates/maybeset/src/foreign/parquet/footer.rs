//! What a Parquet footer says about Bloom filters. Field numbers are those of `parquet.thrift`.

use alloc::string::String;
use alloc::vec::Vec;

use super::logical::Logical;
use super::thrift::{Flaw, Result, Value};
use crate::Encoding;
use crate::foreign::hash::Keys;

/// A column of values, as opposed to a group of columns.
pub(super) struct Leaf {
    /// Its path, joined by dots.
    pub name: String,
    /// How its values are hashed, or the name of a type that we cannot encode.
    pub keys: core::result::Result<Keys, &'static str>,
    /// For each row group that has rows, where its filter is, if it has one.
    pub filters: Vec<Option<Place>>,
    pub encrypted: bool,
}

/// Where a filter lies in the file.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub offset: u64,
    /// With its header. Older writers leave it out.
    pub len: Option<i64>,
}

pub(super) fn leaves(footer: &[u8]) -> Result<Vec<Leaf>> {
    let [schema, row_groups] = Value::leading_struct(footer)?.fields([2, 4])?;
    let mut leaves = Vec::new();
    for element in required(schema)?.items()?.skip(1) {
        leaves.extend(leaf(element?)?);
    }
    for row_group in required(row_groups)?.items()? {
        let [chunks, rows] = row_group?.fields([1, 3])?;
        let (mut chunks, has_rows) = (required(chunks)?.items()?, required(rows)?.int()? != 0);
        for leaf in &mut leaves {
            let place = leaf.read_chunk(chunks.next().ok_or(Flaw::Malformed)??)?;
            leaf.filters.extend(has_rows.then_some(place));
        }
        if chunks.next().is_some() {
            return Err(Flaw::Malformed);
        }
    }
    Ok(leaves)
}

pub(super) fn required(field: Option<Value<'_>>) -> Result<Value<'_>> {
    field.ok_or(Flaw::Malformed)
}

fn int(field: Option<Value<'_>>) -> Result<Option<i64>> {
    field.map(Value::int).transpose()
}

impl Leaf {
    /// Takes in a `ColumnChunk`, and gives the place of its filter.
    fn read_chunk(&mut self, chunk: Value<'_>) -> Result<Option<Place>> {
        let [other_file, metadata, encryption] = chunk.fields([1, 3, 8])?;
        self.encrypted |= encryption.is_some();
        let Some(metadata) = metadata else { return Ok(None) };
        let [path, offset, len] = metadata.fields([3, 14, 15])?;
        if self.filters.is_empty() {
            let parts: Result<Vec<_>> = required(path)?.items()?.map(|part| part?.binary()).collect();
            self.name = String::from_utf8_lossy(&parts?.join(&b'.')).into_owned();
        }
        if other_file.map(Value::binary).transpose()?.is_some_and(|name| !name.is_empty()) {
            return Ok(None);
        }
        // No filter can start inside the magic, so such an offset stands for none.
        let (offset, len) = (int(offset)?.filter(|&offset| offset > 0), int(len)?);
        Ok(offset.map(|offset| Place { offset: offset.cast_unsigned(), len }))
    }
}

/// What a column's values mean, from its `LogicalType` or else its older `ConvertedType`.
enum Meaning {
    Plain,
    Decimal(i64),
    Date,
    Uuid,
    Other(&'static str),
}

fn meaning(logical: Option<Value<'_>>, converted: Option<i64>, scale: Option<i64>) -> Result<Meaning> {
    const UNKNOWN: Meaning = Meaning::Other("a logical type that is not a plain value");
    Ok(match logical.map(Value::member).transpose()? {
        // String, enum, integer, JSON and BSON.
        Some((1 | 4 | 10 | 12 | 13, _)) => Meaning::Plain,
        Some((5, decimal)) => Meaning::Decimal(required(decimal.fields([1])?[0])?.int()?),
        Some((6, _)) => Meaning::Date,
        Some((7, _)) => Meaning::Other("times"),
        Some((8, _)) => Meaning::Other("timestamps"),
        Some((14, _)) => Meaning::Uuid,
        Some(_) => UNKNOWN,
        None => match converted {
            None | Some(0 | 4 | 11..=20) => Meaning::Plain,
            Some(5) => Meaning::Decimal(scale.unwrap_or(0)),
            Some(6) => Meaning::Date,
            Some(7 | 8) => Meaning::Other("times"),
            Some(9 | 10) => Meaning::Other("timestamps"),
            Some(_) => UNKNOWN,
        },
    })
}

/// Reads a `SchemaElement`, unless it is a group.
fn leaf(element: Value<'_>) -> Result<Option<Leaf>> {
    const INT32: i64 = 1;
    const INT64: i64 = 2;
    const FLOAT: i64 = 4;
    const DOUBLE: i64 = 5;
    const BYTE_ARRAY: i64 = 6;
    const FIXED: i64 = 7;

    let [physical, len, name, children, converted, scale, logical] = element.fields([1, 2, 4, 5, 6, 7, 10])?;
    let (Some(physical), 0) = (int(physical)?, int(children)?.unwrap_or(0)) else { return Ok(None) };
    let len = int(len)?.and_then(|len| u32::try_from(len).ok()).unwrap_or(0);
    let decimal = |scale, bytes, big_endian| match u8::try_from(scale) {
        Ok(scale) if (1..=16).contains(&bytes) => Ok(Keys::Logical(Logical::Decimal { scale, bytes, big_endian })),
        _ => Err("decimals of more than 38 digits"),
    };
    let keys = match (physical, meaning(logical, int(converted)?, int(scale)?)?) {
        (_, Meaning::Other(name)) => Err(name),
        (INT32, Meaning::Plain) => Ok(Keys::Plain(Encoding::Int32)),
        (INT64, Meaning::Plain) => Ok(Keys::Plain(Encoding::Integer)),
        (BYTE_ARRAY, Meaning::Plain) => Ok(Keys::Plain(Encoding::Bytes)),
        (FLOAT, Meaning::Plain) => Ok(Keys::Logical(Logical::Float)),
        (DOUBLE, Meaning::Plain) => Ok(Keys::Logical(Logical::Double)),
        (FIXED, Meaning::Plain) => Ok(Keys::Logical(Logical::Fixed(len))),
        (FIXED, Meaning::Uuid) if len == 16 => Ok(Keys::Logical(Logical::Uuid)),
        (INT32, Meaning::Date) => Ok(Keys::Logical(Logical::Date)),
        (INT32, Meaning::Decimal(scale)) => decimal(scale, 4, false),
        (INT64, Meaning::Decimal(scale)) => decimal(scale, 8, false),
        (FIXED, Meaning::Decimal(scale)) => decimal(scale, len, true),
        // One number has many such encodings, and writers need not use the shortest.
        (BYTE_ARRAY, Meaning::Decimal(_)) => Err("decimals of varying length"),
        _ => Err("booleans, 96-bit timestamps or an unknown type"),
    };
    let name = String::from_utf8_lossy(required(name)?.binary()?).into_owned();
    Ok(Some(Leaf { name, keys, filters: Vec::new(), encrypted: false }))
}
