//! Times one filter that several threads use at once.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::lookups::LookupBatch;
use super::{Sample, nanoseconds_each, time_each_lookup, touched_replica};
use crate::registry::Keys;
use crate::trial::{Replica, Trial};
use bloomlab_keys::Side;

/// The keys that the threads share between two pauses to make more.
const SLAB_KEYS: u64 = 1 << 20;

/// Like [`sample`](super::sample), through the filter's shared form on `threads` threads.
///
/// Times are on the clock, over the keys of all the threads, so perfect scaling divides them.
pub fn sample_shared(trial: &Trial, threads: usize, round: u64) -> Result<Sample> {
    let Replica { filter, keys } = touched_replica(trial, round)?;
    let bytes = filter.bytes();
    let filter = filter.share()?;

    let mut inserting = Duration::ZERO;
    for slab in (0..trial.members).step_by(SLAB_KEYS as usize) {
        let length = SLAB_KEYS.min(trial.members - slab);
        inserting += together(threads, |thread, ready| {
            let [from, to] = [thread, thread + 1].map(|it| slab + length * it / threads as u64);
            let part = keys.keys(Side::Members, from..to);
            let batch = part.batch();
            ready();
            let start = Instant::now();
            filter.insert(batch.keys(), trial.call);
            Ok(start..Instant::now())
        })?;
    }

    let each = SLAB_KEYS as usize / threads;
    let contains = |keys: Keys, call, answers: &mut [bool]| filter.contains(keys, call, answers);
    let [hit, miss, mixed] = time_each_lookup(|share| {
        let elapsed = together(threads, |thread, ready| {
            let batch = LookupBatch::draw(trial, &keys, share, each, thread);
            Ok(batch.run(contains, ready)?.span)
        })?;
        Ok(nanoseconds_each(elapsed, (each * threads) as u64))
    })?;
    Ok(Sample {
        insert: nanoseconds_each(inserting, trial.members),
        hit,
        miss,
        mixed,
        remove: None,
        bytes,
    })
}

/// Runs `work` on each of `threads` threads, and gives the time from the first start to the last
/// end. Each prepares, calls `ready` to wait for the others, and returns the span that it timed.
fn together(
    threads: usize,
    work: impl Fn(u64, &dyn Fn()) -> Result<Range<Instant>> + Sync,
) -> Result<Duration> {
    let waiting = AtomicUsize::new(0);
    // A sleeping barrier wakes its threads too far apart for work that takes a millisecond.
    let ready = || {
        waiting.fetch_add(1, Ordering::AcqRel);
        while waiting.load(Ordering::Acquire) < threads {
            thread::yield_now();
        }
    };
    let spans = thread::scope(|scope| {
        let (work, ready) = (&work, &ready);
        let spawn = |index| thread::Builder::new().spawn_scoped(scope, move || work(index, ready));
        let started: Result<Vec<_>, _> = (0..threads as u64).map(spawn).collect();
        // The threads that did start must not wait for one that did not.
        let started = started.inspect_err(|_| waiting.store(threads, Ordering::Release));
        let started = started.context("cannot start that many threads")?;
        let spans = started.into_iter().map(|thread| {
            let outcome = thread.join();
            outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        spans.collect::<Result<Vec<_>>>()
    })?;
    let whole = |a: Range<Instant>, b: Range<Instant>| a.start.min(b.start)..a.end.max(b.end);
    let whole = spans.into_iter().reduce(whole).context("no threads")?;
    Ok(whole.end - whole.start)
}
