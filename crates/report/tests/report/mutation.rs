//! Damaged files give an error or a well-formed chart, and never a panic.

use std::fs;

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::fixture::{RATES, Results, spec};
use crate::svg::Svg;

/// Set BLOOMLAB_MUTATIONS for a longer search.
const ROUNDS: u64 = 150;

#[rustfmt::skip]
const WORDS: [&str; 28] = [
    "", "0", "1", "1e308", "5e-324", "1e-9", "18446744073709551615", "NaN", "inf", "auto", "-",
    "k", "n", "fpr", "variant", "classic", "map", "dots", "lines", "log", "linear", "category",
    "axis", "figure", "timing", "null", "é<\u{1}", "\n",
];

const CHARTS: [&str; 5] = [
    "x = 'k'; y = ['fpr', 'fpr_low']; y_as = 'series'; where = { n = 1000 }; x_range = ['auto', 9]",
    "x = 'variant'; y = 'fpr'; series = 'k'; baseline = 'fpr_high'; reference = 1; y_scale = 'log'",
    "kind = 'frontier'; x = 'fpr'; y = 'k'; bound = true; along = 'k'; y_range = [1, 'auto']",
    "kind = 'map'; x = 'n'; y = 'k'; lowest = 'fpr'; size = [400, 300]; except = { k = 2 }",
    "kind = 'bars'; x = 'n'; y = 'fpr'; x_scale = 'linear'; y_scale = 'linear'; series = []",
];

/// Mostly swaps whole words, which keeps the syntax and so reaches the drawing code.
fn mutate(text: &str, random: &mut Xoshiro256PlusPlus) -> Vec<u8> {
    let in_word = |c: char| c.is_alphanumeric() || "._".contains(c);
    let mut text = text.to_owned();
    for _ in 0..random.random_range(1..=2) {
        let words: Vec<_> = text
            .split(|c| !in_word(c))
            .filter(|it| !it.is_empty())
            .collect();
        let word = (*words.choose(random).unwrap()).to_owned();
        let places: Vec<_> = text.match_indices(&word).map(|(start, _)| start).collect();
        let (start, other) = (
            *places.choose(random).unwrap(),
            WORDS.choose(random).unwrap(),
        );
        if random.random_bool(0.2) {
            text = text.replace(&word, other);
        } else {
            text.replace_range(start..start + word.len(), other);
        }
    }
    let mut bytes = text.into_bytes();
    let place = random.random_range(0..bytes.len());
    match random.random_range(0..20) {
        0 => bytes.truncate(place),
        1 => bytes[place] = random.random(),
        _ => {}
    }
    bytes
}

fn survives_damage_to(file: &str) {
    let rounds = std::env::var("BLOOMLAB_MUTATIONS").map_or(ROUNDS, |it| it.parse().unwrap());
    let sound = Results::new(RATES, "");
    let mut drawn = 0;
    for seed in 0..rounds {
        let random = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
        let results = Results::new(RATES, &spec(CHARTS.choose(random).unwrap()));
        let path = results.run().join(file);
        let damaged = mutate(&fs::read_to_string(&path).unwrap(), random);
        println!("seed {seed}");
        fs::write(path, damaged).unwrap();

        let report = bloomlab_report::report(results.root(), Vec::new()).unwrap();
        assert!(report.runs == 1 || !report.problems.is_empty());
        for entry in fs::read_dir(results.run()).unwrap() {
            let path = entry.unwrap().path();
            if path.extension().is_some_and(|it| it == "svg") {
                let svg = Svg::read(&path);
                let inside =
                    |at: [f64; 2]| (0..2).all(|i| (0.0..svg.size[i] * 10.0).contains(&at[i]));
                assert!(svg.texts.iter().all(|text| inside(text.at)), "{svg:?}");
                drawn += 1;
            }
        }
        let compared = bloomlab_report::compare(&sound.run(), &results.run());
        assert_eq!(compared.is_ok(), report.runs == 1);
    }
    assert!(
        drawn > rounds / 20,
        "only {drawn} mutations reached the drawing code"
    );
}

#[test]
fn damaged_rows() {
    survives_damage_to("results.csv");
}

#[test]
fn damaged_chart_settings() {
    survives_damage_to("spec.toml");
}

#[test]
fn damaged_manifests() {
    survives_damage_to("run.json");
}
