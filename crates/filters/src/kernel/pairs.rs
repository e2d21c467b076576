//! Looking up two keys at once, each in eight of a vector's sixteen lanes.

use std::hint::black_box;

use fearless_simd::prelude::*;
use fearless_simd::{mask32x16, u32x8, u32x16, u64x2};

use super::batch::CHUNK;
use crate::scratch::Buffer;

/// The low half of each key's word, in that key's lanes.
#[inline(always)]
pub fn splat<S: Simd>(simd: S, words: &[u64; 2]) -> u32x16<S> {
    // One load and one shuffle, where two broadcasts from registers take five steps.
    let low_halves = bytemuck::cast::<_, [u8; 64]>([[[0u8, 1, 2, 3]; 8], [[8, 9, 10, 11]; 8]]);
    u32x16::block_splat(u64x2::load_array_ref(simd, words).bitcast())
        .swizzle_dyn_within_blocks(low_halves)
}

/// The same eight values for both keys.
#[inline(always)]
pub fn both<S: Simd>(values: u32x8<S>) -> u32x16<S> {
    values.combine(values)
}

/// Answers each key with whether `failures` marks none of its lanes.
#[inline(always)]
pub fn answer<S: Simd>(
    digests: &[u64],
    answers: &mut [bool],
    failures: impl Fn(&[u64; 2]) -> mask32x16<S>,
) {
    // Masks are stored as they are, and a second pass turns 64 of them into answers at a time.
    let mut room = Buffer::<[u8; 2], { CHUNK / 2 }>::new();
    let (pairs, odd) = digests.as_chunks();
    // Left to see that a group's masks fit one register, the compiler reads each back with a wider
    // load as soon as it is stored, and every such load stalls.
    let failed = black_box(&mut room).scratch().map(
        pairs,
        #[inline(always)]
        |pair| (failures(pair).to_bitmask() as u16).to_le_bytes(),
    );
    for (answer, &lanes) in answers.iter_mut().zip(failed.as_flattened()) {
        *answer = lanes == 0;
    }
    if let [digest] = *odd {
        answers[digests.len() - 1] = failures(&[digest; 2]).all_false();
    }
}
