//! Measures every cell of a spec into a run's folder.
//!
//! Cells are first counted in parallel. Then they are timed alone, one round of all the cells
//! after another, so that a slow spell of the machine costs each cell at most one sample.

mod folder;
mod journal;
mod publish;
mod recorder;
mod rows;
mod schedule;
mod shards;

use std::fs::{self, File};
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bloomlab::SimdLevel;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rayon::prelude::*;
use serde::Serialize;
use xxhash_rust::xxh3::Xxh3;

use self::journal::{Header, Journal, Saved, Status, Task};
pub use self::publish::Summary;
use self::recorder::Recorder;
use self::rows::Finished;
use self::schedule::{Job, Wave};
pub use self::shards::join_shards;
use crate::COMPILER;
use crate::kind::{Cell, Forecast, Kind};
use crate::registry::Registry;
use crate::spec::{Contents, Reader, Spec};
use bloomlab_keys::quantity::ByteSize;
use bloomlab_results::column::{Column, Role, STATUS, Scale};
use bloomlab_results::figures::Figures;
use bloomlab_results::machine::Machine;
use bloomlab_results::manifest::{Manifest, Shard};

/// The columns that every row starts with, where it has them.
const LEADING_COLUMNS: [&str; 11] = [
    "variant", "options", "hash", "keys", "n", "load", "m", "k", "simd", "call", "seed",
];

/// How to run a sweep. None of it changes a counted figure.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The run's folder is made in this one.
    pub out: PathBuf,
    /// The memory that cells may hold together. A cell that alone needs more is skipped.
    pub memory_budget: u64,
    pub shard: Option<Shard>,
    /// Whether to replace another spec's results, or an edited copy of the spec.
    pub force: bool,
}

/// What a run would cost.
#[derive(Debug, Serialize)]
pub struct Estimate {
    pub name: String,
    pub cells: usize,
    /// The cells that cannot be built or are too large.
    pub skipped: usize,
    pub peak_memory_bytes: u64,
    pub seconds: f64,
}

/// A spec that has been checked, and whose key files are loaded.
pub struct Sweep<'a> {
    spec: &'a Spec,
    name: &'a str,
    contents: Contents<'a>,
    columns: Vec<Column>,
}

impl<'a> Sweep<'a> {
    /// Reads `spec` as the kind that its `scenario` names, or else as the first of `kinds`.
    pub fn new(spec: &'a Spec, registry: &'a Registry, kinds: &[Kind]) -> Result<Self> {
        let in_spec = || spec.path.display().to_string();
        let name = spec.name().with_context(in_spec)?;
        let contents = Reader::read(spec, registry, kinds).with_context(in_spec)?;
        let mut columns = contents.axes.columns.clone();
        columns.sort_by_key(|column| {
            let place = LEADING_COLUMNS.iter().position(|it| *it == column.name);
            place.unwrap_or(usize::MAX)
        });
        columns.push(Column::detail(STATUS, "Status", Scale::Category));
        let measured = contents.experiment.columns().into_iter();
        columns.extend(measured.flat_map(Column::with_bounds));
        for (place, Column { name, .. }) in columns.iter().enumerate() {
            let is_new = columns[..place].iter().all(|it| it.name != *name);
            ensure!(is_new, "{}: two columns are named {name}", in_spec());
        }
        Ok(Self {
            spec,
            name,
            contents,
            columns,
        })
    }

    pub fn name(&self) -> &str {
        self.name
    }

    /// The columns of `results.csv`.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// Whether any of its work can be split into shards.
    pub fn is_counted(&self) -> bool {
        self.contents.experiment.is_counted()
    }

    pub fn estimate(&self, settings: &Settings) -> Estimate {
        let cells = self.cells_of(settings.shard);
        let jobs = self.forecasts(&cells, settings);
        let waves = self.waves(&jobs, settings);
        let fitting = jobs
            .iter()
            .filter_map(|(_, forecast)| forecast.as_ref().ok());
        let rounds = settings.shard.map_or(self.rounds(), |_| 0);
        let round_seconds: f64 = fitting.clone().map(|it| it.round_seconds).sum();
        Estimate {
            name: self.name.to_owned(),
            cells: cells.len(),
            skipped: cells.len() - fitting.count(),
            peak_memory_bytes: waves.iter().map(Wave::peak_bytes).max().unwrap_or(0),
            seconds: waves.iter().map(Wave::seconds).sum::<f64>() + rounds as f64 * round_seconds,
        }
    }

    /// Measures whatever an earlier run or the shards left to do, on the current rayon pool.
    ///
    /// Without a shard, it then replaces the results in the run's folder.
    pub fn run(&self, settings: &Settings) -> Result<Summary> {
        self.run_and_draw(settings, |_| Ok(()))
    }

    /// [`Self::run`], which calls `draw` with a folder of new results while it is still locked.
    pub fn run_and_draw(
        &self,
        settings: &Settings,
        draw: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<Summary> {
        let folder = settings.out.join(self.name);
        fs::create_dir_all(&folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
        let _lock = folder::lock(&folder, settings.shard.is_some())?;
        let header = self.header(&folder, settings)?;
        folder::check_replaceable(&folder, &header)?;
        let journal = Journal::open(&folder, &header)?;
        let cells = self.cells_of(settings.shard);
        let finished = resume(&folder, &header, &cells);
        let recorder = Recorder::new(self.name, journal, finished)?;

        let mut due = cells.clone();
        due.retain(|&cell| recorder.is_due(Task::count(cell)));
        self.count(&due, settings, &recorder)?;
        let summary = if settings.shard.is_some() {
            let finished = recorder.finish();
            Summary::new(&folder, &header, &finished, &finished.rows(&header))
        } else {
            self.time(settings, &recorder)?;
            let summary = publish::publish(&folder, &header, &recorder.finish())?;
            draw(&folder)?;
            summary
        };
        let resumed = cells.len() - due.len();
        Ok(Summary { resumed, ..summary })
    }

    fn count(&self, cells: &[usize], settings: &Settings, recorder: &Recorder) -> Result<()> {
        recorder.begin_counting(cells.len());
        let count = |index| {
            let cell = self.cell(index);
            let mut known = self.contents.axes.settings(&cell);
            let experiment = &self.contents.experiment;
            let measured = experiment.forecast(&cell).and_then(|forecast| {
                known = std::mem::take(&mut known).and(forecast.figures.clone());
                check_fit(forecast, settings)?;
                experiment.count(&cell)
            });
            recorder.record(Task::count(index), known, measured)
        };
        let waves = self.waves(&self.forecasts(cells, settings), settings);
        waves.iter().try_for_each(|wave| wave.run(count))
    }

    fn time(&self, settings: &Settings, recorder: &Recorder) -> Result<()> {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(self.contents.seed);
        let mut cells = self.cells_of(None);
        let mut tasks = Vec::new();
        for round in (0..self.rounds()).map(Some) {
            // No cell always follows the same one, whose leftovers could help or hinder it.
            cells.shuffle(&mut random);
            tasks.extend(cells.iter().map(|&cell| Task { cell, round }));
        }
        tasks.retain(|&task| recorder.is_due(task));
        recorder.begin_timing(tasks.len());
        for task in tasks.into_iter().filter(|&task| recorder.is_due(task)) {
            let round = task.round.unwrap_or_default();
            let sample = self
                .forecast(task.cell, settings)
                .and_then(|_| self.contents.experiment.time(&self.cell(task.cell), round));
            recorder.record(task, Figures::new(), sample)?;
        }
        Ok(())
    }

    fn rounds(&self) -> u64 {
        let is_timed = self.columns.iter().any(|it| it.role == Role::Timing);
        if is_timed { self.contents.rounds } else { 0 }
    }

    fn cells_of(&self, shard: Option<Shard>) -> Vec<usize> {
        let is_ours = |&cell: &usize| shard.is_none_or(|it| Shard::holding(cell, it.count) == it);
        (0..self.contents.axes.size()).filter(is_ours).collect()
    }

    fn cell(&self, index: usize) -> Cell {
        let cell = Cell {
            index,
            sweep_size: self.contents.axes.size(),
            seed: 0,
        };
        let seed = self.contents.seeds.of(&cell).0;
        Cell { seed, ..cell }
    }

    fn forecast(&self, cell: usize, settings: &Settings) -> Result<Forecast> {
        let forecast = self.contents.experiment.forecast(&self.cell(cell))?;
        check_fit(forecast, settings)
    }

    fn forecasts(&self, cells: &[usize], settings: &Settings) -> Vec<(usize, Result<Forecast>)> {
        let forecast = |&cell: &usize| (cell, self.forecast(cell, settings));
        cells.par_iter().map(forecast).collect()
    }

    fn waves(&self, forecasts: &[(usize, Result<Forecast>)], settings: &Settings) -> Vec<Wave> {
        let jobs = forecasts.iter().map(|(cell, forecast)| Job {
            cell: *cell,
            bytes: forecast.as_ref().map_or(0, |it| it.bytes),
            seconds: forecast.as_ref().map_or(0.0, |it| it.count_seconds),
        });
        let experiment = &self.contents.experiment;
        let threads = match experiment.counts_alone() || !experiment.is_counted() {
            true => 1,
            false => rayon::current_num_threads(),
        };
        schedule::waves(jobs, settings.memory_budget, threads)
    }

    fn header(&self, folder: &Path, settings: &Settings) -> Result<Header> {
        let machine = Machine::detect(SimdLevel::best());
        let mut fingerprint = Xxh3::new();
        (self.contents.digest, &machine.cpu, &machine.simd).hash(&mut fingerprint);
        std::env::current_exe()
            .and_then(|program| std::io::copy(&mut File::open(program)?, &mut fingerprint))
            .context("cannot read this program, to tell its rows from another build's")?;
        let from_folder = match [&self.spec.path, folder].map(Path::canonicalize) {
            [Ok(spec), Ok(folder)] => pathdiff::diff_paths(spec, folder),
            _ => None,
        };
        let spec_path = from_folder.as_ref().unwrap_or(&self.spec.path);
        Ok(Header {
            cells: self.contents.axes.size(),
            rounds: self.rounds(),
            force: settings.force,
            manifest: Manifest {
                name: self.name.to_owned(),
                question: self.contents.question.clone(),
                spec_path: spec_path.to_string_lossy().into_owned(),
                spec_text: self.spec.text.clone(),
                seed: self.contents.seed,
                version: env!("CARGO_PKG_VERSION").to_owned(),
                compiler: COMPILER.to_owned(),
                machine,
                fingerprint: format!("{:016x}", fingerprint.finish()),
                shard: settings.shard,
                seconds: 0.0,
                peak_memory_bytes: None,
                columns: self.columns.clone(),
            },
        })
    }
}

fn check_fit(forecast: Forecast, settings: &Settings) -> Result<Forecast> {
    ensure!(
        forecast.bytes <= settings.memory_budget,
        "too large: needs {} of memory, and the budget is {}",
        ByteSize(forecast.bytes),
        ByteSize(settings.memory_budget)
    );
    Ok(forecast)
}

/// What earlier runs and shards saved of `cells`. Skipped tasks are tried again, since there may
/// be more memory now.
fn resume(folder: &Path, header: &Header, cells: &[usize]) -> Finished {
    let mut finished = Finished::default();
    let is_same = |it: &Saved| it.header.manifest.fingerprint == header.manifest.fingerprint;
    let journals = Saved::all(folder).into_iter().filter(is_same);
    for entry in journals.flat_map(|saved| saved.entries) {
        let is_ours = cells.binary_search(&entry.task.cell).is_ok();
        if is_ours && !matches!(entry.status, Status::Skipped(_)) {
            finished.add(entry);
        }
    }
    finished
}
