//! Keys written as text, which are put in one canonical form before they are hashed.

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

/// The key type of a filter of text in which case, Unicode spelling and outer blanks do not matter.
/// It needs the `loose` feature.
///
/// ```
/// use maybeset::{BloomFilter, Loose};
///
/// let mut names = BloomFilter::<Loose>::new(1000, 0.01)?;
/// names.insert("Straße");
/// assert!(names.contains("  STRASSE "));
/// # Ok::<(), maybeset::Error>(())
/// ```
#[cfg(feature = "loose")]
pub enum Loose {}

#[cfg(feature = "loose")]
impl Key for Loose {
    const ENCODING: Encoding = Encoding::Loose;

    fn hash_key(&self, _: KeyHasher) -> u64 {
        match *self {}
    }
}

/// Any text that stands for a `str`.
#[cfg(feature = "loose")]
#[diagnostic::do_not_recommend]
impl<Q: super::AsKey<str> + AsRef<str> + ?Sized> super::AsKey<Loose> for Q {
    fn hash_as_key(&self, hasher: KeyHasher) -> u64 {
        let mut folded = Vec::new();
        fold_loose(self.as_ref().as_bytes(), &mut folded);
        hasher.bytes(&folded)
    }
}

/// Replaces `folded` with the canonical form of loose text. Bytes that are not UTF-8 stay as they are.
#[cfg(feature = "loose")]
pub(crate) fn fold_loose(text: &[u8], folded: &mut Vec<u8>) {
    use icu_normalizer::{ComposingNormalizer, DecomposingNormalizer};
    use icu_properties::{CodePointSetData, props::DefaultIgnorableCodePoint};

    folded.clear();
    if text.is_ascii() {
        folded.extend(text.iter().map(u8::to_ascii_lowercase));
    } else {
        let (case, ignorable) = (icu_casemap::CaseMapper::new(), CodePointSetData::new::<DefaultIgnorableCodePoint>());
        for chunk in text.utf8_chunks() {
            // Unicode's compatibility caseless match (D146) folds twice, since decomposing can
            // bring out new capitals.
            let step = DecomposingNormalizer::new_nfd().normalize(chunk.valid());
            let step = case.fold_string(&step);
            let step = DecomposingNormalizer::new_nfkd().normalize(&step);
            let mut step = case.fold_string(&step).into_owned();
            step.retain(|letter| !ignorable.contains(letter));
            folded.extend_from_slice(ComposingNormalizer::new_nfkc().normalize(&step).as_bytes());
            folded.extend_from_slice(chunk.invalid());
        }
    }
    let blanks = |text: &str, trim: fn(&str) -> &str| text.len() - trim(text).len();
    let last = folded.utf8_chunks().last().filter(|chunk| chunk.invalid().is_empty());
    folded.truncate(folded.len() - last.map_or(0, |chunk| blanks(chunk.valid(), str::trim_end)));
    let leading = folded.utf8_chunks().next().map_or(0, |chunk| blanks(chunk.valid(), str::trim_start));
    folded.drain(..leading);
}
