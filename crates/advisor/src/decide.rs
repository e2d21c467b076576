//! From timed candidates to one pick. Nothing here knows one variant from another.

use crate::cost::Guard;
use crate::question::{Goal, Question};
use crate::shortlist::{Candidate, RATE_WORTH_HAVING};
use crate::times::Times;
use crate::trial::TrialSize;

/// Times this close are a tie. Repeated trials on an idle machine differ by less, and a width that
/// followed each run's own noise would itself change the answer between runs.
pub const TIE: f64 = 0.07;

/// With no lookup cost to weigh wrong answers by, never being wrong is worth this much a lookup.
pub const WORTH_OF_EXACTNESS_NS: f64 = 10.0;

/// A candidate with its times at the question's size.
#[derive(Clone, Debug)]
pub struct Rated<'a> {
    pub candidate: Candidate<'a>,
    pub times: Times,
    /// The largest size at which it was timed.
    pub trial: TrialSize,
    /// Whether that was the question's size, on the question's keys.
    pub is_measured: bool,
}

impl Rated<'_> {
    pub fn guard(&self, question: &Question) -> Guard {
        let keys_a_lookup = question.total_keys() as f64 / question.total_lookups() as f64;
        Guard {
            filter_ns: self.times.for_each_lookup(keys_a_lookup),
            rate: self.candidate.rate(),
        }
    }
}

/// What the question's goal makes as low as it can.
pub fn score(question: &Question, rated: &Rated) -> f64 {
    match question.goal() {
        Goal::Rate => rated.candidate.rate().max(RATE_WORTH_HAVING),
        Goal::Time | Goal::TimeAndWaste => question.behind().overhead_ns(rated.guard(question)),
    }
}

/// The candidates in contention, and the best score among them.
#[derive(Debug)]
pub struct Standings<'a> {
    question: &'a Question,
    /// Best score first.
    pub field: Vec<Rated<'a>>,
    /// The score of going without a filter, if there is a lookup cost.
    pub unfiltered: Option<f64>,
}

impl<'a> Standings<'a> {
    pub fn new(question: &'a Question, mut field: Vec<Rated<'a>>) -> Self {
        field.sort_by(|a, b| score(question, a).total_cmp(&score(question, b)));
        let unfiltered = question.behind().overhead_ns(Guard::NONE);
        Self {
            question,
            field,
            unfiltered: question.lookup_cost.map(|_| unfiltered),
        }
    }

    /// The lowest score, with or without a filter.
    pub fn best_score(&self) -> Option<f64> {
        let best = score(self.question, self.field.first()?);
        Some(self.unfiltered.map_or(best, |none| none.min(best)))
    }

    /// By what share `rated`, or with `None` no filter, falls short of the best.
    pub fn shortfall(&self, rated: Option<&Rated>) -> f64 {
        let own = match rated {
            None => self.unfiltered.unwrap_or(f64::INFINITY),
            Some(it) if it.candidate.is_exact() && self.question.goal() == Goal::Time => {
                score(self.question, it) - WORTH_OF_EXACTNESS_NS
            }
            Some(it) => score(self.question, it),
        };
        match self.best_score() {
            Some(best) if own > best => own / best - 1.0,
            _ => 0.0,
        }
    }

    /// Whether `rated`, or with `None` no filter, is as good as the best.
    pub fn is_tied(&self, rated: Option<&Rated>) -> bool {
        // Rates come from formulas, which have no noise.
        let width = if self.question.goal() == Goal::Rate {
            0.0
        } else {
            TIE
        };
        self.shortfall(rated) <= width
    }

    /// Whether no filter does as well as the best of some.
    pub fn is_filter_useless(&self) -> bool {
        !self.field.is_empty() && self.is_tied(None)
    }

    /// Of those that tie for the best, one that is never wrong, or else the smallest.
    pub fn pick(&self) -> Option<&Rated<'a>> {
        let tied = self.field.iter().filter(|it| self.is_tied(Some(it)));
        let pick = tied.min_by_key(|it| {
            let Candidate { bytes, variant, .. } = it.candidate;
            (!it.candidate.is_exact(), bytes, variant.name)
        });
        pick.filter(|_| !self.is_filter_useless())
    }

    /// The best size of each variant but the pick's, best first.
    pub fn runners_up(&self) -> impl Iterator<Item = &Rated<'a>> {
        let mut seen = Vec::from_iter(self.pick().map(|it| it.candidate.variant.name));
        self.field.iter().filter(move |rated| {
            let name = rated.candidate.variant.name;
            let is_new = !seen.contains(&name);
            seen.push(name);
            is_new
        })
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use bloomlab_runner::registry::Registry;

    use super::*;

    /// The pick among variants at a rate, given their time for a lookup.
    fn pick(question: &Question, field: &[(&str, f64, f64)]) -> Option<(&'static str, f64)> {
        let registry = Registry::builtin();
        let rated = field.iter().map(|&(name, rate, lookup_ns)| Rated {
            candidate: Candidate::new(question, registry.variant(name).unwrap(), rate).unwrap(),
            times: Times {
                lookup_ns,
                ..Times::default()
            },
            trial: TrialSize { n: 1, filters: 1 },
            is_measured: true,
        });
        let standings = Standings::new(question, rated.collect());
        let pick = &standings.pick()?.candidate;
        Some((pick.variant.name, pick.target))
    }

    fn at_one_percent() -> Question {
        Question {
            rate: Some(0.01),
            ..Question::new(1_000_000)
        }
    }

    #[test]
    fn the_fastest_wins_whichever_it_is() {
        let names = ["classic", "blocked", "counting", "cuckoo"];
        for fastest in names {
            let field = names.map(|name| (name, 0.01, if name == fastest { 5.0 } else { 6.0 }));
            assert_eq!(pick(&at_one_percent(), &field), Some((fastest, 0.01)));
        }
    }

    #[test]
    fn a_tie_goes_to_the_smaller_filter_whichever_way_the_noise_falls() {
        for (classic, counting) in [(10.0, 10.4), (10.4, 10.0)] {
            let field = [("counting", 0.01, counting), ("classic", 0.01, classic)];
            assert_eq!(pick(&at_one_percent(), &field), Some(("classic", 0.01)));
        }
    }

    #[test]
    fn a_hash_set_is_picked_if_the_budget_has_room_and_it_does_as_well() {
        let roomy = Question {
            memory: Some(1 << 30),
            ..at_one_percent()
        };
        let field = |exact_ns| [("blocked", 0.01, 5.0), ("exact", 0.01, exact_ns)];
        assert_eq!(pick(&roomy, &field(12.0)).unwrap().0, "exact");
        assert_eq!(pick(&roomy, &field(30.0)).unwrap().0, "blocked");
    }

    #[test]
    fn a_dearer_lookup_buys_a_lower_rate_and_mostly_hits_buy_no_filter() {
        let field = [
            ("blocked", 0.1, 4.0),
            ("blocked", 0.01, 5.0),
            ("blocked", 0.001, 7.0),
        ];
        let rate = |nanoseconds, hit_share| {
            let question = Question {
                lookup_cost: Some(Duration::from_nanos(nanoseconds)),
                hit_share,
                ..Question::new(1_000_000)
            };
            pick(&question, &field).map(|(_, rate)| rate)
        };
        assert_eq!(rate(10, 0.0), Some(0.1));
        assert_eq!(rate(100, 0.0), Some(0.01));
        assert_eq!(rate(10_000, 0.0), Some(0.001));
        assert_eq!(rate(100, 0.99), None);
        assert_eq!(rate(100, 1.0), None);
    }
}
