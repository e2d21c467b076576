//! What becomes of a filter when more keys come than it was planned for.

use bloomlab::Plan;
use bloomlab_runner::registry::{Request, Variant};
use serde::Serialize;

use crate::fit;

/// A filter with `factor` times its planned keys.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Overload {
    pub factor: f64,
    #[serde(flatten)]
    pub outcome: Outcome,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(tag = "outcome", rename_all = "snake_case")]
pub enum Outcome {
    /// It takes the keys in the same memory.
    RateRises { fpr: f64 },
    /// It takes more memory, by itself or in being built from the keys that came.
    Grows { fpr: f64, bytes: u64 },
    /// It refuses the keys that it has no room for.
    Refuses,
    /// It keeps the last n keys, which then span less time.
    ForgetsSooner,
    /// The variant has no formula, or none this far.
    Unknown,
}

impl Overload {
    pub fn of(variant: &Variant, request: &Request, plan: &Plan, factor: f64) -> Self {
        let keys = (request.capacity as f64 * factor).round() as u64;
        let can = variant.capabilities;
        let outcome = if can.refuses {
            Some(Outcome::Refuses)
        } else if can.expire && !fit::is_timed(request) {
            Some(Outcome::ForgetsSooner)
        } else if can.expire && plan.k.is_none() {
            with_second_table(variant, request, plan, keys)
        } else if can.grow || can.built_once {
            grown(variant, request, plan, keys)
        } else {
            plan.rate(keys).map(|fpr| Outcome::RateRises { fpr })
        };
        let outcome = outcome.unwrap_or(Outcome::Unknown);
        Self { factor, outcome }
    }
}

fn grown(variant: &Variant, request: &Request, plan: &Plan, keys: u64) -> Option<Outcome> {
    let larger = Request {
        capacity: keys,
        size: bloomlab::Size::Rate(rate_to_keep(variant, request, plan)?),
        ..request.clone()
    };
    let larger = variant.plan(&larger).ok()?;
    Some(Outcome::Grows {
        fpr: larger.rate(keys)?,
        bytes: larger.bytes,
    })
}

/// A time window of fingerprints adds a table as large as its first, at half the rate.
fn with_second_table(
    variant: &Variant,
    request: &Request,
    plan: &Plan,
    keys: u64,
) -> Option<Outcome> {
    let size = bloomlab::Size::Rate(plan.rate(request.capacity)? / 2.0);
    let second = variant
        .plan(&Request {
            size,
            ..request.clone()
        })
        .ok()?;
    Some(Outcome::Grows {
        fpr: plan.rate(keys)?,
        bytes: plan.bytes + second.bytes,
    })
}

/// The rate that, asked for, gives the filter of `plan`.
fn rate_to_keep(variant: &Variant, request: &Request, plan: &Plan) -> Option<f64> {
    if let bloomlab::Size::Rate(rate) = request.size {
        return Some(rate);
    }
    fit::lowest_rate(0.0, |rate| {
        let size = bloomlab::Size::Rate(rate);
        let request = Request {
            size,
            ..request.clone()
        };
        (variant.plan(&request)).is_ok_and(|sized| sized.bytes <= plan.bytes)
    })
}
