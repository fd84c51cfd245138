//! The overfill guard, which stops a Bloom table of any kind or format before its rate passes twice
//! the promise.
//!
//! The rate follows from the number of cells that are set, but counting them reads the whole table,
//! and counting what each key sets would slow the kernels. So the guard keeps bounds on that number,
//! and is in one of three states:
//!
//! ```text
//! cells set:  0 ............ roomy ............ | careful | limit | careful | ... over ...
//! ```
//!
//! - **Roomy**: keys go in *blind*, and are charged as if all their cells had been clear. When the
//!   upper bound reaches the limit, the table is recounted, which finds about half of that room again.
//! - **Careful**: near the limit, recounts would come too often, so each change is counted exactly.
//! - **Over**: the lower bound is past the limit, so new keys are refused without a look.
//!
//! Between two recounts come at least [`stretch`] changes, in any mix of calls. That makes the cost
//! of a call constant.

use super::fill::{Fill, count_ones};
use crate::error::{Error, Result};
use crate::raw::first_where;
use crate::sizing::Plan;

/// Chance alone can take a tiny table past twice its rate while it is within its capacity, so it may
/// go on as far as this. A loose promise gets less than eight times, which would pass nearly every key.
fn tiny_ceiling(rate: f64) -> f64 {
    (8.0 * rate).min(2.0 * rate + 0.08)
}

/// Tables beyond either size get no such margin, and need none: chance is too weak there. Judging a
/// key within the margin reads the whole table, so these also bound that work.
const TINY_CELLS: u64 = 1 << 18;
const TINY_CELLS_PER_KEY: u64 = 256;

/// The keys and the rate that a table was built for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Promise {
    pub(crate) capacity: u64,
    pub(crate) rate: f64,
}

/// A table as the guard sees it.
pub(crate) trait Watched {
    /// Its statistics.
    fn fill(&self) -> impl Fill;

    /// One bit for each cell, which is set if the cell is.
    fn words(&self) -> impl Iterator<Item = u64>;
}

/// What is known of how full a table is.
#[derive(Clone, Copy)]
pub(crate) struct Guard {
    promise: Promise,
    /// Worked out by the first guarded call, since many filters never see one.
    limits: Option<Limits>,
    /// Bounds on the cells that are set.
    at_least: u64,
    at_most: u64,
    /// How far `at_most` may rise unchecked. It is 0 unless the guard is roomy.
    fence: u64,
    careful: bool,
    /// A bound on the distinct keys, which lets a tiny table always reach its capacity.
    keys: u64,
}

#[derive(Clone, Copy)]
struct Limits {
    /// The cells that may always be set: those of twice the promised rate.
    usual: u64,
    /// The cells that chance could set within the capacity, if that is more.
    tiny: u64,
}

impl Promise {
    pub(crate) fn of(plan: &Plan) -> Self {
        Self { capacity: plan.capacity, rate: plan.rate }
    }

    /// What a table of this shape promises at `rate`, where nothing records its capacity.
    #[cfg(feature = "foreign")]
    pub(crate) fn at_rate(fill: impl Fill, rate: f64) -> Self {
        Self { capacity: most_keys(fill, rate).unwrap_or(fill.cells()), rate }
    }
}

/// The most keys that keep a table within `rate`, unless no number of them can pass it.
fn most_keys(fill: impl Fill, rate: f64) -> Option<u64> {
    // At 64 keys to the cell, the rate is 1 to the precision of a float.
    first_where(1..=fill.cells() * 64, |keys| fill.rate_at(keys) > rate).map(|too_many| too_many - 1)
}

impl Limits {
    fn at_twice_the_rate(fill: impl Fill, promise: Promise) -> u64 {
        // Blind charges add up to far more than the cells, so "no limit" must be a very large number.
        most_keys(fill, 2.0 * promise.rate).map_or(u64::MAX / 2, |keys| fill.set_by(keys) as u64)
    }

    fn of(fill: impl Fill, promise: Promise) -> Self {
        let usual = Self::at_twice_the_rate(fill, promise);
        // The number of set cells has a deviation under half the root of its mean, so this is seven deviations.
        let expected = fill.set_by(promise.capacity);
        let by_chance = (expected + 3.5 * libm::sqrt(expected)) as u64 + fill.cells_per_key();
        let is_tiny = fill.cells() <= TINY_CELLS && fill.cells_per_key() <= TINY_CELLS_PER_KEY;
        let tiny = if is_tiny { by_chance.max(usual) } else { usual };
        // With room for only a few keys, it matters which cells are set, so the rate itself is always checked.
        Self { usual: if is_tiny && usual < stretch(fill) { 0 } else { usual }, tiny }
    }
}

/// The cells that must be charged between two recounts. A recount then reads 64 bytes or fewer for
/// each cell charged. In small tables it is 64 keys' worth, so that their keys are counted exactly.
fn stretch(fill: impl Fill) -> u64 {
    (fill.cells() / 512).max(64 * fill.cells_per_key())
}

impl Guard {
    /// The guard of an empty table.
    pub(crate) const fn new(promise: Promise) -> Self {
        Self { promise, limits: None, at_least: 0, at_most: 0, fence: 0, careful: false, keys: 0 }
    }

    /// The guard of a table that may hold anything. The first guarded call counts it.
    pub(crate) const fn of_unknown(promise: Promise) -> Self {
        Self { at_most: u64::MAX / 2, keys: u64::MAX, ..Self::new(promise) }
    }

    /// A guard that allows nothing beyond twice the rate, however tiny the table.
    #[cfg(feature = "foreign")]
    pub(crate) fn strict(fill: impl Fill, promise: Promise) -> Self {
        let usual = Limits::at_twice_the_rate(fill, promise);
        Self { limits: Some(Limits { usual, tiny: usual }), ..Self::of_unknown(promise) }
    }

    pub(crate) fn promise(&self) -> Promise {
        self.promise
    }

    /// Whether this many more cells certainly fit, with no need to [`admit`](Self::admit) their key.
    #[inline(always)]
    pub(crate) fn fits(&self, cells: u64) -> bool {
        self.at_most + cells <= self.fence
    }

    /// Whether changes must be counted exactly, and not charged.
    #[inline(always)]
    pub(crate) fn is_careful(&self) -> bool {
        self.careful
    }

    /// Notes that up to this many cells were set. The guard must not be careful.
    #[inline(always)]
    pub(crate) fn charge(&mut self, cells: u64) {
        self.at_most += cells;
    }

    /// Notes that up to this many cells were cleared. The guard must not be careful.
    #[inline(always)]
    pub(crate) fn refund(&mut self, cells: u64) {
        self.at_least = self.at_least.saturating_sub(cells);
    }

    /// Whether a batch of this many keys may be charged or refunded. A careful guard allows it only
    /// if the batch is long enough to pay for the recount that follows.
    pub(crate) fn allows_blind(&mut self, fill: impl Fill, keys: usize) -> bool {
        self.careful &= keys as u64 * fill.cells_per_key() < stretch(fill);
        !self.careful
    }

    /// Notes that one key set exactly this many cells.
    #[inline(always)]
    pub(crate) fn count_set(&mut self, fill: impl Fill, cells: u64) {
        (self.at_least, self.at_most) = (self.at_least + cells, self.at_most + cells);
        self.keys = self.keys.saturating_add((cells > 0).into());
        if self.careful {
            self.choose_state(fill);
        }
    }

    /// Notes that exactly this many cells were cleared. The guard must be careful.
    pub(crate) fn count_cleared(&mut self, fill: impl Fill, cells: u64) {
        self.observe(fill, self.at_most - cells);
    }

    /// Takes in the true number of cells that are set.
    pub(crate) fn observe(&mut self, fill: impl Fill, cells: u64) {
        // Each key that was new set one cell at least.
        self.keys = self.keys.saturating_add(cells.saturating_sub(self.at_least)).min(cells);
        (self.at_least, self.at_most) = (cells, cells);
        self.choose_state(fill);
    }

    /// Notes that the table was emptied.
    pub(crate) fn clear(&mut self) {
        *self = Self { limits: self.limits, ..Self::new(self.promise) };
    }

    /// Notes that the table has changed in some other way.
    pub(crate) fn forget(&mut self) {
        *self = Self { limits: self.limits, ..Self::of_unknown(self.promise) };
    }

    fn limits(&mut self, fill: impl Fill) -> Limits {
        *self.limits.get_or_insert_with(|| Limits::of(fill, self.promise))
    }

    /// The bounds must be equal.
    #[inline(never)]
    fn choose_state(&mut self, fill: impl Fill) {
        let (limits, cells) = (self.limits(fill), self.at_most);
        let roomy = cells + stretch(fill) <= limits.usual;
        self.fence = if roomy { limits.usual } else { 0 };
        self.careful = !roomy && cells <= limits.tiny + stretch(fill);
    }

    /// The cells that are set. It reads the table unless the bounds already say.
    pub(crate) fn recount(&mut self, table: &impl Watched) -> u64 {
        let cells = if self.at_least == self.at_most { self.at_most } else { count_ones(table.words()) };
        self.observe(table.fill(), cells);
        cells
    }

    /// How many keys certainly fit. It recounts the table if that might find room.
    pub(crate) fn room(&mut self, table: &impl Watched) -> u64 {
        let fill = table.fill();
        if !self.fits(fill.cells_per_key()) && !self.careful && self.at_least <= self.limits(fill).tiny {
            self.recount(table);
        }
        self.room_above(fill, self.at_most)
    }

    /// How many keys would certainly fit if at most this many cells were set. It is 0 unless the guard is roomy.
    pub(crate) fn room_above(&self, fill: impl Fill, cells: u64) -> u64 {
        self.fence.saturating_sub(cells) / fill.cells_per_key()
    }

    /// Fails unless the table can take a new key, which has these cells.
    #[cold]
    pub(crate) fn admit(&mut self, table: &impl Watched, key: impl Iterator<Item = u64> + Clone) -> Result<()> {
        if self.room(table) > 0 {
            return Ok(());
        }
        let with_key = || {
            let bits_in =
                |word| key.clone().filter(|cell| cell / 64 == word).fold(0, |bits, cell| bits | 1 << (cell % 64));
            (0..).zip(table.words()).map(move |(word, bits)| bits | bits_in(word))
        };
        let (fill, keys) = (table.fill(), self.keys.saturating_add(1));
        if self.careful {
            self.judge(fill, self.at_most + fill.cells_per_key(), keys, with_key)
        } else {
            Err(self.full())
        }
    }

    /// The guard for the union of two tables of one shape, unless that would be overfull.
    pub(crate) fn united<T: Watched>(mut self, table: &T, other: &T, other_guard: &Self) -> Result<Self> {
        let union = || table.words().zip(other.words()).map(|(ours, theirs)| ours | theirs);
        let (cells, keys) = (count_ones(union()), self.keys_now().saturating_add(other_guard.keys_now()));
        self.judge(table.fill(), cells, keys, union)?;
        (self.at_least, self.keys) = (cells, keys);
        self.observe(table.fill(), cells);
        Ok(self)
    }

    /// Whether the table is already past what the guard allows.
    pub(crate) fn is_passed(mut self, table: &impl Watched) -> bool {
        self.judge(table.fill(), count_ones(table.words()), self.keys_now(), || table.words()).is_err()
    }

    fn keys_now(&self) -> u64 {
        if self.at_least == self.at_most { self.keys } else { u64::MAX }
    }

    /// The one rule: whether a table may have these `words`, which hold at most so many cells and keys.
    fn judge<W>(&mut self, fill: impl Fill, cells: u64, keys: u64, words: impl Fn() -> W) -> Result<()>
    where
        W: Iterator<Item = u64>,
    {
        let (Limits { usual, tiny }, Promise { capacity, rate }) = (self.limits(fill), self.promise);
        let by_chance = || count_ones(words()) <= tiny && fill.rate_of(words()) <= tiny_ceiling(rate);
        if cells <= usual || (tiny > usual && (keys <= capacity || by_chance())) { Ok(()) } else { Err(self.full()) }
    }

    fn full(&self) -> Error {
        Error::Full { capacity: self.promise.capacity }
    }
}

#[cfg(test)]
mod tests {
    use core::cell::Cell;
    use std::vec::Vec;

    use super::super::Layout;
    use super::super::classic::Classic;
    use super::*;
    use crate::key::hash::mix;

    /// Counters, and a count of the times that all of them were read.
    struct Model(Classic, Vec<u32>, Cell<u32>);

    impl Watched for Model {
        fn fill(&self) -> impl Fill {
            self.0
        }

        fn words(&self) -> impl Iterator<Item = u64> {
            self.2.set(self.2.get() + 1);
            self.1.chunks(64).map(|cells| cells.iter().rev().fold(0, |word, &cell| 2 * word + u64::from(cell > 0)))
        }
    }

    /// Guarded inserts, blind ones and removals hold the table at its limit, where recounts would crowd together.
    #[test]
    fn recounts_are_rare_in_any_mix_of_calls() {
        let (layout, k) = (Classic::sized(100_000, 0.01, None).unwrap(), 7);
        let mut table = Model(layout, std::vec![0; layout.cells() as usize], Cell::new(0));
        let (mut guard, mut held, mut set) = (Guard::new(Promise { capacity: 100_000, rate: 0.01 }), Vec::new(), 0);
        let (mut random, mut refusals) = (fastrand::Rng::with_seed(1), 0);
        for step in 0..400_000 {
            let (hash, removes) = match random.u8(..8) {
                0 if !held.is_empty() => (held.swap_remove(random.usize(..held.len())), true),
                1 => (mix(step), false),
                _ if guard.fits(k) || guard.admit(&table, layout.cells_of(mix(step))).is_ok() => {
                    assert!(set + k <= guard.limits(layout).usual);
                    (mix(step), false)
                }
                _ => {
                    assert!(set + k > guard.limits(layout).usual);
                    refusals += 1;
                    continue;
                }
            };
            let mut changed = 0;
            for cell in layout.cells_of(hash) {
                let counter = &mut table.1[cell as usize];
                *counter = if removes { *counter - 1 } else { *counter + 1 };
                changed += u64::from(*counter == u32::from(!removes));
            }
            set = if removes { set - changed } else { set + changed };
            held.extend((!removes).then_some(hash));
            match (guard.is_careful(), removes) {
                (true, true) => guard.count_cleared(layout, changed),
                (true, false) => guard.count_set(layout, changed),
                (false, true) => guard.refund(k),
                (false, false) => guard.charge(k),
            }
            assert!((guard.at_least..=guard.at_most).contains(&set));
        }
        assert!(refusals > 100_000 && table.2.get() < 20, "{refusals} refusals, {} recounts", table.2.get());
    }
}
