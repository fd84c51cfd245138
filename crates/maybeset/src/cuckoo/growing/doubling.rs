//! Doubling a table a step at a time, so that no single call waits for all of it.
//!
//! ```text
//! new table:  | written ........ | not yet touched ...................... |
//! old table:  | given back | still read ........ |       patches: the changes to that part
//! ```
//!
//! Doubling keeps the order of the buckets, so a cursor goes through the old table, and each change to the
//! filter moves it one step on. A bucket that it has not reached is worked out from the old table when it is
//! read, and is kept as a patch if it is written. So the filter is always exactly what it would be had it doubled
//! at once: its answers and its file do not depend on how far the cursor has got.

use alloc::vec::Vec;
use core::ops::{Deref, DerefMut, Range};

use super::Growing;
use crate::container::Sink;
use crate::cuckoo::codec::{Codec, Slots, Writer, with_codec};
use crate::cuckoo::table::Storage;
use crate::cuckoo::{SLOTS, Scheme};
use crate::error::Result;
use crate::raw::simd::dispatch;
use crate::raw::{Buffer, reserve};

/// The old buckets in a step, so that a thousand steps take under a millisecond, even on fresh pages. Doubling
/// is then over before the table has filled by another 0.4%, and the patches take about 4% of its size.
const STEP: u64 = 32;
/// The most bytes that a step comes to, with the spare word that a [`Writer`] needs.
const STEP_BYTES: usize = STEP as usize * 56 + 8;

/// The bytes of a growing table. While it doubles, they reach only as far as the cursor.
pub struct Growth {
    bytes: Buffer,
    doubling: Option<Doubling>,
    /// Whether the last doubling left copied entries in three slots of every four, as no real table has.
    pub(super) is_choked: bool,
}

struct Doubling {
    old: Buffer,
    from: Growing,
    /// The old buckets that have been written out.
    cursor: u64,
    /// The bytes of the old table that have been given back.
    released: usize,
    /// The void entries among those buckets, each of which has become two.
    copied: u64,
    /// For each step, a `u32` that leads to its patches, as [`Patch::next`] does.
    heads: Buffer,
    /// It never outgrows the room that it was given at the start.
    patches: Vec<Patch>,
}

/// A new bucket that has changed ahead of the cursor.
struct Patch {
    values: [u64; SLOTS],
    bucket: u32,
    /// One more than the index of the step's next patch, or 0.
    next: u32,
}

impl Doubling {
    /// The old buckets of the step that starts at `first`.
    fn step(&self, first: u64) -> Range<u64> {
        first..self.from.buckets().min(first + STEP)
    }

    /// Where the two halves of an old bucket start in the new table.
    fn offset(&self, bucket: u64) -> usize {
        bucket as usize * self.from.packing().value_bits() as usize
    }

    /// The indexes of the patches of the step that has this old bucket.
    fn patches_near(&self, bucket: u64) -> impl Iterator<Item = usize> {
        let index = |link: u32| (link as usize).checked_sub(1);
        let head = bytemuck::cast_slice(&self.heads)[(bucket / STEP) as usize];
        core::iter::successors(index(head), move |&patch| index(self.patches[patch].next))
    }

    fn patch_of(&self, bucket: u64) -> Option<usize> {
        self.patches_near(bucket / 2).find(|&patch| u64::from(self.patches[patch].bucket) == bucket)
    }

    /// A new bucket that the cursor has not reached.
    #[cold]
    fn values(&self, bucket: u64) -> [u64; SLOTS] {
        let codec = self.from.packing().slot_by_slot().codec();
        let unchanged = || codec.values(codec.read(&self.old, bucket / 2));
        let half = |value| self.from.split(value)[(bucket % 2) as usize];
        self.patch_of(bucket).map_or_else(|| unchanged().map(half), |patch| self.patches[patch].values)
    }

    /// Such a bucket, to change it, unless there is no room for another patch.
    fn values_mut(&mut self, bucket: u64) -> Option<&mut [u64; SLOTS]> {
        let known = self.patch_of(bucket);
        if known.is_none() {
            if self.patches.len() == self.patches.capacity() {
                return None;
            }
            let values = self.values(bucket);
            let head = &mut bytemuck::cast_slice_mut::<_, u32>(&mut self.heads)[(bucket / 2 / STEP) as usize];
            self.patches.push(Patch { values, bucket: bucket as u32, next: *head });
            *head = self.patches.len() as u32;
        }
        let index = known.unwrap_or(self.patches.len() - 1);
        Some(&mut self.patches[index].values)
    }

    /// Writes the new buckets of one step at the start of `out`, and counts the void entries in it.
    #[inline]
    fn render(&self, step: Range<u64>, out: &mut [u8]) -> u64 {
        let (from, old, mut writer, mut copied) = (self.from, &*self.old, Writer::new(out), 0);
        // An entry keeps its slot number, so the pass needs no branch and cannot run out of room.
        with_codec!(Growing, from.packing(), |codec| dispatch!(|_| for bucket in step.clone() {
            let words = codec.read(old, bucket);
            let mut halves = [words; 2];
            for (index, word) in words.into_iter().enumerate() {
                let void;
                ([halves[0][index], halves[1][index]], void) = from.split_word(word, codec.lows());
                copied += u64::from(void);
            }
            for word in halves.as_flattened() {
                writer.push_word(codec, *word);
            }
        }));
        for patch in self.patches_near(step.start).map(|patch| &self.patches[patch]) {
            for (slot, &value) in patch.values.iter().enumerate() {
                from.packing().slot_by_slot().codec().set(out, u64::from(patch.bucket) - 2 * step.start, slot, value);
            }
        }
        copied
    }

    /// Moves the cursor one step on, and says whether there was one to take.
    #[inline]
    fn take_step(&mut self, new: &mut Buffer) -> bool {
        let step = self.step(self.cursor);
        if !step.is_empty() {
            new.lengthen(self.offset(step.end) + 8);
            self.copied += self.render(step.clone(), &mut new[self.offset(step.start)..]);
            self.cursor = step.end;
        }
        !step.is_empty()
    }

    /// Hands over the new bytes of each step that is left, and counts all the void entries.
    #[inline]
    fn render_rest(&self, sink: Sink<'_>) -> Result<u64> {
        let (mut out, mut copied) = ([0; STEP_BYTES], self.copied);
        for step in (self.cursor..self.from.buckets()).step_by(STEP as usize).map(|first| self.step(first)) {
            copied += self.render(step.clone(), &mut out);
            sink(&out[..self.offset(step.end - step.start)])?;
        }
        Ok(copied)
    }
}

impl Growth {
    /// The steps of a doubling, and the patches that it has room for. A change makes one patch at most,
    /// evictions aside, and on average half of the changes land behind the cursor.
    fn dimensions(from: Growing) -> (u64, u64) {
        let steps = from.buckets().div_ceil(STEP);
        (steps, steps + SLOTS as u64)
    }

    /// The bytes that a doubling takes beside its two tables.
    pub(super) fn overhead(from: Growing) -> u64 {
        let (steps, patches) = Self::dimensions(from);
        4 * steps + patches * size_of::<Patch>() as u64
    }

    /// Starts to double a settled table of the scheme `from`.
    pub(super) fn begin(&mut self, from: Growing, bytes: u64) -> Result<()> {
        let ((steps, most_patches), mut patches) = (Self::dimensions(from), Vec::new());
        reserve(&mut patches, most_patches as usize)?;
        let (heads, new) = (Buffer::zeroed(4 * steps)?, Buffer::reserved(bytes)?);
        let old = core::mem::replace(&mut self.bytes, new);
        self.doubling = Some(Doubling { old, from, cursor: 0, released: 0, copied: 0, heads, patches });
        Ok(())
    }

    /// Goes back to the old table. There must have been no [`advance`](Self::advance).
    pub(super) fn abandon(&mut self) {
        if let Some(doubling) = self.doubling.take() {
            self.bytes = doubling.old;
        }
    }

    /// Takes a step. If that ends the doubling, it returns the number of entries that have been added.
    #[inline]
    pub(super) fn advance(&mut self) -> Option<u64> {
        let doubling = self.doubling.as_mut()?;
        doubling.take_step(&mut self.bytes);
        let passed = doubling.offset(doubling.cursor) / 2;
        doubling.old.give_back(core::mem::replace(&mut doubling.released, passed)..passed);
        let Doubling { copied, from, .. } =
            self.doubling.take_if(|doubling| doubling.cursor == doubling.from.buckets())?;
        self.is_choked = copied > 3 * from.buckets();
        Some(copied)
    }

    /// Changes a slot ahead of the cursor, or else finishes the new table and says that it has not.
    #[cold]
    #[inline]
    fn patch(&mut self, bucket: u64, slot: usize, value: u64) -> bool {
        let Some(doubling) = &mut self.doubling else { return false };
        let patched = doubling.values_mut(bucket).map(|values| values[slot] = value).is_some();
        while !patched && doubling.take_step(&mut self.bytes) {}
        patched
    }

    /// The doubling, if it has yet to reach this bucket. Its table is read slot by slot, so no other codec asks.
    #[inline(always)]
    fn short_of<const N: usize>(&self, bucket: u64) -> Option<&Doubling> {
        self.doubling.as_ref().filter(|doubling| N == SLOTS && bucket / 2 >= doubling.cursor)
    }
}

impl Slots for Growth {
    #[inline(always)]
    fn read<const N: usize, const WIDTH: u32, const SORTED: bool>(
        &self,
        codec: Codec<N, WIDTH, SORTED>,
        bucket: u64,
    ) -> [u64; N] {
        match self.short_of::<N>(bucket).map(|doubling| doubling.values(bucket)) {
            Some(values) => core::array::from_fn(|slot| values[slot]),
            None => codec.read(&self.bytes, bucket),
        }
    }

    #[inline(always)]
    fn change<const N: usize, const WIDTH: u32, const SORTED: bool>(
        &mut self,
        codec: Codec<N, WIDTH, SORTED>,
        bucket: u64,
        position: u32,
        old: u64,
        new: u64,
    ) {
        if !(self.short_of::<N>(bucket).is_some() && self.patch(bucket, position as usize / 64, new)) {
            codec.change(&mut self.bytes, bucket, position, old, new);
        }
    }
}

impl Storage for Growth {
    #[inline(always)]
    fn is_settled(&self) -> bool {
        self.doubling.is_none()
    }

    #[inline]
    fn hand_over(&self, sink: Sink<'_>) -> Result<u64> {
        let Some(doubling) = &self.doubling else { return self.bytes.hand_over(sink) };
        sink(&self.bytes[..doubling.offset(doubling.cursor)])?;
        let copied = doubling.render_rest(sink)?;
        sink(&[0; 8]).map(|()| copied)
    }
}

impl From<Buffer> for Growth {
    fn from(bytes: Buffer) -> Self {
        Self { bytes, doubling: None, is_choked: false }
    }
}

impl Deref for Growth {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        &self.bytes
    }
}

impl DerefMut for Growth {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.bytes
    }
}
