//! Which variants qualify, and at which sizes: by formula, before anything is measured.

use std::fmt;

use bloomlab::{Error, Plan};
use bloomlab_keys::quantity::{ByteSize, Rate, round_up};
use bloomlab_runner::registry::{Registry, Request, Variant};
use serde::{Serialize, Serializer};

use crate::fit::{self, LOOSEST_RATE};
use crate::question::{Goal, Need, Question};

/// A budget is not spent on rates below this: one wrong answer in a billion is few enough.
pub const RATE_WORTH_HAVING: f64 = 1e-9;

/// With a lookup cost, the rates tried are the powers of ten whose wasted lookups come to this
/// many nanoseconds a lookup. A tenth of the rate costs a filter from a fraction of a nanosecond
/// to some tens, so the best rate lies among them.
const WASTE_WORTH_TRYING: std::ops::Range<f64> = 0.03..30.0;

/// The rates tried with a lookup cost. Far below the last, a 64-bit hash has collisions of its own.
const POWERS_OF_TEN: [f64; 12] = [
    1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8, 1e-9, 1e-10, 1e-11, 1e-12,
];

/// Memory that nobody budgets for.
const NEGLIGIBLE_BYTES: u64 = 64_000;

/// A variant at one size that meets the question on paper.
#[derive(Clone, Debug)]
pub struct Candidate<'a> {
    pub variant: &'a Variant,
    /// The rate that it is sized for.
    pub target: f64,
    /// One of the filters.
    pub request: Request,
    pub plan: Plan,
    /// The memory of all the filters.
    pub bytes: u64,
}

impl<'a> Candidate<'a> {
    pub fn new(question: &Question, variant: &'a Variant, target: f64) -> Result<Self, Error> {
        let request = question.request(variant, question.n, target);
        let plan = variant.plan(&request)?;
        Ok(Self {
            variant,
            target,
            bytes: plan.bytes.saturating_mul(question.filters),
            request,
            plan,
        })
    }

    pub fn is_exact(&self) -> bool {
        self.variant.capabilities.exact
    }

    /// The rate with n keys in. A filter that grows starts below the rate that it promises, which
    /// is the one that counts.
    pub fn rate(&self) -> f64 {
        if self.variant.capabilities.grow && !self.is_exact() {
            return self.target;
        }
        self.rate_with(self.request.capacity)
    }

    /// A variant with no formula is taken at its word until a trial says otherwise.
    pub fn rate_with(&self, keys: u64) -> f64 {
        self.plan.rate(keys).unwrap_or(self.target)
    }

    /// The filters are built one after another.
    pub fn peak_build_bytes(&self) -> u64 {
        (self.bytes).saturating_add(self.plan.peak_build_bytes.saturating_sub(self.plan.bytes))
    }
}

/// Why a variant is not among the choices. It displays as one line.
#[derive(Clone, Debug, PartialEq)]
pub enum Reason {
    /// It is another system's format.
    Foreign,
    Cannot(Vec<Need>),
    Forgets,
    BuiltOnce,
    /// It needs `bytes` for `rate`, and gives `rate_in_budget` at best within `budget`.
    TooLarge {
        bytes: u64,
        rate: Option<f64>,
        budget: u64,
        rate_in_budget: Option<f64>,
    },
    /// It is at least as large as a hash set, and there is no budget to say that this is fine.
    Unbudgeted {
        bytes: u64,
    },
    /// Its plan or its trial failed.
    Failed(String),
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let size = |bytes| ByteSize(round_up(bytes, 3));
        match *self {
            Self::Foreign => f.write_str("another system's format; take it to exchange files"),
            Self::Cannot(ref needs) => {
                let verbs: Vec<_> = needs.iter().map(|need| need.verb()).collect();
                write!(f, "cannot {}", verbs.join(" or "))
            }
            Self::Forgets => f.write_str("forgets old keys; --need expire asks for that"),
            Self::BuiltOnce => f.write_str("built once; --static allows that"),
            Self::TooLarge {
                bytes,
                rate,
                budget,
                rate_in_budget,
            } => {
                write!(f, "needs {}", size(bytes))?;
                if let Some(rate) = rate {
                    write!(f, " for {}", Rate(rate))?;
                }
                rate_in_budget.map_or(Ok(()), |rate| {
                    write!(f, "; {} gives {}", ByteSize(budget), Rate(rate))
                })
            }
            Self::Unbudgeted { bytes } => {
                write!(f, "needs {}; give --memory to allow that", size(bytes))
            }
            Self::Failed(ref why) => f.write_str(why),
        }
    }
}

impl Serialize for Reason {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct LeftOut {
    pub variant: &'static str,
    pub reason: Reason,
}

/// Every variant of a registry, as candidates or with the reason why not.
#[derive(Debug, Default)]
pub struct Shortlist<'a> {
    pub candidates: Vec<Candidate<'a>>,
    pub left_out: Vec<LeftOut>,
}

impl<'a> Shortlist<'a> {
    pub fn new(registry: &'a Registry, question: &Question) -> Self {
        let mut list = Self::default();
        for variant in registry.variants() {
            match qualifies(question, variant).and_then(|()| sizes(question, variant)) {
                Ok(sizes) => list.candidates.extend(sizes),
                Err(reason) => list.left_out.push(LeftOut {
                    variant: variant.name,
                    reason,
                }),
            }
        }
        if question.memory.is_none() {
            list.keep_to_usual_sizes(registry, question);
        }
        list
    }

    /// With no budget, nothing says that there is room for a hash set, nor for a filter that is
    /// larger than one, however fast.
    fn keep_to_usual_sizes(&mut self, registry: &Registry, question: &Question) {
        let exact = registry
            .variants()
            .iter()
            .filter(|it| it.capabilities.exact);
        let sets = exact.filter_map(|it| Candidate::new(question, it, LOOSEST_RATE).ok());
        let set_bytes = sets.map(|it| it.bytes).min().unwrap_or(u64::MAX);
        self.drop_unless_alone(|it| !it.is_exact() && it.bytes > set_bytes);
        self.drop_unless_alone(|it| it.is_exact() && it.bytes > NEGLIGIBLE_BYTES);
    }

    fn drop_unless_alone(&mut self, is_too_large: impl Fn(&Candidate) -> bool) {
        if self.candidates.iter().all(&is_too_large) {
            return;
        }
        let variants = self
            .candidates
            .chunk_by(|a, b| a.variant.name == b.variant.name);
        let dropped = variants.filter(|sizes| sizes.iter().all(&is_too_large));
        self.left_out.extend(dropped.map(|sizes| LeftOut {
            variant: sizes[0].variant.name,
            reason: Reason::Unbudgeted {
                bytes: sizes[0].bytes,
            },
        }));
        self.candidates.retain(|it| !is_too_large(it));
    }
}

/// Whether `variant` can do what is needed, whatever its size.
pub fn qualifies(question: &Question, variant: &Variant) -> Result<(), Reason> {
    let can = variant.capabilities;
    let unmet = Vec::from_iter(question.all_needs().filter(|need| !need.is_met_by(can)));
    if can.own_hash.is_some() {
        Err(Reason::Foreign)
    } else if !unmet.is_empty() {
        Err(Reason::Cannot(unmet))
    } else if can.expire && !question.needs(Need::Expire) {
        Err(Reason::Forgets)
    } else if can.built_once && !question.is_static {
        Err(Reason::BuiltOnce)
    } else {
        Ok(())
    }
}

/// The lowest rate, down to `floor`, that `variant` reaches within the budget.
pub fn lowest_rate(question: &Question, variant: &Variant, floor: f64) -> Option<f64> {
    let budget = question.memory.unwrap_or(u64::MAX);
    let fits = |rate| Candidate::new(question, variant, rate).is_ok_and(|it| it.bytes <= budget);
    fit::lowest_rate(floor, fits)
}

/// The sizes of `variant` that are worth measuring, loosest first.
fn sizes<'a>(question: &Question, variant: &'a Variant) -> Result<Vec<Candidate<'a>>, Reason> {
    let loosest = question.rate.unwrap_or(LOOSEST_RATE);
    let smallest = Candidate::new(question, variant, loosest);
    let smallest = smallest.map_err(|error| Reason::Failed(error.to_string()))?;
    let budget = question.memory.unwrap_or(u64::MAX);
    let tightest = |floor| lowest_rate(question, variant, floor);
    if smallest.bytes > budget {
        return Err(Reason::TooLarge {
            bytes: smallest.bytes,
            rate: (question.rate.is_none() && !smallest.is_exact()).then_some(loosest),
            budget,
            rate_in_budget: tightest(RATE_WORTH_HAVING),
        });
    }

    let rates = match question.goal() {
        _ if smallest.is_exact() => Vec::new(),
        Goal::Time => Vec::new(),
        Goal::Rate => Vec::from_iter(tightest(RATE_WORTH_HAVING)),
        Goal::TimeAndWaste => {
            let tightest = tightest(0.0).unwrap_or(loosest);
            let rates = rates_to_try(question);
            rates.map(|rate| rate.max(tightest).min(loosest)).collect()
        }
    };
    let mut sizes: Vec<_> = (rates.into_iter())
        .filter_map(|rate| Candidate::new(question, variant, rate).ok())
        .filter(|candidate| candidate.bytes <= budget)
        .collect();
    sizes.dedup_by_key(|candidate| candidate.bytes);
    if sizes.is_empty() {
        sizes.push(smallest);
    }
    Ok(sizes)
}

fn rates_to_try(question: &Question) -> impl Iterator<Item = f64> {
    let behind = question.behind();
    let waste = |rate: f64| behind.wasted_share(rate) * behind.cost_ns;
    let too_loose = POWERS_OF_TEN.partition_point(|&rate| waste(rate) >= WASTE_WORTH_TRYING.end);
    let worth = POWERS_OF_TEN.partition_point(|&rate| waste(rate) >= WASTE_WORTH_TRYING.start);
    let first = too_loose.min(POWERS_OF_TEN.len() - 1);
    POWERS_OF_TEN[first..worth.max(first + 1)].iter().copied()
}
