//! How long a filter's calls take.
//!
//! Keys are made outside the timer, a chunk at a time, and no chunk is timed twice: a repeat would
//! let the branch predictor and the caches learn it. Every answer is checked.

mod filling;
mod lookups;
mod shared;

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use bloomlab::Plan;
use statrs::statistics::{Data, OrderStatistics};

pub use self::filling::Filling;
pub use self::lookups::{Answered, LookupBatch};
pub use self::shared::sample_shared;
use crate::kind::WrongAnswer;
use crate::registry::{Call, Keys, Subject};
use crate::trial::{Replica, Trial};
use bloomlab_keys::{CHUNK_KEYS, KeyBuffer, Side};

/// A sample's lookups of each sort. At a nanosecond each they still take far longer than a tick.
const LOOKUP_CHUNKS: u64 = 16;
const LOOKUP_CHUNK_KEYS: usize = 4 * CHUNK_KEYS;
/// A small filter is built several times, until about this many inserts have been timed.
const LEAST_INSERTS: u64 = 1 << 17;
const MOST_BUILDS: u64 = 256;

/// One timing of each operation, in nanoseconds a key, hashing included.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    /// From empty to full, with the build of a filter that is built once.
    pub insert: f64,
    /// Lookups of members.
    pub hit: f64,
    /// Lookups of absent keys.
    pub miss: f64,
    /// Lookups of which a random half are for members.
    pub mixed: f64,
    pub remove: Option<f64>,
    /// The memory of the full filter.
    pub bytes: u64,
}

/// The median and quartiles of repeated timings.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spread {
    pub median: f64,
    pub low: f64,
    pub high: f64,
}

impl Spread {
    /// `None` if there are no samples.
    pub fn of(samples: impl IntoIterator<Item = f64>) -> Option<Self> {
        let mut samples = Data::new(Vec::from_iter(samples));
        (!samples.is_empty()).then(|| Self {
            median: samples.median(),
            low: samples.lower_quartile(),
            high: samples.upper_quartile(),
        })
    }
}

/// Builds `trial`'s filter and times it once, on keys and seeds that differ with `round`.
///
/// To compare filters, take a round of each in turn, several times, and then their [`Spread`]s.
/// A lost key or an inconsistent answer is a [`WrongAnswer`].
pub fn sample(trial: &Trial, round: u64) -> Result<Sample> {
    let (mut replica, insert) = time_inserts(trial, round)?;
    let [hit, miss, mixed] = time_each_lookup(|share| time_lookup_pass(trial, &replica, share, 0))?;
    let bytes = replica.filter.bytes();
    let can_remove = trial.variant.capabilities.remove;
    let members = 0..trial.members.min(LEAST_INSERTS);
    let members = replica.keys.chunks(Side::Members, members);
    let remove = can_remove.then(|| time_removes(&mut *replica.filter, members, trial.call));
    Ok(Sample {
        insert,
        hit,
        miss,
        mixed,
        remove: remove.transpose()?,
        bytes,
    })
}

/// About how long [`sample`] takes.
pub fn rough_seconds(trial: &Trial, plan: &Plan) -> f64 {
    let lookups = 3 * (LOOKUP_CHUNKS + 1) * LOOKUP_CHUNK_KEYS as u64;
    (trial.members.max(LEAST_INSERTS) + lookups) as f64 * trial.rough_seconds_per_key(plan)
}

/// A full filter, and the nanoseconds that each of its keys took.
pub fn time_inserts(trial: &Trial, round: u64) -> Result<(Replica, f64)> {
    let cost = trial.members.max(trial.plan()?.bytes / 64).max(1);
    let builds = (LEAST_INSERTS / cost).clamp(1, MOST_BUILDS);
    let mut elapsed = Duration::ZERO;
    let mut build = |number| {
        let empty = touched_replica(trial, round * MOST_BUILDS + number)?;
        trial.fill(empty, &mut elapsed)
    };
    for number in 1..builds {
        build(number)?;
    }
    let replica = build(0)?;
    Ok((replica, nanoseconds_each(elapsed, builds * trial.members)))
}

/// Nanoseconds a lookup in a full `replica`, when `hit_share` of them are for members.
/// Each `pass` draws other keys.
pub fn time_lookup_pass(
    trial: &Trial,
    replica: &Replica,
    hit_share: f64,
    pass: u64,
) -> Result<f64> {
    let contains = |keys: Keys, call, answers: &mut [bool]| {
        replica.filter.contains(keys, call, answers);
    };
    steady_lookup_time(|chunk| {
        let number = pass * (LOOKUP_CHUNKS + 1) + chunk;
        let batch = LookupBatch::draw(trial, &replica.keys, hit_share, LOOKUP_CHUNK_KEYS, number);
        batch.run(contains, || ())
    })
}

/// Nanoseconds a lookup, over the batches that `run` draws and runs, numbered from 0.
pub fn steady_lookup_time(mut run: impl FnMut(u64) -> Result<Answered>) -> Result<f64> {
    // The first batch warms the caches and the vector units. The median drops interruptions.
    run(0)?;
    let times = (1..=LOOKUP_CHUNKS).map(|number| Ok(run(number)?.nanoseconds_each));
    Ok(Data::new(times.collect::<Result<Vec<_>>>()?).median())
}

/// Hits, misses and half of each.
fn time_each_lookup(time: impl Fn(f64) -> Result<f64>) -> Result<[f64; 3]> {
    Ok([time(1.0)?, time(0.0)?, time(0.5)?])
}

/// Nanoseconds a key to take `members` out of `filter`: the median of the chunks.
pub fn time_removes(
    filter: &mut dyn Subject,
    members: impl Iterator<Item = KeyBuffer>,
    call: Call,
) -> Result<f64> {
    let (mut times, mut full_length) = (Vec::new(), None);
    for chunk in members {
        let (batch, mut elapsed) = (chunk.batch(), Duration::ZERO);
        let found = timed(&mut elapsed, || filter.remove(batch.keys(), call));
        let fault = || WrongAnswer("a remove did not find its key".to_owned());
        ensure!(found == chunk.len(), fault());
        // A short last chunk would show the cost of reading the clock.
        if found == *full_length.get_or_insert(found) {
            times.push(nanoseconds_each(elapsed, found as u64));
        }
    }
    Ok(Data::new(times).median())
}

/// An empty filter whose table is in memory, so that the timer sees no page faults.
pub(crate) fn touched_replica(trial: &Trial, number: u64) -> Result<Replica> {
    let mut replica = trial.replica(number)?;
    replica.filter.clear();
    Ok(replica)
}

/// Runs `work`, and adds its time to `elapsed`.
pub fn timed<T>(elapsed: &mut Duration, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let outcome = work();
    *elapsed += start.elapsed();
    outcome
}

pub fn nanoseconds_each(elapsed: Duration, keys: u64) -> f64 {
    elapsed.as_nanos() as f64 / keys as f64
}
