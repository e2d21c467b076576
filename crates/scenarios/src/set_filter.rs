//! A filter of a fixed set of keys.

use std::ops::Range;
use std::time::Duration;

use anyhow::Result;
use bloomlab_runner::registry::{Call, Keys, Subject};
use bloomlab_runner::spec::Design;
use bloomlab_runner::timing::Filling;

use crate::columns::Footprint;

/// A filter that was sized for exactly the keys that it holds.
pub struct SetFilter {
    pub filter: Box<dyn Subject>,
    /// By the formula, if the variant has one.
    pub rate: Option<f64>,
    pub footprint: Footprint,
}

impl SetFilter {
    /// Builds the filter, and checks that it has every key.
    pub fn new(design: &Design, seed: u64, keys: Keys) -> Result<Self> {
        let filter = build(design, seed, keys)?;
        let count = keys.len() as u64;
        let rate = match filter.model_rate() {
            None => design.plan(count)?.rate(count),
            known => known,
        };
        let footprint = Footprint {
            bytes: filter.bytes(),
            false_negatives: count - passes(&*filter, keys, &mut Vec::new()),
        };
        Ok(Self {
            filter,
            rate,
            footprint,
        })
    }
}

/// The work of building, and nothing more, for a timer.
pub fn build(design: &Design, seed: u64, keys: Keys) -> Result<Box<dyn Subject>> {
    let count = keys.len() as u64;
    let mut filling = Filling::new(design.build(count, seed)?, count);
    filling.insert(keys, Call::Batch)?;
    filling.finish(&mut Duration::default())
}

/// How many of `keys` get a "maybe". `answers` is scratch space.
pub fn passes(filter: &dyn Subject, keys: Keys, answers: &mut Vec<bool>) -> u64 {
    answers.resize(keys.len(), false);
    filter.contains(keys, Call::Batch, answers);
    answers.iter().filter(|&&maybe| maybe).count() as u64
}

/// Whether the one key of `key` gets a "maybe".
pub fn may_hold(filter: &dyn Subject, key: Keys) -> bool {
    let mut answer = [false];
    filter.contains(key, Call::Single, &mut answer);
    answer[0]
}

/// Cuts `0..total` into `parts` ranges whose lengths differ by at most one.
pub fn even_parts(total: u64, parts: u64) -> impl Iterator<Item = Range<u64>> {
    let edge = move |part| (u128::from(total) * u128::from(part) / u128::from(parts)) as u64;
    (0..parts).map(move |part| edge(part)..edge(part + 1))
}
