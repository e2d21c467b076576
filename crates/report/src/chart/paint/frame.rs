//! One panel as a plotters chart: its axes, and the marks that go between them.

use std::ops::Range;

use anyhow::Result;
use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, ValueFormatter};
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::axis::{NumberAxis, Tick};
use super::font::Font;
use super::{Area, pixels, units};
use crate::chart::settings::PixelSize;
use crate::chart::style::{FAINT, INK, Marker, PALE, Stroke, Style};

/// From an axis to its labels. plotters makes a tick half as long.
pub const LABEL_GAP: f64 = 7.0;
const MOST_TITLE_LINES: usize = 3;
const MARKER_RADIUS: f64 = 3.6;
pub const OUTLINE_WIDTH: f64 = 1.2;
/// A shorter whisker would hide behind its marker.
const SHORTEST_WHISKER: f64 = 5.0;

/// A place in a frame, as shares of its width and height from the bottom left.
pub type Spot = (f64, f64);

/// What is written along one side of a frame.
pub enum Labels<'a> {
    Numbers(&'a NumberAxis),
    /// Up to `width` wide and `gap` from the frame, with no ticks or grid lines.
    Names {
        names: Vec<Tick>,
        width: f64,
        gap: f64,
    },
}

/// One side of a frame as plotters sees it, from 0 to 1. [`NumberAxis`] places the numbers on it, since
/// plotters' own log axis hangs on some ranges and puts zero on its edge as if it were data.
#[derive(Default)]
struct Ruler {
    ticks: Vec<Tick>,
    unlabelled: Vec<f64>,
}

impl Ranged for Ruler {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, share: &f64, (start, end): (i32, i32)) -> i32 {
        start + (share * f64::from(end - start)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        match hint.weight().allow_light_points() {
            true => self.unlabelled.clone(),
            false => self.ticks.iter().map(|tick| tick.share).collect(),
        }
    }

    fn range(&self) -> Range<f64> {
        0.0..1.0
    }
}

impl ValueFormatter<f64> for Ruler {
    fn format_ext(&self, share: &f64) -> String {
        let index = self.ticks.partition_point(|tick| tick.share < *share);
        self.ticks[index].label.clone()
    }
}

impl Labels<'_> {
    /// For a side `length` long, on which each label needs `room`.
    fn ruler(&self, length: f64, room: impl Fn(&str) -> f64) -> Ruler {
        let (mut ticks, unlabelled) = match self {
            Self::Numbers(axis) => (axis.ticks(length, room), axis.minor_ticks(length)),
            Self::Names { names, .. } => (names.clone(), Vec::new()),
        };
        ticks.sort_by(|a, b| a.share.total_cmp(&b.share));
        Ruler { ticks, unlabelled }
    }
}

pub struct Frame<'s>(ChartContext<'s, SVGBackend<'s>, Cartesian2d<Ruler, Ruler>>);

impl<'s> Frame<'s> {
    /// All of `area`, with no axes.
    pub fn bare(area: &Area<'s>) -> Result<Self> {
        let [x, y] = [Ruler::default(), Ruler::default()];
        Ok(Self(ChartBuilder::on(area).build_cartesian_2d(x, y)?))
    }

    /// Draws the bottom and the left side, in that order in each pair, and leaves `right` free.
    pub fn new(area: &Area<'s>, sides: [Labels; 2], titles: [&str; 2], right: f64) -> Result<Self> {
        // plotters gives an axis a title of one line, and a small panel needs more.
        let depth = |title: &[String]| Font::LABEL.height(title) + 4.0;
        let ([x, y], PixelSize { width, height }) = (&sides, pixels(area.dim_in_pixel()));
        let x_title = Font::LABEL.wrap(titles[0], width, MOST_TITLE_LINES);
        let (top, bottom) = (6.0, depth(&x_title) + LABEL_GAP + Font::TICK.line_height());
        let y_title = Font::LABEL.wrap(titles[1], height - top - bottom, MOST_TITLE_LINES);
        let y_ruler = y.ruler(height - top - bottom, |_| 26.0);
        let (labels, gap) = match *y {
            Labels::Names { width, gap, .. } => (width, gap),
            _ => (
                Font::TICK.widest(y_ruler.ticks.iter().map(|it| &it.label)),
                LABEL_GAP,
            ),
        };
        let left = depth(&y_title) + labels + gap;
        let room = |label: &str| (Font::TICK.width(label) + 14.0).max(36.0);
        let length = width - left - right;
        let x_ruler = x.ruler(length, room);
        // plotters centres each label on its tick, even if that takes it out of the picture.
        let overhang = |it: &Tick| Font::TICK.width(&it.label) / 2.0 - (1.0 - it.share) * length;
        let right = right.max(x_ruler.ticks.last().map_or(0.0, overhang));

        let mut chart = ChartBuilder::on(area)
            .margin_top(units(top))
            .margin_right(units(right))
            .x_label_area_size(units(bottom))
            .y_label_area_size(units(left))
            .build_cartesian_2d(x_ruler, y_ruler)?;
        // A mesh has one style for both axes, so numbers and names each get their own.
        for names in [false, true] {
            let mut mesh = chart.configure_mesh();
            mesh.label_style(Font::TICK.style(HPos::Center))
                .set_tick_mark_size(LabelAreaPosition::Bottom, units(LABEL_GAP / 2.0))
                .set_tick_mark_size(LabelAreaPosition::Left, units(gap / 2.0))
                .axis_style(Stroke::thin(INK))
                .bold_line_style(Stroke::thin(PALE))
                .light_line_style(Stroke::thin(FAINT));
            if names {
                mesh.disable_mesh().axis_style(TRANSPARENT);
            }
            if matches!(x, Labels::Names { .. }) != names {
                mesh.disable_x_mesh().disable_x_axis();
            }
            if matches!(y, Labels::Names { .. }) != names {
                mesh.disable_y_mesh().disable_y_axis();
            }
            mesh.draw()?;
        }
        let middle = (left + width - right).min(2.0 * width - Font::LABEL.widest(&x_title)) / 2.0;
        let title_top = height - Font::LABEL.height(&x_title);
        Font::LABEL.paint(area, &x_title, (middle, title_top), HPos::Center)?;
        Font::LABEL.paint_upright(area, &y_title, (top + height - bottom) / 2.0)?;
        Ok(Self(chart))
    }

    pub fn size(&self) -> PixelSize {
        pixels(self.0.plotting_area().dim_in_pixel())
    }

    /// The parts of `path` that are inside the frame.
    pub fn line(&mut self, path: &[Spot], stroke: Stroke) -> Result<()> {
        for part in clip(path) {
            match stroke.dash.map(|it| it.map(units)) {
                None => self.0.draw_series(LineSeries::new(part, stroke))?,
                Some([dash, gap]) => {
                    let dashes = DashedLineSeries::new(part, dash, gap, stroke.into());
                    self.0.draw_series(dashes)?
                }
            };
        }
        Ok(())
    }

    /// A line through offsets from `spot`, in pixels right and down.
    pub fn glyph(&mut self, spot: Spot, offsets: &[(f64, f64)], stroke: Stroke) -> Result<()> {
        let path = PathElement::new(in_units(offsets), stroke);
        self.0.draw_series([EmptyElement::at(spot) + path])?;
        Ok(())
    }

    /// An interval with a cap at each end. plotters' `ErrorBar` always adds a circle.
    pub fn whisker(&mut self, [from, to]: [Spot; 2], colour: RGBColor) -> Result<()> {
        let PixelSize { width, height } = self.size();
        let (x, y) = ((to.0 - from.0) * width, (from.1 - to.1) * height);
        if x.hypot(y) < SHORTEST_WHISKER {
            return Ok(());
        }
        let (right, down) = if y == 0.0 { (0.0, 3.0) } else { (3.0, 0.0) };
        let cap = |x, y| [(x, y), (x - right, y - down), (x + right, y + down), (x, y)];
        let path = [cap(0.0, 0.0), cap(x, y)];
        self.glyph(from, path.as_flattened(), Stroke::thin(colour))
    }

    /// An arrow from an upper bound towards zero, which is to the left or else down.
    pub fn arrow(&mut self, spot: Spot, leftward: bool, colour: RGBColor) -> Result<()> {
        let down = [
            (0.0, 0.0),
            (0.0, 15.0),
            (3.0, 10.5),
            (0.0, 15.0),
            (-3.0, 10.5),
        ];
        let path = down.map(|(x, y): Spot| if leftward { (-y, x) } else { (x, y) });
        self.glyph(spot, &path, Stroke::solid(colour, OUTLINE_WIDTH))
    }

    pub fn rectangle(&mut self, corners: [Spot; 2], fill: RGBColor, edge: RGBColor) -> Result<()> {
        let styles = [fill.filled(), edge.into()].into_iter();
        let styles = styles.take(if edge == fill { 1 } else { 2 });
        (self.0).draw_series(styles.map(|it| Rectangle::new(corners, it)))?;
        Ok(())
    }

    /// The marker of `style`, moved from `spot` by pixels right and down.
    pub fn marker(&mut self, spot: Spot, (right, down): (f64, f64), style: Style) -> Result<()> {
        // An outline adds to a shape's size, so a shape without one is drawn larger.
        let outline = Stroke::solid(style.colour, OUTLINE_WIDTH);
        let outline = (style.fill != style.colour).then_some(outline);
        let radius = MARKER_RADIUS + if outline.is_some() { 0.0 } else { 0.4 };
        match style.marker {
            Marker::None => {}
            Marker::Circle => {
                let circle = |it| Circle::new((units(right), units(down)), units(radius), it);
                let styles = [Some(style.fill.filled()), outline.map(ShapeStyle::from)];
                let circles = styles.into_iter().flatten().map(circle);
                (self.0).draw_series(circles.map(|it| EmptyElement::at(spot) + it))?;
            }
            Marker::Polygon(corners) => {
                let path = corners
                    .path()
                    .map(|(x, y)| (right + x * radius, down + y * radius));
                let path = Vec::from_iter(path);
                let polygon = Polygon::new(in_units(&path), style.fill);
                self.0.draw_series([EmptyElement::at(spot) + polygon])?;
                outline.map_or(Ok(()), |it| self.glyph(spot, &path, it))?;
            }
        }
        Ok(())
    }

    /// One line of text, moved from `spot` by pixels right and down.
    pub fn text(
        &mut self,
        spot: Spot,
        moved: (f64, f64),
        text: &str,
        style: TextStyle,
    ) -> Result<()> {
        let text = Text::new(text.to_owned(), (units(moved.0), units(moved.1)), style);
        self.0.draw_series([EmptyElement::at(spot) + text])?;
        Ok(())
    }
}

impl From<Stroke> for ShapeStyle {
    fn from(stroke: Stroke) -> Self {
        stroke.colour.stroke_width(units(stroke.width) as u32)
    }
}

fn in_units(offsets: &[(f64, f64)]) -> Vec<(i32, i32)> {
    offsets.iter().map(|&(x, y)| (units(x), units(y))).collect()
}

/// Cuts `path` where it leaves the frame. plotters would move its points to the edge instead, and
/// so change its slope.
fn clip(path: &[Spot]) -> Vec<Vec<Spot>> {
    let mut parts: Vec<Vec<Spot>> = Vec::new();
    for &[from, to] in path.array_windows() {
        let step = (to.0 - from.0, to.1 - from.1);
        // The shares of the step at which it enters and leaves.
        let (mut enter, mut leave) = (0f64, 1f64);
        for (start, step) in [(from.0, step.0), (from.1, step.1)] {
            let [a, b] = [-1e-9, 1.0 + 1e-9].map(|edge| (edge - start) / step);
            (enter, leave) = (enter.max(a.min(b)), leave.min(a.max(b)));
        }
        let ends = [enter, leave].map(|it| (from.0 + it * step.0, from.1 + it * step.1));
        match parts.last_mut() {
            _ if enter > leave => {}
            Some(part) if enter == 0.0 => part.push(ends[1]),
            _ => parts.push(ends.into()),
        }
    }
    parts
}
