//! A table in many files with a filter for each, counting the files that queries open.
//!
//! A query is `key IN (...)`, and a point query is a list of one. Keys lie in the files in no
//! order, so minimum and maximum statistics would prune nothing.

use anyhow::{Result, ensure};
use bloomlab_keys::quantity::Count;
use bloomlab_keys::{KeySet, Side};
use bloomlab_results::column::{Column, Scale};
use bloomlab_results::figures::Figures;
use bloomlab_runner::kind::{Cell, Experiment, Forecast, Kind};
use bloomlab_runner::spec::{Axis, Design, Population, Reader};

use crate::columns::{Compared, Expected, Footprint};
use crate::lookup_mix::LookupMix;
use crate::set_filter::{SetFilter, even_parts, passes};
use crate::{axes, key_size};

pub const KIND: Kind = Kind {
    name: "file-pruning",
    summary: "Files that point and IN-list queries open, with a filter for each file",
    read,
};

const FILES_OPENED: Compared =
    Compared::new("files_opened", "Files that a query opens", Scale::Log);

/// What a filter takes beside its table.
const BYTES_PER_FILE: u64 = 256;

struct FilePruning<'a> {
    design: Axis<Design<'a>>,
    population: Axis<Population>,
    files: Axis<u64>,
    in_list: Axis<u64>,
    queries: Axis<u64>,
    hit_share: Axis<f64>,
}

fn read<'a>(spec: &mut Reader<'a>) -> Result<Box<dyn Experiment + 'a>> {
    Ok(Box::new(FilePruning {
        design: spec.designs()?,
        population: spec.populations(None)?,
        files: axes::count(spec, "files", "Files", 100)?,
        in_list: axes::count(spec, "in_list", "Values in the IN list", 1)?,
        queries: axes::count(spec, "queries", "Queries", 1000)?,
        hit_share: axes::hit_share(spec, "Values that are in the table", 1.0)?,
    }))
}

impl FilePruning<'_> {
    /// The keys, and the values of all the queries.
    fn workload(&self, cell: &Cell) -> Result<(KeySet, LookupMix)> {
        let Population { source, n } = self.population.of(cell);
        ensure!(
            n >= self.files.of(cell),
            "{} keys leave a file empty; raise n or lower files",
            Count(*n)
        );
        let (keys, &in_list) = (source.split(*n, cell.seed)?, self.in_list.of(cell));
        let wanted = self.queries.of(cell) * in_list;
        let mut values = LookupMix::new(&keys, wanted, *self.hit_share.of(cell))?;
        ensure!(
            values.count >= in_list,
            "the key file has too few absent keys for one list; lower in_list or n"
        );
        values.count -= values.count % in_list;
        Ok((keys, values))
    }
}

impl Experiment for FilePruning<'_> {
    fn columns(&self) -> Vec<Column> {
        let own = vec![
            Column::figure("files_matching", "Files that match a query", Scale::Log),
            Column::detail("queries_made", "Queries made", Scale::Log),
        ];
        [FILES_OPENED.columns(), own, Footprint::columns()].concat()
    }

    fn forecast(&self, cell: &Cell) -> Result<Forecast> {
        let ((keys, values), &files) = (self.workload(cell)?, self.files.of(cell));
        let n = keys.count(Side::Members);
        let plan = self.design.of(cell).plan(n.div_ceil(files))?;
        let probes = values.count.saturating_mul(files);
        let mut forecast = Forecast::of_filter(&plan, probes.saturating_add(2 * n));
        let listed = n.div_ceil(files) + self.in_list.of(cell);
        let held = (plan.bytes + BYTES_PER_FILE).saturating_mul(files);
        let listed = listed.saturating_mul(key_size::of(&self.population.of(cell).source));
        forecast.bytes = forecast.bytes.saturating_add(held).saturating_add(listed);
        Ok(forecast)
    }

    fn count(&self, cell: &Cell) -> Result<Figures> {
        let (keys, values) = self.workload(cell)?;
        let (n, &in_list) = (keys.count(Side::Members), self.in_list.of(cell));
        let (mut files, mut footprint) = (Vec::new(), Footprint::default());
        for members in even_parts(n, *self.files.of(cell)) {
            let stored = keys.keys(Side::Members, members.clone());
            let filled = SetFilter::new(self.design.of(cell), cell.seed, stored.batch().keys())?;
            footprint.add(filled.footprint);
            files.push((members, filled));
        }

        let (mut opened, mut matching, mut expected) = (0u64, 0u64, Expected::default());
        let mut answers = Vec::new();
        for mut query in values.groups(in_list, cell.seed) {
            query.members.sort_unstable();
            query.members.dedup();
            let lists = [
                keys.keys(Side::Members, query.members.iter().copied()),
                keys.keys(Side::Absent, query.absent),
            ];
            let distinct_values = (lists[0].len() + lists[1].len()) as f64;
            let lists = [lists[0].batch(), lists[1].batch()];
            for (members, SetFilter { filter, rate, .. }) in &files {
                let mut lists = lists.iter();
                let is_opened = lists.any(|list| passes(&**filter, list.keys(), &mut answers) > 0);
                let first = query.members.partition_point(|&key| key < members.start);
                let matches = query
                    .members
                    .get(first)
                    .is_some_and(|key| members.contains(key));
                opened += u64::from(is_opened);
                matching += u64::from(matches);
                footprint.false_negatives += u64::from(matches && !is_opened);
                let any_false = |rate: f64| -(distinct_values * (-rate).ln_1p()).exp_m1();
                expected.add(rate.map(|rate| if matches { 1.0 } else { any_false(rate) }));
            }
        }

        let queries = values.count / in_list;
        let each = |total: f64| total / queries as f64;
        Ok(FILES_OPENED
            .figures(
                each(opened as f64),
                expected.0.map(each),
                files.len() as f64,
            )
            .with("files_matching", each(matching as f64))
            .with("queries_made", queries)
            .and(footprint.figures(n)))
    }
}
