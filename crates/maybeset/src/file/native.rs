//! Our own format: a header, the table, the overflow, and a checksum of all three.

use core::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

use super::header::{CHECKSUM_BYTES, HEADER_BYTES, Header};
use super::{Load, check_length};
use crate::kinds::cuckoo::Scheme;
use crate::kinds::cuckoo::overflow::Records;
use crate::kinds::cuckoo::query::check_counts;
use crate::plan::Geometry;
use crate::storage::{read_word, words};
use crate::{Encoding, FormatError, Result};
#[cfg(feature = "alloc")]
use crate::{kinds::Counts, kinds::cuckoo::overflow::Overflow};

/// What a file stores of a table.
#[cfg(feature = "alloc")]
pub struct Contents<'a> {
    pub(crate) counts: Counts,
    pub(crate) table: &'a [u8],
    pub(crate) overflow: Option<&'a Overflow>,
}

/// A file that has passed its checks, and where its parts lie.
pub(crate) struct Parsed {
    pub header: Header,
    pub table: Range<usize>,
    pub overflow: Range<usize>,
}

/// The header of a file that starts with `head`, if the caller's limit allows that file.
pub(super) fn admit(head: &[u8], load: Load) -> Result<Header> {
    let header = Header::decode(head)?;
    load.check_bytes(header.file_len()).map(|()| header)
}

/// Checks a whole file, without allocating.
pub(crate) fn parse(bytes: &[u8], load: Load) -> Result<Parsed> {
    let header = admit(bytes, load)?;
    check_length(header.file_len(), bytes.len() as u64)?;
    let (table_end, end) = (HEADER_BYTES + header.plan.bytes() as usize, bytes.len() - CHECKSUM_BYTES);
    if load.verify {
        if xxh3_64(&bytes[..end]) != read_word(bytes, end) {
            return Err(FormatError::Checksum.into());
        }
        let (table, overflow) = (&bytes[HEADER_BYTES..table_end], &bytes[table_end..end]);
        match header.plan.geometry {
            Geometry::Fixed(scheme) => check_cuckoo(scheme, &header, table, overflow)?,
            Geometry::Growing(scheme) => check_cuckoo(scheme, &header, table, overflow)?,
            Geometry::Counting(layout) => _ = layout.records(table, overflow)?,
            Geometry::Blocked(_) | Geometry::Classic(_) => {}
        }
        if header.encoding == Encoding::Undecided && words(&bytes[HEADER_BYTES..end]).any(|word| word != 0) {
            return Err(FormatError::Invalid("key encoding").into());
        }
    }
    Ok(Parsed { header, table: HEADER_BYTES..table_end, overflow: table_end..end })
}

fn check_cuckoo(scheme: impl Scheme, header: &Header, table: &[u8], overflow: &[u8]) -> Result<(), FormatError> {
    check_counts(scheme, table, Records::new(scheme, overflow)?.iter(), header.counts, header.plan.rate)
}

/// Hands a file to `sink`, piece by piece. Nothing is handed over unless all of it can be.
#[cfg(feature = "alloc")]
pub(crate) fn write(header: &Header, contents: &Contents<'_>, sink: super::Sink<'_>) -> Result<()> {
    let (header, overflow) =
        (header.encode()?, contents.overflow.map(Overflow::records).transpose()?.unwrap_or_default());
    let mut checksum = xxhash_rust::xxh3::Xxh3Default::new();
    // Pieces that fit in the cache are read from memory once, for both the checksum and the sink.
    for piece in [&header, contents.table, overflow.as_flattened()].into_iter().flat_map(|part| part.chunks(256 << 10))
    {
        checksum.update(piece);
        sink(piece)?;
    }
    sink(&checksum.digest().to_le_bytes())
}
