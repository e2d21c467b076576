//! Joins the shards of a sweep into one set of results.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, bail};

use super::folder::lock;
use super::journal::{Saved, Task};
use super::publish::{Summary, publish};
use super::rows::Finished;
use bloomlab_results::folders::places_for_runs;
use bloomlab_results::manifest::{Manifest, Shard};

/// Writes the results of every sweep in `root`, or `root` itself, that was last run in shards.
///
/// A sweep with a shard missing is an error, and its earlier results stay as they were.
pub fn join_shards(root: &Path) -> Vec<Result<Summary>> {
    // A folder that cannot be read is reported by whoever goes on to look for results in it.
    let folders = places_for_runs(root).unwrap_or_default();
    folders
        .iter()
        .filter_map(|folder| join(folder).transpose())
        .collect()
}

fn join(folder: &Path) -> Result<Option<Summary>> {
    let journals = Saved::all(folder);
    let Some(header) = journals.last().map(|latest| latest.header.clone()) else {
        return Ok(None);
    };
    let Some(Shard { count, .. }) = header.manifest.shard else {
        return Ok(None);
    };
    let is_same = |manifest: &Manifest| manifest.fingerprint == header.manifest.fingerprint;
    // Shards outlive their joining while timings are pending, and results with them are better.
    if header.rounds > 0 && Manifest::read(folder).is_ok_and(|it| is_same(&it)) {
        return Ok(None);
    }
    let (same, others): (Vec<_>, Vec<_>) = journals
        .into_iter()
        .partition(|saved| is_same(&saved.header.manifest));
    let mut finished = Finished::default();
    let entries = same.into_iter().flat_map(|saved| saved.entries);
    for count in entries.filter(|entry| entry.task.round.is_none()) {
        finished.add(count);
    }

    let missing = (0..header.cells).filter(|&cell| !finished.has(Task::count(cell)));
    let missing: BTreeSet<_> = missing.map(|cell| Shard::holding(cell, count)).collect();
    if missing.is_empty() {
        let _lock = lock(folder, false)?;
        return publish(folder, &header, &finished).map(Some);
    }
    let missing: Vec<_> = missing.iter().map(Shard::to_string).collect();
    let left_out = match others.len() {
        0 => "",
        _ => " (rows from another spec, key file, build or CPU were left out)",
    };
    bail!(
        "{} still lacks --shard {}{left_out}; run what is missing, or run the spec without --shard",
        folder.display(),
        missing.join(", ")
    )
}
