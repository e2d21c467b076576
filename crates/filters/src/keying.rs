//! The hashing stage: keys in, digests out.

use crate::error::require_same;
use crate::hash::HashFunction;
use crate::kernel::batch::prefetch_beyond;
use crate::kernel::mix::{GOLDEN, mix};
use crate::scratch::Scratch;
use crate::{Config, Encoded, Error, Info, Key, KeyType, SimdLevel, Spelling};

/// What a key is hashed to: a `u64`, or `[u64; 2]` from one 128-bit hash.
pub trait Digest: Copy + Send + Sync + 'static {
    /// The digest of `key`.
    fn of<H: HashFunction>(keying: &Keying<H>, key: &impl Key) -> Self;

    /// The digests of a chunk of keys.
    #[doc(hidden)]
    #[inline(always)]
    fn of_each<'a, H: HashFunction, K: Key>(
        keying: &Keying<H>,
        keys: &'a [K],
        room: Scratch<'a, Self>,
    ) -> &'a [Self] {
        room.map(keys, |key| Self::of(keying, key))
    }
}

impl Digest for u64 {
    #[inline(always)]
    fn of<H: HashFunction>(keying: &Keying<H>, key: &impl Key) -> Self {
        keying.digest(key)
    }

    #[inline(always)]
    fn of_each<'a, H: HashFunction, K: Key>(
        keying: &Keying<H>,
        keys: &'a [K],
        room: Scratch<'a, Self>,
    ) -> &'a [Self] {
        keying.digests(keys, room)
    }
}

impl Digest for [u64; 2] {
    #[inline(always)]
    fn of<H: HashFunction>(keying: &Keying<H>, key: &impl Key) -> Self {
        keying.wide_digest(key)
    }
}

/// How a filter turns keys into digests, and the key types that it has seen.
#[derive(Clone, Copy, Debug)]
pub struct Keying<H> {
    pub(crate) hash: H,
    pub(crate) seed: u64,
    pub(crate) simd: SimdLevel,
    /// The codes of [`KeyType`], ORed.
    pub(crate) seen: u8,
    pub(crate) spelling: Spelling,
}

impl<H: HashFunction> Keying<H> {
    pub(crate) fn new(config: &Config<H>) -> Self {
        Self {
            hash: config.hash,
            seed: config.seed,
            simd: config.simd,
            seen: config.key_type as u8,
            spelling: config.spelling,
        }
    }

    /// Records that a key of type `K` goes in.
    #[inline(always)]
    pub(crate) fn note<K: Key>(&mut self, _key: &K) {
        // The test keeps successive inserts from queuing on one read-modify-write.
        if self.seen & K::TYPE as u8 != K::TYPE as u8 {
            self.seen |= K::TYPE as u8;
        }
    }

    #[inline(always)]
    pub(crate) fn note_batch<K: Key>(&mut self, keys: &[K]) {
        if let Some(key) = keys.first() {
            self.note(key);
        }
    }

    /// For a filter that needs more of a key than its 64-bit hash, and so cannot tell that a
    /// [`Prehashed`](crate::Prehashed) stands for it.
    ///
    /// # Panics
    ///
    /// If the filter `has_keys` of the one kind, and `K` is of the other.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn assert_comparable<K: Key>(
        &self,
        _: &[K],
        variant: &str,
        has_keys: impl FnOnce() -> bool,
    ) {
        assert!(
            (K::TYPE == KeyType::Prehashed) == (self.seen == KeyType::Prehashed as u8)
                || !has_keys(),
            "this {variant} filter needs more of a key than one 64-bit hash, so it cannot compare a \
             key with a `Prehashed`; give it only keys, or only `Prehashed` values"
        );
    }

    pub(crate) fn key_type(&self) -> KeyType {
        KeyType::covering(self.seen)
    }

    /// The facts of a filter keyed this way, with no table.
    pub(crate) fn info(&self, variant: &'static str, capacity: u64, count: u64) -> Info {
        Info {
            hash: self.hash.name(),
            seed: self.seed,
            key_type: self.key_type(),
            spelling: self.spelling,
            capacity,
            count,
            simd: self.simd,
            ..Info::new(variant, 0)
        }
    }

    /// The 64-bit hash of `key`.
    #[inline(always)]
    pub fn digest(&self, key: &impl Key) -> u64 {
        key.encode(
            #[inline(always)]
            |encoded| self.digest_encoded(encoded),
        )
    }

    #[inline(always)]
    pub(crate) fn digest_encoded(&self, key: Encoded<'_>) -> u64 {
        match key {
            Encoded::Int(int) => self.hash.hash_int(int, self.seed),
            Encoded::Bytes(bytes) => self.hash.hash(bytes, self.seed),
            Encoded::Digest(digest) => digest,
        }
    }

    /// The digests of a chunk of keys.
    #[inline(always)]
    pub(crate) fn digests<'a, K: Key>(&self, keys: &'a [K], room: Scratch<'a, u64>) -> &'a [u64] {
        match K::as_words(keys) {
            Some(digests) if K::TYPE == KeyType::Prehashed => digests,
            Some(ints) => self.hash.hash_ints(self.simd, ints, self.seed, room),
            None if K::TYPE == KeyType::Integer => room.map_in_lanes(
                self.simd,
                keys,
                #[inline(always)]
                |key| self.digest(key),
            ),
            None => match K::as_slices(keys) {
                Some(slices) => self.hash.hash_slices(slices, self.seed, room),
                None => room.map(keys, |key| {
                    key.encode(
                        #[inline(always)]
                        |encoded| {
                            if let Encoded::Bytes(bytes) = encoded {
                                prefetch_beyond(bytes);
                            }
                            self.digest_encoded(encoded)
                        },
                    )
                }),
            },
        }
    }

    /// Two digests from one 128-bit hash.
    #[inline(always)]
    pub fn wide_digest(&self, key: &impl Key) -> [u64; 2] {
        let wide = key.encode(
            #[inline(always)]
            |encoded| match encoded {
                Encoded::Int(int) => self.hash.hash_wide(&int.to_le_bytes(), self.seed),
                Encoded::Bytes(bytes) => self.hash.hash_wide(bytes, self.seed),
                Encoded::Digest(digest) => u128::from(digest) | u128::from(mix(digest)) << 64,
            },
        );
        [wide as u64, (wide >> 64) as u64]
    }

    /// The digest of `key` under the `index`th of a family of independent hashes.
    #[inline(always)]
    pub fn nth_digest(&self, key: &impl Key, index: u32) -> u64 {
        let salt = GOLDEN.wrapping_mul(u64::from(index) + 1);
        let seed = self.seed.wrapping_add(salt);
        key.encode(
            #[inline(always)]
            |encoded| match encoded {
                Encoded::Digest(digest) => mix(digest.wrapping_add(salt)),
                other => Self { seed, ..*self }.digest_encoded(other),
            },
        )
    }

    /// The keying of a merge with `other`. Fails unless a key has the same digest under both.
    pub(crate) fn merged(self, other: &Self) -> Result<Self, Error> {
        require_same("hash", self.hash.name(), other.hash.name())?;
        require_same("seed", self.seed, other.seed)?;
        if self.seen == 0 || other.seen == 0 {
            let keyed = if self.seen == 0 { other } else { &self };
            return Ok(Self {
                simd: self.simd,
                ..*keyed
            });
        }
        require_same("key type", self.key_type(), other.key_type())?;
        let spelling = match [self.spelling, other.spelling] {
            // Only trimming changes a key, so the others can join keys that a program made.
            both if both.contains(&Spelling::Unrecorded) && !both.contains(&Spelling::Trimmed) => {
                Spelling::Unrecorded
            }
            [ours, theirs] => require_same("how keys were read", ours, theirs).map(|()| ours)?,
        };
        Ok(Self { spelling, ..self })
    }
}
