//! Decimal numbers, which are one key whatever their scale.

use super::KeyHasher;

/// The number that gives 1 when multiplied by 5, modulo 2^128.
const ONE_FIFTH: u128 = 0xCCCC_CCCC_CCCC_CCCC_CCCC_CCCC_CCCC_CCCD;

/// A decimal number of up to 38 significant digits. Its value alone is the key, so 1.5 is 1.50.
///
/// With the `decimal` feature, it is parsed from text such as `-1.50` or `15e-1`.
///
/// ```
/// use maybeset::{BloomFilter, Decimal};
///
/// let prices = BloomFilter::<Decimal>::from_keys([Decimal::new(15, 1)], 1e-6)?;
/// assert!(prices.contains(&Decimal::new(1500, 3)));
/// # Ok::<(), maybeset::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Eq)]
pub struct Decimal {
    coefficient: i128,
    scale: i32,
}

impl Decimal {
    /// The number `coefficient / 10^scale`.
    #[inline]
    pub const fn new(coefficient: i128, scale: i32) -> Self {
        Self { coefficient, scale }
    }

    /// The number times `10^scale`, unless that is not whole or is too large.
    pub(crate) fn at_scale(self, scale: i32) -> Option<i128> {
        let factor = 10i128.checked_pow(scale.abs_diff(self.scale));
        match self.coefficient {
            0 => Some(0),
            coefficient if scale >= self.scale => coefficient.checked_mul(factor?),
            coefficient => (coefficient % factor? == 0).then_some(coefficient / factor?),
        }
    }
}

impl PartialEq for Decimal {
    fn eq(&self, other: &Self) -> bool {
        let scale = self.scale.max(other.scale);
        self.at_scale(scale) == other.at_scale(scale)
    }
}

impl KeyHasher {
    /// Hashes a decimal by its value.
    ///
    /// Stripping the coefficient's zeros would take a division for each. But the value is also an odd number, times a
    /// power of five, times a power of two. Modulo 2^128 a division by five is a multiplication, so the first two
    /// make one word, which is the same at every scale. That word and the power of two are hashed.
    #[inline]
    pub(crate) fn decimal(self, Decimal { coefficient, scale }: Decimal) -> u64 {
        let mut bytes = [0; 24];
        if coefficient != 0 {
            let zeros = coefficient.trailing_zeros();
            let fives = if scale < 0 { 5 } else { ONE_FIFTH }.wrapping_pow(scale.unsigned_abs());
            let odd = (coefficient >> zeros).cast_unsigned().wrapping_mul(fives);
            bytes[..16].copy_from_slice(&odd.to_le_bytes());
            bytes[16..].copy_from_slice(&(i64::from(zeros) - i64::from(scale)).to_le_bytes());
        }
        self.bytes(&bytes)
    }
}

#[cfg(feature = "decimal")]
impl core::str::FromStr for Decimal {
    type Err = crate::error::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        super::parse::decimal(text.as_bytes())?.ok_or(super::parse::TOO_MANY_DIGITS)
    }
}
