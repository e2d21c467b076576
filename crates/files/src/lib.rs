//! What `bloomlab build`, `query`, `merge` and `inspect` do, for any registered variant that can be
//! saved and for the formats of Parquet, Guava and Spark.

mod advice;
mod build;
mod distinct;
mod filter;
mod format;
mod key_types;
mod merge;
mod output;
mod parquet_file;
mod query;
mod saved;
mod summary;

pub use build::{Blueprint, Design, build};
pub use format::Format;
pub use merge::merge;
pub use output::Output;
pub use query::{Source, inspect, query};
pub use summary::Summary;
