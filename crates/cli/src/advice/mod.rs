//! `size` and `advise`: the commands that help to choose a filter.

mod advise;
mod explain;
mod size;

use std::io::{self, Write};

use anyhow::Result;
use bloomlab_runner::registry::Registry;
use tabwriter::TabWriter;

#[derive(clap::Subcommand)]
pub enum Command {
    /// From any two of keys, rate and memory, give the third for every variant, by formula
    Size(size::Arguments),
    /// Measure the variants that meet your needs, on this machine, and pick one
    Advise(advise::Arguments),
}

impl Command {
    pub fn run(self, registry: &Registry) -> Result<()> {
        // Cells that end in a tab are lined up with those above and below.
        let mut out = TabWriter::new(io::stdout().lock());
        match self {
            Self::Size(arguments) => size::run(&mut out, &arguments, registry)?,
            Self::Advise(arguments) => advise::run(&mut out, &arguments, registry)?,
        }
        Ok(out.flush()?)
    }
}

/// A value that not every variant has.
fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or("-".to_owned(), |value| value.to_string())
}
