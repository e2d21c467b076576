//! The one way in which bloomlab writes a file: whole or not at all, through any symbolic link, and
//! only over what the caller says may go.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf, is_separator};

use anyhow::{Context, Result, bail, ensure};
use atomic_write_file::AtomicWriteFile;

/// As many links as Linux follows.
const MAX_LINKS: usize = 40;

/// Which existing file a write may replace. An empty one holds nothing to lose, and always may be.
#[derive(Clone, Copy)]
pub enum Replace<'a> {
    Anything,
    /// A file that this check accepts. Its error says why not.
    If(&'a dyn Fn(&Path) -> Result<()>),
}

/// Fails as [`write()`] would, so that a long job can find out before it starts.
pub fn check(path: &Path, replace: Replace) -> Result<()> {
    let Target::File(file) = Target::of(path, replace)? else {
        return Ok(());
    };
    (AtomicWriteFile::open(file).and_then(AtomicWriteFile::discard))
        .with_context(|| cannot_write(path))
}

/// Makes `path` hold what `content` writes. After a failure or a kill it is as it was, and on Linux
/// no temporary file stays, since that has no name until it is complete.
pub fn write(
    path: &Path,
    replace: Replace,
    content: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    let fill = |file: &mut dyn Write| {
        let mut buffer = BufWriter::new(file);
        content(&mut buffer)?;
        anyhow::Ok(buffer.flush()?)
    };
    let target = Target::of(path, replace)?;
    let write = || match target {
        Target::Stream => fill(&mut File::create(path)?),
        Target::File(path) => {
            let mut file = AtomicWriteFile::open(path)?;
            fill(&mut file)?;
            Ok(file.commit()?)
        }
    };
    write().with_context(|| cannot_write(path))
}

/// [`write()`] of bytes, for a file that the caller knows to be its own.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    write(path, Replace::Anything, |file| Ok(file.write_all(bytes)?))
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

enum Target {
    /// Replaced whole, by a rename.
    File(PathBuf),
    /// A device or a pipe, which a rename would destroy.
    Stream,
}

impl Target {
    fn of(path: &Path, replace: Replace) -> Result<Self> {
        ensure!(
            !path.is_dir() && !path.to_string_lossy().ends_with(is_separator),
            "{} is a folder; give a file's name",
            path.display()
        );
        if let Ok(existing) = fs::metadata(path) {
            if !existing.is_file() {
                return Ok(Self::Stream);
            }
            if let Replace::If(may_go) = replace
                && existing.len() > 0
            {
                may_go(path)?;
            }
        }
        // A rename would replace a link, and leave its target stale. `canonicalize` would do, but
        // for a link whose target does not exist yet.
        let mut file = path.to_owned();
        for _ in 0..MAX_LINKS {
            let Ok(next) = fs::read_link(&file) else {
                return Ok(Self::File(file));
            };
            file.pop();
            file.push(next);
        }
        bail!("{}: its symbolic links form a loop", cannot_write(path))
    }
}
