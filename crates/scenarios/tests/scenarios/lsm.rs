use crate::support::Lab;

#[test]
fn a_million_absent_lookups_over_seven_tables_fall_from_7m_reads_to_70k() {
    let sweep = "variant = 'blocked'; fpr = '1%'; n = '350k'; tables = 7; lookups = '1M'";
    let [row] = Lab::new().run("lsm", sweep);
    assert_eq!(
        row.counts(["reads_no_filter", "useful_reads"]),
        [7_000_000, 0]
    );
    row.is_near("reads", 70_000.0, 0.02);
    row.is_near("reads_model", 70_000.0, 0.01);
}

#[test]
fn blocked_filters_have_the_rates_of_real_rocksdb() {
    let sweep =
        "variant = 'blocked'; bits_per_key = [10, 16]; n = '500k'; tables = 33; lookups = '150k'";
    let [ten, sixteen] = Lab::new().run("lsm", sweep);
    assert_eq!((ten.text("k"), sixteen.text("k")), ("6", "9"));
    ten.is_near("fpr", 0.00951, 0.1);
    sixteen.is_near("fpr", 0.000847, 0.1);
}

#[test]
fn ribbon_reads_no_more_than_bloom_in_a_quarter_less_memory() {
    let sweep = "variant = ['blocked', 'ribbon']; n = '140k'; lookups = '50k'";
    let [bloom, ribbon] = Lab::new().run("lsm", sweep);
    assert!(ribbon.number("reads") < bloom.number("reads"));
    assert!(ribbon.number("bytes") < 0.75 * bloom.number("bytes"));
}

#[test]
fn a_get_stops_at_the_table_that_has_its_key_and_a_scan_goes_on() {
    let sweep = "variant = 'exact'; n = 7000; lookups = 7000; hit_share = 1; filter_on = 'both';
        keys_per_prefix = 4; lookup = ['get', 'scan']";
    let [get, scan] = Lab::new().run("lsm", sweep);
    assert_eq!(
        get.counts(["reads", "useful_reads", "reads_model"]),
        [7000; 3]
    );
    get.is_near("reads_no_filter", 4.0 * 7000.0, 0.03);
    assert_eq!(scan.counts(["reads", "reads_no_filter"]), [7000, 49_000]);
}

#[test]
fn only_a_filter_of_prefixes_helps_a_scan_and_only_one_of_keys_a_near_miss() {
    let sweep = "variant = 'exact'; n = 7000; keys_per_prefix = 10; lookups = 1000;
        filter_on = ['whole-key', 'prefix', 'both']; lookup = ['get', 'get-near', 'scan']";
    let rows: [_; 9] = Lab::new().run("lsm", sweep);
    let reads = rows.map(|row| row.counts(["reads"])[0]);
    assert_eq!(reads, [0, 0, 7000, 0, 1000, 0, 0, 0, 0]);
}

#[test]
fn a_files_keys_are_cut_to_their_prefixes() {
    let lab = Lab::new()
        .with_file("stored.txt", "ab1\nab2\ncd1\nx\n")
        .with_file("scans.txt", "ab9\ncd9\nef9\nxy\n");
    let sweep = "variant = 'exact'; keys = { file = 'stored.txt', absent_keys = 'scans.txt' };
        tables = 1; prefix_bytes = 2; filter_on = 'prefix'; lookup = 'scan'";
    let [row] = lab.run("lsm", sweep);
    assert_eq!(
        row.counts(["lookups_made", "reads", "useful_reads"]),
        [4, 2, 2]
    );
}

#[test]
fn a_lookup_loads_one_partition_and_the_index_instead_of_the_whole_filter() {
    let sweep = "variant = 'classic'; n = '140k'; lookups = '50k'; partitions = [1, 10]; hit_share = [0, 1]";
    let [full, _, partitioned, hits] = Lab::new().run("lsm", sweep);
    full.is_near("loaded_bytes", full.number("bytes"), 1e-5);
    assert_eq!(full.number("index_bytes"), 0.0);
    // Seven tables of ten partitions, each with an 8-byte key and an offset.
    assert_eq!(partitioned.number("index_bytes"), 1120.0);
    partitioned.is_near(
        "loaded_bytes",
        partitioned.number("bytes") / 10.0 + 1120.0,
        1e-3,
    );
    partitioned.follows_model("reads", 0.08);
    assert_eq!(hits.number("useful_reads"), 50_000.0);
}
