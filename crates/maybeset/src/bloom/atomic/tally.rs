//! The number of bits that are set in a shared table, which its guard needs.
//!
//! One counter would pass its cache line between cores on every insert. So a thread adds to one of
//! several parts, whose line stays with its core, and hands that on to the total only now and then.
//!
//! Even so, counting slows an insert by a third. So it starts with the first guarded call, which many
//! filters never see.

use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Once, PoisonError, RwLock, RwLockReadGuard};

use crate::raw::thread_number;

/// Enough that threads seldom share one.
const PARTS: usize = 16;

pub(super) struct Tally {
    /// Whether writers count their bits.
    is_kept: AtomicBool,
    started: Once,
    /// Keeps the start apart from changes to the whole table, which it would count twice or not at all.
    start_gate: RwLock<()>,
    total: Counter,
    parts: [Counter; PARTS],
    /// A part holds fewer bits than this: together, under 2% of the table.
    most_held: u64,
}

/// It has its cache line to itself, and the next one, which some CPUs fetch with it.
#[derive(Default)]
#[repr(align(128))]
struct Counter(AtomicU64);

impl Tally {
    pub(super) fn new(cells: u64) -> Self {
        let (start_gate, total, parts) = Default::default();
        Self { is_kept: false.into(), started: Once::new(), start_gate, total, parts, most_held: cells / 1024 }
    }

    /// Starts counting from what `count_table` finds, unless that has been done. A key that another thread
    /// inserts meanwhile may count twice, and the few that were already under way may not count at all.
    #[inline]
    pub(super) fn start(&self, count_table: impl FnOnce() -> u64) -> &Self {
        self.started.call_once(|| {
            let _alone = self.start_gate.write();
            self.is_kept.store(true, SeqCst);
            self.change(count_table());
        });
        self
    }

    /// While the result lives, counting does not start.
    pub(super) fn hold_start(&self) -> RwLockReadGuard<'_, ()> {
        self.start_gate.read().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline(always)]
    pub(super) fn is_kept(&self) -> bool {
        self.is_kept.load(Relaxed)
    }

    /// Counts bits that this thread has set.
    #[inline]
    pub(super) fn gain(&self, bits: u64) {
        let part = &self.parts[thread_number() % PARTS].0;
        if bits > 0 && part.fetch_add(bits, Relaxed) + bits >= self.most_held {
            self.change(part.swap(0, Relaxed));
        }
    }

    /// Adds to the total in two's complement, so that it can also count bits that were cleared.
    pub(super) fn change(&self, bits: u64) {
        if self.is_kept() {
            self.total.0.fetch_add(bits, Relaxed);
        }
    }

    /// The bits that are set, less any that a writer has yet to count.
    pub(super) fn bits_set(&self) -> u64 {
        self.total_with(|| self.parts.iter().map(|part| part.0.load(Relaxed)).sum())
    }

    /// A bound on that, from one load.
    pub(super) fn most_bits_set(&self) -> u64 {
        self.total_with(|| PARTS as u64 * self.most_held)
    }

    fn total_with(&self, held: impl FnOnce() -> u64) -> u64 {
        // Bits can be cleared before they have been counted, which takes the sum below zero for a moment.
        self.total.0.load(Relaxed).wrapping_add(held()).cast_signed().max(0).cast_unsigned()
    }
}
