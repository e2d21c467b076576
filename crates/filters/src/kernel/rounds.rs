//! Batch kernels for layouts whose probes are scattered over the whole table.
//!
//! A lookup goes in rounds: test probe 0 of every key, keep the survivors without a branch, test
//! their probe 1, and so on. An absent key costs about two probes and no mispredicted exit.

use fearless_simd::prelude::*;
use fearless_simd::{mask64x8, u64x8};

use super::batch::CHUNK;
use super::gather;
use crate::SimdLevel;
use crate::scratch::{Buffer, Scratch};
use crate::simd::dispatch;

const LANES: usize = 8;

/// Where each key of a chunk probes.
pub trait Probes {
    /// The first bit of the cell for probe number `probe` of some keys. `keys` are their indices
    /// in the chunk, and `digests` their digests.
    fn bits<'a>(
        &self,
        probe: u32,
        keys: &[u64],
        digests: &[u64],
        room: Scratch<'a, u64>,
    ) -> &'a [u64];
}

/// Probes given by a function of the key's index in the chunk and the probe's number.
pub struct ByIndex<F>(pub F);

impl<F: Fn(usize, u32) -> u64> Probes for ByIndex<F> {
    fn bits<'a>(&self, probe: u32, keys: &[u64], _: &[u64], room: Scratch<'a, u64>) -> &'a [u64] {
        room.map(keys, |&key| self.0(key as usize, probe))
    }
}

/// Stands in for the digests of `keys` keys whose probes are [`ByIndex`].
pub fn no_digests(keys: usize) -> &'static [u64] {
    &[0; CHUNK][..keys]
}

/// What a key's cells must hold for it to be present.
#[derive(Clone, Copy)]
pub enum Test {
    /// Each has some bit of this mask set.
    EachNonZero(u64),
    /// All have the same bit of this mask set.
    CommonBit(u64),
}

/// Answers a chunk of lookups. `digests` is only passed on to `probes`.
pub fn contains(
    level: SimdLevel,
    table: &[u8],
    k: u32,
    test: Test,
    probes: &dyn Probes,
    digests: &[u64],
    answers: &mut [bool],
) {
    match test {
        Test::EachNonZero(mask) => {
            dispatch!(level, simd => sift::<_, false>(simd, table, k, mask, probes, digests, answers))
        }
        Test::CommonBit(mask) => {
            dispatch!(level, simd => sift::<_, true>(simd, table, k, mask, probes, digests, answers))
        }
    }
}

#[inline(always)]
fn sift<S: Simd, const COMMON: bool>(
    simd: Option<S>,
    table: &[u8],
    k: u32,
    mask: u64,
    probes: &dyn Probes,
    chunk: &[u64],
    answers: &mut [bool],
) {
    let mut rooms = [const { Buffer::<u64, CHUNK>::new() }; 5];
    let [keys, digests, masks, bit_room, word_room] = &mut rooms;
    // Lanes past the survivors hold stale but valid keys, so whole vectors can be worked on.
    let padded = chunk.len().next_multiple_of(LANES);
    let keys = keys.scratch().generate(padded, |key| key as u64);
    keys[chunk.len()..].fill(0);
    let digests = digests.scratch().padded_copy(chunk, padded, 0);
    let masks = masks
        .scratch()
        .generate(if COMMON { padded } else { 0 }, |_| mask);

    let mut alive = chunk.len();
    for probe in 0..k {
        let lanes = alive.next_multiple_of(LANES);
        let bits = probes.bits(probe, &keys[..lanes], &digests[..lanes], bit_room.scratch());
        let words = gather::words(table, bits, word_room.scratch());
        let mut kept = 0;
        if let Some(simd) = simd {
            for at in (0..lanes).step_by(LANES) {
                let load = |from: &[u64]| u64x8::from_slice(simd, &from[at..at + LANES]);
                let wanted = if COMMON {
                    load(masks)
                } else {
                    u64x8::splat(simd, mask)
                };
                let found = (load(words) >> (load(bits) & 7)) & wanted;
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
                let found = (words[at] >> (bits[at] % 8)) & if COMMON { masks[at] } else { mask };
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
    probes: &dyn Probes,
    digests: &[u64],
    operand: impl Fn(u64) -> u64,
    update: impl Fn(&mut u8, u8),
) {
    let [mut keys, mut bits, mut operands] = [const { Buffer::<u64, CHUNK>::new() }; 3];

    let keys = keys.scratch().generate(digests.len(), |key| key as u64);
    for probe in 0..k {
        let bits = probes.bits(probe, keys, digests, bits.scratch());
        let operands = operands.scratch().map(bits, |bit| operand(bit % 8));
        gather::update_bytes(table, bits, operands, &update);
    }
}
