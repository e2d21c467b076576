//! Panels that tile x and y with the name of a series: which variant is best where.

use std::collections::{BTreeMap, BTreeSet};

use plotters::style::text_anchor::HPos;

use super::Painter;
use super::frame::{self, LABEL_OFFSET, Title};
use super::legend::{self, Entry, Swatch};
use crate::chart::canvas::{Area, Canvas, at};
use crate::chart::font::Font;
use crate::chart::plot::{Panel, Plot, Point, Series, Step};
use crate::chart::settings::Size;
use crate::chart::style::WHITE;

const LEAST_TILE: f64 = 20.0;
const WIDEST_LABEL: f64 = 160.0;
/// Room for an axis title of three lines.
const TITLE_DEPTH: f64 = 56.0;

pub struct Map<'a> {
    plot: &'a Plot<'a>,
    columns: Vec<&'a Step>,
    rows: Vec<&'a Step>,
}

/// What a tile shows.
struct Claim<'a> {
    series: &'a Series,
    point: &'a Point,
}

fn column_of(point: &Point) -> &Step {
    &point.steps[0]
}

fn row_of(point: &Point) -> &Step {
    &point.steps[point.steps.len() - 1]
}

fn label(step: &Step) -> String {
    Font::TICK.wrap(&step.label, WIDEST_LABEL, 1).concat()
}

impl<'a> Map<'a> {
    pub fn new(plot: &'a Plot<'a>) -> Self {
        let steps =
            |of: fn(&Point) -> &Step| Vec::from_iter(BTreeSet::from_iter(plot.points().map(of)));
        Self {
            plot,
            columns: steps(column_of),
            rows: steps(row_of),
        }
    }

    /// The claims to each tile by column and row: the lowest, or all where nothing ranks them.
    fn tiles<'p>(&self, panel: &'p Panel) -> BTreeMap<[usize; 2], Vec<Claim<'p>>> {
        let mut tiles = BTreeMap::<_, Vec<_>>::new();
        for series in &panel.series {
            for point in &series.points {
                let column = self
                    .columns
                    .partition_point(|&step| step < column_of(point));
                let row = self.rows.partition_point(|&step| step < row_of(point));
                tiles
                    .entry([column, row])
                    .or_default()
                    .push(Claim { series, point });
            }
        }
        for claims in tiles.values_mut() {
            let lowest = claims
                .iter()
                .filter_map(|it| it.point.y.value)
                .reduce(f64::min);
            claims.retain(|claim| claim.point.y.value == lowest);
        }
        tiles
    }

    fn labels_width(&self) -> f64 {
        Font::TICK.widest(self.rows.iter().map(|step| label(step))) + LABEL_OFFSET
    }
}

impl Painter for Map<'_> {
    fn legend(&self) -> Vec<Entry> {
        let tiles = self
            .plot
            .panels
            .iter()
            .flat_map(|panel| self.tiles(panel).into_values());
        let shown: BTreeSet<_> = tiles.flatten().map(|claim| &claim.series.label).collect();
        let mut entries = legend::of_series(self.plot, Swatch::Tile);
        entries.retain(|entry| shown.contains(&entry.label));
        entries
    }

    fn notes(&self) -> Vec<String> {
        let ranking = self.plot.chart.lowest.iter();
        ranking
            .map(|by| format!("Each tile shows the lowest in: {}.", by.label))
            .collect()
    }

    fn least_size(&self) -> Size {
        let column = Font::TICK.widest(self.columns.iter().map(|step| label(step))) + 8.0;
        let columns = self.columns.len() as f64 * column.max(LEAST_TILE);
        let rows = self.rows.len() as f64 * LEAST_TILE;
        Size {
            width: TITLE_DEPTH + self.labels_width() + columns.max(150.0),
            height: TITLE_DEPTH + frame::tick_depth() + rows.max(100.0),
        }
    }

    fn natural_height(&self, _width: f64) -> f64 {
        (self.rows.len() as f64 * 44.0).clamp(180.0, 460.0) + TITLE_DEPTH
    }

    fn paint(&self, canvas: &mut Canvas, panel: &Panel, area: Area) {
        let x_title = Title::new(&self.plot.x_label(), area.width());
        let mut data = Area {
            top: area.top + 4.0,
            bottom: area.bottom - x_title.depth() - frame::tick_depth(),
            ..area
        };
        let y_title = Title::new(&self.plot.y_label(panel), data.height());
        data.left += y_title.depth() + self.labels_width();
        x_title.paint_below(canvas, area, data);
        y_title.paint_beside(canvas, area, data);

        let width = data.width() / self.columns.len() as f64;
        let height = data.height() / self.rows.len() as f64;
        let left = |column: usize| data.left + column as f64 * width;
        let top = |row: usize| data.bottom - (row + 1) as f64 * height;
        for (column, step) in self.columns.iter().enumerate() {
            let spot = at(left(column) + width / 2.0, data.bottom + LABEL_OFFSET);
            canvas.paragraph(&[label(step)], spot, Font::TICK, HPos::Center);
        }
        for (row, step) in self.rows.iter().enumerate() {
            let spot = at(data.left - LABEL_OFFSET, top(row) + height / 2.0);
            canvas.text(&label(step), spot, Font::TICK, HPos::Right);
        }
        for ([column, row], claims) in self.tiles(panel) {
            let share = width / claims.len() as f64;
            for (index, claim) in claims.iter().enumerate() {
                let corner = at(left(column) + index as f64 * share, top(row));
                paint_tile(canvas, claim, Area::new(corner, share, height));
            }
        }
    }
}

/// The marker, and under it the name where that fits.
fn paint_tile(canvas: &mut Canvas, claim: &Claim, tile: Area) {
    let (name, style) = (&claim.series.label, claim.point.style);
    canvas.rectangle(tile, style.tint(Swatch::TILE_TINT), WHITE);
    let centre = tile.centre();
    if Font::TICK.width(name) + 6.0 <= tile.width() && tile.height() >= 34.0 {
        canvas.marker(centre.moved(0.0, -8.0), style);
        canvas.text(name, centre.moved(0.0, 7.0), Font::TICK, HPos::Center);
    } else {
        canvas.marker(centre, style);
    }
}
