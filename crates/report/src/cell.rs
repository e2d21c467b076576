//! A row named by its settings, for a list of rows that need attention.

use std::fmt;

use bloomlab_results::column::{Column, OPTIONS};
use bloomlab_results::table::Row;
use itertools::Itertools;
use serde::{Serialize, Serializer};

use crate::notation::Notation;
use crate::run::Value;

/// The settings that tell one row from the others. As JSON, an object of the cells as in the CSV.
#[derive(Debug)]
pub struct Cell(Vec<Setting>);

#[derive(Debug)]
struct Setting {
    axis: String,
    in_csv: String,
    written: String,
}

impl Cell {
    pub(crate) fn new(row: Row, axes: &[&Column]) -> Self {
        let settings = axes.iter().map(|axis| Setting {
            axis: axis.name.clone(),
            in_csv: row.text(&axis.name).to_owned(),
            written: Notation::of(axis).write_setting(Value::of(row, axis)),
        });
        Self(settings.filter(|it| !it.written.is_empty()).collect())
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let options = self.0.iter().find(|it| it.axis == OPTIONS);
        let options = options.map_or("", |it| &it.written).split(' ');
        // A swept option has a column of its own, which would say it again.
        let is_option = |axis| options.clone().any(|it| it.split('=').next() == Some(axis));
        let settings = self.0.iter().filter(|it| !is_option(&*it.axis));
        let mut settings = settings.map(|it| match &*it.axis {
            OPTIONS => it.written.clone(),
            axis => format!("{axis} = {}", it.written),
        });
        match &*settings.join(", ") {
            "" => formatter.write_str("the only cell"),
            settings => formatter.write_str(settings),
        }
    }
}

impl Serialize for Cell {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|it| (&it.axis, &it.in_csv)))
    }
}
