//! Building the filters that are solved once for a whole key set.

use std::marker::PhantomData;

use crate::config::Target;
use crate::hash::{HashFunction, Xxh3};
use crate::kernel::batch::CHUNK;
use crate::keying::Keying;
use crate::layout::Solves;
use crate::scratch::Buffer;
use crate::simd::{dispatch, kernel};
use crate::table::Table;
use crate::table_filter::plan_of;
use crate::{Config, Error, Key, Plan, Size, TableFilter};

/// Each attempt fails at most about half the time, and later ones are roomier.
const MAX_ATTEMPTS: u32 = 100;

/// Collects the keys of a [`BinaryFuse`](crate::BinaryFuse) or [`Ribbon`](crate::Ribbon) filter,
/// at 8 bytes each. Repeats are fine, and the table is sized for the distinct keys that came.
///
/// ```
/// use bloomlab::prelude::*;
///
/// let mut builder = BinaryFuse::builder(&Config::new(3, Size::Rate(0.001)))?;
/// builder.insert_batch(&["red", "green"])?;
/// builder.insert("red")?;
/// let colours = builder.build()?;
/// assert!(colours.contains("green"));
/// assert_eq!(colours.info().count, 2);
/// # Ok::<(), bloomlab::Error>(())
/// ```
pub struct Builder<L, H = Xxh3> {
    digests: Table,
    count: usize,
    target: Target,
    keying: Keying<H>,
    huge_pages: bool,
    layout: PhantomData<L>,
}

impl<L: Solves> TableFilter<L> {
    /// A filter of `keys` whose false-positive rate is at most `rate`.
    pub fn from_keys<K: Key>(keys: &[K], rate: f64) -> Result<Self, Error> {
        let mut builder = Self::builder(&Config::new(keys.len() as u64, Size::Rate(rate)))?;
        builder.insert_batch(keys)?;
        builder.build()
    }
}

/// A filter that is built once, from all of its keys.
pub trait BuildOnce: Sized {
    /// The hash function.
    type Hash: HashFunction;
    /// What collects the keys.
    type Builder: Collect<Filter = Self>;

    /// The size and rate of the filter, if `config.capacity` distinct keys go in.
    fn plan(config: &Config<Self::Hash>) -> Result<Plan, Error>;

    /// A builder that expects about `config.capacity` keys.
    fn builder(config: &Config<Self::Hash>) -> Result<Self::Builder, Error>;
}

/// Collects keys, and then builds their filter.
pub trait Collect {
    /// The filter.
    type Filter;

    /// Adds a key.
    fn insert(&mut self, key: impl Key) -> Result<(), Error>;

    /// Adds keys.
    fn insert_batch<K: Key>(&mut self, keys: &[K]) -> Result<(), Error>;

    /// Adds keys from an iterator, in batches.
    fn try_extend<K: Key>(&mut self, keys: impl IntoIterator<Item = K>) -> Result<(), Error> {
        crate::stream::try_for_each_batch(keys, |keys| self.insert_batch(keys))
    }

    /// Builds the filter.
    fn build(self) -> Result<Self::Filter, Error>;
}

impl<L: Solves, H: HashFunction> BuildOnce for TableFilter<L, H> {
    type Hash = H;
    type Builder = Builder<L, H>;

    fn plan(config: &Config<H>) -> Result<Plan, Error> {
        let target = config.target()?;
        let layout = L::sized(target, &())?;
        let working_bytes = 8 * target.keys + layout.working_bytes(target.keys);
        let mut plan = plan_of(layout);
        plan.peak_build_bytes += working_bytes;
        Ok(plan)
    }

    fn builder(config: &Config<H>) -> Result<Builder<L, H>, Error> {
        let target = config.target()?;
        L::sized(target, &())?;
        Ok(Builder {
            digests: Table::working(8 * target.keys)?,
            count: 0,
            target,
            keying: Keying::new(config),
            huge_pages: config.huge_pages,
            layout: PhantomData,
        })
    }
}

impl<L: Solves, H: HashFunction> Builder<L, H> {
    #[inline]
    fn extend(&mut self, digests: &[u64]) -> Result<(), Error> {
        let (start, bytes) = (8 * self.count, bytemuck::cast_slice(digests));
        if start + bytes.len() > self.digests.len() {
            let room = 2 * (start + bytes.len()) as u64;
            self.digests = self.digests.resized(room)?;
        }
        self.digests[start..][..bytes.len()].copy_from_slice(bytes);
        self.count += digests.len();
        Ok(())
    }
}

impl<L: Solves, H: HashFunction> Collect for Builder<L, H> {
    type Filter = TableFilter<L, H>;

    #[inline]
    fn insert(&mut self, key: impl Key) -> Result<(), Error> {
        self.keying.note(&key);
        self.extend(&[self.keying.digest(&key)])
    }

    fn insert_batch<K: Key>(&mut self, keys: &[K]) -> Result<(), Error> {
        self.keying.note_batch(keys);
        let mut room = Buffer::<u64, CHUNK>::new();
        for keys in keys.chunks(CHUNK) {
            self.extend(self.keying.digests(keys, room.scratch()))?;
        }
        Ok(())
    }

    fn build(mut self) -> Result<TableFilter<L, H>, Error> {
        let mut digests: &mut [u64] =
            &mut bytemuck::cast_slice_mut(&mut self.digests)[..self.count];
        let mut distinct = false;
        let mut attempt = 0;
        while attempt < MAX_ATTEMPTS {
            if !distinct && attempt > 0 {
                let before = digests.len();
                digests = without_repeats(digests);
                distinct = true;
                // Repeats were the likely cause, and then leave no mark on the filter.
                if digests.len() < before {
                    attempt = 0;
                }
            }
            let keys = digests.len() as u64;
            let sized_for = keys.max(self.target.keys);
            let width = L::sized(
                Target {
                    keys: sized_for,
                    ..self.target
                },
                &(),
            )?
            .width();
            let layout = L::attempt(keys, width, attempt)?;
            let mut table = Table::zeroed(layout.table_bytes(), self.huge_pages)?;
            let (solver, keys_in, bytes) = (&layout, &mut *digests, &mut *table);
            if dispatch!(self.keying.simd, simd => solve(simd, solver, keys_in, bytes))? {
                return Ok(TableFilter {
                    layout,
                    table,
                    keying: self.keying,
                    capacity: keys.max(1),
                    inserts: keys,
                    phantom_keys: 0,
                });
            }
            attempt += 1;
        }
        Err(Error::Unsolved {
            variant: L::NAME,
            attempts: MAX_ATTEMPTS,
        })
    }
}

kernel! {
    fn solve<L: Solves>(simd, layout: &L, digests: &mut [u64], table: &mut [u8]) -> Result<bool, Error> {
        layout.solve(simd, digests, table)
    }
}

fn without_repeats(digests: &mut [u64]) -> &mut [u64] {
    digests.sort_unstable();
    let mut kept = digests.len().min(1);
    for next in 1..digests.len() {
        let is_new = digests[next] != digests[kept - 1];
        digests[kept] = digests[next];
        kept += usize::from(is_new);
    }
    &mut digests[..kept]
}
