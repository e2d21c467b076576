//! The answer to a question, with its reasons. It serialises as `bloomlab advise --json`.

use anyhow::Result;
use bloomlab::SimdLevel;
use bloomlab::hash::HashFunction;
use bloomlab_results::machine::Machine;
use bloomlab_runner::registry::{Call, Registry};
use serde::Serialize;

use crate::choice::{Choice, Figure};
use crate::decide::{Rated, Standings};
use crate::outlook::Outlook;
use crate::question::{Goal, Need, Question};
use crate::relax::{Relaxation, relaxations};
use crate::shortlist::{Candidate, LeftOut, Reason, Shortlist, qualifies};
use crate::snippet::snippet;
use crate::survey::{Effort, Survey};

#[derive(Debug, Serialize)]
pub struct Advice {
    pub question: QuestionSummary,
    pub verdict: Verdict,
    /// `None` if nothing fits.
    pub pick: Option<Pick>,
    pub runners_up: Vec<Choice>,
    /// The time that a lookup wastes with no filter, if there is a lookup cost.
    pub unfiltered_ns: Option<Figure<f64>>,
    pub left_out: Vec<LeftOut>,
    /// What the filters that are built once would save, if `--static` would let them contend.
    pub if_static: Vec<StaticSaving>,
    /// What each other hash would add to the pick's time.
    pub hashes: Vec<OtherHash>,
    /// If nothing fits, the changes after any one of which something does.
    pub relax: Vec<Relaxation>,
    pub machine: Machine,
}

/// The question, with its defaults filled in.
#[derive(Debug, Serialize)]
pub struct QuestionSummary {
    pub goal: Goal,
    pub n: u64,
    pub fpr: Option<f64>,
    pub memory: Option<u64>,
    pub needs: Vec<Need>,
    pub filters: u64,
    pub lookups: u64,
    pub hit_share: f64,
    pub lookup_cost_ns: Option<f64>,
    pub call: Call,
    pub keys: String,
    /// How many keys were read from the file.
    pub file_keys: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Filter,
    HashSet,
    NoFilter,
    NothingFits,
}

#[derive(Debug, Serialize)]
pub struct Pick {
    #[serde(flatten)]
    pub choice: Choice,
    /// `None` for no filter.
    #[serde(flatten)]
    pub outlook: Option<Outlook>,
    pub snippet: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct StaticSaving {
    pub variant: &'static str,
    pub fpr: Figure<f64>,
    pub bytes: Figure<u64>,
    /// Negative if it would be the larger.
    pub saved_bytes: Figure<i64>,
    pub peak_build_bytes: Figure<u64>,
}

#[derive(Debug, Serialize)]
pub struct OtherHash {
    pub hash: &'static str,
    /// Whether a filter that uses it can be saved.
    pub is_portable: bool,
    /// For each lookup; negative if it is the faster.
    pub extra_ns: Figure<f64>,
}

/// Sizes the variants of `registry` that qualify, measures them, and picks one.
pub fn advise(registry: &Registry, question: &Question, effort: &Effort) -> Result<Advice> {
    question.check()?;
    let Shortlist {
        candidates,
        mut left_out,
    } = Shortlist::new(registry, question);
    let fits_on_paper = !candidates.is_empty();
    let mut survey = Survey::new(question, effort, candidates);
    survey.run();
    let standings = Standings::new(question, survey.rated());
    left_out.extend(survey.failures());

    let picked = standings.pick();
    let verdict = match picked {
        Some(pick) if pick.candidate.is_exact() => Verdict::HashSet,
        Some(_) => Verdict::Filter,
        None if standings.is_filter_useless() => Verdict::NoFilter,
        None => Verdict::NothingFits,
    };
    let choice = |rated: &Rated| Choice::new(question, rated, standings.is_tied(Some(rated)));
    let pick = picked.map(|rated| Pick {
        choice: choice(rated),
        outlook: Some(Outlook::new(question, &rated.candidate)),
        snippet: snippet(question, &rated.candidate),
    });
    let no_filter = (verdict == Verdict::NoFilter).then(|| Pick {
        choice: Choice::no_filter(question),
        outlook: None,
        snippet: None,
    });
    Ok(Advice {
        question: QuestionSummary::new(question),
        verdict,
        pick: pick.or(no_filter),
        runners_up: standings.runners_up().map(choice).collect(),
        unfiltered_ns: standings.unfiltered.map(Figure::modelled),
        left_out,
        if_static: picked.map_or_else(Vec::new, |it| if_static(registry, question, it)),
        hashes: picked.map_or_else(Vec::new, |it| other_hashes(registry, &survey, question, it)),
        relax: match fits_on_paper {
            true => Vec::new(),
            false => relaxations(registry, question),
        },
        machine: Machine::detect(SimdLevel::best()),
    })
}

impl QuestionSummary {
    fn new(question: &Question) -> Self {
        Self {
            goal: question.goal(),
            n: question.n,
            fpr: question.rate,
            memory: question.memory,
            needs: question.all_needs().collect(),
            filters: question.filters,
            lookups: question.total_lookups(),
            hit_share: question.hit_share,
            lookup_cost_ns: question.lookup_cost.map(|_| question.behind().cost_ns),
            call: question.call,
            keys: question.keys.name().to_owned(),
            file_keys: question.keys.file_keys(),
        }
    }
}

fn if_static(registry: &Registry, question: &Question, pick: &Rated) -> Vec<StaticSaving> {
    let pick = &pick.candidate;
    // A hash set is sized for no rate, so only the user's can stand in.
    let rate = if pick.is_exact() {
        question.rate
    } else {
        Some(pick.target)
    };
    let variants = registry.variants().iter();
    // These variants meet every need, and only the lack of `--static` keeps them out.
    let built_once = variants.filter(|it| qualifies(question, it) == Err(Reason::BuiltOnce));
    let savings = built_once.filter_map(|variant| {
        let other = Candidate::new(question, variant, rate?).ok()?;
        Some(StaticSaving {
            variant: variant.name,
            fpr: Figure::modelled(other.rate()),
            bytes: Figure::modelled(other.bytes),
            saved_bytes: Figure::modelled(pick.bytes as i64 - other.bytes as i64),
            peak_build_bytes: Figure::modelled(other.peak_build_bytes()),
        })
    });
    savings.collect()
}

/// Hashing takes the same time at any size, so the pick is tried with each hash in a small table.
fn other_hashes(
    registry: &Registry,
    survey: &Survey,
    question: &Question,
    pick: &Rated,
) -> Vec<OtherHash> {
    let others = registry.hashes().iter().filter(|&&it| it != question.hash);
    let hashes = std::iter::once(&question.hash).chain(others);
    let candidates = Vec::from_iter(hashes.map(|&hash| {
        let mut candidate = pick.candidate.clone();
        candidate.request.hash = hash;
        candidate
    }));
    let times = survey.compare_small(&candidates);
    let filter_ns = |times| {
        Rated {
            times,
            ..pick.clone()
        }
        .guard(question)
        .filter_ns
    };
    let compared = candidates.iter().zip(&times).skip(1);
    let compared = compared.filter_map(|(candidate, &own)| {
        let hash = candidate.request.hash;
        Some(OtherHash {
            hash: hash.name(),
            is_portable: hash.is_portable(),
            extra_ns: Figure::modelled(filter_ns(own?) - filter_ns(times[0]?)),
        })
    });
    compared.collect()
}
