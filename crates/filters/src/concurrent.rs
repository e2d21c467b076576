//! Sharing a Bloom filter between threads without locks.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU64, AtomicUsize};

use crate::hash::{HashFunction, Xxh3};
use crate::kernel::batch::outgrows_cache;
use crate::keying::{Digest, Keying};
use crate::layout::{SetsBits, needs_whole_keys};
use crate::table::AtomicTable;
use crate::{Inserted, Key, TableFilter};

/// How many keys ahead a batch prefetches.
const AHEAD: usize = 16;
const STRIPES: usize = 16;

/// A count on a cache line of its own, so that threads do not fight over one.
#[derive(Default)]
#[repr(align(128))]
struct Stripe(AtomicU64);

/// A classic, blocked or split-block filter that many threads insert into and query at once.
///
/// It sets the same bits as the filter that it came from, one atomic word at a time, so the
/// result does not depend on how the threads interleave. A key is found by any lookup that
/// happens after its insert returns.
///
/// ```
/// use bloomlab::prelude::*;
///
/// let shared = BlockedBloom::new(2_000, 0.01)?.into_concurrent();
/// std::thread::scope(|scope| {
///     scope.spawn(|| (0..1_000).for_each(|key| _ = shared.insert(key)));
///     scope.spawn(|| (1_000..2_000).for_each(|key| _ = shared.insert(key)));
/// });
/// let filter = shared.into_inner();
/// assert!((0..2_000).all(|key| filter.contains(key)));
/// # Ok::<(), bloomlab::Error>(())
/// ```
pub struct Concurrent<L, H = Xxh3> {
    layout: L,
    table: AtomicTable,
    keying: Keying<H>,
    capacity: u64,
    phantom_keys: u64,
    /// An imported filter has keys, though it does not know their type.
    had_keys: bool,
    key_types: AtomicU8,
    inserts: Box<[Stripe; STRIPES]>,
}

/// A filter that threads can share.
pub trait IntoConcurrent {
    /// The shared form.
    type Shared: SharedFilter<Inner = Self>;

    /// This filter in a form that threads can share. Nothing is copied.
    fn into_concurrent(self) -> Self::Shared;
}

/// A filter that takes inserts and lookups from many threads at once.
pub trait SharedFilter: Send + Sync {
    /// The ordinary form.
    type Inner;

    /// The ordinary filter again, with every key that went in. Nothing is copied.
    fn into_inner(self) -> Self::Inner;

    /// Adds `key`. Threads that insert one new key at the same moment may each be told that it
    /// is definitely new.
    fn insert(&self, key: impl Key) -> Inserted;

    /// Adds `keys`.
    fn insert_batch<K: Key>(&self, keys: &[K]);

    /// Adds `keys` on rayon's threads. The bits are those that one thread would set.
    #[cfg(feature = "rayon")]
    fn par_insert<K: Key + Sync>(&self, keys: &[K]) {
        use rayon::prelude::*;
        keys.par_chunks(4096)
            .for_each(|keys| self.insert_batch(keys));
    }

    /// Whether `key` may have gone in.
    fn contains(&self, key: impl Key) -> bool;

    /// Sets each answer to [`contains`](Self::contains) of its key.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    fn contains_batch<K: Key>(&self, keys: &[K], answers: &mut [bool]);
}

impl<L: SetsBits, H: HashFunction> IntoConcurrent for TableFilter<L, H> {
    type Shared = Concurrent<L, H>;

    fn into_concurrent(self) -> Concurrent<L, H> {
        let mut inserts = Box::<[Stripe; STRIPES]>::default();
        inserts[0] = Stripe(self.inserts.into());
        Concurrent {
            layout: self.layout,
            table: AtomicTable::new(self.table),
            keying: self.keying,
            capacity: self.capacity,
            phantom_keys: self.phantom_keys,
            had_keys: self.inserts > 0,
            key_types: self.keying.seen.into(),
            inserts,
        }
    }
}

impl<L: SetsBits, H: HashFunction> SharedFilter for Concurrent<L, H> {
    type Inner = TableFilter<L, H>;

    fn into_inner(self) -> TableFilter<L, H> {
        TableFilter {
            layout: self.layout,
            table: self.table.into_inner(),
            keying: Keying {
                seen: self.key_types.into_inner(),
                ..self.keying
            },
            capacity: self.capacity,
            phantom_keys: self.phantom_keys,
            inserts: self
                .inserts
                .iter()
                .map(|stripe| stripe.0.load(Relaxed))
                .sum(),
        }
    }

    #[inline]
    fn insert(&self, key: impl Key) -> Inserted {
        self.count(std::slice::from_ref(&key));
        self.set(&key)
    }

    fn insert_batch<K: Key>(&self, keys: &[K]) {
        self.count(keys);
        self.prefetching(keys, |_, key| _ = self.set(key));
    }

    #[inline]
    fn contains(&self, key: impl Key) -> bool {
        let (words, mut missing) = (self.table.words(), 0);
        self.masks(&key, |word, mask| {
            missing |= mask.to_le() & !words[word].load(Relaxed);
        });
        missing == 0
    }

    fn contains_batch<K: Key>(&self, keys: &[K], answers: &mut [bool]) {
        assert_eq!(keys.len(), answers.len(), "one answer for each key");
        self.prefetching(keys, |index, key| answers[index] = self.contains(key));
    }
}

impl<L: SetsBits, H: HashFunction> Concurrent<L, H> {
    #[inline(always)]
    fn for_each_digest(&self, key: &impl Key, mut visit: impl FnMut(L::Digest)) {
        if needs_whole_keys(&self.layout) {
            let seen = self.key_types.load(Relaxed);
            let keying = Keying {
                seen,
                ..self.keying
            };
            keying.assert_comparable(
                std::slice::from_ref(key),
                L::NAME,
                seen != 0 || self.had_keys,
            );
        }
        match self.layout.digests_a_key() {
            1 => visit(Digest::of(&self.keying, key)),
            _ => self.layout.digests(&self.keying, key).for_each(visit),
        }
    }

    #[inline(always)]
    fn masks(&self, key: &impl Key, mut visit: impl FnMut(usize, u64)) {
        self.for_each_digest(
            key,
            #[inline(always)]
            |digest| self.layout.masks(digest, &mut visit),
        );
    }

    /// Relaxed is enough: bits are only ever set, and each word has one order of changes.
    #[inline(always)]
    fn set(&self, key: &impl Key) -> Inserted {
        let (words, mut present) = (self.table.words(), true);
        self.masks(key, |word, mask| {
            // A locked write costs more than a mispredicted test, and takes the line from other cores.
            if mask.to_le() & !words[word].load(Relaxed) != 0 {
                words[word].fetch_or(mask.to_le(), Relaxed);
                present = false;
            }
        });
        Inserted::after(present)
    }

    #[inline(always)]
    fn count<K: Key>(&self, keys: &[K]) {
        static THREADS: AtomicUsize = AtomicUsize::new(0);
        thread_local!(static STRIPE: usize = THREADS.fetch_add(1, Relaxed) % STRIPES);
        self.inserts[STRIPE.with(|&stripe| stripe)]
            .0
            .fetch_add(keys.len() as u64, Relaxed);
        if !keys.is_empty() && self.key_types.load(Relaxed) & K::TYPE as u8 != K::TYPE as u8 {
            // This checks the keys against those before them.
            self.for_each_digest(&keys[0], |_| ());
            self.key_types.fetch_or(K::TYPE as u8, Relaxed);
        }
    }

    #[inline(always)]
    fn prefetching<K: Key>(&self, keys: &[K], mut handle: impl FnMut(usize, &K)) {
        let words = self.table.words();
        let large = outgrows_cache(words);
        for (index, key) in keys.iter().enumerate() {
            if let Some(ahead) = keys.get(index + AHEAD).filter(|_| large) {
                let prefetch = |offset| prefetch_index::prefetch_index(words, offset as usize / 8);
                self.for_each_digest(
                    ahead,
                    #[inline(always)]
                    |digest| self.layout.lines(digest, prefetch),
                );
            }
            handle(index, key);
        }
    }
}
