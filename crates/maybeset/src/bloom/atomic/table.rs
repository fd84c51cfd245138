//! The blocked Bloom table that threads share, under its overfill guard.

use core::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::blocks::{Blocks, Each};
use super::tally::Tally;
use crate::bloom::blocked::{Block, Blocked, Line};
use crate::bloom::fill::{Fill, count_ones};
use crate::bloom::guard::{Guard, Watched};
use crate::bloom::{Bits, BitsHeader, Bloom, Layout, states};
use crate::container::native::Stored;
use crate::container::{Sink, Source};
use crate::error::{BatchError, Result};
use crate::key::Hashing;
use crate::raw::{Buffer, Hashes, Part, SharedBuffer, batch};
use crate::sizing::{KindInfo, Plan};
use crate::traits::table::{Allocated, Inner, Loaded, Lookup, Mergeable, Saved, Table};

type Plain = Bloom<Bits<Blocked, Buffer>>;

/// A guarded batch takes this part of the room at a time, so that this many threads can run together.
const RIVALS: u64 = 16;
/// And it takes no more than this part of the capacity. A thread can be suspended with its share unused
/// while others fill the table, so this bounds how far it then passes the limit: by about 1% of the rate.
const SHARES: u64 = 1024;

/// The most locks: 64 KiB of them, so that they stay cached. Blocks share them by their low bits.
const STRIPES: u64 = 1 << 13;

/// The table of [`AtomicBloomFilter`](crate::AtomicBloomFilter).
pub struct AtomicBloom {
    layout: Blocked,
    bytes: SharedBuffer,
    locks: SharedBuffer,
    tally: Tally,
    /// The guard of an empty table, which says how much room any fill leaves without taking a lock.
    roomy: Guard,
    /// The guard that judges keys near the limit, one at a time.
    careful: Mutex<Guard>,
}

impl AtomicBloom {
    /// Allocates what [`share`](Self::share) needs.
    pub(crate) fn locks_for(plain: &Plain) -> Result<Buffer> {
        Buffer::zeroed(8 * STRIPES.min((plain.layout().units() / 4).next_power_of_two()))
    }

    #[inline]
    pub(crate) fn share(Plain { cells, guard }: Plain, locks: Buffer) -> Self {
        let (layout, mut roomy) = (cells.layout, guard);
        roomy.observe(layout, 0);
        let (bytes, locks) = (SharedBuffer::new(cells.bytes), SharedBuffer::new(locks));
        Self { layout, bytes, locks, tally: Tally::new(layout.cells()), roomy, careful: Mutex::new(guard) }
    }

    pub(crate) fn into_plain(self) -> Plain {
        let guard = self.plain_guard();
        Bloom { cells: Bits { layout: self.layout, bytes: self.bytes.into_inner() }, guard }
    }

    pub(crate) fn snapshot(&self) -> Result<Plain> {
        Ok(Bloom { cells: Bits { layout: self.layout, bytes: self.bytes.snapshot()? }, guard: self.plain_guard() })
    }

    /// The guard for a plain copy, which counts its own table.
    fn plain_guard(&self) -> Guard {
        let mut guard = self.roomy;
        guard.forget();
        guard
    }

    fn started_tally(&self) -> &Tally {
        self.tally.start(|| count_ones(self.words()))
    }

    /// The careful guard, brought up to date.
    fn guard(&self) -> MutexGuard<'_, Guard> {
        let mut guard = self.careful.lock().unwrap_or_else(PoisonError::into_inner);
        guard.observe(self.layout, self.started_tally().bits_set());
        guard
    }

    #[inline(always)]
    fn blocks(&self) -> Blocks<'_> {
        Blocks { blocks: self.bytes.words().as_chunks().0, locks: self.locks.words() }
    }

    #[inline(always)]
    fn probes(&self, hash: u64) -> impl Iterator<Item = (usize, u64)> {
        states(self.layout, hash).map(|state| (self.layout.block(state), Line::shifts(state)))
    }

    #[inline]
    pub(crate) fn insert(&self, hash: u64) -> bool {
        // The block is on its way while the lock is fetched.
        self.probes(hash).for_each(|(block, _)| self.blocks().prefetch_to_edit(block));
        if self.tally.is_kept() { self.set(hash) > 0 } else { self.blocks().set::<false>(self.probes(hash)) != 0 }
    }

    /// Sets a key's bits, and counts those that were clear.
    #[inline(never)]
    fn set(&self, hash: u64) -> u64 {
        let gained = self.blocks().set::<true>(self.probes(hash));
        self.tally.gain(gained);
        gained
    }

    /// Replaces each lane of a block by what `change` makes of its number and value.
    fn replace(&self, block: usize, change: impl Fn(usize, u64) -> u64) {
        let mut gained = 0u64;
        self.blocks().edit(block, |index, lane| {
            let changed = change(index, lane);
            gained = gained.wrapping_add(changed.count_ones().into()).wrapping_sub(lane.count_ones().into());
            changed
        });
        self.tally.change(gained);
    }

    /// Inserts the keys in order, and tells `answer` whether each was new.
    #[inline(always)]
    pub(crate) fn insert_many(&self, hashes: &dyn Hashes, answer: impl FnMut(usize, bool)) {
        // Lines that another core has written are far away, however small the table is.
        if let Err(Each(.., mut answer)) =
            self.layout.each_group(hashes, usize::MAX, Each::<_, true>(self.blocks(), &self.tally, answer))
        {
            self.each_hash(hashes, |index, hash| answer(index, self.insert(hash)));
        }
    }

    /// How many keys one call may add before it looks again.
    pub(crate) fn share_of_room(&self) -> u64 {
        let most = self.roomy.promise().capacity / SHARES + 1;
        let share = |bits_set| most.min(self.roomy.room_above(self.layout, bits_set) / RIVALS);
        match share(self.started_tally().most_bits_set()) {
            0 => share(self.tally.bits_set()),
            share => share,
        }
    }

    /// Inserts the keys in order, until one is new and there is no room. If there are `answers`, they
    /// say which keys were new.
    #[inline]
    pub(crate) fn guarded_insert_many(&self, hashes: &dyn Hashes, answers: &mut [bool]) -> Result<(), BatchError> {
        let mut answer = |index, new| answers.get_mut(index).into_iter().for_each(|answer| *answer = new);
        let (mut done, mut share, mut renew_at) = (0, 0, 0);
        while done < hashes.count() {
            // Repeats use none of the share. Renewing it at half keeps the parts long.
            if share <= renew_at {
                share = self.share_of_room();
                renew_at = share / 2;
            }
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

    /// Inserts a key unless it is new and there is no room, and says whether it was new.
    #[inline]
    pub(crate) fn guarded_insert(&self, hash: u64) -> Result<bool> {
        if self.contains(hash) {
            return Ok(false);
        }
        if self.share_of_room() > 0 { Ok(self.insert(hash)) } else { self.insert_near_limit(hash) }
    }

    #[inline]
    fn insert_near_limit(&self, hash: u64) -> Result<bool> {
        if self.contains(hash) {
            return Ok(false);
        }
        let mut guard = self.guard();
        // A rival may have added this very key while we waited.
        guard.admit(self, self.layout.cells_of(hash)).or_else(|full| self.contains(hash).then_some(()).ok_or(full))?;
        let gained = self.set(hash);
        guard.count_set(self.layout, gained);
        Ok(gained > 0)
    }

    fn each_hash(&self, hashes: &dyn Hashes, visit: impl FnMut(usize, u64)) {
        batch::each(hashes, usize::MAX, |hash| self.layout.prefetch(self.bytes.words().as_ptr().cast(), hash), visit);
    }

    pub(crate) fn erase(&self) {
        let _held = self.tally.hold_start();
        (0..self.blocks().blocks.len()).for_each(|block| self.replace(block, |_, _| 0));
    }

    /// Replaces each lane by what `with` makes of it and the same lane of `other`.
    pub(crate) fn combine(&self, other: &Self, with: impl Fn(u64, u64) -> u64) -> Result<()> {
        self.layout.check_same(other.layout)?;
        let _held = self.tally.hold_start();
        for (block, theirs) in other.blocks().blocks.iter().enumerate() {
            self.replace(block, |index, lane| with(lane, u64::from_le(theirs[index].load(Relaxed))));
        }
        Ok(())
    }
}

impl Table for AtomicBloom {
    fn plan(&self) -> Plan {
        self.layout.plan(self.roomy.promise())
    }

    fn memory(&self) -> usize {
        self.bytes.len() + self.locks.len()
    }

    fn estimated_keys(&self) -> f64 {
        self.layout.keys_that_set(count_ones(self.words()))
    }

    #[inline]
    fn current_rate(&self) -> f64 {
        self.layout.rate_of(self.words())
    }

    fn room(&mut self) -> u64 {
        self.share_of_room()
    }

    fn clear(&mut self) {
        self.erase();
    }

    #[inline]
    fn try_insert(&mut self, hash: u64) -> Result<()> {
        self.guarded_insert(hash).map(drop)
    }

    #[inline]
    fn try_insert_many(&mut self, hashes: &dyn Hashes) -> Result<(), BatchError> {
        self.guarded_insert_many(hashes, &mut [])
    }

    #[inline]
    fn insert_if_absent(&mut self, hash: u64) -> Result<bool> {
        self.guarded_insert(hash)
    }

    #[inline]
    fn first_seen(&mut self, hashes: &dyn Hashes, answers: &mut [bool]) -> Result<(), BatchError> {
        self.guarded_insert_many(hashes, answers)
    }
}

impl Mergeable for AtomicBloom {
    #[inline]
    fn try_merge(&mut self, other: &Self) -> Result<()> {
        self.layout.check_same(other.layout)?;
        let (ours, theirs) = (*self.guard(), *other.guard());
        *self.guard() = ours.united(self, other, &theirs)?;
        self.combine(other, |ours, theirs| ours | theirs)
    }
}

impl Saved for AtomicBloom {
    fn file_len(&self) -> u64 {
        BitsHeader { layout: self.layout, promise: self.roomy.promise() }.file_len()
    }

    #[inline]
    fn write(&self, hashing: Hashing, sink: Sink<'_>) -> Result<()> {
        self.snapshot()?.write(hashing, sink)
    }
}

impl Loaded for AtomicBloom {
    const KIND: &'static KindInfo = Blocked::KIND;

    #[inline]
    fn read(source: &mut Source<'_>) -> Result<Inner<Self>> {
        let plain = Plain::read(source)?;
        Self::locks_for(&plain.table).map(|locks| plain.map(|table| Self::share(table, locks)))
    }
}

impl Allocated for AtomicBloom {
    #[inline]
    fn empty(plan: Plan) -> Result<Self> {
        let plain = Plain::empty(plan)?;
        Self::locks_for(&plain).map(|locks| Self::share(plain, locks))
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

    #[inline]
    fn contains_many(&self, hashes: &dyn Hashes, answers: &mut [bool]) {
        let visitor = Each::<_, false>(self.blocks(), &self.tally, |index, found| answers[index] = found);
        if let Err(Each(.., mut answer)) = self.layout.each_group(hashes, self.bytes.len(), visitor) {
            self.each_hash(hashes, |index, hash| answer(index, self.contains(hash)));
        }
    }
}

impl core::fmt::Debug for AtomicBloom {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        self.plan().fmt(f)
    }
}
