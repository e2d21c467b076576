//! Figures and commands for the messages that say what to try.

use std::path::Path;

use bloomlab_keys::quantity::{Count, Rate};

/// An estimate to three digits.
pub fn about(keys: f64) -> String {
    let step = step_of(keys, 3);
    Count((keys / step as f64).round() as u64 * step).grouped()
}

/// An `--n` with room for an estimated count: 5% more, rounded up to two digits.
pub fn roomy_capacity(keys: f64) -> u64 {
    let keys = (keys * 1.05).max(1.0);
    (keys.ceil() as u64).next_multiple_of(step_of(keys, 2))
}

/// The round figure just above `rate`, if there is one, which sizing was presumably given.
pub fn likely_target(rate: f64) -> Rate {
    let round = format!("{rate:.0e}").parse().unwrap_or(rate);
    Rate(if (1.0..1.1).contains(&(round / rate)) {
        round
    } else {
        rate
    })
}

fn step_of(value: f64, digits: u32) -> u64 {
    10u64.pow(((value as u64).max(1).ilog10() + 1).saturating_sub(digits))
}

/// A path that can be pasted into a shell.
pub fn quoted(path: &Path) -> String {
    let path = path.to_string_lossy();
    shlex::try_quote(&path).unwrap_or_default().into_owned()
}
