//! The arguments of `bloomlab build`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use bloomlab::Size;
use bloomlab_files::{Blueprint, Design};
use bloomlab_keys::quantity::{Count, Rate, Ratio};
use bloomlab_runner::registry::{Options, Registry, Variant};

use super::Destination;
use crate::key_args::KeyArgs;

const DEFAULT_VARIANT: &str = "blocked";
const DEFAULT_RATE: f64 = 0.01;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// A file with one key a line, a table (see --column), or - for standard input
    keys: PathBuf,
    #[command(flatten)]
    destination: Destination,
    /// The false-positive rate, such as 0.1% [default: 1%]
    #[arg(long, value_name = "RATE")]
    fpr: Option<Rate>,
    /// Size by memory, in place of --fpr
    #[arg(long, value_name = "BITS", conflicts_with = "fpr")]
    bits_per_key: Option<Ratio>,
    /// A variant from `bloomlab list` [default: blocked]
    #[arg(long, value_name = "NAME")]
    variant: Option<String>,
    /// The distinct keys to size for; for partitions, their total [default: those in KEYS]
    #[arg(long, value_name = "N")]
    n: Option<Count>,
    /// Take every setting from a saved filter, so that the two can be merged
    #[arg(long, value_name = "FILE", conflicts_with_all = ["n", "bits_per_key", "sizing", "hash", "seed", "options"])]
    like: Option<PathBuf>,
    /// For another system's filter: ours (the default) meets the rate, writer follows its rule
    #[arg(long, value_name = "RULE")]
    sizing: Option<String>,
    /// A hash from `bloomlab list` [default: xxh3]
    #[arg(long, value_name = "NAME")]
    hash: Option<String>,
    /// The hash's seed [default: 0]
    #[arg(long)]
    seed: Option<u64>,
    /// One of the variant's options, such as block_bits=256; may be repeated
    #[arg(long = "option", value_name = "NAME=VALUE")]
    options: Vec<String>,
    #[command(flatten)]
    reading: KeyArgs,
}

impl Args {
    pub fn run(self, registry: &Registry) -> Result<()> {
        let blueprint = self.blueprint(registry)?;
        let (keys, key_type) = (self.reading.key_file(&self.keys), self.reading.key_type);
        let format = self.destination.format;
        (self.destination).fill(|output| {
            bloomlab_files::build(registry, &keys, key_type, blueprint, format, output)
        })
    }

    fn blueprint<'a>(&'a self, registry: &'a Registry) -> Result<Blueprint<'a>> {
        let variant = self
            .variant
            .as_ref()
            .map(|name| registry.variant(name))
            .transpose()?;
        let rate = self.fpr.map(|rate| rate.0);
        if let Some(path) = &self.like {
            return Ok(Blueprint::Like {
                path,
                variant,
                rate,
            });
        }
        let format = self.destination.format;
        let variant = match variant {
            Some(variant) => variant,
            None if format.is_foreign() => registry.variant(format.name())?,
            None => registry.variant(DEFAULT_VARIANT)?,
        };
        Ok(Blueprint::New(Design {
            variant,
            capacity: self.n.map(|n| n.0),
            size: match self.bits_per_key {
                Some(bits) => Size::BitsPerKey(bits.0),
                None => Size::Rate(rate.unwrap_or(DEFAULT_RATE)),
            },
            options: self.options(variant)?,
            hash: self
                .hash
                .as_ref()
                .map(|name| registry.hash(name))
                .transpose()?,
            seed: self.seed.unwrap_or(0),
        }))
    }

    fn options(&self, variant: &Variant) -> Result<Options> {
        ensure!(
            self.sizing.is_none() || variant.option("sizing").is_ok(),
            "--sizing is for other systems' filters; give --format too, or leave it out"
        );
        let sizing = self.sizing.iter().map(|rule| format!("sizing={rule}"));
        sizing
            .chain(self.options.clone())
            .try_fold(Options::default(), |options, setting| {
                let (name, value) = (setting.split_once('='))
                    .with_context(|| format!("write --option {setting} as NAME=VALUE"))?;
                let option = variant.option(name)?;
                Ok(options.with(
                    option.name,
                    bloomlab_keys::quantity::option_value(option, value)?,
                ))
            })
    }
}
