//! What the layouts that are solved once for a whole key set share.

use super::{Layout, Simd};
use crate::Error;
use crate::config::{Goal, Target};
use crate::kernel::mix::{GOLDEN, low_bits, mix, reduce};
use crate::model::sizing::unreachable_rate;
use crate::model::with_hash_floor;
use crate::saved::Params;

const MAX_WIDTH: u32 = 32;

/// A layout whose table is the solution of one equation for each key.
pub trait Solves: Layout<Options = (), Digest = u64> {
    /// The layout for attempt number `attempt` at `keys` keys. Later attempts have more slots.
    fn attempt(keys: u64, width: u32, attempt: u32) -> Result<Self, Error>;

    /// The bits that each equation gives.
    fn width(&self) -> u32;

    /// The memory that [`solve`](Self::solve) needs beside the table and the digests.
    fn working_bytes(&self, keys: u64) -> u64;

    /// Fills the zeroed `table`, or returns `false` if these equations have no solution. It may
    /// then leave the digests in another order. Repeated digests must have none, so that the table is
    /// sized again for the distinct ones.
    fn solve(&self, simd: impl Simd, digests: &mut [u64], table: &mut [u8]) -> Result<bool, Error>;
}

/// What a key's equation must give, and which attempt's equations these are.
#[derive(Clone, Copy, Debug)]
pub struct Equations {
    pub width: u32,
    /// Odd.
    salt: u64,
    /// With no keys there is no equation, and the answer is always no.
    pub any: bool,
}

impl Equations {
    pub fn new(keys: u64, width: u32, attempt: u32) -> Self {
        Self {
            width,
            salt: mix(GOLDEN.wrapping_mul(u64::from(attempt) + 1)) | 1,
            any: keys > 0,
        }
    }

    /// A bijection, so distinct digests stay distinct in every attempt.
    #[inline(always)]
    pub fn rehash(self, digest: u64) -> u64 {
        let product = digest.wrapping_mul(self.salt);
        product ^ product >> 32
    }

    /// Turns each hash back into its digest.
    pub fn unhash(self, hashes: &mut [u64]) {
        // Each of Newton's steps doubles the bits in which this is the salt's inverse.
        let step = |inverse: u64, _| {
            inverse.wrapping_mul(2u64.wrapping_sub(self.salt.wrapping_mul(inverse)))
        };
        let inverse = (0..5).fold(self.salt, step);
        for hash in hashes {
            *hash = (*hash ^ *hash >> 32).wrapping_mul(inverse);
        }
    }

    #[inline(always)]
    pub fn fingerprint(self, hash: u64) -> u64 {
        hash.wrapping_mul(GOLDEN) >> (64 - self.width)
    }

    /// Whether the low bits of `sum` are the fingerprint of `hash`.
    #[inline(always)]
    pub fn agrees(self, hash: u64, sum: u64) -> bool {
        self.any & (sum & low_bits(self.width) == self.fingerprint(hash))
    }

    pub fn rate(self, keys: u64) -> f64 {
        if self.any {
            rate(self.width, keys)
        } else {
            0.0
        }
    }

    pub fn params(self) -> [u64; 3] {
        [self.width.into(), self.salt, self.any.into()]
    }

    pub fn from_params(params: &mut Params<'_>) -> Result<Self, Error> {
        Ok(Self {
            width: params.take("fingerprint width", 1..=MAX_WIDTH)?,
            salt: params.take("salt", 1..=u64::MAX)?,
            any: params.take("emptiness", 0..=1u32)? == 1,
        })
    }
}

fn rate(width: u32, keys: u64) -> f64 {
    with_hash_floor(0.5f64.powi(width as i32), keys)
}

/// How much larger than the first a later attempt's table is. Retrying at the same size usually
/// works, but at a few key counts it rarely does.
pub fn growth(attempt: u32) -> f64 {
    1.02f64.powi((attempt / 4) as i32)
}

/// The first attempt for `target`, at the fingerprint width that meets it.
pub fn sized<L: Solves>(Target { keys, goal, .. }: Target) -> Result<L, Error> {
    let width = match goal {
        // The allowance lets a power of two, such as 1/256, have its own width despite the floor.
        Goal::Rate(limit) => (1..=MAX_WIDTH)
            .find(|&width| rate(width, keys) <= limit * (1.0 + 1e-6))
            .ok_or_else(|| unreachable_rate(limit, keys, rate(MAX_WIDTH, keys)))?,
        Goal::Bits(bits) => {
            let slots = L::attempt(keys, 1, 0)?.bits();
            if bits < slots {
                let name = L::NAME;
                let message =
                    format!("a {name} filter for {keys} keys needs at least {slots} bits");
                return Err(Error::Unreachable(message));
            }
            (bits / slots).min(MAX_WIDTH.into()) as u32
        }
    };
    L::attempt(keys, width, 0)
}

/// Fills `sorted` with each digest's hash, in order of which of `groups` equal ranges it is in, and
/// returns where each group ends. Keys that touch one stretch of the table then come together.
#[inline(always)]
pub fn group(equations: Equations, digests: &[u64], groups: u64, sorted: &mut [u64]) -> Vec<usize> {
    let mut next = vec![0; groups as usize];
    for &digest in digests {
        next[reduce(equations.rehash(digest), groups) as usize] += 1;
    }
    let mut start = 0;
    for count in &mut next {
        start += std::mem::replace(count, start);
    }
    for &digest in digests {
        let hash = equations.rehash(digest);
        let place = &mut next[reduce(hash, groups) as usize];
        sorted[*place] = hash;
        *place += 1;
    }
    next
}
