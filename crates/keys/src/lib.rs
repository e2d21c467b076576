//! Where keys come from: generated shapes, key files and table columns.
//!
//! - [`KeySpec`] is a spec's `keys = ...` value. It opens into a [`KeySource`], which splits into
//!   the members and absent keys of one filter: a [`KeySet`].
//! - [`KeyFile::stream`] reads a file of any size in constant memory.
//! - [`Trace`] is a file in its own order, repeats and times included.

mod buffer;
mod cells;
mod comments;
mod encoding;
mod file;
mod header;
mod hex;
mod lines;
mod parse;
pub mod quantity;
mod rows;
mod screen;
mod set;
mod shape;
mod spec;
mod table;
mod time;
mod trace;

pub use buffer::{Batch, KeyBuffer};
pub use cells::Delimiter;
pub use comments::CommentMarker;
pub use encoding::TextEncoding;
pub use file::{FileBatch, KeyFile, MAX_LINE_BYTES};
pub use header::{TableStart, find_header};
pub use parse::KeyType;
pub use set::{KeySet, KeySource, LoadedKeys, Side};
pub use shape::KeyShape;
pub use spec::{FileSpec, KeySpec};
pub use time::TimeUnit;
pub use trace::{DistinctKeys, TimeColumn, Trace};

/// The most keys in one chunk of a stream: enough to hide the cost of a call, few enough to stay
/// in cache beside the filter.
pub const CHUNK_KEYS: usize = 4096;
