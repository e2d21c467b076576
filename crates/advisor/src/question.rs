//! What the user wants of a filter.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Result, ensure};
use bloomlab::names::{self, UnknownName};
use bloomlab::{MAX_CAPACITY, Size};
use bloomlab_keys::quantity::Count;
use bloomlab_runner::registry::{AnyHash, Call, Capabilities, Request, Variant};
use serde::Serialize;

use crate::cost::Lookups;
use crate::fit;
use crate::sample::Sample;

/// Something that the filter must be able to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Need {
    Insert,
    Remove,
    Grow,
    Expire,
    Merge,
    Concurrent,
}

impl Need {
    pub const ALL: [Self; 6] = [
        Self::Insert,
        Self::Remove,
        Self::Grow,
        Self::Expire,
        Self::Merge,
        Self::Concurrent,
    ];

    /// Its name among [`Capabilities::names`].
    pub fn name(self) -> &'static str {
        match self {
            Self::Insert => "insert",
            Self::Remove => "remove",
            Self::Grow => "grow",
            Self::Expire => "expire",
            Self::Merge => "merge",
            Self::Concurrent => "concurrent",
        }
    }

    /// Completes "cannot ...".
    pub fn verb(self) -> &'static str {
        match self {
            Self::Concurrent => "be shared between threads",
            need => need.name(),
        }
    }

    pub fn is_met_by(self, capabilities: Capabilities) -> bool {
        capabilities.names().contains(&self.name())
    }
}

impl FromStr for Need {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        names::find("need", name, &Self::ALL, |need| need.name()).copied()
    }
}

impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// What the advice makes as low as it can.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Goal {
    /// The filter's time, at the rate asked for.
    Time,
    /// The filter's time plus the wasted lookups, at whichever rate serves that best.
    TimeAndWaste,
    /// The rate, within the memory.
    Rate,
}

/// A use for a filter.
#[derive(Clone, Debug)]
pub struct Question {
    /// The keys in one filter, or in one window.
    pub n: u64,
    /// The highest false-positive rate that will do.
    pub rate: Option<f64>,
    /// The bytes that all the filters may hold together.
    pub memory: Option<u64>,
    pub needs: BTreeSet<Need>,
    /// Whether every key is known before the first lookup, so that a filter built once will do.
    pub is_static: bool,
    /// How long a key is kept. It implies [`Need::Expire`].
    pub window: Option<Duration>,
    /// How many filters of `n` keys the lookups are spread over.
    pub filters: u64,
    /// The lookups over the filters' life; by default one for each key.
    pub lookups: Option<u64>,
    /// The share of lookups that are for present keys.
    pub hit_share: f64,
    /// What the lookup behind the filter takes.
    pub lookup_cost: Option<Duration>,
    pub call: Call,
    pub hash: AnyHash,
    pub keys: Sample,
}

impl Question {
    /// One filter of `n` random integers, asked one absent key a call. Set a rate, a memory or a
    /// lookup cost on it.
    pub fn new(n: u64) -> Self {
        Self {
            n,
            rate: None,
            memory: None,
            needs: BTreeSet::new(),
            is_static: false,
            window: None,
            filters: 1,
            lookups: None,
            hit_share: 0.0,
            lookup_cost: None,
            call: Call::Single,
            hash: AnyHash::default(),
            keys: Sample::default(),
        }
    }

    pub fn check(&self) -> Result<()> {
        ensure!(
            self.rate.is_some() || self.memory.is_some() || self.lookup_cost.is_some(),
            "give a rate (--fpr 1%), a memory budget (--memory 256MB) or both"
        );
        for (flag, count) in [
            ("--n", Some(self.n)),
            ("--memory", self.memory),
            ("--filters", Some(self.filters)),
            ("--lookups", self.lookups),
        ] {
            ensure!(count != Some(0), "{flag} must be above 0");
        }
        ensure!(
            self.window != Some(Duration::ZERO),
            "--window must be above 0"
        );
        ensure!(
            self.n.saturating_mul(self.filters) <= MAX_CAPACITY,
            "the filters can hold at most {} keys together; lower --n or --filters",
            Count(MAX_CAPACITY)
        );
        Ok(())
    }

    pub fn goal(&self) -> Goal {
        match (self.lookup_cost, self.rate) {
            (Some(_), _) => Goal::TimeAndWaste,
            (None, Some(_)) => Goal::Time,
            (None, None) => Goal::Rate,
        }
    }

    pub fn needs(&self, need: Need) -> bool {
        self.needs.contains(&need) || (need == Need::Expire && self.window.is_some())
    }

    /// The stated needs, and those that they imply.
    pub fn all_needs(&self) -> impl Iterator<Item = Need> {
        Need::ALL.into_iter().filter(|&need| self.needs(need))
    }

    pub fn total_keys(&self) -> u64 {
        self.n * self.filters
    }

    pub fn total_lookups(&self) -> u64 {
        self.lookups.unwrap_or(self.total_keys())
    }

    /// The lookups behind the filter, which are free unless a cost was given.
    pub fn behind(&self) -> Lookups {
        Lookups {
            hit_share: self.hit_share,
            cost_ns: self.lookup_cost.map_or(0.0, |cost| cost.as_nanos() as f64),
        }
    }

    /// One filter of `variant`, for `keys` keys at `rate`.
    pub(crate) fn request(&self, variant: &Variant, keys: u64, rate: f64) -> Request {
        Request {
            hash: self.hash,
            mean_key_bytes: self.keys.mean_bytes(),
            ..fit::request(variant, keys, Size::Rate(rate), self.window)
        }
    }
}
