//! Grouping words by a small number, in place.

use alloc::vec::Vec;

use super::reserve_exactly;
use crate::error::Result;

/// Puts the words in order of their `part`, which is below `parts`, and leaves in `ends` where each part ends.
#[inline(always)]
pub(crate) fn partition(
    words: &mut [u64],
    parts: usize,
    part: impl Fn(u64) -> usize,
    ends: &mut Vec<usize>,
) -> Result<()> {
    ends.clear();
    reserve_exactly(ends, 2 * parts)?;
    if parts <= 1 {
        ends.resize(parts, words.len());
        return Ok(());
    }
    ends.resize(2 * parts, 0);
    let (limits, next) = ends.split_at_mut(parts);
    words.iter().for_each(|&word| limits[part(word)] += 1);
    let mut total = 0;
    for (limit, next) in limits.iter_mut().zip(&mut *next) {
        (*next, total) = (total, total + *limit);
        *limit = total;
    }
    // Each swap puts one word in its place for good. Following the word that comes back would make every swap
    // wait for the last, so that one is left for a later round.
    while next != limits {
        for own in 0..parts {
            let mut unplaced = next[own]..limits[own];
            while unplaced.len() >= 4 {
                let at = unplaced.start;
                let four: [u64; 4] = core::array::from_fn(|index| words[at + index]);
                let places = four.map(|word| {
                    let next = &mut next[part(word)];
                    core::mem::replace(next, *next + 1)
                });
                (at..).zip(places).for_each(|(from, to)| words.swap(from, to));
                unplaced.start += 4;
            }
            for from in unplaced {
                let next = &mut next[part(words[from])];
                words.swap(from, core::mem::replace(next, *next + 1));
            }
        }
    }
    ends.truncate(parts);
    Ok(())
}
