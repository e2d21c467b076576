//! One filter and the keys that go into it: what accuracy and timing both measure.

use std::ops::Range;
use std::time::Duration;

use anyhow::{Result, ensure};
use bloomlab::Plan;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::kind::rough_seconds_per_key;
use crate::registry::{Call, Request, Subject, Variant};
use crate::timing::Filling;
use bloomlab_keys::{CHUNK_KEYS, KeyBuffer, KeySet, KeySource, Side};

/// A filter to measure.
#[derive(Clone, Debug)]
pub struct Trial<'a> {
    pub variant: &'a Variant,
    /// Its seed is the root of every hash seed and every generated key.
    pub request: Request,
    pub source: KeySource,
    /// How many keys go in. The request's capacity unless set.
    pub members: u64,
    pub call: Call,
}

/// One of the filters of a [`Trial`], with its keys.
pub struct Replica {
    pub filter: Box<dyn Subject>,
    pub keys: KeySet,
}

impl<'a> Trial<'a> {
    /// A filter filled to capacity through its batch calls.
    pub fn new(variant: &'a Variant, mut request: Request, source: KeySource) -> Self {
        request.mean_key_bytes = request.mean_key_bytes.or_else(|| mean_key_bytes(&source));
        Self {
            variant,
            members: request.capacity,
            request,
            source,
            call: Call::Batch,
        }
    }

    /// Sizes the filter, and checks that there are keys to fill and to probe it with.
    pub fn plan(&self) -> Result<Plan> {
        ensure!(
            self.source.split(self.members, 0)?.count(Side::Absent) > 0,
            "every key of the file goes in, leaving none to probe with; lower n or give absent_keys"
        );
        let mut plan = self.variant.plan(&self.request)?;
        let can = self.variant.capabilities;
        if (can.grow || can.built_once) && self.members > self.request.capacity {
            let grown = Request {
                capacity: self.members,
                ..self.request.clone()
            };
            plan.peak_build_bytes = self.variant.plan(&grown)?.peak_build_bytes;
        }
        Ok(plan)
    }

    /// An empty filter. Each `number` has a hash seed and generated keys of its own.
    pub fn replica(&self, number: u64) -> Result<Replica> {
        let seed = |purpose: u64| {
            let words = [number, purpose].map(u64::to_le_bytes);
            xxh3_64_with_seed(words.as_flattened(), self.request.seed)
        };
        let request = Request {
            seed: seed(0),
            ..self.request.clone()
        };
        Ok(Replica {
            filter: self.variant.build(&request)?,
            keys: self.source.split(self.members, seed(1))?,
        })
    }

    /// Making and hashing a string adds about a nanosecond a byte.
    pub(crate) fn rough_seconds_per_key(&self, plan: &Plan) -> f64 {
        rough_seconds_per_key(plan) + 1e-9 * self.request.mean_key_bytes.unwrap_or(0.0)
    }

    /// The formula's rate for a full replica: the filter's own word, or else its plan's.
    pub fn formula_rate(&self, replica: &Replica) -> Option<f64> {
        let planned = || self.variant.plan(&self.request).ok()?.rate(self.members);
        replica.filter.model_rate().or_else(planned)
    }

    /// Whether replicas differ at all. A foreign format's hash has no seed, nor have counters.
    pub(crate) fn has_distinct_replicas(&self) -> bool {
        let first_keys = |seed| match &self.source {
            KeySource::Generated(shape) => Some(shape.generate(seed, 0..8)),
            KeySource::Loaded(_) => None,
        };
        self.variant.capabilities.own_hash.is_none() || first_keys(0) != first_keys(1)
    }

    /// How many leading members the filter has to keep: all, unless it forgets.
    pub(crate) fn kept(&self) -> u64 {
        match self.variant.capabilities.expire {
            true => self.members.min(self.request.capacity),
            false => self.members,
        }
    }

    /// The members in the order in which they go in, the kept ones last.
    fn insertions<'k>(&self, keys: &'k KeySet) -> impl Iterator<Item = KeyBuffer> + use<'k> {
        let ranges = [self.kept()..self.members, 0..self.kept()].into_iter();
        ranges.flat_map(|range| keys.chunks(Side::Members, range))
    }

    /// Puts every member into an `empty` replica, and adds the filter's own time to `elapsed`.
    pub(crate) fn fill(&self, empty: Replica, elapsed: &mut Duration) -> Result<Replica> {
        let Replica { filter, keys } = empty;
        let mut filling = Filling::new(filter, self.members);
        for chunk in self.insertions(&keys) {
            *elapsed += filling.insert(chunk.batch().keys(), self.call)?;
        }
        let filter = filling.finish(elapsed)?;
        Ok(Replica { filter, keys })
    }

    /// A replica with every member in it.
    pub fn filled_replica(&self, number: u64) -> Result<Replica> {
        self.fill(self.replica(number)?, &mut Duration::default())
    }
}

impl Replica {
    /// How many of the keys of `side` in `range` the filter reports present. A long range is
    /// shared among the threads.
    pub fn count_present(&self, side: Side, range: Range<u64>, call: Call) -> u64 {
        const TASK_KEYS: u64 = 64 * CHUNK_KEYS as u64;
        let count = |task: usize| {
            let start = range.start + task as u64 * TASK_KEYS;
            let (mut present, mut answers) = (0, [false; CHUNK_KEYS]);
            let part = start..range.end.min(start + TASK_KEYS);
            self.keys.for_each(side, part, |keys| {
                let answers = &mut answers[..keys.len()];
                self.filter.contains(keys, call, answers);
                present += answers.iter().filter(|&&answer| answer).count() as u64;
            });
            present
        };
        let tasks = (range.end - range.start).div_ceil(TASK_KEYS) as usize;
        (0..tasks).into_par_iter().map(count).sum()
    }

    /// How many of the members in `range` the filter reports absent.
    pub fn count_lost(&self, range: Range<u64>, call: Call) -> u64 {
        range.end - range.start - self.count_present(Side::Members, range, call)
    }
}

/// The mean length of a key of `source`, judged by its first few. `None` for integers.
pub fn mean_key_bytes(source: &KeySource) -> Option<f64> {
    let count = source.loaded().map_or(u64::MAX, |it| it.distinct()).min(64);
    let sample = source.split(count, 0).ok()?.keys(Side::Members, 0..count);
    sample.mean_bytes()
}
