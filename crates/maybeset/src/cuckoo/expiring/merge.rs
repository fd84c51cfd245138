//! The union of two expiring filters, in which each key has the later of its two times.
//!
//! An entry means nothing in a table of another size or width. So a generation goes into those of its own
//! shape, and if there are none, it is kept whole until it expires.

use super::generation::Generation;
use super::table::Expiring;
use super::{STAMPS, Stamped, stamp_of, stamps_of};
use crate::cuckoo::query::each_bucket;
use crate::cuckoo::{Entry, Scheme};
use crate::error::{Error, Result, Setting};
use crate::sizing::{Plan, breaks_rate};
use crate::traits::table::{Mergeable, Table, check_raise};

/// A merge must leave some of the promise for the generations to come.
const MARGIN: f64 = 1.125;

impl Mergeable for Expiring {
    #[inline]
    fn try_merge(&mut self, other: &Self) -> Result<()> {
        self.try_merge_at(other, self.plan.rate)
    }

    #[inline]
    fn try_merge_at(&mut self, other: &Self, rate: f64) -> Result<()> {
        check_raise(&self.plan, rate)?;
        let window = |table: &Self| Setting::Time(table.plan.window().unwrap_or_default());
        Error::unless_same("window", window(self), window(other))?;
        // It is built aside, so that a failure halfway changes nothing.
        let mut merged = self.try_clone()?;
        let plan = Stamped::first_plan(self.plan.capacity, rate, self.plan.window)?;
        merged.plan = Plan { memory_limit: self.plan.memory_limit, ..plan };
        other.clock.into_iter().for_each(|clock| merged.advance(clock));
        let before = merged.generations.len();
        other.generations.iter().try_for_each(|generation| merged.absorb(generation))?;
        let needed = merged.committed_rate() * MARGIN;
        if merged.generations.len() > before && needed > rate {
            return Err(breaks_rate(needed));
        }
        // Our own last generation goes on taking the inserts.
        if before > 0 {
            merged.generations[before - 1..].rotate_left(1);
        }
        *self = merged;
        Ok(())
    }
}

impl Expiring {
    #[inline]
    fn absorb(&mut self, theirs: &Generation) -> Result<()> {
        let (ledger, now) = (&theirs.ledger, self.slice);
        let scheme = ledger.scheme_during(now);
        if ledger.live_entries(now) == 0 {
            return Ok(());
        }
        if !self.generations.iter().any(|ours| is_like(ours, scheme)) {
            return self.admit(scheme).and_then(|()| theirs.try_clone()).map(|copy| self.generations.push(copy));
        }
        let mut outcome = Ok(());
        each_bucket(scheme, &*theirs.bytes, |bucket, values| {
            for value in values.into_iter().filter(|&value| scheme.is_live(value)) {
                let age = (stamp_of(ledger.newest) + STAMPS - (value & STAMPS)) % STAMPS;
                if outcome.is_ok() {
                    outcome =
                        self.adopt(scheme, Entry { bucket, value: value & !STAMPS }, ledger.newest.saturating_sub(age));
                }
            }
        });
        outcome
    }

    /// Makes sure that an entry of this scheme lives as long as one from `slice`.
    #[inline]
    fn adopt(&mut self, scheme: Stamped, entry: Entry, slice: u64) -> Result<()> {
        let now = self.slice;
        let has_it = |ours: &Generation| {
            let as_late = Stamped { live: stamps_of(slice, ours.ledger.newest), ..scheme };
            is_like(ours, scheme) && as_late.query(&ours.bytes).holds_entry(entry)
        };
        let takes_it = |ours: &mut Generation| {
            if ours.ledger.newest != now {
                ours.open(now);
            }
            ours.adopt(entry, slice)
        };
        if self.generations.iter().any(has_it) {
            return Ok(());
        }
        while !self.generations.iter_mut().rev().filter(|ours| is_like(ours, scheme)).any(takes_it) {
            self.admit(scheme)?;
            self.generations.push(Generation::empty(scheme, now)?);
        }
        Ok(())
    }
}

fn is_like(generation: &Generation, scheme: Stamped) -> bool {
    let ours = generation.ledger.scheme;
    (ours.buckets(), ours.packing()) == (scheme.buckets(), scheme.packing())
}
