//! A counting filter with all of a key's counters in one cache line of 128.

use fearless_simd::prelude::*;
use fearless_simd::u64x8;

use super::digests::{LookupKernel, RemoveKernel, StoreKernel};
use super::lines::{Cells, Lines};
use super::{Combine, Layout, NeverFull};
use crate::config::Demand;
use crate::kernel::nibbles::{self, frozen, in_use};
use crate::saved::Params;
use crate::simd::{call_kernel, dispatch};
use crate::table::{LINE, Table};
use crate::{Error, Full, Inserted, SimdLevel, Usage};

type Counters = Cells<LINE, 4>;

/// A counter that a key probes twice counts that key once.
#[derive(Clone, Copy, Debug)]
pub struct CountingBlocked(Lines);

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
        simd: Option<S>,
        table: &mut [u8],
        digest: u64,
        update: impl Fn(Words, Words) -> Words,
    ) -> bool {
        let ones = match simd {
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
        simd: Option<S>,
        table: &mut [u8],
        digests: &[u64],
        update: impl Fn(Words, Words) -> Words + Copy,
    ) -> usize {
        let Some(simd) = simd else {
            let held = |&&digest: &&u64| self.update(None::<S>, table, digest, update);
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
    type Options = ();

    fn sized(demand: Demand, (): &()) -> Result<Self, Error> {
        Lines::sized(demand, 512, 4).map(Self)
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
        Lines::from_params(params, 7..=7).map(Self)
    }
}

impl LookupKernel for CountingBlocked {
    #[inline(always)]
    fn prefetch(&self, table: &[u8], digest: u64) {
        self.0.prefetch(table, digest, LINE as u32);
    }

    #[inline(always)]
    fn probe(&self, level: SimdLevel, table: &[u8], digest: u64) -> bool {
        let lines = &self.0;
        call_kernel!(level, |simd,
                             lines: &Lines,
                             table: &[u8],
                             digest: u64|
         -> bool {
            match lines.groups() {
                1 => Counters::probe(simd, *lines, 1, table, digest),
                groups => Counters::probe(simd, *lines, groups, table, digest),
            }
        })
    }

    fn probe_chunk(&self, level: SimdLevel, table: &[u8], digests: &[u64], answers: &mut [bool]) {
        let lines = &self.0;
        call_kernel!(level, |simd,
                             lines: &Lines,
                             table: &[u8],
                             digests: &[u64],
                             answers: &mut [bool]|
         -> () {
            Counters::probe_chunk(simd, *lines, table, digests, answers)
        });
    }
}

impl StoreKernel for CountingBlocked {
    #[inline(always)]
    fn add(&mut self, level: SimdLevel, table: &mut [u8], digest: u64) -> Result<Inserted, Full> {
        let layout = &*self;
        let held = call_kernel!(level, |simd,
                                        layout: &CountingBlocked,
                                        table: &mut [u8],
                                        digest: u64|
         -> bool {
            layout.update(simd, table, digest, counted_up)
        });
        Ok(Inserted::after(held))
    }

    fn add_chunk(&mut self, level: SimdLevel, table: &mut [u8], digests: &[u64]) -> usize {
        dispatch!(level, simd => {
            self.update_chunk(simd, table, digests, counted_up);
        });
        digests.len()
    }
}

impl RemoveKernel for CountingBlocked {
    #[inline(always)]
    fn take(&self, level: SimdLevel, table: &mut [u8], digest: u64) -> bool {
        dispatch!(level, simd => self.update(simd, table, digest, counted_down))
    }

    fn take_chunk(&self, level: SimdLevel, table: &mut [u8], digests: &[u64]) -> usize {
        dispatch!(level, simd => self.update_chunk(simd, table, digests, counted_down))
    }
}

impl NeverFull for CountingBlocked {}

impl Combine for CountingBlocked {
    fn union(ours: u64, theirs: u64) -> u64 {
        nibbles::saturating_add(ours, theirs)
    }

    fn intersection(ours: u64, theirs: u64) -> u64 {
        nibbles::min(ours, theirs)
    }
}
