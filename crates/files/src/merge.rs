//! `bloomlab merge`: the union of saved filters.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use bloomlab::any::{Registry, Request, Variant};
use bloomlab::hash::{AnyHash, HashFunction};
use bloomlab::{Error, Filter, KeyType as Recorded, Size, Spelling};
use bloomlab_keys::quantity::{Count, Rate};

use crate::advice::{about, likely_target, quoted, roomy_capacity};
use crate::saved::{Access, Saved};
use crate::{Format, Output, Source, Summary, inspect};

/// What the parts were sized for, which only our own format stores.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SizedFor {
    pub capacity: Option<u64>,
    pub rate: Option<f64>,
}

/// Merges `parts`, two in memory at a time, and writes the union only if it holds its rate.
pub fn merge(
    registry: &Registry,
    parts: &[PathBuf],
    format: Format,
    sized_for: SizedFor,
    output: &Output,
) -> Result<Summary> {
    match (format, sized_for == SizedFor::default()) {
        (Format::Bloomlab, false) => {
            bail!("bloomlab's own files store their capacity; leave out --n and --fpr")
        }
        (foreign, true) if foreign.is_foreign() => bail!(
            "a {format} filter does not store what it was sized for, so an overfull union would \
             go unnoticed; give the --n or the --fpr that each part was built with"
        ),
        _ => output.check(registry)?,
    }
    let (first, rest) = parts.split_first().context("give the filters to merge")?;
    let mut union = Saved::open(first, Access::Read)?.load(registry, format, sized_for.capacity)?;
    let variant = registry.variant(union.info().variant)?;
    ensure!(
        variant.capabilities.merge,
        "{} is a {} filter, which cannot be merged; build one filter from all the keys (cat \
         KEYS... | bloomlab build - -o FILE --variant {1}), or build the parts with another variant",
        first.display(),
        variant.name
    );

    let rebuild = |keys| rebuild_command(registry, parts, format, sized_for, keys);
    for path in rest {
        let part = Saved::open(path, Access::Read)?;
        match format.merge(registry, &mut union, &part.bytes) {
            Ok(()) => {}
            Err(cause @ (Error::Incompatible { .. } | Error::Mismatch { .. })) => bail!(
                "cannot merge {} with {}: {cause}. Build every part from the same key type with \
                 the same flags and options, sized for all the keys:\n  {}\nor copy the settings of a part \
                 that is large enough:\n  bloomlab build KEYS -o PART --like {}{}",
                first.display(),
                path.display(),
                rebuild(None)?,
                quoted(first),
                foreign_flags(format)
            ),
            Err(cause) => return Err(part.explain(registry, format, cause)),
        }
    }

    let (info, usage) = (union.info(), union.usage());
    let summary = Summary::new(format, &info, &usage);
    // Without --n, another system's filter has only a guess at its capacity.
    let has_capacity = !format.is_foreign() || sized_for.capacity.is_some();
    let exceeded = if has_capacity && usage.over_capacity {
        Some(Count(info.capacity).grouped())
    } else {
        // As for the capacity, chance is allowed four standard errors.
        let fewest_keys = (usage.estimated_keys - 4.0 * usage.standard_error) as u64;
        let best_rate = rate_with(variant, &summary, fewest_keys).unwrap_or(usage.current_fpr);
        let missed = sized_for.rate.filter(|rate| best_rate > *rate);
        missed.map(|rate| format!("a rate of {}", Rate(rate)))
    };
    if let Some(limit) = exceeded {
        // A table with no bit left clear says only that there are very many keys.
        let is_known = !format.is_foreign() || usage.fill_ratio < 1.0;
        let seen = match is_known {
            true => format!("about {}", about(usage.estimated_keys)),
            false => "countless".to_owned(),
        };
        // The further past capacity, the looser the estimate, and then the parts' sum is safer.
        let estimate = (usage.fill_ratio < 0.9).then_some(usage.estimated_keys);
        bail!(
            "the parts hold {seen} distinct keys but are sized for {limit}, and their union would \
             give {}, so nothing was written. Build every part for all the keys, with any --option \
             that it had:\n  {}",
            Rate(usage.current_fpr),
            rebuild(estimate)?
        );
    }
    output.write(registry, format, &union)?;
    Ok(summary)
}

/// The formula's rate for a filter of this one's size that holds `keys`.
fn rate_with(variant: &Variant, filter: &Summary, keys: u64) -> Option<f64> {
    let request = Request {
        k: filter.k,
        ..Request::new(keys.max(1), Size::Bits(filter.bits))
    };
    variant.plan(&request).ok()?.rate(keys)
}

/// The `build` that makes parts which merge: for `keys` in all, or else for the sum of the parts'.
fn rebuild_command(
    registry: &Registry,
    parts: &[PathBuf],
    format: Format,
    sized_for: SizedFor,
    keys: Option<f64>,
) -> Result<String> {
    let access = Access::Read;
    let read = |path: &Path| {
        inspect(
            registry,
            &Source::Filter {
                path,
                format,
                access,
            },
        )
    };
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
    let capacity = sized_for.capacity.or(largest.capacity);
    let capacity = capacity.unwrap_or(largest.estimated_keys as u64);
    let variant = registry.variant(largest.variant)?;
    let rate = rate_with(variant, largest, capacity).filter(|rate| (1e-12..0.5).contains(rate));
    let rate = (sized_for.rate).map_or(likely_target(rate.unwrap_or(0.01)), Rate);

    let kind = match format {
        Format::Bloomlab => format!(" --variant {}", largest.variant),
        _ => foreign_flags(format),
    };
    let key_type = match (largest.key_type, largest.spelling) {
        (Some(Recorded::Integer), _) => " --key-type int64",
        (_, Some(Spelling::Hex)) => " --key-type hex",
        (_, Some(Spelling::Trimmed)) => " --trim",
        (Some(Recorded::Bytes | Recorded::Mixed), None) => " --key-type TYPE",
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

/// Another system's filter stores no key type, so the user has to fill that in.
fn foreign_flags(format: Format) -> String {
    match format {
        Format::Bloomlab => String::new(),
        _ => format!(" --format {format} --key-type TYPE"),
    }
}
