//! The [blocked](super::blocked) Bloom table with atomic lanes, for sharing between threads.
//!
//! Bits are only ever set, and a lane's history is the same for every thread, so relaxed
//! operations are enough: whoever learns that an insert has returned also sees its bits.

use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::blocked::{Blocked, lane_bits};
use super::{Bloom, Layout, states};
use crate::Result;
use crate::batch::{self, Hashes};
use crate::kinds::Lookup;
use crate::simd::dispatch;
use crate::storage::{Buffer, SharedBuffer};

/// The table of [`AtomicBloomFilter`](crate::AtomicBloomFilter).
pub struct AtomicBloom {
    layout: Blocked,
    bytes: SharedBuffer,
    capacity: u64,
    rate: f64,
}

impl AtomicBloom {
    pub(crate) fn share(plain: Bloom<Blocked, Buffer>) -> Self {
        Self { layout: plain.layout, bytes: SharedBuffer::new(plain.bytes), capacity: plain.capacity, rate: plain.rate }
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

    /// A probe's lanes, each with the index of its bit.
    #[inline(always)]
    fn lanes(&self, state: u64) -> impl Iterator<Item = (&AtomicU64, u8)> {
        self.bytes.words().as_chunks::<8>().0[self.layout.block(state)].iter().zip(lane_bits(state).to_le_bytes())
    }

    #[inline(always)]
    pub(crate) fn insert(&self, hash: u64) -> bool {
        let mut new = 0;
        for state in states(self.layout, hash) {
            for (lane, bit) in self.lanes(state) {
                let bit = (1u64 << bit).to_le();
                new |= !lane.load(Relaxed) & bit;
                lane.fetch_or(bit, Relaxed);
            }
        }
        new != 0
    }

    #[inline(always)]
    fn each(&self, hashes: &dyn Hashes, visit: impl FnMut(usize, u64)) {
        let start = self.bytes.words().as_ptr().cast();
        // Lines that another core has written are far away however small the table is.
        batch::each(
            hashes,
            usize::MAX,
            #[inline(always)]
            |hash| self.layout.prefetch(start, hash),
            visit,
        );
    }

    pub(crate) fn insert_many(&self, hashes: &dyn Hashes) {
        dispatch!(_ => self.each(hashes, #[inline(always)] |_, hash| _ = self.insert(hash)));
    }

    pub(crate) fn first_seen(&self, hashes: &dyn Hashes, answers: &mut [bool]) {
        dispatch!(_ => self.each(hashes, #[inline(always)] |index, hash| answers[index] = self.insert(hash)));
    }

    pub(crate) fn clear(&self) {
        self.bytes.words().iter().for_each(|lane| lane.store(0, Relaxed));
    }

    /// Adds the bits of `other`, or with `intersect` keeps only those that it has too.
    pub(crate) fn combine(&self, other: &Self, intersect: bool) -> Result<()> {
        self.layout.check_same(other.layout)?;
        for (ours, theirs) in self.bytes.words().iter().zip(other.bytes.words()) {
            let theirs = theirs.load(Relaxed);
            _ = if intersect { ours.fetch_and(theirs, Relaxed) } else { ours.fetch_or(theirs, Relaxed) };
        }
        Ok(())
    }

    fn bits_per_lane(&self) -> impl Iterator<Item = [u64; 8]> {
        let blocks = self.bytes.words().as_chunks::<8>().0.iter();
        blocks.map(|block| block.each_ref().map(|lane| lane.load(Relaxed).count_ones().into()))
    }

    pub(crate) fn estimated_keys(&self) -> f64 {
        self.layout.keys_that_set(self.bits_per_lane().flatten().sum())
    }

    pub(crate) fn current_rate(&self) -> f64 {
        self.layout.rate_of(self.bits_per_lane())
    }
}

impl Lookup for AtomicBloom {
    #[inline(always)]
    fn contains(&self, hash: u64) -> bool {
        let mut all = 1;
        for state in states(self.layout, hash) {
            for (lane, bit) in self.lanes(state) {
                all &= u64::from_le(lane.load(Relaxed)) >> bit;
            }
        }
        all != 0
    }

    fn contains_many(&self, hashes: &dyn Hashes, answers: &mut [bool]) {
        dispatch!(_ => self.each(hashes, #[inline(always)] |index, hash| answers[index] = self.contains(hash)));
    }
}

impl core::fmt::Debug for AtomicBloom {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        self.plan().fmt(f)
    }
}
