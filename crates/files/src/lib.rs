//! What `bloomlab build`, `query`, `merge` and `inspect` do, for any registered variant that can be
//! saved and for the formats of Parquet, Guava and Spark.

mod advice;
mod build;
mod distinct;
mod format;
mod merge;
mod output;
mod parquet_file;
mod parquet_values;
mod query;
mod reading;
mod saved;
mod summary;

pub use build::{Blueprint, Design, build};
pub use format::Format;
pub use merge::{SizedFor, merge};
pub use output::Output;
pub use query::{Source, inspect, query};
pub use saved::Access;
pub use summary::Summary;
