//! PSC1, the file of the [layered](crate::kinds::rollback::layered) kind.
//!
//! The magic, five little-endian words (seed, bucket limit, initial buckets, layers, count), and
//! then every layer's buckets. It has no checksum.

use super::{Load, check_length};
use crate::kinds::rollback::layered::{MAX_BUCKETS, MAX_INITIAL_BUCKETS, Stacked, occupied};
use crate::storage::read_word;
use crate::{Error, FormatError, Result};

pub(super) const MAGIC: [u8; 4] = *b"PSC1";
pub(super) const HEADER_BYTES: usize = 44;

#[derive(Clone, Copy)]
pub(crate) struct Header {
    pub seed: u64,
    pub max_buckets: u64,
    pub initial_buckets: u64,
    pub layers: u64,
    pub len: u64,
}

impl Header {
    pub(super) fn decode(bytes: &[u8]) -> Result<Self, FormatError> {
        if !bytes.starts_with(&MAGIC) {
            return Err(FormatError::NotAFilter);
        }
        check_length(HEADER_BYTES as u64, bytes.len().min(HEADER_BYTES) as u64)?;
        let [seed, max_buckets, initial_buckets, layers, len] = [4, 12, 20, 28, 36].map(|at| read_word(bytes, at));
        let header = Self { seed, max_buckets, initial_buckets, layers, len };
        if !initial_buckets.is_power_of_two() || initial_buckets > MAX_INITIAL_BUCKETS || !(1..=25).contains(&layers) {
            return Err(FormatError::Invalid("number of buckets or layers"));
        }
        if !(header.buckets()..=MAX_BUCKETS).contains(&max_buckets) {
            return Err(FormatError::Invalid("bucket limit"));
        }
        Ok(header)
    }

    fn buckets(&self) -> u64 {
        self.initial_buckets * ((1 << self.layers) - 1)
    }

    pub(crate) fn file_len(&self) -> u64 {
        HEADER_BYTES as u64 + 8 * self.buckets()
    }

    /// Fails if the filter could grow past the caller's bucket limit.
    pub(super) fn check_limit(&self, load: Load) -> Result<()> {
        match load.limit {
            Some(limit) if self.max_buckets > limit => Err(Error::Limit { limit, unit: "buckets" }),
            _ => Ok(()),
        }
    }

    #[cfg(feature = "alloc")]
    pub(crate) fn write(&self, sink: super::Sink<'_>) -> Result<()> {
        sink(&MAGIC)?;
        sink(
            [self.seed, self.max_buckets, self.initial_buckets, self.layers, self.len]
                .map(u64::to_le_bytes)
                .as_flattened(),
        )
    }
}

/// Whether these bytes claim to be PSC1.
pub(crate) fn recognises(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC)
}

/// Checks a whole file, in the order that the format prescribes, without allocating.
pub(crate) fn parse(bytes: &[u8], load: Load) -> Result<(Header, Stacked<'_>)> {
    let header = Header::decode(bytes)?;
    check_length(header.file_len(), bytes.len() as u64)?;
    header.check_limit(load)?;
    let buckets = bytes[HEADER_BYTES..].as_chunks().0;
    if occupied(buckets) != header.len {
        return Err(FormatError::Invalid("count of keys").into());
    }
    Ok((header, Stacked { initial: header.initial_buckets as usize, buckets }))
}
