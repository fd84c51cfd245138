//! The filters inside a Parquet file: at most one for each column in each row group.

mod footer;
mod logical;
mod thrift;
mod types;

use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};

use footer::{Footer, Leaf, Place, required};
pub(crate) use logical::Logical;
use thrift::{Flaw, I32, STRUCT, Value};

use super::cells::BLOCK_BYTES;
use super::hash::{ForeignHasher, Keys};
use super::header::Header;
use super::shape::Shape;
use super::table::Table;
use super::{Body, ForeignFilter};
use crate::compat::Format;
use crate::container::Source;
use crate::error::{Error, FormatError, Result};

const MAGIC: &[u8] = b"PAR1";
const ENCRYPTED_MAGIC: &[u8] = b"PARE";
/// Writers need 19 bytes at most. The rest is room for fields yet to be defined.
const MAX_HEADER_BYTES: usize = 256;

/// The column of a Parquet file whose filters a [`ForeignFilter`] asks.
#[derive(Clone, PartialEq)]
pub struct Column {
    name: String,
    pub(super) tables: Vec<Table>,
    row_groups: usize,
    unfiltered: usize,
}

impl Column {
    /// Its path in the schema, joined by dots.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The row groups that have rows.
    pub fn row_groups(&self) -> usize {
        self.row_groups
    }

    /// How many of those have values and no filter. If any does, every key may be present.
    pub fn unfiltered_row_groups(&self) -> usize {
        self.unfiltered
    }

    pub(super) fn try_clone(&self) -> Result<Self> {
        let tables = self.tables.iter().map(Table::try_clone).collect::<Result<_>>()?;
        Ok(Self { name: self.name.clone(), tables, ..*self })
    }
}

/// Whether these bytes start like a whole Parquet file.
pub(crate) fn recognises(head: &[u8]) -> bool {
    head.starts_with(MAGIC) || head.starts_with(ENCRYPTED_MAGIC)
}

/// Reads the `BloomFilterHeader` at the start of `head`, and gives its length.
pub(super) fn decode_header(head: &[u8]) -> Result<(Shape, usize), FormatError> {
    let read = || {
        let header = Value::leading_struct(&head[..head.len().min(MAX_HEADER_BYTES)])?;
        let [bytes, unions @ ..] = header.fields([(1, I32), (2, STRUCT), (3, STRUCT), (4, STRUCT)])?;
        let [algorithm, hash, compression] = unions.map(|union| Ok(required(union)?.member()?.0));
        Ok((required(bytes)?.int()?, [algorithm?, hash?, compression?], header.bytes.len()))
    };
    let (bytes, members, len) = read().map_err(|flaw| match flaw {
        Flaw::Short if head.len() < MAX_HEADER_BYTES => {
            FormatError::Length { expected: (head.len() + BLOCK_BYTES) as u64, found: head.len() as u64 }
        }
        _ => FormatError::Invalid("Parquet filter header"),
    })?;
    let names = ["Parquet filter algorithm", "Parquet filter hash", "Parquet filter compression"];
    if let Some((what, member)) = names.into_iter().zip(members).find(|&(_, member)| member != 1) {
        return Err(FormatError::Unknown { what, value: member.unsigned_abs() });
    }
    if !(1..=i32::MAX.into()).contains(&bytes) || bytes % BLOCK_BYTES as i64 != 0 {
        return Err(FormatError::Invalid("table size"));
    }
    Ok((Shape::split_block(bytes.cast_unsigned()), len))
}

pub(super) fn encode_header(shape: Shape) -> Vec<u8> {
    let (mut header, mut zigzag) = (vec![0x15], shape.bytes() * 2);
    while zigzag >= 0x80 {
        header.push(zigzag as u8 | 0x80);
        zigzag >>= 7;
    }
    header.push(zigzag as u8);
    // Three unions, each set to its first member, which is an empty struct.
    header.extend([[0x1C, 0x1C, 0, 0]; 3].as_flattened());
    header.push(0);
    header
}

/// Reads a file's footer and the filters of one column: the one named, or the only one that has any.
pub(crate) fn read(source: &mut Source<'_>, name: Option<&str>) -> Result<ForeignFilter> {
    let streamed = Error::Unsupported("a Parquet file is read from its end, so it cannot come from a stream");
    let (len, load) = (source.len().ok_or(streamed)?, source.load);
    let mut taken = 0;
    let mut read_at = |offset: u64, bytes: u64, kept: bool| {
        // Filters that shared their bytes could multiply a small file into any amount of memory.
        taken += if kept { bytes } else { 0 };
        if offset.saturating_add(bytes) > len || taken > len {
            return Err(Error::from(FormatError::Invalid("offset or length in the Parquet footer")));
        }
        load.check_bytes(taken)?;
        source.take_up_to(offset, bytes)
    };
    let tail = read_at(len.saturating_sub(8), len.min(8), false)?;
    let footer_len = match tail.split_first_chunk() {
        Some((&footer_len, MAGIC)) => u64::from(u32::from_le_bytes(footer_len)),
        Some((_, ENCRYPTED_MAGIC)) => return Err(Error::Unsupported("this Parquet file is encrypted")),
        _ if recognises(&read_at(0, len.min(4), false)?) => {
            return Err(FormatError::Invalid("end of the Parquet file, which may be truncated").into());
        }
        _ => return Err(Error::InvalidArgument("only a Parquet file has columns to choose from")),
    };
    let footer = read_at((len - 8).wrapping_sub(footer_len), footer_len, true)?;
    let footer = Footer::read(&footer).map_err(|_| FormatError::Invalid("Parquet footer"))?;
    let leaf = choose(&footer, name)?;
    let name = footer.path(leaf);
    let keys = if leaf.encrypted { Err("encrypted values") } else { leaf.keys };
    let keys =
        keys.map_err(|held| Error::Column(format!("column {name:?} holds {held}, which cannot be looked up")))?;
    let hasher = ForeignHasher { format: Format::Parquet, seed: 0, keys };
    let zeros = if let Keys::Logical(logical) = keys { logical.zeros() } else { None };

    let mut tables = Vec::new();
    for &Place { offset, len: stated } in &leaf.filters {
        let head = read_at(offset, len.saturating_sub(offset).min(MAX_HEADER_BYTES as u64), false)?;
        let (shape, header_len) = decode_header(&head)?;
        if stated.is_some_and(|stated| stated.cast_unsigned() != header_len as u64 + shape.bytes()) {
            return Err(FormatError::Invalid("table size, which the Parquet footer contradicts").into());
        }
        let mut table =
            Table::new(Header::of(shape), read_at(offset + header_len as u64, shape.bytes(), true)?.into_buffer()?);
        // Writers hash -0 as it is, and keys are looked up as 0.
        if let Some([negative, positive]) = zeros
            && table.contains(hasher.bytes(negative))
        {
            table.force(hasher.bytes(positive));
        }
        tables.push(table);
    }
    let column = Column { name, tables, row_groups: leaf.row_groups, unfiltered: leaf.unfiltered };
    Ok(ForeignFilter { hasher, body: Body::Column(column) })
}

fn choose<'a>(footer: &'a Footer<'_>, name: Option<&str>) -> Result<&'a Leaf> {
    /// The most columns that a message lists.
    const LISTED: usize = 50;

    let filtered = |leaf: &&Leaf| !leaf.filters.is_empty();
    let wanted =
        |leaf: &&Leaf| name.map_or(footer.leaves.len() == 1 || filtered(leaf), |name| footer.has_path(leaf, name));
    let matches: Vec<&Leaf> = footer.leaves.iter().filter(wanted).collect();
    if let [only] = matches[..] {
        return Ok(only);
    }
    let choices: Vec<String> =
        footer.leaves.iter().filter(filtered).take(LISTED).map(|leaf| footer.path(leaf)).collect();
    Err(Error::Column(match name {
        Some(name) if matches.is_empty() => {
            format!("there is no column {name:?}; those with Bloom filters are {choices:?}")
        }
        Some(name) => format!("more than one column has the path {name:?}"),
        None if matches.is_empty() => "no column of this Parquet file has Bloom filters".into(),
        None => format!("several columns have Bloom filters, so one must be named: {choices:?}"),
    }))
}
