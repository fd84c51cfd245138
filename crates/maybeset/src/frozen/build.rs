//! From hashes to shards. The result depends only on the set of hashes.

use alloc::vec::Vec;

use super::peel::{MOST_SHARD_KEYS, Peeler};
use super::table::Frozen;
use super::{FrozenHeader, Layout, Record, Shard};
use crate::error::{Error, Result};
use crate::key::hash::mix;
use crate::raw::simd::dispatch;
use crate::raw::{Buffer, partition, reserve, reserve_exactly};
use crate::sizing::Settings;

const COLLIDING: Error = Error::InvalidArgument("these keys were made to collide: build with another seed");

/// One shard's keys, and its part of the filter.
struct Job<'a> {
    hashes: &'a mut [u64],
    offset: u64,
    record: &'a mut Record,
    cells: &'a mut [u8],
}

impl Job<'_> {
    /// Tries one multiplier after another, unless the hashes turn out to have repeats. They end up in another order.
    #[inline]
    fn run(self, layout: Layout, peeler: &mut Peeler) -> Result<bool> {
        let (Self { hashes, offset, record, cells }, mut tries) = (self, 0);
        let starts = layout.starts_for(hashes.len() as u64) as u32;
        while hashes.len() <= MOST_SHARD_KEYS {
            let multiplier = (mix(tries) >> 32) as u32 | 0x8000_0001;
            multiply(hashes, multiplier.into());
            let is_solved = peeler.solve(layout, starts, hashes, cells);
            multiply(hashes, inverse(multiplier.into()));
            if is_solved? {
                *record = Shard { offset, starts, multiplier }.encode();
                return Ok(true);
            }
            // One try in ten fails by chance, which is too often to pay for a search.
            if tries == 1 && has_repeats(hashes) {
                return Ok(false);
            }
            tries += 1;
        }
        if has_repeats(hashes) { Ok(false) } else { Err(COLLIDING) }
    }
}

#[inline]
fn multiply(hashes: &mut [u64], factor: u64) {
    dispatch!(|_| hashes.iter_mut().for_each(|hash| *hash = hash.wrapping_mul(factor)));
}

#[inline]
fn has_repeats(hashes: &mut [u64]) -> bool {
    hashes.sort_unstable();
    hashes.windows(2).any(|pair| pair[0] == pair[1])
}

/// The number whose product with this odd one is 1. Each step of Newton's method doubles the correct bits, from three.
fn inverse(odd: u64) -> u64 {
    (0..5).fold(odd, |guess, _| guess.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(guess))))
}

/// The header for so many distinct keys, but for the size of its table.
fn header_for(settings: &Settings, len: u64) -> Result<FrozenHeader> {
    let rate = Settings { capacity: Some(len.max(1)), ..*settings }.plan()?.rate;
    Ok(FrozenHeader { layout: Layout::for_keys(len, rate)?, rate, len, cell_bytes: 0 })
}

/// A filter of these hashes. If `parallel`, rayon's threads share the shards.
#[inline]
pub(crate) fn freeze(settings: &Settings, mut hashes: Vec<u64>, parallel: bool) -> Result<Frozen> {
    // Repeats always make peeling fail, so a list that has none is spared the search for them. One that seems
    // too long for its rate may not be, without them.
    match try_distinct(settings, &mut hashes, parallel) {
        Ok(Some(filter)) => return Ok(filter),
        Ok(None) | Err(Error::RateTooLow { .. } | Error::Limit { .. }) => {}
        Err(cause) => return Err(cause),
    }
    let mut ends = Vec::new();
    partition(&mut hashes, 1 << 10, |hash| (hash >> 54) as usize, &mut ends)?;
    ends.iter().fold(0, |start, &end| (hashes[start..end].sort_unstable(), end).1);
    hashes.dedup();
    try_distinct(settings, &mut hashes, parallel)?.ok_or(COLLIDING)
}

/// The filter, unless the hashes have repeats.
#[inline]
fn try_distinct(settings: &Settings, mut hashes: &mut [u64], _parallel: bool) -> Result<Option<Frozen>> {
    let mut header = header_for(settings, hashes.len() as u64)?;
    let (layout, mut ends, mut jobs) = (header.layout, Vec::new(), Vec::new());
    partition(hashes, layout.shards as usize, |hash| layout.shard_of(hash), &mut ends)?;
    let lengths = ends.iter().scan(0, |start, &end| Some(end - core::mem::replace(start, end)));
    let bytes_for = |len: usize| layout.shard_bytes(layout.starts_for(len as u64));
    header.cell_bytes = lengths.clone().map(bytes_for).sum();
    let mut filter = Frozen::blank(header, Buffer::zeroed(header.cell_bytes)?)?;

    reserve_exactly(&mut jobs, ends.len())?;
    let (mut cells, mut offset) = (&mut *filter.cells, 0);
    for (len, record) in lengths.zip(filter.records.as_chunks_mut().0) {
        let parts = hashes.split_off_mut(..len).zip(cells.split_off_mut(..bytes_for(len) as usize));
        let (hashes, cells) = parts.expect("the shards' sizes add up");
        jobs.push(Job { hashes, offset, record, cells });
        offset += bytes_for(len);
    }
    let is_trouble = |outcome: &Result<bool>| !matches!(outcome, Ok(true));
    #[cfg(feature = "rayon")]
    if _parallel {
        use rayon::prelude::*;
        let trouble =
            jobs.into_par_iter().map_init(Peeler::default, |peeler, job| job.run(layout, peeler)).find_any(is_trouble);
        return Ok(trouble.unwrap_or(Ok(true))?.then_some(filter));
    }
    let mut peeler = Peeler::default();
    let trouble = jobs.into_iter().map(|job| job.run(layout, &mut peeler)).find(is_trouble);
    Ok(trouble.unwrap_or(Ok(true))?.then_some(filter))
}

/// A filter that is being built from distinct hashes that come in rising order. It holds one shard of them.
pub(crate) struct Assembly {
    filter: Frozen,
    peeler: Peeler,
    /// The number of the shard that is being gathered, and its hashes so far.
    shard: usize,
    hashes: Vec<u64>,
    taken: u64,
    last: Option<u64>,
}

impl Assembly {
    pub(crate) fn new(settings: &Settings, len: u64) -> Result<Self> {
        let header = header_for(settings, len)?;
        let most_bytes = Settings { capacity: Some(len.max(1)), ..*settings }.plan()?.bytes;
        let filter = Frozen::blank(header, Buffer::reserved(most_bytes)?)?;
        Ok(Self { filter, peeler: Peeler::default(), shard: 0, hashes: Vec::new(), taken: 0, last: None })
    }

    #[inline]
    pub(crate) fn extend(&mut self, mut hashes: &[u64]) -> Result<()> {
        let is_rising = self.last.iter().chain(hashes).is_sorted_by(|a, b| a < b);
        if !is_rising || self.taken + hashes.len() as u64 > self.filter.header.len {
            return Err(Error::InvalidArgument(
                "the hashes must be distinct, in rising order, and as many as was said",
            ));
        }
        (self.last, self.taken) = (hashes.last().copied().or(self.last), self.taken + hashes.len() as u64);
        let layout = self.filter.header.layout;
        while !hashes.is_empty() {
            let (ours, later) = hashes.split_at(hashes.partition_point(|&hash| layout.shard_of(hash) == self.shard));
            reserve(&mut self.hashes, ours.len())?;
            self.hashes.extend_from_slice(ours);
            if !later.is_empty() {
                self.solve_shard()?;
            }
            hashes = later;
        }
        Ok(())
    }

    #[inline]
    fn solve_shard(&mut self) -> Result<()> {
        let Frozen { header, records, cells } = &mut self.filter;
        let (layout, offset) = (header.layout, header.cell_bytes);
        header.cell_bytes += layout.shard_bytes(layout.starts_for(self.hashes.len() as u64));
        cells.lengthen(header.cell_bytes as usize);
        let record = &mut records.as_chunks_mut().0[self.shard];
        Job { hashes: &mut self.hashes, offset, record, cells: &mut cells[offset as usize..] }
            .run(layout, &mut self.peeler)?;
        self.hashes.clear();
        self.shard += 1;
        Ok(())
    }

    #[inline]
    pub(crate) fn finish(mut self) -> Result<Frozen> {
        if self.taken < self.filter.header.len {
            return Err(Error::InvalidArgument("fewer hashes came than was said"));
        }
        while self.shard < self.filter.header.layout.shards as usize {
            self.solve_shard()?;
        }
        Ok(self.filter)
    }
}
