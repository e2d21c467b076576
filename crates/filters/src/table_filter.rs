//! A layout with its table and hashing: the filter that users hold.

use std::fmt;
use std::ops::Range;
use std::slice::from_ref;

use crate::error::require_same;
use crate::hash::{HashFunction, Xxh3};
use crate::kernel::batch::{self, Digests, prefetch_keys};
use crate::kernel::one_key;
use crate::keying::{Digest, Keying};
use crate::layout::{Inserts, Layout, Merges, NeverFull, Removes, needs_whole_keys};
use crate::saved::MAX_COUNT;
use crate::scratch::Scratch;
use crate::table::Table;
use crate::{
    Build, Config, Error, Filter, Full, Info, Insert, Inserted, Key, Merge, Plan, Remove,
    SimdLevel, Size, TryInsert, Usage,
};

/// A [`Layout`] with its table and hashing. [`BlockedBloom`](crate::BlockedBloom) and the rest are
/// its aliases.
#[derive(Clone)]
pub struct TableFilter<L, H = Xxh3> {
    pub(crate) layout: L,
    pub(crate) table: Table,
    pub(crate) keying: Keying<H>,
    pub(crate) capacity: u64,
    /// Inserts less removes.
    pub(crate) inserts: u64,
    /// The keys that the table seems to hold and does not. An intersection keeps the bits that
    /// different keys of the two sets happened to share.
    pub(crate) phantom_keys: u64,
}

impl<L: Inserts> TableFilter<L> {
    /// An empty filter whose false-positive rate is at most `rate` with `capacity` keys in.
    pub fn new(capacity: u64, rate: f64) -> Result<Self, Error> {
        Self::with_config(&Config::new(capacity, Size::Rate(rate)))
    }
}

impl<L: Layout, H: HashFunction> TableFilter<L, H> {
    pub(crate) fn empty(layout: L, config: &Config<H>) -> Result<Self, Error> {
        Ok(Self {
            table: Table::zeroed(layout.table_bytes(), config.huge_pages)?,
            layout,
            keying: Keying::new(config),
            capacity: config.target()?.keys,
            inserts: 0,
            phantom_keys: 0,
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

/// A batch of keys, hashed a chunk at a time.
struct Batch<'a, L, H, K> {
    /// Set if a key has several digests.
    layout: Option<L>,
    keying: &'a Keying<H>,
    keys: &'a [K],
}

impl<'a, L: Layout, H, K> Batch<'a, L, H, K> {
    fn new(layout: &L, keying: &'a Keying<H>, keys: &'a [K]) -> Self {
        let layout = (layout.digests_a_key() > 1).then(|| layout.clone());
        Self {
            layout,
            keying,
            keys,
        }
    }
}

impl<L: Layout, H: HashFunction, K: Key> Digests<L::Digest> for Batch<'_, L, H, K> {
    fn keys(&self) -> usize {
        self.keys.len()
    }

    fn of<'a>(&'a self, keys: Range<usize>, room: Scratch<'a, L::Digest>) -> &'a [L::Digest] {
        prefetch_keys(self.keys, &keys);
        let keys = &self.keys[keys];
        match &self.layout {
            Some(layout) if layout.digests_a_key() > 1 => {
                room.collect(keys.iter().flat_map(|key| layout.digests(self.keying, key)))
            }
            _ => Digest::of_each(self.keying, keys, room),
        }
    }
}

impl<L: Inserts, H: HashFunction> Build for TableFilter<L, H> {
    type Hash = H;
    type Options = L::Options;

    fn plan(config: &Config<H>, options: &L::Options) -> Result<Plan, Error> {
        L::plan(config.target()?, options)
    }

    fn with_options(config: &Config<H>, options: &L::Options) -> Result<Self, Error> {
        Self::empty(L::sized(config.target()?, options)?, config)
    }
}

impl<L: Layout, H: HashFunction> TableFilter<L, H> {
    #[inline(always)]
    fn assert_comparable<K: Key>(&self, keys: &[K]) {
        if needs_whole_keys(&self.layout) {
            self.keying
                .assert_comparable(keys, L::NAME, || self.inserts > 0);
        }
    }

    /// Whether `holds` does for each digest of a key that has several.
    #[inline(never)]
    fn all_digests(
        layout: L,
        keying: Keying<H>,
        key: &impl Key,
        holds: impl FnMut(L::Digest) -> bool,
    ) -> bool {
        layout.digests(&keying, key).all(holds)
    }
}

impl<L: Layout, H: HashFunction> Filter for TableFilter<L, H> {
    #[inline(always)]
    fn contains(&self, key: impl Key) -> bool {
        self.assert_comparable(from_ref(&key));
        let Self {
            layout,
            table,
            keying,
            ..
        } = self;
        if layout.digests_a_key() > 1 {
            let holds = |digest| one_key::contains(keying.simd, layout, table, digest);
            return Self::all_digests(layout.clone(), *keying, &key, holds);
        }
        one_key::contains(keying.simd, layout, table, Digest::of(keying, &key))
    }

    #[inline]
    fn contains_batch<K: Key>(&self, keys: &[K], answers: &mut [bool]) {
        self.assert_comparable(keys);
        assert_eq!(keys.len(), answers.len(), "one answer for each key");
        let keys = Batch::new(&self.layout, &self.keying, keys);
        batch::contains(self.keying.simd, &self.layout, &self.table, &keys, answers);
    }

    fn info(&self) -> Info {
        let own = self.layout.own_count();
        let capacity = own.and_then(|own| own.capacity).unwrap_or(self.capacity);
        let count = own.map_or(self.inserts, |own| own.keys);
        Info {
            bits: self.layout.bits(),
            k: self.layout.k(),
            bytes: self.table.len() as u64,
            ..self.keying.info(L::NAME, capacity, count)
        }
    }

    fn predicted_fpr(&self) -> f64 {
        (self.layout.own_count()).map_or_else(|| self.layout.rate(self.inserts), |own| own.rate)
    }

    fn usage(&self) -> Usage {
        let mut usage = self.layout.usage(&self.table, self.inserts, self.capacity);
        if self.phantom_keys > 0 {
            usage.estimated_keys = (usage.estimated_keys - self.phantom_keys as f64).max(0.0);
            // It rests on the estimate for the union too, which is 1.8 times as loose for two full
            // filters with nothing in common.
            usage.standard_error *= 2.0;
        }
        usage
    }
}

impl<L: Inserts, H: HashFunction> TableFilter<L, H> {
    /// Makes room after a refusal, if the layout can grow and there is memory for it.
    #[inline]
    fn grow(&mut self) -> Option<()> {
        let layout = self.layout.grown()?;
        self.table = self.table.resized(layout.table_bytes()).ok()?;
        self.layout = layout;
        Some(())
    }

    /// Calls `insert` on the keys that are left, and how many are done, until all are in or the
    /// filter cannot grow.
    #[inline(always)]
    fn insert_growing<K: Key>(
        &mut self,
        keys: &[K],
        mut insert: impl FnMut(SimdLevel, &mut L, &mut [u8], &dyn Digests<L::Digest>, usize) -> usize,
    ) -> Result<(), Full> {
        self.assert_comparable(keys);
        let mut accepted = 0;
        loop {
            let rest = Batch::new(&self.layout, &self.keying, &keys[accepted..]);
            accepted += insert(
                self.keying.simd,
                &mut self.layout,
                &mut self.table,
                &rest,
                accepted,
            );
            if accepted == keys.len() || self.grow().is_none() {
                break;
            }
        }
        self.keying.note_batch(&keys[..accepted]);
        self.inserts += accepted as u64;
        Full::unless_all(accepted, keys)
    }

    #[inline(always)]
    fn insert_digest(&mut self, digest: L::Digest) -> Result<Inserted, Full> {
        loop {
            match one_key::insert(self.keying.simd, &mut self.layout, &mut self.table, digest) {
                Err(_) if self.grow().is_some() => std::hint::cold_path(),
                outcome => return outcome,
            }
        }
    }
}

impl<L: Inserts, H: HashFunction> TryInsert for TableFilter<L, H> {
    #[inline(always)]
    fn try_insert(&mut self, key: impl Key) -> Result<Inserted, Full> {
        self.assert_comparable(from_ref(&key));
        let inserted = if self.layout.digests_a_key() > 1 {
            let mut was_present = true;
            let is_in = Self::all_digests(self.layout.clone(), self.keying, &key, |digest| {
                let outcome = self.insert_digest(digest);
                was_present &= outcome == Ok(Inserted::MaybeSeen);
                outcome.is_ok()
            });
            is_in.ok_or(Full { accepted: 0 })?;
            Inserted::after(was_present)
        } else {
            self.insert_digest(Digest::of(&self.keying, &key))?
        };
        self.keying.note(&key);
        self.inserts += 1;
        Ok(inserted)
    }

    #[inline]
    fn try_insert_batch<K: Key>(&mut self, keys: &[K]) -> Result<(), Full> {
        self.insert_growing(keys, |level, layout, table, rest, _| {
            batch::insert(level, layout, table, rest)
        })
    }

    #[inline]
    fn try_insert_telling<K: Key>(&mut self, keys: &[K], is_new: &mut [bool]) -> Result<(), Full> {
        if self.layout.digests_a_key() > 1 {
            return crate::traits::insert_telling_each(self, keys, is_new);
        }
        assert_eq!(keys.len(), is_new.len(), "one answer for each key");
        self.insert_growing(keys, |level, layout, table, rest, done| {
            batch::insert_telling(level, layout, table, rest, &mut is_new[done..])
        })
    }

    fn clear(&mut self) {
        self.layout.clear();
        // A layout that had grown gives its memory back.
        let bytes = Table::size_for(self.layout.table_bytes()) as usize;
        if bytes < self.table.len() {
            self.table = self
                .table
                .resized(bytes as u64)
                .unwrap_or_else(|error| panic!("{error}"));
        }
        self.table.fill(0);
        (self.inserts, self.phantom_keys) = (0, 0);
    }
}

impl<L: NeverFull, H: HashFunction> Insert for TableFilter<L, H> {}

impl<L: Removes, H: HashFunction> Remove for TableFilter<L, H> {
    #[inline]
    fn remove(&mut self, key: impl Key) -> bool {
        self.assert_comparable(from_ref(&key));
        let digest = Digest::of(&self.keying, &key);
        let found = one_key::remove(self.keying.simd, &self.layout, &mut self.table, digest);
        self.inserts = self.inserts.saturating_sub(found.into());
        found
    }

    fn remove_batch<K: Key>(&mut self, keys: &[K]) -> usize {
        self.assert_comparable(keys);
        let keys = Batch::new(&self.layout, &self.keying, keys);
        let found = batch::remove(self.keying.simd, &self.layout, &mut self.table, &keys);
        self.inserts = self.inserts.saturating_sub(found as u64);
        found
    }
}

impl<L: Merges, H: HashFunction> TableFilter<L, H> {
    /// Fails unless the two can be merged, and otherwise takes on what both know of their keys.
    fn agree_with(&mut self, other: &Self) -> Result<(), Error> {
        let (ours, theirs) = (&self.layout, &other.layout);
        require_same("size in bits", ours.bits(), theirs.bits())?;
        require_same("k", ours.k().unwrap_or(0), theirs.k().unwrap_or(0))?;
        let [our_params, their_params] =
            [ours, theirs].map(|layout| format!("{:?}", layout.params()));
        require_same("layout parameters", our_params, their_params)?;
        self.keying = self.keying.merged(&other.keying)?;
        Ok(())
    }

    fn usage_by_cells(&self) -> Usage {
        self.layout.usage(&self.table, self.inserts, self.capacity)
    }
}

fn combine(ours: &mut [u8], theirs: &[u8], combine: impl Fn(u64, u64) -> u64) {
    for (ours, theirs) in ours.as_chunks_mut().0.iter_mut().zip(Table::words(theirs)) {
        *ours = combine(u64::from_le_bytes(*ours), theirs).to_le_bytes();
    }
}

impl<L: Merges, H: HashFunction> Merge for TableFilter<L, H> {
    fn union_with(&mut self, other: &Self) -> Result<(), Error> {
        self.agree_with(other)?;
        combine(&mut self.table, &other.table, L::union);
        self.inserts = self.inserts.saturating_add(other.inserts).min(MAX_COUNT);
        self.phantom_keys = (self.phantom_keys + other.phantom_keys).min(MAX_COUNT);
        Ok(())
    }

    fn intersect_with(&mut self, other: &Self) -> Result<(), Error> {
        self.agree_with(other)?;
        let (ours, theirs) = (self.usage_by_cells(), other.usage_by_cells());
        combine(&mut self.table, &other.table, L::intersection);
        self.inserts = self.inserts.min(other.inserts);
        let both = self.usage_by_cells();
        // A cell is empty in the union just if it is empty in both, and the log of the empty share
        // is proportional to the keys. So the union's keys are known without making its table.
        let log_empty = |fill_ratio: f64| (-fill_ratio).ln_1p();
        let union_fill = ours.fill_ratio + theirs.fill_ratio - both.fill_ratio;
        let common =
            log_empty(ours.fill_ratio) + log_empty(theirs.fill_ratio) - log_empty(union_fill);
        let real_share = (common / log_empty(both.fill_ratio)).clamp(0.0, 1.0);
        // A full table gives NaN, and so no correction.
        self.phantom_keys = (both.estimated_keys * (1.0 - real_share)).round() as u64;
        Ok(())
    }
}

impl<L: Layout, H: HashFunction> fmt::Debug for TableFilter<L, H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.info().fmt(f)
    }
}
