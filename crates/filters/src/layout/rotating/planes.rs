//! Slices as a ring of Bloom filters, for a window whose slices have a known size.
//!
//! Each cell holds one bit for every slice, so a lookup ANDs k words instead of probing each slice
//! in turn. One slice's bits, across all cells, are its plane.

use crate::kernel::{packed, rounds};
use crate::layout::scatter::Scatter;
use crate::layout::{Goal, Params, Simd, Table, Target};
use crate::table::LINE;
use crate::{Error, Usage};

#[derive(Clone, Copy, Debug)]
pub struct Planes {
    pub scatter: Scatter,
    cell_bits: u32,
}

/// An unaligned word holds 57 bits, so longer rings take an aligned one.
fn cell_bits(ring: u32) -> u32 {
    if ring <= 57 { ring } else { 64 }
}

impl Planes {
    /// `ring` planes of `target.keys` keys each, which meet the goal together.
    pub fn sized(mut target: Target, ring: u32) -> Result<Self, Error> {
        if let Goal::Rate(rate) = &mut target.goal {
            *rate = -((-*rate).ln_1p() / f64::from(ring)).exp_m1();
        }
        let cell_bits = cell_bits(ring);
        Ok(Self {
            scatter: Scatter::sized(target, cell_bits.into())?,
            cell_bits,
        })
    }

    pub fn from_params(params: &mut Params<'_>, ring: u32) -> Result<Self, Error> {
        let cell_bits = cell_bits(ring);
        Ok(Self {
            scatter: Scatter::from_params(params, cell_bits.into())?,
            cell_bits,
        })
    }

    pub fn bits(self) -> u64 {
        self.scatter.cells * u64::from(self.cell_bits)
    }

    /// The bit of `slice` in each of a key's cells.
    #[inline(always)]
    pub fn bits_of(self, digest: u64, slice: u32) -> impl Iterator<Item = u64> {
        let bit = move |cell| cell * u64::from(self.cell_bits) + u64::from(slice);
        self.scatter.positions(digest).map(bit)
    }

    /// Whether one of `slices`, a bit for each, holds the key.
    #[inline(always)]
    pub fn contains(self, table: &[u8], digest: u64, slices: u64) -> bool {
        let cell = |cell| packed::bits_at(table, cell * u64::from(self.cell_bits));
        self.scatter.all(table, digest, slices, cell)
    }

    #[inline(always)]
    pub fn contains_chunk(
        self,
        simd: impl Simd,
        table: &[u8],
        digests: &[u64],
        slices: u64,
        answers: &mut [bool],
    ) {
        let probes = self.scatter.probes(simd, self.cell_bits, 0);
        rounds::contains::<true>(
            simd,
            table,
            self.scatter.k,
            slices,
            &probes,
            digests,
            answers,
        );
    }

    #[inline(always)]
    pub fn insert_chunk(self, simd: impl Simd, table: &mut [u8], digests: &[u64], slice: u32) {
        let probes = self.scatter.probes(simd, self.cell_bits, slice);
        rounds::set_bits(table, self.scatter.k, &probes, digests);
    }

    /// The bits of `slice`, over the stretch of table after which they repeat.
    fn pattern(self, slice: u32) -> Vec<u8> {
        let mut pattern = vec![0; self.cell_bits as usize * LINE];
        let bits =
            (0..8 * LINE as u64).map(|cell| cell * u64::from(self.cell_bits) + u64::from(slice));
        packed::set_all(&mut pattern, bits);
        pattern
    }

    pub fn erase(self, table: &mut [u8], slice: u32) {
        let pattern = self.pattern(slice);
        for stretch in table.chunks_mut(pattern.len()) {
            for (byte, bits) in stretch.iter_mut().zip(&pattern) {
                *byte &= !bits;
            }
        }
    }

    pub fn usage(self, table: &[u8], slice: u32, inserts: u64, capacity: u64) -> Usage {
        let pattern = self.pattern(slice);
        let stretches = table.chunks(pattern.len());
        let words = stretches.flat_map(|stretch| Table::words(stretch).zip(Table::words(&pattern)));
        let filled = words.map(|(word, bits)| u64::from((word & bits).count_ones()));
        self.scatter.usage(filled.sum(), inserts, capacity)
    }
}
