//! `bloomlab merge`: the union of saved filters.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use bloomlab::hash::HashFunction;
use bloomlab::{Error, KeyType as Recorded, Size};
use bloomlab_keys::quantity::{Count, Rate};
use bloomlab_runner::registry::{AnyHash, Registry, Request};

use crate::advice::{about, likely_target, quoted, roomy_capacity};
use crate::saved::Saved;
use crate::{Format, Output, Source, Summary, inspect};

/// Merges `parts`, two in memory at a time, and writes the union only if it holds its rate.
///
/// `capacity` is what the parts were sized for, which the foreign formats do not store.
pub fn merge(
    registry: &Registry,
    parts: &[PathBuf],
    format: Format,
    capacity: Option<u64>,
    output: &Output,
) -> Result<Summary> {
    ensure!(
        capacity.is_none() || format.foreign().is_some(),
        "bloomlab's own files store their capacity; leave out --n"
    );
    let (first, rest) = parts.split_first().context("give the filters to merge")?;
    let mut union = Saved::open(first)?.load(registry, format, capacity)?;
    let variant = registry.variant(union.info()?.variant)?;
    ensure!(
        variant.capabilities.merge,
        "{} is a {} filter, which cannot be merged; build one filter from all the keys (cat \
         KEYS... | bloomlab build - -o FILE --variant {1}), or build the parts with another variant",
        first.display(),
        variant.name
    );

    let rebuild = |keys| rebuild_command(registry, parts, format, keys);
    for path in rest {
        let part = Saved::open(path)?;
        match union.merge(&part.bytes) {
            Ok(()) => {}
            Err(cause @ (Error::Incompatible { .. } | Error::Mismatch { .. })) => bail!(
                "cannot merge {} with {}: {cause}. Build every part from the same key type with \
                 the same flags, sized for all the keys:\n  {}\nor copy the settings of a part \
                 that is large enough:\n  bloomlab build KEYS -o PART --like {}{}",
                first.display(),
                path.display(),
                rebuild(None)?,
                quoted(first),
                format_flag(format)
            ),
            Err(cause) => return Err(part.explain(registry, format, cause)),
        }
    }

    let (info, usage) = (union.info()?, union.usage()?);
    if usage.over_capacity {
        let is_guess = format.foreign().is_some() && capacity.is_none();
        let (bound, or_say) = match is_guess {
            true => (
                "at most ",
                "\nIf they were sized for this many keys, give merge their --n.",
            ),
            false => ("", ""),
        };
        // A table with no bit left clear says only that there are very many keys.
        let is_known = format.foreign().is_none() || usage.fill_ratio < 1.0;
        let seen = match is_known {
            true => format!("about {}", about(usage.estimated_keys)),
            false => "countless".to_owned(),
        };
        // The further past capacity, the looser the estimate, and then the parts' sum is safer.
        let estimate = (usage.fill_ratio < 0.9).then_some(usage.estimated_keys);
        bail!(
            "the parts hold {seen} distinct keys but are sized for {bound}{}, which would give a \
             rate of {}, so nothing was written. Build every part for all the keys:\n  {}{or_say}",
            Count(info.capacity).grouped(),
            Rate(usage.current_fpr),
            rebuild(estimate)?
        );
    }
    output.write(&union)?;
    Ok(Summary::new(format, &info, &usage))
}

/// The `build` that makes parts which merge: for `keys` in all, or else for the sum of the parts'.
fn rebuild_command(
    registry: &Registry,
    parts: &[PathBuf],
    format: Format,
    keys: Option<f64>,
) -> Result<String> {
    let read = |path: &Path| inspect(registry, &Source::Filter { path, format });
    let parts = parts
        .iter()
        .map(|path| read(path))
        .collect::<Result<Vec<_>>>()?
        .concat();
    let sum = parts.iter().map(|part| part.estimated_keys).sum();
    let total = roomy_capacity(keys.unwrap_or(sum));

    // Files do not store the rate that was asked for. The largest part was rounded up least.
    let largest = parts
        .iter()
        .max_by_key(|part| part.bits)
        .context("no parts")?;
    let sized_for = largest.capacity.unwrap_or(largest.estimated_keys as u64);
    let request = Request {
        k: largest.k,
        ..Request::new(sized_for, Size::Bits(largest.bits))
    };
    let variant = registry.variant(largest.variant)?;
    let plan = variant.plan(&request);
    let rate = plan.ok().and_then(|plan| plan.rate(sized_for));
    let rate = rate
        .filter(|rate| (1e-12..0.5).contains(rate))
        .unwrap_or(0.01);
    let rate = likely_target(rate);

    let kind = match format {
        Format::Bloomlab => format!(" --variant {}", largest.variant),
        Format::Foreign(_) => format_flag(format),
    };
    let key_type = match largest.key_type {
        Some(Recorded::Integer) => " --key-type int64",
        Some(Recorded::Bytes) => " --key-type hex",
        _ => "",
    };
    let mut command =
        format!("bloomlab build KEYS -o PART --n {total} --fpr {rate}{kind}{key_type}");
    let usual_hash = (variant.capabilities.own_hash).unwrap_or(AnyHash::default().name());
    if largest.hash != usual_hash {
        command += &format!(" --hash {}", largest.hash);
    }
    if largest.seed != 0 {
        command += &format!(" --seed {}", largest.seed);
    }
    Ok(command)
}

fn format_flag(format: Format) -> String {
    format
        .foreign()
        .map_or_else(String::new, |format| format!(" --format {}", format.name))
}
