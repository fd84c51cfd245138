//! The [blocked](super::blocked) Bloom table with atomic lanes, for sharing between threads.
//!
//! Readers load the lanes and take no lock. Bits are only ever set, and a lane's history is the same
//! for every thread, so whoever learns that an insert has returned also sees its bits.
//!
//! A writer takes one of many small locks and stores the eight lanes plainly. That is one atomic
//! read-modify-write in place of eight, which is most of the cost of an insert.
//!
//! The guard needs the number of bits that are set, but one shared counter would pass its cache line
//! between cores on every insert. So an open lock holds the bits that were set under it, and hands
//! them on to the total only now and then.

use core::ops::Range;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::blocked::groups::{Group, Visit, each_group};
use super::blocked::{Blocked, depths, prefetch_block};
use super::fill::Fill;
use super::guard::{Guard, Watched};
use super::{Bits, Bloom, Layout, states};
use crate::batch::{self, Hashes, Part};
use crate::kinds::Lookup;
use crate::simd::{dispatch, prefetch_to_write};
use crate::storage::{Buffer, SharedBuffer};
use crate::{BatchError, Result};

type Plain = Bloom<Bits<Blocked, Buffer>>;

/// What a lock holds while it is taken.
const LOCKED: u64 = u64::MAX;

/// A guarded batch takes this part of the room at a time, so that this many threads cannot overshoot.
const RIVALS: u64 = 16;

/// The most locks. Blocks share them by their low bits.
const STRIPES: u64 = 1 << 13;

/// The table of [`AtomicBloomFilter`](crate::AtomicBloomFilter).
pub struct AtomicBloom {
    layout: Blocked,
    bytes: SharedBuffer,
    locks: SharedBuffer,
    total: Total,
    /// The guard of an empty table, which says how much room any fill leaves without taking a lock.
    roomy: Guard,
    /// The guard that judges keys near the limit, one at a time.
    careful: Mutex<Guard>,
}

/// The set bits that the locks have handed on. It has its cache line to itself.
#[repr(align(128))]
struct Total(AtomicU64);

/// The table's blocks and their locks, of which there is a power of two.
#[derive(Clone, Copy)]
struct Blocks<'a> {
    blocks: &'a [[AtomicU64; 8]],
    locks: &'a [AtomicU64],
    total: &'a AtomicU64,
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

    /// A lock holds fewer bits than this: a sixteenth of those in its blocks.
    #[inline(always)]
    fn most_held(self) -> u64 {
        (self.blocks.len() as u64 * (Blocked::UNIT_BITS / 16)) >> self.locks.len().trailing_zeros()
    }

    /// Replaces each lane of a block by the first thing that `change` makes of its number and value.
    /// The second is how many bits that gains, in two's complement. Returns their sum.
    #[inline(always)]
    fn edit(self, block: usize, change: impl Fn(usize, u64) -> (u64, u64)) -> u64 {
        let (lanes, lock) = (&self.blocks[block], self.lock(block));
        let (held, mut gained) = (once_open(|| lock.swap(LOCKED, Acquire)), 0u64);
        for (index, lane) in lanes.iter().enumerate() {
            let (changed, gain) = change(index, u64::from_le(lane.load(Relaxed)));
            lane.store(changed.to_le(), Relaxed);
            gained = gained.wrapping_add(gain);
        }
        // A loss that takes the count below zero wraps round, and is handed on as well.
        let mut held = held.wrapping_add(gained);
        if held >= self.most_held() {
            self.total.fetch_add(core::mem::take(&mut held), Relaxed);
        }
        lock.store(held, Release);
        gained
    }

    /// Replaces each lane of a block by what `change` makes of its number and value.
    fn replace(self, block: usize, change: impl Fn(usize, u64) -> u64) {
        self.edit(block, |index, lane| {
            let changed = change(index, lane);
            (changed, u64::from(changed.count_ones()).wrapping_sub(lane.count_ones().into()))
        });
    }

    /// The bits that are set, less any that a writer is handing on just now.
    fn bits_set(self) -> u64 {
        let total = self.total.load(Acquire);
        self.locks.iter().fold(total, |bits, lock| bits + once_open(|| lock.load(Acquire)))
    }

    /// A bound on the bits that are set, from one load.
    fn most_bits_set(self) -> u64 {
        self.total.load(Relaxed) + self.locks.len() as u64 * self.most_held()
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

    /// Sets the probes' bits, and counts those that were clear.
    #[inline(always)]
    fn set(self, probes: impl IntoIterator<Item = (usize, u64)>) -> u64 {
        let mut gained = 0;
        for (block, depths) in probes {
            gained += self.edit(
                block,
                #[inline(always)]
                |index, lane| {
                    let changed = lane | (1u64 << 63).wrapping_shr(depths.to_le_bytes()[index].into());
                    (changed, (changed != lane).into())
                },
            );
        }
        gained
    }
}

/// Repeats `look` until it finds a lock open, and returns what the lock held.
#[inline(always)]
fn once_open(look: impl Fn() -> u64) -> u64 {
    loop {
        match look() {
            // It is held for a few nanoseconds, so its holder has most likely been suspended.
            LOCKED => std::thread::yield_now(),
            held => return held,
        }
    }
}

/// Asks about each key, or sets it if `SET`, and passes on its index and the result.
struct Each<'a, F, const SET: bool>(Blocks<'a>, F);

impl<F: FnMut(usize, bool), const SET: bool> Visit for Each<'_, F, SET> {
    #[inline(always)]
    fn visit<const P: usize>(&mut self, keys: Range<usize>, group: &Group<P>) {
        for (key, index) in keys.enumerate() {
            let probes = group.probes(key);
            (self.1)(index, if SET { self.0.set(probes) > 0 } else { self.0.passes(probes) });
        }
    }
}

impl AtomicBloom {
    /// Allocates what [`share`](Self::share) needs.
    pub(crate) fn locks_for(plain: &Plain) -> Result<Buffer> {
        Buffer::zeroed(8 * STRIPES.min((plain.layout().units() / 4).next_power_of_two()))
    }

    pub(crate) fn share(Plain { cells, mut guard }: Plain, locks: Buffer) -> Self {
        let (layout, bits_set) = (cells.layout, guard.recount(&cells));
        let mut roomy = guard;
        roomy.observe(layout, 0);
        let (bytes, locks) = (SharedBuffer::new(cells.bytes), SharedBuffer::new(locks));
        Self { layout, bytes, locks, total: Total(bits_set.into()), roomy, careful: Mutex::new(guard) }
    }

    pub(crate) fn into_plain(self) -> Plain {
        let guard = *self.guard();
        Bloom { cells: Bits { layout: self.layout, bytes: self.bytes.into_inner() }, guard }
    }

    pub(crate) fn snapshot(&self) -> Result<Plain> {
        let (cells, mut guard) = (Bits { layout: self.layout, bytes: self.bytes.snapshot()? }, *self.guard());
        // Writers may have gone on while it was copied.
        guard.forget();
        Ok(Bloom { cells, guard })
    }

    pub(crate) fn plan(&self) -> crate::Plan {
        crate::Plan::of(self.layout.geometry(), self.roomy.promise().capacity, self.roomy.promise().rate)
    }

    /// The careful guard, brought up to date.
    fn guard(&self) -> MutexGuard<'_, Guard> {
        let mut guard = self.careful.lock().unwrap_or_else(PoisonError::into_inner);
        guard.observe(self.layout, self.blocks().bits_set());
        guard
    }

    #[inline(always)]
    fn blocks(&self) -> Blocks<'_> {
        Blocks { blocks: self.bytes.words().as_chunks().0, locks: self.locks.words(), total: &self.total.0 }
    }

    #[inline(always)]
    fn probes(&self, hash: u64) -> impl Iterator<Item = (usize, u64)> {
        states(self.layout, hash).map(|state| (self.layout.block(state), depths(state)))
    }

    #[inline]
    pub(crate) fn insert(&self, hash: u64) -> bool {
        // The block is on its way while the lock is fetched.
        self.probes(hash).for_each(|(block, _)| self.blocks().prefetch_to_edit(block));
        self.blocks().set(self.probes(hash)) > 0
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

    /// How many keys one call may add before it looks again.
    fn share_of_room(&self) -> u64 {
        let share = |bits_set| self.roomy.room_above(self.layout, bits_set) / RIVALS;
        match share(self.blocks().most_bits_set()) {
            0 => share(self.blocks().bits_set()),
            share => share,
        }
    }

    /// Inserts the keys in order, until one is new and there is no room. If there are `answers`, they
    /// say which keys were new.
    pub(crate) fn try_insert_many(&self, hashes: &dyn Hashes, answers: &mut [bool]) -> Result<(), BatchError> {
        let mut answer = |index, new| answers.get_mut(index).into_iter().for_each(|answer| *answer = new);
        let (mut done, mut share) = (0, 0);
        while done < hashes.count() {
            share = if share == 0 { self.share_of_room() } else { share };
            if share == 0 {
                break;
            }
            let part = Part(hashes, done..done + share.min((hashes.count() - done) as u64) as usize);
            self.insert_many(&part, |index, new| {
                share -= u64::from(new);
                answer(done + index, new);
            });
            done = part.1.end;
        }
        batch::try_each(
            &Part(hashes, done..hashes.count()),
            usize::MAX,
            |hash| self.layout.prefetch(self.bytes.words().as_ptr().cast(), hash),
            |index, hash| {
                let new = self.insert_near_limit(hash).map_err(|cause| cause.after(done + index))?;
                answer(done + index, new);
                Ok(())
            },
        )
    }

    fn insert_near_limit(&self, hash: u64) -> Result<bool> {
        if self.contains(hash) {
            return Ok(false);
        }
        let mut guard = self.guard();
        // A rival may have added this very key while we waited.
        guard.admit(self, self.layout.cells_of(hash)).or_else(|full| self.contains(hash).then_some(()).ok_or(full))?;
        let gained = self.blocks().set(self.probes(hash));
        guard.count_set(self.layout, gained);
        Ok(gained > 0)
    }

    fn each_hash(&self, hashes: &dyn Hashes, visit: impl FnMut(usize, u64)) {
        batch::each(hashes, usize::MAX, |hash| self.layout.prefetch(self.bytes.words().as_ptr().cast(), hash), visit);
    }

    pub(crate) fn clear(&self) {
        (0..self.blocks().blocks.len()).for_each(|block| self.blocks().replace(block, |_, _| 0));
    }

    /// Replaces each lane by what `with` makes of it and the same lane of `other`.
    pub(crate) fn combine(&self, other: &Self, with: impl Fn(u64, u64) -> u64) -> Result<()> {
        self.layout.check_same(other.layout)?;
        for (block, theirs) in other.blocks().blocks.iter().enumerate() {
            self.blocks().replace(block, |index, lane| with(lane, u64::from_le(theirs[index].load(Relaxed))));
        }
        Ok(())
    }

    pub(crate) fn estimated_keys(&self) -> f64 {
        self.layout.keys_that_set(self.blocks().bits_set())
    }

    pub(crate) fn current_rate(&self) -> f64 {
        self.layout.rate_of(self.words())
    }
}

impl Watched for AtomicBloom {
    fn fill(&self) -> impl Fill {
        self.layout
    }

    fn words(&self) -> impl Iterator<Item = u64> {
        self.bytes.words().iter().map(|lane| u64::from_le(lane.load(Relaxed)))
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
