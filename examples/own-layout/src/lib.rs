//! A partitioned Bloom filter: the table is cut into k parts, and a key sets one bit in each.

use bloomlab::layout::*;
use bloomlab::{Error, Full, Inserted, MAX_BITS, MAX_K, Usage};

#[derive(Clone, Copy)]
pub struct Partitioned(Dimensions);

impl Partitioned {
    fn part_bits(&self) -> u64 {
        (self.bits() / u64::from(self.0.k)).max(1)
    }
}

impl Layout for Partitioned {
    const NAME: &'static str = "partitioned";
    type Options = ();
    type Digest = u64;

    fn sized(target: Target, _: &()) -> Result<Self, Error> {
        let word = Unit {
            bits: 64,
            cells: 64,
        };
        sizing::dimensions(target, word, |it| Self(it).rate(target.keys)).map(Self)
    }

    fn bits(&self) -> u64 {
        64 * self.0.units
    }

    fn k(&self) -> Option<u32> {
        Some(self.0.k)
    }

    fn rate(&self, keys: u64) -> f64 {
        let still_clear = (1.0 - 1.0 / self.part_bits() as f64).powf(keys as f64);
        (1.0 - still_clear).powi(self.0.k as i32)
    }

    fn usage(&self, table: &[u8], inserts: u64, capacity: u64) -> Usage {
        let (bits, k) = (self.bits(), self.0.k);
        let set = Table::count_ones(table).min(bits);
        let rate = (set as f64 / bits as f64).powi(k as i32);
        Occupancy::uniform(bits, bits, k).usage(set, rate, inserts, capacity)
    }

    fn params(&self) -> Vec<u64> {
        vec![self.0.units, self.0.k.into()]
    }

    fn from_params(params: &mut Params<'_>) -> Result<Self, Error> {
        let units = params.take("word count", 1..=MAX_BITS / 64)?;
        let k = params.take("k", 1..=MAX_K)?;
        Ok(Self(Dimensions { units, k }))
    }

    #[inline(always)]
    fn lines(&self, digest: u64, mut visit: impl FnMut(u64)) {
        self.masks(digest, |word, _| visit(8 * word as u64));
    }

    #[inline(always)]
    fn contains(&self, _: impl Simd, table: &[u8], digest: u64) -> bool {
        self.has_masks(table, digest)
    }
}

impl Inserts for Partitioned {
    #[inline(always)]
    fn insert(&mut self, _: impl Simd, table: &mut [u8], digest: u64) -> Result<Inserted, Full> {
        Ok(self.set_masks(table, digest))
    }
}

impl SetsBits for Partitioned {
    #[inline(always)]
    fn masks(&self, digest: u64, mut visit: impl FnMut(usize, u64)) {
        let size = self.part_bits();
        for part in 0..self.0.k.into() {
            let bit = part * size + reduce(mix(digest.wrapping_add(part)), size);
            visit((bit / 64) as usize, 1 << (bit % 64));
        }
    }
}
