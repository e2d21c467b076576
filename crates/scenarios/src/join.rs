//! An in-memory hash join whose probe side is pruned by a filter of the build side.
//!
//! The join is timed with and without the filter, and both must give the same rows. The hash
//! table is hashbrown's with foldhash, which answers a miss from one byte a slot, so the filter
//! has a strong rival.

use std::hash::Hash;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use bloomlab_keys::{CHUNK_KEYS, KeyBuffer, Side};
use bloomlab_results::column::{Column, Scale, Unit};
use bloomlab_results::figures::Figures;
use bloomlab_runner::kind::{Cell, Experiment, Forecast, Kind, WrongAnswer};
use bloomlab_runner::registry::{Call, Keys, Subject};
use bloomlab_runner::spec::{Axis, Design, Population, Reader};
use bloomlab_runner::timing::{nanoseconds_each, timed};
use foldhash::fast::FixedState;
use hashbrown::HashMap;

use crate::columns::{Compared, FalsePositives, Footprint};
use crate::set_filter::{self, SetFilter};
use crate::{axes, key_size};

pub const KIND: Kind = Kind {
    name: "join",
    summary: "Time of a hash join whose probe side is pruned by a filter",
    read,
};

const TABLE_PROBES: Compared =
    Compared::new("table_probes", "Rows that reach the hash table", Scale::Log);

/// A row's place in the hash table, or in the two outputs.
const BYTES_PER_ROW: u64 = 40;
const SECONDS_PER_ROW: f64 = 40e-9;

struct Join<'a> {
    design: Axis<Design<'a>>,
    population: Axis<Population>,
    probe_rows: Axis<u64>,
    hit_share: Axis<f64>,
    call: Axis<Call>,
}

fn read<'a>(spec: &mut Reader<'a>) -> Result<Box<dyn Experiment + 'a>> {
    Ok(Box::new(Join {
        design: spec.designs()?,
        population: spec.populations(None)?,
        probe_rows: axes::count(spec, "probe_rows", "Rows on the probe side", 1_000_000)?,
        hit_share: axes::hit_share(spec, "Probe rows that have a match", 0.1)?,
        call: spec.calls([Call::Batch, Call::Single])?,
    }))
}

/// The key columns of the two inputs. Those of the build side are distinct.
struct Inputs {
    build: KeyBuffer,
    probe: KeyBuffer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct JoinedRow {
    probe_row: u32,
    build_row: u32,
}

/// One join, done both ways.
struct Outcome {
    joined_rows: u64,
    table_probes: u64,
    plain: Duration,
    /// With the filter's build. The hash table's build is the same both ways, and left out.
    pruned: Duration,
}

impl Join<'_> {
    fn inputs(&self, cell: &Cell) -> Result<Inputs> {
        let (Population { source, n }, &hit_share) =
            (self.population.of(cell), self.hit_share.of(cell));
        let keys = source.split(*n, cell.seed)?;
        ensure!(
            hit_share == 1.0 || keys.count(Side::Absent) > 0,
            "every key of the file is on the build side; lower n or give absent_keys"
        );
        let rows = *self.probe_rows.of(cell) as usize;
        Ok(Inputs {
            build: keys.keys(Side::Members, 0..*n),
            probe: keys.sample(*n, hit_share, rows, cell.seed).0,
        })
    }

    fn join(&self, cell: &Cell, inputs: &Inputs, pruned_first: bool) -> Result<Outcome> {
        let (build, probe) = (inputs.build.batch(), inputs.probe.batch());
        let pruning = Pruning {
            build_filter: &|| set_filter::build(self.design.of(cell), cell.seed, build.keys()),
            probe_keys: probe.keys(),
            call: *self.call.of(cell),
        };
        match (build.keys(), probe.keys()) {
            (Keys::Ints(build), Keys::Ints(probe)) => compare(build, probe, pruning, pruned_first),
            (Keys::Hashes(build), Keys::Hashes(probe)) => {
                compare(build, probe, pruning, pruned_first)
            }
            (Keys::Bytes(build), Keys::Bytes(probe)) => {
                compare(build, probe, pruning, pruned_first)
            }
            _ => bail!("the two sides have different kinds of key"),
        }
    }
}

struct Pruning<'a> {
    build_filter: &'a dyn Fn() -> Result<Box<dyn Subject>>,
    probe_keys: Keys<'a>,
    call: Call,
}

struct HashJoin<'a, K> {
    table: HashMap<K, u32, FixedState>,
    probe: &'a [K],
}

impl<K: Copy + Eq + Hash> HashJoin<'_, K> {
    fn probe(&self, rows: impl Iterator<Item = u32>, joined: &mut Vec<JoinedRow>) {
        for probe_row in rows {
            if let Some(&build_row) = self.table.get(&self.probe[probe_row as usize]) {
                joined.push(JoinedRow {
                    probe_row,
                    build_row,
                });
            }
        }
    }

    /// Returns how many rows reached the table.
    fn probe_pruned(&self, pruning: &Pruning, joined: &mut Vec<JoinedRow>) -> Result<u64> {
        let filter = (pruning.build_filter)()?;
        let (mut answers, mut selected) = ([false; CHUNK_KEYS], [0; CHUNK_KEYS]);
        let mut table_probes = 0;
        for start in (0..self.probe.len()).step_by(CHUNK_KEYS) {
            let rows = start..self.probe.len().min(start + CHUNK_KEYS);
            let answers = &mut answers[..rows.len()];
            filter.contains(
                pruning.probe_keys.slice(rows.clone()),
                pruning.call,
                answers,
            );
            // A branch on each answer would be mispredicted at middling selectivities.
            let mut passed = 0;
            for (row, &maybe) in rows.zip(&*answers) {
                selected[passed] = row as u32;
                passed += usize::from(maybe);
            }
            self.probe(selected[..passed].iter().copied(), joined);
            table_probes += passed as u64;
        }
        Ok(table_probes)
    }
}

fn compare<K>(build: &[K], probe: &[K], pruning: Pruning, pruned_first: bool) -> Result<Outcome>
where
    K: Copy + Eq + Hash,
{
    let table = build.iter().copied().zip(0..).collect();
    let join = HashJoin { table, probe };
    let every_row = 0..probe.len() as u32;
    // This untimed join warms the table, and its rows are the reference.
    let mut expected = Vec::new();
    join.probe(every_row.clone(), &mut expected);

    // A copy has had its pages touched, so neither way pays for page faults in the output.
    let mut joined = expected.clone();
    let (mut plain, mut pruned, mut table_probes) = (Duration::ZERO, Duration::ZERO, 0);
    for is_pruned in [pruned_first, !pruned_first] {
        joined.clear();
        if is_pruned {
            table_probes = timed(&mut pruned, || join.probe_pruned(&pruning, &mut joined))?;
        } else {
            timed(&mut plain, || join.probe(every_row.clone(), &mut joined));
        }
        let fault = || WrongAnswer("the filter changed the joined rows".to_owned());
        ensure!(joined == expected, fault());
    }
    Ok(Outcome {
        joined_rows: joined.len() as u64,
        table_probes,
        plain,
        pruned,
    })
}

impl Experiment for Join<'_> {
    fn columns(&self) -> Vec<Column> {
        let own = vec![
            Column::figure("joined_rows", "Joined rows", Scale::Log),
            Column::timing("join_ns", "Join time (ns per probe row)", Scale::Linear)
                .of(Unit::Nanoseconds),
            Column::timing("join_ns_no_filter", "No filter", Scale::Linear).of(Unit::Nanoseconds),
            Column::timing("speedup", "Speed-up over no filter", Scale::Log),
        ];
        let rate = FalsePositives::columns("False-positive rate");
        [TABLE_PROBES.columns(), own, rate, Footprint::columns()].concat()
    }

    fn forecast(&self, cell: &Cell) -> Result<Forecast> {
        let Population { source, n } = self.population.of(cell);
        ensure!(
            u32::try_from(*n).is_ok(),
            "a join takes under 2^32 rows; lower n"
        );
        // A key file that is too short is found out here, in time for `--dry-run`.
        source.split(*n, cell.seed)?;
        let rows = n + self.probe_rows.of(cell);
        let mut forecast = Forecast::of_filter(&self.design.of(cell).plan(*n)?, rows);
        forecast.bytes += rows * (key_size::of(source) + BYTES_PER_ROW);
        forecast.count_seconds += rows as f64 * SECONDS_PER_ROW;
        forecast.round_seconds = forecast.count_seconds;
        Ok(forecast)
    }

    fn count(&self, cell: &Cell) -> Result<Figures> {
        let inputs = self.inputs(cell)?;
        let Outcome {
            joined_rows,
            table_probes,
            ..
        } = self.join(cell, &inputs, false)?;
        let filled = SetFilter::new(self.design.of(cell), cell.seed, inputs.build.batch().keys())?;
        let rows = inputs.probe.len() as u64;
        let mut wasted = FalsePositives::default();
        wasted.add(rows - joined_rows, table_probes - joined_rows, filled.rate);
        Ok(TABLE_PROBES
            .figures(table_probes, wasted.expected_with(joined_rows), rows)
            .with("joined_rows", joined_rows)
            .and(wasted.figures())
            .and(filled.footprint.figures(inputs.build.len() as u64)))
    }

    fn time(&self, cell: &Cell, round: u64) -> Result<Figures> {
        let inputs = self.inputs(cell)?;
        let Outcome { plain, pruned, .. } = self.join(cell, &inputs, round % 2 == 1)?;
        let rows = inputs.probe.len() as u64;
        Ok(Figures::new()
            .with("join_ns", nanoseconds_each(pruned, rows))
            .with("join_ns_no_filter", nanoseconds_each(plain, rows))
            .with("speedup", plain.div_duration_f64(pruned)))
    }
}
