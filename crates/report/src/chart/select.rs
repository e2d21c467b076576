//! The rows that a chart's `where` and `except` leave.

use anyhow::{Context, Result};
use bloomlab_results::column::{Role, SIMD, Unit};
use bloomlab_results::names::find;
use bloomlab_results::quantity::TimeSpan;
use bloomlab_results::table::Row;

use super::factor::Factor;
use super::settings::Condition;
use crate::run::{Run, Value};

/// Spreadsheets keep 15 digits, so a number may come back slightly changed.
const SAME_NUMBER: f64 = 1e-12;

pub fn select<'a>(run: &'a Run, conditions: &[Condition<'a>]) -> Result<Vec<Row<'a>>> {
    let rows: Vec<_> = run.table.rows().collect();
    let mut kept = vec![true; rows.len()];
    for condition in conditions {
        let factor = Factor::new(condition.column, &rows);
        let mut named = vec![false; factor.levels.len()];
        for value in &condition.values {
            let is_best = factor.is(SIMD) && value.eq_ignore_ascii_case("best");
            let best = is_best.then_some(&run.manifest.machine.simd);
            match level_of(&factor, best.unwrap_or(value)) {
                Ok(level) => named[level] = true,
                // What is to be left out may be absent, as a SIMD level is on another machine.
                Err(_) if !condition.keep || named.is_empty() => {}
                Err(error) => return Err(error).context(format!("line {}: where", condition.line)),
            }
        }
        for (row, kept) in kept.iter_mut().enumerate() {
            *kept &= match factor.level(row) {
                Some(level) => named[level] == condition.keep,
                // A cell that lacks an axis stands for every value of it.
                None => condition.column.role == Role::Axis || !condition.keep,
            };
        }
    }
    let rows = rows.into_iter().zip(kept);
    Ok(rows.filter_map(|(row, kept)| kept.then_some(row)).collect())
}

fn level_of(factor: &Factor, text: &str) -> Result<usize> {
    let time = text.parse().map(|TimeSpan(time)| time.as_secs_f64()).ok();
    // As a time, "5m" is five minutes and not five million.
    let time = time.filter(|_| factor.column.unit == Unit::Seconds);
    if let Some(wanted) = time.or(Value::parse(text.trim()).number()) {
        let same = |number: f64| (number - wanted).abs() <= SAME_NUMBER * wanted.abs();
        let mut numbers = factor.levels.iter().map(|level| level.number());
        if let Some(level) = numbers.position(|number| number.is_some_and(same)) {
            return Ok(level);
        }
    }
    let values = (0..factor.levels.len()).map(|level| (level, factor.value(Some(level))));
    let values: Vec<_> = values.collect();
    Ok(find("value", text, &values, |it| &it.1)?.0)
}
