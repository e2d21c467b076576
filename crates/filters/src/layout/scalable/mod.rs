//! The scalable Bloom filter (Almeida and others, 2007): blocked layers, each larger and stricter
//! than the last.
//!
//! A lookup asks every layer. An insert goes to the newest, unless some layer already seems to hold
//! the key, and when the newest is full another is added. The layers lie end to end in one table.

mod schedule;

pub use self::schedule::ScalableOptions;
use self::schedule::Schedule;
use super::{Blocked, Inserts, Layout, NeverFull, OwnCount, Params, Simd, Target, insert_each};
use crate::kernel::batch::{CHUNK, is_cached, prefetch_for};
use crate::model::either;
use crate::scratch::Buffer;
use crate::{Error, Full, Inserted, MAX_CAPACITY, Plan, ScalableBloom, Usage};

/// Growing from one key by the least factor reaches the largest capacity within this many.
const MAX_LAYERS: usize = 128;

/// The layout of a [`ScalableBloom`].
#[derive(Clone, Debug)]
pub struct Scalable {
    /// Never empty. All but the last are full.
    layers: Vec<Layer>,
    schedule: Schedule,
}

#[derive(Clone, Copy, Debug)]
struct Layer {
    layout: Blocked,
    capacity: u64,
    /// Keys that were new when they went in. Repeats use up no capacity.
    keys: u64,
}

impl Layer {
    #[inline(always)]
    fn bytes(&self) -> usize {
        self.layout.table_bytes() as usize
    }
}

impl<H> ScalableBloom<H> {
    /// How many layers a lookup probes.
    pub fn layers(&self) -> usize {
        self.layout.layers.len()
    }
}

/// Each of `layers` with its part of `table`, which they fill. The newest holds the most keys, and
/// comes first.
#[inline(always)]
fn newest_first<'a>(
    layers: &'a [Layer],
    mut table: &'a [u8],
) -> impl Iterator<Item = (&'a Layer, &'a [u8])> {
    layers.iter().rev().map(move |layer| {
        let part;
        (table, part) = table.split_at(table.len() - layer.bytes());
        (layer, part)
    })
}

#[inline(always)]
fn prefetch_in(layer: &Layer, table: &[u8], digests: &[u64]) {
    if !is_cached(table.len()) {
        prefetch_for(&layer.layout, table, digests);
    }
}

/// Sets the answer of each digest that one of `layers` holds.
#[inline(always)]
fn ask_layers(
    simd: impl Simd,
    layers: &[Layer],
    table: &[u8],
    digests: &[u64],
    answers: &mut [bool],
) {
    answers.fill(false);
    let mut room = Buffer::<bool, CHUNK>::new();
    let found = room.scratch().generate(digests.len(), |_| false);
    for (layer, table) in newest_first(layers, table) {
        prefetch_in(layer, table, digests);
        layer.layout.contains_chunk(simd, table, digests, found);
        for (answer, &found) in answers.iter_mut().zip(&*found) {
            *answer |= found;
        }
    }
}

impl Layout for Scalable {
    const NAME: &'static str = "scalable";
    const ONE_KEY_IN_VECTORS: bool = true;
    const STAGED: bool = true;
    type Options = ScalableOptions;
    type Digest = u64;

    fn sized(target: Target, options: &ScalableOptions) -> Result<Self, Error> {
        let schedule = Schedule::new(target, options)?;
        let layers = vec![schedule.layers_for(target.keys)?[0]];
        Ok(Self { layers, schedule })
    }

    fn bits(&self) -> u64 {
        self.layers.iter().map(|layer| layer.layout.bits()).sum()
    }

    fn rate(&self, keys: u64) -> f64 {
        self.schedule.rate_with(keys)
    }

    fn own_count(&self) -> Option<OwnCount> {
        let layers = || self.layers.iter();
        let capacity: u64 = layers().map(|layer| layer.capacity).sum();
        Some(OwnCount {
            keys: layers().map(|layer| layer.keys).sum(),
            capacity: Some(capacity.min(MAX_CAPACITY)),
            rate: layers()
                .map(|layer| layer.layout.rate(layer.keys))
                .fold(0.0, either),
        })
    }

    fn usage(&self, table: &[u8], _: u64, _: u64) -> Usage {
        let (mut whole, mut rest) = (Usage::counted(0.0, 0, 0.0, 0), table);
        for layer in &self.layers {
            let part;
            (part, rest) = rest.split_at(layer.bytes());
            let usage = layer.layout.usage(part, layer.keys, layer.capacity);
            whole.fill_ratio += usage.fill_ratio * part.len() as f64 / table.len() as f64;
            // Keys that the older layers already seemed to hold were not counted.
            whole.estimated_keys += layer.keys as f64 / (1.0 - whole.current_fpr).max(f64::EPSILON);
            whole.current_fpr = either(whole.current_fpr, usage.current_fpr);
        }
        whole
    }

    fn params(&self) -> Vec<u64> {
        let Schedule {
            initial,
            growth,
            tightening,
            rate,
        } = self.schedule;
        let ratios = [growth, tightening, rate].map(f64::to_bits);
        let mut params = [&[initial][..], &ratios, &[self.layers.len() as u64]].concat();
        for layer in &self.layers {
            params.extend(layer.layout.params());
            params.extend([layer.capacity, layer.keys]);
        }
        params
    }

    fn from_params(params: &mut Params<'_>) -> Result<Self, Error> {
        let initial = params.take("initial capacity", 1..=MAX_CAPACITY)?;
        let mut ratio = || params.take("ratio", 0..=u64::MAX).map(f64::from_bits);
        let (growth, tightening, rate) = (ratio()?, ratio()?, ratio()?);
        let schedule = Schedule {
            initial,
            growth,
            tightening,
            rate,
        }
        .checked()?;
        let mut layers = Vec::new();
        for _ in 0..params.take("layer count", 1..=MAX_LAYERS)? {
            let layout = Blocked::of_lines(params)?;
            let capacity = params.take("layer capacity", 1..=MAX_CAPACITY)?;
            let keys = params.take("layer's count", 0..=capacity)?;
            layers.push(Layer {
                layout,
                capacity,
                keys,
            });
        }
        Ok(Self { layers, schedule })
    }

    /// The small layers stay in the cache.
    #[inline(always)]
    fn lines(&self, digest: u64, mut visit: impl FnMut(u64)) {
        let mut start = 0;
        for layer in &self.layers {
            if !is_cached(layer.bytes()) {
                layer.layout.lines(digest, |offset| visit(start + offset));
            }
            start += layer.bytes() as u64;
        }
    }

    #[inline(always)]
    fn contains(&self, simd: impl Simd, table: &[u8], digest: u64) -> bool {
        for (layer, table) in newest_first(&self.layers, table) {
            if layer.layout.contains_in_lines(simd, table, digest) {
                return true;
            }
        }
        false
    }

    #[inline(always)]
    fn contains_chunk(&self, simd: impl Simd, table: &[u8], digests: &[u64], answers: &mut [bool]) {
        ask_layers(simd, &self.layers, table, digests, answers);
    }
}

impl Inserts for Scalable {
    #[inline(always)]
    fn insert(&mut self, simd: impl Simd, table: &mut [u8], digest: u64) -> Result<Inserted, Full> {
        if self.contains(simd, table, digest) {
            return Ok(Inserted::MaybeSeen);
        }
        let newest = self.layers.last_mut().expect("at least one layer");
        (newest.keys < newest.capacity).ok_or(Full { accepted: 0 })?;
        newest.keys += 1;
        let start = table.len() - newest.bytes();
        newest.layout.insert(simd, &mut table[start..], digest)
    }

    /// Gives the same layers as inserting each digest in turn.
    #[inline(always)]
    fn insert_chunk(&mut self, simd: impl Simd, table: &mut [u8], digests: &[u64]) -> usize {
        let (newest, full) = self.layers.split_last_mut().expect("at least one layer");
        if newest.capacity - newest.keys < digests.len() as u64 {
            return insert_each(self, simd, table, digests);
        }
        let (older, table) = table.split_at_mut(table.len() - newest.bytes());
        let (mut seen, mut unseen) = (Buffer::<bool, CHUNK>::new(), Buffer::<u64, CHUNK>::new());
        let seen = seen.scratch().generate(digests.len(), |_| false);
        ask_layers(simd, full, older, digests, seen);
        let unseen = unseen.scratch().padded_copy(digests, digests.len(), 0);
        let mut kept = 0;
        for (&digest, &seen) in digests.iter().zip(&*seen) {
            unseen[kept] = digest;
            kept += usize::from(!seen);
        }
        prefetch_in(newest, table, &unseen[..kept]);
        newest.keys += newest.layout.insert_counting(simd, table, &unseen[..kept]);
        digests.len()
    }

    fn grown(&self) -> Option<Self> {
        let mut grown = self.clone();
        grown
            .layers
            .push(self.schedule.layer(self.layers.len()).ok()?);
        Some(grown)
    }

    fn clear(&mut self) {
        self.layers.truncate(1);
        self.layers[0].keys = 0;
    }

    fn plan(target: Target, options: &ScalableOptions) -> Result<Plan, Error> {
        let schedule = Schedule::new(target, options)?;
        let layers = schedule.layers_for(target.keys)?;
        let newest = layers.last().map_or(0, Layer::bytes) as u64;
        let mut plan = crate::table_filter::plan_of(Self { layers, schedule });
        // The older layers are copied when the newest is added.
        plan.peak_build_bytes += plan.bytes - newest;
        Ok(plan)
    }
}

impl NeverFull for Scalable {}
