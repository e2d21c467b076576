//! A spec's TOML as a tree in which every value knows its line.

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeTable, DeValue, ValueDeserializer};

use bloomlab::names::{self, canonical};

/// A key and its value, or one item of a key's list.
#[derive(Clone, Debug)]
pub struct Field {
    pub key: String,
    pub line: usize,
    pub value: toml::Value,
    /// A list's items, or a table's entries.
    children: Vec<Field>,
}

impl Field {
    /// The top-level entries of `text`.
    pub fn parse(text: &str) -> Result<Vec<Self>> {
        let lines = LineEnds(text.match_indices('\n').map(|(end, _)| end).collect());
        let document = DeTable::parse(text).map_err(|error| {
            let line = lines.at(error.span().map_or(0, |span| span.start));
            let written = text.lines().nth(line - 1).unwrap_or_default().trim();
            let written: String = written.chars().take(80).map(visible).collect();
            anyhow!(
                "line {line}: {} in `{written}`; a spec is TOML, in which names and numbers with \
                 a unit take plain quotes, as in n = [\"100k\", \"10M\"]",
                error.message()
            )
        })?;
        lines.entries(document.get_ref())
    }

    /// Whether the key is `name`, whatever its case and with `-` for `_`.
    pub fn is(&self, name: &str) -> bool {
        canonical(&self.key) == canonical(name)
    }

    /// Runs `read`, and says in any error where this field is.
    pub fn check<T>(&self, read: impl FnOnce() -> Result<T>) -> Result<T> {
        read().with_context(|| format!("line {}: {}", self.line, self.key))
    }

    pub fn get<T: DeserializeOwned>(&self) -> Result<T> {
        let value = T::deserialize(self.value.clone());
        self.check(|| value.map_err(|error| anyhow!("{}", error.message())))
    }

    /// A list's items, if any; a single value needs no brackets.
    pub fn list(&self) -> &[Self] {
        match self.value {
            toml::Value::Array(_) => &self.children,
            _ => std::slice::from_ref(self),
        }
    }

    /// The items of a list that must not be empty.
    pub fn items(&self) -> Result<&[Self]> {
        self.check(|| match self.list() {
            [] => bail!("the list is empty; add a value or leave it out"),
            items => Ok(items),
        })
    }

    /// A table's entries, or `None` if the value is not a table.
    pub fn table(&self) -> Option<&[Self]> {
        self.value.is_table().then_some(&self.children)
    }

    pub fn entries(&self) -> Result<&[Self]> {
        let found = self.value.type_str();
        self.check(|| (self.table()).with_context(|| format!("expected a table, not this {found}")))
    }

    /// The item of `choices` that the value names.
    pub fn choose<T: Clone>(&self, choices: &[(&str, T)]) -> Result<T> {
        let name: String = self.get()?;
        self.check(|| Ok(names::find("value", &name, choices, |it| it.0)?.1.clone()))
    }
}

/// A stray carriage return or no-break space would not show in a message.
fn visible(character: char) -> String {
    match character {
        '"' | '\'' | '\\' => character.to_string(),
        _ => character.escape_debug().to_string(),
    }
}

/// Where each line ends.
struct LineEnds(Vec<usize>);

impl LineEnds {
    fn at(&self, offset: usize) -> usize {
        self.0.partition_point(|&end| end < offset) + 1
    }

    fn entries(&self, table: &DeTable) -> Result<Vec<Field>> {
        let mut entries: Vec<_> = table.iter().collect();
        entries.sort_by_key(|(key, _)| key.span().start);
        let mut seen = std::collections::HashSet::new();
        let fields = entries.into_iter().map(|(key, value)| {
            let line = self.at(key.span().start);
            ensure!(
                seen.insert(canonical(key.get_ref())),
                "line {line}: {key} is given twice; keep one"
            );
            self.field(key.get_ref(), line, value)
        });
        fields.collect()
    }

    fn field(&self, key: &str, line: usize, value: &Spanned<DeValue>) -> Result<Field> {
        let item = |item: &Spanned<DeValue>| self.field(key, self.at(item.span().start), item);
        let children = match value.get_ref() {
            DeValue::Table(table) => self.entries(table)?,
            DeValue::Array(items) => items.iter().map(item).collect::<Result<_>>()?,
            _ => Vec::new(),
        };
        let value = toml::Value::deserialize(ValueDeserializer::from(value.clone()))
            .map_err(|error| anyhow!("line {line}: {key}: {}", error.message()))?;
        Ok(Field {
            key: key.to_owned(),
            line,
            value,
            children,
        })
    }
}
