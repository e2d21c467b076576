//! `index.html`: every run in a folder on one page that needs no network.

use std::path::Path;
use std::time::Duration;

use anyhow::{Error, Result};
use askama::Template;
use bloomlab_results::column::{Column, DISAGREES, FALSE_NEGATIVES, STATUS, VARIANT, VERDICT};
use bloomlab_results::machine::Cache;
use bloomlab_results::quantity::{ByteSize, TimeSpan, round};
use bloomlab_results::table::Row;
use itertools::Itertools;
use serde_json::json;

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

#[derive(Template)]
#[template(path = "index.html")]
pub struct Page<'a> {
    sections: &'a [Section],
    problems: &'a [Error],
    /// The facts of each machine that a run was made on.
    machines: Vec<Vec<Fact>>,
}

/// One run on the page.
pub struct Section {
    name: String,
    /// The run's folder from the page's, ending in `/` unless it is the same.
    folder: String,
    run: Run,
    pub charts: Vec<Drawing>,
    pub alarms: Vec<Alarm>,
}

/// A row that lost a key or disagrees with its formula.
pub struct Alarm {
    cell: Cell,
    finding: String,
}

impl<'a> Page<'a> {
    pub fn write(path: &Path, sections: &'a [Section], problems: &'a [Error]) -> Result<()> {
        let machines = sections
            .iter()
            .map(|it| machine_facts(&it.run))
            .unique()
            .collect();
        let page = Self {
            sections,
            problems,
            machines,
        };
        replace_own(path, SIGNATURE, &page.render()?)
    }

    fn alarms(&self) -> usize {
        self.sections.iter().map(|it| it.alarms.len()).sum()
    }

    fn has_verdicts(&self) -> bool {
        self.sections.iter().any(|it| !it.verdicts().is_empty())
    }

    /// Counted from 1.
    fn machine_of(&self, section: &Section) -> usize {
        let facts = machine_facts(&section.run);
        1 + self.machines.iter().take_while(|it| **it != facts).count()
    }
}

impl Section {
    pub fn new(relative_name: &str, run: Run, charts: Vec<Drawing>) -> Self {
        let (name, folder) = match relative_name {
            "" => (run.manifest.name.clone(), String::new()),
            name => (name.to_owned(), format!("{name}/")),
        };
        let alarms = alarms(&run);
        Self {
            name,
            folder,
            run,
            charts,
            alarms,
        }
    }

    fn question(&self) -> &str {
        match self.run.manifest.question.as_str() {
            "" => &self.name,
            question => question,
        }
    }

    fn facts(&self) -> String {
        let manifest = &self.run.manifest;
        let mut facts = vec![format!("seed {}", manifest.seed)];
        if let Ok(time) = Duration::try_from_secs_f64(manifest.seconds.ceil()) {
            facts.push(format!("measured in {}", TimeSpan(time)));
        }
        if let skipped @ 1.. = self.run.table.rows().filter(|row| !is_ok(*row)).count() {
            let rows = counted(skipped, "row");
            facts.push(format!("{rows} not measured, as their status says"));
        }
        facts.extend(manifest.shard.map(|shard| format!("only shard {shard}")));
        facts.extend(Some(self.verdicts()).filter(|it| !it.is_empty()));
        facts.join(" · ")
    }

    /// How many rows have each verdict.
    fn verdicts(&self) -> String {
        let verdicts = self.run.table.rows().map(|row| row.text(VERDICT));
        let counts = verdicts
            .filter(|it| !it.is_empty())
            .sorted()
            .dedup_with_count();
        counts
            .map(|(count, it)| format!("{it}: {count}"))
            .join(", ")
    }

    fn row_count(&self) -> String {
        match self.run.table.rows().len() {
            rows if rows > MOST_ROWS => format!("The first {}", counted(MOST_ROWS, "row")),
            rows => counted(rows, "row"),
        }
    }

    /// What `page.js` builds a table from, once a reader opens it.
    fn rows_json(&self) -> String {
        let rows = self.run.table.rows();
        let filled = |column: &&Column| rows.clone().any(|it| !it.text(&column.name).is_empty());
        let columns = self.run.columns().iter().filter(filled).collect_vec();
        let cell = |row: Row, column: &Column| match Value::of(row, column).number() {
            // A script's numbers are exact only to 2^53, and a seed can be larger.
            Some(number) if number.abs() < 9e15 && number.fract() == 0.0 => json!(number as i64),
            Some(number) if number.fract() != 0.0 => json!(round(number, DIGITS)),
            _ => json!(row.text(&column.name)),
        };
        let cells = |row| columns.iter().map(|it| cell(row, it)).collect_vec();
        let json = json!({
            "columns": columns.iter().map(|it| [&it.name, &it.label]).collect_vec(),
            "rows": rows.take(MOST_ROWS).map(cells).collect_vec(),
        });
        // Without `<`, no text can end the script element that holds it.
        json.to_string().replace('<', "\\u003c")
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Fact {
    name: &'static str,
    value: String,
}

fn machine_facts(run: &Run) -> Vec<Fact> {
    let (manifest, machine) = (&run.manifest, &run.manifest.machine);
    let cache = |it: &Cache| format!("L{} {} KiB", it.level, it.bytes / 1024);
    let facts = [
        ("CPU", machine.cpu.clone()),
        ("Cores", machine.cores.to_string()),
        ("Data caches", machine.caches.iter().map(cache).join(", ")),
        ("Memory", ByteSize(machine.memory_bytes).to_string()),
        ("SIMD", machine.simd.clone()),
        ("System", machine.os.clone()),
        ("Compiler", manifest.compiler.clone()),
        ("bloomlab", manifest.version.clone()),
    ];
    let known = facts.into_iter().filter(|(_, value)| !value.is_empty());
    known.map(|(name, value)| Fact { name, value }).collect()
}

fn is_ok(row: Row) -> bool {
    let status = row.text(STATUS);
    status.is_empty() || status.eq_ignore_ascii_case("ok")
}

fn alarms(run: &Run) -> Vec<Alarm> {
    let tells_apart = |it: &&Column| it.name == VARIANT || run.sole_value(it).is_none();
    let axes = run.axes().filter(tells_apart).collect_vec();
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
        let cell = Cell::new(row, &axes);
        Some(Alarm { cell, finding })
    };
    run.table.rows().filter_map(alarm).collect()
}

fn against_model(row: Row, column: &Column) -> Option<String> {
    let model = number(row, column.model.as_ref()?)?;
    let notation = Notation::of(column);
    let measured = notation.write_reading(Reading::of(row, column));
    let (name, model) = (&column.name, notation.write(model, 3));
    Some(format!(
        "{name} is {measured}, and the formula says {model}"
    ))
}
