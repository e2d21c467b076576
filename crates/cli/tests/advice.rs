//! `size` and `advise` as users call them, and the advisor's experiments.

use std::fs;

use assert_cmd::Command;
use bloomlab_results::table::CsvTable;
use serde_json::Value;

fn bloomlab(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_bloomlab"));
    command.args(arguments.split(' '));
    command
}

fn printed(command: &mut Command) -> String {
    String::from_utf8(command.assert().success().get_output().stdout.clone()).unwrap()
}

fn json(command: &mut Command) -> Value {
    serde_json::from_str(&printed(command.arg("--json"))).unwrap()
}

#[track_caller]
fn assert_says(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

#[test]
fn size_shows_every_variant_and_the_textbook() {
    let text = printed(&mut bloomlab("size --n 10M --fpr 1%"));
    assert_says(
        &text,
        &["m = 95,850,584 bits", "k = 7", "exact", "151 MB", "parquet"],
    );
    let sizes = json(&mut bloomlab("size --n 1e7 --fpr 0.01"));
    assert_eq!(sizes["textbook"]["m"], 95_850_584);
    assert_eq!(
        sizes["variants"][0]["overloads"][2]["outcome"],
        "rate_rises"
    );
}

#[test]
fn advise_gives_the_pick_its_reasons_and_its_code() {
    let text = printed(&mut bloomlab(
        "advise --n 10k --fpr 0.1% --memory 20kB --need REMOVE",
    ));
    let parts = [
        "Use cuckoo",
        "hash = xxh3",
        "cannot remove",
        "needs 72 kB",
        "it refuses inserts",
        "Memory while building",
        "new records are lost",
        "Cuckoo::with_config(&config)?",
    ];
    assert_says(&text, &parts);
    assert!(!text.contains("With --static"), "{text}");
    let text = printed(&mut bloomlab("advise --n 10k --fpr 0.1%"));
    assert_says(&text, &["With --static", "ribbon would save"]);
}

#[test]
fn when_nothing_fits_the_pick_is_null_and_the_text_says_what_to_relax() {
    let arguments = "advise --n 100M --fpr 0.1% --memory 100MB --need merge";
    assert_eq!(json(&mut bloomlab(arguments))["pick"], Value::Null);
    let text = printed(&mut bloomlab(arguments));
    assert_says(&text, &["0.1% needs 180 MB", "100 MB gives 2.16%"]);
}

#[test]
fn a_key_file_gives_n_and_a_sample_of_n_gives_modelled_times() {
    let keys = "\u{feff}id,name\r\n7,ann\r\n8,bob\r\n\r\n9,ann\r\n";
    let advise = |more: &str| {
        let arguments = format!("advise --keys - --column name --fpr 1% --window 1h{more}");
        json(bloomlab(&arguments).write_stdin(keys))
    };
    let whole = advise("");
    assert_eq!(whole["question"]["n"], 2);
    assert_eq!(whole["pick"]["variant"], "rotating");
    assert_eq!(whole["pick"]["lookup_ns"]["basis"], "measured");
    assert_eq!(whole["pick"]["bytes"]["basis"], "modelled");
    assert_eq!(
        advise(" --n 1000")["pick"]["lookup_ns"]["basis"],
        "modelled"
    );
}

#[test]
fn a_mistake_is_named_with_what_to_try() {
    for (arguments, hint) in [
        ("size --n 10M", "give two of --n, --fpr and --memory"),
        ("size --n 10M --fpr 1% --memory 1GB", "bloomlab advise"),
        ("size --n 0 --fpr 1%", "--n must be from 1"),
        ("size --n 10 --fpr 1% --k 0", "--k must be from 1 to 64"),
        ("advise --n 10M", "give a rate"),
        ("advise --fpr 1%", "--n 10M"),
        (
            "advise --n 1k --fpr 1% --need remvoe",
            "did you mean `remove`",
        ),
        ("advise --n 1k --fpr 1% --lookup-cost 20", "such as 20ms"),
        (
            "advise --n 1k --fpr 1% --filters 0",
            "--filters must be above 0",
        ),
        ("advise --n 1k --fpr 1% --key-type int64", "--keys FILE"),
        (
            "advise --n 1T --fpr 1% --filters 1T",
            "lower --n or --filters",
        ),
        ("advise --keys - --fpr 1%", "holds no keys"),
    ] {
        let failure = bloomlab(arguments).write_stdin("").assert().failure();
        assert_says(
            &String::from_utf8_lossy(&failure.get_output().stderr),
            &[hint],
        );
    }
}

fn rows_of(spec: &str) -> CsvTable {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("spec.toml"), spec).unwrap();
    printed(bloomlab("run spec.toml --out out").current_dir(&folder));
    CsvTable::of_run(&folder.path().join("out/spec")).unwrap()
}

#[test]
fn the_advice_scenario_writes_the_pick_of_each_cell() {
    let table = rows_of(
        r#"
        scenario = "advice"
        rounds = 1
        [sweep]
        n = "10k"
        lookup_cost = "1s"
        bits_per_key = 16
        need = "remove"
        hit_share = [0, 1]
        "#,
    );
    let picks = Vec::from_iter(table.rows().map(|row| row.text("variant")));
    assert_eq!(picks, ["cuckoo", "none"]);
}

#[test]
fn the_check_scenario_measures_every_candidate_and_finds_no_need_broken() {
    let spec = "scenario = 'advice-check'\nrounds = 1\nsituations = 2\nmost_keys = 5000";
    let table = rows_of(spec);
    assert_eq!(table.rows().len(), 2);
    for row in table.rows() {
        assert_eq!((row.text("status"), row.text("broken_needs")), ("ok", "0"));
        assert!(row.number("candidates") >= Some(2.0));
        assert!(row.number("full_ns") >= row.number("best_ns"));
    }
}
