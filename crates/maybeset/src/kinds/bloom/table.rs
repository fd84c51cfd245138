//! A Bloom table of any layout, in any storage.

use core::ops::DerefMut;

#[cfg(feature = "alloc")]
use super::blocked::Blocked;
use super::counting::{Counting, SATURATED};
use super::{BitLayout, Layout, combine};
use crate::batch::{self, Hashes, Part};
use crate::kinds::{Lookup, Multiset, Table};
use crate::plan::first_where;
use crate::simd::dispatch;
use crate::{BatchError, Error, Kind, Plan, Result};
#[cfg(feature = "alloc")]
use crate::{FormatError, file::Contents, kinds::Allocated, kinds::Counts, storage::Buffer};

/// The table of a Bloom kind.
#[derive(Clone)]
pub struct Bloom<L, S> {
    pub(super) layout: L,
    pub(super) bytes: S,
    pub(super) capacity: u64,
    pub(super) rate: f64,
    marked: bool,
    headroom: Headroom,
}

/// How many more cells may be set before the rate passes twice the promise.
///
/// Counting the set cells reads the whole table, so this is counted down, as if every cell of a new
/// key had been clear, and the table is read again only when it runs out.
#[derive(Clone, Copy)]
struct Headroom {
    at_least: u64,
    exact: bool,
}

impl Headroom {
    const UNKNOWN: Self = Self { at_least: 0, exact: false };
}

impl<L: Layout, S> Bloom<L, S> {
    pub(super) const fn new(layout: L, bytes: S, capacity: u64, rate: f64) -> Self {
        Self { layout, bytes, capacity, rate, marked: false, headroom: Headroom::UNKNOWN }
    }
}

impl<L: Layout, S: DerefMut<Target = [u8]>> Bloom<L, S> {
    /// The bytes, for a change that does not track the headroom.
    #[inline(always)]
    pub(crate) fn edit(&mut self) -> (L, &mut [u8]) {
        self.headroom = Headroom::UNKNOWN;
        (self.layout, &mut self.bytes)
    }

    #[inline]
    pub(crate) fn insert(&mut self, hash: u64) -> bool {
        let (layout, table) = self.edit();
        layout.insert(table, hash)
    }

    pub(crate) fn insert_many(&mut self, hashes: &dyn Hashes) {
        let (layout, table) = self.edit();
        layout.insert_many(table, hashes);
    }

    /// The most cells that may be set.
    fn cell_limit(&self) -> u64 {
        let cells = self.layout.cells() as f64;
        let set_by = |keys: u64| -cells * libm::expm1(keys as f64 * self.layout.ln_clear_per_key());
        let Some(too_many) =
            first_where(1..=self.layout.cells() * 64, |keys| self.layout.rate_at(keys) > 2.0 * self.rate)
        else {
            return u64::MAX;
        };
        // A tiny filter can pass twice its rate at its capacity, by chance. The number of set cells
        // has a deviation under `sqrt(cells) / 3`, so this margin rules that out.
        let by_chance = set_by(self.capacity.max(1)) + 2.5 * libm::sqrt(cells) + self.layout.cells_per_key() as f64;
        set_by(too_many - 1).max(by_chance) as u64
    }

    /// Whether the rate has passed twice the promise, by more than chance explains.
    pub(crate) fn is_overfull(&self) -> bool {
        self.layout.cells_set(&self.bytes) > self.cell_limit()
    }

    /// Fails if adding the keys of `other` would make the table overfull.
    pub(crate) fn check_union(&self, other: &Self) -> Result<()> {
        self.layout.check_same(other.layout)?;
        let fits = self.layout.cells_in_union(&self.bytes, &other.bytes) <= self.cell_limit();
        if fits { Ok(()) } else { Err(Error::Full { capacity: self.capacity }) }
    }

    /// How many more cells may certainly be set.
    #[inline(always)]
    fn room(&mut self) -> u64 {
        if self.headroom.at_least < self.layout.cells_per_key() && !self.headroom.exact {
            self.measure_headroom();
        }
        self.headroom.at_least
    }

    #[cold]
    fn measure_headroom(&mut self) {
        let at_least = self.cell_limit().saturating_sub(self.layout.cells_set(&self.bytes));
        self.headroom = Headroom { at_least, exact: true };
    }

    /// Adds a key unless it is new and there is no room, or it is old and `repeats` is off.
    #[inline(always)]
    fn guarded_insert<V: fearless_simd::Simd>(&mut self, simd: V, hash: u64, repeats: bool) -> Result<bool> {
        let cells = self.layout.cells_per_key();
        let full = self.room() < cells;
        let skip_old = L::KIND == Kind::Counting && !repeats;
        if full || skip_old {
            match self.layout.test(simd, &self.bytes, hash) {
                false if full => return Err(Error::Full { capacity: self.capacity }),
                true if skip_old => {
                    self.marked = true;
                    return Ok(false);
                }
                _ => self.marked |= skip_old,
            }
        }
        let new = self.layout.set(simd, &mut self.bytes, hash);
        self.headroom.at_least -= cells * u64::from(new);
        self.headroom.exact &= !new;
        Ok(new)
    }

    /// [`guarded_insert`](Self::guarded_insert) for a batch. With `answers` it skips old keys, and says which were new.
    fn guarded_insert_many(&mut self, hashes: &dyn Hashes, mut answers: Option<&mut [bool]>) -> Result<(), BatchError> {
        let (layout, cells, repeats, mut done) = (self.layout, self.layout.cells_per_key(), answers.is_none(), 0);
        // As many keys as certainly fit go in unguarded. That charges for old keys too, so near the
        // limit it would have the table read again and again.
        while done < hashes.count() && (repeats || L::KIND != Kind::Counting) {
            let room = self.room();
            let fitting = usize::try_from(room / cells).unwrap_or(usize::MAX);
            if fitting <= self.bytes.len() / 512 {
                break;
            }
            let part = Part(hashes, done..done + fitting.min(hashes.count() - done));
            match &mut answers {
                Some(answers) => layout.insert_and_answer(&mut self.bytes, &part, &mut answers[part.1.clone()]),
                None => layout.insert_many(&mut self.bytes, &part),
            }
            self.headroom = Headroom { at_least: room - part.count() as u64 * cells, exact: false };
            done = part.1.end;
        }
        let start = self.bytes.as_ptr();
        dispatch!(simd => batch::try_each(
            &Part(hashes, done..hashes.count()),
            self.bytes.len(),
            #[inline(always)]
            |hash| layout.prefetch(start, hash),
            #[inline(always)]
            |index, hash| {
                let new = self.guarded_insert(simd, hash, repeats).map_err(|cause| cause.after(done + index))?;
                if let Some(answers) = &mut answers {
                    answers[done + index] = new;
                }
                Ok(())
            },
        ))
    }
}

impl<L: BitLayout, S: DerefMut<Target = [u8]>> Bloom<L, S> {
    pub(crate) fn intersect(&mut self, other: &Self) -> Result<()> {
        self.layout.check_same(other.layout)?;
        let (_, table) = self.edit();
        let other = &*other.bytes;
        dispatch!(_ => combine(table, other, |ours, theirs| ours & theirs));
        Ok(())
    }
}

#[cfg(feature = "alloc")]
impl Bloom<Counting, Buffer> {
    pub(crate) fn flatten(&self) -> Result<Bloom<Blocked, Buffer>> {
        let mut bits = Buffer::zeroed(self.bytes.len() as u64 / 4)?;
        let words = bits.as_chunks_mut().0.iter_mut();
        words.zip(Counting::occupied(&self.bytes)).for_each(|(bytes, word)| *bytes = word.to_le_bytes());
        Ok(Bloom::new(self.layout.0, bits, self.capacity, self.rate))
    }
}

impl<L: Layout, S: DerefMut<Target = [u8]>> PartialEq for Bloom<L, S> {
    fn eq(&self, other: &Self) -> bool {
        self.plan() == other.plan() && self.marked == other.marked && *self.bytes == *other.bytes
    }
}

impl<L: Layout, S: DerefMut<Target = [u8]>> Lookup for Bloom<L, S> {
    #[inline]
    fn contains(&self, hash: u64) -> bool {
        self.layout.contains(&self.bytes, hash)
    }

    fn contains_many(&self, hashes: &dyn Hashes, answers: &mut [bool]) {
        self.layout.contains_many(&self.bytes, hashes, answers);
    }
}

impl<L: Layout, S: DerefMut<Target = [u8]>> Table for Bloom<L, S> {
    fn plan(&self) -> Plan {
        Plan::of(self.layout.geometry(), self.capacity, self.rate)
    }

    fn memory(&self) -> usize {
        self.bytes.len()
    }

    fn estimated_keys(&self) -> f64 {
        self.layout.keys_that_set(self.layout.cells_set(&self.bytes))
    }

    fn current_rate(&self) -> f64 {
        self.layout.current_rate(&self.bytes)
    }

    fn clear(&mut self) {
        self.edit().1.fill(0);
        self.marked = false;
    }

    fn merge(&mut self, other: &Self) -> Result<()> {
        self.layout.check_same(other.layout)?;
        L::unite(self.edit().1, &other.bytes);
        self.marked |= other.marked;
        Ok(())
    }

    #[inline]
    fn try_insert(&mut self, hash: u64) -> Result<()> {
        dispatch!(simd => self.guarded_insert(simd, hash, true)).map(drop)
    }

    fn try_insert_many(&mut self, hashes: &dyn Hashes) -> Result<(), BatchError> {
        self.guarded_insert_many(hashes, None)
    }

    #[inline]
    fn insert_if_absent(&mut self, hash: u64) -> Result<bool> {
        dispatch!(simd => self.guarded_insert(simd, hash, false))
    }

    fn first_seen(&mut self, hashes: &dyn Hashes, answers: &mut [bool]) -> Result<(), BatchError> {
        self.guarded_insert_many(hashes, Some(answers))
    }

    #[cfg(feature = "alloc")]
    fn contents(&self) -> Contents<'_> {
        Contents { counts: Counts { marked: self.marked, ..Counts::default() }, table: &self.bytes, overflow: None }
    }
}

#[cfg(feature = "alloc")]
impl<L: Layout> Allocated for Bloom<L, Buffer> {
    const KIND: Kind = L::KIND;

    fn assemble(plan: Plan, counts: Counts, table: Buffer, _: &[u8]) -> Result<Self> {
        let layout = L::from_geometry(plan.geometry).ok_or(FormatError::Invalid("kind"))?;
        Ok(Self { marked: counts.marked, ..Self::new(layout, table, plan.capacity, plan.rate) })
    }

    fn try_clone(&self) -> Result<Self> {
        Ok(Self { bytes: Buffer::copy_of(&self.bytes)?, ..*self })
    }
}

impl<S: DerefMut<Target = [u8]>> Bloom<Counting, S> {
    fn for_removal(&mut self) -> Result<(Counting, &mut [u8])> {
        if self.marked {
            return Err(Error::RemovalUnsound);
        }
        self.headroom.exact = false;
        Ok((self.layout, &mut self.bytes))
    }

    /// Removes keys in order, for as long as `outcome` accepts what happened to each.
    fn remove_each(&mut self, hashes: &dyn Hashes, mut outcome: impl FnMut(usize, bool) -> Result<()>) -> Result<()> {
        let (layout, table) = self.for_removal()?;
        let start = table.as_ptr();
        dispatch!(simd => batch::try_each(
            hashes,
            table.len(),
            #[inline(always)]
            |hash| layout.prefetch(start, hash),
            #[inline(always)]
            |index, hash| outcome(index, layout.remove(simd, table, hash)),
        ))
    }
}

impl<S: DerefMut<Target = [u8]>> Multiset for Bloom<Counting, S> {
    fn remove(&mut self, hash: u64) -> Result<bool> {
        let (layout, table) = self.for_removal()?;
        Ok(dispatch!(simd => layout.remove(simd, table, hash)))
    }

    fn remove_many(&mut self, hashes: &dyn Hashes) -> Result<usize> {
        let mut count = 0;
        self.remove_each(hashes, |_, removed| {
            count += usize::from(removed);
            Ok(())
        })?;
        Ok(count)
    }

    fn remove_all(&mut self, hashes: &dyn Hashes) -> Result<()> {
        let outcome =
            self.remove_each(hashes, |index, removed| if removed { Ok(()) } else { Err(Error::Absent { index }) });
        if let Err(Error::Absent { index }) = outcome {
            // Inserting undoes a removal exactly, since neither touches a saturated counter.
            self.layout.insert_many(&mut self.bytes, &Part(hashes, 0..index));
        }
        outcome
    }

    fn count(&self, hash: u64) -> u64 {
        match self.layout.count(&self.bytes, hash) {
            SATURATED => u64::MAX,
            count => count.into(),
        }
    }
}

impl<L: Layout, S: DerefMut<Target = [u8]>> core::fmt::Debug for Bloom<L, S> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        self.plan().fmt(f)
    }
}
