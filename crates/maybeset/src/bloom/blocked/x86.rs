//! The steps of a [`Line`](super::Line) for which x86 has a shorter way than portable code can name.

use core::arch::x86_64::*;

fearless_simd::kernel!(
    /// Each byte in a lane of its own.
    #[inline(always)]
    pub(super) fn widen(avx2: Avx2, bytes: u64) -> [__m256i; 2] {
        // A shuffle index with its top bit set gives a zero.
        const ZEROS: i64 = !0xFF;
        let everywhere = _mm256_set1_epi64x(bytes as i64);
        [
            _mm256_shuffle_epi8(everywhere, _mm256_setr_epi64x(ZEROS, ZEROS + 1, ZEROS + 2, ZEROS + 3)),
            _mm256_shuffle_epi8(everywhere, _mm256_setr_epi64x(ZEROS + 4, ZEROS + 5, ZEROS + 6, ZEROS + 7)),
        ]
    }
);

fearless_simd::kernel!(
    /// [`widen`] in one instruction.
    #[inline(always)]
    pub(super) fn widen_once(avx512: Avx512, bytes: u64) -> __m512i {
        _mm512_cvtepu8_epi64(_mm_cvtsi64_si128(bytes as i64))
    }
);

fearless_simd::kernel!(
    /// Byte `i` is 1 if all four lanes of vector `i` are negative, and otherwise 0. Taking one answer
    /// out of a vector costs as much as finding it, so eight are packed together first.
    #[inline(always)]
    pub(super) fn all_negative(avx2: Avx2, vectors: [__m256i; 8]) -> u64 {
        // A saturating pack halves the width of a lane and keeps its sign.
        let [a, b, c, d, e, f, g, h] = vectors;
        let first = _mm256_packs_epi32(_mm256_packs_epi32(a, b), _mm256_packs_epi32(c, d));
        let second = _mm256_packs_epi32(_mm256_packs_epi32(e, f), _mm256_packs_epi32(g, h));
        let bytes = _mm256_packs_epi16(first, second);
        let pairs = _mm_and_si128(_mm256_castsi256_si128(bytes), _mm256_extracti128_si256::<1>(bytes));
        let answers = _mm_srli_epi16::<15>(_mm_and_si128(pairs, _mm_slli_epi16::<8>(pairs)));
        _mm_cvtsi128_si64(_mm_packus_epi16(answers, answers)) as u64
    }
);
