//! From a key to the bytes that its format hashes, and from those to the words that place it.

use alloc::vec::Vec;

use super::parquet::Logical;
use crate::compat::Format;
use crate::encoding::Encoding;
use crate::error::{Error, Result};
use crate::key::AnyKey;
use crate::key::text::{lower_hex, parse_integer};

/// A key's hash. Guava and Spark place a key by a start and a step; the others use only the first word.
pub(crate) type Hash = [u64; 2];

/// Stands for a key that is outside the range of a Parquet column. No real hash has its second word.
pub(super) const OUT_OF_RANGE: Hash = [0, 1];

const NO_KEY_TYPE: Error = Error::InvalidArgument(
    "Parquet, Guava, Spark and DCSO filters do not record their key type, \
     so it must be given: text, int, int32 or hex-upper",
);

/// What the keys are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Keys {
    Plain(Encoding),
    Logical(Logical),
}

/// A foreign format's hash function, together with the rule for the keys that it is given.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ForeignHasher {
    pub format: Format,
    pub seed: u32,
    pub(super) keys: Keys,
}

impl ForeignHasher {
    /// A hasher that has no key type yet.
    pub(crate) fn new(format: Format, seed: u64) -> Result<Self> {
        match u32::try_from(seed) {
            Ok(seed) if seed == 0 || format == Format::Spark => {
                Ok(Self { format, seed, keys: Keys::Plain(Encoding::Undecided) })
            }
            _ => Err(Error::InvalidArgument("of the foreign formats only Spark's V2 takes a seed, of 32 bits at most")),
        }
    }

    /// This hasher for keys of an encoding, if the format has such keys and it has no others yet.
    pub(crate) fn with_keys(self, encoding: Encoding) -> Result<Self> {
        match encoding {
            Encoding::Undecided => Err(NO_KEY_TYPE),
            // A Parquet schema may already have said how wide the integers are.
            Encoding::Integer if self.encoding() == Encoding::Int32 => Ok(self),
            _ if self.encoding() != Encoding::Undecided => self.encoding().joined(encoding).map(|_| self),
            Encoding::Integer | Encoding::Int32 if self.format == Format::Dcso => Err(Error::InvalidArgument(
                "DCSO filters hold text, numbers included: the key type is text or hex-upper",
            )),
            Encoding::Bytes | Encoding::Integer | Encoding::Int32 | Encoding::HexUpper => {
                Ok(Self { keys: Keys::Plain(encoding), ..self })
            }
            _ => Err(Error::InvalidArgument("the key type of a foreign filter is text, int, int32 or hex-upper")),
        }
    }

    /// The hasher that two filters share, or the mismatch between them.
    pub(super) fn joined(self, other: Self) -> Result<Self> {
        Error::unless_same("seed", u64::from(self.seed), other.seed.into())?;
        Ok(Self { keys: Keys::Plain(self.encoding().joined(other.encoding())?), ..self })
    }

    pub(crate) fn encoding(self) -> Encoding {
        match self.keys {
            Keys::Plain(encoding) => encoding,
            Keys::Logical(logical) => logical.encoding(),
        }
    }

    /// The words of a hash that matter.
    #[inline(always)]
    pub(crate) fn words(self) -> usize {
        if matches!((self.format, self.keys), (Format::Parquet | Format::Dcso, Keys::Plain(_))) { 1 } else { 2 }
    }

    #[inline(always)]
    pub(crate) fn hash(self, key: AnyKey<'_>, scratch: &mut Vec<u8>) -> Result<Hash> {
        match (self.keys, key) {
            (Keys::Plain(Encoding::Bytes), AnyKey::Bytes(bytes) | AnyKey::Text(bytes) | AnyKey::Typed(bytes)) => {
                Ok(self.bytes(bytes))
            }
            (Keys::Plain(Encoding::Integer), AnyKey::Integer(value)) => Ok(self.bytes(&value.to_le_bytes())),
            _ => self.convert(key, scratch),
        }
    }

    fn convert(self, key: AnyKey<'_>, scratch: &mut Vec<u8>) -> Result<Hash> {
        match (self.keys, key) {
            (Keys::Plain(Encoding::Undecided), _) => return Err(NO_KEY_TYPE),
            (Keys::Plain(Encoding::Integer | Encoding::Int32), AnyKey::Typed(text)) => {
                return self.hash(AnyKey::Integer(parse_integer(text)?), scratch);
            }
            (Keys::Plain(Encoding::Int32), AnyKey::Integer(value)) => {
                if !(i32::MIN.into()..=u32::MAX.into()).contains(&value.cast_signed()) {
                    return Err(Error::InvalidKey("not a whole number from -2^31 to 2^32 - 1"));
                }
                // Spark widens every integer to a long.
                let width = if matches!(self.format, Format::Spark | Format::SparkV1) { 8 } else { 4 };
                return Ok(self.bytes(&i64::from(value as i32).to_le_bytes()[..width]));
            }
            (Keys::Plain(Encoding::HexUpper), AnyKey::Bytes(text) | AnyKey::Text(text) | AnyKey::Typed(text)) => {
                lower_hex(text, scratch)?;
                scratch.make_ascii_uppercase();
            }
            (Keys::Logical(logical), _) => {
                if !logical.encode(key, scratch)? {
                    return Ok(OUT_OF_RANGE);
                }
            }
            (Keys::Plain(encoding), _) => return self.hash(key.converted(encoding)?, scratch),
        }
        Ok(self.bytes(scratch))
    }

    #[inline(always)]
    pub(super) fn bytes(self, bytes: &[u8]) -> Hash {
        // 32-bit sums are kept in the top half of a word, where they wrap and have their sign.
        let narrow = |first: u32, step: u32| [first.wrapping_add(step), step].map(|half| u64::from(half) << 32);
        match self.format {
            Format::Guava | Format::Guava32 => {
                let (low, high) = mur3::murmurhash3_x64_128(bytes, 0);
                if self.format == Format::Guava { [low, high] } else { narrow(low as u32, (low >> 32) as u32) }
            }
            Format::Spark | Format::SparkV1 => {
                let first = spark_murmur(bytes, self.seed);
                let step = spark_murmur(bytes, first);
                if self.format == Format::SparkV1 {
                    return narrow(first, step);
                }
                let [first, step] = [first, step].map(|half| i64::from(half.cast_signed()));
                [first * i64::from(i32::MAX) + step, step].map(i64::cast_unsigned)
            }
            Format::Dcso => [fnv1(bytes), 0],
            Format::Parquet => [xxhash_rust::xxh64::xxh64(bytes, 0), 0],
        }
    }
}

/// Spark's variant of 32-bit MurmurHash3, which takes each leftover byte, signed, as a whole block.
#[inline]
fn spark_murmur(bytes: &[u8], seed: u32) -> u32 {
    let (blocks, tail) = bytes.as_chunks();
    let blocks = blocks.iter().map(|&block| u32::from_le_bytes(block));
    let state = blocks.chain(tail.iter().map(|&byte| byte.cast_signed() as u32)).fold(seed, |state, block| {
        let block = block.wrapping_mul(0xCC9E_2D51).rotate_left(15).wrapping_mul(0x1B87_3593);
        (state ^ block).rotate_left(13).wrapping_mul(5).wrapping_add(0xE654_6B64)
    });
    // The standard hash of no bytes is its finaliser applied to the seed.
    mur3::murmurhash3_x86_32(&[], state ^ bytes.len() as u32)
}

/// 64-bit FNV-1. The `fnv` crate is FNV-1a, which XORs first.
#[inline]
fn fnv1(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0xCBF2_9CE4_8422_2325, |state, &byte| state.wrapping_mul(0x100_0000_01B3) ^ u64::from(byte))
}
