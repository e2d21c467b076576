//! The false positives of several filters, pooled into one rate with its uncertainty.

use statrs::distribution::{ContinuousCDF, Normal, StudentsT};
use statrs::function::gamma::{gamma_lr, gamma_ur};

/// From this many filters on, the variation between them is known well enough from themselves.
pub const ENOUGH_FILTERS: usize = 32;

/// With fewer, one filter's rate is taken to vary by at least this over the root of its keys.
/// Classic filters at 1% vary by about 1.2 over that root, and blocked ones by about 2.
const ASSUMED_VARIATION: f64 = 5.0;

/// Probes of one filter with keys that are not in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Probes {
    pub asked: u64,
    pub hits: u64,
}

/// Filters of one design that differ only in their seeds.
#[derive(Clone, Debug)]
pub struct Tally {
    pub filters: Vec<Probes>,
    pub keys_per_filter: u64,
}

/// A range of rates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub low: f64,
    pub high: f64,
}

impl Tally {
    pub fn probes(&self) -> u64 {
        self.filters.iter().map(|filter| filter.asked).sum()
    }

    pub fn hits(&self) -> u64 {
        self.filters.iter().map(|filter| filter.hits).sum()
    }

    pub fn rate(&self) -> f64 {
        self.hits() as f64 / self.probes() as f64
    }

    /// How many times the rate's variance exceeds that of as many independent probes.
    pub fn design_effect(&self) -> f64 {
        let (rate, probes) = (self.rate(), self.probes() as f64);
        let sampling = rate * (1.0 - rate) / probes;
        if sampling == 0.0 {
            return 1.0;
        }
        let count = self.filters.len() as f64;
        let residual = |it: &Probes| (it.hits as f64 - rate * it.asked as f64) / probes;
        let squares: f64 = self.filters.iter().map(|it| residual(it).powi(2)).sum();
        let observed = squares * count / (count - 1.0).max(1.0);
        let assumed = if self.filters.len() < ENOUGH_FILTERS {
            let share = |it: &Probes| it.asked as f64 / probes;
            let weight: f64 = self.filters.iter().map(|it| share(it).powi(2)).sum();
            let spread = ASSUMED_VARIATION * rate * (1.0 - rate);
            weight * spread.powi(2) / self.keys_per_filter.max(1) as f64
        } else {
            0.0
        };
        observed.max(sampling + assumed) / sampling
    }

    /// The number of independent probes that would say as much, at a two-sided `risk`.
    fn effective_probes(&self, risk: f64) -> f64 {
        let mut probes = self.probes() as f64 / self.design_effect();
        if self.filters.len() >= ENOUGH_FILTERS && self.hits() > 0 {
            // The variance is itself an estimate. Past 1,000 filters that no longer matters.
            let freedom = (self.filters.len() - 1).min(1000) as f64;
            let student = StudentsT::new(0.0, 1.0, freedom).expect("freedom is positive");
            probes *= (normal_quantile(risk) / student.inverse_cdf(1.0 - risk / 2.0)).powi(2);
        }
        probes
    }

    /// Wilson's interval, which misses the true rate with chance `risk`.
    pub fn bounds(&self, risk: f64) -> Bounds {
        let (rate, probes) = (self.rate(), self.effective_probes(risk));
        let pull = normal_quantile(risk).powi(2) / probes;
        let centre = rate + pull / 2.0;
        let reach = (pull * rate * (1.0 - rate) + pull * pull / 4.0).sqrt();
        Bounds {
            low: ((centre - reach) / (1.0 + pull)).clamp(0.0, rate),
            high: ((centre + reach) / (1.0 + pull)).clamp(rate, 1.0),
        }
    }

    /// Whether every rate within `rates` would give these counts with a chance below `risk`.
    ///
    /// It uses Poisson's tails, since Wilson's interval is too bold about a handful of hits.
    pub fn rules_out(&self, rates: Bounds, risk: f64) -> bool {
        let (rate, probes) = (self.rate(), self.effective_probes(risk));
        let hits = rate * probes;
        if rate > rates.high {
            rates.high <= 0.0 || gamma_lr(hits, rates.high * probes) < risk / 2.0
        } else {
            rate < rates.low && gamma_ur(hits + 1.0, rates.low * probes) < risk / 2.0
        }
    }
}

fn normal_quantile(risk: f64) -> f64 {
    Normal::standard().inverse_cdf(1.0 - risk / 2.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tally(asked: u64, hits: impl IntoIterator<Item = u64>) -> Tally {
        Tally {
            filters: Vec::from_iter(hits.into_iter().map(|hits| Probes { asked, hits })),
            keys_per_filter: u64::MAX,
        }
    }

    #[test]
    fn one_large_filter_has_wilsons_interval() {
        let Bounds { low, high } = tally(1000, [10]).bounds(0.05);
        assert!((low - 0.005441).abs() < 1e-6, "{low}");
        assert!((high - 0.018309).abs() < 1e-6, "{high}");
    }

    #[test]
    fn no_hits_give_an_upper_bound() {
        let Bounds { low, high } = tally(1_000_000, [0]).bounds(0.05);
        assert!(low < 1e-15 && (high - 3.84e-6).abs() < 1e-8, "{high}");
    }

    #[test]
    fn filters_that_differ_widen_the_interval() {
        let width = |tally: Tally| tally.bounds(0.05).high - tally.bounds(0.05).low;
        let alike = width(tally(100_000, [1000; 32]));
        let unlike = width(tally(100_000, [700, 1300].repeat(16)));
        assert!(unlike > 9.0 * alike, "{unlike} against {alike}");
    }

    #[test]
    fn one_unlucky_hit_does_not_rule_out_a_tiny_rate() {
        let tiny = Bounds {
            low: 1e-10,
            high: 1e-10,
        };
        assert!(!tally(100_000_000, [1]).rules_out(tiny, 1e-5));
        assert!(tally(100_000_000, [5]).rules_out(tiny, 1e-5));
    }
}
