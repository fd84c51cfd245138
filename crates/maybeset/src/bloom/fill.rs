//! How a Bloom table fills, and what its fill says about its keys and its rate.

use crate::raw::simd::dispatch;

/// The statistics of a table in which each key sets a few cells.
///
/// A table is read as `words`: one bit for each cell, which is set if the cell is.
pub trait Fill: Copy {
    /// The cells that keys can reach: the textbook's `m`.
    fn cells(self) -> u64;

    /// The cells that a key sets: the textbook's `k`.
    fn cells_per_key(self) -> u64;

    /// The logarithm of the chance that one key leaves a given cell clear.
    fn ln_clear_per_key(self) -> f64;

    /// The rate to expect once the table holds this many distinct keys.
    fn rate_at(self, keys: u64) -> f64;

    /// The rate of the table that has these words.
    fn rate_of(self, words: impl Iterator<Item = u64>) -> f64;

    /// The cells that this many distinct keys can be expected to set.
    fn set_by(self, keys: u64) -> f64 {
        -(self.cells() as f64) * libm::expm1(keys as f64 * self.ln_clear_per_key())
    }

    /// The number of distinct keys that would set this many cells. Infinite if that is all of them.
    fn keys_that_set(self, cells: u64) -> f64 {
        match cells {
            0 => 0.0,
            set if set >= self.cells() => f64::INFINITY,
            set => libm::log1p(-(set as f64) / self.cells() as f64) / self.ln_clear_per_key(),
        }
    }
}

/// The bits that are set in all these words.
pub(crate) fn count_ones(words: impl Iterator<Item = u64>) -> u64 {
    dispatch!(|_| sum_ones(words))
}

#[inline(always)]
fn sum_ones(words: impl Iterator<Item = u64>) -> u64 {
    words.fold(
        0,
        #[inline(always)]
        |count, word| count + u64::from(word.count_ones()),
    )
}

/// The chance that a stranger passes when its `k` cells can lie anywhere.
pub(crate) fn rate_of_scattered(fill: impl Fill, words: impl Iterator<Item = u64>) -> f64 {
    let share = count_ones(words).min(fill.cells()) as f64 / fill.cells() as f64;
    libm::pow(share, fill.cells_per_key() as f64)
}

/// The chance that one probe passes, where it picks a block of eight lanes and tests one bit in each.
/// A lane has `lane_bits`, which is 32 or 64.
#[inline(always)]
pub(crate) fn rate_of_blocks(lane_bits: u32, mut words: impl Iterator<Item = u64>, blocks: u64) -> f64 {
    let mut passing = 0.0;
    for _ in 0..blocks {
        // The ways to pick a set bit in every lane: 64^8 at most, which a float holds exactly.
        let mut ways = 1;
        for word in words.by_ref().take(lane_bits as usize / 8) {
            let (low, high) = ((word as u32).count_ones(), ((word >> 32) as u32).count_ones());
            ways *= u64::from(if lane_bits == 64 { low + high } else { low * high });
        }
        passing += ways as f64;
    }
    passing / power(lane_bits.into(), 8) / blocks as f64
}

/// `base` to the power `exponent`, by plain multiplication, so that every CPU sizes filters alike.
pub(crate) const fn power(base: f64, exponent: u32) -> f64 {
    let (mut result, mut left) = (1.0, exponent);
    while left > 0 {
        result *= base;
        left -= 1;
    }
    result
}
