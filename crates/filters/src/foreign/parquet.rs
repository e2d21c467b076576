//! Parquet's filter: the split-block layout, XXH64 and a Thrift header.

use super::{Format, Sizing, not_valid, require_no_seed, take};
use crate::config::{Demand, Goal};
use crate::error::require;
use crate::hash::HashFunction;
use crate::keying::Keying;
use crate::layout::digests::{LookupKernel, StoreKernel};
use crate::layout::split_block::SplitBlock;
use crate::layout::{Combine, Layout, NeverFull, SetsBits};
use crate::saved::Params;
use crate::{Error, Full, Inserted, Key, SimdLevel, Usage};

const BLOCK_BYTES: u64 = 32;
/// Writers stop growing a filter at 128 MiB.
const WRITER_MAX_BYTES: u64 = 128 << 20;

/// In Thrift's compact protocol: field 1, an i32, which is the length of the bitset.
const LENGTH_FIELD: u8 = 0x15;
/// Fields 2 to 4, each a union at its first choice (block, xxHash, uncompressed), and the end.
const AFTER_LENGTH: [u8; 13] = *b"\x1c\x1c\0\0\x1c\x1c\0\0\x1c\x1c\0\0\0";

/// XXH64, the hash of Parquet's filter.
#[derive(Clone, Copy, Debug, Default)]
pub struct Xxh64;

impl HashFunction for Xxh64 {
    fn name(&self) -> &'static str {
        "xxh64"
    }

    #[inline(always)]
    fn hash(&self, bytes: &[u8], seed: u64) -> u64 {
        xxhash_rust::xxh64::xxh64(bytes, seed)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Parquet(SplitBlock);

impl Format for Parquet {
    type Hash = Xxh64;
    const BIG_ENDIAN: bool = false;

    fn header(&self, seed: u64) -> Result<Vec<u8>, Error> {
        require_no_seed(seed)?;
        let mut header = vec![LENGTH_FIELD];
        let mut zigzag = self.bits() / 8 * 2;
        while zigzag >= 0x80 {
            header.push(zigzag as u8 | 0x80);
            zigzag >>= 7;
        }
        header.push(zigzag as u8);
        header.extend(AFTER_LENGTH);
        Ok(header)
    }

    fn from_header(bytes: &mut &[u8]) -> Result<(Self, u64), Error> {
        let invalid = |cause| Err(not_valid(Self::NAME, cause));
        if take(Self::NAME, bytes)? != [LENGTH_FIELD] {
            return invalid("it does not start with a Bloom filter header");
        }
        let mut zigzag = 0;
        for shift in (0..35).step_by(7) {
            let [byte] = take(Self::NAME, bytes)?;
            zigzag |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                break;
            }
        }
        if take(Self::NAME, bytes)? != AFTER_LENGTH {
            return invalid("its header does not say split-block, xxHash and uncompressed");
        }
        if zigzag == 0 || zigzag % (2 * BLOCK_BYTES) != 0 {
            return invalid("its length is not a whole number of blocks");
        }
        let blocks = zigzag / (2 * BLOCK_BYTES);
        Ok((Self::storable(SplitBlock { blocks })?, 0))
    }

    fn plausible_capacity(&self) -> u64 {
        self.bits() / 6
    }
}

impl Parquet {
    fn storable(layout: SplitBlock) -> Result<Self, Error> {
        let bytes = layout.blocks * BLOCK_BYTES;
        let fits = i32::try_from(bytes).is_ok();
        require(fits, "the size in bytes", bytes, "under 2 GiB for Parquet")?;
        Ok(Self(layout))
    }
}

impl Layout for Parquet {
    const NAME: &'static str = "parquet";
    type Options = Sizing;

    fn sized(demand: Demand, sizing: &Sizing) -> Result<Self, Error> {
        let (Sizing::Writer, Goal::Rate(rate)) = (sizing, demand.goal) else {
            return Self::storable(SplitBlock::sized(demand, &())?);
        };
        let bits = -8.0 * demand.keys as f64 / (1.0 - rate.powf(0.125)).ln();
        // A rate too low for an f64 divides by zero, whose sign is lost.
        let bits = bits.abs() as u64;
        // arrow-rs rounds down to bytes first, so a few bits past a power of two do not double it.
        let bytes = (bits / 8).clamp(BLOCK_BYTES, WRITER_MAX_BYTES);
        let blocks = bytes.next_power_of_two() / BLOCK_BYTES;
        Ok(Self(SplitBlock { blocks }))
    }

    fn bits(&self) -> u64 {
        self.0.bits()
    }

    fn k(&self) -> Option<u32> {
        self.0.k()
    }

    fn rate(&self, keys: u64) -> f64 {
        self.0.rate(keys)
    }

    fn usage(&self, table: &[u8], inserts: u64, capacity: u64) -> Usage {
        self.0.usage(table, inserts, capacity)
    }

    fn params(&self) -> Vec<u64> {
        self.0.params()
    }

    fn from_params(params: &mut Params<'_>) -> Result<Self, Error> {
        Self::storable(SplitBlock::from_params(params)?)
    }
}

impl LookupKernel for Parquet {
    #[inline(always)]
    fn prefetch(&self, table: &[u8], digest: u64) {
        self.0.prefetch(table, digest);
    }

    #[inline(always)]
    fn probe(&self, level: SimdLevel, table: &[u8], digest: u64) -> bool {
        self.0.probe(level, table, digest)
    }

    #[inline]
    fn probe_chunk(&self, level: SimdLevel, table: &[u8], digests: &[u64], answers: &mut [bool]) {
        self.0.probe_chunk(level, table, digests, answers);
    }
}

impl StoreKernel for Parquet {
    #[inline(always)]
    fn add(&mut self, level: SimdLevel, table: &mut [u8], digest: u64) -> Result<Inserted, Full> {
        self.0.add(level, table, digest)
    }

    #[inline]
    fn add_chunk(&mut self, level: SimdLevel, table: &mut [u8], digests: &[u64]) -> usize {
        self.0.add_chunk(level, table, digests)
    }
}

impl NeverFull for Parquet {}

impl Combine for Parquet {}

impl SetsBits for Parquet {
    #[inline(always)]
    fn masks<H: HashFunction>(
        &self,
        keying: &Keying<H>,
        key: &impl Key,
        visit: impl FnMut(usize, u64),
    ) {
        self.0.masks(keying, key, visit);
    }
}
