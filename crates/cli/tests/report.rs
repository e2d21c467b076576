//! `report` and `compare` on the results of real runs.

mod files_support;

use files_support::Folder;

const SPEC: &str = r#"question = "Is more better?"
measure = "fpr"
max_probes = "20k"

[sweep]
variant = ["classic", "blocked"]
n = "2k"
bits_per_key = [4, 6]

[[chart]]
x = "bits_per_key"
y = "fpr"
"#;

fn with_spec() -> Folder {
    let folder = Folder::new();
    folder.write("rate.toml", SPEC);
    folder
}

#[test]
fn report_picks_up_edited_chart_settings_and_leaves_the_rows_alone() {
    let folder = with_spec();
    let read = |name| String::from_utf8(folder.read(name)).unwrap();
    folder.run("run rate.toml --out out/large");
    let rows = read("out/large/rate/results.csv");

    folder.write(
        "rate.toml",
        format!("{SPEC}y_label = 'Wrong maybes'\nsize = [800, 500]\n"),
    );
    assert!(folder.run("report out").contains("runs: 1, charts: 1"));
    let chart = read("out/large/rate/fpr-by-bits_per_key.svg");
    assert!(chart.contains("Wrong maybes") && chart.contains("width=\"800\" height=\"500\""));
    assert!(read("out/index.html").contains("large/rate/fpr-by-bits_per_key.svg"));
    assert_eq!(read("out/large/rate/results.csv"), rows);
}

#[test]
fn a_mistake_in_a_chart_stops_a_run_before_it_starts_and_fails_a_report() {
    let folder = with_spec();
    folder.run("run rate.toml");
    folder.write("rate.toml", format!("{SPEC}series = 'varient'\n"));
    let reason = "rate.toml: line 13: series: unknown column `varient`; did you mean `variant`";
    folder.fails("run rate.toml --out other", reason);
    folder.fails("report results", reason);
    assert!(!folder.path("other").exists());
}

#[test]
fn report_joins_shards_once_all_are_there() {
    let folder = with_spec();
    folder.run("run rate.toml --out whole");
    folder.run("run rate.toml --out parts --shard 1/2");
    folder.fails("report parts", "--shard 2/2");
    folder.run("run rate.toml --out parts --shard 2/2");
    folder.run("report parts");
    for file in ["results.csv", "fpr-by-bits_per_key.svg"] {
        let [whole, parts] =
            ["whole", "parts"].map(|out| folder.read(&format!("{out}/rate/{file}")));
        assert_eq!(whole, parts);
    }
}

#[test]
fn compare_passes_over_another_seed_and_finds_a_real_change() {
    let folder = with_spec();
    folder.run("run rate.toml --out old");
    folder.write(
        "rate.toml",
        format!("seed = 7\n{}", SPEC.replace("[4, 6]", "[4, 8]")),
    );
    folder.run("run rate.toml --out reseeded");
    let text = folder.run("compare old reseeded");
    for line in [
        "rate: 0 of 2 cells changed, 2 added, 2 removed",
        "the runs differ in seed: 1 -> 7",
        "added    variant = blocked, bits_per_key_target = 8",
    ] {
        assert!(text.contains(line), "{text}");
    }

    folder.write("rate.toml", SPEC.replace("[sweep]", "[sweep]\nload = 2"));
    folder.run("run rate.toml --out overfull");
    let json = folder.json("compare old/rate overfull/rate");
    let changed = json["runs"][0]["changed"].as_array().unwrap();
    assert_eq!(changed.len(), 4);
    assert_eq!(changed[0]["cell"]["variant"], "classic");
    assert_eq!(changed[0]["figures"][0]["column"], "fpr");
    assert!(changed[0]["figures"][0]["change"].as_f64().unwrap() > 1.0);
}

#[test]
fn a_folder_that_is_missing_is_named() {
    for line in ["report nowhere", "compare nowhere nowhere"] {
        Folder::new().fails(line, "cannot read the folder nowhere");
    }
}
