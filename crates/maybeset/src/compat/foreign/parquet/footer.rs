//! What a Parquet footer says about Bloom filters. Field numbers are those of `parquet.thrift`.

use alloc::string::String;
use alloc::vec::Vec;

use super::logical::{Calendar, Logical, Storage};
use super::thrift::{BINARY, Flaw, I32, I64, LIST, Result, STRUCT, Value};
use super::types::keys_of;
use crate::compat::foreign::hash::Keys;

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
        let [schema, row_groups, notes] = Value::leading_struct(bytes)?.fields([(2, LIST), (4, LIST), (5, LIST)])?;
        let mut footer = Self::of_schema(required(schema)?, notes.map_or(Ok(Calendar::Gregorian), calendar)?)?;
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
    fn of_schema(schema: Value<'a>, calendar: Calendar) -> Result<Self> {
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
                    let keys = keys_of(element, physical, calendar)?;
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

/// The calendar that a file's key-value metadata shows. Spark notes when it has used the one of its versions 1 and 2.
fn calendar(notes: Value<'_>) -> Result<Calendar> {
    for note in notes.items()? {
        let [key, value] = note?.fields([(1, BINARY), (2, BINARY)])?.map(|field| field.map(Value::binary));
        if let (Some(b"org.apache.spark.legacyDateTime"), _)
        | (Some(b"org.apache.spark.version"), Some([b'1' | b'2', b'.', ..])) = (key.transpose()?, value.transpose()?)
        {
            return Ok(Calendar::Hybrid);
        }
    }
    Ok(Calendar::Gregorian)
}

pub(super) fn required(field: Option<Value<'_>>) -> Result<Value<'_>> {
    field.ok_or(Flaw::Malformed)
}

pub(super) fn int(field: Option<Value<'_>>) -> Result<Option<i64>> {
    field.map(Value::int).transpose()
}

impl Leaf {
    /// Takes in the `ColumnChunk` of a row group that has rows.
    fn read_chunk(&mut self, chunk: Value<'_>) -> Result<()> {
        let [other_file, metadata, encryption] = chunk.fields([(1, BINARY), (3, STRUCT), (8, STRUCT)])?;
        let wanted = [(5, I64), (12, STRUCT), (14, I64), (15, I32)];
        let [values, statistics, offset, len] = metadata.map_or(Ok([None; 4]), |metadata| metadata.fields(wanted))?;
        let [nulls] = statistics.map_or(Ok([None]), |statistics| statistics.fields([(3, I64)]))?;
        if let (Ok(Keys::Logical(Logical::Decimal(_, Storage::Shortest))), Some(statistics)) = (self.keys, statistics) {
            // The format asks for the shortest form, which is the one that we look up. The bounds show if it was used.
            for bound in statistics.fields([(1, BINARY), (2, BINARY), (5, BINARY), (6, BINARY)])?.into_iter().flatten()
            {
                if let [0, ..0x80, ..] | [0xFF, 0x80..=0xFF, ..] = bound.binary()? {
                    self.keys = Err("decimals of varying length that are padded");
                }
            }
        }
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
