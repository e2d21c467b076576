//! `results.csv` as a table of named cells.

use std::borrow::Cow;
use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use encoding_rs_io::DecodeReaderBytes;

use bloomlab_output::write_atomically;

/// A header and rows of text. An empty cell is a figure that does not apply or was not measured.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    header: Vec<String>,
    rows: Vec<Vec<String>>,
}

/// One row of a [`Table`].
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    header: &'a [String],
    cells: &'a [String],
}

impl Table {
    /// A table with no rows yet.
    pub fn new(header: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            header: header.into_iter().map(Into::into).collect(),
            rows: Vec::new(),
        }
    }

    /// Adds a row.
    ///
    /// # Panics
    /// Unless it has one cell for each column.
    pub fn push(&mut self, cells: impl IntoIterator<Item = impl Into<String>>) {
        let cells: Vec<String> = cells.into_iter().map(Into::into).collect();
        assert_eq!(cells.len(), self.header.len(), "one cell for each column");
        self.rows.push(cells);
    }

    pub fn header(&self) -> &[String] {
        &self.header
    }

    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> + Clone {
        self.rows.iter().map(|cells| Row {
            header: &self.header,
            cells,
        })
    }

    /// Reads a CSV file, leaving out blank rows.
    pub fn read(path: &Path) -> Result<Self> {
        let read = || {
            let text = DecodeReaderBytes::new(File::open(path)?);
            let mut reader = csv::ReaderBuilder::new()
                .trim(csv::Trim::All)
                .from_reader(text);
            let mut table = Self::new(reader.headers()?);
            ensure!(
                table.header.len() > 1,
                "its first line should name the columns, separated by commas"
            );
            for record in reader.records() {
                let record = record?;
                if record.iter().any(|cell| !cell.is_empty()) {
                    table.push(record.iter().map(unguard));
                }
            }
            Ok(table)
        };
        read().with_context(|| format!("cannot read {}", path.display()))
    }

    /// Writes a CSV file, all or nothing.
    pub fn write(&self, path: &Path) -> Result<()> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        for cells in std::iter::once(&self.header).chain(&self.rows) {
            writer.write_record(cells.iter().map(|cell| guard(cell).into_owned()))?;
        }
        write_atomically(path, &writer.into_inner()?)
    }
}

impl<'a> Row<'a> {
    /// The cell under `column`, or "" if there is no such column.
    pub fn text(&self, column: &str) -> &'a str {
        let index = self.header.iter().position(|name| name == column);
        index.map_or("", |index| &self.cells[index])
    }

    /// The cell under `column`, if it holds a finite number.
    pub fn number(&self, column: &str) -> Option<f64> {
        finite_number(self.text(column))
    }

    /// Every cell, in the order of the header.
    pub fn cells(&self) -> &'a [String] {
        self.cells
    }
}

fn finite_number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
fn guard(cell: &str) -> Cow<'_, str> {
    let risky = cell.trim_start().starts_with(['=', '+', '-', '@', '\'']);
    if risky && finite_number(cell).is_none() {
        format!("'{cell}").into()
    } else {
        cell.into()
    }
}

fn unguard(cell: &str) -> &str {
    cell.strip_prefix('\'').unwrap_or(cell)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_are_written_as_text_and_read_back_unchanged() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("results.csv");
        let mut table = Table::new(["keys", "saving"]);
        table.push(["=1+1", "-0.5"]);
        table.push(["@SUM(A1),\"x\"", ""]);
        table.push(["'quoted", "-inf"]);
        table.write(&path).unwrap();

        assert_eq!(
            std::fs::read_to_string(&path).unwrap(),
            "keys,saving\n'=1+1,-0.5\n\"'@SUM(A1),\"\"x\"\"\",\n''quoted,'-inf\n"
        );
        assert_eq!(Table::read(&path).unwrap(), table);
    }

    #[test]
    fn a_file_saved_by_a_spreadsheet_reads_the_same() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("results.csv");
        std::fs::write(&path, "\u{feff}n,fpr\r\n10,1E-03\r\n,\r\n").unwrap();
        let table = Table::read(&path).unwrap();
        let rates: Vec<_> = table.rows().map(|row| row.number("fpr")).collect();
        assert_eq!(rates, [Some(0.001)]);
        assert_eq!(table.header(), ["n", "fpr"]);
    }
}
