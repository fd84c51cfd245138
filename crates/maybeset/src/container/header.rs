//! The header of our own format, which `docs/file-format.md` specifies.

use crate::encoding::Encoding;
use crate::error::{Error, FormatError, Result};
use crate::key::Hashing;
use crate::raw::{read_word, write_word};

/// As in PNG: not text, and visibly changed by any transfer that treats it as text.
pub(crate) const MAGIC: [u8; 8] = *b"\x89MBS\r\n\x1a\n";
/// Two cache lines, so that a mapped table starts on one.
pub(crate) const HEADER_BYTES: usize = 128;

const VERSION: u16 = 1;
/// XXH3 for bytes and SplitMix64 for integers.
const HASH: u8 = 1;

/// The byte offsets of the 64-bit fields.
const SEED: usize = 16;
const KEY_TYPE: usize = 24;
const CAPACITY: usize = 32;
const RATE: usize = 40;
const KIND_WORDS: usize = 48;

/// Everything that a file says before its sections.
#[derive(Clone, Copy)]
pub(crate) struct Header {
    pub kind: u8,
    pub hashing: Hashing,
    pub fields: KindFields,
}

/// The part of a header that a kind fills in.
#[derive(Clone, Copy, PartialEq)]
pub struct KindFields {
    pub(crate) flags: u8,
    pub(crate) capacity: u64,
    pub(crate) rate: f64,
    /// What they mean is up to the kind. Those that it does not use are zero.
    pub(crate) words: [u64; (HEADER_BYTES - KIND_WORDS) / 8],
}

impl Header {
    pub(super) fn encode(&self) -> Result<[u8; HEADER_BYTES]> {
        const UNSAVEABLE: Error =
            Error::Unsupported("keys hashed through std::hash::Hash are not portable, so this filter cannot be saved");
        let (encoding, key_type) = self.hashing.encoding.to_stored().ok_or(UNSAVEABLE)?;
        let KindFields { flags, capacity, rate, words } = self.fields;
        let mut bytes = [0; HEADER_BYTES];
        bytes[..8].copy_from_slice(&MAGIC);
        bytes[8..10].copy_from_slice(&VERSION.to_le_bytes());
        bytes[10..14].copy_from_slice(&[self.kind, HASH, encoding, flags]);
        let common = [(SEED, self.hashing.seed()), (KEY_TYPE, key_type), (CAPACITY, capacity), (RATE, rate.to_bits())];
        for (at, word) in common.into_iter().chain((KIND_WORDS..).step_by(8).zip(words)) {
            write_word(&mut bytes, at, word);
        }
        Ok(bytes)
    }

    /// Reads the header at the start of `bytes`, and checks the fields that all kinds share.
    pub(crate) fn decode(bytes: &[u8]) -> Result<Self, FormatError> {
        if !bytes.starts_with(&MAGIC) {
            return Err(FormatError::NotAFilter);
        }
        let truncated = FormatError::Length { expected: HEADER_BYTES as u64, found: bytes.len() as u64 };
        let bytes: &[u8; HEADER_BYTES] = bytes.first_chunk().ok_or(truncated)?;
        let word = |at| read_word(bytes, at);
        let (version, [kind, hash, encoding, flags]) = (word(8) as u16, [bytes[10], bytes[11], bytes[12], bytes[13]]);
        if version != VERSION {
            return Err(FormatError::Unknown { what: "format version", value: version.into() });
        }
        if hash != HASH {
            return Err(FormatError::Unknown { what: "hash function", value: hash.into() });
        }
        let hashing = Hashing::new(word(SEED), Encoding::from_stored(encoding, word(KEY_TYPE))?);
        let (capacity, rate) = (word(CAPACITY), f64::from_bits(word(RATE)));
        FormatError::unless_all([
            (bytes[14..16] == [0; 2], "padding"),
            (capacity > 0, "capacity"),
            (rate > 0.0 && rate < 1.0, "rate"),
        ])?;
        let words = core::array::from_fn(|index| word(KIND_WORDS + 8 * index));
        Ok(Self { kind, hashing, fields: KindFields { flags, capacity, rate, words } })
    }
}
