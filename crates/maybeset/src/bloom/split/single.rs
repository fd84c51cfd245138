//! One key at a time on x86, in a build whose flags do not promise AVX2.
//!
//! Code that the compiler makes for AVX2 cannot be inlined into a caller that lacks it, and for a single key
//! the call is a third of the time. Assembly can be. It keeps to 128-bit registers, since wider ones would
//! have to be cleared again before the caller's own vector code.
//!
//! No block here is `pure`, which would let the compiler move it ahead of the test for AVX2.
#![allow(unsafe_code)]

use core::arch::asm;
use core::arch::x86_64::*;

use fearless_simd::Avx2;

use super::HalfLine;

/// The shifts, one to a lane.
#[inline(always)]
fn widen(_: Avx2, shifts: u64) -> [__m128i; 2] {
    let (low, high);
    // SAFETY: the token shows that the CPU has these instructions, and they touch only their operands.
    unsafe {
        asm!(
            "vmovq {high}, {shifts}",
            "vpmovzxbd {low}, {high}",
            "vpsrlq {high}, {high}, 32",
            "vpmovzxbd {high}, {high}",
            shifts = in(reg) shifts, low = out(xmm_reg) low, high = out(xmm_reg) high,
            options(nomem, nostack, preserves_flags),
        );
    }
    [low, high]
}

/// Shifts each lane by its own count, with an AVX2 instruction.
macro_rules! shift {
    ($instruction:literal, $lanes:expr, $counts:expr) => {{
        let shifted: __m128i;
        asm!(
            concat!($instruction, " {}, {}, {}"),
            lateout(xmm_reg) shifted, in(xmm_reg) $lanes, in(xmm_reg) $counts,
            options(nomem, nostack, preserves_flags),
        );
        shifted
    }};
}

/// [`Block::passes`](super::Block::passes).
#[inline(always)]
pub(super) fn passes(avx2: Avx2, block: &HalfLine, shifts: u64) -> bool {
    let ([low, high], counts) = (bytemuck::cast::<_, [__m128i; 2]>(*block), widen(avx2, shifts));
    // SAFETY: the token shows that the CPU has AVX2, which includes SSE2, and only registers are touched.
    unsafe {
        let both = _mm_and_si128(shift!("vpsllvd", low, counts[0]), shift!("vpsllvd", high, counts[1]));
        _mm_movemask_ps(_mm_castsi128_ps(both)) == 0b1111
    }
}

/// [`Block::add`](super::Block::add).
#[inline(always)]
pub(super) fn add(avx2: Avx2, block: &mut HalfLine, shifts: u64) -> bool {
    let ([low, high], counts) = (bytemuck::cast::<_, [__m128i; 2]>(*block), widen(avx2, shifts));
    // SAFETY: the token shows that the CPU has AVX2, which includes SSE2, and only registers are touched.
    unsafe {
        let top = _mm_set1_epi32(i32::MIN);
        let masks = [shift!("vpsrlvd", top, counts[0]), shift!("vpsrlvd", top, counts[1])];
        *block = bytemuck::cast([_mm_or_si128(low, masks[0]), _mm_or_si128(high, masks[1])]);
        let missing = _mm_or_si128(_mm_andnot_si128(low, masks[0]), _mm_andnot_si128(high, masks[1]));
        _mm_movemask_epi8(_mm_cmpeq_epi8(missing, _mm_setzero_si128())) != 0xFFFF
    }
}
