use std::collections::HashMap;
use std::fs;

use anyhow::Result;
use bloomlab_results::table::CsvTable;
use bloomlab_runner::registry::Registry;
use bloomlab_runner::spec::Spec;
use bloomlab_runner::sweep::{Settings, Sweep};
use bloomlab_scenarios::KINDS;
use tempfile::TempDir;

/// A folder for specs and their key files.
pub struct Lab {
    folder: TempDir,
    pub registry: Registry,
}

#[derive(Debug, PartialEq)]
pub struct Row(HashMap<String, String>);

impl Lab {
    pub fn new() -> Self {
        Self {
            folder: TempDir::new().unwrap(),
            registry: Registry::builtin(),
        }
    }

    pub fn with_file(self, name: &str, text: &str) -> Self {
        fs::write(self.folder.path().join(name), text).unwrap();
        self
    }

    /// `sweep` is the lines of `[sweep]`, with semicolons between them.
    pub fn try_run(&self, scenario: &str, sweep: &str) -> Result<Vec<Row>> {
        let sweep = sweep.replace(';', "\n");
        let spec = Spec {
            path: self.folder.path().join("spec.toml"),
            text: format!("scenario = '{scenario}'\nrounds = 1\n[sweep]\n{sweep}"),
        };
        let settings = Settings {
            out: self.folder.path().join("out"),
            memory_budget: 4 << 30,
            shard: None,
            force: false,
        };
        let summary = Sweep::new(&spec, &self.registry, &KINDS)?.run(&settings)?;
        let table = CsvTable::of_run(&summary.folder)?;
        let named = |cells: &[String]| table.header().iter().cloned().zip(cells.to_vec()).collect();
        Ok(table.rows().map(|row| Row(named(row.cells()))).collect())
    }

    #[track_caller]
    pub fn run<const ROWS: usize>(&self, scenario: &str, sweep: &str) -> [Row; ROWS] {
        self.try_run(scenario, sweep).unwrap().try_into().unwrap()
    }

    #[track_caller]
    pub fn fails(&self, scenario: &str, sweep: &str, reason: &str) {
        let message = format!("{:#}", self.try_run(scenario, sweep).unwrap_err());
        assert!(message.contains(reason), "{scenario}: {message}");
    }
}

impl Row {
    #[track_caller]
    pub fn text(&self, column: &str) -> &str {
        &self.0[column]
    }

    #[track_caller]
    pub fn number(&self, column: &str) -> f64 {
        let number = self.text(column).parse();
        number.unwrap_or_else(|_| panic!("no {column} in {self:?}"))
    }

    #[track_caller]
    pub fn counts<const N: usize>(&self, columns: [&str; N]) -> [u64; N] {
        columns.map(|column| self.number(column) as u64)
    }

    /// Asserts that `column` is within the share `tolerance` of `expected`.
    #[track_caller]
    pub fn is_near(&self, column: &str, expected: f64, tolerance: f64) {
        let is_near = (self.number(column) - expected).abs() <= tolerance * expected;
        assert!(is_near, "{column} is not near {expected}: {self:?}");
    }

    #[track_caller]
    pub fn follows_model(&self, column: &str, tolerance: f64) {
        self.is_near(column, self.number(&format!("{column}_model")), tolerance);
    }
}
