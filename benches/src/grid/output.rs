//! The files and the summary of a run of the grid.

use std::fmt::Write;
use std::path::Path;

use anyhow::Result;
use bloomlab::SimdLevel;
use bloomlab_keys::KeyShape;
use bloomlab_keys::quantity::{Count, round};
use bloomlab_output::write_atomically;
use bloomlab_results::column::{Column, Role, Scale, Unit};
use bloomlab_results::figures::Value;
use bloomlab_results::machine::Machine;
use bloomlab_results::manifest::{Manifest, RESULTS_FILE, SPEC_FILE};
use bloomlab_results::table::CsvTable;
use bloomlab_runner::registry::Call;

use statrs::statistics::Statistics;

use super::contest::Cell;
use super::entrant::{CALLS, Operation};
use super::{FAMILIES, Family, Outcome};

const CHARTS: &str = include_str!("charts.toml");
const QUESTION: &str = "How many times faster is each filter than its fastest peer?";
/// Within this of its peer, a cell is a tie.
const TIE: f64 = 0.05;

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
        for call in CALLS {
            cells.extend(Operation::ALL.map(|operation| outcome.cell(operation, call)));
        }
    }
    cells
}

type Field = (Column, fn(&Cell) -> Value);

#[rustfmt::skip]
fn fields() -> [Field; 17] {
    let timing = |name, label| Column::new(name, label, Role::Timing, Scale::Log);
    [
        (Column::axis("family", "Family", Scale::Category), |cell| cell.outcome.contest.family.name.into()),
        (Column::axis("operation", "Operation", Scale::Category), |cell| cell.operation.name().into()),
        (Column::axis("n", "Keys", Scale::Log), |cell| cell.outcome.contest.tier.keys.into()),
        (Column::axis("keys", "Key type", Scale::Category), |cell| keys_name(cell.outcome.contest.shape).into()),
        (Column::axis("call", "Call", Scale::Category), |cell| cell.call.name().into()),
        (Column::detail("keys_in", "Where the keys are", Scale::Category), |cell| cell.outcome.feeds[cell.operation as usize].name().into()),
        (Column::detail("ours", "Our fastest", Scale::Category), |cell| cell.ours.filter.name.clone().into()),
        (timing("ours_ns", "Our time (ns a key)").of(Unit::Nanoseconds), |cell| cell.ours.nanoseconds.into()),
        (Column::detail("peer", "Fastest peer", Scale::Category), |cell| cell.peer.filter.name.clone().into()),
        (timing("peer_ns", "The peer's time (ns a key)").of(Unit::Nanoseconds), |cell| cell.peer.nanoseconds.into()),
        (timing("floor_ns", "The floor (ns a key)").of(Unit::Nanoseconds), |cell| cell.floor.nanoseconds.into()),
        (timing("ratio", "The peer's time over ours"), |cell| cell.ratio().into()),
        (Column::detail("level", "Our rate and memory are no worse", Scale::Category), |cell| cell.is_level().into()),
        (Column::figure("ours_fpr", "Our false-positive rate", Scale::Log).of(Unit::Share), |cell| cell.ours.filter.rate.into()),
        (Column::figure("peer_fpr", "The peer's false-positive rate", Scale::Log).of(Unit::Share), |cell| cell.peer.filter.rate.into()),
        (Column::figure("ours_bits_per_key", "Our memory (bits a key)", Scale::Linear), |cell| cell.ours.filter.bits_per_key.into()),
        (Column::figure("peer_bits_per_key", "The peer's memory (bits a key)", Scale::Linear), |cell| cell.peer.filter.bits_per_key.into()),
    ]
}

/// Every filter that ran, and not only each side's fastest.
fn timings(outcomes: &[Outcome]) -> CsvTable {
    let header =
        "family n keys filter call operation ns ns_low ns_high fpr bits_per_key huge_share";
    let mut table = CsvTable::new(header.split(' '));
    for Outcome {
        contest,
        ours,
        peers,
        floor,
        ..
    } in outcomes
    {
        for timed in ours.iter().chain(peers).chain([floor]) {
            for (call, operation) in CALLS
                .into_iter()
                .flat_map(|call| Operation::ALL.map(|it| (call, it)))
            {
                let spread = timed.nanoseconds(call, operation);
                let keys = contest.tier.keys.to_string();
                let names = [
                    contest.family.name,
                    &keys,
                    keys_name(contest.shape),
                    &timed.name,
                    call.name(),
                    operation.name(),
                ];
                let figures = [
                    spread.median,
                    spread.low,
                    spread.high,
                    timed.rate,
                    timed.bits_per_key,
                    timed.huge_share.unwrap_or(f64::NAN),
                ];
                let figures = figures.map(|figure| Value::from(figure).to_string());
                table.push(names.map(str::to_owned).into_iter().chain(figures));
            }
        }
    }
    table
}

/// The geometric means, the batch cells on integers, and every cell that we lose, as Markdown.
fn summary(cells: &[Cell]) -> Result<String> {
    let of = |family: &Family, call, shape| {
        let wanted = (family.name, call, shape);
        (cells.iter()).filter(move |it| {
            (
                it.outcome.contest.family.name,
                it.call,
                it.outcome.contest.shape,
            ) == wanted
        })
    };
    let means = |families: &[Family]| {
        let columns = CALLS.map(|call| {
            [KeyShape::Random, KeyShape::Url].map(|shape| {
                let means = families
                    .iter()
                    .map(|family| of(family, call, shape).map(Cell::ratio).geometric_mean());
                format!(
                    "{:.2}×",
                    means.filter(|mean| mean.is_finite()).geometric_mean()
                )
            })
        });
        columns.as_flattened().join(" | ")
    };
    let ran = FAMILIES
        .into_iter()
        .filter(|family| of(family, Call::Batch, KeyShape::Random).count() > 0);
    let (in_mean, apart): (Vec<_>, Vec<_>) = ran.partition(|family| family.in_mean);
    let mut text = String::from(
        "| Family | Batch, u64 | Batch, URLs | One key, u64 | One key, URLs |\n|---|--:|--:|--:|--:|\n",
    );
    for family in &in_mean {
        writeln!(text, "| {} | {} |", family.name, means(&[*family]))?;
    }
    writeln!(text, "| **The mean of these** | {} |", means(&in_mean))?;
    for family in &apart {
        writeln!(text, "| {} | {} |", family.name, means(&[*family]))?;
    }

    text += "\n| Family | Keys | Insert | All misses | Half hits |\n|---|--:|--:|--:|--:|\n";
    for family in in_mean.iter().chain(&apart) {
        for row in
            Vec::from_iter(of(family, Call::Batch, KeyShape::Random)).chunks(Operation::ALL.len())
        {
            let time =
                |cell: &&Cell| format!("{:.2} ns, {:.1}×", cell.ours.nanoseconds, cell.ratio());
            let times = Vec::from_iter(row.iter().map(time)).join(" | ");
            writeln!(
                text,
                "| {} | {} | {times} |",
                family.name,
                about(row[0].outcome.contest.tier.keys)
            )?;
        }
    }

    text += "\n| Cell lost | Ours (ns) | Peer | Peer (ns) | Ratio |\n|---|--:|---|--:|--:|\n";
    for cell in cells.iter().filter(|cell| cell.ratio() < 1.0 - TIE) {
        let (contest, Cell { ours, peer, .. }) = (cell.outcome.contest, cell);
        let name = [
            contest.family.name,
            cell.call.name(),
            &about(contest.tier.keys),
            keys_name(contest.shape),
            cell.operation.name(),
        ]
        .join(", ");
        writeln!(
            text,
            "| {name} | {:.1} | {} | {:.1} | {:.2}× |",
            ours.nanoseconds,
            peer.filter.name,
            peer.nanoseconds,
            cell.ratio()
        )?;
    }
    writeln!(
        text,
        "\nBuilt with {}. Peers: {}.",
        bloomlab_runner::COMPILER,
        crate::peers::versions()
    )?;
    Ok(text)
}

fn about(keys: u64) -> String {
    Count(round(keys as f64, 2) as u64).to_string()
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
