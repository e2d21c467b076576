//! The traits that make the variants interchangeable.

use std::fmt;

use crate::hash::HashFunction;
use crate::{Config, Error, Full, Key, KeyColumn, KeyType, Plan, SimdLevel, Spelling, stream};

/// A set that may wrongly answer "present", and never wrongly answers "absent".
pub trait Filter {
    /// Whether `key` may have gone in. `false` is certain.
    fn contains(&self, key: impl Key) -> bool;

    /// Sets each answer to [`contains`](Self::contains) of its key, several times faster.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    fn contains_batch<K: Key>(&self, keys: &[K], answers: &mut [bool]);

    /// Each of `keys` with its answer. They are asked in batches, so it reads up to 1,024 ahead.
    ///
    /// ```
    /// use bloomlab::prelude::*;
    ///
    /// let mut seen = BlockedBloom::new(1_000, 1e-6)?;
    /// seen.extend((0..100).map(|n| n * n));
    /// assert_eq!(Vec::from_iter(seen.answers([4, 5])), [(4, true), (5, false)]);
    /// assert_eq!(Vec::from_iter(seen.maybe_present(0..10)), [0, 1, 4, 9]);
    /// # Ok::<(), bloomlab::Error>(())
    /// ```
    #[inline]
    fn answers<K: Key>(
        &self,
        keys: impl IntoIterator<Item = K>,
    ) -> impl Iterator<Item = (K, bool)> {
        stream::in_batches(keys, |keys| {
            let mut answers = vec![false; keys.len()];
            self.contains_batch(&keys, &mut answers);
            keys.into_iter().zip(answers)
        })
    }

    /// Those of `keys` that may have gone in.
    #[inline]
    fn maybe_present<K: Key>(&self, keys: impl IntoIterator<Item = K>) -> impl Iterator<Item = K> {
        stream::in_batches(keys, |keys| stream::with_answer(self, keys, true))
    }

    /// Those of `keys` that are certainly absent.
    #[inline]
    fn absent<K: Key>(&self, keys: impl IntoIterator<Item = K>) -> impl Iterator<Item = K> {
        stream::in_batches(keys, |keys| stream::with_answer(self, keys, false))
    }

    /// The answers as bits: that of key i is bit `i % 64` of word `i / 64`, as in an Arrow bitmap on
    /// a little-endian machine. The last word's spare bits are zero.
    ///
    /// # Panics
    ///
    /// Unless `mask` has just the words that the keys need.
    #[inline]
    fn contains_mask(&self, keys: &(impl KeyColumn + ?Sized), mask: &mut [u64]) {
        assert_eq!(keys.len().div_ceil(64), mask.len(), "one bit for each key");
        stream::for_each_mask(self, keys, |first, words| {
            mask[first / 64..][..words.len()].copy_from_slice(words)
        });
    }

    /// Appends the index of each of `keys` that may have gone in.
    #[inline]
    fn select(&self, keys: &(impl KeyColumn + ?Sized), indices: &mut Vec<usize>) {
        stream::for_each_mask(self, keys, |first, words| {
            stream::push_set_bits(first, words, indices)
        });
    }

    /// The filter's parameters and count.
    fn info(&self) -> Info;

    /// The formula's false-positive rate, taking every insert so far as a distinct key.
    fn predicted_fpr(&self) -> f64;

    /// How full the filter is, read from its contents. This scans the whole table.
    fn usage(&self) -> Usage;

    /// The heap memory that the filter holds.
    fn bytes(&self) -> u64 {
        self.info().bytes
    }
}

/// A filter's parameters and count.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Info {
    /// The variant's name, such as `blocked`.
    pub variant: &'static str,
    /// The hash function's name.
    pub hash: &'static str,
    /// The hash's seed.
    pub seed: u64,
    /// The kind of key that went in.
    pub key_type: KeyType,
    /// How text was turned into those keys.
    pub spelling: Spelling,
    /// The keys that it was sized for.
    pub capacity: u64,
    /// Inserts, less removed and expired ones. Most variants count a repeated key each time.
    pub count: u64,
    /// The table's size in bits.
    pub bits: u64,
    /// Probes a key, for the variants that have them.
    pub k: Option<u32>,
    /// The heap memory held.
    pub bytes: u64,
    /// The SIMD level in use.
    pub simd: SimdLevel,
}

impl Info {
    /// The facts of a filter of `bytes` bytes, of which nothing else is known. Set the fields for more.
    pub fn new(variant: &'static str, bytes: u64) -> Self {
        Self {
            variant,
            hash: "unknown",
            seed: 0,
            key_type: KeyType::Unknown,
            spelling: Spelling::Unrecorded,
            capacity: 0,
            count: 0,
            bits: 8 * bytes,
            k: None,
            bytes,
            simd: SimdLevel::SCALAR,
        }
    }
}

/// How full a filter is.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Usage {
    /// The share of bits, counters or slots in use.
    pub fill_ratio: f64,
    /// About how many distinct keys are in.
    pub estimated_keys: f64,
    /// The standard error of that estimate for a filter at capacity; 0 where keys are counted.
    pub standard_error: f64,
    /// The false-positive rate of the filter as it stands.
    pub current_fpr: f64,
    /// Whether the estimate is past the capacity by more than four standard errors.
    pub over_capacity: bool,
}

impl Usage {
    /// The usage of a filter that knows its count.
    pub fn counted(fill_ratio: f64, keys: u64, current_fpr: f64, capacity: u64) -> Self {
        Self {
            fill_ratio,
            estimated_keys: keys as f64,
            standard_error: 0.0,
            current_fpr,
            over_capacity: keys > capacity,
        }
    }
}

/// What a filter knew of a key before it went in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inserted {
    /// The key was not in the filter.
    DefinitelyNew,
    /// The key was in the filter, or is a false positive.
    MaybeSeen,
}

impl Inserted {
    /// What to tell of a key that was, or was not, found before it went in.
    #[inline(always)]
    pub fn after(was_present: bool) -> Self {
        if was_present {
            Self::MaybeSeen
        } else {
            Self::DefinitelyNew
        }
    }
}

impl fmt::Display for Inserted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::DefinitelyNew => "definitely new",
            Self::MaybeSeen => "maybe seen",
        })
    }
}

/// A filter that is made empty and then filled.
pub trait Build: Sized {
    /// The hash function.
    type Hash: HashFunction;
    /// The variant's own settings.
    type Options: Default;

    /// The size and rate of the filter that [`with_options`](Self::with_options) would make.
    fn plan(config: &Config<Self::Hash>, options: &Self::Options) -> Result<Plan, Error>;

    /// An empty filter.
    fn with_options(config: &Config<Self::Hash>, options: &Self::Options) -> Result<Self, Error>;

    /// An empty filter with the variant's default options.
    fn with_config(config: &Config<Self::Hash>) -> Result<Self, Error> {
        Self::with_options(config, &Self::Options::default())
    }
}

/// A filter that takes keys, and may refuse one: a cuckoo filter when it is full, and a filter that
/// grows when it can get no more memory.
pub trait TryInsert {
    /// Adds `key`, or changes nothing.
    fn try_insert(&mut self, key: impl Key) -> Result<Inserted, Full>;

    /// Adds `keys` in order, up to the first that is refused.
    fn try_insert_batch<K: Key>(&mut self, keys: &[K]) -> Result<(), Full>;

    /// [`try_insert_batch`](Self::try_insert_batch), which also sets each of `is_new` to whether its
    /// key was definitely new. Of a key that the batch repeats, only the first can be.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    fn try_insert_telling<K: Key>(&mut self, keys: &[K], is_new: &mut [bool]) -> Result<(), Full> {
        insert_telling_each(self, keys, is_new)
    }

    /// Adds `keys` in order and in batches, up to the first that is refused. By then it may have
    /// read up to 1,024 further keys.
    #[inline]
    fn try_extend<K: Key>(&mut self, keys: impl IntoIterator<Item = K>) -> Result<(), Full> {
        let mut done = 0;
        stream::try_for_each_batch(keys, |keys| {
            let before = done;
            done += keys.len();
            self.try_insert_batch(keys).map_err(|full| Full {
                accepted: before + full.accepted,
            })
        })
    }

    /// Forgets every key.
    fn clear(&mut self);
}

pub(crate) fn insert_telling_each<K: Key>(
    filter: &mut (impl TryInsert + ?Sized),
    keys: &[K],
    is_new: &mut [bool],
) -> Result<(), Full> {
    assert_eq!(keys.len(), is_new.len(), "one answer for each key");
    for (accepted, (key, is_new)) in keys.iter().zip(is_new).enumerate() {
        *is_new = filter.try_insert(key).map_err(|_| Full { accepted })? == Inserted::DefinitelyNew;
    }
    Ok(())
}

/// A filter that takes every key. Past its capacity its rate rises, unless it grows.
///
/// Like `Vec::push`, these calls panic if a filter that grows cannot.
pub trait Insert: TryInsert {
    /// Adds `key`.
    #[inline(always)]
    fn insert(&mut self, key: impl Key) -> Inserted {
        self.try_insert(key).expect("the filter cannot grow")
    }

    /// Adds `keys`, several times faster than one by one.
    #[inline]
    fn insert_batch<K: Key>(&mut self, keys: &[K]) {
        self.try_insert_batch(keys).expect("the filter cannot grow");
    }

    /// See [`try_insert_telling`](TryInsert::try_insert_telling).
    #[inline]
    fn insert_telling<K: Key>(&mut self, keys: &[K], is_new: &mut [bool]) {
        self.try_insert_telling(keys, is_new)
            .expect("the filter cannot grow");
    }
}

/// A filter that can forget a key.
///
/// **Remove only keys that went in.** Removing a false positive takes away another key's traces,
/// and that key may then be reported absent.
pub trait Remove: Filter {
    /// Undoes one insert of `key`. Returns `false`, changing nothing, if the key is absent.
    fn remove(&mut self, key: impl Key) -> bool;

    /// Removes each key, and returns how many were found.
    fn remove_batch<K: Key>(&mut self, keys: &[K]) -> usize;
}

/// A filter that can be combined with another of the same size, k, key type, hash and seed.
/// If they differ, both methods fail and change nothing.
pub trait Merge: Filter {
    /// Adds the keys of `other`, giving the filter that holds both sets.
    fn union_with(&mut self, other: &Self) -> Result<(), Error>;

    /// Keeps the keys that are also in `other`. The rate is no worse than either filter's, but
    /// may be worse than that of a filter built from the common keys alone.
    fn intersect_with(&mut self, other: &Self) -> Result<(), Error>;
}
