//! The [fixed](super::fixed) cuckoo table, shared between threads by the [protocol].

#[cfg(test)]
mod model;
mod protocol;
mod writers;

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use protocol::{Shared, SharedSpill};
use writers::{Writers, Writing};

use super::fixed::Fixed;
use super::overflow::{Overflow, Spill};
use super::query::{each_bucket, each_pair, pair_at};
use super::{Cuckoo, Entry, Scheme};
use crate::batch::{Done, Hashes, Part};
use crate::kinds::{Counts, Lookup};
use crate::simd::{dispatch, prefetch, prefetch_to_write};
use crate::storage::{Buffer, SharedBuffer};
use crate::{BatchError, Error, Plan, Result};

/// Version counters: enough that writers seldom disturb a reader, and few enough to stay cached.
const STRIPES: u64 = 1024;

/// The table of [`ConcurrentCuckooFilter`](crate::ConcurrentCuckooFilter).
pub struct ConcurrentCuckoo {
    scheme: Fixed,
    plan: Plan,
    bytes: SharedBuffer,
    versions: SharedBuffer,
    overflow: SharedOverflow,
    marked: AtomicBool,
    writers: Writers,
}

struct SharedOverflow {
    /// Lets everyone skip the lock while the overflow is empty.
    entries: AtomicUsize,
    counts: RwLock<Overflow>,
    /// For its memory limit.
    plan: Plan,
}

// Nothing panics halfway through a change, so a poisoned lock still guards whole data.
fn read<T>(lock: &RwLock<T>) -> RwLockReadGuard<'_, T> {
    lock.read().unwrap_or_else(PoisonError::into_inner)
}

fn write<T>(lock: &RwLock<T>) -> RwLockWriteGuard<'_, T> {
    lock.write().unwrap_or_else(PoisonError::into_inner)
}

impl SharedOverflow {
    #[cold]
    fn edit<R>(&self, edit: impl FnOnce(&mut Overflow) -> R) -> R {
        let mut counts = write(&self.counts);
        let outcome = edit(&mut counts);
        self.entries.store(counts.len(), Release);
        outcome
    }

    #[cold]
    fn look_up(&self, entry: Entry) -> u64 {
        read(&self.counts).copies(entry)
    }
}

impl SharedSpill for SharedOverflow {
    #[inline(always)]
    fn entries(&self) -> usize {
        self.entries.load(Acquire)
    }

    #[inline(always)]
    fn copies(&self, entry: Entry) -> u64 {
        if self.entries() > 0 { self.look_up(entry) } else { 0 }
    }

    fn add(&self, entry: Entry) -> Result<()> {
        self.edit(|counts| counts.add_beside(&self.plan, entry, 1).map(drop))
    }

    #[inline(always)]
    fn take(&self, entry: Entry) -> bool {
        self.copies(entry) > 0
            && self.edit(|counts| {
                let held = counts.copies(entry) > 0;
                if held && counts.take(entry) {
                    counts.prune(entry);
                }
                held
            })
    }
}

/// Evaluates `$body` with the table's buckets at their width.
macro_rules! with_shared {
    ($table:expr, $shared:ident => $body:expr) => {
        match $table.scheme.packing().value_bits() {
            8 => with_shared!(@ $table.shared::<1, 8>(), $shared => $body),
            16 => with_shared!(@ $table.shared::<1, 16>(), $shared => $body),
            _ => with_shared!(@ $table.shared::<2, 32>(), $shared => $body),
        }
    };
    (@ $value:expr, $shared:ident => $body:expr) => {{
        let $shared = $value;
        $body
    }};
}

/// Runs `$visit` for the index and the entries of each key of a batch, until it fails.
macro_rules! each_shared {
    ($table:expr, $hashes:expr, $prefetch:path, |$shared:ident, $index:pat_param, $pair:ident| -> $outcome:ty $visit:block) => {
        with_shared!($table, $shared => dispatch!(_ => each_pair(
            $table.scheme,
            $hashes,
            // Lines that another core has written are far away, however small the table is.
            usize::MAX,
            #[inline(always)]
            |chunk, index| pair_at::<Fixed>(chunk, index).into_iter().for_each(|home| $prefetch($shared.address(home))),
            #[inline(always)]
            |$index, $pair| -> $outcome { $visit },
        )))
    };
}

impl ConcurrentCuckoo {
    pub(crate) const FINGERPRINT_BITS: [u32; 3] = [8, 16, 32];

    /// Checks that a table can be shared, and allocates what [`share`](Self::share) needs.
    pub(crate) fn versions_for(plain: &Cuckoo<Fixed>) -> Result<Buffer> {
        let packing = plain.scheme.packing();
        if packing.semi_sorted() || !Self::FINGERPRINT_BITS.contains(&packing.value_bits()) {
            return Err(Error::Unsupported("a concurrent cuckoo filter needs plain fingerprints of 8, 16 or 32 bits"));
        }
        Buffer::zeroed(8 * STRIPES.min(plain.scheme.buckets().next_power_of_two()))
    }

    pub(crate) fn share(plain: Cuckoo<Fixed>, versions: Buffer) -> Self {
        Self {
            scheme: plain.scheme,
            plan: plain.plan,
            versions: SharedBuffer::new(versions),
            bytes: SharedBuffer::new(plain.bytes),
            overflow: SharedOverflow {
                entries: AtomicUsize::new(plain.overflow.len()),
                counts: RwLock::new(plain.overflow),
                plan: plain.plan,
            },
            marked: AtomicBool::new(plain.counts.marked),
            writers: Writers::new(plain.plan.capacity, plain.counts.len),
        }
    }

    pub(crate) fn into_plain(self) -> Cuckoo<Fixed> {
        let overflow = self.overflow.counts.into_inner().unwrap_or_else(PoisonError::into_inner);
        recount(self.scheme, self.plan, self.bytes.into_inner(), overflow, self.marked.into_inner())
    }

    pub(crate) fn snapshot(&self) -> Result<Cuckoo<Fixed>> {
        let _alone = self.writers.alone();
        let overflow = Overflow::collect(read(&self.overflow.counts).iter())?;
        Ok(recount(self.scheme, self.plan, self.bytes.snapshot()?, overflow, self.marked.load(Relaxed)))
    }

    #[inline(always)]
    fn shared<const N: usize, const WIDTH: u32>(&self) -> Shared<'_, AtomicU64, SharedOverflow, N, WIDTH> {
        Shared {
            scheme: self.scheme,
            words: self.bytes.words(),
            versions: self.versions.words(),
            overflow: &self.overflow,
        }
    }

    #[inline(always)]
    fn pair(&self, hash: u64) -> [Entry; 2] {
        self.scheme.pair(self.scheme.locate(hash))
    }

    pub(crate) fn plan(&self) -> Plan {
        self.plan
    }

    pub(crate) fn len(&self) -> u64 {
        self.writers.len()
    }

    pub(crate) fn current_rate(&self) -> f64 {
        self.scheme.rate_at(self.len())
    }

    fn full(&self) -> Error {
        Error::Full { capacity: self.plan.capacity }
    }

    #[inline]
    pub(crate) fn insert(&self, hash: u64) -> Result<()> {
        let pair = self.pair(hash);
        // The buckets are on their way while the locks are taken.
        with_shared!(self, shared => pair.into_iter().for_each(|home| prefetch_to_write(shared.address(home))));
        self.insert_pair(&self.writers.enter(), pair)
    }

    #[inline]
    fn insert_pair(&self, writing: &Writing<'_>, pair: [Entry; 2]) -> Result<()> {
        let mut claim = writing.claim(1);
        if claim.unused == 0 {
            return Err(self.full());
        }
        with_shared!(self, shared => shared.place(pair, self.plan.eviction_limit)).map(|()| claim.unused = 0)
    }

    pub(crate) fn insert_many(&self, hashes: &dyn Hashes) -> Result<(), BatchError> {
        let writing = self.writers.enter();
        let mut claim = writing.claim(hashes.count());
        let claimed = claim.unused;
        each_shared!(self, &Part(hashes, 0..claimed), prefetch_to_write, |shared,
                                                                          index,
                                                                          pair|
         -> Result<(), BatchError> {
            shared.place(pair, self.plan.eviction_limit).map(|()| claim.unused -= 1).map_err(|cause| cause.after(index))
        })?;
        if claimed < hashes.count() { Err(self.full().after(claimed)) } else { Ok(()) }
    }

    /// Waits for other writers' removals, and stops them for good, before any key can be skipped.
    fn mark(&self) -> Writing<'_> {
        // A `clear` may come between marking and entering.
        loop {
            let writing = self.writers.enter();
            if self.marked.load(Relaxed) {
                return writing;
            }
            drop(writing);
            let _alone = self.writers.alone();
            self.marked.store(true, Relaxed);
        }
    }

    pub(crate) fn insert_if_absent(&self, hash: u64) -> Result<bool> {
        let (writing, pair) = (self.mark(), self.pair(hash));
        let present = with_shared!(self, shared => shared.contains(pair));
        if present { Ok(false) } else { self.insert_pair(&writing, pair).map(|()| true) }
    }

    pub(crate) fn first_seen(&self, hashes: &dyn Hashes, answers: &mut [bool]) -> Result<(), BatchError> {
        if hashes.count() == 0 {
            return Ok(());
        }
        let writing = self.mark();
        each_shared!(self, hashes, prefetch, |shared, index, pair| -> Result<(), BatchError> {
            answers[index] = !shared.contains(pair);
            if answers[index] { self.insert_pair(&writing, pair).map_err(|cause| cause.after(index)) } else { Ok(()) }
        })
    }

    fn begin_removal(&self) -> Result<Writing<'_>> {
        let writing = self.writers.enter();
        if self.marked.load(Relaxed) { Err(Error::RemovalUnsound) } else { Ok(writing) }
    }

    #[inline]
    pub(crate) fn remove(&self, hash: u64) -> Result<bool> {
        let writing = self.begin_removal()?;
        let removed = with_shared!(self, shared => shared.take(self.pair(hash), true));
        writing.release(removed.into());
        Ok(removed)
    }

    pub(crate) fn remove_many(&self, hashes: &dyn Hashes) -> Result<usize> {
        let writing = self.begin_removal()?;
        let mut freed = writing.claim(0);
        let Ok(()) = each_shared!(self, hashes, prefetch_to_write, |shared, _, pair| -> Done {
            freed.unused += usize::from(shared.take(pair, true));
            Ok(())
        });
        Ok(freed.unused)
    }

    pub(crate) fn count(&self, hash: u64) -> u64 {
        with_shared!(self, shared => shared.count(self.pair(hash)))
    }

    pub(crate) fn clear(&self) {
        let _alone = self.writers.alone();
        self.bytes.words().iter().for_each(|word| word.store(0, Release));
        self.overflow.edit(|counts| *counts = Overflow::default());
        self.writers.reset();
        self.marked.store(false, Relaxed);
    }
}

/// A plain table of these parts. Sharing does not track the entries, so they are counted afresh.
fn recount(scheme: Fixed, plan: Plan, bytes: Buffer, overflow: Overflow, marked: bool) -> Cuckoo<Fixed> {
    let mut occupied = 0;
    each_bucket(scheme, &bytes, |_, values| occupied += values.into_iter().filter(|&value| value != 0).count() as u64);
    let len = overflow.iter().map(|(_, copies)| copies).fold(occupied, u64::saturating_add);
    let counts = Counts { len, entries: occupied + overflow.len() as u64, marked };
    Cuckoo { scheme, bytes, overflow, counts, plan }
}

impl Lookup for ConcurrentCuckoo {
    #[inline]
    fn contains(&self, hash: u64) -> bool {
        with_shared!(self, shared => shared.contains(self.pair(hash)))
    }

    fn contains_many(&self, hashes: &dyn Hashes, answers: &mut [bool]) {
        let Ok(()) = each_shared!(self, hashes, prefetch, |shared, index, pair| -> Done {
            answers[index] = shared.contains(pair);
            Ok(())
        });
    }
}

impl core::fmt::Debug for ConcurrentCuckoo {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("ConcurrentCuckoo").field("plan", &self.plan).field("len", &self.len()).finish()
    }
}
