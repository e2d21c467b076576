//! A Rust program that builds a candidate and uses it as the question does.

use bloomlab::hash::{AHash, AnyHash, HashFunction, Murmur3, SipHash, WyHash};
use bloomlab_keys::quantity::Count;
use bloomlab_runner::registry::Call;

use crate::fit;
use crate::question::{Need, Question};
use crate::shortlist::Candidate;

/// `None` for a variant or hash from outside the `bloomlab` crate, whose types are not known here.
pub fn snippet(question: &Question, candidate: &Candidate) -> Option<String> {
    let keys = match question.keys.mean_bytes() {
        Some(_) => r#"["alice", "bob"]"#,
        None => "[17_u64, 42]",
    };
    let mut lines = vec![
        format!("let keys = {keys};"),
        format!("let config = {};", config(candidate)?),
    ];
    lines.extend(build(question, candidate)?);
    lines.extend(match question.call {
        Call::Single => vec!["assert!(filter.contains(keys[0]));".to_owned()],
        Call::Batch => vec![
            "let mut answers = [false; 2];".to_owned(),
            "filter.contains_batch(&keys, &mut answers);".to_owned(),
            "assert_eq!(answers, [true, true]);".to_owned(),
        ],
    });
    if question.needs(Need::Remove) {
        lines.push("assert!(filter.remove(keys[0])); // Only ever a key that went in.".to_owned());
    }
    Some(format!(
        "use bloomlab::prelude::*;\n\n\
         fn main() -> Result<(), Box<dyn std::error::Error>> {{\n    {}\n    Ok(())\n}}\n",
        lines.join("\n    ")
    ))
}

fn config(candidate: &Candidate) -> Option<String> {
    let capacity = Count(candidate.request.capacity).grouped();
    let capacity = capacity.replace(',', "_");
    let rate = candidate.target;
    let config = format!("Config::new({capacity}, Size::Rate({rate:?}))");
    match candidate.request.hash {
        hash if hash == AnyHash::default() => Some(config),
        hash => Some(format!("{config}.hash({})", type_of(hash)?)),
    }
}

/// The prelude's name for `hash`.
fn type_of(hash: AnyHash) -> Option<String> {
    let named = |it: &dyn std::fmt::Debug, name| (name == hash.name()).then(|| format!("{it:?}"));
    named(&WyHash, WyHash.name())
        .or(named(&AHash, AHash.name()))
        .or(named(&Murmur3, Murmur3.name()))
        .or(named(&SipHash, SipHash.name()))
}

/// The lines that leave `filter` with `keys` in it.
fn build(question: &Question, candidate: &Candidate) -> Option<Vec<String>> {
    let (api, can) = (candidate.variant.rust?, candidate.variant.capabilities);
    let name = api.type_name;
    let insert = |target: &str, prefix: &str, suffix: &str| match question.call {
        Call::Batch => vec![format!("{target}.{prefix}insert_batch(&keys){suffix};")],
        Call::Single => vec![
            "for key in keys {".to_owned(),
            format!("    {target}.{prefix}insert(key){suffix};"),
            "}".to_owned(),
        ],
    };

    let mut lines = Vec::new();
    if can.built_once {
        lines.push(format!("let mut builder = {name}::builder(&config)?;"));
        lines.extend(insert("builder", "", "?"));
        lines.push("let filter = builder.build()?;".to_owned());
        return Some(lines);
    }
    let empty = match candidate.variant.options_source(&candidate.request) {
        Some(options) => {
            lines.push(format!("let options = {options};"));
            format!("{name}::with_options(&config, &options)?")
        }
        None => format!("{name}::with_config(&config)?"),
    };
    lines.push(match question.needs(Need::Concurrent) {
        true => format!("let filter = {empty}.into_concurrent();"),
        false => format!("let mut filter = {empty};"),
    });
    if fit::is_timed(&candidate.request) {
        lines.push("// Tell it the time before each insert or lookup.".to_owned());
        lines.push("filter.advance_to(std::time::UNIX_EPOCH.elapsed()?);".to_owned());
    }
    if can.refuses {
        lines.push("// Every insert takes room, even of a key that is in.".to_owned());
    }
    lines.extend(match can.refuses {
        true => insert("filter", "try_", "?"),
        false => insert("filter", "", ""),
    });
    Some(lines)
}
