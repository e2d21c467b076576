//! A run's folder, read back: its manifest and its rows.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use bloomlab_results::column::{Column, Role, STATUS, Scale};
use bloomlab_results::folders::{has_results, places_for_runs};
use bloomlab_results::manifest::{Manifest, RESULTS_FILE};
use bloomlab_results::quantity::{Count, Ratio};
use bloomlab_results::table::{CsvTable, Row};
use itertools::Itertools;
use ordered_float::OrderedFloat;

pub struct Run {
    pub folder: PathBuf,
    pub manifest: Manifest,
    pub table: CsvTable,
}

impl Run {
    pub fn read(folder: &Path) -> Result<Self> {
        let manifest = Manifest::read(folder)?;
        let path = folder.join(RESULTS_FILE);
        let table = CsvTable::of_run(folder)?;
        check(&table, &manifest.columns).with_context(|| format!("in {}", path.display()))?;
        Ok(Self {
            folder: folder.to_owned(),
            manifest,
            table,
        })
    }

    pub fn columns(&self) -> &[Column] {
        &self.manifest.columns
    }

    /// The columns of the settings that were swept.
    pub fn axes(&self) -> impl DoubleEndedIterator<Item = &Column> {
        self.columns().iter().filter(|it| it.role == Role::Axis)
    }

    /// Whether these are the rows that a failed run left beside the last good results.
    pub fn has_failed(&self) -> bool {
        let is_namesake = self.folder.ends_with(&self.manifest.name);
        !is_namesake && self.folder.extension().is_some_and(|it| it == "failed")
    }

    /// The value of `column`, if every row has the same.
    pub fn sole_value(&self, column: &Column) -> Option<Value<'_>> {
        let mut values = self.table.rows().map(|row| Value::of(row, column));
        values.all_equal_value().ok()
    }
}

/// Refuses a table that would otherwise be drawn with points silently missing.
fn check(table: &CsvTable, columns: &[Column]) -> Result<()> {
    for column in columns {
        let name = &column.name;
        ensure!(
            table.header().contains(name),
            "the column {name:?} is missing; restore it, or run the experiment again"
        );
        if name == STATUS
            && let Some(index) = table.rows().position(|row| row.text(STATUS).is_empty())
        {
            bail!(
                "row {} has no status, so no run wrote it; remove any totals or notes",
                index + 1
            );
        }
        if column.scale == Scale::Category {
            continue;
        }
        for (index, row) in table.rows().enumerate() {
            if let Value::Text(text) = Value::of(row, column) {
                bail!(
                    "row {}: {name} is {text:?}, which is not a number; \
                     save numbers as 0.01 or 1e-2, with a decimal point",
                    index + 1
                );
            }
        }
    }
    Ok(())
}

/// Whether the column holds numbers that the run found out.
pub fn is_measured(column: &Column) -> bool {
    matches!(column.role, Role::Figure | Role::Timing) && column.scale != Scale::Category
}

/// The folders of the runs in `root`, which may itself be one, shallowest first.
pub fn find_runs(root: &Path) -> Result<Vec<PathBuf>> {
    let mut runs = places_for_runs(root)?;
    runs.retain(|folder| has_results(folder));
    ensure!(
        !runs.is_empty(),
        "{0} holds no results; make some with `bloomlab run SPEC.toml --out {0}`",
        root.display()
    );
    Ok(runs)
}

/// A run's name within `root`, with `/` between folders on every system.
pub fn relative_name(root: &Path, folder: &Path) -> String {
    let parts = folder.strip_prefix(root).unwrap_or(folder).iter();
    parts.map(|part| part.to_string_lossy()).join("/")
}

/// A cell by its meaning, so that `1E+07` from a spreadsheet equals `10000000`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value<'a> {
    Empty,
    Number(OrderedFloat<f64>),
    Text(&'a str),
}

impl<'a> Value<'a> {
    pub fn of(row: Row<'a>, column: &Column) -> Self {
        let text = row.text(&column.name);
        match Self::parse(text) {
            // A name such as "1b" is not a billion.
            Self::Number(_) if column.scale == Scale::Category && text.parse::<f64>().is_err() => {
                Self::Text(text)
            }
            value => value,
        }
    }

    pub fn parse(text: &'a str) -> Self {
        // R writes a missing value as NA.
        if text.is_empty() || text == "NA" {
            return Self::Empty;
        }
        // A spreadsheet saves these in capitals.
        let is_text = |word: &&str| word.eq_ignore_ascii_case(text);
        if let Some(word) = ["true", "false"].into_iter().find(is_text) {
            return Self::Text(word);
        }
        let typed = || {
            let count = text.parse().map(|Count(count)| count as f64);
            count.or_else(|_| text.parse().map(|Ratio(ratio)| ratio))
        };
        match text.parse::<f64>().or_else(|_| typed()) {
            Ok(number) if number.is_finite() => Self::Number(OrderedFloat(number)),
            Ok(_) => Self::Empty,
            Err(_) => Self::Text(text),
        }
    }

    pub fn number(self) -> Option<f64> {
        match self {
            Self::Number(OrderedFloat(number)) => Some(number),
            _ => None,
        }
    }
}

/// A figure with its interval. One too small to be seen has only its upper bound.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
pub struct Reading {
    pub value: Option<f64>,
    pub low: Option<f64>,
    pub high: Option<f64>,
}

impl Reading {
    pub fn of(row: Row, column: &Column) -> Self {
        let interval = column.interval.as_ref();
        Self {
            value: number(row, &column.name),
            low: interval.and_then(|interval| number(row, &interval.low)),
            high: interval.and_then(|interval| number(row, &interval.high)),
        }
    }

    pub fn exactly(value: f64) -> Self {
        let (value, low, high) = (Some(value), None, None);
        Self { value, low, high }
    }

    /// Whether it says anything at all.
    pub fn is_known(self) -> bool {
        self.value.or(self.high).is_some()
    }

    pub fn numbers(self) -> impl Iterator<Item = f64> {
        [self.value, self.low, self.high].into_iter().flatten()
    }
}

pub fn number(row: Row, column: &str) -> Option<f64> {
    Value::parse(row.text(column)).number()
}

/// Whether `column` only bounds or predicts another of `columns`.
pub fn is_companion(column: &Column, columns: &[Column]) -> bool {
    columns.iter().any(|other| {
        let bounds = other.interval.iter().flat_map(|it| [&it.low, &it.high]);
        bounds.chain(&other.model).any(|name| *name == column.name)
    })
}
