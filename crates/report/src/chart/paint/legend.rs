//! The key to the series, in columns above the panels. plotters' own is one column inside a panel,
//! where it covers the data.

use std::collections::BTreeMap;

use anyhow::Result;
use plotters::style::text_anchor::HPos;

use super::font::Font;
use super::frame::Frame;
use super::{Area, part};
use crate::chart::plot::Plot;
use crate::chart::style::Style;

const SWATCH_WIDTH: f64 = 28.0;
const LABEL_START: f64 = SWATCH_WIDTH + 6.0;
const GAP: f64 = 18.0;
const ROW_HEIGHT: f64 = 18.0;

pub struct LegendEntry {
    pub label: String,
    pub style: Style,
    pub swatch: Swatch,
}

/// The sample of a series beside its name.
#[derive(Clone, Copy)]
pub enum Swatch {
    Line,
    Marker,
    Bar,
    MarkerAndBar,
    Tile,
}

/// An entry for each series. One that is drawn in several variants' colours is shown in grey.
pub fn of_series(plot: &Plot, swatch: Swatch) -> Vec<LegendEntry> {
    let mut entries = BTreeMap::new();
    let all = plot.panels.iter().flat_map(|panel| &panel.series);
    for series in all.filter(|it| !it.label.is_empty()) {
        let entry = entries.entry(series.rank).or_insert_with(|| LegendEntry {
            label: series.label.clone(),
            style: series.points[0].style,
            swatch,
        });
        if series.points.iter().any(|it| it.style != entry.style) {
            entry.style = entry.style.neutral();
        }
    }
    entries.into_values().collect()
}

pub struct Legend {
    entries: Vec<LegendEntry>,
    rows: usize,
}

impl Legend {
    /// In as few rows as `width` allows.
    pub fn new(mut entries: Vec<LegendEntry>, width: f64) -> Self {
        for entry in &mut entries {
            entry.label = Font::TICK.shorten(&entry.label, width - LABEL_START);
        }
        let count = entries.len();
        let fits = |&rows: &usize| {
            rows == 0 || entries.chunks(rows).map(column_width).sum::<f64>() - GAP <= width
        };
        let columns = (1..=(width / (LABEL_START + GAP)) as usize).rev();
        let rows = columns
            .map(|it| count.div_ceil(it))
            .find(fits)
            .unwrap_or(count);
        Self { entries, rows }
    }

    pub fn height(&self) -> f64 {
        self.rows as f64 * ROW_HEIGHT
    }

    pub fn paint(&self, area: &Area) -> Result<()> {
        let mut left = 0.0;
        for column in self.entries.chunks(self.rows.max(1)) {
            for (row, entry) in column.iter().enumerate() {
                let corner = (left, row as f64 * ROW_HEIGHT);
                entry.paint(Frame::bare(&part(area, corner, SWATCH_WIDTH, ROW_HEIGHT))?)?;
            }
            left += column_width(column);
        }
        Ok(())
    }
}

fn column_width(entries: &[LegendEntry]) -> f64 {
    LABEL_START + Font::TICK.widest(entries.iter().map(|entry| &entry.label)) + GAP
}

impl LegendEntry {
    /// The swatch fills `frame`, and the label follows it.
    fn paint(&self, mut frame: Frame) -> Result<()> {
        let (style, tile) = (self.style, self.style.tile());
        let bar = |start| [(start, 0.22), (1.0, 0.78)];
        match self.swatch {
            Swatch::Marker => {}
            Swatch::Line => frame.line(&[(0.0, 0.5), (1.0, 0.5)], style.stroke)?,
            Swatch::Bar => frame.rectangle(bar(0.0), style.fill, style.colour)?,
            Swatch::MarkerAndBar => frame.rectangle(bar(0.46), style.fill, style.colour)?,
            Swatch::Tile => frame.rectangle([(0.0, 0.08), (1.0, 0.92)], tile, tile)?,
        }
        match self.swatch {
            Swatch::Bar => {}
            Swatch::MarkerAndBar => frame.marker((0.18, 0.5), (0.0, 0.0), style)?,
            _ => frame.marker((0.5, 0.5), (0.0, 0.0), style)?,
        }
        let font = Font::TICK.style(HPos::Left);
        frame.text((0.0, 0.5), (LABEL_START, 0.0), &self.label, font)
    }
}
