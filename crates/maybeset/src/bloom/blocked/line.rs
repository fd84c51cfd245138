//! The block of [`BloomFilter`](crate::BloomFilter): a cache line of eight 64-bit lanes. It is one register
//! with AVX-512, two with AVX2 and four with NEON.

use fearless_simd::{Simd, prelude::*, u64x4, u64x8};

use super::{Block, little_endian};
#[cfg(target_arch = "x86_64")]
use {super::x86, fearless_simd::Level};

pub(crate) type Line = [u8; 64];

impl Block for Line {
    const NAME: &'static str = "bloom";
    const CODE: u8 = 1;

    type Lanes<S: Simd> = u64x8<S>;

    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> u64x8<S> {
        little_endian(bytemuck::cast::<_, [u64; 8]>(*self), u64::swap_bytes).simd_into(simd)
    }

    #[inline(always)]
    fn store<S: Simd>(&mut self, lanes: u64x8<S>) {
        *self = bytemuck::cast(little_endian(lanes.into(), u64::swap_bytes));
    }

    #[inline(always)]
    fn top_bits<S: Simd>(simd: S) -> u64x8<S> {
        u64x8::splat(simd, 1 << 63)
    }

    #[inline(always)]
    fn widen<S: Simd>(simd: S, shifts: u64) -> u64x8<S> {
        #[cfg(target_arch = "x86_64")]
        match simd.level() {
            Level::Avx2(avx2) => return bytemuck::cast::<_, [u64; 8]>(x86::widen(avx2, shifts)).simd_into(simd),
            Level::Avx512(avx512) => return x86::widen_once(avx512, shifts).simd_into(simd),
            _ => {}
        }
        (u64x8::splat(simd, shifts) >> u64x8::simd_from(simd, [0, 8, 16, 24, 32, 40, 48, 56])) & 63
    }

    #[inline(always)]
    fn is_zero<S: Simd>(simd: S, lanes: u64x8<S>) -> bool {
        #[cfg(target_arch = "x86_64")]
        if let Level::Avx512(_) = simd.level() {
            return lanes.simd_eq(0).all_true();
        }
        let (low, high) = simd.split_u64x8(lanes);
        (low | high).simd_eq(0).all_true()
    }

    #[inline(always)]
    fn all_top_bits<S: Simd>(simd: S, lanes_of: impl Fn(usize) -> u64x8<S>) -> [bool; 8] {
        let mut halves = [[0; 4]; 8];
        for (key, half) in halves.iter_mut().enumerate() {
            let (low, high): (u64x4<S>, _) = simd.split_u64x8(lanes_of(key));
            *half = (low & high).into();
        }
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = simd.level().as_avx2() {
            return x86::all_negative(avx2, bytemuck::cast(halves)).to_le_bytes().map(|byte| byte & 1 != 0);
        }
        halves.map(|[a, b, c, d]: [u64; 4]| ((a & c) & (b & d)) >> 63 != 0)
    }
}
