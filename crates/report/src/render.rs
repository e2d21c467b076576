//! Keeps the SVG files in a run's folder in step with its rows and chart settings.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Error, Result, ensure};
use bloomlab_results::manifest::SPEC_FILE;
use bloomlab_results::output::{self, Replace};
use bloomlab_results::spec::Spec;
use itertools::Itertools;

use crate::chart::{self, Drawing};
use crate::run::Run;

/// What came of drawing a run's charts.
#[derive(Default)]
pub struct Rendered {
    pub drawings: Vec<Drawing>,
    pub mistakes: Vec<Error>,
}

/// Draws every chart that can be drawn. Old charts are removed only when nothing went wrong.
pub fn render_run(run: &Run) -> Rendered {
    // The next good run tidies such a folder away, and would leave charts behind.
    if run.has_failed() {
        return Rendered::default();
    }
    let drawings = current_spec(run).map_or_else(|error| vec![Err(error)], |it| draw(run, &it));
    let saved = drawings.into_iter().map(|it| save(&run.folder, it?));
    let (drawings, mut mistakes): (Vec<_>, Vec<_>) = saved.partition_result();
    if mistakes.is_empty() {
        mistakes.extend(remove_stale(&run.folder, &drawings).err());
    }
    Rendered { drawings, mistakes }
}

/// The spec that was run, as it is now. Its copy in the run's folder stands in if it is gone, or
/// if only the copy was edited: redrawing would otherwise delete the charts that those edits added.
fn current_spec(run: &Run) -> Result<Spec> {
    let (manifest, copy) = (&run.manifest, run.folder.join(SPEC_FILE));
    let paths = [run.folder.join(&manifest.spec_path), copy.clone()];
    let mut unedited = None;
    for path in paths.iter().filter(|path| path.is_file()) {
        let spec = Spec::load(path)?;
        if !manifest.was_run_from(&spec.text) {
            return Ok(spec);
        }
        unedited.get_or_insert(spec);
    }
    let (path, text) = (copy, manifest.spec_text.clone());
    Ok(unedited.unwrap_or(Spec { path, text }))
}

/// Each mistake starts with the spec's path.
fn draw(run: &Run, spec: &Spec) -> Vec<Result<Drawing>> {
    let drawings = chart::draw(run, &spec.text).unwrap_or_else(|error| vec![Err(error)]);
    let name_spec = |it: Result<_>| it.with_context(|| spec.path.display().to_string());
    drawings.into_iter().map(name_spec).collect()
}

/// The first line of a chart's file. It names the file, so a copy under another name is not ours.
fn signature(file_name: &str) -> String {
    // An XML comment may not hold two hyphens in a row.
    let file_name = file_name.replace("--", "-_");
    format!("<!-- bloomlab report redraws {file_name} -->")
}

fn save(folder: &Path, drawing: Drawing) -> Result<Drawing> {
    let name = &drawing.file_name;
    replace_own(&folder.join(name), &signature(name), &drawing.svg)?;
    Ok(drawing)
}

/// Writes `signature` and `body` to `path`, unless a file that starts otherwise is there.
pub fn replace_own(path: &Path, signature: &str, body: &str) -> Result<()> {
    let is_ours = |path: &Path| {
        let name = path.display();
        ensure!(
            starts_with(path, signature).with_context(|| format!("cannot read {name}"))?,
            "{name} was not written by bloomlab, or has been edited; move it out of the way"
        );
        Ok(())
    };
    output::write(path, Replace::If(&is_ours), |file| {
        Ok(write!(file, "{signature}\n{body}")?)
    })
}

fn starts_with(path: &Path, signature: &str) -> io::Result<bool> {
    let mut start = Vec::new();
    File::open(path)?
        .take(signature.len() as u64)
        .read_to_end(&mut start)?;
    Ok(start == signature.as_bytes())
}

fn remove_stale(folder: &Path, current: &[Drawing]) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let stale = name.ends_with(".svg") && current.iter().all(|it| it.file_name != name);
        if stale && path.is_file() && starts_with(&path, &signature(&name)).unwrap_or(false) {
            fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
        }
    }
    Ok(())
}
