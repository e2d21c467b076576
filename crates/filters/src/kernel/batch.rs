//! The batch loop: hash a chunk, prefetch for it, and hand an earlier chunk to the kernel.

use std::ops::{ControlFlow, Range};

use crate::hash::HashFunction;
use crate::keying::Keying;
use crate::scratch::Buffer;
use crate::{Key, SimdLevel};

/// The most digests that a kernel is given at once.
pub const CHUNK: usize = 512;

/// A shorter batch is quicker key by key than through a kernel that works in stages.
pub const LEAST_STAGED: usize = 32;

/// Keys prefetched at a time. Each has a whole step of others' work in which to arrive.
const STEP: usize = 64;

/// Tables up to this size stay in L2, where prefetching only adds instructions.
const CACHED_BYTES: usize = 512 << 10;

#[inline(always)]
pub fn outgrows_cache(table: &[u8]) -> bool {
    is_large(table.len())
}

#[inline(always)]
pub fn is_large(table_bytes: usize) -> bool {
    table_bytes > CACHED_BYTES
}

/// Whether inserting `keys` keys is quicker key by key than in stages. Without vectors, stages
/// only add work, unless they have cache misses to overlap.
#[inline(always)]
pub fn inserts_by_key(level: SimdLevel, table: &[u8], keys: usize) -> bool {
    keys < LEAST_STAGED || level == SimdLevel::SCALAR && !outgrows_cache(table)
}

/// One pass over a batch of digests.
pub trait Pass {
    /// Whether [`prefetch`](Self::prefetch) is worth calling.
    fn prefetches(&self) -> bool;

    /// Starts loading what `digests` will touch.
    fn prefetch(&self, digests: &[u64]);

    /// Handles the digests of the keys at `range` of the batch, or stops the pass.
    fn handle(&mut self, range: Range<usize>, digests: &[u64]) -> ControlFlow<()>;
}

#[inline(always)]
pub fn run<H: HashFunction, K: Key>(keying: &Keying<H>, keys: &[K], pass: &mut impl Pass) {
    if pass.prefetches() {
        run_ahead(keying, keys, pass);
        return;
    }
    let mut room = Buffer::<u64, CHUNK>::new();
    for (index, chunk) in keys.chunks(CHUNK).enumerate() {
        let start = index * CHUNK;
        let digests = keying.digests(chunk, room.scratch());
        if pass.handle(start..start + chunk.len(), digests).is_break() {
            return;
        }
    }
}

/// Alternates two buffers, so that memory is busy while the next keys are hashed.
fn run_ahead<H: HashFunction, K: Key>(
    keying: &Keying<H>,
    keys: &[K],
    pass: &mut impl Pass,
) -> Option<()> {
    let (mut even_room, mut odd_room) = (Buffer::<u64, STEP>::new(), Buffer::<u64, STEP>::new());
    let mut steps = keys.chunks(STEP);
    let mut done = 0;
    let mut advance = |current: &[u64], next: &[u64]| {
        pass.prefetch(next);
        let range = done..done + current.len();
        done = range.end;
        let stopped = !current.is_empty() && pass.handle(range, current).is_break();
        (!stopped && !next.is_empty()).then_some(())
    };
    let mut odd: &[u64] = &[];
    loop {
        let even = keying.digests(steps.next().unwrap_or(&[]), even_room.scratch());
        advance(odd, even)?;
        odd = keying.digests(steps.next().unwrap_or(&[]), odd_room.scratch());
        advance(even, odd)?;
    }
}
