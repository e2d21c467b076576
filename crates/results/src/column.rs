//! What a column of `results.csv` means. `run.json` lists them, so that a chart can show any
//! experiment without knowing what measured it.

use serde::{Deserialize, Serialize};

/// The variant of a row. Its values keep one colour and marker in every chart.
pub const VARIANT: &str = "variant";
/// The options of a row's [`VARIANT`]. Its values mean nothing across variants.
pub const OPTIONS: &str = "options";
/// The seed of a row's keys and filters.
pub const SEED: &str = "seed";
/// The SIMD level of a row's kernels.
pub const SIMD: &str = "simd";
/// Whether a row was measured, or else why not.
pub const STATUS: &str = "status";
/// Whether a row's measured rate agrees with its formula.
pub const VERDICT: &str = "verdict";
/// The [`VERDICT`] that needs a reader's attention.
pub const DISAGREES: &str = "disagrees";
/// Counts the keys that went in and were reported absent. Anything but 0 fails the run.
pub const FALSE_NEGATIVES: &str = "false_negatives";

/// One column of `results.csv`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    /// The CSV header.
    pub name: String,
    /// An axis title with its unit, such as "Lookup of an absent key (ns)".
    pub label: String,
    pub role: Role,
    pub scale: Scale,
    pub unit: Unit,
    /// The columns that bound this figure.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub interval: Option<Interval>,
    /// The column that predicts this figure.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
}

impl Column {
    /// A column of plain numbers or names, with no interval and no model.
    pub fn new(name: &str, label: &str, role: Role, scale: Scale) -> Self {
        Self {
            name: name.to_owned(),
            label: label.to_owned(),
            role,
            scale,
            unit: Unit::Plain,
            interval: None,
            model: None,
        }
    }

    pub fn axis(name: &str, label: &str, scale: Scale) -> Self {
        Self::new(name, label, Role::Axis, scale)
    }

    pub fn detail(name: &str, label: &str, scale: Scale) -> Self {
        Self::new(name, label, Role::Detail, scale)
    }

    pub fn figure(name: &str, label: &str, scale: Scale) -> Self {
        Self::new(name, label, Role::Figure, scale)
    }

    /// The median over a sweep's rounds, bounded by their quartiles.
    pub fn timing(name: &str, label: &str, scale: Scale) -> Self {
        Self::new(name, label, Role::Timing, scale).bounded()
    }

    /// Declares what the column's numbers measure.
    pub fn of(self, unit: Unit) -> Self {
        Self { unit, ..self }
    }

    /// Bounds the figure by `NAME_low` and `NAME_high`, which a sweep adds beside it.
    pub fn bounded(self) -> Self {
        let interval = Some(Interval::of(&self.name));
        Self { interval, ..self }
    }

    /// Names the column that predicts this one.
    pub fn predicted_by(self, model: &str) -> Self {
        let model = Some(model.to_owned());
        Self { model, ..self }
    }

    /// This column, followed by those of its interval.
    pub fn with_bounds(self) -> Vec<Self> {
        let bound = |name: &str, end: &str| {
            let label = format!("{}, {end} bound", self.label);
            Self::new(name, &label, self.role, self.scale).of(self.unit)
        };
        let bounds = self.interval.iter();
        let bounds = bounds.flat_map(|it| [bound(&it.low, "lower"), bound(&it.high, "upper")]);
        std::iter::once(self.clone()).chain(bounds).collect()
    }
}

/// The part that a column plays in a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// What the spec asked for. The axes together identify a row.
    Axis,
    /// A fact of the cell as built, such as the k that sizing chose, or its status.
    Detail,
    /// Counted or computed: the same seed gives the same value.
    Figure,
    /// Timed: it varies between runs.
    Timing,
}

/// The scale on which a chart shows a column unless told otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scale {
    Linear,
    Log,
    Category,
}

/// What a column's numbers measure, which decides how a chart writes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    /// A count, a ratio or a name.
    Plain,
    /// A rate or a share, where 1 is the whole. It is shown as a percentage.
    Share,
    Bytes,
    Seconds,
    Nanoseconds,
    /// A throughput, which restates a time per key.
    MillionKeysPerSecond,
}

impl Unit {
    /// Version 0.1.0 stored no units. Its columns were named by these rules.
    pub(crate) fn implied_by(name: &str, label: &str) -> Self {
        let has = |word| name.split('_').any(|part| part == word);
        if has("fpr") || has("rate") || has("share") || name.contains("hit_ratio") {
            Self::Share
        } else if label.contains("(s)") {
            Self::Seconds
        } else if has("bytes") {
            Self::Bytes
        } else if has("ns") {
            Self::Nanoseconds
        } else if has("mkeys") {
            Self::MillionKeysPerSecond
        } else {
            Self::Plain
        }
    }
}

/// The names of the two columns that bound a figure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Interval {
    pub low: String,
    pub high: String,
}

impl Interval {
    pub fn of(name: &str) -> Self {
        Self {
            low: format!("{name}_low"),
            high: format!("{name}_high"),
        }
    }
}
