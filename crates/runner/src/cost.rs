//! What a filter in front of a slow lookup costs and saves.
//!
//! ```
//! use bloomlab_runner::cost::{Guard, Lookups};
//!
//! let lookups = Lookups { hit_share: 0.2, cost_ns: 20e6 };
//! let filter = Guard { filter_ns: 10.0, rate: 0.01 };
//! assert!((lookups.passed_share(filter.rate) - 0.208).abs() < 1e-12);
//! assert!(lookups.ns_with(filter) < lookups.ns_without() / 4.0);
//! ```

/// The lookups that a filter stands in front of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lookups {
    /// The share that are for present keys.
    pub hit_share: f64,
    /// What one lookup behind the filter takes, present or not.
    pub cost_ns: f64,
}

/// A filter, as far as its cost goes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Guard {
    /// The filter's own time for each lookup.
    pub filter_ns: f64,
    /// Its false-positive rate.
    pub rate: f64,
}

impl Lookups {
    /// The share of all lookups that are for an absent key and get a "maybe" all the same.
    pub fn wasted_share(self, rate: f64) -> f64 {
        (1.0 - self.hit_share) * rate
    }

    /// The share of all lookups that get past the filter.
    pub fn passed_share(self, rate: f64) -> f64 {
        self.hit_share + self.wasted_share(rate)
    }

    /// The mean time of a lookup with no filter.
    pub fn ns_without(self) -> f64 {
        self.cost_ns
    }

    /// The mean time of a lookup that asks `guard` first.
    pub fn ns_with(self, guard: Guard) -> f64 {
        guard.filter_ns + self.passed_share(guard.rate) * self.cost_ns
    }

    /// The part of [`ns_with`](Self::ns_with) that the choice of filter can change: its own time
    /// and the wasted lookups. Lookups of present keys are paid whatever the choice.
    pub fn overhead_ns(self, guard: Guard) -> f64 {
        guard.filter_ns + self.wasted_share(guard.rate) * self.cost_ns
    }
}

impl Guard {
    /// No filter: it takes no time and lets everything through.
    pub const NONE: Self = Self {
        filter_ns: 0.0,
        rate: 1.0,
    };

    /// The hit share above which this filter only adds time to lookups of `cost_ns`.
    /// It is 0 for a filter that never pays.
    pub fn break_even_hit_share(self, cost_ns: f64) -> f64 {
        (1.0 - self.filter_ns / ((1.0 - self.rate) * cost_ns)).max(0.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILTER: Guard = Guard {
        filter_ns: 10.0,
        rate: 0.01,
    };

    #[test]
    fn a_filter_at_one_percent_spares_79_2_of_80_absent_lookups() {
        let lookups = Lookups {
            hit_share: 0.2,
            cost_ns: 20e6,
        };
        assert!((1.0 - lookups.passed_share(FILTER.rate) - 0.792).abs() < 1e-12);
        assert!((lookups.ns_with(FILTER) - 4_160_010.0).abs() < 1e-6);
        assert!((lookups.overhead_ns(FILTER) - 160_010.0).abs() < 1e-6);
        assert_eq!(lookups.ns_with(Guard::NONE), lookups.ns_without());
    }

    #[test]
    fn at_the_break_even_share_the_filter_changes_nothing() {
        let cost_ns = 100.0;
        let hit_share = FILTER.break_even_hit_share(cost_ns);
        let lookups = Lookups { hit_share, cost_ns };
        assert!((lookups.ns_with(FILTER) - lookups.ns_without()).abs() < 1e-9);
    }

    #[test]
    fn a_filter_slower_than_the_lookup_never_pays() {
        assert_eq!(FILTER.break_even_hit_share(5.0), 0.0);
        assert_eq!(FILTER.break_even_hit_share(0.0), 0.0);
    }
}
