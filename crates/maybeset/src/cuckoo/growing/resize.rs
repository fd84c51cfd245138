//! Doubling a growing table, and merging two of them.

use super::{Growing, TOO_LARGE};
use crate::cuckoo::codec::{Writer, with_codec};
use crate::cuckoo::query::each_bucket;
use crate::cuckoo::{Counts, Cuckoo, Entry, Resize, SLOTS, Scheme};
use crate::error::{Error, FormatError, Result, Setting};
use crate::raw::Buffer;
use crate::raw::overflow::Overflow;
use crate::raw::simd::dispatch;
use crate::sizing::Plan;
use crate::traits::table::Table;

/// Old entries end up copied into `32 * rate` of the slots, so a rate above this would choke the table.
const BEARABLE_RATE: f64 = 0.02;

impl Resize for Growing {
    #[inline(always)]
    fn room(table: &Cuckoo<Self>) -> u64 {
        table.plan.capacity.saturating_sub(table.counts.entries)
    }

    #[cold]
    #[inline]
    fn grow(table: &mut Cuckoo<Self>) -> Result<()> {
        let doubled = table.doubled(table.plan)?;
        // Only a damaged or forged table is this choked, and doubling would copy its entries without end.
        // No real one has void entries in three slots of every four.
        if Self::room(&doubled) == 0 && Census::of(&doubled).void() > 3 * doubled.scheme.buckets() {
            return Err(FormatError::Invalid("share of copied entries").into());
        }
        *table = doubled;
        Ok(())
    }

    #[inline]
    fn merged(table: &Cuckoo<Self>, other: &Cuckoo<Self>) -> Result<Cuckoo<Self>> {
        let bits = |table: &Cuckoo<Self>| u64::from(table.scheme.packing().value_bits());
        Error::unless_same("rate", Setting::Rate(table.plan.rate), Setting::Rate(other.plan.rate))?;
        Error::unless_same("slot width", bits(table), bits(other))?;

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
        if rate > table.plan.rate.min(BEARABLE_RATE) {
            return Err(Error::MergeBreaksRate { rate });
        }
        if entries(scheme) > scheme.capacity() {
            return Err(TOO_LARGE);
        }

        let mut merged = table.grown_to(scheme, table.plan)?.map_or_else(|| table.try_clone(), Ok)?;
        merged.absorb(other.grown_to(scheme, table.plan)?.as_ref().unwrap_or(other))?;
        Ok(merged)
    }

    #[inline]
    fn current_rate(table: &Cuckoo<Self>) -> f64 {
        Census::of(table).rate()
    }
}

impl Cuckoo<Growing> {
    /// This table at twice the size, within the limits of `plan`.
    #[inline]
    fn doubled(&self, plan: Plan) -> Result<Self> {
        let (old, scheme) = (self.scheme, self.scheme.doubled().ok_or(TOO_LARGE)?);
        let plan = Plan {
            eviction_limit: plan.eviction_limit,
            memory_limit: plan.memory_limit,
            ..scheme.plan(scheme.capacity(), plan.rate)
        };
        // The old table lives until the new one is whole, and its overflow is copied to be sorted.
        let old_bytes = (self.memory() + self.overflow.len() * size_of::<(Entry, u64)>()) as u64;
        plan.check_limit(scheme.bytes() + old_bytes)?;
        let meanwhile = Plan { memory_limit: plan.memory_limit.map(|limit| limit - old_bytes), ..plan };
        let mut bytes = Buffer::zeroed(scheme.bytes())?;
        let (mut writer, mut entries, table) = (Writer::new(&mut bytes), 0, &*self.bytes);
        // An entry keeps its slot number, so the pass needs no branch and cannot run out of room.
        with_codec!(Growing, old.packing(), |codec| dispatch!(|_| for bucket in 0..old.buckets() {
            let mut halves = [[0; SLOTS]; 2];
            for (slot, value) in codec.values(codec.read(table, bucket)).into_iter().enumerate() {
                [halves[0][slot], halves[1][slot]] = old.split(value);
                entries += u64::from(halves[0][slot] != 0) + u64::from(halves[1][slot] != 0);
            }
            writer.push(codec, halves[0]);
            writer.push(codec, halves[1]);
        }));
        let counts = Counts { entries, ..self.counts };
        let mut doubled = Self { scheme, bytes, overflow: Overflow::default(), counts, plan: meanwhile };
        for (entry, copies) in self.overflow.sorted()? {
            for (half, value) in (0..).zip(old.split(entry.value)).filter(|&(_, value)| value != 0) {
                let placed = doubled.place_spilled(Entry { bucket: 2 * entry.bucket + half, value }, copies);
                placed.map_err(|cause| plan.blame_limit(cause))?;
            }
        }
        Ok(Self { plan, ..doubled })
    }

    /// This table at the size of `scheme`, unless it has that size already.
    #[inline]
    fn grown_to(&self, scheme: Growing, plan: Plan) -> Result<Option<Self>> {
        let mut grown: Option<Self> = None;
        while grown.as_ref().unwrap_or(self).scheme != scheme {
            grown = Some(grown.as_ref().unwrap_or(self).doubled(plan)?);
        }
        Ok(grown)
    }
}

/// How many of a table's entries have lost each number of address bits.
struct Census {
    scheme: Growing,
    by_lost_bits: [u64; 65],
}

impl Census {
    #[inline]
    fn of(table: &Cuckoo<Growing>) -> Self {
        // One tally per slot, so that equal neighbours do not wait on each other. Empty slots land in 64.
        let mut tallies = [[0; 65]; SLOTS];
        each_bucket(table.scheme, &table.bytes, |_, values| {
            tallies.iter_mut().zip(values).for_each(|(tally, value)| tally[value.trailing_zeros() as usize] += 1);
        });
        table.overflow.iter().for_each(|(entry, _)| tallies[0][entry.value.trailing_zeros() as usize] += 1);
        Self {
            scheme: table.scheme,
            by_lost_bits: core::array::from_fn(|lost| tallies.iter().map(|tally| tally[lost]).sum()),
        }
    }

    fn counts(&self) -> impl Iterator<Item = (u32, u64)> {
        (0..=self.scheme.stored_bits()).zip(self.by_lost_bits)
    }

    /// The entries that have no address bits left.
    fn void(&self) -> u64 {
        self.by_lost_bits[self.scheme.stored_bits() as usize..64].iter().sum()
    }

    fn rate(&self) -> f64 {
        self.counts().map(|(lost, count)| count as f64 * self.scheme.weight(lost)).sum()
    }

    /// The entries that these become in a table as large or larger.
    fn entries_in(&self, scheme: Growing) -> u64 {
        let doublings = (scheme.buckets() / self.scheme.buckets()).ilog2();
        self.counts().map(|(lost, count)| count << (lost + doublings).saturating_sub(scheme.stored_bits())).sum()
    }
}
