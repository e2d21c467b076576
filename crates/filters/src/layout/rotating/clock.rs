//! A window's idea of the time, which one wrong reading cannot spoil.
//!
//! The clock follows small steps forward at once. It follows a leap too, so that answers are always
//! for the time given, but remembers where it was until another reading bears the leap out. What is
//! implausible it ignores, until the readings keep on agreeing with each other and not with it.

use std::ops::Range;
use std::time::Duration;

use crate::Error;
use crate::layout::Params;

/// Nanoseconds since the caller's origin.
pub type Time = u128;

const YEAR: Time = Duration::from_hours(24 * 366).as_nanos();
/// Unix time in milliseconds, taken for seconds, is 50,000 years or more.
const LATEST: Time = 10_000 * YEAR;
/// The most that a saved time can be, which leaves room for sums.
pub const LATEST_SAVED: Time = 1 << 100;

/// What a [`RotatingBloom`](crate::RotatingBloom) made of a time that it was given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum TimeCheck {
    /// It is the filter's time now.
    #[default]
    OnTime,
    /// It is before the filter's time, which stays as it was.
    Late,
    /// It is the filter's time now, but more than a slice on. The keys that it has expired are
    /// only hidden until another time bears it out.
    Leap,
    /// It is implausible, and was ignored: past the year 10,000, or over a year and a window ahead.
    Refused,
    /// It shows that the filter's time was wrong, and has replaced it.
    Corrected,
}

/// The state of a filter's clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ClockReport {
    /// The filter's time, once it has been given one.
    pub now: Option<Duration>,
    /// What it made of the last time that it was given.
    pub last_check: TimeCheck,
    /// How many times it has refused since it was made or loaded.
    pub refused: u64,
}

/// What a reading means for the keys that are held.
pub enum Change {
    None,
    Moved,
    /// The keys so far have no date, or a wrong one: what was `from` is now the present.
    Rebased {
        from: Time,
    },
    /// The gap that was refused is real. Any keys that came since then are of the new time.
    Resumed {
        keys_came: bool,
    },
}

/// Readings in a row that are far from the clock and near each other.
#[derive(Clone, Copy, Debug)]
struct Dissent {
    first: Time,
    keys_came: bool,
}

#[derive(Clone, Debug)]
pub struct Clock {
    pub window: Time,
    /// The longest that a slice takes keys.
    pub slice: Time,
    now: Option<Time>,
    /// Where the clock was, while a leap has not been borne out.
    before_leap: Option<Time>,
    /// The keys that have come during that leap.
    leap_keys: u64,
    dissent: Option<Dissent>,
    last_check: TimeCheck,
    refused: u64,
}

impl Clock {
    pub fn new(window: Time, slice: Time, now: Option<Time>) -> Self {
        Self {
            window,
            slice,
            now,
            before_leap: None,
            leap_keys: 0,
            dissent: None,
            last_check: TimeCheck::OnTime,
            refused: 0,
        }
    }

    /// Zero until a time is given.
    #[inline(always)]
    pub fn now(&self) -> Time {
        self.now.unwrap_or(0)
    }

    /// The time that is certain to have come.
    pub fn confirmed(&self) -> Time {
        self.before_leap.unwrap_or(self.now())
    }

    /// Whether the last reading gave no cause for doubt.
    pub fn is_steady(&self) -> bool {
        self.last_check == TimeCheck::OnTime && self.before_leap.is_none()
    }

    /// The slice's worth of time that `time` is in.
    pub fn span(&self, time: Time) -> Range<Time> {
        let start = time - time % self.slice;
        start..start + self.slice
    }

    pub fn report(&self) -> ClockReport {
        ClockReport {
            now: self
                .now
                .map(|now| Duration::from_nanos_u128(now.min(Duration::MAX.as_nanos()))),
            last_check: self.last_check,
            refused: self.refused,
        }
    }

    /// Notes that keys have come. A job that is told the time once and then takes a batch has no
    /// second reading, so more than `enough` keys bear a leap out too. Returns whether they did.
    #[inline(always)]
    pub fn note_keys(&mut self, keys: u64, enough: u64) -> bool {
        if let Some(dissent) = &mut self.dissent {
            dissent.keys_came = true;
        }
        self.leap_keys += self.before_leap.map_or(0, |_| keys);
        self.leap_keys > enough && self.end_leap().is_some()
    }

    fn end_leap(&mut self) -> Option<Time> {
        self.leap_keys = 0;
        self.before_leap.take()
    }

    #[inline]
    pub fn read(&mut self, time: Time) -> Change {
        let (check, change) = self.judge(time);
        self.last_check = check;
        self.refused += u64::from(check == TimeCheck::Refused);
        change
    }

    #[inline]
    fn judge(&mut self, time: Time) -> (TimeCheck, Change) {
        if time > LATEST {
            return (TimeCheck::Refused, Change::None);
        }
        let Some(mut now) = self.now else {
            self.now = Some(time);
            return (TimeCheck::OnTime, Change::Rebased { from: 0 });
        };
        let longest_gap = YEAR + self.window;
        if time > now + longest_gap || time + self.window < self.confirmed() {
            return self.dissent(time, now, longest_gap);
        }
        self.dissent = None;
        // The same reading again, as for each key of one record, is no second opinion.
        if time == now {
            return (
                self.before_leap
                    .map_or(TimeCheck::OnTime, |_| TimeCheck::Leap),
                Change::None,
            );
        }
        let mut check = if time < now {
            TimeCheck::Late
        } else {
            TimeCheck::OnTime
        };
        if let Some(before) = self.end_leap()
            && time < before.midpoint(now)
        {
            (now, check) = (before, TimeCheck::Corrected);
        }
        if time > now + self.slice {
            (self.before_leap, check) = (Some(now), TimeCheck::Leap);
        }
        self.now = Some(now.max(time));
        (check, Change::Moved)
    }

    #[cold]
    fn dissent(&mut self, time: Time, now: Time, longest_gap: Time) -> (TimeCheck, Change) {
        let is_ahead = time > now;
        let agrees = |run: &Dissent| {
            run.first.abs_diff(time) <= longest_gap && (run.first > now) == is_ahead
        };
        let run = self.dissent.filter(agrees).unwrap_or(Dissent {
            first: time,
            keys_came: false,
        });
        self.dissent = Some(run);
        // Stragglers come out of order and in bunches, so going back takes a slice's worth.
        let change = match is_ahead {
            true if time != run.first => Change::Resumed {
                keys_came: run.keys_came,
            },
            false if time > run.first + self.slice => Change::Rebased { from: now },
            true => return (TimeCheck::Refused, Change::None),
            false => return (TimeCheck::Late, Change::None),
        };
        *self = Self {
            refused: self.refused,
            ..Self::new(self.window, self.slice, Some(time))
        };
        (TimeCheck::Corrected, change)
    }

    pub fn params(&self) -> Vec<u64> {
        let optional = [
            self.now,
            self.before_leap,
            self.dissent.map(|run| run.first),
        ];
        let times = [self.window, self.slice]
            .into_iter()
            .chain(optional.map(|time| time.map_or(0, |time| time + 1)));
        let keys_came = self.dissent.is_some_and(|run| run.keys_came);
        times
            .flat_map(time_params)
            .chain([self.leap_keys, keys_came.into(), self.is_steady().into()])
            .collect()
    }

    pub fn from_params(params: &mut Params<'_>) -> Result<Self, Error> {
        let mut time = || take_time(params);
        let mut clock = Self::new(time()?, time()?.max(1), time()?.checked_sub(1));
        clock.before_leap = time()?.checked_sub(1);
        let first = time()?.checked_sub(1);
        clock.leap_keys = params.take("leap's count", 0..=u64::MAX / 2)?;
        let keys_came = params.take("dissent", 0..=1u8)? == 1;
        clock.dissent = first.map(|first| Dissent { first, keys_came });
        if params.take("steadiness", 0..=1u8)? == 0 {
            clock.last_check = clock
                .before_leap
                .map_or(TimeCheck::Late, |_| TimeCheck::Leap);
        }
        Ok(clock)
    }
}

pub fn time_params(time: Time) -> [u64; 2] {
    [time as u64, (time >> 64) as u64]
}

pub fn take_time(params: &mut Params<'_>) -> Result<Time, Error> {
    let low = params.take("time", 0..=Time::from(u64::MAX))?;
    Ok(params.take("time", 0..=LATEST_SAVED >> 63)? << 64 | low)
}
