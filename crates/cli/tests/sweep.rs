//! `list`, `new` and `run`, as a user calls them.

use std::fs;
use std::path::Path;

use assert_cmd::Command;
use serde_json::Value;

const SMALL: &str = "measure = 'fpr'
max_probes = '20k'
[sweep]
variant = ['classic', 'cuckoo']
n = [100, 1000]
";

fn bloomlab(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_bloomlab"));
    command.current_dir(folder).args(arguments.split(' '));
    command
}

fn json(folder: &Path, arguments: &str) -> Value {
    let outcome = bloomlab(folder, arguments).arg("--json").assert();
    serde_json::from_slice(&outcome.success().stderr("").get_output().stdout).unwrap()
}

fn error(folder: &Path, arguments: &str) -> String {
    let outcome = bloomlab(folder, arguments).assert().failure();
    String::from_utf8_lossy(&outcome.get_output().stderr).into_owned()
}

fn with_small_spec() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("small.toml"), SMALL).unwrap();
    folder
}

#[test]
fn list_names_variants_options_and_hashes() {
    let listing = json(Path::new("."), "list");
    assert_eq!(listing["variants"][1]["name"], "blocked");
    assert_eq!(listing["variants"][1]["options"][0]["name"], "block_bits");
    assert_eq!(listing["hashes"][0], "xxh3");
    assert_eq!(listing["simd"], listing["simd_levels"][0]);
}

#[test]
fn new_writes_a_valid_spec_and_never_overwrites() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    bloomlab(folder, "new v1.2").assert().success();
    assert_eq!(json(folder, "run v1.2.toml --dry-run")[0]["cells"], 9);
    assert!(!folder.join("results").exists());
    assert!(error(folder, "new v1.2.toml").contains("exists already"));
}

#[test]
fn run_writes_rows_a_manifest_and_charts() {
    let folder = with_small_spec();
    assert_eq!(
        json(folder.path(), "run small.toml --out out")[0]["cells"],
        4
    );
    let read = |name| fs::read_to_string(folder.path().join("out/small").join(name)).unwrap();
    assert_eq!(read("spec.toml"), SMALL);
    assert!(read("fpr-by-n.svg").contains("<svg"));
    assert!(
        read("results.csv").starts_with("variant,options,hash,keys,n,load,m,k,simd,call,seed,")
    );
    let manifest: Value = serde_json::from_str(&read("run.json")).unwrap();
    assert_eq!(manifest["spec_path"], "../../small.toml");
    assert!(manifest["compiler"].as_str().unwrap().starts_with("rustc"));
}

#[test]
fn a_mistake_in_the_last_chart_of_the_last_spec_stops_everything() {
    let folder = with_small_spec();
    let bad = format!("{SMALL}[[chart]]\nx = 'n'\ny = 'fprr'");
    fs::write(folder.path().join("bad.toml"), bad).unwrap();
    let error = error(folder.path(), "run small.toml bad.toml");
    assert!(error.contains("bad.toml: line 8"), "{error}");
    assert!(!folder.path().join("results").exists());
}

#[test]
fn two_specs_of_one_name_are_refused() {
    let folder = with_small_spec();
    assert!(error(folder.path(), "run small.toml ./small.toml").contains("the same folder"));
}

#[test]
fn a_spec_named_like_a_failed_run_keeps_its_results() {
    let folder = with_small_spec();
    fs::write(folder.path().join("small.failed.toml"), SMALL).unwrap();
    json(folder.path(), "run small.failed.toml small.toml");
    assert!(
        folder
            .path()
            .join("results/small.failed/results.csv")
            .exists()
    );
}

#[test]
fn report_joins_shards_into_the_rows_of_a_whole_run() {
    let folder = with_small_spec();
    let folder = folder.path();
    json(folder, "run small.toml --out whole --threads 1");
    json(folder, "run small.toml --out parts --shard 2/2");
    assert!(error(folder, "report parts").contains("lacks --shard 1/2"));
    json(folder, "run small.toml --out parts --shard 1/2");
    bloomlab(folder, "report parts").assert().success();
    let rows = |out| fs::read(folder.join(out).join("small/results.csv")).unwrap();
    assert_eq!(rows("whole"), rows("parts"));
    assert!(error(folder, "run small.toml --shard 0/2").contains("from 1 to N"));
}

#[test]
fn every_committed_experiment_is_valid() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../experiments");
    for folder in [root.clone(), root.join("large")] {
        let files = fs::read_dir(&folder)
            .unwrap()
            .map(|it| it.unwrap().file_name());
        let names = files.map(|name| name.into_string().unwrap());
        let specs: Vec<_> = names.filter(|name| name.ends_with(".toml")).collect();
        let estimates = json(
            &folder,
            &format!("run --dry-run --memory 16GB {}", specs.join(" ")),
        );
        for estimate in estimates.as_array().unwrap() {
            assert!(
                estimate["skipped"].as_u64() < estimate["cells"].as_u64(),
                "{estimate}"
            );
        }
    }
}

#[test]
fn another_spec_of_the_same_name_replaces_results_only_by_force() {
    let folder = with_small_spec();
    let folder = folder.path();
    let rows = || fs::read(folder.join("results/small/results.csv")).unwrap();
    let write = |name, text: &str| fs::write(folder.join(name), text).unwrap();
    fs::create_dir(folder.join("other")).unwrap();
    write("other/small.toml", &SMALL.replace("100,", "200,"));

    json(folder, "run small.toml --shard 1/2");
    assert!(error(folder, "run other/small.toml").contains("another spec"));
    json(folder, "run small.toml");
    let first = rows();
    for arguments in ["run other/small.toml", "run other/small.toml --shard 1/1"] {
        assert!(error(folder, arguments).contains("another spec"));
    }
    assert_eq!(rows(), first);
    json(folder, "run other/small.toml --shard 1/1 --force");
    bloomlab(folder, "report").assert().success();
    assert_ne!(rows(), first);

    // Neither an edit in place nor a move makes it another spec.
    write("other/small.toml", &SMALL.replace('\n', "\r\n"));
    json(folder, "run other/small.toml");
    json(folder, "run small.toml");
    assert_eq!(rows(), first);
}

#[test]
fn edits_to_the_copy_of_the_spec_are_replaced_only_by_force() {
    let folder = with_small_spec();
    let folder = folder.path();
    let copy = folder.join("results/small/spec.toml");
    let edited = format!("{SMALL}[[chart]]\nx = 'm'\ny = 'fpr'\n");
    json(folder, "run small.toml");
    fs::write(&copy, &edited).unwrap();
    assert!(error(folder, "run small.toml").contains("has been edited"));
    assert_eq!(fs::read_to_string(&copy).unwrap(), edited);
    json(folder, "run small.toml --force");
    assert_eq!(fs::read_to_string(&copy).unwrap(), SMALL);

    for path in [copy, folder.join("small.toml")] {
        fs::write(path, &edited).unwrap();
    }
    json(folder, "run small.toml");
}

#[test]
#[cfg(unix)]
fn a_run_has_its_folder_to_itself_but_shards_share_it() {
    let folder = with_small_spec();
    let folder = folder.path();
    fs::create_dir_all(folder.join("results/small")).unwrap();
    let running_shard = fs::File::open(folder.join("results/small")).unwrap();
    running_shard.lock_shared().unwrap();
    json(folder, "run small.toml --shard 1/1");
    for arguments in ["run small.toml --force", "report"] {
        assert!(error(folder, arguments).contains("another run is writing"));
    }
}

#[test]
#[cfg(unix)]
fn every_file_is_written_through_its_link() {
    let folder = with_small_spec();
    let folder = folder.path();
    fs::create_dir_all(folder.join("results/small")).unwrap();
    let links = [
        "fresh.toml",
        "results/index.html",
        "results/small/results.csv",
        "results/small/fpr-by-n.svg",
    ];
    let target = |link: &str| folder.join(link.replace('/', "-") + ".target");
    for link in links {
        std::os::unix::fs::symlink(target(link), folder.join(link)).unwrap();
    }
    // The links dangle only the first time.
    for arguments in [
        "new fresh",
        "run small.toml",
        "report",
        "run small.toml",
        "report",
    ] {
        bloomlab(folder, arguments).assert().success();
    }
    for link in links {
        assert!(folder.join(link).is_symlink(), "{link}");
        assert!(!fs::read(target(link)).unwrap().is_empty(), "{link}");
    }
}

#[test]
fn rows_saved_again_by_a_spreadsheet_give_the_same_report() {
    let folder = with_small_spec();
    let folder = folder.path();
    json(folder, "run small.toml");
    let rows = folder.join("results/small/results.csv");
    let page = |text: String| {
        fs::write(&rows, text).unwrap();
        bloomlab(folder, "report").assert().success();
        fs::read_to_string(folder.join("results/index.html")).unwrap()
    };
    let clean = fs::read_to_string(&rows).unwrap();
    let expected = page(clean.clone());
    for saved in [
        clean.replace(',', ";").replace('.', ","),
        clean.replace(',', "\t"),
        format!("\u{feff}{}", clean.replace('\n', "\r\n  \r\n")),
    ] {
        assert!(page(saved.clone()) == expected, "{saved}");
    }
}
