//! A key file in memory, in its own order.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use xxhash_rust::xxh3::xxh3_64;

use super::{KeyBuffer, KeyFile, KeyType, TimeUnit, time};
use bloomlab::Keys;

/// A stream of requests, repeats included.
#[derive(Clone, Debug)]
pub struct Trace {
    /// Each distinct key once, in order of first appearance.
    pub keys: KeyBuffer,
    /// Each request, as an index into `keys`.
    pub requests: Vec<u32>,
    /// Each request's time since 1970 UTC, if a time column was named. Not sorted.
    pub times: Option<Vec<Duration>>,
}

/// The column that dates each row of a trace.
#[derive(Clone, Copy, Debug)]
pub struct TimeColumn<'a> {
    pub name: &'a str,
    pub unit: Option<TimeUnit>,
}

impl Trace {
    pub fn load(file: &KeyFile, time_column: Option<TimeColumn>) -> Result<Self> {
        let mut distinct = DistinctKeys::new(file.key_type);
        let mut requests = Vec::new();
        let (mut times, mut line_numbers) = (csv::ByteRecord::new(), Vec::new());
        file.stream_with_times(file.open()?, time_column.map(|it| it.name), |batch| {
            times.extend(batch.times);
            line_numbers.extend(&batch.line_numbers[..batch.times.len()]);
            distinct.add(batch.keys, |index| requests.push(index))
        })?;
        ensure!(!requests.is_empty(), "{file} holds no keys");
        let times = time_column.map(|it| time::read_column(file, &times, &line_numbers, it.unit));
        Ok(Self {
            keys: distinct.into_keys(),
            requests,
            times: times.transpose()?,
        })
    }
}

/// Numbers keys in order of first appearance.
pub struct DistinctKeys {
    keys: KeyBuffer,
    indexes: HashTable<u32>,
}

impl DistinctKeys {
    pub fn new(key_type: KeyType) -> Self {
        Self {
            keys: key_type.empty_buffer(),
            indexes: HashTable::new(),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.keys.len()
    }

    /// Tells `numbered` the index of each key of `batch`.
    pub fn add(&mut self, batch: Keys, mut numbered: impl FnMut(u32)) -> Result<()> {
        let mut add = |key: &[u8]| self.index_of(key).map(&mut numbered);
        match batch {
            Keys::Ints(ints) => ints.iter().try_for_each(|key| add(&key.to_ne_bytes())),
            Keys::Hashes(hashes) => hashes.iter().try_for_each(|key| add(&key.0.to_ne_bytes())),
            Keys::Bytes(slices) => slices.iter().try_for_each(|key| add(key)),
        }
    }

    fn index_of(&mut self, key: &[u8]) -> Result<u32> {
        let stored = |index: &u32| self.keys.identity(*index as usize);
        let rehash = |index: &u32| xxh3_64(stored(index));
        match self
            .indexes
            .entry(xxh3_64(key), |index| stored(index) == key, rehash)
        {
            Entry::Occupied(known) => Ok(*known.get()),
            Entry::Vacant(slot) => {
                let index = u32::try_from(self.keys.len())
                    .context("more than 2^32 distinct keys cannot be loaded; give a sample")?;
                slot.insert(index);
                self.keys.push(key);
                Ok(index)
            }
        }
    }

    pub fn keys(&self) -> &KeyBuffer {
        &self.keys
    }

    pub(super) fn into_keys(self) -> KeyBuffer {
        self.keys
    }
}
