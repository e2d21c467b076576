use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use bloomlab_results::table::CsvTable;

use crate::support::{Lab, Wrapped, ints, numbers, texts};

#[test]
fn the_rate_is_over_absent_keys_only() {
    // The counters below 4,000 are members, and every hundredth counter after them is a hit.
    let every_hundredth = Wrapped::tampering(|keys, _, answers| {
        for (answer, key) in answers.iter_mut().zip(ints(keys)) {
            *answer = *key < 4000 || key % 100 == 0;
        }
    });
    let rows = every_hundredth.lab().rows(
        "measure = 'fpr'
         max_probes = 3200
         [sweep]
         variant = 'wrapped'
         keys = 'sequential'
         n = 4000",
    );
    assert_eq!(numbers(&rows, "probes"), [3200.0]);
    assert_eq!(numbers(&rows, "fpr"), [0.01]);
}

#[test]
fn no_false_positive_seen_is_an_upper_bound_and_the_filled_bits_still_give_a_rate() {
    let rows = Lab::new().rows(
        "measure = 'fpr'
         max_probes = '100k'
         [sweep]
         variant = 'classic'
         n = '5k'
         fpr = 1e-9",
    );
    assert_eq!(texts(&rows, "fpr"), [""]);
    assert_eq!(texts(&rows, "verdict"), ["inconclusive"]);
    assert!((3.8e-5..3.9e-5).contains(&numbers(&rows, "fpr_high")[0]));
    assert!((0.9e-9..1.1e-9).contains(&numbers(&rows, "fpr_filled")[0]));
}

#[test]
fn any_thread_count_gives_the_same_rows() {
    let spec = "measure = 'fpr'
                max_probes = '600k'
                [sweep]
                variant = 'all'
                n = [30, 3000]";
    let [one, four] = [1, 4].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads);
        pool.build().unwrap().install(|| Lab::new().rows(spec))
    });
    assert_eq!(one, four);
    assert!(texts(&one, "status").iter().all(|status| *status == "ok"));
    assert!(!texts(&one, "verdict").contains(&"disagrees"));
}

#[test]
fn a_generated_key_is_probed_once() {
    let probed = Arc::new(Mutex::new(Vec::new()));
    let log = probed.clone();
    let recorder = Wrapped::tampering(move |keys, _, _| {
        let absent = ints(keys).iter().filter(|&&key| key >= 100);
        log.lock().unwrap().extend(absent);
    });
    let spec = "measure = 'fpr'\n[sweep]\nvariant = 'wrapped'\nkeys = 'sequential'\nn = 100";
    let rows = recorder.lab().rows(spec);
    let distinct: HashSet<u64> = probed.lock().unwrap().drain(..).collect();
    assert_eq!(numbers(&rows, "probes"), [distinct.len() as f64]);
}

fn on_a_small_file(variant: &str) -> CsvTable {
    let lab = Lab::new();
    lab.write_keys("keys.txt", (0..2000).chain(0..500));
    let keys = "keys = { file = 'keys.txt' }";
    lab.rows(&format!(
        "measure = 'fpr'\n[sweep]\nvariant = '{variant}'\n{keys}"
    ))
}

#[test]
fn a_small_key_file_is_halved_and_pooled_over_hash_seeds() {
    let rows = on_a_small_file("blocked");
    assert_eq!(numbers(&rows, "n"), [1000.0]);
    assert_eq!(texts(&rows, "verdict"), ["agrees"]);
    let [probes, filters] = ["probes", "filters"].map(|it| numbers(&rows, it)[0]);
    assert!(filters > 100.0 && probes <= filters * 1000.0);
}

#[test]
fn a_hash_without_a_seed_is_not_pooled_with_copies_of_itself() {
    let rows = on_a_small_file("guava");
    assert_eq!(numbers(&rows, "filters"), [1.0]);
    assert_eq!(numbers(&rows, "probes"), [1000.0]);
}

#[test]
fn a_cell_that_cannot_be_measured_is_a_row_that_says_why() {
    let mut lab = Lab::new();
    lab.memory_budget = 1_000_000;
    let rows = lab.rows(
        "measure = 'fpr'
         max_probes = '10k'
         [sweep]
         variant = ['cuckoo', 'rotating']
         n = [1000, '1B']
         load = [1, 3]",
    );
    let starts = [
        "ok",
        "full after 1",
        "too large: needs 1.",
        "too large",
        "ok",
        "ok",
    ];
    for (status, start) in texts(&rows, "status").iter().zip(starts) {
        assert!(status.starts_with(start), "{status}");
    }
    assert!(rows.rows().all(|row| row.number("m").is_some()));
}

#[test]
fn a_false_negative_fails_the_run_and_keeps_the_earlier_results() {
    let forgetful = Wrapped::tampering(|keys, _, answers| {
        for (answer, key) in answers.iter_mut().zip(ints(keys)) {
            *answer &= *key != 77;
        }
    });
    let lab = forgetful.lab();
    let spec = |variant: &str| {
        format!("measure = 'fpr'\n[sweep]\nvariant = '{variant}'\nkeys = 'sequential'\nn = 5000")
    };
    let before = lab.rows(&spec("blocked"));
    let error = lab.error(&spec("wrapped"));
    assert!(
        error.contains("false negatives at variant = wrapped"),
        "{error}"
    );
    assert_eq!(lab.results(), before);
    let failed = CsvTable::of_run(&lab.path("out/test.failed")).unwrap();
    assert_eq!(
        numbers(&failed, "false_negatives"),
        numbers(&failed, "filters")
    );

    lab.run(&spec("blocked")).unwrap();
    assert!(!lab.path("out/test.failed").exists());
}
