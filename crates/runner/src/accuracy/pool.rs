//! Gathers evidence about a rate: more probes of one filter, or more filters.

use anyhow::Result;
use bloomlab::Plan;

use super::PRECISION;
use super::tally::{ENOUGH_FILTERS, Probes, Tally};
use super::verdict::INTERVAL_RISK;
use crate::trial::{Replica, Trial};
use bloomlab_keys::Side;

/// So few probes cost next to nothing, and make a high rate precise at once.
const LEAST_PROBES: u64 = 500_000;
/// Tiny filters differ so much that probes spent on only a few of them would be wasted.
const LEAST_POOLED_KEYS: u64 = 8192;
const MOST_FILTERS: usize = 16_384;

// Budgets for building, in keys over all of a cell's filters.
const FIRST_KEYS: u64 = 4 << 20;
const PRECISION_KEYS: u64 = 64 << 20;
const WITNESS_KEYS: u64 = 512 << 20;

/// A replica that is ready for probing.
pub struct CheckedReplica {
    pub replica: Replica,
    /// Its false negatives.
    pub lost: u64,
}

/// What one filter says of itself.
struct Facts {
    model: Option<f64>,
    filled: Option<f64>,
    bytes: u64,
}

pub struct Pool<'a> {
    trial: &'a Trial<'a>,
    fill: &'a mut dyn FnMut(u64) -> Result<CheckedReplica>,
    max_probes: u64,
    /// What one filter costs against the budgets for building.
    build_cost: u64,
    /// The latest filter, which can be probed further.
    latest: Option<Replica>,
    facts: Vec<Facts>,
    pub tally: Tally,
    pub lost: u64,
}

impl<'a> Pool<'a> {
    /// Takes the probes that should be enough if the formula is right.
    pub fn start(
        trial: &'a Trial,
        max_probes: u64,
        fill: &'a mut dyn FnMut(u64) -> Result<CheckedReplica>,
    ) -> Result<Self> {
        let plan = trial.plan()?;
        let mut pool = Self {
            trial,
            fill,
            max_probes: max_probes.max(1),
            build_cost: build_cost(trial, &plan),
            latest: None,
            facts: Vec::new(),
            tally: Tally {
                filters: Vec::new(),
                keys_per_filter: trial.members,
            },
            lost: 0,
        };
        let probes = first_probes(plan.rate(trial.members), pool.max_probes);
        pool.add_filters(first_filters(trial, &plan), probes, u64::MAX)?;
        Ok(pool)
    }

    /// Goes on until the interval is within `precision` of the rate, or a budget ends.
    pub fn refine(&mut self, precision: f64) -> Result<()> {
        while !self.is_within(precision) && self.extend(precision)? {}
        Ok(())
    }

    fn is_within(&self, precision: f64) -> bool {
        let rate = self.tally.rate();
        let bounds = self.tally.bounds(INTERVAL_RISK);
        (bounds.high - rate).max(rate - bounds.low) <= precision * rate
    }

    /// Takes one step towards `precision` on fresh keys, and says whether the budgets allowed it.
    pub fn extend(&mut self, precision: f64) -> Result<bool> {
        let so_far = self.tally.probes();
        let wanted = probes_for(self.tally.rate(), precision).saturating_sub(so_far);
        let probes = wanted.clamp(so_far.div_ceil(2), so_far.saturating_mul(8));
        let filters = self.tally.filters.len();
        // A large filter is costly to build and much like the next, so its probes come first.
        let probes_limit = filters < ENOUGH_FILTERS && self.tally.design_effect() < 2.0;
        if probes_limit && self.probe_latest(probes) {
            return Ok(true);
        }
        self.add_filters(filters, probes, PRECISION_KEYS)
    }

    /// Doubles a handful of filters, any of which might just be unusual, and says whether it could.
    pub fn add_witnesses(&mut self) -> Result<bool> {
        let filters = self.tally.filters.len();
        let more = filters.min(ENOUGH_FILTERS.saturating_sub(filters));
        let probes = self.tally.probes() / filters as u64 * more as u64;
        self.add_filters(more, probes, WITNESS_KEYS)
    }

    /// Shares `probes` among up to `count` new filters, and says whether there were any.
    fn add_filters(&mut self, count: usize, probes: u64, key_budget: u64) -> Result<bool> {
        let most = match self.trial.has_distinct_replicas() {
            true => (key_budget / self.build_cost).min(MOST_FILTERS as u64),
            false => 1,
        };
        let built = self.tally.filters.len() as u64;
        let probes = probes.min(self.max_probes - self.tally.probes());
        let count = (count as u64).min(most.saturating_sub(built)).min(probes);
        let first_probe = self.tally.probes();
        for number in 0..count {
            // The last filter is freed before the next is made.
            self.latest = None;
            let CheckedReplica { replica, lost } = (self.fill)(built + number)?;
            self.lost += lost;
            self.facts.push(Facts {
                model: self.trial.formula_rate(&replica),
                filled: replica.filter.filled_rate(),
                bytes: replica.filter.bytes(),
            });
            let each = probes / count;
            let first = self.probe(&replica, first_probe + number * each, 0, each);
            self.tally.filters.push(first);
            self.latest = Some(replica);
        }
        Ok(count > 0)
    }

    fn probe_latest(&mut self, probes: u64) -> bool {
        let (Some(replica), Some(&before)) = (&self.latest, self.tally.filters.last()) else {
            return false;
        };
        let probes = probes.min(self.max_probes - self.tally.probes());
        let more = self.probe(replica, self.tally.probes(), before.asked, probes);
        self.tally.filters.pop();
        self.tally.filters.push(Probes {
            asked: before.asked + more.asked,
            hits: before.hits + more.hits,
        });
        more.asked > 0
    }

    /// Probes with keys that `replica` has not met. Generated keys are new to the whole pool, which
    /// has made `by_pool` probes; a file's few keys are new only to it, after its `by_replica`.
    fn probe(&self, replica: &Replica, by_pool: u64, by_replica: u64, count: u64) -> Probes {
        let start = self.trial.source.loaded().map_or(by_pool, |_| by_replica);
        let end = (start + count).min(replica.keys.count(Side::Absent));
        Probes {
            asked: end - start,
            hits: replica.count_present(Side::Absent, start..end, self.trial.call),
        }
    }

    pub fn model(&self) -> Option<f64> {
        self.mean(|facts| facts.model)
    }

    pub fn filled_rate(&self) -> Option<f64> {
        self.mean(|facts| facts.filled)
    }

    pub fn bytes(&self) -> f64 {
        let bytes = self.mean(|facts| Some(facts.bytes as f64));
        bytes.unwrap_or_default()
    }

    /// Weighted by probes, as the measured rate is.
    fn mean(&self, fact: impl Fn(&Facts) -> Option<f64>) -> Option<f64> {
        let filters = self.facts.iter().zip(&self.tally.filters);
        let weighted = filters.map(|(facts, probes)| Some(fact(facts)? * probes.asked as f64));
        Some(weighted.sum::<Option<f64>>()? / self.tally.probes() as f64)
    }
}

/// Clearing and scanning 32 bytes of table costs about as much as a key.
fn build_cost(trial: &Trial, plan: &Plan) -> u64 {
    trial.members.max(plan.bytes / 32).max(1)
}

pub fn first_filters(trial: &Trial, plan: &Plan) -> usize {
    let wanted = (LEAST_POOLED_KEYS / trial.members.max(1)).max(ENOUGH_FILTERS as u64);
    (FIRST_KEYS / build_cost(trial, plan)).clamp(1, wanted) as usize
}

pub fn first_probes(model: Option<f64>, max_probes: u64) -> u64 {
    let expected = model.filter(|&rate| rate > 0.0);
    let wanted = expected.map_or(0, |rate| probes_for(rate, PRECISION));
    // A quarter of the budget leaves room to find that the formula is wrong.
    wanted.min(max_probes / 4).max(LEAST_PROBES).min(max_probes)
}

/// The probes that put a 95% interval within `precision` of `rate`, with a little to spare.
fn probes_for(rate: f64, precision: f64) -> u64 {
    ((2.2 / precision).powi(2) / rate) as u64
}
