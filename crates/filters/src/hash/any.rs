//! A hash function chosen at run time.

use std::fmt;
use std::hint::cold_path;

use super::{HashFunction, Xxh3};
use crate::SimdLevel;
use crate::scratch::Scratch;

/// A hash function chosen at run time.
///
/// The default, xxh3, is inlined. Any other costs one indirect call a key, or one a chunk in a batch
/// of `u64`s or byte slices.
#[derive(Clone, Copy, Default)]
pub struct AnyHash(Option<&'static Functions>);

type HashInts = for<'a> fn(SimdLevel, &[u64], u64, Scratch<'a, u64>) -> &'a mut [u64];
type HashSlices = for<'a> fn(&[&[u8]], u64, Scratch<'a, u64>) -> &'a mut [u64];

struct Functions {
    name: fn() -> &'static str,
    is_portable: fn() -> bool,
    hash: fn(&[u8], u64) -> u64,
    hash_int: fn(u64, u64) -> u64,
    hash_wide: fn(&[u8], u64) -> u128,
    hash_ints: HashInts,
    hash_slices: HashSlices,
}

impl AnyHash {
    /// The hash functions of this crate, the default first.
    pub const BUILTIN: [Self; if cfg!(feature = "hashes") { 5 } else { 1 }] = [
        Self(None),
        #[cfg(feature = "hashes")]
        Self::of::<super::WyHash>(),
        #[cfg(feature = "hashes")]
        Self::of::<super::AHash>(),
        #[cfg(feature = "hashes")]
        Self::of::<super::Murmur3>(),
        #[cfg(feature = "hashes")]
        Self::of::<super::SipHash>(),
    ];

    /// The function `H`.
    pub const fn of<H: HashFunction + Default>() -> Self {
        Self(Some(Functions::of::<H>()))
    }

    fn functions(self) -> &'static Functions {
        self.0.unwrap_or(Functions::of::<Xxh3>())
    }
}

impl Functions {
    const fn of<H: HashFunction + Default>() -> &'static Self {
        &Self {
            name: || H::default().name(),
            is_portable: || H::default().is_portable(),
            hash: |bytes, seed| H::default().hash(bytes, seed),
            hash_int: |key, seed| H::default().hash_int(key, seed),
            hash_wide: |bytes, seed| H::default().hash_wide(bytes, seed),
            hash_ints: |level, keys, seed, out| H::default().hash_ints(level, keys, seed, out),
            hash_slices: |keys, seed, out| H::default().hash_slices(keys, seed, out),
        }
    }
}

impl HashFunction for AnyHash {
    fn name(&self) -> &'static str {
        (self.functions().name)()
    }

    fn is_portable(&self) -> bool {
        (self.functions().is_portable)()
    }

    #[inline(always)]
    fn hash(&self, bytes: &[u8], seed: u64) -> u64 {
        let Some(functions) = self.0 else {
            return Xxh3.hash(bytes, seed);
        };
        cold_path();
        (functions.hash)(bytes, seed)
    }

    #[inline(always)]
    fn hash_int(&self, key: u64, seed: u64) -> u64 {
        let Some(functions) = self.0 else {
            return Xxh3.hash_int(key, seed);
        };
        cold_path();
        (functions.hash_int)(key, seed)
    }

    #[inline]
    fn hash_wide(&self, bytes: &[u8], seed: u64) -> u128 {
        (self.functions().hash_wide)(bytes, seed)
    }

    #[inline]
    fn hash_ints<'a>(
        &self,
        level: SimdLevel,
        keys: &[u64],
        seed: u64,
        digests: Scratch<'a, u64>,
    ) -> &'a mut [u64] {
        (self.functions().hash_ints)(level, keys, seed, digests)
    }

    #[inline]
    fn hash_slices<'a>(
        &self,
        keys: &[&[u8]],
        seed: u64,
        digests: Scratch<'a, u64>,
    ) -> &'a mut [u64] {
        (self.functions().hash_slices)(keys, seed, digests)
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
