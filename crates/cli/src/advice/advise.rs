//! `bloomlab advise`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use bloomlab_advisor::{Effort, Need, Question, Sample, advise};
use bloomlab_keys::KeyFile;
use bloomlab_keys::quantity::{ByteSize, Count, Rate, Share, TimeSpan};
use bloomlab_runner::registry::{Call, Registry};

use super::explain;
use crate::key_args::KeyArgs;
use crate::print_json;

#[derive(clap::Args)]
pub struct Arguments {
    /// The keys in a filter, or in a window, such as 100M [default: those of --keys]
    #[arg(short, long, value_name = "COUNT")]
    n: Option<Count>,
    /// The highest false-positive rate that will do, such as 0.1%
    #[arg(long, value_name = "RATE")]
    fpr: Option<Rate>,
    /// The memory that all the filters may hold, such as 256MB
    #[arg(long, value_name = "SIZE")]
    memory: Option<ByteSize>,
    /// What the filter must do: insert, remove, grow, expire, merge, concurrent
    #[arg(long, value_name = "NEEDS", value_delimiter = ',', num_args = 1..)]
    need: Vec<Need>,
    /// Every key is known before the first lookup, so a filter that is built once will do
    #[arg(long = "static")]
    is_static: bool,
    /// How long a key is kept, such as 24h; it implies --need expire
    #[arg(long, value_name = "TIME")]
    window: Option<TimeSpan>,
    /// Your keys or a sample of them, one a line; - is standard input [default: random integers]
    #[arg(long, value_name = "FILE")]
    keys: Option<PathBuf>,
    /// The share of lookups that are for present keys
    #[arg(
        long,
        visible_alias = "hit-rate",
        value_name = "SHARE",
        default_value = "0%"
    )]
    hit_share: Share,
    /// What the lookup behind the filter takes, such as 20ms; the rate is then picked too
    #[arg(long, value_name = "TIME")]
    lookup_cost: Option<TimeSpan>,
    /// The lookups over the filters' life [default: one for each key]
    #[arg(long, value_name = "COUNT")]
    lookups: Option<Count>,
    /// Keys come many to a call, not one
    #[arg(long)]
    batch: bool,
    /// Lookups are spread over this many filters of n keys each
    #[arg(long, value_name = "COUNT", default_value = "1")]
    filters: Count,
    /// The hash function [default: the first in `bloomlab list`]
    #[arg(long, value_name = "NAME")]
    hash: Option<String>,
    /// Measure every candidate at full size, however long it takes
    #[arg(long)]
    thorough: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    key_args: KeyArgs,
}

pub fn run(out: &mut impl Write, arguments: &Arguments, registry: &Registry) -> Result<()> {
    let effort = match arguments.thorough {
        true => Effort::thorough(),
        false => Effort::quick(),
    };
    let question = arguments.question(registry, &effort)?;
    let advice = advise(registry, &question, &effort.with_progress())?;
    match arguments.json {
        true => print_json(out, &advice),
        false => Ok(explain::print(out, &advice)?),
    }
}

impl Arguments {
    fn question(&self, registry: &Registry, effort: &Effort) -> Result<Question> {
        let hash = self.hash.as_deref().map(|name| registry.hash(name));
        let question = Question {
            rate: self.fpr.map(|it| it.0),
            memory: self.memory.map(|it| it.0),
            needs: self.need.iter().copied().collect(),
            is_static: self.is_static,
            window: self.window.map(|it| it.0),
            filters: self.filters.0,
            lookups: self.lookups.map(|it| it.0),
            hit_share: self.hit_share.0,
            lookup_cost: self.lookup_cost.map(|it| it.0),
            call: if self.batch {
                Call::Batch
            } else {
                Call::Single
            },
            hash: hash.transpose()?.unwrap_or_default(),
            ..Question::new(self.n.map_or(1, |it| it.0))
        };
        // A mistake in the flags is reported before a long file is read.
        question.check()?;
        let Some(path) = &self.keys else {
            ensure!(
                self.n.is_some(),
                "give the number of keys (--n 10M), or a file of them (--keys FILE)"
            );
            ensure!(
                self.key_args.key_file("".as_ref()) == KeyFile::default(),
                "--key-type, --column and --lines say how to read a file; give it with --keys FILE"
            );
            return Ok(question);
        };
        let file = self.key_args.key_file(path);
        let (keys, count) = Sample::read(&file, effort.key_limits(self.n.is_none()))?;
        let n = self.n.map(|it| it.0).or(count);
        let n = n.with_context(|| format!("{file} is too long to count quickly; give --n"))?;
        Ok(Question {
            n,
            keys,
            ..question
        })
    }
}
