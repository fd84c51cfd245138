//! A Bloom table of any kind, under its guard.

use core::fmt;

use super::Layout;
use super::fill::{Fill, count_ones};
use super::guard::{Guard, Promise, Watched};
use crate::container::Sink;
use crate::error::{BatchError, Result};
use crate::key::Hashing;
use crate::raw::{Hashes, Part, batch};
use crate::sizing::Plan;
use crate::traits::table::{CANNOT_INTERSECT, Lookup, Mergeable, Multiset, Saved, Table};

/// The cells of a Bloom table, as bits or as counters. Nothing here looks at how full they are.
pub trait Cells: Sized {
    /// Where a key's cells lie.
    type Layout: Layout;

    /// The layout, and the table's bytes.
    fn parts(&self) -> (Self::Layout, &[u8]);

    /// Sets a key's cells, and says whether any was clear.
    fn set(&mut self, hash: u64) -> bool;

    /// [`set`](Self::set) for a batch.
    fn set_many(&mut self, hashes: &dyn Hashes);

    /// [`set`](Self::set) for a key that seems absent. One that seems present changes no cell.
    #[inline(always)]
    fn set_absent(&mut self, hash: u64) -> bool {
        self.set(hash)
    }

    /// [`set_absent`](Self::set_absent) for a batch, in order.
    fn set_absent_many(&mut self, hashes: &dyn Hashes, answers: &mut [bool]);

    /// Adds the cells of a table that has the same layout.
    fn unite(&mut self, other: &Self);

    /// Clears the cells that such a table lacks.
    fn intersect(&mut self, _other: &Self) -> Result<()> {
        Err(CANNOT_INTERSECT)
    }

    /// Clears every cell.
    fn clear(&mut self);

    /// The bytes that it holds.
    fn memory(&self) -> usize {
        self.parts().1.len()
    }

    /// The most bytes that it may come to.
    fn memory_limit(&self) -> Option<u64> {
        None
    }

    /// The length of its file.
    fn file_len(&self, promise: Promise) -> u64;

    /// Hands its file to `sink`.
    fn write(&self, promise: Promise, hashing: Hashing, sink: Sink<'_>) -> Result<()>;

    /// A table of these cells as a multiset, if they are counters.
    fn multiset(_table: &Bloom<Self>) -> Option<&dyn Multiset> {
        None
    }

    /// [`multiset`](Self::multiset), to change it.
    fn multiset_mut(_table: &mut Bloom<Self>) -> Option<&mut dyn Multiset> {
        None
    }
}

impl<C: Cells> Watched for C {
    fn fill(&self) -> impl Fill {
        self.parts().0
    }

    #[inline(always)]
    fn words(&self) -> impl Iterator<Item = u64> {
        C::Layout::occupied(self.parts().1)
    }
}

/// The table of a Bloom kind.
#[derive(Clone)]
pub struct Bloom<C> {
    pub(super) cells: C,
    pub(super) guard: Guard,
}

impl<C: Cells> Bloom<C> {
    #[inline(always)]
    pub(super) fn layout(&self) -> C::Layout {
        self.cells.parts().0
    }

    /// Adds a key, however full the table is, and says whether it was new.
    #[inline]
    pub(crate) fn insert(&mut self, hash: u64) -> bool {
        if self.guard.is_careful() {
            self.count_carefully(hash);
        } else {
            self.guard.charge(self.layout().cells_per_key());
        }
        self.cells.set(hash)
    }

    /// [`insert`](Self::insert) for a batch.
    pub(crate) fn insert_many(&mut self, hashes: &dyn Hashes) {
        self.insert_many_with(hashes, |cells| cells.set_many(hashes));
    }

    /// [`insert_many`](Self::insert_many), where `set_many` has its own way to set the keys' cells.
    pub(crate) fn insert_many_with(&mut self, hashes: &dyn Hashes, set_many: impl FnOnce(&mut C)) {
        if self.guard.allows_blind(self.layout(), hashes.count()) {
            self.guard.charge(hashes.count() as u64 * self.layout().cells_per_key());
            set_many(&mut self.cells);
        } else {
            batch::each(hashes, 0, |_| (), |_, hash| _ = self.insert(hash));
        }
    }

    /// Tells a careful guard of a key that is about to be set. The guard goes to the rare call and back by
    /// value. Given a pointer into the filter, that call would make a caller's loop reload every field.
    #[inline(always)]
    fn count_carefully(&mut self, hash: u64) {
        #[cold]
        #[inline(never)]
        fn counted<L: Layout>(mut guard: Guard, layout: L, table: &[u8], hash: u64) -> Guard {
            guard.count_set(layout, layout.clear_cells(table, hash));
            guard
        }
        let (layout, table) = self.cells.parts();
        self.guard = counted(self.guard, layout, table, hash);
    }

    /// Sets a key's cells by `set`, unless the key is new and there is no room for it.
    #[inline(always)]
    fn guarded(&mut self, hash: u64, set: fn(&mut C, u64) -> bool) -> Result<bool> {
        let cells = self.layout().cells_per_key();
        if !self.guard.fits(cells) {
            return self.guarded_near_limit(hash, set);
        }
        let new = set(&mut self.cells, hash);
        self.guard.charge(cells * u64::from(new));
        Ok(new)
    }

    #[cold]
    fn guarded_near_limit(&mut self, hash: u64, set: fn(&mut C, u64) -> bool) -> Result<bool> {
        if self.contains(hash) {
            return Ok(set(&mut self.cells, hash));
        }
        self.guard.admit(&self.cells, self.layout().cells_of(hash))?;
        if !self.guard.is_careful() {
            return self.guarded(hash, set);
        }
        self.count_carefully(hash);
        Ok(set(&mut self.cells, hash))
    }

    /// Hands `blind` as many keys at a time as certainly fit, and then `single` the rest, one by one.
    fn guarded_many(
        &mut self,
        hashes: &dyn Hashes,
        answers: &mut [bool],
        blind: fn(&mut C, &dyn Hashes, &mut [bool]),
        single: fn(&mut C, u64) -> bool,
    ) -> Result<(), BatchError> {
        let mut done = 0;
        while done < hashes.count()
            && let room @ 1.. = self.guard.room(&self.cells)
        {
            let part = Part(hashes, done..done + room.min((hashes.count() - done) as u64) as usize);
            self.guard.charge(part.count() as u64 * self.layout().cells_per_key());
            blind(&mut self.cells, &part, answers.get_mut(part.1.clone()).unwrap_or_default());
            done = part.1.end;
        }
        let (layout, table) = self.cells.parts();
        let (start, bytes) = (table.as_ptr(), table.len());
        batch::try_each(
            &Part(hashes, done..hashes.count()),
            bytes,
            |hash| layout.prefetch(start, hash),
            |index, hash| {
                let new = self.guarded(hash, single).map_err(|cause| cause.after(done + index))?;
                answers.get_mut(done + index).into_iter().for_each(|answer| *answer = new);
                Ok(())
            },
        )
    }

    /// Whether the table is past the point where guarded calls stop.
    pub(crate) fn is_overfull(&self) -> bool {
        self.guard.is_passed(&self.cells)
    }

    /// Adds the keys of a like table, however full that makes this one.
    pub(crate) fn union(&mut self, other: &Self) -> Result<()> {
        self.layout().check_same(other.layout())?;
        self.cells.unite(&other.cells);
        self.guard.forget();
        Ok(())
    }
}

impl<C: Cells> Mergeable for Bloom<C> {
    fn try_merge(&mut self, other: &Self) -> Result<()> {
        self.layout().check_same(other.layout())?;
        self.guard = self.guard.united(&self.cells, &other.cells, &other.guard)?;
        self.cells.unite(&other.cells);
        Ok(())
    }

    fn intersect(&mut self, other: &Self) -> Result<()> {
        self.layout().check_same(other.layout())?;
        self.cells.intersect(&other.cells).map(|()| self.guard.forget())
    }
}

impl<C: Cells> Saved for Bloom<C> {
    fn file_len(&self) -> u64 {
        self.cells.file_len(self.guard.promise())
    }

    fn write(&self, hashing: Hashing, sink: Sink<'_>) -> Result<()> {
        self.cells.write(self.guard.promise(), hashing, sink)
    }
}

impl<C: PartialEq> PartialEq for Bloom<C> {
    fn eq(&self, other: &Self) -> bool {
        self.guard.promise() == other.guard.promise() && self.cells == other.cells
    }
}

impl<C: Cells> Lookup for Bloom<C> {
    #[inline]
    fn contains(&self, hash: u64) -> bool {
        let (layout, table) = self.cells.parts();
        layout.contains(table, hash)
    }

    fn contains_many(&self, hashes: &dyn Hashes, answers: &mut [bool]) {
        let (layout, table) = self.cells.parts();
        layout.contains_many(table, hashes, answers);
    }
}

impl<C: Cells> Table for Bloom<C> {
    fn plan(&self) -> Plan {
        Plan { memory_limit: self.cells.memory_limit(), ..self.layout().plan(self.guard.promise()) }
    }

    fn memory(&self) -> usize {
        self.cells.memory()
    }

    fn estimated_keys(&self) -> f64 {
        self.layout().keys_that_set(count_ones(self.cells.words()))
    }

    fn current_rate(&self) -> f64 {
        self.layout().rate_of(self.cells.words())
    }

    fn clear(&mut self) {
        self.cells.clear();
        self.guard.clear();
    }

    fn room(&mut self) -> u64 {
        self.guard.room(&self.cells)
    }

    #[inline]
    fn try_insert(&mut self, hash: u64) -> Result<()> {
        self.guarded(hash, C::set).map(drop)
    }

    fn try_insert_many(&mut self, hashes: &dyn Hashes) -> Result<(), BatchError> {
        self.guarded_many(hashes, &mut [], |cells, hashes, _| cells.set_many(hashes), C::set)
    }

    #[inline]
    fn insert_if_absent(&mut self, hash: u64) -> Result<bool> {
        self.guarded(hash, C::set_absent)
    }

    fn first_seen(&mut self, hashes: &dyn Hashes, answers: &mut [bool]) -> Result<(), BatchError> {
        self.guarded_many(hashes, answers, C::set_absent_many, C::set_absent)
    }

    fn as_multiset(&self) -> Option<&dyn Multiset> {
        C::multiset(self)
    }

    fn as_multiset_mut(&mut self) -> Option<&mut dyn Multiset> {
        C::multiset_mut(self)
    }
}

impl<C: Cells> fmt::Debug for Bloom<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.plan().fmt(f)
    }
}
