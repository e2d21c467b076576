//! A spec's file. The runner reads its settings, and the report its charts.

mod field;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use encoding_rs_io::DecodeReaderBytes;

pub use self::field::Field;

const MOST_BYTES: u64 = 1 << 20;

/// A spec's text and where it lies.
#[derive(Clone, Debug)]
pub struct Spec {
    /// The files that the spec names are relative to this one.
    pub path: PathBuf,
    pub text: String,
}

impl Spec {
    pub fn load(path: &Path) -> Result<Self> {
        let read = || {
            let mut text = String::new();
            let mut decoded = DecodeReaderBytes::new(File::open(path)?).take(MOST_BYTES + 1);
            decoded.read_to_string(&mut text)?;
            ensure!(
                text.len() as u64 <= MOST_BYTES,
                "a spec is a TOML file of at most 1 MiB; `bloomlab new NAME` writes one"
            );
            Ok(text)
        };
        Ok(Self {
            path: path.to_owned(),
            text: read().with_context(|| format!("cannot read the spec {}", path.display()))?,
        })
    }

    /// The file's name without its extension, which names the run's folder.
    pub fn name(&self) -> Result<&str> {
        let name = self.path.file_stem().and_then(|stem| stem.to_str());
        name.filter(|name| !name.starts_with('.'))
            .context("the file's name also names its results, so it cannot start with a dot")
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }
}
