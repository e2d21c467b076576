//! The axes that several scenarios have.

use std::time::Duration;

use anyhow::{Result, ensure};
use bloomlab_keys::quantity::{Count, Share, TimeSpan};
use bloomlab_results::column::{Column, Scale, Unit};
use bloomlab_runner::spec::{Axis, Reader};

/// Rows and records are numbered in 32 bits.
const MOST: u64 = 4_000_000_000;

pub fn checked_count(count: Count) -> Result<u64> {
    count.up_to(MOST)
}

pub fn count(spec: &mut Reader, key: &str, label: &str, default: u64) -> Result<Axis<u64>> {
    let column = Column::axis(key, label, Scale::Log);
    spec.axis_with(column, Some(Count(default)), checked_count)
}

pub fn hit_share(spec: &mut Reader, label: &str, default: f64) -> Result<Axis<f64>> {
    let column = Column::axis("hit_share", label, Scale::Linear).of(Unit::Share);
    spec.axis_with(column, Some(Share(default)), |Share(share)| Ok(share))
}

pub fn checked_span(TimeSpan(span): TimeSpan) -> Result<Duration> {
    ensure!(!span.is_zero(), "must be above 0");
    Ok(span)
}
