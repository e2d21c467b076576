//! k probes anywhere in a row of equal cells: what classic, counting and rotating filters share.

use fearless_simd::Simd;

use crate::config::Target;
use crate::kernel::batch::outgrows_cache;
use crate::kernel::mix::{GOLDEN, reduce, reduce_in_lanes};
use crate::kernel::rounds::Probes;
use crate::model::occupancy::Occupancy;
use crate::model::sizing::{self, Dimensions, Unit};
use crate::model::{coverage, with_hash_floor};
use crate::saved::Params;
use crate::scratch::Scratch;
use crate::simd::vectors;
use crate::{Error, MAX_BITS, MAX_K, Usage};

/// A multiplier with good spectral figures, from Steele and Vigna's tables.
const MULTIPLIER: u64 = 0xd134_2543_de82_ef95;

/// Probe i is step i of a linear congruential generator that starts at the digest. Unlike double
/// hashing, two keys that share two positions are no likelier to share a third, which keeps tiny
/// filters on their formula.
#[inline(always)]
const fn step(state: u64) -> u64 {
    state.wrapping_mul(MULTIPLIER).wrapping_add(GOLDEN)
}

/// i steps as one multiply and add, so that a round needs no state from the last.
#[derive(Clone, Copy)]
struct Jump {
    times: u64,
    plus: u64,
}

static JUMPS: [Jump; MAX_K as usize] = {
    let mut jumps = [Jump { times: 1, plus: 0 }; MAX_K as usize];
    let mut probe = 1;
    while probe < jumps.len() {
        jumps[probe] = Jump {
            times: jumps[probe - 1].times.wrapping_mul(MULTIPLIER),
            plus: step(jumps[probe - 1].plus),
        };
        probe += 1;
    }
    jumps
};

/// A row of `cells` cells, over which each key scatters `k` probes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scatter {
    pub cells: u64,
    pub k: u32,
}

impl Scatter {
    /// The scatter of `cell_bits`-bit cells that meets `target`.
    pub fn sized(target: Target, cell_bits: u64) -> Result<Self, Error> {
        let unit = Unit {
            bits: cell_bits,
            cells: 1,
        };
        let scatter = |Dimensions { units, k }| Self { cells: units, k };
        sizing::dimensions(target, unit, |dimensions| {
            scatter(dimensions).rate(target.keys)
        })
        .map(scatter)
    }

    pub fn from_params(params: &mut Params<'_>, cell_bits: u64) -> Result<Self, Error> {
        Ok(Self {
            cells: params.take("cell count", 1..=MAX_BITS / cell_bits)?,
            k: params.take("k", 1..=MAX_K)?,
        })
    }

    pub fn params(self) -> Vec<u64> {
        vec![self.cells, self.k.into()]
    }

    pub fn rate(self, keys: u64) -> f64 {
        with_hash_floor(coverage::scattered_rate(self.cells, keys, self.k), keys)
    }

    /// The usage with `filled` cells in use.
    pub fn usage(self, filled: u64, inserts: u64, capacity: u64) -> Usage {
        // A damaged file may have bits set in the slack past the last cell.
        let filled = filled.min(self.cells);
        let rate = (filled as f64 / self.cells as f64).powi(self.k as i32);
        Occupancy::uniform(self.cells, self.cells, self.k).usage(filled, rate, inserts, capacity)
    }

    /// The cells of one key.
    #[inline(always)]
    pub fn positions(self, digest: u64) -> impl Iterator<Item = u64> {
        let mut state = digest;
        (0..self.k).map(move |_| {
            let cell = reduce(state, self.cells);
            state = step(state);
            cell
        })
    }

    /// ANDs `cell` of each of a key's cells, stopping once nothing is left.
    ///
    /// Whether a probe passes is a coin toss, and a mispredicted exit costs more than several
    /// cached probes, so the exit is tried only after each few.
    #[inline(always)]
    pub fn all(self, table: &[u8], digest: u64, mut left: u64, cell: impl Fn(u64) -> u64) -> bool {
        let mut state = digest;
        let mut probe = || {
            let found = cell(reduce(state, self.cells));
            state = step(state);
            found
        };
        let mut probes = self.k;
        if probes >= 3 && (outgrows_cache(table) || probes > 8) {
            while probes >= 3 {
                left &= probe() & probe() & probe();
                if left == 0 {
                    return false;
                }
                probes -= 3;
            }
        }
        for _ in 0..probes {
            left &= probe();
        }
        left != 0
    }

    /// The probes of a chunk, at bit `offset` of cells `cell_bits` wide.
    #[inline(always)]
    pub fn probes(self, simd: impl Simd, cell_bits: u32, offset: u32) -> ScatterProbes {
        ScatterProbes {
            cells: self.cells,
            narrow_cells: vectors(simd).and_then(|_| self.cells.try_into().ok()),
            cell_bits,
            offset,
        }
    }
}

pub struct ScatterProbes {
    cells: u64,
    /// Kept apart, so that the compiler sees 32-bit factors and uses the cheap vector multiply.
    narrow_cells: Option<u32>,
    cell_bits: u32,
    offset: u32,
}

impl Probes for ScatterProbes {
    #[inline(always)]
    fn bits<'a>(&self, probe: u32, digests: &[u64], room: Scratch<'a, u64>) -> &'a [u64] {
        let Jump { times, plus } = JUMPS[probe as usize];
        let state = move |digest: &u64| digest.wrapping_mul(times).wrapping_add(plus);
        let (width, offset) = (u64::from(self.cell_bits), u64::from(self.offset));
        match self.narrow_cells {
            Some(cells) => room.map(digests, move |digest| {
                reduce_in_lanes(state(digest), cells) * width + offset
            }),
            None => room.map(digests, move |digest| {
                reduce(state(digest), self.cells) * width + offset
            }),
        }
    }
}
