//! The number of distinct lines that a run is expected to have dropped.
//!
//! That is the filter's rate summed over the new lines. Measuring the rate reads the whole table,
//! so it is done only a few times as the table fills, and not at all while the promise rules out a notable sum.

use maybeset::{AnyFilter, hash_floor};

/// A larger expected loss is reported.
pub const NOTABLE: f64 = 0.001;
/// Measurements for each filling of the table.
const SAMPLES: u64 = 8;

/// The running sum.
pub struct Losses {
    sum: f64,
    /// The rate when it was last measured, and the new lines since.
    rate: f64,
    lines: u64,
}

impl Losses {
    pub fn new(filter: &AnyFilter) -> Self {
        Self { sum: 0.0, rate: measure(filter), lines: 0 }
    }

    /// Takes note that `filter` has just found `fresh` lines to be new.
    pub fn count(&mut self, fresh: u64, filter: &AnyFilter) {
        self.lines += fresh;
        if self.lines > filter.plan().map_or(0, |plan| plan.capacity()).max(unbudgeted_keys(filter)) / SAMPLES {
            self.settle(filter);
        }
    }

    pub fn total(mut self, filter: &AnyFilter) -> f64 {
        self.settle(filter);
        self.sum
    }

    fn settle(&mut self, filter: &AnyFilter) {
        // A filter refuses keys before it passes twice its promise.
        let bound = filter.plan().map_or(1.0, |plan| 2.0 * plan.rate()) + hash_floor(unbudgeted_keys(filter));
        if self.lines as f64 * bound < NOTABLE / 10.0 {
            return;
        }
        let (before, now) = (self.rate, measure(filter));
        // A Bloom filter's rate climbs about exponentially, for which the logarithmic mean is exact.
        let mean = if before > 0.0 && now > before { (now - before) / (now / before).ln() } else { now };
        // Dropped lines were never counted as new, so there are this many for each one that was.
        self.sum += self.lines as f64 * mean / (1.0 - mean).max(f64::EPSILON);
        (self.rate, self.lines) = (now, 0);
    }
}

fn measure(filter: &AnyFilter) -> f64 {
    filter.current_rate() + hash_floor(unbudgeted_keys(filter))
}

/// The keys of a filter that counts them. The other kinds have allowed for the floor of the hash.
fn unbudgeted_keys(filter: &AnyFilter) -> u64 {
    if filter.kind().grows() { filter.estimated_keys() as u64 } else { filter.exact_len().unwrap_or(0) }
}
