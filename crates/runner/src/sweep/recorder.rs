//! Saves each finished task and shows the progress.

use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::journal::{Entry, Journal, Status, Task};
use super::rows::Finished;
use crate::kind::WrongAnswer;
use crate::memory;
use bloomlab_results::column::FALSE_NEGATIVES;
use bloomlab_results::figures::Figures;

pub struct Recorder {
    state: Mutex<State>,
    /// Drawn on standard error, and only if that is a terminal.
    bar: ProgressBar,
}

struct State {
    journal: Journal,
    finished: Finished,
    last_entry: Instant,
}

impl Recorder {
    pub fn new(name: &str, journal: Journal, finished: Finished) -> Result<Self> {
        let style =
            ProgressStyle::with_template("{prefix}: {msg} {wide_bar} {pos}/{len} {elapsed}");
        Ok(Self {
            state: Mutex::new(State {
                journal,
                finished,
                last_entry: Instant::now(),
            }),
            bar: ProgressBar::no_length()
                .with_style(style?)
                .with_prefix(name.to_owned())
                .with_finish(ProgressFinish::AndClear),
        })
    }

    pub fn begin_counting(&self, tasks: usize) {
        self.begin("counting", tasks);
        self.bar.enable_steady_tick(Duration::from_secs(1));
    }

    pub fn begin_timing(&self, tasks: usize) {
        // A thread that redraws the bar would disturb the timer.
        self.bar.disable_steady_tick();
        self.begin("timing", tasks);
    }

    fn begin(&self, activity: &'static str, tasks: usize) {
        self.bar.set_length(tasks as u64);
        self.bar.set_position(0);
        self.bar.set_message(activity);
    }

    /// Saves `known` with what was `measured`, or with the reason why nothing was.
    pub fn record(&self, task: Task, known: Figures, measured: Result<Figures>) -> Result<()> {
        let status = match &measured {
            Ok(figures) => match figures.get(FALSE_NEGATIVES).number() {
                Some(lost) if lost > 0.0 => Status::Faulty("false negatives".to_owned()),
                _ => Status::Ok,
            },
            Err(error) if error.is::<WrongAnswer>() => Status::Faulty(format!("{error:#}")),
            Err(error) => Status::Skipped(format!("{error:#}")),
        };
        let mut state = self.lock();
        let previous = std::mem::replace(&mut state.last_entry, Instant::now());
        let entry = Entry {
            task,
            status,
            figures: known.and(measured.unwrap_or_default()),
            seconds: (state.last_entry - previous).as_secs_f64(),
            peak_memory_bytes: memory::peak_bytes(),
        };
        state.journal.append(&entry)?;
        state.finished.add(entry);
        self.bar.inc(1);
        Ok(())
    }

    /// Whether `task` is still to do, in a cell in which nothing has gone wrong.
    pub fn is_due(&self, task: Task) -> bool {
        let finished = &self.lock().finished;
        !finished.has(task) && *finished.status(task.cell) == Status::Ok
    }

    /// Closes the journal.
    pub fn finish(self) -> Finished {
        std::mem::take(&mut self.lock().finished)
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no thread panics while saving")
    }
}
