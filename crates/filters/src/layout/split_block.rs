//! Parquet's split-block filter: one bit in each of the eight 32-bit words of a 256-bit block.
//!
//! The digest's high half picks the block. Its low half, times a fixed odd number for each word,
//! gives that word's bit, so one vector multiply and shift make the whole mask.

use std::marker::PhantomData;

use fearless_simd::prelude::*;
use fearless_simd::{u8x32, u32x8};

use super::{Goal, Inserts, Layout, Occupancy, Params, SetsBits, Target};
use super::{binomial_mean, contains_each, sizing, vectors};
use crate::error::require;
use crate::kernel::pairs;
use crate::model::either;
use crate::{Error, Full, Inserted, Usage};

/// From the Parquet specification.
const SALTS: [u32; 8] = [
    0x47b6_137b,
    0x4497_4d91,
    0x8824_ad5b,
    0xa2b7_289d,
    0x7054_95c7,
    0x2df1_424b,
    0x9efc_4947,
    0x5c6b_fb31,
];
const BLOCK_BYTES: usize = 32;
type Block = [u8; BLOCK_BYTES];
const BLOCK_BITS: u64 = 256;
/// The chance that a key of the same block leaves a given bit clear.
const MISSES_BIT: f64 = 31.0 / 32.0;

/// What differs between our split-block filter and the one in Parquet's files.
pub trait Flavour: Copy + Send + Sync + 'static {
    const NAME: &'static str;
    const MAX_BLOCKS: u64;
    type Options: Default;

    /// The size, if the options fix it otherwise than by the formula.
    fn blocks(_: Target, _: &Self::Options) -> Option<u64> {
        None
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Own;

impl Flavour for Own {
    const NAME: &'static str = "split-block";
    /// The limit of the specification.
    const MAX_BLOCKS: u64 = (1 << 31) - 1;
    type Options = ();
}

/// The layout of a [`SplitBlockBloom`](crate::SplitBlockBloom).
#[derive(Clone, Copy, Debug)]
pub struct SplitBlock<F = Own> {
    blocks: u64,
    flavour: PhantomData<F>,
}

impl<F: Flavour> SplitBlock<F> {
    fn of(blocks: u64) -> Self {
        Self {
            blocks,
            flavour: PhantomData,
        }
    }

    pub(crate) fn checked(blocks: u64) -> Result<Self, Error> {
        let most = format!(
            "at most {} for {}",
            F::MAX_BLOCKS * BLOCK_BYTES as u64,
            F::NAME
        );
        require(
            blocks <= F::MAX_BLOCKS,
            "the size in bytes",
            blocks * BLOCK_BYTES as u64,
            &most,
        )?;
        Ok(Self::of(blocks))
    }

    #[inline(always)]
    fn block(self, digest: u64) -> usize {
        (((digest >> 32) * self.blocks) >> 32) as usize
    }

    #[inline(always)]
    fn block_of(self, table: &[u8], digest: u64) -> &Block {
        &table.as_chunks().0[self.block(digest)]
    }
}

#[inline(always)]
fn holds(simd: impl Simd, block: &Block, digest: u64) -> bool {
    match vectors(simd) {
        Some(simd) => (mask(simd, digest) & !load(simd, block))
            .simd_eq(0)
            .all_true(),
        None => {
            let words = block
                .as_chunks()
                .0
                .iter()
                .map(|word| u32::from_le_bytes(*word));
            words.zip(SALTS).fold(0, |missing, (word, salt)| {
                missing | bit(digest, salt) & !word
            }) == 0
        }
    }
}

#[inline(always)]
fn set(simd: impl Simd, block: &mut Block, digest: u64) -> Inserted {
    let present = holds(simd, block, digest);
    match vectors(simd) {
        Some(simd) => (load(simd, block) | mask(simd, digest))
            .to_bytes()
            .store_array(block),
        None => {
            for (word, salt) in block.as_chunks_mut().0.iter_mut().zip(SALTS) {
                *word = (u32::from_le_bytes(*word) | bit(digest, salt)).to_le_bytes();
            }
        }
    }
    Inserted::after(present)
}

#[inline(always)]
fn bit(digest: u64, salt: u32) -> u32 {
    1 << ((digest as u32).wrapping_mul(salt) >> 27)
}

#[inline(always)]
fn mask<S: Simd>(simd: S, digest: u64) -> u32x8<S> {
    u32x8::splat(simd, 1) << ((u32x8::load_array(simd, SALTS) * digest as u32) >> 27)
}

#[inline(always)]
fn load<S: Simd>(simd: S, bytes: &Block) -> u32x8<S> {
    u8x32::load_array_ref(simd, bytes).bitcast()
}

impl<F: Flavour> Layout for SplitBlock<F> {
    const NAME: &'static str = F::NAME;
    const ONE_KEY_IN_VECTORS: bool = true;
    type Options = F::Options;
    type Digest = u64;

    fn sized(target: Target, options: &F::Options) -> Result<Self, Error> {
        let (keys, most) = (target.keys, Own::MAX_BLOCKS);
        let rate = |blocks| Self::of(blocks).rate(keys);
        Self::checked(match (F::blocks(target, options), target.goal) {
            (Some(blocks), _) => blocks,
            (None, Goal::Bits(bits)) => (bits / BLOCK_BITS).max(1),
            (None, Goal::Rate(limit)) => {
                // This ignores uneven loads and so falls short, but is a close first guess.
                let bits_per_key = -8.0 / (-limit.powf(0.125)).ln_1p();
                let guess = (keys as f64 * bits_per_key) as u64 / BLOCK_BITS;
                sizing::smallest(guess, most, limit, rate)
                    .ok_or_else(|| sizing::unreachable_rate(limit, keys, rate(most)))?
            }
        })
    }

    fn bits(&self) -> u64 {
        self.blocks * BLOCK_BITS
    }

    fn k(&self) -> Option<u32> {
        Some(SALTS.len() as u32)
    }

    fn rate(&self, keys: u64) -> f64 {
        let load = keys as f64 / self.blocks as f64;
        if load > 4096.0 {
            return 1.0;
        }
        let crowding = binomial_mean(keys as f64, 1.0 / self.blocks as f64, 1, |load| {
            (1.0 - MISSES_BIT.powi(load as i32)).powi(8)
        });
        // All eight bits come from 32 bits of the digest, which a key of the block may share.
        either(crowding, load / 2f64.powi(32))
    }

    fn usage(&self, table: &[u8], inserts: u64, capacity: u64) -> Usage {
        let (mut filled, mut rate) = (0, 0.0);
        for block in table
            .as_chunks::<BLOCK_BYTES>()
            .0
            .iter()
            .take(self.blocks as usize)
        {
            let set = block
                .as_chunks()
                .0
                .iter()
                .map(|word| u64::from(u32::from_le_bytes(*word).count_ones()));
            filled += set.clone().sum::<u64>();
            rate += set.product::<u64>() as f64 / 32f64.powi(8);
        }
        // Of a bit's 255 neighbours, 31 share its word, and a key cannot hit both of those.
        let misses_both = (31.0 * 30.0 / 32.0 + 224.0 * MISSES_BIT * MISSES_BIT) / 255.0;
        let occupancy = Occupancy {
            cells: self.bits(),
            block_cells: BLOCK_BITS,
            hits_one: 1.0 - MISSES_BIT,
            hits_either: 1.0 - misses_both,
        };
        occupancy.usage(filled, rate / self.blocks as f64, inserts, capacity)
    }

    fn params(&self) -> Vec<u64> {
        vec![self.blocks]
    }

    fn from_params(params: &mut Params<'_>) -> Result<Self, Error> {
        params.take("block count", 1..=F::MAX_BLOCKS).map(Self::of)
    }

    #[inline(always)]
    fn lines(&self, digest: u64, mut visit: impl FnMut(u64)) {
        visit((self.block(digest) * BLOCK_BYTES) as u64);
    }

    #[inline(always)]
    fn contains(&self, simd: impl Simd, table: &[u8], digest: u64) -> bool {
        holds(simd, self.block_of(table, digest), digest)
    }

    #[inline(always)]
    fn contains_chunk(&self, simd: impl Simd, table: &[u8], digests: &[u64], answers: &mut [bool]) {
        if vectors(simd).is_none() {
            return contains_each(self, simd, table, digests, answers);
        }
        let (layout, salts) = (*self, pairs::both(u32x8::load_array(simd, SALTS)));
        pairs::answer(
            digests,
            answers,
            #[inline(always)]
            |pair @ &[a, b]| {
                let words = load(simd, layout.block_of(table, a))
                    .combine(load(simd, layout.block_of(table, b)));
                let bits = (salts * pairs::splat(simd, pair)) >> 27;
                ((words >> bits) & 1).simd_eq(0)
            },
        );
    }
}

impl<F: Flavour> Inserts for SplitBlock<F> {
    #[inline(always)]
    fn insert(&mut self, simd: impl Simd, table: &mut [u8], digest: u64) -> Result<Inserted, Full> {
        Ok(set(
            simd,
            &mut table.as_chunks_mut().0[self.block(digest)],
            digest,
        ))
    }
}

impl<F: Flavour> SetsBits for SplitBlock<F> {
    #[inline(always)]
    fn masks(&self, digest: u64, mut visit: impl FnMut(usize, u64)) {
        for (word, &[low, high]) in SALTS.as_chunks().0.iter().enumerate() {
            let mask = u64::from(bit(digest, low)) | u64::from(bit(digest, high)) << 32;
            visit(self.block(digest) * (BLOCK_BYTES / 8) + word, mask);
        }
    }
}
