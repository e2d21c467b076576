//! A window of keys, kept in slices so that the oldest can be forgotten at once.
//!
//! Keys go into the current slice, and a lookup asks them all. A slice closes after so many inserts
//! or so much time, and is erased once its last key has been kept for the window. `planes` and
//! `stamps` are the two ways to store slices, and `slices` decides when one opens or goes.

mod clock;
mod planes;
mod saved;
mod slices;
mod stamps;

use std::ops::Range;
use std::time::Duration;

use self::clock::{Clock, Time};
pub use self::clock::{ClockReport, TimeCheck};
use self::planes::Planes;
use self::stamps::Stamps;
use super::{
    Inserts, Layout, NeverFull, OwnCount, Params, Simd, Target, contains_each, insert_each,
};
use crate::error::require;
use crate::kernel::batch::prefetch_for;
use crate::kernel::mix::low_bits;
use crate::kernel::packed;
use crate::model::either;
use crate::model::occupancy::combined;
use crate::{Error, Full, Inserted, MAX_CAPACITY, Usage};

/// With the slice being filled, the ring then has a bit for each in one word.
const MAX_SLICES: u32 = 63;
/// A `u128` has a bit for each.
const MAX_STAMPS: u32 = 128;
/// Keys that are prefetched at a time, where slices are stamps.
const STEP: usize = 32;

crate::options! {
    /// The settings of a [`RotatingBloom`](crate::RotatingBloom).
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct RotatingOptions {
        /// The slices that the window is cut into, from 1 to 63; 8 by default. A key is gone one
        /// slice after its window ends.
        pub slices: u32 = 8,
        /// The least time that a key is kept. By default the window is the last n inserts.
        pub window: Option<Duration> = None,
        /// The most keys that one slice gets, if that is known. By default a time window holds its
        /// rate however its keys are bunched.
        pub peak_per_slice: Option<u64> = None,
    }
}

/// The layout of a [`RotatingBloom`](crate::RotatingBloom).
#[derive(Clone, Debug)]
pub struct Rotating {
    storage: Storage,
    pace: Pace,
    slices: Box<[Slice]>,
    /// The slice being filled.
    current: u32,
    /// The keys that a slice is sized for.
    slice_capacity: u64,
    /// The keys that a window is sized for.
    window_capacity: u64,
    /// A bit for each slice that a leap of the clock has expired. This and the rest follow from
    /// the fields above, and are kept to save work.
    hidden: u128,
    /// The times at which the current slice takes keys.
    open: Range<Time>,
    /// No slice expires up to this time.
    all_live_until: Time,
}

#[derive(Clone, Debug)]
enum Storage {
    Planes(Planes),
    Stamps(Stamps),
}

/// What closes a slice.
#[derive(Clone, Debug)]
enum Pace {
    Count { inserts: u64 },
    Time(Clock),
}

/// A slice with no keys is free for the next to open.
#[derive(Clone, Copy, Debug, Default)]
struct Slice {
    keys: u64,
    /// When its last key came.
    last: Time,
}

impl Rotating {
    fn new(
        storage: Storage,
        pace: Pace,
        slices: u32,
        slice_capacity: u64,
        window_capacity: u64,
    ) -> Self {
        Self {
            storage,
            pace,
            slices: vec![Slice::default(); slices as usize].into(),
            current: 0,
            slice_capacity,
            window_capacity,
            hidden: 0,
            open: 0..0,
            all_live_until: 0,
        }
    }

    /// A bit for each plane that is not hidden.
    #[inline(always)]
    fn shown_planes(&self) -> u64 {
        low_bits(self.slices.len() as u32) & !self.hidden as u64
    }

    /// The keys of each slice that counts.
    fn shown_keys(&self) -> impl Iterator<Item = u64> {
        let shown = (0..self.slices.len()).filter(|slice| self.hidden >> slice & 1 == 0);
        shown.map(|slice| self.slices[slice].keys)
    }

    /// The usage of each slice, newest first. Where slices are stamps, only those in use are given.
    fn slice_usage(&self, table: &[u8]) -> Vec<Usage> {
        let count = self.slices.len();
        let mut order =
            Vec::from_iter((0..count).map(|age| (self.current as usize + count - age) % count));
        order.retain(|&slice| self.hidden >> slice & 1 == 0);
        if let Pace::Time(_) = self.pace {
            order.sort_by_key(|&slice| (self.slices[slice].keys == 0, !self.slices[slice].last));
        }
        let usage = |slice: usize| match (&self.storage, self.slices[slice].keys) {
            (Storage::Planes(planes), keys) => {
                Some(planes.usage(table, slice as u32, keys, self.slice_capacity))
            }
            (Storage::Stamps(_), 0) => None,
            (Storage::Stamps(stamps), keys) => Some(self.stamps_usage(stamps, keys)),
        };
        order.into_iter().filter_map(usage).collect()
    }

    /// The usage that `keys` of the keys held account for.
    fn stamps_usage(&self, stamps: &Stamps, keys: u64) -> Usage {
        let held: u64 = self.slices.iter().map(|slice| slice.keys).sum();
        let rate = stamps.rate(keys as f64 / held.max(1) as f64);
        let most = self.window_capacity + self.slice_capacity;
        Usage::counted(keys as f64 / stamps.capacity() as f64, keys, rate, most)
    }
}

impl Layout for Rotating {
    const NAME: &'static str = "rotating";
    const STAGED: bool = true;
    type Options = RotatingOptions;
    type Digest = u64;

    fn sized(target: Target, options: &RotatingOptions) -> Result<Self, Error> {
        let &RotatingOptions {
            slices,
            window,
            peak_per_slice,
        } = options;
        require(
            (1..=MAX_SLICES).contains(&slices),
            "slices",
            slices,
            "from 1 to 63",
        )?;
        let (keys, even_share) = (target.keys, target.keys.div_ceil(slices.into()));
        let pace = match window.map(|window| window.as_nanos()) {
            None => Pace::Count {
                inserts: even_share,
            },
            Some(nanos) => {
                let valid = (1..=u64::MAX.into()).contains(&nanos);
                require(
                    valid,
                    "the window",
                    format!("{nanos} ns"),
                    "from 1 ns to 584 years",
                )?;
                Pace::Time(Clock::new(nanos, nanos.div_ceil(slices.into()), None))
            }
        };
        if window.is_some() && peak_per_slice.is_none() {
            // Time alone can close `slices + 1` in a window, and a leap one more. The other stamps
            // go to slices that close early, when full. Only the oldest slice has keys that are
            // past the window, so the table needs room for just that one beside the window's keys.
            let stamps = (2 * slices + 3).next_power_of_two().min(MAX_STAMPS);
            let share = keys.div_ceil((stamps - slices - 3).into());
            if let Ok(storage) = Stamps::sized(
                Target {
                    keys: keys + share,
                    ..target
                },
                stamps,
            ) {
                return Ok(Self::new(
                    Storage::Stamps(storage),
                    pace,
                    stamps,
                    share,
                    keys,
                ));
            }
        }
        // Here the fingerprints could not meet the goal, and any slice may get all the keys.
        let peak = peak_per_slice.unwrap_or(window.map_or(even_share, |_| keys));
        let expected = format!("from {even_share}, a slice's even share of the keys, to 2^40");
        require(
            (even_share..=MAX_CAPACITY).contains(&peak),
            "peak_per_slice",
            peak,
            &expected,
        )?;
        let planes = Planes::sized(
            Target {
                keys: peak,
                ..target
            },
            slices + 1,
        )?;
        Ok(Self::new(
            Storage::Planes(planes),
            pace,
            slices + 1,
            peak,
            keys,
        ))
    }

    fn bits(&self) -> u64 {
        match &self.storage {
            Storage::Planes(planes) => planes.bits(),
            Storage::Stamps(stamps) => stamps.bits(),
        }
    }

    fn table_bytes(&self) -> u64 {
        match &self.storage {
            Storage::Planes(planes) => planes.bits().div_ceil(8) + packed::SLACK,
            Storage::Stamps(stamps) => stamps.bytes(),
        }
    }

    fn k(&self) -> Option<u32> {
        let Storage::Planes(planes) = self.storage else {
            return None;
        };
        Some(planes.scatter.k)
    }

    /// The rate at its fullest, just before a slice goes, with `keys` in a window.
    fn rate(&self, keys: u64) -> f64 {
        let share = u128::from(keys) * u128::from(self.slice_capacity);
        let share = share.div_ceil(self.window_capacity.into()) as u64;
        match &self.storage {
            Storage::Planes(planes) => {
                -(self.slices.len() as f64 * (-planes.scatter.rate(share)).ln_1p()).exp_m1()
            }
            Storage::Stamps(stamps) => stamps.rate_with(keys.saturating_add(share)),
        }
    }

    fn own_count(&self) -> Option<OwnCount> {
        let keys = self.shown_keys().sum();
        let rate = match &self.storage {
            Storage::Planes(planes) => {
                (self.shown_keys().map(|keys| planes.scatter.rate(keys))).fold(0.0, either)
            }
            Storage::Stamps(stamps) => self.stamps_usage(stamps, keys).current_fpr,
        };
        Some(OwnCount {
            keys,
            capacity: None,
            rate,
        })
    }

    fn usage(&self, table: &[u8], _: u64, _: u64) -> Usage {
        if let Storage::Stamps(stamps) = &self.storage {
            return self.stamps_usage(stamps, self.shown_keys().sum());
        }
        combined(&self.slice_usage(table))
    }

    fn format_version(&self) -> u32 {
        if let Pace::Time(_) = self.pace { 2 } else { 1 }
    }

    fn params(&self) -> Vec<u64> {
        saved::params(self)
    }

    fn from_params(params: &mut Params<'_>) -> Result<Self, Error> {
        saved::from_params(params)
    }

    #[inline(always)]
    fn lines(&self, digest: u64, mut visit: impl FnMut(u64)) {
        match &self.storage {
            Storage::Planes(planes) => planes.bits_of(digest, 0).for_each(|bit| visit(bit / 8)),
            Storage::Stamps(stamps) => stamps.lines(digest, visit),
        }
    }

    #[inline(always)]
    fn contains(&self, _: impl Simd, table: &[u8], digest: u64) -> bool {
        match &self.storage {
            Storage::Planes(planes) => planes.contains(table, digest, self.shown_planes()),
            Storage::Stamps(stamps) => stamps.contains(table, digest, self.hidden),
        }
    }

    #[inline(always)]
    fn contains_chunk(&self, simd: impl Simd, table: &[u8], digests: &[u64], answers: &mut [bool]) {
        if let Storage::Planes(planes) = self.storage {
            return planes.contains_chunk(simd, table, digests, self.shown_planes(), answers);
        }
        for (digests, answers) in digests.chunks(STEP).zip(answers.chunks_mut(STEP)) {
            prefetch_for(self, table, digests);
            contains_each(self, simd, table, digests, answers);
        }
    }
}

impl Inserts for Rotating {
    #[inline]
    fn insert(&mut self, simd: impl Simd, table: &mut [u8], digest: u64) -> Result<Inserted, Full> {
        let before = Inserted::after(self.contains(simd, table, digest));
        self.room(table);
        let current = self.current;
        let mut stored = 1;
        match &mut self.storage {
            Storage::Planes(planes) => _ = packed::set_all(table, planes.bits_of(digest, current)),
            Storage::Stamps(stamps) => {
                let held = stamps.slots(table, digest).next();
                match held {
                    None => stamps
                        .insert(table, digest, current)
                        .ok_or(Full { accepted: 0 })?,
                    // A key that a leap has dated later than now keeps that date.
                    Some((_, slot)) if self.slices[slot.stamp as usize].last >= self.open.end => {
                        stored = 0
                    }
                    Some(held @ (_, slot)) => {
                        let old = &mut self.slices[slot.stamp as usize];
                        old.keys = old.keys.saturating_sub(1);
                        stamps.restamp(table, held, current);
                    }
                }
            }
        }
        self.count(table, stored);
        Ok(before)
    }

    #[inline(always)]
    fn insert_chunk(&mut self, simd: impl Simd, table: &mut [u8], digests: &[u64]) -> usize {
        let mut done = 0;
        while let rest @ [_, ..] = &digests[done..] {
            let Storage::Planes(planes) = self.storage else {
                let step = &rest[..rest.len().min(STEP)];
                prefetch_for(self, table, step);
                let accepted = insert_each(self, simd, table, step);
                done += accepted;
                if accepted < step.len() {
                    break;
                }
                continue;
            };
            let fitting = self.room(table).min(rest.len() as u64);
            planes.insert_chunk(simd, table, &rest[..fitting as usize], self.current);
            self.count(table, fitting);
            done += fitting as usize;
        }
        done
    }

    fn grown(&self) -> Option<Self> {
        let Storage::Stamps(stamps) = &self.storage else {
            return None;
        };
        Some(Self {
            storage: Storage::Stamps(stamps.grown()?),
            ..self.clone()
        })
    }

    /// By count, one key that is often repeated would push the rest of its shard out early.
    fn can_be_sharded(&self) -> bool {
        matches!(self.pace, Pace::Time(_))
    }

    fn clear(&mut self) {
        self.slices.fill(Slice::default());
        (self.current, self.hidden, self.open) = (0, 0, 0..0);
        if let Pace::Time(clock) = &mut self.pace {
            *clock = Clock::new(clock.window, clock.slice, None);
        }
        if let Storage::Stamps(stamps) = &mut self.storage {
            stamps.clear();
        }
    }
}

impl NeverFull for Rotating {}
