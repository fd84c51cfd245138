//! The file of an expiring filter: a ledger for each generation, and then their tables.

use core::time::Duration;

use super::ledger::{Ledger, Record};
use super::{Stamped, slice_of};
use crate::container::header::KindFields;
use crate::container::native::{Sections, Stored};
use crate::cuckoo::Scheme;
use crate::error::FormatError;
use crate::raw::{Hashes, chain};
use crate::sizing::{KindInfo, Plan, WINDOWS};
use crate::traits::table::Lookup;

/// Growth alone makes twenty generations at most, but merges bring in those of other filters.
pub(super) const MOST_GENERATIONS: usize = 1024;

/// The header of an expiring filter.
#[derive(Clone, Copy)]
pub struct ExpiringHeader {
    pub(super) plan: Plan,
    /// In nanoseconds.
    pub(super) clock: Option<u64>,
    pub(super) generations: u64,
    pub(super) table_bytes: u64,
}

impl ExpiringHeader {
    pub(super) fn slice(&self) -> u64 {
        slice_of(self.clock.unwrap_or(0), self.plan.window)
    }

    /// Checks the ledgers, and hands each to `visit` with its table.
    pub(super) fn each_generation<E: From<FormatError>>(
        &self,
        records: &[u8],
        mut tables: &[u8],
        mut visit: impl FnMut(Ledger, &[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut rate = 0.0;
        for record in records.as_chunks().0 {
            let ledger = Ledger::decode(record, self.slice())?;
            let table = usize::try_from(ledger.scheme.bytes()).ok().and_then(|bytes| tables.split_off(..bytes));
            visit(ledger, table.ok_or(FormatError::Invalid("table size"))?)?;
            rate += ledger.scheme.full_rate();
        }
        Ok(FormatError::unless_all([(tables.is_empty(), "table size"), (rate <= self.plan.rate, "rate")])?)
    }

    /// The generations of a file that has been prepared, as they were at its last change.
    fn tables<'a>(
        &self,
        [records, tables, ..]: Sections<&'a [u8]>,
    ) -> impl Iterator<Item = (Stamped, &'a [u8])> + Clone {
        let slice = self.slice();
        records.as_chunks().0.iter().scan(tables, move |tables, record| {
            let scheme = Ledger::stored_scheme(record, slice)?;
            Some((scheme, tables.split_off(..scheme.bytes() as usize)?))
        })
    }
}

impl Stored for ExpiringHeader {
    const KIND: &'static KindInfo = Stamped::KIND;
    const FLAGS: u8 = 0;

    fn read(&KindFields { capacity, rate, words, .. }: &KindFields) -> Result<Self, FormatError> {
        let [generations, table_bytes, window, clock, _, _, memory_limit, ..] = words;
        let plan = Stamped::first_plan(capacity, rate, window).map_err(|_| FormatError::Invalid("capacity or rate"))?;
        FormatError::unless_all([
            (generations <= MOST_GENERATIONS as u64 && (generations == 0 || clock > 0), "count of generations"),
            (table_bytes < 1 << 48 && table_bytes.is_multiple_of(8), "table size"),
            (WINDOWS.contains(&Duration::from_nanos(window)), "window"),
            (memory_limit == 0 || memory_limit >= table_bytes, "memory limit"),
        ])?;
        let plan = Plan { memory_limit: (memory_limit > 0).then_some(memory_limit), ..plan };
        Ok(Self { plan, clock: clock.checked_sub(1), generations, table_bytes })
    }

    fn fields(&self) -> KindFields {
        let (Plan { capacity, rate, window, memory_limit, .. }, mut words) = (self.plan, [0; _]);
        let clock = self.clock.map_or(0, |clock| clock + 1);
        words[..7].copy_from_slice(&[
            self.generations,
            self.table_bytes,
            window,
            clock,
            0,
            0,
            memory_limit.unwrap_or(0),
        ]);
        KindFields { flags: 0, capacity, rate, words }
    }

    fn lengths(&self) -> Sections<u64> {
        [self.generations * size_of::<Record>() as u64, self.table_bytes, 0, 0]
    }

    /// The next insert may make the table that the capacity calls for, however small the file is.
    fn size(&self) -> u64 {
        self.file_len().max(self.plan.bytes)
    }

    #[inline]
    fn verify(&self, [records, tables, ..]: Sections<&[u8]>) -> Result<(), FormatError> {
        self.each_generation(records, tables, |ledger, table| ledger.verify(table))
    }

    fn prepare(&mut self, [records, tables, ..]: Sections<&[u8]>) -> Result<(), FormatError> {
        self.each_generation(records, tables, |_, _| Ok(()))
    }

    #[inline]
    fn contains(&self, sections: Sections<&[u8]>, hash: u64) -> bool {
        self.tables(sections).any(|(scheme, table)| scheme.query(table).contains(hash))
    }

    #[inline]
    fn contains_many(&self, sections: Sections<&[u8]>, hashes: &dyn Hashes, answers: &mut [bool]) {
        let ask = |(scheme, table): (Stamped, _), hashes: &dyn Hashes, answers: &mut [bool]| {
            scheme.query(table).contains_many(hashes, answers);
        };
        chain::ask_any(self.tables(sections), ask, hashes, answers);
    }
}
