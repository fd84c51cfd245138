//! Bulk inserts into a table that is larger than the caches.
//!
//! Probes are first sorted into one queue per cache-sized region of the table. A full queue is
//! applied in one go, so the region is read as a stream and each of its lines serves several
//! probes. Cells do not care about order, so the bytes are the same as ever. Threads have queues of
//! their own and lock a region only to apply one.

use std::sync::{Mutex, PoisonError};
use std::vec::Vec;

use super::{Layout, states};
use crate::batch::{CHUNK, Hashes};
use crate::key::hash::reduce;
use crate::simd::{dispatch, prefetch};
use crate::storage::{Buffer, reserve};

/// Smaller tables are served well enough by the last-level cache.
const LARGE_BYTES: usize = 32 << 20;
const MIN_REGION_BYTES: usize = 256 << 10;
const MAX_REGIONS: usize = 1024;
/// All the queues together take this share of the table's size.
const QUEUE_SHARE: usize = 4;

/// A table cut into regions that threads can fill at once.
pub(crate) struct Regions<'a, L> {
    layout: L,
    regions: Vec<Mutex<&'a mut [u8]>>,
    region_bytes: usize,
}

/// One thread's waiting probes: `len` states for each region.
pub(crate) struct Queues {
    states: Buffer,
    filled: [usize; MAX_REGIONS],
    len: usize,
}

/// Inserts the batch by regions if that is the faster way and the memory can be had.
pub(super) fn insert_if_faster<L: Layout>(layout: L, table: &mut [u8], hashes: &dyn Hashes) -> bool {
    // Below two probes per cache line, streaming the table costs more than it saves.
    if table.len() < LARGE_BYTES || hashes.count().saturating_mul(layout.probes() as usize) < table.len() / 32 {
        return false;
    }
    let Some(regions) = Regions::new(layout, table) else { return false };
    regions.queues(1).map(|mut queues| regions.insert(hashes, &mut queues)).is_some()
}

impl<'a, L: Layout> Regions<'a, L> {
    pub(crate) fn new(layout: L, table: &'a mut [u8]) -> Option<Self> {
        let region_bytes = table.len().div_ceil(MAX_REGIONS).next_power_of_two().max(MIN_REGION_BYTES);
        let mut regions = Vec::new();
        reserve(&mut regions, table.len().div_ceil(region_bytes)).ok()?;
        regions.extend(table.chunks_mut(region_bytes).map(Mutex::new));
        Some(Self { layout, regions, region_bytes })
    }

    /// Queues for one of `threads` threads.
    pub(crate) fn queues(&self, threads: usize) -> Option<Queues> {
        // An odd number of cache lines keeps the queues' ends out of each other's cache sets.
        let len = ((self.region_bytes / QUEUE_SHARE / threads.div_ceil(2) / 64) | 1) * 8;
        let states = Buffer::zeroed((self.regions.len() * len * 8) as u64).ok()?;
        Some(Queues { states, filled: [0; MAX_REGIONS], len })
    }

    /// Inserts a batch, and leaves the queues empty.
    pub(crate) fn insert(&self, hashes: &dyn Hashes, queues: &mut Queues) {
        let (layout, len, shift) = (self.layout, queues.len, self.units_per_region().ilog2());
        let waiting: &mut [u64] = bytemuck::cast_slice_mut(&mut queues.states);
        let mut chunk = [0; CHUNK];
        dispatch!(_ => for start in (0..hashes.count()).step_by(CHUNK) {
            let chunk = &mut chunk[..CHUNK.min(hashes.count() - start)];
            hashes.fill(start, chunk);
            for &hash in &*chunk {
                for state in states(layout, hash) {
                    let region = (reduce(state, layout.units()) >> shift) as usize % MAX_REGIONS;
                    let filled = queues.filled[region];
                    waiting[region * len + filled] = state;
                    prefetch(waiting.as_ptr().wrapping_add(region * len + filled + 8).cast());
                    queues.filled[region] = filled + 1;
                    if filled + 1 == len {
                        self.apply(region, &waiting[region * len..][..len]);
                        queues.filled[region] = 0;
                    }
                }
            }
        });
        for (region, queue) in waiting.chunks(len).enumerate() {
            self.apply(region, &queue[..core::mem::take(&mut queues.filled[region])]);
        }
    }

    fn units_per_region(&self) -> u64 {
        self.region_bytes as u64 * 8 / L::UNIT_BITS
    }

    #[inline(never)]
    fn apply(&self, region: usize, states: &[u64]) {
        let mut bytes = self.regions[region].lock().unwrap_or_else(PoisonError::into_inner);
        if states.len() >= bytes.len() / 256 {
            bytes.chunks(64).for_each(|line| prefetch(line.as_ptr()));
        }
        self.layout.apply(&mut bytes, region as u64 * self.units_per_region(), states);
    }
}
