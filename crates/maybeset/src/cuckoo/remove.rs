//! Taking entries out of a cuckoo table.

use alloc::vec::Vec;
use core::hint::select_unpredictable;

use super::codec::{Codec, Slots, with_codec};
use super::header::Tally;
use super::query::{each_pair, prefetcher};
use super::{Cuckoo, Entry, Resize, Scheme, covers, cut_at, spilled};
use crate::error::{Error, Result};
use crate::raw::overflow::{Spill, lowest_bit};
use crate::raw::simd::dispatch;
use crate::raw::{Hashes, reserve};
use crate::traits::table::{Multiset, Removes, Table};

/// A copy that was taken out, and enough to put it back exactly where it was.
#[derive(Clone, Copy)]
struct Taken {
    value: u64,
    bucket: u32,
    position: u32,
}

/// The position of a copy that came from the overflow.
const SPILLED: u32 = u32::MAX;

impl Taken {
    fn entry(self) -> Entry {
        Entry { bucket: self.bucket.into(), value: self.value }
    }
}

/// The longest of a bucket's nested values that covers `wanted`, as its marker bit. All ones if none does.
#[inline(always)]
fn longest<A: Scheme>(values: [u64; 4], wanted: u64) -> u64 {
    let marker = |slot: u64| select_unpredictable(covers::<A>(slot, wanted), lowest_bit(slot), u64::MAX);
    values.into_iter().map(marker).fold(u64::MAX, u64::min)
}

impl<A: Resize> Cuckoo<A> {
    /// Takes out the longest entry that covers a key. Among equals the overflow goes first, so that it drains.
    #[inline(always)]
    fn take<const N: usize, const WIDTH: u32, const SORTED: bool>(
        &mut self,
        codec: Codec<N, WIDTH, SORTED>,
        mut pair: [Entry; 2],
    ) -> Option<Taken> {
        let words = [self.bytes.read(codec, pair[0].bucket), self.bytes.read(codec, pair[1].bucket)];
        let marker = if A::NESTED {
            longest::<A>(codec.values(words[0]), pair[0].value).min(longest::<A>(codec.values(words[1]), pair[1].value))
        } else {
            u64::MAX
        };
        if !self.overflow.is_empty()
            && let Some(taken) = self.take_spilled(pair, marker)
        {
            return Some(taken);
        }
        if A::NESTED {
            if marker == u64::MAX {
                return None;
            }
            pair = pair.map(|home| Entry { value: cut_at(home.value, marker), ..home });
        }
        let (first, second) = (codec.find(words[0], pair[0].value), codec.find(words[1], pair[1].value));
        if !(first.any | second.any) {
            return None;
        }
        let in_first = first.any;
        let bucket = select_unpredictable(in_first, pair[0].bucket, pair[1].bucket);
        let value = select_unpredictable(in_first, pair[0].value, pair[1].value);
        let position = select_unpredictable(in_first, first.position, second.position);
        self.bytes.change(codec, bucket, position, value, 0);
        self.counts.entries = self.counts.entries.saturating_sub(1);
        Some(Taken { value, bucket: bucket as u32, position })
    }

    /// Takes a copy from the overflow, unless a slot has a longer match, which ends at `slot_marker`.
    #[inline(never)]
    fn take_spilled(&mut self, pair: [Entry; 2], slot_marker: u64) -> Option<Taken> {
        let (entry, _) = spilled::<A>(&self.overflow, pair).next()?;
        (lowest_bit(entry.value) <= slot_marker).then(|| {
            self.counts.entries = self.counts.entries.saturating_sub(self.overflow.take(entry).into());
            Taken { value: entry.value, bucket: entry.bucket as u32, position: SPILLED }
        })
    }

    /// Makes a removal final.
    #[inline(always)]
    fn commit(&mut self, taken: Taken) {
        if taken.position == SPILLED {
            self.overflow.prune(taken.entry());
        }
        self.counts.len = self.counts.len.saturating_sub(1);
        if A::NESTED && self.counts.len == 0 && self.counts.entries > 0 {
            self.drop_leftovers();
        }
        self.advance();
    }

    /// Clears the copies that doubling made, which outlive their keys. If the table shows that keys
    /// are left after all, it is the count that was wrong. Reading a large table would be a pause, so
    /// there they stay until it is shrunk.
    #[cold]
    fn drop_leftovers(&mut self) {
        const LARGE_BYTES: u64 = 4 << 20;
        self.counts.has_surplus |= self.plan.bytes > LARGE_BYTES;
        if self.counts.has_surplus {
            return;
        }
        match Tally::of(self.scheme, &self.bytes, self.overflow.iter()).sole_copies {
            0 => self.clear(),
            keys => self.counts.len = keys,
        }
    }

    fn put_back(&mut self, taken: Taken) -> Result<()> {
        if taken.position == SPILLED {
            return self.overflow.add(taken.entry(), 1).map(drop);
        }
        with_codec!(A, self.scheme.packing(), |codec| self.bytes.change(
            codec,
            taken.bucket.into(),
            taken.position,
            0,
            taken.value
        ));
        Ok(())
    }

    fn check_unmarked(&self) -> Result<()> {
        if self.counts.marked { Err(Error::RemovalUnsound) } else { Ok(()) }
    }

    /// Takes out a copy of each key in order, for as long as `then` accepts what happened.
    #[inline(always)]
    fn take_each(
        &mut self,
        hashes: &dyn Hashes,
        mut then: impl FnMut(&mut Self, usize, Option<Taken>) -> Result<()>,
    ) -> Result<()> {
        self.check_unmarked()?;
        let start = self.bytes.as_ptr();
        with_codec!(A, self.scheme.packing(), |codec| dispatch!(|_| each_pair(
            self.scheme,
            hashes,
            self.bytes.len(),
            prefetcher(codec, start),
            #[inline(always)]
            |index, pair| {
                let taken = self.take(codec, pair);
                then(self, index, taken)
            },
        )))
    }
}

impl<A: Resize> Removes for Cuckoo<A> {
    #[inline]
    fn remove(&mut self, hash: u64) -> Result<bool> {
        self.check_unmarked()?;
        let pair = self.scheme.pair(self.scheme.locate(hash));
        let taken = with_codec!(A, self.scheme.packing(), |codec| self.take(codec, pair));
        Ok(taken.map(|taken| self.commit(taken)).is_some())
    }

    fn remove_many(&mut self, hashes: &dyn Hashes) -> Result<usize> {
        let mut count = 0;
        self.take_each(
            hashes,
            #[inline(always)]
            |table, _, taken| {
                if let Some(taken) = taken {
                    table.commit(taken);
                    count += 1;
                }
                Ok(())
            },
        )?;
        Ok(count)
    }

    fn count(&self, hash: u64) -> u64 {
        self.query().count(hash)
    }
}

impl<A: Resize> Multiset for Cuckoo<A> {
    fn remove_all(&mut self, hashes: &dyn Hashes) -> Result<()> {
        let (mut log, before) = (Vec::new(), self.counts);
        reserve(&mut log, hashes.count())?;
        let outcome = self.take_each(
            hashes,
            #[inline(always)]
            |_, index, taken| match taken {
                Some(taken) if (index as u64) < before.len => {
                    log.push(taken);
                    Ok(())
                }
                _ => {
                    log.extend(taken);
                    Err(Error::Absent { index })
                }
            },
        );
        if outcome.is_ok() {
            log.into_iter().for_each(|taken| self.commit(taken));
        } else {
            log.into_iter().rev().try_for_each(|taken| self.put_back(taken))?;
            self.counts = before;
        }
        outcome
    }

    fn is_marked(&self) -> bool {
        self.counts.marked
    }
}
