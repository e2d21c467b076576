use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use bloomlab::{Error, Plan};
use bloomlab_results::manifest::Shard;
use bloomlab_results::table::CsvTable;
use bloomlab_runner::kind::Kind;
use bloomlab_runner::kinds;
use bloomlab_runner::registry::{Call, Factory, Keys, Registry, Request, Subject, Variant};
use bloomlab_runner::spec::Spec;
use bloomlab_runner::sweep::{Settings, Summary, Sweep};
use tempfile::TempDir;

/// A folder to run specs in.
pub struct Lab {
    pub root: TempDir,
    pub registry: Registry,
    pub kinds: Vec<Kind>,
    pub memory_budget: u64,
    pub shard: Option<Shard>,
}

impl Lab {
    pub fn new() -> Self {
        Self::with(Registry::builtin())
    }

    pub fn with(registry: Registry) -> Self {
        Self {
            root: tempfile::tempdir().unwrap(),
            registry,
            kinds: kinds::BUILTIN.to_vec(),
            memory_budget: 1 << 30,
            shard: None,
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    pub fn write_keys(&self, name: &str, numbers: impl Iterator<Item = u32>) {
        let lines: String = numbers.map(|number| format!("key-{number}\n")).collect();
        fs::write(self.path(name), lines).unwrap();
    }

    pub fn settings(&self) -> Settings {
        Settings {
            out: self.path("out"),
            memory_budget: self.memory_budget,
            shard: self.shard,
            force: false,
        }
    }

    pub fn open<T>(&self, text: &str, work: impl FnOnce(Sweep) -> Result<T>) -> Result<T> {
        let spec = Spec {
            path: self.path("test.toml"),
            text: text.to_owned(),
        };
        work(Sweep::new(&spec, &self.registry, &self.kinds)?)
    }

    pub fn run(&self, text: &str) -> Result<Summary> {
        self.open(text, |sweep| sweep.run(&self.settings()))
    }

    pub fn rows(&self, text: &str) -> CsvTable {
        self.run(text).unwrap();
        self.results()
    }

    pub fn results(&self) -> CsvTable {
        CsvTable::of_run(&self.path("out/test")).unwrap()
    }

    pub fn error(&self, text: &str) -> String {
        format!("{:#}", self.run(text).unwrap_err())
    }
}

pub fn texts<'a>(table: &'a CsvTable, column: &str) -> Vec<&'a str> {
    table.rows().map(|row| row.text(column)).collect()
}

pub fn numbers(table: &CsvTable, column: &str) -> Vec<f64> {
    table
        .rows()
        .map(|row| row.number(column).unwrap())
        .collect()
}

type Tamper = dyn Fn(Keys, Call, &mut [bool]) + Send + Sync;

/// The built-in `blocked` filter, whose lookups pass through `tamper` and whose true rate is
/// `excess` times its formula's.
#[derive(Clone)]
pub struct Wrapped {
    pub excess: Option<f64>,
    pub tamper: Arc<Tamper>,
}

impl Wrapped {
    pub fn over_its_formula(excess: Option<f64>) -> Self {
        let tamper = Arc::new(|_: Keys, _, _: &mut [bool]| ());
        Self { excess, tamper }
    }

    pub fn tampering(tamper: impl Fn(Keys, Call, &mut [bool]) + Send + Sync + 'static) -> Self {
        Self {
            excess: Some(1.0),
            tamper: Arc::new(tamper),
        }
    }

    /// A lab in which this is the variant `wrapped`.
    pub fn lab(self) -> Lab {
        let blocked = Registry::builtin().variant("blocked").unwrap().clone();
        let variant = Variant::new("wrapped", "", Wrapping(self, blocked));
        Lab::with(Registry::builtin().with_variant(variant))
    }
}

struct Wrapping<T>(Wrapped, T);

impl Factory for Wrapping<Variant> {
    fn plan(&self, request: &Request) -> Result<Plan, Error> {
        let plan = self.1.plan(request)?;
        let bare = Plan::new(plan.bits, plan.k, plan.bytes);
        Ok(match self.0.excess {
            Some(excess) => bare.with_formula(move |keys| plan.rate(keys).unwrap() / excess),
            None => bare,
        })
    }

    fn build(&self, request: &Request) -> Result<Box<dyn Subject>, Error> {
        Ok(Box::new(Wrapping(self.0.clone(), self.1.build(request)?)))
    }
}

impl Subject for Wrapping<Box<dyn Subject>> {
    fn insert(&mut self, keys: Keys, call: Call) -> usize {
        self.1.insert(keys, call)
    }

    fn contains(&self, keys: Keys, call: Call, answers: &mut [bool]) {
        self.1.contains(keys, call, answers);
        (self.0.tamper)(keys, call, answers);
    }

    fn bytes(&self) -> u64 {
        self.1.bytes()
    }
}

pub fn ints(keys: Keys<'_>) -> &[u64] {
    match keys {
        Keys::Ints(ints) => ints,
        _ => panic!("the spec asks for integer keys"),
    }
}
