//! Members and absent keys for one filter, as a stream that can be replayed from any point.

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Result, ensure};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use xxhash_rust::xxh3::Xxh3;

use super::trace::DistinctKeys;
use super::{CHUNK_KEYS, KeyBuffer, KeyFile, KeyShape};
use crate::quantity::Count;
use bloomlab::Keys;

/// A sequence of distinct keys. Cloning is cheap.
#[derive(Clone, Debug)]
pub enum KeySource {
    Generated(KeyShape),
    Loaded(Arc<LoadedKeys>),
}

impl From<LoadedKeys> for KeySource {
    fn from(keys: LoadedKeys) -> Self {
        Self::Loaded(Arc::new(keys))
    }
}

impl KeySource {
    /// The keys of a file, or `None` for generated keys.
    pub fn loaded(&self) -> Option<&LoadedKeys> {
        match self {
            Self::Generated(_) => None,
            Self::Loaded(keys) => Some(keys),
        }
    }

    /// Makes the first `members` keys the members, and the rest (or `absent_keys`) absent.
    ///
    /// `seed` picks the generated keys; a file was shuffled when it was loaded.
    pub fn split(&self, members: u64, seed: u64) -> Result<KeySet> {
        let absent = match self {
            Self::Generated(_) => {
                let most = KeyShape::DISTINCT_KEYS / 2;
                ensure!(
                    members <= most,
                    "at most {} keys can be generated",
                    Count(most)
                );
                members..KeyShape::DISTINCT_KEYS
            }
            Self::Loaded(loaded) => {
                ensure!(
                    members <= loaded.distinct(),
                    "needs {} keys, but the key file has {} distinct ones; lower n or leave it out",
                    Count(members),
                    Count(loaded.distinct())
                );
                loaded.absent_from.unwrap_or(members)..loaded.keys.len() as u64
            }
        };
        Ok(KeySet {
            source: self.clone(),
            seed,
            members: 0..members,
            absent,
        })
    }
}

/// The distinct keys of a file, shuffled, followed by those of its `absent_keys` file.
#[derive(Debug)]
pub struct LoadedKeys {
    keys: KeyBuffer,
    absent_from: Option<u64>,
}

impl LoadedKeys {
    /// A key that is in both files is not absent, so it counts for `file` alone.
    pub fn load(file: &KeyFile, absent: Option<&KeyFile>, seed: u64) -> Result<Self> {
        let mut distinct = DistinctKeys::new(file.key_type);
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut order = Vec::new();
        let mut append_shuffled = |file: &KeyFile| {
            file.stream(|batch| distinct.add(batch.keys, |_| ()))?;
            let start = order.len();
            order.extend(start..distinct.len());
            order[start..].shuffle(&mut random);
            anyhow::Ok(order.len() - start)
        };

        let count = append_shuffled(file)?;
        ensure!(count > 0, "{file} holds no keys");
        if let Some(absent) = absent {
            let absent_count = append_shuffled(absent)?;
            ensure!(
                absent_count > 0,
                "{absent} holds no key that is absent from {file}"
            );
        }
        Ok(Self {
            keys: distinct.into_keys().gather(order),
            absent_from: absent.map(|_| count as u64),
        })
    }

    /// How many distinct keys could be members.
    pub fn distinct(&self) -> u64 {
        self.absent_from.unwrap_or(self.keys.len() as u64)
    }

    /// The members when n is left out: half of the keys, or all if absent keys were given.
    pub fn default_members(&self) -> u64 {
        self.absent_from.unwrap_or(self.distinct().div_ceil(2))
    }

    /// Changes whenever the keys do, so that a resumed run can tell.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = Xxh3::with_seed(self.distinct());
        for key in (0..self.keys.len()).map(|index| self.keys.identity(index)) {
            hasher.update(&key.len().to_le_bytes());
            hasher.update(key);
        }
        hasher.digest()
    }
}

/// Which keys of a [`KeySet`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Members,
    Absent,
}

/// Members and absent keys, all distinct. Each side is indexed from 0.
#[derive(Clone, Debug)]
pub struct KeySet {
    source: KeySource,
    seed: u64,
    members: Range<u64>,
    absent: Range<u64>,
}

impl KeySet {
    /// How many keys `side` has. Generated absent keys never run out in practice.
    pub fn count(&self, side: Side) -> u64 {
        let places = self.places(side);
        places.end - places.start
    }

    /// The keys of `side` at `indexes`, which must be below [`Self::count`].
    pub fn keys(&self, side: Side, indexes: impl IntoIterator<Item = u64>) -> KeyBuffer {
        let (start, count) = (self.places(side).start, self.count(side));
        let places = indexes.into_iter().map(|index| {
            assert!(index < count, "key {index} of {count} {side:?}");
            start + index
        });
        self.at(places)
    }

    /// The keys of `side` in `range`, made [`CHUNK_KEYS`] at a time. The range is cut to the keys
    /// that exist, and threads can each take a range of their own.
    pub fn chunks(&self, side: Side, range: Range<u64>) -> impl Iterator<Item = KeyBuffer> + Send {
        let end = range.end.min(self.count(side));
        (range.start..end)
            .step_by(CHUNK_KEYS)
            .map(move |start| self.keys(side, start..end.min(start + CHUNK_KEYS as u64)))
    }

    /// Calls `visit` with each of [`Self::chunks`].
    pub fn for_each(&self, side: Side, range: Range<u64>, mut visit: impl FnMut(Keys)) {
        for chunk in self.chunks(side, range) {
            visit(chunk.batch().keys());
        }
    }

    /// `count` keys in random order for a timer: each is a member with probability `hit_share`,
    /// drawn with replacement from the first `inserted`, and otherwise an absent key.
    ///
    /// Also says which are members. A side with no keys leaves all the draws to the other.
    pub fn sample(
        &self,
        inserted: u64,
        hit_share: f64,
        count: usize,
        seed: u64,
    ) -> (KeyBuffer, Vec<bool>) {
        let members = 0..inserted.min(self.members.end);
        let hit_share = match (members.is_empty(), self.absent.is_empty()) {
            (true, true) => return (self.keys(Side::Members, []), Vec::new()),
            (true, false) => 0.0,
            (false, true) => 1.0,
            (false, false) => hit_share,
        };
        // Absent counters stay about as long as the members, as they would in use.
        let nearby = members.end.max(count as u64).saturating_mul(4);
        let absent = self.absent.start..self.absent.end.min(self.absent.start + nearby);

        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let is_member: Vec<_> = (0..count).map(|_| random.random_bool(hit_share)).collect();
        let places = is_member
            .iter()
            .map(|&hit| random.random_range(if hit { &members } else { &absent }.clone()));
        (self.at(places), is_member)
    }

    fn places(&self, side: Side) -> &Range<u64> {
        match side {
            Side::Members => &self.members,
            Side::Absent => &self.absent,
        }
    }

    fn at(&self, places: impl Iterator<Item = u64>) -> KeyBuffer {
        match &self.source {
            KeySource::Generated(shape) => shape.generate(self.seed, places),
            KeySource::Loaded(loaded) => loaded.keys.gather(places.map(|place| place as usize)),
        }
    }
}
