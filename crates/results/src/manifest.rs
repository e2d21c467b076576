//! `run.json`: what was run, by which build and on what machine.

use std::fmt;
use std::fs;
use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, Result};
use bloomlab_output::write_atomically;
use serde::{Deserialize, Serialize};

use crate::column::{Column, Unit};
use crate::machine::Machine;

/// The manifest, in a run's folder.
pub const MANIFEST_FILE: &str = "run.json";
/// The rows, in a run's folder.
pub const RESULTS_FILE: &str = "results.csv";
/// The verbatim copy of the spec, in a run's folder.
pub const SPEC_FILE: &str = "spec.toml";

/// Everything needed to cite or repeat a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    /// The spec's file name without its extension, which also names the run's folder.
    pub name: String,
    pub question: String,
    /// The spec's path from the run's folder.
    pub spec_path: String,
    pub spec_text: String,
    pub seed: u64,
    /// The version of bloomlab.
    pub version: String,
    pub compiler: String,
    pub machine: Machine,
    /// A digest of the spec's settings, the files that it names and the program that ran it.
    /// Rows are only ever mixed with rows of the same fingerprint.
    pub fingerprint: String,
    /// Set when the folder holds only a part of the cells.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// Time spent measuring.
    pub seconds: f64,
    /// The most memory that the process had held when the run ended, where the system tells.
    pub peak_memory_bytes: Option<u64>,
    /// The columns of `results.csv`, in order.
    pub columns: Vec<Column>,
}

impl Manifest {
    /// Reads the manifest of the run in `folder`.
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(MANIFEST_FILE);
        let text = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        Self::parse(&text)
            .with_context(|| format!("{} was not written by `bloomlab run`", path.display()))
    }

    fn parse(text: &[u8]) -> serde_json::Result<Self> {
        let mut json: serde_json::Value = serde_json::from_slice(text)?;
        let columns = json.get_mut("columns").and_then(|it| it.as_array_mut());
        for column in columns.into_iter().flatten() {
            if let (Some(name), Some(label)) = (column["name"].as_str(), column["label"].as_str())
                && column["unit"].is_null()
            {
                column["unit"] = serde_json::to_value(Unit::implied_by(name, label))?;
            }
        }
        serde_json::from_value(json)
    }

    /// Writes the manifest into `folder`, all or nothing.
    pub fn write(&self, folder: &Path) -> Result<()> {
        let text = serde_json::to_string_pretty(self)? + "\n";
        write_atomically(&folder.join(MANIFEST_FILE), text.as_bytes())
    }

    /// Whether `spec_text` is the text that was run, whatever its line ends.
    pub fn was_run_from(&self, spec_text: &str) -> bool {
        self.spec_text.lines().eq(spec_text.lines())
    }

    /// The column called `name`.
    pub fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|column| column.name == name)
    }
}

/// Part `index` of a sweep split into `count` parts, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Shard {
    pub index: usize,
    pub count: usize,
}

impl Shard {
    /// Shards take the cells in turn. Each pass starts one shard later, or else two shards over
    /// `n = ["1k", "1B"]` would split into all the small cells and all the large ones.
    pub fn holding(cell: usize, count: usize) -> Self {
        let index = (cell + cell / count) % count + 1;
        Self { index, count }
    }
}

impl FromStr for Shard {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = || {
            let (index, count) = text.split_once('/')?;
            let (index, count) = (index.trim().parse().ok()?, count.trim().parse().ok()?);
            (1..=count)
                .contains(&index)
                .then_some(Self { index, count })
        };
        parse().context("a shard is written I/N with I from 1 to N, such as 1/4")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}", self.index, self.count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_column_that_was_stored_with_no_unit_takes_one_from_its_name() {
        let mut json = serde_json::to_value(Manifest::default()).unwrap();
        json["columns"] = serde_json::json!([
            { "name": "fpr_low", "label": "Rate", "role": "figure", "scale": "log" },
            { "name": "window", "label": "Window (s)", "role": "axis", "scale": "log" },
            { "name": "bit_rate", "label": "", "role": "axis", "scale": "log", "unit": "plain" },
        ]);
        let manifest = Manifest::parse(json.to_string().as_bytes()).unwrap();
        let units = Vec::from_iter(manifest.columns.iter().map(|column| column.unit));
        assert_eq!(units, [Unit::Share, Unit::Seconds, Unit::Plain]);
    }
}
