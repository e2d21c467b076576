//! Writes a run's folder once its rows are complete.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::Serialize;

use super::folder::{RUN_FILES, check_owner, check_replaceable, run_named};
use super::journal::{self, Header, Status};
use super::rows::{self, Finished, Row};
use crate::accuracy::Verdict;
use bloomlab_output::write_atomically;
use bloomlab_results::column::{Role, VERDICT};
use bloomlab_results::manifest::{Manifest, RESULTS_FILE, SPEC_FILE, Shard};

/// What came of a run.
#[derive(Debug, Serialize)]
pub struct Summary {
    pub name: String,
    pub folder: PathBuf,
    /// Set if only this part was measured, and no results were written.
    pub shard: Option<Shard>,
    pub cells: usize,
    /// The cells whose counts an earlier run or a shard had saved.
    pub resumed: usize,
    /// The cells that could not be measured.
    pub skipped: usize,
    /// Why the first of them could not.
    pub first_reason: Option<String>,
    /// The cells that disagree with their formula.
    pub disagreements: usize,
    /// Whether the timings are still to be measured, by a run without shards.
    pub timings_pending: bool,
    pub seconds: f64,
}

impl Summary {
    pub(super) fn new(folder: &Path, header: &Header, finished: &Finished, rows: &[Row]) -> Self {
        let mut reasons = rows.iter().filter_map(|row| match &row.status {
            Status::Skipped(reason) => Some(reason),
            _ => None,
        });
        let disagrees = |row: &&Row| *row.figures.get(VERDICT) == Verdict::Disagrees.into();
        let sharded = header.manifest.shard.is_some();
        Self {
            name: header.manifest.name.clone(),
            folder: folder.to_owned(),
            shard: header.manifest.shard,
            cells: rows.len(),
            resumed: 0,
            skipped: reasons.clone().count(),
            first_reason: reasons.next().cloned(),
            disagreements: rows.iter().filter(disagrees).count(),
            timings_pending: sharded && header.rounds > 0,
            seconds: finished.entries().map(|entry| entry.seconds).sum(),
        }
    }
}

/// Replaces the results in `folder`, unless a filter gave a wrong answer or no cell could be
/// measured. Those rows go to a folder beside it.
pub(super) fn publish(folder: &Path, header: &Header, finished: &Finished) -> Result<Summary> {
    let rows = finished.rows(header);
    let mut summary = Summary::new(folder, header, finished, &rows);
    summary.shard = None;
    let peaks = finished.entries().map(|entry| entry.peak_memory_bytes);
    let manifest = Manifest {
        shard: None,
        seconds: (summary.seconds * 100.0).round() / 100.0,
        peak_memory_bytes: peaks.max().flatten(),
        ..header.manifest.clone()
    };
    let failed_folder = folder.with_added_extension("failed");
    if let Some(failure) = failure(&manifest, &rows, &summary) {
        check_owner(&failed_folder, &manifest.name)?;
        write(&failed_folder, &manifest, &rows)?;
        journal::discard(folder)?;
        // This succeeds only if there were no earlier results.
        fs::remove_dir(folder).ok();
        bail!(
            "{failure}; the rows are in {}, and any earlier results were kept",
            failed_folder.join(RESULTS_FILE).display()
        );
    }
    // A long run leaves time for edits. Its journal stays, so a refusal loses no measurement.
    check_replaceable(folder, header)?;
    write(folder, &manifest, &rows)?;
    if !summary.timings_pending {
        journal::discard(folder)?;
    }
    remove_run(&failed_folder, &manifest.name);
    Ok(summary)
}

fn failure(manifest: &Manifest, rows: &[Row], summary: &Summary) -> Option<String> {
    let fault = rows.iter().find_map(|row| match &row.status {
        Status::Faulty(fault) => Some((row, fault)),
        _ => None,
    });
    let Some((row, fault)) = fault else {
        let reason = summary.first_reason.as_ref()?;
        let all_skipped = summary.skipped == summary.cells;
        return all_skipped.then(|| format!("no cell could be measured: {reason}"));
    };
    let axes = manifest.columns.iter().filter(|it| it.role == Role::Axis);
    let settings = axes.map(|axis| format!("{} = {}", axis.name, row.figures.get(&axis.name)));
    let settings: Vec<_> = settings.filter(|it| !it.ends_with("= ")).collect();
    Some(format!("{fault} at {}", settings.join(", ")))
}

/// The manifest goes first, since it marks the other files as a run's.
fn write(folder: &Path, manifest: &Manifest, rows: &[Row]) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    manifest.write(folder)?;
    rows::table(rows, &manifest.columns).write(&folder.join(RESULTS_FILE))?;
    write_atomically(&folder.join(SPEC_FILE), manifest.spec_text.as_bytes())
}

/// Tidies away a failed run that a later one has made good. Other files stay, and their folder.
fn remove_run(folder: &Path, name: &str) {
    if run_named(folder, name).is_some() {
        for file in RUN_FILES {
            fs::remove_file(folder.join(file)).ok();
        }
        fs::remove_dir(folder).ok();
    }
}
