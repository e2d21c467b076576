//! What Guava and Spark share: a classic Bloom filter whose probes are `h1 + i * h2` modulo m.

use std::f64::consts::LN_2;
use std::marker::PhantomData;

use super::{Format, Sizing, not_valid};
use crate::error::require;
use crate::hash::HashFunction;
use crate::kernel::batch::outgrows_cache;
use crate::kernel::packed;
use crate::kernel::rounds::{self, ByIndex};
use crate::layout::scatter::Scatter;
use crate::layout::{
    Dimensions, Goal, Inserts, Layout, Params, SetsBits, Simd, Table, Target, Unit, insert_each,
    reduce, sizing,
};
use crate::model::either;
use crate::{Error, Full, Inserted, MAX_K, Usage};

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

    fn header(dimensions: Dimensions, seed: u64) -> Result<Vec<u8>, Error>;

    /// The shape, in words and not yet checked, and the seed.
    fn from_header(bytes: &mut &[u8]) -> Result<(Dimensions, u64), Error>;
}

#[derive(Clone, Copy, Debug)]
pub struct DoubleHashed<D> {
    words: u64,
    k: u32,
    /// 2^64 over the bits, rounded down.
    reciprocal: u64,
    dialect: PhantomData<D>,
}

impl<D: Dialect> DoubleHashed<D> {
    fn of(Dimensions { units, k }: Dimensions) -> Self {
        Self {
            words: units,
            k,
            reciprocal: u64::MAX / (units * WORD_BITS),
            dialect: PhantomData,
        }
    }

    fn checked(dimensions: Dimensions) -> Result<Self, Error> {
        let (words, k) = (dimensions.units, dimensions.k);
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
        Ok(Self::of(dimensions))
    }

    /// The bits that a probe can reach.
    fn scatter(self) -> Scatter {
        Scatter {
            cells: self.bits().min(1 << D::POSITION_BITS),
            k: self.k,
        }
    }

    /// The chance that a probe of an absent key finds its bit set.
    ///
    /// The modulo makes the low bits likelier than the rest, which tells once m nears the range.
    fn hit_chance(self, keys: u64) -> f64 {
        let (range, cells) = (1u64 << D::POSITION_BITS, self.scatter().cells);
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
        // The modulo by multiplying, which for a position under 2^63 falls short by at most one.
        let (position, bits) = (D::position(hashes, probe), self.bits());
        let rest = position - reduce(position, self.reciprocal) * bits;
        rest.min(rest.wrapping_sub(bits))
    }

    #[inline(always)]
    fn positions(self, hashes: [u64; 2]) -> impl Iterator<Item = u64> {
        (0..self.k).map(move |probe| self.bit(hashes, probe))
    }
}

/// How many steps have this order.
fn totient(order: i32) -> f64 {
    let shares_no_factor = |step: &i32| (2..=*step).all(|d| step % d != 0 || order % d != 0);
    (1..=order).filter(shares_no_factor).count() as f64
}

impl<D: Dialect> Layout for DoubleHashed<D> {
    const NAME: &'static str = D::NAME;
    const STAGED: bool = true;
    type Options = Sizing;
    type Digest = [u64; 2];

    fn sized(target: Target, sizing: &Sizing) -> Result<Self, Error> {
        let keys = target.keys as f64;
        let writer_bits = match (sizing, target.goal) {
            (Sizing::Writer, Goal::Rate(rate)) => (-keys * rate.ln() / (LN_2 * LN_2)) as u64,
            (Sizing::Writer, Goal::Bits(bits)) => bits,
            (Sizing::Ours, _) => {
                let word = Unit {
                    bits: WORD_BITS,
                    cells: WORD_BITS,
                };
                let rate = |dimensions| Self::of(dimensions).rate(target.keys);
                return Self::checked(sizing::dimensions(target, word, rate)?);
            }
        };
        let best_k = match target.goal {
            Goal::Rate(rate) if D::K_FROM_RATE => -rate.ln() / LN_2,
            _ => writer_bits as f64 / keys * LN_2,
        };
        Self::checked(Dimensions {
            units: writer_bits.div_ceil(WORD_BITS).max(1),
            k: target.k.unwrap_or((best_k.round() as u32).max(1)),
        })
    }

    fn bits(&self) -> u64 {
        self.words * WORD_BITS
    }

    fn table_bytes(&self) -> u64 {
        self.bits() / 8 + packed::SLACK
    }

    fn k(&self) -> Option<u32> {
        Some(self.k)
    }

    fn rate(&self, keys: u64) -> f64 {
        let fill = self.hit_chance(keys).min(1.0);
        // The scatter's formula is exact for small tables, and the other knows of uneven bits.
        let mut independent = fill.powi(self.k as i32);
        if self.k <= MAX_K {
            independent = independent.max(self.scatter().rate(keys));
        }
        either(independent, self.excess(keys as f64, fill).min(1.0))
    }

    fn usage(&self, table: &[u8], inserts: u64, capacity: u64) -> Usage {
        let scatter = self.scatter();
        let mut usage = scatter.usage(Table::count_ones(table), inserts, capacity);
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
        Ok(Self::of(Dimensions { units, k }))
    }

    #[inline(always)]
    fn lines(&self, digest: [u64; 2], mut visit: impl FnMut(u64)) {
        self.positions(digest).for_each(|bit| visit(bit / 8));
    }

    #[inline(always)]
    fn contains(&self, _: impl Simd, table: &[u8], digest: [u64; 2]) -> bool {
        self.positions(digest)
            .all(|bit| table[(bit / 8) as usize] >> (bit % 8) & 1 != 0)
    }

    #[inline(always)]
    fn contains_chunk(
        &self,
        simd: impl Simd,
        table: &[u8],
        digests: &[[u64; 2]],
        answers: &mut [bool],
    ) {
        let probes = ByIndex(|key: usize, probe| self.bit(digests[key], probe));
        let keys = rounds::indices(digests.len());
        rounds::contains::<false>(simd, table, self.k, 1, &probes, keys, answers);
    }
}

impl<D: Dialect> Format for DoubleHashed<D> {
    type Hash = D::Hash;
    const BIG_ENDIAN: bool = true;

    fn header(&self, seed: u64) -> Result<Vec<u8>, Error> {
        D::header(
            Dimensions {
                units: self.words,
                k: self.k,
            },
            seed,
        )
    }

    fn from_header(bytes: &mut &[u8]) -> Result<(Self, u64), Error> {
        let (dimensions, seed) = D::from_header(bytes)?;
        Ok((
            Self::checked(dimensions).map_err(|cause| not_valid(D::NAME, cause))?,
            seed,
        ))
    }

    /// Every sizing rule takes k near `m / n * ln 2`, and none rounds it up by more than this.
    fn plausible_capacity(&self) -> u64 {
        const ROUNDING: f64 = 0.6;
        (self.bits() as f64 * LN_2 / (f64::from(self.k) - ROUNDING)).ceil() as u64
    }
}

impl<D: Dialect> Inserts for DoubleHashed<D> {
    #[inline(always)]
    fn insert(
        &mut self,
        _: impl Simd,
        table: &mut [u8],
        digest: [u64; 2],
    ) -> Result<Inserted, Full> {
        Ok(self.set_masks(table, digest))
    }

    #[inline(always)]
    fn insert_chunk(&mut self, simd: impl Simd, table: &mut [u8], digests: &[[u64; 2]]) -> usize {
        // The modulo is scalar work, so in cache stages gain nothing.
        if !outgrows_cache(table) {
            return insert_each(self, simd, table, digests);
        }
        let probes = ByIndex(|key: usize, probe| self.bit(digests[key], probe));
        rounds::set_bits(table, self.k, &probes, rounds::indices(digests.len()));
        digests.len()
    }
}

impl<D: Dialect> SetsBits for DoubleHashed<D> {
    #[inline(always)]
    fn masks(&self, digest: [u64; 2], mut visit: impl FnMut(usize, u64)) {
        for bit in self.positions(digest) {
            visit((bit / WORD_BITS) as usize, 1 << (bit % WORD_BITS));
        }
    }
}
