//! Blocks of atomic lanes.
//!
//! Readers load the lanes and take no lock. Bits are only ever set, and a lane's history is the same
//! for every thread, so whoever learns that an insert has returned also sees its bits.
//!
//! A writer takes one of many small locks and stores the eight lanes plainly. That is one atomic
//! read-modify-write in place of eight, which is most of the cost of an insert.

use core::ops::Range;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use fearless_simd::Simd;

use super::tally::Tally;
use crate::bloom::blocked::groups::{Group, Visit};
use crate::bloom::blocked::{Block, Line};
use crate::raw::simd::prefetch_to_write;

/// The table's blocks and their locks, of which there is a power of two.
#[derive(Clone, Copy)]
pub(super) struct Blocks<'a> {
    pub blocks: &'a [[AtomicU64; 8]],
    pub locks: &'a [AtomicU64],
}

impl<'a> Blocks<'a> {
    #[inline(always)]
    fn lock(self, block: usize) -> &'a AtomicU64 {
        &self.locks[block & (self.locks.len() - 1)]
    }

    #[inline(always)]
    pub(super) fn prefetch_to_edit(self, block: usize) {
        prefetch_to_write(self.blocks.as_ptr().wrapping_add(block).cast());
        prefetch_to_write(self.lock(block).as_ptr().cast());
    }

    /// Replaces each lane of a block by what `change` makes of its number and value.
    #[inline(always)]
    pub(super) fn edit(self, block: usize, mut change: impl FnMut(usize, u64) -> u64) {
        let (lanes, lock) = (&self.blocks[block], self.lock(block));
        while lock.swap(1, Acquire) != 0 {
            // It is held for a few nanoseconds, so its holder has most likely been suspended.
            std::thread::yield_now();
        }
        for (index, lane) in lanes.iter().enumerate() {
            lane.store(change(index, u64::from_le(lane.load(Relaxed))).to_le(), Relaxed);
        }
        lock.store(0, Release);
    }

    #[inline(always)]
    pub(super) fn passes(self, probes: impl IntoIterator<Item = (usize, u64)>) -> bool {
        let mut all = u64::MAX;
        for (block, shifts) in probes {
            for (lane, depth) in self.blocks[block].iter().zip(shifts.to_le_bytes()) {
                all &= u64::from_le(lane.load(Relaxed)).wrapping_shl(depth.into());
            }
        }
        all >> 63 != 0
    }

    /// Sets the probes' bits. The result is 0 unless some were clear, and if `COUNT`, it is their number.
    #[inline(always)]
    pub(super) fn set<const COUNT: bool>(self, probes: impl IntoIterator<Item = (usize, u64)>) -> u64 {
        let mut gained = 0;
        for (block, shifts) in probes {
            self.edit(
                block,
                #[inline(always)]
                |index, lane| {
                    let depth = shifts.to_le_bytes()[index].into();
                    let bit = (1u64 << 63).wrapping_shr(depth);
                    gained = if COUNT { gained + ((!lane).wrapping_shl(depth) >> 63) } else { gained | bit & !lane };
                    lane | bit
                },
            );
        }
        gained
    }
}

/// Asks about each key, or sets it if `SET`, and passes on its index and the result.
pub(super) struct Each<'a, F, const SET: bool>(pub Blocks<'a>, pub &'a Tally, pub F);

impl<F: FnMut(usize, bool), const SET: bool> Visit for Each<'_, F, SET> {
    #[inline(always)]
    fn prefetch(&self, offset: usize) {
        let block = offset / size_of::<Line>();
        if SET { self.0.prefetch_to_edit(block) } else { Line::prefetch(self.0.blocks.as_ptr().cast(), block) }
    }

    #[inline(always)]
    fn visit<S: Simd, const P: usize>(&mut self, _: S, keys: Range<usize>, group: &Group<P>) {
        let Self(blocks, tally, answer) = self;
        let (counts, mut gained) = (SET && tally.is_kept(), 0);
        for (key, index) in keys.enumerate() {
            let probes = group.probes(key).map(|(offset, shifts)| (offset / size_of::<Line>(), shifts));
            if counts {
                let bits = blocks.set::<true>(probes);
                gained += bits;
                answer(index, bits > 0);
            } else {
                answer(index, if SET { blocks.set::<false>(probes) != 0 } else { blocks.passes(probes) });
            }
        }
        if counts {
            tally.gain(gained);
        }
    }
}
