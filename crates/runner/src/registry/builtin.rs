//! The built-in variants, a line each. Their order fixes their colours in charts.

use bloomlab::prelude::*;

use super::Variant;
use super::library::entry;

#[rustfmt::skip]
pub fn variants() -> Vec<Variant> {
    vec![
        entry!("classic", "Bloom filter with k bits anywhere in the table", ClassicBloom: dynamic, chooses_k, merge, concurrent),
        entry!("blocked", "Bloom filter with a key's bits in one cache line", BlockedBloom: dynamic, chooses_k, merge, concurrent),
        entry!("split-block", "Parquet's layout: a bit in each word of a 256-bit block", SplitBlockBloom: dynamic, merge, concurrent),
        entry!("counting", "Classic filter with 4-bit counters", CountingBloom: dynamic, chooses_k, remove, merge),
        entry!("cuckoo", "A fingerprint in one of two 4-slot buckets", Cuckoo: dynamic, refuses, remove),
        entry!("scalable", "Blocked layers, added as keys come", ScalableBloom: dynamic, grow),
        entry!("fuse", "Binary fuse filter, built once", BinaryFuse: built_once),
        entry!("ribbon", "Ribbon filter, built once, in the least memory", Ribbon: built_once),
        entry!("rotating", "A ring of slices that forgets old keys", RotatingBloom: dynamic, chooses_k, expire),
        entry!("counting-blocked", "4-bit counters, a key's in one cache line", CountingBlockedBloom: dynamic, chooses_k, remove, merge),
        entry!("exact", "A hash set, as the baseline", ExactSet: dynamic, exact, grow, remove, merge),
    ]
}
