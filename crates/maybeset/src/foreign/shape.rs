//! A table's size, how each format chooses it, and the rate that follows from it.

use core::f64::consts::LN_2;

use super::cells::{BLOCK_BYTES, LANES};
use crate::kinds::bloom::fill::{Fill, rate_of_blocks, rate_of_scattered};
use crate::{Error, Kind, Result};

const BLOCK_BITS: u64 = BLOCK_BYTES as u64 * 8;
/// What a 32-bit signed position reaches.
const NARROW_BITS: u64 = 1 << 31;
pub(super) const MAX_DCSO_BITS: u64 = 1 << 48;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Shape {
    pub kind: Kind,
    pub bits: u64,
    pub hashes: u32,
}

/// The textbook's `m`, rounded down as Guava, Spark and DCSO all do.
pub(super) fn textbook_bits(keys: u64, rate: f64) -> u64 {
    (-(keys as f64) * libm::log(rate) / (LN_2 * LN_2)) as u64
}

impl Shape {
    pub(super) fn split_block(bytes: u64) -> Self {
        Self { kind: Kind::Parquet, bits: bytes * 8, hashes: LANES }
    }

    /// The shape that a format's own writer gives to a filter of `keys` keys at `rate`.
    pub(super) fn sized(kind: Kind, keys: u64, rate: f64) -> Result<Self> {
        if kind == Kind::Parquet {
            // Parquet's writers use powers of two, but their formula can pick one that misses the rate.
            let mut shapes = (5..31).map(|power| Self::split_block(1 << power));
            let limit = "1 GiB in Parquet's format, which has no rate under 1e-12";
            return shapes.find(|shape| shape.rate_at(keys) <= rate).ok_or(Error::TooLarge { limit });
        }
        let bits = textbook_bits(keys, rate).max(1);
        let hashes = match kind {
            Kind::Guava | Kind::Guava32 => libm::round(-libm::log(rate) / LN_2),
            Kind::Dcso => libm::ceil(LN_2 * bits as f64 / keys as f64),
            _ => libm::round(bits as f64 / keys as f64 * LN_2),
        };
        let shape = Self { kind, bits, hashes: (hashes as u32).max(1) };
        let (most, limit) = match kind {
            Kind::Dcso => (MAX_DCSO_BITS, "2^48 bits"),
            _ if shape.is_narrow() => (NARROW_BITS, "2^31 bits, all that this format's 32-bit positions reach"),
            _ => (64 * i32::MAX as u64, "2^31 - 1 words of 64 bits in this format"),
        };
        if bits > most {
            return Err(Error::TooLarge { limit });
        }
        if matches!(kind, Kind::Guava | Kind::Guava32) && shape.hashes > u8::MAX.into() {
            return Err(Error::TooLarge { limit: "255 hashes per key in Guava's format" });
        }
        Ok(if kind == Kind::Dcso { shape } else { Self { bits: shape.bytes() * 8, ..shape } })
    }

    /// Whether positions come from 32-bit arithmetic.
    #[inline(always)]
    pub(super) fn is_narrow(self) -> bool {
        matches!(self.kind, Kind::Guava32 | Kind::SparkV1)
    }

    /// The bytes in the table, which are whole words.
    #[inline(always)]
    pub(super) fn bytes(self) -> u64 {
        self.bits.div_ceil(64) * 8
    }

    /// The most keys that a Guava or Spark filter can have been built for. Both round `m ln 2 / n` to
    /// get `k`, so `k` bounds `n`, except where it is 1, their floor.
    pub(super) fn implied_capacity(self) -> Option<u64> {
        let implies = self.hashes > 1 && !matches!(self.kind, Kind::Parquet | Kind::Dcso);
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
        match self.kind {
            Kind::Parquet => libm::log1p(-f64::from(LANES) / self.cells() as f64),
            _ => f64::from(self.hashes) * libm::log1p(-1.0 / self.cells() as f64),
        }
    }

    fn rate_of(self, words: impl Iterator<Item = u64>) -> f64 {
        match self.kind {
            Kind::Parquet => rate_of_blocks::<32>(words, self.bits / BLOCK_BITS),
            _ => rate_of_scattered(self, words),
        }
    }

    fn rate_at(self, keys: u64) -> f64 {
        if self.kind != Kind::Parquet {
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
