//! Tables whose cells are single bits, and their files.

use core::ops::DerefMut;

use super::guard::Promise;
use super::{BitLayout, Cells, Layout};
use crate::container::Sink;
use crate::container::header::KindFields;
use crate::container::native::{self, Sections, Stored};
use crate::error::{FormatError, Result};
use crate::key::Hashing;
use crate::raw::Hashes;
use crate::raw::simd::dispatch;
use crate::sizing::KindInfo;
#[cfg(feature = "alloc")]
use {
    super::{Bloom, guard::Guard},
    crate::container::Source,
    crate::raw::Buffer,
    crate::sizing::Plan,
    crate::traits::table::{Allocated, Inner, Loaded},
};

/// Cells of one bit each, in any storage.
#[derive(Clone)]
pub struct Bits<L, S> {
    pub(super) layout: L,
    pub(super) bytes: S,
}

/// Replaces each byte of `table` by what `with` makes of it and the same byte of `other`.
pub(crate) fn combine(table: &mut [u8], other: &[u8], with: impl Fn(u8, u8) -> u8) {
    dispatch!(|_| for (ours, &theirs) in table.iter_mut().zip(other) {
        *ours = with(*ours, theirs);
    });
}

impl<L: BitLayout, S: DerefMut<Target = [u8]>> Cells for Bits<L, S> {
    type Layout = L;

    #[inline(always)]
    fn parts(&self) -> (L, &[u8]) {
        (self.layout, &self.bytes)
    }

    #[inline(always)]
    fn set(&mut self, hash: u64) -> bool {
        self.layout.insert(&mut self.bytes, hash)
    }

    fn set_many(&mut self, hashes: &dyn Hashes) {
        self.layout.insert_many(&mut self.bytes, hashes);
    }

    fn set_absent_many(&mut self, hashes: &dyn Hashes, answers: &mut [bool]) {
        self.layout.insert_and_answer(&mut self.bytes, hashes, answers);
    }

    fn unite(&mut self, other: &Self) {
        combine(&mut self.bytes, &other.bytes, |ours, theirs| ours | theirs);
    }

    fn intersect(&mut self, other: &Self) -> Result<()> {
        combine(&mut self.bytes, &other.bytes, |ours, theirs| ours & theirs);
        Ok(())
    }

    fn clear(&mut self) {
        self.bytes.fill(0);
    }

    fn file_len(&self, promise: Promise) -> u64 {
        BitsHeader { layout: self.layout, promise }.file_len()
    }

    fn write(&self, promise: Promise, hashing: Hashing, sink: Sink<'_>) -> Result<()> {
        native::write(hashing, &BitsHeader { layout: self.layout, promise }, [&self.bytes, &[], &[], &[]], sink)
    }
}

impl<L: PartialEq, S: DerefMut<Target = [u8]>> PartialEq for Bits<L, S> {
    fn eq(&self, other: &Self) -> bool {
        self.layout == other.layout && *self.bytes == *other.bytes
    }
}

/// The header of a file whose one section is a table of this layout. It stores no count, so the same
/// keys give the same file in any order.
#[derive(Clone, Copy)]
pub struct BitsHeader<L> {
    pub(super) layout: L,
    pub(super) promise: Promise,
}

impl<L: Layout> Stored for BitsHeader<L> {
    const KIND: &'static KindInfo = L::KIND;
    const FLAGS: u8 = 0;

    fn read(&KindFields { capacity, rate, words: [units, probes, ..], .. }: &KindFields) -> Result<Self, FormatError> {
        let layout = probes.try_into().ok().and_then(|probes| L::of(units, probes));
        let layout = layout.ok_or(FormatError::Invalid("table size"))?;
        // At 64 keys to the bit, the rate is 1 to the precision of a float.
        FormatError::unless_all([(capacity <= layout.bytes() * 8 * 64, "capacity")])?;
        Ok(Self { layout, promise: Promise { capacity, rate } })
    }

    fn fields(&self) -> KindFields {
        let (Promise { capacity, rate }, mut words) = (self.promise, [0; _]);
        words[..2].copy_from_slice(&[self.layout.units(), self.layout.probes().into()]);
        KindFields { flags: 0, capacity, rate, words }
    }

    #[inline(always)]
    fn lengths(&self) -> Sections<u64> {
        [self.layout.bytes(), 0, 0, 0]
    }

    /// Any bits are a valid table.
    fn verify(&self, _: Sections<&[u8]>) -> Result<(), FormatError> {
        Ok(())
    }

    #[inline]
    fn contains(&self, [table, ..]: Sections<&[u8]>, hash: u64) -> bool {
        self.layout.contains(table, hash)
    }

    fn contains_many(&self, [table, ..]: Sections<&[u8]>, hashes: &dyn Hashes, answers: &mut [bool]) {
        self.layout.contains_many(table, hashes, answers);
    }
}

#[cfg(feature = "alloc")]
impl<L: BitLayout> Loaded for Bloom<Bits<L, Buffer>> {
    const KIND: &'static KindInfo = L::KIND;

    fn read(source: &mut Source<'_>) -> Result<Inner<Self>> {
        let (hashing, BitsHeader { layout, promise }, [bytes, ..]) = native::read(source)?;
        Ok(Inner { hashing, table: Self { cells: Bits { layout, bytes }, guard: Guard::of_unknown(promise) } })
    }
}

#[cfg(feature = "alloc")]
impl<L: BitLayout> Allocated for Bloom<Bits<L, Buffer>> {
    fn empty(plan: Plan) -> Result<Self> {
        let cells = Bits { layout: L::of_plan(&plan), bytes: Buffer::zeroed(plan.bytes)? };
        Ok(Self { cells, guard: Guard::new(Promise::of(&plan)) })
    }
}

#[cfg(feature = "alloc")]
impl<L: BitLayout> Bloom<Bits<L, Buffer>> {
    pub(crate) fn try_clone(&self) -> Result<Self> {
        Ok(Self { cells: Bits { bytes: Buffer::copy_of(&self.cells.bytes)?, ..self.cells }, ..*self })
    }
}
