//! Changing the counters of a counting table.
//!
//! Four bits hold a count of up to 14. A counter at 15 stands for 14 plus the copies in its entry of
//! the overflow, so counts are exact however high they go, and removing every key empties the table.
//!
//! A counter at 15 with no entry is *stuck*: its count is lost, so it never changes. That can cost a
//! false positive, but never a key. Counters stick only if there is no memory for an entry, and in
//! files from before release 0.2.

use fearless_simd::{Simd, prelude::*, u64x8};

use super::header::{CountingHeader, records};
use super::{Counting, Unit, counter, occupied, units, units_mut, zeros};
use crate::bloom::blocked::{Block, Blocked, Line};
use crate::bloom::fill::Fill;
use crate::bloom::guard::{Guard, Promise, Watched};
use crate::bloom::{Bits, BitsHeader, Bloom, Cells, Layout, states};
use crate::container::native::{self, Stored};
use crate::container::{Sink, Source};
use crate::error::{Error, Result};
use crate::key::Hashing;
use crate::raw::overflow::{Entry, Overflow, Spill};
use crate::raw::simd::dispatch;
use crate::raw::{Buffer, Hashes, Part, batch, read_word, write_word};
use crate::sizing::{KindInfo, Plan};
use crate::traits::table::{Allocated, Inner, Loaded, Multiset, Removes};

/// The highest count that a counter holds by itself.
const MOST_INLINE: u64 = 14;

/// The cells of [`CountingBloomFilter`](crate::CountingBloomFilter).
#[derive(Clone, PartialEq)]
pub struct Counters {
    layout: Counting,
    bytes: Buffer,
    excess: Excess,
    /// Whether a key may have been skipped, which makes removal unsound.
    marked: bool,
}

/// What counters hold beyond [`MOST_INLINE`], by their unit and their place in it.
#[derive(Clone, PartialEq)]
struct Excess {
    overflow: Overflow,
    /// The most bytes that the overflow may take.
    room: Option<u64>,
}

/// The entries of the counters that have a bit in `lanes`.
fn entries(unit: usize, lanes: [u64; 8]) -> impl Iterator<Item = Entry> {
    (0..).zip(lanes).flat_map(move |(lane, mut bits)| {
        core::iter::from_fn(move || {
            let bit = (bits != 0).then(|| u64::from(bits.trailing_zeros()))?;
            bits &= bits - 1;
            Some(Entry { bucket: unit as u64, value: 64 * lane + bit })
        })
    })
}

impl Excess {
    /// A counter's whole count, unless it is stuck.
    fn count(&self, unit: &Unit, entry: Entry) -> Option<u64> {
        match counter(unit, entry.value) {
            inline @ ..=MOST_INLINE => Some(inline),
            _ => Some(self.overflow.copies(entry))
                .filter(|&copies| copies > 0)
                .map(|more| more.saturating_add(MOST_INLINE)),
        }
    }

    /// Adds to an entry. If there is no memory to make it, its counter will be stuck.
    fn add(&mut self, entry: Entry, copies: u64) {
        _ = self.overflow.add_within(entry, copies, self.room);
    }

    /// Counts one more in each of these counters, which stand at 14 or 15.
    #[cold]
    fn step_up(&mut self, index: usize, unit: &Unit, lanes: [u64; 8]) {
        for entry in entries(index, lanes) {
            if self.count(unit, entry).is_some() {
                self.add(entry, 1);
            }
        }
    }

    /// Counts one less in each of these counters, which stand at 15, and returns those that fall to 14.
    /// Their entries stay until they are pruned, so that undoing this needs no memory.
    #[cold]
    fn step_down(&mut self, index: usize, lanes: [u64; 8]) -> [u64; 8] {
        let mut falling = [0; 8];
        for entry in entries(index, lanes) {
            let falls = self.overflow.copies(entry) > 0 && self.overflow.take(entry);
            falling[entry.value as usize / 64] |= u64::from(falls) << (entry.value % 64);
        }
        falling
    }

    #[cold]
    fn prune(&mut self, layout: Counting, hash: u64) {
        layout.cells_of(hash).for_each(|cell| self.overflow.prune(Counting::entry(cell)));
    }

    /// Takes in the sums that reach 15 when another unit, with its own excess, is added to ours.
    #[cold]
    fn add_up(&mut self, index: usize, ours: &Unit, (theirs, excess): (&Unit, &Self), lanes: [u64; 8]) {
        for entry in entries(index, lanes) {
            match (self.count(ours, entry), excess.count(theirs, entry)) {
                (Some(ours), Some(theirs)) => self.add(entry, ours.saturating_add(theirs) - ours.max(MOST_INLINE)),
                _ => self.overflow.forget(entry),
            }
        }
    }
}

/// Adds one to each counter that has a bit in `carry`, or takes one from it if `DOWN`: a ripple-carry
/// adder, which works on a whole block of each binary digit at once.
#[inline(always)]
fn ripple<S: Simd, const DOWN: bool>(simd: S, unit: &mut Unit, mut carry: u64x8<S>) {
    for block in unit {
        let before = block.load(simd);
        block.store::<S>(before ^ carry);
        carry &= if DOWN { !before } else { before };
    }
}

/// Adds one to each of a probe's counters. `high` is first told of any that stand at 14 or 15.
#[inline(always)]
fn step_up<S: Simd>(simd: S, unit: &mut Unit, state: u64, high: impl FnOnce(&Unit, [u64; 8])) {
    let probed = Line::mask(simd, Line::shifts(state));
    let at_least_14 = probed & unit[1].load(simd) & unit[2].load(simd) & unit[3].load(simd);
    if Line::is_zero(simd, at_least_14) {
        return ripple::<S, false>(simd, unit, probed);
    }
    high(unit, at_least_14.into());
    ripple::<S, false>(simd, unit, probed & !(at_least_14 & unit[0].load(simd)));
}

/// Takes one from each of a probe's counters, none of which is zero.
#[inline(always)]
fn step_down<S: Simd>(simd: S, unit: &mut Unit, index: usize, state: u64, excess: &mut Excess) {
    let mut falling = Line::mask(simd, Line::shifts(state));
    let at_15 = falling & unit[0].load(simd) & unit[1].load(simd) & unit[2].load(simd) & unit[3].load(simd);
    if !Line::is_zero(simd, at_15) {
        falling = (falling & !at_15) | u64x8::simd_from(simd, excess.step_down(index, at_15.into()));
    }
    ripple::<S, true>(simd, unit, falling);
}

/// The parts of [`Counters`], borrowed apart. The rare call that changes the excess then cannot touch the
/// others, so a batch keeps them in registers.
struct Open<'a> {
    layout: Counting,
    bytes: &'a mut [u8],
    excess: &'a mut Excess,
}

impl Open<'_> {
    #[inline(always)]
    fn add<S: Simd>(&mut self, simd: S, hash: u64) -> bool {
        let (layout, units, mut lacking) = (self.layout, units_mut(self.bytes), u64x8::splat(simd, 0));
        for state in states(layout, hash) {
            let index = layout.0.block(state);
            lacking |= zeros(simd, &units[index], state);
            step_up(simd, &mut units[index], state, |unit, lanes| self.excess.step_up(index, unit, lanes));
        }
        !Line::is_zero(simd, lacking)
    }

    #[inline(always)]
    fn add_absent<S: Simd>(&mut self, simd: S, hash: u64) -> bool {
        !self.layout.test(simd, self.bytes, hash) && self.add(simd, hash)
    }

    /// Takes one from each of a key's counters, or changes nothing if one of them would pass zero.
    /// Once that is final, [`prune`](Self::prune) must follow.
    #[inline(always)]
    fn take<S: Simd>(&mut self, simd: S, hash: u64) -> bool {
        let (layout, units) = (self.layout, units_mut(self.bytes));
        for (done, state) in states(layout, hash).enumerate() {
            // Two probes can share a counter, so each is checked after the ones before it.
            let index = layout.0.block(state);
            if !Line::is_zero(simd, zeros(simd, &units[index], state)) {
                for state in states(layout, hash).take(done) {
                    let index = layout.0.block(state);
                    step_up(simd, &mut units[index], state, |unit, lanes| self.excess.step_up(index, unit, lanes));
                }
                return false;
            }
            step_down(simd, &mut units[index], index, state, self.excess);
        }
        true
    }

    /// Forgets the entries that taking this key has emptied.
    #[inline(always)]
    fn prune(&mut self, hash: u64) {
        if self.excess.overflow.has_emptied() {
            self.excess.prune(self.layout, hash);
        }
    }

    /// Calls `visit` with each key's index and hash, until it fails, having prefetched the key's counters.
    #[inline(always)]
    fn try_each<E>(
        &mut self,
        hashes: &dyn Hashes,
        mut visit: impl FnMut(&mut Self, usize, u64) -> Result<(), E>,
    ) -> Result<(), E> {
        let (layout, start) = (self.layout, self.bytes.as_ptr());
        batch::try_each(
            hashes,
            self.bytes.len(),
            #[inline(always)]
            |hash| layout.prefetch(start, hash),
            #[inline(always)]
            |index, hash| visit(self, index, hash),
        )
    }

    #[inline(always)]
    fn add_each<S: Simd, const IF_ABSENT: bool>(&mut self, simd: S, hashes: &dyn Hashes, answers: &mut [bool]) {
        let Ok(()) = self.try_each(
            hashes,
            #[inline(always)]
            |cells, index, hash| -> batch::Done {
                if IF_ABSENT {
                    answers[index] = cells.add_absent(simd, hash)
                } else {
                    _ = cells.add(simd, hash)
                }
                Ok(())
            },
        );
    }

    /// Takes out each key in order, and counts those that were there. If `ALL`, it stops at one that
    /// was not, and leaves the pruning to its caller.
    #[inline(always)]
    fn take_each<S: Simd, const ALL: bool>(&mut self, simd: S, hashes: &dyn Hashes) -> usize {
        let mut count = 0;
        _ = self.try_each(
            hashes,
            #[inline(always)]
            |cells, _, hash| {
                let taken = cells.take(simd, hash);
                count += usize::from(taken);
                if !ALL {
                    cells.prune(hash);
                }
                if ALL && !taken { Err(()) } else { Ok(()) }
            },
        );
        count
    }
}

impl Counters {
    fn header(&self, promise: Promise) -> CountingHeader {
        CountingHeader {
            table: BitsHeader { layout: self.layout, promise },
            marked: self.marked,
            overflow_entries: self.excess.overflow.len() as u64,
            memory_limit: self.memory_limit(),
        }
    }

    #[inline(always)]
    fn open(&mut self) -> Open<'_> {
        Open { layout: self.layout, bytes: &mut self.bytes, excess: &mut self.excess }
    }

    #[inline(always)]
    fn add_table<S: Simd>(&mut self, simd: S, other: &Self) {
        for (index, (ours, theirs)) in units_mut(&mut self.bytes).iter_mut().zip(units(&other.bytes)).enumerate() {
            let (mut sums, mut carry) = ([u64x8::splat(simd, 0); 4], u64x8::splat(simd, 0));
            for digit in 0..4 {
                let (ours, theirs) = (ours[digit].load(simd), theirs[digit].load(simd));
                sums[digit] = ours ^ theirs ^ carry;
                carry = (ours & theirs) | (carry & (ours ^ theirs));
            }
            // A carry out of the top digit is a sum above 15.
            let at_least_15 = carry | (sums[0] & sums[1] & sums[2] & sums[3]);
            if !Line::is_zero(simd, at_least_15) {
                self.excess.add_up(index, ours, (theirs, &other.excess), at_least_15.into());
            }
            for digit in 0..4 {
                ours[digit].store::<S>(sums[digit] | carry);
            }
        }
    }
}

#[cfg(feature = "rayon")]
impl crate::bloom::regions::Regional for Counters {
    fn with_regions(&mut self, work: impl FnOnce(&mut [u8], crate::bloom::regions::Apply<'_>)) {
        let (layout, excess) = (self.layout, std::sync::Mutex::new(&mut self.excess));
        let excess = || excess.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        work(&mut self.bytes, &|region, first, states| {
            let (start, units) = (region.as_ptr(), units_mut(region));
            let table = start.wrapping_sub(first as usize * size_of::<Unit>());
            dispatch!(|simd| batch::each(
                &states,
                usize::MAX,
                #[inline(always)]
                |state| layout.with_probes(1).prefetch(table, state),
                #[inline(always)]
                |_, state| {
                    let index = layout.0.block(state);
                    let high = |unit: &Unit, lanes| excess().step_up(index, unit, lanes);
                    step_up(simd, &mut units[index - first as usize], state, high);
                },
            ));
        });
    }
}

impl Cells for Counters {
    type Layout = Counting;

    #[inline(always)]
    fn parts(&self) -> (Counting, &[u8]) {
        (self.layout, &self.bytes)
    }

    #[inline]
    fn set(&mut self, hash: u64) -> bool {
        dispatch!(|simd| self.open().add(simd, hash))
    }

    #[inline]
    fn set_many(&mut self, hashes: &dyn Hashes) {
        dispatch!(|simd| self.open().add_each::<_, false>(simd, hashes, &mut []));
    }

    #[inline]
    fn set_absent(&mut self, hash: u64) -> bool {
        self.marked = true;
        dispatch!(|simd| self.open().add_absent(simd, hash))
    }

    #[inline]
    fn set_absent_many(&mut self, hashes: &dyn Hashes, answers: &mut [bool]) {
        self.marked |= hashes.count() > 0;
        dispatch!(|simd| self.open().add_each::<_, true>(simd, hashes, answers));
    }

    #[inline]
    fn unite(&mut self, other: &Self) {
        self.marked |= other.marked;
        if !self.marked {
            return dispatch!(|simd| self.add_table(simd, other));
        }
        // Nothing can be removed any more, so a counter need only be above zero, and merging again adds nothing.
        for (ours, theirs) in units_mut(&mut self.bytes).iter_mut().zip(units(&other.bytes)) {
            for (lane, (held, wanted)) in occupied(ours).into_iter().zip(occupied(theirs)).enumerate() {
                let lowest_bits = read_word(&ours[0], 8 * lane);
                write_word(&mut ours[0], 8 * lane, lowest_bits | (wanted & !held));
            }
        }
    }

    fn clear(&mut self) {
        self.bytes.fill(0);
        (self.excess.overflow, self.marked) = (Overflow::default(), false);
    }

    fn memory(&self) -> usize {
        self.bytes.len() + self.excess.overflow.memory()
    }

    fn memory_limit(&self) -> Option<u64> {
        self.excess.room.map(|room| room + self.bytes.len() as u64)
    }

    fn file_len(&self, promise: Promise) -> u64 {
        self.header(promise).file_len()
    }

    #[inline]
    fn write(&self, promise: Promise, hashing: Hashing, sink: Sink<'_>) -> Result<()> {
        let overflow = self.excess.overflow.records()?;
        native::write(hashing, &self.header(promise), [&self.bytes, overflow.as_flattened(), &[], &[]], sink)
    }

    #[inline]
    fn multiset(table: &Bloom<Self>) -> Option<&dyn Multiset> {
        Some(table)
    }

    #[inline]
    fn multiset_mut(table: &mut Bloom<Self>) -> Option<&mut dyn Multiset> {
        Some(table)
    }
}

impl Bloom<Counters> {
    /// The plain table of the same keys.
    #[inline]
    pub(crate) fn flatten(&self) -> Result<Bloom<Bits<Blocked, Buffer>>> {
        let mut bytes = Buffer::zeroed(self.cells.bytes.len() as u64 / 4)?;
        bytes
            .as_chunks_mut()
            .0
            .iter_mut()
            .zip(self.cells.words())
            .for_each(|(bytes, word)| *bytes = word.to_le_bytes());
        Ok(Bloom { cells: Bits { layout: self.layout().0, bytes }, guard: self.guard })
    }

    pub(crate) fn try_clone(&self) -> Result<Self> {
        let Counters { bytes, excess, .. } = &self.cells;
        let excess = Excess { overflow: Overflow::collect(excess.overflow.iter())?, ..*excess };
        Ok(Self { cells: Counters { bytes: Buffer::copy_of(bytes)?, excess, ..self.cells }, ..*self })
    }

    fn check_unmarked(&self) -> Result<()> {
        if self.cells.marked { Err(Error::RemovalUnsound) } else { Ok(()) }
    }

    /// [`Open::take`], under the guard.
    #[inline(always)]
    fn take(&mut self, hash: u64) -> bool {
        let cells = &mut self.cells;
        let taken = dispatch!(|simd| cells.open().take(simd, hash));
        if !self.guard.is_careful() {
            self.guard.refund(self.layout().cells_per_key());
        } else if taken {
            self.guard.count_cleared(self.layout(), self.layout().clear_cells(&self.cells.bytes, hash));
        }
        taken
    }

    /// [`Open::take_each`], under the guard.
    #[inline]
    fn take_each<const ALL: bool>(&mut self, hashes: &dyn Hashes) -> usize {
        if self.guard.allows_blind(self.layout(), hashes.count()) {
            self.guard.refund(hashes.count() as u64 * self.layout().cells_per_key());
            return dispatch!(|simd| self.cells.open().take_each::<_, ALL>(simd, hashes));
        }
        let mut count = 0;
        _ = batch::try_each(
            hashes,
            0,
            |_| (),
            |_, hash| {
                let taken = self.take(hash);
                count += usize::from(taken);
                if !ALL {
                    self.cells.open().prune(hash);
                }
                if ALL && !taken { Err(()) } else { Ok(()) }
            },
        );
        count
    }
}

impl Removes for Bloom<Counters> {
    #[inline]
    fn remove(&mut self, hash: u64) -> Result<bool> {
        self.check_unmarked()?;
        let taken = self.take(hash);
        self.cells.open().prune(hash);
        Ok(taken)
    }

    #[inline]
    fn remove_many(&mut self, hashes: &dyn Hashes) -> Result<usize> {
        self.check_unmarked().map(|()| self.take_each::<false>(hashes))
    }

    fn count(&self, hash: u64) -> u64 {
        let Counters { layout, bytes, excess, .. } = &self.cells;
        let entries = layout.cells_of(hash).map(Counting::entry);
        entries.filter_map(|entry| excess.count(&units(bytes)[entry.bucket as usize], entry)).fold(u64::MAX, u64::min)
    }
}

impl Multiset for Bloom<Counters> {
    #[inline]
    fn remove_all(&mut self, hashes: &dyn Hashes) -> Result<()> {
        self.check_unmarked()?;
        let taken = self.take_each::<true>(hashes);
        if taken < hashes.count() {
            // Inserting undoes a removal exactly, since the emptied entries are still there.
            self.insert_many(&Part(hashes, 0..taken));
            return Err(Error::Absent { index: taken });
        }
        if self.cells.excess.overflow.has_emptied() {
            batch::each(hashes, 0, |_| (), |_, hash| self.cells.open().prune(hash));
        }
        Ok(())
    }

    fn is_marked(&self) -> bool {
        self.cells.marked
    }
}

impl Loaded for Bloom<Counters> {
    const KIND: &'static KindInfo = Counting::KIND;

    #[inline]
    fn read(source: &mut Source<'_>) -> Result<Inner<Self>> {
        let (hashing, header, [bytes, overflow, ..]) = native::read::<CountingHeader>(source)?;
        let BitsHeader { layout, promise } = header.table;
        let overflow = Overflow::collect(records(&bytes, &overflow)?.iter())?;
        let excess = Excess { overflow, room: header.memory_limit.map(|limit| limit - layout.bytes()) };
        let cells = Counters { layout, bytes, excess, marked: header.marked };
        Ok(Inner { hashing, table: Self { cells, guard: Guard::of_unknown(promise) } })
    }
}

impl Allocated for Bloom<Counters> {
    fn empty(plan: Plan) -> Result<Self> {
        let excess = Excess { overflow: Overflow::default(), room: plan.room_beside() };
        let cells =
            Counters { layout: Counting::of_plan(&plan), bytes: Buffer::zeroed(plan.bytes)?, excess, marked: false };
        Ok(Self { cells, guard: Guard::new(Promise::of(&plan)) })
    }
}
