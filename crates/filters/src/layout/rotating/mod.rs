//! A ring of Bloom filters that forgets its oldest slice.
//!
//! Each position holds one bit for every slice, so a lookup ANDs k words instead of probing each
//! slice in turn.

mod time;

use std::time::Duration;

use super::scatter::Scatter;
use super::{Goal, Inserts, Layout, NeverFull, OwnCount, Params, Simd, Target};
use crate::error::require;
use crate::kernel::mix::low_bits;
use crate::kernel::{packed, rounds};
use crate::model::either;
use crate::simd::dispatch;
use crate::table::LINE;
use crate::{Error, Full, Inserted, MAX_CAPACITY, SimdLevel, Usage};

/// With the slice being filled, the ring then has a bit for each in one word.
const MAX_SLICES: u32 = 63;

crate::options! {
    /// The settings of a [`RotatingBloom`](crate::RotatingBloom).
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct RotatingOptions {
        /// The slices that the window is cut into, from 1 to 63; 8 by default. The ring holds one
        /// more, which is being filled.
        pub slices: u32 = 8,
        /// The least time that a key is kept. With `None`, the default, the window is the last
        /// `capacity` inserts.
        pub window: Option<Duration> = None,
        /// The most keys that one slice gets, if they do not come evenly.
        pub peak_per_slice: Option<u64> = None,
    }
}

#[derive(Clone, Copy, Debug)]
enum Clock {
    /// A slice ends after this many inserts.
    Count { inserts: u64 },
    /// A slice lasts this long. `tick` counts slices since time zero, once a time has been given.
    Time { nanos: u64, tick: Option<u64> },
}

/// The layout of a [`RotatingBloom`](crate::RotatingBloom).
#[derive(Clone, Debug)]
pub struct Rotating {
    scatter: Scatter,
    clock: Clock,
    /// The keys that a slice is sized for.
    slice_capacity: u64,
    /// The keys that a window is sized for.
    window_capacity: u64,
    /// The inserts into each slice of the ring.
    inserts: Box<[u64]>,
    /// The slice being filled.
    current: u32,
    cell_bits: u32,
}

/// An unaligned word holds 57 bits, so longer rings take an aligned one.
fn cell_bits(ring: u32) -> u32 {
    if ring <= 57 { ring } else { 64 }
}

impl Rotating {
    fn ring(&self) -> u32 {
        self.inserts.len() as u32
    }

    /// The bits of `slice`, over the stretch of table after which they repeat.
    fn pattern(&self, slice: u32) -> Vec<u8> {
        let mut pattern = vec![0; self.cell_bits as usize * LINE];
        let bits =
            (0..8 * LINE as u64).map(|cell| cell * u64::from(self.cell_bits) + u64::from(slice));
        packed::set_all(&mut pattern, bits);
        pattern
    }

    /// Empties the oldest slice and makes it the one being filled.
    #[inline(never)]
    fn rotate(&mut self, table: &mut [u8]) {
        self.current = (self.current + 1) % self.ring();
        if std::mem::take(&mut self.inserts[self.current as usize]) == 0 {
            return;
        }
        let pattern = self.pattern(self.current);
        dispatch!(SimdLevel::best(), simd => simd.vectorize(#[inline(always)] || for stretch in table.chunks_mut(pattern.len()) {
            for (byte, bits) in stretch.iter_mut().zip(&pattern) {
                *byte &= !bits;
            }
        }));
    }

    /// Rotates if the count says so, and returns how many inserts the slice then has room for.
    #[inline(always)]
    fn room(&mut self, table: &mut [u8]) -> u64 {
        let Clock::Count { inserts } = self.clock else {
            return u64::MAX;
        };
        if self.inserts[self.current as usize] >= inserts {
            self.rotate(table);
        }
        inserts - self.inserts[self.current as usize]
    }

    /// The usage of each slice, newest first.
    fn slice_usage(&self, table: &[u8]) -> impl Iterator<Item = Usage> {
        (0..self.ring()).map(move |age| {
            let slice = (self.current + self.ring() - age) % self.ring();
            let pattern = self.pattern(slice);
            let words = crate::table::Table::words;
            let stretches = table.chunks(pattern.len());
            let set = stretches.flat_map(|stretch| words(stretch).zip(words(&pattern)));
            let filled = set
                .map(|(word, bits)| u64::from((word & bits).count_ones()))
                .sum();
            self.scatter
                .usage(filled, self.inserts[slice as usize], self.slice_capacity)
        })
    }
}

impl Layout for Rotating {
    const NAME: &'static str = "rotating";
    const STAGED: bool = true;
    type Options = RotatingOptions;
    type Digest = u64;

    fn sized(target: Target, options: &RotatingOptions) -> Result<Self, Error> {
        let &RotatingOptions {
            slices,
            window,
            peak_per_slice,
        } = options;
        require(
            (1..=MAX_SLICES).contains(&slices),
            "slices",
            slices,
            "from 1 to 63",
        )?;
        let (ring, even_share) = (slices + 1, target.keys.div_ceil(slices.into()));
        let slice_capacity = peak_per_slice.unwrap_or(even_share);
        let valid = (even_share..=MAX_CAPACITY).contains(&slice_capacity);
        let expected = format!("from {even_share}, a slice's even share of the keys, to 2^40");
        require(valid, "peak_per_slice", slice_capacity, &expected)?;
        let clock = match window {
            None => Clock::Count {
                inserts: even_share,
            },
            Some(window) => {
                let nanos = u64::try_from(window.as_nanos()).unwrap_or(0);
                require(
                    nanos > 0,
                    "the window",
                    format!("{window:?}"),
                    "from 1 ns to 584 years",
                )?;
                Clock::Time {
                    nanos: nanos.div_ceil(slices.into()),
                    tick: None,
                }
            }
        };
        let goal = match target.goal {
            Goal::Rate(rate) => Goal::Rate(-((-rate).ln_1p() / f64::from(ring)).exp_m1()),
            bits => bits,
        };
        let slice = Target {
            keys: slice_capacity,
            goal,
            ..target
        };
        Ok(Self {
            scatter: Scatter::sized(slice, cell_bits(ring).into())?,
            clock,
            slice_capacity,
            window_capacity: target.keys,
            inserts: vec![0; ring as usize].into(),
            current: 0,
            cell_bits: cell_bits(ring),
        })
    }

    fn bits(&self) -> u64 {
        self.scatter.cells * u64::from(self.cell_bits)
    }

    fn table_bytes(&self) -> u64 {
        self.bits().div_ceil(8) + packed::SLACK
    }

    fn k(&self) -> Option<u32> {
        Some(self.scatter.k)
    }

    /// The rate just before a rotation, when every slice is full, with `keys` in a window.
    fn rate(&self, keys: u64) -> f64 {
        let share = u128::from(keys) * u128::from(self.slice_capacity);
        let slice = self
            .scatter
            .rate(share.div_ceil(self.window_capacity.into()) as u64);
        -(f64::from(self.ring()) * (-slice).ln_1p()).exp_m1()
    }

    fn own_count(&self) -> Option<OwnCount> {
        let rates = self.inserts.iter().map(|&keys| self.scatter.rate(keys));
        Some(OwnCount {
            keys: self.inserts.iter().sum(),
            capacity: None,
            rate: rates.fold(0.0, either),
        })
    }

    fn usage(&self, table: &[u8], _: u64, _: u64) -> Usage {
        let whole = self.slice_usage(table).reduce(|ring, slice| Usage {
            fill_ratio: ring.fill_ratio + slice.fill_ratio,
            estimated_keys: ring.estimated_keys + slice.estimated_keys,
            standard_error: ring.standard_error.hypot(slice.standard_error),
            current_fpr: either(ring.current_fpr, slice.current_fpr),
            over_capacity: ring.over_capacity || slice.over_capacity,
        });
        let whole = whole.expect("a ring has at least two slices");
        let fill_ratio = whole.fill_ratio / f64::from(self.ring());
        Usage {
            fill_ratio,
            ..whole
        }
    }

    fn params(&self) -> Vec<u64> {
        let clock = match self.clock {
            Clock::Count { inserts } => [0, inserts, 0],
            Clock::Time { nanos, tick: None } => [1, nanos, 0],
            Clock::Time {
                nanos,
                tick: Some(tick),
            } => [2, nanos, tick],
        };
        let ring = [self.ring().into(), self.current.into()];
        let capacities = [self.slice_capacity, self.window_capacity];
        [
            &ring[..],
            &self.scatter.params(),
            &capacities,
            &clock,
            &self.inserts,
        ]
        .concat()
    }

    fn from_params(params: &mut Params<'_>) -> Result<Self, Error> {
        let ring = params.take("slice count", 2..=MAX_SLICES + 1)?;
        let current = params.take("current slice", 0..=ring - 1)?;
        let scatter = Scatter::from_params(params, cell_bits(ring).into())?;
        let slice_capacity = params.take("slice capacity", 1..=MAX_CAPACITY)?;
        let window_capacity = params.take("window capacity", 1..=MAX_CAPACITY)?;
        let kind = params.take("clock", 0..=2u32)?;
        let length = params.take("slice length", 1..=u64::MAX)?;
        let tick = params.take("time", 0..=u64::MAX)?;
        let clock = match kind {
            0 => Clock::Count { inserts: length },
            _ => Clock::Time {
                nanos: length,
                tick: (kind == 2).then_some(tick),
            },
        };
        let inserts = (0..ring).map(|_| params.take("slice's count", 0..=u64::MAX / 128));
        Ok(Self {
            scatter,
            clock,
            slice_capacity,
            window_capacity,
            inserts: inserts.collect::<Result<_, _>>()?,
            current,
            cell_bits: cell_bits(ring),
        })
    }

    #[inline(always)]
    fn lines(&self, digest: u64, mut visit: impl FnMut(u64)) {
        self.scatter
            .positions(digest)
            .for_each(|cell| visit(cell * u64::from(self.cell_bits) / 8));
    }

    #[inline(always)]
    fn contains(&self, _: impl Simd, table: &[u8], digest: u64) -> bool {
        let slices = |cell| packed::bits_at(table, cell * u64::from(self.cell_bits));
        self.scatter
            .all(table, digest, low_bits(self.ring()), slices)
    }

    #[inline(always)]
    fn contains_chunk(&self, simd: impl Simd, table: &[u8], digests: &[u64], answers: &mut [bool]) {
        let probes = self.scatter.probes(simd, self.cell_bits, 0);
        rounds::contains::<true>(
            simd,
            table,
            self.scatter.k,
            low_bits(self.ring()),
            &probes,
            digests,
            answers,
        );
    }
}

impl Inserts for Rotating {
    #[inline]
    fn insert(&mut self, simd: impl Simd, table: &mut [u8], digest: u64) -> Result<Inserted, Full> {
        let before = Inserted::after(self.contains(simd, table, digest));
        self.room(table);
        let bit = |cell| cell * u64::from(self.cell_bits) + u64::from(self.current);
        packed::set_all(table, self.scatter.positions(digest).map(bit));
        self.inserts[self.current as usize] += 1;
        Ok(before)
    }

    #[inline(always)]
    fn insert_chunk(&mut self, simd: impl Simd, table: &mut [u8], digests: &[u64]) -> usize {
        let mut rest = digests;
        while !rest.is_empty() {
            let fitting = self.room(table).min(rest.len() as u64);
            let (now, later) = rest.split_at(fitting as usize);
            let probes = self.scatter.probes(simd, self.cell_bits, self.current);
            rounds::set_bits(table, self.scatter.k, &probes, now);
            self.inserts[self.current as usize] += fitting;
            rest = later;
        }
        digests.len()
    }

    fn clear(&mut self) {
        self.inserts.fill(0);
        self.current = 0;
        if let Clock::Time { tick, .. } = &mut self.clock {
            *tick = None;
        }
    }
}

impl NeverFull for Rotating {}
