//! The advisor as experiments: what it picks across a sweep, and whether it is right.

mod picks;
mod situation;
mod validation;

use bloomlab_results::column::{Column, Role, Scale, Unit, VARIANT};
use bloomlab_runner::kind::{Forecast, Kind};

use crate::shortlist::Shortlist;

/// The scenarios that this crate adds.
pub const KINDS: [Kind; 2] = [picks::KIND, validation::KIND];

fn lookup_cost_column(role: Role) -> Column {
    let label = "Lookup behind the filter (ns)";
    Column::new("lookup_cost_ns", label, role, Scale::Log).of(Unit::Nanoseconds)
}

/// The pick goes in the [`VARIANT`] column, so that charts give it the variant's colour.
fn pick_columns() -> [Column; 3] {
    [
        Column::detail(VARIANT, "The pick", Scale::Category),
        Column::detail("pick_fpr", "The pick's false-positive rate", Scale::Log).of(Unit::Share),
        Column::detail("pick_bytes", "The pick's memory (bytes)", Scale::Log).of(Unit::Bytes),
    ]
}

/// A quick answer builds each candidate about three times, within ten seconds.
fn quick_forecast(list: &Shortlist, keys: u64) -> Forecast {
    Forecast {
        round_seconds: (0.5 + 3.0 * filling_seconds(list, keys)).min(10.0),
        ..Forecast::default()
    }
}

/// About how long it takes to fill every candidate once.
fn filling_seconds(list: &Shortlist, keys: u64) -> f64 {
    list.candidates.len() as f64 * keys as f64 * 15e-9
}
