//! `index.html`.

use std::fs;

use bloomlab_report::{Report, report};

use crate::fixture::{RATES, Results};

fn page(results: &Results) -> (Report, String) {
    let report = report(results.root(), Vec::new()).unwrap();
    let html = fs::read_to_string(&report.page).unwrap();
    (report, html)
}

#[test]
fn the_page_has_every_run_and_needs_no_network() {
    let results = Results::new(RATES, "");
    results.add("large/lsm #1", RATES, "");
    results.edit_manifest(|manifest| manifest.machine.cpu = "Zen 9".into());
    let (report, html) = page(&results);
    assert_eq!(
        [report.runs, report.charts, report.problems.len()],
        [2, 2, 0]
    );
    for part in [
        "<h2>What of run?</h2>",
        "src=\"./run/fpr-by-n.svg\"",
        "src=\"./large/lsm%20%231/fpr-by-n.svg\"",
        "[\"blocked\",10000000,4,0.02,0.02,0.01,0.03]",
        "<dd>Zen 9</dd>",
    ] {
        assert!(html.contains(part), "{part}");
    }
    assert!(!html.contains("http"));
    assert_eq!(page(&results).1, html);
}

#[test]
fn disagreements_and_lost_keys_come_before_any_run() {
    let csv = "variant,k,fpr,fpr_model,false_negatives,verdict\n\
        classic,1,0.01,0.01,0,agrees\nclassic,2,0.02,0.01,0,disagrees\nclassic,3,0.01,0.01,2,agrees\n";
    let (report, html) = page(&Results::new(csv, ""));
    let (head, _) = html.split_once("<main>").unwrap();
    assert_eq!(report.disagreements, 2);
    assert!(head.contains("k = 2: <b>fpr is 2%, and the formula says 1%</b>"));
    assert!(head.contains("k = 3: <b>2 false negatives</b>"));
    assert!(!head.contains("No row disagrees"));

    let sound = Vec::from_iter(csv.lines().take(2)).join("\n");
    assert!(
        page(&Results::new(&sound, ""))
            .1
            .contains("No row disagrees")
    );
}

#[test]
fn a_broken_run_is_named_and_does_not_stop_the_others() {
    let results = Results::new(RATES, "");
    results.add("broken", RATES, "");
    fs::remove_file(results.root().join("broken/results.csv")).unwrap();
    let (report, html) = page(&results);
    assert_eq!([report.runs, report.problems.len()], [1, 1]);
    assert!(html.contains("Missing from this page") && html.contains("What of run?"));
}

#[test]
fn names_and_questions_stay_text() {
    let markup = "</script><!--<blink>";
    let csv = format!("variant,k,fpr,verdict\n{markup},1,0.1,disagrees\nclassic,1,0.1,{markup}\n");
    let results = Results::new(&csv, "");
    results.edit_manifest(|manifest| {
        manifest.question = markup.into();
        manifest.machine.cpu = markup.into();
        manifest.columns[2].label = format!("\"{markup}");
    });
    let (_, html) = page(&results);
    assert!(!html.contains("<blink>"));
    assert_eq!(html.matches("</script>").count(), 2);
    assert!(html.contains("<h2>&#60;/script&#62;&#60;!--&#60;blink&#62;</h2>"));
}

#[test]
fn a_folder_without_runs_says_how_to_make_one() {
    let empty = tempfile::tempdir().unwrap();
    assert!(
        report(empty.path(), Vec::new())
            .unwrap_err()
            .to_string()
            .contains("bloomlab run")
    );
    assert_eq!(fs::read_dir(empty.path()).unwrap().count(), 0);
}

#[test]
fn a_failed_run_is_shown_up_front_and_its_folder_is_left_as_it_is() {
    let results = Results::new("variant,status,fpr\nclassic,wrong answer: no hit,0.1\n", "");
    let failed = results.root().join("run.failed");
    fs::rename(results.run(), &failed).unwrap();
    let (report, html) = page(&results);
    assert_eq!([report.disagreements, report.charts], [1, 0]);
    assert!(html.contains("<b>wrong answer: no hit</b>"));
}
