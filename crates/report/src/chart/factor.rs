//! A column seen as a few distinct values, by which rows are grouped.

use std::collections::HashMap;

use bloomlab_results::column::{Column, OPTIONS};
use bloomlab_results::table::Row;
use itertools::Itertools;

use crate::notation::Notation;
use crate::run::Value;

/// A position among a factor's values. `None` where the row lacks the axis, as cuckoo lacks k.
pub type Level = Option<usize>;

#[derive(Clone)]
pub struct Factor<'a> {
    pub column: &'a Column,
    /// Numbers in ascending order, then names in the order of the rows, which is the spec's.
    pub levels: Vec<Value<'a>>,
    of_row: Vec<Level>,
}

impl<'a> Factor<'a> {
    pub fn new(column: &'a Column, rows: &[Row<'a>]) -> Self {
        let values = rows.iter().map(|&row| match Value::of(row, column) {
            // No options is one choice of options, and does not stand for all the others.
            Value::Empty if column.name == OPTIONS => Value::Text(""),
            value => value,
        });
        let values: Vec<_> = values.collect();
        let present = values.iter().copied().filter(|&it| it != Value::Empty);
        let mut levels = present.unique().collect_vec();
        levels.sort_by_key(|&value| match value {
            Value::Text(_) => Value::Text(""),
            number => number,
        });
        let positions: HashMap<_, _> = levels.iter().zip(0..).collect();
        let of_row = values.iter().map(|it| positions.get(it).copied()).collect();
        Self {
            column,
            levels,
            of_row,
        }
    }

    pub fn is(&self, name: &str) -> bool {
        self.column.name == name
    }

    pub fn level(&self, row: usize) -> Level {
        self.of_row[row]
    }

    pub fn varies(&self) -> bool {
        !self.of_row.iter().all_equal()
    }

    pub fn is_numeric(&self) -> bool {
        self.levels.iter().all(|level| level.number().is_some())
    }

    /// "10M"
    pub fn value(&self, level: Level) -> String {
        let value = level.map_or(Value::Empty, |level| self.levels[level]);
        Notation::of(self.column).write_setting(value)
    }

    /// "n = 10M"
    pub fn setting(&self, level: Level) -> String {
        match self.value(level) {
            value if value.is_empty() || self.is(OPTIONS) => value,
            value => format!("{} = {value}", self.column.name),
        }
    }

    /// A name speaks for itself, and a number or a yes needs its column's.
    pub fn label(&self, level: Level) -> String {
        match level.map(|level| self.levels[level]) {
            Some(Value::Text(name)) if name.parse::<bool>().is_err() => name.to_owned(),
            _ => self.setting(level),
        }
    }
}

/// The levels of one row.
pub fn key<'a>(factors: impl IntoIterator<Item = &'a Factor<'a>>, row: usize) -> Vec<Level> {
    factors.into_iter().map(|it| it.level(row)).collect()
}

/// The parts that say something, as one phrase.
pub fn phrase(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().filter(|it| !it.is_empty()).join(", ")
}
