//! Running a variant's plan backwards: the lowest rate or the most keys that a budget allows.

use std::time::Duration;

use bloomlab::layout::sizing::last_holding;
use bloomlab::{MAX_CAPACITY, Size};
use bloomlab_runner::registry::{OptionValue, Request, Variant, WINDOW};

/// The option that holds a growing filter's first capacity.
const INITIAL: &str = "initial";

/// A filter that is wrong more often than this is no filter.
pub const LOOSEST_RATE: f64 = 0.5;

/// The numbers of three digits in one power of ten.
const STEPS_A_DECADE: u64 = 900;

/// A filter that is planned for `keys` keys. One that grows starts with room for them all.
pub fn request(variant: &Variant, keys: u64, size: Size, window: Option<Duration>) -> Request {
    let mut request = Request::new(keys, size);
    let settings = [
        (INITIAL, Some(OptionValue::Count(keys))),
        (WINDOW, window.map(OptionValue::Duration)),
    ];
    for (name, value) in settings {
        if let (Ok(_), Some(value)) = (variant.option(name), value) {
            request.options = request.options.with(name, value);
        }
    }
    request
}

/// Whether a filter that expires keys does so by the clock, and not by counting inserts.
pub fn is_timed(request: &Request) -> bool {
    request.options.duration(WINDOW).is_some()
}

/// The lowest rate of three digits, down to `floor`, that `fits`.
pub fn lowest_rate(floor: f64, fits: impl Fn(f64) -> bool) -> Option<f64> {
    // Parsing gives the very number that the user gets by typing the rate as it is printed.
    let rate = |step: u64| -> f64 {
        let (decade, digits) = (step / STEPS_A_DECADE, 999 - step % STEPS_A_DECADE);
        let written = format!("{digits}e-{}", decade + 3);
        written.parse().expect("a decimal number")
    };
    let loosest = 999 - (LOOSEST_RATE * 1000.0) as u64;
    let allowed = |step| rate(step) >= floor && fits(rate(step));
    last_holding(loosest, 20 * STEPS_A_DECADE, allowed).map(rate)
}

/// The most keys that `fits`.
pub fn most_keys(fits: impl Fn(u64) -> bool) -> Option<u64> {
    last_holding(1, MAX_CAPACITY, fits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lowest_rate_is_rounded_up_to_three_digits() {
        assert_eq!(lowest_rate(1e-9, |rate| rate >= 0.021577), Some(0.0216));
        assert_eq!(lowest_rate(1e-9, |rate| rate >= 0.001), Some(0.001));
        assert_eq!(lowest_rate(1e-9, |_| true), Some(1e-9));
        assert_eq!(lowest_rate(1e-9, |rate| rate > 0.5), None);
    }
}
