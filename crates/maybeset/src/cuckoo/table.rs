//! A cuckoo table that owns its bytes.

use core::ops::DerefMut;

use super::codec::Slots;
use super::query::Query;
use super::{Counts, CuckooHeader, Scheme};
use crate::container::native::{self, Stored};
use crate::container::{Sink, Source};
use crate::error::{BatchError, Result};
use crate::key::Hashing;
use crate::raw::overflow::Overflow;
use crate::raw::{Buffer, Hashes, batch};
use crate::sizing::{KindInfo, Plan};
use crate::traits::table::{Allocated, Inner, Loaded, Lookup, Multiset, Saved, Table};

/// The table of a cuckoo kind.
pub struct Cuckoo<A: Resize> {
    pub(super) scheme: A,
    pub(super) bytes: A::Bytes,
    pub(super) overflow: Overflow,
    pub(super) counts: Counts,
    /// The plan that it was built by, whose shape growth has to keep equal to `scheme`.
    pub(crate) plan: Plan,
}

/// The slots that a table owns. They are plain bytes only while they are settled.
pub trait Storage: Slots + From<Buffer> + DerefMut<Target = [u8]> + Send + Sync {
    /// Whether no doubling is under way.
    fn is_settled(&self) -> bool;

    /// Hands `sink` the bytes that it has once settled, and returns the entries that settling adds.
    fn hand_over(&self, sink: Sink<'_>) -> Result<u64>;
}

impl Storage for Buffer {
    #[inline(always)]
    fn is_settled(&self) -> bool {
        true
    }

    fn hand_over(&self, sink: Sink<'_>) -> Result<u64> {
        sink(self).map(|()| 0)
    }
}

/// A scheme's way of dealing with more keys.
pub trait Resize: Scheme {
    /// What holds its slots.
    type Bytes: Storage;

    /// How many more keys go in before the table has to [`grow`](Self::grow).
    fn room(table: &Cuckoo<Self>) -> u64;

    /// Makes room, or says why not and changes nothing.
    fn grow(table: &mut Cuckoo<Self>) -> Result<()>;

    /// Does a little of the work that [`grow`](Self::grow) has left.
    fn advance(_table: &mut Cuckoo<Self>) {}

    /// Moves to the smallest table that holds the keys, or fails and changes nothing.
    fn shrink(_table: &mut Cuckoo<Self>) -> Result<()> {
        Ok(())
    }

    /// Fails unless the two can be merged.
    fn check_like(table: &Cuckoo<Self>, other: &Cuckoo<Self>) -> Result<()>;

    /// A copy with the number of buckets that a like table has, made within the `limits` of that one's plan.
    fn grown_to(table: &Cuckoo<Self>, _buckets: u64, _limits: &Plan) -> Result<Cuckoo<Self>> {
        table.try_clone()
    }

    /// A new table with the entries of two like ones, unless its rate could pass `allowed`.
    fn merged(table: &Cuckoo<Self>, other: &Cuckoo<Self>, allowed: f64) -> Result<Cuckoo<Self>>;

    /// A close bound on the rate of the table as it is.
    fn current_rate(table: &Cuckoo<Self>) -> f64;
}

impl<A: Resize> Cuckoo<A> {
    #[inline(always)]
    pub(super) fn query(&self) -> Query<'_, A, Overflow, A::Bytes> {
        Query { scheme: self.scheme, table: &self.bytes, overflow: &self.overflow }
    }

    /// Follows a change: each one takes a doubling a step further.
    #[inline(always)]
    pub(super) fn advance(&mut self) {
        if !self.bytes.is_settled() {
            A::advance(self);
        }
    }

    /// Finishes any doubling.
    pub(super) fn settle(&mut self) {
        while !self.bytes.is_settled() {
            A::advance(self);
        }
    }

    /// Its header, but for the entries that a doubling has yet to add.
    pub(crate) fn rough_header(&self) -> CuckooHeader<A> {
        let (plan, counts, overflow_entries) = (self.plan, self.counts, self.overflow.len() as u64);
        CuckooHeader { scheme: A::of_plan(&plan), plan, counts, overflow_entries, markers: 0 }
    }

    pub(crate) fn header(&self) -> Result<CuckooHeader<A>> {
        let mut header = self.rough_header();
        header.counts.entries += self.bytes.hand_over(&mut |_| Ok(()))?;
        // A forged table can have spent entries too early. Once they are copied, it must still save to a file that loads.
        if A::NESTED && header.scheme.most_void_copies(header.plan.rate) == 0 {
            let repeats = self.overflow.iter().fold(0, |sum: u64, (_, copies)| sum.saturating_add(copies - 1));
            header.counts.has_surplus |= header.counts.entries.saturating_add(repeats) > header.counts.len;
        }
        Ok(header)
    }

    /// Hands over the sections of its file.
    pub(crate) fn sections(&self, sink: Sink<'_>) -> Result<()> {
        let records = self.overflow.records()?;
        self.bytes.hand_over(sink)?;
        sink(records.as_flattened())
    }

    /// The table that has these sections.
    pub(crate) fn of_sections(header: CuckooHeader<A>, bytes: Buffer, overflow: &[u8]) -> Result<Self> {
        let CuckooHeader { scheme, plan, counts, .. } = header;
        Ok(Self {
            scheme,
            bytes: bytes.into(),
            overflow: Overflow::collect(header.records(overflow)?.iter())?,
            counts,
            plan,
        })
    }

    /// A settled copy.
    pub(crate) fn try_clone(&self) -> Result<Self> {
        let (mut bytes, mut at) = (Buffer::zeroed(self.plan.bytes)?, 0);
        let added = self.bytes.hand_over(&mut |part| {
            bytes[at..][..part.len()].copy_from_slice(part);
            at += part.len();
            Ok(())
        })?;
        Ok(Self {
            scheme: A::of_plan(&self.plan),
            bytes: bytes.into(),
            overflow: Overflow::collect(self.overflow.iter())?,
            counts: Counts { entries: self.counts.entries + added, ..self.counts },
            plan: self.plan,
        })
    }

    pub(crate) fn len(&self) -> u64 {
        self.counts.len
    }

    /// The share of the slots that are occupied.
    pub(crate) fn load(&self) -> f64 {
        self.counts.entries.saturating_sub(self.overflow.len() as u64) as f64
            / (self.scheme.buckets() * super::SLOTS as u64) as f64
    }
}

impl<A: Resize> Clone for Cuckoo<A> {
    fn clone(&self) -> Self {
        self.try_clone().unwrap_or_else(|_| crate::raw::abort_for(self.plan.bytes))
    }
}

impl<A: Resize> PartialEq for Cuckoo<A> {
    fn eq(&self, other: &Self) -> bool {
        match (self.bytes.is_settled(), other.bytes.is_settled()) {
            (false, _) => self.clone() == *other,
            (true, false) => other == self,
            (true, true) => {
                (self.plan, self.counts) == (other.plan, other.counts)
                    && self.overflow == other.overflow
                    && *self.bytes == *other.bytes
            }
        }
    }
}

impl<A: Resize> Lookup for Cuckoo<A> {
    #[inline]
    fn contains(&self, hash: u64) -> bool {
        self.query().contains_one(hash)
    }

    fn contains_many(&self, hashes: &dyn Hashes, answers: &mut [bool]) {
        if self.bytes.is_settled() {
            Query { scheme: self.scheme, table: &*self.bytes, overflow: &self.overflow }.contains_many(hashes, answers);
        } else {
            batch::each(hashes, 0, |_| (), |index, hash| answers[index] = self.contains(hash));
        }
    }
}

impl<A: Resize> Table for Cuckoo<A> {
    fn plan(&self) -> Plan {
        self.plan
    }

    fn memory(&self) -> usize {
        self.plan.bytes as usize + self.overflow.memory()
    }

    fn estimated_keys(&self) -> f64 {
        self.counts.len as f64
    }

    fn current_rate(&self) -> f64 {
        A::current_rate(self).min(1.0)
    }

    fn room(&mut self) -> u64 {
        A::room(self)
    }

    fn clear(&mut self) {
        self.settle();
        self.bytes.fill(0);
        self.overflow = Overflow::default();
        self.counts = Counts::default();
    }

    #[inline]
    fn try_insert(&mut self, hash: u64) -> Result<()> {
        self.insert::<false>(hash).map(drop)
    }

    fn try_insert_many(&mut self, hashes: &dyn Hashes) -> Result<(), BatchError> {
        self.insert_many::<false>(hashes, &mut [])
    }

    #[inline]
    fn insert_if_absent(&mut self, hash: u64) -> Result<bool> {
        self.insert::<true>(hash)
    }

    fn first_seen(&mut self, hashes: &dyn Hashes, answers: &mut [bool]) -> Result<(), BatchError> {
        self.insert_many::<true>(hashes, answers)
    }

    fn shrink_to_fit(&mut self) -> Result<()> {
        A::shrink(self)
    }

    fn finish_growth(&mut self) {
        self.settle();
    }

    fn exact_len(&self) -> Option<u64> {
        Some(self.counts.len)
    }

    fn as_multiset(&self) -> Option<&dyn Multiset> {
        Some(self)
    }

    fn as_multiset_mut(&mut self) -> Option<&mut dyn Multiset> {
        Some(self)
    }
}

impl<A: Resize> Saved for Cuckoo<A> {
    fn file_len(&self) -> u64 {
        self.rough_header().file_len()
    }

    fn write(&self, hashing: Hashing, sink: Sink<'_>) -> Result<()> {
        native::write_with(hashing, &self.header()?, &|sink| self.sections(sink), sink)
    }
}

impl<A: Resize> Loaded for Cuckoo<A> {
    const KIND: &'static KindInfo = A::KIND;

    fn read(source: &mut Source<'_>) -> Result<Inner<Self>> {
        let (hashing, header, [bytes, overflow, ..]) = native::read(source)?;
        Ok(Inner { hashing, table: Self::of_sections(header, bytes, &overflow)? })
    }
}

impl<A: Resize> Allocated for Cuckoo<A> {
    fn empty(plan: Plan) -> Result<Self> {
        let (scheme, bytes) = (A::of_plan(&plan), Buffer::zeroed(plan.bytes)?.into());
        Ok(Self { scheme, bytes, overflow: Overflow::default(), counts: Counts::default(), plan })
    }
}

impl<A: Resize> core::fmt::Debug for Cuckoo<A> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Cuckoo").field("plan", &self.plan).field("len", &self.counts.len).finish()
    }
}
