//! What a Parquet footer says about Bloom filters. Field numbers are those of `parquet.thrift`.

use alloc::string::String;
use alloc::vec::Vec;

use super::logical::Logical;
use super::thrift::{BINARY, BOOL, Flaw, I32, I64, LIST, Result, STRUCT, Value};
use crate::compat::foreign::hash::Keys;
use crate::encoding::Encoding;

/// The columns of a file.
pub(super) struct Footer<'a> {
    /// Every column and group of columns, each after the group that it is in.
    names: Vec<Name<'a>>,
    pub leaves: Vec<Leaf>,
}

/// One step of a column's path. Joining every path ahead of need could take a footer's length squared.
struct Name<'a> {
    text: &'a [u8],
    group: Option<usize>,
}

/// A column of values, as opposed to a group of columns.
pub(super) struct Leaf {
    /// Its place among the footer's names.
    name: usize,
    /// How its values are hashed, or the name of a type that we cannot encode.
    pub keys: core::result::Result<Keys, &'static str>,
    /// The row groups that have rows.
    pub row_groups: usize,
    /// How many of those have values and no filter.
    pub unfiltered: usize,
    pub filters: Vec<Place>,
    pub encrypted: bool,
}

/// Where a filter lies in the file.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub offset: u64,
    /// With its header. Older writers leave it out.
    pub len: Option<i64>,
}

impl<'a> Footer<'a> {
    pub(super) fn read(bytes: &'a [u8]) -> Result<Self> {
        let [schema, row_groups] = Value::leading_struct(bytes)?.fields([(2, LIST), (4, LIST)])?;
        let mut footer = Self::of_schema(required(schema)?)?;
        for row_group in required(row_groups)?.items()? {
            let [chunks, rows] = row_group?.fields([(1, LIST), (3, I64)])?;
            let (mut chunks, has_rows) = (required(chunks)?.items()?, required(rows)?.int()? != 0);
            for leaf in &mut footer.leaves {
                let chunk = chunks.next().ok_or(Flaw::Malformed)??;
                if has_rows {
                    leaf.read_chunk(chunk)?;
                }
            }
            if chunks.next().is_some() {
                return Err(Flaw::Malformed);
            }
        }
        Ok(footer)
    }

    /// A schema is a tree written depth first, in which each group gives its number of children.
    fn of_schema(schema: Value<'a>) -> Result<Self> {
        let mut footer = Self { names: Vec::new(), leaves: Vec::new() };
        // The groups that are still owed children, innermost last. The root is in no path, and is skipped.
        let mut open: Vec<(usize, i64)> = Vec::new();
        for element in schema.items()?.skip(1) {
            let element = element?;
            let [physical, text, children] = element.fields([(1, I32), (4, BINARY), (5, I32)])?;
            while open.pop_if(|(_, owed)| *owed == 0).is_some() {}
            let group = open.last_mut().map(|(group, owed)| {
                *owed -= 1;
                *group
            });
            let name = footer.names.len();
            footer.names.push(Name { text: required(text)?.binary()?, group });
            match (int(physical)?, int(children)?.unwrap_or(0)) {
                (_, children @ 1..) => open.push((name, children)),
                (Some(physical), _) => {
                    let keys = keys_of(element, physical)?;
                    footer.leaves.push(Leaf {
                        name,
                        keys,
                        row_groups: 0,
                        unfiltered: 0,
                        filters: Vec::new(),
                        encrypted: false,
                    });
                }
                (None, _) => {}
            }
        }
        Ok(footer)
    }

    /// The steps of a column's path, from the column itself outwards.
    fn steps(&self, leaf: &Leaf) -> impl Iterator<Item = &Name<'a>> {
        core::iter::successors(Some(&self.names[leaf.name]), |name| Some(&self.names[name.group?]))
    }

    /// A column's path, joined by dots.
    pub(super) fn path(&self, leaf: &Leaf) -> String {
        let mut steps: Vec<_> = self.steps(leaf).map(|name| name.text).collect();
        steps.reverse();
        String::from_utf8_lossy(&steps.join(&b'.')).into_owned()
    }

    /// Whether [`path`](Self::path) would give this, in time that depends only on its length.
    pub(super) fn has_path(&self, leaf: &Leaf, path: &str) -> bool {
        let rest = self.steps(leaf).try_fold(path.as_bytes(), |rest, name| {
            let rest = rest.strip_suffix(name.text)?;
            if name.group.is_some() { rest.strip_suffix(b".") } else { Some(rest) }
        });
        rest.is_some_and(<[u8]>::is_empty)
    }
}

pub(super) fn required(field: Option<Value<'_>>) -> Result<Value<'_>> {
    field.ok_or(Flaw::Malformed)
}

fn int(field: Option<Value<'_>>) -> Result<Option<i64>> {
    field.map(Value::int).transpose()
}

impl Leaf {
    /// Takes in the `ColumnChunk` of a row group that has rows.
    fn read_chunk(&mut self, chunk: Value<'_>) -> Result<()> {
        let [other_file, metadata, encryption] = chunk.fields([(1, BINARY), (3, STRUCT), (8, STRUCT)])?;
        let wanted = [(5, I64), (12, STRUCT), (14, I64), (15, I32)];
        let [values, statistics, offset, len] = metadata.map_or(Ok([None; 4]), |metadata| metadata.fields(wanted))?;
        let [nulls] = statistics.map_or(Ok([None]), |statistics| statistics.fields([(3, I64)]))?;
        let is_here = other_file.map(Value::binary).transpose()?.is_none_or(<[u8]>::is_empty);
        self.encrypted |= encryption.is_some();
        self.row_groups += 1;
        // No filter can start inside the magic, so such an offset stands for none.
        match (int(offset)?.filter(|&offset| offset > 0 && is_here), int(values)?) {
            (Some(offset), _) => self.filters.push(Place { offset: offset.cast_unsigned(), len: int(len)? }),
            // Writers leave out the filter of a chunk that is all nulls, which holds no key.
            (None, Some(values @ 1..)) if int(nulls)? == Some(values) => {}
            (None, _) => self.unfiltered += 1,
        }
        Ok(())
    }
}

/// What a column's values mean, from its `LogicalType` or else its older `ConvertedType`.
enum Meaning {
    Plain,
    Unsigned,
    Decimal(i64),
    Date,
    Uuid,
    Other(&'static str),
}

fn meaning(logical: Option<Value<'_>>, converted: Option<i64>, scale: Option<i64>) -> Result<Meaning> {
    const UNKNOWN: Meaning = Meaning::Other("a logical type that is not a plain value");
    Ok(match logical.map(Value::member).transpose()? {
        Some((10, integer)) if !required(integer.fields([(2, BOOL)])?[0])?.is_true() => Meaning::Unsigned,
        // String, enum, signed integer, JSON and BSON.
        Some((1 | 4 | 10 | 12 | 13, _)) => Meaning::Plain,
        Some((5, decimal)) => Meaning::Decimal(required(decimal.fields([(1, I32)])?[0])?.int()?),
        Some((6, _)) => Meaning::Date,
        Some((7, _)) => Meaning::Other("times"),
        Some((8, _)) => Meaning::Other("timestamps"),
        Some((14, _)) => Meaning::Uuid,
        Some(_) => UNKNOWN,
        None => match converted {
            None | Some(0 | 4 | 15..=20) => Meaning::Plain,
            Some(11..=14) => Meaning::Unsigned,
            Some(5) => Meaning::Decimal(scale.unwrap_or(0)),
            Some(6) => Meaning::Date,
            Some(7 | 8) => Meaning::Other("times"),
            Some(9 | 10) => Meaning::Other("timestamps"),
            Some(_) => UNKNOWN,
        },
    })
}

/// What the `SchemaElement` of a column says about its keys.
fn keys_of(element: Value<'_>, physical: i64) -> Result<core::result::Result<Keys, &'static str>> {
    const INT32: i64 = 1;
    const INT64: i64 = 2;
    const FLOAT: i64 = 4;
    const DOUBLE: i64 = 5;
    const BYTE_ARRAY: i64 = 6;
    const FIXED: i64 = 7;

    let [len, converted, scale, logical] = element.fields([(2, I32), (6, I32), (7, I32), (10, STRUCT)])?;
    let len = int(len)?.and_then(|len| u32::try_from(len).ok()).unwrap_or(0);
    let decimal = |scale, bytes, big_endian| match u8::try_from(scale) {
        Ok(scale) if (1..=16).contains(&bytes) => Ok(Keys::Logical(Logical::Decimal { scale, bytes, big_endian })),
        _ => Err("decimals of more than 38 digits"),
    };
    Ok(match (physical, meaning(logical, int(converted)?, int(scale)?)?) {
        (_, Meaning::Other(name)) => Err(name),
        (INT32, Meaning::Plain) => Ok(Keys::Logical(Logical::Int32)),
        (INT32, Meaning::Unsigned) => Ok(Keys::Logical(Logical::Uint32)),
        (INT64, Meaning::Plain | Meaning::Unsigned) => Ok(Keys::Plain(Encoding::Integer)),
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
    })
}
