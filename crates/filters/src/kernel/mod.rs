//! Building blocks that layouts share: batching, prefetching and SIMD primitives.

pub mod batch;
pub mod block;
pub mod gather;
pub mod mix;
pub mod nibbles;
pub mod one_key;
pub mod packed;
pub mod pairs;
pub mod rounds;
