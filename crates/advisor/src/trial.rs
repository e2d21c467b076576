//! One timing of one candidate, as the question would use it.
//!
//! A sweep's timer puts every key in through the call under test, which at the sizes that matter
//! here takes minutes. A trial times a million inserts, spread evenly from empty to full, and fills
//! the table between them with ready-made hashes in batches. A filter cannot tell the difference.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use bloomlab::hash::HashFunction;
use bloomlab_keys::quantity::{Count, Rate};
use bloomlab_keys::{CHUNK_KEYS, KeyShape};
use bloomlab_runner::kind::WrongAnswer;
use bloomlab_runner::registry::{Call, Keys, Request, SharedSubject, Subject};
use bloomlab_runner::timing::{Spread, nanoseconds_each, timed};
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
const LOOKUP_CHUNKS: usize = 24;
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
pub struct Scale {
    /// The keys in each filter.
    pub n: u64,
    /// Copies of it that lookups range over.
    pub filters: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub scale: Scale,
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

pub struct Trial<'a> {
    pub question: &'a Question,
    pub candidate: &'a Candidate<'a>,
    pub scale: Scale,
    pub deadline: Option<Instant>,
}

/// A full filter, which holds the first `members` of the question's keys among others.
struct Filled {
    filter: Box<dyn Subject>,
    members: u64,
    insert_ns: f64,
}

/// Inserts that were timed together.
struct Span {
    keys: u64,
    ns_each: f64,
}

/// A filter in the form in which it is asked.
enum Asked {
    Plain(Box<dyn Subject>),
    Shared(Box<dyn SharedSubject>),
}

impl Trial<'_> {
    /// Fails if the filter refuses a key, loses one, or is wrong far more often than promised.
    pub fn run(&self) -> Result<Reading> {
        let builds = (LEAST_CHUNKS * self.chunk_keys() / self.scale.n).clamp(1, MOST_BUILDS);
        let earlier = (1..builds).map(|seed| Ok(self.fill(seed)?.insert_ns));
        let mut inserts = earlier.collect::<Result<Vec<_>>>()?;
        let mut filling = Duration::ZERO;
        let Filled {
            filter,
            members,
            insert_ns,
        } = timed(&mut filling, || self.fill(0))?;
        inserts.push(insert_ns);

        let bytes = filter.bytes();
        let mut filters = self.with_copies(filter)?;
        let lookup_ns = self.time_lookups(&filters, members)?;
        let mut first = filters.swap_remove(0).into_plain();
        let remove_ns = match self.question.needs(Need::Remove) {
            true => self.time_removes(&mut *first, members)?,
            false => 0.0,
        };
        let times = Times {
            lookup_ns,
            insert_ns: median(inserts),
            remove_ns,
        };
        Ok(Reading {
            scale: self.scale,
            bytes,
            times,
            filling_ns: nanoseconds_each(filling, self.scale.n),
        })
    }

    fn chunk_keys(&self) -> u64 {
        let most = 2 * CHUNK_KEYS as u64;
        self.question.keys.count_within(CHUNK_BYTES).min(most)
    }

    fn check_time(&self) -> Result<()> {
        let is_late = self.deadline.is_some_and(|end| Instant::now() > end);
        ensure!(!is_late, OutOfTime);
        Ok(())
    }

    /// The candidate at this scale. With no window to go by, one that expires keys counts inserts.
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
            ..untimed.request(variant, self.scale.n, *target)
        }
    }

    fn fill(&self, seed: u64) -> Result<Filled> {
        let (n, chunk_keys) = (self.scale.n, self.chunk_keys());
        let mut filter = self.candidate.variant.build(&self.request(seed))?;
        // This touches every page, so that the timer sees no page faults.
        filter.clear();
        let period = match self.candidate.is_exact() {
            true => 1,
            false => n.div_ceil(TIMED_CHUNKS * chunk_keys),
        };

        let (mut members, mut spans) = (0, Vec::new());
        for (number, start) in (0..).zip((0..n).step_by(chunk_keys as usize)) {
            self.check_time()?;
            let count = chunk_keys.min(n - start);
            let accepted = if number % period == period / 2 {
                let keys = self.question.keys.keys(members..members + count);
                let mut asked = self.asked(filter)?;
                let accepted = self.time_inserts(&mut asked, keys.batch().keys(), &mut spans);
                filter = asked.into_plain();
                members += count;
                accepted
            } else {
                let filler = KeyShape::Hashes.generate(FILLER_SEED, start..start + count);
                filter.insert(filler.batch().keys(), Call::Batch)
            };
            let held = start + accepted as u64;
            ensure!(
                held == start + count,
                "refused a key after {} of {}",
                Count(held),
                Count(n)
            );
        }
        let mut finishing = Duration::ZERO;
        timed(&mut finishing, || filter.finish())?;

        // Within a stretch the median drops interruptions.
        let stretches = spans.chunks((spans.len() / STRETCHES).max(3));
        let total = stretches.map(|stretch| {
            let keys: u64 = stretch.iter().map(|span| span.keys).sum();
            keys as f64 * median(stretch.iter().map(|span| span.ns_each))
        });
        Ok(Filled {
            filter,
            members,
            insert_ns: total.sum::<f64>() / members as f64 + nanoseconds_each(finishing, n),
        })
    }

    /// Returns how many leading keys were accepted.
    fn time_inserts(&self, filter: &mut Asked, keys: Keys, spans: &mut Vec<Span>) -> usize {
        for start in (0..keys.len()).step_by(SPAN_KEYS) {
            let span = keys.slice(start..keys.len().min(start + SPAN_KEYS));
            let mut elapsed = Duration::ZERO;
            let accepted = timed(&mut elapsed, || filter.insert(span, self.question.call));
            if accepted < span.len() {
                return start + accepted;
            }
            let keys = accepted as u64;
            let ns_each = nanoseconds_each(elapsed, keys);
            spans.push(Span { keys, ns_each });
        }
        keys.len()
    }

    fn asked(&self, filter: Box<dyn Subject>) -> Result<Asked> {
        Ok(match self.question.needs(Need::Concurrent) {
            true => Asked::Shared(filter.share()?),
            false => Asked::Plain(filter),
        })
    }

    /// Copies are as cold as filters of other keys would be, and any of them holds every member.
    fn with_copies(&self, filter: Box<dyn Subject>) -> Result<Vec<Asked>> {
        let (variant, hash) = (self.candidate.variant, self.candidate.request.hash);
        let mut saved = Vec::new();
        let can = variant.capabilities;
        // A hash set is saved in order, and sorting takes longer than building another.
        if self.scale.filters > 1 && can.save && !can.exact && hash.is_portable() {
            filter.save(&mut saved)?;
        }
        let mut filters = vec![self.asked(filter)?];
        for _ in 1..self.scale.filters {
            self.check_time()?;
            let copy = match saved.is_empty() {
                true => self.fill(0)?.filter,
                false => variant.load(&saved, hash)?,
            };
            filters.push(self.asked(copy)?);
        }
        Ok(filters)
    }

    fn time_lookups(&self, filters: &[Asked], members: u64) -> Result<f64> {
        let Question {
            hit_share, call, ..
        } = *self.question;
        let count = self.chunk_keys() as usize;
        let run = match (self.question.filters, call) {
            _ if filters.len() == 1 => count,
            (1, _) => RUN_IN_ONE_COPY,
            (_, Call::Single) => 1,
            (_, Call::Batch) => BATCH_FOR_ONE_OF_MANY,
        };
        let mut random = Xoshiro256PlusPlus::seed_from_u64(members);
        let (mut next_absent, mut false_positives) = (members, 0);
        let mut times = Vec::new();
        // The first chunk is all members, to see that none is lost, and warms the code.
        let shares = std::iter::once(1.0).chain([hit_share; LOOKUP_CHUNKS]);
        for share in shares {
            let mut draw = |_| match random.random_bool(share) {
                true => random.random_range(0..members),
                false => {
                    next_absent += 1;
                    next_absent - 1
                }
            };
            let indexes = Vec::from_iter((0..count).map(&mut draw));
            let keys = self.question.keys.keys(indexes.iter().copied());
            let route = (0..count.div_ceil(run)).map(|_| random.random_range(0..filters.len()));
            let (route, batch) = (Vec::from_iter(route), keys.batch());
            let (mut answers, mut elapsed) = (vec![false; count], Duration::ZERO);
            timed(&mut elapsed, || {
                let keys = batch.keys();
                for (number, (answers, &filter)) in answers.chunks_mut(run).zip(&route).enumerate()
                {
                    let start = number * run;
                    filters[filter].contains(
                        keys.slice(start..start + answers.len()),
                        call,
                        answers,
                    );
                }
            });
            times.push(nanoseconds_each(elapsed, count as u64));

            for (&index, &answer) in indexes.iter().zip(&answers) {
                let lost = || WrongAnswer("it lost a key".to_owned());
                ensure!(answer || index >= members, lost());
                false_positives += u64::from(answer && index >= members);
            }
        }
        self.check_rate(false_positives, next_absent - members)?;
        Ok(median(times.drain(1..)))
    }

    /// A trial is too short to refine a formula, but catches one that is far off on these keys.
    fn check_rate(&self, false_positives: u64, probes: u64) -> Result<()> {
        // One filter's rate strays from the formula by a few times over the root of its keys.
        let leeway = 1.05 + 50.0 / (self.scale.n as f64).sqrt();
        let expected = self.candidate.target * leeway * probes as f64;
        ensure!(
            false_positives as f64 <= expected + 6.0 * expected.sqrt() + 6.0,
            "measured {} on these keys when sized for {}",
            Rate(false_positives as f64 / probes as f64),
            Rate(self.candidate.target)
        );
        Ok(())
    }

    fn time_removes(&self, filter: &mut dyn Subject, members: u64) -> Result<f64> {
        let (count, chunk_keys) = (
            members.min(LEAST_CHUNKS * self.chunk_keys()),
            self.chunk_keys(),
        );
        let mut times = Vec::new();
        for start in (0..count).step_by(chunk_keys as usize) {
            let keys = self
                .question
                .keys
                .keys(start..count.min(start + chunk_keys));
            let (batch, mut elapsed) = (keys.batch(), Duration::ZERO);
            let found = timed(&mut elapsed, || {
                filter.remove(batch.keys(), self.question.call)
            });
            let lost = || WrongAnswer("a remove did not find its key".to_owned());
            ensure!(found == keys.len(), lost());
            times.push(nanoseconds_each(elapsed, found as u64));
        }
        Ok(median(times))
    }
}

impl Asked {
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

    fn into_plain(self) -> Box<dyn Subject> {
        match self {
            Self::Plain(filter) => filter,
            Self::Shared(filter) => filter.into_subject(),
        }
    }
}

fn median(samples: impl IntoIterator<Item = f64>) -> f64 {
    Spread::of(samples).expect("something was timed").median
}
