//! Reading a cuckoo table, whether it is owned, mapped or borrowed.

use core::ops::Range;

use super::codec::{Codec, Slots, with_codec};
use super::{Entry, SLOTS, Scheme, covers, spilled};
use crate::raw::Hashes;
use crate::raw::batch::{Ahead, CHUNK, Chunk, Done, pipeline};
use crate::raw::overflow::{Spill, lowest_bit};
use crate::raw::simd::dispatch;
use crate::traits::table::Lookup;

/// The parts of a table that a question needs.
pub(crate) struct Query<'a, A, O, T: ?Sized = [u8]> {
    pub scheme: A,
    pub table: &'a T,
    pub overflow: &'a O,
}

/// A chunk of located keys: both buckets, then both values.
pub(super) type Pairs = Chunk<4>;

/// One key of a chunk.
#[inline(always)]
pub(super) fn pair_at<A: Scheme>(chunk: &Pairs, index: usize) -> [Entry; 2] {
    [
        Entry { bucket: chunk[0][index], value: chunk[2][index] },
        Entry { bucket: chunk[1][index], value: chunk[if A::NESTED { 3 } else { 2 }][index] },
    ]
}

/// Out of line, since every codec and operation shares it.
#[inline(never)]
fn locate_chunk<A: Scheme>(scheme: A, hashes: &dyn Hashes, range: Range<usize>, chunk: &mut Pairs) {
    hashes.fill(range.start, &mut chunk[0][..range.len()]);
    dispatch!(|_| locate_hashes(scheme, range.len(), chunk));
}

#[inline(always)]
fn locate_hashes<A: Scheme>(scheme: A, len: usize, chunk: &mut Pairs) {
    let [first_buckets, second_buckets, first_values, second_values] = chunk;
    for index in 0..len.min(CHUNK) {
        let [first, second] = scheme.pair(scheme.locate(first_buckets[index]));
        (first_buckets[index], second_buckets[index], first_values[index]) = (first.bucket, second.bucket, first.value);
        if A::NESTED {
            second_values[index] = second.value;
        }
    }
}

/// Asks for both buckets of a key.
#[inline(always)]
pub(super) fn prefetcher<const N: usize, const WIDTH: u32, const SORTED: bool>(
    codec: Codec<N, WIDTH, SORTED>,
    table: *const u8,
) -> impl Fn(&Pairs, usize) {
    #[inline(always)]
    move |chunk, index| {
        codec.prefetch(table, chunk[0][index]);
        codec.prefetch(table, chunk[1][index]);
    }
}

/// Calls `work` with each chunk of located keys, in order, until it fails.
#[inline(always)]
pub(super) fn each_chunk<A: Scheme, E, P: Fn(&Pairs, usize)>(
    scheme: A,
    hashes: &dyn Hashes,
    table_bytes: usize,
    prefetch: P,
    work: impl FnMut(Range<usize>, &Pairs, Ahead<'_, 4, P>) -> Result<(), E>,
) -> Result<(), E> {
    let locate = |range, chunk: &mut Pairs| locate_chunk(scheme, hashes, range, chunk);
    pipeline(hashes.count(), table_bytes, locate, prefetch, work)
}

/// Calls `visit` with each key's index and entries, in order, until it fails.
#[inline(always)]
pub(super) fn each_pair<A: Scheme, E>(
    scheme: A,
    hashes: &dyn Hashes,
    table_bytes: usize,
    prefetch: impl Fn(&Pairs, usize),
    mut visit: impl FnMut(usize, [Entry; 2]) -> Result<(), E>,
) -> Result<(), E> {
    each_chunk(
        scheme,
        hashes,
        table_bytes,
        prefetch,
        #[inline(always)]
        |range, chunk, ahead| {
            for index in 0..range.len().min(CHUNK) {
                ahead.fetch(index);
                visit(range.start + index, pair_at::<A>(chunk, index))?;
            }
            Ok(())
        },
    )
}

impl<A: Scheme, O: Spill, T: Slots + ?Sized> Query<'_, A, O, T> {
    #[inline(always)]
    pub(super) fn holds<const N: usize, const WIDTH: u32, const SORTED: bool>(
        &self,
        codec: Codec<N, WIDTH, SORTED>,
        pair: [Entry; 2],
    ) -> bool {
        let hits = self.scheme.hits(codec, self.table.read(codec, pair[0].bucket), pair[0].value)
            | self.scheme.hits(codec, self.table.read(codec, pair[1].bucket), pair[1].value);
        let [first, second] = pair;
        if self.overflow.is_empty() { hits != 0 } else { hits != 0 || is_spilled::<A>(self.overflow, first, second) }
    }

    /// Whether the key may be present.
    #[inline]
    pub(crate) fn contains_one(&self, hash: u64) -> bool {
        self.holds_entry(self.scheme.locate(hash))
    }

    /// Whether the key that has this entry may be present.
    #[inline(always)]
    pub(super) fn holds_entry(&self, entry: Entry) -> bool {
        let pair = self.scheme.pair(entry);
        with_codec!(A, self.scheme.packing(), |codec| self.holds(codec, pair))
    }

    pub(super) fn values(&self, bucket: u64) -> [u64; SLOTS] {
        with_codec!(A, self.scheme.packing(), |codec| codec.values(self.table.read(codec, bucket)))
    }

    /// An upper bound on the copies of a key.
    pub(crate) fn count(&self, hash: u64) -> u64 {
        let pair = self.scheme.pair(self.scheme.locate(hash));
        let homes = if pair[0].bucket == pair[1].bucket { &pair[..1] } else { &pair };
        let in_bucket = |home: &Entry| {
            self.values(home.bucket).into_iter().filter(|&slot| covers::<A>(slot, home.value)).count() as u64
        };
        let spilled = spilled::<A>(self.overflow, pair).map(|(_, copies)| copies);
        homes.iter().map(in_bucket).chain(spilled).fold(0, u64::saturating_add)
    }

    /// Whether it holds every key that another table's entry stands for.
    pub(super) fn stands_for(&self, entry: Entry) -> bool {
        let pair = self.scheme.pair(entry);
        // A longer nested value can begin with the entry's bits, and yet match only some of its keys.
        let is_as_short = |slot, wanted| covers::<A>(slot, wanted) && lowest_bit(slot) >= lowest_bit(wanted);
        pair.iter().any(|home| self.values(home.bucket).into_iter().any(|slot| is_as_short(slot, home.value)))
            || (!self.overflow.is_empty() && is_spilled::<A>(self.overflow, pair[0], pair[1]))
    }
}

impl<A: Scheme, O: Spill> Query<'_, A, O> {
    /// Answers for one chunk. It only loads while it waits on memory, then compares all the keys
    /// side by side in vector lanes.
    #[inline(always)]
    fn answer<const N: usize, const WIDTH: u32, const SORTED: bool>(
        &self,
        codec: Codec<N, WIDTH, SORTED>,
        chunk: &Pairs,
        ahead: Ahead<'_, 4, impl Fn(&Pairs, usize)>,
        loaded: &mut [Chunk<N>; 2],
        answers: &mut [bool],
    ) {
        let (table, len) = (self.table, answers.len().min(CHUNK));
        ahead.each(
            len,
            #[inline(always)]
            |index| {
                for (side, columns) in loaded.iter_mut().enumerate() {
                    for (column, word) in columns.iter_mut().zip(codec.unshifted(table, chunk[side][index])) {
                        column[index] = word;
                    }
                }
            },
        );
        for (index, answer) in answers[..len].iter_mut().enumerate() {
            let mut hits = 0;
            for (entry, columns) in pair_at::<A>(chunk, index).into_iter().zip(&*loaded) {
                let mut words = [0; N];
                for (word, column) in columns.iter().enumerate() {
                    words[word] = column[index] >> codec.start(entry.bucket, word).1;
                }
                hits |= self.scheme.hits(codec, words, entry.value);
            }
            *answer = hits != 0;
        }
        if !self.overflow.is_empty() {
            for (index, answer) in answers[..len].iter_mut().enumerate() {
                let [first, second] = pair_at::<A>(chunk, index);
                *answer = *answer || is_spilled::<A>(self.overflow, first, second);
            }
        }
    }

    #[inline(always)]
    fn answer_all<const N: usize, const WIDTH: u32, const SORTED: bool>(
        &self,
        codec: Codec<N, WIDTH, SORTED>,
        hashes: &dyn Hashes,
        answers: &mut [bool],
    ) {
        let mut loaded = [[[0; CHUNK]; N]; 2];
        let Ok(()) = each_chunk(
            self.scheme,
            hashes,
            self.table.len(),
            prefetcher(codec, self.table.as_ptr()),
            #[inline(always)]
            |range, chunk, ahead| -> Done {
                self.answer(codec, chunk, ahead, &mut loaded, &mut answers[range]);
                Ok(())
            },
        );
    }
}

/// The entries come apart, so that they are passed in registers and the usual path stores nothing.
#[cold]
fn is_spilled<A: Scheme>(overflow: &impl Spill, first: Entry, second: Entry) -> bool {
    spilled::<A>(overflow, [first, second]).next().is_some()
}

impl<A: Scheme, O: Spill> Lookup for Query<'_, A, O> {
    #[inline]
    fn contains(&self, hash: u64) -> bool {
        self.contains_one(hash)
    }

    fn contains_many(&self, hashes: &dyn Hashes, answers: &mut [bool]) {
        with_codec!(A, self.scheme.packing(), |codec| dispatch!(|_| self.answer_all(codec, hashes, answers)));
    }
}

/// Calls `visit` with the number and the values of each bucket.
#[inline(always)]
pub(super) fn each_bucket<A: Scheme>(
    scheme: A,
    table: &(impl Slots + ?Sized),
    mut visit: impl FnMut(u64, [u64; SLOTS]),
) {
    with_codec!(A, scheme.packing(), |codec| for bucket in 0..scheme.buckets() {
        visit(bucket, codec.values(table.read(codec, bucket)));
    });
}
