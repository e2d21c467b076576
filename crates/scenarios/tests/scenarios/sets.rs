//! `join`, `file-pruning` and `negative-cache`.

use crate::support::Lab;

/// The scenario itself compares the two ways row by row, and `every_scenario` sees it fail.
#[test]
fn a_pruned_join_gives_the_same_rows_whatever_the_filter() {
    let sweep =
        "variant = ['exact', 'blocked', 'fuse']; fpr = '5%'; n = '20k'; probe_rows = '100k';
        hit_share = '10%'; keys = ['random', 'url']";
    let rows: [_; 6] = Lab::new().run("join", sweep);
    let joined = rows[0].number("joined_rows");
    assert_eq!(rows[0].number("table_probes"), joined);
    for row in &rows {
        assert_eq!(row.number("joined_rows"), joined);
        row.is_near("joined_rows", 10_000.0, 0.03);
        row.follows_model("table_probes", 0.03);
        assert_eq!(row.number("table_probes_no_filter"), 100_000.0);
        assert!(row.number("speedup") > 0.0);
    }
}

#[test]
fn a_join_may_match_no_row_or_every_row() {
    let sweep = "variant = 'blocked'; n = 100; probe_rows = 5000; hit_share = [0, 1]";
    let rows: [_; 2] = Lab::new().run("join", sweep);
    assert_eq!(rows.map(|row| row.number("joined_rows")), [0.0, 5000.0]);
}

#[test]
fn a_long_in_list_opens_most_files_though_few_match() {
    let sweep =
        "variant = 'split-block'; n = '200k'; files = 100; queries = 500; in_list = [1, 100];
        hit_share = '5%'";
    let [point, list] = Lab::new().run("file-pruning", sweep);
    point.is_near("files_matching", 0.05, 1e-9);
    point.follows_model("files_opened", 0.15);
    list.is_near("files_matching", 100.0 * (1.0 - 0.99f64.powi(5)), 0.02);
    list.follows_model("files_opened", 0.03);
    assert!(list.number("files_opened") > 60.0);
    assert_eq!(list.number("files_opened_no_filter"), 100.0);
}

#[test]
fn an_exact_set_opens_just_the_files_that_match() {
    let sweep =
        "variant = 'exact'; n = 1003; files = 17; queries = 50; in_list = 9; hit_share = 0.5";
    let [row] = Lab::new().run("file-pruning", sweep);
    assert_eq!(row.text("files_opened"), row.text("files_matching"));
    assert_eq!(row.text("files_opened_model"), row.text("files_matching"));
}

/// A hundredth of 50M keys and 100M lookups, of which 79.2M disappear.
#[test]
fn a_negative_cache_spares_792k_of_800k_calls_as_the_advisor_says() {
    let sweep =
        "variant = 'blocked'; n = '500k'; lookups = '1M'; hit_share = '20%'; lookup_cost = '20ms'";
    let [row] = Lab::new().run("negative-cache", sweep);
    assert_eq!(
        row.counts(["wasted_calls_no_filter", "calls_no_filter"]),
        [800_000, 1_000_000]
    );
    row.is_near("calls_saved", 792_000.0, 0.0005);
    row.follows_model("wasted_calls", 0.05);
    row.follows_model("calls", 0.002);
    row.is_near("modelled_ns", row.number("advisor_ns"), 0.002);
    assert_eq!(row.number("modelled_ns_no_filter"), 20e6);
}

#[test]
fn a_negative_cache_only_costs_time_when_every_lookup_hits() {
    let sweep =
        "variant = 'blocked'; n = 1000; lookups = 1000; hit_share = 1; lookup_cost = '20ms'";
    let [row] = Lab::new().run("negative-cache", sweep);
    assert_eq!(row.number("calls_saved"), 0.0);
    assert!(row.number("modelled_saved_ns") < 0.0);
}
