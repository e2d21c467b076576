//! The kinds of experiment that measure a filter by itself.

mod churn;
mod fill;
mod filters;
mod offer;

use anyhow::Result;

use crate::accuracy::Effort;
use crate::kind::{Cell, Kind};
use crate::registry::{Call, Variant};
use crate::spec::{Axis, Design, Population, Reader};
use crate::trial::Trial;
use bloomlab_keys::quantity::{Count, Ratio};
use bloomlab_results::column::{Column, FALSE_NEGATIVES, Scale, Unit};

/// The first is what a spec with no `scenario` gets.
pub const BUILTIN: [Kind; 3] = [filters::KIND, churn::KIND, fill::KIND];

/// The axes that together make a [`Trial`].
struct Trials<'a> {
    design: Axis<Design<'a>>,
    population: Axis<Population>,
    load: Axis<Ratio>,
    call: Axis<Call>,
}

impl<'a> Trials<'a> {
    /// With no `variant`, a spec gets those that are `suitable`.
    fn read(spec: &mut Reader<'a>, suitable: fn(&Variant) -> bool) -> Result<Self> {
        let load = Column::axis("load", "Keys inserted, over the capacity", Scale::Linear);
        Ok(Self {
            design: spec.designs_where(suitable)?,
            population: spec.populations(None)?,
            load: spec.axis(load, Some(Ratio(1.0)))?,
            call: spec.calls([Call::Batch, Call::Single])?,
        })
    }

    fn of(&self, cell: &Cell) -> Trial<'a> {
        let design = self.design.of(cell);
        let Population { source, n } = self.population.of(cell);
        let request = design.request(*n, cell.seed);
        Trial {
            members: (*n as f64 * self.load.of(cell).0).round().max(1.0) as u64,
            call: *self.call.of(cell),
            ..Trial::new(design.variant, request, source.clone())
        }
    }
}

/// A spec's `max_probes`.
#[derive(Clone, Copy)]
struct ProbeBudget(u64);

impl ProbeBudget {
    const MOST: u64 = 1_000_000_000_000;

    fn read(spec: &mut Reader) -> Result<Self> {
        let given = spec.setting_with("max_probes", |probes: Count| probes.up_to(Self::MOST))?;
        Ok(Self(given.unwrap_or(Effort::default().max_probes)))
    }

    fn effort(self, cell: &Cell) -> Effort {
        Effort {
            max_probes: self.0,
            sweep_size: cell.sweep_size,
        }
    }
}

fn model_column() -> Column {
    Column::figure("fpr_model", "False-positive rate by formula", Scale::Log).of(Unit::Share)
}

fn false_negatives_column() -> Column {
    Column::detail(FALSE_NEGATIVES, "False negatives", Scale::Linear)
}
