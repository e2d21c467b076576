//! Panels of bars or dots, grouped by the value of x. They lie on their side, so that any name
//! has room to be read.

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;
use plotters::style::text_anchor::HPos;

use super::axis::{NumberAxis, Origin, Place, Tick};
use super::figures::{self, FigureAxes};
use super::font::Font;
use super::frame::{Frame, LABEL_GAP, Labels};
use super::legend::{self, LegendEntry, Swatch};
use super::{Area, Painter};
use crate::chart::factor::phrase;
use crate::chart::plot::{Panel, Plot, Point};
use crate::chart::settings::{ChartKind, PixelSize};
use crate::chart::style::{INK, Marker, PALE, Stroke};
use crate::run::Reading;

const LEAST_ROW_HEIGHT: f64 = 14.0;
/// The room between groups, in rows.
const GROUP_GAP: f64 = 0.7;
const MARKER_GUTTER: f64 = 14.0;
const WIDEST_NAME: f64 = 300.0;
const LEAST_BAR_ROOM: f64 = 170.0;
/// Room for an axis and its title.
const AXIS_DEPTH: f64 = 62.0;

pub struct BarPainter<'a> {
    plot: &'a Plot<'a>,
    axes: FigureAxes,
    /// Names speak for themselves. Numbers need a title, as does whatever the spec gave one.
    names_title: &'a str,
    names_width: f64,
    values_width: f64,
    most_rows: f64,
    /// Room for each bar's marker, where colour alone would tell the bars of a group apart.
    gutter: f64,
}

/// The bars at one value of x.
struct Group<'a> {
    name: String,
    points: Vec<&'a Point>,
}

impl<'a> Group<'a> {
    fn all(panel: &'a Panel) -> Vec<Self> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for point in panel.points() {
            groups.entry(&point.steps).or_default().push(point);
        }
        let groups = groups.into_iter().map(|(steps, points)| {
            let name = phrase(steps.iter().map(|step| step.label.clone()));
            let name = Font::TICK.shorten(if name.is_empty() { "any" } else { &name }, WIDEST_NAME);
            Self { name, points }
        });
        groups.collect()
    }

    fn rows(&self) -> f64 {
        self.points.len() as f64 + GROUP_GAP
    }

    fn has_several_markers(&self) -> bool {
        let markers = self.points.iter().map(|it| it.style.marker);
        !markers.filter(|&it| it != Marker::None).all_equal()
    }
}

fn value_label(figure: Reading, axis: &NumberAxis) -> String {
    match (axis.place(figure), figure.value, figure.high) {
        (Some(Place::AtMost(_)), _, Some(high)) => format!("< {}", axis.write(high)),
        (_, Some(value), _) => axis.write(value),
        _ => String::new(),
    }
}

impl<'a> BarPainter<'a> {
    pub fn new(plot: &'a Plot<'a>) -> Self {
        let bars = plot.kind == ChartKind::Bars;
        let origin = if bars {
            Origin::Zero
        } else {
            Origin::ZeroIfNear
        };
        let axes = FigureAxes::new(plot, origin, |_| None);
        let panels: Vec<_> = plot.panels.iter().map(Group::all).collect();
        let rows = panels.iter().map(|it| it.iter().map(Group::rows).sum());
        let values = axes.figures(plot).into_iter();
        let marked = bars && panels.iter().flatten().any(Group::has_several_markers);
        let titled = plot.points().any(|it| it.x.is_known()) || plot.chart.x_axis.label.is_some();
        Self {
            names_title: if titled { plot.x_label() } else { "" },
            names_width: Font::TICK.widest(panels.iter().flatten().map(|it| &it.name)),
            values_width: Font::NOTE.widest(values.map(|(it, axis)| value_label(it, axis)))
                + LABEL_GAP,
            most_rows: rows.fold(0.0, f64::max),
            gutter: if marked { MARKER_GUTTER } else { 0.0 },
            plot,
            axes,
        }
    }

    fn reference(&self, axis: &NumberAxis) -> Option<f64> {
        axis.visible_share(self.plot.chart.reference?)
    }

    /// Draws one figure at height `y`, reaching `half` pixels above and below.
    fn paint_figure(
        &self,
        frame: &mut Frame,
        point: &Point,
        axis: &NumberAxis,
        y: f64,
        half: f64,
    ) -> Result<()> {
        let (style, PixelSize { width, height }) = (point.style, frame.size());
        let place = axis.place(point.y);
        let is_bar = self.plot.kind == ChartKind::Bars && place.is_some_and(Place::is_exact);
        let end = place.map_or(0.0, Place::share).clamp(0.0, 1.0);
        // The label follows the mark that reaches furthest.
        let mut furthest = end;
        if self.gutter > 0.0 {
            frame.marker((0.0, y), (-self.gutter * 0.65, 0.0), style)?;
        }
        if is_bar {
            let zero = axis.share(0.0).unwrap_or(0.0).clamp(0.0, 1.0);
            let corners = [(zero, y - half / height), (end, y + half / height)];
            frame.rectangle(corners, style.fill, style.colour)?;
            furthest = furthest.max(zero);
        }
        if let Some(ends) = axis.interval(point.y) {
            frame.whisker(
                ends.map(|x| (x, y)),
                if is_bar { INK } else { style.colour },
            )?;
            furthest = furthest.max(ends[1]);
        }
        if place.is_some_and(Place::is_bound) {
            frame.arrow((end, y), true, style.colour)?;
        }
        if let Some(model) = point.model.and_then(|model| axis.visible_share(model)) {
            let ends = [(0.0, -half - 1.0), (0.0, half + 1.0)];
            frame.glyph((model, y), &ends, Stroke::solid(INK, 1.5))?;
            furthest = furthest.max(model);
        }
        if !is_bar && place.is_some_and(Place::is_visible) {
            frame.marker((end, y), (0.0, 0.0), style.with_marker())?;
        }
        let label = value_label(point.y, axis);
        let covered = LABEL_GAP - 2.0..LABEL_GAP + Font::NOTE.width(&label) + 2.0;
        let reference = self.reference(axis).map(|line| (line - furthest) * width);
        let crossed = reference.filter(|line| covered.contains(line));
        let gap = crossed.map_or(LABEL_GAP, |line| line + 4.0);
        frame.text(
            (furthest, y),
            (gap, 0.0),
            &label,
            Font::NOTE.style(HPos::Left),
        )
    }
}

impl Painter for BarPainter<'_> {
    fn legend(&self) -> Vec<LegendEntry> {
        let swatch = match self.plot.kind {
            ChartKind::Bars if self.gutter > 0.0 => Swatch::MarkerAndBar,
            ChartKind::Bars => Swatch::Bar,
            _ => Swatch::Marker,
        };
        let mut entries = legend::of_series(self.plot, swatch);
        for entry in entries
            .iter_mut()
            .filter(|_| self.plot.kind == ChartKind::Dots)
        {
            entry.style = entry.style.with_marker();
        }
        entries
    }

    fn notes(&self) -> Vec<String> {
        let mut notes = figures::notes(&self.axes.figures(self.plot));
        if self.plot.points().any(|point| point.model.is_some()) {
            notes.insert(0, "A black stroke marks the formula.".into());
        }
        notes
    }

    fn least_size(&self) -> PixelSize {
        let (title_depth, title_length) = match self.names_title {
            "" => (0.0, 0.0),
            _ => (AXIS_DEPTH, 100.0),
        };
        let names = self.names_width + LABEL_GAP + self.gutter;
        PixelSize {
            width: title_depth + names + LEAST_BAR_ROOM + self.values_width,
            height: (self.most_rows * LEAST_ROW_HEIGHT).max(title_length) + AXIS_DEPTH,
        }
    }

    fn natural_height(&self, _width: f64) -> f64 {
        (self.most_rows * 1.5 * LEAST_ROW_HEIGHT).min(260.0) + AXIS_DEPTH
    }

    fn paint(&self, panel: &Panel, area: &Area) -> Result<()> {
        let (axis, groups) = (self.axes.of(panel), Group::all(panel));
        let row = 1.0 / groups.iter().map(Group::rows).sum::<f64>();
        let tops = groups.iter().scan(1.0, |top, group| {
            Some((group, std::mem::replace(top, *top - group.rows() * row)))
        });
        let names = tops.clone().map(|(group, top)| Tick {
            share: top - group.rows() * row / 2.0,
            label: group.name.clone(),
        });
        let names = Labels::Names {
            names: names.collect(),
            width: self.names_width,
            gap: LABEL_GAP + self.gutter,
        };
        let titles = [self.plot.y_label(panel), self.names_title];
        let sides = [Labels::Numbers(axis), names];
        let frame = &mut Frame::new(area, sides, titles, self.values_width)?;
        let half = (row * frame.size().height * 0.4).min(11.0);
        for (group, top) in tops {
            if top < 1.0 && self.plot.kind == ChartKind::Dots {
                frame.line(&[(0.0, top), (1.0, top)], Stroke::thin(PALE))?;
            }
            for (index, point) in group.points.iter().enumerate() {
                let y = top - (index as f64 + 0.5 + GROUP_GAP / 2.0) * row;
                self.paint_figure(frame, point, axis, y, half)?;
            }
        }
        if let Some(x) = self.reference(axis) {
            frame.line(&[(x, 0.0), (x, 1.0)], Stroke::REFERENCE)?;
        }
        frame.line(&[(0.0, 0.0), (0.0, 1.0)], Stroke::thin(INK))
    }
}
