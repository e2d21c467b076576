//! The axes that several scenarios have.

use std::time::Duration;

use anyhow::{Result, ensure};
use bloomlab_keys::quantity::{Count, Share, TimeSpan};
use bloomlab_results::column::{Column, Scale, Unit};
use bloomlab_results::figures::{Figures, Value};
use bloomlab_runner::spec::{Axis, Level, Reader};
use serde::de::DeserializeOwned;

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

/// A key of `[sweep]`, with the column that shows it and the check of its values.
pub struct Setting<'a, T, U> {
    pub key: &'a str,
    pub column: Column,
    pub convert: fn(T) -> Result<U>,
}

impl<T: DeserializeOwned + Clone + Into<Value>, U> Setting<'_, T, U> {
    /// Without a default, the spec must give it.
    pub fn read(self, spec: &mut Reader, default: Option<T>) -> Result<Axis<U>> {
        let levels = match spec.list(self.key, |written| self.level(written))? {
            Some(levels) => levels,
            None => vec![self.level(default.ok_or_else(|| spec.missing(self.key))?)?],
        };
        spec.add_axis(vec![self.column], levels)
    }

    /// If it is left out, its column is empty.
    pub fn read_optional(self, spec: &mut Reader) -> Result<Axis<Option<U>>> {
        let levels = spec.list(self.key, |written| {
            let Level { value, shown } = self.level(written)?;
            let value = Some(value);
            Ok(Level { value, shown })
        })?;
        spec.add_axis(vec![self.column], levels.unwrap_or_else(|| blank(None)))
    }

    /// Checks any values given, but they do not apply: there is one cell, and the column is empty.
    pub fn ignore(self, spec: &mut Reader, default: T) -> Result<Axis<U>> {
        spec.list(self.key, self.convert)?;
        spec.add_axis(vec![self.column], blank((self.convert)(default)?))
    }

    fn level(&self, written: T) -> Result<Level<U>> {
        Ok(Level {
            shown: Figures::new().with(&self.column.name, written.clone()),
            value: (self.convert)(written)?,
        })
    }
}

/// One level, which shows nothing in its row.
fn blank<T>(value: T) -> Vec<Level<T>> {
    let shown = Figures::new();
    vec![Level { value, shown }]
}
