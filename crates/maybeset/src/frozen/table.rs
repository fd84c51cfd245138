//! A frozen filter that owns its bytes.

use super::{FrozenHeader, KIND, Layout, rate_of};
use crate::container::native::{self, Stored};
use crate::container::{Sink, Source};
use crate::error::{BatchError, Error, Result};
use crate::key::Hashing;
use crate::raw::{Buffer, Hashes};
use crate::sizing::{KindInfo, Plan};
use crate::traits::table::{Allocated, Inner, Loaded, Lookup, Mergeable, Saved, Table};

/// The answer to any change.
pub(crate) const REBUILD: Error =
    Error::Unsupported("a frozen filter cannot be changed or merged: rebuild it from all its keys");

/// The table of the frozen kind.
#[derive(Clone, PartialEq)]
pub struct Frozen {
    pub(super) header: FrozenHeader,
    pub(super) records: Buffer,
    pub(super) cells: Buffer,
}

impl Frozen {
    /// A filter whose records are yet to be written.
    pub(super) fn blank(header: FrozenHeader, cells: Buffer) -> Result<Self> {
        Ok(Self { header, records: Buffer::zeroed(header.lengths()[0])?, cells })
    }

    pub(crate) fn try_clone(&self) -> Result<Self> {
        Ok(Self { records: Buffer::copy_of(&self.records)?, cells: Buffer::copy_of(&self.cells)?, ..*self })
    }
}

impl Lookup for Frozen {
    #[inline(always)]
    fn contains(&self, hash: u64) -> bool {
        self.header.query(&self.records, &self.cells).contains(hash)
    }

    #[inline]
    fn contains_many(&self, hashes: &dyn Hashes, answers: &mut [bool]) {
        self.header.query(&self.records, &self.cells).contains_many(hashes, answers);
    }
}

/// The public type has no calls that change it. These refusals are for callers who learn its kind at run time.
impl Table for Frozen {
    fn plan(&self) -> Plan {
        self.header.layout.plan(self.header.len, self.header.rate, self.memory() as u64)
    }

    fn memory(&self) -> usize {
        self.records.len() + self.cells.len()
    }

    fn estimated_keys(&self) -> f64 {
        self.header.len as f64
    }

    fn current_rate(&self) -> f64 {
        if self.header.len == 0 { 0.0 } else { rate_of(self.header.layout.fingerprint_bits, self.header.len) }
    }

    fn exact_len(&self) -> Option<u64> {
        Some(self.header.len)
    }

    fn room(&mut self) -> u64 {
        0
    }

    fn clear(&mut self) {
        unreachable!("`AnyFilter` refuses to clear a frozen filter");
    }

    fn try_insert(&mut self, _: u64) -> Result<()> {
        Err(REBUILD)
    }

    fn try_insert_many(&mut self, _: &dyn Hashes) -> Result<(), BatchError> {
        Err(REBUILD.after(0))
    }

    fn insert_if_absent(&mut self, _: u64) -> Result<bool> {
        Err(REBUILD)
    }

    fn first_seen(&mut self, _: &dyn Hashes, _: &mut [bool]) -> Result<(), BatchError> {
        Err(REBUILD.after(0))
    }
}

impl Mergeable for Frozen {
    fn try_merge(&mut self, _: &Self) -> Result<()> {
        Err(REBUILD)
    }

    fn try_merge_at(&mut self, _: &Self, _: f64) -> Result<()> {
        Err(REBUILD)
    }
}

impl Saved for Frozen {
    fn file_len(&self) -> u64 {
        self.header.file_len()
    }

    fn write(&self, hashing: Hashing, sink: Sink<'_>) -> Result<()> {
        native::write(hashing, &self.header, [&self.records, &self.cells, &[], &[]], sink)
    }
}

impl Loaded for Frozen {
    const KIND: &'static KindInfo = KIND;

    #[inline]
    fn read(source: &mut Source<'_>) -> Result<Inner<Self>> {
        let (hashing, header, [records, cells, ..]) = native::read::<FrozenHeader>(source)?;
        header.check_records(&records)?;
        Ok(Inner { hashing, table: Self { header, records, cells } })
    }
}

impl Allocated for Frozen {
    /// The filter of no keys.
    fn empty(plan: Plan) -> Result<Self> {
        let header = FrozenHeader { layout: Layout::for_keys(0, plan.rate)?, rate: plan.rate, len: 0, cell_bytes: 0 };
        Self::blank(header, Buffer::zeroed(0)?)
    }
}

impl core::fmt::Debug for Frozen {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        self.plan().fmt(f)
    }
}
