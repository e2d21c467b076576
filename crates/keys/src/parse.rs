//! From the text of a line or cell to a key or a time.

use std::fmt::{self, Display};
use std::str::FromStr;
use std::time::{Duration, SystemTime};

use anyhow::{Result, anyhow};
use btoi::btoi;
use chrono::{DateTime, NaiveDate, NaiveTime, Utc};
use serde::{Deserialize, Serialize};

use super::KeyBuffer;
use bloomlab::names::{self, UnknownName};

/// How the text of a key is read. It is never guessed: `007` and `7` are one integer, two strings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", rename_all = "lowercase")]
pub enum KeyType {
    /// The bytes as they are, UTF-8 or not.
    #[default]
    String,
    /// A signed 32-bit integer.
    Int32,
    /// A 64-bit integer, signed or unsigned.
    Int64,
    /// Bytes written as hex digits. A leading `0x`, and dashes or colons between bytes, are ignored.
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
            Self::String => byte_keys(texts, |text, key| {
                key.extend_from_slice(text);
                Some(())
            }),
            Self::Hex => byte_keys(texts, decode_hex),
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
        anyhow!(
            "{} is not a key of type {self} ({expected}); check --key-type, and give --column if \
             the file has a header",
            excerpt(text)
        )
    }
}

fn int_keys(texts: &[&[u8]], parse: impl Fn(&[u8]) -> Option<u64>) -> Result<KeyBuffer, usize> {
    let mut keys = Vec::with_capacity(texts.len());
    for text in texts {
        keys.push(parse(text.trim_ascii()).ok_or(keys.len())?);
    }
    Ok(KeyBuffer::Ints(keys))
}

fn byte_keys(
    texts: &[&[u8]],
    append: impl Fn(&[u8], &mut Vec<u8>) -> Option<()>,
) -> Result<KeyBuffer, usize> {
    let (mut bytes, mut ends) = (Vec::new(), Vec::with_capacity(texts.len()));
    for text in texts {
        append(text, &mut bytes).ok_or(ends.len())?;
        ends.push(bytes.len());
    }
    Ok(KeyBuffer::Bytes { bytes, ends })
}

fn decode_hex(text: &[u8], out: &mut Vec<u8>) -> Option<()> {
    let ([b'0', b'x' | b'X', digits @ ..] | digits) = text.trim_ascii();
    for group in digits.split(|byte| matches!(byte, b'-' | b':')) {
        let start = out.len();
        out.resize(start + (group.len() / 2).max(1), 0);
        hex::decode_to_slice(group, &mut out[start..]).ok()?;
    }
    Some(())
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

/// Reads an ISO 8601 date or time (UTC unless it has an offset), or Unix time.
pub(super) fn time(text: &[u8]) -> Result<Duration> {
    let read = |text: &str| {
        if let Ok(number) = text.parse::<f64>() {
            // 1e11 seconds is the year 5138, so a larger number counts milli-, micro- or nanoseconds.
            let units = [1.0, 1e3, 1e6, 1e9].map(|per_second| number / per_second);
            let seconds = units.into_iter().find(|seconds| *seconds < 1e11)?;
            return Duration::try_from_secs_f64(seconds).ok();
        }
        let time = text.parse::<DateTime<Utc>>().ok().or_else(|| {
            let (date, time) = text.split_once(['T', ' ']).unwrap_or((text, "00:00"));
            let (date, time) = (date.parse::<NaiveDate>(), time.parse::<NaiveTime>());
            Some(date.ok()?.and_time(time.ok()?).and_utc())
        })?;
        SystemTime::from(time)
            .duration_since(SystemTime::UNIX_EPOCH)
            .ok()
    };
    let time = str::from_utf8(text.trim_ascii()).ok().and_then(read);
    time.ok_or_else(|| {
        anyhow!(
            "{} is not a time since 1970; write it as 2026-03-01T12:00:00Z or in Unix seconds",
            excerpt(text)
        )
    })
}

/// The start of a user's text, quoted and escaped for an error message.
pub(super) fn excerpt(text: &[u8]) -> String {
    const SHOWN_BYTES: usize = 200;
    let start = String::from_utf8_lossy(&text[..text.len().min(SHOWN_BYTES)]);
    let more = if text.len() > SHOWN_BYTES { "..." } else { "" };
    format!("{start:?}{more}")
}
