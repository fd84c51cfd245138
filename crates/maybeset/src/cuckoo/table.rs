//! A cuckoo table that owns its bytes.

use super::query::Query;
use super::{Counts, CuckooHeader, Scheme};
use crate::container::native::{self, Stored};
use crate::container::{Sink, Source};
use crate::error::{BatchError, Result};
use crate::key::Hashing;
use crate::raw::overflow::Overflow;
use crate::raw::{Buffer, Hashes};
use crate::sizing::{KindInfo, Plan};
use crate::traits::table::{Allocated, Inner, Loaded, Lookup, Mergeable, Multiset, Saved, Table};

/// The table of a cuckoo kind.
#[derive(Clone, PartialEq)]
pub struct Cuckoo<A> {
    pub(super) scheme: A,
    pub(super) bytes: Buffer,
    pub(super) overflow: Overflow,
    pub(super) counts: Counts,
    /// The plan that it was built by, whose shape growth has to keep equal to `scheme`.
    pub(super) plan: Plan,
}

/// A scheme's way of dealing with more keys.
pub trait Resize: Scheme {
    /// How many more keys go in before the table has to [`grow`](Self::grow).
    fn room(table: &Cuckoo<Self>) -> u64;

    /// Makes room, or says why not and changes nothing.
    fn grow(table: &mut Cuckoo<Self>) -> Result<()>;

    /// A new table with the entries of both.
    fn merged(table: &Cuckoo<Self>, other: &Cuckoo<Self>) -> Result<Cuckoo<Self>>;

    /// A close bound on the rate of the table as it is.
    fn current_rate(table: &Cuckoo<Self>) -> f64;
}

impl<A: Scheme> Cuckoo<A> {
    #[inline(always)]
    pub(super) fn query(&self) -> Query<'_, A, Overflow> {
        Query { scheme: self.scheme, table: &self.bytes, overflow: &self.overflow }
    }

    fn header(&self) -> CuckooHeader<A> {
        let Self { scheme, plan, counts, .. } = *self;
        CuckooHeader { scheme, plan, counts, overflow_entries: self.overflow.len() as u64, markers: 0 }
    }

    pub(crate) fn try_clone(&self) -> Result<Self> {
        Ok(Self { bytes: Buffer::copy_of(&self.bytes)?, overflow: Overflow::collect(self.overflow.iter())?, ..*self })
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

impl<A: Scheme> Lookup for Cuckoo<A> {
    #[inline]
    fn contains(&self, hash: u64) -> bool {
        self.query().contains(hash)
    }

    fn contains_many(&self, hashes: &dyn Hashes, answers: &mut [bool]) {
        self.query().contains_many(hashes, answers);
    }
}

impl<A: Resize> Table for Cuckoo<A> {
    fn plan(&self) -> Plan {
        self.plan
    }

    fn memory(&self) -> usize {
        self.bytes.len() + self.overflow.memory()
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

impl<A: Resize> Mergeable for Cuckoo<A> {
    fn try_merge(&mut self, other: &Self) -> Result<()> {
        // Built aside, so that running out of memory halfway changes nothing.
        let mut merged = A::merged(self, other)?;
        merged.counts.len = self.counts.len.saturating_add(other.counts.len);
        merged.counts.marked |= other.counts.marked;
        *self = merged;
        Ok(())
    }
}

impl<A: Scheme> Saved for Cuckoo<A> {
    fn file_len(&self) -> u64 {
        self.header().file_len()
    }

    fn write(&self, hashing: Hashing, sink: Sink<'_>) -> Result<()> {
        native::write(hashing, &self.header(), [&self.bytes, self.overflow.records()?.as_flattened(), &[], &[]], sink)
    }
}

impl<A: Scheme> Loaded for Cuckoo<A> {
    const KIND: &'static KindInfo = A::KIND;

    fn read(source: &mut Source<'_>) -> Result<Inner<Self>> {
        let (hashing, header, [bytes, overflow, ..]) = native::read::<CuckooHeader<A>>(source)?;
        let (overflow, CuckooHeader { scheme, plan, counts, .. }) =
            (Overflow::collect(header.records(&overflow)?.iter())?, header);
        Ok(Inner { hashing, table: Self { scheme, bytes, overflow, counts, plan } })
    }
}

impl<A: Resize> Allocated for Cuckoo<A> {
    fn empty(plan: Plan) -> Result<Self> {
        let (scheme, bytes) = (A::of_plan(&plan), Buffer::zeroed(plan.bytes)?);
        Ok(Self { scheme, bytes, overflow: Overflow::default(), counts: Counts::default(), plan })
    }
}

impl<A> core::fmt::Debug for Cuckoo<A> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Cuckoo").field("plan", &self.plan).field("len", &self.counts.len).finish()
    }
}
