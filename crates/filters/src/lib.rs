//! Interchangeable membership filters with SIMD kernels chosen at run time.
//!
//! A filter answers "is this key in the set?" in a few bits a key. It may wrongly say yes, at a
//! rate that you choose, and never wrongly says no.
//!
//! ```
//! use bloomlab::prelude::*;
//!
//! let mut seen = BlockedBloom::new(1_000_000, 0.01)?;
//! assert_eq!(seen.insert("alice"), Inserted::DefinitelyNew);
//! assert!(seen.contains("alice"));
//!
//! let mut answers = [false; 2];
//! seen.contains_batch(&["alice", "bob"], &mut answers);
//! assert_eq!(answers, [true, false]);
//! # Ok::<(), bloomlab::Error>(())
//! ```
//!
//! | Variant | Take it for | Beside [`Filter`] and [`Save`] |
//! |---|---|---|
//! | [`BlockedBloom`] | most uses | [`Insert`], [`Merge`], [threads](Concurrent) |
//! | [`SplitBlockBloom`] | the most speed, at rates near 1% | [`Insert`], [`Merge`], [threads](Concurrent) |
//! | [`ClassicBloom`] | the least memory among Bloom filters | [`Insert`], [`Merge`], [threads](Concurrent) |
//! | [`Cuckoo`] | removal in little memory | [`TryInsert`], [`Remove`] |
//! | [`CountingBlockedBloom`], [`CountingBloom`] | removal that never refuses an insert | [`Insert`], [`Remove`], [`Merge`] |
//! | [`ScalableBloom`] | an unknown number of keys | [`Insert`] |
//! | [`RotatingBloom`] | a sliding window | [`Insert`] |
//! | [`BinaryFuse`], [`Ribbon`] | a fixed set, in the least memory | built once, by a [`Builder`] |
//! | [`ExactSet`] | no errors at all | [`Insert`], [`Remove`], [`Merge`] |
//!
//! [`Sharded`] shares the others between threads, [`AnyFilter`] is a filter whose variant is chosen at
//! run time, and [`layout`] is for adding one.
//!
//! The `serde` feature serialises a filter as its saved bytes, and `rayon` adds a parallel insert.
#![warn(missing_docs)]

#[cfg(feature = "any")]
pub mod any;
mod builder;
mod concurrent;
mod config;
mod error;
mod exact;
#[cfg(feature = "foreign")]
pub mod foreign;
pub mod hash;
mod kernel;
mod key;
mod keying;
pub mod layout;
mod model;
#[cfg(feature = "any")]
pub mod names;
pub mod options;
mod saved;
mod scratch;
mod sharded;
mod simd;
mod stream;
mod table;
mod table_filter;
mod traits;

#[cfg(feature = "any")]
pub use any::{AnyFilter, Keys};
pub use builder::{BuildOnce, Builder, Collect};
pub use concurrent::{Concurrent, IntoConcurrent, SharedFilter};
pub use config::{Config, MAX_BITS, MAX_CAPACITY, MAX_K, Plan, Size};
pub use error::{Error, Full};
pub use exact::{ExactOptions, ExactSet};
pub use key::{ByHash, Encoded, Key, KeyType, Prehashed, Spelling};
pub use layout::blocked::BlockedOptions;
pub use layout::classic::{ClassicOptions, IndexScheme};
pub use layout::cuckoo::CuckooOptions;
pub use layout::rotating::{ClockReport, RotatingOptions, TimeCheck};
pub use layout::scalable::ScalableOptions;
pub use layout::split_block::SplitBlockOptions;
pub use saved::{FORMAT_VERSION, Header, Save, View};
pub use sharded::Sharded;
pub use simd::SimdLevel;
pub use stream::{KeyColumn, Strings};
pub use table_filter::TableFilter;
pub use traits::{Build, Filter, Info, Insert, Inserted, Merge, Remove, TryInsert, Usage};

use hash::Xxh3;

/// The classic Bloom filter: k bits anywhere in the table.
///
/// It is the smallest Bloom layout, at 9.6 bits a key for 1%. An insert touches k cache lines,
/// and a lookup of an absent key about two.
pub type ClassicBloom<H = Xxh3> = TableFilter<layout::Classic, H>;

/// A Bloom filter with all of a key's bits in one cache line.
///
/// Lines fill unevenly, so it needs 9.9 bits a key for 1%, and falls further behind
/// [`ClassicBloom`] as the rate falls: 15% more memory at 0.01%.
pub type BlockedBloom<H = Xxh3> = TableFilter<layout::Blocked, H>;

/// Parquet's layout: one bit in each of a block's eight 32-bit words.
///
/// It is the fastest variant, and needs 10.5 bits a key for 1%. With k fixed at 8 it wastes memory
/// far from that rate: 41 bits a key for 0.001%. Blocks of a whole line, which
/// [`SplitBlockOptions`] can ask for, need a little less.
pub type SplitBlockBloom<H = Xxh3> = TableFilter<layout::SplitBlock, H>;

/// A classic Bloom filter with 4-bit counters, for removal at four times the memory.
///
/// A counter that reaches 15 stays there, so an overflow costs accuracy and never a key.
///
/// ```
/// use bloomlab::prelude::*;
///
/// let mut sessions = CountingBloom::new(1_000, 0.01)?;
/// sessions.insert(42);
/// assert!(sessions.remove(42));
/// assert!(!sessions.contains(42));
/// # Ok::<(), bloomlab::Error>(())
/// ```
pub type CountingBloom<H = Xxh3> = TableFilter<layout::Counting, H>;

/// A [`CountingBloom`] with all of a key's counters in one cache line: one memory access instead
/// of seven at 1%, for 13% more memory.
pub type CountingBlockedBloom<H = Xxh3> = TableFilter<layout::CountingBlocked, H>;

/// A cuckoo filter: removal at about the memory of a Bloom filter.
///
/// It accepts its capacity in distinct keys. Past that, or at a key's ninth copy, it refuses an
/// insert and changes nothing, so it has [`TryInsert`] and not [`Insert`].
///
/// ```
/// use bloomlab::prelude::*;
///
/// let mut cached = Cuckoo::new(1_000, 0.001)?;
/// cached.try_insert("page/1")?;
/// assert!(cached.remove("page/1"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub type Cuckoo<H = Xxh3> = TableFilter<layout::Cuckoo, H>;

/// A filter for when the number of keys is unknown. It adds layers as they come, and its rate
/// holds for all of them together. A key is hashed once, and then probes one line of each layer.
///
/// It stops growing only if a new layer cannot be allocated, or if that layer's rate is beyond a
/// 64-bit hash: at 1% with the default options, that is past a trillion keys.
pub type ScalableBloom<H = Xxh3> = TableFilter<layout::Scalable, H>;

/// A filter that keeps a key for at least a window, and then forgets it.
///
/// The capacity is the keys in a window, and the rate holds for the whole window, however they are
/// bunched. A key is gone one slice after its window ends, unless a repeat has refreshed it.
/// Forgetting a slice sweeps the table once.
///
/// ```
/// use std::time::Duration;
/// use bloomlab::prelude::*;
///
/// let window = Some(Duration::from_hours(24));
/// let options = RotatingOptions { slices: 24, window, ..Default::default() };
/// let mut today = RotatingBloom::with_options(&Config::new(10_000, Size::Rate(0.001)), &options)?;
/// today.insert_at("order-1", Duration::from_hours(100));
/// today.advance_to(Duration::from_hours(124));
/// assert!(today.contains("order-1"));
/// today.advance_to(Duration::from_hours(125));
/// assert!(!today.contains("order-1"));
/// # Ok::<(), bloomlab::Error>(())
/// ```
pub type RotatingBloom<H = Xxh3> = TableFilter<layout::Rotating, H>;

/// A binary fuse filter: built once, with a rate that is a power of two, in 13% more than the
/// least possible memory from a million keys up.
///
/// ```
/// use bloomlab::prelude::*;
///
/// let banned = BinaryFuse::from_keys(&["hunter2", "letmein", "hunter2"], 0.001)?;
/// assert!(banned.contains("letmein"));
/// # Ok::<(), bloomlab::Error>(())
/// ```
pub type BinaryFuse<H = Xxh3> = TableFilter<layout::Fuse, H>;

/// A Ribbon filter: built once, with a rate that is a power of two, in the least memory of all:
/// 6% above the bound at ten million keys. It builds and answers more slowly than [`BinaryFuse`].
pub type Ribbon<H = Xxh3> = TableFilter<layout::Ribbon, H>;

/// The filters, their traits and their settings.
pub mod prelude {
    #[cfg(feature = "any")]
    pub use crate::AnyFilter;
    #[cfg(feature = "hashes")]
    pub use crate::hash::{AHash, Murmur3, SipHash, WyHash};
    pub use crate::hash::{HashFunction, Xxh3};
    pub use crate::{
        BinaryFuse, BlockedBloom, BlockedOptions, Build, BuildOnce, ByHash, ClassicBloom,
        ClassicOptions, Collect, Config, CountingBlockedBloom, CountingBloom, Cuckoo,
        CuckooOptions, ExactOptions, ExactSet, Filter, IndexScheme, Insert, Inserted,
        IntoConcurrent, Merge, Prehashed, Remove, Ribbon, RotatingBloom, RotatingOptions, Save,
        ScalableBloom, ScalableOptions, Sharded, SharedFilter, SimdLevel, Size, SplitBlockBloom,
        SplitBlockOptions, TimeCheck, TryInsert,
    };
}
