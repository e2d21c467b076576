//! What counts as a change between two runs.

use bloomlab_report::{RunComparison, compare};

use crate::fixture::{RATES, Results};

fn compared(header: &str, old: &str, new: &str) -> RunComparison {
    let [old, new] = [old, new].map(|rows| Results::new(&format!("{header}\n{rows}"), ""));
    compare(&old.run(), &new.run()).unwrap().runs.remove(0)
}

fn changed(comparison: &RunComparison) -> Vec<String> {
    comparison
        .changed
        .iter()
        .map(|it| it.cell.to_string())
        .collect()
}

#[test]
fn a_timing_changes_when_it_leaves_its_spread_and_the_noise_between_runs() {
    let comparison = compared(
        "k,miss_ns,miss_ns_low,miss_ns_high",
        "1,10,10,10\n2,10,8,12\n3,10,9,11",
        "1,10.3,10.3,10.3\n2,12,11,13\n3,7,6,8",
    );
    assert_eq!(changed(&comparison), ["k = 3"]);
    assert_eq!(comparison.changed[0].figures[0].change, Some(-0.3));
    let timing = comparison.timing.unwrap();
    assert!((timing.median_change - 0.03).abs() < 1e-9);
    assert!((timing.median_absolute_change - 0.2).abs() < 1e-9);
}

#[test]
fn a_rate_changes_when_its_intervals_part_even_from_a_bare_bound() {
    let comparison = compared(
        "k,fpr,fpr_low,fpr_high",
        "1,0.01,0.009,0.011\n2,0.01,0.009,0.011\n3,,0,0.001\n4,,0,0.001",
        "1,0.011,0.01,0.012\n2,0.013,0.012,0.014\n3,0.0005,0.0001,0.002\n4,0.01,0.009,0.011",
    );
    assert_eq!(changed(&comparison), ["k = 2", "k = 4"]);
    assert_eq!(comparison.changed[1].figures[0].written(), ["< 0.1%", "1%"]);
}

#[test]
fn exact_figures_statuses_and_disagreements_have_no_noise() {
    let comparison = compared(
        "k,status,verdict,bits_per_key",
        "1,ok,agrees,10\n2,ok,agrees,10\n3,ok,agrees,10\n4,ok,agrees,10",
        "1,ok,agrees,10.1\n2,too large,,\n3,ok,disagrees,10\n4,ok,inconclusive,1E+01",
    );
    assert_eq!(changed(&comparison), ["k = 1", "k = 2", "k = 3"]);
}

#[test]
fn cells_are_matched_by_their_settings_in_any_order() {
    let comparison = compared("n,reads", "10,1\n1000,2\n20,3", "1e3,2\n30,4\n10,1");
    assert_eq!([comparison.matched, comparison.changed.len()], [2, 0]);
    assert_eq!(comparison.added[0].to_string(), "n = 30");
    assert_eq!(comparison.removed[0].to_string(), "n = 20");
}

#[test]
fn a_setting_of_the_whole_run_is_named_once_and_the_cells_still_match() {
    let comparison = compared("simd,k,reads", "avx2,1,5\navx2,2,6", "neon,1,5\nneon,2,6");
    assert_eq!(comparison.matched, 2);
    let context = &comparison.context[0];
    assert_eq!(
        [&context.name, &context.old, &context.new],
        ["simd", "avx2", "neon"]
    );
}

#[test]
fn folders_are_compared_run_by_run() {
    let [old, new] = [(); 2].map(|()| Results::new(RATES, ""));
    old.add("dropped", RATES, "");
    new.add("large/fresh", RATES, "");
    let comparison = compare(old.root(), new.root()).unwrap();
    assert_eq!(comparison.runs[0].matched, 8);
    assert_eq!(
        [comparison.removed_runs, comparison.added_runs],
        [["dropped"], ["large/fresh"]]
    );
    let by_file = compare(&old.run().join("results.csv"), new.root()).unwrap();
    assert_eq!(by_file.runs[0].name, "run");
}

#[test]
fn a_spreadsheets_capitals_change_nothing() {
    let comparison = compared("hash,status", "true,ok\nfalse,ok", "TRUE,OK\nFALSE,ok");
    assert_eq!([comparison.matched, comparison.changed.len()], [2, 0]);
}

#[test]
fn a_swept_option_is_named_once() {
    let comparison = compared(
        "options,growth",
        "growth=2,2\ngrowth=3,3",
        "growth=2,2\ngrowth=4,4",
    );
    assert_eq!(comparison.added[0].to_string(), "growth=4");
}
