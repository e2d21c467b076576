//! The columns that several scenarios have.

use bloomlab_results::column::{Column, FALSE_NEGATIVES, Scale, Unit};
use bloomlab_results::figures::{Figures, Value};

/// A counted figure `NAME`, beside `NAME_model` and `NAME_no_filter`.
pub struct Compared {
    pub name: &'static str,
    pub label: &'static str,
    pub scale: Scale,
    pub unit: Unit,
}

impl Compared {
    /// A plain count.
    pub const fn new(name: &'static str, label: &'static str, scale: Scale) -> Self {
        Self {
            name,
            label,
            scale,
            unit: Unit::Plain,
        }
    }

    pub fn columns(&self) -> Vec<Column> {
        let mut columns = predicted(self.name, self.label, self.scale, self.unit);
        columns.push(Column::figure(&self.baseline(), "No filter", self.scale).of(self.unit));
        columns
    }

    pub fn figures<T: Into<Value>>(&self, counted: T, model: Option<f64>, no_filter: T) -> Figures {
        Figures::new()
            .with(self.name, counted)
            .with(&format!("{}_model", self.name), model)
            .with(&self.baseline(), no_filter)
    }

    fn baseline(&self) -> String {
        format!("{}_no_filter", self.name)
    }
}

/// A counted figure `name`, beside `name_model`.
pub fn predicted(name: &str, label: &str, scale: Scale, unit: Unit) -> Vec<Column> {
    let model = format!("{name}_model");
    vec![
        Column::figure(name, label, scale)
            .of(unit)
            .predicted_by(&model),
        Column::figure(&model, &format!("{label}, predicted"), scale).of(unit),
    ]
}

/// A total of chances from a formula, which is unknown if the variant has none.
#[derive(Clone, Copy, Debug)]
pub struct Expected(pub Option<f64>);

impl Default for Expected {
    fn default() -> Self {
        Self(Some(0.0))
    }
}

impl Expected {
    pub fn add(&mut self, chance: Option<f64>) {
        self.0 = self.0.zip(chance).map(|(total, chance)| total + chance);
    }
}

/// How a filter answered for keys that it does not hold.
#[derive(Clone, Copy, Debug, Default)]
pub struct FalsePositives {
    pub probes: u64,
    pub counted: u64,
    pub expected: Expected,
}

impl FalsePositives {
    /// Adds `probes` of a filter whose formula gives `rate`.
    pub fn add(&mut self, probes: u64, counted: u64, rate: Option<f64>) {
        self.probes += probes;
        self.counted += counted;
        self.expected.add(rate.map(|rate| rate * probes as f64));
    }

    /// The expected number that pass, when `present` keys pass as well.
    pub fn expected_with(self, present: u64) -> Option<f64> {
        self.expected
            .0
            .map(|false_ones| false_ones + present as f64)
    }

    pub fn columns(label: &str) -> Vec<Column> {
        let mut columns = predicted("fpr", label, Scale::Log, Unit::Share);
        columns.push(Column::detail("probes", "Absent keys probed", Scale::Log));
        columns
    }

    /// With no probes, the rates are left empty.
    pub fn figures(self) -> Figures {
        let probes = self.probes as f64;
        Figures::new()
            .with("fpr", self.counted as f64 / probes)
            .with("fpr_model", self.expected.0.map(|total| total / probes))
            .with("probes", self.probes)
    }
}

/// What every scenario reports of its filters.
#[derive(Clone, Copy, Debug, Default)]
pub struct Footprint {
    pub bytes: u64,
    pub false_negatives: u64,
}

impl Footprint {
    pub fn columns() -> Vec<Column> {
        vec![
            Column::figure("bytes", "Filter memory (bytes)", Scale::Log).of(Unit::Bytes),
            Column::figure(
                "bits_per_key",
                "Filter memory (bits per key)",
                Scale::Linear,
            ),
            Column::detail(FALSE_NEGATIVES, "False negatives", Scale::Linear),
        ]
    }

    pub fn add(&mut self, other: Self) {
        self.bytes += other.bytes;
        self.false_negatives += other.false_negatives;
    }

    pub fn figures(self, n: u64) -> Figures {
        Figures::new()
            .with("bytes", self.bytes)
            .with("bits_per_key", 8.0 * self.bytes as f64 / n as f64)
            .with(FALSE_NEGATIVES, self.false_negatives)
    }
}
