//! Exact counts beside a table, for what the table itself has no room for.
//!
//! In memory the overflow is a hash table. In a file it is a sorted array, which a view searches in place.

#[cfg(feature = "alloc")]
use alloc::vec::Vec;

use super::read_word;
use crate::error::FormatError;
#[cfg(feature = "alloc")]
use {
    super::reserve,
    crate::error::{Error, Result},
    crate::key::hash::mix,
};

/// A value in one of a table's buckets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    pub(crate) bucket: u64,
    pub(crate) value: u64,
}

/// The lowest bit that is set, alone. Negating flips every bit above that one, so only it is in both.
#[inline(always)]
pub(crate) const fn lowest_bit(value: u64) -> u64 {
    value & value.wrapping_neg()
}

/// An entry and its count, as three little-endian words.
pub(crate) type Record = [u8; 24];

/// An overflow that can be searched.
pub(crate) trait Spill {
    fn is_empty(&self) -> bool;

    /// The copies of exactly this entry.
    fn copies(&self, entry: Entry) -> u64;

    /// At least the lowest set bit of each value held, so that other lengths need no search.
    fn markers(&self) -> u64;
}

/// The overflow as a file stores it.
#[derive(Clone, Copy)]
pub(crate) struct Records<'a> {
    records: &'a [Record],
    markers: u64,
}

fn decode(record: &Record) -> (Entry, u64) {
    (Entry { bucket: read_word(record, 0), value: read_word(record, 8) }, read_word(record, 16))
}

impl<'a> Records<'a> {
    pub(crate) const NONE: Self = Self { records: &[], markers: 0 };

    /// Records that have been checked before, and had these [`markers`](Spill::markers).
    #[inline(always)]
    pub(crate) fn trusted(bytes: &'a [u8], markers: u64) -> Self {
        Self { records: bytes.as_chunks().0, markers }
    }

    /// Checks that the records are in order, and that each has copies of a valid entry.
    pub(crate) fn checked(bytes: &'a [u8], is_valid: impl Fn(Entry) -> bool) -> Result<Self, FormatError> {
        let (records, mut markers, mut previous) = (bytes.as_chunks().0, 0, None);
        for (entry, copies) in records.iter().map(decode) {
            if copies == 0 || previous >= Some(entry) || !is_valid(entry) {
                return Err(FormatError::Invalid("overflow entry"));
            }
            markers |= lowest_bit(entry.value);
            previous = Some(entry);
        }
        Ok(Self { records, markers })
    }

    pub(crate) fn iter(self) -> impl ExactSizeIterator<Item = (Entry, u64)> + 'a {
        self.records.iter().map(decode)
    }
}

impl Spill for Records<'_> {
    #[inline(always)]
    fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    fn copies(&self, entry: Entry) -> u64 {
        self.records.binary_search_by_key(&entry, |record| decode(record).0).map_or(0, |at| decode(&self.records[at]).1)
    }

    fn markers(&self) -> u64 {
        self.markers
    }
}

/// The overflow in memory.
#[cfg(feature = "alloc")]
#[derive(Clone, Default)]
pub struct Overflow {
    counts: hashbrown::HashTable<(Entry, u64)>,
    markers: u64,
    /// The entries that have no copies left, and wait to be pruned.
    emptied: usize,
}

#[cfg(feature = "alloc")]
fn hash(entry: Entry) -> u64 {
    mix(mix(entry.bucket) ^ entry.value)
}

#[cfg(feature = "alloc")]
impl Overflow {
    /// Collects distinct entries.
    pub(crate) fn collect(entries: impl ExactSizeIterator<Item = (Entry, u64)>) -> Result<Self> {
        let mut overflow = Self::default();
        overflow.reserve(entries.len())?;
        for (entry, copies) in entries {
            overflow.add(entry, copies)?;
        }
        Ok(overflow)
    }

    pub(crate) fn len(&self) -> usize {
        self.counts.len()
    }

    pub(crate) fn memory(&self) -> usize {
        self.counts.allocation_size()
    }

    /// A bound on the memory in use while one more entry goes in. A hash table that is full moves to
    /// one of twice its size, or to its first of under 128 bytes, and holds both for that long.
    fn peak_with_one_more(&self) -> usize {
        if self.counts.len() < self.counts.capacity() { self.memory() } else { (3 * self.memory()).max(128) }
    }

    fn reserve(&mut self, more: usize) -> Result<()> {
        let bytes = (self.len() + more) as u64 * size_of::<Record>() as u64;
        self.counts.try_reserve(more, |&(entry, _)| hash(entry)).map_err(|_| Error::OutOfMemory { bytes })
    }

    /// Makes sure that one more entry will need no memory, unless that takes more than `room` bytes in all.
    pub(crate) fn make_room(&mut self, room: Option<u64>) -> Result<()> {
        match room.filter(|&room| self.peak_with_one_more() as u64 > room) {
            Some(limit) => Err(Error::Limit { limit, unit: "bytes" }),
            None => self.reserve(1),
        }
    }

    /// Counts more copies of an entry, and says whether the entry is new.
    pub(crate) fn add(&mut self, entry: Entry, copies: u64) -> Result<bool> {
        self.add_within(entry, copies, None)
    }

    /// [`add`](Self::add), unless a new entry would take more than `room` bytes in all.
    pub(crate) fn add_within(&mut self, entry: Entry, copies: u64, room: Option<u64>) -> Result<bool> {
        if let Some((_, count)) = self.counts.find_mut(hash(entry), |held| held.0 == entry) {
            self.emptied -= usize::from(*count == 0);
            *count = count.saturating_add(copies);
            return Ok(false);
        }
        self.make_room(room)?;
        self.counts.insert_unique(hash(entry), (entry, copies), |&(entry, _)| hash(entry));
        self.markers |= lowest_bit(entry.value);
        Ok(true)
    }

    /// Takes one copy of an entry that has some, and says whether it was the last. The entry stays
    /// until [`prune`](Self::prune), so that putting the copy back needs no memory.
    pub(crate) fn take(&mut self, entry: Entry) -> bool {
        self.counts.find_mut(hash(entry), |held| held.0 == entry).is_some_and(|(_, count)| {
            *count -= 1;
            self.emptied += usize::from(*count == 0);
            *count == 0
        })
    }

    /// Forgets an entry if it has no copies left.
    pub(crate) fn prune(&mut self, entry: Entry) {
        if let Ok(found) = self.counts.find_entry(hash(entry), |&held| held == (entry, 0)) {
            found.remove();
            self.emptied -= 1;
        }
    }

    /// Whether any entry waits to be pruned.
    #[inline(always)]
    pub(crate) fn has_emptied(&self) -> bool {
        self.emptied > 0
    }

    /// Drops an entry with all its copies.
    pub(crate) fn forget(&mut self, entry: Entry) {
        if let Ok(found) = self.counts.find_entry(hash(entry), |held| held.0 == entry) {
            found.remove();
        }
    }

    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = (Entry, u64)> {
        self.counts.iter().copied()
    }

    /// The entries in order. The hash table's own order differs between CPUs.
    pub(crate) fn sorted(&self) -> Result<Vec<(Entry, u64)>> {
        let mut entries = Vec::new();
        reserve(&mut entries, self.len())?;
        entries.extend(self.iter());
        entries.sort_unstable();
        Ok(entries)
    }

    /// The entries as a file stores them.
    pub(crate) fn records(&self) -> Result<Vec<Record>> {
        let mut records = Vec::new();
        reserve(&mut records, self.len())?;
        let encode =
            |(entry, copies): (Entry, u64)| bytemuck::cast([entry.bucket, entry.value, copies].map(u64::to_le));
        records.extend(self.iter().map::<Record, _>(encode));
        records.sort_unstable_by_key(decode);
        Ok(records)
    }
}

#[cfg(feature = "alloc")]
impl PartialEq for Overflow {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && self.iter().all(|(entry, copies)| other.copies(entry) == copies)
    }
}

#[cfg(feature = "alloc")]
impl Spill for Overflow {
    #[inline(always)]
    fn is_empty(&self) -> bool {
        self.counts.is_empty()
    }

    #[inline]
    fn copies(&self, entry: Entry) -> u64 {
        self.counts.find(hash(entry), |held| held.0 == entry).map_or(0, |&(_, copies)| copies)
    }

    #[inline]
    fn markers(&self) -> u64 {
        self.markers
    }
}
