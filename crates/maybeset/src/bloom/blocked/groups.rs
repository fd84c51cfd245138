//! The batch kernels of the blocked layout. Each step works out the blocks and bits of eight keys in
//! vectors, and visits the eight that were worked out some steps before.
//!
//! A visit is so short that hashing a whole chunk between visits would leave memory idle.

use core::ops::Range;

use fearless_simd::{Simd, prelude::*, u64x8};

use super::lanes::{all_top_bits, is_zero, set_bits, shifted};
use super::{Block, Blocked, prefetch_block};
use crate::bloom::Layout;
use crate::bloom::layout::{contains_each, insert_each};
use crate::key::hash::reduce_in_lanes;
use crate::raw::Hashes;
use crate::raw::batch::{CHUNK, is_far};
use crate::raw::simd::{dispatch, prefetch};

/// Keys per step.
const GROUP: usize = 8;
/// The steps between working a group out and visiting it, during which its blocks are prefetched. Forty
/// keys cover the wait for main memory.
const LAG: usize = 5;
/// The groups kept, a power of two above `LAG`.
const RING: usize = 8;
/// How many groups ahead to prefetch the keys themselves: a kibibyte.
const KEYS_AHEAD: usize = 16;

const _: () = assert!(RING.is_power_of_two() && RING > LAG);

/// The `P` probes of each of eight keys: their blocks, and their [`shifts`](super::shifts).
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(crate) struct Group<const P: usize> {
    blocks: [[u64; GROUP]; P],
    shifts: [[u64; GROUP]; P],
}

impl<const P: usize> Group<P> {
    #[inline(always)]
    fn prefetch(&self, visitor: &impl Visit) {
        for &block in self.blocks.as_flattened() {
            visitor.prefetch(block as usize);
        }
    }

    /// The probes of one key.
    #[inline(always)]
    pub(crate) fn probes(&self, key: usize) -> impl Iterator<Item = (usize, u64)> {
        self.blocks.iter().zip(&self.shifts).map(move |(blocks, shifts)| (blocks[key] as usize, shifts[key]))
    }
}

/// What to do with a group.
pub(crate) trait Visit {
    /// Asks for a block that a later visit will need.
    fn prefetch(&self, block: usize);

    /// `keys` are its places in the batch. Past them, the last group has valid probes of no key.
    fn visit<S: Simd, const P: usize>(&mut self, simd: S, keys: Range<usize>, group: &Group<P>);
}

impl Blocked {
    #[inline]
    pub(super) fn ask(self, table: &[u8], hashes: &dyn Hashes, answers: &mut [bool]) {
        if let Err(Ask { answers, .. }) =
            self.each_group(hashes, table.len(), Ask { blocks: table.as_chunks().0, answers })
        {
            contains_each(self, table, hashes, answers);
        }
    }

    pub(super) fn set_each(self, table: &mut [u8], hashes: &dyn Hashes, answer: impl FnMut(usize, bool)) {
        let (bytes, visitor) = (table.len(), Set::<_, false> { blocks: table.as_chunks_mut().0, first: 0, answer });
        if let Err(Set { answer, .. }) = self.each_group(hashes, bytes, visitor) {
            insert_each(self, table, hashes, answer);
        }
    }

    #[inline]
    pub(super) fn set_region(self, region: &mut [u8], first: u64, states: &[u64]) {
        let visitor = Set::<_, true> { blocks: region.as_chunks_mut().0, first: first as usize, answer: |_, _| () };
        dispatch!(|simd| self.each_group_of::<_, 1>(simd, &states, usize::MAX, visitor));
    }

    /// Visits each group of keys in order. Only the common numbers of probes have such a kernel, so
    /// for any other it hands the visitor back.
    #[inline(always)]
    pub(crate) fn each_group<V: Visit>(self, hashes: &dyn Hashes, table_bytes: usize, visitor: V) -> Result<(), V> {
        match self.probes() {
            1 => dispatch!(|simd| self.each_group_of::<_, 1>(simd, hashes, table_bytes, visitor)),
            2 => dispatch!(|simd| self.each_group_of::<_, 2>(simd, hashes, table_bytes, visitor)),
            3 => dispatch!(|simd| self.each_group_of::<_, 3>(simd, hashes, table_bytes, visitor)),
            _ => return Err(visitor),
        }
        Ok(())
    }

    /// Visits each group of keys that make `P` probes, in order.
    #[inline(always)]
    fn each_group_of<S: Simd, const P: usize>(
        self,
        simd: S,
        hashes: &dyn Hashes,
        table_bytes: usize,
        mut visitor: impl Visit,
    ) {
        let (len, far) = (hashes.count(), is_far(table_bytes));
        let mut ring = [Group { blocks: [[0; GROUP]; P], shifts: [[0; GROUP]; P] }; RING];
        let (mut spare, mut step) = ([0; CHUNK], 0usize);
        while step * GROUP < len {
            let (words, hasher) = hashes.groups(step * GROUP, &mut spare);
            for words in words {
                let mut states = *words;
                if let Some(hasher) = hasher {
                    states.iter_mut().for_each(|state| *state = hasher.integer(*state));
                }
                self.work_out(states, &mut ring[step % RING]);
                if let Some(due) = step.checked_sub(LAG) {
                    visitor.visit(simd, due * GROUP..due * GROUP + GROUP, &ring[due % RING]);
                }
                if far {
                    // The table's misses crowd out the CPU's own prefetching of the keys.
                    prefetch(words.as_ptr().wrapping_add(KEYS_AHEAD * GROUP).cast());
                    ring[step.wrapping_sub(1) % RING].prefetch(&visitor);
                }
                step += 1;
            }
        }
        ring[step.wrapping_sub(1) % RING].prefetch(&visitor);
        for due in step.saturating_sub(LAG)..step {
            visitor.visit(simd, due * GROUP..len.min(due * GROUP + GROUP), &ring[due % RING]);
        }
    }

    #[inline(always)]
    fn work_out<const P: usize>(self, mut states: [u64; GROUP], group: &mut Group<P>) {
        for (blocks, shifts) in group.blocks.iter_mut().zip(&mut group.shifts) {
            for key in 0..GROUP {
                blocks[key] = reduce_in_lanes(states[key], self.blocks);
                shifts[key] = super::shifts(states[key]);
                states[key] = self.next(states[key]);
            }
        }
    }
}

struct Ask<'a> {
    blocks: &'a [Block],
    answers: &'a mut [bool],
}

impl Visit for Ask<'_> {
    #[inline(always)]
    fn prefetch(&self, block: usize) {
        prefetch_block(self.blocks.as_ptr().cast(), block);
    }

    #[inline(always)]
    fn visit<S: Simd, const P: usize>(&mut self, simd: S, keys: Range<usize>, group: &Group<P>) {
        let blocks = self.blocks;
        let found = all_top_bits(
            simd,
            #[inline(always)]
            |key| {
                let mut lanes = u64x8::splat(simd, u64::MAX);
                for (block, shifts) in group.probes(key) {
                    lanes &= shifted(simd, &blocks[block], shifts);
                }
                lanes
            },
        );
        let answers = &mut self.answers[keys];
        answers.iter_mut().zip(found).for_each(|(answer, found)| *answer = found);
    }
}

/// Sets each key's bits, and tells `answer` its index and whether it was new.
struct Set<'a, F, const REGION: bool> {
    blocks: &'a mut [Block],
    /// The number of the first of `blocks` in the whole table, if they are only a `REGION` of it.
    first: usize,
    answer: F,
}

impl<F, const REGION: bool> Set<'_, F, REGION> {
    #[inline(always)]
    fn index(&self, block: usize) -> usize {
        if REGION { block.wrapping_sub(self.first) } else { block }
    }
}

impl<F: FnMut(usize, bool), const REGION: bool> Visit for Set<'_, F, REGION> {
    #[inline(always)]
    fn prefetch(&self, block: usize) {
        prefetch_block(self.blocks.as_ptr().cast(), self.index(block));
    }

    #[inline(always)]
    fn visit<S: Simd, const P: usize>(&mut self, simd: S, keys: Range<usize>, group: &Group<P>) {
        for key in 0..keys.end.wrapping_sub(keys.start).min(GROUP) {
            let mut lacking = u64x8::splat(simd, 0);
            for (block, shifts) in group.probes(key) {
                lacking |= set_bits(simd, &mut self.blocks[self.index(block)], shifts);
            }
            (self.answer)(keys.start + key, !is_zero(simd, lacking));
        }
    }
}
