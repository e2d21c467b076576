//! Takes keys from one column of a table with a header.
//!
//! The CSV parser is fed from [`lines`], so tables share its line endings, limits and line
//! numbers. The csv crate's own reader lets an unclosed quote silently swallow the rest of a file.

use std::io::Read;

use anyhow::{Context, Result, bail, ensure};
use csv::ByteRecord;
use csv_core::ReadRecordResult;

use super::file::Records;
use super::parse::{self, excerpt};
use super::{Delimiter, KeyFile, MAX_LINE_BYTES, lines};

/// Which columns of a table to read.
#[derive(Clone, Copy)]
pub(super) struct Selection<'a> {
    pub delimiter: Delimiter,
    pub key_column: &'a str,
    pub time_column: Option<&'a str>,
}

pub(super) fn read(
    file: &KeyFile,
    text: impl Read,
    selection: Selection,
    mut emit: impl FnMut(&Records) -> Result<()>,
) -> Result<()> {
    let mut row = RowParser::new(selection.delimiter);
    let mut header = None;
    let mut keys = ByteRecord::new();
    lines::read(file, text, |lines| {
        keys.clear();
        let mut records = Records::default();
        for (line, &number) in lines.texts.iter().zip(&lines.line_numbers) {
            let place = row.place_of(number);
            let at_line = || file.at_line(place);
            if !row.feed(line, number).with_context(at_line)? || row.is_blank_from(0) {
                continue;
            }
            let Some(header) = &header else {
                header = Some(Header::new(&row, line, selection).with_context(at_line)?);
                continue;
            };
            let key = header.key_of(&row).with_context(at_line)?;
            if file.is_blank(key) {
                continue;
            }
            keys.push_field(key);
            records.line_numbers.push(place);
            if let Some(index) = header.time_index {
                records
                    .times
                    .push(parse::time(row.cell(index)).with_context(at_line)?);
            }
        }
        records.texts.extend(&keys);
        emit(&records)
    })?;
    match row.open_since {
        Some(line) => bail!("{}: {UNCLOSED_QUOTE}", file.at_line(line)),
        None => Ok(()),
    }
}

const UNCLOSED_QUOTE: &str =
    "a quote is opened and not closed; close it, or quote the whole cell and double the quote";

struct Header {
    columns: usize,
    /// The columns up to the last that has a name.
    named_columns: usize,
    key_index: usize,
    time_index: Option<usize>,
    /// `id, name` pads its cells as it pads its header. Elsewhere a space belongs to the key.
    padded: bool,
}

impl Header {
    fn new(row: &RowParser, line: &[u8], selection: Selection) -> Result<Self> {
        let names = (0..row.cells).map(|index| String::from_utf8_lossy(row.cell(index)));
        let names: Vec<_> = names.collect();
        let find = |wanted: &str| {
            let fold = |name: &str| name.trim().to_lowercase();
            let mut found = Vec::from_iter(0..names.len());
            found.retain(|&index| fold(&names[index]) == fold(wanted));
            if found.len() > 1 && names.iter().any(|name| name == wanted) {
                found.retain(|&index| names[index] == wanted);
            }
            match found[..] {
                [index] => Ok(index),
                [] => bail!(
                    "no column {wanted:?} in the header {}, split at {:?}; check the name and \
                     --delimiter, and remove any title above the header",
                    excerpt(line),
                    char::from(selection.delimiter.byte())
                ),
                _ => bail!(
                    "several columns are named {wanted:?} in {}; rename one",
                    excerpt(line)
                ),
            }
        };
        let last_named = names.iter().rposition(|name| !name.trim().is_empty());
        Ok(Self {
            columns: names.len(),
            named_columns: last_named.map_or(0, |index| index + 1),
            key_index: find(selection.key_column)?,
            time_index: selection.time_column.map(find).transpose()?,
            padded: names[1..].iter().any(|name| name.starts_with(' '))
                && names[1..].iter().all(|name| name.trim_ascii() != name),
        })
    }

    fn key_of<'a>(&self, row: &'a RowParser) -> Result<&'a [u8]> {
        // A missing or stray delimiter shifts the columns, and would give the wrong cell as the key.
        ensure!(
            row.cells >= self.named_columns && row.is_blank_from(self.columns),
            "the row has {} cells but the header has {}; quote any cell that holds the delimiter, \
             and remove notes and totals",
            row.cells,
            self.columns
        );
        let key = row.cell(self.key_index);
        ensure!(
            !key.contains(&b'\n'),
            "the key {} spans lines; remove the line break, or close the quote",
            excerpt(key)
        );
        if !self.padded {
            return Ok(key);
        }
        // After a space the parser takes a quote as text, which may or may not be what was meant.
        ensure!(
            !(key.starts_with(b" ") && key.trim_ascii().starts_with(b"\"")),
            "the cell {} has a space before its opening quote; remove the space",
            excerpt(key)
        );
        Ok(key.trim_ascii())
    }
}

/// Gathers lines into a row. A row spans lines when a quoted cell does.
struct RowParser {
    csv: csv_core::Reader,
    bytes: Vec<u8>,
    byte_count: usize,
    ends: Vec<usize>,
    cells: usize,
    /// The line on which an unfinished row began.
    open_since: Option<u64>,
}

impl RowParser {
    fn new(delimiter: Delimiter) -> Self {
        Self {
            csv: csv_core::ReaderBuilder::new()
                .delimiter(delimiter.byte())
                .build(),
            bytes: vec![0; 1024],
            byte_count: 0,
            ends: vec![0; 32],
            cells: 0,
            open_since: None,
        }
    }

    /// The first line of the row that line `number` belongs to.
    fn place_of(&self, number: u64) -> u64 {
        self.open_since.unwrap_or(number)
    }

    /// Whether `line` completes a row.
    fn feed(&mut self, line: &[u8], number: u64) -> Result<bool> {
        if self.open_since.is_none() {
            (self.byte_count, self.cells) = (0, 0);
        }
        ensure!(
            self.byte_count + self.cells <= MAX_LINE_BYTES,
            UNCLOSED_QUOTE
        );
        self.consume(line);
        let complete = self.consume(b"\n");
        self.open_since = (!complete).then(|| self.place_of(number));
        Ok(complete)
    }

    fn consume(&mut self, mut input: &[u8]) -> bool {
        // Empty input would tell the parser that the file has ended.
        while !input.is_empty() {
            let (bytes, ends) = (
                &mut self.bytes[self.byte_count..],
                &mut self.ends[self.cells..],
            );
            let (outcome, read, written, ended) = self.csv.read_record(input, bytes, ends);
            input = &input[read..];
            self.byte_count += written;
            self.cells += ended;
            match outcome {
                ReadRecordResult::OutputFull => self.bytes.resize(self.bytes.len() * 2, 0),
                ReadRecordResult::OutputEndsFull => self.ends.resize(self.ends.len() * 2, 0),
                ReadRecordResult::InputEmpty => {}
                ReadRecordResult::Record | ReadRecordResult::End => return true,
            }
        }
        false
    }

    /// Empty past the end of the row.
    fn cell(&self, index: usize) -> &[u8] {
        if index >= self.cells {
            return &[];
        }
        &self.bytes[super::buffer::span(&self.ends, index)]
    }

    fn is_blank_from(&self, first: usize) -> bool {
        (first..self.cells).all(|index| self.cell(index).trim_ascii().is_empty())
    }
}
