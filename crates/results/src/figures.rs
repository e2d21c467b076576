//! The named values of one row.

use std::collections::BTreeMap;
use std::fmt;

use bloomlab::options::OptionValue;
use serde::{Deserialize, Serialize};

use crate::column::Interval;
use bloomlab_keys::quantity::{ByteSize, Count, Rate, Ratio, Share, TimeSpan};

/// One cell of a row. It displays as in `results.csv`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Value {
    Empty,
    Whole(u64),
    Real(f64),
    Text(String),
}

impl Value {
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Whole(count) => Some(count as f64),
            Self::Real(number) => Some(number),
            Self::Empty | Self::Text(_) => None,
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Empty => Ok(()),
            Self::Whole(count) => write!(f, "{count}"),
            Self::Real(number) if *number != 0.0 && number.abs() < 1e-5 => write!(f, "{number:e}"),
            Self::Real(number) => write!(f, "{number}"),
            Self::Text(text) => f.write_str(text),
        }
    }
}

impl From<f64> for Value {
    /// Keeps six digits, which is more than any measurement here resolves.
    fn from(number: f64) -> Self {
        if !number.is_finite() {
            return Self::Empty;
        }
        Self::Real(format!("{number:.5e}").parse().unwrap_or(number))
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Empty, Into::into)
    }
}

impl From<&OptionValue> for Value {
    fn from(value: &OptionValue) -> Self {
        match *value {
            OptionValue::Count(count) => Self::Whole(count),
            OptionValue::Number(number) => Self::Real(number),
            OptionValue::Duration(duration) => Self::Real(duration.as_secs_f64()),
            OptionValue::Choice(ref choice) => choice.as_str().into(),
        }
    }
}

macro_rules! values_from {
    ($($source:ty => |$it:ident| $value:expr,)*) => {$(
        impl From<$source> for Value {
            fn from($it: $source) -> Self {
                $value
            }
        }
    )*};
}

values_from! {
    u64 => |it| Self::Whole(it),
    u32 => |it| Self::Whole(it.into()),
    usize => |it| Self::Whole(it as u64),
    bool => |it| Self::Text(it.to_string()),
    &str => |it| Self::Text(it.to_owned()),
    String => |it| Self::Text(it),
    Count => |it| Self::Whole(it.0),
    ByteSize => |it| Self::Whole(it.0),
    Rate => |it| Self::Real(it.0),
    Ratio => |it| Self::Real(it.0),
    Share => |it| Self::Real(it.0),
    TimeSpan => |it| Self::Real(it.0.as_secs_f64()),
}

/// Values by column name. A column that is not set stays empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Figures(BTreeMap<String, Value>);

impl Figures {
    pub fn new() -> Self {
        Self::default()
    }

    #[must_use]
    pub fn with(mut self, column: &str, value: impl Into<Value>) -> Self {
        self.0.insert(column.to_owned(), value.into());
        self
    }

    /// Sets the interval of a [bounded](crate::column::Column::bounded) column.
    #[must_use]
    pub fn with_bounds(self, column: &str, low: f64, high: f64) -> Self {
        let names = Interval::of(column);
        self.with(&names.low, low).with(&names.high, high)
    }

    /// Adds the values of `later`, which win where both have one.
    #[must_use]
    pub fn and(mut self, later: Self) -> Self {
        self.0.extend(later.0);
        self
    }

    pub fn get(&self, column: &str) -> &Value {
        self.0.get(column).unwrap_or(&Value::Empty)
    }
}
