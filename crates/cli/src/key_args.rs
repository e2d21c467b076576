//! The flags that say how to read a key file.

use std::path::Path;

use bloomlab_keys::{Delimiter, KeyFile, KeyType};

#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Reading keys")]
pub struct KeyArgs {
    /// How to read a key: string (the default), int32, int64 or hex
    #[arg(long, value_name = "TYPE")]
    pub key_type: Option<KeyType>,
    /// Take the keys from this column of a table with a header
    #[arg(long, value_name = "NAME")]
    column: Option<String>,
    /// The table's delimiter, if it is not a comma (or a tab for .tsv)
    #[arg(long, value_name = "CHAR", requires = "column")]
    delimiter: Option<Delimiter>,
    /// Take whole lines as keys, even from a .csv or .tsv
    #[arg(long, conflicts_with = "column")]
    lines: bool,
    /// Drop the spaces around a string key, which are otherwise part of it
    #[arg(long)]
    trim: bool,
}

impl KeyArgs {
    pub fn key_file(&self, path: &Path) -> KeyFile {
        KeyFile {
            path: path.to_owned(),
            key_type: self.key_type.unwrap_or_default(),
            column: self.column.clone(),
            delimiter: self.delimiter,
            lines: self.lines,
            trim: self.trim,
        }
    }
}
