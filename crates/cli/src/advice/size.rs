//! `bloomlab size`.

use std::io::{self, Write};

use anyhow::Result;
use bloomlab_advisor::overload::Outcome;
use bloomlab_advisor::size::{Known, OVERLOADS, Sizes, Textbook, size};
use bloomlab_keys::quantity::{ByteSize, Count, Rate, Ratio, round};
use bloomlab_runner::registry::Registry;

use super::or_dash;
use crate::print_json;

#[derive(clap::Args)]
pub struct Arguments {
    /// The number of keys, such as 10M
    #[arg(short, long, value_name = "COUNT")]
    n: Option<Count>,
    /// The false-positive rate, such as 1% or 0.001
    #[arg(long, value_name = "RATE")]
    fpr: Option<Rate>,
    /// The filter's memory, such as 256MB
    #[arg(long, value_name = "SIZE")]
    memory: Option<ByteSize>,
    /// The bits for each key, in place of --fpr
    #[arg(long, value_name = "BITS")]
    bits_per_key: Option<Ratio>,
    /// Probes a key, for the variants that have a choice [default: the best]
    #[arg(short, long)]
    k: Option<u32>,
    /// The mean length of a key, for the size of the exact set [default: 64-bit integers]
    #[arg(long, value_name = "BYTES")]
    key_bytes: Option<Ratio>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(out: &mut impl Write, arguments: &Arguments, registry: &Registry) -> Result<()> {
    let known = Known {
        n: arguments.n.map(|it| it.0),
        fpr: arguments.fpr.map(|it| it.0),
        memory: arguments.memory.map(|it| it.0),
        bits_per_key: arguments.bits_per_key.map(|it| it.0),
        k: arguments.k,
        key_bytes: arguments.key_bytes.map(|it| it.0),
    };
    let sizes = size(registry, known)?;
    match arguments.json {
        true => print_json(out, &sizes),
        false => Ok(print(out, &sizes)?),
    }
}

fn print(out: &mut impl Write, sizes: &Sizes) -> io::Result<()> {
    let factors = OVERLOADS.map(|factor| format!("at {factor}× n")).join("\t");
    writeln!(out, "variant\tn\trate\tmemory\tbits/key\tk\t{factors}")?;
    for sized in &sizes.variants {
        writeln!(
            out,
            "{}\t{}\t{}\t{}\t{:.2}\t{}\t{}",
            sized.variant,
            Count(sized.n),
            or_dash(sized.fpr.map(Rate)),
            ByteSize(sized.bytes),
            sized.bits_per_key,
            or_dash(sized.k),
            sized.overloads.map(|it| cell(it.outcome)).join("\t")
        )?;
    }
    writeln!(out)?;
    for variant in &sizes.left_out {
        writeln!(out, "No {}: {}.", variant.variant, variant.reason)?;
    }
    if let Some(Textbook { m, k, bytes, fpr }) = sizes.textbook {
        let (m, bytes) = (Count(m).grouped(), ByteSize(bytes));
        // Its fifth digit shows that it misses the target, which three would hide.
        let percent = round(100.0 * fpr, 5);
        writeln!(
            out,
            "The textbook sizes classic at m = {m} bits ({bytes}) and k = {k}, which gives {percent}%."
        )?;
    }
    let keys = match sizes.given.key_bytes {
        Some(bytes) => format!("keys of {bytes} bytes"),
        None => "64-bit integers; for strings give --key-bytes".to_owned(),
    };
    writeln!(
        out,
        "Every figure is modelled, by formula. The exact set holds {keys}."
    )
}

fn cell(outcome: Outcome) -> String {
    match outcome {
        Outcome::RateRises { fpr } => Rate(fpr).to_string(),
        Outcome::Grows { fpr, bytes } => format!("{} in {}", Rate(fpr), ByteSize(bytes)),
        Outcome::Refuses => "refuses".to_owned(),
        Outcome::ForgetsSooner => "forgets".to_owned(),
        Outcome::Unknown => "-".to_owned(),
    }
}
