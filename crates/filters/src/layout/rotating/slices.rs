//! When a slice opens, and when it goes.

use std::time::Duration;

use super::clock::{Change, Time};
use super::{ClockReport, Pace, Rotating, Slice, Storage};
use crate::hash::HashFunction;
use crate::{Inserted, Key, RotatingBloom, Usage};

impl<H: HashFunction> RotatingBloom<H> {
    /// Tells the filter the time, and forgets the keys that have left the window by then.
    ///
    /// `now` counts from any fixed moment; the Unix epoch serves across restarts. One wrong time
    /// neither erases the window nor stops expiry, and [`clock`](Self::clock) tells what was made of
    /// it. A filter that rotates by count ignores the time.
    #[inline]
    pub fn advance_to(&mut self, now: Duration) {
        self.layout.advance_to(&mut self.table, now.as_nanos());
    }

    /// [`advance_to`](Self::advance_to), then insert. A key that comes with a late or refused time
    /// is kept as of the filter's own.
    #[inline]
    pub fn insert_at(&mut self, key: impl Key, now: Duration) -> Inserted {
        self.advance_to(now);
        crate::Insert::insert(self, key)
    }

    /// The filter's time, and what it made of the last one that it was given.
    pub fn clock(&self) -> ClockReport {
        match &self.layout.pace {
            Pace::Time(clock) => clock.report(),
            Pace::Count { .. } => ClockReport::default(),
        }
    }

    /// How full each slice is, newest first. One that is past the size that it was given has
    /// `over_capacity` set.
    pub fn slices(&self) -> Vec<Usage> {
        self.layout.slice_usage(&self.table)
    }
}

impl Rotating {
    #[inline]
    fn advance_to(&mut self, table: &mut [u8], time: Time) {
        let Pace::Time(clock) = &mut self.pace else {
            return;
        };
        match clock.read(time) {
            Change::None => return,
            Change::Moved if self.hidden == 0 && clock.now() <= self.all_live_until => return,
            Change::Moved | Change::Resumed { keys_came: false } => {}
            Change::Resumed { keys_came: true } => self.slices[self.current as usize].last = time,
            Change::Rebased { from } => {
                for slice in &mut self.slices {
                    slice.last = (slice.last.min(from) + time).saturating_sub(from);
                }
            }
        }
        self.expire(table);
    }

    /// Erases the slices that are certain to have expired, and hides those that only a leap has.
    #[inline(never)]
    fn expire(&mut self, table: &mut [u8]) {
        let Pace::Time(clock) = &self.pace else {
            return;
        };
        let (confirmed, window) = (clock.confirmed(), clock.window);
        for slice in 0..self.slices.len() {
            if self.slices[slice].last + window < confirmed {
                self.erase(table, slice as u32);
            }
        }
        self.review();
    }

    /// Works out the fields that follow from the others.
    pub(super) fn review(&mut self) {
        let Pace::Time(clock) = &self.pace else {
            return;
        };
        let current = self.slices[self.current as usize];
        self.open = if current.keys > 0 {
            clock.span(current.last)
        } else {
            0..0
        };
        (self.hidden, self.all_live_until) = (0, clock.now() + clock.window);
        for (index, slice) in self
            .slices
            .iter()
            .enumerate()
            .filter(|(_, slice)| slice.keys > 0)
        {
            self.hidden |= u128::from(slice.last + clock.window < clock.now()) << index;
            self.all_live_until = self.all_live_until.min(slice.last + clock.window);
        }
    }

    fn erase(&mut self, table: &mut [u8], slice: u32) {
        match (
            &mut self.storage,
            std::mem::take(&mut self.slices[slice as usize]).keys,
        ) {
            (_, 0) => {}
            (Storage::Planes(planes), _) => planes.erase(table, slice),
            (Storage::Stamps(stamps), _) => stamps.erase(table, slice),
        }
    }

    /// Makes the current slice one that takes keys, and returns how many it has room for.
    #[inline(always)]
    pub(super) fn room(&mut self, table: &mut [u8]) -> u64 {
        let keys = self.slices[self.current as usize].keys;
        match self.pace {
            Pace::Count { inserts } if keys < inserts => inserts - keys,
            Pace::Count { inserts } => {
                self.current = (self.current + 1) % self.slices.len() as u32;
                self.erase(table, self.current);
                inserts
            }
            Pace::Time(ref clock) => {
                let is_full =
                    keys == self.slice_capacity && matches!(self.storage, Storage::Stamps(_));
                if is_full || !self.open.contains(&clock.now()) {
                    self.open_slice(table);
                }
                u64::MAX
            }
        }
    }

    /// Records that `keys` went into the current slice.
    #[inline(always)]
    pub(super) fn count(&mut self, table: &mut [u8], keys: u64) {
        let slice = &mut self.slices[self.current as usize];
        slice.keys += keys;
        if let Pace::Time(clock) = &mut self.pace {
            slice.last = slice.last.max(clock.now());
            if clock.note_keys(keys, self.slice_capacity) {
                self.expire(table);
            }
        }
    }

    /// Picks the slice for the keys that come now.
    #[inline(never)]
    fn open_slice(&mut self, table: &mut [u8]) {
        let Pace::Time(clock) = &self.pace else {
            return;
        };
        let (now, span) = (clock.now(), clock.span(clock.now()));
        if clock.is_steady() {
            // Keys that came during a false leap would otherwise outlive their window.
            for slice in self
                .slices
                .iter_mut()
                .filter(|slice| slice.last >= span.end)
            {
                slice.last = now;
            }
        }
        let is_stamped = matches!(self.storage, Storage::Stamps(_));
        let used = || {
            (0u32..)
                .zip(&self.slices)
                .filter(|(_, slice)| slice.keys > 0)
        };
        let of_now = || used().filter(|(_, slice)| span.contains(&slice.last));
        let by_age = |&(_, slice): &(u32, &Slice)| slice.last;
        // Going back to any but the newest would keep its keys for longer than there is room for.
        let with_room = of_now()
            .max_by_key(by_age)
            .filter(|(_, slice)| !is_stamped || slice.keys < self.slice_capacity);

        // A second slice for one span must leave a stamp for every span that can be live at once.
        let mut spans = Vec::from_iter(used().map(|(_, slice)| slice.last / clock.slice));
        spans.sort_unstable();
        let seconds = spans.array_windows().filter(|[a, b]| a == b).count() as Time;
        let spare =
            (self.slices.len() as Time).saturating_sub(clock.window.div_ceil(clock.slice) + 2);
        let may_open = of_now().next().is_none() || seconds < spare;
        let free = self
            .slices
            .iter()
            .position(|slice| slice.keys == 0)
            .filter(|_| may_open);

        let oldest_hidden = used()
            .filter(|&(index, _)| may_open && self.hidden >> index & 1 != 0)
            .min_by_key(by_age);
        // With no slice to be had, the newest takes the keys, and is kept the longer for it.
        let newest = used()
            .filter(|(_, slice)| slice.last < span.end)
            .max_by_key(by_age);
        let index = |(index, _): (u32, &Slice)| index;
        let (unused, oldest_hidden) = (
            with_room.map(index).or(free.map(|free| free as u32)),
            oldest_hidden.map(index),
        );
        self.current = unused
            .or(oldest_hidden)
            .or(newest.map(index))
            .unwrap_or(self.current);
        if unused.is_none() && oldest_hidden.is_some() {
            self.erase(table, self.current);
        }
        let slice = &mut self.slices[self.current as usize];
        slice.last = if slice.keys == 0 {
            now
        } else {
            slice.last.max(now)
        };
        self.review();
        self.open = span;
    }
}
