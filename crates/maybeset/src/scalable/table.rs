//! A scalable filter that owns its tables.

use alloc::vec::Vec;

use super::{Head, KIND, ScalableHeader, tail_width};
use crate::bloom::blocked::Blocked;
use crate::bloom::fill::{Fill, count_ones};
use crate::bloom::guard::Promise;
use crate::bloom::{BitLayout, Layout, combine};
use crate::container::native::{self, Stored};
use crate::container::{Sink, Source};
use crate::cuckoo::growing::Growing;
use crate::cuckoo::{Cuckoo, DEFAULT_EVICTION_LIMIT, Scheme};
use crate::error::{BatchError, Error, Result, Setting};
use crate::key::Hashing;
use crate::raw::batch::CHUNK;
use crate::raw::{Buffer, Hashes, Part, chain, reserve_exactly, words};
use crate::sizing::{KindInfo, Plan, breaks_rate};
use crate::traits::table::{Allocated, Inner, Loaded, Lookup, Mergeable, Saved, Table, check_raise};

/// The keys that go into the Bloom table in one call, where the caller wants no answers.
const PIECE: usize = 4096;

/// The table of the scalable kind.
#[derive(Clone, PartialEq)]
pub struct Scalable {
    head: Head,
    bloom: Buffer,
    /// None or one. It is kept apart so that a filter which never grows is small.
    tail: Vec<Cuckoo<Growing>>,
}

impl Scalable {
    fn of(head: Head, bloom: Buffer, tail: Option<Cuckoo<Growing>>) -> Result<Self> {
        let mut table = Self { head, bloom, tail: Vec::new() };
        reserve_exactly(&mut table.tail, tail.iter().len())?;
        table.tail.extend(tail);
        Ok(table)
    }

    #[inline]
    pub(crate) fn try_clone(&self) -> Result<Self> {
        Self::of(self.head, Buffer::copy_of(&self.bloom)?, self.tail.first().map(Cuckoo::try_clone).transpose()?)
    }

    pub(super) fn len(&self) -> u64 {
        self.head.len.saturating_add(self.tail.first().map_or(0, Cuckoo::len))
    }

    pub(super) fn has_grown(&self) -> bool {
        !self.tail.is_empty()
    }

    /// The new keys that the Bloom table still takes.
    #[inline(always)]
    fn bloom_room(&self) -> u64 {
        if self.tail.is_empty() { self.head.capacity.saturating_sub(self.head.len) } else { 0 }
    }

    /// The plan of a second table of this size.
    fn tail_plan(&self, scheme: Growing) -> Result<Plan> {
        let plan = scheme.plan(scheme.capacity(), self.head.rate);
        let plan = Plan { eviction_limit: DEFAULT_EVICTION_LIMIT, memory_limit: self.head.tail_limit(), ..plan };
        plan.check_limit(plan.bytes).map(|()| plan)
    }

    /// Adds a key that the full Bloom table lacks.
    #[inline]
    fn insert_in_tail(&mut self, hash: u64) -> Result<bool> {
        if self.tail.is_empty() {
            reserve_exactly(&mut self.tail, 1)?;
            self.tail.push(Cuckoo::empty(self.tail_plan(self.head.smallest_tail)?)?);
        }
        self.tail[0].insert_if_absent(hash)
    }

    /// Inserts keys that certainly fit in the Bloom table, and answers whether each was new.
    #[inline]
    fn fill_bloom(&mut self, hashes: &dyn Hashes, answers: &mut [bool]) {
        self.head.layout.insert_and_answer(&mut self.bloom, hashes, answers);
        self.head.len += answers.iter().map(|&new| u64::from(new)).sum::<u64>();
    }

    /// [`first_seen`](Table::first_seen), where `answers` may be empty.
    #[inline]
    fn add_many(&mut self, hashes: &dyn Hashes, answers: &mut [bool]) -> Result<(), BatchError> {
        let (mut done, count, mut unwanted) = (0, hashes.count(), [false; PIECE]);
        while done < count && self.tail.is_empty() {
            // With a key or two of room left, and a stream of repeats, tiny batches would cost more than none.
            let fit = self.bloom_room().min(PIECE as u64) as usize;
            let part = done..count.min(done + fit.max(CHUNK));
            let new = answers.get_mut(part.clone()).unwrap_or(&mut unwanted[..part.len()]);
            if part.len() <= fit {
                self.fill_bloom(&Part(hashes, part.clone()), new);
            } else {
                let few = &mut [0; CHUNK][..part.len()];
                hashes.fill(done, few);
                few.iter().for_each(|&hash| self.head.layout.prefetch(self.bloom.as_ptr(), hash));
                for (index, (new, &hash)) in (done..).zip(new.iter_mut().zip(&*few)) {
                    *new = self.insert_if_absent(hash).map_err(|cause| cause.after(index))?;
                }
            }
            done = part.end;
        }
        let (plan, Some(tail)) = (self.plan(), self.tail.first_mut().filter(|_| done < count)) else { return Ok(()) };
        chain::add_lacking(
            |hashes, answers| self.head.layout.contains_many(&self.bloom, hashes, answers),
            |hashes, answers| tail.first_seen(hashes, answers),
            &Part(hashes, done..count),
            answers.get_mut(done..).unwrap_or_default(),
        )
        .map_err(|stop| plan.blame_limit(stop.cause).after(done + stop.inserted))
    }

    /// The second table of a merge, with our limits.
    #[inline]
    fn merged_tail(&self, other: &Self) -> Result<Option<Cuckoo<Growing>>> {
        match (self.tail.first(), other.tail.first()) {
            (Some(ours), Some(theirs)) => ours.merged(theirs, 1.0).map(Some),
            (ours, theirs) => ours.or(theirs).map(Cuckoo::try_clone).transpose(),
        }
    }
}

impl Lookup for Scalable {
    #[inline]
    fn contains(&self, hash: u64) -> bool {
        // Both are asked, so that their cache misses overlap and nothing is mispredicted.
        self.head.layout.contains(&self.bloom, hash) | self.tail.first().is_some_and(|tail| tail.contains(hash))
    }

    #[inline]
    fn contains_many(&self, hashes: &dyn Hashes, answers: &mut [bool]) {
        let ask = |tail: Option<&Cuckoo<Growing>>, hashes: &dyn Hashes, answers: &mut [bool]| match tail {
            Some(tail) => tail.contains_many(hashes, answers),
            None => self.head.layout.contains_many(&self.bloom, hashes, answers),
        };
        chain::ask_any([None].into_iter().chain(self.tail.iter().map(Some)), ask, hashes, answers);
    }
}

impl Table for Scalable {
    fn plan(&self) -> Plan {
        let Head { layout, capacity, rate, memory_limit, .. } = self.head;
        Plan { kind: KIND, memory_limit, ..layout.plan(Promise { capacity, rate }) }
    }

    #[inline]
    fn memory(&self) -> usize {
        self.bloom.len() + self.tail.first().map_or(0, Cuckoo::memory)
    }

    fn estimated_keys(&self) -> f64 {
        self.len() as f64
    }

    #[inline]
    fn current_rate(&self) -> f64 {
        let in_tail = self.tail.first().map_or(0.0, Cuckoo::current_rate);
        (self.head.layout.rate_of(words(&self.bloom)) + in_tail).min(1.0)
    }

    #[inline]
    fn room(&mut self) -> u64 {
        self.bloom_room() + self.tail.first_mut().map_or(0, Cuckoo::room)
    }

    fn clear(&mut self) {
        self.bloom.fill(0);
        (self.head.len, self.tail) = (0, Vec::new());
    }

    #[inline]
    fn try_insert(&mut self, hash: u64) -> Result<()> {
        self.insert_if_absent(hash).map(drop)
    }

    #[inline]
    fn try_insert_many(&mut self, hashes: &dyn Hashes) -> Result<(), BatchError> {
        self.add_many(hashes, &mut [])
    }

    #[inline]
    fn insert_if_absent(&mut self, hash: u64) -> Result<bool> {
        if self.bloom_room() > 0 {
            let new = self.head.layout.insert(&mut self.bloom, hash);
            self.head.len += u64::from(new);
            return Ok(new);
        }
        if self.head.layout.contains(&self.bloom, hash) {
            return Ok(false);
        }
        self.insert_in_tail(hash).map_err(|cause| self.plan().blame_limit(cause))
    }

    #[inline]
    fn first_seen(&mut self, hashes: &dyn Hashes, answers: &mut [bool]) -> Result<(), BatchError> {
        self.add_many(hashes, answers)
    }

    #[inline]
    fn finish_growth(&mut self) {
        self.tail.iter_mut().for_each(Cuckoo::finish_growth);
    }
}

impl Mergeable for Scalable {
    #[inline]
    fn try_merge(&mut self, other: &Self) -> Result<()> {
        self.try_merge_at(other, self.head.rate)
    }

    #[inline]
    fn try_merge_at(&mut self, other: &Self, rate: f64) -> Result<()> {
        let (plan, Head { layout, capacity, smallest_tail, .. }) = (self.plan(), self.head);
        check_raise(&plan, rate)?;
        if smallest_tail != other.head.smallest_tail {
            let rates = [self, other].map(|table| Setting::Rate(table.head.rate));
            return Err(Error::Mismatch { what: "rate", expected: rates[0], found: rates[1] });
        }
        layout.check_same(other.head.layout)?;

        let union = || words(&self.bloom).zip(words(&other.bloom)).map(|(ours, theirs)| ours | theirs);
        let [set, ours, theirs] =
            [count_ones(union()), count_ones(words(&self.bloom)), count_ones(words(&other.bloom))];
        // Keys that both hold cannot be told apart, so the count is estimated, unless one table has all of the other.
        let (least, most) = (self.head.len.max(other.head.len), self.head.len + other.head.len);
        let len = match set {
            _ if set == ours => self.head.len,
            _ if set == theirs => other.head.len,
            _ => (layout.keys_that_set(set) as u64).clamp(least, most).min(set),
        };
        let in_bloom = layout.rate_at(capacity).max(if len > capacity { layout.rate_of(union()) } else { 0.0 });

        let mut tail = self.merged_tail(other).map_err(|cause| plan.blame_limit(cause))?;
        let needed = in_bloom + tail.as_ref().map_or(smallest_tail.rate_to_come(0), Cuckoo::final_rate);
        let adds_keys = set > ours || tail.as_ref().map(Cuckoo::len) != self.tail.first().map(Cuckoo::len);
        if adds_keys && needed > rate {
            return Err(breaks_rate(needed));
        }
        if let Some(tail) = &mut tail {
            tail.plan =
                Plan { rate, ..self.tail_plan(Growing::of_plan(&tail.plan)).map_err(|cause| plan.blame_limit(cause))? };
            reserve_exactly(&mut self.tail, 1)?;
        }

        combine(&mut self.bloom, &other.bloom, |ours, theirs| ours | theirs);
        self.head = Head { len, rate, ..self.head };
        self.tail.clear();
        self.tail.extend(tail);
        Ok(())
    }
}

impl Saved for Scalable {
    #[inline]
    fn file_len(&self) -> u64 {
        ScalableHeader { head: self.head, tail: self.tail.first().map(Cuckoo::rough_header) }.file_len()
    }

    #[inline]
    fn write(&self, hashing: Hashing, sink: Sink<'_>) -> Result<()> {
        let header = ScalableHeader { head: self.head, tail: self.tail.first().map(Cuckoo::header).transpose()? };
        let sections = |sink: Sink<'_>| {
            sink(&self.bloom)?;
            self.tail.iter().try_for_each(|tail| tail.sections(sink))
        };
        native::write_with(hashing, &header, &sections, sink)
    }
}

impl Loaded for Scalable {
    const KIND: &'static KindInfo = KIND;

    #[inline]
    fn read(source: &mut Source<'_>) -> Result<Inner<Self>> {
        let (hashing, ScalableHeader { head, tail }, [bloom, table, overflow, _]) = native::read(source)?;
        let tail = tail.map(|tail| Cuckoo::of_sections(tail, table, &overflow)).transpose()?;
        Ok(Inner { hashing, table: Self::of(head, bloom, tail)? })
    }
}

impl Allocated for Scalable {
    fn empty(plan: Plan) -> Result<Self> {
        let Plan { capacity, rate, memory_limit, .. } = plan;
        let smallest_tail = Growing::sized(0, tail_width(rate)?).expect("the width is one that the kind allows");
        let head = Head { layout: Blocked::of_plan(&plan), capacity, rate, memory_limit, len: 0, smallest_tail };
        Self::of(head, Buffer::zeroed(plan.bytes)?, None)
    }
}

impl core::fmt::Debug for Scalable {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Scalable").field("plan", &self.plan()).field("len", &self.len()).finish()
    }
}
