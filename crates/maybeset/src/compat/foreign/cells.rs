//! Which bits of a table a hash has. Tables stay in the byte order of their files.

use fearless_simd::{Simd, prelude::*, u32x8};

use super::hash::Hash;
use super::shape::Shape;
use crate::bloom::{Block, HalfLine};
use crate::compat::Format;
use crate::key::hash::reduce;
use crate::raw::batch::{Done, pipeline};
use crate::raw::sift::Survivors;
use crate::raw::simd::prefetch;

/// The 32-bit words in a Parquet block, each of which has one bit of a key.
pub(super) const LANES: u32 = 8;
pub(super) const BLOCK_BYTES: usize = size_of::<HalfLine>();

/// What takes DCSO from each term of a key's sequence to the next.
pub(super) const DCSO_MULTIPLIER: u64 = 1469u64.wrapping_neg();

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

/// Calls a closure with the [`Cells`] of a table of this shape and modulus, at the current SIMD level.
macro_rules! with_cells {
    ($shape:expr, $modulus:expr, |$cells:ident| $body:expr) => {{
        use $crate::compat::Format;
        use $crate::compat::foreign::cells::{SplitBlock, Spread};
        use $crate::raw::simd::dispatch;
        match $shape.format {
            Format::Parquet => dispatch!(|simd| {
                let $cells = SplitBlock::new(simd, $shape);
                $body
            }),
            Format::Dcso => {
                let $cells = Spread::<true>::new($shape, $modulus);
                dispatch!(|_| $body)
            }
            Format::Guava | Format::Guava32 | Format::Spark | Format::SparkV1 => {
                let $cells = Spread::<false>::new($shape, $modulus);
                dispatch!(|_| $body)
            }
        }
    }};
}
pub(super) use with_cells;

/// Parquet: one bit in each lane of one block.
#[derive(Clone, Copy)]
pub(super) struct SplitBlock<S> {
    simd: S,
    blocks: u64,
}

impl<S: Simd> SplitBlock<S> {
    #[inline(always)]
    pub(super) fn new(simd: S, shape: Shape) -> Self {
        Self { simd, blocks: shape.bytes() / BLOCK_BYTES as u64 }
    }

    #[inline(always)]
    fn block(self, hash: u64) -> usize {
        (((hash >> 32) * self.blocks) >> 32) as usize
    }

    #[inline(always)]
    fn mask(self, hash: u64) -> u32x8<S> {
        const SALTS: [u32; 8] =
            [0x47B6137B, 0x44974D91, 0x8824AD5B, 0xA2B7289D, 0x705495C7, 0x2DF1424B, 0x9EFC4947, 0x5C6BFB31];
        u32x8::splat(self.simd, 1) << ((u32x8::simd_from(self.simd, SALTS) * hash as u32) >> 27)
    }
}

impl<S: Simd> Cells for SplitBlock<S> {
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
        HalfLine::all(table)[self.block(hash)].has(self.simd, self.mask(hash))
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
        let (first, lanes) = (self.block(hash) as u64 * 256, <[u32; 8]>::from(self.mask(hash)));
        (0..).zip(lanes).map(move |(lane, bit)| first + 32 * lane + u64::from(bit.trailing_zeros()))
    }

    #[inline(always)]
    fn set(self, table: &mut [u8], [hash, _]: Hash) -> u32 {
        let missing = HalfLine::all_mut(table)[self.block(hash)].set(self.simd, self.mask(hash));
        LANES - missing.simd_eq(0).to_bitmask().count_ones()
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
        let negative = if shape.format == Format::Guava { 1 << 63 } else { u64::MAX };
        Self { bits, hashes: shape.hashes, negative, shift: if shape.is_narrow() { 32 } else { 0 } }
    }

    /// Steps to a key's next bit, and gives its position in the table's bytes.
    #[inline(always)]
    fn next(self, [term, step]: &mut Hash) -> u64 {
        if GEOMETRIC {
            let modulo_prime = |value: u64| value.min(value.wrapping_sub(59u64.wrapping_neg()));
            *term = modulo_prime(modulo_prime(*term).wrapping_mul(DCSO_MULTIPLIER));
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

    /// Each bit stops about half of the strangers, so they are sifted out after every probe.
    #[inline(always)]
    fn mark_present(self, table: &[u8], hashes: &[u64], answers: &mut [bool]) {
        // A round's lines are all prefetched before any is read, and this many still fit the L1 cache.
        const SLAB: usize = 512;
        let (mut survivors, mut positions) = (Survivors::<Hash, SLAB>::new(), [0; SLAB]);
        for (hashes, answers) in hashes.chunks(SLAB * Self::WORDS).zip(answers.chunks_mut(SLAB)) {
            for (state, key) in survivors.start(answers.len()).iter_mut().zip(hashes.chunks_exact(Self::WORDS)) {
                *state = [key[0], key[Self::WORDS - 1]];
            }
            for _ in 0..self.hashes {
                if survivors.states().is_empty() {
                    break;
                }
                for (state, position) in survivors.states().iter_mut().zip(&mut positions) {
                    *position = self.next(state);
                    prefetch(table.as_ptr().wrapping_add((*position / 8) as usize));
                }
                survivors.retain(|index| is_set(table, positions[index]));
            }
            survivors.places().for_each(|place| answers[place] = true);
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
