//! Sharing any filter between threads, as many small ones behind a lock each.

use std::io::Write;
use std::sync::{RwLock, RwLockReadGuard, RwLockWriteGuard};
use std::time::Duration;

use crate::error::require;
use crate::hash::{Digester, HashFunction, Xxh3};
use crate::layout::{Inserts, Removes, Rotating, mix, reduce};
use crate::model::occupancy::combined;
use crate::prelude::*;
use crate::{Error, Full, Key, KeyType, TableFilter, Usage};

const SHARDS: usize = 32;
/// Keys that are sorted by shard at a time.
const SORTED: usize = 8192;

/// A cuckoo, counting, scalable or time-window filter that many threads use at once.
///
/// It is 32 filters, each behind a lock, of which a key's hash picks one. A lookup waits only for an
/// insert into its own shard, and a batch takes each lock once. The Bloom filters have a faster form,
/// [`Concurrent`](crate::Concurrent).
///
/// ```
/// use bloomlab::prelude::*;
///
/// let config = Config::new(2_000, Size::Rate(0.01));
/// let shared = Sharded::<Cuckoo>::with_config(&config)?;
/// std::thread::scope(|scope| {
///     scope.spawn(|| shared.try_insert("alice"));
///     scope.spawn(|| shared.try_insert("bob"));
/// });
/// assert!(shared.remove("alice") && shared.contains("bob"));
/// # Ok::<(), bloomlab::Error>(())
/// ```
pub struct Sharded<F: Build> {
    shards: Box<[Shard<F>]>,
    digester: Digester<F::Hash>,
}

/// On cache lines of its own, so that threads do not fight over one.
#[repr(align(128))]
struct Shard<F>(RwLock<F>);

impl<F> Shard<F> {
    fn read(&self) -> RwLockReadGuard<'_, F> {
        self.0
            .read()
            .expect("a thread panicked while it changed this shard")
    }

    fn write(&self) -> RwLockWriteGuard<'_, F> {
        self.0
            .write()
            .expect("a thread panicked while it changed this shard")
    }
}

/// A layout picks a key's place from the digest itself, so the shard must look unrelated to it.
#[inline(always)]
fn shard_of(digest: u64) -> usize {
    reduce(mix(!digest), SHARDS as u64) as usize
}

impl<L: Inserts<Digest = u64>, H: HashFunction> Sharded<TableFilter<L, H>> {
    /// An empty filter with the variant's default options.
    pub fn with_config(config: &Config<H>) -> Result<Self, Error> {
        Self::with_options(config, &L::Options::default())
    }

    /// An empty filter. Keys fall unevenly, so for a rate each shard gets six standard deviations of
    /// room beyond its share: 3% more memory at a million keys.
    pub fn with_options(config: &Config<H>, options: &L::Options) -> Result<Self, Error> {
        let share = config.target()?.keys as f64 / SHARDS as f64;
        let mut part = config.key_type(KeyType::Prehashed);
        part.capacity = (share + 6.0 * share.sqrt() + 6.0) as u64;
        if let Size::Bits(bits) = &mut part.size {
            *bits = bits.div_ceil(SHARDS as u64);
        }
        Self::of(
            (0..SHARDS)
                .map(|_| TableFilter::with_options(&part, options))
                .collect::<Result<_, _>>()?,
        )
    }

    fn of(filters: Vec<TableFilter<L, H>>) -> Result<Self, Error> {
        require(
            filters.len() == SHARDS,
            "the number of shards",
            filters.len(),
            "32",
        )?;
        filters[0]
            .layout
            .can_be_sharded()
            .ok_or(Error::Unsupported("be sharded with these options"))?;
        Ok(Self {
            digester: Digester(filters[0].keying),
            shards: filters
                .into_iter()
                .map(|filter| Shard(RwLock::new(filter)))
                .collect(),
        })
    }

    #[inline]
    fn place(&self, key: &impl Key) -> (&Shard<TableFilter<L, H>>, Prehashed) {
        let digest = self.digester.digest(key);
        (&self.shards[shard_of(digest)], Prehashed(digest))
    }

    /// Calls `visit` with a shard, some of its keys' digests, and where in `keys` those are.
    fn by_shard<K: Key>(
        &self,
        keys: &[K],
        mut visit: impl FnMut(&Shard<TableFilter<L, H>>, &[Prehashed], &[usize]),
    ) {
        let mut sorted = [const { (Vec::new(), Vec::new()) }; SHARDS];
        for (start, keys) in (0..).step_by(SORTED).zip(keys.chunks(SORTED)) {
            self.digester.for_each_chunk(keys, |first, digests| {
                for (index, &digest) in (start + first..).zip(digests) {
                    let (digests, indices) = &mut sorted[shard_of(digest)];
                    digests.push(Prehashed(digest));
                    indices.push(index);
                }
            });
            for (shard, (digests, indices)) in self.shards.iter().zip(&mut sorted) {
                if !digests.is_empty() {
                    visit(shard, digests, indices);
                }
                digests.clear();
                indices.clear();
            }
        }
    }

    /// Adds `key`, or changes nothing. Of threads that insert one key at once, at most one is told
    /// that it is new.
    pub fn try_insert<K: Key>(&self, key: K) -> Result<Inserted, Full> {
        let (shard, digest) = self.place(&key);
        let mut filter = shard.write();
        note_portability::<K, L, H>(&mut filter);
        filter.try_insert(digest)
    }

    /// Adds `keys`, and returns the indices of any that were refused.
    #[must_use = "a key that was refused is not in the filter"]
    pub fn try_insert_batch<K: Key>(&self, keys: &[K]) -> Vec<usize> {
        let mut refused = Vec::new();
        self.by_shard(keys, |shard, digests, indices| {
            let (mut filter, mut done) = (shard.write(), 0);
            note_portability::<K, L, H>(&mut filter);
            while let Err(Full { accepted }) = filter.try_insert_batch(&digests[done..]) {
                refused.push(indices[done + accepted]);
                done += accepted + 1;
            }
        });
        refused.sort_unstable();
        refused
    }

    /// Whether `key` may have gone in.
    pub fn contains(&self, key: impl Key) -> bool {
        let (shard, digest) = self.place(&key);
        shard.read().contains(digest)
    }

    /// Sets each answer to [`contains`](Self::contains) of its key.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    pub fn contains_batch<K: Key>(&self, keys: &[K], answers: &mut [bool]) {
        assert_eq!(keys.len(), answers.len(), "one answer for each key");
        let mut found = Vec::new();
        self.by_shard(keys, |shard, digests, indices| {
            found.resize(digests.len(), false);
            shard.read().contains_batch(digests, &mut found);
            indices
                .iter()
                .zip(&found)
                .for_each(|(&index, &found)| answers[index] = found);
        });
    }

    /// Undoes one insert of `key`, which must have gone in. Returns `false` if it is absent.
    pub fn remove(&self, key: impl Key) -> bool
    where
        L: Removes,
    {
        let (shard, digest) = self.place(&key);
        shard.write().remove(digest)
    }

    /// The heap memory that the shards hold.
    pub fn bytes(&self) -> u64 {
        self.shards.iter().map(|shard| shard.read().bytes()).sum()
    }

    /// How full the filter is. It is over capacity if any shard is.
    pub fn usage(&self) -> Usage {
        let parts = Vec::from_iter(self.shards.iter().map(|shard| shard.read().usage()));
        let current_fpr = parts.iter().map(|part| part.current_fpr).sum::<f64>() / SHARDS as f64;
        Usage {
            current_fpr,
            ..combined(&parts)
        }
    }

    /// Writes each shard in turn as a saved filter, while the others stay in use. Every key whose
    /// insert returned before this call is in it.
    pub fn write_to(&self, mut writer: impl Write) -> Result<(), Error> {
        self.shards
            .iter()
            .try_for_each(|shard| shard.read().write_to(&mut writer))
    }

    /// Reads what [`write_to`](Self::write_to) wrote with `hash`.
    pub fn from_bytes_with(mut bytes: &[u8], hash: H) -> Result<Self, Error> {
        let mut filters = Vec::new();
        while !bytes.is_empty() && filters.len() <= SHARDS {
            filters.push(TableFilter::from_bytes_with(
                crate::saved::split_off_file(&mut bytes),
                hash,
            )?);
        }
        Self::of(filters)
    }
}

/// A shard sees only digests, and would otherwise save those of keys that are not portable.
#[inline(always)]
fn note_portability<K: Key, L, H>(filter: &mut TableFilter<L, H>) {
    if K::TYPE == KeyType::StdHash {
        filter.keying.seen |= K::TYPE as u8;
    }
}

impl<L: Inserts<Digest = u64>> Sharded<TableFilter<L>> {
    /// Reads what [`write_to`](Self::write_to) wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Self::from_bytes_with(bytes, Xxh3)
    }
}

impl<H: HashFunction> Sharded<TableFilter<Rotating, H>> {
    /// Tells every shard the time; see [`RotatingBloom::advance_to`]. It takes each lock in turn, so
    /// call it from a timer and not for every key.
    pub fn advance_to(&self, now: Duration) {
        self.shards
            .iter()
            .for_each(|shard| shard.write().advance_to(now));
    }
}
