//! What writers agree on besides the slots: how many keys are held, and whether one of them needs
//! the table to itself.
//!
//! One counter and one lock would pass a cache line between cores on every call. So each thread
//! works at a desk with a lock of its own, which holds a few places in hand.

use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use super::{read, write};

const DESKS: usize = 16;
/// The most places that a desk takes ahead of need on one visit to the ledger.
const HANDFUL: u64 = 1024;
/// What a desk holds once its places have been called in. Freed places then go to the ledger.
const CLOSED: u64 = u64::MAX;

pub(super) struct Writers {
    capacity: u64,
    /// The ledger: places that hold a key, are promised to one, or are in a desk's hand.
    taken: Mutex<u64>,
    desks: [Desk; DESKS],
}

#[repr(align(128))]
struct Desk {
    gate: RwLock<()>,
    in_hand: AtomicU64,
}

/// Leave to write, beside other threads.
pub(super) struct Writing<'a> {
    writers: &'a Writers,
    in_hand: &'a AtomicU64,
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
        let desks = core::array::from_fn(|_| Desk { gate: RwLock::new(()), in_hand: AtomicU64::new(CLOSED) });
        Self { capacity, taken: Mutex::new(len), desks }
    }

    #[inline]
    pub(super) fn enter(&self) -> Writing<'_> {
        static THREADS: AtomicUsize = AtomicUsize::new(0);
        std::thread_local!(static DESK: usize = THREADS.fetch_add(1, Relaxed));
        let desk = &self.desks[DESK.with(|&desk| desk) % DESKS];
        Writing { writers: self, in_hand: &desk.in_hand, _gate: read(&desk.gate) }
    }

    /// Waits for the writes under way and holds off new ones, so that the caller never sees half a move.
    pub(super) fn alone(&self) -> [RwLockWriteGuard<'_, ()>; DESKS] {
        self.desks.each_ref().map(|desk| write(&desk.gate))
    }

    /// Keys held, and keys that have been promised a place.
    pub(super) fn len(&self) -> u64 {
        let mut taken = self.ledger();
        self.call_in(&mut taken);
        *taken
    }

    /// Frees every place. The caller must be [`alone`](Self::alone).
    pub(super) fn reset(&self) {
        let mut taken = self.ledger();
        self.call_in(&mut taken);
        *taken = 0;
    }

    fn ledger(&self) -> MutexGuard<'_, u64> {
        self.taken.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Closes every desk, which makes the ledger exact for as long as it stays locked.
    fn call_in(&self, taken: &mut u64) {
        for desk in self.desks.iter().filter(|desk| desk.in_hand.load(Relaxed) != CLOSED) {
            *taken = taken.saturating_sub(desk.in_hand.swap(CLOSED, Relaxed));
        }
    }
}

impl Writing<'_> {
    /// Claims places for up to `wanted` keys. Fewer means that the table is full.
    #[inline]
    pub(super) fn claim(&self, wanted: usize) -> Claim<'_> {
        let from_hand = self.change_hand(|places| places.checked_sub(wanted as u64));
        Claim { writing: self, unused: if from_hand { wanted } else { self.claim_anew(wanted) } }
    }

    #[cold]
    fn claim_anew(&self, wanted: usize) -> usize {
        let (capacity, mut taken) = (self.writers.capacity, self.writers.ledger());
        if capacity.saturating_sub(*taken) < wanted as u64 {
            self.writers.call_in(&mut taken);
        }
        let granted = capacity.saturating_sub(*taken).min(wanted as u64);
        *taken += granted;
        let ahead = (capacity.saturating_sub(*taken) / (2 * DESKS as u64)).min(HANDFUL);
        if ahead > 0 {
            *taken += ahead;
            // Only the holder of the ledger opens or closes a desk.
            if !self.change_hand(|places| Some(places + ahead)) {
                self.in_hand.store(ahead, Relaxed);
            }
        }
        granted as usize
    }

    /// Gives back the places of keys that were removed, or did not go in.
    #[inline]
    pub(super) fn release(&self, places: usize) {
        let places = places as u64;
        // A desk that hoarded would keep sending the others to call its places in.
        if !self.change_hand(|held| Some(held + places).filter(|&held| held <= 2 * HANDFUL)) {
            self.release_anew(places);
        }
    }

    #[cold]
    fn release_anew(&self, places: u64) {
        let mut taken = self.writers.ledger();
        let spare = self.in_hand.swap(CLOSED, Relaxed);
        *taken = taken.saturating_sub(places + if spare == CLOSED { 0 } else { spare });
        // A damaged file can hold more than its capacity, and what is freed then is no room.
        if *taken <= self.writers.capacity {
            self.in_hand.store(0, Relaxed);
        }
    }

    /// Changes the places in hand, unless the desk is closed or `change` declines.
    #[inline]
    fn change_hand(&self, change: impl Fn(u64) -> Option<u64>) -> bool {
        self.in_hand
            .fetch_update(Relaxed, Relaxed, |places| if places == CLOSED { None } else { change(places) })
            .is_ok()
    }
}
