//! A foreign filter as a file: a header and a table, and for DCSO attached data and perhaps gzip.

use alloc::vec::Vec;
use std::io::{self, Read, Write};

use flate2::{Compression, bufread::MultiGzDecoder, write::GzEncoder};

use super::hash::ForeignHasher;
use super::header::{DCSO_BYTES, Header, recognise};
use super::shape::textbook_bits;
use super::table::Table;
use super::{Body, ForeignFilter};
use crate::compat::Format;
use crate::container::Load;
use crate::container::{Encode, Sink, Source};
use crate::error::{Error, FormatError, Result};
use crate::raw::Buffer;

const GZIP: [u8; 2] = [0x1F, 0x8B];
/// Deflate spends at least two bits on a run of 258 bytes.
const MAX_GZIP_RATIO: u64 = 1032;
/// A gzip stream that has not yielded a header within this many bytes is not a filter.
const MAX_GZIP_HEAD: usize = 1 << 20;
/// Nothing gives the length of attached data, so without a limit a small gzip file could fill the memory.
const MAX_ATTACHED: u64 = 64 << 20;

pub(super) fn check_attached(bytes: u64) -> Result<()> {
    if bytes > MAX_ATTACHED { Err(Error::TooLarge { limit: "64 MiB of attached data" }) } else { Ok(()) }
}

/// The attached data that is worth reading after a table that ends at `end`: enough to pass the caller's limit.
fn most_attached(end: u64, load: Load) -> u64 {
    load.limit.map_or(MAX_ATTACHED, |limit| MAX_ATTACHED.min(limit - end + 1))
}

/// Whether these bytes start like a foreign filter.
pub(crate) fn recognises(head: &[u8]) -> bool {
    head.starts_with(&GZIP) || recognise(head).is_some()
}

/// A file's header, and where its table starts once it is decompressed.
fn header_of(head: &[u8]) -> Result<(Header, usize), FormatError> {
    if head.starts_with(&GZIP) { Ok((gzipped_header(head)?, DCSO_BYTES)) } else { Header::decode(head) }
}

fn gzipped_header(head: &[u8]) -> Result<Header, FormatError> {
    let (mut plain, mut rest, found) = (Vec::new(), head, head.len() as u64);
    let outcome = MultiGzDecoder::new(&mut rest).take(DCSO_BYTES as u64).read_to_end(&mut plain);
    match outcome {
        Ok(_) if recognise(&plain) == Some(Format::Dcso) && plain.len() == DCSO_BYTES => {
            Ok(Header { gzipped: true, ..Header::decode(&plain)?.0 })
        }
        Err(_) if rest.is_empty() && head.len() < MAX_GZIP_HEAD => {
            Err(FormatError::Length { expected: 2 * found, found })
        }
        _ => Err(FormatError::NotAFilter),
    }
}

/// The table and the attached data of a gzipped file.
fn gunzip(file: &[u8], table_bytes: u64, load: Load) -> Result<(Buffer, Buffer)> {
    const DAMAGED: FormatError = FormatError::Invalid("or truncated gzip stream");
    let end = DCSO_BYTES as u64 + table_bytes;
    if end / MAX_GZIP_RATIO > file.len() as u64 {
        return Err(DAMAGED.into());
    }
    let (mut stream, mut table, mut attached) = (MultiGzDecoder::new(file), Buffer::zeroed(table_bytes)?, Vec::new());
    let mut read = || {
        stream.read_exact(&mut [0; DCSO_BYTES])?;
        stream.read_exact(&mut table)?;
        stream.by_ref().take(most_attached(end, load) + 1).read_to_end(&mut attached)
    };
    read()
        .map_err(|cause| if cause.kind() == io::ErrorKind::OutOfMemory { Error::Io(cause) } else { DAMAGED.into() })?;
    Ok((table, Buffer::copy_of(&attached)?))
}

impl ForeignFilter {
    pub(crate) fn read(source: &mut Source<'_>) -> Result<Self> {
        let ((header, start), load) = (source.peek(header_of)?, source.load);
        let (shape, start) = (header.shape, start as u64);
        let end = start + shape.bytes();
        load.check_bytes(end)?;
        let (table, attached) = if shape.format != Format::Dcso {
            source.expect(end)?;
            (source.take(start, shape.bytes())?.into_buffer()?, Buffer::zeroed(0)?)
        } else {
            // Its length is in no header. One byte more than it may have shows whether it has too many.
            let most = end + most_attached(end, load);
            if let Some(len) = source.len() {
                load.check_bytes(len)?;
                check_attached(len.saturating_sub(end))?;
                source.expect(if header.gzipped { len } else { len.max(end) })?;
            }
            if header.gzipped {
                let file = source.take_up_to(0, most + 1)?;
                load.check_bytes(file.len() as u64)?;
                gunzip(&file, shape.bytes(), load)?
            } else {
                let table = source.take(start, shape.bytes())?.into_buffer()?;
                (table, source.take_up_to(end, most + 1 - end)?.into_buffer()?)
            }
        };
        load.check_bytes(end + attached.len() as u64)?;
        check_attached(attached.len() as u64)?;
        // The end of a table whose size was damaged would pass for attached data, and every position would be wrong.
        let built_bits = header.recorded.map_or(0, |recorded| textbook_bits(recorded.capacity, recorded.rate));
        if !attached.is_empty() && built_bits > shape.bytes() * 8 + 1 {
            return Err(FormatError::Invalid("table size").into());
        }
        let hasher = ForeignHasher::new(shape.format, header.seed.into())?;
        Ok(Self { hasher, body: Body::Alone(Table::new(header, table), attached) })
    }
}

impl Encode for ForeignFilter {
    /// Before any gzip. For a Parquet column, the length of all its filters.
    fn encoded_len(&self) -> u64 {
        let headers: usize = self.tables().iter().map(|table| table.header.encode().len()).sum();
        (headers + self.memory_bytes() + self.attached_data().len()) as u64
    }

    fn encode(&self, sink: Sink<'_>) -> Result<()> {
        let table = self.table()?;
        let header = table.header.encode();
        let mut parts = [&header, &*table.bytes, self.attached_data()].into_iter();
        if !table.header.gzipped {
            return parts.try_for_each(sink);
        }
        let mut stream = GzEncoder::new(Vec::new(), Compression::fast());
        for piece in parts.flat_map(|part| part.chunks(256 << 10)) {
            stream.write_all(piece)?;
            sink(&core::mem::take(stream.get_mut()))?;
        }
        sink(&stream.finish()?)
    }
}
