//! The file of a cuckoo kind: its table, and then its overflow.

use super::codec::Slots;
use super::query::{Query, each_bucket};
use super::{Counts, Entry, SLOTS, Scheme, lower};
use crate::container::header::KindFields;
use crate::container::native::{Sections, Stored};
use crate::error::FormatError;
use crate::raw::Hashes;
use crate::raw::overflow::{Record, Records, Spill};
use crate::raw::simd::dispatch;
use crate::sizing::{KindInfo, MAX_EVICTION_LIMIT, Plan};
use crate::traits::table::Lookup;

pub(crate) const MARKED: u8 = 1;
const SEMI_SORTED: u8 = 2;
const SURPLUS: u8 = 8;

/// The header of a cuckoo kind.
#[derive(Clone, Copy)]
pub struct CuckooHeader<A> {
    pub(super) scheme: A,
    pub(crate) plan: Plan,
    pub(super) counts: Counts,
    pub(super) overflow_entries: u64,
    /// The overflow's [`Spill::markers`], once it has been prepared.
    pub(super) markers: u64,
}

impl<A: Scheme> CuckooHeader<A> {
    /// Checks that a stored overflow has only entries that the scheme could have made.
    pub(super) fn records<'a>(&self, overflow: &'a [u8]) -> Result<Records<'a>, FormatError> {
        let scheme = self.scheme;
        Records::checked(overflow, |entry| {
            entry.bucket < scheme.buckets() && scheme.is_value(entry.value) && lower(scheme.pair(entry)) == entry
        })
    }
}

impl<A: Scheme> Stored for CuckooHeader<A> {
    const KIND: &'static KindInfo = A::KIND;
    const FLAGS: u8 = MARKED | if A::NESTED { SURPLUS } else { SEMI_SORTED };

    fn read(&KindFields { flags, capacity, rate, words }: &KindFields) -> Result<Self, FormatError> {
        let [buckets, value_bits, len, entries, overflow_entries, eviction_limit, memory_limit, ..] = words;
        let scheme = value_bits.try_into().ok().and_then(|bits| A::of(buckets, bits, flags & SEMI_SORTED != 0));
        let scheme = scheme.ok_or(FormatError::Invalid("table size"))?;
        let most_keys = scheme.most_keys(capacity).ok_or(FormatError::Invalid("capacity"))?;
        FormatError::unless_all([
            // A merge or a doubling can fill the slots from the overflow's counters, and still leave some.
            (len <= most_keys && entries <= 2 * buckets * SLOTS as u64, "count of keys"),
            (overflow_entries <= entries, "size of the overflow"),
            (eviction_limit <= MAX_EVICTION_LIMIT.into(), "eviction limit"),
            (memory_limit == 0 || memory_limit >= scheme.bytes(), "memory limit"),
        ])?;
        let memory_limit = (memory_limit > 0).then_some(memory_limit);
        let plan = Plan { eviction_limit: eviction_limit as u32, memory_limit, ..scheme.plan(capacity, rate) };
        Ok(Self {
            scheme,
            plan,
            counts: Counts { len, entries, marked: flags & MARKED != 0, has_surplus: flags & SURPLUS != 0 },
            overflow_entries,
            markers: 0,
        })
    }

    fn fields(&self) -> KindFields {
        let (Self { scheme, plan, counts, .. }, mut words) = (self, [0; _]);
        words[..7].copy_from_slice(&[
            scheme.buckets(),
            scheme.packing().value_bits().into(),
            counts.len,
            counts.entries,
            self.overflow_entries,
            plan.eviction_limit.into(),
            plan.memory_limit.unwrap_or(0),
        ]);
        let flags = u8::from(counts.marked) * MARKED
            + u8::from(counts.has_surplus) * SURPLUS
            + u8::from(scheme.packing().semi_sorted()) * SEMI_SORTED;
        KindFields { flags, capacity: plan.capacity, rate: plan.rate, words }
    }

    #[inline(always)]
    fn lengths(&self) -> Sections<u64> {
        [self.plan.bytes, self.overflow_entries * size_of::<Record>() as u64, 0, 0]
    }

    fn verify(&self, [table, overflow, ..]: Sections<&[u8]>) -> Result<(), FormatError> {
        let overflow = self.records(overflow)?;
        let tally = dispatch!(|_| Tally::of(self.scheme, table, overflow.iter()));
        // Doubling copies void entries, so a growing table may hold more copies than keys. Removing a
        // stranger can take such a copy and lower the count, which must not cost the user the file.
        let fewest = match self.scheme.most_void_copies(self.plan.rate) {
            _ if self.counts.has_surplus => 0,
            0 => tally.copies,
            void => tally.sole_copies.saturating_sub(void).max(tally.copies.min(1)),
        };
        let counts_agree = (fewest..=tally.copies).contains(&self.counts.len) && self.counts.entries == tally.entries;
        FormatError::unless_all([(tally.all_valid, "slot"), (counts_agree, "count of keys")])
    }

    fn prepare(&mut self, [_, overflow, ..]: Sections<&[u8]>) -> Result<(), FormatError> {
        self.records(overflow).map(|records| self.markers = records.markers())
    }

    #[inline]
    fn contains(&self, [table, overflow, ..]: Sections<&[u8]>, hash: u64) -> bool {
        Query { scheme: self.scheme, table, overflow: &Records::trusted(overflow, self.markers) }.contains(hash)
    }

    fn contains_many(&self, [table, overflow, ..]: Sections<&[u8]>, hashes: &dyn Hashes, answers: &mut [bool]) {
        let overflow = &Records::trusted(overflow, self.markers);
        Query { scheme: self.scheme, table, overflow }.contains_many(hashes, answers);
    }
}

/// What a table holds, by counting.
pub(super) struct Tally {
    /// Occupied slots plus overflow entries.
    entries: u64,
    pub copies: u64,
    /// The copies that no doubling can have duplicated. Each stands for a key.
    pub sole_copies: u64,
    all_valid: bool,
}

impl Tally {
    #[inline(always)]
    pub(super) fn of<A: Scheme>(
        scheme: A,
        table: &(impl Slots + ?Sized),
        overflow: impl Iterator<Item = (Entry, u64)>,
    ) -> Self {
        let (mut occupied, mut valid, mut sole) = (0, 0, 0);
        each_bucket(
            scheme,
            table,
            #[inline(always)]
            |_, values| {
                for value in values {
                    occupied += u64::from(value != 0);
                    valid += u64::from(if A::NESTED { scheme.is_value(value) } else { value != 0 });
                    sole += u64::from(scheme.is_sole(value));
                }
            },
        );
        let slots = Self { entries: occupied, copies: occupied, sole_copies: sole, all_valid: valid == occupied };
        overflow.fold(slots, |tally, (entry, copies)| Self {
            entries: tally.entries + 1,
            copies: tally.copies.saturating_add(copies),
            sole_copies: tally.sole_copies.saturating_add(copies * u64::from(scheme.is_sole(entry.value))),
            ..tally
        })
    }
}
