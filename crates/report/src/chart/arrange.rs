//! Deals a chart's rows out into panels and series, and gives each series its look.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::zip;

use bloomlab_results::column::{Column, OPTIONS, Role, Unit, VARIANT};
use bloomlab_results::table::Row;
use itertools::Itertools;
use ordered_float::OrderedFloat;

use super::factor::{Level, key, phrase};
use super::grouping::Grouping;
use super::plot::{Panel, Point, Series, Step};
use super::settings::{Chart, ChartKind, YSharing};
use super::style::{Style, TREATMENTS};
use crate::run::{Reading, number};

/// More would be unreadable, and would let a file grow with the square of the rows.
pub const MOST_PANELS: usize = 48;

/// What tells one series from another: its levels, and which of the `y` columns it shows.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct SeriesKey {
    levels: Vec<Level>,
    y: usize,
}

struct SeriesLook {
    rank: usize,
    /// Its place among the series that differ in more than the variant.
    treatment: usize,
}

pub struct Arranger<'a> {
    chart: &'a Chart<'a>,
    kind: ChartKind,
    grouping: Grouping<'a>,
    rows: Vec<Row<'a>>,
    looks: BTreeMap<SeriesKey, SeriesLook>,
    treatments: usize,
    /// Whether the series are told apart in their variants' colours.
    by_variant: bool,
}

impl<'a> Arranger<'a> {
    pub fn new(
        chart: &'a Chart<'a>,
        kind: ChartKind,
        grouping: Grouping<'a>,
        rows: Vec<Row<'a>>,
    ) -> Self {
        let keys = (0..rows.len()).map(|row| key(&grouping.series, row));
        let keys = keys.cartesian_product(0..chart.figures_per_panel());
        let keys: BTreeSet<_> = keys.map(|(levels, y)| SeriesKey { levels, y }).collect();
        let variant = grouping.series.iter().position(|it| it.is(VARIANT));
        let options = grouping.series.iter().position(|it| it.is(OPTIONS));
        // Each variant numbers its own options from 0, so its first set has the plain look.
        let mut options_of = BTreeMap::<Level, BTreeMap<Level, usize>>::new();
        let beyond_variant = |key: &SeriesKey| {
            let mut rest = key.clone();
            let variant = variant.and_then(|index| rest.levels[index].take());
            if let Some(options) = options {
                let seen = options_of.entry(variant).or_default();
                let next = seen.len();
                rest.levels[options] = Some(*seen.entry(key.levels[options]).or_insert(next));
            }
            // A series that lacks an axis looks like the first value of it.
            for level in &mut rest.levels {
                level.get_or_insert(0);
            }
            rest
        };
        let rests: Vec<_> = keys.iter().map(beyond_variant).collect();
        let distinct = Vec::from_iter(BTreeSet::from_iter(&rests));
        let looks = rests.iter().enumerate().map(|(rank, rest)| {
            let treatment = distinct.partition_point(|other| *other < rest);
            SeriesLook { rank, treatment }
        });
        let variants_compete = variant.is_some_and(|index| grouping.series[index].varies());
        Self {
            looks: keys.into_iter().zip(looks).collect(),
            treatments: distinct.len(),
            by_variant: variants_compete || distinct.len() <= TREATMENTS,
            chart,
            kind,
            grouping,
            rows,
        }
    }

    /// How many rows have no value to draw.
    pub fn blank_rows(&self) -> usize {
        let blank = |row, y| self.point(row, y, Style::NEUTRAL).is_none();
        let blank_row = |&row: &usize| self.chart.y.iter().all(|y| blank(row, y));
        (0..self.rows.len()).filter(blank_row).count()
    }

    /// One more than can be drawn, at most. A row that lacks an axis joins the others' panels.
    pub fn panel_keys(&self) -> Vec<Vec<Level>> {
        let keys = (0..self.rows.len()).map(|row| key(&self.grouping.panels, row));
        let keys = keys.sorted().dedup();
        let keys = keys.sorted_by_key(|key| key.iter().filter(|it| it.is_none()).count());
        let mut panels: Vec<Vec<Level>> = Vec::new();
        for key in keys {
            if panels.len() <= MOST_PANELS && !panels.iter().any(|panel| fits(&key, panel)) {
                panels.push(key);
            }
        }
        panels.sort();
        panels
    }

    /// The panels of one combination of settings: one, or one for each `y` column.
    pub fn panels(&self, index: usize, panel: &[Level]) -> Vec<Panel<'a>> {
        let factors = &self.grouping.panels;
        let in_panel = |&row: &usize| fits(&key(factors, row), panel);
        let rows: Vec<_> = (0..self.rows.len()).filter(in_panel).collect();
        let title = match (&factors[..], panel) {
            // Alone, a number has room for its column's title and unit.
            ([only], &[level @ Some(_)])
                if only.is_numeric() && only.column.unit != Unit::Seconds =>
            {
                format!("{}: {}", only.column.label, only.value(level))
            }
            _ => phrase(zip(factors, panel).map(|(it, &level)| it.label(level))),
        };
        let together = self.chart.figures_per_panel();
        let groups = (index * self.chart.y.len())..;
        let panels = self.chart.y.chunks(together).zip(groups).enumerate();
        let panels = panels.map(|(column, (columns, own))| Panel {
            y_group: match self.chart.y_shared {
                YSharing::Column => column,
                YSharing::All => 0,
                YSharing::None => own,
            },
            title: title.clone(),
            y: columns[0],
            series: self
                .series(&rows, columns)
                .chain(self.baseline(&rows))
                .collect(),
        });
        panels.collect()
    }

    fn series(&self, rows: &[usize], columns: &[&Column]) -> impl Iterator<Item = Series> {
        let mut all = BTreeMap::new();
        for &row in rows {
            for (y, column) in columns.iter().enumerate() {
                let key = SeriesKey {
                    levels: key(&self.grouping.series, row),
                    y,
                };
                let look = &self.looks[&key];
                let levels = self.grouping.series.iter().zip(&key.levels);
                let names = levels.map(|(factor, &level)| factor.label(level));
                let label = phrase(names.chain((columns.len() > 1).then(|| column.label.clone())));
                let Some(point) = self.point(row, column, self.style(row, look, &label)) else {
                    continue;
                };
                let series = all.entry(look.rank).or_insert((label, Vec::new()));
                series.1.push(point);
            }
        }
        all.into_iter()
            .map(|(rank, (label, points))| Series::new(rank, label, points))
    }

    /// Rows of different series repeat the baseline, which is drawn once.
    fn baseline(&self, rows: &[usize]) -> Option<Series> {
        let column = self.chart.baseline?;
        let point = |&row| self.point(row, column, Style::BASELINE);
        let place = |point: &Point| (point.steps.clone(), point.y.value.map(OrderedFloat));
        let points = rows.iter().filter_map(point).unique_by(place).collect_vec();
        (!points.is_empty()).then(|| Series::new(usize::MAX, column.label.clone(), points))
    }

    fn style(&self, row: usize, look: &SeriesLook, label: &str) -> Style {
        let variant = self.rows[row].text(VARIANT);
        if self.kind == ChartKind::Map && !self.grouping.series.iter().any(|it| it.is(VARIANT)) {
            Style::of_variant(label)
        } else if self.by_variant && !variant.is_empty() {
            Style::of_variant(variant).treated(look.treatment)
        } else {
            Style::on_ramp(look.treatment, self.treatments)
        }
    }

    fn point(&self, index: usize, column: &Column, style: Style) -> Option<Point> {
        let (chart, row) = (self.chart, self.rows[index]);
        let steps = self.grouping.along.iter().map(|factor| Step {
            level: factor.level(index),
            label: factor.value(factor.level(index)),
        });
        let x = Reading::of(row, chart.x);
        let model = column.model.as_ref().filter(|_| chart.model);
        let point = Point {
            steps: steps.collect(),
            x,
            spans_x: chart.x.role == Role::Axis && !x.is_known(),
            y: match self.kind {
                ChartKind::Map => chart.lowest.map_or_default(|it| Reading::of(row, it)),
                _ => Reading::of(row, column),
            },
            model: model.and_then(|model| number(row, model)),
            style,
        };
        let has_x = self.kind.has_categories() || point.spans_x || x.is_known();
        let has_y = match self.kind {
            ChartKind::Map => chart.lowest.is_none() || point.y.value.is_some(),
            _ => point.y.is_known() || point.model.is_some(),
        };
        (has_x && has_y).then_some(point)
    }
}

impl Series {
    fn new(rank: usize, label: String, mut points: Vec<Point>) -> Self {
        points.sort_by(|a, b| a.steps.cmp(&b.steps));
        Self {
            rank,
            label,
            points,
        }
    }
}

/// Whether a row with these levels belongs in `panel`.
fn fits(row: &[Level], panel: &[Level]) -> bool {
    zip(row, panel).all(|(own, panel)| own.is_none() || own == panel)
}
