//! Times our filters beside their peers; `make peers` runs it.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, ensure};
use bloomlab_benches::{grid, peers};
use bloomlab_keys::quantity::Count;
use clap::Parser;

/// Times our filters beside their peers.
#[derive(Parser)]
struct Arguments {
    /// The folder to write.
    #[arg(long)]
    out: PathBuf,
    /// Only these families, such as `blocked,cuckoo`.
    #[arg(long, value_delimiter = ',')]
    family: Vec<String>,
    /// Leave out the sizes above this.
    #[arg(long, default_value = "200M")]
    max_n: Count,
}

fn main() -> Result<()> {
    let Arguments { out, family, max_n } = Arguments::parse();
    let families = family.iter().map(|name| {
        bloomlab::names::find("family", name, &grid::FAMILIES, |family| family.name)
            .map(|family| family.name)
    });
    let families = families.collect::<Result<Vec<_>, _>>()?;
    if !cfg!(feature = "boost") {
        eprintln!(
            "The C++ peers are left out. To include them, set BOOST_INCLUDE to the headers of Boost 1.90 or later."
        );
    }
    let (registry, start) = (peers::registry(), Instant::now());
    let mut contests = grid::contests();
    contests.retain(|contest| {
        contest.tier.keys <= max_n.0
            && (families.is_empty() || families.contains(&contest.family.name))
    });
    let progress = indicatif::ProgressBar::new(contests.len() as u64);
    let mut outcomes = Vec::new();
    for contest in progress.wrap_iter(contests.into_iter()) {
        outcomes.extend(contest.run(&registry)?);
    }
    progress.finish_and_clear();
    ensure!(
        !outcomes.is_empty(),
        "no family with a peer runs at these sizes"
    );
    print!(
        "{}",
        grid::write(&outcomes, start.elapsed().as_secs_f64(), &out)?
    );
    Ok(())
}
