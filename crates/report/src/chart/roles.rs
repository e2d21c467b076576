//! Decides which axes of a sweep become a chart's series, its panels and its caption.

use std::collections::{BTreeMap, BTreeSet};

use bloomlab_runner::column::{Column, Role, Scale};
use bloomlab_runner::table::Row;

use super::factor::{Factor, key};
use super::settings::{Chart, Kind};
use crate::run::{OPTIONS, VARIANT, Value};

/// Every axis that tells rows apart has one of these parts, so no two rows fall on one point.
pub struct Roles<'a> {
    /// What a series runs along: x, or the axis that moves x when x is itself a result.
    pub along: Vec<Factor<'a>>,
    pub series: Vec<Factor<'a>>,
    pub panels: Vec<Factor<'a>>,
    /// The axes with one value throughout.
    pub fixed: Vec<Factor<'a>>,
}

impl<'a> Roles<'a> {
    pub fn assign(chart: &Chart<'a>, kind: Kind, columns: &'a [Column], rows: &[Row<'a>]) -> Self {
        let factor = |column| Factor::new(column, rows);
        let mut along = match chart.along {
            _ if kind == Kind::Map => vec![chart.x, chart.y[0]],
            _ if kind.has_categories() || chart.x.role == Role::Axis => vec![chart.x],
            column => Vec::from_iter(column),
        };
        along.dedup();
        let variant = columns
            .iter()
            .filter(|it| it.name == VARIANT && !along.contains(it));
        let series = chart.series.clone().unwrap_or_else(|| variant.collect());
        let unassigned = columns.iter().filter(|column| {
            column.role == Role::Axis && !along.contains(column) && !series.contains(column)
        });
        let (panels, fixed) = unassigned.map(factor).partition(Factor::varies);
        let mut roles = Self {
            along: along.into_iter().map(factor).collect(),
            series: series.into_iter().map(factor).collect(),
            panels,
            fixed,
        };
        roles.drop_implied_panels(rows.len());
        roles.keep_options_with_variant();
        if roles.along.is_empty() {
            roles.find_along(chart.x, rows);
        }
        roles
    }

    /// Every factor in use but the panel at `skipped`.
    fn others(&self, skipped: usize) -> impl Iterator<Item = &Factor<'a>> {
        let panels = self.panels[..skipped]
            .iter()
            .chain(&self.panels[skipped + 1..]);
        self.along.iter().chain(&self.series).chain(panels)
    }

    /// An axis that only follows from others, as the SIMD level does for a variant without
    /// kernels, was not swept.
    fn drop_implied_panels(&mut self, rows: usize) {
        for index in (0..self.panels.len()).rev() {
            let panel = &self.panels[index];
            let mut implied = BTreeMap::new();
            let follows = (0..rows).all(|row| {
                let level = panel.level(row);
                *implied.entry(key(self.others(index), row)).or_insert(level) == level
            });
            if follows && !panel.is(VARIANT) {
                self.panels.remove(index);
            }
        }
    }

    fn keep_options_with_variant(&mut self) {
        let Some(options) = self.panels.iter().position(|it| it.is(OPTIONS)) else {
            return;
        };
        for factors in [&mut self.series, &mut self.along] {
            if let Some(variant) = factors.iter().position(|it| it.is(VARIANT)) {
                return factors.insert(variant + 1, self.panels.remove(options));
            }
        }
    }

    /// Picks the numeric axis that moves `x` the most while the others stand still.
    fn find_along(&mut self, x: &Column, rows: &[Row]) {
        let movement = |index: usize| {
            let mut groups = BTreeMap::<_, BTreeSet<_>>::new();
            for (row, &cells) in rows.iter().enumerate() {
                if let Value::Number(number) = Value::of(cells, x) {
                    groups
                        .entry(key(self.others(index), row))
                        .or_default()
                        .insert(number);
                }
            }
            let spans = groups
                .values()
                .filter(|it| it.len() > 1)
                .filter_map(|numbers| {
                    let (least, most) = (numbers.first()?.0, numbers.last()?.0);
                    Some((most - least) / (most.abs() + least.abs()))
                });
            spans.sum::<f64>()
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
