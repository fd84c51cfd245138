//! Asking a frozen filter, whether it is owned, mapped or borrowed.

use super::{Layout, Record, Shard};
use crate::raw::batch::{CHUNK, Chunk, Done, pipeline};
use crate::raw::simd::{dispatch, prefetch};
use crate::raw::{Hashes, read_word};
use crate::traits::table::Lookup;

/// A filter's parts, whose records have been checked against its cells.
#[derive(Clone, Copy)]
pub(super) struct Query<'a> {
    pub layout: Layout,
    pub records: &'a [Record],
    pub cells: &'a [u8],
}

/// A chunk of keys: the bytes from which their three cells are read, then the bits that come before each cell
/// in its word, one to a byte, and then their fingerprints.
type Probes = Chunk<5>;

impl Query<'_> {
    /// Fills in one key of a chunk, whose hash is in the last column.
    #[inline(always)]
    fn probe<const FAR: bool>(self, shard: Shard, probes: &mut Probes, key: usize) {
        let (layout, mut shifts) = (self.layout, 0);
        let state = probes[4][key].wrapping_mul(shard.multiplier.into());
        for (which, cell) in layout.cells(shard.starts, state).into_iter().enumerate() {
            let bit = 8 * shard.offset + layout.bit_of(cell);
            // Near the end of a cache line, the word is the one that ends with the cell. Any other might reach
            // into the next line, and in a `FAR` table that is a long wait.
            let ending = ((bit + u64::from(layout.fingerprint_bits) - 1) / 8).wrapping_sub(7);
            let byte = if FAR && (bit / 8) % 64 > 56 { ending } else { bit / 8 };
            probes[which][key] = byte;
            shifts |= (bit - 8 * byte) << (8 * which);
        }
        (probes[3][key], probes[4][key]) = (shifts, layout.fingerprint(state));
    }

    #[inline(always)]
    fn locate(self, len: usize, probes: &mut Probes) {
        let (len, Some(last)) = (len.min(CHUNK), self.records.len().checked_sub(1)) else { return };
        if let [only] = self.records {
            let shard = Shard::decode(only);
            for key in 0..len {
                self.probe::<false>(shard, probes, key);
            }
            return;
        }
        // Fetching the records is a loop of its own, so that the others vectorise.
        let (mut numbers, mut records) = ([0; CHUNK], [[0; _]; CHUNK]);
        numbers.iter_mut().zip(&probes[4]).for_each(|(number, &hash)| *number = self.layout.shard_of(hash));
        records.iter_mut().zip(numbers).for_each(|(record, number)| *record = self.records[number & last]);
        for (key, record) in records.iter().enumerate().take(len) {
            self.probe::<true>(Shard::decode(record), probes, key);
        }
    }

    /// It only loads while it waits on memory, and then compares a chunk of keys side by side in vector lanes.
    #[inline(always)]
    fn answer_all(self, hashes: &dyn Hashes, answers: &mut [bool]) {
        let (layout, cells, mut loaded) = (self.layout, self.cells, [[0; CHUNK]; 3]);
        let Some(last) = cells.len().checked_sub(8) else { return answers.fill(false) };
        let Ok(()) = pipeline(
            hashes.count(),
            // Three reads to a key overlap so well by themselves that prefetching pays only in larger tables.
            cells.len() / 32,
            #[inline(always)]
            |range, probes: &mut Probes| {
                hashes.fill(range.start, &mut probes[4][..range.len()]);
                self.locate(range.len(), probes);
            },
            #[inline(always)]
            |probes, key| {
                probes[..3].iter().for_each(|bytes| prefetch(cells.as_ptr().wrapping_add(bytes[key] as usize)))
            },
            #[inline(always)]
            |range, probes, ahead| -> Done {
                ahead.each(
                    range.len(),
                    #[inline(always)]
                    |key| {
                        for (words, bytes) in loaded.iter_mut().zip(probes) {
                            // This spares the read a check of its own, which would take an addition too.
                            assert!(bytes[key] as usize <= last);
                            words[key] = read_word(cells, bytes[key] as usize);
                        }
                    },
                );
                for (key, answer) in answers[range].iter_mut().enumerate().take(CHUNK) {
                    let cell = |which: usize| loaded[which][key] >> (probes[3][key] >> (8 * which) & 63);
                    *answer = (cell(0) ^ cell(1) ^ cell(2)) & layout.mask() == probes[4][key];
                }
                Ok(())
            },
        );
    }
}

impl Lookup for Query<'_> {
    #[inline(always)]
    fn contains(&self, hash: u64) -> bool {
        let layout = self.layout;
        let Some(shard) = self.records.get(layout.shard_of(hash)).map(Shard::decode) else { return false };
        let state = hash.wrapping_mul(shard.multiplier.into());
        let [a, b, c] = layout.cells(shard.starts, state);
        let bit = |cell| 8 * shard.offset + layout.bit_of(cell);
        layout.sum(self.cells, [bit(a), bit(b), bit(c)]) == layout.fingerprint(state)
    }

    #[inline]
    fn contains_many(&self, hashes: &dyn Hashes, answers: &mut [bool]) {
        dispatch!(|_| self.answer_all(hashes, answers));
    }
}
