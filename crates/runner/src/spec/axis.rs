//! The axes of a sweep, and the cells that they span.

use std::collections::HashSet;

use anyhow::{Result, ensure};

use crate::kind::Cell;
use bloomlab_keys::quantity::Count;
use bloomlab_results::column::Column;
use bloomlab_results::figures::{Figures, Value};

/// The most cells that one spec may have.
pub const MOST_CELLS: usize = 100_000;

/// One value of an axis, and how it shows in a row.
pub struct Level<T> {
    pub value: T,
    pub shown: Figures,
}

impl<T> Level<T> {
    /// What `convert` makes of a value in the spec, which `column` shows as it was written.
    pub fn new<W: Clone + Into<Value>>(
        column: &Column,
        written: W,
        convert: impl Fn(W) -> Result<T>,
    ) -> Result<Self> {
        Ok(Self {
            shown: Figures::new().with(&column.name, written.clone()),
            value: convert(written)?,
        })
    }

    /// A level that shows nothing in its row.
    pub fn blank(value: T) -> Self {
        let shown = Figures::new();
        Self { value, shown }
    }
}

/// The values that one setting takes in a sweep.
pub struct Axis<T> {
    values: Vec<T>,
    /// How many combinations this axis and those before it have.
    span: usize,
}

impl<T> Axis<T> {
    /// The value in `cell`.
    pub fn of(&self, cell: &Cell) -> &T {
        &self.values[cell.index / (cell.sweep_size / self.span) % self.values.len()]
    }

    pub fn values(&self) -> &[T] {
        &self.values
    }
}

/// Every combination of the axes read so far.
#[derive(Default)]
pub(crate) struct SweepAxes {
    pub columns: Vec<Column>,
    shown: Vec<Axis<Figures>>,
}

impl SweepAxes {
    pub fn size(&self) -> usize {
        self.shown.last().map_or(1, |axis| axis.span)
    }

    /// Adds an axis. Levels that show alike, as `"1M"` and `1000000` do, are one.
    pub fn add<T>(&mut self, columns: Vec<Column>, mut levels: Vec<Level<T>>) -> Result<Axis<T>> {
        ensure!(!levels.is_empty(), "an axis has no values");
        let mut seen = HashSet::new();
        levels.retain(|level| seen.insert(format!("{:?}", level.shown)));
        let span = check_cells([self.size(), levels.len()])?;
        let (values, shown) = levels.into_iter().map(|it| (it.value, it.shown)).unzip();
        self.columns.extend(columns);
        self.shown.push(Axis {
            values: shown,
            span,
        });
        Ok(Axis { values, span })
    }

    /// The axis columns of `cell`'s row.
    pub fn settings(&self, cell: &Cell) -> Figures {
        let shown = self.shown.iter().map(|axis| axis.of(cell).clone());
        shown.fold(Figures::new(), Figures::and)
    }
}

/// The number of combinations of lists of these lengths, unless it is past the limit.
pub(super) fn check_cells(lengths: impl IntoIterator<Item = usize>) -> Result<usize> {
    let cells = lengths.into_iter().fold(1, usize::saturating_mul);
    ensure!(
        cells <= MOST_CELLS,
        "the sweep has at least {} cells, and the limit is {}; shorten a list or split the spec",
        Count(cells as u64).grouped(),
        Count(MOST_CELLS as u64).grouped()
    );
    Ok(cells)
}
