//! Keys are read for a query as they were read for the build, or the query fails.

mod files_support;

use bloomlab::prelude::*;
use files_support::{Folder, variants};

fn padded_and_clean() -> Folder {
    let folder = Folder::new();
    folder.write_keys("padded", (0..500).map(|n| format!(" user{n} ")));
    folder.write_keys("clean", (0..500).map(|n| format!("user{n}")));
    folder
}

/// Saves a filter as a program does, with no spelling, in format version 1.
fn save_from_library<K: bloomlab::Key>(folder: &Folder, keys: &[K]) {
    let mut filter = BlockedBloom::new(1000, 1e-6).unwrap();
    filter.insert_batch(keys);
    folder.write("f", filter.to_bytes().unwrap());
    assert!(folder.json("inspect f")["spelling"].is_null());
}

#[test]
fn a_filter_built_with_trim_is_queried_with_it() {
    let folder = padded_and_clean();
    for variant in variants(|_| true) {
        folder.run(&format!("build padded -o f --trim --variant {variant}"));
        assert_eq!(folder.json("inspect f")["spelling"], "trimmed", "{variant}");
        assert_eq!(
            (folder.count("f padded"), folder.count("f clean")),
            (500, 500)
        );
    }
}

#[test]
fn like_and_merge_follow_trim() {
    let folder = padded_and_clean();
    folder.run("build - -o empty --trim --n 500");
    folder.run("build padded -o part --like empty");
    assert_eq!(folder.json("merge empty part -o f")["spelling"], "trimmed");
    assert_eq!(
        (folder.count("f padded"), folder.count("f clean")),
        (500, 500)
    );

    folder.run("build clean -o verbatim");
    folder.fails(
        "build padded -o f --like verbatim --trim",
        "built without --trim",
    );
    let advice = folder.fails("merge verbatim part -o f", "how keys were read");
    assert!(advice.contains(" --trim\n"), "{advice}");
}

#[test]
fn trim_in_a_query_does_not_lose_keys_that_went_in_padded() {
    let folder = padded_and_clean();
    folder.run("build padded -o f --lines");
    assert_eq!(folder.count("f padded --trim"), 500);
}

#[test]
fn a_filter_that_records_no_spelling_finds_padded_keys_however_they_went_in() {
    let folder = padded_and_clean();
    for flag in ["--lines", "--trim"] {
        for pad in ["", " "] {
            let key = |n| format!("{pad}user{n}{pad}");
            save_from_library(&folder, &Vec::from_iter((0..500).map(key)));
            let query = format!("f padded {flag}");
            assert_eq!(folder.count(&query), 500);
        }
    }
    folder.run("build padded -o f --trim --format guava");
    let query = "f padded --format guava --key-type string --lines";
    assert_eq!(folder.count(query), 500);
}

#[test]
fn bytes_from_a_program_need_a_key_type_and_bytes_from_build_do_not() {
    let folder = Folder::new();
    folder.write("text", "100000\n");
    folder.write("hex", "313030303030\n");
    save_from_library(&folder, &[&b"100000"[..]]);
    for command in [
        "query f text",
        "query f text --key-type int64",
        "build text -o g --like f",
    ] {
        let message = folder.fails(command, "--key-type string");
        assert!(message.contains("--key-type hex"), "{message}");
    }
    assert_eq!(folder.count("f text --key-type string"), 1);
    assert_eq!(folder.count("f hex --key-type hex"), 1);

    folder.run("build hex -o f --key-type hex");
    assert_eq!(folder.count("f hex"), 1);
    folder.fails("query f hex --key-type string", "leave out --key-type");
}

#[test]
fn strings_and_integers_from_a_program_need_no_key_type() {
    let folder = Folder::new();
    folder.write("keys", "-7\n");
    save_from_library(&folder, &["-7"]);
    assert_eq!(folder.count("f keys"), 1);
    folder.fails("query f keys --key-type int32", "leave out --key-type");

    save_from_library(&folder, &[-7i32]);
    for flags in ["", "--key-type int32", "--key-type int64"] {
        assert_eq!(folder.count(&format!("f keys {flags}")), 1);
    }
}
