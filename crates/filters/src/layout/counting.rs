//! The counting Bloom filter: a classic filter with a 4-bit counter for each bit.

use super::digests::{LookupKernel, RemoveKernel, StoreKernel};
use super::grid::Grid;
use super::{Combine, Layout, NeverFull};
use crate::config::Demand;
use crate::kernel::rounds::{self, Test};
use crate::kernel::{nibbles, window};
use crate::saved::Params;
use crate::simd::dispatch;
use crate::table::Table;
use crate::{Error, Full, Inserted, SimdLevel, Usage};

const COUNTER_BITS: u32 = 4;
const FROZEN: u8 = 15;

#[derive(Clone, Copy, Debug)]
pub struct Counting(Grid);

/// A byte after one of its two counters counts up. A lookup is quicker than the arithmetic.
static COUNTED_UP: [[u8; 256]; 2] = {
    let mut after = [[0; 256]; 2];
    let mut index = 0;
    while index < 512 {
        let (half, byte) = (index / 256, index as u8);
        let moves = byte >> (4 * half) & FROZEN != FROZEN;
        after[half][byte as usize] = byte + ((moves as u8) << (4 * half));
        index += 1;
    }
    after
};

#[inline(always)]
fn count_up(byte: &mut u8, half: u64) {
    *byte = COUNTED_UP[(half % 2) as usize][usize::from(*byte)];
}

#[inline(always)]
fn counter(table: &[u8], cell: u64) -> u8 {
    table[(cell / 2) as usize] >> (cell % 2 * 4) & FROZEN
}

impl Layout for Counting {
    const NAME: &'static str = "counting";
    type Options = ();

    fn sized(demand: Demand, (): &()) -> Result<Self, Error> {
        Grid::sized(demand, COUNTER_BITS.into()).map(Self)
    }

    fn bits(&self) -> u64 {
        self.0.cells * u64::from(COUNTER_BITS)
    }

    fn table_bytes(&self) -> u64 {
        self.bits().div_ceil(8) + window::SLACK
    }

    fn k(&self) -> Option<u32> {
        Some(self.0.k)
    }

    fn rate(&self, keys: u64) -> f64 {
        self.0.rate(keys)
    }

    fn usage(&self, table: &[u8], inserts: u64, capacity: u64) -> Usage {
        let in_use = Table::words(table).map(|word| u64::from(nibbles::in_use(word).count_ones()));
        self.0.usage(in_use.sum(), inserts, capacity)
    }

    fn params(&self) -> Vec<u64> {
        self.0.params()
    }

    fn from_params(params: &mut Params<'_>) -> Result<Self, Error> {
        Grid::from_params(params, COUNTER_BITS.into()).map(Self)
    }
}

impl LookupKernel for Counting {
    const STAGED: bool = true;

    #[inline(always)]
    fn prefetch(&self, table: &[u8], digest: u64) {
        self.0.prefetch(table, digest, COUNTER_BITS.into());
    }

    #[inline(always)]
    fn probe(&self, _: SimdLevel, table: &[u8], digest: u64) -> bool {
        // Adding 15 carries into bit 4 unless the counter is zero.
        let carry = |cell| u64::from(counter(table, cell)) + 15;
        self.0.all(table, digest, 16, carry)
    }

    fn probe_chunk(&self, level: SimdLevel, table: &[u8], digests: &[u64], answers: &mut [bool]) {
        let probes = self.0.probes(level, COUNTER_BITS, 0);
        let test = Test::EachNonZero(FROZEN.into());
        rounds::contains(level, table, self.0.k, test, &probes, digests, answers);
    }
}

impl StoreKernel for Counting {
    #[inline(always)]
    fn add(&mut self, _: SimdLevel, table: &mut [u8], digest: u64) -> Result<Inserted, Full> {
        let mut present = true;
        for cell in self.0.positions(digest) {
            present &= counter(table, cell) != 0;
            count_up(&mut table[(cell / 2) as usize], cell);
        }
        Ok(Inserted::after(present))
    }

    fn add_chunk(&mut self, level: SimdLevel, table: &mut [u8], digests: &[u64]) -> usize {
        let probes = self.0.probes(level, COUNTER_BITS, 0);
        let half = |bit| bit / u64::from(COUNTER_BITS);
        let update = |byte: &mut u8, half: u8| count_up(byte, half.into());
        dispatch!(level, _ => rounds::update(table, self.0.k, &probes, digests, half, update));
        digests.len()
    }
}

impl RemoveKernel for Counting {
    #[inline(always)]
    fn take(&self, level: SimdLevel, table: &mut [u8], digest: u64) -> bool {
        let found = self.probe(level, table, digest);
        if found {
            for cell in self.0.positions(digest) {
                // A false positive that probes one cell twice can find it at zero the second time.
                let moves = (1..FROZEN).contains(&counter(table, cell));
                table[(cell / 2) as usize] -= u8::from(moves) << (cell % 2 * 4);
            }
        }
        found
    }
}

impl NeverFull for Counting {}

impl Combine for Counting {
    fn union(ours: u64, theirs: u64) -> u64 {
        nibbles::saturating_add(ours, theirs)
    }

    fn intersection(ours: u64, theirs: u64) -> u64 {
        nibbles::min(ours, theirs)
    }
}
