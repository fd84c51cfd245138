//! The file of a counting filter: its table, and then its overflow.

use super::{COUNTERS_PER_UNIT, Counting, counter, units};
use crate::bloom::fill::Fill;
use crate::bloom::{BitsHeader, Layout};
use crate::container::header::KindFields;
use crate::container::native::{Sections, Stored};
use crate::error::FormatError;
use crate::raw::Hashes;
use crate::raw::overflow::{Entry, Record, Records};
use crate::sizing::KindInfo;

const MARKED: u8 = 1;
/// Set if there is an overflow or a memory limit, so that release 0.1, which has neither, refuses the file by name.
const EXACT_COUNTS: u8 = 4;

/// Where these are among the kind's words: the same places as in a cuckoo filter's header.
const OVERFLOW_ENTRIES: usize = 4;
const MEMORY_LIMIT: usize = 6;

/// The header of a counting filter.
#[derive(Clone, Copy)]
pub struct CountingHeader {
    pub(super) table: BitsHeader<Counting>,
    pub(super) marked: bool,
    pub(super) overflow_entries: u64,
    pub(super) memory_limit: Option<u64>,
}

/// Checks that a stored overflow has entries only for counters that stand at 15.
pub(super) fn records<'a>(table: &[u8], overflow: &'a [u8]) -> Result<Records<'a>, FormatError> {
    Records::checked(overflow, |Entry { bucket, value }| {
        let unit = usize::try_from(bucket).ok().and_then(|index| units(table).get(index));
        value < COUNTERS_PER_UNIT && unit.is_some_and(|unit| counter(unit, value) == 15)
    })
}

impl Stored for CountingHeader {
    const KIND: &'static KindInfo = Counting::KIND;
    const FLAGS: u8 = MARKED | EXACT_COUNTS;

    fn read(fields: &KindFields) -> Result<Self, FormatError> {
        let table = BitsHeader::<Counting>::read(fields)?;
        let (overflow_entries, memory_limit) = (fields.words[OVERFLOW_ENTRIES], fields.words[MEMORY_LIMIT]);
        let memory_limit = (memory_limit > 0).then_some(memory_limit);
        FormatError::unless_all([
            (overflow_entries <= table.layout.cells(), "size of the overflow"),
            (memory_limit.is_none_or(|limit| limit >= table.layout.bytes()), "memory limit"),
        ])?;
        Ok(Self { table, marked: fields.flags & MARKED != 0, overflow_entries, memory_limit })
    }

    fn fields(&self) -> KindFields {
        let (mut fields, exact) = (self.table.fields(), self.overflow_entries > 0 || self.memory_limit.is_some());
        fields.flags = u8::from(self.marked) * MARKED + u8::from(exact) * EXACT_COUNTS;
        fields.words[OVERFLOW_ENTRIES] = self.overflow_entries;
        fields.words[MEMORY_LIMIT] = self.memory_limit.unwrap_or(0);
        fields
    }

    #[inline(always)]
    fn lengths(&self) -> Sections<u64> {
        [self.table.layout.bytes(), self.overflow_entries * size_of::<Record>() as u64, 0, 0]
    }

    fn verify(&self, [table, overflow, ..]: Sections<&[u8]>) -> Result<(), FormatError> {
        records(table, overflow).map(drop)
    }

    // A counter with an entry in the overflow is not zero in the table, so lookups need only that.

    #[inline]
    fn contains(&self, sections: Sections<&[u8]>, hash: u64) -> bool {
        self.table.contains(sections, hash)
    }

    #[inline]
    fn contains_many(&self, sections: Sections<&[u8]>, hashes: &dyn Hashes, answers: &mut [bool]) {
        self.table.contains_many(sections, hashes, answers);
    }
}
