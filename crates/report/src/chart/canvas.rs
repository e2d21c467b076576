//! Shapes and text in fractional pixels, written as SVG by plotters.
//!
//! Axes are ours rather than plotters', whose log axis hangs on some ranges and puts zero and NaN
//! on its edge as if they were data.

use plotters::prelude::{Color, DrawingBackend, FontStyle, FontTransform, IntoFont, SVGBackend};
use plotters::style::RGBColor;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::font::{FAMILY, Font};
use super::style::{Dash, Marker, SOLID, Style};

/// plotters takes whole coordinates, so it draws this much larger and the view box scales it back.
const UNITS_PER_PIXEL: f64 = 10.0;
/// plotters divides a font size by this before writing it.
const PLOTTERS_FONT_RATIO: f64 = 1.24;
const MARKER_RADIUS: f64 = 3.6;
pub const LINE_WIDTH: f64 = 1.5;

/// A position in pixels, from the top left.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spot {
    pub x: f64,
    pub y: f64,
}

pub fn at(x: f64, y: f64) -> Spot {
    Spot { x, y }
}

impl Spot {
    pub fn moved(self, right: f64, down: f64) -> Self {
        at(self.x + right, self.y + down)
    }

    fn units(self) -> (i32, i32) {
        (units(self.x), units(self.y))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Area {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Area {
    pub fn new(corner: Spot, width: f64, height: f64) -> Self {
        Self {
            left: corner.x,
            top: corner.y,
            right: corner.x + width,
            bottom: corner.y + height,
        }
    }

    pub fn width(self) -> f64 {
        self.right - self.left
    }

    pub fn height(self) -> f64 {
        self.bottom - self.top
    }

    pub fn centre(self) -> Spot {
        at(
            (self.left + self.right) / 2.0,
            (self.top + self.bottom) / 2.0,
        )
    }

    /// The spot at these shares of the way right and up.
    pub fn spot(self, right: f64, up: f64) -> Spot {
        at(
            self.left + right * self.width(),
            self.bottom - up * self.height(),
        )
    }
}

#[derive(Default)]
pub struct Canvas {
    body: String,
}

impl Canvas {
    /// Keeps the elements that plotters writes, without the `<svg>` lines around them, so that
    /// they can be grouped for dashes and clipping, which plotters does not write.
    fn draw<E: std::fmt::Debug>(&mut self, draw: impl FnOnce(&mut SVGBackend) -> Result<(), E>) {
        let mut svg = String::new();
        draw(&mut SVGBackend::with_string(&mut svg, (0, 0))).expect("a string takes any write");
        let elements = svg.lines().skip(1).filter(|&line| line != "</svg>");
        self.body.extend(elements);
        self.body.push('\n');
    }

    /// Hides whatever `draw` puts outside `area`.
    pub fn clipped(&mut self, area: Area, draw: impl FnOnce(&mut Self)) {
        let [x, y, width, height] = [area.left, area.top, area.width(), area.height()].map(units);
        self.body += &format!(
            "<svg x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"{x} {y} {width} {height}\">\n"
        );
        draw(self);
        self.body += "</svg>\n";
    }

    pub fn line(&mut self, path: &[Spot], colour: RGBColor, width: f64, dash: Dash) {
        if path.len() < 2 {
            return;
        }
        if !dash.is_empty() {
            let lengths: Vec<_> = dash.iter().map(|&it| units(it).to_string()).collect();
            self.body += &format!("<g stroke-dasharray=\"{}\">", lengths.join(" "));
        }
        let stroke = colour.stroke_width(units(width) as u32);
        self.draw(|svg| svg.draw_path(path.iter().map(|spot| spot.units()), &stroke));
        if !dash.is_empty() {
            self.body += "</g>\n";
        }
    }

    /// A thin solid line.
    pub fn rule(&mut self, from: Spot, to: Spot, colour: RGBColor) {
        self.line(&[from, to], colour, 1.0, SOLID);
    }

    /// An interval with a cap at each end.
    pub fn whisker(&mut self, from: Spot, to: Spot, colour: RGBColor) {
        let (right, down) = if from.y == to.y {
            (0.0, 3.0)
        } else {
            (3.0, 0.0)
        };
        let cap = |end: Spot| [end, end.moved(-right, -down), end.moved(right, down), end];
        self.line(&[cap(from), cap(to)].concat(), colour, 1.0, SOLID);
    }

    /// An arrow along one axis, with its head at `to`.
    pub fn arrow(&mut self, from: Spot, to: Spot, colour: RGBColor) {
        let length = (to.x - from.x).hypot(to.y - from.y);
        let [x, y] = [to.x - from.x, to.y - from.y].map(|part| part / length);
        let barb = |side: f64| to.moved(-4.5 * x + side * y, -4.5 * y + side * x);
        self.line(&[from, to, barb(3.0), to, barb(-3.0)], colour, 1.2, SOLID);
    }

    pub fn rectangle(&mut self, area: Area, fill: RGBColor, edge: RGBColor) {
        let corners = [[0.0, 0.0], [0.0, 1.0], [1.0, 1.0], [1.0, 0.0]];
        self.polygon(corners.map(|[x, y]| area.spot(x, y)).to_vec(), fill, edge);
    }

    fn polygon(&mut self, mut corners: Vec<Spot>, fill: RGBColor, edge: RGBColor) {
        self.draw(|svg| svg.fill_polygon(corners.iter().map(|it| it.units()), &fill.filled()));
        if edge != fill {
            corners.push(corners[0]);
            self.line(&corners, edge, 1.2, SOLID);
        }
    }

    pub fn marker(&mut self, centre: Spot, style: Style) {
        // An outline adds to a shape's size, so a shape without one is drawn larger.
        let outlined = style.fill != style.colour;
        let radius = MARKER_RADIUS + if outlined { 0.0 } else { 0.4 };
        match style.marker {
            Marker::None => {}
            Marker::Circle => {
                let (centre, radius) = (centre.units(), units(radius) as u32);
                self.draw(|svg| svg.draw_circle(centre, radius, &style.fill.filled(), true));
                if outlined {
                    let edge = style.colour.stroke_width(units(1.2) as u32);
                    self.draw(|svg| svg.draw_circle(centre, radius, &edge, false));
                }
            }
            polygon => {
                let corners = polygon.corners().into_iter();
                let corners = corners.map(|[x, y]| centre.moved(x * radius, y * radius));
                self.polygon(corners.collect(), style.fill, style.colour);
            }
        }
    }

    /// One line of text, centred vertically on `spot`.
    pub fn text(&mut self, text: &str, spot: Spot, font: Font, align: HPos) {
        self.turned_text(text, spot, font, align, FontTransform::None);
    }

    /// Lines of text from `spot` down. Returns where they end.
    pub fn paragraph(&mut self, lines: &[String], spot: Spot, font: Font, align: HPos) -> f64 {
        for (index, line) in lines.iter().enumerate() {
            let down = (index as f64 + 0.5) * font.line_height();
            self.text(line, spot.moved(0.0, down), font, align);
        }
        spot.y + lines.len() as f64 * font.line_height()
    }

    /// Lines of text that read upwards, from `spot` to the right and centred on its height.
    pub fn upright_paragraph(&mut self, lines: &[String], spot: Spot, font: Font) {
        for (index, line) in lines.iter().enumerate() {
            let spot = spot.moved((index as f64 + 0.5) * font.line_height(), 0.0);
            self.turned_text(line, spot, font, HPos::Center, FontTransform::Rotate270);
        }
    }

    fn turned_text(
        &mut self,
        text: &str,
        spot: Spot,
        font: Font,
        align: HPos,
        turn: FontTransform,
    ) {
        // plotters escapes markup, but not the characters that XML forbids outright.
        let text = text.replace(
            |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'),
            " ",
        );
        let weight = if font.bold {
            FontStyle::Bold
        } else {
            FontStyle::Normal
        };
        let size = font.size * UNITS_PER_PIXEL * PLOTTERS_FONT_RATIO;
        let style = (FAMILY, size, weight)
            .into_font()
            .transform(turn)
            .color(&font.colour);
        let style = style.pos(Pos::new(align, VPos::Center));
        self.draw(|svg| svg.draw_text(&text, &style, spot.units()));
    }

    /// The `<svg>` element.
    pub fn finish(self, width: f64, height: f64) -> String {
        let (width, height) = (width.round(), height.round());
        let (inner_width, inner_height) = (units(width), units(height));
        let body = self.body.replace(" opacity=\"1\"", "");
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {inner_width} {inner_height}\" stroke-linejoin=\"round\">\n\
             <rect width=\"{inner_width}\" height=\"{inner_height}\" fill=\"#FFFFFF\"/>\n\
             {body}</svg>\n"
        )
    }
}

fn units(pixels: f64) -> i32 {
    (pixels * UNITS_PER_PIXEL).round() as i32
}
