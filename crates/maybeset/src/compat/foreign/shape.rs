//! A table's size, how each format chooses it, and the rate that follows from it.

use core::f64::consts::LN_2;

use super::cells::{BLOCK_BYTES, DCSO_MULTIPLIER, LANES};
use crate::bloom::fill::{Fill, rate_of_blocks, rate_of_scattered};
use crate::compat::Format;
use crate::error::{Error, Result};

const BLOCK_BITS: u64 = BLOCK_BYTES as u64 * 8;
/// What a 32-bit signed position reaches.
const NARROW_BITS: u64 = 1 << 31;
/// In a larger table, chance fills every residue alike.
const SMALL_DCSO_BITS: u64 = 1 << 16;
pub(super) const MAX_DCSO_BITS: u64 = 1 << 48;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Shape {
    pub format: Format,
    pub bits: u64,
    pub hashes: u32,
}

/// The textbook's `m`, rounded down as Guava, Spark and DCSO all do.
pub(super) fn textbook_bits(keys: u64, rate: f64) -> u64 {
    (-(keys as f64) * libm::log(rate) / (LN_2 * LN_2)) as u64
}

impl Shape {
    pub(super) fn split_block(bytes: u64) -> Self {
        Self { format: Format::Parquet, bits: bytes * 8, hashes: LANES }
    }

    /// The shape that a format's own writer gives to a filter of `keys` keys at `rate`.
    pub(super) fn sized(format: Format, keys: u64, rate: f64) -> Result<Self> {
        let bits = textbook_bits(keys, rate).max(1);
        let hashes = match format {
            Format::Guava | Format::Guava32 => libm::round(-libm::log(rate) / LN_2),
            Format::Dcso => libm::ceil(LN_2 * bits as f64 / keys as f64),
            Format::Spark | Format::SparkV1 => libm::round(bits as f64 / keys as f64 * LN_2),
            Format::Parquet => {
                // Parquet's writers use powers of two, but their formula can pick one that misses the rate.
                let mut shapes = (5..31).map(|power| Self::split_block(1 << power));
                let limit = "1 GiB in Parquet's format, which has no rate under 1e-12";
                return shapes.find(|shape| shape.rate_at(keys) <= rate).ok_or(Error::TooLarge { limit });
            }
        };
        let shape = Self { format, bits, hashes: (hashes as u32).max(1) };
        let (most, limit) = match format {
            Format::Dcso => (MAX_DCSO_BITS, "2^48 bits"),
            Format::Guava32 | Format::SparkV1 => {
                (NARROW_BITS, "2^31 bits, all that this format's 32-bit positions reach")
            }
            Format::Guava | Format::Spark | Format::Parquet => {
                (64 * i32::MAX as u64, "2^31 - 1 words of 64 bits in this format")
            }
        };
        if bits > most {
            return Err(Error::TooLarge { limit });
        }
        if matches!(format, Format::Guava | Format::Guava32) && shape.hashes > u8::MAX.into() {
            return Err(Error::TooLarge { limit: "255 hashes per key in Guava's format" });
        }
        Ok(if format == Format::Dcso { shape } else { Self { bits: shape.bytes() * 8, ..shape } })
    }

    /// Whether positions come from 32-bit arithmetic.
    #[inline(always)]
    pub(super) fn is_narrow(self) -> bool {
        matches!(self.format, Format::Guava32 | Format::SparkV1)
    }

    /// The bytes in the table, which are whole words.
    #[inline(always)]
    pub(super) fn bytes(self) -> u64 {
        self.bits.div_ceil(64) * 8
    }

    /// The rate of a DCSO table. Its positions come from multiplying modulo 2^64, so where a power of
    /// two divides the size, a key's first position fixes the residues of all the others. The bits of one
    /// residue can then be full while the table as a whole is not.
    fn rate_by_residues(self, words: impl Iterator<Item = u64>) -> f64 {
        let (modulus, mut set) = (1 << self.bits.trailing_zeros().min(6), [0u64; 64]);
        for word in words {
            (0..64).for_each(|bit| set[bit % modulus] += word >> bit & 1);
        }
        let share =
            |residue: u64| (set[residue as usize % modulus] as f64 / (self.bits / modulus as u64) as f64).min(1.0);
        let residues =
            |first| core::iter::successors(Some(first), |term: &u64| Some(term.wrapping_mul(DCSO_MULTIPLIER)));
        let passing = |first| residues(first).take(self.hashes as usize).map(share).product::<f64>();
        (0..modulus as u64).map(passing).sum::<f64>() / modulus as f64
    }

    /// The most keys that a Guava or Spark filter can have been built for. Both round `m ln 2 / n` to
    /// get `k`, so `k` bounds `n`, except where it is 1, their floor.
    pub(super) fn implied_capacity(self) -> Option<u64> {
        let implies = self.hashes > 1 && !matches!(self.format, Format::Parquet | Format::Dcso);
        implies.then(|| libm::ceil(self.bits as f64 * LN_2 / (f64::from(self.hashes) - 0.5)) as u64)
    }
}

impl Fill for Shape {
    fn cells(self) -> u64 {
        if self.is_narrow() { self.bits.min(NARROW_BITS) } else { self.bits }
    }

    #[inline(always)]
    fn cells_per_key(self) -> u64 {
        self.hashes.into()
    }

    fn ln_clear_per_key(self) -> f64 {
        if self.format == Format::Parquet {
            libm::log1p(-f64::from(LANES) / self.cells() as f64)
        } else {
            f64::from(self.hashes) * libm::log1p(-1.0 / self.cells() as f64)
        }
    }

    fn rate_of(self, words: impl Iterator<Item = u64>) -> f64 {
        match self.format {
            Format::Parquet => rate_of_blocks(32, words, self.bits / BLOCK_BITS),
            Format::Dcso if self.bits <= SMALL_DCSO_BITS => self.rate_by_residues(words),
            Format::Dcso | Format::Guava | Format::Guava32 | Format::Spark | Format::SparkV1 => {
                rate_of_scattered(self, words)
            }
        }
    }

    fn rate_at(self, keys: u64) -> f64 {
        if self.format != Format::Parquet {
            return libm::pow(self.set_by(keys) / self.cells() as f64, self.hashes.into());
        }
        // Inclusion and exclusion over the lanes in which a stranger's bit is still clear. The terms
        // nearly cancel, so the sum starts from a bound on their rounding errors.
        let blocks = (self.bits / BLOCK_BITS) as f64;
        let (mut rate, mut ways, mut spared) = (1e-13, 1.0, 1.0);
        for lanes in 0..=LANES {
            rate += ways * libm::exp(keys as f64 * libm::log1p((spared - 1.0) / blocks));
            ways *= -f64::from(LANES - lanes) / f64::from(lanes + 1);
            spared *= 31.0 / 32.0;
        }
        rate.min(1.0)
    }
}
