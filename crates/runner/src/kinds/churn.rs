//! A removable filter whose keys are replaced, oldest first, many times over.

use anyhow::{Result, ensure};

use super::offer::Offered;
use super::{ProbeBudget, Trials, false_negatives_column, model_column};
use crate::accuracy::{self, Accuracy, CheckedReplica, Verdict};
use crate::kind::{Cell, Experiment, Forecast, Kind};
use crate::spec::{Axis, Reader};
use crate::trial::Trial;
use bloomlab_keys::Side;
use bloomlab_keys::quantity::{Ratio, Share};
use bloomlab_results::column::{Column, FALSE_NEGATIVES, Scale, Unit};
use bloomlab_results::figures::{Figures, Value};

pub const KIND: Kind = Kind {
    name: "churn",
    summary: "Keys removed and replaced, and the harm of removing keys that never went in",
    read,
};

/// Keys are replaced this share at a time, so the filter stays nearly full.
const STEP_SHARE: f64 = 0.01;

struct Churn<'a> {
    probes: ProbeBudget,
    trials: Trials<'a>,
    turnover: Axis<Multiple>,
    strays: Axis<Multiple>,
}

/// A number of keys as a multiple of those held, which may be none.
#[derive(Clone, Copy, serde::Deserialize)]
#[serde(untagged, expecting = "expected a number from 0 up, such as 0.5 or 10")]
enum Multiple {
    Some(Ratio),
    Zero(Share),
}

impl Multiple {
    fn get(self) -> f64 {
        let (Self::Some(Ratio(multiple)) | Self::Zero(Share(multiple))) = self;
        multiple
    }

    fn of(self, keys: u64) -> u64 {
        (self.get() * keys as f64).round() as u64
    }
}

impl From<Multiple> for Value {
    fn from(multiple: Multiple) -> Self {
        Self::Real(multiple.get())
    }
}

fn read<'a>(spec: &mut Reader<'a>) -> Result<Box<dyn Experiment + 'a>> {
    let column = |name, label| Column::axis(name, label, Scale::Linear);
    let turnover = column("turnover", "Keys replaced, over the keys held");
    let strays = column("stray_removes", "Absent keys removed, over the keys held");
    let none = Some(Multiple::Zero(Share(0.0)));
    Ok(Box::new(Churn {
        probes: ProbeBudget::read(spec)?,
        trials: Trials::read(spec, |variant| variant.capabilities.remove)?,
        turnover: spec.axis(turnover, none)?,
        strays: spec.axis(strays, none)?,
    }))
}

/// A cell's keys, by index: the first `held` go in, the next `replaced` replace the oldest, and
/// the last `strays` are removed without having gone in.
struct Schedule {
    held: u64,
    replaced: u64,
    strays: u64,
}

impl Schedule {
    fn keys(&self) -> u64 {
        (self.held.saturating_add(self.replaced)).saturating_add(self.strays)
    }
}

impl Churn<'_> {
    fn schedule(&self, cell: &Cell, trial: &Trial) -> Schedule {
        Schedule {
            held: trial.members,
            replaced: self.turnover.of(cell).of(trial.members),
            strays: self.strays.of(cell).of(trial.members),
        }
    }
}

impl Experiment for Churn<'_> {
    fn columns(&self) -> Vec<Column> {
        let mut columns = vec![model_column()];
        columns.extend(Accuracy::columns());
        let erased = "Share of the keys erased by stray removes";
        columns.extend([
            false_negatives_column(),
            Column::figure("refused_share", "Share of inserts refused", Scale::Linear)
                .of(Unit::Share),
            Column::figure("erased_share", erased, Scale::Linear).of(Unit::Share),
        ]);
        columns
    }

    fn forecast(&self, cell: &Cell) -> Result<Forecast> {
        let trial = self.trials.of(cell);
        let can_remove = trial.variant.capabilities.remove;
        ensure!(can_remove, "this variant cannot remove keys");
        let (plan, keys) = (trial.plan()?, self.schedule(cell, &trial).keys());
        let once = accuracy::rough_seconds(&trial, &plan, self.probes.effort(cell));
        let spare = trial.source.split(keys, 0)?.count(Side::Absent);
        ensure!(
            spare > 0,
            "the key file has no key left to probe with; lower n"
        );
        Ok(Forecast {
            count_seconds: once * keys as f64 / trial.members as f64,
            ..Forecast::of_filter(&plan, 0)
        })
    }

    fn count(&self, cell: &Cell) -> Result<Figures> {
        let trial = self.trials.of(cell);
        let schedule = self.schedule(cell, &trial);
        let Schedule { held, replaced, .. } = schedule;
        let whole = Trial {
            members: schedule.keys(),
            ..trial.clone()
        };
        let step = (held as f64 * STEP_SHARE).ceil() as u64;
        let (mut refused, mut erased) = (0, 0);
        let churn = |number| {
            let mut filter = Offered::new(whole.replica(number)?, trial.call);
            filter.insert(0..held);
            let mut lost = 0;
            for start in (0..replaced).step_by(step as usize) {
                let end = replaced.min(start + step);
                lost += filter.remove(start..end);
                filter.insert(held + start..held + end);
            }
            let present = replaced..replaced + held;
            lost += filter.lost(present.clone());
            refused += filter.refusals(0..present.end);

            if schedule.strays > 0 {
                let (keys, strays) = (&filter.replica.keys, present.end..whole.members);
                keys.for_each(Side::Members, strays, |keys| {
                    filter.replica.filter.remove(keys, trial.call);
                });
                erased += filter.lost(present);
            }
            let replica = filter.replica;
            Ok(CheckedReplica { replica, lost })
        };
        let mut accuracy = accuracy::measure_filled(&trial, self.probes.effort(cell), churn)?;
        if schedule.strays > 0 {
            accuracy.model = None;
            accuracy.verdict = Verdict::NoModel;
        }
        let over = |count: u64, keys: u64| count as f64 / (keys * accuracy.filters) as f64;
        Ok(accuracy
            .figures()
            .with(FALSE_NEGATIVES, accuracy.false_negatives)
            .with("refused_share", over(refused, held + replaced))
            .with("erased_share", over(erased, held)))
    }
}
