//! The file of a frozen filter: a record for each shard, and then their cells.

use super::query::Query;
use super::{FINGERPRINT_BITS, KIND, Layout, MOST_KEYS, Record, SEGMENT_BITS, SHARD_KEYS, Shard};
use crate::container::header::KindFields;
use crate::container::native::{Sections, Stored};
use crate::error::FormatError;
use crate::raw::Hashes;
use crate::sizing::KindInfo;
use crate::traits::table::Lookup;

/// The header of a frozen filter.
#[derive(Clone, Copy, PartialEq)]
pub struct FrozenHeader {
    pub(super) layout: Layout,
    pub(super) rate: f64,
    /// The distinct keys.
    pub(super) len: u64,
    pub(super) cell_bytes: u64,
}

impl FrozenHeader {
    #[inline(always)]
    pub(super) fn query<'a>(&self, records: &'a [u8], cells: &'a [u8]) -> Query<'a> {
        Query { layout: self.layout, records: records.as_chunks().0, cells }
    }

    /// Checks that the shards lie one after another and fill the table, so that no read can leave it.
    pub(super) fn check_records(&self, records: &[u8]) -> Result<(), FormatError> {
        let end = records.as_chunks().0.iter().map(Shard::decode).try_fold(0, |end, shard| {
            let starts = u64::from(shard.starts);
            let is_whole = (1..1 << 31).contains(&starts) && starts.is_multiple_of(self.layout.segment());
            (shard.offset == end && is_whole && shard.multiplier % 2 == 1)
                .then(|| end + self.layout.shard_bytes(starts))
        });
        FormatError::unless_all([(end == Some(self.cell_bytes), "shard")])
    }
}

impl Stored for FrozenHeader {
    const KIND: &'static KindInfo = KIND;
    const FLAGS: u8 = 0;

    fn read(&KindFields { rate, words, .. }: &KindFields) -> Result<Self, FormatError> {
        let [shards, fingerprint_bits, len, segment_bits, cell_bytes, ..] = words;
        // A word that does not fit is noticed when the header is written out again.
        let [shards, segment_bits, fingerprint_bits] = [shards, segment_bits, fingerprint_bits].map(|word| word as u32);
        FormatError::unless_all([
            (FINGERPRINT_BITS.contains(&fingerprint_bits) && SEGMENT_BITS.contains(&segment_bits), "table size"),
            (u64::from(shards) <= MOST_KEYS / SHARD_KEYS && cell_bytes < 1 << 48, "table size"),
            (shards.is_power_of_two() == (len > 0) && (shards == 0) == (len == 0), "count of shards"),
            (
                len <= cell_bytes.saturating_mul(8) / u64::from(fingerprint_bits.max(1))
                    && cell_bytes.is_multiple_of(8),
                "count of keys",
            ),
        ])?;
        Ok(Self { layout: Layout { shards, segment_bits, fingerprint_bits }, rate, len, cell_bytes })
    }

    fn fields(&self) -> KindFields {
        let (Layout { shards, segment_bits, fingerprint_bits }, mut words) = (self.layout, [0; _]);
        words[..5].copy_from_slice(&[
            shards.into(),
            fingerprint_bits.into(),
            self.len,
            segment_bits.into(),
            self.cell_bytes,
        ]);
        KindFields { flags: 0, capacity: self.len.max(1), rate: self.rate, words }
    }

    #[inline(always)]
    fn lengths(&self) -> Sections<u64> {
        [u64::from(self.layout.shards) * size_of::<Record>() as u64, self.cell_bytes, 0, 0]
    }

    /// Any cells are a valid table.
    fn verify(&self, _: Sections<&[u8]>) -> Result<(), FormatError> {
        Ok(())
    }

    fn prepare(&mut self, [records, ..]: Sections<&[u8]>) -> Result<(), FormatError> {
        self.check_records(records)
    }

    #[inline]
    fn contains(&self, [records, cells, ..]: Sections<&[u8]>, hash: u64) -> bool {
        self.query(records, cells).contains(hash)
    }

    #[inline]
    fn contains_many(&self, [records, cells, ..]: Sections<&[u8]>, hashes: &dyn Hashes, answers: &mut [bool]) {
        self.query(records, cells).contains_many(hashes, answers);
    }
}
