//! How lines of text become the keys that a filter holds. Read in any other way than they went in,
//! keys would look absent.

use anyhow::{Context, Result, bail, ensure};
use bloomlab::{Info, KeyType as Recorded, Keys, Spelling};
use bloomlab_keys::{KeyFile, KeyType};

use crate::Format;

/// How to read keys for one filter.
pub struct Reading {
    pub keys: KeyFile,
    /// Whether an integer is hashed as 4 bytes, and not as 8.
    narrow_ints: bool,
    /// Whether a string may have gone in either with the spaces around it or without them.
    pub padding_unknown: bool,
}

impl Reading {
    /// For a new filter, which takes keys as the flags say.
    pub fn new(keys: KeyFile, format: Format) -> Self {
        let narrows = format.has_narrow_ints();
        Self {
            narrow_ints: narrows && keys.key_type == KeyType::Int32,
            padding_unknown: false,
            keys,
        }
    }

    /// For a saved filter. `asked` is `--key-type`, which must agree with what the filter records.
    pub fn of_saved(
        keys: &KeyFile,
        asked: Option<KeyType>,
        format: Format,
        info: &Info,
    ) -> Result<Self> {
        let key_type = match format {
            Format::Bloomlab => key_type_of(info, asked)?,
            _ => asked.with_context(|| {
                format!(
                    "a {format} filter does not store its key type, and the wrong one would make \
                     every key look absent; give --key-type string, int32, int64 or hex"
                )
            })?,
        };
        let padding_unknown = match info.spelling {
            Spelling::Trimmed => false,
            Spelling::Verbatim => keys.trim,
            _ => true,
        };
        let keys = KeyFile {
            key_type,
            trim: keys.trim || info.spelling == Spelling::Trimmed,
            ..keys.clone()
        };
        Ok(Self {
            padding_unknown: padding_unknown && key_type == KeyType::String,
            ..Self::new(keys, format)
        })
    }

    /// What a filter of these keys records about them.
    pub fn recorded(&self) -> (Recorded, Spelling) {
        let spelling = match self.keys.key_type {
            KeyType::String if self.keys.trim => Spelling::Trimmed,
            KeyType::String => Spelling::Verbatim,
            KeyType::Int32 | KeyType::Int64 => Spelling::Decimal,
            KeyType::Hex => Spelling::Hex,
        };
        (recorded(self.keys.key_type), spelling)
    }

    /// Calls `visit` with `keys` as they are to be hashed.
    pub fn hashed<R>(&self, keys: Keys, visit: impl FnOnce(Keys) -> R) -> R {
        let (true, Keys::Ints(ints)) = (self.narrow_ints, keys) else {
            return visit(keys);
        };
        let narrow = Vec::from_iter(ints.iter().map(|int| (*int as u32).to_le_bytes()));
        visit(Keys::Bytes(&Vec::from_iter(
            narrow.iter().map(|bytes| &bytes[..]),
        )))
    }
}

fn recorded(key_type: KeyType) -> Recorded {
    match key_type {
        KeyType::String => Recorded::Text,
        KeyType::Int32 | KeyType::Int64 => Recorded::Integer,
        KeyType::Hex => Recorded::Bytes,
    }
}

fn key_type_of(info: &Info, asked: Option<KeyType>) -> Result<KeyType> {
    let own = match (info.spelling, info.key_type) {
        (_, Recorded::Prehashed) => bail!(
            "the filter holds ready-made hashes, which only the program that made them can query"
        ),
        (_, Recorded::Mixed) => {
            return asked.context("the filter holds keys of several types; give --key-type");
        }
        // It is empty, so no reading can miss a key.
        (_, Recorded::Unknown) => return Ok(asked.unwrap_or_default()),
        (_, Recorded::Integer) => KeyType::Int64,
        (Spelling::Hex, _) => KeyType::Hex,
        (Spelling::Unrecorded, Recorded::Bytes) => {
            let spells_bytes = |asked: &KeyType| matches!(asked, KeyType::String | KeyType::Hex);
            return asked.filter(spells_bytes).context(
                "the filter holds bytes, and does not record how they are written; give \
                 --key-type string if each line is the key itself, or --key-type hex if it is the \
                 key in hex digits",
            );
        }
        _ => KeyType::String,
    };
    let asked = asked.unwrap_or(own);
    ensure!(
        recorded(asked) == recorded(own),
        "the filter holds keys of type {}, not {asked}; leave out --key-type",
        recorded(own)
    );
    Ok(asked)
}
