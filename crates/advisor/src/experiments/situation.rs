//! Varied questions, drawn from a seed.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::time::Duration;

use anyhow::{Context, Result};
use bloomlab_keys::KeyShape;
use bloomlab_keys::quantity::round_down;
use bloomlab_results::column::{Column, Role, Scale, Unit};
use bloomlab_results::figures::Figures;
use bloomlab_runner::registry::{Call, Registry};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::lookup_cost_column;
use crate::shortlist::Shortlist;
use crate::{Need, Question, Sample};

const MOST_DRAWS: usize = 1000;
/// A situation is drawn again if a candidate needs more than this, and than 16 bytes a key.
const LAPTOP_BYTES: u64 = 2 << 30;

/// These are taken in turn, so that each comes up at large and at small sizes. Only one variant
/// expires keys, which leaves nothing to choose.
const NEEDS: [&[Need]; 8] = [
    &[Need::Insert],
    &[Need::Remove],
    &[Need::Merge],
    &[],
    &[Need::Concurrent],
    &[Need::Grow],
    &[],
    &[Need::Remove, Need::Merge],
];
const FILTERS: [u64; 5] = [1, 1, 2000, 1, 100];

/// A question, and the shape of its keys.
#[derive(Clone)]
pub struct Situation {
    pub question: Question,
    pub shape: KeyShape,
}

/// `count` situations whose sizes cover `keys` evenly on a log scale, so that a run's time is
/// foreseeable. Each has at least two variants to choose between, or it would test nothing.
pub fn draw(
    registry: &Registry,
    count: u64,
    keys: RangeInclusive<u64>,
    seed: u64,
) -> Result<Vec<Situation>> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let (fewest, most) = (*keys.start() as f64, *keys.end() as f64);
    let situations = (0..count).map(|number| {
        let place = number as f64 / (count - 1).max(1) as f64;
        let keys = round_down((fewest * (most / fewest).powf(place)).round() as u64, 3);
        let is_testable = |situation: &Situation| {
            let list = Shortlist::new(registry, &situation.question).candidates;
            let most_bytes = LAPTOP_BYTES.max(keys.saturating_mul(16));
            list.iter().all(|it| it.peak_build_bytes() <= most_bytes)
                && BTreeSet::from_iter(list.iter().map(|it| it.variant.name)).len() > 1
        };
        let turn = (count - 1 - number) as usize;
        let (needs, filters) = (NEEDS[turn % NEEDS.len()], FILTERS[turn % FILTERS.len()]);
        let mut draws = (0..MOST_DRAWS).map(|_| Situation::draw(keys, needs, filters, &mut random));
        (draws.find(is_testable)).context("no situation leaves two variants to choose between")
    });
    situations.collect()
}

impl Situation {
    fn draw(keys: u64, needs: &[Need], filters: u64, random: &mut Xoshiro256PlusPlus) -> Self {
        fn one<T: Copy>(random: &mut Xoshiro256PlusPlus, choices: &[T]) -> T {
            *choices.choose(random).expect("there are choices")
        }
        let filters = if keys / filters < 100 { 1 } else { filters };
        let bits_per_key = one(
            random,
            &[None, None, Some(10), Some(16), Some(24), Some(400)],
        );
        let cost_ns = one(
            random,
            &[None, None, None, Some(50), Some(5_000), Some(20_000_000)],
        );
        let rate = one(random, &[0.05, 0.01, 0.001, 0.0001]);
        let shape = one(
            random,
            &[
                KeyShape::Random,
                KeyShape::Sequential,
                KeyShape::Uuid,
                KeyShape::Url,
            ],
        );
        let question = Question {
            rate: (cost_ns.is_none() || random.random_bool(0.3)).then_some(rate),
            memory: bits_per_key.map(|bits: u64| keys * bits / 8),
            needs: needs.iter().copied().collect(),
            is_static: needs.is_empty(),
            filters,
            lookups: Some(keys * one(random, &[1, 1, 10, 1000])),
            hit_share: one(random, &[0.0, 0.1, 0.5, 0.95]),
            lookup_cost: cost_ns.map(Duration::from_nanos),
            call: one(random, &[Call::Single, Call::Batch]),
            keys: Sample::generated(shape),
            ..Question::new(keys / filters)
        };
        Self { question, shape }
    }

    pub fn columns() -> Vec<Column> {
        let column = Column::detail;
        vec![
            column("keys", "Keys", Scale::Category),
            column("n", "Keys in a filter", Scale::Log),
            column("filters", "Filters", Scale::Log),
            column("total_keys", "Keys in all the filters", Scale::Log),
            column("fpr_target", "Rate asked for", Scale::Log).of(Unit::Share),
            column("budget_bytes", "Memory budget (bytes)", Scale::Log).of(Unit::Bytes),
            column("needs", "Needs", Scale::Category),
            column("static", "Whether the set is fixed", Scale::Category),
            column("lookups", "Lookups", Scale::Log),
            column("hit_share", "Lookups of present keys", Scale::Linear).of(Unit::Share),
            lookup_cost_column(Role::Detail),
            column("call", "Call", Scale::Category),
        ]
    }

    pub fn figures(&self) -> Figures {
        let question = &self.question;
        let needs = Vec::from_iter(question.all_needs().map(Need::name));
        let cost_ns = question.lookup_cost.map(|cost| cost.as_nanos() as u64);
        Figures::new()
            .with("keys", self.shape.name())
            .with("n", question.n)
            .with("filters", question.filters)
            .with("total_keys", question.total_keys())
            .with("fpr_target", question.rate)
            .with("budget_bytes", question.memory)
            .with("needs", needs.join(" "))
            .with("static", question.is_static)
            .with("lookups", question.total_lookups())
            .with("hit_share", question.hit_share)
            .with("lookup_cost_ns", cost_ns)
            .with("call", question.call.name())
    }
}
