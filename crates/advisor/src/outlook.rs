//! What living with the pick will be like, from its formula.

use serde::Serialize;

use crate::choice::Figure;
use crate::overload::Overload;
use crate::question::Question;
use crate::shortlist::Candidate;

/// The loads at which the rate is read, to sum it from empty to full.
const LOADS: u64 = 64;

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Outlook {
    /// One filter, if twice the planned keys come.
    pub if_n_doubles: Figure<Overload>,
    pub peak_build_bytes: Figure<u64>,
    /// The wrong "maybe" answers over all the question's lookups, in a full filter.
    pub wrong_maybes: Figure<f64>,
    /// The new records that deduplication would drop while the filters fill, or in each window.
    /// `None` for a filter that is built once.
    pub lost_in_dedup: Option<Figure<f64>>,
}

impl Outlook {
    pub(crate) fn new(question: &Question, pick: &Candidate) -> Self {
        let can = pick.variant.capabilities;
        let wasted_share = question.behind().wasted_share(pick.rate());
        let mean_rate = if can.expire {
            pick.rate()
        } else {
            let middles = (0..LOADS).map(|step| (step as f64 + 0.5) / LOADS as f64);
            let rates = middles.map(|load| pick.rate_with((load * question.n as f64) as u64));
            rates.sum::<f64>() / LOADS as f64
        };
        let lost = Figure::modelled(mean_rate * question.total_keys() as f64);
        let doubled = Overload::of(pick.variant, &pick.request, &pick.plan, 2.0);
        Self {
            if_n_doubles: Figure::modelled(doubled),
            peak_build_bytes: Figure::modelled(pick.peak_build_bytes()),
            wrong_maybes: Figure::modelled(wasted_share * question.total_lookups() as f64),
            lost_in_dedup: (!can.built_once).then_some(lost),
        }
    }
}
