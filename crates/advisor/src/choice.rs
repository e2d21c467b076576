//! One choice as the advice shows it, with every figure marked as measured or modelled.

use bloomlab::hash::HashFunction;
use serde::Serialize;

use crate::cost::Guard;
use crate::decide::Rated;
use crate::question::{Need, Question};
use crate::trial::TrialSize;

/// What stands for the variant when the choice is to have no filter.
pub const NO_FILTER: &str = "none";

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Figure<T> {
    pub value: T,
    pub basis: Basis,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Basis {
    /// On this machine, at the question's size, on its keys.
    Measured,
    /// From a formula, or from a trial at a smaller size or on a sample of the keys.
    Modelled,
}

impl<T> Figure<T> {
    pub fn modelled(value: T) -> Self {
        let basis = Basis::Modelled;
        Self { value, basis }
    }
}

impl Basis {
    pub fn name(self) -> &'static str {
        match self {
            Self::Measured => "measured",
            Self::Modelled => "modelled",
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Choice {
    pub variant: &'static str,
    /// The variant's settings, as in `results.csv`.
    pub options: String,
    pub hash: Option<&'static str>,
    /// The rate that it is sized for; `None` if it is not sized by one.
    pub fpr_target: Option<f64>,
    /// One filter's table, in bits.
    pub m: u64,
    pub k: Option<u32>,
    /// Whether it is as good as the best, within noise.
    pub is_tied: bool,
    pub fpr: Figure<f64>,
    /// The memory of all the filters.
    pub bytes: Figure<u64>,
    pub bits_per_key: Figure<f64>,
    pub lookup_ns: Figure<f64>,
    pub insert_ns: Figure<f64>,
    pub remove_ns: Option<Figure<f64>>,
    /// The lookups that wrong answers let through, for each lookup, if there is a lookup cost.
    pub wasted_ns: Option<Figure<f64>>,
    /// For each lookup: itself, its share of the inserts and removes, and the waste.
    pub total_ns: Figure<f64>,
    /// The largest size at which it was timed.
    pub timed_at: Option<TrialSize>,
}

impl Choice {
    pub(crate) fn new(question: &Question, rated: &Rated, is_tied: bool) -> Self {
        let Rated {
            candidate, times, ..
        } = rated;
        let basis = if rated.is_measured {
            Basis::Measured
        } else {
            Basis::Modelled
        };
        let timed = |value| Figure { value, basis };
        let guard = rated.guard(question);
        let total_ns = question.behind().overhead_ns(guard);
        let wasted_ns =
            (question.lookup_cost).map(|_| Figure::modelled(total_ns - guard.filter_ns));
        let bits_per_key = 8.0 * candidate.bytes as f64 / question.total_keys() as f64;
        Self {
            variant: candidate.variant.name,
            options: candidate.request.options.to_string(),
            hash: Some(candidate.request.hash.name()),
            fpr_target: (!candidate.is_exact()).then_some(candidate.target),
            m: candidate.plan.bits,
            k: candidate.plan.k,
            is_tied,
            fpr: Figure::modelled(candidate.rate()),
            bytes: Figure::modelled(candidate.bytes),
            bits_per_key: Figure::modelled(bits_per_key),
            lookup_ns: timed(times.lookup_ns),
            insert_ns: timed(times.insert_ns),
            remove_ns: (question.needs(Need::Remove)).then_some(timed(times.remove_ns)),
            wasted_ns,
            total_ns: wasted_ns.map_or(timed(total_ns), |_| Figure::modelled(total_ns)),
            timed_at: Some(rated.trial),
        }
    }

    pub(crate) fn no_filter(question: &Question) -> Self {
        let wasted_ns = Figure::modelled(question.behind().overhead_ns(Guard::NONE));
        Self {
            variant: NO_FILTER,
            options: String::new(),
            hash: None,
            fpr_target: None,
            m: 0,
            k: None,
            is_tied: true,
            fpr: Figure::modelled(Guard::NONE.rate),
            bytes: Figure::modelled(0),
            bits_per_key: Figure::modelled(0.0),
            lookup_ns: Figure::modelled(0.0),
            insert_ns: Figure::modelled(0.0),
            remove_ns: None,
            wasted_ns: Some(wasted_ns),
            total_ns: wasted_ns,
            timed_at: None,
        }
    }
}
