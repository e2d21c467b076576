//! An LRU cache that admits a key on its second miss, with a filter to remember the first.
//!
//! The filter remembers `n` keys: one that expires keys forgets by itself, and any other is
//! emptied when full. The prediction replays the trace through an exact set that forgets on that
//! schedule and errs at the formula's rate.

use std::num::NonZeroUsize;

use anyhow::{Context, Result, ensure};
use bloomlab_keys::quantity::{Count, Ratio};
use bloomlab_keys::{KeyShape, Trace};
use bloomlab_results::column::{Column, Scale, Unit};
use bloomlab_results::figures::Figures;
use bloomlab_runner::kind::{Cell, Experiment, Forecast, Kind};
use bloomlab_runner::registry::{Call, Keys, WINDOW};
use bloomlab_runner::spec::{Axis, Design, Reader};
use foldhash::fast::FixedState;
use lru::LruCache;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::Zipf;

use crate::axes::checked_count;
use crate::columns::{Compared, Footprint};
use crate::set_filter::may_hold;
use crate::stream::{self, Ledger, RateCurve, Stream, generator_axis};

pub const KIND: Kind = Kind {
    name: "cache-admission",
    summary: "Hit ratio and writes of an LRU cache that admits a key on its second request",
    read,
};

const HIT_RATIO: Compared = Compared {
    unit: Unit::Share,
    ..Compared::new("hit_ratio", "Hit ratio", Scale::Linear)
};
const WRITES: Compared = Compared::new("writes", "Writes to the cache", Scale::Linear);

/// A key's place in the ledger.
const BYTES_PER_KEY: u64 = 8;
/// An entry's node in the list, and its slot in the map.
const BYTES_PER_ENTRY: u64 = 72;
/// A request goes through three caches.
const SECONDS_PER_REQUEST: f64 = 250e-9;

struct CacheAdmission<'a> {
    design: Axis<Design<'a>>,
    stream: Axis<Stream>,
    items: Axis<u64>,
    skew: Axis<f64>,
    cache_size: Axis<NonZeroUsize>,
}

fn read<'a>(spec: &mut Reader<'a>) -> Result<Box<dyn Experiment + 'a>> {
    let design = spec.designs_where(stream::takes_a_stream)?;
    let stream = stream::streams(spec, Column::axis("requests", "Requests", Scale::Log))?;
    let items = Column::axis("items", "Items that can be requested", Scale::Log);
    let skew = Column::axis("skew", "Zipf exponent", Scale::Linear);
    let cache_size = Column::axis("cache_size", "Cache size (entries)", Scale::Log);
    let entries = |size| Ok(NonZeroUsize::try_from(checked_count(size)? as usize)?);
    Ok(Box::new(CacheAdmission {
        items: generator_axis(spec, &stream, items, Count(1_000_000), checked_count)?,
        skew: generator_axis(spec, &stream, skew, Ratio(0.9), |it| Ok(it.0))?,
        cache_size: spec.axis_with(cache_size, None, entries)?,
        design,
        stream,
    }))
}

#[derive(Clone, Copy, Default)]
struct Counts {
    hits: u64,
    writes: u64,
}

/// Runs an LRU cache that stores a missed key if `admits` says so.
fn replay(
    requests: &[u32],
    size: NonZeroUsize,
    mut admits: impl FnMut(u32) -> Result<bool>,
) -> Result<Counts> {
    let mut cache = LruCache::with_hasher(size, FixedState::default());
    let mut counts = Counts::default();
    for &key in requests {
        if cache.get(&key).is_some() {
            counts.hits += 1;
        } else if admits(key)? {
            cache.put(key, ());
            counts.writes += 1;
        }
    }
    Ok(counts)
}

/// The keys that the filter is bound to remember.
struct Remembered {
    ledger: Ledger,
    /// Whether it keeps the last `capacity` inserts, rather than being emptied when full.
    slides: bool,
    capacity: u64,
    held: u64,
}

impl Remembered {
    fn new(design: &Design, capacity: u64, keys: usize) -> Self {
        let slides = design.variant.capabilities.expire;
        // A tick is an insert if it slides, and otherwise an emptying.
        let span = if slides { capacity } else { 1 };
        Self {
            ledger: Ledger::new(keys, Some(span)),
            slides,
            capacity,
            held: 0,
        }
    }

    /// Returns whether everything was forgotten to make room.
    fn insert(&mut self, key: u32) -> bool {
        let empties = !self.slides && self.held == self.capacity;
        self.ledger.now += u64::from(self.slides || empties);
        self.held = if empties {
            1
        } else {
            self.capacity.min(self.held + 1)
        };
        self.ledger.insert(key);
        empties
    }
}

/// One cell's requests and cache.
struct Run<'a> {
    design: &'a Design<'a>,
    n: u64,
    keys: Keys<'a>,
    requests: &'a [u32],
    cache_size: NonZeroUsize,
}

impl Run<'_> {
    fn with_filter(&self, seed: u64) -> Result<(Counts, Footprint)> {
        let mut filter = self.design.build(self.n, seed)?;
        let mut remembered = Remembered::new(self.design, self.n, self.keys.len());
        let mut footprint = Footprint::default();
        let counts = replay(self.requests, self.cache_size, |index| {
            let key = self.keys.slice(index as usize..index as usize + 1);
            if may_hold(&*filter, key) {
                return Ok(true);
            }
            footprint.false_negatives += u64::from(remembered.ledger.holds(index));
            if remembered.insert(index) {
                footprint.bytes = footprint.bytes.max(filter.bytes());
                if !filter.clear() {
                    filter = self.design.build(self.n, seed)?;
                }
            }
            let accepted = filter.insert(key, Call::Single) == 1;
            ensure!(accepted, "full after {} keys", Count(remembered.held - 1));
            Ok(false)
        })?;
        footprint.bytes = footprint.bytes.max(filter.bytes());
        Ok((counts, footprint))
    }

    /// `None` if the variant has no formula.
    fn predicted(&self) -> Result<Option<Counts>> {
        let mut rates = RateCurve::new(self.design.plan(self.n)?);
        if rates.at(0).is_none() {
            return Ok(None);
        }
        let mut remembered = Remembered::new(self.design, self.n, self.keys.len());
        // Chances add up to whole false positives, so the prediction has no noise of its own.
        let mut chances = 0.5;
        let admits = |key| {
            if remembered.ledger.holds(key) {
                return Ok(true);
            }
            chances += rates.at(remembered.held).context("the formula has a gap")?;
            if chances < 1.0 {
                remembered.insert(key);
                return Ok(false);
            }
            chances -= 1.0;
            // A false positive stays one, and takes no room.
            remembered.ledger.insert(key);
            Ok(true)
        };
        replay(self.requests, self.cache_size, admits).map(Some)
    }
}

impl CacheAdmission<'_> {
    fn generate(&self, cell: &Cell, shape: KeyShape) -> Result<Trace> {
        let &items = self.items.of(cell);
        let popularity =
            Zipf::new(items as f64, *self.skew.of(cell)).map_err(anyhow::Error::msg)?;
        let mut random = Xoshiro256PlusPlus::seed_from_u64(cell.seed);
        let request = |_| (random.sample(popularity) as u64).min(items) as u32 - 1;
        Ok(Trace {
            keys: shape.generate(cell.seed, 0..items),
            requests: (0..self.stream.of(cell).records).map(request).collect(),
            times: None,
        })
    }
}

impl Experiment for CacheAdmission<'_> {
    fn columns(&self) -> Vec<Column> {
        [HIT_RATIO.columns(), WRITES.columns(), Footprint::columns()].concat()
    }

    fn forecast(&self, cell: &Cell) -> Result<Forecast> {
        let (design, stream) = (self.design.of(cell), self.stream.of(cell));
        stream::check_suitable(design)?;
        ensure!(
            design.request(0, 0).options.duration(WINDOW).is_none(),
            "this scenario forgets by count, not by time; leave out the window option"
        );
        let mut forecast = Forecast::of_filter(&design.plan(stream.n)?, stream.records);
        let keys = stream.distinct_keys(*self.items.of(cell));
        let entries = keys.min(self.cache_size.of(cell).get() as u64);
        forecast.bytes += stream.bytes(keys, BYTES_PER_KEY) + entries * BYTES_PER_ENTRY;
        forecast.count_seconds += stream.records as f64 * SECONDS_PER_REQUEST;
        Ok(forecast)
    }

    fn count(&self, cell: &Cell) -> Result<Figures> {
        let stream = self.stream.of(cell);
        let trace = stream.trace(|shape| self.generate(cell, shape))?;
        let keys = trace.keys.batch();
        // The cache allocates its whole size at once, and can never hold more than every key.
        let every_key = NonZeroUsize::try_from(trace.keys.len())?;
        let run = Run {
            design: self.design.of(cell),
            n: stream.n,
            keys: keys.keys(),
            requests: &trace.requests[..stream.records as usize],
            cache_size: every_key.min(*self.cache_size.of(cell)),
        };
        let (counted, footprint) = run.with_filter(cell.seed)?;
        let predicted = run.predicted()?;
        let admit_all = replay(run.requests, run.cache_size, |_| Ok(true))?;

        let ratio = |counts: Counts| counts.hits as f64 / stream.records as f64;
        let writes = predicted.map(|counts| counts.writes as f64);
        Ok(HIT_RATIO
            .figures(ratio(counted), predicted.map(ratio), ratio(admit_all))
            .and(WRITES.figures(counted.writes, writes, admit_all.writes))
            .and(footprint.figures(stream.n)))
    }
}
