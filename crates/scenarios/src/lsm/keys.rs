//! Keys as an LSM tree has them: byte strings in sorted order, each with a prefix.

use bloomlab_keys::KeyBuffer;
use bloomlab_runner::registry::Keys;

/// How a key is made from a stem, which is a generated key or a file's, and a row number.
#[derive(Clone, Copy, Debug)]
pub struct KeyFormat {
    /// Whether row 0 has its number after the stem too. Other rows always do.
    pub numbered: bool,
    /// The prefix is the stem, cut to at most this length.
    pub prefix_bytes: Option<usize>,
}

#[derive(Clone, Copy, Debug)]
pub struct Key<'a> {
    pub whole: &'a [u8],
    pub prefix: &'a [u8],
}

/// Keys stored back to back.
pub struct KeyList {
    format: KeyFormat,
    bytes: Vec<u8>,
    spans: Vec<Span>,
}

struct Span {
    start: usize,
    length: u32,
    prefix_length: u32,
}

impl KeyList {
    pub fn new(format: KeyFormat) -> Self {
        Self {
            format,
            bytes: Vec::new(),
            spans: Vec::new(),
        }
    }

    /// Adds the keys `rows(i)` of each stem `i`. Integers are big-endian, so that they sort.
    pub fn extend<R>(&mut self, stems: &KeyBuffer, rows: impl Fn(u64) -> R)
    where
        R: IntoIterator<Item = u64>,
    {
        let batch = stems.batch();
        for index in 0..stems.len() {
            let stem: &[u8] = match batch.keys() {
                Keys::Ints(ints) => &ints[index].to_be_bytes(),
                Keys::Hashes(hashes) => &hashes[index].0.to_be_bytes(),
                Keys::Bytes(strings) => strings[index],
            };
            for row in rows(index as u64) {
                self.push(stem, row);
            }
        }
    }

    fn push(&mut self, stem: &[u8], row: u64) {
        let start = self.bytes.len();
        self.bytes.extend_from_slice(stem);
        if self.format.numbered || row > 0 {
            self.bytes.extend_from_slice(&row.to_be_bytes());
        }
        let longest_prefix = self.format.prefix_bytes.unwrap_or(usize::MAX);
        self.spans.push(Span {
            start,
            length: (self.bytes.len() - start) as u32,
            prefix_length: stem.len().min(longest_prefix) as u32,
        });
    }

    pub fn iter(&self) -> impl Iterator<Item = Key<'_>> {
        self.spans.iter().map(|span| {
            let whole = &self.bytes[span.start..][..span.length as usize];
            let prefix = &whole[..span.prefix_length as usize];
            Key { whole, prefix }
        })
    }
}
