//! Slices as stamps on fingerprints, for a window whose traffic is not known.
//!
//! A key has one slot, stamped with the slice in which it was last seen, so the memory and the rate
//! depend only on the distinct keys in the window. If more come than it was sized for, it adds a
//! table, each as large as those before it together and at half the last one's rate.

use std::ops::Range;

use crate::layout::cuckoo::stamped::{Slot, Stamped};
use crate::layout::{Layout, Params, Target};
use crate::model::either;
use crate::{Error, MAX_CAPACITY};

/// Doubling from one key reaches the largest capacity within this many.
const MAX_TABLES: usize = MAX_CAPACITY.ilog2() as usize + 1;

#[derive(Clone, Debug)]
pub struct Stamps {
    /// Never empty. They lie end to end.
    tables: Vec<Stamped>,
}

impl Stamps {
    pub fn sized(target: Target, stamps: u32) -> Result<Self, Error> {
        Ok(Self {
            tables: vec![Stamped::sized(target, stamps.ilog2())?],
        })
    }

    pub fn grown(&self) -> Option<Self> {
        let keys = self.tables.iter().map(|table| table.capacity).sum();
        let next = self.tables.last()?.stricter(keys).ok()?;
        Some(Self {
            tables: [&self.tables[..], &[next]].concat(),
        })
    }

    pub fn clear(&mut self) {
        self.tables.truncate(1);
        self.tables[0].keys = 0;
    }

    pub fn params(&self) -> Vec<u64> {
        let tables = self.tables.iter().flat_map(Stamped::params);
        [self.tables.len() as u64]
            .into_iter()
            .chain(tables)
            .collect()
    }

    pub fn from_params(params: &mut Params<'_>, stamps: u32) -> Result<Self, Error> {
        let count = params.take("table count", 1..=MAX_TABLES)?;
        let tables = (0..count).map(|_| Stamped::from_params(params, stamps.ilog2()));
        Ok(Self {
            tables: tables.collect::<Result<_, _>>()?,
        })
    }

    pub fn bits(&self) -> u64 {
        self.tables.iter().map(|table| table.cuckoo.bits()).sum()
    }

    pub fn bytes(&self) -> u64 {
        self.tables
            .iter()
            .map(|table| table.cuckoo.table_bytes())
            .sum()
    }

    pub fn capacity(&self) -> u64 {
        self.tables.iter().map(|table| table.capacity).sum()
    }

    /// The rate with `keys` keys in, once it has grown to hold them.
    pub fn rate_with(&self, keys: u64) -> f64 {
        let Stamped {
            cuckoo, capacity, ..
        } = self.tables[0];
        let later_tables = 2.0 - (capacity as f64 / keys as f64).min(1.0);
        (cuckoo.rate(keys.min(capacity)) * later_tables).min(1.0)
    }

    /// The rate as it stands, counting `share` of its keys.
    pub fn rate(&self, share: f64) -> f64 {
        let rate = |table: &Stamped| {
            table
                .cuckoo
                .rate((table.keys as f64 * share).round() as u64)
        };
        self.tables.iter().map(rate).fold(0.0, either)
    }

    /// Where the table at `index` lies.
    #[inline(always)]
    fn part(&self, index: usize) -> Range<usize> {
        let bytes = |table: &Stamped| table.cuckoo.table_bytes() as usize;
        let start = self.tables[..index].iter().map(bytes).sum();
        start..start + bytes(&self.tables[index])
    }

    #[inline(always)]
    pub fn lines(&self, digest: u64, visit: impl FnMut(u64)) {
        self.tables[0].cuckoo.lines(digest, visit);
    }

    /// Whether the key is in, with a stamp that is not among `hidden`.
    #[inline(always)]
    pub fn contains(&self, table: &[u8], digest: u64, hidden: u128) -> bool {
        if let ([only], 0) = (&self.tables[..], hidden) {
            return only.contains(table, digest);
        }
        self.slots(table, digest)
            .any(|(_, slot)| hidden >> slot.stamp & 1 == 0)
    }

    /// Each slot that matches the key, with the index of its table.
    #[inline(always)]
    pub fn slots(&self, table: &[u8], digest: u64) -> impl Iterator<Item = (usize, Slot)> {
        let find = move |(index, stamped): (usize, &Stamped)| {
            Some((index, stamped.find(&table[self.part(index)], digest)?))
        };
        self.tables.iter().enumerate().filter_map(find)
    }

    #[inline(always)]
    pub fn restamp(&self, table: &mut [u8], (index, slot): (usize, Slot), stamp: u32) {
        self.tables[index].restamp(&mut table[self.part(index)], slot, stamp);
    }

    /// Adds a key that is not in, if there is room.
    #[inline(always)]
    pub fn insert(&mut self, table: &mut [u8], digest: u64, stamp: u32) -> bool {
        (0..self.tables.len()).any(|index| {
            let part = self.part(index);
            self.tables[index].insert(&mut table[part], digest, stamp)
        })
    }

    pub fn erase(&mut self, table: &mut [u8], stamp: u32) {
        for index in 0..self.tables.len() {
            let part = self.part(index);
            self.tables[index].erase(&mut table[part], stamp);
        }
    }
}
