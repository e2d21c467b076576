//! Counting distinct keys, and dropping repeats.

use anyhow::{Result, anyhow};
use bloomlab::with_keys;
use bloomlab::{Encoded, Key, Keys};
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

/// Counts distinct keys in bounded memory: exactly while their hashes fit, and from then on by
/// keeping only the hashes whose low bits are zero.
pub struct DistinctCount {
    sample: HashTable<u64>,
    room: usize,
    /// The bits that must be zero.
    mask: u64,
    keys_seen: u64,
}

impl DistinctCount {
    /// Exact up to 3.5 million keys in 38 MB, and within 0.1% beyond.
    pub fn precise() -> Self {
        Self::with_room(3_500_000)
    }

    /// Exact up to 14,000 keys, within about 1% beyond, and small enough to stay in cache.
    pub fn rough() -> Self {
        Self::with_room(14_000)
    }

    fn with_room(room: usize) -> Self {
        Self {
            sample: HashTable::new(),
            room,
            mask: 0,
            keys_seen: 0,
        }
    }

    pub fn add(&mut self, keys: Keys) {
        self.keys_seen += keys.len() as u64;
        with_keys!(keys, keys => for key in keys {
            let hash = hash_with(xxh3_64, key);
            if hash & self.mask == 0 {
                self.keep(hash);
            }
        });
    }

    fn keep(&mut self, hash: u64) {
        // The table indexes by the low bits, which are zero here, and tags by the top seven.
        let place = |hash: &u64| hash ^ hash >> 30;
        self.sample
            .entry(place(&hash), |kept| *kept == hash, place)
            .or_insert(hash);
        if self.sample.len() > self.room {
            self.mask = self.mask << 1 | 1;
            // Draining, unlike `retain`, leaves no tombstones that would make the table grow.
            let kept = Vec::from_iter(self.sample.drain().filter(|hash| hash & self.mask == 0));
            for hash in kept {
                self.sample.insert_unique(place(&hash), hash, place);
            }
        }
    }

    pub fn estimate(&self) -> u64 {
        (self.sample.len() as u64 * (self.mask + 1)).min(self.keys_seen)
    }

    /// The estimate plus four standard errors. Keys with no repeats are counted exactly.
    pub fn upper_bound(&self) -> u64 {
        let estimate = self.sample.len() as f64 * (self.mask + 1) as f64;
        let standard_error = (estimate * self.mask as f64).sqrt();
        ((estimate + 4.0 * standard_error) as u64).min(self.keys_seen)
    }
}

/// Remembers keys by 128-bit hash. Asking the filter instead would drop each key that is a false
/// positive, and removing its twin would then lose it.
#[derive(Default)]
pub struct SeenKeys(HashTable<u128>);

impl SeenKeys {
    /// Calls `visit` with the keys that were not seen before.
    pub fn with_new<R>(&mut self, keys: Keys, visit: impl FnOnce(Keys) -> R) -> Result<R> {
        self.0.try_reserve(keys.len(), |hash| *hash as u64).map_err(|_| {
            anyhow!(
                "out of memory while dropping repeats, which takes 20 to 60 bytes a key for this \
                 variant; free some memory, or choose a variant that cannot remove or expire keys"
            )
        })?;
        Ok(match keys {
            Keys::Ints(keys) => visit(Keys::Ints(&self.new_among(keys))),
            Keys::Hashes(keys) => visit(Keys::Hashes(&self.new_among(keys))),
            Keys::Bytes(keys) => visit(Keys::Bytes(&self.new_among(keys))),
        })
    }

    fn new_among<K: Key + Copy>(&mut self, keys: &[K]) -> Vec<K> {
        let is_new = |key: &K| {
            let hash = hash_with(xxh3_128, key);
            let entry = self
                .0
                .entry(hash as u64, |seen| *seen == hash, |seen| *seen as u64);
            let is_new = matches!(entry, Entry::Vacant(_));
            entry.or_insert(hash);
            is_new
        };
        keys.iter().copied().filter(is_new).collect()
    }
}

#[inline(always)]
fn hash_with<T>(hash: impl Fn(&[u8]) -> T, key: &impl Key) -> T {
    key.encode(|encoded| match encoded {
        Encoded::Int(word) | Encoded::Digest(word) => hash(&word.to_le_bytes()),
        Encoded::Bytes(bytes) => hash(bytes),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn count(distinct: u64, copies: usize) -> DistinctCount {
        let mut count = DistinctCount::rough();
        let keys = Vec::from_iter(0..distinct);
        (0..copies).for_each(|_| count.add(Keys::Ints(&keys)));
        count
    }

    #[test]
    fn few_keys_and_keys_without_repeats_are_counted_exactly() {
        assert_eq!(count(14_000, 3).upper_bound(), 14_000);
        assert_eq!(count(1_000_000, 1).upper_bound(), 1_000_000);
    }

    #[test]
    fn many_repeated_keys_are_estimated_in_bounded_memory() {
        let count = count(1_000_000, 2);
        assert!(count.estimate().abs_diff(1_000_000) < 40_000);
        assert!((1_000_000..1_090_000).contains(&count.upper_bound()));
        assert!(count.sample.capacity() < 16_384);
    }
}
