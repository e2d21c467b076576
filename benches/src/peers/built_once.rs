//! The peers that are built once from a slice of integers, which they mix themselves.

use bloomlab::hash::AnyHash;
use bloomlab::{BinaryFuse, BuildOnce, Error, Plan, Size};
use bloomlab_runner::peer::{Peer, variant};
use bloomlab_runner::registry::{Call, Request, Variant};
use pleat::filter::{RibbonFilter, StdRibbon};

use super::{plan_of_bytes, refused};

pub fn variants() -> [Variant; 4] {
    [
        variant::<Collecting<xorf::BinaryFuse8>>(
            "xorf",
            "The xorf crate's BinaryFuse8, whose rate is always 1/256",
        ),
        variant::<Collecting<jdb_xorf::Bf8>>(
            "jdb-xorf",
            "The jdb_xorf crate's Bf8, whose rate is always 1/256",
        ),
        variant::<Collecting<RibbonFilter>>(
            "pleat",
            "The pleat crate's homogeneous Ribbon, at about 1/128",
        ),
        variant::<Collecting<StdRibbon<7>>>(
            "pleat-standard",
            "The pleat crate's standard Ribbon, at 1/128",
        ),
    ]
    .map(|mut variant| {
        variant.capabilities.built_once = true;
        variant
    })
}

trait Solved: Send + Sync + Sized + 'static {
    const RATE: f64;

    fn build(keys: &[u64]) -> Result<Self, Error>;

    fn bytes(&self) -> usize;

    fn contains(&self, key: u64) -> bool;

    /// Returns `false` if it has no batch call.
    fn contains_batch(&self, _keys: &[u64], _answers: &mut [bool]) -> bool {
        false
    }
}

impl Solved for xorf::BinaryFuse8 {
    const RATE: f64 = 1.0 / 256.0;

    fn build(keys: &[u64]) -> Result<Self, Error> {
        Self::try_from(keys).map_err(refused)
    }

    fn bytes(&self) -> usize {
        xorf::Filter::len(self)
    }

    #[inline(always)]
    fn contains(&self, key: u64) -> bool {
        xorf::Filter::contains(self, &key)
    }
}

impl Solved for jdb_xorf::Bf8 {
    const RATE: f64 = 1.0 / 256.0;

    fn build(keys: &[u64]) -> Result<Self, Error> {
        Self::try_from_slice(keys).map_err(refused)
    }

    fn bytes(&self) -> usize {
        Self::bytes(self)
    }

    #[inline(always)]
    fn contains(&self, key: u64) -> bool {
        self.has_key(key)
    }

    fn contains_batch(&self, keys: &[u64], answers: &mut [bool]) -> bool {
        Self::contains_batch(self, keys, answers);
        true
    }
}

macro_rules! pleat_peers {
    ($($filter:ty: $build:expr;)*) => {$(
        impl Solved for $filter {
            const RATE: f64 = 1.0 / 128.0;

            fn build(keys: &[u64]) -> Result<Self, Error> {
                $build(keys)
            }

            fn bytes(&self) -> usize {
                self.size_bytes()
            }

            #[inline(always)]
            fn contains(&self, key: u64) -> bool {
                Self::contains(self, key)
            }

            fn contains_batch(&self, keys: &[u64], answers: &mut [bool]) -> bool {
                Self::contains_batch(self, keys, answers);
                true
            }
        }
    )*};
}

/// Pleating pays once the table outgrows the cache, as the crate's own figures show.
const PLEATED_FROM: usize = 1 << 20;

pleat_peers! {
    RibbonFilter: |keys: &[u64]| Ok(match keys.len() < PLEATED_FROM {
        true => RibbonFilter::from_keys(keys),
        false => RibbonFilter::from_keys_pleated(keys),
    });
    StdRibbon<7>: |keys: &[u64]| match keys.len() < PLEATED_FROM {
        true => StdRibbon::from_keys(keys),
        false => StdRibbon::from_keys_pleated(keys),
    }.map_err(refused);
}

struct Collecting<F> {
    expected: usize,
    keys: Vec<u64>,
    filter: Option<F>,
}

impl<F: Solved> Peer for Collecting<F> {
    const MIXES_INTS: bool = true;

    /// None of them plans, and all are near the size of our fuse filter.
    fn plan(request: &Request) -> Result<Plan, Error> {
        let request = Request {
            size: Size::Rate(F::RATE),
            ..request.clone()
        };
        let mut plan = plan_of_bytes(BinaryFuse::<AnyHash>::plan(&request.config())?.bytes);
        plan.peak_build_bytes += 40 * request.capacity;
        Ok(plan)
    }

    fn new(request: &Request) -> Result<Self, Error> {
        Ok(Self {
            expected: request.capacity as usize,
            keys: Vec::new(),
            filter: None,
        })
    }

    fn bytes(&self) -> u64 {
        self.filter.as_ref().map_or(0, F::bytes) as u64
    }

    #[inline(always)]
    fn insert(&mut self, hash: u64) -> bool {
        self.insert_chunk(&[hash], Call::Single) == 1
    }

    /// Given all its keys at once, it is built from them with no copy.
    #[inline(always)]
    fn insert_chunk(&mut self, keys: &[u64], call: Call) -> usize {
        if self.filter.is_some() {
            return 0;
        }
        if self.keys.is_empty() && call == Call::Batch && keys.len() == self.expected {
            self.filter = F::build(keys).ok();
            return self.filter.as_ref().map_or(0, |_| keys.len());
        }
        self.keys
            .reserve(self.expected.saturating_sub(self.keys.len()));
        self.keys.extend_from_slice(keys);
        keys.len()
    }

    #[inline(always)]
    fn contains(&self, hash: u64) -> bool {
        self.filter
            .as_ref()
            .is_some_and(|filter| filter.contains(hash))
    }

    #[inline]
    fn contains_chunk(&self, keys: &[u64], call: Call, answers: &mut [bool]) {
        let filter = self
            .filter
            .as_ref()
            .expect("`finish` comes before a lookup");
        if call == Call::Single || !filter.contains_batch(keys, answers) {
            for (answer, &key) in answers.iter_mut().zip(keys) {
                *answer = filter.contains(key);
            }
        }
    }

    fn finish(&mut self) -> Result<(), Error> {
        if self.filter.is_none() {
            self.filter = Some(F::build(&std::mem::take(&mut self.keys))?);
        }
        Ok(())
    }
}
