//! What a filter is built from.

use std::fmt;
use std::sync::Arc;

use crate::error::require;
use crate::hash::{HashFunction, Xxh3};
use crate::{Error, KeyType, SimdLevel, Spelling};

/// The most keys that a filter can be sized for: about a trillion.
pub const MAX_CAPACITY: u64 = 1 << 40;
/// The largest table: 1 TiB.
pub const MAX_BITS: u64 = 1 << 43;
/// The most probes a key. Even a rate of 1e-19 needs no more.
pub const MAX_K: u32 = 64;

/// How large a filter is to be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Size {
    /// The smallest table whose false-positive rate, at capacity, is at most this.
    Rate(f64),
    /// This many bits for each key of capacity.
    BitsPerKey(f64),
    /// This many bits in all, rounded down to whole blocks or buckets, but at least one.
    Bits(u64),
}

/// A filter's capacity, size and hashing.
///
/// ```
/// use bloomlab::prelude::*;
///
/// let config = Config::new(10_000, Size::BitsPerKey(10.0)).k(4).hash(WyHash).seed(7);
/// let filter = ClassicBloom::with_config(&config)?;
/// assert_eq!(filter.info().bits, 100_000);
/// # Ok::<(), bloomlab::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Config<H = Xxh3> {
    /// The keys to size for. Zero is taken as one.
    pub capacity: u64,
    /// The size.
    pub size: Size,
    /// Probes a key, for the variants that have a choice; `None` picks the best.
    pub k: Option<u32>,
    /// The hash function.
    pub hash: H,
    /// The hash's seed. It is 0 unless set, so that filters built apart can be merged.
    pub seed: u64,
    /// The SIMD level; the best that this CPU has unless set.
    pub simd: SimdLevel,
    /// The key type to record even if no key goes in.
    pub key_type: KeyType,
    /// How text is turned into keys, to be recorded for those who query the saved filter.
    pub spelling: Spelling,
    /// Whether a table of 2 MiB or more asks Linux for huge pages, as it does unless set. They make
    /// calls on a large filter up to three times as fast.
    pub huge_pages: bool,
}

impl Config {
    /// A filter for `capacity` keys, hashed with xxh3.
    pub fn new(capacity: u64, size: Size) -> Self {
        Self {
            capacity,
            size,
            k: None,
            hash: Xxh3,
            seed: 0,
            simd: SimdLevel::best(),
            key_type: KeyType::Unknown,
            spelling: Spelling::Unrecorded,
            huge_pages: true,
        }
    }
}

impl<H: HashFunction> Config<H> {
    /// Sets the probes a key.
    pub fn k(self, k: impl Into<Option<u32>>) -> Self {
        let k = k.into();
        Self { k, ..self }
    }

    /// Sets the hash function.
    pub fn hash<G: HashFunction>(self, hash: G) -> Config<G> {
        Config {
            capacity: self.capacity,
            size: self.size,
            k: self.k,
            hash,
            seed: self.seed,
            simd: self.simd,
            key_type: self.key_type,
            spelling: self.spelling,
            huge_pages: self.huge_pages,
        }
    }

    /// Sets the hash's seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the SIMD level.
    pub fn simd(self, simd: SimdLevel) -> Self {
        Self { simd, ..self }
    }

    /// Sets whether a large table asks for huge pages.
    pub fn huge_pages(self, huge_pages: bool) -> Self {
        Self { huge_pages, ..self }
    }

    /// Declares the key type.
    pub fn key_type(self, key_type: KeyType) -> Self {
        Self { key_type, ..self }
    }

    /// Declares how text is turned into keys.
    pub fn spelling(self, spelling: Spelling) -> Self {
        Self { spelling, ..self }
    }

    /// The checked sizing request.
    pub(crate) fn target(&self) -> Result<Target, Error> {
        let keys = self.capacity.max(1);
        require(keys <= MAX_CAPACITY, "the capacity", keys, "at most 2^40")?;
        if let Some(k) = self.k {
            require((1..=MAX_K).contains(&k), "k", k, "from 1 to 64")?;
        }
        let goal = match self.size {
            Size::Rate(rate) => {
                let valid = rate > 0.0 && rate < 1.0;
                require(valid, "the rate", rate, "above 0 and below 1")?;
                Goal::Rate(rate)
            }
            Size::BitsPerKey(bits) => {
                require(bits > 0.0, "bits per key", bits, "above 0")?;
                Goal::Bits((bits * keys as f64).ceil() as u64)
            }
            Size::Bits(bits) => Goal::Bits(bits),
        };
        if let Goal::Bits(bits) = goal {
            let valid = (1..=MAX_BITS).contains(&bits);
            require(valid, "the size in bits", bits, "from 1 to 2^43")?;
        }
        let k = self.k;
        Ok(Target { keys, goal, k })
    }
}

/// What a layout is to be sized for. The values have been checked to be in range.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// The distinct keys.
    pub keys: u64,
    /// The rate or the size.
    pub goal: Goal,
    /// The probes a key, if they are not for the layout to choose.
    pub k: Option<u32>,
}

/// A [`Size`], with bits a key multiplied out.
#[derive(Clone, Copy, Debug)]
pub enum Goal {
    /// The highest rate at capacity.
    Rate(f64),
    /// The most bits.
    Bits(u64),
}

/// What a filter would be, worked out from its formula without building it.
#[derive(Clone)]
pub struct Plan {
    /// The table's size in bits.
    pub bits: u64,
    /// Probes a key, for the variants that have them.
    pub k: Option<u32>,
    /// The heap memory that the filter holds at capacity.
    pub bytes: u64,
    /// The most heap memory held at once while building.
    pub peak_build_bytes: u64,
    formula: Option<Arc<dyn Fn(u64) -> f64 + Send + Sync>>,
}

impl Plan {
    /// A plan with no formula, which needs no more than `bytes` to build.
    pub fn new(bits: u64, k: Option<u32>, bytes: u64) -> Self {
        Self {
            bits,
            k,
            bytes,
            peak_build_bytes: bytes,
            formula: None,
        }
    }

    /// Adds the false-positive rate as a function of the keys held.
    pub fn with_formula(self, formula: impl Fn(u64) -> f64 + Send + Sync + 'static) -> Self {
        Self {
            formula: Some(Arc::new(formula)),
            ..self
        }
    }

    /// The predicted false-positive rate with `keys` keys in, if the variant has a formula.
    pub fn rate(&self, keys: u64) -> Option<f64> {
        self.formula.as_ref().map(|formula| formula(keys))
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Plan")
            .field("bits", &self.bits)
            .field("k", &self.k)
            .field("bytes", &self.bytes)
            .field("peak_build_bytes", &self.peak_build_bytes)
            .finish_non_exhaustive()
    }
}
