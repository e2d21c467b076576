//! Inverting a layout's formula: the smallest table that meets a rate, and the best k for it.

use std::f64::consts::LN_2;

use crate::config::{Goal, Target};
use crate::{Error, MAX_BITS, MAX_K};

/// Up to this many probes fit in one vector.
const CHEAP_K: u32 = 8;

/// A Bloom layout's size, in its own units, and its probes a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dimensions {
    /// How many times the [`Unit`].
    pub units: u64,
    /// Probes a key.
    pub k: u32,
}

/// What a table grows by: one cell, or one block of cells.
#[derive(Clone, Copy, Debug)]
pub struct Unit {
    /// Its size.
    pub bits: u64,
    /// The cells in it.
    pub cells: u64,
}

/// The shape that meets `target`, for a layout whose rate at capacity is `rate`.
pub fn dimensions(
    target: Target,
    unit: Unit,
    rate: impl Fn(Dimensions) -> f64,
) -> Result<Dimensions, Error> {
    let keys = target.keys as f64;
    let limit = match target.goal {
        Goal::Rate(limit) => limit,
        Goal::Bits(bits) => {
            let units = (bits / unit.bits).max(1);
            let textbook = (units * unit.cells) as f64 / keys * LN_2;
            let k = target.k.unwrap_or_else(|| best_k(units, textbook, &rate));
            return Ok(Dimensions { units, k });
        }
    };
    let max_units = MAX_BITS / unit.bits;
    let mut units = (keys * -limit.ln() / (LN_2 * LN_2) / unit.cells as f64) as u64;
    units = units.clamp(1, max_units);
    let mut k = target
        .k
        .unwrap_or_else(|| best_k(units, -limit.log2(), &rate));
    let choose_k = |units, near: u32| {
        target
            .k
            .unwrap_or_else(|| best_k(units, near.into(), &rate))
    };
    // The size only shrinks, as k changes only for one that meets the target in less.
    loop {
        let found = smallest(units, max_units, limit, |units| {
            rate(Dimensions { units, k })
        });
        units = found.map_or(max_units, |units| units - 1).max(1);
        let rival = Dimensions {
            units,
            k: choose_k(units, k),
        };
        if rival.k != k && found != Some(1) && rate(rival) <= limit {
            k = rival.k;
            continue;
        }
        let units = found.ok_or_else(|| unreachable_rate(limit, target.keys, rate(rival)))?;
        let mut k = choose_k(units, k);
        // One block for a few keys has room for dozens of probes, which the target does not need.
        while target.k.is_none() && k > CHEAP_K && rate(Dimensions { units, k: k - 1 }) <= limit {
            k -= 1;
        }
        return Ok(Dimensions { units, k });
    }
}

/// The error for a rate under the `lowest` that a layout reaches with `keys` keys.
pub fn unreachable_rate(limit: f64, keys: u64, lowest: f64) -> Error {
    Error::Unreachable(format!(
        "a rate of {limit:e} is out of reach: with {keys} keys this variant goes down to about \
         {lowest:.1e}"
    ))
}

/// The k with the lowest rate, found by walking downhill from `guess`.
fn best_k(units: u64, guess: f64, rate: impl Fn(Dimensions) -> f64) -> u32 {
    let start = (guess.round() as u32).clamp(1, MAX_K);
    let (mut best, mut lowest) = (start, rate(Dimensions { units, k: start }));
    for step in [-1, 1] {
        while let Some(k) = best
            .checked_add_signed(step)
            .filter(|k| (1..=MAX_K).contains(k))
        {
            let next = rate(Dimensions { units, k });
            if next >= lowest {
                break;
            }
            (best, lowest) = (k, next);
        }
        if best != start {
            break;
        }
    }
    best
}

/// The least size up to `max` whose `rate`, which falls with size, is at most `limit`.
///
/// Secant steps on log scales need about six evaluations, where bisection needs forty.
pub fn smallest(guess: u64, max: u64, limit: f64, rate: impl Fn(u64) -> f64) -> Option<u64> {
    const SECANT_STEPS: u32 = 12;
    let (mut too_small, mut enough) = (0, max + 1);
    let mut size = guess.clamp(1, max);
    let mut previous: Option<(f64, f64)> = None;
    for step in 0.. {
        let achieved = rate(size);
        if achieved <= limit {
            enough = size;
        } else {
            too_small = size;
        }
        if enough == too_small + 1 {
            break;
        }
        let (x, excess) = (size as f64, (achieved / limit).ln());
        let slope = match previous.replace((x, excess)) {
            Some((last_x, last_excess)) => (excess - last_excess) / (x / last_x).ln(),
            None => achieved.ln(),
        };
        let secant = x * (-excess / slope).clamp(-2.0, 2.0).exp();
        size = if step < SECANT_STEPS && slope < 0.0 && secant.is_finite() {
            (secant.ceil() as u64).clamp(too_small + 1, enough - 1)
        } else {
            too_small.midpoint(enough)
        };
    }
    (enough <= max).then_some(enough)
}

/// The last number from `first` to `most` that `holds`, given that none holds after one fails.
pub fn last_holding(first: u64, most: u64, holds: impl Fn(u64) -> bool) -> Option<u64> {
    let (mut holding, mut failing) = (holds(first).then_some(first)?, most + 1);
    while failing - holding > 1 {
        let middle = holding.midpoint(failing);
        if holds(middle) {
            holding = middle;
        } else {
            failing = middle;
        }
    }
    Some(holding)
}
