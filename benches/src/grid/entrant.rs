//! One filter in a contest: filling it, asking it, and the times that it took.

use std::time::Duration;

use anyhow::{Result, ensure};
use bloomlab_keys::{CHUNK_KEYS, KeyBuffer};
use bloomlab_runner::registry::{Call, Keys, Request, SharedSubject, Subject, Variant};
use bloomlab_runner::timing::{LookupBatch, Spread, nanoseconds_each, timed};

pub const CALLS: [Call; 2] = [Call::Batch, Call::Single];
/// Where a filter is built only once, the two calls take turns at slabs of this many keys.
const SLAB_KEYS: usize = 1 << 20;
/// One slab in this many goes through the one-key call, which is slow at that size.
const SLABS_A_TURN: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Insert,
    Miss,
    Mixed,
}

impl Operation {
    pub const ALL: [Self; 3] = [Self::Insert, Self::Miss, Self::Mixed];

    pub fn name(self) -> &'static str {
        ["insert", "all misses", "half hits"][self as usize]
    }
}

/// Where a call's keys are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feed {
    /// In one long array, as a column or a file is.
    Array,
    /// In chunks that were just written.
    Cache,
}

impl Feed {
    pub fn name(self) -> &'static str {
        ["array", "cache"][self as usize]
    }
}

/// The measurements of one filter.
#[derive(Clone, Debug, Default)]
pub struct Timed {
    pub name: String,
    pub rate: f64,
    pub bits_per_key: f64,
    /// The share of its table that is on huge pages, where that is known.
    pub huge_share: Option<f64>,
    /// By call, and then by operation.
    samples: [[Vec<f64>; 3]; 2],
}

impl Timed {
    pub fn nanoseconds(&self, call: Call, operation: Operation) -> Spread {
        let samples = &self.samples[call as usize][operation as usize];
        Spread::of(samples.iter().copied()).expect("at least one round")
    }
}

enum Held {
    Plain(Box<dyn Subject>),
    Shared(Box<dyn SharedSubject>),
}

impl Held {
    fn insert(&mut self, keys: Keys, call: Call) -> usize {
        match self {
            Self::Plain(filter) => filter.insert(keys, call),
            Self::Shared(filter) => {
                filter.insert(keys, call);
                keys.len()
            }
        }
    }

    fn contains(&self, keys: Keys, call: Call, answers: &mut [bool]) {
        match self {
            Self::Plain(filter) => filter.contains(keys, call, answers),
            Self::Shared(filter) => filter.contains(keys, call, answers),
        }
    }
}

pub struct Entrant<'a> {
    variant: &'a Variant,
    request: Request,
    is_shared: bool,
    filter: Option<Held>,
    pub timed: Timed,
}

impl<'a> Entrant<'a> {
    pub fn new(variant: &'a Variant, request: Request, is_shared: bool) -> Self {
        let name = format!("{} {}", variant.name, request.options)
            .trim_end()
            .to_owned();
        Self {
            variant,
            request,
            is_shared,
            filter: None,
            timed: Timed {
                name,
                ..Timed::default()
            },
        }
    }

    /// Builds the filter afresh through `call`, or through both if that is `None`.
    pub fn build(
        &mut self,
        members: &KeyBuffer,
        feed: Feed,
        call: Option<Call>,
        seed: u64,
    ) -> Result<()> {
        self.filter = None;
        let (can, huge_before) = (self.variant.capabilities, huge_page_bytes());
        let (mut elapsed, mut inserted) = ([Duration::ZERO; 2], [0; 2]);
        // Allocation is part of the job only for these, on both sides.
        let allocates = can.built_once || can.grow;
        let mut setting_up = Duration::ZERO;
        let request = Request {
            seed,
            ..self.request.clone()
        };
        let mut filter = timed(&mut setting_up, || self.variant.build(&request))?;
        if !allocates {
            filter.clear();
            setting_up = Duration::ZERO;
        }
        let mut bytes = filter.bytes();
        let mut filter = match self.is_shared {
            true => Held::Shared(filter.share()?),
            false => Held::Plain(filter),
        };

        let piece = match (feed, call) {
            (Feed::Cache, _) => CHUNK_KEYS,
            (Feed::Array, None) => SLAB_KEYS,
            (Feed::Array, Some(_)) => members.len(),
        };
        for start in (0..members.len()).step_by(piece) {
            let is_single_turn = start / SLAB_KEYS % SLABS_A_TURN == SLABS_A_TURN / 2;
            let call = call.unwrap_or(CALLS[usize::from(is_single_turn)]);
            let range = start..members.len().min(start + piece);
            let cached = (feed == Feed::Cache).then(|| members.gather(range.clone()));
            let batch = cached
                .as_ref()
                .map_or_else(|| members.slice(range.clone()), KeyBuffer::batch);
            let accepted = timed(&mut elapsed[call as usize], || {
                filter.insert(batch.keys(), call)
            });
            ensure!(accepted == range.len(), "{} refused a key", self.timed.name);
            inserted[call as usize] += accepted as u64;
        }
        if let Held::Plain(filter) = &mut filter {
            timed(&mut setting_up, || filter.finish())?;
            bytes = filter.bytes();
        }
        for call in (0..CALLS.len()).filter(|&call| inserted[call] > 0) {
            let each = nanoseconds_each(elapsed[call] + setting_up, inserted[call]);
            self.timed.samples[call][Operation::Insert as usize].push(each);
        }
        self.timed.bits_per_key = self.bits_per_key(bytes)?;
        // A smaller table may get memory that the allocator had already.
        let gained = huge_page_bytes()
            .zip(huge_before)
            .filter(|_| bytes > 64 << 20);
        self.timed.huge_share =
            gained.map(|(after, before)| ((after - before) / bytes as f64).min(1.0));
        self.filter = Some(filter);
        Ok(())
    }

    /// A filter that grows does so in jumps, so its memory is averaged over a doubling.
    fn bits_per_key(&self, bytes: u64) -> Result<f64> {
        const POINTS: u32 = 32;
        let members = self.request.capacity as f64;
        if !self.variant.capabilities.grow {
            return Ok(8.0 * bytes as f64 / members);
        }
        let at = |point: u32| {
            let keys = members * (f64::from(point) / f64::from(POINTS)).exp2();
            let request = Request {
                capacity: keys as u64,
                ..self.request.clone()
            };
            anyhow::Ok(self.variant.plan(&request)?.bits as f64 / keys / f64::from(POINTS))
        };
        (0..POINTS).map(at).sum()
    }

    /// Times `lookups` through both calls. Where none is a member, they also give the rate.
    pub fn look_up(
        &mut self,
        operation: Operation,
        lookups: &mut LookupBatch,
        feed: Feed,
    ) -> Result<()> {
        let filter = self.filter.as_ref().expect("built first");
        let contains =
            |keys: Keys, call, answers: &mut [bool]| filter.contains(keys, call, answers);
        let total = lookups.keys.len();
        for call in CALLS {
            lookups.call = call;
            let (mut times, mut false_positives) = (Vec::new(), 0);
            let piece = if feed == Feed::Cache {
                CHUNK_KEYS
            } else {
                total
            };
            for range in (0..total)
                .step_by(piece)
                .map(|start| start..total.min(start + piece))
            {
                let cached = (feed == Feed::Cache).then(|| LookupBatch {
                    keys: lookups.keys.gather(range.clone()),
                    is_member: lookups.is_member[range].to_vec(),
                    call,
                });
                let answered = cached.as_ref().unwrap_or(lookups).run(contains, || ())?;
                times.push(answered.nanoseconds_each);
                false_positives += answered.false_positives;
            }
            let samples = &mut self.timed.samples[call as usize][operation as usize];
            samples.extend(Spread::of(times).map(|spread| spread.median));
            if operation == Operation::Miss && call == Call::Batch {
                self.timed.rate += (false_positives as f64 / total as f64 - self.timed.rate)
                    / samples.len() as f64;
            }
        }
        Ok(())
    }
}

/// This process's memory on huge pages, on Linux.
fn huge_page_bytes() -> Option<f64> {
    let totals = std::fs::read_to_string("/proc/self/smaps_rollup").ok()?;
    let kibibytes = totals
        .split_once("AnonHugePages:")?
        .1
        .split_whitespace()
        .next()?;
    Some(kibibytes.parse::<f64>().ok()? * 1024.0)
}
