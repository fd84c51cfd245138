//! Changing the size of a growing table, and merging two of them.

use super::census::Census;
use super::doubling::Growth;
use super::{BUCKET_BITS, Growing, TOO_LARGE};
use crate::cuckoo::header::Tally;
use crate::cuckoo::{Counts, Cuckoo, Entry, Resize, Scheme};
use crate::error::{Error, FormatError, Result, Setting};
use crate::sizing::{Plan, breaks_rate};
use crate::traits::table::{Allocated, Table};

/// Old entries end up copied into `32 * rate` of the slots, so a rate above this would choke the table.
const BEARABLE_RATE: f64 = 0.02;

impl Resize for Growing {
    type Bytes = Growth;

    #[inline(always)]
    fn room(table: &Cuckoo<Self>) -> u64 {
        table.plan.capacity.saturating_sub(table.counts.entries)
    }

    #[cold]
    #[inline]
    fn grow(table: &mut Cuckoo<Self>) -> Result<()> {
        table.settle();
        // Only a damaged or forged table is this choked, and doubling would copy its entries without end.
        if table.bytes.is_choked {
            return Err(FormatError::Invalid("share of copied entries").into());
        }
        table.begin_doubling()
    }

    #[cold]
    #[inline]
    fn advance(table: &mut Cuckoo<Self>) {
        if let Some(copied) = table.bytes.advance() {
            table.counts.entries += copied;
            table.scheme = Self::of_plan(&table.plan);
        }
    }

    #[inline]
    fn check_like(table: &Cuckoo<Self>, other: &Cuckoo<Self>) -> Result<()> {
        // The width follows from the rate that a filter was made with, which a merge may since have raised.
        let bits = |table: &Cuckoo<Self>| u64::from(table.scheme.packing().value_bits());
        if bits(table) != bits(other) {
            Error::unless_same("rate", Setting::Rate(table.plan.rate), Setting::Rate(other.plan.rate))?;
        }
        Error::unless_same("slot width", bits(table), bits(other))
    }

    #[inline]
    fn grown_to(table: &Cuckoo<Self>, buckets: u64, limits: &Plan) -> Result<Cuckoo<Self>> {
        let mut grown = table.try_clone()?;
        grown.plan = grown.scheme.plan_like(limits);
        while grown.scheme.buckets() < buckets {
            grown.begin_doubling()?;
            grown.settle();
        }
        Ok(grown)
    }

    #[inline]
    fn merged(table: &Cuckoo<Self>, other: &Cuckoo<Self>, allowed: f64) -> Result<Cuckoo<Self>> {
        // In a merge the rates add, and no doubling undoes that, so work out the result first.
        let censuses = [Census::of(table), Census::of(other)];
        let entries = |scheme| censuses.iter().map(|census| census.entries_in(scheme)).sum::<u64>();
        let mut scheme = if table.scheme.buckets() < other.scheme.buckets() { other.scheme } else { table.scheme };
        while entries(scheme) > scheme.capacity()
            && let Some(doubled) = scheme.doubled()
        {
            scheme = doubled;
        }
        let rate = censuses.iter().map(Census::rate).sum::<f64>() + scheme.rate_to_come(entries(scheme));
        if rate > allowed.min(BEARABLE_RATE) {
            return Err(breaks_rate(rate));
        }
        if entries(scheme) > scheme.capacity() {
            return Err(TOO_LARGE);
        }

        let grown = |part| Self::grown_to(part, scheme.buckets(), &table.plan);
        let mut merged = grown(table)?;
        let resized = (other.scheme.buckets() < scheme.buckets()).then(|| grown(other)).transpose()?;
        merged.absorb(resized.as_ref().unwrap_or(other), |entry| entry)?;
        Ok(merged)
    }

    #[inline]
    fn current_rate(table: &Cuckoo<Self>) -> f64 {
        Census::of(table).rate()
    }

    #[inline]
    fn shrink(table: &mut Cuckoo<Self>) -> Result<()> {
        table.settle();
        let tally = Tally::of(table.scheme, &*table.bytes, table.overflow.iter());
        if table.counts.len == 0 && tally.sole_copies == 0 {
            table.clear();
        }
        // A smaller table has more doublings to come, and the promise must still cover them.
        let (census, entries, old) = (Census::of(table), table.counts.entries, table.scheme);
        let allowed = table.plan.rate.min(BEARABLE_RATE);
        let fits = |scheme: &Growing| {
            entries <= scheme.capacity() && census.rate_in(*scheme) + scheme.rate_to_come(entries) <= allowed
        };
        let smaller = (*BUCKET_BITS.start()..old.bucket_bits).map(|bits| Growing { bucket_bits: bits, ..old });
        for scheme in smaller.filter(fits) {
            let mut shrunk = Cuckoo::<Self>::empty(scheme.plan_like(&table.plan))?;
            shrunk.absorb(table, |entry| old.folded(entry, scheme))?;
            // The copies that doubling made of one entry are neighbours, and crowd together if folded too far.
            if shrunk.overflow.len() > table.overflow.len() + entries as usize / 256 {
                continue;
            }
            // They also get their address bits back, and then look like keys of their own.
            let has_surplus = entries > 0 && (table.counts.has_surplus || tally.copies > table.counts.len);
            shrunk.counts = Counts { entries: shrunk.counts.entries, has_surplus, ..table.counts };
            *table = shrunk;
            break;
        }
        Ok(())
    }
}

impl Cuckoo<Growing> {
    /// The most that its rate can come to, however many keys follow.
    #[inline]
    pub(crate) fn final_rate(&self) -> f64 {
        let census = Census::of(self);
        census.rate() + self.scheme.rate_to_come(census.entries_in(self.scheme))
    }

    /// Makes this settled table one of twice the size, or fails and changes nothing.
    #[inline]
    fn begin_doubling(&mut self) -> Result<()> {
        let (from, counts, before) = (self.scheme, self.counts, self.plan);
        let scheme = from.doubled().ok_or(TOO_LARGE)?;
        let plan = scheme.plan_like(&before);
        // The old table keeps its addresses until the new one is whole, and its overflow is copied to be sorted.
        let old_bytes =
            (self.memory() + self.overflow.len() * size_of::<(Entry, u64)>()) as u64 + Growth::overhead(from);
        plan.check_limit(scheme.bytes() + old_bytes)?;
        let spilled = self.overflow.sorted()?;
        self.bytes.begin(from, scheme.bytes())?;

        let overflow = core::mem::take(&mut self.overflow);
        self.scheme = Growing { packing: scheme.packing.slot_by_slot(), ..scheme };
        self.plan = Plan { memory_limit: plan.memory_limit.map(|limit| limit - old_bytes), ..plan };
        self.counts.entries = counts.entries.saturating_sub(spilled.len() as u64);
        let placed = spilled.into_iter().try_for_each(|(entry, copies)| {
            let mut halves = (0..).zip(from.split(entry.value)).filter(|&(_, value)| value != 0);
            halves.try_for_each(|(half, value)| {
                self.place_spilled(Entry { bucket: 2 * entry.bucket + half, value }, copies)
            })
        });
        // The key that has begun this may need the overflow too. Were it refused then, the table would have changed.
        let placed = placed.and_then(|()| match self.overflow.len() {
            0 => Ok(()),
            _ => self.overflow.make_room(self.plan.room_beside()),
        });
        self.plan = plan;
        placed.map_err(|cause| {
            self.bytes.abandon();
            (self.scheme, self.overflow, self.counts, self.plan) = (from, overflow, counts, before);
            plan.blame_limit(cause)
        })
    }
}
