//! A spec's `keys = ...` value.

use std::fmt::{self, Display};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Deserialize;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, Deserializer, MapAccess, Visitor};

use super::{
    CommentMarker, Delimiter, KeyFile, KeyShape, KeySource, KeyType, LoadedKeys, TextEncoding,
    TimeColumn, TimeUnit, Trace,
};

/// `"random"`, another [`KeyShape`], or `{ file = "keys.txt", ... }`. It displays as a row's `keys`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum KeySpec {
    Generated(KeyShape),
    File(FileSpec),
}

/// The settings of `keys = { file = ... }`, named like the command-line flags.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FileSpec {
    pub file: PathBuf,
    #[serde(default, alias = "key-type")]
    pub key_type: KeyType,
    pub column: Option<String>,
    pub field: Option<NonZeroUsize>,
    pub delimiter: Option<Delimiter>,
    #[serde(default)]
    pub lines: bool,
    #[serde(default)]
    pub raw: bool,
    #[serde(default)]
    pub trim: bool,
    pub comments: Option<CommentMarker>,
    pub encoding: Option<TextEncoding>,
    /// Keys to probe with, read with the same settings as `file`.
    #[serde(alias = "absent-keys")]
    pub absent_keys: Option<PathBuf>,
    /// The column that dates each row of a trace.
    #[serde(alias = "time-column")]
    pub time_column: Option<String>,
    #[serde(alias = "time-unit")]
    pub time_unit: Option<TimeUnit>,
}

impl Default for KeySpec {
    fn default() -> Self {
        Self::Generated(KeyShape::default())
    }
}

impl KeySpec {
    /// Reads any file, relative to `spec_dir`, and shuffles its distinct keys by `seed`.
    pub fn open(&self, spec_dir: &Path, seed: u64) -> Result<KeySource> {
        Ok(match self {
            Self::Generated(shape) => KeySource::Generated(*shape),
            Self::File(spec) => {
                let read = |path: &PathBuf| spec.key_file(spec_dir.join(path));
                let absent = spec.absent_keys.as_ref().map(read);
                LoadedKeys::load(&read(&spec.file), absent.as_ref(), seed)?.into()
            }
        })
    }
}

impl FileSpec {
    /// Reads the file, relative to `spec_dir`, in its own order.
    pub fn trace(&self, spec_dir: &Path) -> Result<Trace> {
        let file = self.key_file(spec_dir.join(&self.file));
        let unit = self.time_unit;
        let times = self
            .time_column
            .as_deref()
            .map(|name| TimeColumn { name, unit });
        Trace::load(&file, times)
    }

    fn key_file(&self, path: PathBuf) -> KeyFile {
        KeyFile {
            path,
            key_type: self.key_type,
            column: self.column.clone(),
            field: self.field,
            delimiter: self.delimiter,
            lines: self.lines,
            raw: self.raw,
            trim: self.trim,
            comments: self.comments.clone(),
            encoding: self.encoding,
        }
    }
}

impl Display for KeySpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spec = match self {
            Self::Generated(shape) => return shape.fmt(f),
            Self::File(spec) => spec,
        };
        write!(f, "{}", spec.file.display())?;
        if let Some(column) = &spec.column {
            write!(f, ":{column}")?;
        }
        if let Some(field) = spec.field {
            write!(f, ":{field}")?;
        }
        if spec.key_type != KeyType::default() {
            write!(f, " as {}", spec.key_type)?;
        }
        if let Some(absent) = &spec.absent_keys {
            write!(f, " against {}", absent.display())?;
        }
        Ok(())
    }
}

// An untagged enum would hide which setting was wrong, and on what line.
impl<'de> Deserialize<'de> for KeySpec {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct NameOrTable;

        impl<'de> Visitor<'de> for NameOrTable {
            type Value = KeySpec;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(r#"a key shape such as "random", or { file = "keys.txt" }"#)
            }

            fn visit_str<E: de::Error>(self, name: &str) -> Result<KeySpec, E> {
                name.parse().map(KeySpec::Generated).map_err(|unknown| {
                    E::custom(format!("{unknown}. For a file write {{ file = {name:?} }}"))
                })
            }

            fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<KeySpec, A::Error> {
                FileSpec::deserialize(MapAccessDeserializer::new(table)).map(KeySpec::File)
            }
        }

        deserializer.deserialize_any(NameOrTable)
    }
}
