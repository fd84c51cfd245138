//! Files, readers and writers.

use core::ops::RangeInclusive;
use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::Path;
use std::vec::Vec;

use super::{Decode, Encode, Load, Source, check_length, native, psc1};
#[cfg(feature = "foreign")]
use crate::foreign;
use crate::storage::Buffer;
use crate::{Error, FormatError, Result};

/// Enough to tell the formats apart, and less than any filter has.
const MAGIC_BYTES: u64 = 8;

impl Load {
    /// Loads a file.
    pub fn open<F: Decode>(self, path: impl AsRef<Path>) -> Result<F> {
        let mut file = File::open(path)?;
        let (metadata, mut bytes) = (file.metadata()?, Vec::new());
        read_up_to(&mut file, MAGIC_BYTES, &mut bytes)?;
        #[cfg(feature = "foreign")]
        if metadata.is_file() && foreign::parquet::recognises(&bytes) {
            return F::from_parquet(file, self);
        }
        let (least, most) =
            self.read_head(&mut file, &mut bytes, metadata.is_file().then_some(metadata.len()))?.into_inner();
        if !metadata.is_file() {
            // One byte more than the filter can have shows whether the pipe ends where it should.
            return self.read_rest(file, most + 1, bytes);
        }
        let len = metadata.len();
        if least < most {
            // The header does not give this file's length, so the limit has yet to see it.
            self.check_bytes(len)?;
        }
        check_length(len.clamp(least, most), len)?;
        #[cfg(feature = "mmap")]
        if self.mapped {
            return F::decode(Source::Owned(Buffer::map(&file)?), self);
        }
        let mut buffer = Buffer::zeroed(len)?;
        file.rewind()?;
        file.read_exact(&mut buffer)?;
        F::decode(Source::Owned(buffer), self)
    }

    /// Loads the Bloom filters of one column of a Parquet file, reading only them and the footer.
    /// The name of a nested column is its path, joined by dots.
    #[cfg(feature = "foreign")]
    pub fn open_column(self, path: impl AsRef<Path>, column: &str) -> Result<crate::AnyFilter> {
        foreign::parquet::read(File::open(path)?, Some(column), self).map(crate::AnyFilter::Foreign)
    }

    /// Reads one filter, and leaves `reader` just after it. A DCSO filter runs to the end of its input.
    pub fn read_from<F: Decode>(self, mut reader: impl Read) -> Result<F> {
        let mut bytes = Vec::new();
        read_up_to(&mut reader, MAGIC_BYTES, &mut bytes)?;
        let (least, most) = self.read_head(&mut reader, &mut bytes, None)?.into_inner();
        self.read_rest(reader, most + u64::from(least < most), bytes)
    }

    /// A reader has no length to check the header against, so memory grows only as bytes arrive.
    fn read_rest<F: Decode>(self, reader: impl Read, len: u64, mut bytes: Vec<u8>) -> Result<F> {
        read_up_to(reader, len, &mut bytes)?;
        self.from_bytes(&bytes)
    }

    /// Reads on until `head` holds a header, and returns the lengths that its file can have.
    fn read_head(
        self,
        reader: &mut impl Read,
        head: &mut Vec<u8>,
        real_len: Option<u64>,
    ) -> Result<RangeInclusive<u64>> {
        loop {
            let lengths = self.lengths(head, real_len);
            match lengths {
                Err(Error::Format(FormatError::Length { expected, .. }))
                    if read_up_to(&mut *reader, expected, head)? > 0 => {}
                _ => return lengths,
            }
        }
    }

    fn lengths(self, head: &[u8], real_len: Option<u64>) -> Result<RangeInclusive<u64>> {
        #[cfg(feature = "foreign")]
        if foreign::parquet::recognises(head) {
            return Err(Error::Unsupported("a Parquet file is read from its end, so it cannot come from a stream"));
        } else if foreign::file::recognises(head) {
            return foreign::file::lengths(head, self);
        }
        let len = if psc1::recognises(head) {
            let header = psc1::Header::decode(head)?;
            // The format prescribes that a wrong length is reported before the limit.
            check_length(header.file_len(), real_len.unwrap_or(header.file_len()))?;
            header.check_limit(self).map(|()| header.file_len())?
        } else {
            native::admit(head, self)?.file_len()
        };
        Ok(len..=len)
    }
}

/// Appends to `bytes` until it has `len` of them or the reader ends, and counts what was added.
fn read_up_to(reader: impl Read, len: u64, bytes: &mut Vec<u8>) -> Result<usize> {
    Ok(reader.take(len.saturating_sub(bytes.len() as u64)).read_to_end(bytes)?)
}

pub(crate) fn write(filter: &impl Encode, mut writer: impl Write) -> Result<()> {
    filter.encode(&mut |piece| Ok(writer.write_all(piece)?))?;
    Ok(writer.flush()?)
}
