//! From the key type that a file is read as to the one that a filter records, and back.

use anyhow::{Result, bail};
use bloomlab::KeyType as Recorded;
use bloomlab::Keys;
use bloomlab_keys::KeyType;

use crate::Format;

pub fn recorded(key_type: KeyType) -> Recorded {
    match key_type {
        KeyType::String => Recorded::Text,
        KeyType::Int32 | KeyType::Int64 => Recorded::Integer,
        KeyType::Hex => Recorded::Bytes,
    }
}

/// How to read keys for a filter that holds `saved` ones. Any other way would make every key look
/// absent.
pub fn reading(saved: Recorded, asked: Option<KeyType>) -> Result<KeyType> {
    Ok(match (saved, asked) {
        (Recorded::Prehashed, _) => {
            bail!(
                "the filter holds ready-made hashes, which only the program that made them can query"
            )
        }
        (Recorded::Mixed, None) => bail!("the filter holds keys of several types; give --key-type"),
        // A program may well have inserted its strings as bytes.
        (Recorded::Unknown | Recorded::Mixed, Some(asked))
        | (Recorded::Bytes, Some(asked @ KeyType::String)) => asked,
        (_, Some(asked)) if recorded(asked) == saved => asked,
        (_, Some(asked)) => {
            bail!("the filter holds keys of type {saved}, not {asked}; leave out --key-type")
        }
        (Recorded::Integer, None) => KeyType::Int64,
        (Recorded::Bytes, None) => KeyType::Hex,
        (_, None) => KeyType::String,
    })
}

/// How many bytes of an integer key are hashed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IntWidth {
    Four,
    Eight,
}

impl IntWidth {
    pub fn of(format: Format, key_type: KeyType) -> Self {
        let narrow = format.foreign().is_some_and(|format| format.narrow_int32);
        if narrow && key_type == KeyType::Int32 {
            Self::Four
        } else {
            Self::Eight
        }
    }

    /// Calls `visit` with `keys` as they are to be hashed.
    pub fn apply<R>(self, keys: Keys, visit: impl FnOnce(Keys) -> R) -> R {
        let (Self::Four, Keys::Ints(ints)) = (self, keys) else {
            return visit(keys);
        };
        let narrow = Vec::from_iter(ints.iter().map(|int| (*int as u32).to_le_bytes()));
        visit(Keys::Bytes(&Vec::from_iter(
            narrow.iter().map(|bytes| &bytes[..]),
        )))
    }
}
