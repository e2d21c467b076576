//! Batch kernels for layouts whose probes are scattered over the whole table.
//!
//! A lookup goes in rounds: test probe 0 of every key, keep the survivors without a branch, test
//! their probe 1, and so on. An absent key costs about two probes and no mispredicted exit.

use fearless_simd::prelude::*;
use fearless_simd::{mask64x8, u64x8};

use super::batch::{CHUNK, outgrows_cache};
use super::gather;
use crate::scratch::{Buffer, Scratch};
use crate::simd::vectors;

const LANES: usize = 8;

/// Where each key of a chunk probes. A key is known by a word of the layout's choosing: its
/// digest, or its index in the chunk.
pub trait Probes {
    /// The first bit of the cell for probe number `probe` of each of `keys`.
    fn bits<'a>(&self, probe: u32, keys: &[u64], room: Scratch<'a, u64>) -> &'a [u64];
}

/// Probes given by a function of the key's index in the chunk and the probe's number.
pub struct ByIndex<F>(pub F);

impl<F: Fn(usize, u32) -> u64> Probes for ByIndex<F> {
    #[inline(always)]
    fn bits<'a>(&self, probe: u32, keys: &[u64], room: Scratch<'a, u64>) -> &'a [u64] {
        room.map(
            keys,
            #[inline(always)]
            |&key| self.0(key as usize, probe),
        )
    }
}

/// The keys of a chunk whose probes are [`ByIndex`].
pub fn indices(keys: usize) -> &'static [u64] {
    static INDICES: [u64; CHUNK] = {
        let (mut indices, mut index) = ([0; CHUNK], 0);
        while index < CHUNK {
            indices[index] = index as u64;
            index += 1;
        }
        indices
    };
    &INDICES[..keys]
}

/// Answers a chunk of lookups. A key is present if each of its `k` cells has some bit of `mask`
/// set or, with `COMMON`, if they all have the same one.
#[inline(always)]
pub fn contains<const COMMON: bool>(
    simd: impl Simd,
    table: &[u8],
    k: u32,
    mask: u64,
    probes: &impl Probes,
    chunk: &[u64],
    answers: &mut [bool],
) {
    let mut rooms = [const { Buffer::<u64, CHUNK>::new() }; 5];
    let [keys, digests, masks, bit_room, word_room] = &mut rooms;
    // Lanes past the survivors hold stale but valid keys, so whole vectors can be worked on.
    let padded = chunk.len().next_multiple_of(LANES);
    let keys = keys.scratch().padded_copy(indices(chunk.len()), padded, 0);
    let digests = digests.scratch().padded_copy(chunk, padded, 0);
    let masks = masks
        .scratch()
        .generate(if COMMON { padded } else { 0 }, |_| mask);

    let mut alive = chunk.len();
    for probe in 0..k {
        let lanes = alive.next_multiple_of(LANES);
        let bits = probes.bits(probe, &digests[..lanes], bit_room.scratch());
        // Only the cells that hold a bit for each slice can straddle two words.
        let (words, shift_mask) = match COMMON {
            true => (gather::words::<8>(table, bits, word_room.scratch()), 7),
            false => (gather::words::<64>(table, bits, word_room.scratch()), 63),
        };
        let mut kept = 0;
        if let Some(simd) = vectors(simd) {
            for at in (0..lanes).step_by(LANES) {
                let load = |from: &[u64]| u64x8::from_slice(simd, &from[at..at + LANES]);
                let wanted = if COMMON {
                    load(masks)
                } else {
                    u64x8::splat(simd, mask)
                };
                let found = (load(words) >> (load(bits) & shift_mask)) & wanted;
                let mut passed = found.simd_ne(0);
                if alive - at < LANES {
                    passed &= mask64x8::from_bitmask(simd, (1 << (alive - at)) - 1);
                }
                let (some_keys, some_digests) = (load(keys), load(digests));
                let survivors = kept..kept + LANES;
                some_keys
                    .compress(passed)
                    .store_slice(&mut keys[survivors.clone()]);
                some_digests
                    .compress(passed)
                    .store_slice(&mut digests[survivors.clone()]);
                if COMMON {
                    found.compress(passed).store_slice(&mut masks[survivors]);
                }
                kept += passed.to_bitmask().count_ones() as usize;
            }
        } else {
            for at in 0..alive {
                let found =
                    (words[at] >> (bits[at] & shift_mask)) & if COMMON { masks[at] } else { mask };
                (keys[kept], digests[kept]) = (keys[at], digests[at]);
                if COMMON {
                    masks[kept] = found;
                }
                kept += usize::from(found != 0);
            }
        }
        alive = kept;
        if alive == 0 {
            break;
        }
    }
    answers.fill(false);
    for &key in &keys[..alive] {
        answers[key as usize] = true;
    }
}

/// Calls `update` with the byte in which each probe of a chunk starts, and `operand` of the bit at
/// which it starts. The order is not that of the keys, so the updates must commute.
#[inline(always)]
pub fn update(
    table: &mut [u8],
    k: u32,
    probes: &impl Probes,
    digests: &[u64],
    operand: impl Fn(u64) -> u64,
    update: impl Fn(&mut u8, u8),
) {
    let [mut bits, mut operands] = [const { Buffer::<u64, CHUNK>::new() }; 2];
    for probe in 0..k {
        let bits = probes.bits(probe, digests, bits.scratch());
        let operands = operands.scratch().map(bits, |bit| operand(bit % 8));
        gather::update_bytes(table, bits, operands, &update);
    }
}

/// Whether [`update`] beats inserting key by key. It must have cache misses to overlap, or else
/// vectors that multiply 64-bit lanes in one step.
#[inline(always)]
pub fn updating_pays(_simd: impl Simd, table: &[u8]) -> bool {
    #[cfg(target_arch = "x86_64")]
    if _simd.level().as_avx512().is_some() {
        return true;
    }
    outgrows_cache(table)
}

/// Sets the bit of each probe of a chunk.
#[inline(always)]
pub fn set_bits(table: &mut [u8], k: u32, probes: &impl Probes, digests: &[u64]) {
    update(
        table,
        k,
        probes,
        digests,
        |bit| 1 << bit,
        |byte, mask| *byte |= mask,
    );
}
