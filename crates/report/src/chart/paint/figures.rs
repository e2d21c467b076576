//! The axes on which a chart's figures stand, and the notes that explain their marks.

use std::collections::BTreeMap;

use super::axis::{NumberAxis, Origin, Place};
use crate::chart::plot::{Panel, Plot, Point};
use crate::notation::counted;
use crate::run::Reading;

/// The y axis of each group of panels that share one, so that they can be compared by eye.
pub struct FigureAxes(BTreeMap<usize, NumberAxis>);

impl FigureAxes {
    /// Each axis also covers the value that `also` gives for each point.
    pub fn new(plot: &Plot, origin: Origin, also: impl Fn(&Point) -> Option<f64>) -> Self {
        let chart = plot.chart;
        let mut groups = BTreeMap::new();
        for panel in &plot.panels {
            let (_, readings) = groups.entry(panel.y_group).or_insert((panel.y, Vec::new()));
            for point in panel.points() {
                let others = [point.model, chart.reference, also(point)].into_iter();
                readings.extend(others.flatten().map(Reading::exactly).chain([point.y]));
            }
        }
        let axes = groups.into_iter().map(|(group, (column, readings))| {
            (
                group,
                NumberAxis::new(column, &chart.y_axis, &readings, origin),
            )
        });
        Self(axes.collect())
    }

    pub fn of(&self, panel: &Panel) -> &NumberAxis {
        &self.0[&panel.y_group]
    }

    /// The figure of each point, with its axis.
    pub fn figures(&self, plot: &Plot) -> Vec<(Reading, &NumberAxis)> {
        let panels = plot.panels.iter();
        (panels.flat_map(|panel| panel.points().map(|it| (it.y, self.of(panel))))).collect()
    }
}

pub fn notes(figures: &[(Reading, &NumberAxis)]) -> Vec<String> {
    let places = Vec::from_iter(figures.iter().filter_map(|(it, axis)| axis.place(*it)));
    let mut notes = Vec::new();
    if figures
        .iter()
        .any(|(it, axis)| axis.interval(*it).is_some())
    {
        notes.push("Whiskers show intervals, unless too small to see.".into());
    }
    if places.iter().any(|place| place.is_bound()) {
        notes.push("An arrow marks an upper bound: none was seen.".into());
    }
    if places.contains(&Place::BelowScale) {
        notes.push("Zeros are set apart, below the log scale's resolution.".into());
    }
    if let outside @ 1.. = places.iter().filter(|place| !place.is_visible()).count() {
        let values = counted(outside, "value");
        notes.push(format!("Outside the range shown: {values}."));
    }
    notes
}
