//! `list`, `new` and `run`, as a user calls them.

mod files_support;

use std::fs;
use std::path::Path;

use files_support::Folder;
use serde_json::Value;

const SMALL: &str = "measure = 'fpr'
max_probes = '20k'
[sweep]
variant = ['classic', 'cuckoo']
n = [100, 1000]
";

fn with_small_spec() -> Folder {
    let folder = Folder::new();
    folder.write("small.toml", SMALL);
    folder
}

#[test]
fn list_names_variants_options_and_hashes() {
    let listing = Folder::new().json("list");
    assert_eq!(listing["variants"][1]["name"], "blocked");
    assert_eq!(listing["variants"][1]["options"][0]["name"], "block_bits");
    assert_eq!(listing["hashes"][0], "xxh3");
    assert_eq!(listing["simd"], listing["simd_levels"][0]);
}

#[test]
fn new_writes_a_valid_spec_and_never_overwrites() {
    let folder = Folder::new();
    folder.run("new v1.2");
    assert_eq!(folder.json("run v1.2.toml --dry-run")[0]["cells"], 9);
    assert!(!folder.path("results").exists());
    folder.fails("new v1.2.toml", "exists already");
}

#[test]
fn run_writes_rows_a_manifest_and_charts() {
    let folder = with_small_spec();
    assert_eq!(folder.json("run small.toml --out out")[0]["cells"], 4);
    let read = |name| fs::read_to_string(folder.path("out/small").join(name)).unwrap();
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
    folder.write("bad.toml", bad);
    folder.fails("run small.toml bad.toml", "bad.toml: line 8");
    assert!(!folder.path("results").exists());
}

#[test]
fn two_specs_of_one_name_are_refused() {
    let folder = with_small_spec();
    folder.fails("run small.toml ./small.toml", "the same folder");
}

#[test]
fn a_spec_named_like_a_failed_run_keeps_its_results() {
    let folder = with_small_spec();
    folder.write("small.failed.toml", SMALL);
    folder.json("run small.failed.toml small.toml");
    assert!(folder.path("results/small.failed/results.csv").exists());
}

#[test]
fn report_joins_shards_into_the_rows_of_a_whole_run() {
    let folder = with_small_spec();
    folder.json("run small.toml --out whole --threads 1");
    folder.json("run small.toml --out parts --shard 2/2");
    folder.fails("report parts", "lacks --shard 1/2");
    folder.json("run small.toml --out parts --shard 1/2");
    folder.run("report parts");
    let rows = |out| fs::read(folder.path(out).join("small/results.csv")).unwrap();
    assert_eq!(rows("whole"), rows("parts"));
    let refusal = folder
        .command("run small.toml --shard 0/2")
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&refusal.stderr).contains("from 1 to N"));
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
        let line = format!("run --dry-run --memory 16GB --json {}", specs.join(" "));
        let output = Folder::new()
            .command(&line)
            .current_dir(&folder)
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        let estimates: Value = serde_json::from_slice(&output.stdout).unwrap();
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
    let rows = || folder.read("results/small/results.csv");
    fs::create_dir(folder.path("other")).unwrap();
    folder.write("other/small.toml", SMALL.replace("100,", "200,"));

    folder.json("run small.toml --shard 1/2");
    folder.fails("run other/small.toml", "another spec");
    folder.json("run small.toml");
    let first = rows();
    for arguments in ["run other/small.toml", "run other/small.toml --shard 1/1"] {
        folder.fails(arguments, "another spec");
    }
    assert_eq!(rows(), first);
    folder.json("run other/small.toml --shard 1/1 --force");
    folder.run("report");
    assert_ne!(rows(), first);

    // Neither an edit in place nor a move makes it another spec.
    folder.write("other/small.toml", SMALL.replace('\n', "\r\n"));
    folder.json("run other/small.toml");
    folder.json("run small.toml");
    assert_eq!(rows(), first);
}

#[test]
fn edits_to_the_copy_of_the_spec_are_replaced_only_by_force() {
    let folder = with_small_spec();
    let copy = folder.path("results/small/spec.toml");
    let edited = format!("{SMALL}[[chart]]\nx = 'm'\ny = 'fpr'\n");
    folder.json("run small.toml");
    fs::write(&copy, &edited).unwrap();
    folder.fails("run small.toml", "has been edited");
    assert_eq!(fs::read_to_string(&copy).unwrap(), edited);
    folder.json("run small.toml --force");
    assert_eq!(fs::read_to_string(&copy).unwrap(), SMALL);

    for path in [copy, folder.path("small.toml")] {
        fs::write(path, &edited).unwrap();
    }
    folder.json("run small.toml");
}

#[test]
#[cfg(unix)]
fn a_run_has_its_folder_to_itself_but_shards_share_it() {
    let folder = with_small_spec();
    fs::create_dir_all(folder.path("results/small")).unwrap();
    let running_shard = fs::File::open(folder.path("results/small")).unwrap();
    running_shard.lock_shared().unwrap();
    folder.json("run small.toml --shard 1/1");
    for arguments in ["run small.toml --force", "report"] {
        folder.fails(arguments, "another run is writing");
    }
}

#[test]
#[cfg(unix)]
fn every_file_is_written_through_its_link() {
    let folder = with_small_spec();
    fs::create_dir_all(folder.path("results/small")).unwrap();
    let links = [
        "fresh.toml",
        "results/index.html",
        "results/small/results.csv",
        "results/small/fpr-by-n.svg",
    ];
    let target = |link: &str| folder.path(&(link.replace('/', "-") + ".target"));
    for link in links {
        std::os::unix::fs::symlink(target(link), folder.path(link)).unwrap();
    }
    // The links dangle only the first time.
    for arguments in [
        "new fresh",
        "run small.toml",
        "report",
        "run small.toml",
        "report",
    ] {
        folder.run(arguments);
    }
    for link in links {
        assert!(folder.path(link).is_symlink(), "{link}");
        assert!(!fs::read(target(link)).unwrap().is_empty(), "{link}");
    }
}

#[test]
fn rows_saved_again_by_a_spreadsheet_give_the_same_report() {
    let folder = with_small_spec();
    folder.json("run small.toml");
    let rows = folder.path("results/small/results.csv");
    let page = |text: String| {
        fs::write(&rows, text).unwrap();
        folder.run("report");
        fs::read_to_string(folder.path("results/index.html")).unwrap()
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
