//! Bug or noise: a measured rate held against its formula.

use super::tally::{Bounds, Tally};
use bloomlab_results::column::DISAGREES;
use bloomlab_results::figures::Value;

/// The chance that a reported interval misses the true rate.
pub const INTERVAL_RISK: f64 = 0.05;
/// The chance of any false alarm in a whole sweep, which its cells share equally.
const SWEEP_RISK: f64 = 0.001;
/// The chance of landing more than one standard error from the truth.
const ONE_STANDARD_ERROR: f64 = 0.32;
/// Some formulas are approximations, so being this near to one is never held against a filter.
const FORMULA_TOLERANCE: f64 = 0.01;
/// Agreeing means that a departure of this size has been ruled out.
const LEAST_DEPARTURE: f64 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Agrees,
    Disagrees,
    /// The probes could neither confirm nor refute the formula.
    Inconclusive,
    NoModel,
}

impl Verdict {
    /// Judges one of the `sweep_size` cells of a sweep.
    pub(super) fn of(tally: &Tally, model: Option<f64>, sweep_size: usize) -> Self {
        let Some(model) = model else {
            return Self::NoModel;
        };
        let risk = SWEEP_RISK / sweep_size.max(1) as f64;
        if tally.rules_out(around(model, FORMULA_TOLERANCE), risk) {
            return Self::Disagrees;
        }
        let (measured, near) = (tally.bounds(INTERVAL_RISK), around(model, LEAST_DEPARTURE));
        let is_near = near.low < measured.low && measured.high < near.high;
        // Such a filter had its chance to disagree: a single hit.
        let is_exact = model == 0.0;
        if is_near || is_exact {
            Self::Agrees
        } else {
            Self::Inconclusive
        }
    }
}

/// Whether a closer look is called for. The bar is low, since a second look costs only time.
pub fn is_suspect(tally: &Tally, model: f64) -> bool {
    let measured = tally.bounds(ONE_STANDARD_ERROR);
    let is_outside = model < measured.low || measured.high < model;
    is_outside && (tally.rate() - model).abs() > FORMULA_TOLERANCE * model
}

fn around(rate: f64, share: f64) -> Bounds {
    Bounds {
        low: rate * (1.0 - share),
        high: rate * (1.0 + share),
    }
}

impl From<Verdict> for Value {
    fn from(verdict: Verdict) -> Self {
        Self::from(match verdict {
            Verdict::Agrees => "agrees",
            Verdict::Disagrees => DISAGREES,
            Verdict::Inconclusive => "inconclusive",
            Verdict::NoModel => "no model",
        })
    }
}
