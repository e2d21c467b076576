//! What changed between two runs by more than their noise.

use std::collections::{BTreeMap, VecDeque};
use std::path::Path;

use anyhow::{Result, ensure};
use bloomlab_results::column::{Column, DISAGREES, Role, SEED, STATUS, Unit, VERDICT};
use bloomlab_results::manifest::RESULTS_FILE;
use bloomlab_results::table::Row;
use serde::Serialize;
use statrs::statistics::{Data, Median};

use crate::cell::Cell;
use crate::notation::Notation;
use crate::run::{Reading, Run, Value, find_runs, is_companion, is_measured, relative_name};

/// Two runs on an idle machine differ by up to this much, however steady each is in itself.
const TIMING_NOISE: f64 = 0.05;
/// A file that went through a spreadsheet has lost digits.
const ROUNDING: f64 = 1e-4;

/// Two folders of results, compared run by run.
#[derive(Debug, Default, Serialize)]
pub struct Comparison {
    pub runs: Vec<RunComparison>,
    pub added_runs: Vec<String>,
    pub removed_runs: Vec<String>,
}

#[derive(Debug, Default, Serialize)]
pub struct RunComparison {
    pub name: String,
    /// What differs for the whole run, such as the CPU or the seed.
    pub context: Vec<Difference>,
    /// How many cells are in both runs.
    pub matched: usize,
    pub changed: Vec<ChangedCell>,
    pub added: Vec<Cell>,
    pub removed: Vec<Cell>,
    pub timing: Option<TimingSummary>,
}

#[derive(Debug, Serialize)]
pub struct Difference {
    pub name: String,
    pub old: String,
    pub new: String,
}

#[derive(Debug, Serialize)]
pub struct ChangedCell {
    pub cell: Cell,
    /// Changes of status or verdict.
    pub outcomes: Vec<Difference>,
    pub figures: Vec<ChangedFigure>,
}

#[derive(Debug, Serialize)]
pub struct ChangedFigure {
    pub column: String,
    pub old: Reading,
    pub new: Reading,
    /// New over old, less one. Absent where either is only a bound, or the old is zero.
    pub change: Option<f64>,
    #[serde(skip)]
    notation: Notation,
}

/// How the timings moved as a whole, whether or not beyond their noise.
#[derive(Debug, Serialize)]
pub struct TimingSummary {
    pub timings: usize,
    pub median_change: f64,
    pub median_absolute_change: f64,
}

impl ChangedFigure {
    /// The old and the new reading, as a chart would write them.
    pub fn written(&self) -> [String; 2] {
        [self.old, self.new].map(|reading| self.notation.write_reading(reading))
    }
}

/// Compares two runs, or two folders of runs. A run is named by its folder or its `results.csv`.
pub fn compare(old: &Path, new: &Path) -> Result<Comparison> {
    let [mut old_runs, new_runs] = [runs_by_name(old)?, runs_by_name(new)?];
    let mut comparison = Comparison::default();
    if old_runs.len() == 1 && new_runs.len() == 1 {
        let pair = old_runs.values().zip(new_runs.values());
        let runs = pair.map(|(old, new)| compare_runs(&new.manifest.name, old, new));
        comparison.runs = runs.collect();
        return Ok(comparison);
    }
    for (name, new) in new_runs {
        match old_runs.remove(&name) {
            Some(old) => comparison.runs.push(compare_runs(&name, &old, &new)),
            None => comparison.added_runs.push(name),
        }
    }
    ensure!(
        !comparison.runs.is_empty(),
        "{} and {} have no run of the same name; to compare two runs, give their own folders",
        old.display(),
        new.display()
    );
    comparison.removed_runs = old_runs.into_keys().collect();
    Ok(comparison)
}

fn runs_by_name(path: &Path) -> Result<BTreeMap<String, Run>> {
    let beside = path.with_file_name(".");
    let root = match path.ends_with(RESULTS_FILE) {
        true => &beside,
        false => path,
    };
    let read = |folder: &Path| {
        let run = Run::read(folder)?;
        let name = Some(relative_name(root, folder)).filter(|name| !name.is_empty());
        Ok((name.unwrap_or_else(|| run.manifest.name.clone()), run))
    };
    find_runs(root)?.iter().map(|folder| read(folder)).collect()
}

fn compare_runs(name: &str, old: &Run, new: &Run) -> RunComparison {
    let in_old = |it: &&Column| old.manifest.column(&it.name).is_some();
    let shared: Vec<_> = new.columns().iter().filter(in_old).collect();
    let mut context = build_differences(old, new);
    // An axis with one value in each run, such as the seed, sets the runs apart and not the cells.
    let mut axes = Vec::new();
    for &axis in shared.iter().filter(|it| it.role == Role::Axis) {
        match [old, new].map(|run| run.sole_value(axis)) {
            [Some(old), Some(new)] => context.extend(difference(axis, old, new)),
            _ => axes.push(axis),
        }
    }
    let reseeded = context.iter().any(|it| it.name == SEED);
    let mut figures = shared.clone();
    figures.retain(|it| is_comparable(it, new.columns(), reseeded));
    let mut outcomes = shared;
    outcomes.retain(|it| it.name == STATUS || it.name == VERDICT);

    let mut comparison = RunComparison {
        name: name.to_owned(),
        context,
        ..RunComparison::default()
    };
    let mut unmatched = BTreeMap::<_, VecDeque<_>>::new();
    for row in old.table.rows() {
        let alike = unmatched.entry(identity(row, &axes)).or_default();
        alike.push_back(row);
    }
    let mut timing_changes = Vec::new();
    for row in new.table.rows() {
        let cell = || Cell::new(row, &axes);
        let alike = unmatched.get_mut(&identity(row, &axes));
        let Some(before) = alike.and_then(VecDeque::pop_front) else {
            comparison.added.push(cell());
            continue;
        };
        comparison.matched += 1;
        let outcome = |it: &&Column| difference(it, Value::of(before, it), Value::of(row, it));
        // Between "agrees" and "inconclusive" is only a matter of how many probes there were.
        let matters =
            |it: &Difference| it.name == STATUS || it.old == DISAGREES || it.new == DISAGREES;
        let mut changed = ChangedCell {
            cell: cell(),
            outcomes: outcomes
                .iter()
                .filter_map(outcome)
                .filter(matters)
                .collect(),
            figures: Vec::new(),
        };
        for &column in &figures {
            let figure = ChangedFigure::new(column, before, row);
            timing_changes.extend(figure.change.filter(|_| column.role == Role::Timing));
            if figure.exceeds_noise(column.role) {
                changed.figures.push(figure);
            }
        }
        if !changed.outcomes.is_empty() || !changed.figures.is_empty() {
            comparison.changed.push(changed);
        }
    }
    let removed = unmatched.into_values().flatten();
    comparison.removed = removed.map(|row| Cell::new(row, &axes)).collect();
    comparison.timing = TimingSummary::of(timing_changes);
    comparison
}

fn identity<'a>(row: Row<'a>, axes: &[&Column]) -> Vec<Value<'a>> {
    axes.iter().map(|axis| Value::of(row, axis)).collect()
}

/// Whether the column is a figure of its own whose noise is known. A count without an interval is
/// exact, but only for one seed.
fn is_comparable(column: &Column, all: &[Column], reseeded: bool) -> bool {
    let is_own = is_measured(column)
        && !is_companion(column, all)
        && column.unit != Unit::MillionKeysPerSecond;
    is_own && (column.interval.is_some() || column.role == Role::Timing || !reseeded)
}

fn build_differences(old: &Run, new: &Run) -> Vec<Difference> {
    let [old, new] = [&old.manifest, &new.manifest];
    let facts = [
        ["version", &old.version, &new.version],
        ["compiler", &old.compiler, &new.compiler],
        ["cpu", &old.machine.cpu, &new.machine.cpu],
    ];
    let facts = facts.into_iter().map(|it| it.map(str::to_owned));
    let facts = facts.map(|[name, old, new]| Difference { name, old, new });
    facts.filter(|it| it.old != it.new).collect()
}

fn difference(column: &Column, old: Value, new: Value) -> Option<Difference> {
    let write = |value| Notation::of(column).write_setting(value);
    let (name, old, new) = (column.name.clone(), write(old), write(new));
    (!old.eq_ignore_ascii_case(&new)).then_some(Difference { name, old, new })
}

impl ChangedFigure {
    fn new(column: &Column, old: Row, new: Row) -> Self {
        let [old, new] = [old, new].map(|row| Reading::of(row, column));
        let values = old.value.zip(new.value);
        let change = values.map(|(old, new)| (new - old) / old.abs());
        Self {
            column: column.name.clone(),
            old,
            new,
            change: change.filter(|change| change.is_finite()),
            notation: Notation::of(column),
        }
    }

    fn exceeds_noise(&self, role: Role) -> bool {
        let span = |reading: Reading| {
            let high = reading.high.or(reading.value)?;
            Some((reading.low.or(reading.value).unwrap_or(0.0), high))
        };
        let (Some(old), Some(new)) = (span(self.old), span(self.new)) else {
            return false;
        };
        let floor = match role {
            Role::Timing => TIMING_NOISE,
            _ => ROUNDING,
        };
        let apart = old.1 < new.0 || new.1 < old.0;
        apart && self.change.is_none_or(|change| change.abs() > floor)
    }
}

impl TimingSummary {
    fn of(changes: Vec<f64>) -> Option<Self> {
        let sizes: Vec<_> = changes.iter().map(|change| change.abs()).collect();
        (!changes.is_empty()).then(|| Self {
            timings: changes.len(),
            median_change: Data::new(changes).median(),
            median_absolute_change: Data::new(sizes).median(),
        })
    }
}
