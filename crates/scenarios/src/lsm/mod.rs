//! An LSM tree with a filter for each sorted table, counting the tables that lookups read.
//!
//! Every table's range covers every key, as in level 0 or with one table for each level. A `get`
//! goes from the newest table to the oldest until it finds its key; a scan visits them all.

mod keys;
mod table;

use anyhow::{Result, ensure};
use bloomlab_keys::quantity::Count;
use bloomlab_keys::{KeySet, Side};
use bloomlab_results::column::{Column, Scale, Unit};
use bloomlab_results::figures::Figures;
use bloomlab_runner::kind::{Cell, Experiment, Forecast, Kind};
use bloomlab_runner::spec::{Axis, Design, Population, Reader};

use self::keys::{Key, KeyFormat, KeyList};
use self::table::{FilterOn, SortedTable};
use crate::axes;
use crate::columns::{Compared, FalsePositives, Footprint};
use crate::key_size;
use crate::lookup_mix::LookupMix;
use crate::set_filter::even_parts;

pub const KIND: Kind = Kind {
    name: "lsm",
    summary: "Table reads of an LSM tree with a filter for each table",
    read,
};

const READS: Compared = Compared::new("reads", "Table reads", Scale::Log);

/// A key's row number, and the slices that point to it.
const BYTES_PER_LISTED_KEY: u64 = 128;
/// Sorting a key, or searching for one.
const SECONDS_PER_LISTED_KEY: f64 = 200e-9;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Lookup {
    /// One key. A miss has a prefix that no table has.
    Get,
    /// One key. A miss has a prefix that is stored.
    GetNear,
    /// Every key with one prefix.
    Scan,
}

const LOOKUPS: [(&str, Lookup); 3] = [
    ("get", Lookup::Get),
    ("get-near", Lookup::GetNear),
    ("scan", Lookup::Scan),
];

struct Lsm<'a> {
    design: Axis<Design<'a>>,
    population: Axis<Population>,
    tables: Axis<u64>,
    keys_per_prefix: Axis<u64>,
    prefix_bytes: Axis<Option<u64>>,
    filter_on: Axis<FilterOn>,
    partitions: Axis<u64>,
    lookup: Axis<Lookup>,
    lookups: Axis<u64>,
    hit_share: Axis<f64>,
}

fn read<'a>(spec: &mut Reader<'a>) -> Result<Box<dyn Experiment + 'a>> {
    let named = |key, label| Column::axis(key, label, Scale::Category);
    let prefix_bytes =
        Column::axis("prefix_bytes", "Prefix length (bytes)", Scale::Linear).of(Unit::Bytes);
    Ok(Box::new(Lsm {
        design: spec.designs()?,
        population: spec.populations(None)?,
        tables: axes::count(spec, "tables", "Tables", 7)?,
        keys_per_prefix: axes::count(spec, "keys_per_prefix", "Keys with one prefix", 1)?,
        prefix_bytes: spec.optional_axis("prefix_bytes", prefix_bytes, axes::checked_count)?,
        filter_on: spec.choice(named("filter_on", "In the filter"), &FilterOn::NAMED)?,
        partitions: axes::count(spec, "partitions", "Partitions of a table's filter", 1)?,
        lookup: spec.choice(named("lookup", "Lookup"), &LOOKUPS)?,
        lookups: axes::count(spec, "lookups", "Lookups", 1_000_000)?,
        hit_share: axes::hit_share(spec, "Lookups that find a key", 0.0)?,
    }))
}

/// One cell's keys and lookups.
struct Workload {
    /// Each member is the stem of `keys_per_prefix` stored keys.
    stems: KeySet,
    keys_per_prefix: u64,
    format: KeyFormat,
    lookup: Lookup,
    lookups: LookupMix,
}

impl Lsm<'_> {
    fn workload(&self, cell: &Cell) -> Result<Workload> {
        let Population { source, n } = self.population.of(cell);
        let (&tables, &keys_per_prefix) = (self.tables.of(cell), self.keys_per_prefix.of(cell));
        ensure!(
            n / keys_per_prefix >= tables,
            "{} keys leave a table empty; raise n, or lower tables or keys_per_prefix",
            Count(*n)
        );
        let stems = source.split(n / keys_per_prefix, cell.seed)?;
        Ok(Workload {
            lookups: LookupMix::new(&stems, *self.lookups.of(cell), *self.hit_share.of(cell))?,
            stems,
            keys_per_prefix,
            format: KeyFormat {
                numbered: keys_per_prefix > 1,
                prefix_bytes: self.prefix_bytes.of(cell).map(|bytes| bytes as usize),
            },
            lookup: *self.lookup.of(cell),
        })
    }
}

impl Workload {
    fn stored_keys(&self) -> u64 {
        self.stems.count(Side::Members) * self.keys_per_prefix
    }

    /// The keys of each table, newest first.
    fn tables(&self, tables: u64) -> impl Iterator<Item = KeyList> {
        even_parts(self.stems.count(Side::Members), tables).map(|members| {
            let stems = self.stems.keys(Side::Members, members);
            let mut keys = KeyList::new(self.format);
            keys.extend(&stems, |_| 0..self.keys_per_prefix);
            keys
        })
    }

    fn looked_up(&self, seed: u64) -> KeyList {
        let mut keys = KeyList::new(self.format);
        for group in self.lookups.groups(self.lookups.count, seed) {
            let stems = self.stems.keys(Side::Members, group.members);
            keys.extend(&stems, |hit| [hit % self.keys_per_prefix]);
            if self.lookup == Lookup::GetNear {
                let stored = self.stems.count(Side::Members);
                let stems = group.absent.map(|miss| miss % stored);
                let stems = self.stems.keys(Side::Members, stems);
                keys.extend(&stems, |miss| [self.keys_per_prefix + miss / stored]);
            } else {
                keys.extend(&self.stems.keys(Side::Absent, group.absent), |_| [0]);
            }
        }
        keys
    }
}

#[derive(Default)]
struct Counts {
    /// With no filter, each visit is a read.
    visits: u64,
    reads: u64,
    /// The reads that found something.
    useful_reads: u64,
    false_positives: FalsePositives,
    loaded_bytes: u64,
}

impl Counts {
    /// Takes one lookup to `table`, and says whether it goes on to the next.
    fn visit(&mut self, table: &SortedTable, lookup: Lookup, key: Key) -> bool {
        let is_scan = lookup == Lookup::Scan;
        self.visits += 1;
        if let Some(check) = table.check(key, is_scan) {
            self.loaded_bytes += check.loaded_bytes;
            if !check.is_held {
                self.false_positives.add(1, check.maybe.into(), check.rate);
            }
            if !check.maybe {
                return true;
            }
        }
        let found = table.read(key, is_scan);
        self.reads += 1;
        self.useful_reads += u64::from(found);
        is_scan || !found
    }
}

impl Experiment for Lsm<'_> {
    fn columns(&self) -> Vec<Column> {
        let loaded = "Filter bytes that an uncached lookup loads";
        let own = vec![
            Column::figure("useful_reads", "Reads that found a key", Scale::Log),
            Column::detail("lookups_made", "Lookups made", Scale::Log),
            Column::figure("loaded_bytes", loaded, Scale::Log).of(Unit::Bytes),
            Column::figure("index_bytes", "Indexes of partitions (bytes)", Scale::Log)
                .of(Unit::Bytes),
        ];
        let rate = FalsePositives::columns("False-positive rate");
        [READS.columns(), own, rate, Footprint::columns()].concat()
    }

    fn forecast(&self, cell: &Cell) -> Result<Forecast> {
        let (workload, &tables) = (self.workload(cell)?, self.tables.of(cell));
        let (keys, lookups) = (workload.stored_keys(), workload.lookups.count);
        let plan = self.design.of(cell).plan(keys.div_ceil(tables))?;
        let mut forecast = Forecast::of_filter(&plan, lookups.saturating_mul(tables));
        // One table is held at a time.
        let listed = keys.div_ceil(tables) + lookups;
        let each = 2 * key_size::of(&self.population.of(cell).source) + BYTES_PER_LISTED_KEY;
        forecast.bytes += listed.saturating_mul(each);
        forecast.count_seconds += (keys + lookups) as f64 * SECONDS_PER_LISTED_KEY;
        Ok(forecast)
    }

    fn count(&self, cell: &Cell) -> Result<Figures> {
        let workload = self.workload(cell)?;
        let (design, &filter_on) = (self.design.of(cell), self.filter_on.of(cell));
        let looked_up = workload.looked_up(cell.seed);
        let mut searching: Vec<_> = looked_up.iter().collect();
        let (mut counts, mut footprint, mut index_bytes) =
            (Counts::default(), Footprint::default(), 0);
        let mut newest = None;
        for keys in workload.tables(*self.tables.of(cell)) {
            let table = SortedTable::new(
                &keys,
                filter_on,
                *self.partitions.of(cell),
                design,
                cell.seed,
            )?;
            searching.retain(|&key| counts.visit(&table, workload.lookup, key));
            footprint.add(table.footprint());
            index_bytes += table.index_bytes;
            newest.get_or_insert_with(|| table.first_filter_keys());
        }

        let certain_reads = counts.reads - counts.false_positives.counted;
        let predicted = counts.false_positives.expected_with(certain_reads);
        let lookups = workload.lookups.count;
        // A prefix filter or a partition is smaller than the forecast's filter of a whole table.
        let built = Forecast::of_filter(&design.plan(newest.unwrap_or_default())?, 0);
        Ok(READS
            .figures(counts.reads, predicted, counts.visits)
            .with("useful_reads", counts.useful_reads)
            .with("lookups_made", lookups)
            .with("loaded_bytes", counts.loaded_bytes as f64 / lookups as f64)
            .with("index_bytes", index_bytes)
            .and(built.figures)
            .and(counts.false_positives.figures())
            .and(footprint.figures(workload.stored_keys())))
    }
}
