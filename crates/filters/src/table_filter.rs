//! A layout with its table and hashing: the filter that users hold.

use std::fmt;

use crate::error::require_same;
use crate::hash::{HashFunction, Xxh3};
use crate::keying::Keying;
use crate::layout::digests::{self, RemoveKernel};
use crate::layout::{Combine, Layout, Lookup, NeverFull, Store};
use crate::table::Table;
use crate::{
    Build, Config, Error, Filter, Full, Info, Insert, Inserted, Key, Merge, Plan, Remove, Size,
    TryInsert, Usage,
};

/// A filter that is one table. Use it through its aliases, such as
/// [`BlockedBloom`](crate::BlockedBloom).
#[derive(Clone)]
pub struct TableFilter<L, H = Xxh3> {
    pub(crate) layout: L,
    pub(crate) table: Table,
    pub(crate) keying: Keying<H>,
    pub(crate) capacity: u64,
    /// Inserts less removes.
    pub(crate) inserts: u64,
}

impl<L: Store> TableFilter<L> {
    /// An empty filter whose false-positive rate is at most `rate` with `capacity` keys in.
    pub fn new(capacity: u64, rate: f64) -> Result<Self, Error> {
        Self::with_config(&Config::new(capacity, Size::Rate(rate)))
    }
}

impl<L: Layout, H: HashFunction> TableFilter<L, H> {
    pub(crate) fn empty(layout: L, keying: Keying<H>, capacity: u64) -> Result<Self, Error> {
        Ok(Self {
            table: Table::zeroed(layout.table_bytes())?,
            layout,
            keying,
            capacity,
            inserts: 0,
        })
    }

    /// The table's bytes. Bit b is bit `b % 8` of byte `b / 8`.
    pub fn table(&self) -> &[u8] {
        &self.table
    }
}

pub(crate) fn plan_of(layout: impl Layout) -> Plan {
    let bytes = Table::size_for(layout.table_bytes());
    Plan::new(layout.bits(), layout.k(), bytes).with_formula(move |keys| layout.rate(keys))
}

impl<L: Store, H: HashFunction> Build for TableFilter<L, H> {
    type Hash = H;
    type Options = L::Options;

    fn plan(config: &Config<H>, options: &L::Options) -> Result<Plan, Error> {
        L::sized(config.demand()?, options).map(plan_of)
    }

    fn with_options(config: &Config<H>, options: &L::Options) -> Result<Self, Error> {
        let demand = config.demand()?;
        Self::empty(L::sized(demand, options)?, Keying::new(config), demand.keys)
    }
}

impl<L: Lookup, H: HashFunction> Filter for TableFilter<L, H> {
    #[inline(always)]
    fn contains(&self, key: impl Key) -> bool {
        self.layout.contains(&self.keying, &self.table, &key)
    }

    #[inline]
    fn contains_batch<K: Key>(&self, keys: &[K], answers: &mut [bool]) {
        assert_eq!(keys.len(), answers.len(), "one answer for each key");
        self.layout
            .contains_batch(&self.keying, &self.table, keys, answers);
    }

    fn info(&self) -> Info {
        Info {
            bits: self.layout.bits(),
            k: self.layout.k(),
            bytes: self.table.len() as u64,
            ..self
                .keying
                .info(L::NAME, self.capacity, self.layout.held(self.inserts))
        }
    }

    fn predicted_fpr(&self) -> f64 {
        self.layout.rate_after(self.inserts)
    }

    fn usage(&self) -> Usage {
        self.layout.usage(&self.table, self.inserts, self.capacity)
    }
}

impl<L: Store, H: HashFunction> TryInsert for TableFilter<L, H> {
    #[inline(always)]
    fn try_insert(&mut self, key: impl Key) -> Result<Inserted, Full> {
        let inserted = self.layout.insert(&self.keying, &mut self.table, &key)?;
        self.keying.note(&key);
        self.inserts += 1;
        Ok(inserted)
    }

    #[inline]
    fn try_insert_batch<K: Key>(&mut self, keys: &[K]) -> Result<(), Full> {
        let accepted = self
            .layout
            .insert_batch(&self.keying, &mut self.table, keys);
        self.keying.note_batch(&keys[..accepted]);
        self.inserts += accepted as u64;
        Full::unless_all(accepted, keys)
    }

    fn clear(&mut self) {
        self.table.fill(0);
        self.layout.reset();
        self.inserts = 0;
    }
}

impl<L: NeverFull, H: HashFunction> Insert for TableFilter<L, H> {}

impl<L: RemoveKernel, H: HashFunction> Remove for TableFilter<L, H> {
    #[inline]
    fn remove(&mut self, key: impl Key) -> bool {
        let digest = self.keying.digest(&key);
        let found = self.layout.take(self.keying.simd, &mut self.table, digest);
        self.inserts = self.inserts.saturating_sub(found.into());
        found
    }

    fn remove_batch<K: Key>(&mut self, keys: &[K]) -> usize {
        let found = digests::remove_batch(&self.layout, &self.keying, &mut self.table, keys);
        self.inserts = self.inserts.saturating_sub(found as u64);
        found
    }
}

impl<L: Combine, H: HashFunction> TableFilter<L, H> {
    fn combine(&mut self, other: &Self, combine: impl Fn(u64, u64) -> u64) -> Result<(), Error> {
        let (ours, theirs) = (&self.layout, &other.layout);
        require_same("size in bits", ours.bits(), theirs.bits())?;
        require_same("k", ours.k().unwrap_or(0), theirs.k().unwrap_or(0))?;
        let [our_params, their_params] =
            [ours, theirs].map(|layout| format!("{:?}", layout.params()));
        require_same("layout parameters", our_params, their_params)?;
        self.keying = self.keying.merged(&other.keying)?;

        let words = self.table.as_chunks_mut().0.iter_mut();
        for (ours, theirs) in words.zip(Table::words(&other.table)) {
            *ours = combine(u64::from_le_bytes(*ours), theirs).to_le_bytes();
        }
        Ok(())
    }
}

impl<L: Combine + Lookup, H: HashFunction> Merge for TableFilter<L, H> {
    fn union_with(&mut self, other: &Self) -> Result<(), Error> {
        self.combine(other, L::union)?;
        self.inserts = self
            .inserts
            .saturating_add(other.inserts)
            .min(crate::saved::MAX_COUNT);
        Ok(())
    }

    fn intersect_with(&mut self, other: &Self) -> Result<(), Error> {
        self.combine(other, L::intersection)?;
        self.inserts = self.inserts.min(other.inserts);
        Ok(())
    }
}

impl<L: Lookup, H: HashFunction> fmt::Debug for TableFilter<L, H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.info().fmt(f)
    }
}
