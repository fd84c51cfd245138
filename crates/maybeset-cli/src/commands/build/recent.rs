//! Dropping the repeats among recent hashes, so that a few keys on many lines are neither spooled nor inserted again.

use anyhow::Result;
use maybeset::KeyBatch;

/// Few enough to stay in the processor's cache.
const SLOTS: usize = 1 << 14;

/// A direct-mapped cache: each key has one slot, chosen by its hash, which remembers the last key to come there.
pub struct Recent {
    slots: Vec<u64>,
    kept: Vec<u64>,
    batch: KeyBatch,
}

impl Recent {
    /// A cache for keys like those of the `empty` batch.
    pub fn new(empty: KeyBatch) -> Self {
        // Each slot starts with a hash that belongs in another, so that no key can match it.
        let slots = (0..SLOTS as u64).flat_map(|slot| std::iter::repeat_n(!slot, empty.words_per_key())).collect();
        Self { slots, kept: Vec::new(), batch: empty }
    }

    /// The keys, less those that have certainly come before.
    pub fn without_repeats<'a>(&'a mut self, keys: &'a KeyBatch) -> Result<&'a KeyBatch> {
        self.kept.resize(keys.hashes().len(), 0);
        let words = match keys.words_per_key() {
            1 => self.keep_new::<1>(keys.hashes()),
            _ => self.keep_new::<2>(keys.hashes()),
        };
        if words == keys.hashes().len() {
            return Ok(keys);
        }
        self.batch.clear();
        self.batch.extend_from_hashes(&self.kept[..words])?;
        Ok(&self.batch)
    }

    /// Copies the keys that are not in their slots to `kept`, and counts their words.
    fn keep_new<const WORDS: usize>(&mut self, hashes: &[u64]) -> usize {
        let (slots, kept) = (&mut self.slots.as_chunks_mut::<WORDS>().0[..SLOTS], self.kept.as_chunks_mut().0);
        let mut len = 0;
        for &key in hashes.as_chunks::<WORDS>().0 {
            // Writing every key and advancing only past the new ones leaves no branch to mispredict.
            kept[len] = key;
            len += usize::from(std::mem::replace(&mut slots[key[0] as usize % SLOTS], key) != key);
        }
        len * WORDS
    }
}
