//! Splits a line of a table into cells.
//!
//! A quote counts only if it encloses its whole cell, and is otherwise text. The csv crate cannot
//! do this: it takes everything between two stray quotes, rows included, as one cell.

use std::fmt::{self, Display};
use std::str::FromStr;

use csv::ByteRecord;
use memchr::{memchr, memchr_iter};
use serde::Deserialize;

/// The character between a table's cells: one ASCII character, or `tab` or `\t`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct Delimiter(pub(super) u8);

impl Delimiter {
    pub(super) const COMMA: Self = Self(b',');
    pub(super) const TAB: Self = Self(b'\t');
    /// Those that are recognised without being named.
    pub(super) const COMMON: [Self; 4] = [Self::COMMA, Self::TAB, Self(b';'), Self(b'|')];

    pub fn byte(self) -> u8 {
        self.0
    }

    /// The cells of a row that is all on `line`.
    pub(super) fn cells(self, line: &[u8]) -> ByteRecord {
        let mut cells = ByteRecord::new();
        let mut rest = Some(line);
        while let Some(unclosed) = rest.and_then(|rest| self.split(rest, &mut cells)) {
            rest = self.take_plain(unclosed, &mut cells);
        }
        cells
    }

    /// Appends the cells of `line`. If one opens a quote that the line does not close, it stops
    /// there and returns the rest of the line.
    pub(super) fn split<'a>(self, mut line: &'a [u8], cells: &mut ByteRecord) -> Option<&'a [u8]> {
        loop {
            let Some(inside) = self.skip_spaces(line).strip_prefix(b"\"") else {
                line = self.take_plain(line, cells)?;
                continue;
            };
            line = match self.close_quote(inside) {
                Closing::Missing => return Some(line),
                Closing::Stray => self.take_plain(line, cells)?,
                Closing::EndsCell { quoted, rest } => {
                    push_unescaped(quoted, cells);
                    rest?
                }
            };
        }
    }

    /// Appends the first cell of `line`, quotes and all, and returns the cells after it.
    pub(super) fn take_plain<'a>(self, line: &'a [u8], cells: &mut ByteRecord) -> Option<&'a [u8]> {
        let end = memchr(self.0, line);
        cells.push_field(&line[..end.unwrap_or(line.len())]);
        Some(&line[end? + 1..])
    }

    /// Looks for the end of a quoted cell in `text`, which starts inside it.
    pub(super) fn close_quote(self, text: &[u8]) -> Closing<'_> {
        let mut quotes = memchr_iter(b'"', text);
        while let Some(at) = quotes.next() {
            let quoted = &text[..at];
            if text.get(at + 1) == Some(&b'"') {
                quotes.next();
                continue;
            }
            let rest = match self.skip_spaces(&text[at + 1..]) {
                [] => None,
                [next, rest @ ..] if *next == self.0 => Some(rest),
                _ => return Closing::Stray,
            };
            return Closing::EndsCell { quoted, rest };
        }
        Closing::Missing
    }

    fn skip_spaces(self, text: &[u8]) -> &[u8] {
        let is_padding = |byte: &&u8| **byte == b' ' && self.0 != b' ';
        &text[text.iter().take_while(is_padding).count()..]
    }
}

/// What the first quote that is not doubled does to a quoted cell.
pub(super) enum Closing<'a> {
    /// `rest` holds the cells after it, if there are any.
    EndsCell {
        quoted: &'a [u8],
        rest: Option<&'a [u8]>,
    },
    /// The cell goes on after it, so the opening quote was text too.
    Stray,
    Missing,
}

/// Appends a quoted cell, in which every quote is doubled.
pub(super) fn push_unescaped(quoted: &[u8], cells: &mut ByteRecord) {
    if !quoted.contains(&b'"') {
        return cells.push_field(quoted);
    }
    let pieces = Vec::from_iter(quoted.split(|byte| *byte == b'"').step_by(2));
    cells.push_field(&pieces.join(&b'"'));
}

/// As it is typed after `--delimiter`.
impl Display for Delimiter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::TAB => f.write_str("tab"),
            Self(byte) => write!(f, "'{}'", char::from(byte)),
        }
    }
}

impl FromStr for Delimiter {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.as_bytes() {
            name if name == br"\t" || name.eq_ignore_ascii_case(b"tab") => Ok(Self::TAB),
            [byte] if !byte.is_ascii_alphanumeric() && !b"\"\r\n\0".contains(byte) => {
                Ok(Self(*byte))
            }
            _ => Err(format!(
                "{text:?} is not a delimiter; give one character such as ';', or tab"
            )),
        }
    }
}

impl TryFrom<String> for Delimiter {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}
