//! The batch kernels of the blocked layout. A chunk's blocks and bits are worked out in vectors, and
//! then its keys are visited one by one.

use core::ops::Range;

use fearless_simd::{Simd, prelude::*, u64x4, u64x8};

use super::lanes::{is_zero, load, set_bits, widen};
use super::{Block, Blocked, lane_bits, prefetch_block};
use crate::batch::{Ahead, CHUNK, Chunk, Done, Hashes, pipeline};
use crate::key::hash::reduce_in_lanes;
use crate::kinds::bloom::{Layout, contains_each, insert_each};
use crate::simd::dispatch;

/// Runs [`Blocked::each_chunk`] if the number of probes is a common one, and otherwise `$fallback`.
macro_rules! each_chunk {
    ($layout:expr, $simd:pat => ($($argument:tt)*), else $fallback:expr) => {
        match $layout.probes() {
            1 => dispatch!($simd => $layout.each_chunk::<2>($($argument)*)),
            2 => dispatch!($simd => $layout.each_chunk::<4>($($argument)*)),
            3 => dispatch!($simd => $layout.each_chunk::<6>($($argument)*)),
            _ => $fallback,
        }
    };
}
#[cfg(all(feature = "std", target_has_atomic = "64"))]
pub(crate) use each_chunk;

impl Blocked {
    pub(super) fn ask(self, table: &[u8], hashes: &dyn Hashes, answers: &mut [bool]) {
        each_chunk!(self, simd => (
            hashes,
            table.len(),
            #[inline(always)]
            move |block| prefetch_block(table.as_ptr(), block),
            Ask { simd, blocks: table.as_chunks().0, answers },
        ), else contains_each(self, table, hashes, answers));
    }

    pub(super) fn fill(self, table: &mut [u8], hashes: &dyn Hashes, answer: impl FnMut(usize, bool)) {
        let (start, bytes) = (table.as_ptr(), table.len());
        each_chunk!(self, simd => (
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
        dispatch!(simd => self.each_chunk::<2>(
            &states,
            usize::MAX,
            #[inline(always)]
            move |block| prefetch_block(start.wrapping_sub(first * size_of::<Block>()), block),
            Fill { simd, blocks, first, answer: |_, _| () },
        ));
    }

    /// Calls `work` with each chunk of keys that make `W / 2` probes, in order.
    #[inline(always)]
    pub(crate) fn each_chunk<const W: usize>(
        self,
        hashes: &dyn Hashes,
        table_bytes: usize,
        prefetch_block: impl Fn(usize),
        mut work: impl Work,
    ) {
        let Ok(()) = pipeline::<W, _, _>(
            hashes.count(),
            table_bytes,
            #[inline(always)]
            |range, chunk| {
                hashes.fill(range.start, &mut chunk[0][..range.len()]);
                #[expect(clippy::needless_range_loop, reason = "the index runs down every column")]
                for index in 0..range.len().min(CHUNK) {
                    let mut state = chunk[0][index];
                    for probe in 0..W / 2 {
                        chunk[2 * probe][index] = reduce_in_lanes(state, self.blocks);
                        chunk[2 * probe + 1][index] = lane_bits(state);
                        state = self.next(state);
                    }
                }
            },
            #[inline(always)]
            |chunk, index| probes(chunk, index).for_each(|(block, _)| prefetch_block(block)),
            #[inline(always)]
            |range, chunk, ahead| -> Done {
                work.run(range, chunk, ahead);
                Ok(())
            },
        );
    }
}

/// What to do with a chunk, whose columns are a block and its [`lane_bits`] for each probe.
pub(crate) trait Work {
    fn run<const W: usize>(
        &mut self,
        range: Range<usize>,
        chunk: &Chunk<W>,
        ahead: Ahead<'_, W, impl Fn(&Chunk<W>, usize)>,
    );
}

/// The probes of one key of a chunk.
#[inline(always)]
pub(crate) fn probes<const W: usize>(chunk: &Chunk<W>, index: usize) -> impl Iterator<Item = (usize, &u64)> {
    chunk.as_chunks().0.iter().map(move |[blocks, bits]| (blocks[index] as usize, &bits[index]))
}

struct Ask<'a, S> {
    simd: S,
    blocks: &'a [Block],
    answers: &'a mut [bool],
}

impl<S: Simd> Work for Ask<'_, S> {
    /// Getting one answer out of a vector costs as much as finding it. So each lane collects a bit
    /// for every key of the chunk, and the lanes are combined once.
    #[inline(always)]
    fn run<const W: usize>(
        &mut self,
        range: Range<usize>,
        chunk: &Chunk<W>,
        ahead: Ahead<'_, W, impl Fn(&Chunk<W>, usize)>,
    ) {
        let (simd, blocks, len) = (self.simd, self.blocks, range.len());
        let mut passed = u64x4::splat(simd, 0);
        ahead.each(
            len,
            #[inline(always)]
            |index| {
                let mut found = u64x8::splat(simd, u64::MAX);
                for (block, bits) in probes(chunk, index) {
                    found &= load(simd, &blocks[block]) >> widen(simd, bits);
                }
                let (low, high) = simd.split_u64x8(found);
                passed = passed + passed + (low & high & 1);
            },
        );
        let passed = <[u64; 4]>::from(passed).into_iter().fold(u64::MAX, |all, lane| all & lane);
        let mut answers = [0; CHUNK];
        for (eight, byte) in answers.as_chunks_mut().0.iter_mut().zip((passed << (CHUNK - len)).to_be_bytes()) {
            // The multiply drops the byte's bits, highest first, at the top of successive bytes.
            *eight = (u64::from(byte).wrapping_mul(0x8040_2010_0804_0201) >> 7).to_le_bytes();
        }
        self.answers[range].iter_mut().zip(answers).for_each(|(answer, byte)| *answer = byte & 1 != 0);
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

impl<S: Simd, F: FnMut(usize, bool)> Work for Fill<'_, S, F> {
    #[inline(always)]
    fn run<const W: usize>(
        &mut self,
        range: Range<usize>,
        chunk: &Chunk<W>,
        ahead: Ahead<'_, W, impl Fn(&Chunk<W>, usize)>,
    ) {
        let (simd, blocks, first, answer) = (self.simd, &mut *self.blocks, self.first, &mut self.answer);
        ahead.each(
            range.len(),
            #[inline(always)]
            move |index| {
                let mut lacking = u64x8::splat(simd, 0);
                for (block, bits) in probes(chunk, index) {
                    lacking |= set_bits(simd, &mut blocks[block - first], bits);
                }
                answer(range.start + index, !is_zero(simd, lacking));
            },
        );
    }
}
