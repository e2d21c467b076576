//! Layouts: the designs behind the filters, and what it takes to write another.
//!
//! A layout is parameters, an error formula, and kernels over a table of bytes that it does not
//! own. It never sees a key, only the key's [`Digest`]. A [`TableFilter`](crate::TableFilter) adds
//! the table, the hashing, batches, prefetching and saving.
//!
//! | Implement | To get |
//! |---|---|
//! | [`Layout`] | [`Filter`](crate::Filter), [`Save`](crate::Save) |
//! | [`Inserts`] | [`Build`](crate::Build), [`TryInsert`](crate::TryInsert) |
//! | [`SetsBits`] | [`Insert`](crate::Insert), [`Merge`](crate::Merge), [threads](crate::Concurrent) |
//! | [`NeverFull`], [`Merges`] | The first two of those, for a layout that does more than set bits |
//! | [`Removes`] | [`Remove`](crate::Remove) |
//! | [`Solves`] | [`BuildOnce`](crate::BuildOnce) |
//!
//! Each kernel is compiled once for every SIMD level, which `simd` names. Mark it
//! `#[inline(always)]`, and even a plain loop is vectorised for that level. It must give the same
//! bits and answers at every level.

pub(crate) mod blocked;
mod blocks;
pub(crate) mod classic;
mod counting;
mod counting_blocked;
pub(crate) mod cuckoo;
mod fuse;
mod ribbon;
pub(crate) mod rotating;
pub(crate) mod scalable;
pub(crate) mod scatter;
mod solved;
pub(crate) mod split_block;

pub use fearless_simd::{self, Simd};

pub use self::blocked::Blocked;
pub use self::classic::Classic;
pub use self::counting::Counting;
pub use self::counting_blocked::CountingBlocked;
pub use self::cuckoo::Cuckoo;
pub use self::fuse::Fuse;
pub use self::ribbon::Ribbon;
pub use self::rotating::Rotating;
pub use self::scalable::Scalable;
pub use self::solved::Solves;
pub use self::split_block::SplitBlock;
pub use crate::config::{Goal, Target};
use crate::hash::HashFunction;
pub use crate::kernel::mix::{mix, reduce};
pub use crate::keying::{Digest, Keying};
pub use crate::model::coverage::binomial_mean;
pub use crate::model::occupancy::Occupancy;
pub use crate::model::sizing::{self, Dimensions, Unit};
pub use crate::saved::Params;
pub use crate::simd::vectors;
pub use crate::table::Table;
use crate::{Error, Full, Inserted, Key, Usage};

/// A filter's design: its size, its formula, and how it answers a lookup.
pub trait Layout: Clone + Send + Sync + 'static {
    /// The variant's name in specs and saved files: lower-case ASCII, at most 24 bytes.
    const NAME: &'static str;
    /// Whether the one-key kernels use vectors. They then cost a call, and are otherwise inlined.
    const ONE_KEY_IN_VECTORS: bool = false;
    /// Whether the chunk kernels work in stages over the whole chunk. They must then prefetch for
    /// themselves, and short batches go key by key.
    const STAGED: bool = false;

    /// The variant's own settings.
    type Options: Default;
    /// What a key is hashed to.
    type Digest: Digest;

    /// The smallest layout that meets `target`.
    fn sized(target: Target, options: &Self::Options) -> Result<Self, Error>;

    /// The table's size in bits.
    fn bits(&self) -> u64;

    /// The bytes that the kernels may touch.
    fn table_bytes(&self) -> u64 {
        self.bits().div_ceil(8)
    }

    /// Probes a key, for a layout that has them.
    fn k(&self) -> Option<u32> {
        None
    }

    /// The false-positive rate with `keys` distinct keys in.
    fn rate(&self, keys: u64) -> f64;

    /// How full `table` is. It was sized for `capacity` keys, and has had `inserts`.
    fn usage(&self, table: &[u8], inserts: u64, capacity: u64) -> Usage;

    /// The count and rate after `inserts`, for a layout that keeps count itself.
    fn own_count(&self) -> Option<OwnCount> {
        None
    }

    /// The oldest version of the saved format that has these parameters.
    #[doc(hidden)]
    fn format_version(&self) -> u32 {
        1
    }

    /// What a saved file needs to make this layout again.
    fn params(&self) -> Vec<u64>;

    /// The inverse of [`params`](Self::params). Values may be anything, and must be checked.
    fn from_params(params: &mut Params<'_>) -> Result<Self, Error>;

    /// How many digests a key has. Each is inserted, and each must be found.
    #[inline(always)]
    fn digests_a_key(&self) -> usize {
        1
    }

    /// A key's digests, for a layout that has more than one.
    fn digests<H: HashFunction>(
        &self,
        keying: &Keying<H>,
        key: &impl Key,
    ) -> impl Iterator<Item = Self::Digest> {
        std::iter::once(Digest::of(keying, key))
    }

    /// Calls `visit` with the offset of a byte in each cache line that `digest` touches.
    fn lines(&self, digest: Self::Digest, visit: impl FnMut(u64));

    /// Whether `digest` may have gone in.
    fn contains(&self, simd: impl Simd, table: &[u8], digest: Self::Digest) -> bool;

    /// Answers up to 512 keys.
    #[inline(always)]
    fn contains_chunk(
        &self,
        simd: impl Simd,
        table: &[u8],
        digests: &[Self::Digest],
        answers: &mut [bool],
    ) {
        contains_each(self, simd, table, digests, answers);
    }
}

/// Whether `layout` takes more of a key than the one hash that a `Prehashed` holds.
#[inline(always)]
pub(crate) fn needs_whole_keys<L: Layout>(layout: &L) -> bool {
    size_of::<L::Digest>() * layout.digests_a_key() > size_of::<u64>()
}

/// [`Layout::contains_chunk`], one key at a time.
#[inline(always)]
pub fn contains_each<L: Layout>(
    layout: &L,
    simd: impl Simd,
    table: &[u8],
    digests: &[L::Digest],
    answers: &mut [bool],
) {
    for (answer, &digest) in answers.iter_mut().zip(digests) {
        *answer = layout.contains(simd, table, digest);
    }
}

/// What a layout that forgets keys, or grows, knows of its own state.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OwnCount {
    /// The keys held.
    pub keys: u64,
    /// The keys that it has room for, if that changes.
    pub capacity: Option<u64>,
    /// The formula's rate as it stands.
    pub rate: f64,
}

/// A layout that starts empty and takes keys.
pub trait Inserts: Layout {
    /// Adds `digest`, or changes nothing.
    fn insert(
        &mut self,
        simd: impl Simd,
        table: &mut [u8],
        digest: Self::Digest,
    ) -> Result<Inserted, Full>;

    /// Adds up to 512 digests, and returns how many leading ones went in.
    #[inline(always)]
    fn insert_chunk(
        &mut self,
        simd: impl Simd,
        table: &mut [u8],
        digests: &[Self::Digest],
    ) -> usize {
        insert_each(self, simd, table, digests)
    }

    /// The layout to go on with after a refusal, if this one can grow. Its table starts with this
    /// one's, and the rest is zero.
    fn grown(&self) -> Option<Self> {
        None
    }

    /// Whether it keeps its promises as one of several that share the keys between them.
    fn can_be_sharded(&self) -> bool {
        true
    }

    /// Forgets any state beside the table.
    fn clear(&mut self) {}

    /// What [`sized`](Layout::sized) leads to with `target.keys` keys in.
    fn plan(target: Target, options: &Self::Options) -> Result<crate::Plan, Error> {
        Self::sized(target, options).map(crate::table_filter::plan_of)
    }
}

/// [`Inserts::insert_chunk`], one key at a time.
#[inline(always)]
pub fn insert_each<L: Inserts>(
    layout: &mut L,
    simd: impl Simd,
    table: &mut [u8],
    digests: &[L::Digest],
) -> usize {
    for (accepted, &digest) in digests.iter().enumerate() {
        if layout.insert(simd, table, digest).is_err() {
            return accepted;
        }
    }
    digests.len()
}

/// A layout that takes every key, if need be by growing.
pub trait NeverFull: Inserts {}

/// A layout that can undo an insert.
pub trait Removes: Inserts {
    /// Returns whether `digest` was found.
    fn remove(&self, simd: impl Simd, table: &mut [u8], digest: Self::Digest) -> bool;

    /// Removes up to 512 digests, and returns how many were found.
    #[inline(always)]
    fn remove_chunk(&self, simd: impl Simd, table: &mut [u8], digests: &[Self::Digest]) -> usize {
        let found = |&&digest: &&Self::Digest| self.remove(simd, table, digest);
        digests.iter().filter(found).count()
    }
}

/// A layout in which two tables combine, a 64-bit word at a time.
pub trait Merges: Inserts {
    /// The word that holds the keys of both.
    fn union(ours: u64, theirs: u64) -> u64;

    /// The word that holds the keys common to both.
    fn intersection(ours: u64, theirs: u64) -> u64;
}

/// A Bloom layout: an insert only sets bits, so tables merge and a lookup on any thread needs no lock.
pub trait SetsBits: Inserts {
    /// Whether all of a key's bits are in one cache line. Threads then take one lock for it, and
    /// need no atomic write.
    const IN_ONE_LINE: bool = false;

    /// Calls `visit` with the index of a 64-bit word and bits in it, for all the bits of `digest`.
    fn masks(&self, digest: Self::Digest, visit: impl FnMut(usize, u64));

    /// Whether all the [`masks`](Self::masks) are set: a ready-made [`Layout::contains`].
    #[inline(always)]
    fn has_masks(&self, table: &[u8], digest: Self::Digest) -> bool {
        let (words, mut missing) = (table.as_chunks().0, 0);
        self.masks(digest, |word, mask| {
            missing |= mask & !u64::from_le_bytes(words[word])
        });
        missing == 0
    }

    /// Sets the [`masks`](Self::masks): a ready-made [`Inserts::insert`].
    #[inline(always)]
    fn set_masks(&self, table: &mut [u8], digest: Self::Digest) -> Inserted {
        let (words, mut missing) = (table.as_chunks_mut().0, 0);
        self.masks(digest, |word, mask| {
            let old = u64::from_le_bytes(words[word]);
            missing |= mask & !old;
            words[word] = (old | mask).to_le_bytes();
        });
        Inserted::after(missing == 0)
    }
}

impl<L: SetsBits> NeverFull for L {}

impl<L: SetsBits> Merges for L {
    fn union(ours: u64, theirs: u64) -> u64 {
        ours | theirs
    }

    fn intersection(ours: u64, theirs: u64) -> u64 {
        ours & theirs
    }
}
