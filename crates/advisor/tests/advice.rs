//! Advice from real trials. Every assertion holds whatever the timings are.

use std::time::{Duration, Instant};

use bloomlab::{Error, Plan};
use bloomlab_advisor::advice::Verdict;
use bloomlab_advisor::choice::Basis;
use bloomlab_advisor::overload::Outcome;
use bloomlab_advisor::relax::Change;
use bloomlab_advisor::shortlist::{Reason, Shortlist};
use bloomlab_advisor::{Advice, Effort, Need, Question, advise};
use bloomlab_runner::registry::{Call, Factory, Keys, Registry, Request, Subject, Variant};

/// One small trial of each candidate, and no more.
fn hurried() -> Effort {
    Effort {
        deadline: Some(Instant::now()),
        ..Effort::quick()
    }
}

fn ask(question: &Question) -> Advice {
    advise(&Registry::builtin(), question, &hurried()).unwrap()
}

fn at_rate(n: u64, rate: f64) -> Question {
    Question {
        rate: Some(rate),
        ..Question::new(n)
    }
}

fn picked(advice: &Advice) -> &'static str {
    advice.pick.as_ref().unwrap().choice.variant
}

fn reason(advice: &Advice, variant: &str) -> String {
    let left_out = advice.left_out.iter().find(|it| it.variant == variant);
    left_out.expect(variant).reason.to_string()
}

#[test]
fn no_shortlist_breaks_a_need_a_rate_or_a_budget() {
    let registry = Registry::builtin();
    let mut candidates = 0;
    for mask in 0..1u32 << Need::ALL.len() {
        let needs = Need::ALL.into_iter().enumerate();
        let needs = needs.filter(|(bit, _)| mask >> bit & 1 == 1);
        let question = Question {
            needs: needs.map(|(_, need)| need).collect(),
            memory: Some([30_000, 70_001, 1 << 20][mask as usize % 3]),
            lookup_cost: (mask % 5 < 2).then_some(Duration::from_millis(1)),
            is_static: mask % 4 == 0,
            filters: 3,
            ..at_rate(5_000, 0.004)
        };
        let list = Shortlist::new(&registry, &question);
        for candidate in &list.candidates {
            let can = candidate.variant.capabilities;
            assert!(
                question
                    .needs
                    .iter()
                    .all(|it| can.names().contains(&it.name()))
            );
            assert_eq!(can.expire, question.needs(Need::Expire));
            assert!(question.is_static || !can.built_once);
            assert!(Some(3 * candidate.plan.bytes) <= question.memory);
            assert!(candidate.plan.rate(5_000) <= question.rate);
            candidates += 1;
        }
        for variant in registry.variants() {
            let is_in = list
                .candidates
                .iter()
                .any(|it| it.variant.name == variant.name);
            let reasons = list.left_out.iter().filter(|it| it.variant == variant.name);
            assert_eq!(reasons.count(), usize::from(!is_in), "{variant:?}");
        }
    }
    assert!(candidates > 50, "{candidates}");
}

#[test]
fn removal_in_little_memory_leaves_only_cuckoo_and_says_why() {
    let advice = ask(&Question {
        needs: [Need::Remove].into(),
        memory: Some(256_000_000),
        ..at_rate(100_000_000, 0.001)
    });
    assert_eq!(picked(&advice), "cuckoo");
    assert_eq!(reason(&advice, "blocked"), "cannot remove");
    assert!(reason(&advice, "counting").starts_with("needs 719 MB; 256 MB gives 8.6"));
    let outlook = advice.pick.unwrap().outlook.unwrap();
    assert_eq!(outlook.if_n_doubles.value.outcome, Outcome::Refuses);
}

#[test]
fn each_relaxation_makes_something_fit() {
    let question = Question {
        memory: Some(100_000_000),
        needs: [Need::Merge].into(),
        ..at_rate(100_000_000, 0.001)
    };
    let advice = ask(&question);
    assert_eq!(advice.verdict, Verdict::NothingFits);
    assert!(advice.pick.is_none());
    let changes = Vec::from_iter(advice.relax.iter().map(|it| it.change));
    let expected = [
        Change::Memory(180_000_000),
        Change::Fpr(0.0216),
        Change::N(55_600_000),
    ];
    assert_eq!(changes, expected);
    for change in changes {
        let registry = Registry::builtin();
        let list = Shortlist::new(&registry, &change.applied_to(&question));
        assert!(!list.candidates.is_empty(), "{change:?}");
    }
}

#[test]
fn needs_that_no_variant_has_together_are_named() {
    let advice = ask(&Question {
        needs: [Need::Remove].into(),
        window: Some(Duration::from_hours(1)),
        ..at_rate(1_000_000, 0.01)
    });
    let changes = Vec::from_iter(advice.relax.iter().map(|it| it.change));
    assert_eq!(changes, [Need::Remove, Need::Expire].map(Change::Without));
}

#[test]
fn a_filter_that_is_built_once_is_picked_only_if_the_set_is_static() {
    let question = Question {
        memory: Some(1_000_000),
        ..Question::new(1_000_000)
    };
    let advice = ask(&question);
    assert_eq!(picked(&advice), "classic");
    let ribbon = advice.if_static.iter().find(|it| it.variant == "ribbon");
    assert!(ribbon.unwrap().saved_bytes.value > 150_000);

    let is_static = true;
    let advice = ask(&Question {
        is_static,
        ..question
    });
    assert_eq!(picked(&advice), "ribbon");
    assert!(advice.if_static.is_empty());
}

#[test]
fn a_budget_with_room_for_the_keys_buys_a_hash_set() {
    let advice = ask(&Question {
        memory: Some(1 << 20),
        ..Question::new(1_000)
    });
    assert_eq!(
        (advice.verdict, picked(&advice)),
        (Verdict::HashSet, "exact")
    );
}

#[test]
fn with_no_budget_only_filters_smaller_than_a_hash_set_compete() {
    let registry = Registry::builtin();
    let variants = |question: &Question| {
        let list = Shortlist::new(&registry, question).candidates;
        Vec::from_iter(list.iter().map(|it| (it.variant.name, it.bytes)))
    };
    let dear = variants(&Question {
        lookup_cost: Some(Duration::from_millis(20)),
        ..Question::new(100_000_000)
    });
    assert!(dear.len() > 5);
    // 2^27 slots of 9 bytes.
    assert!(dear.iter().all(|&(_, bytes)| bytes < 9 << 27), "{dear:?}");

    let tiny = variants(&at_rate(1_000, 0.01));
    assert!(tiny.iter().any(|&(name, _)| name == "exact"));
    let only_choice = variants(&Question {
        needs: [Need::Remove, Need::Grow].into(),
        ..at_rate(100_000_000, 0.01)
    });
    assert_eq!(only_choice, [("exact", (9 << 27) + 16)]);
}

#[test]
fn lookups_that_all_hit_need_no_filter() {
    let advice = ask(&Question {
        lookup_cost: Some(Duration::from_millis(20)),
        hit_share: 1.0,
        ..at_rate(100_000, 0.01)
    });
    assert_eq!(
        (advice.verdict, picked(&advice)),
        (Verdict::NoFilter, "none")
    );
}

#[test]
fn a_dear_lookup_spends_the_whole_budget_on_the_rate() {
    let advice = ask(&Question {
        lookup_cost: Some(Duration::from_secs(10)),
        memory: Some(200_000),
        ..at_rate(100_000, 0.01)
    });
    let pick = advice.pick.unwrap().choice;
    assert!(
        pick.fpr.value < 0.0005 && pick.bytes.value > 190_000,
        "{pick:?}"
    );
}

#[test]
fn wrong_answers_follow_from_the_rate() {
    let advice = ask(&Question {
        needs: [Need::Merge].into(),
        memory: Some(1_200_000),
        lookups: Some(5_000_000),
        hit_share: 0.2,
        ..at_rate(1_000_000, 0.01)
    });
    assert_eq!(picked(&advice), "classic");
    let outlook = advice.pick.unwrap().outlook.unwrap();
    assert!((outlook.wrong_maybes.value - 40_000.0).abs() < 1.0);
    // The integral of (1 - e^(-7x / 9.593))^7 over x from 0 to 1 is 0.001658.
    assert!((outlook.lost_in_dedup.unwrap().value - 1658.0).abs() < 5.0);
}

#[test]
fn only_a_trial_at_full_size_counts_as_measured() {
    let timed = |n, filters, memory| {
        let question = Question {
            needs: [Need::Grow].into(),
            filters,
            ..at_rate(n, 0.01)
        };
        let effort = Effort {
            memory,
            ..Effort::thorough()
        };
        let advice = advise(&Registry::builtin(), &question, &effort).unwrap();
        let pick = advice.pick.unwrap().choice;
        let trial = pick.timed_at.unwrap();
        assert!(pick.bytes.value / (n * filters / (trial.n * trial.filters)) <= memory);
        (pick.lookup_ns.basis, trial.n, trial.filters)
    };
    assert_eq!(timed(300_000, 1, 1 << 20), (Basis::Measured, 300_000, 1));
    assert_eq!(timed(1_000, 200, 1 << 20), (Basis::Measured, 1_000, 200));
    assert_eq!(timed(1_000, 2_000, 1 << 20), (Basis::Modelled, 1_000, 250));
    assert_eq!(
        timed(10_000_000_000, 1, 1 << 20),
        (Basis::Modelled, 305_175, 1)
    );
}

/// Answers every lookup alike, at once and in no memory.
#[derive(Clone, Copy)]
struct Constant(bool);

impl Factory for Constant {
    fn plan(&self, _: &Request) -> Result<Plan, Error> {
        Ok(Plan::new(8, None, 1))
    }

    fn build(&self, _: &Request) -> Result<Box<dyn Subject>, Error> {
        Ok(Box::new(*self))
    }
}

impl Subject for Constant {
    fn insert(&mut self, keys: Keys, _: Call) -> usize {
        keys.len()
    }

    fn contains(&self, _: Keys, _: Call, answers: &mut [bool]) {
        answers.fill(self.0);
    }

    fn bytes(&self) -> u64 {
        1
    }
}

#[test]
fn an_outside_variant_is_tried_and_dropped_if_its_answers_are_wrong() {
    let registry = Registry::builtin()
        .with_variant(Variant::new("always", "", Constant(true)))
        .with_variant(Variant::new("never", "", Constant(false)));
    let question = Question {
        memory: Some(1_000),
        ..at_rate(10_000, 0.01)
    };
    let advice = advise(&registry, &question, &hurried()).unwrap();
    assert!(advice.pick.is_none());
    assert_eq!(reason(&advice, "never"), "wrong answer: false negatives");
    assert_eq!(
        reason(&advice, "always"),
        "measured 100% on these keys when sized for 1%"
    );
    let is_too_large = |reason: &Reason| matches!(reason, Reason::TooLarge { .. });
    assert!(advice.left_out.iter().any(|it| is_too_large(&it.reason)));
}

#[test]
fn a_filter_that_is_built_once_is_not_suggested_where_it_cannot_serve() {
    let plain = Question {
        rate: Some(0.01),
        ..Question::new(20_000)
    };
    let needing = |need| Question {
        needs: [need].into(),
        ..plain.clone()
    };
    let windowed = Question {
        window: Some(Duration::from_secs(3600)),
        ..plain.clone()
    };
    let suggestions = |question: Question| {
        let advice = advise(&Registry::builtin(), &question, &Effort::quick()).unwrap();
        assert!(advice.pick.is_some());
        advice.if_static.len()
    };
    assert!(suggestions(plain.clone()) > 0);
    for question in [needing(Need::Insert), needing(Need::Remove), windowed] {
        assert_eq!(suggestions(question), 0);
    }
}
