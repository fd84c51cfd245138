//! Which bits of a table a hash has. Tables stay in the byte order of their files.

use super::hash::Hash;
use super::shape::Shape;
use crate::Kind;
use crate::batch::{Done, pipeline};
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

    /// Sets the answers of the keys that may be present, and leaves the others.
    fn mark_present(self, table: &[u8], hashes: &[u64], answers: &mut [bool]);

    /// The places of the key's bits in the table's bytes.
    fn positions(self, hash: Hash) -> impl Iterator<Item = u64> + Clone;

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
    fn mark_present(self, table: &[u8], hashes: &[u64], answers: &mut [bool]) {
        let Ok(()) = each(
            self,
            hashes,
            table,
            #[inline(always)]
            |index, hash| -> Done {
                answers[index] |= self.test(table, hash);
                Ok(())
            },
        );
    }

    fn positions(self, [hash, _]: Hash) -> impl Iterator<Item = u64> + Clone {
        let (first, lanes) = (self.block(hash) as u64 * 256, bytemuck::cast::<_, [u32; 8]>(Self::mask(hash)));
        (0..).zip(lanes).map(move |(lane, bit)| first + 32 * lane + u64::from(u32::from_le(bit).trailing_zeros()))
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

    /// Steps to a key's next bit, and gives its position in the table's bytes.
    #[inline(always)]
    fn next(self, [term, step]: &mut Hash) -> u64 {
        if GEOMETRIC {
            let modulo_prime = |value: u64| value.min(value.wrapping_sub(59u64.wrapping_neg()));
            *term = modulo_prime(modulo_prime(*term).wrapping_mul(1469u64.wrapping_neg()));
            self.bits.of(*term)
        } else {
            let value = *term ^ ((term.cast_signed() >> 63).cast_unsigned() & self.negative);
            *term = term.wrapping_add(*step);
            // Java writes its words big-endian.
            self.bits.of(value >> self.shift) ^ 56
        }
    }
}

impl<const GEOMETRIC: bool> Cells for Spread<GEOMETRIC> {
    const WORDS: usize = if GEOMETRIC { 1 } else { 2 };

    #[inline(always)]
    fn prefetch(self, table: *const u8, mut hash: Hash) {
        for _ in 0..self.hashes.min(32) {
            prefetch(table.wrapping_add((self.next(&mut hash) / 8) as usize));
        }
    }

    #[inline(always)]
    fn test(self, table: &[u8], mut hash: Hash) -> bool {
        (0..self.hashes).all(|_| is_set(table, self.next(&mut hash)))
    }

    /// Each bit stops about half of the strangers, which no branch predictor can follow. So many keys
    /// take each probe together, and those that pass are packed to the front without a branch.
    #[inline(always)]
    fn mark_present(self, table: &[u8], hashes: &[u64], answers: &mut [bool]) {
        const GROUP: usize = 512;
        let (mut passing, mut positions) = ([(0, [0; 2]); GROUP], [0; GROUP]);
        for (hashes, answers) in hashes.chunks(GROUP * Self::WORDS).zip(answers.chunks_mut(GROUP)) {
            for (index, (slot, key)) in passing.iter_mut().zip(hashes.chunks_exact(Self::WORDS)).enumerate() {
                *slot = (index, [key[0], key[Self::WORDS - 1]]);
            }
            let (mut left, mut probes) = (answers.len(), 0);
            while left > 0 && probes < self.hashes {
                for ((_, hash), position) in passing[..left].iter_mut().zip(&mut positions) {
                    *position = self.next(hash);
                    prefetch(table.as_ptr().wrapping_add((*position / 8) as usize));
                }
                let mut kept = 0;
                for (index, &position) in positions[..left].iter().enumerate() {
                    passing[kept % GROUP] = passing[index];
                    kept += usize::from(is_set(table, position));
                }
                (left, probes) = (kept, probes + 1);
            }
            passing[..left].iter().for_each(|&(index, _)| answers[index] = true);
        }
    }

    fn positions(self, mut hash: Hash) -> impl Iterator<Item = u64> + Clone {
        (0..self.hashes).map(move |_| self.next(&mut hash))
    }

    #[inline(always)]
    fn set(self, table: &mut [u8], mut hash: Hash) -> u32 {
        let mut new = 0;
        for _ in 0..self.hashes {
            let position = self.next(&mut hash);
            new += u32::from(!is_set(table, position));
            table[(position / 8) as usize] |= 1 << (position % 8);
        }
        new
    }
}

#[inline(always)]
fn is_set(table: &[u8], position: u64) -> bool {
    u32::from(table[(position / 8) as usize]) >> (position % 8) & 1 == 1
}

/// Calls `visit` with the index and hash of each key in order, until it fails, having prefetched its bits.
#[inline(always)]
pub(super) fn each<C: Cells, E>(
    cells: C,
    hashes: &[u64],
    table: *const [u8],
    mut visit: impl FnMut(usize, Hash) -> Result<(), E>,
) -> Result<(), E> {
    pipeline(
        hashes.len() / C::WORDS,
        table.len(),
        #[inline(always)]
        |range, [first, last]| {
            let keys = hashes[range.start * C::WORDS..range.end * C::WORDS].chunks_exact(C::WORDS);
            for ((first, last), key) in first.iter_mut().zip(last).zip(keys) {
                (*first, *last) = (key[0], key[C::WORDS - 1]);
            }
        },
        #[inline(always)]
        |[first, last], index| cells.prefetch(table.cast(), [first[index], last[index]]),
        #[inline(always)]
        |range, [first, last], ahead| {
            for (index, key) in range.enumerate() {
                ahead.fetch(index);
                visit(key, [first[index], last[index]])?;
            }
            Ok(())
        },
    )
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
