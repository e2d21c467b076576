//! `size` against published figures, and against itself in each direction.

use bloomlab_advisor::overload::Outcome;
use bloomlab_advisor::size::{Known, Sized, Textbook, size};
use bloomlab_runner::registry::Registry;

fn sized(variant: &str, known: Known) -> Sized {
    let mut variants = size(&Registry::builtin(), known)
        .unwrap()
        .variants
        .into_iter();
    variants.find(|it| it.variant == variant).unwrap()
}

fn at_rate(n: u64, fpr: f64) -> Known {
    Known {
        n: Some(n),
        fpr: Some(fpr),
        ..Known::default()
    }
}

#[track_caller]
fn assert_near(value: f64, expected: f64) {
    assert!(
        (value / expected - 1.0).abs() < 1e-3,
        "{value} against {expected}"
    );
}

#[test]
fn the_textbook_sizes_match_the_published_table() {
    for (n, rate, m, k, achieved) in [
        (10_000_000, 0.01, 95_850_584, 7, 0.010039),
        (10_000_000, 0.001, 143_775_876, 10, 0.001),
        (10_000_000, 0.0001, 191_701_168, 13, 0.0001001),
        (100_000, 0.01, 958_506, 7, 0.010039),
        (5_000_000, 0.005, 55_138_768, 8, 0.005017),
        (1_000_000_000, 0.01, 9_585_058_378, 7, 0.010039),
    ] {
        let textbook = Textbook::new(n, rate);
        assert_eq!((textbook.m, textbook.k), (m, k));
        assert_near(textbook.fpr, achieved);
    }
}

#[test]
fn an_overfull_classic_filter_has_the_published_rates() {
    let classic = sized("classic", at_rate(100_000_000, 0.001));
    for (overload, expected) in classic.overloads.iter().zip([0.00437, 0.013, 0.05721]) {
        let Outcome::RateRises { fpr } = overload.outcome else {
            panic!("{overload:?}");
        };
        assert_near(fpr, expected);
    }
}

#[test]
fn a_given_k_and_size_give_the_published_rates() {
    let known = Known {
        n: Some(1_000_000),
        ..Known::default()
    };
    let in_memory = Known {
        memory: Some(1_000_000),
        k: Some(5),
        ..known
    };
    assert_near(sized("classic", in_memory).fpr.unwrap(), 0.02168);
    let by_the_key = Known {
        bits_per_key: Some(9.6),
        k: Some(12),
        ..known
    };
    assert_near(sized("classic", by_the_key).fpr.unwrap(), 0.01741);
}

#[test]
fn the_keys_that_a_memory_holds_fit_it_and_one_more_does_not() {
    let (fpr, memory) = (0.003, 5_000_000);
    let known = Known {
        fpr: Some(fpr),
        memory: Some(memory),
        ..Known::default()
    };
    let registry = Registry::builtin();
    let sizes = size(&registry, known).unwrap();
    assert_eq!(sizes.variants.len(), registry.variants().len());
    for Sized { variant, n, .. } in sizes.variants {
        assert!(sized(variant, at_rate(n, fpr)).bytes <= memory, "{variant}");
        assert!(
            sized(variant, at_rate(n + 1, fpr)).bytes > memory,
            "{variant}"
        );
    }
}

#[test]
fn past_capacity_each_kind_of_filter_does_what_it_does() {
    let doubled = |variant| sized(variant, at_rate(1_000_000, 0.01)).overloads[2].outcome;
    assert_eq!(doubled("cuckoo"), Outcome::Refuses);
    for variant in ["scalable", "fuse", "exact"] {
        let Outcome::Grows { fpr, bytes } = doubled(variant) else {
            panic!("{variant} grows");
        };
        let planned = sized(variant, at_rate(1_000_000, 0.01)).bytes;
        assert!(
            fpr <= 0.01 && bytes as f64 > 1.9 * planned as f64,
            "{variant}"
        );
    }
}

#[test]
fn a_variant_that_cannot_meet_the_size_is_named_with_the_reason() {
    let known = Known {
        n: Some(1_000_000),
        bits_per_key: Some(4.0),
        ..Known::default()
    };
    let left_out = size(&Registry::builtin(), known).unwrap().left_out;
    let cuckoo = left_out.iter().find(|it| it.variant == "cuckoo").unwrap();
    assert!(cuckoo.reason.contains("7.4 a key"), "{}", cuckoo.reason);
}

#[test]
fn no_filter_takes_more_than_the_memory_given() {
    for memory in [10_000, 12_800, 12_801] {
        let known = Known {
            n: Some(5_000),
            memory: Some(memory),
            ..Known::default()
        };
        for sized in size(&Registry::builtin(), known).unwrap().variants {
            assert!(
                sized.bytes <= memory || sized.variant == "exact",
                "{sized:?}"
            );
        }
    }
}
