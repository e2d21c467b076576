//! What `-o` replaces, and what it leaves behind.

mod files_support;

use std::fs;
use std::io::Write;
use std::process::Stdio;

use files_support::{Folder, variants};

const FORMATS: [&str; 5] = ["bloomlab", "parquet", "guava", "spark-v1", "spark-v2"];

#[test]
fn only_a_filter_is_replaced_unless_forced() {
    let folder = Folder::new();
    folder.write("keys", "a\n");
    folder.run("build keys -o part");
    let others: [&[u8]; 5] = [
        b"notes\n",
        b"BLOOMLAB notes\n",
        b"PAR1 data",
        b"PARE data",
        &[1; 99],
    ];
    for command in ["build keys -o f", "merge part part -o f"] {
        for content in others {
            folder.write("f", content);
            folder.fails(command, "f is not a filter");
            assert_eq!(folder.read("f"), content);
            folder.run(&format!("{command} --force"));
            assert_eq!(folder.count("f keys"), 1);
        }
    }
    // An empty file, as `mktemp` makes, and then each format in place of another.
    folder.write("f", "");
    for format in FORMATS.iter().chain(&FORMATS) {
        folder.run(&format!("build keys -o f --format {format}"));
    }
}

#[test]
fn not_even_force_replaces_the_key_file() {
    let folder = Folder::new();
    folder.write("keys", "a\n");
    folder.fails("build keys -o ./keys --force", "the key file itself");
    assert_eq!(folder.read("keys"), b"a\n");
}

#[test]
fn no_keys_never_replace_a_filter_that_has_some() {
    let folder = Folder::new();
    folder.write("keys", "a\n");
    let variants = variants(|_| true)
        .into_iter()
        .map(|name| format!("--variant {name}"));
    for kind in variants.chain(FORMATS.map(|name| format!("--format {name}"))) {
        folder.run(&format!("build keys -o f {kind}"));
        let good = folder.read("f");
        // Standard input is empty, as after `cat missing |`.
        let build_empty = format!("build - -o f {kind}");
        folder.fails(&build_empty, "there were no keys");
        assert!(folder.read("f") == good, "{kind}");
        folder.run(&format!("{build_empty} --force"));
        folder.run(&build_empty);
    }
    folder.run("build - -o empty");
    folder.run("build keys -o f");
    folder.fails("merge empty empty -o f", "there were no keys");
}

#[cfg(unix)]
#[test]
fn a_link_is_written_through_and_modes_are_ordinary_or_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = Folder::new();
    let mode = |name| {
        fs::metadata(folder.path(name))
            .unwrap()
            .permissions()
            .mode()
            & 0o777
    };
    folder.write("keys", "a\n");
    symlink("target", folder.path("link")).unwrap();
    folder.run("build keys -o link");
    assert_eq!(mode("target"), mode("keys"));

    fs::set_permissions(folder.path("target"), fs::Permissions::from_mode(0o600)).unwrap();
    folder.write("keys", "b\n");
    folder.run("build keys -o link");
    assert!(folder.path("link").is_symlink());
    assert_eq!((folder.count("target keys"), mode("target")), (1, 0o600));
}

#[test]
fn a_killed_build_leaves_the_old_file_and_nothing_else() {
    let folder = Folder::new();
    folder.write("f", "old");
    let mut command = folder.command("build - -o f --n 1M --force");
    let mut build = command.stdin(Stdio::piped()).spawn().unwrap();
    // More than a pipe holds, so the build is under way when this returns.
    let keys = b"key\n".repeat(500_000);
    build.stdin.as_mut().unwrap().write_all(&keys).unwrap();
    build.kill().unwrap();
    build.wait().unwrap();
    assert_eq!(folder.read("f"), b"old");
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 1);
}

#[cfg(target_os = "linux")]
#[test]
fn a_signal_in_the_middle_of_a_save_leaves_nothing() {
    use std::os::unix::process::ExitStatusExt;
    let folder = Folder::new();
    folder.write("keys", "a\n");
    // Passing the limit on a file's size sends a signal, which ends the process as Ctrl-C does.
    let script = r#"ulimit -c 0; ulimit -f 8; exec "$0" build keys -o f --n 1M"#;
    let ended = std::process::Command::new("sh")
        .args(["-c", script, env!("CARGO_BIN_EXE_bloomlab")])
        .current_dir(folder.path(""))
        .status();
    assert!(ended.unwrap().signal().is_some());
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 1);
}
