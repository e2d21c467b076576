//! Runs jobs in parallel without their memory together passing a budget.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;
use rayon::prelude::*;

#[derive(Clone, Copy, Debug)]
pub struct Job {
    pub cell: usize,
    pub bytes: u64,
    pub seconds: f64,
}

/// Jobs of which any `width` fit the budget together.
pub struct Wave {
    width: usize,
    /// Longest first, so that no thread is left with a long one at the end.
    jobs: Vec<Job>,
}

/// Groups `jobs` by how many can run at once on `threads` threads.
///
/// Waiting on a semaphore instead could deadlock, since a rayon thread that waits within one job
/// may start another.
pub fn waves(jobs: impl IntoIterator<Item = Job>, budget: u64, threads: usize) -> Vec<Wave> {
    let mut by_width = BTreeMap::<usize, Vec<Job>>::new();
    for job in jobs {
        let fitting = (budget / job.bytes.max(1)).max(1);
        let width = match usize::try_from(fitting) {
            Ok(fitting) if fitting < threads => 1 << fitting.ilog2(),
            _ => threads,
        };
        by_width.entry(width).or_default().push(job);
    }
    let waves = by_width.into_iter().map(|(width, mut jobs)| {
        jobs.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        Wave { width, jobs }
    });
    waves.collect()
}

impl Wave {
    pub fn run(&self, work: impl Fn(usize) -> Result<()> + Sync) -> Result<()> {
        let next = AtomicUsize::new(0);
        let workers = (0..self.width).into_par_iter().with_max_len(1);
        workers.try_for_each(|_| {
            while let Some(job) = self.jobs.get(next.fetch_add(1, Ordering::Relaxed)) {
                work(job.cell)?;
            }
            Ok(())
        })
    }

    pub fn peak_bytes(&self) -> u64 {
        let mut sizes: Vec<_> = self.jobs.iter().map(|job| job.bytes).collect();
        sizes.sort_unstable();
        sizes.iter().rev().take(self.width).sum()
    }

    pub fn seconds(&self) -> f64 {
        let total: f64 = self.jobs.iter().map(|job| job.seconds).sum();
        (total / self.width as f64).max(self.jobs[0].seconds)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicU64;

    use super::*;

    #[test]
    fn every_job_runs_once_within_the_budget() {
        let jobs = (0..200).map(|cell| Job {
            cell,
            bytes: cell as u64 / 2,
            seconds: 1.0,
        });
        let (held, runs) = (AtomicU64::new(0), AtomicUsize::new(0));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(6).build();
        pool.unwrap().install(|| {
            for wave in waves(jobs, 100, 6) {
                assert!(wave.peak_bytes() <= 100);
                let work = |cell| {
                    let bytes = cell as u64 / 2;
                    assert!(held.fetch_add(bytes, Ordering::SeqCst) + bytes <= 100);
                    // Nested work lets a waiting thread steal another worker.
                    (0..8)
                        .into_par_iter()
                        .for_each(|_| std::thread::yield_now());
                    held.fetch_sub(bytes, Ordering::SeqCst);
                    runs.fetch_add(1, Ordering::SeqCst);
                    Ok(())
                };
                wave.run(work).unwrap();
            }
        });
        assert_eq!(runs.into_inner(), 200);
    }
}
