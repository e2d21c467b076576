//! Keeps the SVG files in a run's folder in step with its rows and chart settings.

use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, bail};
use bloomlab_runner::manifest::{SPEC_FILE, write_atomically};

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
    let spec = ChartSource::of(run);
    let in_spec = |error: Error| error.context(spec.path.display().to_string());
    let drawings = chart::draw(run, &spec.text).unwrap_or_else(|error| vec![Err(error)]);
    for drawing in drawings {
        match drawing
            .map_err(in_spec)
            .and_then(|it| save(&run.folder, it))
        {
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

/// The spec whose chart settings apply.
struct ChartSource {
    path: PathBuf,
    text: String,
}

impl ChartSource {
    /// The original or the copy, whichever was edited since the run; if both, the later.
    fn of(run: &Run) -> Self {
        let as_run = &run.manifest.spec_text;
        let copy = run.folder.join(SPEC_FILE);
        let edited = |path: PathBuf| {
            let facts = fs::metadata(&path).ok().filter(|facts| facts.is_file())?;
            let text = fs::read_to_string(&path).ok()?;
            (!text.lines().eq(as_run.lines())).then(|| (facts.modified().ok(), Self { path, text }))
        };
        let specs = [run.folder.join(&run.manifest.spec_path), copy.clone()];
        let latest = specs
            .into_iter()
            .filter_map(edited)
            .max_by_key(|(time, _)| *time);
        latest.map_or_else(
            || Self {
                path: copy,
                text: as_run.clone(),
            },
            |(_, spec)| spec,
        )
    }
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
    match starts_with(path, signature) {
        Ok(false) => bail!(
            "{} was not written by bloomlab, or has been edited; move it out of the way",
            path.display()
        ),
        Err(error) if error.kind() != ErrorKind::NotFound => {
            Err(error).context(format!("cannot read {}", path.display()))
        }
        _ => write_atomically(path, format!("{signature}\n{body}").as_bytes()),
    }
}

fn starts_with(path: &Path, signature: &str) -> std::io::Result<bool> {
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
