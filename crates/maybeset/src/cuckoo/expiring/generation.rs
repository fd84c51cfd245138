//! Writing one table of an expiring filter, and sweeping it.

use core::hint::select_unpredictable;
use core::ops::Range;

use fearless_simd::{Simd, prelude::*, u64x8};

use super::ledger::Ledger;
use super::{STAMPS, STRIDE, Stamped, first_live, stamp_of};
use crate::cuckoo::codec::{Codec, Writer, with_codec};
use crate::cuckoo::evict::{Buckets, vacate};
use crate::cuckoo::query::{each_pair, prefetcher};
use crate::cuckoo::{DEFAULT_EVICTION_LIMIT, Entry, SLOTS, Scheme};
use crate::error::Result;
use crate::raw::simd::dispatch;
use crate::raw::{Buffer, Hashes};

/// A sweep starts when the oldest entry may be this many slices old. It has until the stamps run out, at 15,
/// and clears four slices at once.
const SWEEP_FROM_AGE: u64 = 12;

/// One table, with its ledger.
#[derive(Clone, PartialEq)]
pub(super) struct Generation {
    pub ledger: Ledger,
    pub bytes: Buffer,
    /// The live entries that it can still take in its newest slice.
    room: u64,
}

impl Generation {
    pub(super) fn of(ledger: Ledger, bytes: Buffer) -> Self {
        Self { ledger, bytes, room: ledger.scheme.most_entries() - ledger.live_entries(ledger.newest) }
    }

    pub(super) fn empty(scheme: Stamped, slice: u64) -> Result<Self> {
        Ok(Self::of(Ledger::new(scheme, slice), Buffer::zeroed(scheme.bytes())?))
    }

    pub(super) fn try_clone(&self) -> Result<Self> {
        Ok(Self { bytes: Buffer::copy_of(&self.bytes)?, ..*self })
    }

    pub(super) fn room_during(&self, slice: u64) -> u64 {
        self.ledger.scheme.most_entries().saturating_sub(self.ledger.live_entries(slice))
    }

    /// Whether a key may be live during `slice`.
    #[inline]
    pub(super) fn contains(&self, hash: u64, slice: u64) -> bool {
        let live = self.ledger.scheme_during(slice).live;
        dispatch!(move |simd| {
            let scheme = Stamped { live, ..self.ledger.scheme };
            let pair = scheme.pair(scheme.locate(hash));
            with_codec!(Stamped, scheme.packing(), |codec| scan(simd, scheme, codec, &self.bytes, pair).1 != 0)
        })
    }

    /// Whether the stamp of `slice` may still be in use, because too few inserts have come to move the sweep.
    pub(super) fn is_behind(&self, slice: u64) -> bool {
        slice - self.ledger.oldest >= STAMPS
    }

    /// Makes ready to write during `slice`. If it is behind, that takes a pass over the table.
    #[inline]
    pub(super) fn open(&mut self, slice: u64) {
        let survivors = self.ledger.scheme_during(slice);
        if self.is_behind(slice) {
            clear_expired(survivors, &mut self.bytes, 0..survivors.buckets());
            self.ledger =
                Ledger { oldest: first_live(slice), swept_oldest: first_live(slice), cursor: 0, ..self.ledger };
        }
        let ledger = &mut self.ledger;
        (0..).zip(&mut ledger.counts).for_each(|(stamp, count)| *count *= u64::from(survivors.is_live(stamp)));
        (ledger.newest, ledger.scheme) = (slice, Ledger::new(ledger.scheme, slice).scheme);
        if ledger.swept_oldest == ledger.oldest && slice - ledger.oldest >= SWEEP_FROM_AGE {
            ledger.swept_oldest = first_live(slice);
        }
        self.room = self.room_during(slice);
    }

    /// Undoes an [`open`](Self::open) that no write has followed. The slots that it may have cleared had expired.
    pub(super) fn revert_to(&mut self, ledger: Ledger) {
        self.ledger = ledger;
        self.room = self.room_during(ledger.newest);
    }

    /// Moves any sweep on by a stride for each write. Expired entries already count as empty slots, so
    /// it makes no difference to a batch that this comes after all of it.
    #[inline(always)]
    fn sweep(&mut self, writes: usize) {
        let ledger = &mut self.ledger;
        if ledger.swept_oldest != ledger.oldest {
            let end = ledger.scheme.buckets().min(ledger.cursor + STRIDE * writes as u64);
            clear_expired(ledger.scheme, &mut self.bytes, ledger.cursor..end);
            ledger.cursor = end;
            if end == ledger.scheme.buckets() {
                (ledger.oldest, ledger.cursor) = (ledger.swept_oldest, 0);
            }
        }
    }

    /// Inserts a key during the newest slice, or renews it unless `IF_ABSENT`, and says whether it was new.
    /// It is `None` if there is no place for the key.
    #[inline]
    pub(super) fn insert<const IF_ABSENT: bool>(&mut self, hash: u64) -> Option<bool> {
        let Ledger { scheme, newest, .. } = self.ledger;
        let new = self.put::<IF_ABSENT>(scheme.locate(hash), newest)?;
        self.sweep(usize::from(new || !IF_ABSENT));
        Some(new)
    }

    /// [`insert`](Self::insert) for an entry of another generation, which has its stamp from a live `slice`.
    #[inline]
    pub(super) fn adopt(&mut self, entry: Entry, slice: u64) -> bool {
        let ledger = &mut self.ledger;
        (ledger.oldest, ledger.swept_oldest) = (ledger.oldest.min(slice), ledger.swept_oldest.min(slice));
        self.put::<false>(entry, slice).is_some()
    }

    #[inline]
    fn put<const IF_ABSENT: bool>(&mut self, entry: Entry, slice: u64) -> Option<bool> {
        let (scheme, stamp, room) = (self.ledger.scheme, stamp_of(slice), self.room);
        let table = &mut *self.bytes;
        let former = with_codec!(Stamped, scheme.packing(), |codec| dispatch!(move |simd| {
            Stamper { scheme, codec, table }.put::<_, IF_ABSENT>(simd, scheme.pair(entry), stamp, room > 0)
        }))?;
        if former == 0 || !IF_ABSENT {
            let counts = &mut self.ledger.counts;
            counts[former] = counts[former].saturating_sub(1);
            counts[stamp as usize] += 1;
        }
        self.room -= u64::from(former == 0);
        Some(former == 0)
    }

    /// [`insert`](Self::insert) for each key in order. It returns how many it took, and writes `answers` only `IF_ABSENT`.
    #[inline]
    pub(super) fn insert_many<const IF_ABSENT: bool>(&mut self, hashes: &dyn Hashes, answers: &mut [bool]) -> usize {
        let (scheme, stamp, table) = (self.ledger.scheme, stamp_of(self.ledger.newest), &mut *self.bytes);
        let mut renewed = [0; STAMPS as usize + 1];
        let (taken, room) = with_codec!(Stamped, scheme.packing(), |codec| dispatch!(|simd| {
            Stamper { scheme, codec, table }.put_each::<_, IF_ABSENT>(
                simd,
                hashes,
                stamp,
                self.room,
                answers,
                &mut renewed,
            )
        }));
        let writes = if IF_ABSENT { (self.room - room) as usize } else { taken };
        self.ledger.counts[stamp as usize] += writes as u64;
        self.ledger.counts.iter_mut().zip(renewed).for_each(|(count, gone)| *count = count.saturating_sub(gone));
        self.room = room;
        self.sweep(writes);
        taken
    }
}

/// Empties the slots that are not live in some buckets, which are whole strides.
#[inline]
fn clear_expired(scheme: Stamped, table: &mut [u8], buckets: Range<u64>) {
    let stride_bytes = scheme.packing().value_bits() as usize * STRIDE as usize / 2;
    // Rewriting the buckets in place would make each load wait for the store that overlaps it.
    let mut stride = [0; 57 * STRIDE as usize / 2 + 8];
    with_codec!(Stamped, scheme.packing(), |codec| dispatch!(
        |_| for first in buckets.clone().step_by(STRIDE as usize) {
            let mut writer = Writer::new(&mut stride);
            for bucket in first..first + STRIDE {
                let mut values = codec.values(codec.read(table, bucket));
                values.iter_mut().for_each(|value| *value = select_unpredictable(scheme.is_live(*value), *value, 0));
                writer.push(codec, values);
            }
            table[(first / STRIDE) as usize * stride_bytes..][..stride_bytes].copy_from_slice(&stride[..stride_bytes]);
        }
    ));
}

/// One bit for each of a key's eight slots: whether it is live, and whether it is also the key's.
#[inline(always)]
fn scan<S: Simd, const N: usize, const WIDTH: u32, const SORTED: bool>(
    simd: S,
    scheme: Stamped,
    codec: Codec<N, WIDTH, SORTED>,
    table: &[u8],
    pair: [Entry; 2],
) -> (u64, u64) {
    let slots = codec.lanes(simd, [codec.read(table, pair[0].bucket), codec.read(table, pair[1].bucket)]);
    let live = (u64x8::splat(simd, scheme.live.into()) >> (slots & STAMPS) & 1).simd_eq(1).to_bitmask();
    (live, (slots & !STAMPS).simd_eq(pair[0].value).to_bitmask() & live)
}

/// A table's bytes, in which an expired entry is as good as an empty slot.
struct Stamper<'a, C> {
    scheme: Stamped,
    codec: C,
    table: &'a mut [u8],
}

impl<const N: usize, const WIDTH: u32, const SORTED: bool> Stamper<'_, Codec<N, WIDTH, SORTED>> {
    /// Gives a key the `stamp`, unless `IF_ABSENT` and it is live. Returns the stamp that it had, which is 0
    /// if it is new, or `None` if it is new and cannot be added.
    #[inline(always)]
    fn put<S: Simd, const IF_ABSENT: bool>(
        &mut self,
        simd: S,
        pair: [Entry; 2],
        stamp: u64,
        may_add: bool,
    ) -> Option<usize> {
        let (codec, wanted) = (self.codec, pair[0].value);
        let (live, same) = scan(simd, self.scheme, codec, self.table, pair);
        let (first_free, second_free) = (!live & 0x0F, !live & 0xF0);
        let free = select_unpredictable(second_free.count_ones() > first_free.count_ones(), second_free, first_free);
        let chosen = select_unpredictable(same != 0, same, if may_add { free } else { 0 });
        if chosen == 0 {
            let mover = Mover { scheme: self.scheme, codec, table: &mut *self.table, vacated: None };
            return (may_add && mover.put(pair[0].bucket, pair[1].bucket, wanted | stamp)).then_some(0);
        }
        let slot = chosen.trailing_zeros() as usize;
        let bucket = select_unpredictable(slot < SLOTS, pair[0].bucket, pair[1].bucket);
        let new = |old| select_unpredictable(IF_ABSENT && same != 0, old, wanted | stamp);
        let old = codec.update(self.table, bucket, slot % SLOTS, new);
        Some(select_unpredictable(same != 0, old & STAMPS, 0) as usize)
    }

    /// [`put`](Self::put) for each key, until one cannot be added. Returns how many it took, and the `room` left.
    /// Unless `IF_ABSENT`, it counts the stamps that they had in `former_stamps`.
    #[inline(always)]
    fn put_each<S: Simd, const IF_ABSENT: bool>(
        mut self,
        simd: S,
        hashes: &dyn Hashes,
        stamp: u64,
        mut room: u64,
        answers: &mut [bool],
        former_stamps: &mut [u64; STAMPS as usize + 1],
    ) -> (usize, u64) {
        let outcome = each_pair(
            self.scheme,
            hashes,
            self.table.len(),
            prefetcher(self.codec, self.table.as_ptr()),
            #[inline(always)]
            |index, pair| {
                let former = self.put::<_, IF_ABSENT>(simd, pair, stamp, room > 0).ok_or(index)?;
                room -= u64::from(former == 0);
                if IF_ABSENT {
                    answers[index] = former == 0;
                } else if former != 0 {
                    former_stamps[former] += 1;
                }
                Ok(())
            },
        );
        (outcome.map_or_else(|index| index, |()| hashes.count()), room)
    }
}

/// A table's bytes, for the eviction search.
struct Mover<'a, C> {
    scheme: Stamped,
    codec: C,
    table: &'a mut [u8],
    /// The slot that the last move has left. The next write goes there, so it is never cleared.
    vacated: Option<usize>,
}

impl<const N: usize, const WIDTH: u32, const SORTED: bool> Mover<'_, Codec<N, WIDTH, SORTED>> {
    /// Stores a value whose buckets are full by moving others, and says whether it could.
    #[inline(never)]
    fn put(mut self, first: u64, second: u64, value: u64) -> bool {
        dispatch!(|_| {
            let pair = [Entry { bucket: first, value }, Entry { bucket: second, value }];
            let home = vacate(&mut self, pair, DEFAULT_EVICTION_LIMIT).zip(self.vacated);
            home.is_some_and(
                #[inline(always)]
                |(home, slot)| self.codec.update(self.table, home.bucket, slot, |_| value) != 0,
            )
        })
    }

    /// The first slot of a bucket that is `wanted`.
    #[inline(always)]
    fn slot_where(&self, bucket: u64, wanted: impl Fn(u64) -> bool) -> usize {
        let slots = self.values(bucket).into_iter().rev().fold(0, |slots, value| 2 * slots + u32::from(wanted(value)));
        slots.trailing_zeros() as usize % SLOTS
    }
}

impl<const N: usize, const WIDTH: u32, const SORTED: bool> Buckets for Mover<'_, Codec<N, WIDTH, SORTED>> {
    #[inline(always)]
    fn values(&self, bucket: u64) -> [u64; SLOTS] {
        self.codec.values(self.codec.read(self.table, bucket))
    }

    #[inline(always)]
    fn other(&self, entry: Entry) -> Entry {
        self.scheme.other(entry)
    }

    #[inline(always)]
    fn has_room(&self, bucket: u64) -> bool {
        let live = u64::from(self.scheme.live);
        self.values(bucket).into_iter().fold(1, |all_live, value| all_live & live >> (value & STAMPS)) == 0
    }

    #[inline(always)]
    fn shift(&mut self, from: Entry, to: Entry) -> bool {
        let free = self.vacated.unwrap_or_else(|| self.slot_where(to.bucket, |value| !self.scheme.is_live(value)));
        self.vacated = Some(self.slot_where(from.bucket, |value| value == from.value));
        self.codec.set(self.table, to.bucket, free, to.value);
        true
    }
}
