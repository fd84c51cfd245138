//! The split block Bloom filter (Jim Apple, 2021): a [blocked](super::blocked) filter whose block is eight
//! 32-bit lanes. That is one register with AVX2 and two with NEON, so a probe is half the vector work.
//!
//! Smaller blocks fill less evenly. One probe passes with chance `Σ Poisson(i; λ) (1 - (31/32)^i)^8`,
//! which takes 10.6 bits per key at 1%, 16.9 at 0.1%, 21.1 at 1e-4 and 33.8 at 1e-6.

#[cfg(feature = "alloc")]
mod filter;
#[cfg(target_arch = "x86_64")]
mod x86;

use fearless_simd::{Simd, prelude::*, u32x4, u32x8};
#[cfg(feature = "alloc")]
pub use filter::SplitBloomFilter;

use super::blocked::{Block, Blocks, little_endian};

/// The layout of [`SplitBloomFilter`](crate::SplitBloomFilter).
pub(crate) type Split = Blocks<HalfLine>;

/// Half a cache line. Parquet's filter has this block too, and picks its bits in another way.
pub(crate) type HalfLine = [u8; 32];

impl Block for HalfLine {
    const NAME: &'static str = "split";
    const CODE: u8 = 6;

    type Lanes<S: Simd> = u32x8<S>;

    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> u32x8<S> {
        little_endian(bytemuck::cast::<_, [u32; 8]>(*self), u32::swap_bytes).simd_into(simd)
    }

    #[inline(always)]
    fn store<S: Simd>(&mut self, lanes: u32x8<S>) {
        *self = bytemuck::cast(little_endian(lanes.into(), u32::swap_bytes));
    }

    #[inline(always)]
    fn top_bits<S: Simd>(simd: S) -> u32x8<S> {
        u32x8::splat(simd, 1 << 31)
    }

    #[inline(always)]
    fn widen<S: Simd>(simd: S, shifts: u64) -> u32x8<S> {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = simd.level().as_avx2() {
            return bytemuck::cast::<_, [u32; 8]>(x86::widen(avx2, shifts)).simd_into(simd);
        }
        let words = simd.combine_u32x4(u32x4::splat(simd, shifts as u32), u32x4::splat(simd, (shifts >> 32) as u32));
        (words >> u32x8::simd_from(simd, [0, 8, 16, 24, 0, 8, 16, 24])) & 31
    }

    #[inline(always)]
    fn is_zero<S: Simd>(_: S, lanes: u32x8<S>) -> bool {
        lanes.simd_eq(0).all_true()
    }

    #[inline(always)]
    fn all_top_bits<S: Simd>(simd: S, lanes_of: impl Fn(usize) -> u32x8<S>) -> [bool; 8] {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = simd.level().as_avx2() {
            let mut keys = [[0u32; 8]; 8];
            for (key, lanes) in keys.iter_mut().enumerate() {
                *lanes = lanes_of(key).into();
            }
            return x86::all_negative(avx2, bytemuck::cast(keys)).to_le_bytes().map(|byte| byte & 1 != 0);
        }
        let mut found = [false; 8];
        for (key, found) in found.iter_mut().enumerate() {
            let (low, high) = simd.split_u32x8(lanes_of(key));
            *found = (low & high).simd_ge(1 << 31).all_true();
        }
        found
    }
}
