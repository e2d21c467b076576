//! Prints the facts of a saved filter.

use std::io::{self, Write};

use anyhow::Result;
use bloomlab_files::Summary;
use bloomlab_keys::quantity::{ByteSize, Count, Rate, Share};

pub fn print_one(summary: &Summary, json: bool) -> Result<()> {
    let text = if json {
        serde_json::to_string_pretty(summary)?
    } else {
        describe(summary)
    };
    Ok(writeln!(io::stdout(), "{text}")?)
}

pub fn print_row_groups(summaries: &[Summary], json: bool) -> Result<()> {
    let text = match json {
        true => serde_json::to_string_pretty(summaries)?,
        false => Vec::from_iter(summaries.iter().map(describe)).join("\n\n"),
    };
    Ok(writeln!(io::stdout(), "{text}")?)
}

fn describe(summary: &Summary) -> String {
    let grouped = |count| Count(count).grouped();
    let estimate = grouped(summary.estimated_keys.round() as u64);
    let keys = if summary.fill_ratio == 1.0 && summary.count.is_none() {
        "too many to estimate".to_owned()
    } else if summary.over_capacity == Some(true) {
        format!("about {estimate}, past the capacity")
    } else {
        format!("about {estimate}")
    };
    let rows = [
        (
            "row group",
            summary.row_group.map(|index| index.to_string()),
        ),
        ("format", Some(summary.format.to_owned())),
        ("variant", Some(summary.variant.to_owned())),
        (
            "hash",
            Some(format!("{}, seed {}", summary.hash, summary.seed)),
        ),
        (
            "key type",
            summary.key_type.map(|key_type| key_type.to_string()),
        ),
        (
            "spelling",
            summary.spelling.map(|spelling| spelling.to_string()),
        ),
        (
            "size",
            Some(format!(
                "{} ({} bits)",
                ByteSize(summary.bytes),
                grouped(summary.bits)
            )),
        ),
        ("k", summary.k.map(|k| k.to_string())),
        ("capacity", summary.capacity.map(grouped)),
        ("inserts", summary.count.map(grouped)),
        ("distinct keys", Some(keys)),
        ("filled", Some(Share(summary.fill_ratio).to_string())),
        ("rate now", Some(Rate(summary.fpr).to_string())),
        (
            "rate at capacity",
            summary.fpr_at_capacity.map(|rate| Rate(rate).to_string()),
        ),
    ];
    let known = rows
        .into_iter()
        .filter_map(|(label, value)| Some(format!("{label:<18}{}", value?)));
    Vec::from_iter(known).join("\n")
}
