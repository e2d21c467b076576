//! From finished tasks to rows.

use std::collections::BTreeMap;

use super::journal::{Entry, Header, Status, Task};
use crate::timing::Spread;
use bloomlab_results::column::{Column, FALSE_NEGATIVES, Role, STATUS};
use bloomlab_results::figures::Figures;
use bloomlab_results::table::CsvTable;

/// The latest entry of each task.
#[derive(Default)]
pub struct Finished(BTreeMap<Task, Entry>);

pub struct Row {
    pub status: Status,
    pub figures: Figures,
}

impl Finished {
    pub fn add(&mut self, entry: Entry) {
        self.0.insert(entry.task, entry);
    }

    pub fn has(&self, task: Task) -> bool {
        self.0.contains_key(&task)
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.0.values()
    }

    fn of_cell(&self, cell: usize) -> impl DoubleEndedIterator<Item = &Entry> + Clone {
        let tasks = Task::count(cell)..Task::count(cell + 1);
        self.0.range(tasks).map(|(_, entry)| entry)
    }

    /// The first thing that went wrong in `cell`, if any did.
    pub fn status(&self, cell: usize) -> &Status {
        let mut statuses = self.of_cell(cell).map(|entry| &entry.status);
        statuses
            .find(|it| **it != Status::Ok)
            .unwrap_or(&Status::Ok)
    }

    pub fn rows(&self, header: &Header) -> Vec<Row> {
        let columns = &header.manifest.columns;
        let counted = (0..header.cells).filter(|&cell| self.has(Task::count(cell)));
        counted.map(|cell| self.row(cell, columns)).collect()
    }

    fn row(&self, cell: usize, columns: &[Column]) -> Row {
        let parts = self.of_cell(cell).map(|entry| &entry.figures);
        let samples =
            |name: &str| Vec::from_iter(parts.clone().filter_map(|it| it.get(name).number()));
        let mut figures = parts
            .clone()
            .rev()
            .cloned()
            .fold(Figures::new(), Figures::and);
        let is_timed = |it: &&Column| it.role == Role::Timing && it.interval.is_some();
        for Column { name, .. } in columns.iter().filter(is_timed) {
            if let Some(spread) = Spread::of(samples(name)) {
                figures = figures.with(name, spread.median);
                figures = figures.with_bounds(name, spread.low, spread.high);
            }
        }
        let lost = samples(FALSE_NEGATIVES).into_iter().reduce(|a, b| a + b);
        let status = self.status(cell).clone();
        let text = match &status {
            Status::Ok => "ok",
            Status::Skipped(reason) | Status::Faulty(reason) => reason,
        };
        let figures = figures.with(FALSE_NEGATIVES, lost.map(|lost| lost as u64));
        let figures = figures.with(STATUS, text);
        Row { status, figures }
    }
}

pub fn table(rows: &[Row], columns: &[Column]) -> CsvTable {
    let mut table = CsvTable::new(columns.iter().map(|column| &column.name));
    for row in rows {
        table.push(
            columns
                .iter()
                .map(|it| row.figures.get(&it.name).to_string()),
        );
    }
    table
}
