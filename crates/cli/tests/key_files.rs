//! A refused key file is read once it is given the flag that the error names.

mod files_support;

use files_support::Folder;

#[test]
fn the_flag_that_an_error_names_finds_the_keys() {
    for (content, flags, fix, keys) in [
        (
            &b"id,name\n1,Ann\n2,Bob\n"[..],
            "",
            "--column name",
            "Ann\nBob\n",
        ),
        (b"# made up\na\nb # note\n", "", "--comments #", "a\nb\n"),
        (b"0.0.0.0 a\n0.0.0.0 b\n", "", "--field 2", "a\nb\n"),
        (
            b"tea\ncaf\xe9\n",
            "",
            "--encoding windows-1252",
            "tea\ncafé\n",
        ),
        (
            b"2B370A:10\n10F719:13\n",
            "--key-type hex",
            "--field 1 --delimiter :",
            "2b370a\n10f719\n",
        ),
    ] {
        let folder = Folder::new();
        folder.write("saved", content);
        folder.write("clean", keys);
        let build = format!("build saved -o f --fpr 1e-6 {flags}");
        folder.fails(&build, fix.split(' ').next().unwrap());
        folder.run(&format!("{build} {fix}"));
        assert_eq!(folder.run("query f clean"), keys, "{fix}");
    }
}
