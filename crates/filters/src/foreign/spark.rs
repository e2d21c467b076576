//! Versions 1 and 2 of Spark's `BloomFilter`, and the hash that they share.

use super::double_hashed::Dialect;
use super::{not_valid, require_no_seed, take};
use crate::Error;
use crate::error::require;
use crate::hash::HashFunction;
use crate::model::sizing::Dimensions;

/// Spark sets no limit, and gives a roomy filter of few keys thousands. A damaged k must not
/// make a lookup take seconds.
const MAX_PROBES: u32 = u16::MAX as u32;

/// Spark's MurmurHash3 x86 32, run twice with the first result as the second seed.
///
/// No crate has it, because it mixes each trailing byte, sign-extended, as a whole block.
#[derive(Clone, Copy, Debug, Default)]
pub struct SparkMurmur3;

impl SparkMurmur3 {
    #[inline(always)]
    fn pair(bytes: &[u8], seed: u64) -> [u32; 2] {
        let first = Self::once(bytes, (seed ^ seed >> 32) as u32);
        [first, Self::once(bytes, first)]
    }

    #[inline(always)]
    fn once(bytes: &[u8], seed: u32) -> u32 {
        let absorb = |state: u32, block: u32| {
            let block = block
                .wrapping_mul(0xcc9e_2d51)
                .rotate_left(15)
                .wrapping_mul(0x1b87_3593);
            (state ^ block)
                .rotate_left(13)
                .wrapping_mul(5)
                .wrapping_add(0xe654_6b64)
        };
        let (blocks, tail) = bytes.as_chunks();
        let blocks = blocks.iter().copied().map(u32::from_le_bytes);
        let tail = tail.iter().map(|&byte| byte as i8 as u32);
        let mut state = blocks.chain(tail).fold(seed, absorb) ^ bytes.len() as u32;
        state = (state ^ state >> 16).wrapping_mul(0x85eb_ca6b);
        state = (state ^ state >> 13).wrapping_mul(0xc2b2_ae35);
        state ^ state >> 16
    }
}

impl HashFunction for SparkMurmur3 {
    fn name(&self) -> &'static str {
        "spark-murmur3"
    }

    #[inline]
    fn hash(&self, bytes: &[u8], seed: u64) -> u64 {
        let [first, second] = Self::pair(bytes, seed);
        u64::from(first) << 32 | u64::from(second)
    }

    #[inline]
    fn hash_wide(&self, bytes: &[u8], seed: u64) -> u128 {
        let [first, second] = Self::pair(bytes, seed);
        u128::from(first) | u128::from(second) << 64
    }
}

#[derive(Clone, Copy, Debug)]
pub struct V1;

impl Dialect for V1 {
    const NAME: &'static str = "spark-v1";
    const MAX_PROBES: u32 = MAX_PROBES;
    const POSITION_BITS: u32 = 31;
    type Hash = SparkMurmur3;

    #[inline(always)]
    fn position([first, step]: [u64; 2], probe: u32) -> u64 {
        let sum = (first as i32).wrapping_add((step as i32).wrapping_mul(probe as i32 + 1));
        complement_if_negative(sum.into())
    }

    /// A negative sum also turns the step round. The factors are fitted to simulation.
    fn excess_share(unbroken: f64, m_is_power_of_two: bool) -> f64 {
        if m_is_power_of_two {
            0.3
        } else {
            0.48 * unbroken
        }
    }

    fn header(dimensions: Dimensions, seed: u64) -> Result<Vec<u8>, Error> {
        require_no_seed(seed)?;
        Ok([1, dimensions.k, dimensions.units as u32]
            .map(u32::to_be_bytes)
            .concat())
    }

    fn from_header(bytes: &mut &[u8]) -> Result<(Dimensions, u64), Error> {
        let [k, words] = fields_after_version(Self::NAME, 1, bytes)?;
        Ok((
            Dimensions {
                units: words.into(),
                k,
            },
            0,
        ))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct V2;

impl Dialect for V2 {
    const NAME: &'static str = "spark-v2";
    const MAX_PROBES: u32 = MAX_PROBES;
    const POSITION_BITS: u32 = 62;
    type Hash = SparkMurmur3;

    #[inline(always)]
    fn position(hashes: [u64; 2], probe: u32) -> u64 {
        let [first, step] = hashes.map(|hash| i64::from(hash as i32));
        complement_if_negative(first * i64::from(i32::MAX) + step * i64::from(probe + 1))
    }

    /// Its positions never overflow.
    fn excess_share(_: f64, _: bool) -> f64 {
        1.0
    }

    fn header(dimensions: Dimensions, seed: u64) -> Result<Vec<u8>, Error> {
        require(
            seed <= u32::MAX.into(),
            "the seed",
            seed,
            "under 2^32 for Spark",
        )?;
        Ok([2, dimensions.k, seed as u32, dimensions.units as u32]
            .map(u32::to_be_bytes)
            .concat())
    }

    fn from_header(bytes: &mut &[u8]) -> Result<(Dimensions, u64), Error> {
        let [k, seed, words] = fields_after_version(Self::NAME, 2, bytes)?;
        Ok((
            Dimensions {
                units: words.into(),
                k,
            },
            seed.into(),
        ))
    }
}

#[inline(always)]
fn complement_if_negative(sum: i64) -> u64 {
    (sum ^ sum >> 63) as u64
}

fn fields_after_version<const N: usize>(
    format: &str,
    expected: u32,
    bytes: &mut &[u8],
) -> Result<[u32; N], Error> {
    let mut field = || take(format, bytes).map(u32::from_be_bytes);
    let version = field()?;
    if version != expected {
        return Err(not_valid(
            format,
            format!("its version is {version}, not {expected}"),
        ));
    }
    let mut fields = [0; N];
    for slot in &mut fields {
        *slot = field()?;
    }
    Ok(fields)
}
