//! The values that a `[[chart]]` key can take: columns, conditions, ranges and sizes.

use std::ops::{Deref, RangeInclusive};

use anyhow::{Context, Result, bail, ensure};
use bloomlab_results::column::{Column, Scale};
use bloomlab_results::names::find;
use bloomlab_results::spec::Field;
use itertools::Itertools;

use super::settings::{AxisSettings, Condition, PixelSize, file_stem};
use crate::run::Value;

const LONGEST_NAME: usize = 100;
const PIXELS: RangeInclusive<f64> = 200.0..=10_000.0;

/// A field of a spec, and the columns that its names refer to.
#[derive(Clone, Copy)]
pub struct ChartField<'a, 's> {
    pub field: &'s Field,
    pub columns: &'a [Column],
}

impl Deref for ChartField<'_, '_> {
    type Target = Field;

    fn deref(&self) -> &Field {
        self.field
    }
}

impl<'a, 's> ChartField<'a, 's> {
    /// Puts the line and key before any mistake that `read` finds.
    pub fn read<T>(&self, read: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        self.check(|| read(self))
    }

    fn each(&self, fields: &'s [Field]) -> Vec<Self> {
        fields.iter().map(|field| Self { field, ..*self }).collect()
    }

    pub fn entries(&self) -> Result<Vec<Self>> {
        let entries = (self.field.table())
            .context("expected a table, such as { n = \"10M\" }, or a [[chart]] heading")?;
        Ok(self.each(entries))
    }

    pub fn items(&self) -> Vec<Self> {
        self.each(self.field.list())
    }

    pub fn text(&self) -> Result<String> {
        Ok(match &self.value {
            toml::Value::String(text) => text.clone(),
            toml::Value::Array(_) | toml::Value::Table(_) => {
                bail!("expected one name, number or piece of text")
            }
            plain => plain.to_string(),
        })
    }

    pub fn switch(&self) -> Result<bool> {
        self.choice(&[("true", true), ("false", false)])
    }

    pub fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T> {
        Ok(find("value", &self.text()?, choices, |it| it.0)?.1)
    }

    pub fn number(&self) -> Result<f64> {
        let text = self.text()?;
        let number = Value::parse(text.trim()).number();
        number.with_context(|| format!("{text:?} is not a number such as 8, \"10M\" or \"1%\""))
    }

    pub fn within(&self, range: RangeInclusive<f64>) -> Result<f64> {
        let (number, least, most) = (self.number()?, range.start(), range.end());
        ensure!(
            range.contains(&number),
            "{number} is not from {least} to {most}"
        );
        Ok(number.round())
    }

    fn named_column(&self, name: &str) -> Result<&'a Column> {
        Ok(find("column", name, self.columns, |it| &it.name)?)
    }

    pub fn column(&self) -> Result<&'a Column> {
        self.named_column(&self.text()?)
    }

    pub fn columns(&self) -> Result<Vec<&'a Column>> {
        let columns: Vec<_> = self.items().iter().map(Self::column).try_collect()?;
        match columns.iter().map(|it| &it.name).duplicates().next() {
            Some(name) => bail!("{name} is named twice"),
            None => Ok(columns),
        }
    }

    pub fn figure(&self) -> Result<&'a Column> {
        let column = self.column()?;
        let numeric = column.scale != Scale::Category;
        ensure!(numeric, "{} holds names, not numbers", column.name);
        Ok(column)
    }

    pub fn conditions(&self, keep: bool) -> Result<Vec<Condition<'a>>> {
        let condition = |entry: &Self| {
            let values: Vec<_> = entry.items().iter().map(Self::text).try_collect()?;
            ensure!(!values.is_empty(), "give {} at least one value", entry.key);
            Ok(Condition {
                column: self.named_column(&entry.key)?,
                values,
                keep,
                line: entry.line,
            })
        };
        self.entries()?.iter().map(condition).collect()
    }

    pub fn file_name(&self) -> Result<String> {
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

    pub fn range(&self, axis: &mut AxisSettings) -> Result<()> {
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

    pub fn size(&self) -> Result<PixelSize> {
        let [width, height] = self.pair("[720, 450]")?;
        Ok(PixelSize {
            width: width.within(PIXELS)?,
            height: height.within(PIXELS)?,
        })
    }
}
