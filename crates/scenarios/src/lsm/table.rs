//! One sorted table and its filter.

use anyhow::Result;
use bloomlab_runner::registry::Keys;
use bloomlab_runner::spec::Design;

use super::keys::{Key, KeyList};
use crate::columns::Footprint;
use crate::set_filter::{SetFilter, even_parts, may_hold};

/// Beside its first key, the index says where each partition lies.
const OFFSET_BYTES: u64 = 8;

/// What goes into a table's filter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FilterOn {
    WholeKey,
    Prefix,
    Both,
}

impl FilterOn {
    pub const NAMED: [(&str, Self); 3] = [
        ("whole-key", Self::WholeKey),
        ("prefix", Self::Prefix),
        ("both", Self::Both),
    ];
}

pub struct SortedTable<'a> {
    keys: Vec<&'a [u8]>,
    prefixes: Vec<&'a [u8]>,
    filter_on: FilterOn,
    partitions: Vec<Partition<'a>>,
    /// Zero for a full filter, which needs no index.
    pub index_bytes: u64,
}

/// The filter of a range of keys.
struct Partition<'a> {
    entries: Vec<&'a [u8]>,
    filled: SetFilter,
}

/// What came of asking a table's filter.
pub struct Check {
    pub maybe: bool,
    /// Whether what was asked for really went into the filter.
    pub is_held: bool,
    pub rate: Option<f64>,
    /// The index and the one partition that was asked.
    pub loaded_bytes: u64,
}

fn sorted_set<'a>(strings: impl Iterator<Item = &'a [u8]>) -> Vec<&'a [u8]> {
    let mut strings: Vec<_> = strings.collect();
    // A stable sort takes runs that are sorted already in one pass.
    strings.sort();
    strings.dedup();
    strings
}

impl<'a> SortedTable<'a> {
    /// There are fewer partitions than asked for if some would be empty.
    pub fn new(
        list: &'a KeyList,
        filter_on: FilterOn,
        partitions: u64,
        design: &Design,
        seed: u64,
    ) -> Result<Self> {
        let mut sorted: Vec<_> = list.iter().collect();
        sorted.sort_unstable_by_key(|key| key.whole);
        let keys: Vec<_> = sorted.iter().map(|key| key.whole).collect();
        let prefixes = sorted_set(sorted.iter().map(|key| key.prefix));
        let entries = match filter_on {
            FilterOn::WholeKey => &keys,
            FilterOn::Prefix => &prefixes,
            FilterOn::Both => &sorted_set(keys.iter().chain(&prefixes).copied()),
        };

        let count = entries.len() as u64;
        let partitions = even_parts(count, partitions.min(count)).map(|range| {
            let entries = entries[range.start as usize..range.end as usize].to_vec();
            let filled = SetFilter::new(design, seed, Keys::Bytes(&entries))?;
            Ok(Partition { entries, filled })
        });
        let partitions: Vec<_> = partitions.collect::<Result<_>>()?;
        let index_entry = |it: &Partition| it.entries[0].len() as u64 + OFFSET_BYTES;
        let index_bytes = match &partitions[..] {
            [_] => 0,
            many => many.iter().map(index_entry).sum(),
        };
        Ok(Self {
            keys,
            prefixes,
            filter_on,
            partitions,
            index_bytes,
        })
    }

    /// `None` if the filter cannot help, as whole keys say nothing of a prefix.
    pub fn check(&self, key: Key, is_scan: bool) -> Option<Check> {
        let asked = match (self.filter_on, is_scan) {
            (FilterOn::WholeKey, true) => return None,
            (FilterOn::WholeKey | FilterOn::Both, false) => key.whole,
            (FilterOn::Prefix, _) | (FilterOn::Both, true) => key.prefix,
        };
        let place = self.partitions[1..].partition_point(|it| it.entries[0] <= asked);
        let Partition { entries, filled } = &self.partitions[place];
        let maybe = may_hold(&*filled.filter, Keys::Bytes(&[asked]));
        Some(Check {
            maybe,
            is_held: maybe && entries.binary_search(&asked).is_ok(),
            rate: filled.rate,
            loaded_bytes: self.index_bytes + filled.footprint.bytes,
        })
    }

    /// Searches the table itself.
    pub fn read(&self, key: Key, is_scan: bool) -> bool {
        match is_scan {
            true => self.prefixes.binary_search(&key.prefix).is_ok(),
            false => self.keys.binary_search(&key.whole).is_ok(),
        }
    }

    pub fn footprint(&self) -> Footprint {
        let mut footprint = Footprint::default();
        for partition in &self.partitions {
            footprint.add(partition.filled.footprint);
        }
        footprint
    }

    /// How many keys and prefixes the first partition holds.
    pub fn first_filter_keys(&self) -> u64 {
        self.partitions[0].entries.len() as u64
    }
}
