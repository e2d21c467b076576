//! Lookups of which a set share are for members.

use std::ops::Range;

use anyhow::{Result, ensure};
use bloomlab_keys::{KeySet, Side};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// The hits are spread evenly, so their share is exact. A hit is for a random member, and each
/// miss for another absent key: a repeat would count one false positive twice.
#[derive(Clone, Copy, Debug)]
pub struct LookupMix {
    pub count: u64,
    hit_share: f64,
    members: u64,
}

/// Consecutive lookups, as indexes into the two sides of a [`KeySet`].
pub struct Group {
    pub members: Vec<u64>,
    pub absent: Range<u64>,
}

impl LookupMix {
    /// The `wanted` number, or as many as a key file has absent keys for.
    pub fn new(keys: &KeySet, wanted: u64, hit_share: f64) -> Result<Self> {
        let absent = keys.count(Side::Absent);
        let mut lookups = Self {
            count: wanted,
            hit_share,
            members: keys.count(Side::Members),
        };
        if lookups.misses() > absent {
            ensure!(
                absent > 0,
                "every key of the file is stored, leaving none to miss; lower n or give absent_keys"
            );
            lookups.count = (absent as f64 / (1.0 - hit_share)) as u64;
        }
        Ok(lookups)
    }

    pub fn hits(self) -> u64 {
        self.hits_before(self.count)
    }

    pub fn misses(self) -> u64 {
        self.count - self.hits()
    }

    /// All the lookups, `size` at a time. The last group may be short.
    pub fn groups(self, size: u64, seed: u64) -> impl Iterator<Item = Group> {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        (0..self.count).step_by(size as usize).map(move |start| {
            let end = self.count.min(start + size);
            let hits = self.hits_before(start)..self.hits_before(end);
            Group {
                absent: start - hits.start..end - hits.end,
                members: hits.map(|_| random.random_range(0..self.members)).collect(),
            }
        })
    }

    fn hits_before(self, lookup: u64) -> u64 {
        (lookup as f64 * self.hit_share).round() as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_have_the_share_and_never_repeat_an_absent_key() {
        let lookups = LookupMix {
            count: 1003,
            hit_share: 0.3,
            members: 50,
        };
        let groups: Vec<_> = lookups.groups(7, 1).collect();
        assert_eq!(groups.iter().flat_map(|it| &it.members).count(), 301);
        assert!(groups.iter().flat_map(|it| it.absent.clone()).eq(0..702));
    }
}
