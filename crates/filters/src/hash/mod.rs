//! Hash functions. Each comes from its own crate.

mod any;
mod digester;
#[cfg(feature = "hashes")]
mod functions;

pub use any::AnyHash;
pub use digester::Digester;
#[cfg(feature = "hashes")]
pub use functions::{AHash, Murmur3, SipHash, WyHash};

use crate::SimdLevel;
use crate::kernel::batch::prefetch_beyond;
use crate::kernel::mix::GOLDEN;
use crate::scratch::Scratch;

/// A seeded 64-bit hash. Only [`name`](Self::name) and [`hash`](Self::hash) need writing.
pub trait HashFunction: Copy + Send + Sync + 'static {
    /// The name in specs and saved files: lower-case ASCII, at most 24 bytes.
    fn name(&self) -> &'static str;

    /// Hashes a key's bytes.
    fn hash(&self, bytes: &[u8], seed: u64) -> u64;

    /// Hashes an integer key.
    #[inline(always)]
    fn hash_int(&self, key: u64, seed: u64) -> u64 {
        self.hash(&key.to_le_bytes(), seed)
    }

    /// A 128-bit hash, for double hashing. A function with no such form is run twice.
    #[inline]
    fn hash_wide(&self, bytes: &[u8], seed: u64) -> u128 {
        u128::from(self.hash(bytes, seed)) | u128::from(self.hash(bytes, seed ^ GOLDEN)) << 64
    }

    /// Whether every build on every platform gives the same hashes, as saving requires.
    fn is_portable(&self) -> bool {
        true
    }

    /// Hashes a chunk of integer keys. Where `hash_int` is straight-line code, as xxh3's is, the
    /// compiler hashes a whole vector of keys per instruction.
    #[doc(hidden)]
    #[inline]
    fn hash_ints<'a>(
        &self,
        level: SimdLevel,
        keys: &[u64],
        seed: u64,
        digests: Scratch<'a, u64>,
    ) -> &'a mut [u64] {
        digests.map_in_lanes(
            level,
            keys,
            #[inline(always)]
            move |&key| self.hash_int(key, seed),
        )
    }

    /// Hashes a chunk of strings.
    #[doc(hidden)]
    #[inline]
    fn hash_slices<'a>(
        &self,
        keys: &[&[u8]],
        seed: u64,
        digests: Scratch<'a, u64>,
    ) -> &'a mut [u64] {
        digests.map(keys, |key| self.hash(prefetch_beyond(key), seed))
    }
}

/// XXH3, the default: fast on integers and strings alike, and specified for every platform.
#[derive(Clone, Copy, Debug, Default)]
pub struct Xxh3;

impl HashFunction for Xxh3 {
    fn name(&self) -> &'static str {
        "xxh3"
    }

    #[inline(always)]
    fn hash(&self, bytes: &[u8], seed: u64) -> u64 {
        xxhash_rust::xxh3::xxh3_64_with_seed(bytes, seed)
    }

    #[inline]
    fn hash_wide(&self, bytes: &[u8], seed: u64) -> u128 {
        xxhash_rust::xxh3::xxh3_128_with_seed(bytes, seed)
    }
}
