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

use super::Block;

/// An AVX2 instruction on two registers.
macro_rules! avx2 {
    ($instruction:literal, $first:expr, $second:expr) => {{
        let result: __m128i;
        asm!(
            concat!($instruction, " {}, {}, {}"),
            lateout(xmm_reg) result, in(xmm_reg) $first, in(xmm_reg) $second,
            options(nomem, nostack, preserves_flags),
        );
        result
    }};
}

/// The shifts of the lanes that are in the block's 16-byte `part`, one to a lane.
#[inline(always)]
fn counts<B: Block>(_: Avx2, shifts: u64, part: usize) -> __m128i {
    // A shuffle index with its top bit set gives a zero.
    let index = |lane: usize| !0xFF | (part * 128 / B::LANE_BITS as usize + lane) as i64;
    // SAFETY: the token shows that the CPU has AVX2, which includes SSE2, and only registers are touched.
    unsafe {
        let indexes = match B::LANE_BITS {
            32 => _mm_setr_epi32(index(0) as i32, index(1) as i32, index(2) as i32, index(3) as i32),
            _ => _mm_set_epi64x(index(1), index(0)),
        };
        avx2!("vpshufb", _mm_cvtsi64_si128(shifts as i64), indexes)
    }
}

/// [`Block::passes`].
#[inline(always)]
pub(super) fn passes<B: Block>(avx2: Avx2, block: &B, shifts: u64) -> bool {
    // SAFETY: as in `counts`.
    unsafe {
        let mut all = _mm_set1_epi32(-1);
        for (part, &bytes) in bytemuck::bytes_of(block).as_chunks::<16>().0.iter().enumerate() {
            let (lanes, counts): (__m128i, _) = (bytemuck::cast(bytes), counts::<B>(avx2, shifts, part));
            let shifted =
                if B::LANE_BITS == 32 { avx2!("vpsllvd", lanes, counts) } else { avx2!("vpsllvq", lanes, counts) };
            all = _mm_and_si128(all, shifted);
        }
        match B::LANE_BITS {
            32 => _mm_movemask_ps(_mm_castsi128_ps(all)) == 0b1111,
            _ => _mm_movemask_pd(_mm_castsi128_pd(all)) == 0b11,
        }
    }
}

/// [`Block::add`].
#[inline(always)]
pub(super) fn add<B: Block>(avx2: Avx2, block: &mut B, shifts: u64) -> bool {
    // SAFETY: as in `counts`.
    unsafe {
        let mut missing = _mm_setzero_si128();
        for (part, bytes) in bytemuck::bytes_of_mut(block).as_chunks_mut::<16>().0.iter_mut().enumerate() {
            let (lanes, counts) = (bytemuck::cast(*bytes), counts::<B>(avx2, shifts, part));
            let mask = match B::LANE_BITS {
                32 => avx2!("vpsrlvd", _mm_set1_epi32(i32::MIN), counts),
                _ => avx2!("vpsrlvq", _mm_set1_epi64x(i64::MIN), counts),
            };
            *bytes = bytemuck::cast(_mm_or_si128(lanes, mask));
            missing = _mm_or_si128(missing, _mm_andnot_si128(lanes, mask));
        }
        _mm_movemask_epi8(_mm_cmpeq_epi8(missing, _mm_setzero_si128())) != 0xFFFF
    }
}
