//! Rows saved as they finish, so that a killed run resumes and shards can be joined.
//!
//! A journal is JSON lines: a [`Header`], then one [`Entry`] for each finished task.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::folder::check_lock;
use bloomlab_results::figures::Figures;
use bloomlab_results::manifest::Manifest;

/// Within a run's folder.
const JOURNALS: &str = ".unfinished";

/// What makes a journal readable without its spec.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Header {
    pub manifest: Manifest,
    pub cells: usize,
    /// Zero unless the experiment is timed.
    pub rounds: u64,
    /// Whether the run may replace what is not its own.
    #[serde(default)]
    pub force: bool,
}

/// Counting one cell, or timing it once. Counting sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Task {
    pub cell: usize,
    pub round: Option<u64>,
}

impl Task {
    pub fn count(cell: usize) -> Self {
        Self { cell, round: None }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Status {
    Ok,
    /// The cell cannot be built or measured.
    Skipped(String),
    /// The filter gave a wrong answer, which fails the run.
    Faulty(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub task: Task,
    pub status: Status,
    pub figures: Figures,
    /// Time on the clock since the entry before.
    pub seconds: f64,
    pub peak_memory_bytes: Option<u64>,
}

/// A journal as it lies on disk.
pub struct Saved {
    pub header: Header,
    pub entries: Vec<Entry>,
    pub modified: SystemTime,
}

impl Saved {
    /// The journals of the run in `folder`, oldest first.
    pub fn all(folder: &Path) -> Vec<Self> {
        let files = fs::read_dir(folder.join(JOURNALS)).into_iter().flatten();
        let mut all: Vec<_> = files
            .filter_map(|it| Self::read(&it.ok()?.path()))
            .collect();
        all.sort_by_key(|saved| saved.modified);
        all
    }

    /// A kill can cut a line short. Its task is then simply done again.
    fn read(path: &Path) -> Option<Self> {
        let file = File::open(path).ok()?;
        let modified = file.metadata().ok()?.modified().ok()?;
        let lines = BufReader::new(file).split(b'\n');
        let mut lines = lines.map_while(Result::ok);
        let header = lines.find_map(|line| serde_json::from_slice(&line).ok())?;
        let entries = lines.filter_map(|line| serde_json::from_slice(&line).ok());
        Some(Self {
            header,
            entries: entries.collect(),
            modified,
        })
    }
}

/// The journal that this process adds to.
pub struct Journal {
    file: File,
    path: PathBuf,
}

impl Journal {
    pub fn open(folder: &Path, header: &Header) -> Result<Self> {
        let Manifest {
            fingerprint, shard, ..
        } = &header.manifest;
        let part = shard.map_or("all".to_owned(), |it| format!("{}of{}", it.index, it.count));
        let journals = folder.join(JOURNALS);
        let path = journals.join(format!("{fingerprint}-{part}.jsonl"));
        let file = fs::create_dir_all(&journals)
            .and_then(|()| File::options().create(true).append(true).open(&path))
            .with_context(|| format!("cannot write in {}", folder.display()))?;
        check_lock(file.try_lock(), folder)?;
        let mut journal = Self { file, path };
        journal.append(header)?;
        Ok(journal)
    }

    /// The line break comes first, so that it also ends a line that was cut short.
    pub fn append(&mut self, item: &impl Serialize) -> Result<()> {
        let line = format!("\n{}", serde_json::to_string(item)?);
        let written = self.file.write_all(line.as_bytes());
        written.with_context(|| format!("cannot write {}", self.path.display()))
    }
}

/// Forgets every journal of the run in `folder`.
pub fn discard(folder: &Path) -> Result<()> {
    let journals = folder.join(JOURNALS);
    fs::remove_dir_all(&journals).with_context(|| format!("cannot remove {}", journals.display()))
}
