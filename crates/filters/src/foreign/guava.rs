//! Guava's `BloomFilter`.

use super::double_hashed::Dialect;
use super::{not_valid, require_no_seed, take};
use crate::Error;
use crate::hash::Murmur3;
use crate::model::sizing::Dimensions;

/// The ordinal of the strategy `MURMUR128_MITZ_64`.
const STRATEGY: u8 = 1;

#[derive(Clone, Copy, Debug)]
pub struct Guava;

impl Dialect for Guava {
    const NAME: &'static str = "guava";
    const MAX_PROBES: u32 = u8::MAX as u32;
    const POSITION_BITS: u32 = 63;
    const K_FROM_RATE: bool = true;
    type Hash = Murmur3;

    #[inline(always)]
    fn position([first, step]: [u64; 2], probe: u32) -> u64 {
        first.wrapping_add(step.wrapping_mul(probe.into())) & (u64::MAX >> 1)
    }

    fn excess_share(unbroken: f64, m_is_power_of_two: bool) -> f64 {
        if m_is_power_of_two { 1.0 } else { unbroken }
    }

    fn header(dimensions: Dimensions, seed: u64) -> Result<Vec<u8>, Error> {
        require_no_seed(seed)?;
        Ok([
            &[STRATEGY, dimensions.k as u8][..],
            &(dimensions.units as u32).to_be_bytes(),
        ]
        .concat())
    }

    fn from_header(bytes: &mut &[u8]) -> Result<(Dimensions, u64), Error> {
        let [strategy, k] = take(Self::NAME, bytes)?;
        if strategy != STRATEGY {
            let cause =
                format!("its strategy is {strategy}, and only 1 (MURMUR128_MITZ_64) is read");
            return Err(not_valid(Self::NAME, cause));
        }
        let units = u32::from_be_bytes(take(Self::NAME, bytes)?).into();
        Ok((Dimensions { units, k: k.into() }, 0))
    }
}
