//! Reading and writing eight positions of a block at once. These drop to intrinsics on x86, where
//! one permute or shift does what takes several portable steps.

use fearless_simd::prelude::*;
use fearless_simd::{u8x64, u32x8, u32x16};

/// A block of `BYTES` bytes, repeated to fill a cache line.
#[inline(always)]
pub fn load<S: Simd, const BYTES: usize>(simd: S, block: &[u8; BYTES]) -> u32x16<S> {
    let mut line = [0; 64];
    line.as_chunks_mut().0.fill(*block);
    u8x64::load_array(simd, line).bitcast()
}

/// Writes the first `BYTES` bytes of `line`.
#[inline(always)]
pub fn store<S: Simd, const BYTES: usize>(line: u32x16<S>, block: &mut [u8; BYTES]) {
    block.copy_from_slice(&line.to_bytes().as_slice()[..BYTES]);
}

/// The words of `line` at `indices`, each below 16.
#[inline(always)]
pub fn words<S: Simd>(simd: S, line: u32x16<S>, indices: u32x8<S>) -> u32x8<S> {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = simd.level().as_avx512() {
        return x86::words_avx512(avx512, line.to_array(), indices.to_array()).simd_into(simd);
    } else if let Some(avx2) = simd.level().as_avx2() {
        return x86::words_avx2(avx2, line.to_array(), indices.to_array()).simd_into(simd);
    }
    let bytes = indices * 0x0404_0404 + 0x0302_0100;
    let (low, high) = line.split();
    low.concat_swizzle_dyn(high, bytes.to_bytes())
}

/// [`words`] for two keys, each with its own line and half of the indices.
#[inline(always)]
pub fn words_of_pair<S: Simd>(
    simd: S,
    [first, second]: [u32x16<S>; 2],
    indices: u32x16<S>,
) -> u32x16<S> {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = simd.level().as_avx512() {
        let lines = [first.to_array(), second.to_array()];
        return x86::pair_avx512(avx512, lines, indices.to_array()).simd_into(simd);
    }
    let (low, high) = indices.split();
    words(simd, first, low).combine(words(simd, second, high))
}

/// A line with just the bits at `positions` set: an even number of them, each below 512.
#[inline(always)]
pub fn mask<S: Simd>(simd: S, positions: &[u32]) -> u32x16<S> {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = simd.level().as_avx512() {
        return x86::mask_avx512(avx512, positions).simd_into(simd);
    } else if let Some(avx2) = simd.level().as_avx2() {
        return x86::mask_avx2(avx2, positions).simd_into(simd);
    }
    let mut words = [0; 16];
    for position in positions {
        words[(position / 32 % 16) as usize] |= 1 << (position % 32);
    }
    words.simd_into(simd)
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use bytemuck::cast;

    /// The first bit of each word of a line.
    const WORD_STARTS: [u32; 16] = [
        0, 32, 64, 96, 128, 160, 192, 224, 256, 288, 320, 352, 384, 416, 448, 480,
    ];

    fearless_simd::kernel!(
        #[inline(always)]
        pub fn words_avx512(_avx512: Avx512, line: [u32; 16], indices: [u32; 8]) -> [u32; 8] {
            let indices = _mm512_castsi256_si512(cast(indices));
            cast(_mm512_castsi512_si256(_mm512_permutexvar_epi32(
                indices,
                cast(line),
            )))
        }
    );

    fearless_simd::kernel!(
        #[inline(always)]
        pub fn words_avx2(_avx2: Avx2, line: [u32; 16], indices: [u32; 8]) -> [u32; 8] {
            let [low, high]: [__m256; 2] = cast(line);
            let indices: __m256i = cast(indices);
            cast(_mm256_blendv_ps(
                _mm256_permutevar8x32_ps(low, indices),
                _mm256_permutevar8x32_ps(high, indices),
                _mm256_castsi256_ps(_mm256_slli_epi32::<28>(indices)),
            ))
        }
    );

    fearless_simd::kernel!(
        #[inline(always)]
        pub fn pair_avx512(
            _avx512: Avx512,
            lines: [[u32; 16]; 2],
            indices: [u32; 16],
        ) -> [u32; 16] {
            let indices = _mm512_or_si512(cast(indices), cast([[0u32; 8], [16; 8]]));
            cast(_mm512_permutex2var_epi32(
                cast(lines[0]),
                indices,
                cast(lines[1]),
            ))
        }
    );

    // In both masks, the XOR leaves a shift below 32 only in the word that holds the position,
    // and x86 gives zero for a longer shift.
    fearless_simd::kernel!(
        #[inline(always)]
        pub fn mask_avx512(_avx512: Avx512, positions: &[u32]) -> [u32; 16] {
            let mut line = _mm512_setzero_si512();
            for pair in positions.as_chunks::<2>().0 {
                let [first, second] = [pair[0] as i32, pair[1] as i32];
                let (one, starts) = (_mm512_set1_epi32(1), cast(WORD_STARTS));
                let first =
                    _mm512_sllv_epi32(one, _mm512_xor_si512(starts, _mm512_set1_epi32(first)));
                let second =
                    _mm512_sllv_epi32(one, _mm512_xor_si512(starts, _mm512_set1_epi32(second)));
                // A three-way OR. Written as plain ORs, each shift gains a needless comparison.
                line = _mm512_ternarylogic_epi32::<0xfe>(line, first, second);
            }
            cast(line)
        }
    );

    fearless_simd::kernel!(
        #[inline(always)]
        pub fn mask_avx2(_avx2: Avx2, positions: &[u32]) -> [u32; 16] {
            let starts: [__m256i; 2] = cast(WORD_STARTS);
            let mut line = [_mm256_setzero_si256(); 2];
            for &position in positions {
                for (half, start) in line.iter_mut().zip(starts) {
                    let shift = _mm256_xor_si256(start, _mm256_set1_epi32(position as i32));
                    *half = _mm256_or_si256(*half, _mm256_sllv_epi32(_mm256_set1_epi32(1), shift));
                }
            }
            cast(line)
        }
    );
}
