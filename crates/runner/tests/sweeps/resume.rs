use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bloomlab_results::manifest::{Manifest, Shard};
use bloomlab_runner::sweep::join_shards;

use crate::support::{Lab, Wrapped, texts};

const SPEC: &str = "measure = 'fpr'
                    max_probes = '50k'
                    [sweep]
                    variant = ['classic', 'blocked', 'wrapped']
                    keys = { file = 'keys.txt' }
                    bits_per_key = [10, 6]";

/// A lab in which a run of [`SPEC`] has died part of the way through.
fn interrupted() -> Lab {
    let is_fatal = Arc::new(AtomicBool::new(true));
    let switch = is_fatal.clone();
    let lab = Wrapped::tampering(move |_, _, _| assert!(!switch.load(Ordering::SeqCst))).lab();
    lab.write_keys("keys.txt", 0..1000);
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build();
    let run = || one_thread.unwrap().install(|| lab.run(SPEC));
    assert!(catch_unwind(AssertUnwindSafe(run)).is_err());
    assert!(!lab.path("out/test/results.csv").exists());
    is_fatal.store(false, Ordering::SeqCst);
    lab
}

fn sound() -> Lab {
    let lab = Wrapped::over_its_formula(Some(1.0)).lab();
    lab.write_keys("keys.txt", 0..1000);
    lab
}

#[test]
fn a_killed_run_resumes_and_a_finished_one_starts_afresh() {
    let lab = interrupted();
    let journals = fs::read_dir(lab.path("out/test/.unfinished")).unwrap();
    let journal = journals.map(|it| it.unwrap().path()).next().unwrap();
    let text = fs::read(&journal).unwrap();
    fs::write(&journal, &text[..text.len() - 9]).unwrap();

    let edited = format!("# A comment.\n{SPEC}\n[[chart]]\nx = 'm'\ny = 'fpr'");
    assert_eq!(lab.run(&edited).unwrap().resumed, 3);
    assert_eq!(lab.results(), sound().rows(SPEC));
    assert_eq!(lab.run(SPEC).unwrap().resumed, 0);
}

#[test]
fn rows_of_another_spec_or_key_file_are_not_resumed() {
    let reseeded = format!("seed = 2\n{SPEC}");
    assert_eq!(interrupted().run(&reseeded).unwrap().resumed, 0);

    let lab = interrupted();
    lab.write_keys("keys.txt", 1..1001);
    assert_eq!(lab.run(SPEC).unwrap().resumed, 0);
}

fn run_shard(lab: &mut Lab, spec: &str, index: usize, count: usize) {
    lab.shard = Some(Shard { index, count });
    lab.run(spec).unwrap();
    lab.shard = None;
}

fn join(lab: &Lab) -> Result<bool, String> {
    let outcome = join_shards(&lab.path("out")).pop().expect("a sharded run");
    let pending = outcome.map(|summary| summary.timings_pending);
    pending.map_err(|error| error.to_string())
}

#[test]
fn shards_join_into_the_rows_of_a_whole_run() {
    // With eight shards, two have no cell.
    for count in [1, 4, 8] {
        let mut lab = sound();
        (1..=count).for_each(|index| run_shard(&mut lab, SPEC, index, count));
        assert_eq!(join(&lab), Ok(false));
        assert_eq!(lab.results(), sound().rows(SPEC));
        assert_eq!(Manifest::read(&lab.path("out/test")).unwrap().shard, None);
        assert!(join_shards(&lab.path("out")).is_empty());
    }
}

#[test]
fn a_missing_or_foreign_shard_is_named_and_the_old_results_stay() {
    let mut lab = sound();
    let before = lab.rows(SPEC);
    run_shard(&mut lab, &format!("seed = 2\n{SPEC}"), 2, 3);
    run_shard(&mut lab, SPEC, 1, 3);
    run_shard(&mut lab, SPEC, 3, 3);
    let error = join(&lab).unwrap_err();
    assert!(
        error.contains("lacks --shard 2/3 (rows from another spec"),
        "{error}"
    );
    assert_eq!(lab.results(), before);
}

#[test]
fn shards_leave_the_timings_to_a_plain_run() {
    let spec = "rounds = 1\nmax_probes = '9k'\n[sweep]\nvariant = 'blocked'\nn = ['9k', '10k']";
    let mut lab = Lab::new();
    (1..=2).for_each(|index| run_shard(&mut lab, spec, index, 2));
    assert_eq!(join(&lab), Ok(true));
    assert_eq!(texts(&lab.results(), "miss_ns"), ["", ""]);

    assert_eq!(lab.run(spec).unwrap().resumed, 2);
    assert!(!texts(&lab.results(), "miss_ns").contains(&""));
}

#[test]
fn files_that_no_run_wrote_are_not_overwritten() {
    let lab = sound();
    fs::create_dir_all(lab.path("out/test")).unwrap();
    fs::write(lab.path("out/test/results.csv"), "mine").unwrap();
    assert!(lab.error(SPEC).contains("would be overwritten"));
    assert_eq!(fs::read(lab.path("out/test/results.csv")).unwrap(), b"mine");
}

#[test]
#[cfg(unix)]
fn the_folder_stays_locked_until_its_charts_are_drawn() {
    let lab = sound();
    let draw = |_: &_| {
        assert!(lab.error(SPEC).contains("another run is writing"));
        Ok(())
    };
    lab.open(SPEC, |sweep| sweep.run_and_draw(&lab.settings(), draw))
        .unwrap();
    lab.run(SPEC).unwrap();
}

#[test]
fn a_run_that_measures_nothing_keeps_the_old_results() {
    let mut lab = sound();
    let before = lab.rows(SPEC);
    lab.memory_budget = 10;
    assert!(
        lab.error(SPEC)
            .contains("no cell could be measured: too large")
    );
    assert_eq!(lab.results(), before);
}
