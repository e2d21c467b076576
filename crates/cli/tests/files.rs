//! `build`, `query`, `merge` and `inspect` on our own format.

mod files_support;

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use files_support::{Folder, variants};

fn users(numbers: impl Iterator<Item = u32>) -> impl Iterator<Item = String> {
    numbers.map(|number| format!("user{number}"))
}

#[test]
fn every_variant_keeps_repeated_keys_and_meets_its_rate() {
    let folder = Folder::new();
    let one_key_often = std::iter::repeat_n(7, 10_000);
    folder.write_keys(
        "keys",
        users((0..5000).chain(one_key_often).chain(2500..5000)),
    );
    folder.write_keys("absent", users(5000..105_000));
    for variant in variants(|_| true) {
        for sizing in ["", "--n 5k"] {
            folder.run(&format!(
                "build keys -o f --fpr 1% --variant {variant} {sizing}"
            ));
            assert_eq!(folder.count("f keys"), 17_500, "{variant}");
            assert!(folder.count("f absent") < 1200, "{variant}");
            let facts = folder.json("inspect f");
            assert_eq!(
                (&facts["variant"], &facts["key_type"]),
                (&variant.into(), &"string".into())
            );
            assert!(
                (facts["estimated_keys"].as_f64().unwrap() - 5000.0).abs() < 150.0,
                "{facts}"
            );
        }
    }
}

#[test]
fn a_removable_filter_stores_each_key_once_even_a_false_positive() {
    let folder = Folder::new();
    folder.write_keys("keys", users((0..5000).chain(0..5000)));
    for variant in variants(|can| can.remove) {
        let built = folder.json(&format!("build keys -o f --fpr 20% --variant {variant}"));
        assert_eq!(built["count"], 5000, "{variant}");
    }
}

#[test]
fn every_variant_builds_from_no_keys_and_from_a_few() {
    let folder = Folder::new();
    for variant in variants(|_| true) {
        for keys in [0, 1, 3] {
            folder.write_keys("keys", users((0..keys).chain(0..keys)));
            folder.run(&format!("build keys -o f --variant {variant} --force"));
            assert_eq!(folder.count("f keys"), 2 * u64::from(keys), "{variant}");
        }
    }
}

#[test]
fn too_many_keys_fail_with_their_count_and_leave_the_old_file() {
    let folder = Folder::new();
    folder.write_keys("keys", users((0..12_000).chain(0..12_000)));
    folder.write("f", "old");
    for variant in variants(|can| !can.grow && !can.built_once) {
        for n in [10, 11_000] {
            folder.fails(
                &format!("build keys -o f --n {n} --variant {variant} --force"),
                "about 12,000",
            );
        }
    }
    assert_eq!(folder.read("f"), b"old");
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 2);
}

#[test]
fn query_prints_keys_as_they_were_written() {
    let folder = Folder::new();
    folder.write("keys", "7\n-1\n");
    folder.write("asked.csv", "name,id\r\na,007\r\nb,8\r\nc,-1\r\n");
    folder.run("build keys -o f --key-type int32 --fpr 1e-6");
    assert_eq!(folder.run("query f asked.csv --column id"), "007\n-1\n");
    assert_eq!(folder.run("query f asked.csv --column id --absent"), "8\n");
    assert_eq!(folder.count("f asked.csv --column id --absent"), 1);
    assert_eq!(folder.json("query f asked.csv --column id")["maybe"], 2);
    folder.fails("query f asked.csv", "header \"name,id\"");
    folder.fails("query f keys --key-type string", "type integer, not string");

    folder.write("upper", "0xABCD\n");
    folder.write("lower", "abcd\n");
    folder.run("build upper -o f --key-type hex");
    assert_eq!(folder.count("f lower"), 1);
}

#[test]
fn spaces_around_a_key_are_trimmed_or_kept_as_asked() {
    let folder = Folder::new();
    folder.write("clean", "alice\nbob\n");
    folder.write("padded", "alice\n bob\t\n  \n");
    folder.run("build clean -o f --fpr 1e-6");
    assert_eq!(folder.run("query f padded --trim"), "alice\n bob\t\n");
    assert_eq!(folder.run("query f padded --lines"), "alice\n");
    folder.fails("build padded -o g", "has space around it");
}

#[test]
fn the_library_reads_what_the_command_wrote() {
    use bloomlab::prelude::*;
    let folder = Folder::new();
    folder.write_keys("keys", -500..500);
    folder.run("build keys -o f --key-type int64");
    let filter = BlockedBloom::from_bytes(&folder.read("f")).unwrap();
    assert!((-500..500).all(|key| filter.contains(key)));
}

#[test]
fn a_pipe_gives_the_same_filter_as_a_file() {
    let folder = Folder::new();
    folder.write_keys("keys", users(0..20_000));
    folder.run("build keys -o f");
    let mut build = assert_cmd::Command::from_std(folder.command("build - -o -"));
    let piped = build.write_stdin(folder.read("keys")).assert().success();
    assert!(piped.get_output().stdout == folder.read("f"));
}

#[test]
fn query_answers_a_slow_pipe_and_ends_quietly_on_a_closed_one() {
    let folder = Folder::new();
    folder.write("keys", "alice\n");
    folder.run("build keys -o f");
    let mut command = folder.command("query f -");
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut query = command.spawn().unwrap();
    let mut keys = query.stdin.take().unwrap();
    keys.write_all(b"alice\n").unwrap();
    let first = BufReader::new(query.stdout.take().unwrap()).lines().next();
    assert_eq!(first.unwrap().unwrap(), "alice");
    while keys.write_all(b"alice\n").is_ok() {}
    let ended = query.wait_with_output().unwrap();
    assert!(ended.status.success() && ended.stderr.is_empty());
}

#[test]
fn each_line_is_answered_before_the_next_arrives() {
    let folder = Folder::new();
    folder.write("keys", "7\n8\n");
    for (key_type, flags, header) in [
        ("string", "", ""),
        ("int64", "", ""),
        ("string", "--column id", "id\n"),
    ] {
        folder.run(&format!("build keys -o f --key-type {key_type}"));
        let mut command = folder.command(&format!("query f - {flags}"));
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut query = command.spawn().unwrap();
        let mut keys = query.stdin.take().unwrap();
        let mut answers = BufReader::new(query.stdout.take().unwrap()).lines();
        keys.write_all(header.as_bytes()).unwrap();
        // The first line is shorter than a byte-order mark, which the reader must not wait for.
        for key in ["7", "8", "7"] {
            keys.write_all(format!("{key}\n").as_bytes()).unwrap();
            assert_eq!(answers.next().unwrap().unwrap(), key);
        }
        drop(keys);
        assert!(query.wait().unwrap().success());
    }
}

#[test]
fn query_keeps_answering_from_the_filter_that_it_opened() {
    let folder = Folder::new();
    folder.write_keys("keys", users(0..50_000));
    folder.run("build keys -o f");
    assert_eq!(folder.count("f keys --mmap"), 50_000);
    let mut command = folder.command("query f -");
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut query = command.spawn().unwrap();
    let mut keys = query.stdin.take().unwrap();
    let mut answers = BufReader::new(query.stdout.take().unwrap()).lines();
    for key in users(0..100) {
        keys.write_all(format!("{key}\n").as_bytes()).unwrap();
        assert_eq!(answers.next().unwrap().unwrap(), key);
        // In place, as `cp` does.
        folder.write("f", "something else");
    }
    drop(keys);
    assert!(query.wait().unwrap().success());
}

fn partitions() -> Folder {
    let folder = Folder::new();
    folder.write_keys("large", users(0..9000));
    folder.write_keys("overlapping", users(8000..10_000));
    folder.write("empty", "");
    folder.write_keys("all", users(0..10_000));
    folder
}

#[test]
fn unequal_overlapping_and_empty_partitions_merge() {
    let folder = partitions();
    for variant in variants(|can| can.merge) {
        folder.run(&format!(
            "build empty -o a --n 10k --variant {variant} --force"
        ));
        folder.run(&format!("build large -o b --n 10k --variant {variant}"));
        folder.run("build overlapping -o c --like b");
        let merged = folder.json("merge a b c -o a");
        assert_eq!(folder.count("a all"), 10_000, "{variant}");
        let whole = folder.json(&format!("build all -o whole --variant {variant}"));
        assert_eq!(merged["fill_ratio"], whole["fill_ratio"], "{variant}");
    }
}

#[test]
fn like_copies_options_hash_seed_and_key_type() {
    let folder = Folder::new();
    folder.write_keys("low", 0..500);
    folder.write_keys("high", 500..1000);
    folder.run(
        "build low -o a --n 1k --option block_bits=64 --hash wyhash --seed 9 --key-type int64",
    );
    folder.run("build high -o b --like a --fpr 1%");
    folder.run("merge a b -o both");
    assert_eq!(folder.count("both low") + folder.count("both high"), 1000);
    folder.fails("build high -o b --like a --fpr 1e-9", "give --n");
    folder.fails(
        "build high -o b --like a --variant classic",
        "leave out --variant",
    );
}

#[test]
fn a_failed_merge_prints_a_command_that_works() {
    let folder = partitions();
    folder.write_keys("other", users(9000..18_000));
    let failures = [
        ("overlapping", "differ in size"),
        ("other", "distinct keys but are sized for 9,000"),
    ];
    for (second, reason) in failures {
        folder.run("build large -o a --fpr 0.1%");
        folder.run(&format!("build {second} -o b --fpr 0.1%"));
        let message = folder.fails("merge a b -o both", reason);
        let advised = message
            .lines()
            .find_map(|line| line.strip_prefix("  bloomlab "))
            .unwrap();
        assert!(advised.contains("--fpr 0.1%"), "{advised}");
        folder.run(&advised.replace("KEYS", "large").replace("PART", "a"));
        folder.run(&advised.replace("KEYS", second).replace("PART", "b"));
        folder.run("merge a b -o both");
    }
}

#[test]
fn filters_that_differ_do_not_merge() {
    let folder = Folder::new();
    folder.write_keys("keys", 0..100);
    folder.run("build keys -o a");
    for difference in [
        "--seed 1",
        "--hash wyhash",
        "--key-type int64",
        "--key-type hex",
        "--variant classic",
    ] {
        folder.write_keys("even", 10..100);
        folder.run(&format!("build even -o b --n 100 {difference}"));
        folder.fails("merge a b -o both", "--like a");
    }
    for variant in variants(|can| !can.merge) {
        folder.run(&format!("build keys -o b --variant {variant}"));
        folder.fails("merge b b -o both", "cannot be merged");
    }
    assert!(!folder.path("both").exists());
}

#[test]
fn damaged_files_are_errors_in_every_command() {
    let folder = Folder::new();
    folder.write_keys("keys", users(0..100));
    folder.run("build keys -o good");
    let good = folder.read("good");
    let mut flipped = good.clone();
    flipped[good.len() - 20] ^= 1;
    for (bytes, reason) in [
        (&good[..good.len() - 1], "cut short"),
        (&flipped[..], "checksum"),
        (b"", "not a bloomlab filter"),
        (b"user1\n", "order of the arguments"),
    ] {
        folder.write("bad", bytes);
        for command in [
            "inspect bad",
            "query bad keys",
            "merge good bad -o f",
            "build keys -o f --like bad",
        ] {
            folder.fails(command, reason);
        }
    }
}

#[test]
fn mistakes_are_refused_and_lose_nothing() {
    let folder = Folder::new();
    folder.write("keys", "a\n");
    folder.fails("build keys -o nowhere/f", "cannot write");
    folder.fails("build missing -o f", "cannot read missing");
    folder.fails("build keys -o f --hash ahash", "cannot be saved");
    folder.fails("build keys -o f --variant bloked", "`blocked`");
    folder.fails("build keys -o f --sizing writer", "--format");
    folder.fails("build keys -o f --n 1e15", "capacity");
    assert!(!folder.path("f").exists());
}

#[test]
fn the_command_that_a_failed_merge_prints_keeps_the_hash_and_seed() {
    let folder = Folder::new();
    for (part, keys) in [("east", 0..1000), ("west", 1000..2000)] {
        folder.write_keys("KEYS", keys);
        folder.run(&format!("build KEYS -o {part} --hash siphash --seed 5"));
    }
    let error = folder.fails("merge east west -o all", "distinct keys");
    let (_, command) = error.rsplit_once("bloomlab ").unwrap();
    let rebuilt = folder.json(command);
    assert_eq!(rebuilt["hash"], "siphash");
    assert_eq!(rebuilt["seed"], 5);
}

#[test]
fn a_folder_is_not_a_key_file() {
    Folder::new().fails("build . -o filter", "is a folder");
}

#[test]
#[cfg(target_os = "linux")]
fn a_growing_filter_that_runs_out_of_memory_says_so() {
    let folder = Folder::new();
    // The set's table must then double to 75 MB beside the old one.
    folder.write_keys("keys", 0..3_700_000);
    let script =
        r#"ulimit -v 100000; exec "$0" build keys -o f --variant exact --key-type int64 --n 1"#;
    let output = std::process::Command::new("sh")
        .args(["-c", script, env!("CARGO_BIN_EXE_bloomlab")])
        .current_dir(folder.path(""))
        .output()
        .unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(1), "{errors}");
    assert!(
        errors.contains("out of memory") && !folder.path("f").exists(),
        "{errors}"
    );
}

#[test]
fn a_time_window_is_built_from_keys_that_all_come_at_once() {
    let folder = Folder::new();
    folder.write_keys("keys", users(0..5_000));
    let summary = folder.json("build keys -o f --variant rotating --option window=1h");
    assert!(summary["fpr"].as_f64().unwrap() <= 0.01, "{summary}");
    assert_eq!(folder.json("query f keys")["absent"], 0);
}
