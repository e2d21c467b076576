//! Reads a spec's `[[chart]]` tables, and names the line of any mistake in them.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};
use bloomlab_results::column::{Column, Scale, Unit};
use bloomlab_results::names::find;
use bloomlab_results::spec::Field;

use super::field::ChartField;
use super::settings::{AxisSettings, Chart, ChartKind, YLayout, YSharing};
use crate::notation::Notation;

const MOST_CHARTS: usize = 200;

const KINDS: [(&str, ChartKind); 6] = [
    ("lines", ChartKind::Lines),
    ("points", ChartKind::Points),
    ("frontier", ChartKind::Frontier),
    ("bars", ChartKind::Bars),
    ("dots", ChartKind::Dots),
    ("map", ChartKind::Map),
];
const SCALES: [(&str, Scale); 2] = [("linear", Scale::Linear), ("log", Scale::Log)];
const Y_LAYOUTS: [(&str, YLayout); 2] = [("panels", YLayout::Panels), ("series", YLayout::Series)];
const SHARING: [(&str, YSharing); 3] = [
    ("column", YSharing::Column),
    ("all", YSharing::All),
    ("none", YSharing::None),
];
const NOTATIONS: [(&str, Notation); 4] = [
    ("number", Notation::Number),
    ("percent", Notation::Percent),
    ("bytes", Notation::Bytes),
    ("scientific", Notation::Scientific),
];

/// Applies one key of a `[[chart]]` table.
type Setter = for<'a> fn(&mut Chart<'a>, &ChartField<'a, '_>) -> Result<()>;

/// Every key. `x` and `y` are read first, since a chart starts from them.
#[rustfmt::skip]
const KEYS: [(&str, Setter); 27] = [
    ("x", |_, _| Ok(())),
    ("y", |_, _| Ok(())),
    ("kind", |chart, field| field.choice(&KINDS).map(|it| chart.kind = Some(it))),
    ("y_as", |chart, field| field.choice(&Y_LAYOUTS).map(|it| chart.y_as = it)),
    ("series", |chart, field| field.columns().map(|it| chart.series = Some(it))),
    ("panels", |chart, field| field.columns().map(|it| chart.panels = it)),
    ("along", |chart, field| field.column().map(|it| chart.along = Some(it))),
    ("where", |chart, field| field.conditions(true).map(|it| chart.conditions.extend(it))),
    ("except", |chart, field| field.conditions(false).map(|it| chart.conditions.extend(it))),
    ("model", |chart, field| field.switch().map(|it| chart.model = it)),
    ("baseline", |chart, field| field.figure().map(|it| chart.baseline = Some(it))),
    ("reference", |chart, field| field.number().map(|it| chart.reference = Some(it))),
    ("bound", |chart, field| field.switch().map(|it| chart.bound = it)),
    ("lowest", |chart, field| field.figure().map(|it| chart.lowest = Some(it))),
    ("name", |chart, field| field.file_name().map(|it| chart.name = it)),
    ("title", |chart, field| field.text().map(|it| chart.title = Some(it))),
    ("x_label", |chart, field| field.text().map(|it| chart.x_axis.label = Some(it))),
    ("y_label", |chart, field| field.text().map(|it| chart.y_axis.label = Some(it))),
    ("x_scale", |chart, field| field.choice(&SCALES).map(|it| chart.x_axis.scale = Some(it))),
    ("y_scale", |chart, field| field.choice(&SCALES).map(|it| chart.y_axis.scale = Some(it))),
    ("x_format", |chart, field| field.choice(&NOTATIONS).map(|it| chart.x_axis.notation = Some(it))),
    ("y_format", |chart, field| field.choice(&NOTATIONS).map(|it| chart.y_axis.notation = Some(it))),
    ("x_range", |chart, field| field.range(&mut chart.x_axis)),
    ("y_range", |chart, field| field.range(&mut chart.y_axis)),
    ("y_shared", |chart, field| field.choice(&SHARING).map(|it| chart.y_shared = it)),
    ("size", |chart, field| field.size().map(|it| chart.size = Some(it))),
    ("panels_per_row", |chart, field| field.within(1.0..=12.0).map(|it| chart.panels_per_row = Some(it as usize))),
];

/// The charts that `spec` asks for, each with a file name of its own.
pub fn parse<'a>(spec: &str, columns: &'a [Column]) -> Result<Vec<Chart<'a>>> {
    let entries = Field::parse(spec)?;
    let Some(field) = entries.iter().find(|entry| entry.is("chart")) else {
        return Ok(Vec::new());
    };
    let tables = ChartField { field, columns }.items();
    if let Some(extra) = tables.get(MOST_CHARTS) {
        let line = extra.line;
        bail!("line {line}: a spec holds at most {MOST_CHARTS} charts");
    }
    let mut charts = tables.iter().map(chart).collect::<Result<Vec<_>>>()?;
    number_repeats(&mut charts);
    Ok(charts)
}

fn chart<'a>(table: &ChartField<'a, '_>) -> Result<Chart<'a>> {
    let fields = table.read(ChartField::entries)?;
    let setters = fields.iter().map(|field| {
        let setter = find("chart setting", &field.key, &KEYS, |it| it.0).map(|it| it.1);
        setter.with_context(|| format!("line {}", field.line))
    });
    let setters = setters.collect::<Result<Vec<_>>>()?;
    let field = |key| fields.iter().find(|field| field.is(key));
    let required = |key| {
        let line = table.line;
        field(key).with_context(|| format!("line {line}: a chart needs {key}, a column's name"))
    };
    let x = required("x")?.read(ChartField::column)?;
    let y = required("y")?.read(|field| {
        let columns = field.columns()?;
        ensure!(!columns.is_empty(), "name at least one column");
        Ok(columns)
    })?;
    let mut chart = Chart::new(x, y);
    for (field, set) in fields.iter().zip(setters) {
        field.read(|field| set(&mut chart, field))?;
    }
    match conflict(&chart) {
        Some((key, problem)) => field(key).unwrap_or(table).read(|_| bail!(problem)),
        None => Ok(chart),
    }
}

/// The key that does not fit the others, and why.
#[rustfmt::skip]
fn conflict(chart: &Chart) -> Option<(&'static str, &'static str)> {
    let is_map = chart.kind == Some(ChartKind::Map);
    let named_x = chart.x.scale == Scale::Category;
    let numeric_kind = chart.kind.is_some_and(|kind| !kind.has_categories());
    let from_zero = |axis: &AxisSettings| [axis.min, axis.max].iter().flatten().any(|&v| v <= 0.0);
    let log_y = chart.y.iter().any(|y| chart.y_scale(y) == Scale::Log);
    let is_rate = |column: &Column| column.unit == Unit::Share;
    let log_range = "a log scale cannot reach 0; start above it, or set the scale to \"linear\"";
    Some(if !is_map && chart.y.iter().any(|y| y.scale == Scale::Category) {
        ("y", "this column holds names, not numbers; use it as x or series, or set kind = \"map\"")
    } else if is_map && chart.y.len() > 1 {
        ("y", "a map has one y column")
    } else if is_map && chart.series.as_ref().is_some_and(Vec::is_empty) {
        ("series", "name the column whose values fill the map")
    } else if !is_map && chart.lowest.is_some() {
        ("lowest", "this needs kind = \"map\"")
    } else if named_x && numeric_kind {
        ("kind", "x holds names, not numbers; use \"bars\" or \"dots\"")
    } else if chart.x_scale() == Scale::Log && from_zero(&chart.x_axis) {
        ("x_range", log_range)
    } else if log_y && from_zero(&chart.y_axis) {
        ("y_range", log_range)
    } else if chart.bound && (named_x || is_rate(chart.x) == is_rate(chart.y[0])) {
        ("bound", "the bound needs a rate such as fpr on one axis, and bits per key on the other")
    } else {
        return None;
    })
}

/// Gives `-2`, `-3`, ... to charts that would overwrite one before them, even where file names
/// ignore case.
fn number_repeats(charts: &mut [Chart]) {
    let mut taken = BTreeSet::new();
    for chart in charts {
        let stem = chart.name.clone();
        let mut copy = 1;
        while !taken.insert(chart.name.to_lowercase()) {
            copy += 1;
            chart.name = format!("{stem}-{copy}");
        }
    }
}
