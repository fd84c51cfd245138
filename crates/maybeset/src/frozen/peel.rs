//! Solving one shard's equations.
//!
//! A cell that only one key uses can be given whatever value that key needs, so the key can be set aside, which
//! may leave other cells with only one key. If every key is *peeled* so, the cells are filled in the reverse order.
//!
//! The first segment has a third of the keys of the others, so peeling starts there, and goes along the shard as a
//! wave. The keys are sorted by segment and added just ahead of it, so only a window of segments is ever in memory.
//!
//! Which cell each key is peeled from depends on the cells alone, and never on the order of the keys.

use alloc::vec::Vec;

use super::Layout;
use crate::error::Result;
use crate::raw::simd::{dispatch, prefetch};
use crate::raw::{partition, read_word, reserve_exactly, write_word};

/// A key's index and which of its three cells is meant fit in 24 bits.
pub(super) const MOST_SHARD_KEYS: usize = 1 << 22;
/// The segments in the window. A wave that falls further behind has almost certainly stopped.
const WINDOW: usize = 32;
/// Keys are handled this many at a time: first all the reads that find their cells, and then the writes to those.
const BLOCK: usize = 64;

/// The keys that use a cell. The low byte counts them, and the rest is the sum of their [`Use`]s, which names
/// the key once there is only one.
type Tally = u32;

/// A key's index times four, plus which of its cells this is.
type Use = u32;

#[inline(always)]
fn tally_of(index: usize, which: usize) -> Tally {
    ((index << 2 | which) << 8 | 1) as Tally
}

#[inline(always)]
fn index_of(used: Use) -> usize {
    (used >> 2) as usize
}

#[inline(always)]
fn which_of(used: Use) -> usize {
    (used & 3).min(2) as usize
}

/// The memory for peeling shards, one after another.
#[derive(Default)]
pub(super) struct Peeler {
    /// The cells of the window, in a ring.
    tallies: Vec<Tally>,
    /// Cells that have come down to one key, in a ring. It is seldom a quarter full.
    queue: Vec<u32>,
    /// The [`Use`] by which each key was peeled, in that order.
    order: Vec<[u8; 3]>,
    /// Where the keys of each segment end.
    ends: Vec<usize>,
}

fn refill<T: Copy + Default>(vector: &mut Vec<T>, len: usize) -> Result<()> {
    vector.clear();
    reserve_exactly(vector, len).map(|()| vector.resize(len, T::default()))
}

impl Peeler {
    /// Fills a shard's zeroed `cells` for these states, which it reorders. If they cannot be peeled it writes
    /// nothing, and says so.
    #[inline]
    pub(super) fn solve(&mut self, layout: Layout, starts: u32, states: &mut [u64], cells: &mut [u8]) -> Result<bool> {
        let segments = (starts >> layout.segment_bits) as usize;
        let ring = (segments + 2).next_power_of_two().min(WINDOW) << layout.segment_bits;
        refill(&mut self.tallies, ring)?;
        refill(&mut self.queue, 4 << layout.segment_bits)?;
        refill(&mut self.order, states.len())?;
        dispatch!(|_| {
            partition(
                states,
                segments,
                #[inline(always)]
                |state| (layout.cells(starts, state)[0] >> layout.segment_bits) as usize,
                &mut self.ends,
            )?;
            let is_peeled = self.peel(layout, starts, states);
            if is_peeled {
                fill(layout, starts, states, &self.order, cells);
            }
            Ok(is_peeled)
        })
    }

    #[inline(always)]
    fn peel(&mut self, layout: Layout, starts: u32, states: &[u64]) -> bool {
        let (Some(tallies), Some(queue)) = (Ring::of(&mut self.tallies), Ring::of(&mut self.queue)) else {
            return false;
        };
        let (mut wave, segment) = (Wave { tallies, queue, head: 0, tail: 0, ready: 0 }, layout.segment() as usize);
        let (mut block, mut added, mut peeled) = (Block::EMPTY, 0, 0);
        for number in 0..self.ends.len() + 2 {
            if let Some(&end) = self.ends.get(number) {
                // The ring must have been cleared where the newest segment goes.
                if !wave.tallies.is_zero((number + 2) * segment, segment) {
                    return false;
                }
                for keys in states[added..end].chunks(BLOCK) {
                    block.locate(layout, starts, keys.iter().copied());
                    if !wave.add(&block, added) {
                        return false;
                    }
                    added += keys.len();
                }
            }
            wave.release(segment);
            while wave.head != wave.tail {
                let mut lone = [0; BLOCK];
                let lone = wave.next_lone(&mut lone);
                block.locate(layout, starts, lone.iter().map(|&tally| states[index_of(tally >> 8)]));
                peeled += wave.take(&block, lone, &mut self.order[peeled..]);
                if wave.tail - wave.head > wave.queue.wrap {
                    return false;
                }
            }
        }
        peeled == states.len()
    }
}

/// Some keys with their cells, by column, so that working those out vectorises.
struct Block {
    len: usize,
    states: [u64; BLOCK],
    cells: [[u32; BLOCK]; 3],
}

impl Block {
    const EMPTY: Self = Self { len: 0, states: [0; BLOCK], cells: [[0; BLOCK]; 3] };

    #[inline(always)]
    fn locate(&mut self, layout: Layout, starts: u32, states: impl ExactSizeIterator<Item = u64>) {
        self.len = states.len().min(BLOCK);
        self.states.iter_mut().zip(states).for_each(|(place, state)| *place = state);
        for key in 0..BLOCK {
            let [a, b, c] = layout.cells(starts, self.states[key]);
            (self.cells[0][key], self.cells[1][key], self.cells[2][key]) = (a as u32, b as u32, c as u32);
        }
    }
}

/// Words whose indexes wrap around. Their number is a power of two.
struct Ring<'a> {
    words: &'a mut [u32],
    wrap: usize,
}

impl<'a> Ring<'a> {
    #[inline(always)]
    fn of(words: &'a mut [u32]) -> Option<Self> {
        words.len().checked_sub(1).map(|wrap| Self { words, wrap })
    }

    #[inline(always)]
    fn at(&mut self, index: usize) -> &mut u32 {
        &mut self.words[index & self.wrap]
    }

    #[inline(always)]
    fn is_zero(&self, start: usize, len: usize) -> bool {
        self.words[start & self.wrap..][..len].iter().fold(0, |any, word| any | word) == 0
    }
}

/// The window of cells, and the queue of those that may have one key left. Nothing here branches on a count.
struct Wave<'a> {
    tallies: Ring<'a>,
    queue: Ring<'a>,
    head: usize,
    tail: usize,
    /// The cells before this one have all their keys, and so can be peeled.
    ready: usize,
}

impl Wave<'_> {
    /// Counts keys into their cells, unless a count nears the end of its byte, as only repeats make it.
    #[inline(always)]
    fn add(&mut self, block: &Block, first_index: usize) -> bool {
        let mut counts = 0;
        for (which, cells) in block.cells.iter().enumerate() {
            for (index, &cell) in (first_index..).zip(&cells[..block.len]) {
                let tally = self.tallies.at(cell as usize);
                *tally = tally.wrapping_add(tally_of(index, which));
                counts |= *tally;
            }
        }
        counts & 0x80 == 0
    }

    /// Makes so many more cells ready.
    #[inline(always)]
    fn release(&mut self, cells: usize) {
        for cell in self.ready..self.ready + cells {
            *self.queue.at(self.tail) = cell as u32;
            self.tail += usize::from(*self.tallies.at(cell) as u8 == 1);
        }
        self.ready += cells;
    }

    /// Takes a block of cells off the queue, and gives the tallies of those that still have their key.
    #[inline(always)]
    fn next_lone<'a>(&mut self, lone: &'a mut [Tally; BLOCK]) -> &'a [Tally] {
        let mut len = 0;
        for _ in 0..BLOCK.min(self.tail - self.head) {
            let tally = *self.tallies.at(*self.queue.at(self.head) as usize);
            lone[len % BLOCK] = tally;
            len += usize::from(tally as u8 == 1);
            self.head += 1;
        }
        &lone[..len]
    }

    /// Takes the keys of those tallies out of their cells, notes them in `order`, and counts them.
    #[inline(always)]
    fn take(&mut self, block: &Block, lone: &[Tally], order: &mut [[u8; 3]]) -> usize {
        // Where the queue's end is depends on each count, and a store to such a place holds up the loads behind
        // it. So the counts come first.
        let (mut taken, mut left) = (0, [[0; BLOCK]; 3]);
        for (key, &tally) in lone.iter().enumerate().take(BLOCK) {
            let (used, [_, bytes @ ..]) = (tally >> 8, tally.to_le_bytes());
            // The block may have named this key twice, by two of its cells.
            if *self.tallies.at(block.cells[which_of(used)][key] as usize) == tally {
                order[taken] = bytes;
                taken += 1;
                for (which, left) in left.iter_mut().enumerate() {
                    let tally = self.tallies.at(block.cells[which][key] as usize);
                    *tally = tally.wrapping_sub(tally_of(index_of(used), which));
                    left[key] = *tally as u8;
                }
            }
        }
        for (cells, left) in block.cells.iter().zip(&left) {
            let is_lone = |key: usize| u64::from((left[key] == 1) & (cells[key] < self.ready as u32));
            let mut keys = (0..BLOCK).fold(0, |keys, key| keys | is_lone(key) << key);
            while keys != 0 {
                *self.queue.at(self.tail) = cells[keys.trailing_zeros() as usize];
                (self.tail, keys) = (self.tail + 1, keys & (keys - 1));
            }
        }
        taken
    }
}

/// Gives each key's own cell the value that makes its three XOR to its fingerprint, from the last key peeled to the first.
#[inline(always)]
fn fill(layout: Layout, starts: u32, states: &[u64], order: &[[u8; 3]], cells: &mut [u8]) {
    /// The keys were peeled in about their own order, so those this far back will be wanted soon.
    const BEHIND: usize = 1 << 14;
    let (mut block, mut uses) = (Block::EMPTY, [0; BLOCK]);
    for (number, order) in order.chunks(BLOCK).enumerate().rev() {
        let soon = states.as_ptr().wrapping_add(number * BLOCK).wrapping_sub(BEHIND);
        (0..BLOCK).step_by(8).for_each(|key| prefetch(soon.wrapping_add(key).cast()));
        let uses = &mut uses[..order.len()];
        uses.iter_mut()
            .zip(order)
            .for_each(|(used, &[low, middle, high])| *used = Use::from_le_bytes([low, middle, high, 0]));
        block.locate(layout, starts, uses.iter().map(|&used| states[index_of(used)]));
        block.cells.as_flattened_mut().iter_mut().for_each(|cell| *cell *= layout.fingerprint_bits);
        block.states.iter_mut().for_each(|state| *state = layout.fingerprint(*state));
        for (key, &used) in uses.iter().enumerate().take(BLOCK).rev() {
            let [a, b, c] = &block.cells;
            // Its own cell is still zero.
            let value = layout.sum(cells, [a[key].into(), b[key].into(), c[key].into()]) ^ block.states[key];
            let own = block.cells[which_of(used)][key] as usize;
            write_word(cells, own / 8, read_word(cells, own / 8) | value << (own % 8));
        }
    }
}
