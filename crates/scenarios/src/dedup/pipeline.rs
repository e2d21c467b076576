//! Keeps or drops each record, and holds that against the truth.

use std::time::Duration;

use super::memory::{Answer, Memory, ticks};
use crate::columns::{Expected, FalsePositives};
use crate::stream::Ledger;

pub struct Pipeline<'a> {
    memory: Memory<'a>,
    /// What a "maybe" is confirmed against, if it is. It holds only what the pipeline kept.
    store: Option<Ledger>,
    /// What an exact deduplicator would hold.
    truth: Ledger,
    pub counts: Counts,
}

#[derive(Default)]
pub struct Counts {
    pub records: u64,
    pub new_records: u64,
    pub distinct_keys: u64,
    pub lost: u64,
    /// The part of `lost` that had been seen, but over a window before.
    pub lost_returning: u64,
    pub repeats_through: u64,
    pub store_lookups: u64,
    pub expected_new_maybes: Expected,
    pub expected_through: Expected,
    /// Among keys that had never been seen.
    pub false_positives: FalsePositives,
    pub overrun: Option<Overrun>,
}

/// When the filter first reported that it was past its capacity.
#[derive(Clone, Copy)]
pub struct Overrun {
    pub record: u64,
    pub distinct_keys: u64,
    pub rate: f64,
}

impl<'a> Pipeline<'a> {
    pub fn new(memory: Memory<'a>, window: Option<Duration>, confirm: bool) -> Self {
        let ledger = || Ledger::new(memory.key_count(), window.map(ticks));
        Self {
            store: confirm.then(ledger),
            truth: ledger(),
            memory,
            counts: Counts::default(),
        }
    }

    pub fn offer(&mut self, key: u32, now: Duration) {
        let answer = self.memory.ask(key, now, self.counts.distinct_keys);
        let is_kept = self.decide(key, now, answer.maybe);
        if is_kept {
            self.memory.insert(key);
        }
        self.judge(key, now, &answer, is_kept);
        if self.counts.overrun.is_none() {
            self.counts.overrun = self.memory.overrun_rate().map(|rate| Overrun {
                record: self.counts.records,
                distinct_keys: self.counts.distinct_keys,
                rate,
            });
        }
    }

    fn decide(&mut self, key: u32, now: Duration, maybe: bool) -> bool {
        let Some(store) = &mut self.store else {
            return !maybe;
        };
        store.now = ticks(now);
        self.counts.store_lookups += u64::from(maybe);
        let is_stored = store.holds(key);
        // The write of a repeat that got through leaves the earlier time in place.
        if !is_stored {
            store.insert(key);
        }
        !(maybe && is_stored)
    }

    fn judge(&mut self, key: u32, now: Duration, answer: &Answer, is_kept: bool) {
        let Self { truth, counts, .. } = self;
        truth.now = ticks(now);
        counts.records += 1;
        if truth.holds(key) {
            counts.repeats_through += u64::from(is_kept);
            counts
                .expected_through
                .add(answer.chance.map(|chance| 1.0 - chance));
            return;
        }
        counts.new_records += 1;
        counts.lost += u64::from(!is_kept);
        counts.expected_new_maybes.add(answer.chance);
        if truth.ever_held(key) {
            counts.lost_returning += u64::from(!is_kept);
        } else {
            counts.distinct_keys += 1;
            counts
                .false_positives
                .add(1, answer.maybe.into(), answer.chance);
        }
        truth.insert(key);
    }

    pub fn finish(self) -> (Counts, Memory<'a>) {
        (self.counts, self.memory)
    }
}
