//! PSC1, the file of the layered kind.
//!
//! The magic, five little-endian words (seed, bucket limit, initial buckets, layers, count), and
//! then every layer's buckets. It has no checksum.

use super::layers::{MAX_BUCKETS, MAX_INITIAL_BUCKETS, Stacked, occupied};
use crate::container::{Load, check_length};
use crate::encoding::Encoding;
use crate::error::{Error, FormatError, Result};
use crate::key::{Hashing, KeyHasher};
use crate::raw::read_word;
#[cfg(feature = "alloc")]
use {
    super::layers::{Layered, Layers},
    crate::container::{Sink, Source},
    crate::sizing::KindInfo,
    crate::traits::table::{Inner, Loaded, Saved},
};

pub(crate) const MAGIC: [u8; 4] = *b"PSC1";
const HEADER_BYTES: usize = 44;

#[derive(Clone, Copy)]
pub(crate) struct Header {
    seed: u64,
    max_buckets: u64,
    initial_buckets: u64,
    layers: u64,
    len: u64,
}

impl Header {
    fn decode(bytes: &[u8]) -> Result<Self, FormatError> {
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

    fn file_len(&self) -> u64 {
        HEADER_BYTES as u64 + 8 * self.buckets()
    }

    /// Fails if the filter could grow past the caller's bucket limit.
    fn check_limit(&self, load: Load) -> Result<()> {
        match load.limit {
            Some(limit) if self.max_buckets > limit => Err(Error::Limit { limit, unit: "buckets" }),
            _ => Ok(()),
        }
    }

    pub(crate) fn hashing(&self) -> Hashing {
        hashing(self.seed)
    }

    /// The layers in the bytes that follow the header.
    #[inline]
    fn layers<'a>(&self, body: &'a [u8]) -> Stacked<'a> {
        Stacked { initial: self.initial_buckets as usize, buckets: body.as_chunks().0 }
    }

    /// The layers in a whole file.
    #[inline]
    pub(crate) fn layers_in<'a>(&self, file: &'a [u8]) -> Stacked<'a> {
        self.layers(&file[HEADER_BYTES..])
    }

    fn check_count(&self, layers: Stacked<'_>) -> Result<(), FormatError> {
        FormatError::unless_all([(occupied(layers.buckets) == self.len, "count of keys")])
    }
}

pub(super) fn hashing(seed: u64) -> Hashing {
    Hashing { hasher: KeyHasher::psc1(seed), encoding: Encoding::Integer }
}

/// Checks a whole file without allocating, in the order that the format prescribes: header, length, limit, count.
pub(crate) fn view(file: &[u8], load: Load) -> Result<Header> {
    let header = Header::decode(file)?;
    check_length(header.file_len(), file.len() as u64)?;
    header.check_limit(load)?;
    header.check_count(header.layers_in(file))?;
    Ok(header)
}

#[cfg(feature = "alloc")]
impl Loaded for Layered {
    const KIND: &'static KindInfo = super::KIND;

    fn read(source: &mut Source<'_>) -> Result<Inner<Self>> {
        if source.load.limit.is_some_and(|limit| !(1..=MAX_BUCKETS).contains(&limit)) {
            return Err(Error::InvalidArgument("the bucket limit must be from 1 to 2^24"));
        }
        let header = source.peek(Header::decode)?;
        source.expect(header.file_len())?;
        header.check_limit(source.load)?;
        let body = source.take(HEADER_BYTES as u64, 8 * header.buckets())?;
        header.check_count(header.layers(&body))?;
        Ok(Inner { hashing: header.hashing(), table: Self::copy_of(&header.layers(&body), header.max_buckets)? })
    }
}

#[cfg(feature = "alloc")]
impl Saved for Layered {
    fn file_len(&self) -> u64 {
        HEADER_BYTES as u64 + 8 * self.buckets()
    }

    fn write(&self, hashing: Hashing, sink: Sink<'_>) -> Result<()> {
        let layers = self.layers().count() as u64;
        let initial_buckets = self.buckets() / ((1 << layers) - 1);
        sink(&MAGIC)?;
        sink(
            [hashing.seed(), self.max_buckets, initial_buckets, layers, self.len()]
                .map(u64::to_le_bytes)
                .as_flattened(),
        )?;
        self.layers().try_for_each(|layer| sink(layer.as_flattened()))
    }

    /// This format has no checksum.
    fn write_file(&self, hashing: Hashing, sink: Sink<'_>) -> Result<()> {
        self.write(hashing, sink)
    }
}
