//! The counting Bloom filter: a classic filter with a 4-bit counter for each bit.
//!
//! An insert counts k counters up, a remove counts them down, and a lookup answers "maybe" if none
//! is zero. A counter that reaches 15 has lost track of its keys, and stays there.

use super::scatter::Scatter;
use super::{
    Inserts, Layout, Merges, NeverFull, Params, Removes, Simd, Table, Target, insert_each,
};
use crate::kernel::{nibbles, packed, rounds};
use crate::{Error, Full, Inserted, Usage};

const COUNTER_BITS: u32 = 4;
const FROZEN: u8 = 15;

/// The layout of a [`CountingBloom`](crate::CountingBloom).
#[derive(Clone, Copy, Debug)]
pub struct Counting(Scatter);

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
    const STAGED: bool = true;
    type Options = ();
    type Digest = u64;

    fn sized(target: Target, (): &()) -> Result<Self, Error> {
        Scatter::sized(target, COUNTER_BITS.into()).map(Self)
    }

    fn bits(&self) -> u64 {
        self.0.cells * u64::from(COUNTER_BITS)
    }

    fn table_bytes(&self) -> u64 {
        self.bits().div_ceil(8) + packed::SLACK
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
        Scatter::from_params(params, COUNTER_BITS.into()).map(Self)
    }

    #[inline(always)]
    fn lines(&self, digest: u64, mut visit: impl FnMut(u64)) {
        self.0.positions(digest).for_each(|cell| visit(cell / 2));
    }

    #[inline(always)]
    fn contains(&self, _: impl Simd, table: &[u8], digest: u64) -> bool {
        // Adding 15 carries into bit 4 unless the counter is zero.
        let carry = |cell| u64::from(counter(table, cell)) + 15;
        self.0.all(table, digest, 16, carry)
    }

    #[inline(always)]
    fn contains_chunk(&self, simd: impl Simd, table: &[u8], digests: &[u64], answers: &mut [bool]) {
        let probes = self.0.probes(simd, COUNTER_BITS, 0);
        rounds::contains::<false>(
            simd,
            table,
            self.0.k,
            FROZEN.into(),
            &probes,
            digests,
            answers,
        );
    }
}

impl Inserts for Counting {
    #[inline(always)]
    fn insert(&mut self, _: impl Simd, table: &mut [u8], digest: u64) -> Result<Inserted, Full> {
        let mut present = true;
        for cell in self.0.positions(digest) {
            present &= counter(table, cell) != 0;
            count_up(&mut table[(cell / 2) as usize], cell);
        }
        Ok(Inserted::after(present))
    }

    #[inline(always)]
    fn insert_chunk(&mut self, simd: impl Simd, table: &mut [u8], digests: &[u64]) -> usize {
        if !rounds::updating_pays(simd, table) {
            return insert_each(self, simd, table, digests);
        }
        let probes = self.0.probes(simd, COUNTER_BITS, 0);
        let half = |bit| bit / u64::from(COUNTER_BITS);
        let update = |byte: &mut u8, half: u8| count_up(byte, half.into());
        rounds::update(table, self.0.k, &probes, digests, half, update);
        digests.len()
    }
}

impl Removes for Counting {
    #[inline(always)]
    fn remove(&self, simd: impl Simd, table: &mut [u8], digest: u64) -> bool {
        let found = self.contains(simd, table, digest);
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

impl Merges for Counting {
    fn union(ours: u64, theirs: u64) -> u64 {
        nibbles::saturating_add(ours, theirs)
    }

    fn intersection(ours: u64, theirs: u64) -> u64 {
        nibbles::min(ours, theirs)
    }
}
