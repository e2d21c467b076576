//! Every snippet that the advisor can print compiles without a warning, and runs.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use bloomlab_advisor::shortlist::{Candidate, qualifies};
use bloomlab_advisor::{Need, Question, Sample, snippet};
use bloomlab_keys::KeyShape;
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
        with(&|it| it.keys = Sample::generated(KeyShape::Url)),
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

    // The folder is kept, so that a later run need not compile the library again.
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR")).join("snippets");
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let library = workspace.join("crates/filters");
    let manifest = format!(
        "[package]\nname = 'snippets'\nedition = '2024'\n[workspace]\n\
         [dependencies]\nbloomlab.path = {library:?}\n\
         [lints.rust]\nwarnings = 'deny'\n[profile.dev]\ndebug = false\n"
    );
    fs::create_dir_all(scratch.join("src")).unwrap();
    fs::write(scratch.join("Cargo.toml"), manifest).unwrap();
    // The workspace's versions are the ones that are at hand offline.
    fs::copy(workspace.join("Cargo.lock"), scratch.join("Cargo.lock")).unwrap();
    let program = format!("{modules}\nfn main() {{\n{calls}}}\n");
    fs::write(scratch.join("src/main.rs"), program).unwrap();
    assert_succeeds(
        Command::new(env!("CARGO"))
            .args(["run", "--offline", "--target-dir", "target"])
            .current_dir(scratch),
    );
}
