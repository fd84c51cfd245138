//! A foreign filter's bits, under the overfill guard.

use super::cells::{Cells, Modulus, each, with_cells};
use super::hash::Hash;
use super::header::{Header, Recorded};
use super::shape::Shape;
use crate::bloom::combine;
use crate::bloom::fill::{Fill, count_ones};
use crate::bloom::guard::{Guard, Promise, Watched};
use crate::compat::Format;
use crate::error::{BatchError, Error, Result};
use crate::raw::{Buffer, words};

/// Where a filter stops if nothing says what rate it was built for.
const LIMIT_WITHOUT_PROMISE: f64 = 0.1;

#[derive(Clone)]
pub(super) struct Table {
    pub header: Header,
    pub bytes: Buffer,
    modulus: Modulus,
    /// What its file records, or its builder or a caller has said.
    pub promise: Option<Promise>,
    /// Made by the first change, since most foreign filters are only asked.
    guard: Option<Guard>,
}

impl Watched for Table {
    fn fill(&self) -> impl Fill {
        self.header.shape
    }

    fn words(&self) -> impl Iterator<Item = u64> {
        words(&self.bytes)
    }
}

impl Table {
    /// `bytes` has the length that the header gives.
    pub(super) fn new(header: Header, bytes: Buffer) -> Self {
        let promise = header.recorded.map(|Recorded { capacity, rate, .. }| Promise { capacity, rate });
        Self { header, bytes, modulus: Modulus::new(header.shape.bits), promise, guard: None }
    }

    pub(super) fn sized(format: Format, seed: u32, capacity: u64, rate: f64) -> Result<Self> {
        let (shape, promise) = (Shape::sized(format, capacity, rate)?, Promise { capacity, rate });
        let recorded = (format == Format::Dcso).then_some(Recorded { capacity, rate, count: 0 });
        let table = Self::new(Header { seed, recorded, ..Header::of(shape) }, Buffer::zeroed(shape.bytes())?);
        Ok(Self { promise: Some(promise), guard: Some(Guard::new(promise)), ..table })
    }

    pub(super) fn try_clone(&self) -> Result<Self> {
        Ok(Self { bytes: Buffer::copy_of(&self.bytes)?, ..*self })
    }

    pub(super) fn estimated_keys(&self) -> f64 {
        self.header.shape.keys_that_set(count_ones(self.words()))
    }

    pub(super) fn current_rate(&self) -> f64 {
        self.header.shape.rate_of(self.words())
    }

    pub(super) fn set_promise(&mut self, capacity: Option<u64>, rate: f64) -> Result<()> {
        if let Some(recorded) = self.header.recorded {
            Error::unless_same("capacity", recorded.capacity, capacity.unwrap_or(recorded.capacity))?;
            return Error::unless_same(
                "rate",
                crate::error::Setting::Rate(recorded.rate),
                crate::error::Setting::Rate(rate),
            );
        }
        let promise =
            capacity.map_or_else(|| Promise::at_rate(self.header.shape, rate), |capacity| Promise { capacity, rate });
        (self.promise, self.guard) = (Some(promise), None);
        Ok(())
    }

    fn guard(&self) -> Guard {
        let shape = self.header.shape;
        let implied = || shape.implied_capacity().map(|capacity| Promise { capacity, rate: shape.rate_at(capacity) });
        let strict = || Guard::strict(shape, Promise::at_rate(shape, LIMIT_WITHOUT_PROMISE / 2.0));
        self.guard.unwrap_or_else(|| self.promise.or_else(implied).map_or_else(strict, Guard::of_unknown))
    }

    pub(super) fn contains(&self, hash: Hash) -> bool {
        with_cells!(self.header.shape, self.modulus, |cells| cells.test(&self.bytes, hash))
    }

    /// Sets the answers of the keys that may be present, and leaves the others.
    pub(super) fn mark_present(&self, hashes: &[u64], answers: &mut [bool]) {
        let table = &*self.bytes;
        with_cells!(self.header.shape, self.modulus, |cells| cells.mark_present(table, hashes, answers));
    }

    pub(super) fn insert(&mut self, hash: Hash) -> Result<()> {
        let mut guard = self.guard();
        let outcome =
            with_cells!(self.header.shape, self.modulus, |cells| self.guarded_insert(&mut guard, cells, hash));
        self.guard = Some(guard);
        outcome.map(drop)
    }

    /// Sets a key's bits without regard to the promise.
    pub(super) fn force(&mut self, hash: Hash) {
        with_cells!(self.header.shape, self.modulus, |cells| cells.set(&mut self.bytes, hash));
    }

    pub(super) fn insert_many(&mut self, hashes: &[u64], answers: &mut [bool]) -> Result<(), BatchError> {
        let mut guard = self.guard();
        let outcome =
            with_cells!(self.header.shape, self.modulus, |cells| self.insert_each(&mut guard, cells, hashes, answers));
        self.guard = Some(guard);
        outcome
    }

    #[inline(always)]
    fn insert_each(
        &mut self,
        guard: &mut Guard,
        cells: impl Cells,
        hashes: &[u64],
        answers: &mut [bool],
    ) -> Result<(), BatchError> {
        each(
            cells,
            hashes,
            &raw const *self.bytes,
            #[inline(always)]
            |index, hash| {
                let new = self.guarded_insert(guard, cells, hash).map_err(|cause| cause.after(index))?;
                if let Some(answer) = answers.get_mut(index) {
                    *answer = new;
                }
                Ok(())
            },
        )
    }

    /// Adds a key unless it is new and there is no room, and says whether it was new.
    #[inline(always)]
    fn guarded_insert(&mut self, guard: &mut Guard, cells: impl Cells, hash: Hash) -> Result<bool> {
        let shape = self.header.shape;
        if !guard.fits(shape.cells_per_key()) && !cells.test(&self.bytes, hash) {
            guard.admit(self, cells.positions(hash))?;
        }
        let gained = cells.set(&mut self.bytes, hash);
        guard.count_set(shape, gained.into());
        self.add_to_count((gained > 0).into());
        Ok(gained > 0)
    }

    #[inline(always)]
    fn add_to_count(&mut self, keys: u64) {
        if let Some(recorded) = &mut self.header.recorded {
            recorded.count = recorded.count.saturating_add(keys);
        }
    }

    pub(super) fn clear(&mut self) {
        self.bytes.fill(0);
        self.guard.iter_mut().for_each(Guard::clear);
        self.header.recorded = self.header.recorded.map(|recorded| Recorded { count: 0, ..recorded });
    }

    /// Adds the keys of a table of the same kind and seed, or changes nothing.
    pub(super) fn merge(&mut self, other: &Self) -> Result<()> {
        let (ours, theirs) = (self.header, other.header);
        Error::unless_same("size in bits", ours.shape.bits, theirs.shape.bits)?;
        Error::unless_same("number of hashes per key", u64::from(ours.shape.hashes), theirs.shape.hashes.into())?;
        if let (Some(ours), Some(theirs)) = (ours.recorded, theirs.recorded) {
            Error::unless_same("capacity", ours.capacity, theirs.capacity)?;
            Error::unless_same(
                "rate",
                crate::error::Setting::Rate(ours.rate),
                crate::error::Setting::Rate(theirs.rate),
            )?;
        }
        // Whichever of the two knows what it was built for speaks for both, so the order does not matter.
        let (first, second) =
            if self.promise.is_none() && other.promise.is_some() { (other, &*self) } else { (&*self, other) };
        (self.guard, self.promise) = (Some(first.guard().united(first, second, &second.guard())?), first.promise);
        combine(&mut self.bytes, &other.bytes, |ours, theirs| ours | theirs);
        self.add_to_count(theirs.recorded.map_or(0, |recorded| recorded.count));
        Ok(())
    }
}

impl PartialEq for Table {
    fn eq(&self, other: &Self) -> bool {
        self.header == other.header && self.bytes == other.bytes
    }
}
