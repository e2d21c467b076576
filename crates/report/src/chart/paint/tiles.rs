//! Panels that tile x and y with the name of a series: which variant is best where.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use plotters::style::WHITE;
use plotters::style::text_anchor::HPos;

use super::axis::Tick;
use super::font::Font;
use super::frame::{Frame, LABEL_GAP, Labels};
use super::legend::{self, LegendEntry, Swatch};
use super::{Area, Painter};
use crate::chart::plot::{Panel, Plot, Point, Step};
use crate::chart::settings::PixelSize;

const LEAST_TILE: f64 = 20.0;
const WIDEST_LABEL: f64 = 160.0;
/// Room for an axis title of three lines.
const TITLE_DEPTH: f64 = 56.0;

pub struct TilePainter<'a> {
    plot: &'a Plot<'a>,
    columns: Vec<&'a Step>,
    rows: Vec<&'a Step>,
}

/// A series that a tile shows.
struct Winner<'a> {
    name: &'a String,
    point: &'a Point,
}

fn column_of(point: &Point) -> &Step {
    &point.steps[0]
}

fn row_of(point: &Point) -> &Step {
    &point.steps[point.steps.len() - 1]
}

fn widest(steps: &[&Step]) -> f64 {
    (Font::TICK.widest(steps.iter().map(|it| &it.label))).min(WIDEST_LABEL)
}

fn labels(steps: &[&Step]) -> Labels<'static> {
    let names = steps.iter().enumerate().map(|(index, step)| Tick {
        share: (index as f64 + 0.5) / steps.len() as f64,
        label: Font::TICK.shorten(&step.label, WIDEST_LABEL),
    });
    let (names, width, gap) = (names.collect(), widest(steps), LABEL_GAP);
    Labels::Names { names, width, gap }
}

impl<'a> TilePainter<'a> {
    pub fn new(plot: &'a Plot<'a>) -> Self {
        let [columns, rows] = [column_of, row_of]
            .map(|of| Vec::from_iter(BTreeSet::from_iter(plot.points().map(of))));
        Self {
            plot,
            columns,
            rows,
        }
    }

    /// The winners of each tile by column and row: the lowest, or all where nothing ranks them.
    fn tiles<'p>(&self, panel: &'p Panel) -> BTreeMap<[usize; 2], Vec<Winner<'p>>> {
        let mut tiles = BTreeMap::<_, Vec<_>>::new();
        for series in &panel.series {
            for point in &series.points {
                let column = self.columns.partition_point(|&it| it < column_of(point));
                let row = self.rows.partition_point(|&it| it < row_of(point));
                let (name, tile) = (&series.label, tiles.entry([column, row]).or_default());
                tile.push(Winner { name, point });
            }
        }
        for tile in tiles.values_mut() {
            let figures = tile.iter().filter_map(|it| it.point.y.value);
            let lowest = figures.reduce(f64::min);
            tile.retain(|it| it.point.y.value == lowest);
        }
        tiles
    }
}

impl Painter for TilePainter<'_> {
    fn legend(&self) -> Vec<LegendEntry> {
        let tiles = self.plot.panels.iter().flat_map(|panel| self.tiles(panel));
        let shown: BTreeSet<_> = tiles.flat_map(|(_, it)| it).map(|it| it.name).collect();
        let mut entries = legend::of_series(self.plot, Swatch::Tile);
        entries.retain(|entry| shown.contains(&entry.label));
        entries
    }

    fn notes(&self) -> Vec<String> {
        let lowest = self.plot.chart.lowest;
        Vec::from_iter(lowest.map(|by| format!("Each tile shows the lowest in: {}.", by.label)))
    }

    fn least_size(&self) -> PixelSize {
        let columns = self.columns.len() as f64 * (widest(&self.columns) + 8.0).max(LEAST_TILE);
        let rows = self.rows.len() as f64 * LEAST_TILE;
        PixelSize {
            width: TITLE_DEPTH + widest(&self.rows) + LABEL_GAP + columns.max(150.0),
            height: TITLE_DEPTH + Font::TICK.line_height() + LABEL_GAP + rows.max(100.0),
        }
    }

    fn natural_height(&self, _width: f64) -> f64 {
        (self.rows.len() as f64 * 44.0).clamp(180.0, 460.0) + TITLE_DEPTH
    }

    fn paint(&self, panel: &Panel, area: &Area) -> Result<()> {
        let sides = [labels(&self.columns), labels(&self.rows)];
        let titles = [self.plot.x_label(), self.plot.y_label(panel)];
        let mut frame = Frame::new(area, sides, titles, 0.0)?;
        let (size, height) = (frame.size(), 1.0 / self.rows.len() as f64);
        for ([column, row], winners) in self.tiles(panel) {
            let width = 1.0 / (self.columns.len() * winners.len()) as f64;
            for (index, Winner { name, point }) in winners.iter().enumerate() {
                let (x, y) = (
                    (column * winners.len() + index) as f64 * width,
                    row as f64 * height,
                );
                frame.rectangle([(x, y), (x + width, y + height)], point.style.tile(), WHITE)?;
                let centre = (x + width / 2.0, y + height / 2.0);
                let name = Font::TICK.shorten(name, f64::MAX);
                let named = Font::TICK.width(&name) + 6.0 <= width * size.width
                    && height * size.height >= 34.0;
                frame.marker(centre, (0.0, if named { -8.0 } else { 0.0 }), point.style)?;
                if named {
                    frame.text(centre, (0.0, 7.0), &name, Font::TICK.style(HPos::Center))?;
                }
            }
        }
        Ok(())
    }
}
