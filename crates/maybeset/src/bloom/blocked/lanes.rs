//! A block as a vector of eight lanes: one register with AVX-512, two with AVX2 and four with NEON.

use fearless_simd::{Simd, prelude::*, u64x4, u64x8};

use super::Block;

#[inline(always)]
pub(crate) fn load<S: Simd>(simd: S, block: &Block) -> u64x8<S> {
    let lanes: [u64; 8] = bytemuck::cast(*block);
    lanes.map(u64::from_le).simd_into(simd)
}

#[inline(always)]
pub(crate) fn store<S: Simd>(block: &mut Block, lanes: u64x8<S>) {
    *block = bytemuck::cast(<[u64; 8]>::from(lanes).map(u64::to_le));
}

/// A probe's [`shifts`](super::shifts), one to a lane.
#[inline(always)]
fn widen<S: Simd>(simd: S, shifts: u64) -> u64x8<S> {
    #[cfg(target_arch = "x86_64")]
    if let fearless_simd::Level::Avx2(avx2) = simd.level() {
        return bytemuck::cast::<_, [u64; 8]>(super::avx2::widen(avx2, shifts)).simd_into(simd);
    }
    (u64x8::splat(simd, shifts) >> u64x8::simd_from(simd, [0, 8, 16, 24, 32, 40, 48, 56])) & 63
}

/// The block, shifted so that the probe's bit is at the top of each lane. A lane's sign then says whether
/// it is set, which takes no mask and no comparison.
#[inline(always)]
pub(crate) fn shifted<S: Simd>(simd: S, block: &Block, shifts: u64) -> u64x8<S> {
    load(simd, block) << widen(simd, shifts)
}

/// For each of eight keys, whether all its lanes have their top bit set.
#[inline(always)]
pub(crate) fn all_top_bits<S: Simd>(simd: S, lanes_of: impl Fn(usize) -> u64x8<S>) -> [bool; 8] {
    let mut halves = [[0; 4]; 8];
    for (key, half) in halves.iter_mut().enumerate() {
        let (low, high): (u64x4<S>, _) = simd.split_u64x8(lanes_of(key));
        *half = (low & high).into();
    }
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = simd.level().as_avx2() {
        return super::avx2::all_negative(avx2, bytemuck::cast(halves)).to_le_bytes().map(|byte| byte & 1 != 0);
    }
    halves.map(|[a, b, c, d]: [u64; 4]| ((a & c) & (b & d)) >> 63 != 0)
}

/// The probe's bit in each lane.
#[inline(always)]
pub(crate) fn mask<S: Simd>(simd: S, shifts: u64) -> u64x8<S> {
    u64x8::splat(simd, 1 << 63) >> widen(simd, shifts)
}

/// The probe's bits that the block lacks.
#[inline(always)]
pub(crate) fn missing<S: Simd>(simd: S, block: &Block, shifts: u64) -> u64x8<S> {
    mask(simd, shifts) & !load(simd, block)
}

#[inline(always)]
pub(crate) fn is_zero<S: Simd>(simd: S, lanes: u64x8<S>) -> bool {
    let (low, high) = simd.split_u64x8(lanes);
    (low | high).simd_eq(0).all_true()
}

/// Sets a probe's bits, and returns those that were missing.
#[inline(always)]
pub(crate) fn set_bits<S: Simd>(simd: S, block: &mut Block, shifts: u64) -> u64x8<S> {
    let missing = missing(simd, block, shifts);
    store(block, load(simd, block) | mask(simd, shifts));
    missing
}
