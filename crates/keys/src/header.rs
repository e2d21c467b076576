//! Finds a table's header, and what separates its cells, from the name of one column.

use super::Delimiter;

/// Where a table's header is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TableStart {
    /// The bytes above the header: titles, blank lines and Excel's `sep=` line.
    pub offset: usize,
    pub delimiter: Delimiter,
}

/// Finds the first line of `text` that has a cell named `column`, whatever its case, when split at
/// commas, tabs, semicolons, bars, or the character that a `sep=` line names.
///
/// ```
/// let text = "Results, March\r\n\r\nn;FPR\r\n10;0,01\r\n";
/// let start = bloomlab_keys::find_header(text, "fpr").unwrap();
/// assert!(text[start.offset..].starts_with("n;FPR"));
/// assert_eq!(start.delimiter.byte(), b';');
/// ```
pub fn find_header(text: &str, column: &str) -> Option<TableStart> {
    let mut search = HeaderSearch::new(column, Delimiter::COMMON.to_vec());
    let mut offset = 0;
    for line in text.split_inclusive(['\r', '\n']) {
        let cells = line.trim_end_matches(['\r', '\n']).as_bytes();
        if !cells.trim_ascii().is_empty() && search.settled_by(cells, offset) {
            break;
        }
        offset += line.len();
    }
    search.found
}

/// [`find_header`], a line at a time.
pub(super) struct HeaderSearch<'a> {
    column: &'a str,
    /// The first wins a tie, as in a table of one column.
    delimiters: Vec<Delimiter>,
    pub found: Option<TableStart>,
}

impl<'a> HeaderSearch<'a> {
    pub fn new(column: &'a str, delimiters: Vec<Delimiter>) -> Self {
        Self {
            column,
            delimiters,
            found: None,
        }
    }

    /// Whether the search is over after `line`, which starts at `offset`.
    pub fn settled_by(&mut self, line: &[u8], offset: usize) -> bool {
        if let Some(named) = sep_line(line) {
            self.delimiters.insert(0, named);
            return false;
        }
        let splits = (self.delimiters.iter().rev()).map(|&it| (it, it.cells(line)));
        let best = splits
            .filter(|(_, cells)| cells.iter().any(|cell| is_named(cell, self.column)))
            .max_by_key(|(_, cells)| cells.len());
        let Some((delimiter, cells)) = best else {
            return self.found.is_some();
        };
        // A line with no other name may be a title, which the next line will show.
        let names = cells.iter().filter(|cell| !cell.trim_ascii().is_empty());
        let settled = names.count() > 1;
        if !settled && self.found.is_some() {
            return true;
        }
        self.found = Some(TableStart { offset, delimiter });
        settled
    }
}

/// The delimiter in a line such as `sep=;`, which tells Excel how to split a file.
fn sep_line(line: &[u8]) -> Option<Delimiter> {
    let line = str::from_utf8(line).ok()?.trim_matches('"');
    line.strip_prefix("sep=")?.parse().ok()
}

/// Whether a cell of a header is `name`, apart from case and padding.
pub(super) fn is_named(cell: &[u8], name: &str) -> bool {
    String::from_utf8_lossy(cell).trim().to_lowercase() == name.trim().to_lowercase()
}
