//! Takes keys from one column of a table: by its name in a header, or by its position.
//!
//! Tables are read through [`lines`], so they share its line endings, limits and line numbers.

use std::io::Read;
use std::num::NonZeroUsize;

use anyhow::{Context, Result, anyhow, bail, ensure};
use csv::ByteRecord;

use super::file::Records;
use super::header::{HeaderSearch, is_named};
use super::parse::excerpt;
use super::rows::{HeldLines, RowReader, SplitRow};
use super::screen::refuse_comments;
use super::{Delimiter, KeyFile, lines};

/// A header is looked for in this many lines, so that a misspelt name fails at once.
const HEADER_SEARCH_LINES: usize = 100;

/// Reads the column that the header names `key_column`.
pub(super) fn read_column(
    file: &KeyFile,
    text: impl Read,
    key_column: &str,
    time_column: Option<&str>,
    mut emit: impl FnMut(&Records) -> Result<()>,
) -> Result<()> {
    let delimiters = match file.delimiter {
        Some(given) => vec![given],
        None => Vec::from_iter(file.usual_delimiter().into_iter().chain(Delimiter::COMMON)),
    };
    let mut search = HeaderSearch::new(key_column, delimiters);
    let mut opening = HeldLines::default();
    let mut column = ColumnReader {
        file,
        key_column,
        time_column,
        header_line: 0,
        header: None,
        cells: TakenCells::default(),
    };
    // The header's line tells the delimiter, but the header may start on an earlier one.
    let start = |search: &HeaderSearch, opening: &HeldLines, column: &mut ColumnReader| {
        let found = search
            .found
            .ok_or_else(|| no_header(file, key_column, opening))?;
        column.header_line = opening.numbers[found.offset];
        let mut rows = RowReader::new(file, found.delimiter);
        for (line, number) in opening.iter() {
            rows.feed(line, number, &mut |row| column.take(row))?;
        }
        anyhow::Ok(rows)
    };

    let mut rows: Option<RowReader> = None;
    lines::read(file, text, |lines| {
        for (line, number) in lines.numbered() {
            if let Some(rows) = &mut rows {
                rows.feed(line, number, &mut |row| column.take(row))?;
                continue;
            }
            let index = opening.numbers.len();
            opening.push(line, number);
            if search.settled_by(line, index) || index + 1 == HEADER_SEARCH_LINES {
                rows = Some(start(&search, &opening, &mut column)?);
            }
        }
        column.cells.flush(&mut emit)
    })?;
    if opening.numbers.is_empty() {
        return Ok(());
    }
    let mut rows = rows.map_or_else(|| start(&search, &opening, &mut column), Ok)?;
    rows.finish(&mut |row| column.take(row))?;
    ensure!(
        column.header.is_some(),
        no_header(file, key_column, &opening)
    );
    column.cells.flush(&mut emit)
}

fn no_header(file: &KeyFile, column: &str, opening: &HeldLines) -> anyhow::Error {
    let width = |line: &[u8]| {
        Delimiter::COMMON
            .map(|it| it.cells(line).len())
            .into_iter()
            .max()
    };
    let mut lines = opening.iter();
    let first_row = lines.find(|(line, _)| width(line) > Some(1) && !line.starts_with(b"sep="));
    let (line, number) = first_row.or(opening.iter().next()).unwrap_or_default();
    let flag = if str::from_utf8(line).is_ok() {
        "--delimiter"
    } else {
        "--encoding"
    };
    anyhow!(
        "{}: no column {column:?} in {}, or in the lines near it; check the name and {flag}, or \
         give --field N if there is no header",
        file.at_line(number),
        excerpt(line)
    )
}

/// Reads one field of each row. With no delimiter, white space separates the fields.
pub(super) fn read_field(
    file: &KeyFile,
    text: impl Read,
    field: NonZeroUsize,
    mut emit: impl FnMut(&Records) -> Result<()>,
) -> Result<()> {
    let delimiter = file.field_delimiter();
    let mut rows = delimiter.map(|delimiter| RowReader::new(file, delimiter));
    let mut cells = TakenCells::default();
    let take = |cells: &mut TakenCells, key: Option<&[u8]>, line| {
        let key = key.with_context(|| {
            let split_at = delimiter.map_or("white space".to_owned(), |it| it.to_string());
            let place = file.at_line(line);
            format!("{place}: no field {field} when split at {split_at}; check --delimiter")
        })?;
        cells.push_key(file, key, line).map(drop)
    };
    let index = field.get() - 1;
    lines::read(file, text, |lines| {
        if !file.raw {
            refuse_comments(file, lines)?;
        }
        for (line, number) in lines.numbered() {
            let mut words = line
                .split(u8::is_ascii_whitespace)
                .filter(|it| !it.is_empty());
            match &mut rows {
                None => take(&mut cells, words.nth(index), number)?,
                Some(rows) => rows.feed(line, number, &mut |row| {
                    take(&mut cells, row.cells.get(index), row.first_line)
                })?,
            }
        }
        cells.flush(&mut emit)
    })?;
    if let Some(rows) = &mut rows {
        rows.finish(&mut |row| take(&mut cells, row.cells.get(index), row.first_line))?;
    }
    cells.flush(&mut emit)
}

/// The cells taken from the rows since the last batch.
#[derive(Default)]
struct TakenCells {
    keys: ByteRecord,
    times: ByteRecord,
    line_numbers: Vec<u64>,
}

impl TakenCells {
    /// Whether `key` was taken, which an empty cell is not.
    fn push_key(&mut self, file: &KeyFile, key: &[u8], line: u64) -> Result<bool> {
        if file.is_blank(key) {
            return Ok(false);
        }
        ensure!(
            !key.contains(&b'\n'),
            "{}: the key {} spans lines; remove the line break, or close the quote",
            file.at_line(line),
            excerpt(key)
        );
        self.keys.push_field(key);
        self.line_numbers.push(line);
        Ok(true)
    }

    fn flush(&mut self, emit: &mut impl FnMut(&Records) -> Result<()>) -> Result<()> {
        emit(&Records {
            texts: self.keys.iter().collect(),
            span: self.keys.as_slice(),
            line_numbers: std::mem::take(&mut self.line_numbers),
            times: self.times.iter().collect(),
        })?;
        self.keys.clear();
        self.times.clear();
        Ok(())
    }
}

/// Passes over the rows above the header, and takes cells from those below it.
struct ColumnReader<'a> {
    file: &'a KeyFile,
    key_column: &'a str,
    time_column: Option<&'a str>,
    header_line: u64,
    header: Option<TableHeader>,
    cells: TakenCells,
}

impl ColumnReader<'_> {
    fn take(&mut self, row: &SplitRow) -> Result<()> {
        let at_line = || self.file.at_line(row.first_line);
        let Some(header) = &self.header else {
            let has_column = row.cells.iter().any(|it| is_named(it, self.key_column));
            if has_column && row.last_line >= self.header_line {
                let header = TableHeader::new(&row.cells, self.key_column, self.time_column);
                self.header = Some(header.with_context(at_line)?);
            }
            return Ok(());
        };
        // Tables joined with `cat` repeat their header.
        let repeats_header = row.cells.as_slice() == header.names.as_slice() && row.cells.len() > 1;
        if repeats_header || row.cells.as_slice().trim_ascii().is_empty() {
            return Ok(());
        }
        let key = header.key_of(&row.cells).with_context(at_line)?;
        if self.cells.push_key(self.file, key, row.first_line)?
            && let Some(index) = header.time_index
        {
            self.cells
                .times
                .push_field(row.cells.get(index).unwrap_or_default());
        }
        Ok(())
    }
}

struct TableHeader {
    names: ByteRecord,
    /// The columns up to the last that has a name.
    named_columns: usize,
    key_index: usize,
    time_index: Option<usize>,
    /// `id, name` pads its cells as it pads its header.
    padded: bool,
}

impl TableHeader {
    fn new(names: &ByteRecord, key_column: &str, time_column: Option<&str>) -> Result<Self> {
        let find = |wanted: &str| {
            let mut found = Vec::from_iter(0..names.len());
            found.retain(|&index| is_named(&names[index], wanted));
            if found.len() > 1 && names.iter().any(|name| name == wanted.as_bytes()) {
                found.retain(|&index| &names[index] == wanted.as_bytes());
            }
            let all = excerpt(&Vec::from_iter(names).join(&b','));
            match found[..] {
                [index] => Ok(index),
                [] => bail!("no column {wanted:?} in the header {all}"),
                _ => bail!("several columns are named {wanted:?} in {all}; rename one"),
            }
        };
        let later_names = || names.iter().skip(1);
        Ok(Self {
            names: names.clone(),
            named_columns: filled_width(names),
            key_index: find(key_column)?,
            time_index: time_column.map(find).transpose()?,
            padded: later_names().any(|name| name.starts_with(b" "))
                && later_names().all(|name| name.trim_ascii() != name),
        })
    }

    fn key_of<'a>(&self, cells: &'a ByteRecord) -> Result<&'a [u8]> {
        // A missing or stray delimiter shifts the columns, and would give the wrong cell as the key.
        ensure!(
            (self.named_columns..=self.names.len()).contains(&cells.len())
                || (cells.len() > self.names.len() && filled_width(cells) <= self.names.len()),
            "the row has {} cells but the header has {}; quote any cell that holds the delimiter, \
             remove notes and totals, or skip comments with --comments",
            cells.len(),
            self.names.len()
        );
        let key = cells.get(self.key_index).unwrap_or_default();
        Ok(if self.padded { key.trim_ascii() } else { key })
    }
}

/// The cells up to the last that is not blank.
fn filled_width(cells: &ByteRecord) -> usize {
    let last = cells.iter().rposition(|it| !it.trim_ascii().is_empty());
    last.map_or(0, |index| index + 1)
}
