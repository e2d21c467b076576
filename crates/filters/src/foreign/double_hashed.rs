//! What Guava and Spark share: a classic Bloom filter whose probes are `h1 + i * h2` modulo m.

use std::f64::consts::LN_2;
use std::marker::PhantomData;

use super::{Format, Sizing, not_valid};
use crate::config::{Demand, Goal};
use crate::error::require;
use crate::hash::HashFunction;
use crate::kernel::batch::CHUNK;
use crate::kernel::rounds::{self, ByIndex, Probes};
use crate::kernel::window;
use crate::keying::Keying;
use crate::layout::classic::{contains_chunk, count_set, insert_chunk, is_set, set_all};
use crate::layout::grid::Grid;
use crate::layout::{Combine, Layout, Lookup, NeverFull, SetsBits, Store};
use crate::model::either;
use crate::model::sizing::{self, Shape, Unit};
use crate::saved::Params;
use crate::scratch::Buffer;
use crate::{Error, Full, Inserted, Key, MAX_K, Usage};

const WORD_BITS: u64 = 64;
/// The word count is stored as a Java `int`.
const MAX_WORDS: u64 = i32::MAX as u64;

/// One system's positions and header.
pub trait Dialect: Copy + Send + Sync + 'static {
    const NAME: &'static str;
    /// The most probes that a file may ask for.
    const MAX_PROBES: u32;
    /// Positions are below `2^POSITION_BITS` before they are taken modulo m.
    const POSITION_BITS: u32;
    /// Whether the writer takes k from the rate, and not from the bits that it gives each key.
    const K_FROM_RATE: bool = false;
    type Hash: HashFunction + Default;

    /// The position of a probe, counted from 0, before it is taken modulo m.
    fn position(hashes: [u64; 2], probe: u32) -> u64;

    /// The share of plain double hashing's excess rate that is left. Positions that overflow jump
    /// out of step, which undoes `1 - unbroken` of it unless m divides the jump.
    fn excess_share(unbroken: f64, m_is_power_of_two: bool) -> f64;

    fn header(shape: Shape, seed: u64) -> Result<Vec<u8>, Error>;

    /// The shape, in words and not yet checked, and the seed.
    fn from_header(bytes: &mut &[u8]) -> Result<(Shape, u64), Error>;
}

#[derive(Clone, Copy, Debug)]
pub struct DoubleHashed<D> {
    words: u64,
    k: u32,
    dialect: PhantomData<D>,
}

impl<D: Dialect> DoubleHashed<D> {
    fn of(Shape { units, k }: Shape) -> Self {
        Self {
            words: units,
            k,
            dialect: PhantomData,
        }
    }

    fn checked(shape: Shape) -> Result<Self, Error> {
        let (words, k) = (shape.units, shape.k);
        require(
            (1..=MAX_WORDS).contains(&words),
            "the size in words",
            words,
            "from 1 to 2^31 - 1",
        )?;
        let probes = 1..=D::MAX_PROBES;
        require(
            probes.contains(&k),
            "k",
            k,
            &format!("from 1 to {}", probes.end()),
        )?;
        Ok(Self::of(shape))
    }

    /// The bits that a probe can reach.
    fn grid(self) -> Grid {
        Grid {
            cells: self.bits().min(1 << D::POSITION_BITS),
            k: self.k,
        }
    }

    /// The chance that a probe of an absent key finds its bit set.
    ///
    /// The modulo makes the low bits likelier than the rest, which tells once m nears the range.
    fn hit_chance(self, keys: u64) -> f64 {
        let (range, cells) = (1u64 << D::POSITION_BITS, self.grid().cells);
        let (rounds, likelier) = (range / cells, range % cells);
        let throws = keys as f64 * f64::from(self.k);
        let class = |count: u64, weight: u64| {
            let chance = weight as f64 / range as f64;
            count as f64 * chance * -(-throws * chance).exp_m1()
        };
        class(likelier, rounds + 1) + class(cells - likelier, rounds)
    }

    /// What double hashing adds to the rate of k independent probes, to first order in 1/m.
    /// Simulation from 64 to 2,048 bits and k from 5 to 30 puts this within a third of the truth.
    fn excess(self, keys: f64, fill: f64) -> f64 {
        let (bits, k) = (self.bits(), self.k as i32);
        let beyond_chance = |probes: i32| fill.powi(probes) - fill.powi(k);
        // A step whose order modulo m is below k probes only that many bits.
        let orders = (1..k.min(MAX_K as i32)).filter(|&order| bits % order as u64 == 0);
        let short_cycles: f64 = orders
            .map(|order| totient(order) * beyond_chance(order))
            .sum();
        // A stored key with the same step, either way round, covers all but the ends of a query.
        let shifts = (3 - k..=k - 3).map(|shift| beyond_chance(shift.abs()));
        let overlaps = 2.0 * keys / bits as f64 * shifts.sum::<f64>();

        // Fitted to the simulation: how long a run of probes can be before a jump tells.
        let run = 1.5 * (1.0 + fill) / (1.0 - fill);
        let unbroken = -(-run / f64::from(k - 1)).exp_m1();
        (short_cycles + overlaps) / bits as f64 * D::excess_share(unbroken, bits.is_power_of_two())
    }

    #[inline(always)]
    fn bit(self, hashes: [u64; 2], probe: u32) -> u64 {
        D::position(hashes, probe) % self.bits()
    }

    #[inline(always)]
    fn positions<H: HashFunction>(
        self,
        keying: &Keying<H>,
        key: &impl Key,
    ) -> impl Iterator<Item = u64> {
        let hashes = keying.wide_digest(key);
        (0..self.k).map(move |probe| self.bit(hashes, probe))
    }

    #[inline(always)]
    fn with_probes<H: HashFunction, K: Key>(
        self,
        keying: &Keying<H>,
        keys: &[K],
        kernel: impl FnOnce(&dyn Probes, &[u64]),
    ) {
        let mut room = Buffer::<[u64; 2], CHUNK>::new();
        let hashes = room.scratch().map(keys, |key| keying.wide_digest(key));
        let probes = ByIndex(|key: usize, probe| self.bit(hashes[key], probe));
        kernel(&probes, rounds::no_digests(keys.len()));
    }
}

/// How many steps have this order.
fn totient(order: i32) -> f64 {
    let shares_no_factor = |step: &i32| (2..=*step).all(|d| step % d != 0 || order % d != 0);
    (1..=order).filter(shares_no_factor).count() as f64
}

impl<D: Dialect> Layout for DoubleHashed<D> {
    const NAME: &'static str = D::NAME;
    type Options = Sizing;

    fn sized(demand: Demand, sizing: &Sizing) -> Result<Self, Error> {
        let keys = demand.keys as f64;
        let writer_bits = match (sizing, demand.goal) {
            (Sizing::Writer, Goal::Rate(rate)) => (-keys * rate.ln() / (LN_2 * LN_2)) as u64,
            (Sizing::Writer, Goal::Bits(bits)) => bits,
            (Sizing::Ours, _) => {
                let word = Unit {
                    bits: WORD_BITS,
                    cells: WORD_BITS,
                };
                let rate = |shape| Self::of(shape).rate(demand.keys);
                return Self::checked(sizing::shape(demand, word, rate)?);
            }
        };
        let best_k = match demand.goal {
            Goal::Rate(rate) if D::K_FROM_RATE => -rate.ln() / LN_2,
            _ => writer_bits as f64 / keys * LN_2,
        };
        Self::checked(Shape {
            units: writer_bits.div_ceil(WORD_BITS).max(1),
            k: demand.k.unwrap_or((best_k.round() as u32).max(1)),
        })
    }

    fn bits(&self) -> u64 {
        self.words * WORD_BITS
    }

    fn table_bytes(&self) -> u64 {
        self.bits() / 8 + window::SLACK
    }

    fn k(&self) -> Option<u32> {
        Some(self.k)
    }

    fn rate(&self, keys: u64) -> f64 {
        let fill = self.hit_chance(keys).min(1.0);
        // The grid's formula is exact for small tables, and the other knows of uneven bits.
        let mut independent = fill.powi(self.k as i32);
        if self.k <= MAX_K {
            independent = independent.max(self.grid().rate(keys));
        }
        either(independent, self.excess(keys as f64, fill).min(1.0))
    }

    fn usage(&self, table: &[u8], inserts: u64, capacity: u64) -> Usage {
        let grid = self.grid();
        let mut usage = grid.usage(count_set(table).min(grid.cells), inserts, capacity);
        let excess = self.excess(usage.estimated_keys, usage.fill_ratio);
        usage.current_fpr = either(usage.current_fpr, excess.min(1.0));
        usage
    }

    fn params(&self) -> Vec<u64> {
        vec![self.words, self.k.into()]
    }

    fn from_params(params: &mut Params<'_>) -> Result<Self, Error> {
        let units = params.take("word count", 1..=MAX_WORDS)?;
        let k = params.take("k", 1..=D::MAX_PROBES)?;
        Ok(Self::of(Shape { units, k }))
    }
}

impl<D: Dialect> Format for DoubleHashed<D> {
    type Hash = D::Hash;
    const BIG_ENDIAN: bool = true;

    fn header(&self, seed: u64) -> Result<Vec<u8>, Error> {
        D::header(
            Shape {
                units: self.words,
                k: self.k,
            },
            seed,
        )
    }

    fn from_header(bytes: &mut &[u8]) -> Result<(Self, u64), Error> {
        let (shape, seed) = D::from_header(bytes)?;
        Ok((
            Self::checked(shape).map_err(|cause| not_valid(D::NAME, cause))?,
            seed,
        ))
    }

    /// Every sizing rule takes k near `m / n * ln 2`, and none rounds it up by more than this.
    fn plausible_capacity(&self) -> u64 {
        const ROUNDING: f64 = 0.6;
        (self.bits() as f64 * LN_2 / (f64::from(self.k) - ROUNDING)).ceil() as u64
    }
}

impl<D: Dialect> Lookup for DoubleHashed<D> {
    #[inline]
    fn contains<H: HashFunction>(&self, keying: &Keying<H>, table: &[u8], key: &impl Key) -> bool {
        self.positions(keying, key).all(|bit| is_set(table, bit))
    }

    fn contains_batch<H: HashFunction, K: Key>(
        &self,
        keying: &Keying<H>,
        table: &[u8],
        keys: &[K],
        answers: &mut [bool],
    ) {
        for (keys, answers) in keys.chunks(CHUNK).zip(answers.chunks_mut(CHUNK)) {
            self.with_probes(keying, keys, |probes, digests| {
                contains_chunk(keying.simd, table, self.k, probes, digests, answers);
            });
        }
    }
}

impl<D: Dialect> Store for DoubleHashed<D> {
    #[inline]
    fn insert<H: HashFunction>(
        &mut self,
        keying: &Keying<H>,
        table: &mut [u8],
        key: &impl Key,
    ) -> Result<Inserted, Full> {
        Ok(set_all(table, self.positions(keying, key)))
    }

    fn insert_batch<H: HashFunction, K: Key>(
        &mut self,
        keying: &Keying<H>,
        table: &mut [u8],
        keys: &[K],
    ) -> usize {
        for keys in keys.chunks(CHUNK) {
            self.with_probes(keying, keys, |probes, digests| {
                insert_chunk(keying.simd, table, self.k, probes, digests);
            });
        }
        keys.len()
    }
}

impl<D: Dialect> NeverFull for DoubleHashed<D> {}

impl<D: Dialect> Combine for DoubleHashed<D> {}

impl<D: Dialect> SetsBits for DoubleHashed<D> {
    #[inline]
    fn masks<H: HashFunction>(
        &self,
        keying: &Keying<H>,
        key: &impl Key,
        mut visit: impl FnMut(usize, u64),
    ) {
        for bit in self.positions(keying, key) {
            visit((bit / WORD_BITS) as usize, 1 << (bit % WORD_BITS));
        }
    }
}
