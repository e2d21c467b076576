//! Looking up two keys at once, each in eight of a vector's sixteen lanes.

use fearless_simd::prelude::*;
use fearless_simd::{mask32x16, u32x8, u32x16};

use super::batch::CHUNK;
use crate::scratch::Buffer;

/// Each key's value in that key's lanes.
#[inline(always)]
pub fn splat<S: Simd>(simd: S, [first, second]: [u32; 2]) -> u32x16<S> {
    u32x8::splat(simd, first).combine(u32x8::splat(simd, second))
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
    failures: impl Fn([u64; 2]) -> mask32x16<S>,
) {
    // Masks are stored as they are, and a second pass turns 64 of them into answers at a time.
    let mut room = Buffer::<[u8; 2], { CHUNK / 2 }>::new();
    let (pairs, odd) = digests.as_chunks();
    let failed = room.scratch().map(
        pairs,
        #[inline(always)]
        |&pair| (failures(pair).to_bitmask() as u16).to_le_bytes(),
    );
    for (answer, &lanes) in answers.iter_mut().zip(failed.as_flattened()) {
        *answer = lanes == 0;
    }
    if let [digest] = *odd {
        answers[digests.len() - 1] = failures([digest; 2]).all_false();
    }
}
