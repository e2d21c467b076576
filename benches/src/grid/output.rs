//! The files and the summary of a run of the grid.

use std::fmt::Write;
use std::path::Path;

use anyhow::Result;
use bloomlab::SimdLevel;
use bloomlab_keys::KeyShape;
use bloomlab_output::write_atomically;
use bloomlab_results::column::{Column, Role, Scale, Unit};
use bloomlab_results::figures::Value;
use bloomlab_results::machine::Machine;
use bloomlab_results::manifest::{Manifest, RESULTS_FILE, SPEC_FILE};
use bloomlab_results::table::CsvTable;
use bloomlab_runner::registry::Call;

use super::contest::{Comparison, Operation, Timed};
use super::{FAMILIES, Outcome};

const CHARTS: &str = include_str!("charts.toml");
const QUESTION: &str = "How many times faster is each filter than its fastest peer?";
/// Within this of its peer, a cell is a tie.
const TIE: f64 = 0.05;

/// One cell of the grid.
struct Cell<'a> {
    outcome: &'a Outcome,
    operation: Operation,
    call: Call,
    sides: Comparison<'a>,
}

impl Cell<'_> {
    fn time(&self, timed: &Timed) -> f64 {
        timed.nanoseconds(self.operation).median
    }

    fn ratio(&self) -> f64 {
        self.time(self.sides.peer) / self.time(self.sides.ours)
    }
}

fn keys_name(shape: KeyShape) -> &'static str {
    if shape == KeyShape::Random {
        "u64"
    } else {
        shape.name()
    }
}

fn cells(outcomes: &[Outcome]) -> Vec<Cell<'_>> {
    let mut cells = Vec::new();
    for outcome in outcomes {
        for call in [Call::Batch, Call::Single] {
            cells.extend(Operation::ALL.into_iter().filter_map(|operation| {
                let sides = outcome.compare(operation, call)?;
                Some(Cell {
                    outcome,
                    operation,
                    call,
                    sides,
                })
            }));
        }
    }
    cells
}

type Field = (Column, fn(&Cell) -> Value);

#[rustfmt::skip]
fn fields() -> [Field; 14] {
    let timing = |name, label| Column::new(name, label, Role::Timing, Scale::Log);
    [
        (Column::axis("family", "Family", Scale::Category), |cell| cell.outcome.contest.family.ours.into()),
        (Column::axis("operation", "Operation", Scale::Category), |cell| cell.operation.name().into()),
        (Column::axis("n", "Keys", Scale::Log), |cell| cell.outcome.contest.scale.keys.into()),
        (Column::axis("keys", "Key type", Scale::Category), |cell| keys_name(cell.outcome.contest.shape).into()),
        (Column::axis("call", "Call", Scale::Category), |cell| cell.call.name().into()),
        (timing("ours_ns", "Our time (ns a key)").of(Unit::Nanoseconds), |cell| cell.time(cell.sides.ours).into()),
        (Column::detail("peer", "Fastest peer", Scale::Category), |cell| cell.sides.peer.name.into()),
        (timing("peer_ns", "The peer's time (ns a key)").of(Unit::Nanoseconds), |cell| cell.time(cell.sides.peer).into()),
        (timing("floor_ns", "The floor (ns a key)").of(Unit::Nanoseconds), |cell| cell.time(cell.sides.floor).into()),
        (timing("ratio", "The peer's time over ours"), |cell| cell.ratio().into()),
        (Column::figure("ours_fpr", "Our false-positive rate", Scale::Log).of(Unit::Share), |cell| cell.sides.ours.rate.into()),
        (Column::figure("peer_fpr", "The peer's false-positive rate", Scale::Log).of(Unit::Share), |cell| cell.sides.peer.rate.into()),
        (Column::figure("ours_bits_per_key", "Our memory (bits a key)", Scale::Linear), |cell| cell.sides.ours.bits_per_key.into()),
        (Column::figure("peer_bits_per_key", "The peer's memory (bits a key)", Scale::Linear), |cell| cell.sides.peer.bits_per_key.into()),
    ]
}

/// Every filter that ran, and not only the fastest peer.
fn timings(outcomes: &[Outcome]) -> CsvTable {
    let mut table = CsvTable::new([
        "family",
        "n",
        "keys",
        "filter",
        "matched_to",
        "call",
        "operation",
        "ns",
        "ns_low",
        "ns_high",
        "fpr",
        "bits_per_key",
    ]);
    for Outcome {
        contest,
        pairings,
        floor,
    } in outcomes
    {
        let groups = pairings
            .iter()
            .flat_map(|pairing| [(&pairing.peer, ""), (&pairing.ours, pairing.peer[0].name)]);
        for (group, matched_to) in groups.chain([(floor, "")]) {
            for (timed, operation) in group
                .iter()
                .flat_map(|timed| Operation::ALL.map(|operation| (timed, operation)))
            {
                let spread = timed.nanoseconds(operation);
                let keys = contest.scale.keys.to_string();
                let names = [
                    contest.family.ours,
                    &keys,
                    keys_name(contest.shape),
                    timed.name,
                    matched_to,
                    timed.call.name(),
                    operation.name(),
                ];
                let figures = [
                    spread.median,
                    spread.low,
                    spread.high,
                    timed.rate,
                    timed.bits_per_key,
                ];
                table.push(
                    names
                        .map(str::to_owned)
                        .into_iter()
                        .chain(figures.map(|figure| Value::from(figure).to_string())),
                );
            }
        }
    }
    table
}

fn geometric_mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let logs: Vec<f64> = values.map(f64::ln).collect();
    (!logs.is_empty()).then(|| (logs.iter().sum::<f64>() / logs.len() as f64).exp())
}

/// The geometric means, and every cell that we lose, as Markdown.
fn summary(cells: &[Cell]) -> Result<String> {
    let columns = [Call::Batch, Call::Single]
        .map(|call| [KeyShape::Random, KeyShape::Url].map(|shape| (call, shape)));
    let mut text = String::from(
        "| Family | Batch, u64 | Batch, URLs | One key, u64 | One key, URLs |\n|---|--:|--:|--:|--:|\n",
    );
    let mut row = |label: &str, includes: &dyn Fn(&str) -> bool| {
        let means = columns.as_flattened().iter().map(|&(call, shape)| {
            let families = FAMILIES
                .iter()
                .filter(|family| includes(family.ours))
                .filter_map(|family| {
                    let of_family = |cell: &&Cell| {
                        let contest = cell.outcome.contest;
                        (contest.family.ours, cell.call, contest.shape)
                            == (family.ours, call, shape)
                    };
                    geometric_mean(cells.iter().filter(of_family).map(Cell::ratio))
                });
            geometric_mean(families).map_or(String::new(), |mean| format!("{mean:.2}×"))
        });
        writeln!(
            text,
            "| {label} | {} |",
            means.collect::<Vec<_>>().join(" | ")
        )
    };
    for family in FAMILIES {
        row(family.ours, &|name| name == family.ours)?;
    }
    row("**all**", &|_| true)?;
    row("**all but scalable**", &|name| name != "scalable")?;

    text += "\n| Cell lost | Ours (ns) | Peer | Peer (ns) | Ratio |\n|---|--:|---|--:|--:|\n";
    for cell in cells.iter().filter(|cell| cell.ratio() < 1.0 - TIE) {
        let Cell {
            outcome,
            operation,
            call,
            sides,
        } = cell;
        let contest = outcome.contest;
        let keys = bloomlab_keys::quantity::Count(contest.scale.keys);
        let name = format!(
            "{}, {}, {keys} {}, {}",
            contest.family.ours,
            operation.name(),
            keys_name(contest.shape),
            call.name()
        );
        let (ours, peer) = (cell.time(sides.ours), cell.time(sides.peer));
        writeln!(
            text,
            "| {name} | {ours:.1} | {} | {peer:.1} | {:.2}× |",
            sides.peer.name,
            cell.ratio()
        )?;
    }
    Ok(text)
}

/// Writes the CSVs, charts and summary into `folder`, and returns the summary.
pub fn write(outcomes: &[Outcome], seconds: f64, folder: &Path) -> Result<String> {
    let (cells, fields) = (cells(outcomes), fields());
    let mut ratios = CsvTable::new(fields.iter().map(|(column, _)| &column.name));
    for cell in &cells {
        ratios.push(fields.iter().map(|(_, value)| value(cell).to_string()));
    }
    std::fs::create_dir_all(folder)?;
    ratios.write(&folder.join("ratios.csv"))?;
    // The report draws a folder from this file.
    ratios.write(&folder.join(RESULTS_FILE))?;
    timings(outcomes).write(&folder.join("timings.csv"))?;
    let summary = summary(&cells)?;
    write_atomically(&folder.join("summary.md"), summary.as_bytes())?;
    write_atomically(&folder.join(SPEC_FILE), CHARTS.as_bytes())?;
    let manifest = Manifest {
        name: "peers".into(),
        question: QUESTION.into(),
        spec_text: CHARTS.into(),
        version: env!("CARGO_PKG_VERSION").into(),
        compiler: bloomlab_runner::COMPILER.into(),
        machine: Machine::detect(SimdLevel::best()),
        seconds: seconds.round(),
        columns: fields.map(|(column, _)| column).into(),
        ..Manifest::default()
    };
    manifest.write(folder)?;
    bloomlab_report::render(folder)?;
    Ok(summary)
}
