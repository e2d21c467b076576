//! From a candidate's trials to its times at the question's size.

use super::{Entry, Survey};
use crate::decide::Rated;
use crate::shortlist::Candidate;
use crate::times::Times;
use crate::trial::TrialSize;

impl<'a> Survey<'a> {
    pub(super) fn rate(&self, entry: &Entry<'a>) -> Option<Rated<'a>> {
        let small = entry.small.filter(|_| entry.failure.is_none())?;
        let times = match entry.large {
            Some(_) => self.scaled_up(entry)?,
            None if self.is_full(small.size) => small.times,
            None => small
                .times
                .zip_with(self.borrowed_penalty(entry), |a, b| a + b),
        };
        let size = entry.large.unwrap_or(small).size;
        let has_all_keys = (self.question.keys.file_keys()).is_none_or(|it| it >= self.question.n);
        Some(Rated {
            candidate: entry.candidate.clone(),
            times,
            trial: size,
            is_measured: self.is_full(size) && has_all_keys,
        })
    }

    fn is_full(&self, size: TrialSize) -> bool {
        size.n == self.question.n && size.filters == self.question.filters
    }

    fn scaled_up(&self, entry: &Entry) -> Option<Times> {
        let (small, large) = (entry.small?, entry.large?);
        if self.is_full(large.size) {
            return Some(large.times);
        }
        let Candidate { bytes, plan, .. } = &entry.candidate;
        let scaled = |trial_bytes, real_bytes| {
            let scale_up =
                |small, large| self.cache.scale_up(small, large, trial_bytes, real_bytes);
            small.times.zip_with(large.times, scale_up)
        };
        // Lookups range over all the filters, and inserts over the one being built.
        let lookup_ns = scaled(large.bytes * large.size.filters, *bytes).lookup_ns;
        let mut times = Times {
            lookup_ns,
            ..scaled(large.bytes, plan.bytes)
        };
        // Copies made the lookups cold, but the inserts went into a table that the cache held.
        // Each will miss at least as a lookup does, unless the filter is built in one pass.
        let is_built_once = entry.candidate.variant.capabilities.built_once;
        if large.bytes < self.cache.bytes && self.question.filters == 1 && !is_built_once {
            let misses_ns = lookup_ns - small.times.lookup_ns;
            times.insert_ns = times.insert_ns.max(small.times.insert_ns + misses_ns);
        }
        Some(times)
    }

    /// What the full size adds for a candidate that had no large trial: what it added for another
    /// size of its variant, or else the most that it added for any.
    fn borrowed_penalty(&self, entry: &Entry) -> Times {
        let penalty = |other: &Entry| {
            let (small, full) = (other.small?.times, self.scaled_up(other)?);
            Some(full.zip_with(small, |full, small| (full - small).max(0.0)))
        };
        let worst = |a: Times, b: Times| a.zip_with(b, f64::max);
        (self.siblings(entry).filter_map(penalty).reduce(worst))
            .or_else(|| self.entries.iter().filter_map(penalty).reduce(worst))
            .unwrap_or_default()
    }
}
