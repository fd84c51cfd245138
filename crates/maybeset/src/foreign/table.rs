//! A foreign filter's bits, and the guard against overfilling them.

use super::cells::{BLOCK_BYTES, Cells, Modulus, each, with_cells};
use super::hash::Hash;
use super::header::{Header, Recorded};
use super::shape::Shape;
use crate::kinds::bloom::{Layout, classic::Classic, count_ones};
use crate::plan::first_where;
use crate::simd::dispatch;
use crate::storage::{Buffer, words};
use crate::{BatchError, Error, Kind, Result};

#[derive(Clone)]
pub(super) struct Table {
    pub header: Header,
    pub bytes: Buffer,
    modulus: Modulus,
    /// The keys and the rate that it was built for, as far as that is known.
    promise: Option<(u64, f64)>,
    /// How many more bits may be set. It takes a pass over the table, so the first insert works it out.
    room: Option<u64>,
}

impl Table {
    /// `bytes` has the length that the header gives.
    pub(super) fn new(header: Header, bytes: Buffer) -> Self {
        let shape = header.shape;
        let promise = match header.recorded {
            Some(recorded) => Some((recorded.capacity, recorded.rate)),
            None => shape.implied_capacity().map(|keys| (keys, shape.rate_at(keys))),
        };
        Self { header, bytes, modulus: Modulus::new(shape.bits), promise, room: None }
    }

    pub(super) fn sized(kind: Kind, seed: u32, capacity: u64, rate: f64) -> Result<Self> {
        let shape = Shape::sized(kind, capacity, rate)?;
        let recorded = (kind == Kind::Dcso).then_some(Recorded { capacity, rate, count: 0 });
        let table = Self::new(Header { seed, recorded, ..Header::of(shape) }, Buffer::zeroed(shape.bytes())?);
        Ok(Self { promise: Some((capacity, rate)), ..table })
    }

    pub(super) fn try_clone(&self) -> Result<Self> {
        Ok(Self { bytes: Buffer::copy_of(&self.bytes)?, ..*self })
    }

    fn bits_set(&self) -> u64 {
        count_ones(words(&self.bytes))
    }

    pub(super) fn estimated_keys(&self) -> f64 {
        self.header.shape.keys_that_set(self.bits_set())
    }

    pub(super) fn current_rate(&self) -> f64 {
        let shape = self.header.shape;
        if shape.kind != Kind::Parquet {
            return libm::pow(shape.share(self.bits_set()), shape.hashes.into());
        }
        let blocks = self.bytes.as_chunks::<BLOCK_BYTES>().0;
        let share = |&lane| f64::from(u32::from_le_bytes(lane).count_ones()) / 32.0;
        let passing = blocks.iter().map(|block| block.as_chunks().0.iter().map(share).product::<f64>());
        passing.sum::<f64>() / blocks.len() as f64
    }

    /// The bits that are set once the rate is twice the promise, or more if chance could set more at capacity.
    fn bit_limit(&self) -> u64 {
        let shape = self.header.shape;
        let limit = self.promise.and_then(|(capacity, rate)| {
            let too_many = first_where(1..=u64::MAX, |keys| shape.rate_at(keys) > 2.0 * rate)?;
            let chance = 2.5 * libm::sqrt(shape.bits as f64) + f64::from(shape.hashes);
            Some(shape.set_by(too_many).max(shape.set_by(capacity) + chance) as u64)
        });
        limit.unwrap_or(u64::MAX)
    }

    fn full(&self) -> Error {
        Error::Full { capacity: self.promise.map_or(0, |(capacity, _)| capacity) }
    }

    pub(super) fn contains(&self, hash: Hash) -> bool {
        with_cells!(self, cells => cells.test(&self.bytes, hash))
    }

    /// Sets the answers of the keys that may be present, and leaves the others.
    pub(super) fn mark_present(&self, hashes: &[u64], answers: &mut [bool]) {
        let table = &*self.bytes;
        with_cells!(self, cells => dispatch!(_ => cells.mark_present(table, hashes, answers)));
    }

    pub(super) fn insert(&mut self, hash: Hash) -> Result<()> {
        with_cells!(self, cells => self.guarded_insert(cells, hash)).map(drop)
    }

    /// Sets a key's bits without regard to the promise.
    pub(super) fn force(&mut self, hash: Hash) {
        with_cells!(self, cells => cells.set(&mut self.bytes, hash));
    }

    pub(super) fn insert_many(&mut self, hashes: &[u64], answers: &mut [bool]) -> Result<(), BatchError> {
        let table: *const [u8] = &*self.bytes;
        with_cells!(self, cells => dispatch!(_ => each(
            cells,
            hashes,
            table,
            #[inline(always)]
            |index, hash| {
                let new = self.guarded_insert(cells, hash).map_err(|cause| cause.after(index))?;
                if let Some(answer) = answers.get_mut(index) {
                    *answer = new;
                }
                Ok(())
            },
        )))
    }

    /// Adds a key unless it is new and there is no room, and says whether it was new.
    #[inline(always)]
    fn guarded_insert(&mut self, cells: impl Cells, hash: Hash) -> Result<bool> {
        let room = self.room.unwrap_or_else(|| self.measure_room());
        self.room = Some(room);
        if room == 0 && !cells.test(&self.bytes, hash) {
            return Err(self.full());
        }
        let new = cells.set(&mut self.bytes, hash);
        self.room = Some(room.saturating_sub(new.into()));
        self.add_to_count((new > 0).into());
        Ok(new > 0)
    }

    #[cold]
    fn measure_room(&self) -> u64 {
        self.bit_limit().saturating_sub(self.bits_set())
    }

    #[inline(always)]
    fn add_to_count(&mut self, keys: u64) {
        if let Some(recorded) = &mut self.header.recorded {
            recorded.count = recorded.count.saturating_add(keys);
        }
    }

    pub(super) fn clear(&mut self) {
        self.bytes.fill(0);
        self.room = None;
        self.header.recorded = self.header.recorded.map(|recorded| Recorded { count: 0, ..recorded });
    }

    /// Adds the keys of a table of the same kind and seed, or changes nothing.
    pub(super) fn merge(&mut self, other: &Self) -> Result<()> {
        let (ours, theirs) = (self.header, other.header);
        Error::unless_same("size in bits", ours.shape.bits, theirs.shape.bits)?;
        Error::unless_same("number of hashes per key", u64::from(ours.shape.hashes), theirs.shape.hashes.into())?;
        if let (Some(ours), Some(theirs)) = (ours.recorded, theirs.recorded) {
            Error::unless_same("capacity", ours.capacity, theirs.capacity)?;
            Error::unless_same("rate", crate::Setting::Rate(ours.rate), crate::Setting::Rate(theirs.rate))?;
        }
        let united = count_ones(words(&self.bytes).zip(words(&other.bytes)).map(|(ours, theirs)| ours | theirs));
        self.room = Some(self.bit_limit().checked_sub(united).ok_or_else(|| self.full())?);
        Classic::unite(&mut self.bytes, &other.bytes);
        self.add_to_count(theirs.recorded.map_or(0, |recorded| recorded.count));
        Ok(())
    }
}

impl PartialEq for Table {
    fn eq(&self, other: &Self) -> bool {
        self.header == other.header && self.bytes == other.bytes
    }
}
