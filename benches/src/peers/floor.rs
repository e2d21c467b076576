//! The floor: hash, prefetch, and touch one word of a table. It goes through the same batch loop
//! as our filters.

use bloomlab::any::{Entry, Variant};
use bloomlab::layout::*;
use bloomlab::{Error, Full, Inserted, MAX_BITS, TableFilter, Usage};

/// It is a Bloom filter with k = 1, so that its answers can be checked like any other's.
pub fn floor() -> Variant {
    Entry::<TableFilter<Floor>>::filled().variant("One bit a key: the least that a filter can cost")
}

#[derive(Clone, Copy)]
struct Floor {
    words: u64,
}

impl Layout for Floor {
    const NAME: &'static str = "floor";
    type Options = ();
    type Digest = u64;

    fn sized(target: Target, _: &()) -> Result<Self, Error> {
        let Goal::Bits(bits) = target.goal else {
            return Err(super::refused("the floor is sized in bits"));
        };
        Ok(Self {
            words: bits.div_ceil(64),
        })
    }

    fn bits(&self) -> u64 {
        64 * self.words
    }

    fn rate(&self, keys: u64) -> f64 {
        -(-(keys as f64) / self.bits() as f64).exp_m1()
    }

    fn usage(&self, _: &[u8], inserts: u64, capacity: u64) -> Usage {
        Usage::counted(self.rate(inserts), inserts, self.rate(inserts), capacity)
    }

    fn params(&self) -> Vec<u64> {
        vec![self.words]
    }

    fn from_params(params: &mut Params<'_>) -> Result<Self, Error> {
        Ok(Self {
            words: params.take("word count", 1..=MAX_BITS / 64)?,
        })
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

impl Inserts for Floor {
    #[inline(always)]
    fn insert(&mut self, _: impl Simd, table: &mut [u8], digest: u64) -> Result<Inserted, Full> {
        Ok(self.set_masks(table, digest))
    }
}

impl SetsBits for Floor {
    #[inline(always)]
    fn masks(&self, digest: u64, mut visit: impl FnMut(usize, u64)) {
        visit(reduce(digest, self.words) as usize, 1 << (digest % 64));
    }
}
