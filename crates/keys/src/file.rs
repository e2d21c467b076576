//! A key file as a stream of batches, in constant memory.

use std::fmt::{self, Display};
use std::fs::File;
use std::io::{self, Read};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use memchr::memmem;

use super::parse::excerpt;
use super::screen::Screen;
use super::{CommentMarker, Delimiter, KeyType, TextEncoding, encoding, lines, table};
use bloomlab::Keys;

/// The longest line, or row of a table, that is read. Longer input is not a list of keys.
pub const MAX_LINE_BYTES: usize = 16 << 20;

/// A file of keys and how to read it. It displays as its name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KeyFile {
    /// `-` is standard input.
    pub path: PathBuf,
    pub key_type: KeyType,
    /// Takes the keys from this column of a table with a header.
    pub column: Option<String>,
    /// Takes the keys from this field, counted from 1, of a table with no header.
    pub field: Option<NonZeroUsize>,
    /// By default the header tells it. Fields are split as the file's name says, or at white space.
    pub delimiter: Option<Delimiter>,
    /// Takes each line as it is, even if it looks like a row or a comment, or is not UTF-8.
    pub lines: bool,
    /// Takes each cell of a table as it is.
    pub raw: bool,
    /// Drops the white space around a string.
    pub trim: bool,
    pub comments: Option<CommentMarker>,
    /// UTF-8 by default. A byte-order mark overrides it.
    pub encoding: Option<TextEncoding>,
}

/// Consecutive keys of a file.
pub struct FileBatch<'a> {
    pub keys: Keys<'a>,
    /// Each key as the file spells it.
    pub texts: &'a [&'a [u8]],
    /// The line that each key is on, for a caller that checks keys further.
    pub line_numbers: &'a [u64],
    pub(super) times: &'a [&'a [u8]],
}

/// Consecutive non-empty lines or cells, not yet parsed.
#[derive(Default)]
pub(super) struct Records<'a> {
    pub texts: Vec<&'a [u8]>,
    /// Bytes that hold all of `texts`, for checks that scan them in one pass.
    pub span: &'a [u8],
    pub line_numbers: Vec<u64>,
    /// The cells of the time column, if one is read.
    pub times: Vec<&'a [u8]>,
}

impl<'a> Records<'a> {
    pub fn numbered(&self) -> impl Iterator<Item = (&'a [u8], u64)> {
        (self.texts.iter().copied()).zip(self.line_numbers.iter().copied())
    }

    /// The first text that passes `test`, and its line.
    pub fn find(&self, test: impl Fn(&[u8]) -> bool) -> Option<(&'a [u8], u64)> {
        self.numbered().find(|(text, _)| test(text))
    }
}

impl KeyFile {
    /// One string a line.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            ..Self::default()
        }
    }

    pub fn is_stdin(&self) -> bool {
        self.path == Path::new("-")
    }

    /// Calls `visit` with every key, in order and with repeats, and stops at the first error.
    pub fn stream(&self, visit: impl FnMut(FileBatch) -> Result<()>) -> Result<()> {
        self.stream_from(self.open()?, visit)
    }

    /// The file's bytes, not yet decoded.
    pub fn open(&self) -> Result<Box<dyn Read>> {
        if self.is_stdin() {
            return Ok(Box::new(io::stdin().lock()));
        }
        Ok(Box::new(
            File::open(&self.path).with_context(|| self.unreadable())?,
        ))
    }

    /// Streams `bytes` as if they were this file's, such as a copy kept of a pipe.
    pub fn stream_from(
        &self,
        bytes: impl Read,
        visit: impl FnMut(FileBatch) -> Result<()>,
    ) -> Result<()> {
        self.stream_with_times(bytes, None, visit)
    }

    pub(super) fn stream_with_times(
        &self,
        bytes: impl Read,
        time_column: Option<&str>,
        mut visit: impl FnMut(FileBatch) -> Result<()>,
    ) -> Result<()> {
        self.check_settings(time_column)?;
        let text = encoding::decode(bytes, self.encoding).with_context(|| self.unreadable())?;
        let is_screened = self.key_type == KeyType::String && !self.lines && !self.raw;
        let mut screen = is_screened.then(|| Screen::new(self));
        let emit = |records: &Records| {
            let Some(first) = records.texts.first() else {
                return Ok(());
            };
            ensure!(
                self.is_table() || self.lines || self.usual_delimiter().is_none(),
                "{self} is a table with the header {}; name the column of keys with --column NAME \
                 or --field N, or take whole lines with --lines (in a spec: column = \"NAME\", \
                 field = N, or lines = true)",
                excerpt(first)
            );
            self.check_decoded(records)?;
            if let Some(screen) = &mut screen {
                screen.check(records)?;
            }
            self.parse(records, &mut visit)
        };
        match (&self.column, self.field) {
            (Some(column), _) => table::read_column(self, text, column, time_column, emit)?,
            (None, Some(field)) => table::read_field(self, text, field, emit)?,
            (None, None) => lines::read(self, text, emit)?,
        }
        screen.map_or(Ok(()), |mut screen| screen.judge_layout())
    }

    /// A spec's settings have not been through the command's own checks.
    fn check_settings(&self, time_column: Option<&str>) -> Result<()> {
        let ways = [self.column.is_some(), self.field.is_some(), self.lines];
        ensure!(
            ways.into_iter().filter(|given| *given).count() <= 1,
            "give only one of --column, --field and --lines for {self}"
        );
        ensure!(
            self.is_table() || self.delimiter.is_none(),
            "a delimiter for {self} needs --column NAME or --field N (in a spec: column = \"NAME\", \
             or field = N)"
        );
        ensure!(
            self.column.is_some() || time_column.is_none(),
            "a time_column for {self} needs the column of keys too: column = \"NAME\""
        );
        Ok(())
    }

    /// The decoder turns every invalid sequence into one character, which would join distinct keys.
    fn check_decoded(&self, records: &Records) -> Result<()> {
        let is_damaged = |text: &[u8]| memmem::find(text, "\u{fffd}".as_bytes()).is_some();
        if self.encoding.is_some()
            && is_damaged(records.span)
            && let Some((text, line)) = records.find(is_damaged)
        {
            let (place, text) = (self.at_line(line), excerpt(text));
            bail!("{place}: {text} is not valid in that encoding; check --encoding");
        }
        Ok(())
    }

    /// Whether a key is one cell of a row, and not a whole line.
    pub(super) fn is_table(&self) -> bool {
        self.column.is_some() || self.field.is_some()
    }

    /// What separates the fields, if it is not white space.
    pub(super) fn field_delimiter(&self) -> Option<Delimiter> {
        self.field.and(self.delimiter.or(self.usual_delimiter()))
    }

    /// The delimiter that the file's name promises.
    pub(super) fn usual_delimiter(&self) -> Option<Delimiter> {
        match self.path.extension()?.to_ascii_lowercase().to_str()? {
            "csv" => Some(Delimiter::COMMA),
            "tsv" => Some(Delimiter::TAB),
            _ => None,
        }
    }

    fn parse(
        &self,
        records: &Records,
        visit: &mut impl FnMut(FileBatch) -> Result<()>,
    ) -> Result<()> {
        let texts = &records.texts;
        let mut visit = |keys: Keys| {
            visit(FileBatch {
                keys,
                texts,
                line_numbers: &records.line_numbers,
                times: &records.times,
            })
        };
        match self.key_type {
            KeyType::String if self.trim => {
                let trimmed = Vec::from_iter(texts.iter().map(|text| text.trim_ascii()));
                visit(Keys::Bytes(&trimmed))
            }
            KeyType::String => visit(Keys::Bytes(texts)),
            key_type => {
                let parsed = key_type.parse_all(texts).map_err(|index| {
                    let refusal = key_type.refusal(texts[index]);
                    refusal.context(self.at_line(records.line_numbers[index]))
                })?;
                visit(parsed.batch().keys())
            }
        }
    }

    /// Whether `text` holds no key. Spaces alone are one only where text is taken as it is.
    #[inline]
    pub(super) fn is_blank(&self, text: &[u8]) -> bool {
        let keeps_spaces =
            || (self.lines || self.raw) && !self.trim && self.key_type == KeyType::String;
        match text {
            [] => true,
            [first, ..] if *first > b' ' => false,
            _ => text.trim_ascii().is_empty() && !keeps_spaces(),
        }
    }

    pub fn at_line(&self, line: u64) -> String {
        format!("{self}, line {line}")
    }

    pub(super) fn unreadable(&self) -> String {
        format!("cannot read {self}")
    }
}

impl Display for KeyFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_stdin() {
            return f.write_str("standard input");
        }
        self.path.display().fmt(f)
    }
}
