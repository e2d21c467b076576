//! The flags that say how to read a key file.

use std::num::NonZeroUsize;
use std::path::Path;

use bloomlab_keys::{CommentMarker, Delimiter, KeyFile, KeyType, TextEncoding};

#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Reading keys")]
pub struct KeyArgs {
    /// How to read a key: string (the default), int32, int64 or hex
    #[arg(long, value_name = "TYPE")]
    pub key_type: Option<KeyType>,
    /// Take the keys from this column of a table with a header
    #[arg(long, value_name = "NAME")]
    column: Option<String>,
    /// Take the keys from this field, counted from 1, of a table with no header
    #[arg(long, value_name = "N", conflicts_with = "column")]
    field: Option<NonZeroUsize>,
    /// What separates the cells; by default the header shows it, and fields split at white space
    #[arg(long, value_name = "CHAR")]
    delimiter: Option<Delimiter>,
    /// Take each line as it is, even if it looks like a row or a comment, or is not UTF-8
    #[arg(long, conflicts_with_all = ["column", "field"])]
    lines: bool,
    /// Take each cell of --column or --field as it is, as --lines does a line
    #[arg(long)]
    raw: bool,
    /// Drop the spaces around a string key
    #[arg(long)]
    trim: bool,
    /// Skip comments that start with this text, such as '#'
    #[arg(long, value_name = "MARKER", allow_hyphen_values = true)]
    comments: Option<CommentMarker>,
    /// The text's encoding, such as windows-1252, if it is not UTF-8
    #[arg(long, value_name = "NAME")]
    encoding: Option<TextEncoding>,
}

impl KeyArgs {
    pub fn key_file(&self, path: &Path) -> KeyFile {
        KeyFile {
            path: path.to_owned(),
            key_type: self.key_type.unwrap_or_default(),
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
