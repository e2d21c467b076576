//! A window's saved parameters. `docs/formats.md` lists them.

use super::clock::{Clock, LATEST_SAVED, Time, take_time, time_params};
use super::{MAX_SLICES, MAX_STAMPS, Pace, Planes, Rotating, Stamps, Storage};
use crate::layout::Params;
use crate::{Error, MAX_CAPACITY};

/// The first parameter of a time window, where format version 1 has a ring's length.
const TIMED_PLANES: u32 = 0;
const TIMED_STAMPS: u32 = 1;
/// The counts of all slices sum without overflow.
const MAX_KEYS: u64 = u64::MAX / 256;

pub fn params(window: &Rotating) -> Vec<u64> {
    let (kind, storage) = match &window.storage {
        Storage::Planes(planes) => (TIMED_PLANES, planes.scatter.params()),
        Storage::Stamps(stamps) => (TIMED_STAMPS, stamps.params()),
    };
    let ring = [window.slices.len() as u64, window.current.into()];
    let mut params = [
        &ring[..],
        &storage,
        &[window.slice_capacity, window.window_capacity],
    ]
    .concat();
    match &window.pace {
        Pace::Count { inserts } => params.extend([0, *inserts, 0]),
        Pace::Time(clock) => {
            params.insert(0, kind.into());
            params.extend(clock.params());
            params.extend(
                window
                    .slices
                    .iter()
                    .flat_map(|slice| time_params(slice.last)),
            );
        }
    }
    params.extend(window.slices.iter().map(|slice| slice.keys));
    params
}

pub fn from_params(params: &mut Params<'_>) -> Result<Rotating, Error> {
    let first = params.take("slice count", 0..=MAX_SLICES + 1)?;
    let count = match first {
        TIMED_PLANES => params.take("slice count", 2..=MAX_SLICES + 1)?,
        TIMED_STAMPS => params
            .take("slice count", 2..=MAX_STAMPS)?
            .next_power_of_two(),
        ring => ring,
    };
    let current = params.take("current slice", 0..=count - 1)?;
    let storage = match first {
        TIMED_STAMPS => Storage::Stamps(Stamps::from_params(params, count)?),
        _ => Storage::Planes(Planes::from_params(params, count)?),
    };
    let slice_capacity = params.take("slice capacity", 1..=MAX_CAPACITY)?;
    let window_capacity = params.take("window capacity", 1..=MAX_CAPACITY)?;
    let (pace, lasts) = match first {
        TIMED_PLANES | TIMED_STAMPS => {
            let clock = Clock::from_params(params)?;
            (
                Pace::Time(clock),
                (0..count)
                    .map(|_| take_time(params))
                    .collect::<Result<_, _>>()?,
            )
        }
        _ => version_1_pace(params, count, current)?,
    };
    let mut window = Rotating::new(storage, pace, count, slice_capacity, window_capacity);
    window.current = current;
    for (slice, last) in window.slices.iter_mut().zip(lasts) {
        (slice.keys, slice.last) = (params.take("slice's count", 0..=MAX_KEYS)?, last);
    }
    window.review();
    Ok(window)
}

/// The pace, and when each slice's last key came. Version 1 kept only the number of the current
/// slice's span, so each key is taken to have come at the very end of its own.
fn version_1_pace(
    params: &mut Params<'_>,
    ring: u32,
    current: u32,
) -> Result<(Pace, Vec<Time>), Error> {
    const BY_COUNT: u32 = 0;
    const DATED: u32 = 2;
    let kind = params.take("clock", BY_COUNT..=DATED)?;
    let length = params.take("slice length", 1..=u64::MAX)?;
    let spans = params.take("time", 0..=Time::from(u64::MAX))?;
    let slice = Time::from(length);
    let now = (kind == DATED).then(|| spans.min(LATEST_SAVED / slice) * slice);
    let last = |index| {
        let age = Time::from((current + ring - index) % ring);
        now.map_or(0, |now| (now + slice).saturating_sub(age * slice + 1))
    };
    let pace = match kind {
        BY_COUNT => Pace::Count { inserts: length },
        _ => Pace::Time(Clock::new(slice * Time::from(ring - 1), slice, now)),
    };
    Ok((pace, (0..ring).map(last).collect()))
}
