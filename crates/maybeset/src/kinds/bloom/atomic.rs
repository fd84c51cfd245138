//! The [blocked](super::blocked) Bloom table with atomic lanes, for sharing between threads.
//!
//! Readers load the lanes and take no lock. Bits are only ever set, and a lane's history is the same
//! for every thread, so whoever learns that an insert has returned also sees its bits.
//!
//! A writer takes one of many small locks and stores the eight lanes plainly. That is one atomic
//! read-modify-write in place of eight, which is most of the cost of an insert.

use core::ops::Range;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::blocked::groups::{Group, Visit, each_group};
use super::blocked::{Blocked, depths, prefetch_block};
use super::{Bloom, Layout, count_ones, states};
use crate::Result;
use crate::batch::{self, Hashes};
use crate::kinds::Lookup;
use crate::simd::{dispatch, prefetch_to_write};
use crate::storage::{Buffer, SharedBuffer};

/// The most locks. Blocks share them by their low bits.
const STRIPES: u64 = 1 << 13;

/// The table of [`AtomicBloomFilter`](crate::AtomicBloomFilter).
pub struct AtomicBloom {
    layout: Blocked,
    bytes: SharedBuffer,
    locks: SharedBuffer,
    capacity: u64,
    rate: f64,
}

/// The table's blocks and their locks, of which there is a power of two.
#[derive(Clone, Copy)]
struct Blocks<'a> {
    blocks: &'a [[AtomicU64; 8]],
    locks: &'a [AtomicU64],
}

impl<'a> Blocks<'a> {
    #[inline(always)]
    fn lock(self, block: usize) -> &'a AtomicU64 {
        &self.locks[block & (self.locks.len() - 1)]
    }

    #[inline(always)]
    fn prefetch_to_edit(self, block: usize) {
        prefetch_to_write(self.blocks.as_ptr().wrapping_add(block).cast());
        prefetch_to_write(self.lock(block).as_ptr().cast());
    }

    /// Replaces each lane of a block by what `change` makes of its number and value.
    #[inline(always)]
    fn edit(self, block: usize, mut change: impl FnMut(usize, u64) -> u64) {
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
    fn passes(self, probes: impl IntoIterator<Item = (usize, u64)>) -> bool {
        let mut all = u64::MAX;
        for (block, depths) in probes {
            for (lane, depth) in self.blocks[block].iter().zip(depths.to_le_bytes()) {
                all &= u64::from_le(lane.load(Relaxed)).wrapping_shl(depth.into());
            }
        }
        all >> 63 != 0
    }

    /// Sets the probes' bits, and says whether any was clear.
    #[inline(always)]
    fn set(self, probes: impl IntoIterator<Item = (usize, u64)>) -> bool {
        let mut missing = 0;
        for (block, depths) in probes {
            self.edit(
                block,
                #[inline(always)]
                |index, lane| {
                    let bit = (1u64 << 63).wrapping_shr(depths.to_le_bytes()[index].into());
                    missing |= bit & !lane;
                    lane | bit
                },
            );
        }
        missing != 0
    }
}

/// Asks about each key, or sets it if `SET`, and passes on its index and the result.
struct Each<'a, F, const SET: bool>(Blocks<'a>, F);

impl<F: FnMut(usize, bool), const SET: bool> Visit for Each<'_, F, SET> {
    #[inline(always)]
    fn visit<const P: usize>(&mut self, keys: Range<usize>, group: &Group<P>) {
        for (key, index) in keys.enumerate() {
            let probes = group.probes(key);
            (self.1)(index, if SET { self.0.set(probes) } else { self.0.passes(probes) });
        }
    }
}

impl AtomicBloom {
    /// Allocates what [`share`](Self::share) needs.
    pub(crate) fn locks_for(plain: &Bloom<Blocked, Buffer>) -> Result<Buffer> {
        Buffer::zeroed(8 * STRIPES.min((plain.layout.units() / 4).next_power_of_two()))
    }

    pub(crate) fn share(plain: Bloom<Blocked, Buffer>, locks: Buffer) -> Self {
        let (bytes, locks) = (SharedBuffer::new(plain.bytes), SharedBuffer::new(locks));
        Self { layout: plain.layout, bytes, locks, capacity: plain.capacity, rate: plain.rate }
    }

    pub(crate) fn into_plain(self) -> Bloom<Blocked, Buffer> {
        Bloom::new(self.layout, self.bytes.into_inner(), self.capacity, self.rate)
    }

    pub(crate) fn snapshot(&self) -> Result<Bloom<Blocked, Buffer>> {
        Ok(Bloom::new(self.layout, self.bytes.snapshot()?, self.capacity, self.rate))
    }

    pub(crate) fn plan(&self) -> crate::Plan {
        crate::Plan::of(self.layout.geometry(), self.capacity, self.rate)
    }

    #[inline(always)]
    fn blocks(&self) -> Blocks<'_> {
        Blocks { blocks: self.bytes.words().as_chunks().0, locks: self.locks.words() }
    }

    #[inline(always)]
    fn probes(&self, hash: u64) -> impl Iterator<Item = (usize, u64)> {
        states(self.layout, hash).map(|state| (self.layout.block(state), depths(state)))
    }

    #[inline]
    pub(crate) fn insert(&self, hash: u64) -> bool {
        // The block is on its way while the lock is fetched.
        self.probes(hash).for_each(|(block, _)| self.blocks().prefetch_to_edit(block));
        self.blocks().set(self.probes(hash))
    }

    /// Inserts the keys in order, and tells `answer` whether each was new.
    #[inline(always)]
    pub(crate) fn insert_many(&self, hashes: &dyn Hashes, mut answer: impl FnMut(usize, bool)) {
        let blocks = self.blocks();
        // Lines that another core has written are far away, however small the table is.
        each_group!(self.layout, _ => (
            hashes,
            usize::MAX,
            #[inline(always)]
            move |block| blocks.prefetch_to_edit(block),
            Each::<_, true>(blocks, answer),
        ), else self.each_hash(hashes, |index, hash| answer(index, self.insert(hash))));
    }

    fn each_hash(&self, hashes: &dyn Hashes, visit: impl FnMut(usize, u64)) {
        batch::each(hashes, usize::MAX, |hash| self.layout.prefetch(self.bytes.words().as_ptr().cast(), hash), visit);
    }

    pub(crate) fn clear(&self) {
        (0..self.blocks().blocks.len()).for_each(|block| self.blocks().edit(block, |_, _| 0));
    }

    /// Replaces each lane by what `with` makes of it and the same lane of `other`.
    pub(crate) fn combine(&self, other: &Self, with: impl Fn(u64, u64) -> u64) -> Result<()> {
        self.layout.check_same(other.layout)?;
        for (block, theirs) in other.blocks().blocks.iter().enumerate() {
            self.blocks().edit(block, |index, lane| with(lane, u64::from_le(theirs[index].load(Relaxed))));
        }
        Ok(())
    }

    fn lanes(&self) -> impl Iterator<Item = [u64; 8]> {
        let blocks = self.bytes.words().as_chunks::<8>().0.iter();
        blocks.map(|block| block.each_ref().map(|lane| lane.load(Relaxed)))
    }

    pub(crate) fn estimated_keys(&self) -> f64 {
        self.layout.keys_that_set(count_ones(self.lanes().flatten()))
    }

    pub(crate) fn current_rate(&self) -> f64 {
        self.layout.rate_of(self.lanes())
    }
}

impl Lookup for AtomicBloom {
    #[inline(always)]
    fn contains(&self, hash: u64) -> bool {
        self.blocks().passes(self.probes(hash))
    }

    fn contains_many(&self, hashes: &dyn Hashes, answers: &mut [bool]) {
        let blocks = self.blocks();
        each_group!(self.layout, _ => (
            hashes,
            size_of_val(blocks.blocks),
            #[inline(always)]
            move |block| prefetch_block(blocks.blocks.as_ptr().cast(), block),
            Each::<_, false>(blocks, |index, found| answers[index] = found),
        ), else self.each_hash(hashes, |index, hash| answers[index] = self.contains(hash)));
    }
}

impl core::fmt::Debug for AtomicBloom {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        self.plan().fmt(f)
    }
}
