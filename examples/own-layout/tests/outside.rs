//! A layout from another crate gets all that the library's own do.

use assert_cmd::cargo::cargo_bin_cmd;
use bloomlab::TableFilter;
use bloomlab::any::Entry;
use bloomlab::hash::AnyHash;
use bloomlab::prelude::*;
use own_layout::Partitioned;

#[test]
fn it_is_a_typed_filter() {
    let mut filter = TableFilter::<Partitioned>::new(1_000, 0.01).unwrap();
    filter.insert_batch(&["alice", "bob"]);
    let saved = filter.to_bytes().unwrap();
    assert!(
        TableFilter::<Partitioned>::view(&saved)
            .unwrap()
            .contains("bob")
    );
    assert!(filter.into_concurrent().contains("alice"));
}

#[test]
fn it_conforms_with_every_hash() {
    let variant = Entry::<TableFilter<Partitioned, AnyHash>>::bloom().variant("");
    assert_eq!(
        variant.capabilities.names(),
        ["insert", "merge", "concurrent", "save"]
    );
    for hash in AnyHash::BUILTIN {
        bloomlab_runner::conformance::check(&variant, hash).unwrap();
    }
}

#[test]
fn the_commands_build_merge_query_size_and_sweep_it() {
    let folder = tempfile::tempdir().unwrap();
    let run = |arguments: &str, input: &str| {
        let mut command = cargo_bin_cmd!("own-layout");
        command
            .current_dir(&folder)
            .args(arguments.split(' '))
            .write_stdin(input);
        String::from_utf8(command.assert().success().get_output().stdout.clone()).unwrap()
    };
    run(
        "build - -o east --variant partitioned --n 100 --fpr 0.01%",
        "alice\n",
    );
    run("build - -o west --like east", "bob\n");
    run("merge east west -o all", "");
    assert_eq!(run("query all -", "alice\nmallory\nbob\n"), "alice\nbob\n");
    assert!(run("size --n 1M --fpr 1%", "").contains("partitioned"));

    let spec =
        "question = 'Does it agree?'\n[sweep]\nvariant = 'partitioned'\nn = 1000\nfpr = '5%'";
    std::fs::write(folder.path().join("own.toml"), spec).unwrap();
    run("run own.toml --out results", "");
    let rows = std::fs::read_to_string(folder.path().join("results/own/results.csv")).unwrap();
    assert!(rows.contains(",agrees,"), "{rows}");
}
