//! The scalable Bloom filter (Almeida and others, 2007): blocked layers, each larger and stricter
//! than the last.

use std::fmt;
use std::ops::{ControlFlow, Range};

use crate::config::{Demand, Goal};
use crate::error::require;
use crate::hash::{HashFunction, Xxh3};
use crate::kernel::batch::{self, CHUNK, Pass, outgrows_cache};
use crate::keying::Keying;
use crate::layout::Layout;
use crate::layout::blocked::{Blocked, BlockedOptions};
use crate::layout::digests::{LookupKernel, StoreKernel};
use crate::model::either;
use crate::saved::{Loaded, Parts, Persist};
use crate::scratch::Buffer;
use crate::table::Table;
use crate::{
    Build, Config, Error, Filter, Full, Info, Insert, Inserted, Key, MAX_CAPACITY, Plan, SimdLevel,
    Size, TryInsert, Usage,
};

const NAME: &str = "scalable";
/// Growing from one key by the least factor reaches the largest capacity within this many.
const MAX_LAYERS: usize = 128;

/// The settings of a [`ScalableBloom`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ScalableOptions {
    /// The first layer's capacity, if it is to be smaller than the config's.
    pub initial: Option<u64>,
    /// Each layer's capacity over the last one's, from 1.25 to 16; 2 by default. A larger factor
    /// gives fewer layers to probe, and more unused memory after each step.
    pub growth: f64,
    /// Each layer's rate over the last one's, from 0.5 to 0.99; 0.85 by default. A higher ratio
    /// spends more on the first layers and less on the later, larger ones.
    pub tightening: f64,
}

impl Default for ScalableOptions {
    fn default() -> Self {
        Self {
            initial: None,
            growth: 2.0,
            tightening: 0.85,
        }
    }
}

/// The capacity and rate of every layer to come.
#[derive(Clone, Copy, Debug)]
struct Schedule {
    initial: u64,
    growth: f64,
    tightening: f64,
    /// For all layers together.
    rate: f64,
}

impl Schedule {
    fn checked(self) -> Result<Self, Error> {
        let Self {
            initial,
            growth,
            tightening,
            rate,
        } = self;
        require(
            (1..=MAX_CAPACITY).contains(&initial),
            "initial",
            initial,
            "from 1 to 2^40",
        )?;
        require(
            (1.25..=16.0).contains(&growth),
            "growth",
            growth,
            "from 1.25 to 16",
        )?;
        require(
            (0.5..=0.99).contains(&tightening),
            "tightening",
            tightening,
            "from 0.5 to 0.99",
        )?;
        require(
            rate > 0.0 && rate < 1.0,
            "the rate",
            rate,
            "above 0 and below 1",
        )?;
        Ok(self)
    }

    fn new(demand: Demand, options: &ScalableOptions) -> Result<Self, Error> {
        let with_rate = |rate| Self {
            initial: options
                .initial
                .map_or(demand.keys, |initial| initial.min(demand.keys)),
            growth: options.growth,
            tightening: options.tightening,
            rate,
        };
        let budget = match demand.goal {
            Goal::Rate(rate) => return with_rate(rate).checked(),
            Goal::Bits(bits) => bits,
        };
        let fits = |log_rate: f64| {
            let layers = with_rate(log_rate.exp()).layers_for(demand.keys);
            layers.is_ok_and(|layers| {
                layers.iter().map(|layer| layer.layout.bits()).sum::<u64>() <= budget
            })
        };
        let (mut too_strict, mut loose_enough) = (1e-12f64.ln(), 0.999f64.ln());
        with_rate(loose_enough.exp()).checked()?;
        if !fits(loose_enough) {
            let keys = demand.keys;
            return Err(Error::Unreachable(format!(
                "{budget} bits cannot hold the layers for {keys} keys"
            )));
        }
        for _ in 0..20 {
            let middle = too_strict.midpoint(loose_enough);
            *if fits(middle) {
                &mut loose_enough
            } else {
                &mut too_strict
            } = middle;
        }
        Ok(with_rate(loose_enough.exp()))
    }

    /// The layers' rates are a geometric series that sums to the whole filter's.
    fn layer(self, index: usize) -> Result<Shape, Error> {
        let keys = (self.initial as f64 * self.growth.powi(index as i32)).ceil() as u64;
        let keys = keys.min(MAX_CAPACITY);
        let rate = self.rate * (1.0 - self.tightening) * self.tightening.powi(index as i32);
        let demand = Demand {
            keys,
            goal: Goal::Rate(rate),
            k: None,
        };
        let layout = Blocked::sized(demand, &BlockedOptions::default())?;
        Ok(Shape {
            layout,
            capacity: keys,
        })
    }

    fn layers_for(self, keys: u64) -> Result<Vec<Shape>, Error> {
        let (mut layers, mut capacity) = (Vec::new(), 0);
        while capacity < keys {
            let layer = self.layer(layers.len())?;
            capacity += layer.capacity;
            layers.push(layer);
        }
        Ok(layers)
    }

    /// The rate once `keys` keys have gone in; 1 if the layers cannot grow that far.
    fn rate_with(self, keys: u64) -> f64 {
        let mut left = keys;
        self.layers_for(keys).map_or(1.0, |layers| {
            layers.iter().fold(0.0, |rate, layer| {
                // Keys that already look present are not stored again.
                let offered = (layer.capacity as f64 / (1.0 - rate)) as u64;
                let taken = offered.min(left);
                left -= taken;
                either(
                    rate,
                    layer
                        .layout
                        .rate((taken as f64 * (1.0 - rate)).round() as u64),
                )
            })
        })
    }
}

#[derive(Clone, Copy)]
struct Shape {
    layout: Blocked,
    capacity: u64,
}

#[derive(Clone)]
struct Layer {
    shape: Shape,
    table: Table,
    /// Keys that were new when they went in. Repeats use up no capacity.
    keys: u64,
}

impl Layer {
    fn empty(shape: Shape) -> Result<Self, Error> {
        let table = Table::zeroed(shape.layout.table_bytes())?;
        Ok(Self {
            shape,
            table,
            keys: 0,
        })
    }

    fn room(&self) -> u64 {
        self.shape.capacity.saturating_sub(self.keys)
    }
}

/// A filter for when the number of keys is unknown. It adds layers as they come, and its rate
/// holds for all of them together. A key is hashed once, and then probes one line of each layer.
///
/// # Panics
///
/// An insert panics if a new layer cannot be allocated, or its rate is beyond a 64-bit hash.
#[derive(Clone)]
pub struct ScalableBloom<H = Xxh3> {
    stack: Stack,
    keying: Keying<H>,
}

#[derive(Clone)]
struct Stack {
    /// Never empty. All but the last are full.
    layers: Vec<Layer>,
    schedule: Schedule,
}

/// Sets the answer of each digest that some layer holds.
fn probe_layers(level: SimdLevel, layers: &[Layer], digests: &[u64], answers: &mut [bool]) {
    answers.fill(false);
    let mut room = Buffer::<bool, CHUNK>::new();
    let found = room.scratch().generate(digests.len(), |_| false);
    for layer in layers {
        layer
            .shape
            .layout
            .probe_chunk(level, &layer.table, digests, found);
        for (answer, &found) in answers.iter_mut().zip(&*found) {
            *answer |= found;
        }
    }
}

impl Stack {
    #[inline(always)]
    fn holds(layers: &[Layer], level: SimdLevel, digest: u64) -> bool {
        // Newest first, as it holds the most keys.
        layers
            .iter()
            .rev()
            .any(|layer| layer.shape.layout.probe(level, &layer.table, digest))
    }

    #[cold]
    fn grow(&mut self) {
        let layer = self
            .schedule
            .layer(self.layers.len())
            .and_then(Layer::empty);
        self.layers
            .push(layer.unwrap_or_else(|error| panic!("a scalable filter cannot grow: {error}")));
    }

    #[inline]
    fn add(&mut self, level: SimdLevel, digest: u64) -> Inserted {
        if Self::holds(&self.layers, level, digest) {
            return Inserted::MaybeSeen;
        }
        if self.newest().room() == 0 {
            self.grow();
        }
        let layer = self.newest();
        let _ = layer.shape.layout.add(level, &mut layer.table, digest);
        layer.keys += 1;
        Inserted::DefinitelyNew
    }

    /// Gives the same layers as adding each digest in turn.
    fn add_chunk(&mut self, level: SimdLevel, digests: &[u64]) {
        let (newest, full) = self.layers.split_last_mut().expect("at least one layer");
        if newest.room() < digests.len() as u64 {
            digests
                .iter()
                .for_each(|&digest| _ = self.add(level, digest));
            return;
        }
        let (mut seen, mut unseen) = (Buffer::<bool, CHUNK>::new(), Buffer::<u64, CHUNK>::new());
        let seen = seen.scratch().generate(digests.len(), |_| false);
        probe_layers(level, full, digests, seen);
        let unseen = unseen.scratch().padded_copy(digests, digests.len(), 0);
        let mut kept = 0;
        for (&digest, &seen) in digests.iter().zip(&*seen) {
            unseen[kept] = digest;
            kept += usize::from(!seen);
        }
        newest.keys +=
            newest
                .shape
                .layout
                .add_chunk_counting(level, &mut newest.table, &unseen[..kept]);
    }

    fn newest(&mut self) -> &mut Layer {
        self.layers.last_mut().expect("at least one layer")
    }

    fn bytes(&self) -> u64 {
        self.layers
            .iter()
            .map(|layer| layer.table.len() as u64)
            .sum()
    }
}

/// A kernel with its stack, borrowed mutably or not as the kernel needs.
struct StackPass<S, F>(S, F);

impl<S: std::ops::Deref<Target = Stack>, F: FnMut(&mut S, Range<usize>, &[u64])> Pass
    for StackPass<S, F>
{
    /// Even if no layer is large yet, one may be by the end of the batch.
    fn prefetches(&self) -> bool {
        true
    }

    fn prefetch(&self, digests: &[u64]) {
        for layer in self
            .0
            .layers
            .iter()
            .rev()
            .take_while(|layer| outgrows_cache(&layer.table))
        {
            for &digest in digests {
                layer.shape.layout.prefetch(&layer.table, digest);
            }
        }
    }

    fn handle(&mut self, range: Range<usize>, digests: &[u64]) -> ControlFlow<()> {
        self.1(&mut self.0, range, digests);
        ControlFlow::Continue(())
    }
}

impl ScalableBloom {
    /// An empty filter with room for `capacity` keys at first, whose false-positive rate stays
    /// at most `rate` however many come.
    pub fn new(capacity: u64, rate: f64) -> Result<Self, Error> {
        Self::with_config(&Config::new(capacity, Size::Rate(rate)))
    }
}

impl<H> ScalableBloom<H> {
    /// How many layers a lookup probes.
    pub fn layers(&self) -> usize {
        self.stack.layers.len()
    }
}

impl<H: HashFunction> Build for ScalableBloom<H> {
    type Hash = H;
    type Options = ScalableOptions;

    fn plan(config: &Config<H>, options: &ScalableOptions) -> Result<Plan, Error> {
        let demand = config.demand()?;
        let schedule = Schedule::new(demand, options)?;
        let layers = schedule.layers_for(demand.keys)?;
        let bits = layers.iter().map(|layer| layer.layout.bits()).sum();
        Ok(Plan::new(bits, None, bits / 8).with_formula(move |keys| schedule.rate_with(keys)))
    }

    fn with_options(config: &Config<H>, options: &ScalableOptions) -> Result<Self, Error> {
        let demand = config.demand()?;
        let schedule = Schedule::new(demand, options)?;
        let layers = vec![Layer::empty(schedule.layers_for(demand.keys)?[0])?];
        Ok(Self {
            stack: Stack { layers, schedule },
            keying: Keying::new(config),
        })
    }
}

impl<H: HashFunction> Filter for ScalableBloom<H> {
    #[inline]
    fn contains(&self, key: impl Key) -> bool {
        Stack::holds(
            &self.stack.layers,
            self.keying.simd,
            self.keying.digest(&key),
        )
    }

    fn contains_batch<K: Key>(&self, keys: &[K], answers: &mut [bool]) {
        assert_eq!(keys.len(), answers.len(), "one answer for each key");
        let kernel = |stack: &mut &Stack, range, digests: &[u64]| {
            probe_layers(
                self.keying.simd,
                &stack.layers,
                digests,
                &mut answers[range],
            );
        };
        batch::run(&self.keying, keys, &mut StackPass(&self.stack, kernel));
    }

    fn info(&self) -> Info {
        let layers = self.stack.layers.iter();
        let capacity = layers
            .clone()
            .map(|layer| layer.shape.capacity)
            .sum::<u64>();
        let count = layers.map(|layer| layer.keys).sum();
        Info {
            bits: 8 * self.stack.bytes(),
            bytes: self.stack.bytes(),
            ..self.keying.info(NAME, capacity.min(MAX_CAPACITY), count)
        }
    }

    fn predicted_fpr(&self) -> f64 {
        let layers = self.stack.layers.iter();
        layers
            .map(|layer| layer.shape.layout.rate(layer.keys))
            .fold(0.0, either)
    }

    fn usage(&self) -> Usage {
        let mut whole = crate::model::occupancy::counted(0.0, 0, 0.0, 0);
        for layer in &self.stack.layers {
            let usage = layer
                .shape
                .layout
                .usage(&layer.table, layer.keys, layer.shape.capacity);
            whole.fill_ratio +=
                usage.fill_ratio * layer.table.len() as f64 / self.stack.bytes() as f64;
            // Keys that the older layers already seemed to hold were not counted.
            whole.estimated_keys += layer.keys as f64 / (1.0 - whole.current_fpr).max(f64::EPSILON);
            whole.current_fpr = either(whole.current_fpr, usage.current_fpr);
        }
        whole
    }
}

impl<H: HashFunction> TryInsert for ScalableBloom<H> {
    #[inline]
    fn try_insert(&mut self, key: impl Key) -> Result<Inserted, Full> {
        self.keying.note(&key);
        Ok(self.stack.add(self.keying.simd, self.keying.digest(&key)))
    }

    fn try_insert_batch<K: Key>(&mut self, keys: &[K]) -> Result<(), Full> {
        self.keying.note_batch(keys);
        let level = self.keying.simd;
        let kernel = |stack: &mut &mut Stack, _, digests: &[u64]| stack.add_chunk(level, digests);
        batch::run(&self.keying, keys, &mut StackPass(&mut self.stack, kernel));
        Ok(())
    }

    fn clear(&mut self) {
        self.stack.layers.truncate(1);
        let first = self.stack.newest();
        first.table.fill(0);
        first.keys = 0;
    }
}

impl<H: HashFunction> Insert for ScalableBloom<H> {}

impl<H: HashFunction> Persist for ScalableBloom<H> {
    type Hash = H;
    const VARIANT: &'static str = NAME;

    fn parts(&self) -> Parts<'_, H> {
        let Stack { layers, schedule } = &self.stack;
        let ratios = [schedule.growth, schedule.tightening, schedule.rate].map(f64::to_bits);
        let mut params = [&[schedule.initial][..], &ratios, &[layers.len() as u64]].concat();
        for layer in layers {
            params.extend(layer.shape.layout.params());
            params.extend([layer.shape.capacity, layer.keys]);
        }
        let Info {
            capacity, count, ..
        } = self.info();
        let tables = layers.iter().map(|layer| layer.table[..].into()).collect();
        Parts {
            keying: self.keying,
            capacity,
            count,
            params,
            tables,
        }
    }

    fn from_loaded(loaded: &mut Loaded<'_, H>) -> Result<Self, Error> {
        let initial = loaded.params.take("initial capacity", 1..=MAX_CAPACITY)?;
        let mut ratio = || {
            loaded
                .params
                .take("ratio", 0..=u64::MAX)
                .map(f64::from_bits)
        };
        let (growth, tightening, rate) = (ratio()?, ratio()?, ratio()?);
        let schedule = Schedule {
            initial,
            growth,
            tightening,
            rate,
        }
        .checked()?;
        let mut layers = Vec::new();
        for _ in 0..loaded.params.take("layer count", 1..=MAX_LAYERS)? {
            let layout = Blocked::from_params(&mut loaded.params)?;
            let capacity = loaded.params.take("layer capacity", 1..=MAX_CAPACITY)?;
            layers.push(Layer {
                shape: Shape { layout, capacity },
                keys: loaded.params.take("layer's count", 0..=capacity)?,
                table: loaded.table(layout.table_bytes())?,
            });
        }
        Ok(Self {
            stack: Stack { layers, schedule },
            keying: loaded.keying,
        })
    }
}

impl<H: HashFunction> fmt::Debug for ScalableBloom<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.info().fmt(f)
    }
}
