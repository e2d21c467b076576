//! The standard Ribbon filter (Dillinger and Walzer, 2021): a key's fingerprint is the XOR of a
//! random half of 128 neighbouring slots.
//!
//! The table is blocks of 64 slots, and a block holds one word for each bit of the fingerprint.
//! A lookup reads three neighbouring blocks, and a vector covers eight bits at once.

mod band;

use fearless_simd::prelude::*;
use fearless_simd::{u8x64, u64x8};

use super::solved::{self, Equations, Solves};
use super::{Layout, Params, Table, Target, vectors};
use crate::kernel::mix::{low_bits, reduce};
use crate::kernel::packed;
use crate::table::LINE;
use crate::{Error, MAX_BITS, Usage};

const RIBBON: u64 = 128;
const BLOCK: u64 = 64;
const LANES: usize = 8;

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
        // A plain product's low bits would depend on few bits of the hash, so each is folded.
        let fold = |multiplier: u64| {
            let product = u128::from(hash) * u128::from(multiplier);
            u128::from((product ^ product >> 64) as u64)
        };
        fold(0xbf58_476d_1ce4_e5b9) << 64 | fold(0x94d0_49bb_1331_11eb) | 1
    }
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
        let span = 2 * stride + stride.next_multiple_of(LINE as u64);
        for offset in (0..span).step_by(LINE).chain([span - 1]) {
            visit(first + offset);
        }
    }

    #[inline(always)]
    fn contains(&self, simd: impl Simd, table: &[u8], digest: u64) -> bool {
        let hash = self.equations.rehash(digest);
        let (start, coefficients) = (self.start(hash), Self::coefficients(hash));
        let shift = start % BLOCK;
        let masks = [
            (coefficients << shift) as u64,
            (coefficients << shift >> 64) as u64,
            (coefficients >> 65) as u64 >> (63 - shift),
        ];
        let (stride, width) = (self.block_bytes(), self.equations.width);
        let blocks = &table[(start / BLOCK) as usize * stride..];
        let mut sum = 0;
        if let Some(simd) = vectors(simd) {
            for bit in (0..width as usize).step_by(LANES) {
                let mut picked = u64x8::splat(simd, 0);
                for (block, mask) in masks.into_iter().enumerate() {
                    let bytes = &blocks[block * stride + 8 * bit..][..LINE];
                    picked ^= u8x64::from_slice(simd, bytes).bitcast::<u64x8<_>>() & mask;
                }
                sum |= (picked.count_ones() & 1).simd_ne(0).to_bitmask() << bit;
            }
        } else {
            for bit in 0..width as usize {
                let word =
                    |block: usize| packed::word_at(blocks, block * stride + 8 * bit) & masks[block];
                sum |= u64::from((word(0) ^ word(1) ^ word(2)).count_ones() & 1) << bit;
            }
        }
        self.equations.any & (sum & low_bits(width) == self.equations.fingerprint(hash))
    }
}

impl Solves for Ribbon {
    /// Repeats would solve, but in a table sized for all of them.
    const TRIES_UNSORTED: bool = false;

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
    fn solve(&self, _: impl Simd, digests: &[u64]) -> Result<Option<Table>, Error> {
        band::solve(*self, digests)
    }
}
