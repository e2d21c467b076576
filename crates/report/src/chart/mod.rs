//! From a spec's `[[chart]]` tables and a run's rows to SVG.
//!
//! [`parse`] reads the settings, [`select`] keeps the rows that they ask for, [`grouping`] decides
//! which columns make series and panels, [`arrange`] deals the rows into a [`Plot`], and [`paint`]
//! draws that.

mod arrange;
mod defaults;
mod factor;
mod field;
mod grouping;
mod paint;
mod parse;
mod plot;
mod select;
mod settings;
mod style;

use anyhow::Result;

pub use self::parse::parse;
use self::plot::Plot;
pub use self::settings::PixelSize;
use crate::run::Run;

/// A finished chart.
pub struct Drawing {
    pub file_name: String,
    /// What it shows, for a reader who cannot see it.
    pub description: String,
    pub size: PixelSize,
    pub svg: String,
}

/// The charts that `spec` asks for, or the default ones. One may fail and leave the others sound.
pub fn draw(run: &Run, spec: &str) -> Result<Vec<Result<Drawing>>> {
    let mut charts = parse(spec, run.columns())?;
    if charts.is_empty() {
        charts = defaults::charts(run);
    }
    let drawings = charts.iter().map(|chart| {
        let (svg, size) = paint::paint(&Plot::new(chart, run)?)?;
        let figures: Vec<_> = chart.y.iter().map(|y| y.label.as_str()).collect();
        Ok(Drawing {
            file_name: format!("{}.svg", chart.name),
            description: format!("{} against {}", figures.join(", "), chart.x.label),
            size,
            svg,
        })
    });
    Ok(drawings.collect())
}
