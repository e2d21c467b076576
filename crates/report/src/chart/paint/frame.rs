//! What the kinds of panel share: axes with their ticks and titles, and the marks of a figure.

use std::collections::BTreeMap;

use plotters::style::text_anchor::HPos;

use crate::chart::axis::{Axis, Origin, Place, Tick};
use crate::chart::canvas::{Area, Canvas, at};
use crate::chart::font::Font;
use crate::chart::plot::{Panel, Plot, Point};
use crate::chart::style::{GRID, INK};
use crate::notation::counted;
use crate::run::Reading;

const TICK_LENGTH: f64 = 4.0;
const MINOR_TICK_LENGTH: f64 = 2.5;
/// From an axis to its tick labels.
pub const LABEL_OFFSET: f64 = 7.0;
pub const ARROW_LENGTH: f64 = 15.0;
/// Whiskers shorter than this hide behind their marker.
pub const SHORTEST_WHISKER: f64 = 5.0;

/// The y axis of each group of panels that share one, so that they can be compared by eye.
pub struct FigureAxes(BTreeMap<usize, Axis>);

impl FigureAxes {
    /// Each axis also covers the value that `also` gives for each point.
    pub fn new(plot: &Plot, origin: Origin, also: impl Fn(&Point) -> Option<f64>) -> Self {
        let chart = plot.chart;
        let mut groups = BTreeMap::new();
        for panel in &plot.panels {
            let (_, readings) = groups.entry(panel.y_group).or_insert((panel.y, Vec::new()));
            for point in panel.points() {
                let others = [point.model, chart.reference, also(point)];
                readings.extend(others.into_iter().flatten().map(exactly).chain([point.y]));
            }
        }
        let axes = groups.into_iter().map(|(group, (column, readings))| {
            (group, Axis::new(column, &chart.y_axis, &readings, origin))
        });
        Self(axes.collect())
    }

    pub fn of(&self, panel: &Panel) -> &Axis {
        &self.0[&panel.y_group]
    }

    /// Each point with its axis.
    pub fn points<'p>(
        &'p self,
        plot: &'p Plot,
    ) -> impl Iterator<Item = (&'p Point, &'p Axis)> + Clone {
        plot.panels
            .iter()
            .flat_map(|panel| panel.points().map(|point| (point, self.of(panel))))
    }
}

pub fn exactly(value: f64) -> Reading {
    Reading {
        value: Some(value),
        ..Reading::default()
    }
}

/// Explains the marks that these figures get.
pub fn notes<'a>(figures: impl Iterator<Item = (Reading, &'a Axis)> + Clone) -> Vec<String> {
    let mut places = figures
        .clone()
        .filter_map(|(reading, axis)| axis.place(reading));
    let mut notes = Vec::new();
    if figures
        .clone()
        .any(|(reading, axis)| axis.interval(reading).is_some())
    {
        notes.push("Whiskers show intervals, unless too small to see.".into());
    }
    if places.clone().any(Place::is_bound) {
        notes.push("An arrow marks an upper bound: none was seen.".into());
    }
    let outside = places.clone().filter(|place| !place.is_visible()).count();
    if places.any(|place| place == Place::BelowScale) {
        notes.push("Zeros are set apart, below the log scale's resolution.".into());
    }
    if outside > 0 {
        notes.push(format!(
            "Outside the range shown: {}.",
            counted(outside, "value")
        ));
    }
    notes
}

/// An axis title, wrapped to the axis's length.
pub struct Title(Vec<String>);

impl Title {
    pub fn new(text: &str, length: f64) -> Self {
        Self(Font::LABEL.wrap(text, length, 3))
    }

    /// The room that it takes beside the tick labels.
    pub fn depth(&self) -> f64 {
        self.0.len() as f64 * Font::LABEL.line_height() + 4.0
    }

    /// Along the bottom of `area`, under the middle of `data`.
    pub fn paint_below(&self, canvas: &mut Canvas, area: Area, data: Area) {
        let half = Font::LABEL.widest(&self.0) / 2.0;
        let middle = data.centre().x.min(area.right - half);
        let top = at(middle, area.bottom - self.depth() + 4.0);
        canvas.paragraph(&self.0, top, Font::LABEL, HPos::Center);
    }

    /// Up the left of `area`, beside the middle of `data`.
    pub fn paint_beside(&self, canvas: &mut Canvas, area: Area, data: Area) {
        canvas.upright_paragraph(&self.0, at(area.left, data.centre().y), Font::LABEL);
    }
}

/// The room under the data for one line of tick labels.
pub fn tick_depth() -> f64 {
    LABEL_OFFSET + Font::TICK.line_height()
}

/// Draws `axis` along the bottom of `data`. No label reaches past `right`.
pub fn paint_bottom_axis(canvas: &mut Canvas, axis: &Axis, data: Area, right: f64) {
    for tick in axis.ticks(data.width(), |label| {
        (Font::TICK.width(label) + 14.0).max(36.0)
    }) {
        let foot = data.spot(tick.share, 0.0);
        canvas.rule(foot, data.spot(tick.share, 1.0), GRID);
        canvas.rule(foot, foot.moved(0.0, TICK_LENGTH), INK);
        let middle = foot.x.min(right - Font::TICK.width(&tick.label) / 2.0);
        canvas.paragraph(
            &[tick.label],
            at(middle, foot.y + LABEL_OFFSET),
            Font::TICK,
            HPos::Center,
        );
    }
    for share in axis.minor_ticks(data.width()) {
        let foot = data.spot(share, 0.0);
        canvas.rule(foot, foot.moved(0.0, MINOR_TICK_LENGTH), INK);
    }
    canvas.rule(data.spot(0.0, 0.0), data.spot(1.0, 0.0), INK);
}

/// The ticks of an upright axis. They come first, since their labels decide the left margin.
pub fn left_ticks(axis: &Axis, height: f64) -> Vec<Tick> {
    axis.ticks(height, |_| 26.0)
}

pub fn paint_left_axis(canvas: &mut Canvas, axis: &Axis, data: Area) {
    for tick in left_ticks(axis, data.height()) {
        let foot = data.spot(0.0, tick.share);
        // At the very bottom, a grid line would cover the other axis.
        if foot.y < data.bottom - 1.0 {
            canvas.rule(foot, data.spot(1.0, tick.share), GRID);
        }
        canvas.rule(foot, foot.moved(-TICK_LENGTH, 0.0), INK);
        canvas.text(
            &tick.label,
            foot.moved(-LABEL_OFFSET, 0.0),
            Font::TICK,
            HPos::Right,
        );
    }
    for share in axis.minor_ticks(data.height()) {
        let foot = data.spot(0.0, share);
        canvas.rule(foot, foot.moved(-MINOR_TICK_LENGTH, 0.0), INK);
    }
    canvas.rule(data.spot(0.0, 0.0), data.spot(0.0, 1.0), INK);
}
