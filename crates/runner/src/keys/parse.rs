//! From the text of a line or cell to a key or a time.

use std::fmt::{self, Display};
use std::str::FromStr;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, anyhow};
use chrono::{DateTime, NaiveDate, NaiveTime, Utc};
use serde::{Deserialize, Serialize};

use super::KeyBuffer;
use crate::names::{self, UnknownName};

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
    /// Bytes written as hex digits. A leading `0x`, dashes and colons are ignored.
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

    /// Appends the key that `text` spells to `keys`, which came from [`Self::empty_buffer`].
    pub(super) fn parse_into(self, text: &[u8], keys: &mut KeyBuffer) -> Result<()> {
        let integer = || str::from_utf8(text.trim_ascii()).ok()?.parse::<i128>().ok();
        let mut push_within = |least: i128, most: i128| {
            let key = integer().filter(|key| (least..=most).contains(key));
            key.map(|key| keys.push(&(key as u64).to_ne_bytes()))
        };
        let (parsed, expected) = match self {
            Self::String => {
                keys.push(text);
                return Ok(());
            }
            Self::Int32 => (
                push_within(i32::MIN.into(), i32::MAX.into()),
                "plain digits, from -2147483648 to 2147483647",
            ),
            Self::Int64 => (
                push_within(i64::MIN.into(), u64::MAX.into()),
                "plain digits that fit 64 bits",
            ),
            Self::Hex => (
                hex_bytes(text).map(|key| keys.push(&key)),
                "an even number of hex digits",
            ),
        };
        parsed.with_context(|| {
            format!(
                "{} is not a key of type {self} ({expected}); check --key-type, and give \
                 --column if the file has a header",
                excerpt(text)
            )
        })
    }
}

fn hex_bytes(text: &[u8]) -> Option<Vec<u8>> {
    let mut digits = match text.trim_ascii() {
        [b'0', b'x' | b'X', digits @ ..] | digits => digits.to_vec(),
    };
    digits.retain(|byte| !matches!(byte, b'-' | b':'));
    hex::decode(digits).ok().filter(|key| !key.is_empty())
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
