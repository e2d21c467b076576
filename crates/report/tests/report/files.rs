//! Which files are read, replaced and removed.

use std::fs;

use crate::fixture::{RATES, Results, spec};

fn titled(title: &str) -> String {
    spec(&format!("x = 'k'; y = 'fpr'; title = '{title}'"))
}

#[test]
fn charts_are_edited_in_the_spec_that_was_run() {
    let results = Results::new(RATES, &titled("as run"));
    let original = results.root().join("original.toml");
    let copy = results.run().join("spec.toml");
    let title_after = |path, title| {
        fs::write(path, titled(title)).unwrap();
        results.render()[0].texts[0].text.clone()
    };
    assert_eq!(title_after(&original, "as run"), "as run");
    assert_eq!(title_after(&copy, "copy"), "copy");
    assert_eq!(title_after(&original, "original"), "original");
    assert_eq!(title_after(&copy, "copy again"), "original");
}

#[test]
fn a_mistake_names_the_spec_that_was_run_and_not_its_copy() {
    let spec = spec("x = 'k'; y = 'fpr'; where.n = 7");
    let results = Results::new(RATES, &spec);
    fs::write(results.root().join("original.toml"), spec).unwrap();
    assert!(results.render_error().contains("original.toml: line 4"));
}

#[cfg(unix)]
#[test]
fn a_page_or_chart_that_is_a_link_has_its_target_written() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let results = Results::new(RATES, &titled("first"));
    let site = tempfile::tempdir().unwrap();
    for (folder, name) in [
        (results.root(), "index.html"),
        (&results.run(), "fpr-by-k.svg"),
    ] {
        symlink(site.path().join(name), folder.join(name)).unwrap();
    }
    // The links dangle at first.
    for title in ["Monday", "Tuesday"] {
        fs::write(results.root().join("original.toml"), titled(title)).unwrap();
        results.edit_manifest(|manifest| manifest.question = title.into());
        bloomlab_report::report(results.root(), Vec::new()).unwrap();
        for target in ["index.html", "fpr-by-k.svg"].map(|name| site.path().join(name)) {
            assert!(fs::read_to_string(&target).unwrap().contains(title));
            assert_eq!(target.metadata().unwrap().permissions().mode() & 0o111, 0);
        }
    }
    assert!(results.root().join("index.html").is_symlink());
}

#[test]
fn an_edit_saved_by_windows_is_picked_up() {
    let results = Results::new(RATES, &titled("as run"));
    let text = format!("\u{feff}{}", titled("édité").replace('\n', "\r\n"));
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), &utf16] {
        fs::write(results.run().join("spec.toml"), bytes).unwrap();
        assert_eq!(results.render()[0].count("édité"), 1);
    }
}

#[test]
fn only_our_own_stale_charts_are_removed() {
    let results = Results::new(RATES, &titled("first"));
    results.render();
    let file = |name| results.run().join(name);
    fs::copy(file("fpr-by-k.svg"), file("for-the-paper.svg")).unwrap();
    fs::write(file("sketch.svg"), "<svg/>").unwrap();

    fs::write(file("spec.toml"), spec("x = 'nn'; y = 'fpr'")).unwrap();
    assert!(results.render_error().contains("line 2"));
    assert!(file("fpr-by-k.svg").exists());

    fs::write(file("spec.toml"), spec("x = 'n'; y = 'fpr'")).unwrap();
    results.render();
    let names = [
        "fpr-by-k.svg",
        "fpr-by-n.svg",
        "for-the-paper.svg",
        "sketch.svg",
    ];
    assert_eq!(
        names.map(|name| file(name).exists()),
        [false, true, true, true]
    );
}

#[test]
fn files_of_others_are_not_overwritten() {
    let results = Results::new(RATES, &titled("first"));
    let theirs = [
        results.run().join("fpr-by-k.svg"),
        results.root().join("index.html"),
    ];
    for path in &theirs {
        fs::write(path, "theirs").unwrap();
    }
    assert!(results.render_error().contains("move it out of the way"));
    assert!(bloomlab_report::report(results.root(), Vec::new()).is_err());
    assert_eq!(
        theirs.map(|path| fs::read_to_string(path).unwrap()),
        ["theirs"; 2]
    );
}

#[test]
fn rows_saved_again_by_a_spreadsheet_give_the_same_chart() {
    let results = Results::new(RATES, &titled("rates"));
    let clean = results.render();
    for saved in [
        format!("\u{feff}{},,,,,,\r\n", RATES.replace('\n', "\r\n")),
        RATES
            .replace("10000000", "1E+07")
            .replace(",0.001,", ",1.00E-03,"),
        RATES
            .replace("10000000", "\"10,000,000\"")
            .replace(",0.001,", ",0.10%,"),
        RATES.replace('\n', ",mine\n"),
    ] {
        fs::write(results.run().join("results.csv"), &saved).unwrap();
        assert_eq!(results.render(), clean, "{saved}");
    }
}

#[test]
fn rows_that_would_be_misread_are_refused() {
    let results = Results::new(RATES, &titled("rates"));
    for (saved, message) in [
        (
            RATES.replace(",0.001,", ",\"0,001\","),
            "\"0,001\" has a decimal comma",
        ),
        (RATES.replace(",0.001,", ",n/a,"), "row 4: fpr is \"n/a\""),
        (
            RATES.replace(",1000,4,", ",#REF!,4,"),
            "row 2: n is \"#REF!\"",
        ),
        (RATES.replace("fpr_high", "top"), "\"fpr_high\" is missing"),
    ] {
        fs::write(results.run().join("results.csv"), saved).unwrap();
        let found = results.render_error();
        assert!(found.contains(message), "{found}");
    }
}

#[test]
fn a_row_of_totals_is_not_drawn_as_a_result() {
    let results = Results::new("variant,status,k,fpr\nclassic,ok,1,0.1\nTotal,,1,0.1\n", "");
    assert!(results.render_error().contains("row 2 has no status"));
}
