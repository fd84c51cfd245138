//! The batch kernels of the blocked layouts: a software pipeline over groups of eight keys.
//!
//! ```text
//! step  s: begin the hash    s + 1: end it    s + 2: work out blocks and bits    s + 3: prefetch    later: visit
//! ```
//!
//! Each step does all five, for five different groups. From key to bits is a chain of some sixty cycles,
//! and taken whole it fills the CPU's queue of waiting instructions. Cut in three, it is a tenth faster.
//! AVX-512 has a 64-bit multiply and half the instructions, so there the first three take one step.
//!
//! A visit is so short that hashing a whole chunk between visits would leave memory idle, and a bounds
//! check would be a third of its instructions.
#![allow(unsafe_code)]

use core::mem::replace;
use core::ops::Range;

use fearless_simd::Simd;

use super::{Block, Blocks};
use crate::bloom::Layout;
use crate::bloom::layout::{contains_each, insert_each};
use crate::key::hash::{end_mix, reduce_in_lanes};
use crate::raw::Hashes;
use crate::raw::batch::{CHUNK, is_far};
use crate::raw::simd::{dispatch, prefetch};

/// Keys per step.
const GROUP: usize = 8;
/// Tables up to this size are taken to stay in the caches, where a long pipeline is a tenth slower than a short one.
const CACHED_BYTES: usize = 8 << 20;
/// How many groups ahead to prefetch the keys themselves: a kibibyte.
const KEYS_AHEAD: usize = 16;

/// The `P` probes of each of eight keys: where their blocks are, and their [`shifts`](Block::shifts).
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(crate) struct Group<const P: usize> {
    /// In bytes from the start of the table. Each is that of a whole block of the layout that made the group.
    offsets: [[u64; GROUP]; P],
    /// Until the group is worked out, the first row holds the keys' hashes.
    shifts: [[u64; GROUP]; P],
}

impl<const P: usize> Group<P> {
    #[inline(always)]
    fn end_hashes(&mut self) {
        self.shifts[0].iter_mut().for_each(|hash| *hash = end_mix(*hash));
    }

    #[inline(always)]
    fn prefetch(&self, visitor: &impl Visit) {
        for &offset in self.offsets.as_flattened() {
            visitor.prefetch(offset as usize);
        }
    }

    /// The offset and the shifts of each probe of one key.
    #[inline(always)]
    pub(crate) fn probes(&self, key: usize) -> impl Iterator<Item = (usize, u64)> + Clone {
        self.offsets.iter().zip(&self.shifts).map(move |(offsets, shifts)| (offsets[key] as usize, shifts[key]))
    }
}

/// What to do with a group.
pub(crate) trait Visit {
    /// Asks for the block at an offset, which a later visit will need.
    fn prefetch(&self, offset: usize);

    /// `keys` are its places in the batch. Past them, the last group has valid probes of no key.
    fn visit<S: Simd, const P: usize>(&mut self, simd: S, keys: Range<usize>, group: &Group<P>);
}

impl<B: Block> Blocks<B> {
    #[inline]
    pub(super) fn ask(self, table: &[u8], hashes: &dyn Hashes, answers: &mut [bool]) {
        if let Err(Ask { answers, .. }) =
            self.each_group(hashes, table.len(), Ask { blocks: &B::all(table)[..self.blocks as usize], answers })
        {
            contains_each(self, table, hashes, answers);
        }
    }

    pub(super) fn set_each(self, table: &mut [u8], hashes: &dyn Hashes, answer: impl FnMut(usize, bool)) {
        let (bytes, blocks) = (table.len(), &mut B::all_mut(table)[..self.blocks as usize]);
        let visitor = Set::<_, _, false> { blocks, first: 0, answer };
        if let Err(Set { answer, .. }) = self.each_group(hashes, bytes, visitor) {
            insert_each(self, table, hashes, answer);
        }
    }

    #[inline]
    pub(super) fn set_region(self, region: &mut [u8], first: u64, states: &[u64]) {
        let visitor = Set::<_, _, true> { blocks: B::all_mut(region), first: first as usize, answer: |_, _| () };
        dispatch!(|simd| self.each_group_of::<_, 1, 32>(simd, &states, usize::MAX, visitor));
    }

    /// Visits each group of keys in order. Only the common numbers of probes have such a kernel, so
    /// for any other it hands the visitor back.
    #[inline(always)]
    pub(crate) fn each_group<V: Visit>(self, hashes: &dyn Hashes, table_bytes: usize, visitor: V) -> Result<(), V> {
        match self.probes() {
            1 if table_bytes <= CACHED_BYTES => {
                dispatch!(|simd| self.each_group_of::<_, 1, 8>(simd, hashes, table_bytes, visitor))
            }
            1 => dispatch!(|simd| self.each_group_of::<_, 1, 32>(simd, hashes, table_bytes, visitor)),
            2 => dispatch!(|simd| self.each_group_of::<_, 2, 16>(simd, hashes, table_bytes, visitor)),
            3 => dispatch!(|simd| self.each_group_of::<_, 3, 8>(simd, hashes, table_bytes, visitor)),
            _ => return Err(visitor),
        }
        Ok(())
    }

    /// Visits each group of keys that make `P` probes, in order.
    ///
    /// `RING` groups are kept, a power of two, and all but a few of them are waiting for their blocks. A server's
    /// main memory is so far away that it takes some 200 prefetches under way to keep it busy.
    #[inline(always)]
    fn each_group_of<S: Simd, const P: usize, const RING: usize>(
        self,
        simd: S,
        hashes: &dyn Hashes,
        table_bytes: usize,
        mut visitor: impl Visit,
    ) {
        let (len, far) = (hashes.count(), is_far(table_bytes));
        let mut ring = [Group { offsets: [[0; GROUP]; P], shifts: [[0; GROUP]; P] }; RING];
        let (mut spare, mut step, mut is_half_hashed) = ([0; CHUNK], 0usize, false);
        #[cfg(target_arch = "x86_64")]
        let gap = usize::from(simd.level().as_avx512().is_none());
        #[cfg(not(target_arch = "x86_64"))]
        let gap = 1;
        let lag = 2 * gap + RING - 3;
        // The first steps work on groups of zeros, which are never visited.
        let slot = |step: usize, earlier: usize| step.wrapping_sub(earlier) % RING;
        while step * GROUP < len {
            let (words, hasher) = hashes.groups(step * GROUP, &mut spare);
            for words in words {
                let mut states = *words;
                if let Some(hasher) = hasher {
                    states.iter_mut().for_each(|state| *state = hasher.begin_integer(*state));
                }
                ring[slot(step, 0)].shifts[0] = states;
                if if gap == 0 { hasher.is_some() } else { replace(&mut is_half_hashed, hasher.is_some()) } {
                    ring[slot(step, gap)].end_hashes();
                }
                self.work_out(&mut ring[slot(step, 2 * gap)]);
                if let Some(due) = step.checked_sub(lag) {
                    visitor.visit(simd, due * GROUP..due * GROUP + GROUP, &ring[due % RING]);
                }
                if far {
                    // The table's misses crowd out the CPU's own prefetching of the keys.
                    prefetch(words.as_ptr().wrapping_add(KEYS_AHEAD * GROUP).cast());
                    ring[slot(step, 2 * gap + 1)].prefetch(&visitor);
                }
                step += 1;
            }
        }
        if is_half_hashed {
            ring[slot(step, 1)].end_hashes();
        }
        ring[slot(step, 2 * gap + 1)].prefetch(&visitor);
        for earlier in (1..=2 * gap).rev() {
            self.work_out(&mut ring[slot(step, earlier)]);
            ring[slot(step, earlier)].prefetch(&visitor);
        }
        for due in step.saturating_sub(lag)..step {
            visitor.visit(simd, due * GROUP..len.min(due * GROUP + GROUP), &ring[due % RING]);
        }
    }

    #[inline(always)]
    fn work_out<const P: usize>(self, group: &mut Group<P>) {
        let mut states = group.shifts[0];
        for (offsets, shifts) in group.offsets.iter_mut().zip(&mut group.shifts) {
            for key in 0..GROUP {
                offsets[key] = reduce_in_lanes(states[key], self.blocks) * size_of::<B>() as u64;
                shifts[key] = B::shifts(states[key]);
                states[key] = self.next(states[key]);
            }
        }
    }
}

struct Ask<'a, B> {
    /// All the blocks of the layout that it is given to.
    blocks: &'a [B],
    answers: &'a mut [bool],
}

impl<B: Block> Visit for Ask<'_, B> {
    #[inline(always)]
    fn prefetch(&self, offset: usize) {
        prefetch(self.blocks.as_ptr().wrapping_byte_add(offset).cast());
    }

    #[inline(always)]
    fn visit<S: Simd, const P: usize>(&mut self, simd: S, keys: Range<usize>, group: &Group<P>) {
        let blocks = self.blocks;
        let found = B::all_top_bits(
            simd,
            #[inline(always)]
            |key| {
                let mut lanes = !B::zeros(simd);
                for (offset, shifts) in group.probes(key) {
                    debug_assert!(offset < size_of_val(blocks) && offset % size_of::<B>() == 0);
                    // SAFETY: `ask` gives this visitor all the blocks of a layout, and only that layout's groups.
                    // An offset there is 0 or a reduced state times the size of a block, so it starts one of them.
                    let block = unsafe { &*blocks.as_ptr().byte_add(offset) };
                    lanes = lanes & block.shifted(simd, shifts);
                }
                lanes
            },
        );
        let answers = &mut self.answers[keys];
        answers.iter_mut().zip(found).for_each(|(answer, found)| *answer = found);
    }
}

/// Sets each key's bits, and tells `answer` its index and whether it was new.
struct Set<'a, B, F, const REGION: bool> {
    /// All the blocks of the layout that it is given to, or only a `REGION` of them.
    blocks: &'a mut [B],
    /// The number of a region's first block in the whole table.
    first: usize,
    answer: F,
}

impl<B, F, const REGION: bool> Set<'_, B, F, REGION> {
    #[inline(always)]
    fn block(&mut self, offset: usize) -> &mut B {
        if REGION {
            return &mut self.blocks[offset / size_of::<B>() - self.first];
        }
        debug_assert!(offset < size_of_val(self.blocks) && offset.is_multiple_of(size_of::<B>()));
        // SAFETY: `set_each` gives this visitor all the blocks of a layout, and only that layout's groups.
        // An offset there is 0 or a reduced state times the size of a block, so it starts one of them.
        unsafe { &mut *self.blocks.as_mut_ptr().byte_add(offset) }
    }
}

impl<B: Block, F: FnMut(usize, bool), const REGION: bool> Visit for Set<'_, B, F, REGION> {
    #[inline(always)]
    fn prefetch(&self, offset: usize) {
        let table = self.blocks.as_ptr().wrapping_sub(if REGION { self.first } else { 0 });
        prefetch(table.wrapping_byte_add(offset).cast());
    }

    #[inline(always)]
    fn visit<S: Simd, const P: usize>(&mut self, simd: S, keys: Range<usize>, group: &Group<P>) {
        for key in 0..keys.end.wrapping_sub(keys.start).min(GROUP) {
            let mut lacking = B::zeros(simd);
            for (offset, shifts) in group.probes(key) {
                lacking = lacking | self.block(offset).set(simd, B::mask(simd, shifts));
            }
            (self.answer)(keys.start + key, !B::is_zero(simd, lacking));
        }
    }
}
