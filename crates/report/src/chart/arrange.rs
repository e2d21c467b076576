//! Deals a chart's rows out into panels and series, and gives each series its look.

use std::collections::{BTreeMap, BTreeSet};

use bloomlab_results::column::{Column, OPTIONS, Role, Unit, VARIANT};
use bloomlab_results::table::Row;

use super::factor::{Level, key, phrase};
use super::plot::{Panel, Point, Series, Step};
use super::roles::Roles;
use super::settings::{Chart, Kind, Several, Sharing};
use super::style::{Style, TREATMENTS};
use crate::run::{Finite, Reading, number};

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
    kind: Kind,
    roles: Roles<'a>,
    rows: Vec<Row<'a>>,
    looks: BTreeMap<SeriesKey, SeriesLook>,
    treatments: usize,
    /// Whether the series are told apart in their variants' colours.
    by_variant: bool,
}

impl<'a> Arranger<'a> {
    pub fn new(chart: &'a Chart<'a>, kind: Kind, roles: Roles<'a>, rows: Vec<Row<'a>>) -> Self {
        let overlaid = if chart.y_as == Several::Series {
            chart.y.len()
        } else {
            1
        };
        let mut keys = BTreeSet::new();
        for row in 0..rows.len() {
            let levels = key(&roles.series, row);
            keys.extend((0..overlaid).map(|y| SeriesKey {
                levels: levels.clone(),
                y,
            }));
        }
        let variant = roles.series.iter().position(|it| it.is(VARIANT));
        let options = roles.series.iter().position(|it| it.is(OPTIONS));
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
            rest.levels
                .iter_mut()
                .for_each(|level| *level = level.or(Some(0)));
            rest
        };
        let rests: Vec<_> = keys.iter().map(beyond_variant).collect();
        let distinct = Vec::from_iter(BTreeSet::from_iter(&rests));
        let looks = keys
            .into_iter()
            .zip(&rests)
            .enumerate()
            .map(|(rank, (key, rest))| {
                let treatment = distinct.partition_point(|other| *other < rest);
                (key, SeriesLook { rank, treatment })
            });
        let variants_compete = variant.is_some_and(|index| roles.series[index].varies());
        Self {
            looks: looks.collect(),
            treatments: distinct.len(),
            by_variant: variants_compete || distinct.len() <= TREATMENTS,
            chart,
            kind,
            roles,
            rows,
        }
    }

    /// How many rows have no value to draw.
    pub fn blank_rows(&self) -> usize {
        let drawn = |row| {
            self.chart
                .y
                .iter()
                .any(|y| self.point(row, y, Style::NEUTRAL).is_some())
        };
        (0..self.rows.len()).filter(|&row| !drawn(row)).count()
    }

    /// One more than can be drawn, at most. A row that lacks an axis joins the others' panels.
    pub fn panel_keys(&self) -> Vec<Vec<Level>> {
        let keys: BTreeSet<_> = (0..self.rows.len())
            .map(|row| key(&self.roles.panels, row))
            .collect();
        let mut keys = Vec::from_iter(keys);
        keys.sort_by_key(|key| key.iter().filter(|level| level.is_none()).count());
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
        let factors = &self.roles.panels;
        let in_panel = |&row: &usize| fits(&key(factors, row), panel);
        let rows: Vec<_> = (0..self.rows.len()).filter(in_panel).collect();
        let title = match (&factors[..], panel) {
            // Alone, a number has room for its column's title and unit.
            ([only], &[level @ Some(_)])
                if only.is_numeric() && only.column.unit != Unit::Seconds =>
            {
                format!("{}: {}", only.column.label, only.value(level))
            }
            _ => phrase(
                factors
                    .iter()
                    .zip(panel)
                    .map(|(it, &level)| it.label(level)),
            ),
        };
        let together = match self.chart.y_as {
            Several::Series => self.chart.y.len(),
            Several::Panels => 1,
        };
        let groups = (index * self.chart.y.len())..;
        let panels = self.chart.y.chunks(together).zip(groups).enumerate();
        let panels = panels.map(|(column, (columns, own))| Panel {
            y_group: match self.chart.y_shared {
                Sharing::Column => column,
                Sharing::All => 0,
                Sharing::None => own,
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
                    levels: key(&self.roles.series, row),
                    y,
                };
                let look = &self.looks[&key];
                let levels = self.roles.series.iter().zip(&key.levels);
                let names = levels.map(|(factor, &level)| factor.label(level));
                let label = phrase(names.chain((columns.len() > 1).then(|| column.label.clone())));
                let Some(point) = self.point(row, column, self.style(row, look, &label)) else {
                    continue;
                };
                let (rank, points) = (look.rank, Vec::new());
                let series = all.entry(rank).or_insert(Series {
                    rank,
                    label,
                    points,
                });
                series.points.push(point);
            }
        }
        all.into_values().map(Series::sorted)
    }

    /// Rows of different series repeat the baseline, which is drawn once.
    fn baseline(&self, rows: &[usize]) -> Option<Series> {
        let column = self.chart.baseline?;
        let mut seen = BTreeSet::new();
        let points = rows
            .iter()
            .filter_map(|&row| self.point(row, column, Style::BASELINE));
        let points: Vec<_> = points
            .filter(|point| seen.insert((point.steps.clone(), point.y.value.map(Finite))))
            .collect();
        let (rank, label) = (usize::MAX, column.label.clone());
        (!points.is_empty()).then(|| {
            Series {
                rank,
                label,
                points,
            }
            .sorted()
        })
    }

    fn style(&self, row: usize, look: &SeriesLook, label: &str) -> Style {
        let variant = self.rows[row].text(VARIANT);
        if self.kind == Kind::Map && !self.roles.series.iter().any(|it| it.is(VARIANT)) {
            Style::of_variant(label)
        } else if self.by_variant && !variant.is_empty() {
            Style::of_variant(variant).treated(look.treatment)
        } else {
            Style::of_step(look.treatment, self.treatments)
        }
    }

    fn point(&self, index: usize, column: &Column, style: Style) -> Option<Point> {
        let (chart, row) = (self.chart, self.rows[index]);
        let steps = self.roles.along.iter().map(|factor| {
            let level = factor.level(index);
            Step {
                level,
                label: factor.value(level),
            }
        });
        let x = Reading::of(row, chart.x);
        let model = column.model.as_ref().filter(|_| chart.model);
        let point = Point {
            steps: steps.collect(),
            x,
            spans_x: chart.x.role == Role::Axis && !x.is_known(),
            y: match self.kind {
                Kind::Map => chart
                    .lowest
                    .map(|it| Reading::of(row, it))
                    .unwrap_or_default(),
                _ => Reading::of(row, column),
            },
            model: model.and_then(|model| number(row, model)),
            style,
        };
        let has_x = self.kind.has_categories() || point.spans_x || x.is_known();
        let has_y = match self.kind {
            Kind::Map => chart.lowest.is_none() || point.y.value.is_some(),
            _ => point.y.is_known() || point.model.is_some(),
        };
        (has_x && has_y).then_some(point)
    }
}

impl Series {
    fn sorted(mut self) -> Self {
        self.points.sort_by(|a, b| a.steps.cmp(&b.steps));
        self
    }
}

/// Whether a row with these levels belongs in `panel`.
fn fits(row: &[Level], panel: &[Level]) -> bool {
    row.iter()
        .zip(panel)
        .all(|(own, panel)| own.is_none() || own == panel)
}
