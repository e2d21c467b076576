//! Reads a spec's `[[chart]]` tables, and names the line of any mistake in them.

use std::collections::BTreeSet;
use std::ops::{Range, RangeInclusive};

use anyhow::{Context, Result, anyhow, bail, ensure};
use bloomlab_runner::column::{Column, Scale};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::settings::{AxisSettings, Chart, Filter, Kind, Several, Sharing, Size, file_stem};
use crate::notation::Notation;
use crate::run::Value;

const MOST_CHARTS: usize = 200;
const LONGEST_NAME: usize = 100;
const PIXELS: RangeInclusive<f64> = 200.0..=10_000.0;

const KINDS: [(&str, Kind); 6] = [
    ("lines", Kind::Lines),
    ("points", Kind::Points),
    ("frontier", Kind::Frontier),
    ("bars", Kind::Bars),
    ("dots", Kind::Dots),
    ("map", Kind::Map),
];
const SCALES: [(&str, Scale); 2] = [("linear", Scale::Linear), ("log", Scale::Log)];
const SEVERAL: [(&str, Several); 2] = [("panels", Several::Panels), ("series", Several::Series)];
const SHARING: [(&str, Sharing); 3] = [
    ("column", Sharing::Column),
    ("all", Sharing::All),
    ("none", Sharing::None),
];
const NOTATIONS: [(&str, Notation); 4] = [
    ("number", Notation::Number),
    ("percent", Notation::Percent),
    ("bytes", Notation::Bytes),
    ("scientific", Notation::Scientific),
];

/// Applies one key of a `[[chart]]` table.
type Setter = for<'a> fn(&mut Chart<'a>, &Field<'a, '_>) -> Result<()>;

/// Every key. `x` and `y` are read first, since a chart starts from them.
#[rustfmt::skip]
const KEYS: [(&str, Setter); 26] = [
    ("x", |_, _| Ok(())),
    ("y", |_, _| Ok(())),
    ("kind", |chart, field| field.choice(&KINDS).map(|it| chart.kind = Some(it))),
    ("y_as", |chart, field| field.choice(&SEVERAL).map(|it| chart.y_as = it)),
    ("series", |chart, field| field.columns().map(|it| chart.series = Some(it))),
    ("along", |chart, field| field.column().map(|it| chart.along = Some(it))),
    ("where", |chart, field| field.filters(true).map(|it| chart.filters.extend(it))),
    ("except", |chart, field| field.filters(false).map(|it| chart.filters.extend(it))),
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
    let line_ends = spec.match_indices('\n').map(|(end, _)| end).collect();
    let source = Source { line_ends, columns };
    let document = DeTable::parse(spec).map_err(|error| {
        let line = source.line(error.span().unwrap_or_default());
        anyhow!("line {line}: {}", error.message())
    })?;
    let entries = source.entries(document.get_ref());
    let Some(tables) = entries.iter().find(|entry| entry.is("chart")) else {
        return Ok(Vec::new());
    };
    let tables = tables.items();
    if let Some(extra) = tables.get(MOST_CHARTS) {
        bail!(
            "line {}: a spec holds at most {MOST_CHARTS} charts",
            extra.line
        );
    }
    let mut charts = tables.iter().map(chart).collect::<Result<Vec<_>>>()?;
    number_repeats(&mut charts);
    Ok(charts)
}

fn chart<'a>(table: &Field<'a, '_>) -> Result<Chart<'a>> {
    let fields = table.read(Field::entries)?;
    let setters = fields.iter().map(|field| {
        let setter = pick("chart setting", field.key, KEYS);
        setter.with_context(|| format!("line {}", field.line))
    });
    let setters = setters.collect::<Result<Vec<_>>>()?;
    let field = |key| fields.iter().find(|field| field.is(key));
    let required = |key| {
        let line = table.line;
        field(key).with_context(|| format!("line {line}: a chart needs {key}, a column's name"))
    };
    let x = required("x")?.read(Field::column)?;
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
fn conflict(chart: &Chart) -> Option<(&'static str, &'static str)> {
    let is_map = chart.kind == Some(Kind::Map);
    let named_x = chart.x.scale == Scale::Category;
    let numeric_kind = chart.kind.is_some_and(|kind| !kind.has_categories());
    let from_zero = |axis: &AxisSettings| [axis.min, axis.max].iter().flatten().any(|&v| v <= 0.0);
    let log_y = chart.y.iter().any(|y| chart.y_scale(y) == Scale::Log);
    let is_rate = |column| Notation::of(column) == Notation::Percent;
    let log_range = "a log scale cannot reach 0; start above it, or set the scale to \"linear\"";
    let checks = [
        (
            !is_map && chart.y.iter().any(|y| y.scale == Scale::Category),
            "y",
            "this column holds names, not numbers; use it as x or series, or set kind = \"map\"",
        ),
        (is_map && chart.y.len() > 1, "y", "a map has one y column"),
        (
            is_map && chart.series.as_ref().is_some_and(Vec::is_empty),
            "series",
            "name the column whose values fill the map",
        ),
        (
            !is_map && chart.lowest.is_some(),
            "lowest",
            "this needs kind = \"map\"",
        ),
        (
            named_x && numeric_kind,
            "kind",
            "x holds names, not numbers; use \"bars\" or \"dots\"",
        ),
        (
            chart.x_scale() == Scale::Log && from_zero(&chart.x_axis),
            "x_range",
            log_range,
        ),
        (log_y && from_zero(&chart.y_axis), "y_range", log_range),
        (
            chart.bound && (named_x || is_rate(chart.x) == is_rate(chart.y[0])),
            "bound",
            "the bound needs a rate such as fpr on one axis, and bits per key on the other",
        ),
    ];
    let (_, key, problem) = checks.into_iter().find(|(failed, ..)| *failed)?;
    Some((key, problem))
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

/// The choice called `name`, whatever its case.
pub fn pick<'n, T>(
    what: &str,
    name: &str,
    choices: impl IntoIterator<Item = (&'n str, T)>,
) -> Result<T> {
    let mut names = Vec::new();
    for (known, choice) in choices {
        if known.eq_ignore_ascii_case(name.trim()) {
            return Ok(choice);
        }
        names.push(known);
    }
    let typed = name.to_lowercase();
    let nearest = names
        .iter()
        .min_by_key(|known| strsim::damerau_levenshtein(known, &typed));
    bail!(
        "unknown {what} {name:?}; did you mean {:?}? Choose from {}",
        nearest.unwrap_or(&""),
        names.join(", ")
    )
}

struct Source<'a> {
    line_ends: Vec<usize>,
    columns: &'a [Column],
}

impl<'a> Source<'a> {
    fn line(&self, span: Range<usize>) -> usize {
        1 + self.line_ends.partition_point(|&end| end < span.start)
    }

    fn entries<'s>(&'s self, table: &'s DeTable<'s>) -> Vec<Field<'a, 's>> {
        let entry = |(key, value): (&'s Spanned<toml::de::DeString>, &'s Spanned<_>)| Field {
            source: self,
            key: key.get_ref(),
            value: value.get_ref(),
            line: self.line(key.span()),
        };
        table.iter().map(entry).collect()
    }
}

/// A key and its value.
#[derive(Clone, Copy)]
struct Field<'a, 's> {
    source: &'s Source<'a>,
    key: &'s str,
    value: &'s DeValue<'s>,
    line: usize,
}

impl<'a> Field<'a, '_> {
    fn is(&self, key: &str) -> bool {
        self.key.eq_ignore_ascii_case(key)
    }

    /// Puts the line and key before any mistake that `read` finds.
    fn read<T>(&self, read: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        read(self).with_context(|| format!("line {}: {}", self.line, self.key))
    }

    fn entries(&self) -> Result<Vec<Self>> {
        let DeValue::Table(table) = self.value else {
            bail!("expected a table, such as {{ n = \"10M\" }}, or a [[chart]] heading");
        };
        Ok(self.source.entries(table))
    }

    /// The items of a list. A single value needs no brackets.
    fn items(&self) -> Vec<Self> {
        let DeValue::Array(items) = self.value else {
            return vec![*self];
        };
        let items = items.iter().map(|item| Self {
            value: item.get_ref(),
            line: self.source.line(item.span()),
            ..*self
        });
        items.collect()
    }

    fn text(&self) -> Result<String> {
        Ok(match self.value {
            DeValue::String(text) => text.to_string(),
            DeValue::Integer(whole) => {
                i128::from_str_radix(whole.as_str(), whole.radix())?.to_string()
            }
            DeValue::Float(number) => number.as_str().to_owned(),
            DeValue::Boolean(switch) => switch.to_string(),
            _ => bail!("expected one name, number or piece of text"),
        })
    }

    fn switch(&self) -> Result<bool> {
        self.choice(&[("true", true), ("false", false)])
    }

    fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T> {
        pick("value", &self.text()?, choices.iter().copied())
    }

    fn number(&self) -> Result<f64> {
        let text = self.text()?;
        let number = Value::parse(text.trim()).number();
        number.with_context(|| format!("{text:?} is not a number such as 8, \"10M\" or \"1%\""))
    }

    fn within(&self, range: RangeInclusive<f64>) -> Result<f64> {
        let (number, least, most) = (self.number()?, range.start(), range.end());
        ensure!(
            range.contains(&number),
            "{number} is not from {least} to {most}"
        );
        Ok(number.round())
    }

    fn named_column(&self, name: &str) -> Result<&'a Column> {
        let columns = self.source.columns.iter();
        pick("column", name, columns.map(|it| (it.name.as_str(), it)))
    }

    fn column(&self) -> Result<&'a Column> {
        self.named_column(&self.text()?)
    }

    fn columns(&self) -> Result<Vec<&'a Column>> {
        let mut columns = Vec::new();
        for item in self.items() {
            let column = item.column()?;
            ensure!(!columns.contains(&column), "{} is named twice", column.name);
            columns.push(column);
        }
        Ok(columns)
    }

    fn figure(&self) -> Result<&'a Column> {
        let column = self.column()?;
        let name = &column.name;
        ensure!(
            column.scale != Scale::Category,
            "{name} holds names, not numbers"
        );
        Ok(column)
    }

    fn filters(&self, keep: bool) -> Result<Vec<Filter<'a>>> {
        let filter = |entry: &Self| {
            let values = entry
                .items()
                .iter()
                .map(Self::text)
                .collect::<Result<Vec<_>>>()?;
            ensure!(!values.is_empty(), "give {} at least one value", entry.key);
            Ok(Filter {
                column: self.named_column(entry.key)?,
                values,
                keep,
                line: entry.line,
            })
        };
        self.entries()?.iter().map(filter).collect()
    }

    fn file_name(&self) -> Result<String> {
        let text = self.text()?;
        let stem = text.strip_suffix(".svg").unwrap_or(&text);
        ensure!(
            (1..=LONGEST_NAME).contains(&stem.len()) && file_stem(stem) == stem,
            "{text:?} cannot name a file; use up to {LONGEST_NAME} letters, digits, - and _"
        );
        Ok(stem.to_owned())
    }

    fn pair(&self, example: &str) -> Result<[Self; 2]> {
        let pair = self.items().try_into().ok();
        pair.with_context(|| format!("expected two values, such as {example}"))
    }

    fn range(&self, axis: &mut AxisSettings) -> Result<()> {
        let end = |end: Self| match end.text()? {
            text if text.eq_ignore_ascii_case("auto") => Ok(None),
            _ => end.number().map(Some),
        };
        let [min, max] = self.pair("[0, 20] or [\"0.01%\", \"auto\"]")?;
        (axis.min, axis.max) = (end(min)?, end(max)?);
        if let (Some(min), Some(max)) = (axis.min, axis.max) {
            ensure!(min < max, "the first value must be below the second");
        }
        Ok(())
    }

    fn size(&self) -> Result<Size> {
        let [width, height] = self.pair("[720, 450]")?;
        Ok(Size {
            width: width.within(PIXELS)?,
            height: height.within(PIXELS)?,
        })
    }
}
