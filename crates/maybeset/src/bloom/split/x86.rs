//! The two steps of a [`HalfLine`](super::HalfLine) for which x86 has a shorter way than portable code can name.

use core::arch::x86_64::*;

fearless_simd::kernel!(
    /// Each byte in a lane of its own. It is a shuffle, since the compiler would follow a plain widening
    /// with five instructions that guard the shift against counts above 31.
    #[inline(always)]
    pub(super) fn widen(avx2: Avx2, bytes: u64) -> __m256i {
        // A shuffle index with its top bit set gives a zero.
        let indexes = _mm256_or_si256(_mm256_set1_epi32(!0xFF), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
        _mm256_shuffle_epi8(_mm256_set1_epi64x(bytes as i64), indexes)
    }
);

fearless_simd::kernel!(
    /// Byte `i` is odd if all eight lanes of vector `i` are negative. Taking one answer out of a vector
    /// costs as much as finding it, so eight are packed together first.
    #[inline(always)]
    pub(super) fn all_negative(avx2: Avx2, vectors: [__m256i; 8]) -> u64 {
        // A saturating pack halves the width of a lane and keeps its sign. It works within each half
        // of a register, so two rounds leave four of a key's signs in a word of each half.
        let [a, b, c, d, e, f, g, h] = vectors;
        let first = _mm256_packs_epi16(_mm256_packs_epi32(a, b), _mm256_packs_epi32(c, d));
        let second = _mm256_packs_epi16(_mm256_packs_epi32(e, f), _mm256_packs_epi32(g, h));
        // Each key's other four signs are brought alongside, and then each of its bytes becomes 0 or -1.
        let both = _mm256_and_si256(
            _mm256_blend_epi32::<0xF0>(first, second),
            _mm256_permute2x128_si256::<0x21>(first, second),
        );
        let signs = _mm256_cmpgt_epi8(_mm256_setzero_si256(), both);
        let found = _mm256_cmpeq_epi32(signs, _mm256_set1_epi32(-1));
        let pairs = _mm_packs_epi32(_mm256_castsi256_si128(found), _mm256_extracti128_si256::<1>(found));
        _mm_cvtsi128_si64(_mm_packs_epi16(pairs, pairs)) as u64
    }
);
