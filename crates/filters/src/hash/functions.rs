//! The hash functions beside the default.

use std::hash::{BuildHasher, Hasher};

use super::HashFunction;
use crate::kernel::mix::{GOLDEN, mix};

/// Version 1 of wyhash. The crate's later `final3` is several times slower without LTO.
#[derive(Clone, Copy, Debug, Default)]
pub struct WyHash;

impl HashFunction for WyHash {
    fn name(&self) -> &'static str {
        "wyhash"
    }

    #[inline(always)]
    fn hash(&self, bytes: &[u8], seed: u64) -> u64 {
        // One write equals `wyhash::wyhash`, but can be inlined.
        let mut hasher = wyhash::WyHash::with_seed(seed);
        hasher.write(bytes);
        hasher.finish()
    }
}

/// aHash. Its output depends on the build, so a filter that uses it cannot be saved.
#[derive(Clone, Copy, Debug, Default)]
pub struct AHash;

impl AHash {
    /// Unlike `with_seed`, `with_seeds` mixes in no per-process randomness.
    #[inline(always)]
    fn state(seed: u64) -> ahash::RandomState {
        ahash::RandomState::with_seeds(seed, seed.wrapping_mul(GOLDEN), !seed, seed)
    }
}

impl HashFunction for AHash {
    fn name(&self) -> &'static str {
        "ahash"
    }

    #[inline(always)]
    fn hash(&self, bytes: &[u8], seed: u64) -> u64 {
        let mut hasher = Self::state(seed).build_hasher();
        hasher.write(bytes);
        hasher.finish()
    }

    #[inline(always)]
    fn hash_int(&self, key: u64, seed: u64) -> u64 {
        Self::state(seed).hash_one(key)
    }

    fn is_portable(&self) -> bool {
        false
    }
}

/// MurmurHash3 x64 128. Its seed has 32 bits, so a filter's seed is folded in half.
#[derive(Clone, Copy, Debug, Default)]
pub struct Murmur3;

impl HashFunction for Murmur3 {
    fn name(&self) -> &'static str {
        "murmur3"
    }

    #[inline]
    fn hash(&self, bytes: &[u8], seed: u64) -> u64 {
        self.hash_wide(bytes, seed) as u64
    }

    #[inline]
    fn hash_wide(&self, bytes: &[u8], seed: u64) -> u128 {
        murmur3::murmur3_x64_128_of_slice(bytes, (seed ^ seed >> 32) as u32)
    }
}

/// SipHash-1-3. With a secret seed, others cannot pick keys that collide.
#[derive(Clone, Copy, Debug, Default)]
pub struct SipHash;

impl HashFunction for SipHash {
    fn name(&self) -> &'static str {
        "siphash"
    }

    #[inline]
    fn hash(&self, bytes: &[u8], seed: u64) -> u64 {
        siphasher::sip::SipHasher13::new_with_keys(seed, mix(seed)).hash(bytes)
    }

    #[inline]
    fn hash_wide(&self, bytes: &[u8], seed: u64) -> u128 {
        siphasher::sip128::SipHasher13::new_with_keys(seed, mix(seed))
            .hash(bytes)
            .as_u128()
    }
}
