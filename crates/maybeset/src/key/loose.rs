//! Text in which letter case, Unicode spelling and outer blanks do not matter.

use alloc::vec::Vec;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use icu_normalizer::{ComposingNormalizer, DecomposingNormalizer};
use icu_properties::{CodePointSetData, props::DefaultIgnorableCodePoint};

use super::{Key, KeyHasher};
use crate::encoding::Encoding;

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
pub enum Loose {}

impl Key for Loose {
    const ENCODING: Encoding = Encoding::Loose;

    fn hash_key(&self, _: KeyHasher) -> u64 {
        match *self {}
    }
}

/// Any text that stands for a `str`.
#[diagnostic::do_not_recommend]
impl<Q: super::AsKey<str> + AsRef<str> + ?Sized> super::AsKey<Loose> for Q {
    fn hash_as_key(&self, hasher: KeyHasher) -> u64 {
        let mut folded = Vec::new();
        fold_loose(self.as_ref().as_bytes(), &mut folded);
        hasher.bytes(&folded)
    }
}

/// Replaces `folded` with the canonical form of loose text. Bytes that are not UTF-8 stay as they are.
pub(crate) fn fold_loose(text: &[u8], folded: &mut Vec<u8>) {
    folded.clear();
    if text.is_ascii() {
        folded.extend(text.iter().map(u8::to_ascii_lowercase));
    } else {
        for chunk in text.utf8_chunks() {
            let start = folded.len();
            if !chunk.valid().chars().all(|letter| push_alone(letter, folded)) {
                folded.truncate(start);
                push_folded(chunk.valid(), folded);
            }
            folded.extend_from_slice(chunk.invalid());
        }
    }
    let blanks = |text: &str, trim: fn(&str) -> &str| text.len() - trim(text).len();
    let last = folded.utf8_chunks().last().filter(|chunk| chunk.invalid().is_empty());
    folded.truncate(folded.len() - last.map_or(0, |chunk| blanks(chunk.valid(), str::trim_end)));
    let leading = folded.utf8_chunks().next().map_or(0, |chunk| blanks(chunk.valid(), str::trim_start));
    folded.drain(..leading);
}

/// Appends the fold of any text.
fn push_folded(text: &str, folded: &mut Vec<u8>) {
    let (case, ignorable) = (icu_casemap::CaseMapper::new(), CodePointSetData::new::<DefaultIgnorableCodePoint>());
    // Unicode's compatibility caseless match (D146) folds twice, since decomposing can bring out new capitals.
    let step = DecomposingNormalizer::new_nfd().normalize(text);
    let step = case.fold_string(&step);
    let step = DecomposingNormalizer::new_nfkd().normalize(&step);
    let mut step = case.fold_string(&step).into_owned();
    step.retain(|letter| !ignorable.contains(letter));
    folded.extend_from_slice(ComposingNormalizer::new_nfkc().normalize(&step).as_bytes());
}

/// Whether a character folds alike whatever such characters are beside it. These are Latin, Greek, Cyrillic and
/// common punctuation, less the combining marks. At every step each begins with something that neither joins the
/// character before it nor changes places with it.
fn stands_alone(letter: char) -> bool {
    matches!(u32::from(letter), ..0x300 | 0x370..0x483 | 0x48A..0x530 | 0x1E00..0x2028)
}

/// Appends the fold of a character that [stands alone](stands_alone), or says that it cannot. Remembering each one
/// makes accented text ten times as fast as taking it through all the steps.
#[inline]
fn push_alone(letter: char, folded: &mut Vec<u8>) -> bool {
    /// Up to three bytes of each fold, and then one more than their number. It is 0 until the character has been met.
    static FOLDS: [AtomicU32; 0x2028] = [const { AtomicU32::new(0) }; _];
    if letter.is_ascii() {
        folded.push(letter.to_ascii_lowercase() as u8);
    } else if !stands_alone(letter) {
        return false;
    } else if let [bytes @ .., tag @ 1..=4] = FOLDS[letter as usize].load(Relaxed).to_le_bytes() {
        folded.extend(bytes.into_iter().take(usize::from(tag) - 1));
    } else {
        let (start, mut entry) = (folded.len(), [0; 4]);
        push_folded(letter.encode_utf8(&mut [0; 4]), folded);
        if let len @ ..=3 = folded.len() - start {
            entry[..len].copy_from_slice(&folded[start..]);
            entry[3] = len as u8 + 1;
            FOLDS[letter as usize].store(u32::from_le_bytes(entry), Relaxed);
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use alloc::string::String;

    use super::*;

    #[test]
    fn characters_that_stand_alone_fold_as_they_do_together() {
        let alone = Vec::from_iter(('\0'..='\u{FFFF}').filter(|&letter| stands_alone(letter)));
        for &letter in &alone {
            let text = String::from_iter(alone.iter().flat_map(|&other| [other, letter]));
            let (mut apart, mut together) = (Vec::new(), Vec::new());
            assert!(text.chars().all(|letter| push_alone(letter, &mut apart)));
            push_folded(&text, &mut together);
            assert!(apart == together, "{letter:?}");
        }
    }
}
