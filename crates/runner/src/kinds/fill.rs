//! What the next insert costs, and whether it is refused, as a filter fills up.

use std::ops::Range;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::offer::Offered;
use super::{Trials, false_negatives_column};
use crate::kind::{Cell, Experiment, Forecast, Kind};
use crate::spec::Reader;
use crate::timing::{nanoseconds_each, touched_replica};
use crate::trial::Trial;
use bloomlab_results::column::{Column, FALSE_NEGATIVES, Scale, Unit};
use bloomlab_results::figures::Figures;

pub const KIND: Kind = Kind {
    name: "fill",
    summary: "The cost of the last inserts and the share refused, as the load rises",
    read,
};

/// The share of the capacity whose inserts count as the last.
const LAST_SHARE: f64 = 0.005;
/// A refusal is slow and is remembered, so a filter is not flooded without end.
const MOST_LOAD: u64 = 2;

struct Fill<'a>(Trials<'a>);

fn read<'a>(spec: &mut Reader<'a>) -> Result<Box<dyn Experiment + 'a>> {
    let trials = Trials::read(spec, |variant| variant.capabilities.refuses)?;
    Ok(Box::new(Fill(trials)))
}

/// The indexes of the last members.
fn last(trial: &Trial) -> Range<u64> {
    let count = (trial.request.capacity as f64 * LAST_SHARE).ceil() as u64;
    trial.members.saturating_sub(count)..trial.members
}

/// A filter that has been offered every member, and the time that the last ones took.
fn fill(trial: &Trial, number: u64) -> Result<(Offered, Duration)> {
    let mut filter = Offered::new(touched_replica(trial, number)?, trial.call);
    filter.insert(0..last(trial).start);
    let elapsed = filter.insert(last(trial));
    Ok((filter, elapsed))
}

impl Experiment for Fill<'_> {
    fn columns(&self) -> Vec<Column> {
        let refused = "Share of the last inserts refused";
        vec![
            Column::figure("held", "Keys accepted", Scale::Linear),
            Column::figure(
                "held_share",
                "Keys accepted, over the capacity",
                Scale::Linear,
            )
            .of(Unit::Share),
            Column::figure("refused_share", refused, Scale::Linear).of(Unit::Share),
            false_negatives_column(),
            Column::timing("last_insert_ns", "Last inserts (ns per key)", Scale::Log)
                .of(Unit::Nanoseconds),
        ]
    }

    fn forecast(&self, cell: &Cell) -> Result<Forecast> {
        let trial = self.0.of(cell);
        let can = trial.variant.capabilities;
        ensure!(!can.built_once, "this variant takes no inserts once built");
        ensure!(
            !can.expire,
            "this variant forgets keys instead of filling up"
        );
        let is_flood = can.refuses && trial.members / MOST_LOAD > trial.request.capacity;
        ensure!(!is_flood, "a load past {MOST_LOAD} would only add refusals");
        Ok(Forecast::of_filter(&trial.plan()?, trial.members))
    }

    fn count(&self, cell: &Cell) -> Result<Figures> {
        let trial = self.0.of(cell);
        let (filter, _) = fill(&trial, 0)?;
        let held = trial.members - filter.refusals(0..trial.members);
        let last = last(&trial);
        let refused = filter.refusals(last.clone()) as f64 / (last.end - last.start) as f64;
        Ok(Figures::new()
            .with("held", held)
            .with("held_share", held as f64 / trial.request.capacity as f64)
            .with("refused_share", refused)
            .with(FALSE_NEGATIVES, filter.lost(0..trial.members)))
    }

    fn time(&self, cell: &Cell, round: u64) -> Result<Figures> {
        let trial = self.0.of(cell);
        let (filter, elapsed) = fill(&trial, round)?;
        let last = last(&trial);
        Ok(Figures::new()
            .with(
                "last_insert_ns",
                nanoseconds_each(elapsed, last.end - last.start),
            )
            .with(FALSE_NEGATIVES, filter.lost(last)))
    }
}
