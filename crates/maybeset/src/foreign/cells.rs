//! Which bits of a table a hash has. Tables stay in the byte order of their files.

use super::hash::Hash;
use super::shape::Shape;
use crate::Kind;
use crate::key::hash::reduce;
use crate::simd::prefetch;

/// The 32-bit words in a Parquet block, each of which has one bit of a key.
pub(super) const LANES: u32 = 8;
pub(super) const BLOCK_BYTES: usize = 32;

pub(super) trait Cells: Copy {
    /// The words of a hash that it uses.
    const WORDS: usize;

    /// Asks for the cache lines of a key.
    fn prefetch(self, table: *const u8, hash: Hash);

    /// Whether all the key's bits are set.
    fn test(self, table: &[u8], hash: Hash) -> bool;

    /// Sets the key's bits, and counts those that were clear.
    fn set(self, table: &mut [u8], hash: Hash) -> u32;
}

/// Evaluates `$body` with the [`Cells`] of a table.
macro_rules! with_cells {
    ($table:expr, $cells:ident => $body:expr) => {
        match $table.header.shape.kind {
            Kind::Parquet => {
                let $cells = $crate::foreign::cells::SplitBlock::new($table.header.shape);
                $body
            }
            Kind::Dcso => {
                let $cells = $crate::foreign::cells::Spread::<true>::new($table.header.shape, $table.modulus);
                $body
            }
            _ => {
                let $cells = $crate::foreign::cells::Spread::<false>::new($table.header.shape, $table.modulus);
                $body
            }
        }
    };
}
pub(super) use with_cells;

/// Parquet: one bit in each lane of one block.
#[derive(Clone, Copy)]
pub(super) struct SplitBlock {
    blocks: u64,
}

impl SplitBlock {
    #[inline(always)]
    pub(super) fn new(shape: Shape) -> Self {
        Self { blocks: shape.bytes() / BLOCK_BYTES as u64 }
    }

    #[inline(always)]
    fn block(self, hash: u64) -> usize {
        (((hash >> 32) * self.blocks) >> 32) as usize
    }

    #[inline(always)]
    fn mask(hash: u64) -> [u64; 4] {
        let mut lanes: [u32; 8] =
            [0x47B6137B, 0x44974D91, 0x8824AD5B, 0xA2B7289D, 0x705495C7, 0x2DF1424B, 0x9EFC4947, 0x5C6BFB31];
        for lane in &mut lanes {
            *lane = (1u32 << ((hash as u32).wrapping_mul(*lane) >> 27)).to_le();
        }
        bytemuck::cast(lanes)
    }
}

impl Cells for SplitBlock {
    const WORDS: usize = 1;

    #[inline(always)]
    fn prefetch(self, table: *const u8, [hash, _]: Hash) {
        // After a file's header, a block can lie across two lines.
        let block = table.wrapping_add(self.block(hash) * BLOCK_BYTES);
        prefetch(block);
        prefetch(block.wrapping_add(BLOCK_BYTES - 1));
    }

    #[inline(always)]
    fn test(self, table: &[u8], [hash, _]: Hash) -> bool {
        let block: [u64; 4] = bytemuck::cast(table.as_chunks::<BLOCK_BYTES>().0[self.block(hash)]);
        block.into_iter().zip(Self::mask(hash)).fold(0, |missing, (word, mask)| missing | mask & !word) == 0
    }

    #[inline(always)]
    fn set(self, table: &mut [u8], [hash, _]: Hash) -> u32 {
        let bytes = &mut table.as_chunks_mut::<BLOCK_BYTES>().0[self.block(hash)];
        let (mut block, mut new): ([u64; 4], _) = (bytemuck::cast(*bytes), 0);
        for (word, mask) in block.iter_mut().zip(Self::mask(hash)) {
            new += (mask & !*word).count_ones();
            *word |= mask;
        }
        *bytes = bytemuck::cast(block);
        new
    }
}

/// Remainders by a fixed divisor, from two multiplications (Barrett's reduction).
#[derive(Clone, Copy)]
pub(super) struct Modulus {
    divisor: u64,
    reciprocal: u64,
}

impl Modulus {
    pub(super) const fn new(divisor: u64) -> Self {
        Self { divisor, reciprocal: u64::MAX / divisor }
    }

    #[inline(always)]
    fn of(self, value: u64) -> u64 {
        // The quotient is exact or one short.
        let rest = value - reduce(value, self.reciprocal) * self.divisor;
        rest.min(rest.wrapping_sub(self.divisor))
    }
}

/// Bits anywhere in the table, at a sequence modulo its size: geometric for DCSO, arithmetic for Guava and Spark.
#[derive(Clone, Copy)]
pub(super) struct Spread<const GEOMETRIC: bool> {
    bits: Modulus,
    hashes: u32,
    /// What a negative term is XORed with: its sign bit alone, or all ones.
    negative: u64,
    /// 32 where terms are 32-bit numbers in the top half of a word.
    shift: u32,
}

impl<const GEOMETRIC: bool> Spread<GEOMETRIC> {
    #[inline(always)]
    pub(super) fn new(shape: Shape, bits: Modulus) -> Self {
        let negative = if shape.kind == Kind::Guava { 1 << 63 } else { u64::MAX };
        Self { bits, hashes: shape.hashes, negative, shift: if shape.is_narrow() { 32 } else { 0 } }
    }

    /// Steps to a key's next bit, and gives its byte and its place in that byte.
    #[inline(always)]
    fn next(self, [term, step]: &mut Hash) -> (usize, u32) {
        let position = if GEOMETRIC {
            let modulo_prime = |value: u64| value.min(value.wrapping_sub(59u64.wrapping_neg()));
            *term = modulo_prime(modulo_prime(*term).wrapping_mul(1469u64.wrapping_neg()));
            self.bits.of(*term)
        } else {
            let value = *term ^ ((term.cast_signed() >> 63).cast_unsigned() & self.negative);
            *term = term.wrapping_add(*step);
            // Java writes its words big-endian.
            self.bits.of(value >> self.shift) ^ 56
        };
        ((position / 8) as usize, (position % 8) as u32)
    }
}

impl<const GEOMETRIC: bool> Cells for Spread<GEOMETRIC> {
    const WORDS: usize = if GEOMETRIC { 1 } else { 2 };

    #[inline(always)]
    fn prefetch(self, table: *const u8, mut hash: Hash) {
        for _ in 0..self.hashes.min(32) {
            prefetch(table.wrapping_add(self.next(&mut hash).0));
        }
    }

    #[inline(always)]
    fn test(self, table: &[u8], mut hash: Hash) -> bool {
        let mut all = 1;
        for probe in 0..self.hashes {
            let (byte, bit) = self.next(&mut hash);
            all &= u32::from(table[byte]) >> bit;
            // One bit stops half of all strangers, which no predictor can follow. Four stop nearly all.
            if probe % 4 == 3 && all == 0 {
                break;
            }
        }
        all != 0
    }

    #[inline(always)]
    fn set(self, table: &mut [u8], mut hash: Hash) -> u32 {
        let mut new = 0;
        for _ in 0..self.hashes {
            let (byte, bit) = self.next(&mut hash);
            new += u32::from(!table[byte]) >> bit & 1;
            table[byte] |= 1 << bit;
        }
        new
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::key::hash::mix;

    #[test]
    fn remainders_are_exact() {
        for divisor in [1, 2, 3, 64, 9585, (1 << 32) - 64, 1 << 32, (1 << 32) + 64, (1 << 37) - 64, u64::MAX] {
            for value in (0..10_000).map(mix).chain([0, divisor - 1, divisor, u64::MAX]) {
                assert_eq!(Modulus::new(divisor).of(value), value % divisor);
            }
        }
    }
}
