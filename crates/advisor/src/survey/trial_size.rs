//! How large a trial can be.

use super::{Entry, Survey};
use crate::shortlist::Candidate;
use crate::trial::{Reading, TrialSize};

/// A quick trial's tables are at most this many times the last cache. Most probes then miss it.
const CACHES_IN_A_TRIAL: u64 = 5;
/// What one more filter holds beside its table.
const FILTER_OVERHEAD_BYTES: u64 = 256;

impl Survey<'_> {
    /// The largest trial that the memory allows and that takes about `seconds`.
    pub(super) fn size_within(&self, entry: &Entry, seconds: f64) -> TrialSize {
        let question = self.question;
        let Candidate { plan, .. } = &entry.candidate;
        let cold_bytes = CACHES_IN_A_TRIAL * self.cache.bytes;
        let fits = |size: TrialSize, seconds: f64| {
            let share = size.n as f64 / question.n as f64;
            let each = plan.bytes as f64 * share + FILTER_OVERHEAD_BYTES as f64;
            let held = each * size.filters as f64;
            // Copies are made from one saved form, and an allocator adds to a hash set's keys.
            let working = match size.filters > 1 || entry.candidate.is_exact() {
                true => plan.peak_build_bytes + plan.bytes,
                false => plan.peak_build_bytes,
            };
            let is_thorough = self.effort.deadline.is_none() && size.filters <= question.filters;
            (is_thorough || held <= cold_bytes as f64)
                && held - each + working as f64 * share <= self.effort.memory as f64
                && self.rough_seconds(entry, size) <= seconds
        };
        // Halving keeps a hash table's load, and gives the same sizes from one run to the next.
        let is_buildable =
            |n| n <= self.small.n || fits(TrialSize { n, filters: 1 }, 0.75 * seconds);
        let n = halved_until(question.n, is_buildable);
        // Copies make up for the keys that there was no time to insert, so that a variant that is
        // slow to build does not get its lookups timed in the cache.
        let filters = question.filters * (question.n / n);
        let filters = halved_until(filters, |filters| fits(TrialSize { n, filters }, seconds));
        TrialSize { n, filters }
    }

    /// The largest trial so far of any size of `entry`'s variant.
    pub(super) fn largest_trial(&self, entry: &Entry) -> Option<Reading> {
        let trials = self.siblings(entry).filter_map(|it| it.large);
        trials.max_by_key(|reading| reading.size.n)
    }

    /// Until a large trial has shown otherwise, filling a large table in batches takes about twice
    /// a small one's time for a key. A copy takes about a nanosecond a byte.
    pub(super) fn rough_seconds(&self, entry: &Entry, size: TrialSize) -> f64 {
        let Some(small) = entry.small else {
            return 0.0;
        };
        let key_ns = match self.largest_trial(entry) {
            Some(large) if size.n <= large.size.n => large.filling_ns,
            Some(large) => 1.5 * large.filling_ns,
            None => 2.0 * small.times.insert_ns + 2.0,
        };
        let bytes = small.bytes as f64 / small.size.n as f64 * size.n as f64;
        let copy_ns = match entry.candidate.is_exact() {
            true => key_ns * size.n as f64,
            false => bytes + FILTER_OVERHEAD_BYTES as f64,
        };
        (key_ns * size.n as f64 + copy_ns * (size.filters - 1) as f64) / 1e9
    }
}

/// `count`, halved until it `fits` or is 1.
pub fn halved_until(count: u64, fits: impl Fn(u64) -> bool) -> u64 {
    let halves = std::iter::successors(Some(count), |&it| (it > 1).then_some(it / 2));
    halves.into_iter().find(|&it| fits(it)).unwrap_or(1)
}
