//! Who may write in a run's folder, and what a run may replace there.

use std::fs::{File, TryLockError};
use std::path::Path;

use anyhow::{Result, bail, ensure};
use bloomlab_results::manifest::{MANIFEST_FILE, Manifest, RESULTS_FILE, SPEC_FILE};

use super::journal::{Header, Saved};
use crate::spec::Spec;

/// What a run writes, besides charts.
pub const RUN_FILES: [&str; 3] = [RESULTS_FILE, SPEC_FILE, MANIFEST_FILE];

/// Keeps other runs out of `folder` until the result is dropped. Shards share the lock.
pub fn lock(folder: &Path, is_shard: bool) -> Result<Option<File>> {
    let Ok(handle) = File::open(folder) else {
        return Ok(None);
    };
    let attempt = match is_shard {
        true => handle.try_lock_shared(),
        false => handle.try_lock(),
    };
    check_lock(attempt, folder)?;
    Ok(Some(handle))
}

/// Some cluster file systems have no locks, and there a run goes ahead without one.
pub fn check_lock(attempt: Result<(), TryLockError>, folder: &Path) -> Result<()> {
    if let Err(TryLockError::WouldBlock) = attempt {
        bail!(
            "another run is writing {}; wait for it, or give another --out",
            folder.display()
        );
    }
    Ok(())
}

/// The manifest in `folder`, if it is of a spec called `name`.
pub fn run_named(folder: &Path, name: &str) -> Option<Manifest> {
    Manifest::read(folder).ok().filter(|run| run.name == name)
}

/// Refuses a folder with files that no run of a spec called `name` wrote.
pub fn check_owner(folder: &Path, name: &str) -> Result<()> {
    let is_ours = run_named(folder, name).is_some();
    for path in RUN_FILES.map(|file| folder.join(file)) {
        ensure!(
            is_ours || !path.exists(),
            "{} is not from an earlier run of this spec and would be overwritten; move it, or give another --out",
            path.display()
        );
    }
    Ok(())
}

/// Refuses a folder in which the run of `header` would erase anything but its own earlier results.
pub fn check_replaceable(folder: &Path, header: &Header) -> Result<()> {
    if header.force {
        return Ok(());
    }
    let new = &header.manifest;
    check_owner(folder, &new.name)?;
    let finished = run_named(folder, &new.name);
    let unfinished = Saved::all(folder);
    for earlier in finished
        .iter()
        .chain(unfinished.iter().map(|it| &it.header.manifest))
    {
        // A spec stays itself when it is edited in place, or moved unedited.
        let is_in_place = Path::new(&earlier.spec_path) == Path::new(&new.spec_path);
        let path = folder.join(&earlier.spec_path);
        ensure!(
            is_in_place || earlier.was_run_from(&new.spec_text),
            "{} holds the results of another spec, {}; rename this one, give another --out, or replace them with --force",
            folder.display(),
            path.canonicalize().unwrap_or(path).display()
        );
    }
    let copy = folder.join(SPEC_FILE);
    if let Some(earlier) = finished.filter(|_| copy.exists()) {
        let text = Spec::load(&copy)?.text;
        ensure!(
            earlier.was_run_from(&text) || new.was_run_from(&text),
            "{} has been edited since the last run; copy the edits to the spec that you run, or discard them with --force",
            copy.display()
        );
    }
    Ok(())
}
