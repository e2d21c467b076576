//! `bloomlab run` on keys that nobody generated.

mod files_support;

use std::path::PathBuf;

use bloomlab_results::table::CsvTable;
use files_support::Folder;

#[test]
#[ignore = "needs $BLOOMLAB_DATA/keys/gov-domains.txt"]
fn real_domain_names_are_never_lost_and_meet_the_formulas() {
    let data = PathBuf::from(std::env::var_os("BLOOMLAB_DATA").unwrap());
    let keys = data.join("keys/gov-domains.txt").canonicalize().unwrap();
    let spec = format!(
        "measure = 'fpr'
[sweep]
variant = ['classic', 'blocked', 'split-block', 'counting', 'cuckoo', 'fuse', 'ribbon', 'guava']
fpr = ['5%', '1%']
keys = {{ file = '{}' }}",
        keys.display()
    );
    let folder = Folder::new();
    folder.write("domains.toml", spec);
    folder.run("run domains.toml");

    let run = folder.path("results/domains");
    let table = CsvTable::of_run(&run).unwrap();
    assert_eq!(table.rows().count(), 16);
    for row in table.rows() {
        let outcome = ["status", "false_negatives", "verdict"].map(|column| row.text(column));
        // Guava's hash has no seed, so its one filter gets too few probes for a verdict.
        let verdict = match row.text("variant") {
            "guava" => "inconclusive",
            _ => "agrees",
        };
        assert_eq!(outcome, ["ok", "0", verdict], "{:?}", row.cells());
    }
    assert!(run.join("fpr-by-bits_per_key.svg").is_file());
}
