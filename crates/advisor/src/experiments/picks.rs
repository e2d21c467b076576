//! The quick pick at each size and lookup cost.

use std::time::Duration;

use anyhow::{Context, Result};
use bloomlab_keys::quantity::{Count, Ratio, Share};
use bloomlab_results::column::{Column, Role, Scale, Unit, VARIANT};
use bloomlab_results::figures::Figures;
use bloomlab_runner::kind::{Cell, Experiment, Forecast, Kind};
use bloomlab_runner::registry::{Call, Registry};
use bloomlab_runner::spec::{Axis, Reader};

use super::{lookup_cost_column, pick_columns, quick_forecast};
use crate::shortlist::Shortlist;
use crate::{Effort, Need, Question, advise};

pub const KIND: Kind = Kind {
    name: "advice",
    summary: "What `bloomlab advise` picks, by size and lookup cost",
    read,
};

/// The keys of a spec's `[sweep]`.
struct Picks<'a> {
    registry: &'a Registry,
    n: Axis<Count>,
    lookup_cost: Axis<Duration>,
    bits_per_key: Axis<Ratio>,
    hit_share: Axis<Share>,
    call: Axis<Call>,
    need: Axis<Need>,
}

fn read<'a>(spec: &mut Reader<'a>) -> Result<Box<dyn Experiment + 'a>> {
    let n = spec.axis(Column::axis("n", "Keys n", Scale::Log), None)?;
    let budget = Column::axis("bits_per_key", "Memory budget (bits a key)", Scale::Linear);
    let hit_share =
        Column::axis("hit_share", "Lookups of present keys", Scale::Linear).of(Unit::Share);
    let needs = Need::ALL.map(|need| (need.name(), need));
    Ok(Box::new(Picks {
        registry: spec.registry,
        n,
        lookup_cost: spec.lookup_costs(lookup_cost_column(Role::Axis))?,
        bits_per_key: spec.axis(budget, None)?,
        hit_share: spec.axis(hit_share, Some(Share(0.0)))?,
        call: spec.calls([Call::Single, Call::Batch])?,
        need: spec.choice(Column::axis("need", "Need", Scale::Category), &needs)?,
    }))
}

impl Picks<'_> {
    fn question(&self, cell: &Cell) -> Question {
        let n = self.n.of(cell).0;
        Question {
            memory: Some((n as f64 * self.bits_per_key.of(cell).0 / 8.0) as u64),
            lookup_cost: Some(*self.lookup_cost.of(cell)),
            hit_share: self.hit_share.of(cell).0,
            call: *self.call.of(cell),
            needs: [*self.need.of(cell)].into(),
            ..Question::new(n)
        }
    }
}

impl Experiment for Picks<'_> {
    fn columns(&self) -> Vec<Column> {
        let total = "Filter time and wasted lookups (ns a lookup)";
        let mut columns = pick_columns().to_vec();
        columns.extend([
            Column::timing("total_ns", total, Scale::Log).of(Unit::Nanoseconds),
            Column::detail("basis", "Basis of the filter's time", Scale::Category),
            Column::detail("runner_up", "The runner-up", Scale::Category),
            Column::timing("runner_up_ns", "The runner-up (ns a lookup)", Scale::Log)
                .of(Unit::Nanoseconds),
        ]);
        columns
    }

    fn forecast(&self, cell: &Cell) -> Result<Forecast> {
        let question = self.question(cell);
        question.check()?;
        let list = Shortlist::new(self.registry, &question);
        Ok(quick_forecast(&list, question.n))
    }

    fn is_counted(&self) -> bool {
        false
    }

    fn time(&self, cell: &Cell, _round: u64) -> Result<Figures> {
        let advice = advise(self.registry, &self.question(cell), &Effort::quick())?;
        let pick = advice.pick.context("nothing fits")?.choice;
        let runner_up = advice.runners_up.first();
        Ok(Figures::new()
            .with(VARIANT, pick.variant)
            .with("pick_fpr", pick.fpr.value)
            .with("pick_bytes", pick.bytes.value)
            .with("total_ns", pick.total_ns.value)
            .with("basis", pick.lookup_ns.basis.name())
            .with("runner_up", runner_up.map(|it| it.variant))
            .with("runner_up_ns", runner_up.map(|it| it.total_ns.value)))
    }
}
