//! The blocked Bloom filter: all of a key's bits in one block, a cache line by default.
//!
//! The digest's high bits pick the block, and its low bits the k positions in it. A call therefore
//! touches one line, and works on all its positions at once in a vector.

use fearless_simd::prelude::*;

use super::blocks::{BlockKernel, Blocks};
use super::{Inserts, Layout, Params, SetsBits, Table, Target, vectors};
use crate::error::require;
use crate::kernel::{block, packed};
use crate::simd::out_of_line;
use crate::table::LINE;
use crate::{Error, Full, Inserted, Usage};

crate::options! {
    /// The settings of a [`BlockedBloom`](crate::BlockedBloom).
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct BlockedOptions {
        /// 64, 128, 256 or 512 (the default). Smaller blocks fill less evenly and need more memory.
        pub block_bits: u32 = 512,
    }
}

/// The layout of a [`BlockedBloom`](crate::BlockedBloom).
#[derive(Clone, Copy, Debug)]
pub struct Blocked(Blocks);

/// Runs `$body` with `$bytes` the block size as a constant.
macro_rules! with_block {
    ($layout:expr, $bytes:ident => $body:expr) => {
        match $layout.cells {
            512 => {
                const $bytes: usize = 64;
                $body
            }
            256 => {
                const $bytes: usize = 32;
                $body
            }
            128 => {
                const $bytes: usize = 16;
                $body
            }
            _ => {
                const $bytes: usize = 8;
                $body
            }
        }
    };
}

impl Layout for Blocked {
    const NAME: &'static str = "blocked";
    const ONE_KEY_IN_VECTORS: bool = true;
    type Options = BlockedOptions;
    type Digest = u64;

    fn sized(
        target: Target,
        &BlockedOptions { block_bits }: &BlockedOptions,
    ) -> Result<Self, Error> {
        let valid = [64, 128, 256, 512].contains(&block_bits);
        require(valid, "block_bits", block_bits, "64, 128, 256 or 512")?;
        Blocks::sized(target, block_bits, 1).map(Self)
    }

    fn bits(&self) -> u64 {
        self.0.blocks * u64::from(self.0.cells)
    }

    fn k(&self) -> Option<u32> {
        Some(self.0.k)
    }

    fn rate(&self, keys: u64) -> f64 {
        self.0.rate(keys)
    }

    fn usage(&self, table: &[u8], inserts: u64, capacity: u64) -> Usage {
        let blocks = table.chunks_exact(self.0.cells as usize / 8);
        let set = blocks.map(|block| Table::count_ones(block) as u32);
        self.0.usage(set, inserts, capacity)
    }

    fn params(&self) -> Vec<u64> {
        self.0.params()
    }

    fn from_params(params: &mut Params<'_>) -> Result<Self, Error> {
        Blocks::from_params(params, 6..=9).map(Self)
    }

    #[inline(always)]
    fn lines(&self, digest: u64, mut visit: impl FnMut(u64)) {
        visit(self.0.block(digest) as u64 * u64::from(self.0.cells / 8));
    }

    #[inline(always)]
    fn contains(&self, simd: impl Simd, table: &[u8], digest: u64) -> bool {
        let layout = &self.0;
        if layout.is_plain(1) {
            return BlockKernel::<LINE, 1>::contains(simd, *layout, 1, table, digest);
        }
        out_of_line(
            simd,
            #[inline(always)]
            move || with_block!(layout, BYTES => BlockKernel::<BYTES, 1>::contains(simd, *layout, layout.groups(), table, digest)),
        )
    }

    #[inline(always)]
    fn contains_chunk(&self, simd: impl Simd, table: &[u8], digests: &[u64], answers: &mut [bool]) {
        let layout = self.0;
        if layout.is_plain(1) {
            return BlockKernel::<LINE, 1>::contains_in_groups(
                simd, layout, 1, table, digests, answers,
            );
        }
        with_block!(layout, BYTES => BlockKernel::<BYTES, 1>::contains_chunk(simd, layout, table, digests, answers));
    }
}

/// `groups` is that of `layout`, passed apart so that it can be a constant.
#[inline(always)]
fn insert<const BYTES: usize>(
    simd: impl Simd,
    layout: Blocks,
    groups: u32,
    table: &mut [u8],
    digest: u64,
) -> Inserted {
    let bytes = &mut table.as_chunks_mut::<BYTES>().0[layout.block(digest)];
    if vectors(simd).is_none() {
        let bits = BlockKernel::<BYTES, 1>::positions(layout, digest).map(u64::from);
        return Inserted::after(packed::set_all(bytes, bits));
    }
    let line = block::load(simd, bytes);
    let mask = BlockKernel::<BYTES, 1>::mask(simd, layout, groups, digest);
    block::store(line | mask, bytes);
    Inserted::after((mask & !line).simd_eq(0).all_true())
}

impl Blocked {
    /// A saved layout whose blocks are whole lines.
    pub(super) fn of_lines(params: &mut Params<'_>) -> Result<Self, Error> {
        Blocks::from_params(params, 9..=9).map(Self)
    }

    /// [`contains`](Layout::contains), where the blocks are known to be whole lines.
    #[inline(always)]
    pub(super) fn contains_in_lines(&self, simd: impl Simd, table: &[u8], digest: u64) -> bool {
        BlockKernel::<LINE, 1>::contains(simd, self.0, self.0.groups(), table, digest)
    }

    /// Inserts a chunk, and returns how many of its keys were new.
    pub(super) fn insert_counting(self, simd: impl Simd, table: &mut [u8], digests: &[u64]) -> u64 {
        out_of_line(
            simd,
            #[inline(always)]
            move || insert_chunk::<LINE>(simd, self.0, table, digests),
        )
    }
}

/// Returns how many keys were new. Where that is unused, the compiler drops the counting.
#[inline(always)]
fn insert_chunk<const BYTES: usize>(
    simd: impl Simd,
    layout: Blocks,
    table: &mut [u8],
    digests: &[u64],
) -> u64 {
    let mut new = 0;
    if vectors(simd).is_none() {
        for &digest in digests {
            let inserted = insert::<BYTES>(simd, layout, layout.groups(), table, digest);
            new += u64::from(inserted == Inserted::DefinitelyNew);
        }
        return new;
    }
    BlockKernel::<BYTES, 1>::update_chunk(
        simd,
        layout,
        table,
        digests,
        #[inline(always)]
        |line, mask| {
            new += u64::from((mask & !line).simd_ne(0).any_true());
            line | mask
        },
    );
    new
}

impl Inserts for Blocked {
    #[inline(always)]
    fn insert(&mut self, simd: impl Simd, table: &mut [u8], digest: u64) -> Result<Inserted, Full> {
        let layout = &self.0;
        if layout.is_plain(1) {
            return Ok(insert::<LINE>(simd, *layout, 1, table, digest));
        }
        Ok(out_of_line(
            simd,
            #[inline(always)]
            move || with_block!(layout, BYTES => insert::<BYTES>(simd, *layout, layout.groups(), table, digest)),
        ))
    }

    #[inline(always)]
    fn insert_chunk(&mut self, simd: impl Simd, table: &mut [u8], digests: &[u64]) -> usize {
        let layout = self.0;
        if layout.is_plain(1) && vectors(simd).is_some() {
            BlockKernel::<LINE, 1>::update_plain(
                simd,
                layout,
                table,
                digests,
                #[inline(always)]
                |line, mask| line | mask,
            );
        } else {
            with_block!(layout, BYTES => out_of_line(simd, #[inline(always)] move || _ = insert_chunk::<BYTES>(simd, layout, table, digests)));
        }
        digests.len()
    }
}

impl SetsBits for Blocked {
    const IN_ONE_LINE: bool = true;

    #[inline(always)]
    fn masks(&self, digest: u64, mut visit: impl FnMut(usize, u64)) {
        let layout = self.0;
        let first = layout.block(digest) * (layout.cells as usize / 64);
        if layout.is_plain(1) {
            let bits = BlockKernel::<LINE, 1>::first_positions(layout, digest);
            // Lanes past k repeat the first, and a loop of fixed length is unrolled.
            return bits.iter().for_each(
                #[inline(always)]
                |&bit| visit(first + bit as usize / 64, 1 << (bit % 64)),
            );
        }
        with_block!(layout, BYTES => for bit in BlockKernel::<BYTES, 1>::positions(layout, digest) {
            visit(first + bit as usize / 64, 1 << (bit % 64));
        })
    }
}
