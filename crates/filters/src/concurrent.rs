//! Sharing a Bloom filter between threads. Lookups never wait.
//!
//! Words are atomics, read and written in any order: bits are only ever set, and each word has one
//! order of changes. A writer holds the lock of the key's first cache line. Where that is its only
//! line no other thread writes there meanwhile, so a plain store does, at a tenth of the cost of an
//! atomic OR. A batch is sorted by lock, and takes each once.

use std::ops::Range;
use std::slice::from_ref;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU64, AtomicUsize};
use std::sync::{Mutex, MutexGuard, PoisonError};

#[cfg(feature = "rayon")]
use rayon::prelude::*;

use crate::hash::{HashFunction, Xxh3};
use crate::kernel::batch::{CHUNK, outgrows_cache, prefetch_keys};
use crate::keying::{Digest, Keying};
use crate::layout::{SetsBits, needs_whole_keys};
use crate::scratch::Buffer;
use crate::simd::{dispatch, kernel};
use crate::table::{AtomicTable, LINE, Table};
use crate::{Error, Inserted, Key, TableFilter};

/// How many keys ahead a batch prefetches.
const AHEAD: usize = 96;
const STRIPES: usize = 64;
/// Keys that are sorted by lock at a time.
const SORTED: usize = 4096;
/// Fewer keys share too few locks to be worth sorting.
const LEAST_SORTED: usize = 2 * STRIPES;

/// On cache lines of its own, so that threads do not fight over one.
#[derive(Default)]
#[repr(align(128))]
struct Apart<T>(T);

/// A classic, blocked or split-block filter that many threads insert into and query at once.
///
/// It sets the same bits as the filter that it came from, so the result does not depend on how the
/// threads interleave. A key is found by any lookup that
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
    /// Each thread counts in one of these.
    inserts: Box<[Apart<AtomicU64>; STRIPES]>,
    locks: Box<[Apart<Mutex<()>>; STRIPES]>,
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

    /// A copy in the ordinary form, to save or to inspect while threads go on. It has every key whose
    /// insert returned before this call.
    fn snapshot(&self) -> Result<Self::Inner, Error>;

    /// Adds `key`. Of threads that insert one key at once, at most one is told that it is new.
    fn insert(&self, key: impl Key) -> Inserted;

    /// Adds `keys`.
    fn insert_batch<K: Key>(&self, keys: &[K]);

    /// Adds `keys` on rayon's threads. The bits are those that one thread would set.
    #[cfg(feature = "rayon")]
    fn par_insert<K: Key + Sync>(&self, keys: &[K]) {
        keys.par_chunks(16 * SORTED)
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
        let inserts = Box::new(std::array::from_fn(|index| {
            Apart(AtomicU64::new(if index == 0 { self.inserts } else { 0 }))
        }));
        Concurrent {
            layout: self.layout,
            table: AtomicTable::new(self.table),
            keying: self.keying,
            capacity: self.capacity,
            phantom_keys: self.phantom_keys,
            had_keys: self.inserts > 0,
            key_types: self.keying.seen.into(),
            inserts,
            locks: Box::new(std::array::from_fn(|_| Apart::default())),
        }
    }
}

impl<L: SetsBits, H: HashFunction> SharedFilter for Concurrent<L, H> {
    type Inner = TableFilter<L, H>;

    fn into_inner(self) -> TableFilter<L, H> {
        let with_table = self.with_table();
        with_table(self.table.into_inner())
    }

    fn snapshot(&self) -> Result<TableFilter<L, H>, Error> {
        // Keys are counted before they go in, so a count that is read last covers them all.
        let table = self.table.copy()?;
        Ok(self.with_table()(table))
    }

    #[inline]
    fn insert(&self, key: impl Key) -> Inserted {
        self.count(from_ref(&key));
        if self.layout.digests_a_key() == 1 {
            return self.insert_digest(Digest::of(&self.keying, &key));
        }
        let mut digests = self.layout.digests(&self.keying, &key).peekable();
        let _lock = digests
            .peek()
            .map(|&first| self.lock(stripe(&self.layout, first)));
        let was_present = |all, digest| all & set(&self.layout, self.table.words(), digest, false);
        Inserted::after(digests.fold(true, was_present))
    }

    fn insert_batch<K: Key>(&self, keys: &[K]) {
        if self.layout.digests_a_key() > 1 {
            return keys.iter().for_each(|key| _ = self.insert(key));
        }
        self.count(keys);
        let (layout, words) = (&self.layout, self.table.words());
        if !L::IN_ONE_LINE {
            return self.for_each_chunk(keys, |_, digests| dispatch!(self.keying.simd, simd => set_each(simd, layout, words, digests, 0..digests.len())));
        }
        if keys.len() < LEAST_SORTED {
            return keys
                .iter()
                .for_each(|key| _ = self.insert_digest(Digest::of(&self.keying, key)));
        }
        let (mut digests, mut sorted) = (Vec::with_capacity(SORTED.min(keys.len())), Vec::new());
        self.for_each_chunk(keys, |first, chunk| {
            digests.extend_from_slice(chunk);
            if digests.len() == SORTED || first + chunk.len() == keys.len() {
                self.insert_sorting(&digests, &mut sorted);
                digests.clear();
            }
        });
    }

    /// Each thread fills a table of its own with the plain filter's vector kernels, and adds that to
    /// the shared one, if those tables take no more memory than the keys do.
    #[cfg(feature = "rayon")]
    fn par_insert<K: Key + Sync>(&self, keys: &[K]) {
        use crate::Insert;
        let (words, share) = (
            self.table.words(),
            keys.len().div_ceil(rayon::current_num_threads()),
        );
        if share * size_of::<K>() < size_of_val(words) {
            return keys
                .par_chunks(16 * SORTED)
                .for_each(|keys| self.insert_batch(keys));
        }
        keys.par_chunks(share).for_each(|keys| {
            let Ok(table) = self.table.zeroed_like() else {
                return self.insert_batch(keys);
            };
            let mut own = self.with_table()(table);
            own.inserts = 0;
            self.count(keys);
            own.insert_batch(keys);
            let _locks: [_; STRIPES] = std::array::from_fn(|stripe| self.lock(stripe));
            for (word, bits) in words.iter().zip(own.table.as_chunks().0) {
                or(word, u64::from_ne_bytes(*bits), L::IN_ONE_LINE);
            }
        });
    }

    #[inline]
    fn contains(&self, key: impl Key) -> bool {
        self.assert_comparable(from_ref(&key));
        let holds = |digest| holds(&self.layout, self.table.words(), digest);
        match self.layout.digests_a_key() {
            1 => holds(Digest::of(&self.keying, &key)),
            _ => self.layout.digests(&self.keying, &key).all(holds),
        }
    }

    fn contains_batch<K: Key>(&self, keys: &[K], answers: &mut [bool]) {
        assert_eq!(keys.len(), answers.len(), "one answer for each key");
        if self.layout.digests_a_key() > 1 {
            return answers
                .iter_mut()
                .zip(keys)
                .for_each(|(answer, key)| *answer = self.contains(key));
        }
        self.assert_comparable(keys);
        self.for_each_chunk(keys, |first, digests| {
            let (layout, words, answers) =
                (&self.layout, self.table.words(), &mut answers[first..]);
            dispatch!(self.keying.simd, simd => holds_each(simd, layout, words, digests, answers));
        });
    }
}

impl<L: SetsBits, H: HashFunction> Concurrent<L, H> {
    fn keying(&self) -> Keying<H> {
        Keying {
            seen: self.key_types.load(Relaxed),
            ..self.keying
        }
    }

    /// What makes the ordinary filter, as it is now, of its table.
    fn with_table(&self) -> impl FnOnce(Table) -> TableFilter<L, H> + use<L, H> {
        let (layout, keying, capacity, phantom_keys) = (
            self.layout.clone(),
            self.keying(),
            self.capacity,
            self.phantom_keys,
        );
        let inserts = self.inserts.iter().map(|count| count.0.load(Relaxed)).sum();
        move |table| TableFilter {
            layout,
            table,
            keying,
            capacity,
            inserts,
            phantom_keys,
        }
    }

    #[inline(always)]
    fn assert_comparable<K: Key>(&self, keys: &[K]) {
        if needs_whole_keys(&self.layout) {
            let keying = self.keying();
            keying.assert_comparable(keys, L::NAME, || keying.seen != 0 || self.had_keys);
        }
    }

    #[inline(always)]
    fn count<K: Key>(&self, keys: &[K]) {
        self.assert_comparable(keys);
        self.inserts[own_stripe()]
            .0
            .fetch_add(keys.len() as u64, Relaxed);
        if !keys.is_empty() && self.key_types.load(Relaxed) & K::TYPE as u8 != K::TYPE as u8 {
            self.key_types.fetch_or(K::TYPE as u8, Relaxed);
        }
    }

    /// A panic cannot leave a word half written, so poison means nothing.
    #[inline(always)]
    fn lock(&self, stripe: usize) -> MutexGuard<'_, ()> {
        self.locks[stripe]
            .0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    #[inline(always)]
    fn insert_digest(&self, digest: L::Digest) -> Inserted {
        if holds(&self.layout, self.table.words(), digest) {
            return Inserted::MaybeSeen;
        }
        let _lock = self.lock(stripe(&self.layout, digest));
        Inserted::after(set(
            &self.layout,
            self.table.words(),
            digest,
            L::IN_ONE_LINE,
        ))
    }

    /// Calls `visit` with the index of a chunk's first key, and its digests.
    #[inline(always)]
    fn for_each_chunk<K: Key>(&self, keys: &[K], mut visit: impl FnMut(usize, &[L::Digest])) {
        let mut room = Buffer::<L::Digest, CHUNK>::new();
        for (first, chunk) in (0..).step_by(CHUNK).zip(keys.chunks(CHUNK)) {
            prefetch_keys(keys, &(first..first + CHUNK));
            visit(first, Digest::of_each(&self.keying, chunk, room.scratch()));
        }
    }

    fn insert_sorting(&self, digests: &[L::Digest], sorted: &mut Vec<L::Digest>) {
        // Each thread starts at a stripe of its own, or they would queue behind one another.
        let (layout, words, turn) = (&self.layout, self.table.words(), own_stripe() * 37);
        let rank = |digest| (stripe(layout, digest) + turn) % STRIPES;
        let mut ends = [0; STRIPES];
        digests.iter().for_each(|&digest| ends[rank(digest)] += 1);
        let mut start = 0;
        for end in &mut ends {
            start += std::mem::replace(end, start);
        }
        sorted.resize(digests.len(), digests[0]);
        for &digest in digests {
            let place = &mut ends[rank(digest)];
            sorted[*place] = digest;
            *place += 1;
        }
        let (sorted, mut start) = (&sorted[..], 0);
        for end in ends {
            if start < end {
                let _lock = self.lock(stripe(layout, sorted[start]));
                dispatch!(self.keying.simd, simd => set_each(simd, layout, words, sorted, start..end));
            }
            start = end;
        }
    }
}

#[inline(always)]
fn own_stripe() -> usize {
    static THREADS: AtomicUsize = AtomicUsize::new(0);
    thread_local!(static STRIPE: usize = THREADS.fetch_add(1, Relaxed) % STRIPES);
    STRIPE.with(|&stripe| stripe)
}

#[inline(always)]
fn first_line<L: SetsBits>(layout: &L, digest: L::Digest) -> usize {
    let mut first = None;
    layout.lines(digest, |offset| _ = first.get_or_insert(offset));
    first.unwrap_or(0) as usize / LINE
}

/// The lock for `digest`.
#[inline(always)]
fn stripe<L: SetsBits>(layout: &L, digest: L::Digest) -> usize {
    // Lines that were a fixed stride apart would all fall in one set of the cache.
    let line = first_line(layout, digest);
    (line ^ (line / STRIPES)) % STRIPES
}

/// Calls `visit` with each word that has some of the bits of `digest`, and those bits.
#[inline(always)]
fn for_each_word<L: SetsBits>(
    layout: &L,
    words: &[AtomicU64],
    digest: L::Digest,
    mut visit: impl FnMut(&AtomicU64, u64),
) {
    if !L::IN_ONE_LINE {
        return layout.masks(
            digest,
            #[inline(always)]
            |word, mask| visit(&words[word], mask.to_le()),
        );
    }
    // One bounds check then serves for them all.
    let line: &[_; LINE / 8] = &words.as_chunks().0[first_line(layout, digest)];
    layout.masks(
        digest,
        #[inline(always)]
        |word, mask| visit(&line[word % line.len()], mask.to_le()),
    );
}

#[inline(always)]
fn holds<L: SetsBits>(layout: &L, words: &[AtomicU64], digest: L::Digest) -> bool {
    let mut missing = 0;
    for_each_word(
        layout,
        words,
        digest,
        #[inline(always)]
        |word, mask| missing |= mask & !word.load(Relaxed),
    );
    missing == 0
}

/// Returns whether all the bits were set already. `is_alone` says that no other thread writes these words.
#[inline(always)]
fn set<L: SetsBits>(layout: &L, words: &[AtomicU64], digest: L::Digest, is_alone: bool) -> bool {
    let mut missing = 0;
    for_each_word(
        layout,
        words,
        digest,
        #[inline(always)]
        |word, mask| missing |= or(word, mask, is_alone),
    );
    missing == 0
}

/// Sets the bits of `mask`, and returns those that were clear.
#[inline(always)]
fn or(word: &AtomicU64, mask: u64, is_alone: bool) -> u64 {
    let old = word.load(Relaxed);
    if is_alone {
        word.store(old | mask, Relaxed);
    } else if mask & !old != 0 {
        // An atomic OR costs more than a mispredicted test, and takes the line from other cores.
        word.fetch_or(mask, Relaxed);
    }
    mask & !old
}

/// Calls `visit` with each index of `range`, having prefetched for that digest.
#[inline(always)]
fn prefetching<L: SetsBits>(
    layout: &L,
    words: &[AtomicU64],
    digests: &[L::Digest],
    range: Range<usize>,
    mut visit: impl FnMut(usize, L::Digest),
) {
    let ahead = if outgrows_cache(words) { digests } else { &[] };
    let prefetch = |&digest: &L::Digest| {
        layout.lines(digest, |offset| {
            prefetch_index::prefetch_index(words, offset as usize / 8)
        })
    };
    if range.start == 0 {
        ahead.iter().take(AHEAD).for_each(prefetch);
    }
    for index in range {
        ahead.get(index + AHEAD).into_iter().for_each(prefetch);
        visit(index, digests[index]);
    }
}

// If the layout is in one line, the caller holds the lock of every digest in `range`.
kernel! {
    fn set_each<L: SetsBits>(simd, layout: &L, words: &[AtomicU64], digests: &[L::Digest], range: Range<usize>) {
        let layout = &layout.clone();
        prefetching(
            layout,
            words,
            digests,
            range,
            #[inline(always)]
            |_, digest| _ = set(layout, words, digest, L::IN_ONE_LINE),
        );
    }
}

kernel! {
    fn holds_each<L: SetsBits>(simd, layout: &L, words: &[AtomicU64], digests: &[L::Digest], answers: &mut [bool]) {
        let layout = &layout.clone();
        prefetching(
            layout,
            words,
            digests,
            0..digests.len(),
            #[inline(always)]
            |index, digest| answers[index] = holds(layout, words, digest),
        );
    }
}
