//! Spends the time on trials: all candidates small, then as large as time and memory allow.

mod effort;
mod estimate;
mod trial_size;

use std::time::{Duration, Instant};

pub use self::effort::Effort;
use self::effort::QUICK;
use self::trial_size::halved_until;
use crate::decide::{self, Rated};
use crate::question::Question;
use crate::shortlist::{Candidate, LeftOut, Reason};
use crate::times::{LastCache, Times};
use crate::trial::{CandidateTrial, OutOfTime, Reading, TrialSize};

/// The keys of a first trial, whose table stays in the cache.
const SMALL_KEYS: u64 = 1 << 17;
const SMALL_KEY_BYTES: u64 = 16 << 20;
const SMALL_ROUNDS: usize = 3;
/// How far behind the leader a candidate may be and still get a second large trial, and more.
const FIRST_REACH: f64 = 0.6;
const LATER_REACH: f64 = 0.25;
const SECOND_CHANCE_SECONDS: f64 = 0.25;
/// The share of the time left that a round may spend. The rest is for the close ones.
const ROUND_SHARE: f64 = 0.6;
/// The least rounds of repeats. A thorough survey has fewer, since its trials are long.
const QUICK_ROUNDS: usize = 5;
const THOROUGH_ROUNDS: usize = 2;
const MOST_ROUNDS: usize = 40;
const CLOSE_CALL: Duration = Duration::from_millis(1500);

/// A candidate and its best readings so far. Noise only ever adds time, so the least is kept.
struct Entry<'a> {
    candidate: Candidate<'a>,
    small: Option<Reading>,
    large: Option<Reading>,
    failure: Option<String>,
}

pub struct Survey<'a> {
    question: &'a Question,
    effort: &'a Effort,
    cache: LastCache,
    small: TrialSize,
    entries: Vec<Entry<'a>>,
}

impl<'a> Survey<'a> {
    pub fn new(question: &'a Question, effort: &'a Effort, list: Vec<Candidate<'a>>) -> Self {
        let most = SMALL_KEYS.min(question.keys.count_within(SMALL_KEY_BYTES));
        let entries = list.into_iter().map(|candidate| Entry {
            candidate,
            small: None,
            large: None,
            failure: None,
        });
        Self {
            question,
            effort,
            cache: LastCache::detect(),
            small: TrialSize {
                n: halved_until(question.n, |n| n <= most),
                filters: 1,
            },
            entries: entries.collect(),
        }
    }

    /// Rounds take the candidates in turn, so that a slow spell does not fall on one of them.
    pub fn run(&mut self) {
        let start = Instant::now();
        for round in 0..SMALL_ROUNDS {
            for index in 0..self.entries.len() {
                if round == 0 || self.effort.seconds_left() > 0.8 * QUICK.as_secs_f64() {
                    self.measure(index, self.small, None);
                }
            }
        }

        let is_thorough = self.effort.deadline.is_none();
        let mut first = self.ranked();
        if !is_thorough {
            // Each variant's best size stands for its others until they are seen to contend.
            let mut seen = std::collections::HashSet::new();
            first.retain(|&(index, _)| seen.insert(self.entries[index].candidate.variant.name));
        }
        self.round(&first);
        let least_rounds = if is_thorough {
            THOROUGH_ROUNDS
        } else {
            QUICK_ROUNDS
        };
        for round in 0..MOST_ROUNDS {
            let mut contenders = self.ranked();
            let leader = contenders.first().map_or(0.0, |&(_, score)| score);
            let limit = leader * (1.0 + if round == 0 { FIRST_REACH } else { LATER_REACH });
            contenders.retain(|&(index, score)| {
                score <= limit || (round == 0 && self.deserves_another(index, limit))
            });
            // More repeats steady a close call, so they go on while they are cheap.
            let is_worth_more = contenders.len() > 1 && start.elapsed() < CLOSE_CALL;
            if round >= least_rounds && !is_worth_more {
                break;
            }
            self.round(&contenders);
        }
        self.effort.progress.finish_and_clear();
    }

    /// The candidates with their times at the question's size.
    pub fn rated(&self) -> Vec<Rated<'a>> {
        self.entries.iter().filter_map(|it| self.rate(it)).collect()
    }

    /// The variants of which no size came through its trials.
    pub fn failures(&self) -> Vec<LeftOut> {
        let name = |entry: &Entry| entry.candidate.variant.name;
        let variants = self.entries.chunk_by(|a, b| name(a) == name(b));
        let failed = variants.filter(|sizes| sizes.iter().all(|it| it.failure.is_some()));
        let left_out = failed.filter_map(|sizes| {
            Some(LeftOut {
                variant: name(&sizes[0]),
                reason: Reason::Failed(sizes[0].failure.clone()?),
            })
        });
        left_out.collect()
    }

    /// The best times of `candidates` in tables that stay in the cache.
    pub fn compare_small(&self, candidates: &[Candidate]) -> Vec<Option<Times>> {
        let mut best = vec![None; candidates.len()];
        for _ in 0..SMALL_ROUNDS {
            for (best, candidate) in best.iter_mut().zip(candidates) {
                if let Ok(reading) = self.trial(candidate, self.small, None) {
                    keep_best(best, reading);
                }
            }
        }
        best.into_iter().map(|it| Some(it?.times)).collect()
    }

    /// Each sound entry's index and score, best first.
    fn ranked(&self) -> Vec<(usize, f64)> {
        let scores = self
            .entries
            .iter()
            .enumerate()
            .filter_map(|(index, entry)| {
                Some((index, decide::score(self.question, &self.rate(entry)?)))
            });
        let mut scores: Vec<_> = scores.collect();
        scores.sort_by(|a, b| a.1.total_cmp(&b.1));
        scores
    }

    /// One slow spell must not put out a candidate that led in the cache and is quick to try again.
    fn deserves_another(&self, index: usize, limit: f64) -> bool {
        let entry = &self.entries[index];
        let (Some(rated), Some(small), Some(large)) = (self.rate(entry), entry.small, entry.large)
        else {
            return false;
        };
        let times = small.times;
        decide::score(self.question, &Rated { times, ..rated }) <= limit
            && self.rough_seconds(entry, large.size) <= SECOND_CHANCE_SECONDS
    }

    fn siblings(&self, entry: &Entry) -> impl Iterator<Item = &Entry<'a>> {
        let name = entry.candidate.variant.name;
        (self.entries.iter()).filter(move |it| it.candidate.variant.name == name)
    }

    /// Gives each entry a larger trial than before if there is time, and else repeats its last.
    fn round(&mut self, entries: &[(usize, f64)]) {
        let held_back = match self.effort.deadline {
            Some(_) => (1.0 - ROUND_SHARE) * self.effort.seconds_left(),
            None => 0.0,
        };
        for (place, &(index, _)) in entries.iter().enumerate() {
            let seconds = (self.effort.seconds_left() - held_back) / (entries.len() - place) as f64;
            let entry = &self.entries[index];
            let affordable = self.size_within(entry, seconds);
            let size = match (entry.large, self.largest_trial(entry)) {
                (Some(own), _) if affordable.n <= own.size.n => own.size,
                // Tried much smaller than another size of its variant, it would only seem the faster.
                (None, Some(sibling))
                    if self.effort.deadline.is_some() && 2 * affordable.n < sibling.size.n =>
                {
                    continue;
                }
                _ => affordable,
            };
            if self.rough_seconds(entry, size) < self.effort.seconds_left() {
                self.measure(index, size, self.effort.deadline);
            }
        }
    }

    fn trial(
        &self,
        candidate: &Candidate,
        size: TrialSize,
        deadline: Option<Instant>,
    ) -> anyhow::Result<Reading> {
        let trial = CandidateTrial {
            question: self.question,
            candidate,
            size,
            deadline,
        };
        trial.run()
    }

    fn measure(&mut self, index: usize, size: TrialSize, deadline: Option<Instant>) {
        let entry = &self.entries[index];
        if entry.failure.is_some() {
            return;
        }
        let name = entry.candidate.variant.name;
        self.effort
            .progress
            .set_message(format!("measuring {name}"));
        let outcome = self.trial(&entry.candidate, size, deadline);
        let entry = &mut self.entries[index];
        match outcome {
            Ok(reading) if size == self.small => keep_best(&mut entry.small, reading),
            Ok(reading) => keep_best(&mut entry.large, reading),
            Err(error) if error.is::<OutOfTime>() => {}
            Err(error) => entry.failure = Some(format!("{error:#}")),
        }
    }
}

fn keep_best(best: &mut Option<Reading>, mut reading: Reading) {
    if let Some(earlier) = best.filter(|earlier| earlier.size == reading.size) {
        reading.times = reading.times.zip_with(earlier.times, f64::min);
    }
    *best = Some(reading);
}
