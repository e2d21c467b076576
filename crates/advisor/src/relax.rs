//! When nothing fits: each single change to the question after which something does.

use bloomlab_keys::quantity::{round_down, round_up};
use bloomlab_runner::registry::{Registry, Variant};
use serde::Serialize;

use crate::fit::{self, LOOSEST_RATE};
use crate::question::{Need, Question};
use crate::shortlist::{self, Candidate, Shortlist};

/// One change, and the variant that then fits.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Relaxation {
    #[serde(flatten)]
    pub change: Change,
    pub variant: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(tag = "relax", content = "to", rename_all = "snake_case")]
pub enum Change {
    Memory(u64),
    Fpr(f64),
    N(u64),
    Static,
    /// Do without this need.
    Without(Need),
}

pub fn relaxations(registry: &Registry, question: &Question) -> Vec<Relaxation> {
    let variants = registry.variants().iter();
    let able: Vec<_> = variants
        .filter(|variant| shortlist::qualifies(question, variant).is_ok())
        .collect();
    let rate = question.rate.unwrap_or(LOOSEST_RATE);
    let bytes = |question: &Question, variant: &Variant| {
        let candidate = Candidate::new(question, variant, rate);
        candidate.ok().map(|candidate| candidate.bytes)
    };
    let mildest = |change: &dyn Fn(&Variant) -> Option<Change>| {
        let changes = able.iter().filter_map(|variant| {
            let change = change(variant)?;
            let variant = variant.name;
            Some(Relaxation { change, variant })
        });
        changes.min_by(|a, b| a.change.severity().total_cmp(&b.change.severity()))
    };

    let memory = mildest(&|it| bytes(question, it).map(|it| Change::Memory(round_up(it, 3))));
    let fpr = mildest(&|it| shortlist::lowest_rate(question, it, 0.0).map(Change::Fpr));
    let n = mildest(&|variant| {
        let budget = question.memory?;
        let bytes = |n| bytes(&Change::N(n).applied_to(question), variant);
        let fits = |n| n < question.n && bytes(n).is_some_and(|bytes| bytes <= budget);
        fit::most_keys(fits).map(|it| Change::N(round_down(it, 3)))
    });

    let smallest_after = |change: Change| {
        let list = Shortlist::new(registry, &change.applied_to(question));
        let smallest = list.candidates.iter().min_by_key(|it| it.bytes)?;
        let variant = smallest.variant.name;
        Some(Relaxation { change, variant })
    };
    let abilities =
        std::iter::once(Change::Static).chain(question.all_needs().map(Change::Without));
    let sizes = [memory, fpr, n].into_iter().flatten();
    sizes.chain(abilities.filter_map(smallest_after)).collect()
}

impl Change {
    pub fn applied_to(self, question: &Question) -> Question {
        let mut question = question.clone();
        match self {
            Self::Memory(bytes) => question.memory = Some(bytes),
            Self::Fpr(rate) => question.rate = Some(rate),
            Self::N(n) => question.n = n,
            Self::Static => question.is_static = true,
            Self::Without(need) => {
                question.needs.remove(&need);
                question.window = question.window.filter(|_| need != Need::Expire);
            }
        }
        question
    }

    /// Orders changes of one kind, mildest first.
    fn severity(self) -> f64 {
        match self {
            Self::Memory(bytes) => bytes as f64,
            Self::Fpr(rate) => rate,
            Self::N(n) => -(n as f64),
            Self::Static | Self::Without(_) => 0.0,
        }
    }
}
