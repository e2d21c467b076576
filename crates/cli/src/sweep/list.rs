//! `bloomlab list`.

use std::io::Write;

use anyhow::Result;
use bloomlab::SimdLevel;
use bloomlab::hash::HashFunction;
use bloomlab_keys::KeyShape;
use bloomlab_runner::kind::Kind;
use bloomlab_runner::registry::{Registry, Variant};
use serde::Serialize;

use crate::print_json;

#[derive(Serialize)]
struct Listing {
    variants: Vec<ListedVariant>,
    /// The default first.
    hashes: Vec<&'static str>,
    keys: Vec<&'static str>,
    scenarios: Vec<Described>,
    simd: &'static str,
    simd_levels: Vec<&'static str>,
}

#[derive(Serialize)]
struct ListedVariant {
    name: &'static str,
    summary: &'static str,
    capabilities: Vec<&'static str>,
    options: Vec<Described>,
}

#[derive(Serialize)]
struct Described {
    name: &'static str,
    summary: &'static str,
}

impl ListedVariant {
    fn new(variant: &Variant) -> Self {
        let options = variant.options.iter().map(|option| Described {
            name: option.name,
            summary: option.help,
        });
        Self {
            name: variant.name,
            summary: variant.summary,
            capabilities: variant.capabilities.names(),
            options: options.collect(),
        }
    }
}

pub fn list(out: &mut impl Write, registry: &Registry, kinds: &[Kind], json: bool) -> Result<()> {
    let scenarios = kinds.iter();
    let scenarios = scenarios.map(|&Kind { name, summary, .. }| Described { name, summary });
    let listing = Listing {
        variants: registry.variants().iter().map(ListedVariant::new).collect(),
        hashes: registry.hashes().iter().map(|hash| hash.name()).collect(),
        keys: KeyShape::ALL.map(KeyShape::name).to_vec(),
        scenarios: scenarios.collect(),
        simd: SimdLevel::best().name(),
        simd_levels: SimdLevel::available().map(SimdLevel::name).collect(),
    };
    if json {
        return print_json(out, &listing);
    }

    let names = listing.variants.iter().map(|it| it.name);
    let names = names.chain(listing.scenarios.iter().map(|it| it.name));
    let width = names.map(str::len).max().unwrap_or(0);
    writeln!(out, "Variants")?;
    for variant in &listing.variants {
        writeln!(out, "  {:width$}  {}", variant.name, variant.summary)?;
        writeln!(
            out,
            "  {:width$}    can: {}",
            "",
            variant.capabilities.join(", ")
        )?;
        for Described { name, summary } in &variant.options {
            writeln!(out, "  {:width$}    option {name}: {summary}", "")?;
        }
    }
    writeln!(out, "\nScenarios")?;
    for Described { name, summary } in &listing.scenarios {
        writeln!(out, "  {name:width$}  {summary}")?;
    }
    writeln!(out, "\nHashes      {}", listing.hashes.join(", "))?;
    writeln!(out, "Key shapes  {}", listing.keys.join(", "))?;
    let levels = listing.simd_levels.join(", ");
    writeln!(out, "SIMD level  {} (this CPU has {levels})", listing.simd)?;
    Ok(())
}
