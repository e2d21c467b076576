//! Every snippet that the advisor can print compiles without a warning, and runs.

use std::env::consts::EXE_SUFFIX;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use bloomlab_advisor::shortlist::{Candidate, qualifies};
use bloomlab_advisor::{Need, Question, Sample, snippet};
use bloomlab_runner::keys::Shape;
use bloomlab_runner::registry::{Call, Registry};

/// Each thing that changes a snippet, with both calls.
fn questions(registry: &Registry) -> Vec<Question> {
    let plain = Question {
        is_static: true,
        ..Question::new(20_000)
    };
    let with = |change: &dyn Fn(&mut Question)| {
        let mut question = plain.clone();
        change(&mut question);
        question
    };
    let mut questions = vec![
        plain.clone(),
        with(&|it| it.keys = Sample::generated(Shape::Url)),
        with(&|it| it.window = Some(Duration::from_hours(24))),
    ];
    let needs = [Need::Remove, Need::Expire, Need::Concurrent];
    questions.extend(needs.map(|need| with(&|it| it.needs = [need].into())));
    let batched = questions.clone().into_iter().map(|question| Question {
        call: Call::Batch,
        ..question
    });
    questions.extend(batched);
    // One variant is enough to show that a hash is named rightly.
    questions.extend(registry.hashes().iter().map(|&hash| Question {
        hash,
        needs: [Need::Expire].into(),
        ..plain.clone()
    }));
    questions
}

/// The build of the `bloomlab` crate that was made last, and so from the present source.
fn newest_library(folder: &Path) -> PathBuf {
    let files = fs::read_dir(folder).unwrap().map(Result::unwrap);
    let libraries = files.filter(|file| {
        let name = file.file_name().to_string_lossy().into_owned();
        name.starts_with("libbloomlab-") && name.ends_with(".rlib")
    });
    let newest = libraries.max_by_key(|file| file.metadata().unwrap().modified().unwrap());
    newest.expect("cargo builds it beside this test").path()
}

#[track_caller]
fn assert_succeeds(command: &mut Command) {
    let output = command.output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{errors}");
}

#[test]
fn the_snippet_of_every_variant_compiles_and_runs() {
    let registry = Registry::builtin();
    let questions = questions(&registry);
    let (mut modules, mut calls) = (String::new(), String::new());
    let variants = registry.variants().iter();
    for variant in variants.filter(|it| it.capabilities.own_hash.is_none()) {
        let before = calls.len();
        for question in questions.iter().filter(|it| qualifies(it, variant).is_ok()) {
            let candidate = Candidate::new(question, variant, 0.001).unwrap();
            let source = snippet(question, &candidate).expect(variant.name);
            // Beside running, it must build the very filter that was advised.
            let (name, bits) = (variant.name, candidate.plan.bits);
            let info = match question.needs(Need::Concurrent) {
                true => "filter.into_inner().info()",
                false => "filter.info()",
            };
            let is_sized_ahead = !variant.capabilities.built_once && !variant.capabilities.exact;
            let check = format!(
                "let info = {info}; assert_eq!(info.variant, {name:?}); \
                 assert!(info.bits == {bits} || !{is_sized_ahead}); Ok(())"
            );
            let source = source
                .replace("Ok(())", &check)
                .replace("fn main", "pub fn main");
            let module = format!("snippet_{}", calls.len());
            writeln!(modules, "mod {module} {{\n{source}}}").unwrap();
            writeln!(calls, "{module}::main().unwrap();").unwrap();
        }
        assert!(calls.len() > before, "{variant:?} is never advised");
    }

    let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let source = scratch.path().join("snippets.rs");
    let program = scratch.path().join(format!("snippets{EXE_SUFFIX}"));
    fs::write(&source, format!("{modules}\nfn main() {{\n{calls}}}\n")).unwrap();
    let this_test = std::env::current_exe().unwrap();
    let dependencies = this_test.parent().unwrap();
    assert_succeeds(
        Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()))
            .args(["--edition=2024", "-Dwarnings"])
            .arg(format!("-Ldependency={}", dependencies.display()))
            .arg(format!(
                "--extern=bloomlab={}",
                newest_library(dependencies).display()
            ))
            .arg(&source)
            .arg("-o")
            .arg(&program),
    );
    assert_succeeds(&mut Command::new(program));
}
