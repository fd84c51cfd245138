//! Putting entries into a cuckoo table.
//!
//! A batch does exactly what the same keys would do one at a time, so the bytes do not depend on
//! how a caller cuts its input into calls.

use core::hint::select_unpredictable;

use super::codec::{Codec, Slots, with_codec};
use super::evict::{Buckets, search_limit, vacate};
use super::query::{Pairs, Query, each_bucket, each_chunk, pair_at, prefetcher};
use super::table::Storage;
use super::{Cuckoo, Entry, Resize, SLOTS, Scheme, lower, spilled};
use crate::error::{BatchError, Error, Result};
use crate::raw::batch::{Ahead, CHUNK, is_far};
use crate::raw::overflow::Spill;
use crate::raw::simd::dispatch;
use crate::raw::{Hashes, Part};
use crate::traits::table::Lookup;

/// Stores an entry in the emptier of its buckets, and says whether one had room. With `skip` it
/// stores nothing and says yes, which spares the caller a branch that cannot be predicted.
#[inline(always)]
fn place_directly<const N: usize, const WIDTH: u32, const SORTED: bool>(
    codec: Codec<N, WIDTH, SORTED>,
    table: &mut (impl Slots + ?Sized),
    pair: [Entry; 2],
    skip: bool,
) -> bool {
    let first = codec.find(table.read(codec, pair[0].bucket), 0);
    let second = codec.find(table.read(codec, pair[1].bucket), 0);
    if first.count | second.count == 0 {
        return skip;
    }
    let emptier = second.count > first.count;
    let bucket = select_unpredictable(emptier, pair[1].bucket, pair[0].bucket);
    let value = select_unpredictable(skip, 0, select_unpredictable(emptier, pair[1].value, pair[0].value));
    table.change(codec, bucket, select_unpredictable(emptier, second.position, first.position), 0, value);
    true
}

impl<A: Resize> Cuckoo<A> {
    /// Inserts a key, unless `IF_ABSENT` and it seems present. Says whether it did.
    #[inline]
    pub(super) fn insert<const IF_ABSENT: bool>(&mut self, hash: u64) -> Result<bool> {
        let absent = !(IF_ABSENT && self.contains(hash));
        if absent {
            if A::room(self) == 0 {
                self.make_room()?;
            }
            let this = &mut *self;
            if !dispatch!(move |_| this.insert_directly(hash)) {
                let pair = self.scheme.pair(self.scheme.locate(hash));
                with_codec!(A, self.scheme.packing(), |codec| self.place_crowded(codec, pair, 1))?;
            }
            self.counts.len = self.counts.len.saturating_add(1);
        }
        self.advance();
        self.counts.marked |= IF_ABSENT;
        Ok(absent)
    }

    #[inline(always)]
    fn insert_directly(&mut self, hash: u64) -> bool {
        let pair = self.scheme.pair(self.scheme.locate(hash));
        let placed = with_codec!(A, self.scheme.packing(), |codec| place_directly(codec, &mut self.bytes, pair, false));
        self.counts.entries += u64::from(placed);
        placed
    }

    #[cold]
    fn make_room(&mut self) -> Result<()> {
        while A::room(self) == 0 {
            A::grow(self)?;
        }
        Ok(())
    }

    /// [`insert`](Self::insert) for a batch. `answers` is written only `IF_ABSENT`.
    pub(super) fn insert_many<const IF_ABSENT: bool>(
        &mut self,
        hashes: &dyn Hashes,
        answers: &mut [bool],
    ) -> Result<(), BatchError> {
        let mut done = 0;
        loop {
            // A step of a doubling takes far longer than a key, so meanwhile there is nothing to gain by batching.
            while !self.bytes.is_settled() && done < hashes.count() {
                let mut hash = [0];
                hashes.fill(done, &mut hash);
                let absent = self.insert::<IF_ABSENT>(hash[0]).map_err(|cause| cause.after(done))?;
                answers.get_mut(done).into_iter().for_each(|answer| *answer = absent);
                done += 1;
            }
            let (rest, start) = (Part(hashes, done..hashes.count()), self.bytes.as_ptr());
            let outcome = with_codec!(A, self.scheme.packing(), |codec| dispatch!(|_| each_chunk(
                self.scheme,
                &rest,
                self.bytes.len(),
                prefetcher(codec, start),
                #[inline(always)]
                |range, chunk, ahead| {
                    let answers = if IF_ABSENT { &mut answers[done..][range.clone()] } else { &mut [] };
                    let outcome = self.insert_chunk::<IF_ABSENT, _, _, _>(codec, range.len(), chunk, ahead, answers);
                    outcome.map_err(|(index, cause)| (done + range.start + index, cause))
                },
            )));
            let Err((index, cause)) = outcome else { break };
            self.counts.marked |= IF_ABSENT && index > 0;
            cause.map_or_else(|| self.make_room(), Err).map_err(|cause| cause.after(index))?;
            done = index;
        }
        self.counts.marked |= IF_ABSENT && hashes.count() > 0;
        Ok(())
    }

    /// Fails with the index of the key that it stopped at, and no cause if that was for lack of room.
    #[inline(always)]
    fn insert_chunk<const IF_ABSENT: bool, const N: usize, const WIDTH: u32, const SORTED: bool>(
        &mut self,
        codec: Codec<N, WIDTH, SORTED>,
        len: usize,
        chunk: &Pairs,
        ahead: Ahead<'_, 4, impl Fn(&Pairs, usize)>,
        answers: &mut [bool],
    ) -> Result<(), (usize, Option<Error>)> {
        let (mut index, len) = (0, len.min(CHUNK));
        loop {
            // The inner loop makes no call and keeps its count to itself, so it runs in registers.
            let (room, table, mut placed) = (A::room(self), &mut *self.bytes, 0);
            while index < len {
                ahead.fetch(index);
                let pair = pair_at::<A>(chunk, index);
                let seen =
                    IF_ABSENT && Query { scheme: self.scheme, table, overflow: &self.overflow }.holds(codec, pair);
                if IF_ABSENT {
                    answers[index] = !seen;
                }
                if (placed == room && !seen) || !place_directly(codec, table, pair, seen) {
                    break;
                }
                placed += u64::from(!seen);
                index += 1;
            }
            self.counts.entries += placed;
            self.counts.len = self.counts.len.saturating_add(placed);
            if index >= len {
                return Ok(());
            }
            if placed == room {
                return Err((index, None));
            }
            self.place_crowded(codec, pair_at::<A>(chunk, index), 1).map_err(|cause| (index, Some(cause)))?;
            self.counts.len = self.counts.len.saturating_add(1);
            index += 1;
        }
    }
}

impl<A: Resize> Cuckoo<A> {
    /// Stores one copy of an entry whose buckets are full by moving others, or else counts all
    /// `copies` in the overflow. Returns how many it stored.
    #[inline(never)]
    fn place_crowded<const N: usize, const WIDTH: u32, const SORTED: bool>(
        &mut self,
        codec: Codec<N, WIDTH, SORTED>,
        pair: [Entry; 2],
        copies: u64,
    ) -> Result<u64> {
        // A key that has a counter keeps using it, which spares a hot key the search.
        let counted = if self.overflow.is_empty() { None } else { spilled::<A>(&self.overflow, pair).next() };
        if let Some((entry, _)) = counted {
            return self.overflow.add(entry, copies).map(|_| copies);
        }
        let limit = search_limit(self.plan.eviction_limit, self.scheme.buckets(), self.overflow.len());
        let mut buckets = Packed { scheme: self.scheme, codec, table: &mut self.bytes };
        let placed = dispatch!(|_| vacate(&mut buckets, pair, limit).is_some_and(
            #[inline(always)]
            |home| codec.replace(buckets.table, home.bucket, 0, home.value)
        ));
        if !placed {
            return self.spill(lower(pair), copies).map(|()| copies);
        }
        self.counts.entries += 1;
        Ok(1)
    }

    fn spill(&mut self, entry: Entry, copies: u64) -> Result<()> {
        let added = self.overflow.add_within(entry, copies, self.plan.room_beside());
        self.counts.entries += u64::from(added.map_err(|cause| self.plan.blame_limit(cause))?);
        Ok(())
    }

    /// Stores copies of an entry, without counting them in the length.
    #[inline(always)]
    fn place<const N: usize, const WIDTH: u32, const SORTED: bool>(
        &mut self,
        codec: Codec<N, WIDTH, SORTED>,
        entry: Entry,
        mut copies: u64,
    ) -> Result<()> {
        let pair = self.scheme.pair(entry);
        while copies > 0 {
            let placed = place_directly(codec, &mut self.bytes, pair, false);
            self.counts.entries += u64::from(placed);
            copies -= if placed { 1 } else { self.place_crowded(codec, pair, copies)? };
        }
        Ok(())
    }

    /// Stores entries from an overflow. One with more copies than its buckets have slots stays a counter.
    pub(super) fn place_spilled(&mut self, entry: Entry, copies: u64) -> Result<()> {
        if copies <= 2 * SLOTS as u64 {
            return with_codec!(A, self.scheme.packing(), |codec| self.place(codec, entry, copies));
        }
        self.spill(entry, copies)
    }

    /// Stores in this settled table what `convert` makes of every entry of another.
    pub(super) fn absorb(&mut self, other: &Self, convert: impl Fn(Entry) -> Entry) -> Result<()> {
        /// An entry waits this many buckets between the prefetch of its other bucket and its insert.
        const AHEAD: u64 = 8;
        let (scheme, start) = (self.scheme, self.bytes.as_ptr());
        // The two may differ in whether they are semi-sorted, so they are read and written apart.
        let (mut waiting, mut outcome) = ([Entry { bucket: 0, value: 0 }; AHEAD as usize * SLOTS], Ok(()));
        let mut pass = |this: &mut Self, bucket: u64, values: [u64; SLOTS]| {
            let slots = &mut waiting[(bucket % AHEAD) as usize * SLOTS..][..SLOTS];
            with_codec!(A, scheme.packing(), |codec| dispatch!(
                |_| for (slot, value) in slots.iter_mut().zip(values) {
                    let due = core::mem::replace(slot, Entry { bucket, value });
                    if value != 0 {
                        *slot = convert(*slot);
                        codec.prefetch(start, scheme.other(*slot).bucket);
                    }
                    if due.value != 0 && outcome.is_ok() {
                        outcome = this.place(codec, due, 1);
                    }
                }
            ));
        };
        each_bucket(other.scheme, &other.bytes, |bucket, values| pass(self, bucket, values));
        (other.scheme.buckets()..).take(AHEAD as usize).for_each(|bucket| pass(self, bucket, [0; SLOTS]));
        outcome?;
        other.overflow.sorted()?.into_iter().try_for_each(|(entry, copies)| self.place_spilled(convert(entry), copies))
    }
}

/// A table's bytes, for the eviction search.
struct Packed<'a, A, C, T> {
    scheme: A,
    codec: C,
    table: &'a mut T,
}

impl<A: Scheme, T: Storage, const N: usize, const WIDTH: u32, const SORTED: bool> Buckets
    for Packed<'_, A, Codec<N, WIDTH, SORTED>, T>
{
    #[inline(always)]
    fn values(&self, bucket: u64) -> [u64; SLOTS] {
        self.codec.values(self.table.read(self.codec, bucket))
    }

    #[inline(always)]
    fn other(&self, entry: Entry) -> Entry {
        self.scheme.other(entry)
    }

    #[inline(always)]
    fn has_room(&self, bucket: u64) -> bool {
        self.codec.holds(self.table.read(self.codec, bucket), 0, false)
    }

    /// The compiler reads these buckets with gathers, of which each waits for the one before.
    #[inline(always)]
    fn prefetch(&self, buckets: &[u64]) {
        if A::NESTED && is_far(self.table.len()) {
            buckets.iter().for_each(|&bucket| self.codec.prefetch(self.table.as_ptr(), bucket));
        }
    }

    #[inline(always)]
    fn shift(&mut self, from: Entry, to: Entry) -> bool {
        // A shortest chain visits no bucket twice, so the entry is still where the search saw it.
        self.codec.replace(self.table, to.bucket, 0, to.value)
            && self.codec.replace(self.table, from.bucket, from.value, 0)
    }
}
