use bloomlab::Size;
use bloomlab::hash::HashFunction;
use bloomlab_keys::{KeyShape, KeySource};
use bloomlab_runner::accuracy::{self, Effort, Verdict};
use bloomlab_runner::registry::{Registry, Request};
use bloomlab_runner::trial::Trial;

use crate::support::{Lab, Wrapped, numbers, texts};

#[test]
fn a_sound_sweep_of_a_thousand_cells_raises_no_alarm() {
    let seeds: Vec<_> = (1..=50).collect();
    let rows = Lab::new().rows(&format!(
        "measure = 'fpr'
         max_probes = '100k'
         [sweep]
         variant = ['classic', 'blocked', 'split-block', 'cuckoo', 'counting']
         n = [50, 1000]
         fpr = ['5%', '3%']
         seed = {seeds:?}"
    ));
    let verdicts = texts(&rows, "verdict");
    assert_eq!(verdicts.len(), 1000);
    assert!(!verdicts.contains(&"disagrees"));
    assert!(verdicts.iter().filter(|it| **it == "agrees").count() > 600);

    let [low, model, high] = ["fpr_low", "fpr_model", "fpr_high"].map(|it| numbers(&rows, it));
    let covered = (0..1000).filter(|&row| (low[row]..high[row]).contains(&model[row]));
    assert!(
        (920..=990).contains(&covered.clone().count()),
        "{}",
        covered.count()
    );
}

/// One multiply, which leaves the low bits of keys in steps of 2^16 at zero.
#[derive(Clone, Copy, Default)]
struct Weak;

impl HashFunction for Weak {
    fn name(&self) -> &'static str {
        "weak"
    }

    fn hash(&self, bytes: &[u8], seed: u64) -> u64 {
        let word = bytes
            .iter()
            .rev()
            .fold(0, |word, &it| word << 8 | u64::from(it));
        word.wrapping_add(seed).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }
}

#[test]
fn a_weak_hash_is_caught() {
    let rows = Lab::with(Registry::builtin().with_hash::<Weak>()).rows(
        "measure = 'fpr'
         max_probes = '3M'
         [sweep]
         variant = 'split-block'
         hash = ['weak', 'xxh3']
         keys = 'sequential-strided'
         n = '10k'",
    );
    assert_eq!(texts(&rows, "verdict"), ["disagrees", "agrees"]);
}

#[test]
fn a_filter_ten_percent_off_its_formula_is_caught_among_a_thousand_cells() {
    let effort = Effort {
        sweep_size: 1000,
        ..Effort::default()
    };
    for (excess, n) in [(1.1, 200), (1.1, 5000), (0.9, 5000), (1.1, 200_000)] {
        let lab = Wrapped::over_its_formula(Some(excess)).lab();
        let variant = lab.registry.variant("wrapped").unwrap();
        for seed in 0..if n < 10_000 { 5 } else { 1 } {
            let request = Request {
                seed,
                ..Request::new(n, Size::Rate(0.02))
            };
            let trial = Trial::new(variant, request, KeySource::Generated(KeyShape::Random));
            let measured = accuracy::measure(&trial, effort).unwrap();
            assert_eq!(measured.verdict, Verdict::Disagrees, "{measured:?}");
            let rate = measured.rate().unwrap();
            assert!(measured.high <= 1.02 * rate, "a suspect is probed to 2%");
        }
    }
}

#[test]
fn a_variant_without_a_formula_is_measured_to_five_percent_and_not_judged() {
    let lab = Wrapped::over_its_formula(None).lab();
    let rows = lab.rows("measure = 'fpr'\n[sweep]\nvariant = 'wrapped'\nn = 1000\nfpr = '0.1%'");
    assert_eq!(texts(&rows, "verdict"), ["no model"]);
    assert_eq!(texts(&rows, "fpr_model"), [""]);
    assert!(numbers(&rows, "fpr_high")[0] <= 1.05 * numbers(&rows, "fpr")[0]);
}
