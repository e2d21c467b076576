//! The filter of a stream, beside an exact record of what it is bound to remember.

use std::time::Duration;

use anyhow::Result;
use bloomlab_runner::registry::{Call, Keys, Request, Subject, Variant, WINDOW};

use crate::columns::Footprint;
use crate::set_filter::may_hold;
use crate::stream::{Ledger, RateCurve};

/// How often, in inserts of the whole capacity, the table is scanned for overrun.
const SCANS_PER_CAPACITY: u64 = 100;
/// A ring is scanned once for each of its slices, and an overfull slice stays for a whole window.
const RING_SCANS_PER_CAPACITY: u64 = 8;
/// How often, likewise, a ring is asked for its rate, which changes with each slice.
const RING_RATES_PER_CAPACITY: u64 = 1000;

/// What makes the filter forget.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Forgets {
    Never,
    ByCount,
    ByTime,
}

pub struct Memory<'a> {
    filter: Box<dyn Subject>,
    keys: Keys<'a>,
    forgets: Forgets,
    promised: Ledger,
    /// The false positives. Each stays one until its cause expires: half a window on average.
    colliding: Ledger,
    rates: RateCurve,
    ring_rate: Option<f64>,
    capacity: u64,
    inserts: u64,
    next_scan: u64,
    false_negatives: u64,
    pub refused: u64,
}

/// A filter's answer, beside what was to be expected.
pub struct Answer {
    pub maybe: bool,
    /// The chance of a "maybe" if the filter forgets as early as it may.
    pub chance: Option<f64>,
}

pub fn ticks(time: Duration) -> u64 {
    // One short of the end of time, so that a key that is held for ever still is.
    u64::try_from(time.as_nanos()).unwrap_or(u64::MAX - 1)
}

impl<'a> Memory<'a> {
    pub fn new(variant: &Variant, request: &Request, keys: Keys<'a>) -> Result<Self> {
        let window = request.options.duration(WINDOW);
        let (forgets, span) = match (variant.capabilities.expire, window) {
            (false, _) => (Forgets::Never, None),
            (true, None) => (Forgets::ByCount, Some(request.capacity)),
            (true, Some(window)) => (Forgets::ByTime, Some(ticks(window))),
        };
        let filter = variant.build(request)?;
        Ok(Self {
            ring_rate: filter.model_rate(),
            filter,
            keys,
            forgets,
            promised: Ledger::new(keys.len(), span),
            colliding: Ledger::new(keys.len(), span.map(|span| span.div_ceil(2))),
            rates: RateCurve::new(variant.plan(request)?),
            capacity: request.capacity,
            inserts: 0,
            next_scan: 0,
            false_negatives: 0,
            refused: 0,
        })
    }

    pub fn key_count(&self) -> usize {
        self.keys.len()
    }

    /// Asks for `key` at time `now`, when `distinct_keys` have come before it.
    pub fn ask(&mut self, key: u32, now: Duration, distinct_keys: u64) -> Answer {
        if self.forgets == Forgets::ByTime {
            self.filter.advance_to(now);
            self.promised.now = ticks(now);
        }
        let maybe = may_hold(&*self.filter, self.key(key));
        let is_promised = self.promised.holds(key);
        self.false_negatives += u64::from(is_promised && !maybe);
        self.colliding.now = self.promised.now;
        let is_certain = is_promised || self.colliding.holds(key);
        if maybe && !is_certain {
            self.colliding.insert(key);
        }
        let chance = match self.forgets {
            _ if is_certain => Some(1.0),
            // A false positive's bits are all set, so it counts as if it had gone in.
            Forgets::Never => self
                .rates
                .at(distinct_keys - self.refused.min(distinct_keys)),
            Forgets::ByCount | Forgets::ByTime => self.ring_rate,
        };
        Answer { maybe, chance }
    }

    pub fn insert(&mut self, key: u32) {
        // A second copy would only take room in a cuckoo or counting filter.
        if self.forgets == Forgets::Never && self.promised.holds(key) {
            return;
        }
        if self.filter.insert(self.key(key), Call::Single) == 0 {
            self.refused += 1;
            return;
        }
        self.inserts += 1;
        self.promised.now += u64::from(self.forgets == Forgets::ByCount);
        self.promised.insert(key);
        let rate_is_due = self
            .inserts
            .is_multiple_of(self.capacity.div_ceil(RING_RATES_PER_CAPACITY));
        if self.forgets != Forgets::Never && rate_is_due {
            self.ring_rate = self.filter.model_rate();
        }
    }

    /// Now and then looks at the table, as a program would, and gives its rate if it is overrun.
    pub fn overrun_rate(&mut self) -> Option<f64> {
        let offered = self.inserts + self.refused;
        if offered < self.next_scan {
            return None;
        }
        let scans = match self.forgets {
            Forgets::Never => SCANS_PER_CAPACITY,
            Forgets::ByCount | Forgets::ByTime => RING_SCANS_PER_CAPACITY,
        };
        // A filter that grows has a larger table to scan.
        let held = if self.forgets == Forgets::Never {
            offered
        } else {
            0
        };
        self.next_scan = offered + self.capacity.max(held).div_ceil(scans);
        let usage = self.filter.usage().filter(|usage| usage.over_capacity);
        usage.map(|usage| usage.current_fpr)
    }

    pub fn footprint(&self) -> Footprint {
        Footprint {
            bytes: self.filter.bytes(),
            false_negatives: self.false_negatives,
        }
    }

    fn key(&self, key: u32) -> Keys<'a> {
        self.keys.slice(key as usize..key as usize + 1)
    }
}
