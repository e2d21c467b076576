//! Refuses text that is probably not the key that was meant: whole rows, comments, padding, and
//! another encoding. Such keys would go in without complaint, and the real ones would be absent.

use anyhow::{Result, bail};
use memchr::{memchr, memchr2, memmem};

use super::file::Records;
use super::parse::excerpt;
use super::{Delimiter, KeyFile};

/// A file's layout is judged by this many keys at its start.
const OPENING_KEYS: usize = 20;

/// The checks on the string keys of one file.
pub(super) struct Screen<'a> {
    file: &'a KeyFile,
    /// `None` once the layout is known.
    opening: Option<Vec<OpeningKey>>,
}

struct OpeningKey {
    text: Vec<u8>,
    line: u64,
}

impl<'a> Screen<'a> {
    pub fn new(file: &'a KeyFile) -> Self {
        let is_layout_given = file.column.is_some() || file.delimiter.is_some();
        Self {
            file,
            opening: (!is_layout_given).then(Vec::new),
        }
    }

    /// Each check first scans the whole batch at once, and looks at single keys only on a match.
    pub fn check(&mut self, keys: &Records) -> Result<()> {
        let file = self.file;
        if !keys.span.is_ascii() {
            refuse_odd_characters(file, keys)?;
        }
        refuse_comments(file, keys)?;
        let is_space = |byte: &u8| matches!(byte, b' ' | b'\t');
        let is_padded = |key: &[u8]| is_space(&key[0]) || is_space(&key[key.len() - 1]);
        if !file.trim
            && memchr2(b' ', b'\t', keys.span).is_some()
            && let Some((key, line)) = keys.find(is_padded)
        {
            return refuse(
                file,
                key,
                line,
                "has space around it",
                "drop it with --trim",
            );
        }
        if let Some(opening) = &mut self.opening {
            let fresh = keys.numbered().take(OPENING_KEYS - opening.len());
            opening.extend(fresh.map(|(text, line)| OpeningKey {
                text: text.trim_ascii().to_vec(),
                line,
            }));
            if opening.len() == OPENING_KEYS {
                self.judge_layout()?;
            }
        }
        Ok(())
    }

    /// Call this at the end too, as the file may be shorter than [`OPENING_KEYS`].
    pub fn judge_layout(&mut self) -> Result<()> {
        let opening = self.opening.take().unwrap_or_default();
        let refuse = |key: &OpeningKey, problem: &str, fix: &str| {
            refuse(self.file, &key.text, key.line, problem, fix)
        };
        let matching = |test: &dyn Fn(&[u8]) -> bool| {
            Vec::from_iter(opening.iter().filter(|key| test(&key.text)))
        };
        let is_most = |keys: &[&OpeningKey]| keys.len() > 1 && keys.len() * 2 > opening.len();

        // A list of hashtags has a `#` on most lines, and a list with comments has it on few.
        for marker in ["#", "// ", "; ", "! ", "-- "] {
            let marked = matching(&|key| key.starts_with(marker.as_bytes()));
            let is_tags = marker == "#" && marked.len() * 2 > opening.len();
            if !marked.is_empty() && !is_tags && self.file.comments.is_none() {
                let fix = format!("skip comments with --comments '{}'", marker.trim());
                return refuse(marked[0], "looks like a comment", &fix);
            }
        }
        // Commas in URLs or prose come and go, but rows have the same number of cells.
        for delimiter in Delimiter::COMMON {
            let width = |key: &[u8]| delimiter.cells(key).len();
            for cells in opening
                .iter()
                .map(|key| width(&key.text))
                .filter(|&it| it > 1)
            {
                let rows = matching(&|key| width(key) == cells);
                if is_most(&rows) {
                    let fix = format!(
                        "take one column with --column NAME, or if there is no header with \
                         --field N --delimiter {delimiter}"
                    );
                    return refuse(rows[0], "looks like a row of a table", &fix);
                }
            }
        }
        let quoted = matching(&|key| matches!(key, [b'"', .., b'"']));
        if is_most(&quoted) {
            let fix = "drop them with --column NAME, or with --field 1 --delimiter ','";
            return refuse(quoted[0], "is in quotes", fix);
        }
        let is_hosts_entry = |key: &[u8]| {
            let address = (key.strip_prefix(b"0.0.0.0")).or(key.strip_prefix(b"127.0.0.1"));
            matches!(address, Some([b' ' | b'\t', ..]))
        };
        match matching(&is_hosts_entry).first() {
            Some(key) => refuse(
                key,
                "is an entry of a hosts file",
                "take the name with --field 2",
            ),
            None => Ok(()),
        }
    }
}

fn refuse_odd_characters(file: &KeyFile, keys: &Records) -> Result<()> {
    if simdutf8::basic::from_utf8(keys.span).is_err()
        && let Some((key, line)) = keys.find(|key| str::from_utf8(key).is_err())
    {
        let fix = "name the file's encoding, as in --encoding windows-1252";
        return refuse(file, key, line, "is not UTF-8", fix);
    }
    // Copying from a web page leaves these, and `--trim` drops only ASCII.
    for space in ["\u{a0}", "\u{200b}"].map(str::as_bytes) {
        let is_padded = |key: &[u8]| key.starts_with(space) || key.ends_with(space);
        if memmem::find(keys.span, space).is_some()
            && let Some((key, line)) = keys.find(|key| is_padded(key.trim_ascii()))
        {
            return refuse(
                file,
                key,
                line,
                "has an invisible space around it",
                "remove it",
            );
        }
    }
    Ok(())
}

/// Refuses `# note` and, among whole lines, `key # note`. `#tag` and `page#top` pass.
pub(super) fn refuse_comments(file: &KeyFile, records: &Records) -> Result<()> {
    let is_comment = |word: &[u8]| !word.is_empty() && word.iter().all(|byte| *byte == b'#');
    let words_checked = if file.is_table() { 1 } else { usize::MAX };
    let has_comment = |text: &[u8]| {
        let words = text.split(u8::is_ascii_whitespace);
        memchr(b'#', text).is_some() && words.take(words_checked).any(is_comment)
    };
    if file.comments.is_none()
        && memchr(b'#', records.span).is_some()
        && let Some((text, line)) = records.find(has_comment)
    {
        let fix = "skip comments with --comments '#'";
        return refuse(file, text, line, "seems to hold a comment", fix);
    }
    Ok(())
}

fn refuse(file: &KeyFile, text: &[u8], line: u64, problem: &str, fix: &str) -> Result<()> {
    let as_it_is = match file.is_table() {
        true => "each cell as it is with --raw",
        false => "each line as it is with --lines",
    };
    let (place, text) = (file.at_line(line), excerpt(text));
    bail!("{place}: {text} {problem}; {fix}, or take {as_it_is}")
}
