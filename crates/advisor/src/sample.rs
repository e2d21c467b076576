//! The keys that trials use: the user's own, and as many more like them as a trial takes.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use bloomlab::hash::{HashFunction, Xxh3};
use bloomlab_keys::{DistinctKeys, KeyBuffer, KeyFile, KeyShape};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

const SEED: u64 = 1;
/// A made-up key ends in a byte that UTF-8 never holds, and this many bytes of its number.
const NUMBER_BYTES: usize = 5;
const NOT_TEXT: u8 = 0xff;

/// An endless sequence of distinct keys. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Sample {
    source: Source,
    mean_bytes: Option<f64>,
}

#[derive(Clone, Debug)]
enum Source {
    Generated(KeyShape),
    File { name: String, keys: Arc<KeyBuffer> },
}

/// How much of a key file to take.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub keys: usize,
    pub bytes: usize,
    /// How long to go on counting the keys that are not taken.
    pub counting: Duration,
}

#[derive(Debug, thiserror::Error)]
#[error("enough keys were read")]
struct Enough;

impl Default for Sample {
    fn default() -> Self {
        Self::generated(KeyShape::Random)
    }
}

impl Sample {
    pub fn generated(shape: KeyShape) -> Self {
        Self {
            mean_bytes: shape.generate(SEED, 0..1024).mean_bytes(),
            source: Source::Generated(shape),
        }
    }

    /// The first distinct keys of `file`, and the number of its keys if it was read to the end.
    /// Keys past the limits are counted with their repeats.
    pub fn read(file: &KeyFile, limits: Limits) -> Result<(Self, Option<u64>)> {
        let start = Instant::now();
        let (mut distinct, mut not_taken) = (DistinctKeys::new(file.key_type), 0);
        let outcome = file.stream(|batch| {
            let taken = distinct.keys();
            let bytes = taken.mean_bytes().unwrap_or(0.0) * taken.len() as f64;
            if taken.len() >= limits.keys || bytes as usize >= limits.bytes {
                not_taken += batch.keys.len();
                ensure!(start.elapsed() < limits.counting, Enough);
                return Ok(());
            }
            distinct.add(batch.keys, |_| ())
        });
        let taken = distinct.keys();
        let count = match outcome {
            Ok(()) => Some((taken.len() + not_taken) as u64),
            Err(error) if error.is::<Enough>() => None,
            Err(error) => return Err(error),
        };
        ensure!(!taken.is_empty(), "{file} holds no keys");

        // A sorted file would give a trial's members other lengths than its absent keys.
        let mut order = Vec::from_iter(0..taken.len());
        order.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(SEED));
        let keys = taken.gather(order);
        let sample = Self {
            mean_bytes: keys.mean_bytes(),
            source: Source::File {
                name: file.to_string(),
                keys: Arc::new(keys),
            },
        };
        Ok((sample, count))
    }

    /// The file's name, or the shape's.
    pub fn name(&self) -> &str {
        match &self.source {
            Source::Generated(shape) => shape.name(),
            Source::File { name, .. } => name,
        }
    }

    /// The mean length of a key, or `None` for integers.
    pub fn mean_bytes(&self) -> Option<f64> {
        self.mean_bytes
    }

    /// How many keys came from a file.
    pub fn file_keys(&self) -> Option<u64> {
        match &self.source {
            Source::Generated(_) => None,
            Source::File { keys, .. } => Some(keys.len() as u64),
        }
    }

    /// How many keys fit in `bytes`; at least one.
    pub(crate) fn count_within(&self, bytes: u64) -> u64 {
        ((bytes as f64 / self.mean_bytes.unwrap_or(8.0)) as u64).max(1)
    }

    /// The keys at `indexes`. Past the end of a file they are made up, with the lengths of its
    /// keys, since asking for the same few again would find their lines in the cache.
    pub(crate) fn keys(&self, indexes: impl IntoIterator<Item = u64>) -> KeyBuffer {
        let real = match &self.source {
            Source::Generated(shape) => return shape.generate(SEED, indexes),
            Source::File { keys, .. } => &**keys,
        };
        let (count, indexes) = (real.len() as u64, indexes.into_iter());
        match real {
            KeyBuffer::Bytes { .. } => KeyBuffer::write_each(indexes, |index, made| {
                let key = real.identity((index % count) as usize);
                if index < count {
                    return made.extend_from_slice(key);
                }
                made.extend_from_slice(&key[..key.len().saturating_sub(NUMBER_BYTES + 1)]);
                made.push(NOT_TEXT);
                made.extend_from_slice(&index.to_le_bytes()[..NUMBER_BYTES]);
            }),
            KeyBuffer::Ints(ints) => {
                let made_up = |index| Xxh3.hash_int(index, SEED);
                let key = |index| ints.get(index as usize).copied().unwrap_or(made_up(index));
                KeyBuffer::Ints(indexes.map(key).collect())
            }
            KeyBuffer::Hashes(_) => unreachable!("no key type is read as ready-made hashes"),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use bloomlab::Keys;

    use super::*;

    const ROOMY: Limits = Limits {
        keys: 1 << 20,
        bytes: 1 << 20,
        counting: Duration::MAX,
    };

    fn read(text: &str, limits: Limits) -> Result<(Sample, Option<u64>)> {
        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(&file, text)?;
        Sample::read(&KeyFile::new(file.path()), limits)
    }

    #[test]
    fn a_short_file_is_continued_with_distinct_keys_of_its_lengths() {
        let (sample, count) = read("example.org\nx\nexample.org\n", ROOMY).unwrap();
        assert_eq!((count, sample.mean_bytes()), (Some(2), Some(6.0)));

        let keys = sample.keys(0..1000);
        let batch = keys.batch();
        let Keys::Bytes(keys) = batch.keys() else {
            panic!("the keys are strings");
        };
        assert!(keys[..2].contains(&&b"example.org"[..]) && keys[..2].contains(&&b"x"[..]));
        assert_eq!(HashSet::<_>::from_iter(keys).len(), 1000);
        assert_eq!(keys.iter().filter(|key| key.len() == 11).count(), 500);
    }

    #[test]
    fn a_long_file_is_counted_but_only_its_start_is_kept() {
        let text: String = (0..200_000).map(|key| format!("{key}\n")).collect();
        let few = Limits { keys: 10, ..ROOMY };
        let (sample, count) = read(&text, few).unwrap();
        assert_eq!(count, Some(200_000));
        assert!(sample.file_keys() < Some(100_000));

        let counting = Duration::ZERO;
        assert_eq!(read(&text, Limits { counting, ..few }).unwrap().1, None);
    }
}
