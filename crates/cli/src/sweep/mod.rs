//! `list`, `new` and `run`: the commands of a sweep.

mod list;
mod new;
mod run;

use std::io;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use bloomlab::names::canonical;
use bloomlab_runner::kind::Kind;
use bloomlab_runner::registry::Registry;

pub use self::run::print_summary;

/// What a spec's `scenario` may name.
fn kinds(added: &[Kind]) -> Result<Vec<Kind>> {
    let groups: &[&[Kind]] = &[
        // The first kind is the default.
        &bloomlab_runner::kinds::BUILTIN,
        &bloomlab_scenarios::KINDS,
        &bloomlab_advisor::KINDS,
    ];
    let mut kinds = groups.concat();
    for &kind in added {
        let is_new = kinds
            .iter()
            .all(|it| canonical(it.name) != canonical(kind.name));
        ensure!(
            is_new,
            "two scenarios are named {}; rename yours",
            kind.name
        );
        kinds.push(kind);
    }
    Ok(kinds)
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the variants and their options, the hashes, the scenarios and the SIMD level
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Write a commented spec to start from
    New {
        /// The experiment's name; the spec is NAME.toml
        name: PathBuf,
    },
    /// Measure specs into DIR/<spec name>/: results.csv, run.json and charts
    Run(run::Arguments),
}

impl Command {
    pub fn run(self, registry: &Registry, scenarios: &[Kind]) -> Result<()> {
        let out = &mut io::stdout();
        match self {
            Self::List { json } => list::list(out, registry, &kinds(scenarios)?, json),
            Self::New { name } => new::new(out, name),
            Self::Run(arguments) => run::run(out, &arguments, registry, &kinds(scenarios)?),
        }
    }
}
