//! A filter on its way from empty to full.

use std::time::Duration;

use anyhow::{Result, ensure};
use bloomlab_keys::quantity::Count;

use super::timed;
use crate::registry::{Call, Keys, Subject};

/// Inserts a known number of keys, of which the filter may refuse none. Each step gives the time
/// that the filter itself took.
pub struct Filling {
    filter: Box<dyn Subject>,
    held: u64,
    total: u64,
}

impl Filling {
    pub fn new(filter: Box<dyn Subject>, total: u64) -> Self {
        Self {
            filter,
            held: 0,
            total,
        }
    }

    pub fn insert(&mut self, keys: Keys, call: Call) -> Result<Duration> {
        let mut elapsed = Duration::ZERO;
        let accepted = timed(&mut elapsed, || self.filter.insert(keys, call));
        self.held += accepted as u64;
        let (held, total) = (Count(self.held), Count(self.total));
        ensure!(accepted == keys.len(), "full after {held} of {total} keys");
        Ok(elapsed)
    }

    /// Inserts each of `batches` through the filter's shared form, which refuses nothing.
    pub fn insert_shared(mut self, batches: &[Keys], call: Call) -> Result<(Self, Vec<Duration>)> {
        let shared = self.filter.share()?;
        let mut times = vec![Duration::ZERO; batches.len()];
        for (&keys, elapsed) in batches.iter().zip(&mut times) {
            timed(elapsed, || shared.insert(keys, call));
            self.held += keys.len() as u64;
        }
        self.filter = shared.into_subject();
        Ok((self, times))
    }

    /// The full filter. One that is built once is built here, and adds that time to `elapsed`.
    pub fn finish(mut self, elapsed: &mut Duration) -> Result<Box<dyn Subject>> {
        timed(elapsed, || self.filter.finish())?;
        Ok(self.filter)
    }
}
