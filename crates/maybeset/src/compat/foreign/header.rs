//! What each format puts before its table.
//!
//! ```text
//! Guava     u8 strategy, u8 k, i32 words                        big-endian
//! Spark     i32 version, i32 k, i32 seed (V2 only), i32 words   big-endian
//! DCSO      u64 1, u64 n, f64 p, u64 k, u64 m, u64 count        little-endian
//! Parquet   a Thrift struct: bytes, algorithm, hash, compression
//! ```

use alloc::vec::Vec;

use super::parquet;
use super::shape::{MAX_DCSO_BITS, Shape};
use crate::compat::Format;
use crate::error::FormatError;
use crate::raw::read_word;

pub(super) const DCSO_BYTES: usize = 48;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Header {
    pub shape: Shape,
    pub seed: u32,
    pub recorded: Option<Recorded>,
    pub gzipped: bool,
}

/// What DCSO records beyond the shape.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Recorded {
    pub capacity: u64,
    pub rate: f64,
    /// The inserts that set a new bit.
    pub count: u64,
}

/// The format that a file starts like. None has a real magic number, so the length must confirm it.
pub(super) fn recognise(head: &[u8]) -> Option<Format> {
    Some(match head {
        [0, 0, 0, 1, ..] => Format::SparkV1,
        [0, 0, 0, 2, ..] => Format::Spark,
        [1, 0, ..] => Format::Dcso,
        [0, 1..=255, ..] => Format::Guava32,
        [1, 1..=255, ..] => Format::Guava,
        [0x15, ..] => Format::Parquet,
        _ => return None,
    })
}

impl Header {
    pub(super) fn of(shape: Shape) -> Self {
        Self { shape, seed: 0, recorded: None, gzipped: false }
    }

    /// Reads the header at the start of `head`, and gives its length. If it is cut short, the error
    /// asks for more bytes, but never for more than the filter has.
    pub(super) fn decode(head: &[u8]) -> Result<(Self, usize), FormatError> {
        let format = recognise(head).ok_or(FormatError::NotAFilter)?;
        let len = match format {
            Format::Parquet => return parquet::decode_header(head).map(|(shape, len)| (Self::of(shape), len)),
            Format::Dcso => DCSO_BYTES,
            Format::Spark => 16,
            Format::SparkV1 => 12,
            Format::Guava | Format::Guava32 => 6,
        };
        let head = head.get(..len).ok_or(FormatError::Length { expected: len as u64, found: head.len() as u64 })?;
        let int = |at: usize| i32::from_be_bytes([0, 1, 2, 3].map(|byte| head[at + byte]));
        let count = |at| u64::try_from(int(at)).unwrap_or(0);
        let (hashes, bits) = match format {
            Format::Dcso => (read_word(head, 24), read_word(head, 32)),
            Format::Spark | Format::SparkV1 => (count(4), count(len - 4) * 64),
            Format::Guava | Format::Guava32 => (head[1].into(), count(2) * 64),
            Format::Parquet => unreachable!("its header is Thrift's, and was read above"),
        };
        if !(1..=MAX_DCSO_BITS).contains(&bits) {
            return Err(FormatError::Invalid("table size"));
        }
        // No writer's formula gives more hashes than bits, and the bound keeps a query's time within the file's size.
        let hashes = u32::try_from(hashes).ok().filter(|_| (1..=bits.max(255)).contains(&hashes));
        let shape = Shape { format, bits, hashes: hashes.ok_or(FormatError::Invalid("number of hashes"))? };
        let seed = if format == Format::Spark { int(8).cast_unsigned() } else { 0 };
        let recorded = (format == Format::Dcso).then(|| Recorded::decode(head)).transpose()?;
        Ok((Self { shape, seed, recorded, gzipped: false }, len))
    }

    pub(super) fn encode(&self) -> Vec<u8> {
        let Shape { format, bits, hashes } = self.shape;
        let words = (bits / 64) as u32;
        match format {
            Format::Dcso => {
                let Recorded { capacity, rate, count } = self.recorded.expect("a DCSO filter records its promise");
                [1, capacity, rate.to_bits(), hashes.into(), bits, count].map(u64::to_le_bytes).concat()
            }
            Format::Parquet => parquet::encode_header(self.shape),
            Format::Spark => [2, hashes, self.seed, words].map(u32::to_be_bytes).concat(),
            Format::SparkV1 => [1, hashes, words].map(u32::to_be_bytes).concat(),
            Format::Guava | Format::Guava32 => {
                [&[u8::from(format == Format::Guava), hashes as u8][..], &words.to_be_bytes()].concat()
            }
        }
    }
}

impl Recorded {
    fn decode(head: &[u8]) -> Result<Self, FormatError> {
        let [capacity, rate, count] = [8, 16, 40].map(|at| read_word(head, at));
        match f64::from_bits(rate) {
            _ if capacity == 0 => Err(FormatError::Invalid("capacity")),
            rate if rate > 0.0 && rate < 1.0 => Ok(Self { capacity, rate, count }),
            _ => Err(FormatError::Invalid("rate")),
        }
    }
}
