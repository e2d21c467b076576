//! The filters' hashing stage, for use on its own.

use super::{HashFunction, Xxh3};
use crate::kernel::batch::CHUNK;
use crate::keying::Keying;
use crate::scratch::Buffer;
use crate::{Config, Key};

/// Hashes keys as a filter with the same [`Config`] does, so that one hash can serve many filters
/// through [`Prehashed`](crate::Prehashed).
///
/// ```
/// use bloomlab::hash::Digester;
/// use bloomlab::prelude::*;
///
/// let config = Config::new(100, Size::Rate(0.01));
/// let mut filter = BlockedBloom::with_config(&config)?;
/// filter.insert("alice");
/// assert!(filter.contains(Prehashed(Digester::new(&config).digest("alice"))));
/// # Ok::<(), bloomlab::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Digester<H = Xxh3>(pub(crate) Keying<H>);

impl<H: HashFunction> Digester<H> {
    /// Takes the hash, seed and SIMD level of `config`.
    pub fn new(config: &Config<H>) -> Self {
        Self(Keying::new(config))
    }

    /// The 64-bit hash of `key`.
    #[inline(always)]
    pub fn digest(&self, key: impl Key) -> u64 {
        self.0.digest(&key)
    }

    /// Calls `visit` with the hashes of a few hundred keys at a time, and the index of the first.
    #[inline]
    pub fn for_each_chunk<K: Key>(&self, keys: &[K], mut visit: impl FnMut(usize, &[u64])) {
        let mut room = Buffer::<u64, CHUNK>::new();
        for (index, keys) in keys.chunks(CHUNK).enumerate() {
            visit(index * CHUNK, self.0.digests(keys, room.scratch()));
        }
    }
}
