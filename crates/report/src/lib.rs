//! Draws bloomlab's result rows as SVG charts and an HTML page. It measures nothing.
//!
//! Charts pick columns by name and learn the rest from each [`Column`], so a new experiment needs
//! no code here.

mod cell;
mod chart;
mod compare;
mod notation;
mod page;
mod render;
mod run;

use std::path::{Path, PathBuf};

use anyhow::Result;
use bloomlab_results::column::Column;

pub use crate::cell::Cell;
pub use crate::compare::{
    ChangedCell, ChangedFigure, Comparison, Difference, RunComparison, TimingSummary, compare,
};
use crate::page::{PAGE_FILE, Page, Section};
use crate::render::Rendered;
pub use crate::run::Reading;
use crate::run::{Run, find_runs, relative_name};

/// What [`report`] wrote.
#[derive(Debug)]
pub struct Report {
    pub page: PathBuf,
    pub runs: usize,
    pub charts: usize,
    /// The rows that lost a key or disagree with their formula.
    pub disagreements: usize,
    /// Why a run or a chart is missing from the page.
    pub problems: Vec<anyhow::Error>,
}

/// Checks a spec's `[[chart]]` tables against the columns that its run will have.
///
/// An error starts with the line of the mistake. The caller adds the spec's path.
pub fn check_charts(spec_text: &str, columns: &[Column]) -> Result<()> {
    chart::parse(spec_text, columns).map(drop)
}

/// Draws the charts of the one run in `folder`, and returns their paths.
pub fn render(folder: &Path) -> Result<Vec<PathBuf>> {
    let rendered = render::render_run(&Run::read(folder)?);
    if let Some(mistake) = rendered.mistakes.into_iter().next() {
        return Err(mistake);
    }
    let paths = rendered
        .drawings
        .iter()
        .map(|it| folder.join(&it.file_name));
    Ok(paths.collect())
}

/// Redraws the charts of every run in `root`, and writes `root/index.html`.
///
/// A run that cannot be read or drawn is one of [`Report::problems`], and does not stop the rest.
/// Those begin with `problems`, such as shards that the caller could not join.
pub fn report(root: &Path, mut problems: Vec<anyhow::Error>) -> Result<Report> {
    let folders = match find_runs(root) {
        // The missing shards are why there is no run.
        Err(_) if !problems.is_empty() => Vec::new(),
        folders => folders?,
    };
    let mut sections = Vec::new();
    for folder in folders {
        match Run::read(&folder) {
            Ok(run) => {
                let Rendered { drawings, mistakes } = render::render_run(&run);
                problems.extend(mistakes);
                sections.push(Section::new(&relative_name(root, &folder), run, drawings));
            }
            Err(problem) => problems.push(problem),
        }
    }
    let page = root.join(PAGE_FILE);
    Page::write(&page, &sections, &problems)?;
    Ok(Report {
        page,
        runs: sections.len(),
        charts: sections.iter().map(|it| it.charts.len()).sum(),
        disagreements: sections.iter().map(|it| it.alarms.len()).sum(),
        problems,
    })
}
