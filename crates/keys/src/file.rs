//! A key file as a stream of batches, in constant memory.

use std::fmt::{self, Display};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::parse::excerpt;
use super::table::{self, Selection};
use super::{Delimiter, KeyType, lines};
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
    /// By default a comma, or a tab for `.tsv`.
    pub delimiter: Option<Delimiter>,
    /// Takes whole lines as keys, even from a `.csv` or `.tsv`.
    pub lines: bool,
    /// Drops the white space around a string, which is otherwise part of the key.
    pub trim: bool,
}

/// Consecutive keys of a file.
pub struct FileBatch<'a> {
    pub keys: Keys<'a>,
    /// Each key as the file spells it.
    pub texts: &'a [&'a [u8]],
    /// The line that each key is on, for a caller that checks keys further.
    pub line_numbers: &'a [u64],
    pub(super) times: &'a [Duration],
}

/// Consecutive non-empty lines or cells, not yet parsed.
#[derive(Default)]
pub(super) struct Records<'a> {
    pub texts: Vec<&'a [u8]>,
    pub line_numbers: Vec<u64>,
    pub times: Vec<Duration>,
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
        let mut decoding = DecodeReaderBytesBuilder::new();
        let text = decoding.utf8_passthru(true).strip_bom(true).build(bytes);
        let parse = |records: &Records| self.parse(records, &mut visit);
        let usual_delimiter = self.usual_delimiter();
        if let Some(column) = &self.column {
            ensure!(!self.lines, "give --column or --lines for {self}, not both");
            let selection = Selection {
                delimiter: self
                    .delimiter
                    .or(usual_delimiter)
                    .unwrap_or(Delimiter::COMMA),
                key_column: column,
                time_column,
            };
            return table::read(self, text, selection, parse);
        }
        ensure!(
            self.delimiter.is_none() && time_column.is_none(),
            "{self} is read as a table only with --column NAME (column = \"NAME\" in a spec)"
        );
        if usual_delimiter.is_some() && !self.lines {
            return lines::read(self, text, |records| {
                bail!(
                    "{self} is a table with the header {}; name the column of keys with --column \
                     NAME, or take whole lines with --lines (in a spec: column = \"NAME\", or \
                     lines = true)",
                    excerpt(records.texts[0])
                )
            });
        }
        lines::read(self, text, parse)
    }

    /// The delimiter that the file's name promises.
    fn usual_delimiter(&self) -> Option<Delimiter> {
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
        let Records {
            texts,
            line_numbers,
            times,
        } = records;
        if texts.is_empty() {
            return Ok(());
        }
        if self.key_type == KeyType::String && self.trim {
            let trimmed = Vec::from_iter(texts.iter().map(|text| text.trim_ascii()));
            let keys = Keys::Bytes(&trimmed);
            visit(FileBatch {
                keys,
                texts,
                line_numbers,
                times,
            })?;
        } else if self.key_type == KeyType::String {
            self.note_padding(records);
            let keys = Keys::Bytes(texts);
            visit(FileBatch {
                keys,
                texts,
                line_numbers,
                times,
            })?;
        } else {
            let parsed = self.key_type.parse_all(texts).map_err(|index| {
                let refusal = self.key_type.refusal(texts[index]);
                refusal.context(self.at_line(line_numbers[index]))
            })?;
            let batch = parsed.batch();
            visit(FileBatch {
                keys: batch.keys(),
                texts,
                line_numbers,
                times,
            })?;
        }
        Ok(())
    }

    /// Stray spaces are invisible, and make a key differ from the one that was meant.
    fn note_padding(&self, records: &Records) {
        static NOTED: Once = Once::new();
        let is_space = |byte: Option<&u8>| matches!(byte, Some(b' ' | b'\t'));
        let is_padded = |text: &&[u8]| is_space(text.first()) || is_space(text.last());
        if let Some(index) = records.texts.iter().position(is_padded) {
            NOTED.call_once(|| {
                eprintln!(
                    "note: {}: the space around {} is part of the key; give --trim (trim = true in \
                     a spec) to drop it",
                    self.at_line(records.line_numbers[index]),
                    excerpt(records.texts[index])
                );
            });
        }
    }

    /// Whether `text` holds no key. Spaces can be a string, but not a number.
    pub(super) fn is_blank(&self, text: &[u8]) -> bool {
        let trims = self.trim || self.key_type != KeyType::String;
        text.is_empty() || (trims && text.trim_ascii().is_empty())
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
