//! The charts of a spec that asks for none.

use bloomlab_results::column::{Column, Role, Scale, Unit, VARIANT};

use super::factor::Factor;
use super::settings::Chart;
use crate::run::{Reading, Run, is_companion, is_measured};

/// How many figures are drawn when none stands out by having a formula or an interval.
const PLAIN_FIGURES: usize = 4;

/// A chart for each main figure and one for the timings, all against the longest sweep.
pub fn charts<'a>(run: &'a Run) -> Vec<Chart<'a>> {
    let Some(x) = longest_sweep(run) else {
        return Vec::new();
    };
    let figure_chart = |y: &'a Column| {
        // A rate against its own target is a diagonal; what it cost says more.
        let is_target = x.name.strip_suffix("_target") == Some(&y.name);
        let memory = run.manifest.column("bits_per_key").filter(|_| is_target);
        Chart::new(memory.unwrap_or(x), vec![y])
    };
    let figures = main_columns(run, Role::Figure).into_iter();
    let mut charts: Vec<_> = figures.map(figure_chart).collect();
    let timings = main_columns(run, Role::Timing).into_iter();
    let (speeds, times): (Vec<_>, _) =
        timings.partition(|it| it.unit == Unit::MillionKeysPerSecond);
    let timings = if speeds.is_empty() { times } else { speeds };
    if !timings.is_empty() {
        charts.push(Chart::new(x, timings));
    }
    charts
}

/// The numeric axis with the most values, or else the variant, or else any other.
fn longest_sweep(run: &Run) -> Option<&Column> {
    let rows: Vec<_> = run.table.rows().collect();
    run.axes().rev().max_by_key(|column| {
        let levels = Factor::new(column, &rows).levels.len();
        let numeric = levels > 1 && column.scale != Scale::Category;
        (levels > 1, numeric, column.name == VARIANT, levels)
    })
}

fn main_columns(run: &Run, role: Role) -> Vec<&Column> {
    let is_known = |it| run.table.rows().any(|row| Reading::of(row, it).is_known());
    let own = run
        .columns()
        .iter()
        .filter(|it| !is_companion(it, run.columns()));
    let measured = own.filter(|&it| it.role == role && is_measured(it) && is_known(it));
    let (main, mut plain): (Vec<_>, Vec<_>) =
        measured.partition(|column| column.interval.is_some() || column.model.is_some());
    plain.truncate(PLAIN_FIGURES);
    if main.is_empty() { plain } else { main }
}
