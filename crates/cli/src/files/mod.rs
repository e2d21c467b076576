//! `build`, `query`, `merge` and `inspect`.

mod build;
mod query;
mod summary;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use bloomlab_files::{Access, Format, Output, SizedFor, Source};
use bloomlab_keys::quantity::{Count, Rate};
use bloomlab_runner::registry::Registry;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Build a filter from a file of keys
    Build(Box<build::Args>),
    /// Print the keys that may be in a filter, like grep
    Query(Box<query::Args>),
    /// Merge filters that were built with the same settings
    Merge(MergeArgs),
    /// Show a saved filter's settings, how full it is, and its rate
    Inspect(InspectArgs),
}

#[derive(clap::Args)]
pub struct MergeArgs {
    /// The filters to merge
    #[arg(required = true, value_name = "FILE")]
    parts: Vec<PathBuf>,
    /// The --n that each part was built with; another system's format needs this or --fpr
    #[arg(long, value_name = "N")]
    n: Option<Count>,
    /// The rate that the union must hold, for another system's format
    #[arg(long, value_name = "RATE")]
    fpr: Option<Rate>,
    #[command(flatten)]
    destination: Destination,
}

#[derive(clap::Args)]
pub struct InspectArgs {
    #[command(flatten)]
    filter: SourceArgs,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
struct Destination {
    /// The file to write, or - for standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Replace the file even if it is not a filter, or with an empty filter
    #[arg(long)]
    force: bool,
    /// The format of every filter read or written: bloomlab, parquet, guava, spark-v1 or spark-v2
    #[arg(long, default_value_t)]
    format: Format,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
}

impl Destination {
    /// Runs `write`, and prints its summary unless the filter itself went to standard output.
    fn fill(&self, write: impl FnOnce(&Output) -> Result<bloomlab_files::Summary>) -> Result<()> {
        let output = Output {
            path: &self.output,
            force: self.force,
        };
        let written = write(&output)?;
        if output.is_stdout() {
            return Ok(());
        }
        summary::print_one(&written, self.json)
    }
}

#[derive(clap::Args)]
struct SourceArgs {
    /// The saved filter
    file: PathBuf,
    /// The filter's format: bloomlab (the default), parquet, guava, spark-v1 or spark-v2
    #[arg(long)]
    format: Option<Format>,
    /// Read the filters that a .parquet file keeps for this column
    #[arg(long, value_name = "NAME")]
    parquet_column: Option<String>,
    /// Map the filter in place of reading it; it must not be overwritten meanwhile
    #[arg(long, conflicts_with = "parquet_column")]
    mmap: bool,
}

impl SourceArgs {
    fn source(&self) -> Result<Source<'_>> {
        let path = &self.file;
        let Some(column) = &self.parquet_column else {
            return Ok(Source::Filter {
                path,
                format: self.format.unwrap_or_default(),
                access: if self.mmap { Access::Map } else { Access::Read },
            });
        };
        ensure!(
            self.format.is_none_or(|format| format == Format::Parquet),
            "--parquet-column reads a Parquet file; leave out --format"
        );
        Ok(Source::ParquetColumn { path, column })
    }
}

impl Command {
    pub fn run(self, registry: &Registry) -> Result<()> {
        match self {
            Self::Build(args) => args.run(registry),
            Self::Query(args) => args.run(registry),
            Self::Merge(MergeArgs {
                parts,
                n,
                fpr,
                destination,
            }) => destination.fill(|output| {
                let sized_for = SizedFor {
                    capacity: n.map(|n| n.0),
                    rate: fpr.map(|rate| rate.0),
                };
                bloomlab_files::merge(registry, &parts, destination.format, sized_for, output)
            }),
            Self::Inspect(InspectArgs { filter, json }) => {
                let summaries = bloomlab_files::inspect(registry, &filter.source()?)?;
                match filter.parquet_column {
                    Some(_) => summary::print_row_groups(&summaries, json),
                    None => summary::print_one(&summaries[0], json),
                }
            }
        }
    }
}
