//! A block as a vector of eight lanes: one register with AVX-512, two with AVX2 and four with NEON.

use fearless_simd::{Simd, prelude::*, u64x8};

use super::Block;

#[inline(always)]
pub(super) fn load<S: Simd>(simd: S, block: &Block) -> u64x8<S> {
    let lanes: [u64; 8] = bytemuck::cast(*block);
    lanes.map(u64::from_le).simd_into(simd)
}

/// Each lane's bit number, from a probe's [`lane_bits`](super::lane_bits).
#[inline(always)]
pub(super) fn widen<S: Simd>(simd: S, bits: &u64) -> u64x8<S> {
    (u64x8::splat(simd, *bits) >> u64x8::simd_from(simd, [0, 8, 16, 24, 32, 40, 48, 56])) & 63
}

#[inline(always)]
fn mask<S: Simd>(simd: S, bits: &u64) -> u64x8<S> {
    u64x8::splat(simd, 1) << widen(simd, bits)
}

/// The probe's bits that the block lacks.
#[inline(always)]
pub(super) fn missing<S: Simd>(simd: S, block: &Block, bits: &u64) -> u64x8<S> {
    mask(simd, bits) & !load(simd, block)
}

#[inline(always)]
pub(super) fn is_zero<S: Simd>(simd: S, lanes: u64x8<S>) -> bool {
    let (low, high) = simd.split_u64x8(lanes);
    (low | high).simd_eq(0).all_true()
}

/// Sets a probe's bits, and returns those that were missing.
#[inline(always)]
pub(super) fn set_bits<S: Simd>(simd: S, block: &mut Block, bits: &u64) -> u64x8<S> {
    let missing = missing(simd, block, bits);
    let lanes: [u64; 8] = (load(simd, block) | mask(simd, bits)).into();
    *block = bytemuck::cast(lanes.map(u64::to_le));
    missing
}
