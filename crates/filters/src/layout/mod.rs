//! A layout is parameters, an error formula and kernels over a table that it does not own.
//!
//! Most layouts implement the `*Kernel` traits, which take 64-bit digests, and get hashing,
//! batching and prefetching from [`digests`]. One that needs more of the key implements
//! [`Lookup`] and [`Store`] itself.

pub mod blocked;
pub mod classic;
pub mod counting;
pub mod counting_blocked;
pub mod cuckoo;
pub mod digests;
pub mod fuse;
pub mod grid;
pub mod lines;
pub mod ribbon;
pub mod rotating;
pub mod solved;
pub mod split_block;

use crate::config::Demand;
use crate::hash::HashFunction;
use crate::keying::Keying;
use crate::saved::Params;
use crate::{Error, Full, Inserted, Key, Usage};

pub trait Layout: Clone + Send + Sync + 'static {
    /// The variant's name in specs and saved files.
    const NAME: &'static str;
    type Options: Default;

    fn sized(demand: Demand, options: &Self::Options) -> Result<Self, Error>;

    /// The table's size in bits.
    fn bits(&self) -> u64;

    /// The bytes that the kernels may touch.
    fn table_bytes(&self) -> u64 {
        self.bits().div_ceil(8)
    }

    fn k(&self) -> Option<u32> {
        None
    }

    /// The false-positive rate with `keys` distinct keys in.
    fn rate(&self, keys: u64) -> f64;

    /// How many of `inserts` are still held.
    fn held(&self, inserts: u64) -> u64 {
        inserts
    }

    /// The formula's rate after `inserts`.
    fn rate_after(&self, inserts: u64) -> f64 {
        self.rate(inserts)
    }

    fn usage(&self, table: &[u8], inserts: u64, capacity: u64) -> Usage;

    /// What a saved file needs to make this layout again.
    fn params(&self) -> Vec<u64>;

    /// The inverse of [`params`](Self::params). Values may be anything, and must be checked.
    fn from_params(params: &mut Params<'_>) -> Result<Self, Error>;
}

pub trait Lookup: Layout {
    fn contains<H: HashFunction>(&self, keying: &Keying<H>, table: &[u8], key: &impl Key) -> bool;

    /// `answers` is as long as `keys`.
    fn contains_batch<H: HashFunction, K: Key>(
        &self,
        keying: &Keying<H>,
        table: &[u8],
        keys: &[K],
        answers: &mut [bool],
    );
}

pub trait Store: Layout {
    fn insert<H: HashFunction>(
        &mut self,
        keying: &Keying<H>,
        table: &mut [u8],
        key: &impl Key,
    ) -> Result<Inserted, Full>;

    /// Returns how many leading keys went in.
    fn insert_batch<H: HashFunction, K: Key>(
        &mut self,
        keying: &Keying<H>,
        table: &mut [u8],
        keys: &[K],
    ) -> usize;

    /// Forgets any state beside the table.
    fn reset(&mut self) {}
}

/// A layout whose inserts always succeed.
pub trait NeverFull: Store {}

/// A layout in which two tables combine word by word.
pub trait Combine: Layout {
    fn union(ours: u64, theirs: u64) -> u64 {
        ours | theirs
    }

    fn intersection(ours: u64, theirs: u64) -> u64 {
        ours & theirs
    }
}

/// A layout whose insert only sets bits, which threads can therefore do without locks.
pub trait SetsBits: Layout {
    /// Calls `visit` with the index of a 64-bit word and bits in it, for all of a key's bits.
    fn masks<H: HashFunction>(
        &self,
        keying: &Keying<H>,
        key: &impl Key,
        visit: impl FnMut(usize, u64),
    );

    /// Calls `visit` with a word of each cache line that a key touches.
    #[inline(always)]
    fn lines<H: HashFunction>(
        &self,
        keying: &Keying<H>,
        key: &impl Key,
        mut visit: impl FnMut(usize),
    ) {
        self.masks(keying, key, |word, _| visit(word));
    }
}
