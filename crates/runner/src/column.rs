//! What a column of `results.csv` means. `run.json` lists them, so that a chart can show any
//! experiment without knowing what measured it.

use serde::{Deserialize, Serialize};

/// One column of `results.csv`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    /// The CSV header.
    pub name: String,
    /// An axis title with its unit, such as "Lookup of an absent key (ns)".
    pub label: String,
    pub role: Role,
    pub scale: Scale,
    /// The columns that bound this figure.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub interval: Option<Interval>,
    /// The column that predicts this figure.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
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

/// The names of the two columns that bound a figure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Interval {
    pub low: String,
    pub high: String,
}
