//! The batch kernels of the blocked layout. Each step works out the blocks and bits of eight keys in
//! vectors, and visits the eight that were worked out some steps before.
//!
//! A visit is so short that hashing a whole chunk between visits would leave memory idle.

use core::ops::Range;

use fearless_simd::{Simd, prelude::*, u64x8};

use super::lanes::{all_raised, is_zero, raise, set_bits};
use super::{Block, Blocked, prefetch_block};
use crate::batch::{CHUNK, Hashes, is_far};
use crate::key::hash::reduce_in_lanes;
use crate::kinds::bloom::{Layout, contains_each, insert_each};
use crate::simd::{dispatch, prefetch};

/// Keys per step.
const GROUP: usize = 8;
/// The steps between working a group out and visiting it, during which its blocks are prefetched.
const LAG: usize = 5;
/// The groups kept, a power of two above `LAG`.
const RING: usize = 8;

/// Runs [`Blocked::each_group`] if the number of probes is a common one, and otherwise `$fallback`.
macro_rules! each_group {
    ($layout:expr, $simd:pat => ($($argument:tt)*), else $fallback:expr) => {
        match $layout.probes() {
            1 => dispatch!($simd => $layout.each_group::<1>($($argument)*)),
            2 => dispatch!($simd => $layout.each_group::<2>($($argument)*)),
            3 => dispatch!($simd => $layout.each_group::<3>($($argument)*)),
            _ => $fallback,
        }
    };
}
#[cfg(all(feature = "std", target_has_atomic = "64"))]
pub(crate) use each_group;

/// The `P` probes of each of eight keys: their blocks, and their [`depths`](super::depths).
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(crate) struct Group<const P: usize> {
    blocks: [[u64; GROUP]; P],
    depths: [[u64; GROUP]; P],
}

impl<const P: usize> Group<P> {
    /// The probes of one key.
    #[inline(always)]
    pub(crate) fn probes(&self, key: usize) -> impl Iterator<Item = (usize, u64)> {
        self.blocks.iter().zip(&self.depths).map(move |(blocks, depths)| (blocks[key] as usize, depths[key]))
    }
}

/// What to do with a group.
pub(crate) trait Visit {
    /// `keys` are its places in the batch. Past them, the last group has valid probes of no key.
    fn visit<const P: usize>(&mut self, keys: Range<usize>, group: &Group<P>);
}

impl Blocked {
    pub(super) fn ask(self, table: &[u8], hashes: &dyn Hashes, answers: &mut [bool]) {
        each_group!(self, simd => (
            hashes,
            table.len(),
            #[inline(always)]
            move |block| prefetch_block(table.as_ptr(), block),
            Ask { simd, blocks: table.as_chunks().0, answers },
        ), else contains_each(self, table, hashes, answers));
    }

    pub(super) fn set_each(self, table: &mut [u8], hashes: &dyn Hashes, answer: impl FnMut(usize, bool)) {
        let (start, bytes) = (table.as_ptr(), table.len());
        each_group!(self, simd => (
            hashes,
            bytes,
            #[inline(always)]
            move |block| prefetch_block(start, block),
            Fill { simd, blocks: table.as_chunks_mut().0, first: 0, answer },
        ), else insert_each(self, table, hashes, answer));
    }

    pub(super) fn fill_region(self, region: &mut [u8], first: u64, states: &[u64]) {
        let (start, blocks) = (region.as_ptr(), region.as_chunks_mut().0);
        let first = first as usize;
        dispatch!(simd => self.each_group::<1>(
            &states,
            usize::MAX,
            #[inline(always)]
            move |block| prefetch_block(start.wrapping_sub(first * size_of::<Block>()), block),
            Fill { simd, blocks, first, answer: |_, _| () },
        ));
    }

    /// Visits each group of keys that make `P` probes, in order.
    #[inline(always)]
    pub(crate) fn each_group<const P: usize>(
        self,
        hashes: &dyn Hashes,
        table_bytes: usize,
        prefetch_block: impl Fn(usize),
        mut visitor: impl Visit,
    ) {
        let (len, far) = (hashes.count(), is_far(table_bytes));
        let mut ring = [Group { blocks: [[0; GROUP]; P], depths: [[0; GROUP]; P] }; RING];
        let (mut spare, mut step) = ([0; CHUNK], 0usize);
        let prefetch_group = |group: &Group<P>| {
            group.blocks.as_flattened().iter().for_each(|&block| prefetch_block(block as usize));
        };
        while step * GROUP < len {
            let (words, hasher) = hashes.groups(step * GROUP, &mut spare);
            for words in words {
                let mut states = *words;
                if let Some(hasher) = hasher {
                    states.iter_mut().for_each(|state| *state = hasher.integer(*state));
                }
                self.work_out(states, &mut ring[step % RING]);
                if let Some(due) = step.checked_sub(LAG) {
                    visitor.visit(due * GROUP..due * GROUP + GROUP, &ring[due % RING]);
                }
                if far {
                    // The table's misses crowd out the CPU's own prefetching of the keys.
                    prefetch(words.as_ptr().wrapping_add(16 * GROUP).cast());
                    prefetch_group(&ring[step.wrapping_sub(1) % RING]);
                }
                step += 1;
            }
        }
        prefetch_group(&ring[step.wrapping_sub(1) % RING]);
        for due in step.saturating_sub(LAG)..step {
            visitor.visit(due * GROUP..len.min(due * GROUP + GROUP), &ring[due % RING]);
        }
    }

    #[inline(always)]
    fn work_out<const P: usize>(self, mut states: [u64; GROUP], group: &mut Group<P>) {
        for (blocks, depths) in group.blocks.iter_mut().zip(&mut group.depths) {
            for key in 0..GROUP {
                blocks[key] = reduce_in_lanes(states[key], self.blocks);
                depths[key] = super::depths(states[key]);
                states[key] = self.next(states[key]);
            }
        }
    }
}

struct Ask<'a, S> {
    simd: S,
    blocks: &'a [Block],
    answers: &'a mut [bool],
}

impl<S: Simd> Visit for Ask<'_, S> {
    #[inline(always)]
    fn visit<const P: usize>(&mut self, keys: Range<usize>, group: &Group<P>) {
        let (simd, blocks) = (self.simd, self.blocks);
        let found = all_raised(
            simd,
            #[inline(always)]
            |key| {
                let mut lanes = u64x8::splat(simd, u64::MAX);
                for (block, depths) in group.probes(key) {
                    lanes &= raise(simd, &blocks[block], depths);
                }
                lanes
            },
        );
        let answers = &mut self.answers[keys];
        answers.iter_mut().zip(found).for_each(|(answer, found)| *answer = found);
    }
}

/// Sets each key's bits, and tells `answer` its index and whether it was new.
struct Fill<'a, S, F> {
    simd: S,
    blocks: &'a mut [Block],
    /// The number of the first of `blocks` in the whole table.
    first: usize,
    answer: F,
}

impl<S: Simd, F: FnMut(usize, bool)> Visit for Fill<'_, S, F> {
    #[inline(always)]
    fn visit<const P: usize>(&mut self, keys: Range<usize>, group: &Group<P>) {
        for key in 0..keys.end.wrapping_sub(keys.start).min(GROUP) {
            let mut lacking = u64x8::splat(self.simd, 0);
            for (block, depths) in group.probes(key) {
                lacking |= set_bits(self.simd, &mut self.blocks[block - self.first], depths);
            }
            (self.answer)(keys.start + key, !is_zero(self.simd, lacking));
        }
    }
}
