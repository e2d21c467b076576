//! Draws a [`Plot`] with plotters, from the top down: title, caption, legend, panels, notes. Each
//! has its own band, so nothing covers the data. Lengths are in pixels.

mod axis;
mod bars;
mod figures;
mod font;
mod frame;
mod legend;
mod tiles;
mod xy;

use anyhow::Result;
use plotters::coord::Shift;
use plotters::prelude::{DrawingArea, IntoDrawingArea, SVGBackend, WHITE};
use plotters::style::text_anchor::HPos;

use self::font::Font;
use self::legend::{Legend, LegendEntry};
use super::plot::{Panel, Plot};
use super::settings::{ChartKind, PixelSize};

const MARGIN: f64 = 14.0;
const GAP: f64 = 10.0;
const PANEL_GAP: f64 = 20.0;
/// The most lines of any one piece of text.
const MOST_LINES: usize = 6;
/// plotters takes whole coordinates, which would make small markers lumpy. So it draws this many
/// times too large.
const UNITS_PER_PIXEL: f64 = 10.0;

/// A rectangle of the picture, in plotters' units.
type Area<'s> = DrawingArea<SVGBackend<'s>, Shift>;

fn units(pixels: f64) -> i32 {
    (pixels * UNITS_PER_PIXEL).round() as i32
}

fn pixels((width, height): (u32, u32)) -> PixelSize {
    let [width, height] = [width, height].map(|it| f64::from(it) / UNITS_PER_PIXEL);
    PixelSize { width, height }
}

/// The part of `area` that has this top left corner and size.
fn part<'s>(area: &Area<'s>, (left, top): (f64, f64), width: f64, height: f64) -> Area<'s> {
    (area.clone()).shrink((units(left), units(top)), (units(width), units(height)))
}

/// Draws one kind of panel.
trait Painter {
    fn legend(&self) -> Vec<LegendEntry>;
    /// What a reader must know to read the marks.
    fn notes(&self) -> Vec<String>;
    /// The size below which a panel's text would collide.
    fn least_size(&self) -> PixelSize;
    fn natural_height(&self, width: f64) -> f64;
    fn paint(&self, panel: &Panel, area: &Area) -> Result<()>;
}

/// The chart as an `<svg>` element, and its size.
pub fn paint(plot: &Plot) -> Result<(String, PixelSize)> {
    let painter: &dyn Painter = match plot.kind {
        ChartKind::Lines | ChartKind::Points | ChartKind::Frontier => &xy::XyPainter::new(plot),
        ChartKind::Bars | ChartKind::Dots => &bars::BarPainter::new(plot),
        ChartKind::Map => &tiles::TilePainter::new(plot),
    };
    let least = painter.least_size();
    let (across, panel_width) = panels_across(plot, least.width);
    let inner = across as f64 * (panel_width + PANEL_GAP) - PANEL_GAP;

    let title = Font::TITLE.wrap(plot.title, inner, MOST_LINES);
    let caption = Font::NOTE.wrap(&plot.caption, inner, MOST_LINES);
    let legend = Legend::new(painter.legend(), inner);
    let notes = [painter.notes(), plot.notes.clone()].concat().join(" ");
    let notes = Font::NOTE.wrap(&notes, inner, 2 * MOST_LINES);
    let heading = |panel: &Panel| Font::HEADING.wrap(&panel.title, panel_width, MOST_LINES);
    let headings = plot.panels.iter().map(heading);
    let heading_height = headings.fold(0.0, |most, it| Font::HEADING.height(&it).max(most));

    let caption_top = MARGIN + Font::TITLE.height(&title) + 2.0;
    let legend_top = caption_top + Font::NOTE.height(&caption) + 7.0;
    let panels_top = legend_top + legend.height() + GAP;
    let footer = Font::NOTE.height(&notes) + MARGIN;
    let rows = plot.panels.len().div_ceil(across) as f64;
    let panel_height = match plot.chart.size {
        Some(size) => (size.height - panels_top - footer) / rows.max(1.0) - heading_height - GAP,
        None => painter.natural_height(panel_width),
    };
    let panel_height = panel_height.max(least.height);
    let row_height = heading_height + panel_height + GAP;
    let notes_top = panels_top + rows * row_height;
    let [width, height] = [inner + 2.0 * MARGIN, notes_top + footer].map(f64::round);

    let svg = to_svg(PixelSize { width, height }, |root| {
        Font::TITLE.paint(root, &title, (MARGIN, MARGIN), HPos::Left)?;
        Font::NOTE.paint(root, &caption, (MARGIN, caption_top), HPos::Left)?;
        legend.paint(&part(root, (MARGIN, legend_top), inner, legend.height()))?;
        for (index, panel) in plot.panels.iter().enumerate() {
            let left = MARGIN + (index % across) as f64 * (panel_width + PANEL_GAP);
            let top = panels_top + (index / across) as f64 * row_height;
            let middle = (left + panel_width / 2.0, top);
            Font::HEADING.paint(root, &heading(panel), middle, HPos::Center)?;
            let corner = (left, top + heading_height);
            painter.paint(panel, &part(root, corner, panel_width, panel_height))?;
        }
        Font::NOTE.paint(root, &notes, (MARGIN, notes_top), HPos::Left)
    })?;
    Ok((svg, PixelSize { width, height }))
}

/// What plotters draws, inside an element that scales it down to `size`. That also gives its
/// rectangles the width of their outline, which it leaves out.
fn to_svg(size: PixelSize, draw: impl FnOnce(&Area) -> Result<()>) -> Result<String> {
    let PixelSize { width, height } = size;
    let [right, bottom, outline] = [width, height, frame::OUTLINE_WIDTH].map(|it| units(it) as u32);
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
         viewBox=\"0 0 {right} {bottom}\" stroke-width=\"{outline}\" stroke-linejoin=\"round\">\n"
    );
    let root = SVGBackend::with_string(&mut svg, (right, bottom)).into_drawing_area();
    root.fill(&WHITE)?;
    draw(&root)?;
    // Dropping it closes plotters' element.
    drop(root);
    Ok(svg + "</svg>\n")
}

/// How many panels stand side by side, and how wide each is.
fn panels_across(plot: &Plot, least_width: f64) -> (usize, f64) {
    let (chart, panels) = (plot.chart, plot.panels.len().max(1));
    // Several `y` columns line up under each other; otherwise rows come out even where they can.
    let natural = match (chart.y.len(), panels) {
        (2 | 4, _) | (_, 2 | 4) => 2,
        _ => 3,
    };
    let share = |across: usize| {
        let natural = [720.0, 960.0, 1140.0][across.min(3) - 1];
        let width = chart.size.map_or(natural, |it| it.width);
        (width - 2.0 * MARGIN + PANEL_GAP) / across as f64 - PANEL_GAP
    };
    let fitting = (1..=natural).rfind(|&across| share(across) >= least_width);
    let across = chart.panels_per_row.or(fitting).unwrap_or(1).min(panels);
    (across, share(across).max(least_width))
}
