//! The built-in variants, a line each. Their order fixes their colours in charts.

use super::{Entry, Variant};
use crate::hash::AnyHash as H;
use crate::options::Options;
use crate::prelude::*;

#[rustfmt::skip]
pub fn variants() -> Vec<Variant> {
    let mut scalable = Entry::<ScalableBloom<H>>::filled().grows().in_prelude("ScalableBloom").variant("Blocked layers, added as keys come");
    // Started at n, it would never grow, and a sweep would show only a blocked filter.
    scalable.presets = Options::default().with("initial", 1000);
    vec![
        Entry::<ClassicBloom<H>>::bloom().in_prelude("ClassicBloom").variant("Bloom filter with k bits anywhere in the table"),
        Entry::<BlockedBloom<H>>::bloom().in_prelude("BlockedBloom").variant("Bloom filter with a key's bits in one cache line"),
        Entry::<SplitBlockBloom<H>>::bloom().in_prelude("SplitBlockBloom").variant("Parquet's layout: a bit in each word of a 256-bit block"),
        Entry::<CountingBloom<H>>::filled().removes().merges().in_prelude("CountingBloom").variant("Classic filter with 4-bit counters"),
        Entry::<Cuckoo<H>>::filled().refuses().removes().in_prelude("Cuckoo").variant("A fingerprint in one of two 4-slot buckets"),
        scalable,
        Entry::<BinaryFuse<H>>::built_once().in_prelude("BinaryFuse").variant("Binary fuse filter, built once"),
        Entry::<Ribbon<H>>::built_once().in_prelude("Ribbon").variant("Ribbon filter, built once, in the least memory"),
        Entry::<RotatingBloom<H>>::filled().expires(RotatingBloom::advance_to).in_prelude("RotatingBloom").variant("A window of slices that forgets old keys"),
        Entry::<CountingBlockedBloom<H>>::filled().removes().merges().in_prelude("CountingBlockedBloom").variant("4-bit counters, a key's in one cache line"),
        Entry::<ExactSet<H>>::filled().exact().grows().removes().merges().in_prelude("ExactSet").variant("A hash set, as the baseline"),
        #[cfg(feature = "foreign")]
        Entry::<crate::foreign::ParquetBloom>::bloom().foreign().variant("Parquet's filter: split-block with XXH64"),
        #[cfg(feature = "foreign")]
        Entry::<crate::foreign::GuavaBloom>::bloom().foreign().variant("Guava's BloomFilter: classic, with double hashing"),
        #[cfg(feature = "foreign")]
        Entry::<crate::foreign::SparkV1Bloom>::bloom().foreign().variant("Spark's BloomFilter V1: classic, with 31-bit positions"),
        #[cfg(feature = "foreign")]
        Entry::<crate::foreign::SparkV2Bloom>::bloom().foreign().variant("Spark's BloomFilter V2: classic, with double hashing"),
    ]
}
