//! The [fixed](super::fixed) cuckoo table, shared between threads by the [protocol].

#[cfg(test)]
mod model;
mod protocol;

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use protocol::{Shared, SharedSpill};

use super::fixed::Fixed;
use super::overflow::{Overflow, Spill};
use super::query::{each_bucket, each_pair, prefetcher};
use super::{Cuckoo, Entry, Scheme};
use crate::batch::{Done, Hashes, Part};
use crate::kinds::{Counts, Lookup};
use crate::simd::dispatch;
use crate::storage::{Buffer, SharedBuffer};
use crate::{BatchError, Error, Plan, Result};

/// Version counters: enough that writers seldom disturb a reader, and few enough to stay cached.
const STRIPES: usize = 1024;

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

/// What every write touches, on a cache line that readers never load.
#[repr(align(128))]
struct Writers {
    /// Inserts and removals share it. Clearing and copying take it whole, so they never see half a move.
    gate: RwLock<()>,
    /// Keys held, and keys that have been promised a place.
    len: AtomicU64,
}

struct SharedOverflow {
    /// Lets everyone skip the lock while the overflow is empty.
    in_use: AtomicBool,
    counts: RwLock<Overflow>,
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
        self.in_use.store(!counts.is_empty(), Release);
        outcome
    }

    #[cold]
    fn look_up(&self, entry: Entry) -> u64 {
        read(&self.counts).copies(entry)
    }
}

impl SharedSpill for SharedOverflow {
    #[inline(always)]
    fn in_use(&self) -> bool {
        self.in_use.load(Acquire)
    }

    #[inline(always)]
    fn copies(&self, entry: Entry) -> u64 {
        if self.in_use() { self.look_up(entry) } else { 0 }
    }

    fn add(&self, entry: Entry) -> Result<()> {
        self.edit(|counts| counts.add(entry, 1).map(drop))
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
    ($table:expr, $hashes:expr, |$shared:ident, $index:pat_param, $pair:ident| -> $outcome:ty $visit:block) => {
        with_shared!($table, $shared => dispatch!(_ => each_pair(
            $table.scheme,
            $hashes,
            prefetcher($shared.codec(), $shared.words.as_ptr().cast()),
            #[inline(always)]
            |$index, $pair| -> $outcome { $visit },
        )))
    };
}

impl ConcurrentCuckoo {
    pub(crate) const FINGERPRINT_BITS: [u32; 3] = [8, 16, 32];

    pub(crate) fn share(plain: Cuckoo<Fixed>) -> Result<Self> {
        let packing = plain.scheme.packing();
        if packing.semi_sorted() || !Self::FINGERPRINT_BITS.contains(&packing.value_bits()) {
            return Err(Error::Unsupported("a concurrent cuckoo filter needs plain fingerprints of 8, 16 or 32 bits"));
        }
        let stripes = STRIPES.min(plain.scheme.buckets().next_power_of_two() as usize);
        Ok(Self {
            scheme: plain.scheme,
            plan: plain.plan,
            versions: SharedBuffer::new(Buffer::zeroed(stripes as u64 * 8)?),
            bytes: SharedBuffer::new(plain.bytes),
            overflow: SharedOverflow {
                in_use: AtomicBool::new(!plain.overflow.is_empty()),
                counts: RwLock::new(plain.overflow),
            },
            marked: AtomicBool::new(plain.counts.marked),
            writers: Writers { gate: RwLock::new(()), len: AtomicU64::new(plain.counts.len) },
        })
    }

    pub(crate) fn into_plain(self) -> Cuckoo<Fixed> {
        let overflow = self.overflow.counts.into_inner().unwrap_or_else(PoisonError::into_inner);
        recount(self.scheme, self.plan, self.bytes.into_inner(), overflow, self.marked.into_inner())
    }

    pub(crate) fn snapshot(&self) -> Result<Cuckoo<Fixed>> {
        let _alone = write(&self.writers.gate);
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
        self.writers.len.load(Relaxed)
    }

    pub(crate) fn current_rate(&self) -> f64 {
        self.scheme.rate_at(self.len())
    }

    /// Claims places for up to `wanted` keys, and returns how many it got.
    #[inline]
    fn claim(&self, wanted: usize) -> usize {
        let granted = |len: u64| self.plan.capacity.saturating_sub(len).min(wanted as u64);
        let (Ok(before) | Err(before)) =
            self.writers.len.fetch_update(Relaxed, Relaxed, |len| Some(len + granted(len)));
        granted(before) as usize
    }

    #[inline]
    fn release(&self, places: usize) {
        _ = self.writers.len.fetch_update(Relaxed, Relaxed, |len| Some(len.saturating_sub(places as u64)));
    }

    fn full(&self) -> Error {
        Error::Full { capacity: self.plan.capacity }
    }

    #[inline]
    pub(crate) fn insert(&self, hash: u64) -> Result<()> {
        let _writing = read(&self.writers.gate);
        self.insert_pair(self.pair(hash))
    }

    #[inline]
    fn insert_pair(&self, pair: [Entry; 2]) -> Result<()> {
        if self.claim(1) == 0 {
            return Err(self.full());
        }
        with_shared!(self, shared => shared.place(pair, self.plan.eviction_limit)).inspect_err(|_| self.release(1))
    }

    pub(crate) fn insert_many(&self, hashes: &dyn Hashes) -> Result<(), BatchError> {
        let _writing = read(&self.writers.gate);
        let claimed = self.claim(hashes.count());
        each_shared!(self, &Part(hashes, 0..claimed), |shared, index, pair| -> Result<(), BatchError> {
            shared.place(pair, self.plan.eviction_limit).map_err(|cause| cause.after(index))
        })
        .inspect_err(|stop| self.release(claimed - stop.inserted))?;
        if claimed < hashes.count() { Err(self.full().after(claimed)) } else { Ok(()) }
    }

    /// Holds off other writers' removals, and stops them for good, before any key can be skipped.
    fn mark(&self) -> RwLockReadGuard<'_, ()> {
        let writing = read(&self.writers.gate);
        if self.marked.load(Relaxed) {
            return writing;
        }
        drop(writing);
        let alone = write(&self.writers.gate);
        self.marked.store(true, Relaxed);
        RwLockWriteGuard::downgrade(alone)
    }

    pub(crate) fn insert_if_absent(&self, hash: u64) -> Result<bool> {
        let _writing = self.mark();
        if self.contains(hash) { Ok(false) } else { self.insert_pair(self.pair(hash)).map(|()| true) }
    }

    pub(crate) fn first_seen(&self, hashes: &dyn Hashes, answers: &mut [bool]) -> Result<(), BatchError> {
        let _writing = (hashes.count() > 0).then(|| self.mark());
        each_shared!(self, hashes, |shared, index, pair| -> Result<(), BatchError> {
            answers[index] = !shared.contains(pair);
            if answers[index] { self.insert_pair(pair).map_err(|cause| cause.after(index)) } else { Ok(()) }
        })
    }

    fn begin_removal(&self) -> Result<RwLockReadGuard<'_, ()>> {
        let writing = read(&self.writers.gate);
        if self.marked.load(Relaxed) { Err(Error::RemovalUnsound) } else { Ok(writing) }
    }

    #[inline]
    pub(crate) fn remove(&self, hash: u64) -> Result<bool> {
        let _writing = self.begin_removal()?;
        let removed = with_shared!(self, shared => shared.take(self.pair(hash), true));
        self.release(removed.into());
        Ok(removed)
    }

    pub(crate) fn remove_many(&self, hashes: &dyn Hashes) -> Result<usize> {
        let (_writing, mut removed) = (self.begin_removal()?, 0);
        let Ok(()) = each_shared!(self, hashes, |shared, _, pair| -> Done {
            removed += usize::from(shared.take(pair, true));
            Ok(())
        });
        self.release(removed);
        Ok(removed)
    }

    pub(crate) fn count(&self, hash: u64) -> u64 {
        with_shared!(self, shared => shared.count(self.pair(hash)))
    }

    pub(crate) fn clear(&self) {
        let _alone = write(&self.writers.gate);
        self.bytes.words().iter().for_each(|word| word.store(0, Release));
        self.overflow.edit(|counts| *counts = Overflow::default());
        self.writers.len.store(0, Relaxed);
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
        let Ok(()) = each_shared!(self, hashes, |shared, index, pair| -> Done {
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
