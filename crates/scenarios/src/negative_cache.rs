//! A filter of a backend's keys, which spares it the calls for keys that it does not have.
//!
//! Calls are counted and the filter is timed. No backend runs, so a lookup's whole time is
//! modelled from the stated cost of a call. The predictions use the advisor's cost model.

use std::time::Duration;

use anyhow::Result;
use bloomlab_keys::{CHUNK_KEYS, Side};
use bloomlab_results::column::{Column, Scale, Unit};
use bloomlab_results::figures::Figures;
use bloomlab_runner::cost::{self, Guard};
use bloomlab_runner::kind::{Cell, Experiment, Forecast, Kind};
use bloomlab_runner::registry::Call;
use bloomlab_runner::spec::{Axis, Design, Population, Reader};
use bloomlab_runner::timing;
use bloomlab_runner::trial::{Replica, Trial};

use crate::axes;
use crate::columns::{Compared, FalsePositives, Footprint};
use crate::lookup_mix::LookupMix;
use crate::set_filter::passes;

pub const KIND: Kind = Kind {
    name: "negative-cache",
    summary: "Backend calls that a filter of the backend's keys spares",
    read,
};

const CALLS: Compared = Compared::new("calls", "Backend calls", Scale::Linear);
const WASTED_CALLS: Compared =
    Compared::new("wasted_calls", "Backend calls for absent keys", Scale::Log);

/// A timed round counts its calls over this many lookups at most.
const ROUND_LOOKUPS: u64 = 1_000_000;

struct NegativeCache<'a> {
    design: Axis<Design<'a>>,
    population: Axis<Population>,
    lookups: Axis<u64>,
    hit_share: Axis<f64>,
    cost: Axis<Duration>,
    call: Axis<Call>,
}

fn read<'a>(spec: &mut Reader<'a>) -> Result<Box<dyn Experiment + 'a>> {
    let cost = Column::axis(
        "lookup_cost",
        "Stated cost of a backend call (s)",
        Scale::Log,
    )
    .of(Unit::Seconds);
    Ok(Box::new(NegativeCache {
        design: spec.designs()?,
        population: spec.populations(None)?,
        lookups: axes::count(spec, "lookups", "Lookups", 1_000_000)?,
        hit_share: axes::hit_share(spec, "Lookups for keys that exist", 0.2)?,
        cost: spec.lookup_costs(cost)?,
        call: spec.calls([Call::Single, Call::Batch])?,
    }))
}

/// The lookups that got past the filter.
struct Calls {
    lookups: LookupMix,
    for_members: u64,
    wasted: u64,
}

impl Calls {
    fn total(&self) -> u64 {
        self.for_members + self.wasted
    }
}

impl NegativeCache<'_> {
    fn trial(&self, cell: &Cell) -> Trial<'_> {
        let (design, Population { source, n }) = (self.design.of(cell), self.population.of(cell));
        Trial::new(
            design.variant,
            design.request(*n, cell.seed),
            source.clone(),
        )
    }

    fn cost_model(&self, cell: &Cell) -> cost::Lookups {
        cost::Lookups {
            hit_share: *self.hit_share.of(cell),
            cost_ns: self.cost.of(cell).as_nanos() as f64,
        }
    }

    fn calls(&self, cell: &Cell, replica: &Replica, wanted: u64) -> Result<Calls> {
        let lookups = LookupMix::new(&replica.keys, wanted, *self.hit_share.of(cell))?;
        let (mut for_members, mut answers) = (0, Vec::new());
        for group in lookups.groups(CHUNK_KEYS as u64, cell.seed) {
            let members = replica.keys.keys(Side::Members, group.members);
            for_members += passes(&*replica.filter, members.batch().keys(), &mut answers);
        }
        Ok(Calls {
            lookups,
            for_members,
            wasted: replica.count_present(Side::Absent, 0..lookups.misses(), Call::Batch),
        })
    }
}

impl Experiment for NegativeCache<'_> {
    fn columns(&self) -> Vec<Column> {
        let time = |name, label, scale| Column::timing(name, label, scale).of(Unit::Nanoseconds);
        let speedup = |name, label| Column::timing(name, label, Scale::Log);
        let filter = "The filter's time (ns per lookup)";
        let by_advisor = "Time of a lookup by the advisor (ns)";
        let saved = "Time saved a lookup, modelled (ns)";
        let break_even = "Hit share past which the filter only costs time, modelled";
        let own = vec![
            Column::figure("calls_saved", "Backend calls saved", Scale::Linear),
            time("filter_ns", filter, Scale::Linear),
            time("modelled_ns", "Time of a lookup, modelled (ns)", Scale::Log),
            time("advisor_ns", by_advisor, Scale::Log),
            Column::figure("modelled_ns_no_filter", "No filter", Scale::Log).of(Unit::Nanoseconds),
            speedup("modelled_speedup", "Speed-up, modelled from counted calls"),
            speedup("advisor_speedup", "Speed-up, by the advisor's model"),
            time("modelled_saved_ns", saved, Scale::Linear),
            Column::timing("break_even_hit_share", break_even, Scale::Linear).of(Unit::Share),
        ];
        let rate = FalsePositives::columns("False-positive rate");
        [
            CALLS.columns(),
            WASTED_CALLS.columns(),
            own,
            rate,
            Footprint::columns(),
        ]
        .concat()
    }

    fn forecast(&self, cell: &Cell) -> Result<Forecast> {
        let trial = self.trial(cell);
        let plan = trial.plan()?;
        Ok(Forecast {
            round_seconds: timing::rough_seconds(&trial, &plan),
            ..Forecast::of_filter(&plan, trial.members + self.lookups.of(cell))
        })
    }

    fn count(&self, cell: &Cell) -> Result<Figures> {
        let trial = self.trial(cell);
        let replica = trial.filled_replica(0)?;
        let calls = self.calls(cell, &replica, *self.lookups.of(cell))?;
        let (lookups, rate) = (calls.lookups, trial.formula_rate(&replica));
        let advisor = self.cost_model(cell);
        let of_lookups = |share: f64| share * lookups.count as f64;
        let passed = rate.map(|rate| of_lookups(advisor.passed_share(rate)));
        let wasted = rate.map(|rate| of_lookups(advisor.wasted_share(rate)));
        let mut false_positives = FalsePositives::default();
        false_positives.add(lookups.misses(), calls.wasted, rate);
        let footprint = Footprint {
            bytes: replica.filter.bytes(),
            false_negatives: lookups.hits() - calls.for_members,
        };
        Ok(CALLS
            .figures(calls.total(), passed, lookups.count)
            .and(WASTED_CALLS.figures(calls.wasted, wasted, lookups.misses()))
            .with("calls_saved", lookups.count - calls.total())
            .with("modelled_ns_no_filter", advisor.ns_without())
            .and(false_positives.figures())
            .and(footprint.figures(trial.members)))
    }

    fn time(&self, cell: &Cell, _: u64) -> Result<Figures> {
        let mut trial = self.trial(cell);
        let replica = trial.filled_replica(0)?;
        let calls = self.calls(cell, &replica, ROUND_LOOKUPS.min(*self.lookups.of(cell)))?;
        let advisor = self.cost_model(cell);
        trial.call = *self.call.of(cell);
        let filter_ns = timing::time_lookup_pass(&trial, &replica, advisor.hit_share, 0)?;

        let calls_per_lookup = calls.total() as f64 / calls.lookups.count as f64;
        let modelled_ns = filter_ns + calls_per_lookup * advisor.cost_ns;
        let guard = trial
            .formula_rate(&replica)
            .map(|rate| Guard { filter_ns, rate });
        let advisor_ns = guard.map(|guard| advisor.ns_with(guard));
        let break_even = guard.map(|guard| guard.break_even_hit_share(advisor.cost_ns));
        Ok(Figures::new()
            .with("filter_ns", filter_ns)
            .with("modelled_ns", modelled_ns)
            .with("advisor_ns", advisor_ns)
            .with("modelled_speedup", advisor.cost_ns / modelled_ns)
            .with("advisor_speedup", advisor_ns.map(|ns| advisor.cost_ns / ns))
            .with("modelled_saved_ns", advisor.cost_ns - modelled_ns)
            .with("break_even_hit_share", break_even))
    }
}
