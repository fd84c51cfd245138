//! A cuckoo table that owns its bytes.

use super::Scheme;
use super::overflow::{Overflow, Records};
use super::query::Query;
use super::resize::Resize;
use crate::batch::Hashes;
use crate::file::Contents;
use crate::kinds::{Allocated, Counts, Lookup, Table};
use crate::storage::Buffer;
use crate::{BatchError, FormatError, Kind, Plan, Result};

/// The table of a cuckoo kind.
#[derive(Clone, PartialEq)]
pub struct Cuckoo<A> {
    pub(super) scheme: A,
    pub(super) bytes: Buffer,
    pub(super) overflow: Overflow,
    pub(super) counts: Counts,
    /// The plan that it was built by, whose geometry growth has to keep equal to `scheme`.
    pub(super) plan: Plan,
}

impl<A: Scheme> Cuckoo<A> {
    #[inline(always)]
    pub(super) fn query(&self) -> Query<'_, A, Overflow> {
        Query { scheme: self.scheme, table: &self.bytes, overflow: &self.overflow }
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

    fn clear(&mut self) {
        self.bytes.fill(0);
        self.overflow = Overflow::default();
        self.counts = Counts::default();
    }

    fn merge(&mut self, other: &Self) -> Result<()> {
        // Built aside, so that running out of memory halfway changes nothing.
        let mut merged = A::merged(self, other)?;
        merged.counts.len = self.counts.len.saturating_add(other.counts.len);
        merged.counts.marked |= other.counts.marked;
        *self = merged;
        Ok(())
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

    fn contents(&self) -> Contents<'_> {
        Contents { counts: self.counts, table: &self.bytes, overflow: Some(&self.overflow) }
    }
}

impl<A: Resize> Allocated for Cuckoo<A> {
    const KIND: Kind = A::KIND;

    fn assemble(plan: Plan, counts: Counts, bytes: Buffer, overflow: &[u8]) -> Result<Self> {
        let scheme = A::from_geometry(plan.geometry).ok_or(FormatError::Invalid("kind"))?;
        let overflow = Overflow::collect(Records::new(scheme, overflow)?.iter())?;
        Ok(Self { scheme, bytes, overflow, counts, plan })
    }

    fn try_clone(&self) -> Result<Self> {
        Ok(Self { bytes: Buffer::copy_of(&self.bytes)?, overflow: Overflow::collect(self.overflow.iter())?, ..*self })
    }
}

impl<A> core::fmt::Debug for Cuckoo<A> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Cuckoo").field("plan", &self.plan).field("len", &self.counts.len).finish()
    }
}
