//! Panels of bars or dots, grouped by the value of x. They lie on their side, so that any name
//! has room to be read.

use std::collections::BTreeMap;

use plotters::style::text_anchor::HPos;

use super::Painter;
use super::frame::{self, ARROW_LENGTH, FigureAxes, LABEL_OFFSET, SHORTEST_WHISKER, Title};
use super::legend::{self, Entry, Swatch};
use crate::chart::axis::{Axis, Origin, Place};
use crate::chart::canvas::{Area, Canvas, at};
use crate::chart::factor::phrase;
use crate::chart::font::Font;
use crate::chart::plot::{Panel, Plot, Point};
use crate::chart::settings::{Kind, Size};
use crate::chart::style::{DASHED, GRID, INK, Marker, SOLID, Style};

/// The height of one bar's row, and the room between groups in rows.
const ROW: f64 = 14.0;
const GROUP_GAP: f64 = 0.7;
const MARKER_GUTTER: f64 = 14.0;
const WIDEST_NAME: f64 = 300.0;
const LEAST_DATA_WIDTH: f64 = 170.0;
/// Room for an axis with a title of three lines.
const AXIS_DEPTH: f64 = 62.0;

pub struct Bars<'a> {
    plot: &'a Plot<'a>,
    axes: FigureAxes,
    /// The room left of the data for the groups' names, and right of it for the values.
    names_width: f64,
    values_width: f64,
    most_rows: f64,
    /// Room for each bar's marker, where colour alone would tell the bars of a group apart.
    gutter: f64,
}

struct Group<'a> {
    name: String,
    points: Vec<&'a Point>,
}

fn groups<'a>(panel: &'a Panel) -> Vec<Group<'a>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for point in panel.points() {
        groups.entry(&point.steps).or_default().push(point);
    }
    let groups = groups.into_iter().map(|(steps, points)| {
        let name = phrase(steps.iter().map(|step| step.label.clone()));
        let name = if name.is_empty() { "any" } else { &name };
        Group {
            name: Font::TICK.wrap(name, WIDEST_NAME, 1).concat(),
            points,
        }
    });
    groups.collect()
}

fn rows(groups: &[Group]) -> f64 {
    groups
        .iter()
        .map(|group| group.points.len() as f64 + GROUP_GAP)
        .sum()
}

fn value_label(point: &Point, axis: &Axis) -> String {
    match (axis.place(point.y), point.y.value, point.y.high) {
        (Some(Place::AtMost(_)), _, Some(high)) => format!("< {}", axis.write(high)),
        (_, Some(value), _) => axis.write(value),
        _ => String::new(),
    }
}

impl<'a> Bars<'a> {
    pub fn new(plot: &'a Plot<'a>) -> Self {
        let origin = if plot.kind == Kind::Bars {
            Origin::Zero
        } else {
            Origin::ZeroIfNear
        };
        let axes = FigureAxes::new(plot, origin, |_| None);
        let groups: Vec<_> = plot.panels.iter().map(groups).collect();
        let names = Font::TICK.widest(groups.iter().flatten().map(|group| &group.name));
        let values = Font::NOTE.widest(axes.points(plot).map(|(it, axis)| value_label(it, axis)));
        let mixed = |group: &Group| {
            let markers = group.points.iter().map(|it| it.style.marker);
            let mut markers = markers.filter(|&it| it != Marker::None);
            markers
                .next()
                .is_some_and(|first| markers.any(|it| it != first))
        };
        let marked = plot.kind == Kind::Bars && groups.iter().flatten().any(mixed);
        let gutter = if marked { MARKER_GUTTER } else { 0.0 };
        Self {
            plot,
            axes,
            gutter,
            names_width: names + LABEL_OFFSET + gutter,
            values_width: values + LABEL_OFFSET,
            most_rows: groups.iter().map(|groups| rows(groups)).fold(0.0, f64::max),
        }
    }

    /// Names speak for themselves. Numbers need a title, as does whatever the spec gave one.
    fn names_title(&self, length: f64) -> Option<Title> {
        let numbers = self.plot.points().any(|point| point.x.is_known());
        let wanted = numbers || self.plot.chart.x_axis.label.is_some();
        wanted.then(|| Title::new(&self.plot.x_label(), length))
    }

    /// Draws one figure in `row`, which spans the data's width.
    fn paint_figure(&self, canvas: &mut Canvas, point: &Point, axis: &Axis, row: Area) {
        let style = point.style;
        let spot = |share: f64| row.spot(share.clamp(0.0, 1.0), 0.5);
        let half = (row.height() * 0.4).min(11.0);
        let place = axis.place(point.y);
        let is_bar = self.plot.kind == Kind::Bars && place.is_some_and(Place::is_exact);
        let mut label_start = spot(0.0).x;
        if self.gutter > 0.0 {
            canvas.marker(spot(0.0).moved(-self.gutter * 0.65, 0.0), style);
        }
        if let Some(place) = place {
            let end = spot(place.share());
            if is_bar {
                let start = spot(axis.share(0.0).unwrap_or(0.0));
                let bar = Area::new(start.moved(0.0, -half), end.x - start.x, 2.0 * half);
                canvas.rectangle(bar, style.fill, style.colour);
                label_start = start.x;
            }
            let whisker = axis.interval(point.y).map(|ends| ends.map(spot));
            if let Some([from, to]) = whisker.filter(|[from, to]| to.x - from.x >= SHORTEST_WHISKER)
            {
                canvas.whisker(from, to, if is_bar { INK } else { style.colour });
                label_start = label_start.max(to.x);
            }
            if place.is_bound() {
                canvas.arrow(end, end.moved(-ARROW_LENGTH, 0.0), style.colour);
            }

            label_start = label_start.max(end.x);
        }
        let model = point.model.and_then(|model| axis.share(model));
        if let Some(model) = model
            .filter(|&share| Place::At(share).is_visible())
            .map(spot)
        {
            let ends = [-1.0, 1.0].map(|side| model.moved(0.0, side * (half + 1.0)));
            canvas.line(&ends, INK, 1.5, SOLID);
            label_start = label_start.max(model.x);
        }
        if let Some(place) = place.filter(|place| !is_bar && place.is_visible()) {
            canvas.marker(spot(place.share()), with_marker(style));
        }
        let label = value_label(point, axis);
        label_start += LABEL_OFFSET;
        let reference = self
            .plot
            .chart
            .reference
            .and_then(|value| axis.share(value));
        let crossed = label_start - 2.0..label_start + Font::NOTE.width(&label) + 2.0;
        if let Some(line) = reference.map(spot).filter(|line| crossed.contains(&line.x)) {
            label_start = line.x + 4.0;
        }
        canvas.text(
            &label,
            at(label_start, row.centre().y),
            Font::NOTE,
            HPos::Left,
        );
    }
}

/// A baseline is a bare line elsewhere, but here needs a dot.
fn with_marker(mut style: Style) -> Style {
    if style.marker == Marker::None {
        style.marker = Marker::Circle;
    }
    style
}

impl Painter for Bars<'_> {
    fn legend(&self) -> Vec<Entry> {
        let swatch = match self.plot.kind {
            Kind::Bars if self.gutter > 0.0 => Swatch::MarkedBar,
            Kind::Bars => Swatch::Bar,
            _ => Swatch::Marker,
        };
        let mut entries = legend::of_series(self.plot, swatch);
        for entry in entries.iter_mut().filter(|_| self.plot.kind == Kind::Dots) {
            entry.style = with_marker(entry.style);
        }
        entries
    }

    fn notes(&self) -> Vec<String> {
        let mut notes = frame::notes(self.axes.points(self.plot).map(|(it, axis)| (it.y, axis)));
        if self.plot.points().any(|point| point.model.is_some()) {
            notes.insert(0, "A black stroke marks the formula.".into());
        }
        notes
    }

    fn least_size(&self) -> Size {
        let title = self
            .names_title(f64::MAX)
            .map_or(0.0, |title| 3.0 * title.depth());
        Size {
            width: title + self.names_width + LEAST_DATA_WIDTH + self.values_width,
            height: (self.most_rows * ROW).max(if title > 0.0 { 100.0 } else { 0.0 }) + AXIS_DEPTH,
        }
    }

    fn natural_height(&self, _width: f64) -> f64 {
        (self.most_rows * 1.5 * ROW).min(260.0) + AXIS_DEPTH
    }

    fn paint(&self, canvas: &mut Canvas, panel: &Panel, area: Area) {
        let axis = self.axes.of(panel);
        let title = Title::new(&self.plot.y_label(panel), area.width());
        let mut data = Area {
            left: area.left + self.names_width,
            top: area.top + 4.0,
            right: area.right - self.values_width,
            bottom: area.bottom - title.depth() - frame::tick_depth(),
        };
        if let Some(title) = self.names_title(data.height()) {
            title.paint_beside(canvas, area, data);
            data.left += title.depth();
        }
        frame::paint_bottom_axis(canvas, axis, data, area.right);
        title.paint_below(canvas, area, data);

        let groups = groups(panel);
        let row_height = data.height() / rows(&groups);
        let mut top = data.top;
        for group in &groups {
            if top > data.top && self.plot.kind == Kind::Dots {
                canvas.rule(at(data.left, top), at(data.right, top), GRID);
            }
            let height = (group.points.len() as f64 + GROUP_GAP) * row_height;
            let name_end = at(data.left - LABEL_OFFSET - self.gutter, top + height / 2.0);
            canvas.text(&group.name, name_end, Font::TICK, HPos::Right);
            for (index, point) in group.points.iter().enumerate() {
                let corner = at(
                    data.left,
                    top + (index as f64 + GROUP_GAP / 2.0) * row_height,
                );
                self.paint_figure(
                    canvas,
                    point,
                    axis,
                    Area::new(corner, data.width(), row_height),
                );
            }
            top += height;
        }
        canvas.rule(data.spot(0.0, 0.0), data.spot(0.0, 1.0), INK);
        let reference = self
            .plot
            .chart
            .reference
            .and_then(|value| axis.share(value));
        if let Some(share) = reference.filter(|&share| Place::At(share).is_visible()) {
            canvas.line(
                &[data.spot(share, 0.0), data.spot(share, 1.0)],
                INK,
                1.0,
                DASHED,
            );
        }
    }
}
