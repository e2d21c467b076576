//! The time and memory that an answer may take.

use std::time::{Duration, Instant};

use bloomlab_runner::memory;
use indicatif::ProgressBar;

use crate::sample::Limits;

/// The quick answer is due in 15 seconds, and the last trial may overrun.
pub const QUICK: Duration = Duration::from_secs(10);

/// How long and how large the trials may be.
#[derive(Clone, Debug)]
pub struct Effort {
    /// With none, every candidate is measured at full size, as far as the memory allows.
    pub deadline: Option<Instant>,
    /// The most memory that a trial may hold.
    pub memory: u64,
    pub progress: ProgressBar,
}

impl Effort {
    /// The clock starts now.
    pub fn quick() -> Self {
        Self {
            deadline: Some(Instant::now() + QUICK),
            ..Self::thorough()
        }
    }

    pub fn thorough() -> Self {
        Self {
            deadline: None,
            memory: memory::default_budget() / 4 * 3,
            progress: ProgressBar::hidden(),
        }
    }

    /// Names each trial on standard error, if that is a terminal.
    #[must_use]
    pub fn with_progress(self) -> Self {
        let progress = ProgressBar::new_spinner();
        Self { progress, ..self }
    }

    /// How much of a key file to read. It is read to the end only if n is to come from it.
    pub fn key_limits(&self, counts: bool) -> Limits {
        let (keys, bytes, counting) = match self.deadline {
            Some(_) => (2 << 20, 128 << 20, QUICK / 2),
            None => (32 << 20, 2 << 30, Duration::MAX),
        };
        Limits {
            keys,
            bytes: (self.memory / 8).min(bytes) as usize,
            counting: if counts { counting } else { Duration::ZERO },
        }
    }

    pub(super) fn seconds_left(&self) -> f64 {
        let left = |end: Instant| end.saturating_duration_since(Instant::now()).as_secs_f64();
        self.deadline.map_or(f64::INFINITY, left)
    }
}
