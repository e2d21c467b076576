//! Parquet's filter: the split-block layout, XXH64 and a Thrift header.

use super::{Format, Sizing, not_valid, require_no_seed, take};
use crate::Error;
use crate::hash::HashFunction;
use crate::layout::split_block::Flavour;
use crate::layout::{Goal, Layout, SplitBlock, Target};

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
pub struct Parquet;

impl Format for SplitBlock<Parquet> {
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
        Ok((Self::checked(blocks, false)?, 0))
    }

    fn plausible_capacity(&self) -> u64 {
        self.bits() / 6
    }
}

impl Flavour for Parquet {
    const NAME: &'static str = "parquet";
    /// The header holds the length as an `i32`.
    const MAX_BLOCKS: u64 = i32::MAX as u64 / BLOCK_BYTES;
    type Options = Sizing;

    fn blocks(target: Target, sizing: &Sizing) -> Option<u64> {
        let (Sizing::Writer, Goal::Rate(rate)) = (sizing, target.goal) else {
            return None;
        };
        let bits = -8.0 * target.keys as f64 / (1.0 - rate.powf(0.125)).ln();
        // A rate too low for an f64 divides by zero, whose sign is lost.
        let bits = bits.abs() as u64;
        // arrow-rs rounds down to bytes first, so a few bits past a power of two do not double it.
        let bytes = (bits / 8).clamp(BLOCK_BYTES, WRITER_MAX_BYTES);
        Some(bytes.next_power_of_two() / BLOCK_BYTES)
    }
}
