//! A Bloom filter that survives a wrong guess at its capacity.
//!
//! ```text
//! | blocked Bloom table: 3/4 of the rate |  and once that is full:  | growing cuckoo table: 1/4 of the rate |
//! ```
//!
//! The usual scalable filter (Almeida and others, 2007) is a chain of ever larger Bloom filters, and a lookup
//! reads every link. Here the second table doubles in place, so there are never more than two.
//!
//! A key goes in only if neither table seems to have it. So repeats take no room, and the count of new keys
//! says when the first table is full.

#[cfg(feature = "alloc")]
mod filter;
#[cfg(feature = "alloc")]
mod table;

#[cfg(feature = "alloc")]
pub use filter::ScalableBloomFilter;

use crate::bloom::Layout;
use crate::bloom::blocked::Blocked;
use crate::container::header::KindFields;
use crate::container::native::{Sections, Stored};
use crate::cuckoo::growing::Growing;
use crate::cuckoo::{CuckooHeader, DEFAULT_EVICTION_LIMIT, MARKED};
use crate::error::{FormatError, Result};
use crate::raw::{Hashes, chain};
use crate::sizing::{DEFAULT_RATE, KindInfo, Plan, Settings, too_low};

/// The Bloom table's share of the rate.
const BLOOM_SHARE: f64 = 0.75;

const KIND: &KindInfo = &KindInfo {
    code: 7,
    grows: true,
    size,
    expected_rate: |plan| (Blocked::KIND.expected_rate)(plan),
    ..KindInfo::named("scalable")
};

fn size(settings: &Settings, capacity: u64, rate: Option<f64>) -> Result<Plan> {
    let rate = rate.unwrap_or(DEFAULT_RATE);
    let restated = |share: f64| {
        move |cause| match cause {
            crate::error::Error::RateTooLow { best } => too_low(best / share),
            cause => cause,
        }
    };
    tail_width(rate).map_err(restated(1.0 - BLOOM_SHARE))?;
    // Keys that pass for present are not counted, so the counted ones fill the table as slightly more would.
    let keys = (capacity as f64 / (1.0 - BLOOM_SHARE * rate / 2.0)) as u64;
    let bloom = (Blocked::KIND.size)(settings, keys.max(capacity), Some(BLOOM_SHARE * rate));
    Ok(Plan { kind: KIND, capacity, rate, ..bloom.map_err(restated(BLOOM_SHARE))? })
}

/// The bits in a slot of the second table.
fn tail_width(rate: f64) -> Result<u32> {
    Growing::width_for((1.0 - BLOOM_SHARE) * rate)
}

/// What a scalable filter knows about its first table, and has settled about its second.
#[derive(Clone, Copy, PartialEq)]
struct Head {
    layout: Blocked,
    capacity: u64,
    rate: f64,
    memory_limit: Option<u64>,
    /// The new keys that the first table has taken.
    len: u64,
    /// The second table at its smallest. A merge may raise the rate, but not change this.
    smallest_tail: Growing,
}

impl Head {
    /// The bytes that the limit leaves for the second table. A file cannot say "none at all".
    fn tail_limit(&self) -> Option<u64> {
        self.memory_limit.map(|limit| (limit - self.layout.bytes()).max(1))
    }
}

/// The header of a file that has the Bloom table, and then any growing table with its overflow.
#[derive(Clone, Copy)]
pub struct ScalableHeader {
    head: Head,
    tail: Option<CuckooHeader<Growing>>,
}

fn of_tail([_, table, overflow, rest]: Sections<&[u8]>) -> Sections<&[u8]> {
    [table, overflow, rest, rest]
}

impl Stored for ScalableHeader {
    const KIND: &'static KindInfo = KIND;
    const FLAGS: u8 = 0;

    fn read(&KindFields { capacity, rate, words, .. }: &KindFields) -> Result<Self, FormatError> {
        const SIZE: FormatError = FormatError::Invalid("table size");
        let [blocks, probes, tail_len, entries, overflow, _, memory_limit, buckets, width, len] = words;
        let layout = probes.try_into().ok().and_then(|probes| Blocked::of(blocks, probes)).ok_or(SIZE)?;
        let smallest_tail = width.try_into().ok().and_then(|width| Growing::sized(0, width)).ok_or(SIZE)?;
        FormatError::unless_all([
            // At 64 keys to the bit, the rate is 1 to the precision of a float.
            (capacity <= layout.bytes() * 8 * 64, "capacity"),
            (len <= layout.bytes() * 8 * 64, "count of keys"),
            (memory_limit == 0 || memory_limit >= layout.bytes(), "memory limit"),
        ])?;
        let memory_limit = (memory_limit > 0).then_some(memory_limit);
        let head = Head { layout, capacity, rate, memory_limit, len, smallest_tail };
        let tail = (buckets > 0).then(|| {
            let (evictions, limit) = (DEFAULT_EVICTION_LIMIT.into(), head.tail_limit().unwrap_or(0));
            let words = [buckets, width, tail_len, entries, overflow, evictions, limit, 0, 0, 0];
            let capacity = Growing::new(buckets, width as u32).ok_or(SIZE)?.capacity();
            CuckooHeader::read(&KindFields { flags: MARKED, capacity, rate, words })
        });
        Ok(Self { head, tail: tail.transpose()? })
    }

    fn fields(&self) -> KindFields {
        let Head { layout, capacity, rate, memory_limit, len, smallest_tail } = self.head;
        let [buckets, _, tail_len, entries, overflow, ..] = self.tail.map_or([0; _], |tail| tail.fields().words);
        let (blocks, probes, width) = (layout.units(), layout.probes().into(), smallest_tail.slot_bits().into());
        let words = [blocks, probes, tail_len, entries, overflow, 0, memory_limit.unwrap_or(0), buckets, width, len];
        KindFields { flags: 0, capacity, rate, words }
    }

    #[inline(always)]
    fn lengths(&self) -> Sections<u64> {
        let [table, overflow, ..] = self.tail.map_or([0; _], |tail| tail.lengths());
        [self.head.layout.bytes(), table, overflow, 0]
    }

    #[inline]
    fn verify(&self, sections: Sections<&[u8]>) -> Result<(), FormatError> {
        self.tail.map_or(Ok(()), |tail| tail.verify(of_tail(sections)))
    }

    #[inline]
    fn prepare(&mut self, sections: Sections<&[u8]>) -> Result<(), FormatError> {
        self.tail.as_mut().map_or(Ok(()), |tail| tail.prepare(of_tail(sections)))
    }

    #[inline]
    fn contains(&self, sections: Sections<&[u8]>, hash: u64) -> bool {
        self.head.layout.contains(sections[0], hash)
            || self.tail.is_some_and(|tail| tail.contains(of_tail(sections), hash))
    }

    #[inline]
    fn contains_many(&self, sections: Sections<&[u8]>, hashes: &dyn Hashes, answers: &mut [bool]) {
        let ask = |tail: Option<&CuckooHeader<Growing>>, hashes: &dyn Hashes, answers: &mut [bool]| match tail {
            Some(tail) => tail.contains_many(of_tail(sections), hashes, answers),
            None => self.head.layout.contains_many(sections[0], hashes, answers),
        };
        chain::ask_any([None].into_iter().chain(self.tail.iter().map(Some)), ask, hashes, answers);
    }
}
