//! A kind of experiment: what a spec's `scenario = "..."` selects.
//!
//! A kind reads its own axes from the spec and measures one cell at a time. Checking the spec,
//! scheduling, resuming, shards, rows and charts are the same for every kind. Another crate adds
//! one to the command by passing it to `bloomlab_cli::run_with`.
//!
//! ```
//! use anyhow::Result;
//! use bloomlab_runner::column::{Column, Scale, Unit};
//! use bloomlab_runner::figures::Figures;
//! use bloomlab_runner::kind::{Cell, Experiment, Forecast, Kind};
//! use bloomlab_runner::quantity::Count;
//! use bloomlab_runner::spec::{Axis, Design, Reader};
//!
//! const FOOTPRINT: Kind = Kind { name: "footprint", summary: "memory of many filters", read };
//!
//! struct Footprint<'a> {
//!     design: Axis<Design<'a>>,
//!     filters: Axis<Count>,
//! }
//!
//! fn read<'a>(spec: &mut Reader<'a>) -> Result<Box<dyn Experiment + 'a>> {
//!     let design = spec.designs()?;
//!     let filters = spec.axis(Column::axis("filters", "Filters", Scale::Log), Some(Count(7)))?;
//!     Ok(Box::new(Footprint { design, filters }))
//! }
//!
//! impl Experiment for Footprint<'_> {
//!     fn columns(&self) -> Vec<Column> {
//!         vec![Column::figure("total_bytes", "Memory (bytes)", Scale::Log).of(Unit::Bytes)]
//!     }
//!
//!     fn forecast(&self, cell: &Cell) -> Result<Forecast> {
//!         Ok(Forecast::of_filter(&self.design.of(cell).plan(1000)?, 1000))
//!     }
//!
//!     fn count(&self, cell: &Cell) -> Result<Figures> {
//!         let filter = self.design.of(cell).build(1000, cell.seed)?;
//!         Ok(Figures::new().with("total_bytes", filter.bytes() * self.filters.of(cell).0))
//!     }
//! }
//! ```

use anyhow::Result;
use bloomlab::Plan;

use crate::spec::Reader;
use bloomlab_results::column::Column;
use bloomlab_results::figures::Figures;

/// An entry in the list of kinds.
#[derive(Clone, Copy)]
pub struct Kind {
    pub name: &'static str,
    /// One line for `bloomlab list`.
    pub summary: &'static str,
    /// Takes the kind's settings and axes from a spec. Any key left over is a mistake in the spec.
    pub read: for<'a> fn(&mut Reader<'a>) -> Result<Box<dyn Experiment + 'a>>,
}

/// One spec of some kind, ready to measure.
///
/// An error from a cell becomes the `status` of its row, and the sweep goes on.
pub trait Experiment: Sync {
    /// The columns of the figures. Those of the axes, `status` and interval bounds are added.
    fn columns(&self) -> Vec<Column>;

    /// What the cell will need, found without building anything.
    fn forecast(&self, cell: &Cell) -> Result<Forecast>;

    /// The figures that depend on the seed alone. Cells are counted in parallel.
    fn count(&self, _cell: &Cell) -> Result<Figures> {
        Ok(Figures::new())
    }

    /// One sample of each [timing](Column::timing) column, with nothing else running.
    ///
    /// If there is such a column, every cell is timed once in each of several rounds. Any other
    /// figure is taken from the first round, unless [`Self::count`] gave it.
    fn time(&self, _cell: &Cell, _round: u64) -> Result<Figures> {
        Ok(Figures::new())
    }

    /// Whether [`Self::count`] measures anything, and so is worth splitting into shards.
    fn is_counted(&self) -> bool {
        true
    }

    /// Whether cells must be counted one at a time, as when they measure the process's memory.
    fn counts_alone(&self) -> bool {
        false
    }
}

/// One combination of a sweep's axes. Each [`Axis`](crate::spec::Axis) gives its value in it.
#[derive(Clone, Copy, Debug)]
pub struct Cell {
    /// The cell's place in the sweep, in which the last axis read changes fastest.
    pub(crate) index: usize,
    /// How many cells the sweep has.
    pub sweep_size: usize,
    /// The source of all the cell's randomness.
    pub seed: u64,
}

/// What a cell will need. The times only order the work and inform `--dry-run`.
#[derive(Clone, Debug, Default)]
pub struct Forecast {
    /// The most memory held at once.
    pub bytes: u64,
    pub count_seconds: f64,
    pub round_seconds: f64,
    /// What is known already, and so appears even in the row of a cell that is too large.
    pub figures: Figures,
}

impl Forecast {
    /// For one filter through which `keys` keys pass. It fills in the columns `m` and `k`.
    pub fn of_filter(plan: &Plan, keys: u64) -> Self {
        let seconds = keys as f64 * rough_seconds_per_key(plan);
        Self {
            bytes: plan.peak_build_bytes,
            count_seconds: seconds,
            round_seconds: seconds,
            figures: Figures::new().with("m", plan.bits).with("k", plan.k),
        }
    }
}

/// Making, hashing and probing an integer key on a recent server, to within a few times.
pub(crate) fn rough_seconds_per_key(plan: &Plan) -> f64 {
    const LAST_LEVEL_CACHE_BYTES: u64 = 16 << 20;
    match plan.peak_build_bytes {
        ..LAST_LEVEL_CACHE_BYTES => 8e-9,
        _ => 25e-9,
    }
}

/// A filter's answer that cannot be right. Unlike other errors of a cell, it fails the run.
#[derive(Debug, thiserror::Error)]
#[error("wrong answer: {0}")]
pub struct WrongAnswer(pub String);
