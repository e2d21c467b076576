//! Writing a filter so that a failure or a kill leaves an existing file as it was.

use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use atomic_write_file::AtomicWriteFile;
use bloomlab_keys::KeyFile;
use same_file::Handle;

use crate::filter::Filter;
use crate::parquet_file;

/// Where a filter goes.
#[derive(Clone, Debug)]
pub enum Output {
    Stdout,
    /// Replaced whole, by a rename.
    File(PathBuf),
    /// A device or a pipe, which a rename would destroy.
    Stream(PathBuf),
}

impl Output {
    /// `-` is standard output. Fails now, and not after a long build, if `path` cannot be written.
    pub fn new(path: &Path) -> Result<Self> {
        if path == Path::new("-") || path == Path::new("/dev/stdout") {
            ensure!(
                !io::stdout().is_terminal(),
                "a filter is binary; redirect it or give -o FILE"
            );
            return Ok(Self::Stdout);
        }
        if let Ok(existing) = fs::metadata(path) {
            ensure!(
                !existing.is_dir(),
                "{} is a folder; give -o a file's name",
                path.display()
            );
            if !existing.is_file() {
                return Ok(Self::Stream(path.to_owned()));
            }
        }
        let mut start = [0; parquet_file::MAGIC.len()];
        let read = File::open(path).and_then(|mut file| file.read_exact(&mut start));
        ensure!(
            read.is_err() || start != *parquet_file::MAGIC,
            "{} is a Parquet file, whose data a filter would replace; give -o another name",
            path.display()
        );
        // The rename would otherwise replace a symbolic link, and leave its target stale.
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        (AtomicWriteFile::open(&target).and_then(AtomicWriteFile::discard))
            .with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Self::File(target))
    }

    pub(crate) fn refuse_to_replace(&self, keys: &KeyFile) -> Result<()> {
        let Self::File(path) = self else {
            return Ok(());
        };
        let input = match keys.is_stdin() {
            true => Handle::stdin().ok(),
            // Opening a named pipe would consume it.
            false => keys
                .path
                .is_file()
                .then(|| Handle::from_path(&keys.path).ok())
                .flatten(),
        };
        ensure!(
            input.is_none() || input != Handle::from_path(path).ok(),
            "{} is the key file itself; give -o another name",
            path.display()
        );
        Ok(())
    }

    pub(crate) fn write(&self, filter: &Filter) -> Result<()> {
        let (Self::File(path) | Self::Stream(path)) = self else {
            return match filter.write(&mut BufWriter::new(io::stdout().lock())) {
                // Unwrapped, so that a closed pipe is known for one.
                Err(bloomlab::Error::Io(cause)) => Err(cause.into()),
                outcome => Ok(outcome?),
            };
        };
        let write = || {
            if matches!(self, Self::Stream(_)) {
                return anyhow::Ok(filter.write(&mut File::create(path)?)?);
            }
            let mut file = AtomicWriteFile::open(path)?;
            filter.write(&mut BufWriter::new(&mut file))?;
            Ok(file.commit()?)
        };
        write().with_context(|| format!("cannot write {}", path.display()))
    }
}
