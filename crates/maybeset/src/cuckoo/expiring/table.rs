//! An expiring filter's generations, and the choice of the one that takes inserts.

use alloc::vec::Vec;

use super::generation::Generation;
use super::header::MOST_GENERATIONS;
use super::{ExpiringHeader, SLICES, STRIDE, Stamped, slice_of};
use crate::container::native::{self, Stored};
use crate::container::{Sink, Source};
use crate::cuckoo::Scheme;
use crate::error::{BatchError, Error, Result};
use crate::key::Hashing;
use crate::raw::{Buffer, Hashes, Part, chain, reserve};
use crate::sizing::{KindInfo, Plan};
use crate::traits::table::{Allocated, Inner, Loaded, Lookup, Saved, Table};

/// A pass over a table of this many buckets takes about a tenth of a millisecond.
const QUICKLY_SWEPT: u64 = 1 << 15;

/// The table of the expiring kind.
#[derive(Clone, PartialEq)]
pub struct Expiring {
    /// That of the first generation, whose size it comes back to.
    pub(super) plan: Plan,
    /// The latest time that it has been given, in nanoseconds.
    pub(super) clock: Option<u64>,
    /// The slice of that time, and the time at which that slice ends.
    pub(super) slice: u64,
    slice_end: u64,
    /// The last one takes the inserts.
    pub(super) generations: Vec<Generation>,
}

/// The buckets to go on with, where so many entries are live. A small table costs next to nothing, and each
/// one costs a lookup time, so those grow faster.
fn grown(live: u64) -> u64 {
    let buckets = Stamped::buckets_for((live + live / 4).max((8 * live).min(1 << 14)));
    // With only two sizes to each doubling, filters of like streams have like tables, which merge into one.
    buckets.next_multiple_of((1 << buckets.ilog2()) / 2)
}

#[inline]
fn ask(slice: u64, generations: &[Generation], hashes: &dyn Hashes, answers: &mut [bool]) {
    let ask = |generation: &Generation, hashes: &dyn Hashes, answers: &mut [bool]| {
        generation.ledger.scheme_during(slice).query(&generation.bytes).contains_many(hashes, answers);
    };
    chain::ask_any(generations.iter(), ask, hashes, answers);
}

#[inline(always)]
fn has(slice: u64, generations: &[Generation], hash: u64) -> bool {
    generations.iter().rev().any(|generation| generation.contains(hash, slice))
}

impl Expiring {
    pub(super) fn live_entries(&self) -> u64 {
        self.generations.iter().map(|generation| generation.ledger.live_entries(self.slice)).sum()
    }

    /// The rate that its generations come to when all are full.
    pub(super) fn committed_rate(&self) -> f64 {
        self.generations.iter().map(|generation| generation.ledger.scheme.full_rate()).sum()
    }

    pub(crate) fn try_clone(&self) -> Result<Self> {
        let mut generations = Vec::new();
        reserve(&mut generations, self.generations.len())?;
        self.generations.iter().try_for_each(|generation| generation.try_clone().map(|copy| generations.push(copy)))?;
        Ok(Self { generations, ..*self })
    }

    /// The slice of a time, which counts as no earlier than the clock.
    #[inline(always)]
    fn slice_at(&self, now: u64) -> u64 {
        if now < self.slice_end { self.slice } else { slice_of(now, self.plan.window) }
    }

    /// Fails unless a generation of this scheme can be added. If it succeeds, the list has room for one.
    pub(super) fn admit(&mut self, scheme: Stamped) -> Result<()> {
        if self.generations.len() == MOST_GENERATIONS {
            return Err(Error::TooLarge { limit: "1,024 tables within one window" });
        }
        self.plan.check_limit(self.memory() as u64 + scheme.bytes())?;
        reserve(&mut self.generations, 1)
    }

    fn push(&mut self, buckets: u64) -> Result<()> {
        let scheme = Stamped::joining(self.generations.len(), self.plan.rate - self.committed_rate(), buckets)?;
        self.admit(scheme)?;
        Generation::empty(scheme, self.slice).map(|generation| self.generations.push(generation))
    }

    /// The buckets that suit the live entries: those of the capacity, if that is enough.
    fn ideal_buckets(&self) -> u64 {
        let (live, first) = (self.live_entries(), Stamped::buckets_for(self.plan.capacity));
        if Stamped::buckets_for(live - live / 32) <= first { first } else { grown(live) }
    }

    /// Whether the present slice has had an insert.
    #[inline(always)]
    fn has_begun(&self) -> bool {
        self.generations.last().is_some_and(|last| last.ledger.newest == self.slice)
    }

    /// The older generations, and the one that takes the inserts of a slice that has begun.
    #[inline(always)]
    fn open(&mut self) -> (&[Generation], &mut Generation) {
        let (last, older) = self.generations.split_last_mut().expect("a slice begins with a generation");
        (older, last)
    }

    /// Begins the slice with this key. If it is refused, the slice has not begun, so that a filter which
    /// is given only the accepted keys stays equal to this one.
    #[cold]
    #[inline]
    fn insert_first<const IF_ABSENT: bool>(&mut self, hash: u64) -> Result<bool> {
        let before = self.generations.last().map(|last| (last.bytes.as_ptr(), last.ledger));
        self.begin_slice()?;
        self.insert_next::<IF_ABSENT>(hash).inspect_err(|_| {
            if let Some((table, ledger)) = before
                && let Some(opened) = self.generations.iter_mut().find(|other| other.bytes.as_ptr() == table)
            {
                opened.revert_to(ledger);
            }
        })
    }

    /// Goes on with the last generation, unless it has become too large for the stream.
    #[cold]
    #[inline]
    fn begin_slice(&mut self) -> Result<()> {
        const NO_TIME: Error = Error::InvalidArgument("an expiring filter must be given the time before any key");
        self.clock.ok_or(NO_TIME)?;
        let (slice, ideal) = (self.slice, self.ideal_buckets());
        let Some(last) = self.generations.last() else { return self.push_within_limit(ideal) };
        let buckets = last.ledger.scheme.buckets();
        let is_burst_over = ideal == Stamped::buckets_for(self.plan.capacity);
        let is_oversized = buckets > if is_burst_over { ideal } else { 2 * ideal };
        let replacement = if last.is_behind(slice) && buckets > QUICKLY_SWEPT {
            Some(ideal.min(grown(self.live_entries())))
        } else {
            // A generation that was made for a burst gets a whole window to show that it is needed.
            (is_oversized && slice - last.ledger.born > SLICES).then_some(ideal)
        };
        match replacement.map(|buckets| self.push(buckets)) {
            // A lack of memory is never worked around, since the answers would then depend on the machine.
            Some(outcome @ (Ok(()) | Err(Error::OutOfMemory { .. }))) => return outcome,
            _ => self.generations.last_mut().into_iter().for_each(|last| last.open(slice)),
        }
        Ok(())
    }

    /// Adds a generation of so many buckets, or of fewer if the memory limit is near.
    fn push_within_limit(&mut self, mut buckets: u64) -> Result<()> {
        loop {
            match self.push(buckets) {
                Err(Error::Limit { .. }) if buckets > STRIDE => {
                    buckets = (buckets - buckets.div_ceil(8)) / STRIDE * STRIDE
                }
                outcome => return outcome,
            }
        }
    }

    /// Puts another generation last, since that one has had no place for a key. If the limits allow no new
    /// one, it is an old one that has more room.
    #[cold]
    #[inline]
    fn make_room(&mut self) -> Result<()> {
        let cause = match self.push_within_limit(self.ideal_buckets()) {
            outcome @ (Ok(()) | Err(Error::OutOfMemory { .. })) => return outcome,
            Err(cause) => cause,
        };
        // Of equal rooms this picks the last, so a generation that has just failed is not tried again.
        let (slice, count) = (self.slice, self.generations.len());
        let roomiest = (0..count).max_by_key(|&index| self.generations[index].room_during(slice));
        let index = roomiest.filter(|&index| index + 1 < count).ok_or(cause)?;
        self.generations[index].open(slice);
        self.generations[index..].rotate_left(1);
        Ok(())
    }

    #[inline]
    fn insert<const IF_ABSENT: bool>(&mut self, hash: u64) -> Result<bool> {
        if self.has_begun() { self.insert_next::<IF_ABSENT>(hash) } else { self.insert_first::<IF_ABSENT>(hash) }
    }

    #[inline(always)]
    fn insert_next<const IF_ABSENT: bool>(&mut self, hash: u64) -> Result<bool> {
        loop {
            let slice = self.slice;
            let (older, last) = self.open();
            if IF_ABSENT && has(slice, older, hash) {
                return Ok(false);
            }
            match last.insert::<IF_ABSENT>(hash) {
                Some(new) => return Ok(new),
                None => self.make_room()?,
            }
        }
    }

    /// A renewal goes to the last generation alone, and leaves any older entry to expire.
    #[inline]
    fn insert_many<const IF_ABSENT: bool>(
        &mut self,
        hashes: &dyn Hashes,
        answers: &mut [bool],
    ) -> Result<(), BatchError> {
        let (mut done, slice) = (0, self.slice);
        if !self.has_begun() && hashes.count() > 0 {
            let mut first = [0];
            hashes.fill(0, &mut first);
            let new = self.insert_first::<IF_ABSENT>(first[0]).map_err(|cause| cause.after(0))?;
            answers.first_mut().into_iter().for_each(|answer| *answer = new);
            done = 1;
        }
        while done < hashes.count() {
            let (older, last) = self.open();
            let (rest, answers) = (Part(hashes, done..hashes.count()), answers.get_mut(done..).unwrap_or_default());
            let mut add =
                |hashes: &dyn Hashes, answers: &mut [bool]| match last.insert_many::<IF_ABSENT>(hashes, answers) {
                    taken if taken < hashes.count() => Err(Error::Full { capacity: 0 }.after(taken)),
                    _ => Ok(()),
                };
            let outcome = if IF_ABSENT && !older.is_empty() {
                chain::add_lacking(|hashes, answers| ask(slice, older, hashes, answers), add, &rest, answers)
            } else {
                add(&rest, answers)
            };
            let Err(stop) = outcome else { break };
            done += stop.inserted;
            self.make_room().map_err(|cause| cause.after(done))?;
        }
        Ok(())
    }

    fn header(&self) -> ExpiringHeader {
        let (generations, table_bytes) = (self.generations.len() as u64, self.memory() as u64);
        ExpiringHeader { plan: self.plan, clock: self.clock, generations, table_bytes }
    }
}

impl Lookup for Expiring {
    #[inline]
    fn contains(&self, hash: u64) -> bool {
        has(self.slice, &self.generations, hash)
    }

    #[inline]
    fn contains_many(&self, hashes: &dyn Hashes, answers: &mut [bool]) {
        ask(self.slice, &self.generations, hashes, answers);
    }
}

impl Table for Expiring {
    fn plan(&self) -> Plan {
        self.plan
    }

    fn memory(&self) -> usize {
        self.generations.iter().map(|generation| generation.bytes.len()).sum()
    }

    fn estimated_keys(&self) -> f64 {
        self.live_entries() as f64
    }

    fn current_rate(&self) -> f64 {
        self.generations
            .iter()
            .map(|Generation { ledger, .. }| ledger.scheme.rate_at(ledger.live_entries(self.slice)))
            .sum()
    }

    fn room(&mut self) -> u64 {
        // Under a limit, a key for which no chain of moves is found can be refused at any time.
        if self.plan.memory_limit.is_none() && self.clock.is_some() { u64::MAX } else { 0 }
    }

    fn clear(&mut self) {
        self.generations.clear();
    }

    #[inline]
    fn try_insert(&mut self, hash: u64) -> Result<()> {
        self.insert::<false>(hash).map(drop)
    }

    #[inline]
    fn try_insert_many(&mut self, hashes: &dyn Hashes) -> Result<(), BatchError> {
        self.insert_many::<false>(hashes, &mut [])
    }

    #[inline]
    fn insert_if_absent(&mut self, hash: u64) -> Result<bool> {
        self.insert::<true>(hash)
    }

    #[inline]
    fn first_seen(&mut self, hashes: &dyn Hashes, answers: &mut [bool]) -> Result<(), BatchError> {
        self.insert_many::<true>(hashes, answers)
    }

    #[inline]
    fn advance(&mut self, now: u64) {
        self.clock = self.clock.max(Some(now));
        if now >= self.slice_end {
            let slice = slice_of(now, self.plan.window);
            (self.slice, self.slice_end) = (slice, (slice + 1).saturating_mul(self.plan.window.div_ceil(SLICES)));
            self.generations.retain(|generation| generation.ledger.live_entries(slice) > 0);
        }
    }

    fn clock(&self) -> Option<u64> {
        self.clock
    }

    #[inline]
    fn contains_many_at(&self, hashes: &dyn Hashes, answers: &mut [bool], now: u64) {
        ask(self.slice_at(now), &self.generations, hashes, answers);
    }

    fn live_keys_at(&self, now: u64) -> Option<u64> {
        Some(self.generations.iter().map(|generation| generation.ledger.live_entries(self.slice_at(now))).sum())
    }

    #[inline]
    fn contains_at(&self, hash: u64, now: u64) -> bool {
        has(self.slice_at(now), &self.generations, hash)
    }
}

impl Saved for Expiring {
    fn file_len(&self) -> u64 {
        self.header().file_len()
    }

    fn write(&self, hashing: Hashing, sink: Sink<'_>) -> Result<()> {
        let sections = |sink: Sink<'_>| {
            self.generations.iter().try_for_each(|generation| sink(&generation.ledger.encode()))?;
            self.generations.iter().try_for_each(|generation| sink(&generation.bytes))
        };
        native::write_with(hashing, &self.header(), &sections, sink)
    }
}

impl Loaded for Expiring {
    const KIND: &'static KindInfo = Stamped::KIND;

    #[inline]
    fn read(source: &mut Source<'_>) -> Result<Inner<Self>> {
        let (hashing, header, [records, tables, ..]) = native::read::<ExpiringHeader>(source)?;
        let (mut table, mut only) = (Self::empty(header.plan)?, None);
        header.clock.into_iter().for_each(|clock| table.advance(clock));
        reserve(&mut table.generations, header.generations as usize)?;
        header.each_generation(&records, &tables, |ledger, bytes| -> Result<()> {
            if header.generations == 1 {
                // Its table stays where it was read or mapped.
                only = Some(ledger);
            } else {
                table.generations.push(Generation::of(ledger, Buffer::copy_of(bytes)?));
            }
            Ok(())
        })?;
        table.generations.extend(only.map(|ledger| Generation::of(ledger, tables)));
        Ok(Inner { hashing, table })
    }
}

impl Allocated for Expiring {
    /// It has no table until it has a key.
    fn empty(plan: Plan) -> Result<Self> {
        plan.window().ok_or(Error::InvalidArgument("the expiring kind needs a window"))?;
        Ok(Self { plan, clock: None, slice: 0, slice_end: 0, generations: Vec::new() })
    }
}

impl core::fmt::Debug for Expiring {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Expiring").field("plan", &self.plan).field("len", &self.live_entries()).finish()
    }
}
