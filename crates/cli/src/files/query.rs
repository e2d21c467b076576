//! The arguments and output of `bloomlab query`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use bloomlab_runner::registry::Registry;

use super::SourceArgs;
use crate::key_args::KeyArgs;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(flatten)]
    filter: SourceArgs,
    /// A file with one key a line, a table (see --column), or - for standard input
    keys: PathBuf,
    /// Print how many keys there are, not the keys
    #[arg(short, long)]
    count: bool,
    /// Select the keys that are certainly absent
    #[arg(short = 'v', long)]
    absent: bool,
    /// Print the counts as JSON, not the keys
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: KeyArgs,
}

#[derive(Default, serde::Serialize)]
struct Counts {
    keys: usize,
    maybe: usize,
    absent: usize,
}

impl Args {
    pub fn run(self, registry: &Registry) -> Result<()> {
        let (source, keys) = (self.filter.source()?, self.reading.key_file(&self.keys));
        let mut out = io::stdout().lock();
        let mut counts = Counts::default();
        let mut selected = Vec::new();
        bloomlab_files::query(
            registry,
            &source,
            &keys,
            self.reading.key_type,
            |texts, answers| {
                counts.keys += answers.len();
                counts.maybe += answers.iter().filter(|maybe| **maybe).count();
                if self.count || self.json {
                    return Ok(());
                }
                selected.clear();
                for (text, _) in texts
                    .iter()
                    .zip(answers)
                    .filter(|(_, maybe)| **maybe != self.absent)
                {
                    selected.extend_from_slice(text);
                    selected.push(b'\n');
                }
                out.write_all(&selected)?;
                // The program that feeds the keys may be waiting for this answer.
                Ok(out.flush()?)
            },
        )?;

        counts.absent = counts.keys - counts.maybe;
        if self.json {
            writeln!(out, "{}", serde_json::to_string(&counts)?)?;
        } else if self.count {
            writeln!(
                out,
                "{}",
                if self.absent {
                    counts.absent
                } else {
                    counts.maybe
                }
            )?;
        }
        Ok(())
    }
}
