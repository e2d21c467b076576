//! k probes within one block of a cache line or less: what the blocked filters share.
//!
//! Each probe has a fixed odd number, its salt. Its position in the block is the top bits of that
//! salt times 32 bits of the digest, so a vector works out a group of eight probes in one multiply.

use fearless_simd::prelude::*;
use fearless_simd::{mask32x8, mask32x16, u32x8, u32x16};

use crate::config::Target;
use crate::kernel::mix::{GOLDEN, low_bits, mix, reduce};
use crate::kernel::{block, pairs};
use crate::model::occupancy::Occupancy;
use crate::model::sizing::{self, Dimensions, Unit};
use crate::model::{coverage, either, with_hash_floor};
use crate::saved::Params;
use crate::scratch::Buffer;
use crate::simd::{out_of_line, vectors};
use crate::{Error, MAX_BITS, MAX_K, Usage};

const LANES: u32 = 8;

/// Groups of positions that an update works out ahead.
const STAGED: usize = 128;

/// Probes that share a seed. Two keys of a block have the same seed with a chance of 2^-32, so
/// rates low enough to need more probes than this need a second seed too.
const PROBES_A_SEED: u32 = 16;

/// The salts of a filter's last group of probes, by its k: entry 6 has the salts of probes 0 to 5,
/// and entry 11 those of probes 8 to 10. The lanes left over repeat the group's first probe, which
/// does no harm and saves masking them out.
static SALTS: [[u32; LANES as usize]; MAX_K as usize + 1] = {
    let mut salts = [[0; LANES as usize]; MAX_K as usize + 1];
    let mut index = 0;
    while index < MAX_K * LANES {
        let (k, lane) = (index / LANES + 1, index % LANES);
        let first = (k - 1) / LANES * LANES;
        let probe = if first + lane < k {
            first + lane
        } else {
            first
        };
        salts[k as usize][lane as usize] = mix(GOLDEN.wrapping_mul(probe as u64 + 1)) as u32 | 1;
        index += 1;
    }
    salts
};

/// The kernels for one size of block and width of cell, which are fixed at compile time.
pub struct BlockKernel<const BYTES: usize, const CELL_BITS: u32>;

/// A row of blocks, in one of which each key has its `k` cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Blocks {
    pub blocks: u64,
    /// The cells in a block.
    pub cells: u32,
    pub k: u32,
}

impl Blocks {
    pub fn sized(target: Target, block_bits: u32, cell_bits: u32) -> Result<Self, Error> {
        let cells = block_bits / cell_bits;
        let unit = Unit {
            bits: block_bits.into(),
            cells: cells.into(),
        };
        let layout = |Dimensions { units, k }| Self {
            blocks: units,
            cells,
            k,
        };
        sizing::dimensions(target, unit, |dimensions| {
            layout(dimensions).rate(target.keys)
        })
        .map(layout)
    }

    pub fn params(self) -> Vec<u64> {
        vec![self.blocks, self.k.into(), self.cells.ilog2().into()]
    }

    pub fn from_params(
        params: &mut Params<'_>,
        log2_cells: std::ops::RangeInclusive<u32>,
    ) -> Result<Self, Error> {
        Ok(Self {
            blocks: params.take("block count", 1..=MAX_BITS / 64)?,
            k: params.take("k", 1..=MAX_K)?,
            cells: 1 << params.take("block size", log2_cells)?,
        })
    }

    pub fn rate(self, keys: u64) -> f64 {
        let crowding = coverage::blocked_rate(self.blocks, self.cells, keys, self.k);
        let later_probes = self.k.saturating_sub(PROBES_A_SEED);
        let same_seed = (keys as f64 / self.blocks as f64 / 2f64.powi(32)).min(1.0)
            * crowding.powf(f64::from(later_probes) / f64::from(self.k));
        with_hash_floor(either(crowding, same_seed), keys)
    }

    /// The usage, from the cells in use in each block.
    pub fn usage(self, in_use: impl Iterator<Item = u32>, inserts: u64, capacity: u64) -> Usage {
        let mut blocks_with = vec![0u64; self.cells as usize + 1];
        for cells in in_use.take(self.blocks as usize) {
            blocks_with[cells as usize] += 1;
        }
        let (mut filled, mut rate) = (0, 0.0);
        for (cells, blocks) in (0u64..).zip(blocks_with) {
            filled += cells * blocks;
            rate += blocks as f64 * (cells as f64 / f64::from(self.cells)).powi(self.k as i32);
        }
        let block_cells = u64::from(self.cells);
        Occupancy::uniform(self.blocks * block_cells, block_cells, self.k).usage(
            filled,
            rate / self.blocks as f64,
            inserts,
            capacity,
        )
    }

    #[inline(always)]
    pub fn block(self, digest: u64) -> usize {
        reduce(digest, self.blocks) as usize
    }

    /// Whether the table has the shape that one-key calls are tuned for: whole lines, and one
    /// group of lanes.
    #[inline(always)]
    pub fn is_plain(self, cell_bits: u32) -> bool {
        self.cells * cell_bits == 512 && self.k <= LANES
    }

    #[inline(always)]
    pub fn groups(self) -> u32 {
        self.k.div_ceil(LANES)
    }

    #[inline(always)]
    fn salts(self, group: u32) -> &'static [u32; LANES as usize] {
        &SALTS[self.k.min((group + 1) * LANES).min(MAX_K) as usize]
    }
}

/// The seed of a group of lanes. The digest's high bits are spent on picking the block.
#[inline(always)]
fn seed(digest: u64, group: u32) -> u32 {
    match group * LANES / PROBES_A_SEED {
        0 => digest as u32,
        later => mix(digest.wrapping_add(GOLDEN.wrapping_mul(later.into()))) as u32,
    }
}

/// Runs `$body` with `$groups` a constant in the common cases, so that its loops unroll.
macro_rules! with_groups {
    ($layout:expr, $groups:ident => $body:expr) => {
        match $layout.groups() {
            1 => {
                let $groups = 1;
                $body
            }
            2 if BYTES == 64 => {
                let $groups = 2;
                $body
            }
            $groups => $body,
        }
    };
}

impl<const BYTES: usize, const CELL_BITS: u32> BlockKernel<BYTES, CELL_BITS> {
    const SHIFT: u32 = 32 - (BYTES * 8).ilog2();
    const CELL_START: u32 = !(CELL_BITS - 1);
    const CELL: u32 = low_bits(CELL_BITS) as u32;

    /// The first bit of each of a key's cells, within its block.
    #[inline(always)]
    pub fn positions(layout: Blocks, digest: u64) -> impl Iterator<Item = u32> {
        (0..layout.k).map(move |probe| {
            let salt = SALTS[probe as usize + 1][(probe % LANES) as usize];
            seed(digest, probe / LANES).wrapping_mul(salt) >> Self::SHIFT & Self::CELL_START
        })
    }

    /// [`positions`](Self::positions) of the first group, in a form that is vectorised.
    #[inline(always)]
    pub fn first_positions(layout: Blocks, digest: u64) -> [u32; LANES as usize] {
        layout.salts(0).map(
            #[inline(always)]
            |salt| seed(digest, 0).wrapping_mul(salt) >> Self::SHIFT & Self::CELL_START,
        )
    }

    #[inline(always)]
    fn group<S: Simd>(simd: S, layout: Blocks, digest: u64, group: u32) -> u32x8<S> {
        let products = u32x8::load_array_ref(simd, layout.salts(group)) * seed(digest, group);
        (products >> Self::SHIFT) & Self::CELL_START
    }

    /// `groups` is that of `layout`, passed apart so that it can be a constant.
    #[inline(always)]
    pub fn contains(
        simd: impl Simd,
        layout: Blocks,
        groups: u32,
        table: &[u8],
        digest: u64,
    ) -> bool {
        let bytes = &table.as_chunks::<BYTES>().0[layout.block(digest)];
        let Some(simd) = vectors(simd) else {
            let cell = |bit: u32| u32::from(bytes[bit as usize / 8]) >> (bit % 8) & Self::CELL;
            return Self::positions(layout, digest).fold(true, |all, bit| all & (cell(bit) != 0));
        };
        let line = block::load(simd, bytes);
        let mut empty = mask32x8::splat(simd, false);
        for group in 0..groups {
            let bits = Self::group(simd, layout, digest, group);
            let cells = block::words(simd, line, bits >> 5) >> (bits & 31);
            empty |= (cells & Self::CELL).simd_eq(0);
        }
        empty.all_false()
    }

    /// A call of its own, as it has a loop for each common number of groups.
    pub fn contains_chunk(
        simd: impl Simd,
        layout: Blocks,
        table: &[u8],
        digests: &[u64],
        answers: &mut [bool],
    ) {
        out_of_line(
            simd,
            #[inline(always)]
            move || with_groups!(layout, groups => Self::contains_in_groups(simd, layout, groups, table, digests, answers)),
        )
    }

    #[inline(always)]
    pub fn contains_in_groups(
        simd: impl Simd,
        layout: Blocks,
        groups: u32,
        table: &[u8],
        digests: &[u64],
        answers: &mut [bool],
    ) {
        let Some(simd) = vectors(simd) else {
            for (answer, &digest) in answers.iter_mut().zip(digests) {
                *answer = Self::contains(simd, layout, groups, table, digest);
            }
            return;
        };
        let blocks = table.as_chunks::<BYTES>().0;
        let first_salts = pairs::both(u32x8::load_array_ref(simd, layout.salts(0)));
        pairs::answer(
            digests,
            answers,
            #[inline(always)]
            |pair @ &[a, b]| {
                let both = [
                    block::load(simd, &blocks[layout.block(a)]),
                    block::load(simd, &blocks[layout.block(b)]),
                ];
                let mut empty = mask32x16::splat(simd, false);
                for group in 0..groups {
                    let products = match group {
                        0 => first_salts * pairs::splat(simd, pair),
                        _ => {
                            let seeds = [seed(a, group).into(), seed(b, group).into()];
                            pairs::both(u32x8::load_array_ref(simd, layout.salts(group)))
                                * pairs::splat(simd, &seeds)
                        }
                    };
                    let bits = (products >> Self::SHIFT) & Self::CELL_START;
                    let cells = block::words_of_pair(simd, both, bits >> 5) >> (bits & 31);
                    empty |= (cells & Self::CELL).simd_eq(0);
                }
                empty
            },
        )
    }

    /// The lowest bit of each of a key's cells, as 64-bit words.
    #[inline(always)]
    pub fn mask_words(layout: Blocks, digest: u64) -> [u64; 8] {
        let mut words = [0; 8];
        for bit in Self::positions(layout, digest) {
            words[bit as usize / 64] |= 1 << (bit % 64);
        }
        words
    }

    /// [`mask_words`](Self::mask_words) in a vector.
    #[inline(always)]
    pub fn mask<S: Simd>(simd: S, layout: Blocks, groups: u32, digest: u64) -> u32x16<S> {
        let mut mask = u32x16::splat(simd, 0);
        for group in 0..groups {
            mask |= block::mask(simd, Self::group(simd, layout, digest, group).as_array());
        }
        mask
    }

    /// Replaces each key's block with `update` of the block and the key's mask.
    #[inline(always)]
    pub fn update_chunk<S: Simd>(
        simd: S,
        layout: Blocks,
        table: &mut [u8],
        digests: &[u64],
        mut update: impl FnMut(u32x16<S>, u32x16<S>) -> u32x16<S>,
    ) {
        match layout.groups() {
            1 if BYTES == 64 => Self::update_plain(simd, layout, table, digests, update),
            1 => Self::update_in(simd, layout, [1, LANES], table, digests, &mut update),
            2 if BYTES == 64 => {
                Self::update_in(simd, layout, [2, LANES], table, digests, &mut update)
            }
            groups => Self::update_in(simd, layout, [groups, LANES], table, digests, &mut update),
        }
    }

    /// [`update_chunk`](Self::update_chunk), where there is one group.
    #[inline(always)]
    pub fn update_plain<S: Simd>(
        simd: S,
        layout: Blocks,
        table: &mut [u8],
        digests: &[u64],
        mut update: impl FnMut(u32x16<S>, u32x16<S>) -> u32x16<S>,
    ) {
        // Six probes are best for 1%, and each lane left out saves a tenth of the time.
        match layout.k {
            ..=6 => Self::update_in(simd, layout, [1, 6], table, digests, &mut update),
            _ => Self::update_in(simd, layout, [1, LANES], table, digests, &mut update),
        }
    }

    #[inline(always)]
    fn update_in<S: Simd>(
        simd: S,
        layout: Blocks,
        [groups, lanes]: [u32; 2],
        table: &mut [u8],
        digests: &[u64],
        update: &mut impl FnMut(u32x16<S>, u32x16<S>) -> u32x16<S>,
    ) {
        let blocks = table.as_chunks_mut::<BYTES>().0;
        let mut room = Buffer::<[u32; LANES as usize], STAGED>::new();
        let stride = groups as usize;
        for digests in digests.chunks(STAGED / stride) {
            // Positions go through memory, from which a broadcast costs no shuffle.
            let positions = room.scratch().generate(
                digests.len() * stride,
                #[inline(always)]
                |index| {
                    Self::group(
                        simd,
                        layout,
                        digests[index / stride],
                        (index % stride) as u32,
                    )
                    .to_array()
                },
            );
            for (&digest, positions) in digests.iter().zip(positions.chunks_exact(stride)) {
                let mut mask = u32x16::splat(simd, 0);
                for group in positions {
                    mask |= block::mask(simd, &group[..lanes as usize]);
                }
                let bytes = &mut blocks[layout.block(digest)];
                block::store((*update)(block::load(simd, bytes), mask), bytes);
            }
        }
    }
}
