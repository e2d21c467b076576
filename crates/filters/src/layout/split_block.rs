//! Parquet's split-block filter: one bit in each of the eight 32-bit words of a 256-bit block.

use fearless_simd::prelude::*;
use fearless_simd::{u8x32, u32x8};

use super::digests::{LookupKernel, StoreKernel};
use super::{Combine, Layout, NeverFull, SetsBits};
use crate::config::{Demand, Goal};
use crate::hash::HashFunction;
use crate::kernel::{pairs, window};
use crate::keying::Keying;
use crate::model::coverage::binomial_mean;
use crate::model::occupancy::Occupancy;
use crate::model::{either, sizing};
use crate::saved::Params;
use crate::simd::call_kernel;
use crate::{Error, Full, Inserted, Key, SimdLevel, Usage};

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
/// The specification allows fewer than 2^31 blocks.
const MAX_BLOCKS: u64 = (1 << 31) - 1;
/// The chance that a key of the same block leaves a given bit clear.
const MISSES_BIT: f64 = 31.0 / 32.0;

#[derive(Clone, Copy, Debug)]
pub struct SplitBlock {
    pub blocks: u64,
}

impl SplitBlock {
    #[inline(always)]
    fn block(self, digest: u64) -> usize {
        (((digest >> 32) * self.blocks) >> 32) as usize
    }

    #[inline(always)]
    fn block_of(self, table: &[u8], digest: u64) -> &Block {
        &table.as_chunks().0[self.block(digest)]
    }

    #[inline(always)]
    fn probe_all<S: Simd>(
        self,
        simd: Option<S>,
        table: &[u8],
        digests: &[u64],
        answers: &mut [bool],
    ) {
        let Some(simd) = simd else {
            for (answer, &digest) in answers.iter_mut().zip(digests) {
                *answer = holds(None::<S>, self.block_of(table, digest), digest);
            }
            return;
        };
        let salts = pairs::both(u32x8::load_array(simd, SALTS));
        pairs::answer(
            digests,
            answers,
            #[inline(always)]
            |pair @ &[a, b]| {
                let words = load(simd, self.block_of(table, a))
                    .combine(load(simd, self.block_of(table, b)));
                let bits = (salts * pairs::splat(simd, pair)) >> 27;
                ((words >> bits) & 1).simd_eq(0)
            },
        );
    }
}

#[inline(always)]
fn holds<S: Simd>(simd: Option<S>, block: &Block, digest: u64) -> bool {
    match simd {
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
fn set<S: Simd>(simd: Option<S>, block: &mut Block, digest: u64) -> Inserted {
    let present = holds(simd, block, digest);
    match simd {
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

impl Layout for SplitBlock {
    const NAME: &'static str = "split-block";
    type Options = ();

    fn sized(Demand { keys, goal, .. }: Demand, (): &()) -> Result<Self, Error> {
        let rate = |blocks| Self { blocks }.rate(keys);
        let blocks = match goal {
            Goal::Bits(bits) => (bits / BLOCK_BITS).max(1),
            Goal::Rate(target) => {
                // This ignores uneven loads and so falls short, but is a close first guess.
                let bits_per_key = -8.0 / (-target.powf(0.125)).ln_1p();
                let guess = (keys as f64 * bits_per_key) as u64 / BLOCK_BITS;
                sizing::smallest(guess, MAX_BLOCKS, target, rate)
                    .ok_or_else(|| sizing::unreachable_rate(target, keys, rate(MAX_BLOCKS)))?
            }
        };
        crate::error::require(
            blocks <= MAX_BLOCKS,
            "the size in blocks",
            blocks,
            "under 2^31",
        )?;
        Ok(Self { blocks })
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
        let blocks = params.take("block count", 1..=MAX_BLOCKS)?;
        Ok(Self { blocks })
    }
}

impl LookupKernel for SplitBlock {
    #[inline(always)]
    fn prefetch(&self, table: &[u8], digest: u64) {
        window::prefetch(table, (self.block(digest) * BLOCK_BYTES) as u64);
    }

    #[inline(always)]
    fn probe(&self, level: SimdLevel, table: &[u8], digest: u64) -> bool {
        let block = self.block_of(table, digest);
        call_kernel!(level, |simd, block: &Block, digest: u64| -> bool {
            holds(simd, block, digest)
        })
    }

    fn probe_chunk(&self, level: SimdLevel, table: &[u8], digests: &[u64], answers: &mut [bool]) {
        let layout = *self;
        call_kernel!(level, |simd,
                             layout: SplitBlock,
                             table: &[u8],
                             digests: &[u64],
                             answers: &mut [bool]|
         -> () {
            layout.probe_all(simd, table, digests, answers)
        });
    }
}

impl StoreKernel for SplitBlock {
    #[inline(always)]
    fn add(&mut self, level: SimdLevel, table: &mut [u8], digest: u64) -> Result<Inserted, Full> {
        let block = &mut table.as_chunks_mut().0[self.block(digest)];
        Ok(call_kernel!(level, |simd,
                                block: &mut Block,
                                digest: u64|
         -> Inserted {
            set(simd, block, digest)
        }))
    }

    fn add_chunk(&mut self, level: SimdLevel, table: &mut [u8], digests: &[u64]) -> usize {
        let layout = *self;
        call_kernel!(level, |simd,
                             layout: SplitBlock,
                             table: &mut [u8],
                             digests: &[u64]|
         -> () {
            let blocks = table.as_chunks_mut().0;
            for &digest in digests {
                set(simd, &mut blocks[layout.block(digest)], digest);
            }
        });
        digests.len()
    }
}

impl NeverFull for SplitBlock {}

impl Combine for SplitBlock {}

impl SetsBits for SplitBlock {
    #[inline(always)]
    fn lines<H: HashFunction>(
        &self,
        keying: &Keying<H>,
        key: &impl Key,
        mut visit: impl FnMut(usize),
    ) {
        visit(self.block(keying.digest(key)) * (BLOCK_BYTES / 8));
    }

    #[inline(always)]
    fn masks<H: HashFunction>(
        &self,
        keying: &Keying<H>,
        key: &impl Key,
        mut visit: impl FnMut(usize, u64),
    ) {
        let digest = keying.digest(key);
        for (word, &[low, high]) in SALTS.as_chunks().0.iter().enumerate() {
            let mask = u64::from(bit(digest, low)) | u64::from(bit(digest, high)) << 32;
            visit(self.block(digest) * (BLOCK_BYTES / 8) + word, mask);
        }
    }
}
