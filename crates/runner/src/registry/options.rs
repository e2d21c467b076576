//! A variant's own settings, typed.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use bloomlab_keys::quantity::{Count, Ratio, TimeSpan};

/// The option that holds how long an expiring filter keeps a key.
pub const WINDOW: &str = "window";

/// One setting that a variant takes.
#[derive(Clone, Copy, Debug)]
pub struct OptionSpec {
    pub name: &'static str,
    /// A line that gives the range and the default.
    pub help: &'static str,
    pub kind: OptionKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OptionKind {
    Count,
    Number,
    Duration,
    Choice(&'static [&'static str]),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OptionValue {
    Count(u64),
    Number(f64),
    Duration(Duration),
    Choice(&'static str),
}

impl OptionSpec {
    /// Reads a value as typed. Its range is checked when the variant is planned.
    pub fn parse(&self, text: &str) -> anyhow::Result<OptionValue> {
        Ok(match self.kind {
            OptionKind::Count => OptionValue::Count(text.parse::<Count>()?.0),
            OptionKind::Number => OptionValue::Number(text.parse::<Ratio>()?.0),
            OptionKind::Duration => OptionValue::Duration(text.parse::<TimeSpan>()?.0),
            OptionKind::Choice(choices) => {
                OptionValue::Choice(bloomlab::names::find(self.name, text, choices, |name| {
                    name
                })?)
            }
        })
    }
}

impl fmt::Display for OptionValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Count(count) => count.fmt(f),
            Self::Number(number) => number.fmt(f),
            Self::Duration(duration) => humantime::format_duration(*duration).fmt(f),
            Self::Choice(choice) => choice.fmt(f),
        }
    }
}

/// The settings given for one variant. They print as `growth=4 initial=1000`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options(BTreeMap<&'static str, OptionValue>);

impl Options {
    #[must_use]
    pub fn with(mut self, name: &'static str, value: OptionValue) -> Self {
        self.0.insert(name, value);
        self
    }

    pub fn iter(&self) -> impl Iterator<Item = (&'static str, OptionValue)> {
        self.0.iter().map(|(&name, &value)| (name, value))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn count(&self, name: &str) -> Option<u64> {
        match self.0.get(name)? {
            OptionValue::Count(count) => Some(*count),
            _ => None,
        }
    }

    pub fn number(&self, name: &str) -> Option<f64> {
        match self.0.get(name)? {
            OptionValue::Number(number) => Some(*number),
            _ => None,
        }
    }

    pub fn duration(&self, name: &str) -> Option<Duration> {
        match self.0.get(name)? {
            OptionValue::Duration(duration) => Some(*duration),
            _ => None,
        }
    }

    pub fn choice(&self, name: &str) -> Option<&'static str> {
        match self.0.get(name)? {
            OptionValue::Choice(choice) => Some(choice),
            _ => None,
        }
    }
}

impl fmt::Display for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pairs: Vec<_> = self
            .iter()
            .map(|(name, value)| format!("{name}={value}"))
            .collect();
        f.pad(&pairs.join(" "))
    }
}
