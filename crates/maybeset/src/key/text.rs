//! Digests and integers written as text.

use alloc::vec::Vec;
use core::str::FromStr;

use super::{Key, KeyHasher};
use crate::encoding::Encoding;
use crate::error::{Error, Result};

/// A hex digest. Blanks around it and the case of its letters do not matter.
///
/// ```
/// use maybeset::{BloomFilter, Hex};
///
/// let mut known = BloomFilter::<Hex>::new(1000, 0.01)?;
/// known.insert(&"AB12CD".parse::<Hex>()?);
/// assert!(known.contains(&" ab12cd ".parse::<Hex>()?));
/// # Ok::<(), maybeset::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Hex(Vec<u8>);

impl FromStr for Hex {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut digits = Vec::new();
        lower_hex(text.as_bytes(), &mut digits)?;
        Ok(Self(digits))
    }
}

impl Key for Hex {
    const ENCODING: Encoding = Encoding::Hex;

    fn hash_key(&self, hasher: KeyHasher) -> u64 {
        hasher.bytes(&self.0)
    }
}

/// Replaces `digits` with the canonical form of a hex digest.
#[inline]
pub(crate) fn lower_hex(text: &[u8], digits: &mut Vec<u8>) -> Result<()> {
    let text = text.trim_ascii();
    // A fold, unlike `all`, has no early exit and so vectorises.
    if !text.iter().fold(!text.is_empty(), |valid, byte| valid & byte.is_ascii_hexdigit()) {
        return Err(Error::InvalidKey("not a hex digest: expected only the digits 0-9 and a-f"));
    }
    digits.clear();
    digits.extend(text.iter().map(u8::to_ascii_lowercase));
    Ok(())
}

/// Reads a decimal integer from -2^63 to 2^64 - 1, ignoring blanks around it.
#[inline]
pub(crate) fn parse_integer(text: &[u8]) -> Result<u64> {
    let text = text.trim_ascii();
    let value = match text.first() {
        Some(b'-') => atoi_simd::parse::<i64, true, true>(text).map(i64::cast_unsigned),
        _ => atoi_simd::parse::<u64, true, true>(text),
    };
    value.map_err(|_| Error::InvalidKey("not a whole number from -2^63 to 2^64 - 1"))
}
