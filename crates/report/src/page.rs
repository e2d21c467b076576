//! `index.html`: every run in a folder on one page that needs no network.

use std::path::Path;
use std::time::Duration;

use anyhow::{Error, Result};
use askama::Template;
use bloomlab_results::column::{
    Column, DISAGREES, FALSE_NEGATIVES, Role, STATUS, VARIANT, VERDICT,
};
use bloomlab_results::manifest::Manifest;
use bloomlab_results::quantity::{ByteSize, TimeSpan, round};
use bloomlab_results::table::Row;
use serde::Serialize;

use crate::cell::Cell;
use crate::chart::Drawing;
use crate::notation::{Notation, counted};
use crate::render::replace_own;
use crate::run::{Reading, Run, Value, number};

pub const PAGE_FILE: &str = "index.html";
const SIGNATURE: &str = "<!doctype html><!-- bloomlab report rewrites this page -->";
/// These keep the page light. The CSV, which it links to, has everything.
const MOST_ROWS: usize = 5_000;
const MOST_ALARMS: usize = 20;
const DIGITS: usize = 4;

#[derive(Default, Template)]
#[template(path = "index.html")]
pub struct Page {
    sections: Vec<Section>,
    machines: Vec<MachineFacts>,
    problems: Vec<String>,
}

struct Section {
    name: String,
    /// The run's folder from the page's, ending in `/` unless it is the same.
    folder: String,
    question: String,
    facts: String,
    machine: usize,
    charts: Vec<Picture>,
    rows: String,
    rows_json: String,
    alarms: Vec<Alarm>,
    unlisted_alarms: usize,
    /// How many rows have each verdict.
    verdicts: String,
}

struct Picture {
    file_name: String,
    description: String,
    width: f64,
    height: f64,
}

/// A row that lost a key or disagrees with its formula.
struct Alarm {
    cell: Cell,
    finding: String,
}

#[derive(PartialEq)]
struct MachineFacts(Vec<Fact>);

#[derive(PartialEq)]
struct Fact {
    name: &'static str,
    value: String,
}

impl Page {
    pub fn add_run(&mut self, relative_name: &str, run: &Run, drawings: Vec<Drawing>) {
        let (name, folder) = match relative_name {
            "" => (run.manifest.name.clone(), String::new()),
            name => (name.to_owned(), format!("{name}/")),
        };
        let facts = MachineFacts::of(&run.manifest);
        let machine = self
            .machines
            .iter()
            .position(|known| *known == facts)
            .unwrap_or_else(|| {
                self.machines.push(facts);
                self.machines.len() - 1
            });
        let charts = drawings.into_iter().map(|drawing| Picture {
            file_name: drawing.file_name,
            description: drawing.description,
            width: drawing.size.width,
            height: drawing.size.height,
        });
        let mut alarms = alarms(run);
        let unlisted_alarms = alarms.len().saturating_sub(MOST_ALARMS);
        alarms.truncate(MOST_ALARMS);
        self.sections.push(Section {
            question: Some(&run.manifest.question)
                .filter(|it| !it.is_empty())
                .unwrap_or(&name)
                .clone(),
            name,
            folder,
            facts: run_facts(run),
            machine: machine + 1,
            charts: charts.collect(),
            rows: match run.table.rows().len() {
                rows if rows > MOST_ROWS => format!("The first {}", counted(MOST_ROWS, "row")),
                rows => counted(rows, "row"),
            },
            rows_json: rows_json(run),
            alarms,
            unlisted_alarms,
            verdicts: verdicts(run),
        });
    }

    pub fn add_problem(&mut self, problem: &Error) {
        self.problems.push(format!("{problem:#}"));
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        replace_own(path, SIGNATURE, &self.render()?)
    }

    /// How many rows lost a key or disagree with their formula.
    pub fn alarms(&self) -> usize {
        self.sections
            .iter()
            .map(|it| it.alarms.len() + it.unlisted_alarms)
            .sum()
    }

    fn has_verdicts(&self) -> bool {
        self.sections
            .iter()
            .any(|section| !section.verdicts.is_empty())
    }
}

impl MachineFacts {
    fn of(manifest: &Manifest) -> Self {
        let machine = &manifest.machine;
        let caches = machine
            .caches
            .iter()
            .map(|it| format!("L{} {} KiB", it.level, it.bytes / 1024));
        let facts = [
            ("CPU", machine.cpu.clone()),
            ("Cores", machine.cores.to_string()),
            ("Data caches", caches.collect::<Vec<_>>().join(", ")),
            ("Memory", ByteSize(machine.memory_bytes).to_string()),
            ("SIMD", machine.simd.clone()),
            ("System", machine.os.clone()),
            ("Compiler", manifest.compiler.clone()),
            ("bloomlab", manifest.version.clone()),
        ];
        let known = facts.into_iter().filter(|(_, value)| !value.is_empty());
        Self(known.map(|(name, value)| Fact { name, value }).collect())
    }
}

fn run_facts(run: &Run) -> String {
    let manifest = &run.manifest;
    let mut facts = vec![format!("seed {}", manifest.seed)];
    if let Ok(time) = Duration::try_from_secs_f64(manifest.seconds.ceil()) {
        facts.push(format!("measured in {}", TimeSpan(time)));
    }
    let skipped = run.table.rows().filter(|row| !is_ok(*row)).count();
    if skipped > 0 {
        facts.push(format!(
            "{} not measured, as their status says",
            counted(skipped, "row")
        ));
    }
    facts.extend(manifest.shard.map(|shard| format!("only shard {shard}")));
    facts.join(" · ")
}

fn is_ok(row: Row) -> bool {
    let status = row.text(STATUS);
    status.is_empty() || status.eq_ignore_ascii_case("ok")
}

fn verdicts(run: &Run) -> String {
    let mut counts = std::collections::BTreeMap::<_, usize>::new();
    for verdict in run
        .table
        .rows()
        .map(|row| row.text(VERDICT))
        .filter(|it| !it.is_empty())
    {
        *counts.entry(verdict).or_default() += 1;
    }
    let counts = counts
        .iter()
        .map(|(verdict, count)| format!("{verdict}: {count}"));
    counts.collect::<Vec<_>>().join(", ")
}

fn alarms(run: &Run) -> Vec<Alarm> {
    let axes = run
        .columns()
        .iter()
        .filter(|it| it.role == Role::Axis && (it.name == VARIANT || run.sole_value(it).is_none()));
    let axes: Vec<_> = axes.collect();
    let alarm = |row: Row| {
        let lost = number(row, FALSE_NEGATIVES).filter(|&lost| lost > 0.0);
        let finding = match lost {
            Some(lost) => counted(lost as usize, "false negative"),
            None if row.text(VERDICT).eq_ignore_ascii_case(DISAGREES) => {
                let mut findings = run.columns().iter().filter_map(|it| against_model(row, it));
                findings.next().unwrap_or_else(|| DISAGREES.into())
            }
            None if run.has_failed() && !is_ok(row) => row.text(STATUS).into(),
            None => return None,
        };
        Some(Alarm {
            cell: Cell::new(row, &axes),
            finding,
        })
    };
    run.table.rows().filter_map(alarm).collect()
}

fn against_model(row: Row, column: &Column) -> Option<String> {
    let model = number(row, column.model.as_ref()?)?;
    let notation = Notation::of(column);
    let measured = notation.write_reading(Reading::of(row, column));
    Some(format!(
        "{} is {measured}, and the formula says {}",
        column.name,
        notation.write(model, 3)
    ))
}

/// What `page.js` builds a table from, once a reader opens it.
#[derive(Serialize)]
struct RowsData<'a> {
    columns: Vec<[&'a str; 2]>,
    rows: Vec<Vec<serde_json::Value>>,
}

fn rows_json(run: &Run) -> String {
    let filled = |column: &&Column| {
        run.table
            .rows()
            .any(|row| !row.text(&column.name).is_empty())
    };
    let columns: Vec<_> = run.columns().iter().filter(filled).collect();
    let cell = |row: Row, column: &Column| match Value::of(row, column).number() {
        // A script's numbers are exact only to 2^53, and a seed can be larger.
        Some(number) if number.abs() < 9e15 && number.fract() == 0.0 => (number as i64).into(),
        Some(number) if number.fract() != 0.0 => round(number, DIGITS).into(),
        _ => row.text(&column.name).into(),
    };
    let rows = run.table.rows().take(MOST_ROWS);
    let data = RowsData {
        rows: rows
            .map(|row| columns.iter().map(|it| cell(row, it)).collect())
            .collect(),
        columns: columns
            .iter()
            .map(|it| [it.name.as_str(), &it.label])
            .collect(),
    };
    let json = serde_json::to_string(&data).expect("text and numbers are valid JSON");
    // Without `<`, no text can end the script element that holds it.
    json.replace('<', "\\u003c")
}
