//! The false-positive rate of a filter, measured until it is precise enough to judge.
//!
//! Every budget counts probes or keys, never seconds, so a seed gives the same figures on any
//! machine and at any thread count.

mod pool;
mod tally;
mod verdict;

use anyhow::Result;
use bloomlab::Plan;

pub(crate) use self::pool::CheckedReplica;
use self::pool::Pool;
use self::verdict::INTERVAL_RISK;
pub use self::verdict::Verdict;
use crate::trial::Trial;
use bloomlab_results::column::{Column, Scale, Unit, VERDICT};
use bloomlab_results::figures::Figures;

/// The first look ends when the interval is within this share of the rate.
const PRECISION: f64 = 0.05;
/// And the second look, at a rate that is off its formula, when within this.
const SUSPECT_PRECISION: f64 = 0.02;

/// How hard to look.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    pub max_probes: u64,
    /// How many cells are judged together, and so share the risk of a false alarm.
    pub sweep_size: usize,
}

impl Default for Effort {
    fn default() -> Self {
        Self {
            max_probes: 100_000_000,
            sweep_size: 1,
        }
    }
}

/// What the probes of one or more filters showed.
#[derive(Clone, Debug, PartialEq)]
pub struct Accuracy {
    /// Lookups of keys known to be absent.
    pub probes: u64,
    pub false_positives: u64,
    /// Over all the filters.
    pub false_negatives: u64,
    /// The ends of a 95% interval for the rate.
    pub low: f64,
    pub high: f64,
    /// How many filters, each with a seed of its own, were pooled.
    pub filters: u64,
    /// The formula's rate.
    pub model: Option<f64>,
    /// The rate that follows from the tables' contents, with no probes.
    pub filled: Option<f64>,
    /// The mean memory of one filter.
    pub bytes: f64,
    pub verdict: Verdict,
}

/// Builds and probes `trial`'s filter, or several if it is small. Keys are streamed, and one filter
/// is held at a time.
pub fn measure(trial: &Trial, effort: Effort) -> Result<Accuracy> {
    measure_filled(trial, effort, |number| {
        let replica = trial.filled_replica(number)?;
        let lost = replica.count_lost(0..trial.kept(), trial.call);
        Ok(CheckedReplica { replica, lost })
    })
}

/// Like [`measure`], for replicas that `fill` makes from their number.
pub(crate) fn measure_filled(
    trial: &Trial,
    effort: Effort,
    mut fill: impl FnMut(u64) -> Result<CheckedReplica>,
) -> Result<Accuracy> {
    let mut pool = Pool::start(trial, effort.max_probes, &mut fill)?;
    let verdict = |pool: &Pool| Verdict::of(&pool.tally, pool.model(), effort.sweep_size);
    if pool.model() != Some(0.0) || pool.tally.hits() > 0 {
        pool.refine(PRECISION)?;
    }
    let is_suspect = |model| verdict::is_suspect(&pool.tally, model);
    if pool.model().is_some_and(is_suspect) {
        pool.extend(SUSPECT_PRECISION)?;
        pool.refine(SUSPECT_PRECISION)?;
        while verdict(&pool) == Verdict::Disagrees && pool.add_witnesses()? {}
    }
    let bounds = pool.tally.bounds(INTERVAL_RISK);
    Ok(Accuracy {
        probes: pool.tally.probes(),
        false_positives: pool.tally.hits(),
        false_negatives: pool.lost,
        low: bounds.low,
        high: bounds.high,
        filters: pool.tally.filters.len() as u64,
        model: pool.model(),
        filled: pool.filled_rate(),
        bytes: pool.bytes(),
        verdict: verdict(&pool),
    })
}

/// About how long [`measure`] takes.
pub fn rough_seconds(trial: &Trial, plan: &Plan, effort: Effort) -> f64 {
    let keys = 2 * trial.members * pool::first_filters(trial, plan) as u64;
    let probes = pool::first_probes(plan.rate(trial.members), effort.max_probes);
    // A third of the cells get a second look, at six times the probes.
    let probes = (3 * probes).min(effort.max_probes);
    (keys + probes) as f64 * trial.rough_seconds_per_key(plan)
}

impl Accuracy {
    /// The measured rate, or `None` if no false positive was seen: [`Self::high`] then bounds it.
    pub fn rate(&self) -> Option<f64> {
        (self.false_positives > 0).then(|| self.false_positives as f64 / self.probes as f64)
    }

    /// The columns of [`Self::figures`], but for `fpr_model`.
    pub fn columns() -> Vec<Column> {
        let rate = Column::figure("fpr", "False-positive rate", Scale::Log).of(Unit::Share);
        let filled = "False-positive rate from the filled bits";
        vec![
            rate.bounded().predicted_by("fpr_model"),
            Column::detail("probes", "Absent keys probed", Scale::Log),
            Column::detail("false_positives", "False positives seen", Scale::Linear),
            Column::detail("filters", "Filters pooled", Scale::Log),
            Column::figure("fpr_filled", filled, Scale::Log).of(Unit::Share),
            Column::detail(VERDICT, "Verdict on the formula", Scale::Category),
        ]
    }

    pub fn figures(&self) -> Figures {
        let figures = Figures::new()
            .with("fpr_model", self.model)
            .with("fpr", self.rate())
            .with_bounds("fpr", self.low, self.high)
            .with("probes", self.probes)
            .with("false_positives", self.false_positives)
            .with("filters", self.filters)
            .with("fpr_filled", self.filled)
            .with(VERDICT, self.verdict);
        figures.with("fpr_low", self.rate().map(|_| self.low))
    }
}
