//! Rows arranged into panels, series and points, ready to paint.

use anyhow::Result;
use bloomlab_results::column::{Column, SEED, Scale};
use bloomlab_results::table::Row;

use super::arrange::{Arranger, MOST_PANELS};
use super::factor::{Factor, Level, phrase};
use super::grouping::Grouping;
use super::select::select;
use super::settings::{Chart, ChartKind};
use super::style::Style;
use crate::notation::counted;
use crate::run::{Reading, Run};

/// All that a chart shows, with nothing yet placed.
pub struct Plot<'a> {
    pub chart: &'a Chart<'a>,
    pub kind: ChartKind,
    pub title: &'a str,
    /// The settings that all the rows share.
    pub caption: String,
    pub panels: Vec<Panel<'a>>,
    pub notes: Vec<String>,
}

/// One pair of axes and what is drawn between them.
pub struct Panel<'a> {
    pub title: String,
    /// The column that gives the y axis its title and scale.
    pub y: &'a Column,
    /// Panels of one group share their y range.
    pub y_group: usize,
    pub series: Vec<Series>,
}

/// The points that have one entry in the legend.
pub struct Series {
    /// Its place in the legend.
    pub rank: usize,
    pub label: String,
    pub points: Vec<Point>,
}

/// One figure of one row.
pub struct Point {
    /// Where the row stands along its series.
    pub steps: Vec<Step>,
    pub x: Reading,
    /// The row lacks the x axis, and so holds for all of it.
    pub spans_x: bool,
    /// On a map, the figure by which the series compete.
    pub y: Reading,
    pub model: Option<f64>,
    pub style: Style,
}

/// One value of an axis that a series runs along.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Step {
    pub level: Level,
    pub label: String,
}

impl<'a> Plot<'a> {
    pub fn new(chart: &'a Chart<'a>, run: &'a Run) -> Result<Self> {
        let rows = select(run, &chart.conditions)?;
        let kind = kind(chart, &rows);
        let grouping = Grouping::assign(chart, kind, run.columns(), &rows);
        let fixed = grouping.fixed.iter();
        let fixed = fixed.filter(|it| !it.is(SEED) && !it.levels.is_empty());
        let caption = phrase(fixed.map(|factor| factor.setting(Some(0))));
        let arranger = Arranger::new(chart, kind, grouping, rows);

        let mut notes = Vec::new();
        let mut keys = arranger.panel_keys();
        if keys.len() > MOST_PANELS {
            keys.truncate(MOST_PANELS);
            notes.push(format!(
                "Only the first {MOST_PANELS} panels are drawn: choose rows with `where`."
            ));
        }
        if let blank @ 1.. = arranger.blank_rows() {
            let rows = counted(blank, "row");
            notes.push(format!("Not drawn for lack of a value: {rows}."));
        }
        let panels = keys.iter().enumerate();
        let panels = panels.flat_map(|(index, key)| arranger.panels(index, key));
        let panels: Vec<_> = panels.filter(|panel| !panel.series.is_empty()).collect();
        if panels.is_empty() {
            notes.insert(0, "No rows to draw.".into());
        }
        Ok(Self {
            chart,
            kind,
            title: chart.title.as_ref().unwrap_or(&run.manifest.question),
            caption,
            panels,
            notes,
        })
    }

    pub fn points(&self) -> impl Iterator<Item = &Point> + Clone {
        self.panels.iter().flat_map(Panel::points)
    }

    /// The title of the y axis of `panel`.
    pub fn y_label<'p>(&'p self, panel: &'p Panel) -> &'p str {
        self.chart.y_axis.label.as_ref().unwrap_or(&panel.y.label)
    }

    pub fn x_label(&self) -> &str {
        let chart = self.chart;
        chart.x_axis.label.as_ref().unwrap_or(&chart.x.label)
    }
}

impl Panel<'_> {
    pub fn points(&self) -> impl Iterator<Item = &Point> + Clone {
        self.series.iter().flat_map(|series| &series.points)
    }
}

fn kind(chart: &Chart, rows: &[Row]) -> ChartKind {
    let named = chart.x.scale == Scale::Category || !Factor::new(chart.x, rows).is_numeric();
    let log = chart.y.iter().any(|y| chart.y_scale(y) == Scale::Log);
    match chart.kind {
        Some(kind) if kind.has_categories() || !named => kind,
        None if !named => ChartKind::Lines,
        _ if log => ChartKind::Dots,
        _ => ChartKind::Bars,
    }
}
