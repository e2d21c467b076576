//! Decides which axes of a sweep become a chart's series, its panels and its caption.

use std::collections::BTreeMap;

use bloomlab_results::column::{Column, OPTIONS, Role, Scale, VARIANT};
use bloomlab_results::table::Row;
use itertools::{Itertools, chain};

use super::factor::{Factor, key};
use super::settings::{Chart, ChartKind};
use crate::run::Value;

/// Every axis that tells rows apart has one of these parts, so no two rows fall on one point.
pub struct Grouping<'a> {
    /// What a series runs along: x, or the axis that moves x when x is itself a result.
    pub along: Vec<Factor<'a>>,
    pub series: Vec<Factor<'a>>,
    pub panels: Vec<Factor<'a>>,
    /// Those that the spec named, until they join the rest.
    chosen_panels: Vec<Factor<'a>>,
    /// The axes with one value throughout.
    pub fixed: Vec<Factor<'a>>,
}

impl<'a> Grouping<'a> {
    pub fn assign(
        chart: &Chart<'a>,
        kind: ChartKind,
        columns: &'a [Column],
        rows: &[Row<'a>],
    ) -> Self {
        let factor = |column| Factor::new(column, rows);
        let mut along = match chart.along {
            _ if kind == ChartKind::Map => vec![chart.x, chart.y[0]],
            _ if kind.has_categories() || chart.x.role == Role::Axis => vec![chart.x],
            column => Vec::from_iter(column),
        };
        along.dedup();
        let free = |column: &&Column| !along.contains(column) && !chart.panels.contains(column);
        let variant = columns.iter().filter(|it| it.name == VARIANT).filter(free);
        let series = chart.series.clone().unwrap_or_else(|| variant.collect());
        let axes = columns
            .iter()
            .filter(|it| it.role == Role::Axis && !series.contains(it));
        let (mut panels, fixed): (Vec<_>, _) =
            axes.filter(free).map(factor).partition(Factor::varies);
        let options = panels.extract_if(.., |it| it.is(OPTIONS)).next();
        let mut grouping = Self {
            along: along.into_iter().map(factor).collect(),
            series: series.into_iter().map(factor).collect(),
            chosen_panels: chart.panels.iter().copied().map(factor).collect(),
            panels,
            fixed,
        };
        grouping.drop_implied_panels(rows.len());
        if grouping.along.is_empty() {
            grouping.find_along(chart.x, rows);
        }
        if let Some(options) = options {
            grouping.keep_with_variant(options, rows.len());
        }
        grouping
            .panels
            .splice(..0, grouping.chosen_panels.drain(..));
        grouping
    }

    fn assigned(&self) -> impl Iterator<Item = &Factor<'a>> + Clone {
        chain!(&self.along, &self.series, &self.chosen_panels)
    }

    /// Every factor in use but the panel at `skipped`.
    fn others(&self, skipped: usize) -> impl Iterator<Item = &Factor<'a>> + Clone {
        let (before, from) = self.panels.split_at(skipped);
        self.assigned().chain(before).chain(&from[1..])
    }

    /// An axis that only follows from others, as the hash does for a variant with its own, was
    /// not swept.
    fn drop_implied_panels(&mut self, rows: usize) {
        for index in (0..self.panels.len()).rev() {
            let panel = &self.panels[index];
            if !panel.is(VARIANT) && follows(panel, self.others(index), rows) {
                let implied = self.panels.remove(index);
                // The rows that have this axis at all agree in it.
                self.fixed
                    .extend((implied.levels.len() == 1).then_some(implied));
            }
        }
    }

    /// Options qualify a variant, and so go where it goes. Each swept option also has a column of
    /// its own: once a chart uses one of those, the others stand in for `options`.
    fn keep_with_variant(&mut self, options: Factor<'a>, rows: usize) {
        let is_option = |it: &Factor| {
            !it.is(VARIANT) && it.varies() && follows(it, [&options].into_iter(), rows)
        };
        let mut qualifiers: Vec<_> = self.panels.extract_if(.., |it| is_option(it)).collect();
        if !self.assigned().any(is_option) {
            qualifiers = vec![options];
        }
        for factors in [&mut self.series, &mut self.along, &mut self.panels] {
            if let Some(variant) = factors.iter().position(|it| it.is(VARIANT)) {
                factors.splice(variant + 1..variant + 1, qualifiers);
                return;
            }
        }
        self.panels.append(&mut qualifiers);
    }

    /// Picks the numeric axis that moves `x` the most while the others stand still.
    fn find_along(&mut self, x: &Column, rows: &[Row]) {
        let movement = |index: usize| {
            let numbers = rows.iter().enumerate().filter_map(|(row, &cells)| {
                Some((key(self.others(index), row), Value::of(cells, x).number()?))
            });
            let ends = numbers
                .into_grouping_map()
                .minmax_by(|_, a, b| a.total_cmp(b));
            let ends = ends.into_values().filter_map(|it| it.into_option());
            let spans = ends.filter(|(least, most)| least < most);
            // In order, so that rounding cannot break a tie differently from run to run.
            let spans = spans.map(|(least, most)| (most - least) / (most.abs() + least.abs()));
            spans.sorted_by(f64::total_cmp).sum::<f64>()
        };
        let numeric = |&index: &usize| self.panels[index].column.scale != Scale::Category;
        let best = (0..self.panels.len())
            .filter(numeric)
            .map(|index| (index, movement(index)))
            .max_by(|a, b| a.1.total_cmp(&b.1));
        if let Some((index, _)) = best.filter(|&(_, movement)| movement > 0.0) {
            self.along.push(self.panels.remove(index));
        }
    }
}

/// Whether rows that agree in all of `others` agree in `factor` too.
fn follows<'a>(
    factor: &Factor,
    others: impl Iterator<Item = &'a Factor<'a>> + Clone,
    rows: usize,
) -> bool {
    let mut implied = BTreeMap::new();
    (0..rows).all(|row| {
        let level = factor.level(row);
        *implied.entry(key(others.clone(), row)).or_insert(level) == level
    })
}
