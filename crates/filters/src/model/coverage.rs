//! The exact chance that random throws cover every cell that a query probes.
//!
//! The textbook `(1 - e^(-kn/m))^k` understates small tables, and so understates blocks. The
//! closed form by inclusion and exclusion cancels catastrophically at low rates, so these
//! functions add only positive terms.

use std::sync::OnceLock;

use crate::MAX_K;

const STATES: usize = MAX_K as usize + 1;

/// After this many throws a cell, a given cell is still empty with a chance under 1e-17.
const THROWS_TO_COVER: u64 = 40;

/// Throws that land evenly on `span` cells, among them all those of one query.
struct Coverage {
    span: f64,
    k: usize,
    /// The chance that the query's k probes name exactly this many distinct cells.
    distinct: [f64; STATES],
    /// The chance that this many given cells have all been hit.
    covered: [f64; STATES],
}

impl Coverage {
    fn new(cells: u64, span: u64, k: u32) -> Self {
        let k = k as usize;
        let mut certain_of_none = [0.0; STATES];
        certain_of_none[0] = 1.0;
        let mut distinct = certain_of_none;
        let share = 1.0 / cells as f64;
        for probes in 1..=k {
            for count in (1..=probes).rev() {
                let repeats = distinct[count] * count as f64 * share;
                let adds = distinct[count - 1] * (1.0 - (count - 1) as f64 * share).max(0.0);
                distinct[count] = repeats + adds;
            }
            distinct[0] = 0.0;
        }
        Self {
            span: span as f64,
            k: k.min(span as usize),
            distinct,
            covered: certain_of_none,
        }
    }

    fn throw(&mut self) {
        let share = 1.0 / self.span;
        for count in (1..=self.k).rev() {
            let hit = count as f64 * share;
            self.covered[count] += hit * (self.covered[count - 1] - self.covered[count]);
        }
    }

    fn chance(&self) -> f64 {
        let terms = (1..=self.k).map(|count| self.distinct[count] * self.covered[count]);
        terms.sum::<f64>().min(1.0)
    }

    /// The chance after 0, 1, 2, ... steps of `throws` each.
    fn by_step(mut self, throws: u32) -> impl Iterator<Item = f64> {
        std::iter::repeat_with(move || {
            let chance = self.chance();
            (0..throws).for_each(|_| self.throw());
            chance
        })
    }
}

/// The rate of `cells` cells after `keys` keys of `k` probes each.
pub fn scattered_rate(cells: u64, keys: u64, k: u32) -> f64 {
    // Only the throws into k cells that include the query's matter, and they are few.
    let span = cells.min(k.into());
    let throws = keys as f64 * f64::from(k);
    let share = span as f64 / cells as f64;
    if throws * share > (2 * THROWS_TO_COVER * span) as f64 {
        return 1.0;
    }
    let mut steps = Coverage::new(cells, span, k).by_step(1);
    let mut chances = Vec::with_capacity(128);
    binomial_mean(throws, share, k.into(), |hits| {
        let missing = (hits as usize + 1).saturating_sub(chances.len());
        chances.extend(steps.by_ref().take(missing));
        chances[hits as usize]
    })
}

/// The rate of `blocks` blocks of `cells` cells after `keys` keys of `k` probes each.
/// `cells` is 64, 128, 256 or 512.
pub fn blocked_rate(blocks: u64, cells: u32, keys: u64, k: u32) -> f64 {
    // Kept, because an LSM tree sizes thousands of filters with the same few k.
    static BY_LOAD: [[OnceLock<Vec<f64>>; STATES]; 4] =
        [const { [const { OnceLock::new() }; STATES] }; 4];
    let by_load = BY_LOAD[(cells.ilog2() - 6) as usize][k as usize].get_or_init(|| {
        let loads = THROWS_TO_COVER * u64::from(cells) / u64::from(k);
        let coverage = Coverage::new(cells.into(), cells.into(), k);
        coverage.by_step(k).take(loads as usize).collect()
    });
    let share = 1.0 / blocks as f64;
    if keys as f64 * share > 2.0 * by_load.len() as f64 {
        return 1.0;
    }
    binomial_mean(keys as f64, share, 1, |load| {
        by_load.get(load as usize).copied().unwrap_or(1.0)
    })
}

/// The mean of `value` over Binomial(`trials`, `chance`). `value` rises from 0 to at most 1, and
/// is positive from `first_positive` on.
pub fn binomial_mean(
    trials: f64,
    chance: f64,
    first_positive: u64,
    mut value: impl FnMut(u64) -> f64,
) -> f64 {
    const NEGLIGIBLE: f64 = 1e-13;
    if chance >= 1.0 {
        return value(trials as u64);
    }
    // Weights are relative to the mode's, which cannot underflow as the true ones would.
    let odds = chance / (1.0 - chance);
    let mode = (trials * chance) as u64;
    let (mut total, mut sum) = (1.0, value(mode));

    let (mut count, mut weight) = (mode, 1.0);
    while (count as f64) < trials && (count < first_positive || weight > NEGLIGIBLE * sum) {
        weight *= odds * (trials - count as f64) / (count + 1) as f64;
        count += 1;
        total += weight;
        sum += weight * value(count);
    }
    let (mut count, mut weight) = (mode, 1.0);
    while count > 0 && weight > NEGLIGIBLE {
        weight *= count as f64 / (odds * (trials - (count - 1) as f64));
        count -= 1;
        total += weight;
        sum += weight * value(count);
    }
    sum / total
}
