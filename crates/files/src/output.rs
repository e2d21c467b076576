//! Where a filter is written, and what it may replace there.

use std::io::{self, BufWriter, IsTerminal};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use bloomlab::any::Registry;
use bloomlab::{AnyFilter, Filter, Header};
use bloomlab_keys::KeyFile;
use bloomlab_output::Replace;
use same_file::Handle;

use crate::Format;
use crate::saved::{Access, Saved};

/// Where a filter goes.
#[derive(Clone, Copy, Debug)]
pub struct Output<'a> {
    /// `-` is standard output.
    pub path: &'a Path,
    /// Replaces whatever is there. Otherwise only a filter is replaced, and not by an empty one.
    pub force: bool,
}

impl Output<'_> {
    pub fn is_stdout(&self) -> bool {
        self.path == "-" || self.path == "/dev/stdout"
    }

    /// Fails now, and not after a long build, if no filter can be written here.
    pub(crate) fn check(&self, registry: &Registry) -> Result<()> {
        if self.is_stdout() {
            ensure!(
                !io::stdout().is_terminal(),
                "a filter is binary; redirect it or give -o FILE"
            );
            return Ok(());
        }
        let may_go = |path: &Path| require_filter(registry, path, false);
        bloomlab_output::check(self.path, self.replace(&may_go))
    }

    pub(crate) fn write(
        &self,
        registry: &Registry,
        format: Format,
        filter: &AnyFilter,
    ) -> Result<()> {
        if self.is_stdout() {
            return match format.write(filter, &mut BufWriter::new(io::stdout().lock())) {
                // Unwrapped, so that a closed pipe is known for one.
                Err(bloomlab::Error::Io(cause)) => Err(cause.into()),
                outcome => Ok(outcome?),
            };
        }
        // No keys usually mean that the program that was to give them failed.
        let only_if_empty = is_empty(filter);
        let may_go = |path: &Path| require_filter(registry, path, only_if_empty);
        bloomlab_output::write(self.path, self.replace(&may_go), |file| {
            Ok(format.write(filter, file)?)
        })
    }

    /// Not even `force` replaces the keys that are being read.
    pub(crate) fn refuse_to_replace(&self, keys: &KeyFile) -> Result<()> {
        // Opening a named pipe would consume it.
        let handle = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok())?;
        let input = match keys.is_stdin() {
            true => Handle::stdin().ok(),
            false => handle(&keys.path),
        };
        ensure!(
            self.is_stdout() || input.is_none() || input != handle(self.path),
            "{} is the key file itself; give -o another name",
            self.path.display()
        );
        Ok(())
    }

    fn replace<'a>(&self, may_go: &'a dyn Fn(&Path) -> Result<()>) -> Replace<'a> {
        match self.force {
            true => Replace::Anything,
            false => Replace::If(may_go),
        }
    }
}

/// Fails unless `path` holds a filter in some format, and if `must_be_empty`, one with no keys.
fn require_filter(registry: &Registry, path: &Path, must_be_empty: bool) -> Result<()> {
    let (old, name) = (Saved::open(path, Access::Map)?, path.display());
    // The header is enough to know our own format, whatever the variant and however large.
    if !must_be_empty && Header::read(&old.bytes).is_ok() {
        return Ok(());
    }
    let (_, filter) = old.load_any(registry).with_context(|| {
        format!(
            "{name} is not a filter, or not a whole one; give -o another name, or --force to \
             replace it"
        )
    })?;
    ensure!(
        !must_be_empty || is_empty(&filter),
        "there were no keys, and {name} is a filter that has some; check the input, or give \
         --force to replace it with an empty filter"
    );
    Ok(())
}

fn is_empty(filter: &AnyFilter) -> bool {
    // Another system's filter has no count, only an estimate that may round to zero.
    filter.info().count == 0 && filter.usage().estimated_keys == 0.0
}
