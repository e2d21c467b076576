//! From the text of a line or cell to a key.

use std::fmt::{self, Display};
use std::str::FromStr;

use anyhow::{Result, anyhow};
use btoi::btoi;
use serde::{Deserialize, Serialize};

use super::{Delimiter, KeyBuffer, hex};
use bloomlab::names::{self, UnknownName};

/// How the text of a key is read. It is never guessed: `007` and `7` are one integer, two strings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", rename_all = "lowercase")]
pub enum KeyType {
    /// The text's bytes, in UTF-8.
    #[default]
    String,
    /// A signed 32-bit integer.
    Int32,
    /// A 64-bit integer, signed or unsigned.
    Int64,
    /// Bytes written as hex digits. A leading `0x`, and regular dashes or colons, are ignored.
    Hex,
}

impl KeyType {
    pub const ALL: [Self; 4] = [Self::String, Self::Int32, Self::Int64, Self::Hex];

    pub fn name(self) -> &'static str {
        match self {
            Self::String => "string",
            Self::Int32 => "int32",
            Self::Int64 => "int64",
            Self::Hex => "hex",
        }
    }

    pub(super) fn empty_buffer(self) -> KeyBuffer {
        match self {
            Self::String | Self::Hex => KeyBuffer::empty_bytes(),
            Self::Int32 | Self::Int64 => KeyBuffer::Ints(Vec::new()),
        }
    }

    /// The keys that `texts` spell, or the index of the first that spells none.
    pub(super) fn parse_all(self, texts: &[&[u8]]) -> Result<KeyBuffer, usize> {
        match self {
            Self::String => Ok(KeyBuffer::write_each(texts.iter(), |text, key| {
                key.extend_from_slice(text)
            })),
            Self::Hex => hex::decode_all(texts),
            Self::Int32 => int_keys(texts, |text| btoi::<i32>(text).ok().map(|key| key as u64)),
            Self::Int64 => int_keys(texts, |text| {
                let signed = btoi::<i64>(text).map(|key| key as u64);
                signed.or_else(|_| btoi::<u64>(text)).ok()
            }),
        }
    }

    /// Why `text` is not a key of this type.
    pub(super) fn refusal(self, text: &[u8]) -> anyhow::Error {
        let expected = match self {
            Self::String => "any text",
            Self::Int32 => "plain digits, from -2147483648 to 2147483647",
            Self::Int64 => "plain digits that fit 64 bits",
            Self::Hex => "an even number of hex digits",
        };
        let is_key = |text: &[u8]| self.parse_all(&[text]).is_ok();
        let trimmed = text.trim_ascii();
        let first_field_end = trimmed.iter().position(|byte| b":,;| \t".contains(byte));
        let fix = match first_field_end.filter(|&end| is_key(&trimmed[..end])) {
            _ if trimmed.contains(&b'#') => "skip comments with --comments '#'".to_owned(),
            Some(end) if trimmed[end] == b' ' => {
                "if it is several fields, take the first with --field 1".to_owned()
            }
            Some(end) => format!(
                "if it is several fields, take the first with --field 1 --delimiter {}",
                Delimiter(trimmed[end])
            ),
            None => "check --key-type, and give --column if the file has a header".to_owned(),
        };
        let text = excerpt(text);
        anyhow!("{text} is not a key of type {self} ({expected}); {fix}")
    }
}

fn int_keys(texts: &[&[u8]], parse: impl Fn(&[u8]) -> Option<u64>) -> Result<KeyBuffer, usize> {
    let mut keys = Vec::with_capacity(texts.len());
    for text in texts {
        let text = text.trim_ascii();
        let key = parse(text).or_else(|| parse(whole_part(text)?));
        keys.push(key.ok_or(keys.len())?);
    }
    Ok(KeyBuffer::Ints(keys))
}

/// The `1001` of `1001.0`, as pandas writes integers in a column that has gaps.
fn whole_part(text: &[u8]) -> Option<&[u8]> {
    let point = text.iter().position(|byte| *byte == b'.')?;
    let (whole, zeros) = (&text[..point], &text[point + 1..]);
    let size = btoi::<i64>(whole).ok()?.unsigned_abs();
    // From 2^53 on, a float has lost its last digits.
    let is_exact = size < 1 << f64::MANTISSA_DIGITS;
    let may_be_thousands = zeros.len() == 3 && (1..1000).contains(&size);
    (zeros.iter().all(|byte| *byte == b'0') && is_exact && !may_be_thousands).then_some(whole)
}

impl Display for KeyType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for KeyType {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        names::find("key type", name, &Self::ALL, |choice| choice.name()).copied()
    }
}

impl TryFrom<String> for KeyType {
    type Error = UnknownName;

    fn try_from(name: String) -> Result<Self, UnknownName> {
        name.parse()
    }
}

/// The start of a user's text, quoted and escaped for an error message.
pub(super) fn excerpt(text: &[u8]) -> String {
    const SHOWN_BYTES: usize = 200;
    let start = String::from_utf8_lossy(&text[..text.len().min(SHOWN_BYTES)]);
    let more = if text.len() > SHOWN_BYTES { "..." } else { "" };
    format!("{start:?}{more}")
}
