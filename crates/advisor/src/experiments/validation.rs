//! How far the quick pick is from the best, when every candidate is measured at full size.

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use bloomlab_keys::KeySource;
use bloomlab_keys::quantity::Count;
use bloomlab_results::column::{Column, FALSE_NEGATIVES, Scale, Unit, VARIANT};
use bloomlab_results::figures::Figures;
use bloomlab_runner::accuracy;
use bloomlab_runner::kind::{Cell, Experiment, Forecast, Kind};
use bloomlab_runner::registry::Registry;
use bloomlab_runner::spec::{Axis, Level, Reader};
use bloomlab_runner::trial::Trial;

use super::situation::{self, Situation};
use super::{filling_seconds, pick_columns, quick_forecast};
use crate::choice::NO_FILTER;
use crate::decide::{self, Rated, Standings};
use crate::shortlist::{Candidate, Shortlist};
use crate::survey::Survey;
use crate::{Effort, Need, Question, advise};

pub const KIND: Kind = Kind {
    name: "advice-check",
    summary: "The quick pick against the best at full size, in situations drawn at random",
    read,
};

const MOST_SITUATIONS: u64 = 1000;
/// Enough to see a rate of 0.01% missed by a tenth.
const RATE_PROBES: u64 = 10_000_000;

struct Validation<'a> {
    registry: &'a Registry,
    situation: Axis<Situation>,
}

fn read<'a>(spec: &mut Reader<'a>) -> Result<Box<dyn Experiment + 'a>> {
    let mut count = |key, default, most| {
        let given = spec.setting_with(key, |count: Count| count.up_to(most));
        given.map(|given| given.unwrap_or(default))
    };
    let situations = count("situations", 24, MOST_SITUATIONS)?;
    let fewest = count("fewest_keys", 1000, bloomlab::MAX_CAPACITY)?;
    let most = count("most_keys", 10_000_000, bloomlab::MAX_CAPACITY)?;
    let situations = situation::draw(spec.registry, situations, fewest..=most, spec.seed)?;
    let levels = situations
        .into_iter()
        .zip(1u64..)
        .map(|(value, number)| Level {
            shown: value.figures().with("situation", number),
            value,
        });
    let mut columns = vec![Column::axis("situation", "Situation", Scale::Linear)];
    columns.extend(Situation::columns());
    Ok(Box::new(Validation {
        registry: spec.registry,
        situation: spec.add_axis(columns, levels.collect())?,
    }))
}

impl Experiment for Validation<'_> {
    fn columns(&self) -> Vec<Column> {
        let regret = "How much slower the quick pick is than the best";
        let time = |name, label| Column::timing(name, label, Scale::Log).of(Unit::Nanoseconds);
        let mut columns = pick_columns().to_vec();
        columns.extend([
            Column::detail("basis", "Basis of the quick times", Scale::Category),
            Column::detail("candidates", "Candidates measured in full", Scale::Linear),
            Column::detail("best", "The best at full size", Scale::Category),
            Column::detail("best_fpr", "Its false-positive rate", Scale::Log).of(Unit::Share),
            Column::timing("regret_share", regret, Scale::Linear).of(Unit::Share),
            time("quick_ns", "The pick, as advised (ns a lookup)"),
            time("full_ns", "The pick at full size (ns a lookup)"),
            time("best_ns", "The best at full size (ns a lookup)"),
            Column::timing("advice_seconds", "Time to answer (s)", Scale::Linear).of(Unit::Seconds),
            Column::figure("broken_needs", "Stated needs broken", Scale::Linear),
            Column::figure(FALSE_NEGATIVES, "False negatives", Scale::Linear),
        ]);
        columns
    }

    fn forecast(&self, cell: &Cell) -> Result<Forecast> {
        let question = &self.situation.of(cell).question;
        let list = Shortlist::new(self.registry, question);
        let peaks = list.candidates.iter().map(Candidate::peak_build_bytes);
        let quick = quick_forecast(&list, question.n);
        Ok(Forecast {
            bytes: peaks.max().unwrap_or(0),
            round_seconds: quick.round_seconds + 2.0 * filling_seconds(&list, question.n),
            ..quick
        })
    }

    fn is_counted(&self) -> bool {
        false
    }

    fn time(&self, cell: &Cell, _round: u64) -> Result<Figures> {
        let situation = self.situation.of(cell);
        let question = &situation.question;
        let start = Instant::now();
        let advice = advise(self.registry, question, &Effort::quick())?;
        let advice_seconds = start.elapsed().as_secs_f64();
        let quick = advice.pick.context("nothing fits")?.choice;

        let (effort, list) = (Effort::thorough(), Shortlist::new(self.registry, question));
        let mut survey = Survey::new(question, &effort, list.candidates);
        survey.run();
        let field = survey.rated();
        let is_full = field.iter().all(|rated| rated.is_measured);
        ensure!(
            is_full,
            "too little memory to measure every candidate in full"
        );
        let is_pick = |rated: &&Rated| {
            let Candidate { variant, bytes, .. } = rated.candidate;
            variant.name == quick.variant && bytes == quick.bytes.value
        };
        let pick = field.iter().find(is_pick);
        let is_found = pick.is_some() || quick.variant == NO_FILTER;
        let truth = Standings::new(question, field.clone());
        let best_ns = truth.best_score();
        let best = truth.field.first().filter(|_| best_ns != truth.unfiltered);
        let checked = match pick {
            Some(pick) => check(situation, &pick.candidate)?,
            // The pick failed its trial at full size.
            None => Figures::new().with("broken_needs", u64::from(!is_found)),
        };
        let full_ns = pick
            .map(|it| decide::score(question, it))
            .or(truth.unfiltered);
        Ok(checked
            .with(VARIANT, quick.variant)
            .with("pick_fpr", quick.fpr.value)
            .with("pick_bytes", quick.bytes.value)
            .with("basis", quick.lookup_ns.basis.name())
            .with("candidates", field.len())
            .with(
                "best",
                best.map_or(NO_FILTER, |it| it.candidate.variant.name),
            )
            .with("best_fpr", best.map(|it| it.candidate.rate()))
            .with("regret_share", is_found.then(|| truth.shortfall(pick)))
            .with("quick_ns", quick.total_ns.value)
            .with("full_ns", full_ns.filter(|_| is_found))
            .with("best_ns", best_ns)
            .with("advice_seconds", advice_seconds))
    }
}

/// Holds the pick against the question, with its rate and memory as a sweep measures them.
fn check(situation: &Situation, pick: &Candidate) -> Result<Figures> {
    let question: &Question = &situation.question;
    let measure = |members| {
        let source = KeySource::Generated(situation.shape);
        let trial = Trial {
            members,
            ..Trial::new(pick.variant, pick.request.clone(), source)
        };
        let effort = accuracy::Effort {
            max_probes: RATE_PROBES,
            ..accuracy::Effort::default()
        };
        accuracy::measure(&trial, effort)
    };
    let full = measure(question.n)?;
    let grown = question.needs(Need::Grow).then(|| measure(2 * question.n));
    let last = grown.transpose()?.unwrap_or_else(|| full.clone());

    // A filter that is sized to the rate exactly measures above it half the time, so the rate is
    // broken only when the target lies twice as far below as the interval reaches.
    let least_rate = last.rate().map_or(0.0, |rate| 2.0 * last.low - rate);
    let can = pick.variant.capabilities;
    let broken = [
        question.rate.is_some_and(|rate| least_rate > rate),
        (question.memory).is_some_and(|it| full.bytes * question.filters as f64 > it as f64),
        can.built_once && !question.is_static,
        can.expire != question.needs(Need::Expire),
    ];
    let unmet = question.all_needs().filter(|need| !need.is_met_by(can));
    let broken_needs = broken.iter().filter(|&&it| it).count() + unmet.count();
    Ok(Figures::new().with("broken_needs", broken_needs).with(
        FALSE_NEGATIVES,
        full.false_negatives.max(last.false_negatives),
    ))
}
