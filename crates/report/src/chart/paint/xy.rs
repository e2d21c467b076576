//! Panels with two numeric axes: lines, bare points, and frontiers.

use anyhow::Result;
use bloomlab_results::column::Unit;

use super::axis::{NumberAxis, Origin, Place};
use super::figures::{self, FigureAxes};
use super::frame::{Frame, Labels, Spot};
use super::legend::{self, LegendEntry, Swatch};
use super::{Area, Painter};
use crate::chart::plot::{Panel, Plot, Point, Series};
use crate::chart::settings::{ChartKind, PixelSize};
use crate::chart::style::{Stroke, Style};
use crate::run::Reading;

/// The bound is curved unless the rate's axis is logarithmic.
const BOUND_SEGMENTS: u32 = 64;

pub struct XyPainter<'a> {
    plot: &'a Plot<'a>,
    x: NumberAxis,
    y: FigureAxes,
    /// Which way round the bound goes.
    rate_on_x: bool,
}

fn has_model(panel: &Panel) -> bool {
    panel.points().any(|point| point.model.is_some())
}

/// The bits per key that any filter needs for this rate.
fn least_bits(rate: f64) -> Option<f64> {
    (rate > 0.0 && rate <= 1.0).then(|| -rate.log2())
}

impl<'a> XyPainter<'a> {
    pub fn new(plot: &'a Plot<'a>) -> Self {
        let chart = plot.chart;
        let rate_on_x = chart.x.unit == Unit::Share;
        // The axis of bits reaches to the bound, or it might not show.
        let bound =
            |rate: Reading, is_rate| least_bits(rate.value.filter(|_| chart.bound && is_rate)?);
        let bounds = plot.points().filter_map(|it| bound(it.y, !rate_on_x));
        let xs = plot
            .points()
            .map(|it| it.x)
            .chain(bounds.map(Reading::exactly));
        Self {
            plot,
            x: NumberAxis::new(chart.x, &chart.x_axis, &Vec::from_iter(xs), Origin::Fitted),
            y: FigureAxes::new(plot, Origin::ZeroIfNear, |it| bound(it.x, rate_on_x)),
            rate_on_x,
        }
    }

    fn places(&self, point: &Point, y: &NumberAxis) -> Option<[Place; 2]> {
        let middle = point.spans_x.then_some(Place::At(0.5));
        Some([middle.or(self.x.place(point.x))?, y.place(point.y)?])
    }

    /// The formula where the series has one, and otherwise perhaps a line through its points.
    fn paint_line(
        &self,
        frame: &mut Frame,
        series: &Series,
        y: &NumberAxis,
        join: bool,
    ) -> Result<()> {
        let style = series.points[0].style;
        let modelled = series.points.iter().any(|point| point.model.is_some());
        let is_baseline = style == Style::BASELINE;
        let exact = |place: Option<Place>| place.filter(|it| it.is_exact()).map(Place::share);
        let height = |point: &Point| match modelled {
            true => y.share(point.model?),
            false => exact(y.place(point.y)),
        };
        let mut paths = vec![Vec::new()];
        for point in &series.points {
            match (exact(self.x.place(point.x)), height(point)) {
                (Some(x), Some(y)) if modelled || is_baseline || join => {
                    paths.last_mut().expect("never empty").push((x, y));
                }
                (_, Some(y)) if point.spans_x => frame.line(&[(0.0, y), (1.0, y)], style.stroke)?,
                _ => paths.push(Vec::new()),
            }
        }
        let reach = 14.0 / frame.size().width;
        paths.iter().try_for_each(|path| match path[..] {
            // A baseline has no marker, so one point alone would not show.
            [(x, y)] if is_baseline => frame.line(&[(x - reach, y), (x + reach, y)], style.stroke),
            _ => frame.line(path, style.stroke),
        })
    }

    fn paint_point(&self, frame: &mut Frame, point: &Point, y_axis: &NumberAxis) -> Result<()> {
        let places = self.places(point, y_axis);
        let Some(places) = places.filter(|it| it.iter().all(|it| it.is_visible())) else {
            return Ok(());
        };
        let ([x, y], colour) = (places.map(Place::share), point.style.colour);
        if let Some(ends) = self.x.interval(point.x) {
            frame.whisker(ends.map(|x| (x, y)), colour)?;
        }
        if let Some(ends) = y_axis.interval(point.y) {
            frame.whisker(ends.map(|y| (x, y)), colour)?;
        }
        for (place, leftward) in places.into_iter().zip([true, false]) {
            if place.is_bound() {
                frame.arrow((x, y), leftward, colour)?;
            }
        }
        frame.marker((x, y), (0.0, 0.0), point.style)
    }

    fn bound(&self, y: &NumberAxis) -> Vec<Spot> {
        let shares = (0..=BOUND_SEGMENTS).map(|step| f64::from(step) / f64::from(BOUND_SEGMENTS));
        let spots = shares.filter_map(|rate| match self.rate_on_x {
            true => Some((rate, y.share(least_bits(self.x.value(rate))?)?)),
            false => Some((self.x.share(least_bits(y.value(rate))?)?, rate)),
        });
        spots.collect()
    }

    /// Steps through the points that no other beats on both axes, lower being better.
    fn frontier(&self, panel: &Panel, y: &NumberAxis) -> Vec<Spot> {
        let points = panel.points().filter(|it| it.style != Style::BASELINE);
        let places = points.filter_map(|point| self.places(point, y));
        let mut spots: Vec<_> = places.map(|[x, y]| (x.share(), y.share())).collect();
        spots.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let mut steps: Vec<Spot> = Vec::new();
        for (x, y) in spots {
            match steps.last() {
                None => steps.push((x, y)),
                Some(&(_, best)) if y < best => steps.extend([(x, best), (x, y)]),
                Some(_) => {}
            }
        }
        steps.extend(steps.last().map(|&(x, best)| (x.max(1.0), best)));
        steps
    }
}

impl Painter for XyPainter<'_> {
    fn legend(&self) -> Vec<LegendEntry> {
        let plot = self.plot;
        let joined = plot.kind != ChartKind::Points || plot.panels.iter().any(has_model);
        let swatch = if joined { Swatch::Line } else { Swatch::Marker };
        let guide = |label: &str, stroke| LegendEntry {
            label: label.into(),
            style: Style::line(stroke),
            swatch: Swatch::Line,
        };
        let mut entries = legend::of_series(plot, swatch);
        entries.extend((plot.chart.bound).then(|| guide("lower bound, log2(1/p)", Stroke::BOUND)));
        entries.extend(
            (plot.kind == ChartKind::Frontier).then(|| guide("frontier", Stroke::FRONTIER)),
        );
        entries
    }

    fn notes(&self) -> Vec<String> {
        let mut figures = self.y.figures(self.plot);
        figures.extend(self.plot.points().map(|point| (point.x, &self.x)));
        let mut notes = figures::notes(&figures);
        let panels = &self.plot.panels;
        if let Some(modelled) = panels.iter().find(|panel| has_model(panel)) {
            let scope = match panels.iter().all(has_model) {
                true => String::new(),
                false => format!(" for: {}", modelled.y.label),
            };
            let note = format!("Points are measured, and lines are the formula{scope}.");
            notes.insert(0, note);
        }
        if self.plot.points().any(|point| point.spans_x) {
            let x = &self.plot.chart.x.name;
            notes.push(format!("A level line is a series that has no {x}."));
        }
        notes
    }

    fn least_size(&self) -> PixelSize {
        let (width, height) = (250.0, 170.0);
        PixelSize { width, height }
    }

    fn natural_height(&self, width: f64) -> f64 {
        (width * 0.55).max(280.0)
    }

    fn paint(&self, panel: &Panel, area: &Area) -> Result<()> {
        let (plot, y) = (self.plot, self.y.of(panel));
        let sides = [&self.x, y].map(Labels::Numbers);
        let frame = &mut Frame::new(area, sides, [plot.x_label(), plot.y_label(panel)], 6.0)?;
        if plot.kind == ChartKind::Frontier {
            frame.line(&self.frontier(panel, y), Stroke::FRONTIER)?;
        }
        if plot.chart.bound {
            frame.line(&self.bound(y), Stroke::BOUND)?;
        }
        if let Some(y) = plot.chart.reference.and_then(|value| y.share(value)) {
            frame.line(&[(0.0, y), (1.0, y)], Stroke::REFERENCE)?;
        }
        // Beside formulas, a line through bare measurements would pass for one.
        let join = plot.kind != ChartKind::Points && !has_model(panel);
        for series in &panel.series {
            self.paint_line(frame, series, y, join)?;
        }
        (panel.points()).try_for_each(|point| self.paint_point(frame, point, y))
    }
}
