//! Turns a file's bytes into UTF-8.

use std::io::{self, BufRead, BufReader, Read};
use std::str::FromStr;

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::Deserialize;

/// The UTF-8 byte-order mark.
pub(super) const BOM: &[u8] = "\u{feff}".as_bytes();

/// An encoding of text, by any name that browsers know: `windows-1252`, `latin1`, `shift_jis`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct TextEncoding(&'static Encoding);

/// Decodes `bytes` as their byte-order mark says, or else as `named`. UTF-8 is left untouched.
pub(super) fn decode<'a>(
    bytes: impl Read + 'a,
    named: Option<TextEncoding>,
) -> io::Result<Box<dyn Read + 'a>> {
    let mut bytes = BufReader::new(bytes);
    let marked = Encoding::for_bom(bytes.fill_buf()?).map(|(encoding, _)| encoding);
    let encoding = marked.or(named.map(|named| named.0)).unwrap_or(UTF_8);
    if encoding == UTF_8 {
        return Ok(Box::new(bytes));
    }
    // The decoder waits for three bytes to look for a mark, which would hold up a first line of one
    // letter. So it is given a mark of its own to strip.
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.encoding(Some(encoding)).strip_bom(true);
    Ok(Box::new(decoder.build(BOM.chain(bytes))))
}

impl FromStr for TextEncoding {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let encoding = Encoding::for_label_no_replacement(name.as_bytes());
        encoding.map(Self).ok_or_else(|| {
            format!("{name:?} is not an encoding; give one such as windows-1252 or utf-16le")
        })
    }
}

impl TryFrom<String> for TextEncoding {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse()
    }
}
