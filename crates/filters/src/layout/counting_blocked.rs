//! A counting filter with all of a key's counters in one cache line of 128.
//!
//! A key's counters are picked as a blocked filter's bits are. They become a line with a one in
//! each, which an insert adds and a remove subtracts, sixteen counters to a word.

use fearless_simd::prelude::*;
use fearless_simd::u64x8;

use super::blocks::{BlockKernel, Blocks};
use super::{Inserts, Layout, Merges, NeverFull, Params, Removes, Table, Target, vectors};
use crate::kernel::nibbles::{self, frozen, in_use};
use crate::table::LINE;
use crate::{Error, Full, Inserted, Usage};

type Counters = BlockKernel<LINE, 4>;

/// The layout of a [`CountingBlockedBloom`](crate::CountingBlockedBloom). A counter that a key probes
/// twice counts that key once.
#[derive(Clone, Copy, Debug)]
pub struct CountingBlocked(Blocks);

/// A line of counters, or a one in each counter of a key.
type Words = [u64; 8];

#[inline(always)]
fn counted_up(line: Words, ones: Words) -> Words {
    std::array::from_fn(|word| line[word] + (ones[word] & !frozen(line[word])))
}

#[inline(always)]
fn holds(line: Words, ones: Words) -> bool {
    (0..8).fold(0, |empty, word| empty | ones[word] & !in_use(line[word])) == 0
}

/// `line` less the key, if it holds the key.
#[inline(always)]
fn counted_down(line: Words, ones: Words) -> Words {
    let moves = u64::from(holds(line, ones)).wrapping_neg();
    std::array::from_fn(|word| line[word] - (ones[word] & !frozen(line[word]) & moves))
}

impl CountingBlocked {
    /// Applies `update` to one key's line, and tells whether the line held the key before.
    #[inline(always)]
    fn update<S: Simd>(
        self,
        simd: S,
        table: &mut [u8],
        digest: u64,
        update: impl Fn(Words, Words) -> Words,
    ) -> bool {
        let ones = match vectors(simd) {
            Some(simd) => Counters::mask(simd, self.0, self.0.groups(), digest)
                .bitcast::<u64x8<S>>()
                .to_array(),
            None => Counters::mask_words(self.0, digest),
        };
        let bytes = &mut table.as_chunks_mut::<LINE>().0[self.0.block(digest)];
        let line = bytemuck::cast::<_, Words>(*bytes).map(u64::from_le);
        *bytes = bytemuck::cast(update(line, ones).map(u64::to_le));
        holds(line, ones)
    }

    /// [`update`](Self::update) for a chunk. Returns how many keys were held before.
    #[inline(always)]
    fn update_chunk<S: Simd>(
        self,
        simd: S,
        table: &mut [u8],
        digests: &[u64],
        update: impl Fn(Words, Words) -> Words + Copy,
    ) -> usize {
        let Some(simd) = vectors(simd) else {
            let held = |&&digest: &&u64| self.update(simd, table, digest, update);
            return digests.iter().filter(held).count();
        };
        let mut held = 0;
        Counters::update_chunk(
            simd,
            self.0,
            table,
            digests,
            #[inline(always)]
            |line, ones| {
                let line = line.bitcast::<u64x8<S>>().to_array();
                let ones = ones.bitcast::<u64x8<S>>().to_array();
                held += usize::from(holds(line, ones));
                u64x8::load_array(simd, update(line, ones)).bitcast()
            },
        );
        held
    }
}

impl Layout for CountingBlocked {
    const NAME: &'static str = "counting-blocked";
    const ONE_KEY_IN_VECTORS: bool = true;
    type Options = ();
    type Digest = u64;

    fn sized(target: Target, (): &()) -> Result<Self, Error> {
        Blocks::sized(target, 512, 4).map(Self)
    }

    fn bits(&self) -> u64 {
        self.0.blocks * 512
    }

    fn k(&self) -> Option<u32> {
        Some(self.0.k)
    }

    fn rate(&self, keys: u64) -> f64 {
        self.0.rate(keys)
    }

    fn usage(&self, table: &[u8], inserts: u64, capacity: u64) -> Usage {
        let count = |line: &[u8; LINE]| {
            Table::words(line)
                .map(|word| in_use(word).count_ones())
                .sum()
        };
        self.0.usage(
            table.as_chunks::<LINE>().0.iter().map(count),
            inserts,
            capacity,
        )
    }

    fn params(&self) -> Vec<u64> {
        self.0.params()
    }

    fn from_params(params: &mut Params<'_>) -> Result<Self, Error> {
        Blocks::from_params(params, 7..=7).map(Self)
    }

    #[inline(always)]
    fn lines(&self, digest: u64, mut visit: impl FnMut(u64)) {
        visit((self.0.block(digest) * LINE) as u64);
    }

    #[inline(always)]
    fn contains(&self, simd: impl Simd, table: &[u8], digest: u64) -> bool {
        match self.0.groups() {
            1 => Counters::contains(simd, self.0, 1, table, digest),
            groups => Counters::contains(simd, self.0, groups, table, digest),
        }
    }

    #[inline(always)]
    fn contains_chunk(&self, simd: impl Simd, table: &[u8], digests: &[u64], answers: &mut [bool]) {
        match self.0.groups() {
            1 => Counters::contains_in_groups(simd, self.0, 1, table, digests, answers),
            _ => Counters::contains_chunk(simd, self.0, table, digests, answers),
        }
    }
}

impl Inserts for CountingBlocked {
    #[inline(always)]
    fn insert(&mut self, simd: impl Simd, table: &mut [u8], digest: u64) -> Result<Inserted, Full> {
        Ok(Inserted::after(
            self.update(simd, table, digest, counted_up),
        ))
    }

    #[inline(always)]
    fn insert_chunk(&mut self, simd: impl Simd, table: &mut [u8], digests: &[u64]) -> usize {
        self.update_chunk(simd, table, digests, counted_up);
        digests.len()
    }
}

impl Removes for CountingBlocked {
    #[inline(always)]
    fn remove(&self, simd: impl Simd, table: &mut [u8], digest: u64) -> bool {
        self.update(simd, table, digest, counted_down)
    }

    #[inline(always)]
    fn remove_chunk(&self, simd: impl Simd, table: &mut [u8], digests: &[u64]) -> usize {
        self.update_chunk(simd, table, digests, counted_down)
    }
}

impl NeverFull for CountingBlocked {}

impl Merges for CountingBlocked {
    fn union(ours: u64, theirs: u64) -> u64 {
        nibbles::saturating_add(ours, theirs)
    }

    fn intersection(ours: u64, theirs: u64) -> u64 {
        nibbles::min(ours, theirs)
    }
}
