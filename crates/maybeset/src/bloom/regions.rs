//! Inserts from several threads into a plain Bloom table, without atomics.
//!
//! Each thread sorts its probes into one short queue per region of the table, and locks a region
//! only to apply a full queue. Cells do not care about order, so the bytes are the same as ever.

use core::ops::DerefMut;
use std::sync::{Mutex, PoisonError};
use std::vec::Vec;

use rayon::prelude::*;

use super::{BitLayout, Bits, Bloom, Cells, Layout};
use crate::key::hash::reduce;
use crate::key::{AsKey, KeyHasher};
use crate::raw::batch::CHUNK;
use crate::raw::{Hashes, Keyed, reserve};
use crate::traits::TASK;
use crate::traits::table::Inner;

/// Threads that write a smaller table, which stays cached, spend their time passing its lines back and forth.
const MIN_TABLE_BYTES: usize = 16 << 20;
/// Enough that two threads seldom want the same one.
const REGIONS_PER_THREAD: usize = 16;
/// A region's number is held in a byte.
const MAX_REGIONS: usize = 256;
/// Long enough to keep the prefetcher busy. The odd number of cache lines keeps the queues' ends
/// out of each other's cache sets.
const QUEUE: usize = 1024 - 8;

/// Makes one probe for each state, in a region that starts at the given unit.
pub(crate) type Apply<'a> = &'a (dyn Fn(&mut [u8], u64, &[u64]) + Sync);

/// Cells that threads can set region by region.
pub trait Regional: Cells {
    /// Calls `work` with the table, and the way to make probes in a part of it.
    fn with_regions(&mut self, work: impl FnOnce(&mut [u8], Apply<'_>));
}

impl<L: BitLayout, S: DerefMut<Target = [u8]>> Regional for Bits<L, S> {
    fn with_regions(&mut self, work: impl FnOnce(&mut [u8], Apply<'_>)) {
        let layout = self.layout;
        work(&mut self.bytes, &|region, first, states| layout.apply(region, first, states));
    }
}

impl<C: Regional> Inner<Bloom<C>> {
    pub(super) fn par_insert_many<K: ?Sized, Q: AsKey<K> + Sync>(&mut self, keys: &[Q]) {
        let (hashes, hasher) = (self.hashes(keys), self.hashing.hasher);
        self.table.insert_many_with(&hashes, |cells| {
            let (layout, mut done) = (cells.parts().0, None);
            cells.with_regions(|table, apply| done = insert_by_regions::<K, Q, _>(layout, table, apply, keys, hasher));
            done.unwrap_or_else(|| cells.set_many(&hashes));
        });
    }
}

/// Inserts the keys on several threads, unless there are too few or the memory cannot be had.
fn insert_by_regions<K: ?Sized, Q: AsKey<K> + Sync, L: Layout>(
    layout: L,
    table: &mut [u8],
    apply: Apply<'_>,
    keys: &[Q],
    hasher: KeyHasher,
) -> Option<()> {
    let threads = rayon::current_num_threads().min(keys.len() / TASK);
    let worthwhile = threads > 1 && table.len() >= MIN_TABLE_BYTES;
    let regions = worthwhile.then(|| Regions::new(layout, table, apply, threads))??;
    let queues = (0..threads).map(|_| regions.queues()).collect::<Option<Vec<_>>>()?;
    let shares = keys.par_chunks(keys.len().div_ceil(threads));
    shares.zip(queues).for_each(|(keys, mut queues)| regions.insert(&Keyed::<K, Q>::new(keys, hasher), &mut queues));
    Some(())
}

/// A table cut into regions that threads can fill at once.
struct Regions<'a, L> {
    layout: L,
    apply: Apply<'a>,
    regions: Vec<Mutex<&'a mut [u8]>>,
    /// The logarithm of the units in a region.
    shift: u32,
}

impl<'a, L: Layout> Regions<'a, L> {
    fn new(layout: L, table: &'a mut [u8], apply: Apply<'a>, threads: usize) -> Option<Self> {
        let region_bytes = table.len().div_ceil(MAX_REGIONS.min(threads * REGIONS_PER_THREAD)).next_power_of_two();
        let mut regions = Vec::new();
        reserve(&mut regions, table.len().div_ceil(region_bytes)).ok()?;
        regions.extend(table.chunks_mut(region_bytes).map(Mutex::new));
        Some(Self { layout, apply, regions, shift: (region_bytes as u64 * 8 / L::UNIT_BITS).ilog2() })
    }

    /// Queues for one thread.
    fn queues(&self) -> Option<Vec<[u64; QUEUE]>> {
        let mut queues = Vec::new();
        reserve(&mut queues, self.regions.len()).ok()?;
        queues.resize(self.regions.len(), [0; QUEUE]);
        Some(queues)
    }

    fn insert(&self, hashes: &dyn Hashes, queues: &mut [[u64; QUEUE]]) {
        let (layout, shift) = (self.layout, self.shift);
        let (mut states, mut regions, mut places, mut filled) = ([0; CHUNK], [0; CHUNK], [0; CHUNK], [0; MAX_REGIONS]);
        for start in (0..hashes.count()).step_by(CHUNK) {
            let states = &mut states[..CHUNK.min(hashes.count() - start)];
            hashes.fill(start, states);
            for probe in 0..layout.probes() {
                if probe > 0 {
                    states.iter_mut().for_each(|state| *state = layout.next(*state));
                }
                for (region, &state) in regions.iter_mut().zip(&*states) {
                    *region = (reduce(state, layout.units()) >> shift) as u8;
                }
                // Two loops, since a store whose address is still being loaded holds up later loads.
                let mut fullest = 0;
                for (place, &region) in places.iter_mut().zip(&regions[..states.len()]) {
                    *place = filled[usize::from(region)];
                    filled[usize::from(region)] = *place + 1;
                    fullest = fullest.max(*place);
                }
                for ((&place, &region), &state) in places.iter().zip(&regions).zip(&*states) {
                    queues[usize::from(region)][place] = state;
                }
                if fullest + CHUNK >= QUEUE {
                    self.flush(queues, &mut filled, QUEUE - CHUNK);
                }
            }
        }
        self.flush(queues, &mut filled, 0);
    }

    /// Applies and empties the queues that hold more than `longer_than` probes.
    fn flush(&self, queues: &[[u64; QUEUE]], filled: &mut [usize], longer_than: usize) {
        for (region, len) in filled[..queues.len()].iter_mut().enumerate().filter(|(_, len)| **len > longer_than) {
            let mut bytes = self.regions[region].lock().unwrap_or_else(PoisonError::into_inner);
            (self.apply)(&mut bytes, (region as u64) << self.shift, &queues[region][..core::mem::take(len)]);
        }
    }
}
