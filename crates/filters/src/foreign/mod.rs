//! The filters of Parquet, Guava and Spark, read and written byte for byte.
//!
//! They are ordinary variants whose hash is fixed, and which have a second saved form: the other
//! system's. That form holds no key type, capacity, count or checksum.
//!
//! ```
//! use bloomlab::foreign::{Foreign, GuavaBloom};
//! use bloomlab::prelude::*;
//!
//! let mut filter = GuavaBloom::new(1_000, 0.01)?;
//! filter.insert("alice");
//! let mut bytes = Vec::new();
//! filter.export(&mut bytes)?; // for Guava's `BloomFilter.readFrom`
//!
//! assert!(GuavaBloom::import(&bytes, None)?.contains("alice"));
//! # Ok::<(), bloomlab::Error>(())
//! ```
//!
//! Integers are hashed as 8 bytes, as all three hash a `long`. Parquet's `INT32` and Guava's
//! `integerFunnel` hash 4, so pass those keys as `key.to_le_bytes()`.

mod double_hashed;
mod guava;
mod parquet;
mod spark;

use std::io::Write;

use self::format::Format;
pub use self::parquet::Xxh64;
pub use self::spark::SparkMurmur3;
use crate::error::require;
use crate::hash::Murmur3;
use crate::layout::needs_whole_keys;
use crate::options::{OptionSpec, OptionType, Options, Settings};
use crate::saved::MAX_COUNT;
use crate::{Build, Config, Error, KeyType, MAX_CAPACITY, Size, TableFilter};

/// Parquet's filter: [`SplitBlockBloom`](crate::SplitBlockBloom) with XXH64. It is exported as a
/// file stores it, with its Thrift header.
pub type ParquetBloom = TableFilter<crate::layout::SplitBlock<parquet::Parquet>, Xxh64>;

/// Guava's `BloomFilter`, with the strategy `MURMUR128_MITZ_64`.
///
/// Its double hashing adds up to about `1.5 / bits` to the rate, which the formula includes.
pub type GuavaBloom = TableFilter<double_hashed::DoubleHashed<guava::Guava>, Murmur3>;

/// Version 1 of Spark's `BloomFilter`. It reaches only the first 2^31 bits of its table, so its
/// rate climbs past about 200 million keys whatever the size.
pub type SparkV1Bloom = TableFilter<double_hashed::DoubleHashed<spark::V1>, SparkMurmur3>;

/// Version 2 of Spark's `BloomFilter`, which has 64-bit positions and a 32-bit seed.
pub type SparkV2Bloom = TableFilter<double_hashed::DoubleHashed<spark::V2>, SparkMurmur3>;

/// How a target rate becomes a size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sizing {
    /// The smallest table that meets the rate.
    #[default]
    Ours,
    /// The rule of Guava 33, of Spark 4's `BloomFilter.create`, or for Parquet of arrow-rs 60. It
    /// may miss the rate: Parquet's can give 1.4% for 1%.
    ///
    /// arrow-rs and pyarrow go on to halve a filter that its keys leave sparse. This keeps the size
    /// that they start with, so that filters of one capacity can be merged.
    Writer,
}

crate::choices!("bloomlab::foreign::Sizing", Sizing { "ours" => Ours, "writer" => Writer });

impl Settings for Sizing {
    const SPECS: &[OptionSpec] = &[OptionSpec {
        name: "sizing",
        help: "ours (the default) meets the rate; writer follows the other system's rule.",
        kind: Self::KIND,
    }];

    fn read(options: &Options) -> Result<Self, Error> {
        options.get("sizing").map(Option::unwrap_or_default)
    }

    fn source(&self) -> String {
        OptionType::source(self)
    }
}

/// A filter that another system reads and writes.
pub trait Foreign: Sized {
    /// Writes the other system's bytes. Fails, writing nothing, if the format has no room for
    /// this filter's size or seed.
    fn export(&self, writer: impl Write) -> Result<(), Error>;

    /// Reads the other system's bytes.
    ///
    /// They hold no count, so it is estimated from the bits. If `capacity` is not given, it is
    /// taken as the most keys that such a filter is plausibly sized for: by its k for Guava and
    /// Spark, and at 6 bits a key (a rate of 10%) for Parquet.
    fn import(bytes: &[u8], capacity: Option<u64>) -> Result<Self, Error>;
}

mod format {
    use crate::Error;
    use crate::hash::HashFunction;
    use crate::layout::Layout;

    /// A layout's bytes in another system: a header, and then the table.
    pub trait Format: Layout {
        type Hash: HashFunction + Default;
        /// Whether each 64-bit word of the table is stored big-endian.
        const BIG_ENDIAN: bool;

        fn header(&self, seed: u64) -> Result<Vec<u8>, Error>;

        /// Takes the header off the front of `bytes`, and gives the layout and seed.
        fn from_header(bytes: &mut &[u8]) -> Result<(Self, u64), Error>;

        fn plausible_capacity(&self) -> u64;
    }
}

impl<L: Format> Foreign for TableFilter<L, L::Hash> {
    fn export(&self, mut writer: impl Write) -> Result<(), Error> {
        match self.keying.key_type() {
            KeyType::StdHash => return Err(Error::NotPortable("std::hash::Hash")),
            KeyType::Prehashed if needs_whole_keys(&self.layout) => {
                return Err(Error::Unsupported(
                    "export ready-made hashes, which the other system could not look up",
                ));
            }
            _ => {}
        }
        writer.write_all(&self.layout.header(self.keying.seed)?)?;
        for piece in self.table[..(self.layout.bits() / 8) as usize].chunks(1 << 16) {
            let mut piece = piece.to_vec();
            to_stored_order::<L>(&mut piece);
            writer.write_all(&piece)?;
        }
        Ok(writer.flush()?)
    }

    fn import(mut bytes: &[u8], capacity: Option<u64>) -> Result<Self, Error> {
        let (layout, seed) = L::from_header(&mut bytes)?;
        let (described, found) = (layout.bits() / 8, bytes.len() as u64);
        if described != found {
            return Err(not_valid(
                L::NAME,
                format!("its header describes {described} bytes of bits, and {found} follow"),
            ));
        }
        let capacity = capacity.unwrap_or(layout.plausible_capacity().min(MAX_CAPACITY));
        let config = Config::new(capacity, Size::Bits(layout.bits()));
        let config = config.hash(L::Hash::default()).seed(seed);
        let mut filter = Self::empty(layout, &config)?;
        let table = &mut filter.table[..bytes.len()];
        table.copy_from_slice(bytes);
        to_stored_order::<L>(table);
        let usage = filter
            .layout
            .usage(&filter.table, MAX_COUNT, filter.capacity);
        filter.inserts = usage.estimated_keys.ceil() as u64;
        Ok(filter)
    }
}

/// Its own inverse.
fn to_stored_order<L: Format>(table: &mut [u8]) {
    if L::BIG_ENDIAN {
        table
            .as_chunks_mut::<8>()
            .0
            .iter_mut()
            .for_each(|word| word.reverse());
    }
}

macro_rules! new_with_own_hash {
    ($($filter:ty),*) => {$(
        impl $filter {
            /// An empty filter whose false-positive rate is at most `rate` with `capacity` keys in.
            pub fn new(capacity: u64, rate: f64) -> Result<Self, Error> {
                Self::sized(capacity, rate, Sizing::Ours)
            }

            /// An empty filter for `capacity` keys at `rate`, by either rule.
            pub fn sized(capacity: u64, rate: f64, sizing: Sizing) -> Result<Self, Error> {
                let config = Config::new(capacity, Size::Rate(rate));
                Self::with_options(&config.hash(Default::default()), &sizing)
            }
        }
    )*};
}
new_with_own_hash!(ParquetBloom, GuavaBloom, SparkV1Bloom, SparkV2Bloom);

fn not_valid(format: &str, cause: impl std::fmt::Display) -> Error {
    Error::Corrupt(format!("this is not a whole {format} filter: {cause}"))
}

/// Takes `N` bytes of a header.
fn take<const N: usize>(format: &str, bytes: &mut &[u8]) -> Result<[u8; N], Error> {
    let (field, rest) = (bytes.split_first_chunk())
        .ok_or_else(|| not_valid(format, "it is cut short within its header"))?;
    *bytes = rest;
    Ok(*field)
}

/// A reader would hash with seed 0, and so lose every key.
fn require_no_seed(seed: u64) -> Result<(), Error> {
    require(seed == 0, "the seed", seed, "0, as this format stores none")
}
