use crate::support::Lab;

const EVENTS: &str = "keys = { file = 'events.csv', column = 'id', time_column = 'time' }";

/// Within 24 hours, `a` repeats once and `b` twice. Each then comes back as new.
const LOG: [&str; 7] = [
    "2026-03-01T00:00:00Z,a",
    "2026-03-01T00:30:00Z,b",
    "2026-03-01T05:00:00Z,b",
    "2026-03-01T23:59:59Z,a",
    "2026-03-02T00:29:00Z,b",
    "2026-03-02T02:00:00Z,a",
    "2026-04-01T00:00:00Z,b",
];

fn with_log(lines: impl Iterator<Item = &'static str>) -> Lab {
    let lines: Vec<_> = ["time,id"].into_iter().chain(lines).collect();
    Lab::new().with_file("events.csv", &lines.join("\n"))
}

#[test]
fn a_fixed_filters_rate_climbs_past_capacity_and_the_others_hold() {
    let sweep = "variant = ['blocked', 'scalable', 'rotating']; n = '20k'; records = '100k'";
    let [fixed, scalable, rotating] = Lab::new().run("dedup", sweep);
    assert!(fixed.number("fpr") > 0.4);
    fixed.follows_model("fpr", 0.05);
    fixed.follows_model("lost", 0.03);
    fixed.is_near("overrun_load", 1.02, 0.02);
    assert!(fixed.number("overrun_fpr") < 0.012);
    for row in [&scalable, &rotating] {
        assert!(row.number("lost") < 0.01 * row.number("new_records"));
        row.follows_model("lost", 0.2);
        assert_eq!(row.text("overrun_record"), "");
    }
    let through = [&fixed, &scalable].map(|row| row.number("repeats_through"));
    assert_eq!(through, [0.0, 0.0]);
    // The prediction forgets at the window's end, and the ring up to a slice later.
    rotating.is_near(
        "repeats_through",
        0.9 * rotating.number("repeats_through_model"),
        0.1,
    );
}

#[test]
fn confirming_each_maybe_loses_nothing_however_overrun_the_filter() {
    let sweep = "n = 2000; records = '12k'; window = '1h'; confirm = true";
    for row in Lab::new().try_run("dedup", sweep).unwrap() {
        assert_eq!(row.number("lost"), 0.0, "{row:?}");
        if row.number("refused") == 0.0 {
            assert_eq!(row.number("repeats_through"), 0.0, "{row:?}");
        }
        row.follows_model("store_lookups", 0.1);
        assert_eq!(row.number("store_lookups_no_filter"), 12_000.0);
    }
}

#[test]
fn a_window_follows_a_files_times_in_whatever_order_it_lists_them() {
    let sweep = format!(
        "variant = ['rotating', 'exact']; options.rotating.slices = 24; n = 1000; window = '24h'; {EVENTS}"
    );
    let rows = with_log(LOG.into_iter()).run("dedup", &sweep);
    let [rotating, never_forgets] = &rows;
    let columns = ["new_records", "lost", "lost_returning", "repeats_through"];
    assert_eq!(rotating.counts(columns), [4, 0, 0, 0]);
    assert_eq!(never_forgets.counts(columns), [4, 2, 2, 0]);
    assert_eq!(with_log(LOG.into_iter().rev()).run("dedup", &sweep), rows);
}

#[test]
fn a_ring_shorter_than_the_window_lets_repeats_through_and_confirming_still_loses_none() {
    let sweep = format!(
        "variant = 'rotating'; options.rotating.window = ['1h', '6h']; n = 1000; window = '24h';
        confirm = true; {EVENTS}"
    );
    let rows: [_; 2] = with_log(LOG.into_iter()).run("dedup", &sweep);
    assert_eq!(
        [rows[0].text("window"), rows[0].text("dedup_window")],
        ["3600", "86400"]
    );
    let counts = rows.map(|row| row.counts(["repeats_through", "lost"]));
    assert_eq!(counts, [[3, 0], [2, 0]]);
}

#[test]
fn a_window_reports_a_stream_that_is_too_fast_for_it_and_keeps_its_rate() {
    let sweep = "variant = 'rotating'; n = '10k'; window = '10000s'; interval = ['1s', '500ms']; records = '30k'";
    let [even, fast] = Lab::new().run("dedup", sweep);
    assert_eq!(even.text("overrun_record"), "");
    assert!((1.0..1.3).contains(&fast.number("overrun_load")) && fast.number("fpr") < 0.02);
}

#[test]
fn a_full_cuckoo_filter_refuses_keys_and_lets_their_repeats_through() {
    let [row] = Lab::new().run("dedup", "variant = 'cuckoo'; n = 2000; records = 5000");
    assert!(row.number("refused") > 1500.0);
    row.follows_model("repeats_through", 0.05);
}

#[test]
fn a_window_without_times_is_refused() {
    let sweep =
        "variant = 'rotating'; keys = { file = 'events.csv', column = 'id' }; window = '24h'";
    with_log(LOG.into_iter()).fails("dedup", sweep, "give the file's time_column");
}
