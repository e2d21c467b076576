//! The key to the series, in columns above the panels.

use std::collections::BTreeMap;

use plotters::style::text_anchor::HPos;

use crate::chart::canvas::{Area, Canvas, LINE_WIDTH, Spot};
use crate::chart::font::Font;
use crate::chart::plot::Plot;
use crate::chart::style::Style;

const SWATCH: f64 = 28.0;
const LABEL_START: f64 = SWATCH + 6.0;
const GAP: f64 = 18.0;
const ROW: f64 = 18.0;

pub struct Entry {
    pub label: String,
    pub style: Style,
    pub swatch: Swatch,
}

#[derive(Clone, Copy)]
pub enum Swatch {
    Line,
    Marker,
    Bar,
    /// A marker, and a bar after it.
    MarkedBar,

    /// A broad pale line.
    Band,
    /// A map's cell.
    Tile,
}

impl Swatch {
    pub const BAND_WIDTH: f64 = 7.0;
    pub const TILE_TINT: f64 = 0.7;
}

/// An entry for each series. One that is drawn in several variants' colours is shown in grey.
pub fn of_series(plot: &Plot, swatch: Swatch) -> Vec<Entry> {
    let mut entries = BTreeMap::new();
    for series in plot.panels.iter().flat_map(|panel| &panel.series) {
        for style in series.points.iter().map(|point| point.style) {
            let label = || series.label.clone();
            let entry = entries.entry(series.rank);
            let entry = entry.or_insert_with(|| Entry {
                label: label(),
                style,
                swatch,
            });
            if entry.style != style {
                entry.style = style.neutral();
            }
        }
    }
    entries
        .into_values()
        .filter(|entry| !entry.label.is_empty())
        .collect()
}

pub struct Legend {
    entries: Vec<Entry>,
    width: f64,
}

impl Legend {
    pub fn new(entries: Vec<Entry>, width: f64) -> Self {
        Self { entries, width }
    }

    /// Returns where the legend ends.
    pub fn paint(&self, canvas: &mut Canvas, corner: Spot) -> f64 {
        let count = self.entries.len();
        if count == 0 {
            return corner.y;
        }
        let fits = |&rows: &usize| {
            self.entries.chunks(rows).map(column_width).sum::<f64>() - GAP <= self.width
        };
        let most_columns = (self.width / (LABEL_START + GAP)) as usize;
        let mut heights = (1..=most_columns)
            .rev()
            .map(|columns| count.div_ceil(columns));
        let rows = heights.find(fits).unwrap_or(count);
        let mut left = 0.0;
        for column in self.entries.chunks(rows) {
            for (row, entry) in column.iter().enumerate() {
                let start = corner.moved(left, (row as f64 + 0.5) * ROW);
                paint_swatch(canvas, entry, start);
                let label = Font::TICK
                    .wrap(&entry.label, self.width - LABEL_START, 1)
                    .concat();
                canvas.text(
                    &label,
                    start.moved(LABEL_START, 0.0),
                    Font::TICK,
                    HPos::Left,
                );
            }
            left += column_width(column);
        }
        corner.y + rows as f64 * ROW
    }
}

fn column_width(entries: &[Entry]) -> f64 {
    LABEL_START + Font::TICK.widest(entries.iter().map(|entry| &entry.label)) + GAP
}

fn paint_swatch(canvas: &mut Canvas, entry: &Entry, start: Spot) {
    let style = entry.style;
    let line = [start, start.moved(SWATCH, 0.0)];
    let block = |height: f64| Area::new(start.moved(0.0, -height / 2.0), SWATCH, height);
    match entry.swatch {
        Swatch::Marker => {}
        Swatch::Line => canvas.line(&line, style.colour, LINE_WIDTH, style.dash),
        Swatch::Band => canvas.line(&line, style.colour, Swatch::BAND_WIDTH, style.dash),
        Swatch::Bar => return canvas.rectangle(block(10.0), style.fill, style.colour),
        Swatch::MarkedBar => {
            let bar = Area {
                left: start.x + 13.0,
                ..block(10.0)
            };
            canvas.rectangle(bar, style.fill, style.colour);
            return canvas.marker(start.moved(5.0, 0.0), style);
        }
        Swatch::Tile => {
            let tint = style.tint(Swatch::TILE_TINT);
            canvas.rectangle(block(15.0), tint, tint);
        }
    }
    canvas.marker(start.moved(SWATCH / 2.0, 0.0), style);
}
