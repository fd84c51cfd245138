//! How threads share cuckoo buckets without a lock.
//!
//! Slots change by compare-and-swap. An entry moves by being copied to its other bucket and then
//! cleared, so it is always somewhere. That is not enough for a reader, who could see bucket A
//! before the copy arrives and bucket B after the clear. So **whoever clears a slot first bumps the
//! version** of that pair of buckets, and a scan that found nothing counts only if the version
//! stood still.
//!
//! Why that is enough: each thread that bumped before the scan began clears one copy at most, and
//! that copy is one that it made itself, or one whose insert had returned. So a key that is in the
//! filter has at least one more copy than those threads can clear. Either that copy sits still
//! until the scan meets it, or someone bumps again, and the scan is repeated. No one ever waits for
//! a thread that has been suspended.
//!
//! The code is generic over its atomics so that the tests can run it under loom.

use core::sync::atomic::Ordering::{AcqRel, Acquire};
use core::sync::atomic::{AtomicU64, Ordering};

use super::super::codec::Codec;
use super::super::evict::{Buckets, search_limit, vacate};
use super::super::fixed::Fixed;
use super::super::{Entry, SLOTS, Scheme, lower};
use crate::error::Result;

/// An atomic 64-bit word.
pub(super) trait Word {
    fn load(&self, order: Ordering) -> u64;
    fn compare_exchange(&self, old: u64, new: u64, success: Ordering, failure: Ordering) -> Result<u64, u64>;
    fn fetch_add(&self, step: u64, order: Ordering) -> u64;
}

macro_rules! word {
    ($atomic:ty) => {
        impl Word for $atomic {
            #[inline(always)]
            fn load(&self, order: Ordering) -> u64 {
                self.load(order)
            }

            #[inline(always)]
            fn compare_exchange(&self, old: u64, new: u64, success: Ordering, failure: Ordering) -> Result<u64, u64> {
                self.compare_exchange(old, new, success, failure)
            }

            #[inline(always)]
            fn fetch_add(&self, step: u64, order: Ordering) -> u64 {
                self.fetch_add(step, order)
            }
        }
    };
}
word!(AtomicU64);
#[cfg(test)]
word!(loom::sync::atomic::AtomicU64);

/// The overflow, which is a third place for a pair's copies.
pub(super) trait SharedSpill {
    fn entries(&self) -> usize;
    fn copies(&self, entry: Entry) -> u64;
    fn add(&self, entry: Entry) -> Result<()>;
    fn take(&self, entry: Entry) -> bool;
}

/// Shared buckets of 8, 16 or 32-bit slots, which never straddle a word.
pub(super) struct Shared<'a, W, O, const N: usize, const WIDTH: u32> {
    pub scheme: Fixed,
    pub words: &'a [W],
    /// A power of two of them.
    pub versions: &'a [W],
    pub overflow: &'a O,
}

impl<W: Word, O: SharedSpill, const N: usize, const WIDTH: u32> Shared<'_, W, O, N, WIDTH> {
    #[inline(always)]
    fn codec(&self) -> Codec<N, WIDTH, false> {
        Codec(self.scheme.packing())
    }

    /// Where an entry's bucket is, for prefetching.
    #[inline(always)]
    pub(super) fn address(&self, entry: Entry) -> *const u8 {
        self.words.as_ptr().wrapping_add((self.codec().bit(entry.bucket, 0) / 64) as usize).cast()
    }

    #[inline(always)]
    fn read(&self, bucket: u64) -> [u64; N] {
        let mut words = [0; N];
        for (index, word) in words.iter_mut().enumerate() {
            let bit = self.codec().bit(bucket, index);
            *word = u64::from_le(self.words[(bit / 64) as usize].load(Acquire)) >> (bit % 64);
        }
        words
    }

    /// Changes one of a bucket's slots from `old` to `new`, unless none is seen to hold `old`.
    #[inline(always)]
    fn replace(&self, bucket: u64, old: u64, new: u64) -> bool {
        loop {
            let found = self.codec().find(self.read(bucket), old);
            if !found.any {
                return false;
            }
            let bit = self.codec().bit(bucket, 0) + u64::from(found.position);
            let (word, shift) = (&self.words[(bit / 64) as usize], bit % 64);
            let seen = word.load(Acquire);
            let still_there = (u64::from_le(seen) >> shift) & ((1 << WIDTH) - 1) == old;
            if still_there
                && word.compare_exchange(seen, seen ^ ((old ^ new) << shift).to_le(), AcqRel, Acquire).is_ok()
            {
                return true;
            }
        }
    }

    #[inline(always)]
    fn version(&self, pair: [Entry; 2]) -> &W {
        // Both sides agree on the sum, whichever comes first.
        &self.versions[(pair[0].bucket + pair[1].bucket) as usize & (self.versions.len() - 1)]
    }

    /// Repeats `scan` until it succeeds, or fails while the version stays at what it was before.
    #[inline(always)]
    fn validated(version: &W, mut before: u64, scan: impl Fn() -> bool) -> bool {
        loop {
            let (found, after) = (scan(), version.load(Acquire));
            // One branch, which is all but always taken, whatever the answer.
            if found | (after == before) {
                return found;
            }
            before = after;
        }
    }

    #[inline(always)]
    pub(super) fn contains(&self, pair: [Entry; 2]) -> bool {
        let (version, codec) = (self.version(pair), self.codec());
        Self::validated(
            version,
            version.load(Acquire),
            #[inline(always)]
            || {
                let hits = codec.hits(self.read(pair[0].bucket), pair[0].value, false)
                    | codec.hits(self.read(pair[1].bucket), pair[1].value, false);
                if self.overflow.entries() > 0 { hits != 0 || self.overflow.copies(lower(pair)) > 0 } else { hits != 0 }
            },
        )
    }

    /// An upper bound on the copies, since an entry that is being moved counts twice.
    pub(super) fn count(&self, pair: [Entry; 2]) -> u64 {
        let homes = if pair[0] == pair[1] { &pair[..1] } else { &pair };
        loop {
            let before = self.version(pair).load(Acquire);
            let in_slots: u32 =
                homes.iter().map(|home| self.codec().find(self.read(home.bucket), home.value).count).sum();
            let count = self.overflow.copies(lower(pair)).saturating_add(in_slots.into());
            if self.version(pair).load(Acquire) == before {
                return count;
            }
        }
    }

    /// Clears one copy, and says whether there was one. A move wants the first bucket's copy, and
    /// a removal the overflow's, so that it drains.
    #[inline(always)]
    pub(super) fn take(&self, pair: [Entry; 2], overflow_first: bool) -> bool {
        let version = self.version(pair);
        Self::validated(
            version,
            version.fetch_add(1, AcqRel).wrapping_add(1),
            #[inline(always)]
            || {
                (overflow_first && self.overflow.take(lower(pair)))
                    || pair.iter().any(|home| self.replace(home.bucket, home.value, 0))
                    || (!overflow_first && self.overflow.take(lower(pair)))
            },
        )
    }

    /// Stores one copy.
    #[inline(always)]
    pub(super) fn place(&self, pair: [Entry; 2], eviction_limit: u32) -> Result<()> {
        let room = pair.map(|home| self.codec().find(self.read(home.bucket), 0).count);
        let emptier = core::hint::select_unpredictable(room[1] > room[0], pair[1].bucket, pair[0].bucket);
        if self.replace(emptier, 0, pair[0].value) { Ok(()) } else { self.place_crowded(pair, eviction_limit) }
    }

    #[inline(never)]
    fn place_crowded(&self, pair: [Entry; 2], eviction_limit: u32) -> Result<()> {
        let limit = search_limit(eviction_limit, self.scheme.buckets(), self.overflow.entries());
        // Another thread may take the slot that we free, so try a few times: the overflow slows every reader.
        for _ in 0..8 {
            if pair.iter().any(|home| self.replace(home.bucket, 0, home.value)) {
                return Ok(());
            }
            if self.overflow.copies(lower(pair)) > 0 || vacate(&mut &*self, pair, limit).is_none() {
                break;
            }
        }
        self.overflow.add(lower(pair))
    }
}

impl<W: Word, O: SharedSpill, const N: usize, const WIDTH: u32> Buckets for &Shared<'_, W, O, N, WIDTH> {
    #[inline(always)]
    fn values(&self, bucket: u64) -> [u64; SLOTS] {
        self.codec().values(self.read(bucket))
    }

    #[inline(always)]
    fn other(&self, entry: Entry) -> Entry {
        self.scheme.other(entry)
    }

    #[inline(always)]
    fn has_room(&self, bucket: u64) -> bool {
        self.codec().holds(self.read(bucket), 0, false)
    }

    /// The entry may have gone since the search saw it. One copy is made and one is cleared all the
    /// same, so the count stays right.
    fn shift(&mut self, from: Entry, to: Entry) -> bool {
        from.value == 0 || (self.replace(to.bucket, 0, to.value) && self.take([from, to], false))
    }
}
