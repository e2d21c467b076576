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

impl Column {
    /// A column with no interval and no model.
    pub fn new(name: &str, label: &str, role: Role, scale: Scale) -> Self {
        Self {
            name: name.to_owned(),
            label: label.to_owned(),
            role,
            scale,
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
            Self::new(name, &label, self.role, self.scale)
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
