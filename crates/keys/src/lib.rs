//! Where keys come from: generated shapes, key files and table columns.
//!
//! - [`KeySpec`] is a spec's `keys = ...` value. It opens into a [`KeySource`], which splits into
//!   the members and absent keys of one filter: a [`KeySet`].
//! - [`KeyFile::stream`] reads a file of any size in constant memory.
//! - [`Trace`] is a file in its own order, repeats and times included.

mod buffer;
mod cells;
mod file;
mod header;
mod lines;
mod parse;
pub mod quantity;
mod set;
mod shape;
mod spec;
mod table;
mod trace;

pub use buffer::{Batch, KeyBuffer};
pub use cells::Delimiter;
pub use file::{FileBatch, KeyFile, MAX_LINE_BYTES};
pub use header::{TableStart, find_header};
pub use parse::KeyType;
pub use set::{KeySet, KeySource, LoadedKeys, Side};
pub use shape::KeyShape;
pub use spec::{FileSpec, KeySpec};
pub use trace::Trace;

/// The most keys in one chunk of a stream: enough to hide the cost of a call, few enough to stay
/// in cache beside the filter.
pub const CHUNK_KEYS: usize = 4096;
