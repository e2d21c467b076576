//! One timing of one candidate, as the question would use it.
//!
//! The timer is the runner's; this chooses what it times. A sweep puts every key in through the call
//! under test, which at the sizes that matter here takes minutes. A trial times a million inserts,
//! spread evenly from empty to full, and fills the table between them with ready-made hashes in
//! batches. A filter cannot tell the difference.

use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use bloomlab::hash::HashFunction;
use bloomlab_keys::quantity::Rate;
use bloomlab_keys::{CHUNK_KEYS, KeyShape};
use bloomlab_runner::registry::{Call, Keys, Request, Subject};
use bloomlab_runner::timing::{self, Filling, LookupBatch, Spread, nanoseconds_each, timed};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::question::{Need, Question};
use crate::shortlist::Candidate;
use crate::times::Times;

/// Enough members that lookups of them seldom meet a line that an earlier one left in the cache.
const TIMED_CHUNKS: u64 = 160;
/// A small filter is built again and again, until about this many chunks have been timed.
const LEAST_CHUNKS: u64 = 8;
const MOST_BUILDS: u64 = 64;
/// Inserts are timed in this many stretches of load, since some get slower as the table fills.
const STRETCHES: usize = 32;
/// Short enough that most spans meet no interruption, and long enough to hide the clock.
const SPAN_KEYS: usize = 1024;
/// Long keys come in fewer to a chunk, so that they do not push the filter out of the cache.
const CHUNK_BYTES: u64 = 256 << 10;
/// The keys that a batch call brings to one of many filters.
const BATCH_FOR_ONE_OF_MANY: usize = 32;
/// Where copies stand in for one large filter: long enough to hide the change of copy.
const RUN_IN_ONE_COPY: usize = 1024;
/// Keeps the filler apart from generated members.
const FILLER_SEED: u64 = u64::MAX;

/// How much of the question a trial builds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct TrialSize {
    /// The keys in each filter.
    pub n: u64,
    /// Copies of it that lookups range over.
    pub filters: u64,
}

/// What one trial measured.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub size: TrialSize,
    /// The memory of one filter.
    pub bytes: u64,
    pub times: Times,
    /// The time on the clock for each key of the build, making the keys included.
    pub filling_ns: f64,
}

/// The deadline came before the filter was full.
#[derive(Debug, thiserror::Error)]
#[error("out of time")]
pub struct OutOfTime;

/// A candidate, to be built at one size and timed.
pub struct CandidateTrial<'a> {
    pub question: &'a Question,
    pub candidate: &'a Candidate<'a>,
    pub size: TrialSize,
    pub deadline: Option<Instant>,
}

/// A full filter, which holds the first `members` of the question's keys among others.
struct FullFilter {
    filter: Box<dyn Subject>,
    members: u64,
    insert_ns: f64,
}

impl CandidateTrial<'_> {
    /// Fails if the filter refuses a key, loses one, or is wrong far more often than promised.
    pub fn run(&self) -> Result<Reading> {
        let builds = (LEAST_CHUNKS * self.chunk_keys() / self.size.n).clamp(1, MOST_BUILDS);
        let earlier = (1..builds).map(|seed| Ok(self.fill(seed)?.insert_ns));
        let mut inserts = earlier.collect::<Result<Vec<_>>>()?;
        let mut filling = Duration::ZERO;
        let full = timed(&mut filling, || self.fill(0))?;
        inserts.push(full.insert_ns);

        let (bytes, members) = (full.filter.bytes(), full.members);
        let mut filters = self.with_copies(full.filter)?;
        let lookup_ns = if self.question.needs(Need::Concurrent) {
            let shared = filters.drain(..).map(|filter| filter.share());
            let mut shared = shared.collect::<Result<Vec<_>, _>>()?;
            let time = self.time_lookups(members, |copy, keys, call, answers| {
                shared[copy].contains(keys, call, answers);
            });
            filters.push(shared.swap_remove(0).into_subject());
            time?
        } else {
            self.time_lookups(members, |copy, keys, call, answers| {
                filters[copy].contains(keys, call, answers);
            })?
        };
        let remove_ns = match self.question.needs(Need::Remove) {
            true => {
                let chunks = self.chunks(members).take(LEAST_CHUNKS as usize);
                let chunks = chunks.map(|indexes| self.question.keys.keys(indexes));
                timing::time_removes(&mut *filters[0], chunks, self.question.call)?
            }
            false => 0.0,
        };
        let times = Times {
            lookup_ns,
            insert_ns: median(inserts),
            remove_ns,
        };
        Ok(Reading {
            size: self.size,
            bytes,
            times,
            filling_ns: nanoseconds_each(filling, self.size.n),
        })
    }

    /// A power of two, so that its spans are of one length.
    fn chunk_keys(&self) -> u64 {
        let most = 2 * CHUNK_KEYS as u64;
        1 << self
            .question
            .keys
            .count_within(CHUNK_BYTES)
            .min(most)
            .ilog2()
    }

    fn chunks(&self, keys: u64) -> impl Iterator<Item = Range<u64>> {
        let length = self.chunk_keys();
        (0..keys)
            .step_by(length as usize)
            .map(move |start| start..keys.min(start + length))
    }

    fn check_time(&self) -> Result<()> {
        let is_late = self.deadline.is_some_and(|end| Instant::now() > end);
        ensure!(!is_late, OutOfTime);
        Ok(())
    }

    /// The candidate at this size. With no window to go by, one that expires keys counts inserts.
    fn request(&self, seed: u64) -> Request {
        let Candidate {
            variant, target, ..
        } = self.candidate;
        let untimed = Question {
            window: None,
            ..self.question.clone()
        };
        Request {
            seed,
            hash: self.candidate.request.hash,
            ..untimed.request(variant, self.size.n, *target)
        }
    }

    fn fill(&self, seed: u64) -> Result<FullFilter> {
        let (n, call) = (self.size.n, self.question.call);
        let mut filter = self.candidate.variant.build(&self.request(seed))?;
        // This touches every page, so that the timer sees no page faults.
        filter.clear();
        let period = match self.candidate.is_exact() {
            true => 1,
            false => n.div_ceil(TIMED_CHUNKS * self.chunk_keys()),
        };

        let (mut filling, mut members, mut span_ns) = (Filling::new(filter, n), 0, Vec::new());
        for (number, chunk) in (0..).zip(self.chunks(n)) {
            self.check_time()?;
            if number % period != period / 2 {
                let filler = KeyShape::Hashes.generate(FILLER_SEED, chunk);
                filling.insert(filler.batch().keys(), Call::Batch)?;
                continue;
            }
            let keys = self
                .question
                .keys
                .keys(members..members + chunk.end - chunk.start);
            members += keys.len() as u64;
            let batch = keys.batch();
            let span = |start| batch.keys().slice(start..keys.len().min(start + SPAN_KEYS));
            let spans = Vec::from_iter((0..keys.len()).step_by(SPAN_KEYS).map(span));
            let times: Vec<_>;
            if self.question.needs(Need::Concurrent) {
                (filling, times) = filling.insert_shared(&spans, call)?;
            } else {
                times = Result::from_iter(spans.iter().map(|&span| filling.insert(span, call)))?;
            }
            let times = times.into_iter().zip(spans);
            span_ns.extend(times.map(|(time, span)| nanoseconds_each(time, span.len() as u64)));
        }
        let mut finishing = Duration::ZERO;
        let filter = filling.finish(&mut finishing)?;

        // Within a stretch the median drops interruptions.
        let stretches = span_ns.chunks((span_ns.len() / STRETCHES).max(3));
        let total: f64 = stretches
            .map(|it| it.len() as f64 * median(it.to_vec()))
            .sum();
        Ok(FullFilter {
            filter,
            members,
            insert_ns: total / span_ns.len() as f64 + nanoseconds_each(finishing, n),
        })
    }

    /// Copies are as cold as filters of other keys would be, and any of them holds every member.
    fn with_copies(&self, filter: Box<dyn Subject>) -> Result<Vec<Box<dyn Subject>>> {
        let (variant, hash) = (self.candidate.variant, self.candidate.request.hash);
        let mut saved = Vec::new();
        let can = variant.capabilities;
        // A hash set is saved in order, and sorting takes longer than building another.
        if self.size.filters > 1 && can.save && !can.exact && hash.is_portable() {
            filter.save(&mut saved)?;
        }
        let mut filters = vec![filter];
        for _ in 1..self.size.filters {
            self.check_time()?;
            filters.push(match saved.is_empty() {
                true => self.fill(0)?.filter,
                false => variant.load(&saved, hash)?,
            });
        }
        Ok(filters)
    }

    /// `contains` asks the copy whose number it is given.
    fn time_lookups(
        &self,
        members: u64,
        contains: impl Fn(usize, Keys, Call, &mut [bool]),
    ) -> Result<f64> {
        let (call, copies) = (self.question.call, self.size.filters as usize);
        let count = self.chunk_keys() as usize;
        let run = match (self.question.filters, call) {
            _ if copies == 1 => count,
            (1, _) => RUN_IN_ONE_COPY,
            (_, Call::Single) => 1,
            (_, Call::Batch) => BATCH_FOR_ONE_OF_MANY,
        };
        let mut random = Xoshiro256PlusPlus::seed_from_u64(members);
        let (mut next_absent, mut false_positives) = (members, 0);
        let lookup_ns = timing::steady_lookup_time(|number| {
            // The batch that warms the code is all members, to see that none is lost.
            let hit_share = if number == 0 {
                1.0
            } else {
                self.question.hit_share
            };
            let is_member = Vec::from_iter((0..count).map(|_| random.random_bool(hit_share)));
            // No absent key comes twice, or one false positive would count as several.
            let keys = self.question.keys.keys(is_member.iter().map(|&is_member| {
                next_absent += u64::from(!is_member);
                if is_member {
                    random.random_range(0..members)
                } else {
                    next_absent - 1
                }
            }));
            let route = Vec::from_iter(
                (0..count)
                    .step_by(run)
                    .map(|_| random.random_range(0..copies)),
            );
            let routed = |keys: Keys, call, answers: &mut [bool]| {
                for (turn, (answers, &copy)) in answers.chunks_mut(run).zip(&route).enumerate() {
                    let start = turn * run;
                    contains(
                        copy,
                        keys.slice(start..start + answers.len()),
                        call,
                        answers,
                    );
                }
            };
            let answered = LookupBatch {
                keys,
                is_member,
                call,
            }
            .run(routed, || ())?;
            false_positives += answered.false_positives;
            Ok(answered)
        })?;
        self.check_rate(false_positives, next_absent - members)?;
        Ok(lookup_ns)
    }

    /// A trial is too short to refine a formula, but catches one that is far off on these keys.
    fn check_rate(&self, false_positives: u64, probes: u64) -> Result<()> {
        // One filter's rate strays from the formula by a few times over the root of its keys.
        let leeway = 1.05 + 50.0 / (self.size.n as f64).sqrt();
        let expected = self.candidate.target * leeway * probes as f64;
        ensure!(
            false_positives as f64 <= expected + 6.0 * expected.sqrt() + 6.0,
            "measured {} on these keys when sized for {}",
            Rate(false_positives as f64 / probes as f64),
            Rate(self.candidate.target)
        );
        Ok(())
    }
}

fn median(samples: impl IntoIterator<Item = f64>) -> f64 {
    Spread::of(samples).expect("something was timed").median
}
