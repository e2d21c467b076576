//! `results.csv` as a table of named cells.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use encoding_rs_io::DecodeReaderBytes;

use bloomlab_keys::find_header;
use bloomlab_output::write_atomically;

use crate::column::{Column, Scale};
use crate::decimal_mark::to_decimal_points;
use crate::manifest::{Manifest, RESULTS_FILE};

/// A header and rows of text. An empty cell is a figure that does not apply or was not measured.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CsvTable {
    header: Vec<String>,
    rows: Vec<Vec<String>>,
}

/// One row of a [`CsvTable`].
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    header: &'a [String],
    cells: &'a [String],
}

impl CsvTable {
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

    /// Reads the rows of the run in `folder`, as the run wrote them or a spreadsheet saved them.
    pub fn of_run(folder: &Path) -> Result<Self> {
        let (columns, path) = (Manifest::read(folder)?.columns, folder.join(RESULTS_FILE));
        let read = || {
            let mut bytes = Vec::new();
            DecodeReaderBytes::new(File::open(&path)?).read_to_end(&mut bytes)?;
            Self::parse(
                str::from_utf8(&bytes).context("save it as UTF-8")?,
                &columns,
            )
        };
        read().with_context(|| format!("cannot read {}", path.display()))
    }

    fn parse(text: &str, columns: &[Column]) -> Result<Self> {
        let first = columns.first().map_or("", |column| &column.name);
        let start = find_header(text, first)
            .with_context(|| format!("no line names the column {first:?}; restore the header"))?;
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(start.delimiter.byte())
            .flexible(true)
            .trim(csv::Trim::All)
            .from_reader(&text.as_bytes()[start.offset..]);
        let named = |cell: &str| columns.iter().find(|it| it.name.eq_ignore_ascii_case(cell));
        let header = reader.headers()?.iter();
        let mut table = Self::new(header.map(|cell| named(cell).map_or(cell, |it| &it.name)));
        // A spreadsheet may pad any line with empty cells.
        while table.header.pop_if(|name| name.is_empty()).is_some() {}
        let width = table.header.len();
        for record in reader.records() {
            let record = record?;
            if record.iter().all(str::is_empty) {
                continue;
            }
            ensure!(
                record.len() >= width && record.iter().skip(width).all(str::is_empty),
                "row {} has {} cells, and the header has {width}",
                table.rows.len() + 1,
                record.len()
            );
            table.push(record.iter().take(width).map(unguard));
        }
        let is_numeric = |name: &String| named(name).is_some_and(|it| it.scale != Scale::Category);
        let numeric = Vec::from_iter(table.header.iter().map(is_numeric));
        let cells = table
            .rows
            .iter_mut()
            .flat_map(|row| row.iter_mut().zip(&numeric));
        to_decimal_points(cells.filter_map(|(cell, is_numeric)| is_numeric.then_some(cell)))?;
        Ok(table)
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
        let mut table = CsvTable::new(["keys", "saving"]);
        table.push(["=1+1", "-0.5"]);
        table.push(["@SUM(A1),\"x\"", ""]);
        table.push(["'quoted", "-inf"]);
        table.write(&path).unwrap();

        let text = std::fs::read_to_string(&path).unwrap();
        assert_eq!(
            text,
            "keys,saving\n'=1+1,-0.5\n\"'@SUM(A1),\"\"x\"\"\",\n''quoted,'-inf\n"
        );
        assert_eq!(parse(&text).unwrap(), table);
    }

    fn parse(text: &str) -> Result<CsvTable> {
        let keys = Column::axis("keys", "", Scale::Category);
        CsvTable::parse(text, &[keys, Column::figure("saving", "", Scale::Log)])
    }

    #[test]
    fn a_file_saved_by_a_spreadsheet_reads_the_same() {
        let clean = parse("keys,saving\n\"1,5\",0.25\nb,1234\nc,9.585\n").unwrap();
        for text in [
            "keys;saving\r\n1,5;0,25\r\n;\r\nb;1.234\r\nc;9,585",
            "keys\tsaving\n1,5\t0.25\n   \nb\t1,234\nc\t9.585\n",
            "sep=;\nMarch\n\nKeys;Saving;;\n1,5;0,25;;\nb;1234\nc;9,585;\n",
        ] {
            assert_eq!(parse(text).unwrap(), clean, "{text}");
        }
    }

    #[test]
    fn a_file_with_two_readings_is_refused() {
        for (text, cause) in [
            ("keys;saving\na;9,585\n", "\"9,585\" could hold"),
            ("keys;saving\na;0,5\nb;0.5\n", "\"0,5\" has a decimal comma"),
            ("keys,saving\na,0,5\n", "row 1 has 3 cells"),
            ("keys,saving\na,1\nb", "row 2 has 1 cells"),
            ("a,1\n", "restore the header"),
        ] {
            let error = parse(text).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
