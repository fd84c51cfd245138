//! The lengths of a growing table's entries, from which its rate follows at any size.

use super::Growing;
use crate::cuckoo::query::each_bucket;
use crate::cuckoo::{Cuckoo, SLOTS, Scheme};

/// How many of a table's entries have lost each number of address bits.
pub(super) struct Census {
    scheme: Growing,
    by_lost_bits: [u64; 65],
}

impl Census {
    #[inline]
    pub(super) fn of(table: &Cuckoo<Growing>) -> Self {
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

    pub(super) fn rate(&self) -> f64 {
        self.rate_in(self.scheme)
    }

    /// The rate of these entries in a table as small or smaller, where each regains a bit for every halving.
    pub(super) fn rate_in(&self, scheme: Growing) -> f64 {
        let halvings = self.scheme.bucket_bits - scheme.bucket_bits;
        self.counts().map(|(lost, count)| count as f64 * scheme.weight(lost.saturating_sub(halvings))).sum()
    }

    /// The entries that these become in a table as large or larger.
    pub(super) fn entries_in(&self, scheme: Growing) -> u64 {
        let doublings = (scheme.buckets() / self.scheme.buckets()).ilog2();
        self.counts().map(|(lost, count)| count << (lost + doublings).saturating_sub(scheme.stored_bits())).sum()
    }
}
