//! Numbers as a reader wants them: 10M, 0.01%, 256 MB.

use std::time::Duration;

use bloomlab_results::column::{Column, Unit};
use bloomlab_results::quantity::{
    BYTE_SUFFIXES, COUNT_SUFFIXES, Count, TimeSpan, round, with_suffix,
};

use crate::run::{Reading, Value};

/// Below this, a percentage is mostly zeros.
const SMALLEST_PERCENT: f64 = 0.99e-6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notation {
    Number,
    Percent,
    Bytes,
    Scientific,
    /// Plain on an axis, whose title has the unit, and "20ms" as a setting.
    Seconds,
}

impl Notation {
    pub fn of(column: &Column) -> Self {
        match column.unit {
            Unit::Share => Self::Percent,
            Unit::Seconds => Self::Seconds,
            Unit::Bytes => Self::Bytes,
            _ => Self::Number,
        }
    }

    /// The notation in which to write every number down to `smallest` alike.
    pub fn down_to(self, smallest: f64) -> Self {
        let least = match self {
            Self::Percent => SMALLEST_PERCENT,
            _ => SMALLEST_PERCENT * 100.0,
        };
        if smallest != 0.0 && smallest.abs() < least {
            Self::Scientific
        } else {
            self
        }
    }

    /// Writes `value` to at most `digits` significant digits.
    pub fn write(self, value: f64, digits: usize) -> String {
        let value = round(value, digits);
        match self.down_to(value) {
            _ if value == 0.0 => "0".into(),
            _ if value.abs() >= 1e15 => format!("{value:e}"),
            Self::Scientific if (1.0..10.0).contains(&value.abs()) => value.to_string(),
            Self::Scientific => format!("{value:e}"),
            Self::Percent => format!("{}%", round(value * 100.0, digits)),
            Self::Number | Self::Seconds => with_suffix(value, digits, COUNT_SUFFIXES),
            Self::Bytes => with_suffix(value, digits, BYTE_SUFFIXES),
        }
    }

    /// Writes a figure, or its upper bound if nothing was seen.
    pub fn write_reading(self, reading: Reading) -> String {
        match (reading.value, reading.high) {
            (Some(value), _) => self.write(value, 3),
            (None, Some(high)) => format!("< {}", self.write(high, 3)),
            (None, None) => "unknown".into(),
        }
    }

    /// Writes a setting: whole numbers exactly, since 65,536 is not 65.5k.
    pub fn write_setting(self, value: Value) -> String {
        match value {
            Value::Empty => String::new(),
            Value::Text(text) => text.to_owned(),
            Value::Number(number) => {
                let count = number.0 as u64;
                match (self, Duration::try_from_secs_f64(number.0)) {
                    (Self::Seconds, Ok(time)) => TimeSpan(time).to_string(),
                    (Self::Number, _) if count as f64 == number.0 => Count(count).to_string(),
                    _ => self.write(number.0, 6),
                }
            }
        }
    }
}

/// "1 row", "3 rows".
pub fn counted(count: usize, noun: &str) -> String {
    let plural = if count == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", Count(count as u64).grouped())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_short_and_free_of_binary_noise() {
        for (notation, value, text) in [
            (Notation::Number, 1e3, "1k"),
            (Notation::Number, 1e7, "10M"),
            (Notation::Number, 999_999.0, "1M"),
            (Notation::Number, -2.5e9, "-2.5B"),
            (Notation::Number, 0.1 + 0.2, "0.3"),
            (Notation::Number, 1e20, "1e20"),
            (Notation::Percent, 1e-4, "0.01%"),
            (Notation::Percent, 0.07, "7%"),
            (Notation::Percent, 2e-9, "2e-9"),
            (Notation::Bytes, 256e6, "256 MB"),
        ] {
            assert_eq!(notation.write(value, 3), text);
        }
    }
}
