//! The blocked Bloom filter: all of a key's bits in one block, a cache line by default.

use fearless_simd::prelude::*;

use super::digests::{LookupKernel, StoreKernel};
use super::lines::{Cells, Lines};
use super::{Combine, Layout, NeverFull, SetsBits, classic};
use crate::config::Demand;
use crate::error::require;
use crate::hash::HashFunction;
use crate::kernel::block;
use crate::keying::Keying;
use crate::saved::Params;
use crate::simd::call_kernel;
use crate::table::LINE;
use crate::{Error, Full, Inserted, Key, SimdLevel, Usage};

/// The settings of a [`BlockedBloom`](crate::BlockedBloom).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlockedOptions {
    /// 64, 128, 256 or 512 (the default). Smaller blocks fill less evenly and need more memory.
    pub block_bits: u32,
}

impl Default for BlockedOptions {
    fn default() -> Self {
        Self { block_bits: 512 }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Blocked(Lines);

/// Runs `$body` with `$bytes` the block size as a constant.
macro_rules! with_block {
    ($lines:expr, $bytes:ident => $body:expr) => {
        match $lines.cells {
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
    type Options = BlockedOptions;

    fn sized(
        demand: Demand,
        &BlockedOptions { block_bits }: &BlockedOptions,
    ) -> Result<Self, Error> {
        let valid = [64, 128, 256, 512].contains(&block_bits);
        require(valid, "block_bits", block_bits, "64, 128, 256 or 512")?;
        Lines::sized(demand, block_bits, 1).map(Self)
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
        let set = blocks.map(|block| classic::count_set(block) as u32);
        self.0.usage(set, inserts, capacity)
    }

    fn params(&self) -> Vec<u64> {
        self.0.params()
    }

    fn from_params(params: &mut Params<'_>) -> Result<Self, Error> {
        Lines::from_params(params, 6..=9).map(Self)
    }
}

#[inline(always)]
fn add<S: Simd, const BYTES: usize>(
    simd: Option<S>,
    lines: Lines,
    groups: u32,
    table: &mut [u8],
    digest: u64,
) -> Inserted {
    let bytes = &mut table.as_chunks_mut::<BYTES>().0[lines.block(digest)];
    let Some(simd) = simd else {
        return classic::set_all(
            bytes,
            Cells::<BYTES, 1>::positions(lines, digest).map(u64::from),
        );
    };
    let (line, mask) = (
        block::load(simd, bytes),
        Cells::<BYTES, 1>::mask(simd, lines, groups, digest),
    );
    block::store(line | mask, bytes);
    Inserted::after((mask & !line).simd_eq(0).all_true())
}

/// Returns how many keys were new. Where that is unused, the compiler drops the counting.
#[inline(always)]
fn add_chunk<S: Simd, const BYTES: usize>(
    simd: Option<S>,
    lines: Lines,
    table: &mut [u8],
    digests: &[u64],
) -> u64 {
    let mut new = 0;
    match simd {
        Some(simd) => Cells::<BYTES, 1>::update_chunk(
            simd,
            lines,
            table,
            digests,
            #[inline(always)]
            |line, mask| {
                new += u64::from((mask & !line).simd_ne(0).any_true());
                line | mask
            },
        ),
        None => {
            for &digest in digests {
                new += u64::from(
                    add::<S, BYTES>(None, lines, lines.groups(), table, digest)
                        == Inserted::DefinitelyNew,
                );
            }
        }
    }
    new
}

impl Blocked {
    /// Inserts a chunk, and returns how many of its keys were new.
    pub fn add_chunk_counting(self, level: SimdLevel, table: &mut [u8], digests: &[u64]) -> u64 {
        let lines = &self.0;
        with_block!(lines, BYTES => call_kernel!(level, |simd, lines: &Lines, table: &mut [u8], digests: &[u64]| -> u64 {
            add_chunk::<_, BYTES>(simd, *lines, table, digests)
        }))
    }

    #[inline(never)]
    fn probe_any(&self, level: SimdLevel, table: &[u8], digest: u64) -> bool {
        let lines = &self.0;
        with_block!(lines, BYTES => call_kernel!(level, |simd, lines: &Lines, table: &[u8], digest: u64| -> bool {
            Cells::<BYTES, 1>::probe(simd, *lines, lines.groups(), table, digest)
        }))
    }

    #[inline(never)]
    fn add_any(&self, level: SimdLevel, table: &mut [u8], digest: u64) -> Inserted {
        let lines = &self.0;
        with_block!(lines, BYTES => call_kernel!(level, |simd, lines: &Lines, table: &mut [u8], digest: u64| -> Inserted {
            add::<_, BYTES>(simd, *lines, lines.groups(), table, digest)
        }))
    }
}

impl LookupKernel for Blocked {
    #[inline(always)]
    fn prefetch(&self, table: &[u8], digest: u64) {
        self.0.prefetch(table, digest, self.0.cells / 8);
    }

    #[inline(always)]
    fn probe(&self, level: SimdLevel, table: &[u8], digest: u64) -> bool {
        let lines = &self.0;
        if !lines.is_plain(1) {
            return self.probe_any(level, table, digest);
        }
        call_kernel!(level, |simd,
                             lines: &Lines,
                             table: &[u8],
                             digest: u64|
         -> bool {
            Cells::<LINE, 1>::probe(simd, *lines, 1, table, digest)
        })
    }

    fn probe_chunk(&self, level: SimdLevel, table: &[u8], digests: &[u64], answers: &mut [bool]) {
        let lines = &self.0;
        with_block!(lines, BYTES => call_kernel!(level, |simd, lines: &Lines, table: &[u8], digests: &[u64], answers: &mut [bool]| -> () {
            Cells::<BYTES, 1>::probe_chunk(simd, *lines, table, digests, answers)
        }))
    }
}

impl StoreKernel for Blocked {
    #[inline(always)]
    fn add(&mut self, level: SimdLevel, table: &mut [u8], digest: u64) -> Result<Inserted, Full> {
        let lines = &self.0;
        if !lines.is_plain(1) {
            return Ok(self.add_any(level, table, digest));
        }
        Ok(call_kernel!(level, |simd,
                                lines: &Lines,
                                table: &mut [u8],
                                digest: u64|
         -> Inserted {
            add::<_, LINE>(simd, *lines, 1, table, digest)
        }))
    }

    fn add_chunk(&mut self, level: SimdLevel, table: &mut [u8], digests: &[u64]) -> usize {
        let lines = &self.0;
        with_block!(lines, BYTES => call_kernel!(level, |simd, lines: &Lines, table: &mut [u8], digests: &[u64]| -> () {
            add_chunk::<_, BYTES>(simd, *lines, table, digests);
        }));
        digests.len()
    }
}

impl NeverFull for Blocked {}

impl Combine for Blocked {}

impl SetsBits for Blocked {
    #[inline(always)]
    fn lines<H: HashFunction>(
        &self,
        keying: &Keying<H>,
        key: &impl Key,
        mut visit: impl FnMut(usize),
    ) {
        visit(self.0.block(keying.digest(key)) * (self.0.cells as usize / 64));
    }

    #[inline(always)]
    fn masks<H: HashFunction>(
        &self,
        keying: &Keying<H>,
        key: &impl Key,
        mut visit: impl FnMut(usize, u64),
    ) {
        let (lines, digest) = (self.0, keying.digest(key));
        let first = lines.block(digest) * (lines.cells as usize / 64);
        with_block!(lines, BYTES => for bit in Cells::<BYTES, 1>::positions(lines, digest) {
            visit(first + bit as usize / 64, 1 << (bit % 64));
        })
    }
}
