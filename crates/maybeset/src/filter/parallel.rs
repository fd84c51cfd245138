//! Batch calls that use rayon's threads.

use std::vec::Vec;

use rayon::prelude::*;

use super::Filter;
use crate::batch::{Hashes, Keyed};
use crate::kinds::bloom::{
    Bloom, Layout,
    regions::{Apply, Regional, Regions},
};
use crate::kinds::cuckoo::{Cuckoo, Resize};
use crate::kinds::{Lookup, Table};
use crate::storage::reserve;
use crate::{AsKey, BatchError, Result};

/// Keys per task. A batch of fewer than two tasks stays on the calling thread.
const TASK: usize = 1 << 15;

impl<K: ?Sized, T: Lookup + Sync> Filter<K, T> {
    /// [`contains_many`](Self::contains_many) on all of rayon's threads.
    pub fn par_contains_many<Q: AsKey<K> + Sync>(&self, keys: &[Q], answers: &mut [bool]) -> usize {
        keys.par_chunks(TASK)
            .zip(super::answers_for(keys.len(), answers).par_chunks_mut(TASK))
            .map(|(keys, answers)| self.contains_many(keys, answers))
            .sum()
    }
}

impl<K: ?Sized, C: Regional> Filter<K, Bloom<C>> {
    /// [`insert_many`](Self::insert_many) on all of rayon's threads, with the same bytes as a result.
    pub fn par_insert_many<Q: AsKey<K> + Sync>(&mut self, keys: &[Q]) {
        let (hashes, hasher) = (self.hashes(keys), self.hasher);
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
    hasher: crate::KeyHasher,
) -> Option<()> {
    let threads = rayon::current_num_threads().min(keys.len() / TASK);
    // Threads that write one cached table spend their time passing its lines back and forth.
    let worthwhile = threads > 1 && table.len() >= Regions::<L>::MIN_TABLE_BYTES;
    let regions = worthwhile.then(|| Regions::new(layout, table, apply, threads))??;
    let queues = (0..threads).map(|_| regions.queues()).collect::<Option<Vec<_>>>()?;
    let shares = keys.par_chunks(keys.len().div_ceil(threads));
    shares.zip(queues).for_each(|(keys, mut queues)| regions.insert(&Keyed::<K, Q>::new(keys, hasher), &mut queues));
    Some(())
}

impl<K: ?Sized, A: Resize> Filter<K, Cuckoo<A>> {
    /// [`insert_many`](Self::insert_many) with the hashing on rayon's threads, which helps with long
    /// keys. The entries still go in one by one, so the bytes are the same.
    /// [`ConcurrentCuckooFilter`](crate::ConcurrentCuckooFilter) inserts in parallel too.
    pub fn par_insert_many<Q: AsKey<K> + Sync>(&mut self, keys: &[Q]) -> Result<(), BatchError> {
        const ROUND: usize = 8 * TASK;
        let (hasher, mut buffers) = (self.hasher, Vec::new());
        if keys.len() < 2 * TASK || reserve(&mut buffers, 2 * ROUND).is_err() {
            return self.insert_many(keys);
        }
        buffers.resize(2 * ROUND, 0);
        let (mut ready, mut next) = buffers.split_at_mut(ROUND);
        let (mut done, mut waiting) = (0, 0);
        for round in keys.chunks(ROUND).chain([&[][..]]) {
            let hash = |(keys, out): (&[Q], &mut [u64])| Keyed::<K, Q>::new(keys, hasher).fill(0, out);
            let (outcome, ()) = rayon::join(
                || self.table.try_insert_many(&&ready[..waiting]),
                || round.par_chunks(TASK).zip(next[..round.len()].par_chunks_mut(TASK)).for_each(hash),
            );
            outcome.map_err(|stop| stop.cause.after(done + stop.inserted))?;
            (done, waiting) = (done + waiting, round.len());
            core::mem::swap(&mut ready, &mut next);
        }
        Ok(())
    }
}

#[cfg(target_has_atomic = "64")]
impl<K: ?Sized> super::AtomicBloomFilter<K> {
    /// [`insert_many`](Self::insert_many) on all of rayon's threads.
    pub fn par_insert_many<Q: AsKey<K> + Sync>(&self, keys: &[Q]) {
        keys.par_chunks(TASK).for_each(|keys| self.insert_many(keys));
    }
}

#[cfg(target_has_atomic = "64")]
impl<K: ?Sized> super::ConcurrentCuckooFilter<K> {
    /// [`insert_many`](Self::insert_many) on all of rayon's threads. The error says how many leading
    /// keys went in. If other threads were filling the filter too, or memory ran out, some later
    /// keys may have gone in as well.
    pub fn par_insert_many<Q: AsKey<K> + Sync>(&self, keys: &[Q]) -> Result<(), BatchError> {
        let room = self.plan().capacity().saturating_sub(self.len());
        let (fitting, rest) = keys.split_at(room.min(keys.len() as u64) as usize);
        let insert =
            |start: usize, keys| self.insert_many(keys).map_err(|stop| stop.cause.after(start + stop.inserted));
        let stops = fitting.par_chunks(TASK).enumerate().filter_map(|(task, keys)| insert(task * TASK, keys).err());
        stops.min_by_key(|stop| stop.inserted).map_or_else(|| insert(fitting.len(), rest), Err)
    }
}
