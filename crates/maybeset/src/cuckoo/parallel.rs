//! Inserts whose keys are hashed on other threads, a round ahead of the table.

use std::vec::Vec;

use rayon::prelude::*;

use super::{Cuckoo, Resize};
use crate::error::BatchError;
use crate::key::AsKey;
use crate::raw::{Hashes, Keyed, reserve};
use crate::traits::TASK;
use crate::traits::table::{Inner, Table};

/// Keys per round: enough tasks for several threads, in 2 MiB of hashes.
const ROUND: usize = 8 * TASK;

impl<A: Resize> Inner<Cuckoo<A>> {
    pub(super) fn par_insert_many<K: ?Sized, Q: AsKey<K> + Sync>(&mut self, keys: &[Q]) -> Result<(), BatchError> {
        let (hasher, mut buffers) = (self.hashing.hasher, Vec::new());
        if keys.len() < 2 * TASK || reserve(&mut buffers, 2 * ROUND).is_err() {
            return self.table.try_insert_many(&self.hashes(keys));
        }
        buffers.resize(2 * ROUND, 0);
        let (mut ready, mut next) = buffers.split_at_mut(ROUND);
        let (mut done, mut waiting) = (0, 0);
        // The empty round at the end inserts the last real one.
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
