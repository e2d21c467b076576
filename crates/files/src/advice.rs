//! Figures and commands for the messages that say what to try.

use std::path::Path;

use bloomlab_keys::quantity::{Count, Rate, round, round_up};

/// An estimate to three digits.
pub fn about(keys: f64) -> String {
    Count(round(keys, 3).round() as u64).grouped()
}

/// An `--n` with room for an estimated count: 5% more, rounded up to two digits.
pub fn roomy_capacity(keys: f64) -> u64 {
    round_up((keys * 1.05).max(1.0).ceil() as u64, 2)
}

/// The round figure just above `rate`, if there is one, which sizing was presumably given.
pub fn likely_target(rate: f64) -> Rate {
    let figure = round(rate, 1);
    let is_just_above = (1.0..1.1).contains(&(figure / rate));
    Rate(if is_just_above { figure } else { rate })
}

/// A path that can be pasted into a shell.
pub fn quoted(path: &Path) -> String {
    let path = path.to_string_lossy();
    shlex::try_quote(&path).unwrap_or_default().into_owned()
}
