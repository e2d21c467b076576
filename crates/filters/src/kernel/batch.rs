//! The batch loop: hash a chunk of keys, prefetch for it, and hand an earlier chunk to the kernel.
//!
//! Hashing comes in through a trait object, so the loop and the kernels are compiled once for each
//! layout, and not again for each hash and key type.

use std::iter::zip;
use std::ops::Range;

use super::packed::prefetch;
use crate::layout::{Inserts, Layout, Removes, contains_each, insert_each};
use crate::scratch::{Buffer, Scratch};
use crate::simd::{dispatch, kernel};
use crate::table::LINE;
use crate::{Inserted, SimdLevel};

/// The most digests that a kernel is given at once.
pub const CHUNK: usize = 512;

/// A shorter batch is quicker key by key than through a kernel that works in stages.
const LEAST_STAGED: usize = 32;

/// Keys hashed and prefetched at a time. Each has a whole step of others' work in which to arrive.
/// Half as many leave memory idle, and twice as many push lines out before they are used.
const STEP: usize = 128;

/// Within a step, keys are prefetched and worked on this many at a time, so that neither the memory
/// nor the vector units wait for the other.
const GROUP: usize = 16;

/// Tables up to this size stay in L2, where prefetching only adds instructions.
const CACHED_BYTES: usize = 512 << 10;

/// Whether a table is mostly in memory, where even loads that do not depend on each other wait.
#[inline(always)]
pub fn outgrows_all_caches<T>(table: &[T]) -> bool {
    size_of_val(table) > 16 << 20
}

#[inline(always)]
pub fn outgrows_cache<T>(table: &[T]) -> bool {
    !is_cached(size_of_val(table))
}

#[inline(always)]
pub fn is_cached(bytes: usize) -> bool {
    bytes <= CACHED_BYTES
}

/// Gives the digests of a range of a batch's keys.
pub trait Digests<D> {
    fn keys(&self) -> usize;

    fn of<'a>(&'a self, keys: Range<usize>, room: Scratch<'a, D>) -> &'a [D];
}

/// Starts loading the keys that come some way after those of `current`. They are read in bursts,
/// which the CPU's own prefetcher does not keep up with.
#[inline(always)]
pub fn prefetch_keys<K>(keys: &[K], current: &Range<usize>) {
    let ahead = current.start + CHUNK..keys.len().min(current.end + CHUNK);
    for index in ahead.step_by((LINE / size_of::<K>().max(1)).max(1)) {
        prefetch_index::prefetch_index(keys, index);
    }
}

/// Returns `key`, having started to load what lies some way past it. A batch's strings are mostly
/// in order in memory, so that is where later keys are. A prefetch never faults, wherever it points.
#[inline(always)]
pub fn prefetch_beyond(key: &[u8]) -> &[u8] {
    const AHEAD_BYTES: usize = 2048;
    prefetch_index::prefetch_index(key, AHEAD_BYTES);
    prefetch_index::prefetch_index(key, AHEAD_BYTES + key.len() / 2);
    key
}

/// One call of a kernel.
struct Step<'a, D> {
    /// Where in the batch its keys are.
    keys: Range<usize>,
    digests: &'a [D],
    /// The digests of the next step, to prefetch for.
    upcoming: &'a [D],
    /// Whether to call the one-key kernel for each, and not the chunk kernel.
    by_key: bool,
}

impl<D> Step<'_, D> {
    /// Calls `handle` with the index of a group's first digest, its digests and those to prefetch
    /// for, until it returns less than their number. Returns the sum of what it returned.
    #[inline(always)]
    fn in_groups(&self, mut handle: impl FnMut(usize, &[D], &[D]) -> usize) -> usize {
        let mut done = 0;
        for (group, upcoming) in zip(
            self.digests.as_chunks::<GROUP>().0,
            self.upcoming.as_chunks::<GROUP>().0,
        ) {
            let handled = handle(done, group, upcoming);
            done += handled;
            if handled < GROUP {
                return done;
            }
        }
        done + handle(done, &self.digests[done..], &self.upcoming[done..])
    }
}

/// How a batch goes through a layout.
#[derive(Clone, Copy)]
struct Pass {
    by_key: bool,
    is_staged: bool,
    prefetches: bool,
    digests_a_key: usize,
}

impl Pass {
    fn new<L: Layout>(layout: &L, table: &[u8], prefers_by_key: bool) -> Self {
        let digests_a_key = layout.digests_a_key();
        let by_key = L::STAGED && prefers_by_key && digests_a_key == 1;
        Self {
            by_key,
            is_staged: L::STAGED && !by_key,
            prefetches: (!L::STAGED && digests_a_key == 1 || by_key) && outgrows_cache(table),
            digests_a_key,
        }
    }

    /// Calls `kernel`, which returns how many digests it handled, until it falls short. Returns how
    /// many keys were handled.
    #[inline(always)]
    fn run<D: Copy>(
        self,
        source: &dyn Digests<D>,
        mut kernel: impl FnMut(Step<D>) -> usize,
    ) -> usize {
        let (total, mut done) = (source.keys(), 0);
        let mut step = |digests: &[D], upcoming: &[D], keys: usize| {
            let handled = kernel(Step {
                keys: done..done + keys,
                digests,
                upcoming,
                by_key: self.by_key,
            });
            let is_whole = handled == digests.len();
            done += if is_whole {
                keys
            } else {
                handled / self.digests_a_key
            };
            is_whole && done < total
        };
        let span = |start: usize, keys: usize| start.min(total)..total.min(start + keys);
        if !self.prefetches {
            let mut room = Buffer::<D, CHUNK>::new();
            let chunk = match self.digests_a_key {
                1 if self.is_staged => CHUNK,
                1 => STEP,
                several => CHUNK / several,
            };
            for keys in (0..).map(|index| span(index * chunk, chunk)) {
                if !step(source.of(keys.clone(), room.scratch()), &[], keys.len()) {
                    break;
                }
            }
            return done;
        }
        // Two buffers alternate, so that memory is busy while the next keys are hashed.
        let [mut even_room, mut odd_room] = [const { Buffer::<D, STEP>::new() }; 2];
        let mut odd: &[D] = &[];
        for start in (0..).step_by(2 * STEP) {
            let even = source.of(span(start, STEP), even_room.scratch());
            if !step(odd, even, odd.len()) {
                break;
            }
            odd = source.of(span(start + STEP, STEP), odd_room.scratch());
            if !step(even, odd, even.len()) {
                break;
            }
        }
        done
    }
}

#[inline(always)]
pub fn prefetch_for<L: Layout>(layout: &L, table: &[u8], digests: &[L::Digest]) {
    for &digest in digests {
        layout.lines(digest, |offset| prefetch(table, offset));
    }
}

pub fn contains<L: Layout>(
    level: SimdLevel,
    layout: &L,
    table: &[u8],
    source: &dyn Digests<L::Digest>,
    answers: &mut [bool],
) {
    kernel! {
        fn kernel<L: Layout>(simd, layout: &L, table: &[u8], step: Step<L::Digest>, answers: &mut [bool]) {
            let answers = &mut answers[step.keys.clone()];
            if L::STAGED && !step.by_key || layout.digests_a_key() > 1 {
                return layout.contains_chunk(simd, table, step.digests, answers);
            }
            step.in_groups(
                #[inline(always)]
                |first, digests, upcoming| {
                    prefetch_for(layout, table, upcoming);
                    let answers = &mut answers[first..][..digests.len()];
                    match L::STAGED {
                        true => contains_each(layout, simd, table, digests, answers),
                        false => layout.contains_chunk(simd, table, digests, answers),
                    }
                    digests.len()
                },
            );
        }
    }
    Pass::new(layout, table, source.keys() < LEAST_STAGED).run(source, |step| {
        let (handled, answers) = (step.digests.len(), &mut *answers);
        dispatch!(level, simd => kernel(simd, layout, table, step, answers));
        handled
    });
}

/// Returns how many leading keys went in.
pub fn insert<L: Inserts>(
    level: SimdLevel,
    layout: &mut L,
    table: &mut [u8],
    source: &dyn Digests<L::Digest>,
) -> usize {
    kernel! {
        fn kernel<L: Inserts>(simd, layout: &mut L, table: &mut [u8], step: Step<L::Digest>) -> usize {
            if L::STAGED && !step.by_key {
                return layout.insert_chunk(simd, table, step.digests);
            }
            step.in_groups(
                #[inline(always)]
                |_, digests, upcoming| {
                    prefetch_for(layout, table, upcoming);
                    match L::STAGED {
                        true => insert_each(layout, simd, table, digests),
                        false => layout.insert_chunk(simd, table, digests),
                    }
                },
            )
        }
    }
    // Without vectors, stages only add work, unless they have cache misses to overlap.
    let stages_idle = level == SimdLevel::SCALAR && !outgrows_cache(table);
    Pass::new(layout, table, source.keys() < LEAST_STAGED || stages_idle).run(source, |step| {
        let (layout, table) = (&mut *layout, &mut *table);
        dispatch!(level, simd => kernel(simd, layout, table, step))
    })
}

/// [`insert`], telling for each key whether it was new. The layout has one digest a key.
pub fn insert_telling<L: Inserts>(
    level: SimdLevel,
    layout: &mut L,
    table: &mut [u8],
    source: &dyn Digests<L::Digest>,
    is_new: &mut [bool],
) -> usize {
    kernel! {
        fn kernel<L: Inserts>(simd, layout: &mut L, table: &mut [u8], step: Step<L::Digest>, is_new: &mut [bool]) -> usize {
            let is_new = &mut is_new[step.keys.clone()];
            step.in_groups(
                #[inline(always)]
                |first, digests, upcoming| {
                    prefetch_for(layout, table, upcoming);
                    for (accepted, (&digest, is_new)) in zip(digests, &mut is_new[first..]).enumerate()
                    {
                        let Ok(inserted) = layout.insert(simd, table, digest) else {
                            return accepted;
                        };
                        *is_new = inserted == Inserted::DefinitelyNew;
                    }
                    digests.len()
                },
            )
        }
    }
    Pass::new(layout, table, true).run(source, |step| {
        let (layout, table, is_new) = (&mut *layout, &mut *table, &mut *is_new);
        dispatch!(level, simd => kernel(simd, layout, table, step, is_new))
    })
}

/// Returns how many keys were found.
pub fn remove<L: Removes>(
    level: SimdLevel,
    layout: &L,
    table: &mut [u8],
    source: &dyn Digests<L::Digest>,
) -> usize {
    kernel! {
        fn kernel<L: Removes>(simd, layout: &L, table: &mut [u8], step: Step<L::Digest>) -> usize {
            prefetch_for(layout, table, step.upcoming);
            layout.remove_chunk(simd, table, step.digests)
        }
    }
    let mut found = 0;
    Pass::new(layout, table, source.keys() < LEAST_STAGED).run(source, |step| {
        let (handled, table) = (step.digests.len(), &mut *table);
        found += dispatch!(level, simd => kernel(simd, layout, table, step));
        handled
    });
    found
}
