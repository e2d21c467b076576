//! Lays a chart out from the top down: title, caption, legend, panels, notes. Each has its own
//! band, so nothing covers the data.

mod bars;
mod frame;
mod legend;
mod lines;
mod map;

use plotters::style::text_anchor::HPos;

use self::legend::{Entry, Legend};
use super::canvas::{Area, Canvas, at};
use super::font::Font;
use super::plot::{Panel, Plot};
use super::settings::{Kind, Size};

const MARGIN: f64 = 14.0;
const GAP: f64 = 10.0;
const PANEL_GAP: f64 = 20.0;
/// The most lines of any one piece of text.
const MOST_LINES: usize = 6;

/// One kind of panel.
trait Painter {
    fn legend(&self) -> Vec<Entry>;
    /// What a reader must know to read the marks.
    fn notes(&self) -> Vec<String>;
    /// The size below which a panel's text would collide.
    fn least_size(&self) -> Size;
    fn natural_height(&self, width: f64) -> f64;
    fn paint(&self, canvas: &mut Canvas, panel: &Panel, area: Area);
}

/// The chart as an `<svg>` element, and its size.
pub fn paint(plot: &Plot) -> (String, Size) {
    let painter: Box<dyn Painter> = match plot.kind {
        Kind::Lines | Kind::Points | Kind::Frontier => Box::new(lines::Lines::new(plot)),
        Kind::Bars | Kind::Dots => Box::new(bars::Bars::new(plot)),
        Kind::Map => Box::new(map::Map::new(plot)),
    };
    let least = painter.least_size();
    let (across, panel_width) = columns(plot, least.width);
    let inner = across as f64 * (panel_width + PANEL_GAP) - PANEL_GAP;

    let mut canvas = Canvas::default();
    let mut top = MARGIN;
    for (text, font) in [(&plot.title, Font::TITLE), (&plot.caption, Font::NOTE)] {
        let lines = font.wrap(text, inner, MOST_LINES);
        top = canvas.paragraph(&lines, at(MARGIN, top), font, HPos::Left) + 2.0;
    }
    top =
        Legend::new(painter.legend(), inner).paint(&mut canvas, at(MARGIN, top + GAP / 2.0)) + GAP;

    let mut notes = [painter.notes(), plot.notes.clone()].concat();
    if plot.panels.is_empty() {
        notes.insert(0, "No rows to draw.".into());
    }
    let notes = Font::NOTE.wrap(&notes.join(" "), inner, 2 * MOST_LINES);
    let footer = notes.len() as f64 * Font::NOTE.line_height() + MARGIN;

    let heading = |panel: &Panel| Font::HEADING.wrap(&panel.title, panel_width, MOST_LINES);
    let heading_lines = plot
        .panels
        .iter()
        .map(|it| heading(it).len())
        .max()
        .unwrap_or(0);
    let heading_height = heading_lines as f64 * Font::HEADING.line_height();
    let rows = plot.panels.chunks(across);
    let panel_height = match plot.chart.size {
        Some(size) => (size.height - top - footer) / rows.len() as f64 - heading_height - GAP,
        None => painter.natural_height(panel_width),
    };
    let panel_height = panel_height.max(least.height);
    for row in rows {
        for (index, panel) in row.iter().enumerate() {
            let corner = at(MARGIN + index as f64 * (panel_width + PANEL_GAP), top);
            let middle = corner.moved(panel_width / 2.0, 0.0);
            canvas.paragraph(&heading(panel), middle, Font::HEADING, HPos::Center);
            let area = Area::new(corner.moved(0.0, heading_height), panel_width, panel_height);
            painter.paint(&mut canvas, panel, area);
        }
        top += heading_height + panel_height + GAP;
    }
    canvas.paragraph(&notes, at(MARGIN, top), Font::NOTE, HPos::Left);

    let size = Size {
        width: (inner + 2.0 * MARGIN).round(),
        height: (top + footer).round(),
    };
    (canvas.finish(size.width, size.height), size)
}

/// How many panels stand side by side, and how wide each is.
fn columns(plot: &Plot, least_width: f64) -> (usize, f64) {
    let panels = plot.panels.len().max(1);
    // Several `y` columns line up under each other; otherwise rows come out even where they can.
    let natural = match (plot.chart.y.len(), panels) {
        (2 | 4, _) | (_, 2 | 4) => 2,
        _ => 3,
    };
    let width = |across| {
        plot.chart
            .size
            .map_or([720.0, 960.0, 1140.0][across - 1], |it| it.width)
    };
    let share = |across: usize| {
        (width(across.min(3)) - 2.0 * MARGIN + PANEL_GAP) / across as f64 - PANEL_GAP
    };
    let fitting = (1..=natural).rfind(|&across| share(across) >= least_width);
    let across = plot
        .chart
        .panels_per_row
        .or(fitting)
        .unwrap_or(1)
        .min(panels);
    (across, share(across).max(least_width))
}
