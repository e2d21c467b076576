//! The scenarios through the command: their committed specs, and a real trace.

mod files_support;

use std::fs;
use std::path::{Path, PathBuf};

use bloomlab_results::table::CsvTable;
use files_support::Folder;

fn experiments() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../experiments")
}

#[test]
fn every_scenario_has_a_valid_spec_at_both_sizes() {
    let folder = Folder::new();
    for specs in [experiments(), experiments().join("large")] {
        let texts = fs::read_dir(&specs).unwrap();
        let texts: Vec<_> = texts
            .filter_map(|it| fs::read_to_string(it.ok()?.path()).ok())
            .collect();
        for kind in bloomlab_scenarios::KINDS {
            let line = format!("scenario = \"{}\"", kind.name);
            let mut texts = texts.iter().filter(|text| text.contains(&line)).peekable();
            assert!(texts.peek().is_some(), "{} lacks {line}", specs.display());
            for text in texts {
                folder.write("spec.toml", text);
                assert!(folder.run("run spec.toml --dry-run").contains("cells"));
            }
        }
    }
}

#[test]
fn a_copied_spec_runs_on_a_key_file_and_draws_the_count_beside_no_filter() {
    let folder = Folder::new();
    folder.write_keys("keys.txt", (0..2000).map(|user| format!("user-{user}")));
    let spec = fs::read_to_string(experiments().join("lsm.toml")).unwrap();
    folder.write(
        "lsm.toml",
        spec.replace("\nn = ", "\n# n = ").replace("# keys", "keys"),
    );
    folder.run("run lsm.toml --out out");

    let table = CsvTable::of_run(&folder.path("out/lsm")).unwrap();
    assert!(
        table
            .rows()
            .all(|row| row.text("reads_no_filter") == "7000")
    );
    let chart = String::from_utf8(folder.read("out/lsm/reads-by-fpr_target.svg")).unwrap();
    assert!(chart.contains("Table reads") && chart.contains("No filter"));
}

#[test]
#[ignore = "needs keys/web12-trace.txt in the folder that BLOOMLAB_DATA names"]
fn on_a_real_web_trace_admission_saves_writes_and_costs_some_hits() {
    let data = PathBuf::from(std::env::var_os("BLOOMLAB_DATA").expect("BLOOMLAB_DATA is set"));
    let folder = Folder::new();
    fs::copy(data.join("keys/web12-trace.txt"), folder.path("trace.txt")).unwrap();
    folder.write(
        "web.toml",
        "scenario = 'cache-admission'
        [sweep]
        variant = ['exact', 'blocked']
        keys = { file = 'trace.txt' }
        cache_size = [100, 14000]",
    );
    folder.run("run web.toml --out out");

    let table = CsvTable::of_run(&folder.path("out/web")).unwrap();
    let figure = |row: usize, column| table.rows().nth(row).unwrap().number(column).unwrap();
    // The trace has 95,607 requests for 13,756 keys, of which 6,207 are seen once.
    assert_eq!(figure(1, "writes_no_filter"), 13_756.0);
    assert_eq!(figure(1, "writes"), 13_756.0 - 6_207.0);
    assert_eq!(
        (figure(1, "hit_ratio_no_filter") * 95_607.0).round(),
        81_851.0
    );
    for row in 2..4 {
        assert!((figure(row, "writes") / figure(row, "writes_model") - 1.0).abs() < 0.005);
        assert!(figure(row, "writes") < 0.85 * figure(row, "writes_no_filter"));
        assert!(figure(row, "hit_ratio") < figure(row, "hit_ratio_no_filter"));
    }
}
