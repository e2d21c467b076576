//! Panels with two numeric axes: lines, bare points, and frontiers.

use super::Painter;
use super::frame::{self, ARROW_LENGTH, FigureAxes, LABEL_OFFSET, SHORTEST_WHISKER, Title};
use super::legend::{self, Entry, Swatch};
use crate::chart::axis::{Axis, Origin, Place};
use crate::chart::canvas::{Area, Canvas, LINE_WIDTH, Spot, at};
use crate::chart::font::Font;
use crate::chart::plot::{Panel, Plot, Point, Series};
use crate::chart::settings::{Chart, Kind, Size};
use crate::chart::style::{DASHED, DOTTED, GRID, INK, SOLID, Style};
use crate::notation::Notation;

const BOUND: Style = Style::line(INK, DOTTED);
const FRONTIER: Style = Style::line(GRID, SOLID);
/// The bound is curved unless the rate's axis is logarithmic.
const BOUND_SEGMENTS: u32 = 64;
/// Half the length of a baseline that has one point.
const LONE_BASELINE: f64 = 14.0;

pub struct Lines<'a> {
    plot: &'a Plot<'a>,
    x: Axis,
    y: FigureAxes,
}

impl<'a> Lines<'a> {
    pub fn new(plot: &'a Plot<'a>) -> Self {
        let chart = plot.chart;
        let bits_on_y = chart.bound && rate_on_x(chart);
        let bits_on_x = chart.bound && !bits_on_y;
        // The axis of bits reaches to the bound, or it might not show.
        let bounds = plot
            .points()
            .filter(|_| bits_on_x)
            .filter_map(|it| least_bits(it.y.value?));
        let xs: Vec<_> = plot
            .points()
            .map(|it| it.x)
            .chain(bounds.map(frame::exactly))
            .collect();
        Self {
            plot,
            x: Axis::new(chart.x, &chart.x_axis, &xs, Origin::Free),
            y: FigureAxes::new(plot, Origin::ZeroIfNear, |it| {
                least_bits(it.x.value.filter(|_| bits_on_y)?)
            }),
        }
    }
}

fn has_model(panel: &Panel) -> bool {
    panel.points().any(|point| point.model.is_some())
}

fn rate_on_x(chart: &Chart) -> bool {
    Notation::of(chart.x) == Notation::Percent
}

/// The bits per key that any filter needs for this rate.
fn least_bits(rate: f64) -> Option<f64> {
    (rate > 0.0 && rate <= 1.0).then(|| -rate.log2())
}

impl Painter for Lines<'_> {
    fn legend(&self) -> Vec<Entry> {
        let joined = self.plot.kind != Kind::Points || self.plot.panels.iter().any(has_model);
        let swatch = if joined { Swatch::Line } else { Swatch::Marker };
        let mut entries = legend::of_series(self.plot, swatch);
        let mut add = |label: &str, style, swatch| {
            entries.push(Entry {
                label: label.into(),
                style,
                swatch,
            });
        };
        if self.plot.chart.bound {
            add("lower bound, log2(1/p)", BOUND, Swatch::Line);
        }
        if self.plot.kind == Kind::Frontier {
            add("frontier", FRONTIER, Swatch::Band);
        }
        entries
    }

    fn notes(&self) -> Vec<String> {
        let figures = self
            .y
            .points(self.plot)
            .flat_map(|(it, y)| [(it.x, &self.x), (it.y, y)]);
        let mut notes = frame::notes(figures);
        let panels = &self.plot.panels;
        if let Some(modelled) = panels.iter().find(|panel| has_model(panel)) {
            let scope = match panels.iter().all(has_model) {
                true => String::new(),
                false => format!(" for: {}", modelled.y.label),
            };
            notes.insert(
                0,
                format!("Points are measured, and lines are the formula{scope}."),
            );
        }
        if self.plot.points().any(|point| point.spans_x) {
            let x = &self.plot.chart.x.name;
            notes.push(format!("A level line is a series that has no {x}."));
        }
        notes
    }

    fn least_size(&self) -> Size {
        Size {
            width: 250.0,
            height: 170.0,
        }
    }

    fn natural_height(&self, width: f64) -> f64 {
        (width * 0.55).max(280.0)
    }

    fn paint(&self, canvas: &mut Canvas, panel: &Panel, area: Area) {
        let y = self.y.of(panel);
        let x_title = Title::new(&self.plot.x_label(), area.width());
        let mut data = Area {
            top: area.top + 8.0,
            right: area.right - 6.0,
            bottom: area.bottom - x_title.depth() - frame::tick_depth(),
            ..area
        };
        let y_title = Title::new(&self.plot.y_label(panel), data.height());
        let ticks = frame::left_ticks(y, data.height());
        let labels = Font::TICK.widest(ticks.iter().map(|tick| &tick.label));
        data.left += y_title.depth() + labels + LABEL_OFFSET;

        frame::paint_bottom_axis(canvas, &self.x, data, area.right);
        frame::paint_left_axis(canvas, y, data);
        x_title.paint_below(canvas, area, data);
        y_title.paint_beside(canvas, area, data);

        let view = View {
            x: &self.x,
            y,
            data,
        };
        let chart = self.plot.chart;
        canvas.clipped(data, |canvas| {
            if self.plot.kind == Kind::Frontier {
                canvas.line(
                    &view.frontier(panel),
                    FRONTIER.colour,
                    Swatch::BAND_WIDTH,
                    SOLID,
                );
            }
            if chart.bound {
                canvas.line(
                    &view.bound(rate_on_x(chart)),
                    BOUND.colour,
                    LINE_WIDTH,
                    BOUND.dash,
                );
            }
            if let Some(share) = chart.reference.and_then(|value| y.share(value)) {
                canvas.line(&view.level(share), INK, 1.0, DASHED);
            }
            // Beside formulas, a line through bare measurements would pass for one.
            let join_points = self.plot.kind != Kind::Points && !has_model(panel);
            for series in &panel.series {
                view.paint_line(canvas, series, join_points);
            }
        });
        for point in panel.points() {
            view.paint_point(canvas, point);
        }
    }
}

/// Two axes laid over the area of one panel's data.
struct View<'a> {
    x: &'a Axis,
    y: &'a Axis,
    data: Area,
}

impl View<'_> {
    fn level(&self, share: f64) -> [Spot; 2] {
        [self.data.spot(0.0, share), self.data.spot(1.0, share)]
    }

    fn places(&self, point: &Point) -> Option<[Place; 2]> {
        let x = if point.spans_x {
            Place::At(0.5)
        } else {
            self.x.place(point.x)?
        };
        Some([x, self.y.place(point.y)?])
    }

    /// The formula where the series has one, and otherwise perhaps a line through its points.
    fn paint_line(&self, canvas: &mut Canvas, series: &Series, join_points: bool) {
        let style = series.points[0].style;
        let modelled = series.points.iter().any(|point| point.model.is_some());
        let is_baseline = style == Style::BASELINE;
        let exact = |place: Option<Place>| place.filter(|it| it.is_exact()).map(Place::share);
        let height = |point: &Point| match modelled {
            true => self.y.share(point.model?),
            false => exact(self.y.place(point.y)),
        };
        let mut stroke = |path: &[Spot]| match *path {
            // A baseline has no marker, so one point alone would not show.
            [only] if is_baseline => {
                let dash = [-LONE_BASELINE, LONE_BASELINE].map(|side| only.moved(side, 0.0));
                canvas.line(&dash, style.colour, LINE_WIDTH, style.dash);
            }
            _ => canvas.line(path, style.colour, LINE_WIDTH, style.dash),
        };
        let joined = modelled || is_baseline || join_points;
        let mut path = Vec::new();
        for point in &series.points {
            match (exact(self.x.place(point.x)), height(point)) {
                (Some(x), Some(y)) if joined => path.push(self.data.spot(x, y)),
                (_, Some(y)) if point.spans_x => stroke(&self.level(y)),
                _ => stroke(&std::mem::take(&mut path)),
            }
        }
        stroke(&path);
    }

    fn paint_point(&self, canvas: &mut Canvas, point: &Point) {
        let Some([x, y]) = self
            .places(point)
            .filter(|it| it.iter().all(|it| it.is_visible()))
        else {
            return;
        };
        let (data, colour) = (self.data, point.style.colour);
        let spot = data.spot(x.share(), y.share());
        let across = self
            .x
            .interval(point.x)
            .map(|ends| ends.map(|it| data.spot(it, y.share())));
        let upright = self
            .y
            .interval(point.y)
            .map(|ends| ends.map(|it| data.spot(x.share(), it)));
        for [from, to] in across.into_iter().chain(upright) {
            if (to.x - from.x).hypot(to.y - from.y) >= SHORTEST_WHISKER {
                canvas.whisker(from, to, colour);
            }
        }
        if x.is_bound() {
            canvas.arrow(spot, spot.moved(-ARROW_LENGTH, 0.0), colour);
        }
        if y.is_bound() {
            canvas.arrow(spot, spot.moved(0.0, ARROW_LENGTH), colour);
        }
        canvas.marker(spot, point.style);
    }

    fn bound(&self, rate_on_x: bool) -> Vec<Spot> {
        let (rates, bits) = if rate_on_x {
            (self.x, self.y)
        } else {
            (self.y, self.x)
        };
        let shares = (0..=BOUND_SEGMENTS).map(|step| f64::from(step) / f64::from(BOUND_SEGMENTS));
        let spots = shares.filter_map(|rate| {
            let bits = bits.share(least_bits(rates.value(rate))?)?;
            Some(if rate_on_x {
                self.data.spot(rate, bits)
            } else {
                self.data.spot(bits, rate)
            })
        });
        spots.collect()
    }

    /// Steps through the points that no other beats on both axes, lower being better.
    fn frontier(&self, panel: &Panel) -> Vec<Spot> {
        let points = panel
            .points()
            .filter(|point| point.style != Style::BASELINE);
        let places = points.filter_map(|point| self.places(point));
        let mut spots: Vec<_> = places
            .map(|[x, y]| self.data.spot(x.share(), y.share()))
            .collect();
        spots.sort_by(|a, b| a.x.total_cmp(&b.x).then(b.y.total_cmp(&a.y)));
        let mut steps: Vec<Spot> = Vec::new();
        for spot in spots {
            match steps.last() {
                None => steps.push(spot),
                Some(best) if spot.y > best.y => steps.extend([at(spot.x, best.y), spot]),
                Some(_) => {}
            }
        }
        steps.extend(steps.last().map(|best| at(self.data.right, best.y)));
        steps
    }
}
