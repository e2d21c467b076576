//! The scalable Bloom filter (Almeida and others, 2007): blocked layers, each larger and stricter
//! than the last.

mod schedule;
mod stack;

use std::fmt;

pub use self::schedule::ScalableOptions;
use self::schedule::{Schedule, Shape};
use self::stack::{Layer, Stack, StackPass, probe_layers};
use crate::hash::{HashFunction, Xxh3};
use crate::kernel::batch;
use crate::keying::Keying;
use crate::layout::Layout;
use crate::layout::blocked::Blocked;
use crate::model::either;
use crate::saved::{Loaded, Parts, Persist};
use crate::{
    Build, Config, Error, Filter, Full, Info, Insert, Inserted, Key, MAX_CAPACITY, Plan, Size,
    TryInsert, Usage,
};

const NAME: &str = "scalable";
/// Growing from one key by the least factor reaches the largest capacity within this many.
const MAX_LAYERS: usize = 128;

/// A filter for when the number of keys is unknown. It adds layers as they come, and its rate
/// holds for all of them together. A key is hashed once, and then probes one line of each layer.
///
/// It stops growing only if a new layer cannot be allocated, or if that layer's rate is beyond a
/// 64-bit hash: at 1% with the default options, that is past a trillion keys.
#[derive(Clone)]
pub struct ScalableBloom<H = Xxh3> {
    stack: Stack,
    keying: Keying<H>,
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
            digests.len()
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
        self.stack.add(self.keying.simd, self.keying.digest(&key))
    }

    fn try_insert_batch<K: Key>(&mut self, keys: &[K]) -> Result<(), Full> {
        self.keying.note_batch(keys);
        let (level, mut accepted) = (self.keying.simd, 0);
        let kernel = |stack: &mut &mut Stack, _, digests: &[u64]| {
            let added = stack.add_chunk(level, digests);
            accepted += added;
            added
        };
        batch::run(&self.keying, keys, &mut StackPass(&mut self.stack, kernel));
        Full::unless_all(accepted, keys)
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
