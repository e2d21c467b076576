//! `report` and `compare`: the commands that read results and measure nothing.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use bloomlab_report::{Comparison, Difference, RunComparison};
use bloomlab_runner::registry::Registry;
use bloomlab_runner::sweep::join_shards;

use crate::print_json;
use crate::sweep::print_summary;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Join any shards, and redraw the charts and DIR/index.html without measuring
    Report {
        /// The folder that was given to `run --out`, or one run's folder
        #[arg(default_value = "results")]
        dir: PathBuf,
    },
    /// List the cells that changed between two runs by more than their noise
    Compare {
        /// A run's folder, or a folder of runs
        old: PathBuf,
        /// The same of a later run
        new: PathBuf,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
}

impl Command {
    pub fn run(self, _registry: &Registry) -> Result<()> {
        let out = &mut io::stdout().lock();
        match self {
            Self::Report { dir } => report(out, &dir),
            Self::Compare { old, new, json } => {
                let comparison = bloomlab_report::compare(&old, &new)?;
                match json {
                    true => print_json(out, &comparison),
                    false => Ok(print_comparison(out, &comparison)?),
                }
            }
        }
    }
}

fn report(out: &mut impl Write, dir: &Path) -> Result<()> {
    let mut unjoined = Vec::new();
    for joined in join_shards(dir) {
        match joined {
            Ok(summary) => print_summary(out, &summary)?,
            Err(problem) => unjoined.push(problem),
        }
    }
    let report = bloomlab_report::report(dir, unjoined)?;
    let page = report.page.display();
    let problems: Vec<_> = report.problems.iter().map(|it| format!("{it:#}")).collect();
    ensure!(
        problems.is_empty(),
        "{} ({page} has the rest)",
        problems.join("\n")
    );
    writeln!(
        out,
        "{page} (runs: {}, charts: {}, disagreements: {})",
        report.runs, report.charts, report.disagreements
    )?;
    Ok(())
}

fn print_comparison(out: &mut impl Write, comparison: &Comparison) -> io::Result<()> {
    for run in &comparison.runs {
        print_run(out, run)?;
    }
    for name in &comparison.added_runs {
        writeln!(out, "{name}: only in the new results")?;
    }
    for name in &comparison.removed_runs {
        writeln!(out, "{name}: only in the old results")?;
    }
    Ok(())
}

fn print_run(out: &mut impl Write, run: &RunComparison) -> io::Result<()> {
    writeln!(
        out,
        "{}: {} of {} cells changed, {} added, {} removed",
        run.name,
        run.changed.len(),
        run.matched,
        run.added.len(),
        run.removed.len()
    )?;
    for Difference { name, old, new } in &run.context {
        writeln!(out, "  the runs differ in {name}: {old} -> {new}")?;
    }
    if let Some(timing) = &run.timing {
        writeln!(
            out,
            "  median change of {} timings: {:+.1}% ({:.1}% ignoring the sign)",
            timing.timings,
            100.0 * timing.median_change,
            100.0 * timing.median_absolute_change
        )?;
    }
    for changed in &run.changed {
        writeln!(out, "  changed  {}", changed.cell)?;
        for Difference { name, old, new } in &changed.outcomes {
            writeln!(out, "    {name}: {old} -> {new}")?;
        }
        for figure in &changed.figures {
            let [old, new] = figure.written();
            let change = figure.change.map(|it| format!(" ({:+.1}%)", 100.0 * it));
            let change = change.unwrap_or_default();
            writeln!(out, "    {}: {old} -> {new}{change}", figure.column)?;
        }
    }
    for (what, cells) in [("added", &run.added), ("removed", &run.removed)] {
        for cell in cells {
            writeln!(out, "  {what:<7}  {cell}")?;
        }
    }
    Ok(())
}
