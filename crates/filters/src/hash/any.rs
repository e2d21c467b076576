//! A hash function chosen at run time.

use std::fmt;

use super::{AHash, HashFunction, Murmur3, SipHash, WyHash, Xxh3};
use crate::SimdLevel;
use crate::scratch::Scratch;

/// A hash function chosen at run time. It costs one indirect call a key, or one a chunk for a
/// batch of `u64`s.
#[derive(Clone, Copy)]
pub struct AnyHash(&'static Functions);

type HashInts = for<'a> fn(SimdLevel, &[u64], u64, Scratch<'a, u64>) -> &'a mut [u64];

struct Functions {
    name: fn() -> &'static str,
    is_portable: fn() -> bool,
    hash: fn(&[u8], u64) -> u64,
    hash_int: fn(u64, u64) -> u64,
    hash_wide: fn(&[u8], u64) -> u128,
    hash_ints: HashInts,
}

impl AnyHash {
    /// The hash functions of this crate, the default first.
    pub const BUILTIN: [Self; 5] = [
        Self::of::<Xxh3>(),
        Self::of::<WyHash>(),
        Self::of::<AHash>(),
        Self::of::<Murmur3>(),
        Self::of::<SipHash>(),
    ];

    /// The function `H`.
    pub const fn of<H: HashFunction + Default>() -> Self {
        Self(&Functions {
            name: || H::default().name(),
            is_portable: || H::default().is_portable(),
            hash: |bytes, seed| H::default().hash(bytes, seed),
            hash_int: |key, seed| H::default().hash_int(key, seed),
            hash_wide: |bytes, seed| H::default().hash_wide(bytes, seed),
            hash_ints: |level, keys, seed, out| H::default().hash_ints(level, keys, seed, out),
        })
    }
}

impl HashFunction for AnyHash {
    fn name(&self) -> &'static str {
        (self.0.name)()
    }

    fn is_portable(&self) -> bool {
        (self.0.is_portable)()
    }

    #[inline]
    fn hash(&self, bytes: &[u8], seed: u64) -> u64 {
        (self.0.hash)(bytes, seed)
    }

    #[inline]
    fn hash_int(&self, key: u64, seed: u64) -> u64 {
        (self.0.hash_int)(key, seed)
    }

    #[inline]
    fn hash_wide(&self, bytes: &[u8], seed: u64) -> u128 {
        (self.0.hash_wide)(bytes, seed)
    }

    #[inline]
    fn hash_ints<'a>(
        &self,
        level: SimdLevel,
        keys: &[u64],
        seed: u64,
        digests: Scratch<'a, u64>,
    ) -> &'a mut [u64] {
        (self.0.hash_ints)(level, keys, seed, digests)
    }
}

impl Default for AnyHash {
    fn default() -> Self {
        Self::of::<Xxh3>()
    }
}

impl PartialEq for AnyHash {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for AnyHash {}

impl fmt::Debug for AnyHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
