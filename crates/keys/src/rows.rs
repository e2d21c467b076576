//! Gathers a table's lines into rows. A row spans lines when a quoted cell does.
//!
//! A quote that is open at the end of a line may start such a cell, or be a stray one. The lines
//! after it are held until the next quote shows which, and are read again as rows if it was stray.

use anyhow::{Result, bail};
use csv::ByteRecord;
use memchr::memchr_iter;

use super::cells::{Closing, push_unescaped};
use super::{Delimiter, KeyFile, MAX_LINE_BYTES};

#[derive(Default)]
pub(super) struct SplitRow {
    pub cells: ByteRecord,
    pub first_line: u64,
    pub last_line: u64,
}

/// Lines kept for later, with their numbers.
#[derive(Default)]
pub(super) struct HeldLines {
    texts: ByteRecord,
    pub numbers: Vec<u64>,
}

impl HeldLines {
    pub fn push(&mut self, line: &[u8], number: u64) {
        self.texts.push_field(line);
        self.numbers.push(number);
    }

    pub fn iter(&self) -> impl Iterator<Item = (&[u8], u64)> {
        self.texts.iter().zip(self.numbers.iter().copied())
    }
}

pub(super) struct RowReader<'a> {
    file: &'a KeyFile,
    delimiter: Delimiter,
    row: SplitRow,
    /// The cells in the last whole row.
    width: usize,
    /// The lines of an open cell, from its quote on.
    open_cell: Option<HeldLines>,
}

type Visit<'a> = &'a mut dyn FnMut(&SplitRow) -> Result<()>;

impl<'a> RowReader<'a> {
    pub fn new(file: &'a KeyFile, delimiter: Delimiter) -> Self {
        Self {
            file,
            delimiter,
            row: SplitRow::default(),
            width: 0,
            open_cell: None,
        }
    }

    /// Calls `visit` with each row that `line` completes.
    pub fn feed(&mut self, line: &[u8], number: u64, visit: Visit) -> Result<()> {
        let Some(mut held) = self.open_cell.take() else {
            self.row.cells.clear();
            self.row.first_line = number;
            return self.continue_row(Some(line), number, visit);
        };
        held.push(line, number);
        match self.delimiter.close_quote(line) {
            Closing::Missing if held.texts.as_slice().len() <= MAX_LINE_BYTES => {
                self.open_cell = Some(held);
                Ok(())
            }
            Closing::EndsCell { quoted, rest } if !self.are_rows(&held)? => {
                let mut pieces = Vec::from_iter(&held.texts);
                pieces[0] = &pieces[0].trim_ascii_start()[1..];
                pieces[held.texts.len() - 1] = quoted;
                push_unescaped(&pieces.join(&b'\n'), &mut self.row.cells);
                self.continue_row(rest, number, visit)
            }
            _ => self.reread(&held, visit),
        }
    }

    /// Call this at the end of the file.
    pub fn finish(&mut self, visit: Visit) -> Result<()> {
        while let Some(held) = self.open_cell.take() {
            self.reread(&held, visit)?;
        }
        Ok(())
    }

    fn continue_row(&mut self, rest: Option<&[u8]>, number: u64, visit: Visit) -> Result<()> {
        if let Some(unclosed) = rest.and_then(|it| self.delimiter.split(it, &mut self.row.cells)) {
            if self.row.cells.as_slice().len() > MAX_LINE_BYTES {
                let place = self.file.at_line(self.row.first_line);
                bail!(
                    "{place}: a row is over the limit of {} MiB",
                    MAX_LINE_BYTES >> 20
                );
            }
            self.open_cell
                .insert(HeldLines::default())
                .push(unclosed, number);
            return Ok(());
        }
        self.row.last_line = number;
        self.width = self.row.cells.len();
        visit(&self.row)
    }

    /// Reads `held` again, taking its opening quote as text.
    fn reread(&mut self, held: &HeldLines, visit: Visit) -> Result<()> {
        let rest = self
            .delimiter
            .take_plain(&held.texts[0], &mut self.row.cells);
        self.continue_row(rest, held.numbers[0], visit)?;
        (held.iter().skip(1)).try_for_each(|(line, number)| self.feed(line, number, visit))
    }

    /// Whether a cell that is quoted in good form is really whole rows between two stray quotes,
    /// as from `"Giliap` to `12"`.
    fn are_rows(&self, held: &HeldLines) -> Result<bool> {
        let width = |line| memchr_iter(self.delimiter.byte(), line).count() + 1;
        let mut later_lines = held.texts.iter().skip(1);
        let all_fit = self.row.cells.len() + width(&held.texts[0]) == self.width
            && later_lines.all(|line| width(line) == self.width);
        if !all_fit || self.width == 1 {
            return Ok(false);
        }
        // Text seldom holds tabs, but an address on two lines may well hold a comma.
        let is_address = self.width == 2 && held.texts.len() == 2;
        if self.delimiter == Delimiter::TAB || is_address || self.file.raw {
            return Ok(self.delimiter == Delimiter::TAB);
        }
        bail!(
            "{}: a quote runs to line {}, over what look like rows; if it is text, quote its whole \
             cell and double it, or give --raw to read these lines as one cell",
            self.file.at_line(held.numbers[0]),
            held.numbers[held.numbers.len() - 1]
        )
    }
}
