//! The standard Ribbon filter (Dillinger and Walzer, 2021): a key's fingerprint is the XOR of a
//! random half of 128 neighbouring slots.
//!
//! The table is blocks of 64 slots, and a block holds one word for each bit of the fingerprint.
//! A lookup reads three neighbouring blocks, and a vector covers eight bits at once.

mod band;

use fearless_simd::prelude::*;
use fearless_simd::{u8x64, u64x8};

use super::solved::{self, Equations, Solves};
use super::{Layout, Params, Target, contains_each, vectors};
use crate::kernel::batch::CHUNK;
use crate::kernel::mix::{high_product_in_lanes, reduce, reduce_in_lanes};
use crate::kernel::packed;
use crate::scratch::Buffer;
use crate::table::LINE;
use crate::{Error, MAX_BITS, Usage};

const RIBBON: u64 = 128;
const BLOCK: u64 = 64;
const LANES: usize = 8;
/// The multipliers of a key's low and high coefficients. A plain product's low bits would depend on
/// few bits of the hash, so the high half of each is XORed in.
const FOLDED: [u64; 2] = [0x94d0_49bb_1331_11eb, 0xbf58_476d_1ce4_e5b9];

/// The layout of a [`Ribbon`](crate::Ribbon) filter.
#[derive(Clone, Copy, Debug)]
pub struct Ribbon {
    equations: Equations,
    blocks: u64,
}

impl Ribbon {
    fn slots(self) -> u64 {
        self.blocks * BLOCK
    }

    #[inline(always)]
    fn block_bytes(self) -> usize {
        8 * self.equations.width as usize
    }

    /// The first slot of a rehashed digest, which rises with the hash.
    #[inline(always)]
    fn start(self, hash: u64) -> u64 {
        reduce(hash, self.slots() - (RIBBON - 1))
    }

    /// Which of the 128 slots from the start are summed. The first always is.
    #[inline(always)]
    fn coefficients(hash: u64) -> u128 {
        let [low, high] = FOLDED.map(|multiplier| {
            let (low, high) = hash.carrying_mul(multiplier, 0);
            u128::from(low ^ high)
        });
        high << 64 | low | 1
    }

    /// The XOR of the slots that `masks` pick from the three blocks at `start`, in at least `bits` bits.
    #[inline(always)]
    fn sum(self, simd: impl Simd, table: &[u8], start: u64, masks: [u64; 3], bits: usize) -> u64 {
        let stride = self.block_bytes();
        let (blocks, mut sum) = (&table[(start / BLOCK) as usize * stride..], 0);
        if vectors(simd).is_none() {
            for bit in 0..bits {
                let word =
                    |block: usize| packed::word_at(blocks, block * stride + 8 * bit) & masks[block];
                sum |= u64::from((word(0) ^ word(1) ^ word(2)).count_ones() & 1) << bit;
            }
            return sum;
        }
        for bit in (0..bits).step_by(LANES) {
            let (blocks, mut picked) = (
                &blocks[8 * bit..][..2 * stride + LINE],
                u64x8::splat(simd, 0),
            );
            for (block, mask) in masks.into_iter().enumerate() {
                picked ^= u8x64::from_slice(simd, &blocks[block * stride..][..LINE])
                    .bitcast::<u64x8<_>>()
                    & mask;
            }
            sum |= (picked.count_ones() & 1).simd_ne(0).to_bitmask() << bit;
        }
        sum
    }
}

/// A key's coefficients, moved to where its start is in the first of three blocks.
#[inline(always)]
fn masks(start: u64, low: u64, high: u64) -> [u64; 3] {
    let shift = start % BLOCK;
    let carried = |word: u64| word >> 1 >> (63 - shift);
    [low << shift, high << shift | carried(low), carried(high)]
}

impl Layout for Ribbon {
    const NAME: &'static str = "ribbon";
    const ONE_KEY_IN_VECTORS: bool = true;
    type Options = ();
    type Digest = u64;

    fn sized(target: Target, (): &()) -> Result<Self, Error> {
        solved::sized(target)
    }

    fn bits(&self) -> u64 {
        self.slots() * u64::from(self.equations.width)
    }

    /// The last start reads, and masks away, a block past the end, in whole vectors.
    fn table_bytes(&self) -> u64 {
        self.bits() / 8 + self.block_bytes().next_multiple_of(LINE) as u64
    }

    fn rate(&self, keys: u64) -> f64 {
        self.equations.rate(keys)
    }

    fn usage(&self, _: &[u8], keys: u64, capacity: u64) -> Usage {
        Usage::counted(
            keys as f64 / self.slots() as f64,
            keys,
            self.rate(keys),
            capacity,
        )
    }

    fn params(&self) -> Vec<u64> {
        [&self.equations.params()[..], &[self.blocks]].concat()
    }

    fn from_params(params: &mut Params<'_>) -> Result<Self, Error> {
        Ok(Self {
            equations: Equations::from_params(params)?,
            blocks: params.take("block count", RIBBON / BLOCK..=MAX_BITS / BLOCK)?,
        })
    }

    #[inline(always)]
    fn lines(&self, digest: u64, mut visit: impl FnMut(u64)) {
        let stride = self.block_bytes() as u64;
        let first = self.start(self.equations.rehash(digest)) / BLOCK * stride;
        let last = first + 3 * stride - 1;
        // Up to eight bits a slot, three blocks lie within four lines.
        for line in 0..(3 * stride).div_ceil(LINE as u64).max(3) {
            visit(last.min(first + line * LINE as u64));
        }
        visit(last);
    }

    #[inline(always)]
    fn contains(&self, simd: impl Simd, table: &[u8], digest: u64) -> bool {
        let hash = self.equations.rehash(digest);
        let (start, coefficients) = (self.start(hash), Self::coefficients(hash));
        let masks = masks(start, coefficients as u64, (coefficients >> 64) as u64);
        let sum = self.sum(simd, table, start, masks, self.equations.width as usize);
        self.equations.agrees(hash, sum)
    }

    /// In stages, so that all but the loads are worked out for eight keys at once.
    #[inline(always)]
    fn contains_chunk(&self, simd: impl Simd, table: &[u8], digests: &[u64], answers: &mut [bool]) {
        let layout = *self;
        let is_narrow = vectors(simd).is_some() && layout.equations.width as usize <= LANES;
        let (true, Ok(range)) = (is_narrow, u32::try_from(layout.slots() - (RIBBON - 1))) else {
            return contains_each(self, simd, table, digests, answers);
        };
        let mut rooms = [const { Buffer::<u64, CHUNK>::new() }; 7];
        let [hashes, starts, lows, highs, a, b, c] = &mut rooms;
        let hashes = &*hashes
            .scratch()
            .map(digests, |&digest| layout.equations.rehash(digest));
        let starts = &*starts
            .scratch()
            .map(hashes, |&hash| reduce_in_lanes(hash, range));
        let fold = |hash: u64, multiplier| {
            hash.wrapping_mul(multiplier) ^ high_product_in_lanes(hash, multiplier)
        };
        let lows = &*lows
            .scratch()
            .map(hashes, |&hash| fold(hash, FOLDED[0]) | 1);
        let highs = &*highs.scratch().map(hashes, |&hash| fold(hash, FOLDED[1]));
        let of_key = |key: usize| masks(starts[key], lows[key], highs[key]);
        let a = &*a.scratch().generate(
            hashes.len(),
            #[inline(always)]
            |key| of_key(key)[0],
        );
        let b = &*b.scratch().generate(
            hashes.len(),
            #[inline(always)]
            |key| of_key(key)[1],
        );
        let c = &*c.scratch().generate(
            hashes.len(),
            #[inline(always)]
            |key| of_key(key)[2],
        );
        let mut sums = Buffer::<u8, CHUNK>::new();
        let sums = sums.scratch().generate(
            hashes.len(),
            #[inline(always)]
            |key| layout.sum(simd, table, starts[key], [a[key], b[key], c[key]], LANES) as u8,
        );
        for ((answer, &hash), &sum) in answers.iter_mut().zip(hashes).zip(&*sums) {
            *answer = layout.equations.agrees(hash, sum.into());
        }
    }
}

impl Solves for Ribbon {
    /// Keys queue for slots, and solving fails when the queue outgrows the ribbon. With a share
    /// e of spare slots, the chance of that at any one place is about exp(-2 * 128 * e).
    fn attempt(keys: u64, width: u32, attempt: u32) -> Result<Self, Error> {
        let spare = (keys as f64 / 4.0).ln().max(0.0) / 245.0;
        let slots = (keys as f64 * (1.0 + spare) * solved::growth(attempt)) as u64 + 16;
        Ok(Self {
            equations: Equations::new(keys, width, attempt),
            blocks: slots.max(RIBBON).div_ceil(BLOCK),
        })
    }

    fn width(&self) -> u32 {
        self.equations.width
    }

    fn working_bytes(&self, keys: u64) -> u64 {
        band::working_bytes(*self, keys)
    }

    #[inline(always)]
    fn solve(&self, _: impl Simd, digests: &mut [u64], table: &mut [u8]) -> Result<bool, Error> {
        band::solve(*self, digests, table)
    }
}
