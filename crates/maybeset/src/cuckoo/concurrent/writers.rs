//! What writers agree on besides the slots: how many keys are held, and whether one of them needs
//! the table to itself.
//!
//! One counter and one lock would pass a cache line between cores on every call. So each thread
//! uses one of several shards, each with its own lock and a small quota of places reserved ahead.

use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

// Nothing panics halfway through a change, so a poisoned lock still guards whole data.
pub(super) fn read<T>(lock: &RwLock<T>) -> RwLockReadGuard<'_, T> {
    lock.read().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn write<T>(lock: &RwLock<T>) -> RwLockWriteGuard<'_, T> {
    lock.write().unwrap_or_else(PoisonError::into_inner)
}

/// Enough that threads seldom share one, and few enough that locking them all is quick.
const SHARDS: usize = 16;
/// The most places that a shard reserves at once. The total's lock is then taken once in so many inserts.
const MOST_QUOTA: u64 = 1024;
/// What a shard holds once its places have been recalled. Freed places then go to the total.
const CLOSED: u64 = u64::MAX;

pub(super) struct Writers {
    capacity: u64,
    /// The total: places that hold a key, are promised to one, or are in a shard's quota.
    taken: Mutex<u64>,
    shards: [Shard; SHARDS],
}

#[repr(align(128))]
struct Shard {
    gate: RwLock<()>,
    quota: AtomicU64,
}

/// A thread's right to write while others do. It keeps out only whoever needs the table alone.
pub(super) struct Writing<'a> {
    writers: &'a Writers,
    quota: &'a AtomicU64,
    _gate: RwLockReadGuard<'a, ()>,
}

/// Places promised to keys. Those left unused go back, even if a key's hash panics.
pub(super) struct Claim<'a> {
    writing: &'a Writing<'a>,
    pub unused: usize,
}

impl Drop for Claim<'_> {
    #[inline]
    fn drop(&mut self) {
        if self.unused > 0 {
            self.writing.release(self.unused);
        }
    }
}

impl Writers {
    pub(super) fn new(capacity: u64, len: u64) -> Self {
        let shards = core::array::from_fn(|_| Shard { gate: RwLock::new(()), quota: AtomicU64::new(CLOSED) });
        Self { capacity, taken: Mutex::new(len), shards }
    }

    #[inline]
    pub(super) fn enter(&self) -> Writing<'_> {
        let shard = &self.shards[crate::raw::thread_number() % SHARDS];
        Writing { writers: self, quota: &shard.quota, _gate: read(&shard.gate) }
    }

    /// Waits for the writes under way and holds off new ones, so that the caller never sees half a move.
    pub(super) fn alone(&self) -> [RwLockWriteGuard<'_, ()>; SHARDS] {
        self.shards.each_ref().map(|shard| write(&shard.gate))
    }

    /// Keys held, and keys that have been promised a place.
    pub(super) fn len(&self) -> u64 {
        let mut taken = self.total();
        self.recall_quotas(&mut taken);
        *taken
    }

    /// Frees every place. The caller must be [`alone`](Self::alone).
    pub(super) fn reset(&self) {
        let mut taken = self.total();
        self.recall_quotas(&mut taken);
        *taken = 0;
    }

    fn total(&self) -> MutexGuard<'_, u64> {
        self.taken.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Closes every shard, which makes the total exact for as long as it stays locked.
    fn recall_quotas(&self, taken: &mut u64) {
        for shard in self.shards.iter().filter(|shard| shard.quota.load(Relaxed) != CLOSED) {
            *taken = taken.saturating_sub(shard.quota.swap(CLOSED, Relaxed));
        }
    }
}

impl Writing<'_> {
    /// Claims places for up to `wanted` keys. Fewer means that the table is full.
    #[inline]
    pub(super) fn claim(&self, wanted: usize) -> Claim<'_> {
        let from_quota = self.change_quota(|places| places.checked_sub(wanted as u64));
        Claim { writing: self, unused: if from_quota { wanted } else { self.claim_anew(wanted) } }
    }

    #[cold]
    fn claim_anew(&self, wanted: usize) -> usize {
        let (capacity, mut taken) = (self.writers.capacity, self.writers.total());
        if capacity.saturating_sub(*taken) < wanted as u64 {
            self.writers.recall_quotas(&mut taken);
        }
        let granted = capacity.saturating_sub(*taken).min(wanted as u64);
        *taken += granted;
        let ahead = (capacity.saturating_sub(*taken) / (2 * SHARDS as u64)).min(MOST_QUOTA);
        if ahead > 0 {
            *taken += ahead;
            // Only the holder of the total's lock opens or closes a shard.
            if !self.change_quota(|places| Some(places + ahead)) {
                self.quota.store(ahead, Relaxed);
            }
        }
        granted as usize
    }

    /// Gives back the places of keys that were removed, or did not go in.
    #[inline]
    pub(super) fn release(&self, places: usize) {
        let places = places as u64;
        // A shard with too large a quota would keep making the others recall it.
        if !self.change_quota(|held| Some(held + places).filter(|&held| held <= 2 * MOST_QUOTA)) {
            self.release_anew(places);
        }
    }

    #[cold]
    fn release_anew(&self, places: u64) {
        let mut taken = self.writers.total();
        let spare = self.quota.swap(CLOSED, Relaxed);
        *taken = taken.saturating_sub(places + if spare == CLOSED { 0 } else { spare });
        // A damaged file can hold more than its capacity, and what is freed then is no room.
        if *taken <= self.writers.capacity {
            self.quota.store(0, Relaxed);
        }
    }

    /// Changes the quota, unless the shard is closed or `change` declines.
    #[inline]
    fn change_quota(&self, change: impl Fn(u64) -> Option<u64>) -> bool {
        self.quota.fetch_update(Relaxed, Relaxed, |places| if places == CLOSED { None } else { change(places) }).is_ok()
    }
}
