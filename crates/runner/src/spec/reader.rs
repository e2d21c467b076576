//! Hands a kind of experiment its settings and axes, and refuses whatever is left over.

use std::hash::{Hash, Hasher};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::Xxh3;

use super::{Axis, Field, Level, Spec, SweepAxes};
use crate::kind::{Experiment, Kind};
use crate::registry::{Call, Registry, UnknownName};
use bloomlab_keys::quantity::{Count, TimeSpan};
use bloomlab_results::column::{Column, Role, SEED, Scale, Unit};
use bloomlab_results::figures::{Figures, Value};

const DEFAULT_SEED: u64 = 1;
const DEFAULT_ROUNDS: u64 = 7;
const MOST_ROUNDS: u64 = 1000;

/// A spec being read. Settings are its top-level keys, and axes are the keys of `[sweep]`.
pub struct Reader<'a> {
    pub registry: &'a Registry,
    /// The top-level `seed`, which shuffles key files. Cells use [`crate::kind::Cell::seed`].
    pub seed: u64,
    spec: &'a Spec,
    settings: Section,
    pub(super) sweep: Section,
    axes: SweepAxes,
    digest: Xxh3,
}

/// A spec that has been read without a mistake.
pub(crate) struct Contents<'a> {
    pub question: String,
    pub seed: u64,
    pub seeds: Axis<Count>,
    /// How many times each cell is timed.
    pub rounds: u64,
    pub axes: SweepAxes,
    pub experiment: Box<dyn Experiment + 'a>,
    /// Changes with anything that could change a row, and not with comments or charts.
    pub digest: u64,
}

impl<'a> Reader<'a> {
    /// Reads `spec` as the kind that its `scenario` names, or else as the first of `kinds`.
    pub(crate) fn read(
        spec: &'a Spec,
        registry: &'a Registry,
        kinds: &[Kind],
    ) -> Result<Contents<'a>> {
        let mut settings = Section::new(Field::parse(&spec.text)?);
        let question = settings.take("question").map(|it| it.get()).transpose()?;
        settings.take("chart");
        let mut digest = Xxh3::new();
        for field in &settings.unread {
            (&field.key, format!("{:?}", field.value)).hash(&mut digest);
        }
        let sweep = match settings.take("sweep") {
            Some(table) => table.entries()?.to_vec(),
            None => Vec::new(),
        };
        let mut reader = Self {
            registry,
            seed: DEFAULT_SEED,
            spec,
            settings,
            sweep: Section::new(sweep),
            axes: SweepAxes::default(),
            digest,
        };
        reader.seed = reader.setting("seed", Count(DEFAULT_SEED))?.0;
        let rounds = reader.setting_with("rounds", |it: Count| it.up_to(MOST_ROUNDS))?;
        let named: Vec<_> = kinds.iter().map(|kind| (kind.name, *kind)).collect();
        let kind = match reader.settings.take("scenario") {
            Some(field) => field.choose(&named)?,
            None => *kinds.first().context("there is no kind of experiment")?,
        };

        let experiment = (kind.read)(&mut reader)?;
        let seed_column = Column::axis(SEED, "Seed", Scale::Category);
        let seeds = reader.axis(seed_column, Some(Count(reader.seed)))?;
        reader.refuse_unread()?;
        Ok(Contents {
            question: question.unwrap_or_default(),
            seed: reader.seed,
            seeds,
            rounds: rounds.unwrap_or(DEFAULT_ROUNDS),
            axes: reader.axes,
            experiment,
            digest: reader.digest.finish(),
        })
    }

    /// The folder that the spec's file names are relative to.
    pub fn folder(&self) -> &'a Path {
        self.spec.folder()
    }

    /// Records the contents of a file that the spec names, so that a change restarts the run.
    pub fn depends_on(&mut self, contents: impl Hash) {
        contents.hash(&mut self.digest);
    }

    /// A top-level setting, which is the same for every cell.
    pub fn setting<T: DeserializeOwned>(&mut self, key: &str, default: T) -> Result<T> {
        Ok(self.setting_with(key, Ok)?.unwrap_or(default))
    }

    /// A top-level setting, if given, passed through `convert`, whose error gets the line.
    pub fn setting_with<T: DeserializeOwned, U>(
        &mut self,
        key: &str,
        convert: impl FnOnce(T) -> Result<U>,
    ) -> Result<Option<U>> {
        let Some(field) = self.settings.take(key) else {
            return Ok(None);
        };
        let value = field.get()?;
        field.check(|| convert(value)).map(Some)
    }

    /// A top-level list of names from `choices`, if given.
    pub fn setting_choices<T: Clone>(
        &mut self,
        key: &str,
        choices: &[(&str, T)],
    ) -> Result<Option<Vec<T>>> {
        let choose = |field: Field| field.items()?.iter().map(|it| it.choose(choices)).collect();
        self.settings.take(key).map(choose).transpose()
    }

    /// The axis whose key is `column`'s name. Without a default, the spec must give it.
    pub fn axis<T>(&mut self, column: Column, default: Option<T>) -> Result<Axis<T>>
    where
        T: DeserializeOwned + Clone + Into<Value>,
    {
        self.axis_with(column, default, Ok)
    }

    /// Like [`Self::axis`], with each value passed through `convert`, whose error gets the line.
    pub fn axis_with<T, U>(
        &mut self,
        column: Column,
        default: Option<T>,
        convert: impl Fn(T) -> Result<U>,
    ) -> Result<Axis<U>>
    where
        T: DeserializeOwned + Clone + Into<Value>,
    {
        let level = |written| Level::new(&column, written, &convert);
        let levels = match (self.list(&column.name, level)?, default) {
            (Some(levels), _) => levels,
            (None, Some(default)) => vec![level(default)?],
            (None, None) => return Err(self.missing(&column.name)),
        };
        self.add_axis(vec![column], levels)
    }

    /// The axis of `key`, whose column is empty if the spec leaves it out.
    pub fn optional_axis<T, U>(
        &mut self,
        key: &str,
        column: Column,
        convert: impl Fn(T) -> Result<U>,
    ) -> Result<Axis<Option<U>>>
    where
        T: DeserializeOwned + Clone + Into<Value>,
    {
        let levels = self.list(key, |it| {
            Level::new(&column, it, |it| convert(it).map(Some))
        })?;
        self.add_axis(
            vec![column],
            levels.unwrap_or_else(|| vec![Level::blank(None)]),
        )
    }

    /// An axis of names from `choices`, the first of which is the default.
    pub fn choice<T: Clone>(&mut self, column: Column, choices: &[(&str, T)]) -> Result<Axis<T>> {
        let named: Vec<_> = choices.iter().map(|it| (it.0, it)).collect();
        let chosen = match self.sweep.take(&column.name) {
            Some(field) => Result::from_iter(field.items()?.iter().map(|it| it.choose(&named)))?,
            None => Vec::from_iter(choices.first()),
        };
        let levels = chosen.into_iter().map(|(name, value)| Level {
            value: value.clone(),
            shown: Figures::new().with(&column.name, *name),
        });
        let levels = levels.collect();
        self.add_axis(vec![column], levels)
    }

    /// The `call` axis. The first of `calls` is the default.
    pub fn calls(&mut self, calls: [Call; 2]) -> Result<Axis<Call>> {
        let column = Column::axis("call", "Call", Scale::Category);
        self.choice(column, &calls.map(|call| (call.name(), call)))
    }

    /// The `lookup_cost` axis, which `column` shows in nanoseconds or else in seconds.
    pub fn lookup_costs(&mut self, column: Column) -> Result<Axis<Duration>> {
        let levels = self.list("lookup_cost", |TimeSpan(value)| {
            let shown = match column.unit {
                Unit::Nanoseconds => value.as_nanos() as f64,
                _ => value.as_secs_f64(),
            };
            let shown = Figures::new().with(&column.name, Value::Real(shown));
            Ok(Level { value, shown })
        })?;
        let levels = levels.ok_or_else(|| self.missing("lookup_cost"))?;
        self.add_axis(vec![column], levels)
    }

    /// The values of a key of `[sweep]`, if given, each passed through `convert`, whose error
    /// gets the line. They become an axis only through [`Self::add_axis`].
    pub fn list<T: DeserializeOwned, U>(
        &mut self,
        key: &str,
        mut convert: impl FnMut(T) -> Result<U>,
    ) -> Result<Option<Vec<U>>> {
        let Some(field) = self.sweep.take(key) else {
            return Ok(None);
        };
        let values = field.items()?.iter().map(|item| {
            let value = item.get()?;
            item.check(|| convert(value))
        });
        values.collect::<Result<_>>().map(Some)
    }

    /// Adds an axis whose levels each set several columns, for keys that depend on each other.
    pub fn add_axis<T>(&mut self, columns: Vec<Column>, levels: Vec<Level<T>>) -> Result<Axis<T>> {
        debug_assert!(columns.iter().any(|column| column.role == Role::Axis));
        self.axes.add(columns, levels)
    }

    /// The error for a key that `[sweep]` must have.
    pub fn missing(&self, key: &str) -> anyhow::Error {
        if let Some(line) = self.settings.line_of(key) {
            return anyhow!("line {line}: {key} belongs under [sweep]");
        }
        let unread = self.sweep.unread.iter().chain(&self.settings.unread);
        let mut typos = unread.filter(|field| {
            let resembles = |name| strsim::jaro(&field.key.to_lowercase(), name) > 0.8;
            resembles(key) || resembles("sweep")
        });
        match typos.next() {
            Some(Field {
                key: typo, line, ..
            }) => {
                anyhow!("line {line}: [sweep] needs {key}; is {typo:?} misspelt?")
            }
            None => anyhow!("[sweep] needs {key}; `bloomlab new NAME` writes a spec to start from"),
        }
    }

    fn refuse_unread(&self) -> Result<()> {
        for (section, other, place) in [
            (&self.settings, &self.sweep, "under [sweep]"),
            (&self.sweep, &self.settings, "above [sweep]"),
        ] {
            let Some(field) = section.unread.first() else {
                continue;
            };
            if other.known.iter().any(|key| field.is(key)) {
                bail!("line {}: {} belongs {place}", field.line, field.key);
            }
            let unknown = UnknownName::new("key", &field.key, &section.known);
            bail!("line {}: {unknown}", field.line);
        }
        Ok(())
    }
}

/// One table of the spec, which remembers the keys that it was asked for.
pub(super) struct Section {
    unread: Vec<Field>,
    known: Vec<String>,
}

impl Section {
    fn new(unread: Vec<Field>) -> Self {
        let known = Vec::new();
        Self { unread, known }
    }

    pub fn line_of(&self, key: &str) -> Option<usize> {
        Some(self.unread.iter().find(|field| field.is(key))?.line)
    }

    pub fn take(&mut self, key: &str) -> Option<Field> {
        self.known.push(key.to_owned());
        let place = self.unread.iter().position(|field| field.is(key))?;
        Some(self.unread.remove(place))
    }
}
