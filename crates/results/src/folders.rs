//! Where runs lie in a results folder.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::manifest::MANIFEST_FILE;

/// How far below a results folder a run may sit, as in `results/large/lsm`.
const DEEPEST_RUN: usize = 2;

/// Whether `folder` holds a finished run.
pub fn has_results(folder: &Path) -> bool {
    folder.join(MANIFEST_FILE).is_file()
}

/// `root` and the folders below it in which a run may lie, finished or not, shallowest first.
pub fn places_for_runs(root: &Path) -> Result<Vec<PathBuf>> {
    let mut places = vec![root.to_owned()];
    let mut searched = 0;
    for _ in 0..DEEPEST_RUN {
        let level = places[searched..].iter().filter(|it| !has_results(it));
        let below = level.map(|it| subfolders(it)).collect::<Result<Vec<_>>>()?;
        searched = places.len();
        places.extend(below.concat());
    }
    Ok(places)
}

fn subfolders(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder)
        .with_context(|| format!("cannot read the folder {}", folder.display()))?;
    let mut folders = Vec::new();
    for entry in entries {
        let entry = entry?;
        let hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        if !hidden && entry.path().is_dir() {
            folders.push(entry.path());
        }
    }
    folders.sort();
    Ok(folders)
}
