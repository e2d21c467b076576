//! `bloomlab run`.

use std::io::{self, Write};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use bloomlab_keys::quantity::ByteSize;
use bloomlab_results::manifest::{RESULTS_FILE, Shard};
use bloomlab_runner::kind::Kind;
use bloomlab_runner::memory;
use bloomlab_runner::registry::Registry;
use bloomlab_runner::spec::Spec;
use bloomlab_runner::sweep::{Estimate, Settings, Summary, Sweep};

use crate::print_json;

#[derive(clap::Args)]
pub struct Arguments {
    /// TOML files, one experiment each; `bloomlab new` writes one
    #[arg(required = true, value_name = "SPEC")]
    specs: Vec<PathBuf>,
    /// The folder for the results
    #[arg(short, long, value_name = "DIR", default_value = "results")]
    out: PathBuf,
    /// Check the specs and print their cells, peak memory and rough time, measuring nothing
    #[arg(long)]
    dry_run: bool,
    /// Count only part I of N of the cells, from 1; `report` joins the parts
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Threads for the accuracy cells [default: one a core]
    #[arg(short = 'j', long, visible_alias = "jobs", value_name = "N")]
    threads: Option<NonZero<u16>>,
    /// The memory that cells may hold together [default: 80% of what is free]
    #[arg(long, value_name = "SIZE")]
    memory: Option<ByteSize>,
    /// Replace the results of another spec of the same name, or an edited copy of the spec
    #[arg(long)]
    force: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(
    out: &mut impl Write,
    arguments: &Arguments,
    registry: &Registry,
    kinds: &[Kind],
) -> Result<()> {
    let specs = arguments.specs.iter().map(|path| Spec::load(path));
    let specs = specs.collect::<Result<Vec<_>>>()?;
    let mut sweeps = check(&specs, registry, kinds)?;
    if arguments.shard.is_some() {
        sweeps.retain(Sweep::is_counted);
        let hint = "timings cannot be split into shards; run without --shard on an idle machine";
        ensure!(!sweeps.is_empty(), hint);
    }
    if let Some(threads) = arguments.threads {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.get().into());
        pool.build_global().context("cannot start the threads")?;
    }
    let settings = Settings {
        out: arguments.out.clone(),
        memory_budget: (arguments.memory).map_or_else(memory::default_budget, |size| size.0),
        shard: arguments.shard,
        force: arguments.force,
    };
    if arguments.dry_run {
        let estimates: Vec<_> = sweeps.iter().map(|it| it.estimate(&settings)).collect();
        return print_estimates(out, &estimates, arguments.json);
    }

    let mut summaries = Vec::new();
    let mut failures = Vec::new();
    for sweep in sweeps {
        match sweep.run_and_draw(&settings, draw) {
            Ok(summary) if arguments.json => summaries.push(summary),
            // A closed pipe is no reason to leave the other specs unmeasured.
            Ok(summary) => _ = print_summary(out, &summary),
            Err(failure) => failures.push(format!("{}: {failure:#}", sweep.name())),
        }
    }
    let printed = match arguments.json {
        true => print_json(out, &summaries),
        false => Ok(()),
    };
    ensure!(failures.is_empty(), failures.join("\n"));
    printed
}

/// Finds the mistakes of every spec before any is run.
fn check<'a>(specs: &'a [Spec], registry: &'a Registry, kinds: &[Kind]) -> Result<Vec<Sweep<'a>>> {
    let mut sweeps = Vec::<Sweep>::new();
    for spec in specs {
        let sweep = Sweep::new(spec, registry, kinds)?;
        bloomlab_report::check_charts(&spec.text, sweep.columns())
            .with_context(|| spec.path.display().to_string())?;
        let is_namesake = |other: &Sweep| other.name().eq_ignore_ascii_case(sweep.name());
        if let Some(earlier) = sweeps.iter().position(is_namesake) {
            bail!(
                "{} and {} would write to the same folder; rename one, or run them with different --out",
                specs[earlier].path.display(),
                spec.path.display()
            );
        }
        sweeps.push(sweep);
    }
    Ok(sweeps)
}

fn draw(folder: &Path) -> Result<()> {
    let rows = folder.join(RESULTS_FILE);
    let charts = bloomlab_report::render(folder).map(drop);
    charts.with_context(|| format!("{} was written, but not every chart", rows.display()))
}

pub fn print_summary(out: &mut impl Write, summary: &Summary) -> io::Result<()> {
    let folder = &summary.folder;
    match summary.shard {
        Some(shard) => write!(out, "{}, shard {shard}", folder.display())?,
        None => write!(out, "{}", folder.join(RESULTS_FILE).display())?,
    }
    write!(
        out,
        ": {} in {}",
        cells(summary.cells),
        time(summary.seconds)
    )?;
    for (count, what) in [
        (summary.resumed, "resumed"),
        (summary.disagreements, "in disagreement with the formula"),
        (summary.skipped, "not measured"),
    ] {
        if count > 0 {
            write!(out, ", {count} {what}")?;
        }
    }
    if let Some(reason) = &summary.first_reason {
        write!(out, " (the first: {reason})")?;
    }
    if summary.timings_pending {
        write!(
            out,
            "; for the timings, run without --shard on an idle machine"
        )?;
    }
    writeln!(out)
}

fn print_estimates(out: &mut impl Write, estimates: &[Estimate], json: bool) -> Result<()> {
    if json {
        return print_json(out, &estimates);
    }
    for estimate in estimates {
        write!(out, "{}: {}", estimate.name, cells(estimate.cells))?;
        if estimate.skipped > 0 {
            write!(out, " ({} too large or impossible)", estimate.skipped)?;
        }
        let (memory, time) = (ByteSize(estimate.peak_memory_bytes), time(estimate.seconds));
        writeln!(out, ", {memory} of filters at the peak, roughly {time}")?;
    }
    if estimates.len() > 1 {
        let total = estimates.iter().map(|it| it.seconds).sum();
        writeln!(out, "in all: roughly {}", time(total))?;
    }
    Ok(())
}

fn cells(count: usize) -> String {
    format!("{count} cell{}", if count == 1 { "" } else { "s" })
}

fn time(seconds: f64) -> String {
    if seconds < 60.0 {
        return format!("{seconds:.1}s");
    }
    humantime::format_duration(Duration::from_secs(seconds as u64)).to_string()
}
