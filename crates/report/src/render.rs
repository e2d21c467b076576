//! Keeps the SVG files in a run's folder in step with its rows and chart settings.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Error, Result, ensure};
use bloomlab_results::manifest::SPEC_FILE;
use bloomlab_results::output::{self, Replace};
use bloomlab_results::spec::Spec;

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
    let mut rendered = Rendered::default();
    // The next good run tidies such a folder away, and would leave charts behind.
    if run.has_failed() {
        return rendered;
    }
    let drawings = current_spec(run).map_or_else(|error| vec![Err(error)], |it| draw(run, &it));
    for drawing in drawings {
        match drawing.and_then(|it| save(&run.folder, it)) {
            Ok(drawing) => rendered.drawings.push(drawing),
            Err(error) => rendered.mistakes.push(error),
        }
    }
    if rendered.mistakes.is_empty() {
        rendered
            .mistakes
            .extend(remove_stale(&run.folder, &rendered.drawings).err());
    }
    rendered
}

/// The spec that was run, as it is now. Its copy in the run's folder stands in if it is gone, or
/// if only the copy was edited: redrawing would otherwise delete the charts that those edits added.
fn current_spec(run: &Run) -> Result<Spec> {
    let (manifest, copy) = (&run.manifest, run.folder.join(SPEC_FILE));
    let paths = [run.folder.join(&manifest.spec_path), copy.clone()];
    let mut unedited = None;
    for path in paths.iter().filter(|path| path.is_file()) {
        let spec = Spec::load(path)?;
        if !spec.text.lines().eq(manifest.spec_text.lines()) {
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
    let path = || spec.path.display().to_string();
    drawings
        .into_iter()
        .map(|it| it.with_context(path))
        .collect()
}

/// The first line of a chart's file. It names the file, so a copy under another name is not ours.
fn signature(file_name: &str) -> String {
    // An XML comment may not hold two hyphens in a row.
    format!(
        "<!-- bloomlab report redraws {} -->",
        file_name.replace("--", "-_")
    )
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
        let entry = entry?;
        let (path, name) = (
            entry.path(),
            entry.file_name().to_string_lossy().into_owned(),
        );
        let stale = name.ends_with(".svg") && current.iter().all(|it| it.file_name != name);
        if stale && path.is_file() && starts_with(&path, &signature(&name)).unwrap_or(false) {
            fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
        }
    }
    Ok(())
}
