//! A hash set behind the filter traits: the baseline that a filter must beat.

use std::fmt;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use crate::hash::{HashFunction, Xxh3};
use crate::keying::Keying;
use crate::options::Settings;
use crate::saved::{Loaded, Parts, Persist};
use crate::{
    Build, Config, Encoded, Error, Filter, Full, Info, Insert, Inserted, Key, Merge, Plan, Remove,
    Size, TryInsert, Usage,
};

const NAME: &str = "exact";

/// The settings of an [`ExactSet`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ExactOptions {
    /// The mean length of a key, if keys are strings or bytes. It only informs the plan, and
    /// which table is allocated ahead.
    pub mean_key_bytes: Option<f64>,
}

impl Settings for ExactOptions {
    fn for_strings(self, mean: f64) -> Self {
        Self {
            mean_key_bytes: Some(mean),
        }
    }

    fn source(&self) -> String {
        format!("{self:?}")
    }
}

/// A hash set, which is never wrong and stores every key whole. Its bytes include the keys.
///
/// It is a set, so one remove undoes any number of inserts of a key. It takes the memory that
/// its keys need, whatever size is asked for.
#[derive(Clone)]
pub struct ExactSet<H = Xxh3> {
    /// Integers and ready-made hashes.
    words: HashTable<u64>,
    strings: HashTable<Box<[u8]>>,
    string_bytes: u64,
    keying: Keying<H>,
    capacity: u64,
}

impl ExactSet {
    /// An empty set with room for `capacity` keys. The rate is only checked to be a rate.
    pub fn new(capacity: u64, rate: f64) -> Result<Self, Error> {
        Self::with_config(&Config::new(capacity, Size::Rate(rate)))
    }
}

/// The bytes of a hashbrown table: a power of two of slots, 7/8 full at most, and a tag for each.
fn table_bytes(keys: u64, slot_bytes: usize) -> u64 {
    (keys * 8 / 7).max(keys + 1).next_power_of_two().max(4) * (slot_bytes as u64 + 1) + 16
}

impl<H: HashFunction> ExactSet<H> {
    fn empty(keying: Keying<H>, capacity: u64) -> Self {
        Self {
            words: HashTable::new(),
            strings: HashTable::new(),
            string_bytes: 0,
            keying,
            capacity,
        }
    }

    #[inline(always)]
    fn assert_comparable(&self, key: &impl Key) {
        let has_keys = || !(self.words.is_empty() && self.strings.is_empty());
        self.keying
            .assert_comparable(std::slice::from_ref(key), NAME, has_keys);
    }

    fn keys(&self) -> impl Iterator<Item = Encoded<'_>> {
        let words = self.words.iter().map(|&word| Encoded::Int(word));
        words.chain(self.strings.iter().map(|bytes| Encoded::Bytes(bytes)))
    }

    #[inline(always)]
    fn has(&self, key: Encoded<'_>) -> bool {
        let Keying { hash, seed, .. } = self.keying;
        match key {
            Encoded::Int(key) | Encoded::Digest(key) => self
                .words
                .find(hash.hash_int(key, seed), |&word| word == key)
                .is_some(),
            Encoded::Bytes(key) => self
                .strings
                .find(hash.hash(key, seed), |held| **held == *key)
                .is_some(),
        }
    }

    #[inline(always)]
    fn add(&mut self, key: Encoded<'_>) -> Result<Inserted, Error> {
        let Keying { hash, seed, .. } = self.keying;
        let keys = (self.words.len() + self.strings.len()) as u64;
        let refused = || Error::OutOfMemory {
            bytes: table_bytes(keys + 1, size_of::<u64>()),
        };
        match key {
            Encoded::Int(key) | Encoded::Digest(key) => {
                let hash = |&word: &u64| hash.hash_int(word, seed);
                self.words.try_reserve(1, hash).map_err(|_| refused())?;
                let Entry::Vacant(slot) = self.words.entry(hash(&key), |&word| word == key, hash)
                else {
                    return Ok(Inserted::MaybeSeen);
                };
                slot.insert(key);
            }
            Encoded::Bytes(key) => {
                let mut room = 1;
                // The room set aside for integers goes to strings if those come first.
                if self.strings.capacity() == 0 && self.words.is_empty() {
                    room = std::mem::take(&mut self.words).capacity().max(1);
                }
                self.strings
                    .try_reserve(room, |held| hash.hash(held, seed))
                    .map_err(|_| refused())?;
                let entry = self.strings.entry(
                    hash.hash(key, seed),
                    |held| **held == *key,
                    |held| hash.hash(held, seed),
                );
                let Entry::Vacant(slot) = entry else {
                    return Ok(Inserted::MaybeSeen);
                };
                let mut copy = Vec::new();
                copy.try_reserve_exact(key.len()).map_err(|_| refused())?;
                copy.extend_from_slice(key);
                slot.insert(copy.into());
                self.string_bytes += key.len() as u64;
            }
        }
        Ok(Inserted::DefinitelyNew)
    }
}

impl<H: HashFunction> Build for ExactSet<H> {
    type Hash = H;
    type Options = ExactOptions;

    fn plan(config: &Config<H>, options: &ExactOptions) -> Result<Plan, Error> {
        let keys = config.target()?.keys;
        let bytes = match options.mean_key_bytes {
            None => table_bytes(keys, size_of::<u64>()),
            Some(mean) => table_bytes(keys, size_of::<Box<[u8]>>())
                .saturating_add((mean * keys as f64) as u64),
        };
        Ok(Plan::new(bytes.saturating_mul(8), None, bytes).with_formula(|_| 0.0))
    }

    fn with_options(config: &Config<H>, options: &ExactOptions) -> Result<Self, Error> {
        let bytes = Self::plan(config, options)?.bytes;
        let mut set = Self::empty(Keying::new(config), config.capacity.max(1));
        let keys = usize::try_from(set.capacity).unwrap_or(usize::MAX);
        let reserved = match options.mean_key_bytes {
            None => set.words.try_reserve(keys, |_| 0),
            Some(_) => set.strings.try_reserve(keys, |_| 0),
        };
        reserved.map_err(|_| Error::OutOfMemory { bytes })?;
        Ok(set)
    }
}

impl<H: HashFunction> Filter for ExactSet<H> {
    #[inline(always)]
    fn contains(&self, key: impl Key) -> bool {
        self.assert_comparable(&key);
        key.encode(
            #[inline(always)]
            |key| self.has(key),
        )
    }

    fn contains_batch<K: Key>(&self, keys: &[K], answers: &mut [bool]) {
        assert_eq!(keys.len(), answers.len(), "one answer for each key");
        keys.iter()
            .take(1)
            .for_each(|key| self.assert_comparable(key));
        for (answer, key) in answers.iter_mut().zip(keys) {
            *answer = key.encode(
                #[inline(always)]
                |key| self.has(key),
            );
        }
    }

    fn info(&self) -> Info {
        let tables = self.words.allocation_size() + self.strings.allocation_size();
        let bytes = tables as u64 + self.string_bytes;
        let count = self.words.len() + self.strings.len();
        Info {
            bits: 8 * bytes,
            bytes,
            ..self.keying.info(NAME, self.capacity, count as u64)
        }
    }

    fn predicted_fpr(&self) -> f64 {
        0.0
    }

    fn usage(&self) -> Usage {
        let keys = self.info().count;
        let slots = (self.words.num_buckets() + self.strings.num_buckets()).max(1);
        Usage::counted(keys as f64 / slots as f64, keys, 0.0, u64::MAX)
    }
}

impl<H: HashFunction> TryInsert for ExactSet<H> {
    #[inline(always)]
    fn try_insert(&mut self, key: impl Key) -> Result<Inserted, Full> {
        self.assert_comparable(&key);
        self.keying.note(&key);
        key.encode(
            #[inline(always)]
            |key| self.add(key),
        )
        .map_err(|_| Full { accepted: 0 })
    }

    fn try_insert_batch<K: Key>(&mut self, keys: &[K]) -> Result<(), Full> {
        let accepted = keys
            .iter()
            .take_while(|key| self.try_insert(key).is_ok())
            .count();
        Full::unless_all(accepted, keys)
    }

    fn clear(&mut self) {
        self.words.clear();
        self.strings.clear();
        self.string_bytes = 0;
    }
}

impl<H: HashFunction> Insert for ExactSet<H> {}

impl<H: HashFunction> Remove for ExactSet<H> {
    #[inline]
    fn remove(&mut self, key: impl Key) -> bool {
        self.assert_comparable(&key);
        let Keying { hash, seed, .. } = self.keying;
        key.encode(|key| match key {
            Encoded::Int(key) | Encoded::Digest(key) => {
                let entry = self
                    .words
                    .find_entry(hash.hash_int(key, seed), |&word| word == key);
                entry.map(|entry| entry.remove()).is_ok()
            }
            Encoded::Bytes(key) => {
                let entry = self
                    .strings
                    .find_entry(hash.hash(key, seed), |held| **held == *key);
                entry
                    .map(|entry| self.string_bytes -= entry.remove().0.len() as u64)
                    .is_ok()
            }
        })
    }

    fn remove_batch<K: Key>(&mut self, keys: &[K]) -> usize {
        keys.iter().filter(|key| self.remove(key)).count()
    }
}

impl<H: HashFunction> Merge for ExactSet<H> {
    fn union_with(&mut self, other: &Self) -> Result<(), Error> {
        self.keying = self.keying.merged(&other.keying)?;
        other.keys().try_for_each(|key| self.add(key).map(drop))
    }

    fn intersect_with(&mut self, other: &Self) -> Result<(), Error> {
        self.keying = self.keying.merged(&other.keying)?;
        self.words.retain(|&mut word| other.has(Encoded::Int(word)));
        self.strings
            .retain(|bytes| other.has(Encoded::Bytes(bytes)));
        self.string_bytes = self.strings.iter().map(|bytes| bytes.len() as u64).sum();
        Ok(())
    }
}

/// Keys are saved in order, so that equal sets give equal files.
impl<H: HashFunction> Persist for ExactSet<H> {
    type Hash = H;
    const VARIANT: &'static str = NAME;

    fn parts(&self) -> Parts<'_, H> {
        let mut words: Vec<u64> = self.words.iter().copied().collect();
        let mut strings: Vec<&[u8]> = self.strings.iter().map(|bytes| &**bytes).collect();
        words.sort_unstable();
        strings.sort_unstable();
        let lengths = strings.iter().map(|bytes| bytes.len() as u64);
        let numbers = words
            .iter()
            .copied()
            .chain(lengths)
            .flat_map(u64::to_le_bytes);
        Parts {
            version: 1,
            phantom_keys: 0,
            keying: self.keying,
            capacity: self.capacity,
            count: self.info().count,
            params: vec![words.len() as u64, strings.len() as u64, self.string_bytes],
            tables: vec![numbers.collect::<Vec<_>>().into(), strings.concat().into()],
        }
    }

    fn keying_mut(&mut self) -> &mut Keying<H> {
        &mut self.keying
    }

    fn from_loaded(loaded: &mut Loaded<'_, H>) -> Result<Self, Error> {
        let mut size = |what| loaded.params.take(what, 0..=crate::MAX_BITS);
        let (words, strings, bytes) = (
            size("integer count")?,
            size("string count")?,
            size("string bytes")?,
        );
        let mut numbers = crate::table::Table::words(loaded.bytes(8 * (words + strings))?);
        let mut text = loaded.bytes(bytes)?;
        let mut set = Self::empty(loaded.keying, loaded.capacity);
        for word in numbers.by_ref().take(words as usize) {
            set.add(Encoded::Int(word))?;
        }
        for length in numbers.take(strings as usize) {
            let key = usize::try_from(length)
                .ok()
                .and_then(|length| text.split_off(..length));
            set.add(Encoded::Bytes(key.ok_or_else(|| {
                Error::Corrupt("a key runs past the end of the file".into())
            })?))?;
        }
        Ok(set)
    }
}

impl<H: HashFunction> fmt::Debug for ExactSet<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.info().fmt(f)
    }
}
