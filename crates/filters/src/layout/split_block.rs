//! The split-block filter: one bit in each of a block's eight words. They have 32 bits, as in
//! Parquet, or 64 in a block that is a whole cache line.
//!
//! The digest's high half picks the block. Its low half, times a fixed odd number for each word,
//! gives that word's bit, so one vector multiply and shift make the whole mask.

use std::marker::PhantomData;

use fearless_simd::prelude::*;
use fearless_simd::{i64x8, u8x32, u8x64, u32x8, u32x16, u64x8};

use super::{Goal, Inserts, Layout, Occupancy, Params, SetsBits, Target};
use super::{binomial_mean, contains_each, sizing, vectors};
use crate::error::require;
use crate::kernel::batch::CHUNK;
use crate::kernel::gather::{pick, pick_mut, place};
use crate::kernel::pairs;
use crate::model::either;
use crate::scratch::Buffer;
use crate::table::LINE;
use crate::{Error, Full, Inserted, Usage};

crate::options! {
    /// The settings of a [`SplitBlockBloom`](crate::SplitBlockBloom).
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    #[non_exhaustive]
    pub struct SplitBlockOptions {
        /// 256 (the default), as in Parquet, or 512, which fills more evenly and so needs less memory.
        pub block_bits: u32 = 256,
    }
}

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
const HALF_LINE: usize = LINE / 2;

/// What differs between our split-block filter and the one in Parquet's files.
pub trait Flavour: Copy + Send + Sync + 'static {
    const NAME: &'static str;
    const MAX_BLOCKS: u64;
    const CAN_BE_WIDE: bool = false;
    type Options: Default;

    /// A block's bits.
    fn block_bits(_: &Self::Options) -> u32 {
        256
    }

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
    const CAN_BE_WIDE: bool = true;
    type Options = SplitBlockOptions;

    fn block_bits(options: &SplitBlockOptions) -> u32 {
        options.block_bits
    }
}

/// The layout of a [`SplitBlockBloom`](crate::SplitBlockBloom).
#[derive(Clone, Copy, Debug)]
pub struct SplitBlock<F = Own> {
    blocks: u64,
    /// Whether a block is a whole line.
    is_wide: bool,
    flavour: PhantomData<F>,
}

impl<F: Flavour> SplitBlock<F> {
    fn of(blocks: u64, is_wide: bool) -> Self {
        Self {
            blocks,
            is_wide,
            flavour: PhantomData,
        }
    }

    pub(crate) fn checked(blocks: u64, is_wide: bool) -> Result<Self, Error> {
        let bytes = Self::of(1, is_wide).block_bytes() as u64;
        let most = format!("at most {} for {}", F::MAX_BLOCKS * bytes, F::NAME);
        require(
            blocks <= F::MAX_BLOCKS,
            "the size in bytes",
            blocks * bytes,
            &most,
        )?;
        Ok(Self::of(blocks, is_wide))
    }

    #[inline(always)]
    fn is_wide(&self) -> bool {
        F::CAN_BE_WIDE && self.is_wide
    }

    /// As a block has eight words, this is also the bits of a word.
    #[inline(always)]
    fn block_bytes(&self) -> usize {
        HALF_LINE << usize::from(self.is_wide())
    }

    /// The chance that a key of the same block leaves a given bit clear.
    fn misses_bit(&self) -> f64 {
        1.0 - 1.0 / self.block_bytes() as f64
    }

    #[inline(always)]
    fn blocks<'a, const BYTES: usize>(&self, table: &'a [u8]) -> &'a [[u8; BYTES]] {
        &table.as_chunks().0[..self.blocks as usize]
    }
}

/// A key's bit in each word of a 256-bit block.
#[inline(always)]
fn narrow_mask<S: Simd>(simd: S, digest: u64) -> u32x8<S> {
    u32x8::splat(simd, 1) << ((u32x8::load_array(simd, SALTS) * digest as u32) >> 27)
}

#[inline(always)]
fn narrow_words<S: Simd>(simd: S, block: &[u8; HALF_LINE]) -> u32x8<S> {
    u8x32::load_array_ref(simd, block).bitcast()
}

/// How far below the top of each word of a line a key's bit is.
#[inline(always)]
fn wide_depths<S: Simd>(simd: S, digest: u64) -> u64x8<S> {
    let in_high_halves = u64x8::load_array(simd, SALTS.map(|salt| u64::from(salt) << 32));
    (in_high_halves.bitcast::<u32x16<S>>() * digest as u32).bitcast::<u64x8<S>>() >> 58
}

#[inline(always)]
fn wide_words<S: Simd>(simd: S, line: &[u8; LINE]) -> u64x8<S> {
    u8x64::load_array_ref(simd, line).bitcast()
}

/// A bit for each word of `line` that has the key's bit.
#[inline(always)]
fn wide_hits<S: Simd>(simd: S, line: &[u8; LINE], digest: u64) -> u8 {
    let at_top = wide_words(simd, line) << wide_depths(simd, digest);
    at_top.bitcast::<i64x8<S>>().simd_lt(0).to_bitmask() as u8
}

impl<F: Flavour> Layout for SplitBlock<F> {
    const NAME: &'static str = F::NAME;
    const ONE_KEY_IN_VECTORS: bool = true;
    type Options = F::Options;
    type Digest = u64;

    fn sized(target: Target, options: &F::Options) -> Result<Self, Error> {
        let block_bits = F::block_bits(options);
        require(
            [256, 512].contains(&block_bits),
            "block_bits",
            block_bits,
            "256 or 512",
        )?;
        let (keys, most, is_wide) = (target.keys, Own::MAX_BLOCKS, block_bits == 512);
        let rate = |blocks| Self::of(blocks, is_wide).rate(keys);
        let blocks = match (F::blocks(target, options), target.goal) {
            (Some(blocks), _) => blocks,
            (None, Goal::Bits(bits)) => (bits / u64::from(block_bits)).max(1),
            (None, Goal::Rate(limit)) => {
                // This ignores uneven loads and so falls short, but is a close first guess.
                let bits_per_key = -8.0 / (-limit.powf(0.125)).ln_1p();
                let guess = (keys as f64 * bits_per_key) as u64 / u64::from(block_bits);
                sizing::smallest(guess, most, limit, rate)
                    .ok_or_else(|| sizing::unreachable_rate(limit, keys, rate(most)))?
            }
        };
        Self::checked(blocks, is_wide)
    }

    fn bits(&self) -> u64 {
        self.blocks * 8 * self.block_bytes() as u64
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
            (1.0 - self.misses_bit().powi(load as i32)).powi(8)
        });
        // All eight bits come from 32 bits of the digest, which a key of the block may share.
        either(crowding, load / 2f64.powi(32))
    }

    fn usage(&self, table: &[u8], inserts: u64, capacity: u64) -> Usage {
        let (mut filled, mut rate, word_bits) = (0, 0.0, self.block_bytes() as f64);
        for block in table
            .chunks_exact(self.block_bytes())
            .take(self.blocks as usize)
        {
            let halves = block
                .as_chunks()
                .0
                .iter()
                .map(|half| u64::from(u32::from_le_bytes(*half).count_ones()));
            let mut set = [0; 8];
            for (half, bits) in halves.enumerate() {
                set[half >> usize::from(self.is_wide())] += bits;
            }
            filled += set.iter().sum::<u64>();
            rate += set.iter().product::<u64>() as f64 / word_bits.powi(8);
        }
        // A key cannot hit both a bit and a neighbour in the same word.
        let in_its_word = (word_bits - 1.0) * (word_bits - 2.0) / word_bits;
        let in_others = 7.0 * word_bits * self.misses_bit().powi(2);
        let occupancy = Occupancy {
            cells: self.bits(),
            block_cells: 8 * self.block_bytes() as u64,
            hits_one: 1.0 - self.misses_bit(),
            hits_either: 1.0 - (in_its_word + in_others) / (8.0 * word_bits - 1.0),
        };
        occupancy.usage(filled, rate / self.blocks as f64, inserts, capacity)
    }

    fn format_version(&self) -> u32 {
        1 + u32::from(self.is_wide())
    }

    fn params(&self) -> Vec<u64> {
        [self.blocks]
            .into_iter()
            .chain(self.is_wide().then_some(512))
            .collect()
    }

    fn from_params(params: &mut Params<'_>) -> Result<Self, Error> {
        let blocks = params.take("block count", 1..=F::MAX_BLOCKS)?;
        let is_wide = F::CAN_BE_WIDE && !params.is_empty();
        if is_wide {
            params.take("block size", 512..=512)?;
        }
        Ok(Self::of(blocks, is_wide))
    }

    #[inline(always)]
    fn lines(&self, digest: u64, mut visit: impl FnMut(u64)) {
        visit((place(self.blocks as usize, digest) * self.block_bytes()) as u64);
    }

    #[inline(always)]
    fn contains(&self, simd: impl Simd, table: &[u8], digest: u64) -> bool {
        match (vectors(simd), self.is_wide()) {
            (None, _) => self.has_masks(table, digest),
            (Some(simd), true) => {
                wide_hits(simd, pick(self.blocks(table), digest), digest) == u8::MAX
            }
            (Some(simd), false) => {
                let words = narrow_words(simd, pick(self.blocks(table), digest));
                (narrow_mask(simd, digest) & !words).simd_eq(0).all_true()
            }
        }
    }

    #[inline(always)]
    fn contains_chunk(&self, simd: impl Simd, table: &[u8], digests: &[u64], answers: &mut [bool]) {
        if vectors(simd).is_none() {
            return contains_each(self, simd, table, digests, answers);
        }
        if self.is_wide() {
            let (lines, mut room) = (self.blocks(table), Buffer::<u8, CHUNK>::new());
            let hits = room.scratch().map(
                digests,
                #[inline(always)]
                |&digest| wide_hits(simd, pick(lines, digest), digest),
            );
            for (answer, &hits) in answers.iter_mut().zip(&*hits) {
                *answer = hits == u8::MAX;
            }
            return;
        }
        let (blocks, salts) = (
            self.blocks(table),
            pairs::both(u32x8::load_array(simd, SALTS)),
        );
        pairs::answer(
            digests,
            answers,
            #[inline(always)]
            |pair @ &[a, b]| {
                let words = narrow_words(simd, pick(blocks, a))
                    .combine(narrow_words(simd, pick(blocks, b)));
                let bits = (salts * pairs::splat(simd, pair)) >> 27;
                ((words >> bits) & 1).simd_eq(0)
            },
        );
    }
}

impl<F: Flavour> Inserts for SplitBlock<F> {
    #[inline(always)]
    fn insert(&mut self, simd: impl Simd, table: &mut [u8], digest: u64) -> Result<Inserted, Full> {
        let blocks = self.blocks as usize;
        Ok(match (vectors(simd), self.is_wide()) {
            (None, _) => self.set_masks(table, digest),
            (Some(simd), true) => {
                let line = pick_mut(&mut table.as_chunks_mut().0[..blocks], digest);
                let (words, mask) = (
                    wide_words(simd, line),
                    u64x8::splat(simd, 1 << 63) >> wide_depths(simd, digest),
                );
                (words | mask).to_bytes().store_array(line);
                Inserted::after((mask & !words).simd_eq(0).all_true())
            }
            (Some(simd), false) => {
                let block = pick_mut(&mut table.as_chunks_mut().0[..blocks], digest);
                let (words, mask) = (narrow_words(simd, block), narrow_mask(simd, digest));
                (words | mask).to_bytes().store_array(block);
                Inserted::after((mask & !words).simd_eq(0).all_true())
            }
        })
    }
}

impl<F: Flavour> SetsBits for SplitBlock<F> {
    const IN_ONE_LINE: bool = true;

    #[inline(always)]
    fn masks(&self, digest: u64, mut visit: impl FnMut(usize, u64)) {
        let first = place(self.blocks as usize, digest) * (self.block_bytes() / 8);
        let products = SALTS.map(|salt| (digest as u32).wrapping_mul(salt));
        if self.is_wide() {
            for (word, product) in (first..).zip(products) {
                visit(word, 1 << 63 >> (product >> 26));
            }
        } else {
            for (word, [low, high]) in (first..).zip(products.as_chunks().0) {
                visit(word, 1 << (low >> 27) | 1 << 32 << (high >> 27));
            }
        }
    }
}
