//! The classic Bloom filter: k bits anywhere in m.

use super::grid::Grid;
use super::{Combine, Layout, Lookup, NeverFull, SetsBits, Store};
use crate::config::Demand;
use crate::hash::HashFunction;
use crate::kernel::batch::{CHUNK, LEAST_STAGED, inserts_by_key};
use crate::kernel::mix::{GOLDEN, reduce};
use crate::kernel::rounds::{self, ByIndex, Probes, Test};
use crate::kernel::window;
use crate::keying::Keying;
use crate::saved::Params;
use crate::scratch::Buffer;
use crate::table::Table;
use crate::{Error, Full, Inserted, Key, SimdLevel, Usage};

/// The settings of a [`ClassicBloom`](crate::ClassicBloom).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ClassicOptions {
    /// How a key becomes k positions.
    pub index: IndexScheme,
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

#[derive(Clone, Copy, Debug)]
pub struct Classic {
    grid: Grid,
    index: IndexScheme,
}

/// Answers a chunk of lookups in a table of single bits.
pub fn contains_chunk(
    level: SimdLevel,
    table: &[u8],
    k: u32,
    probes: &dyn Probes,
    digests: &[u64],
    answers: &mut [bool],
) {
    rounds::contains(
        level,
        table,
        k,
        Test::EachNonZero(1),
        probes,
        digests,
        answers,
    );
}

/// Inserts a chunk into a table of single bits.
pub fn insert_chunk(
    level: SimdLevel,
    table: &mut [u8],
    k: u32,
    probes: &dyn Probes,
    digests: &[u64],
) {
    crate::simd::dispatch!(level, _ => rounds::update(table, k, probes, digests, |bit| 1 << bit, |byte, mask| *byte |= mask));
}

#[inline(always)]
pub fn is_set(table: &[u8], bit: u64) -> bool {
    table[(bit / 8) as usize] >> (bit % 8) & 1 != 0
}

/// Sets each of `bits`, and tells whether all were set already.
#[inline(always)]
pub fn set_all(table: &mut [u8], bits: impl Iterator<Item = u64>) -> Inserted {
    let words = table.as_chunks_mut::<8>().0;
    let mut changed = 0;
    for bit in bits {
        let word = &mut words[(bit / 64) as usize];
        let (old, mask) = (u64::from_le_bytes(*word), 1 << (bit % 64));
        changed |= mask & !old;
        *word = (old | mask).to_le_bytes();
    }
    Inserted::after(changed == 0)
}

pub fn count_set(table: &[u8]) -> u64 {
    Table::words(table)
        .map(|word| u64::from(word.count_ones()))
        .sum()
}

impl Layout for Classic {
    const NAME: &'static str = "classic";
    type Options = ClassicOptions;

    fn sized(demand: Demand, &ClassicOptions { index }: &ClassicOptions) -> Result<Self, Error> {
        Grid::sized(demand, 1).map(|grid| Self { grid, index })
    }

    fn bits(&self) -> u64 {
        self.grid.cells
    }

    fn table_bytes(&self) -> u64 {
        self.bits().div_ceil(8) + window::SLACK
    }

    fn k(&self) -> Option<u32> {
        Some(self.grid.k)
    }

    fn rate(&self, keys: u64) -> f64 {
        self.grid.rate(keys)
    }

    fn usage(&self, table: &[u8], inserts: u64, capacity: u64) -> Usage {
        self.grid.usage(count_set(table), inserts, capacity)
    }

    fn params(&self) -> Vec<u64> {
        [self.grid.params(), vec![self.index as u64]].concat()
    }

    fn from_params(params: &mut Params<'_>) -> Result<Self, Error> {
        use IndexScheme::*;
        Ok(Self {
            grid: Grid::from_params(params, 1)?,
            index: [Stepped, Double, Independent][params.take("index scheme", 0..=2usize)?],
        })
    }
}

impl Classic {
    /// The cubic term keeps the probes apart even when the second hash is zero or tiny.
    #[inline(always)]
    fn double(&self, [first, second]: [u64; 2], probe: u32) -> u64 {
        let i = u64::from(probe);
        let offset = GOLDEN.wrapping_mul((i * i * i - i) / 6);
        let state = first
            .wrapping_add(second.wrapping_mul(i))
            .wrapping_add(offset);
        reduce(state, self.grid.cells)
    }

    #[inline(always)]
    fn independent<H: HashFunction>(&self, keying: &Keying<H>, key: &impl Key, probe: u32) -> u64 {
        reduce(keying.nth_digest(key, probe), self.grid.cells)
    }

    /// A key's positions under the two schemes other than the default.
    #[inline]
    fn other_positions<H: HashFunction>(
        self,
        keying: &Keying<H>,
        key: &impl Key,
    ) -> impl Iterator<Item = u64> {
        let wide = (self.index == IndexScheme::Double).then(|| keying.wide_digest(key));
        (0..self.grid.k).map(move |probe| match wide {
            Some(wide) => self.double(wide, probe),
            None => self.independent(keying, key, probe),
        })
    }

    #[inline(never)]
    fn contains_other<H: HashFunction>(
        self,
        keying: Keying<H>,
        table: &[u8],
        key: &impl Key,
    ) -> bool {
        self.other_positions(&keying, key)
            .all(|bit| is_set(table, bit))
    }

    #[inline(never)]
    fn insert_other<H: HashFunction>(
        self,
        keying: Keying<H>,
        table: &mut [u8],
        key: &impl Key,
    ) -> Inserted {
        set_all(table, self.other_positions(&keying, key))
    }

    /// Runs `kernel` on the probes of a chunk of keys.
    #[inline(always)]
    fn with_probes<H: HashFunction, K: Key>(
        &self,
        keying: &Keying<H>,
        keys: &[K],
        kernel: impl FnOnce(&dyn Probes, &[u64]),
    ) {
        match self.index {
            IndexScheme::Stepped => {
                let mut room = Buffer::<u64, CHUNK>::new();
                let digests = keying.digests(keys, room.scratch());
                kernel(&self.grid.probes(keying.simd, 1, 0), digests);
            }
            IndexScheme::Double => {
                let mut room = Buffer::<[u64; 2], CHUNK>::new();
                let wide = room.scratch().map(keys, |key| keying.wide_digest(key));
                let probes = ByIndex(|key: usize, probe| self.double(wide[key], probe));
                kernel(&probes, rounds::no_digests(keys.len()));
            }
            IndexScheme::Independent => {
                let probes =
                    ByIndex(|key: usize, probe| self.independent(keying, &keys[key], probe));
                kernel(&probes, rounds::no_digests(keys.len()));
            }
        }
    }
}

impl Lookup for Classic {
    #[inline(always)]
    fn contains<H: HashFunction>(&self, keying: &Keying<H>, table: &[u8], key: &impl Key) -> bool {
        if self.index != IndexScheme::Stepped {
            return self.contains_other(*keying, table, key);
        }
        let words = table.as_chunks::<8>().0;
        let bit = |bit: u64| u64::from_le_bytes(words[(bit / 64) as usize]) >> (bit % 64);
        self.grid.all(table, keying.digest(key), 1, bit)
    }

    fn contains_batch<H: HashFunction, K: Key>(
        &self,
        keying: &Keying<H>,
        table: &[u8],
        keys: &[K],
        answers: &mut [bool],
    ) {
        if keys.len() < LEAST_STAGED {
            for (answer, key) in answers.iter_mut().zip(keys) {
                *answer = self.contains(keying, table, key);
            }
            return;
        }
        for (keys, answers) in keys.chunks(CHUNK).zip(answers.chunks_mut(CHUNK)) {
            self.with_probes(keying, keys, |probes, digests| {
                contains_chunk(keying.simd, table, self.grid.k, probes, digests, answers);
            });
        }
    }
}

impl Store for Classic {
    #[inline(always)]
    fn insert<H: HashFunction>(
        &mut self,
        keying: &Keying<H>,
        table: &mut [u8],
        key: &impl Key,
    ) -> Result<Inserted, Full> {
        Ok(match self.index {
            IndexScheme::Stepped => set_all(table, self.grid.positions(keying.digest(key))),
            _ => self.insert_other(*keying, table, key),
        })
    }

    fn insert_batch<H: HashFunction, K: Key>(
        &mut self,
        keying: &Keying<H>,
        table: &mut [u8],
        keys: &[K],
    ) -> usize {
        if inserts_by_key(keying.simd, table, keys.len()) {
            keys.iter()
                .for_each(|key| _ = self.insert(keying, table, key));
            return keys.len();
        }
        for keys in keys.chunks(CHUNK) {
            self.with_probes(keying, keys, |probes, digests| {
                insert_chunk(keying.simd, table, self.grid.k, probes, digests);
            });
        }
        keys.len()
    }
}

impl NeverFull for Classic {}

impl Combine for Classic {}

impl SetsBits for Classic {
    #[inline(always)]
    fn masks<H: HashFunction>(
        &self,
        keying: &Keying<H>,
        key: &impl Key,
        mut visit: impl FnMut(usize, u64),
    ) {
        let visit = |bit: u64| visit((bit / 64) as usize, 1 << (bit % 64));
        match self.index {
            IndexScheme::Stepped => self.grid.positions(keying.digest(key)).for_each(visit),
            _ => self.other_positions(keying, key).for_each(visit),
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
        let grid = Grid { cells: 1024, k: 7 };
        let index = IndexScheme::Double;
        for second in [0, 512, 1 << 63] {
            let positions = (0..7).map(|probe| Classic { grid, index }.double([5, second], probe));
            assert!(positions.collect::<HashSet<_>>().len() >= 6, "{second}");
            assert!(grid.positions(second).collect::<HashSet<_>>().len() >= 6);
        }
    }

    #[test]
    fn positions_reach_every_eighth_of_two_to_the_33_bits() {
        let (cells, k) = (1 << 33, 7);
        let mut eighths = [0; 8];
        for key in 0..100_000 {
            for bit in (Grid { cells, k }).positions(mix(key)) {
                eighths[(bit >> 30) as usize] += 1;
            }
        }
        assert!(
            eighths.iter().all(|count| (86_000..89_000).contains(count)),
            "{eighths:?}"
        );
    }
}
