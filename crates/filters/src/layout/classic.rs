//! The classic Bloom filter.
//!
//! An insert sets k bits anywhere in the table, and a lookup answers "maybe" if all k are set. Half
//! the bits end up set, so an absent key is usually found out by its first or second probe.

use super::scatter::Scatter;
use super::{Inserts, Keying, Layout, Params, SetsBits, Simd, Table, Target, insert_each};
use crate::hash::HashFunction;
use crate::kernel::mix::{GOLDEN, reduce};
use crate::kernel::packed;
use crate::kernel::rounds::{self, ByIndex};
use crate::{Error, Full, Inserted, Key, Usage};

crate::options! {
    /// The settings of a [`ClassicBloom`](crate::ClassicBloom).
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct ClassicOptions {
        /// How a key becomes k positions: default (one stepped 64-bit hash), double (one 128-bit
        /// hash) or independent (k hashes).
        pub index: IndexScheme = IndexScheme::Stepped,
    }
}

/// How a key becomes k positions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum IndexScheme {
    /// One 64-bit hash, stepped by a congruential generator. The fastest, and on the formula at
    /// every size.
    #[default]
    Stepped = 0,
    /// Enhanced double hashing from one 128-bit hash. Filters of a few hundred bits exceed
    /// the formula, because two keys that share two positions tend to share the rest.
    Double = 1,
    /// k hashes of the key, each with its own seed.
    Independent = 2,
}

crate::choices!("IndexScheme", IndexScheme { "default" => Stepped, "double" => Double, "independent" => Independent });

/// The layout of a [`ClassicBloom`](crate::ClassicBloom).
#[derive(Clone, Copy, Debug)]
pub struct Classic {
    scatter: Scatter,
    index: IndexScheme,
}

impl Layout for Classic {
    const NAME: &'static str = "classic";
    const STAGED: bool = true;
    type Options = ClassicOptions;
    type Digest = u64;

    fn sized(target: Target, &ClassicOptions { index }: &ClassicOptions) -> Result<Self, Error> {
        Scatter::sized(target, 1).map(|scatter| Self { scatter, index })
    }

    fn bits(&self) -> u64 {
        self.scatter.cells
    }

    fn table_bytes(&self) -> u64 {
        self.bits().div_ceil(8) + packed::SLACK
    }

    fn k(&self) -> Option<u32> {
        Some(self.scatter.k)
    }

    fn rate(&self, keys: u64) -> f64 {
        self.scatter.rate(keys)
    }

    fn usage(&self, table: &[u8], inserts: u64, capacity: u64) -> Usage {
        self.scatter
            .usage(Table::count_ones(table), inserts, capacity)
    }

    fn params(&self) -> Vec<u64> {
        [self.scatter.params(), vec![self.index as u64]].concat()
    }

    fn from_params(params: &mut Params<'_>) -> Result<Self, Error> {
        use IndexScheme::*;
        Ok(Self {
            scatter: Scatter::from_params(params, 1)?,
            index: [Stepped, Double, Independent][params.take("index scheme", 0..=2usize)?],
        })
    }

    /// The schemes other than the default give each probe a digest of its own.
    #[inline(always)]
    fn digests_a_key(&self) -> usize {
        match self.index {
            IndexScheme::Stepped => 1,
            // With k = 1 the one digest is repeated, so that it still comes from `digests`.
            _ => self.scatter.k.max(2) as usize,
        }
    }

    #[inline]
    fn digests<H: HashFunction>(
        &self,
        keying: &Keying<H>,
        key: &impl Key,
    ) -> impl Iterator<Item = u64> {
        let wide = (self.index == IndexScheme::Double).then(|| keying.wide_digest(key));
        let probes = (0..self.digests_a_key() as u32).map(|probe| probe.min(self.scatter.k - 1));
        probes.map(move |probe| match wide {
            Some(wide) => double(wide, probe),
            None => keying.nth_digest(key, probe),
        })
    }

    #[inline(always)]
    fn lines(&self, digest: u64, mut visit: impl FnMut(u64)) {
        self.of_one_digest()
            .positions(digest)
            .for_each(|bit| visit(bit / 8));
    }

    #[inline(always)]
    fn contains(&self, _: impl Simd, table: &[u8], digest: u64) -> bool {
        let words = table.as_chunks::<8>().0;
        let bit = |bit: u64| u64::from_le_bytes(words[(bit / 64) as usize]) >> (bit % 64);
        self.of_one_digest().all(table, digest, 1, bit)
    }

    #[inline(always)]
    fn contains_chunk(&self, simd: impl Simd, table: &[u8], digests: &[u64], answers: &mut [bool]) {
        let Scatter { cells, k } = self.scatter;
        if self.index == IndexScheme::Stepped {
            let probes = self.scatter.probes(simd, 1, 0);
            return rounds::contains::<false>(simd, table, k, 1, &probes, digests, answers);
        }
        let stride = self.digests_a_key();
        let probes = ByIndex(|key, probe| reduce(digests[key * stride + probe as usize], cells));
        let keys = rounds::indices(answers.len());
        rounds::contains::<false>(simd, table, k, 1, &probes, keys, answers);
    }
}

/// The digest of a probe under double hashing. The cubic term keeps the probes apart even when the
/// second hash is zero or tiny.
#[inline(always)]
fn double([first, second]: [u64; 2], probe: u32) -> u64 {
    let i = u64::from(probe);
    let offset = GOLDEN.wrapping_mul((i * i * i - i) / 6);
    first
        .wrapping_add(second.wrapping_mul(i))
        .wrapping_add(offset)
}

impl Classic {
    /// The probes that one digest gives.
    #[inline(always)]
    fn of_one_digest(&self) -> Scatter {
        match self.index {
            IndexScheme::Stepped => self.scatter,
            _ => Scatter {
                k: 1,
                ..self.scatter
            },
        }
    }
}

impl Inserts for Classic {
    #[inline(always)]
    fn insert(&mut self, _: impl Simd, table: &mut [u8], digest: u64) -> Result<Inserted, Full> {
        Ok(self.set_masks(table, digest))
    }

    #[inline(always)]
    fn insert_chunk(&mut self, simd: impl Simd, table: &mut [u8], digests: &[u64]) -> usize {
        if !rounds::updating_pays(simd, table) {
            return insert_each(self, simd, table, digests);
        }
        let scatter = self.of_one_digest();
        rounds::set_bits(table, scatter.k, &scatter.probes(simd, 1, 0), digests);
        digests.len()
    }
}

impl SetsBits for Classic {
    #[inline(always)]
    fn masks(&self, digest: u64, mut visit: impl FnMut(usize, u64)) {
        for bit in self.of_one_digest().positions(digest) {
            visit((bit / 64) as usize, 1 << (bit % 64));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::kernel::mix::mix;

    #[test]
    fn probes_stay_apart_when_the_step_is_degenerate() {
        let scatter = Scatter { cells: 1024, k: 7 };
        for second in [0, 512, 1 << 63] {
            let positions = (0..7).map(|probe| reduce(double([5, second], probe), 1024));
            assert!(positions.collect::<HashSet<_>>().len() >= 6, "{second}");
            assert!(scatter.positions(second).collect::<HashSet<_>>().len() >= 6);
        }
    }

    #[test]
    fn positions_reach_every_eighth_of_two_to_the_33_bits() {
        let (cells, k) = (1 << 33, 7);
        let mut eighths = [0; 8];
        for key in 0..100_000 {
            for bit in (Scatter { cells, k }).positions(mix(key)) {
                eighths[(bit >> 30) as usize] += 1;
            }
        }
        assert!(
            eighths.iter().all(|count| (86_000..89_000).contains(count)),
            "{eighths:?}"
        );
    }
}
