//! Filters at work: LSM reads, joins, caches and deduplication, counted.
//!
//! Each scenario is a [`Kind`] of experiment. It runs real filters over a workload, and gives each
//! main count beside the formula's prediction and beside the count with no filter.

mod axes;
mod cache_admission;
mod columns;
mod dedup;
mod file_pruning;
mod join;
mod key_size;
mod lookup_mix;
mod lsm;
mod negative_cache;
mod set_filter;
mod stream;

use bloomlab_runner::kind::Kind;

/// What a spec's `scenario` may name.
pub const KINDS: [Kind; 6] = [
    lsm::KIND,
    join::KIND,
    file_pruning::KIND,
    negative_cache::KIND,
    cache_admission::KIND,
    dedup::KIND,
];
