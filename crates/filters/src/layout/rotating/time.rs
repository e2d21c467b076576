//! The calls that only a rotating filter has.

use std::time::Duration;

use super::Clock;
use crate::hash::HashFunction;
use crate::{Inserted, Key, RotatingBloom, Usage};

impl<H: HashFunction> RotatingBloom<H> {
    /// Tells the filter the time, and forgets the slices that have left the window by then.
    ///
    /// `now` counts from any fixed moment; the Unix epoch serves across restarts. A gap of any
    /// length is fine, and a time before the last one given changes nothing. A filter that
    /// rotates by count ignores the time.
    #[inline]
    pub fn advance_to(&mut self, now: Duration) {
        let Clock::Time { nanos, tick } = &mut self.layout.clock else {
            return;
        };
        let reached = u64::try_from(now.as_nanos() / u128::from(*nanos)).unwrap_or(u64::MAX);
        let last = tick.unwrap_or(reached);
        *tick = Some(reached.max(last));
        for _ in 0..reached.saturating_sub(last).min(self.layout.ring().into()) {
            self.layout.rotate(&mut self.table);
        }
    }

    /// [`advance_to`](Self::advance_to), then insert.
    #[inline]
    pub fn insert_at(&mut self, key: impl Key, now: Duration) -> Inserted {
        self.advance_to(now);
        crate::Insert::insert(self, key)
    }

    /// How full each slice is, newest first. An overfull one has `over_capacity` set.
    pub fn slices(&self) -> Vec<Usage> {
        self.layout.slice_usage(&self.table).collect()
    }
}
