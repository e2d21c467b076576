//! Kernels over 64-bit digests, and the calls on keys that they give a layout.

use std::ops::{ControlFlow, Range};

use super::{Layout, Lookup, Store};
use crate::hash::HashFunction;
use crate::kernel::batch::{self, Pass, outgrows_cache};
use crate::keying::Keying;
use crate::{Full, Inserted, Key, SimdLevel};

pub trait LookupKernel: Layout {
    /// Set where the chunk kernels work in stages. They then prefetch for themselves, and need a
    /// few dozen keys to pay for their set-up.
    const STAGED: bool = false;

    /// Starts loading what a key touches.
    fn prefetch(&self, table: &[u8], digest: u64);

    fn probe(&self, level: SimdLevel, table: &[u8], digest: u64) -> bool;

    /// There is an answer for each digest, and at most [`batch::CHUNK`] of them.
    fn probe_chunk(&self, level: SimdLevel, table: &[u8], digests: &[u64], answers: &mut [bool]);
}

pub trait StoreKernel: LookupKernel {
    fn add(&mut self, level: SimdLevel, table: &mut [u8], digest: u64) -> Result<Inserted, Full>;

    /// Returns how many leading digests went in.
    fn add_chunk(&mut self, level: SimdLevel, table: &mut [u8], digests: &[u64]) -> usize;

    /// Forgets any state beside the table.
    fn forget(&mut self) {}
}

pub trait RemoveKernel: StoreKernel {
    /// Cleared where [`take_chunk`](Self::take_chunk) prefetches for itself.
    const NEEDS_PREFETCH: bool = true;

    /// Returns whether the key was found.
    fn take(&self, level: SimdLevel, table: &mut [u8], digest: u64) -> bool;

    /// Returns how many keys were found.
    fn take_chunk(&self, level: SimdLevel, table: &mut [u8], digests: &[u64]) -> usize {
        let found = |&&digest: &&u64| self.take(level, table, digest);
        digests.iter().filter(found).count()
    }
}

impl<L: LookupKernel> Lookup for L {
    #[inline(always)]
    fn contains<H: HashFunction>(&self, keying: &Keying<H>, table: &[u8], key: &impl Key) -> bool {
        self.probe(keying.simd, table, keying.digest(key))
    }

    #[inline]
    fn contains_batch<H: HashFunction, K: Key>(
        &self,
        keying: &Keying<H>,
        table: &[u8],
        keys: &[K],
        answers: &mut [bool],
    ) {
        let by_key = L::STAGED && keys.len() < batch::LEAST_STAGED;
        let mut pass = TablePass {
            prefetches: !L::STAGED || by_key,
            layout: self,
            table,
            kernel: |layout: &mut &L, table: &mut &[u8], range: Range<usize>, digests: &[u64]| {
                if by_key {
                    for (answer, &digest) in answers[range].iter_mut().zip(digests) {
                        *answer = layout.probe(keying.simd, table, digest);
                    }
                } else {
                    layout.probe_chunk(keying.simd, table, digests, &mut answers[range]);
                }
                ControlFlow::Continue(())
            },
        };
        batch::run(keying, keys, &mut pass);
    }
}

impl<L: StoreKernel> Store for L {
    #[inline(always)]
    fn insert<H: HashFunction>(
        &mut self,
        keying: &Keying<H>,
        table: &mut [u8],
        key: &impl Key,
    ) -> Result<Inserted, Full> {
        self.add(keying.simd, table, keying.digest(key))
    }

    #[inline]
    fn insert_batch<H: HashFunction, K: Key>(
        &mut self,
        keying: &Keying<H>,
        table: &mut [u8],
        keys: &[K],
    ) -> usize {
        let by_key = L::STAGED && batch::inserts_by_key(keying.simd, table, keys.len());
        let mut accepted = 0;
        let mut pass = TablePass {
            prefetches: !L::STAGED || by_key,
            layout: self,
            table,
            kernel: |layout: &mut &mut L, table: &mut &mut [u8], range: Range<_>, digests: &[_]| {
                accepted += if by_key {
                    let added = |&&digest: &&u64| layout.add(keying.simd, table, digest).is_ok();
                    digests.iter().take_while(added).count()
                } else {
                    layout.add_chunk(keying.simd, table, digests)
                };
                if accepted == range.end {
                    ControlFlow::Continue(())
                } else {
                    ControlFlow::Break(())
                }
            },
        };
        batch::run(keying, keys, &mut pass);
        accepted
    }

    fn reset(&mut self) {
        self.forget();
    }
}

/// Removes each key, and returns how many were found.
pub fn remove_batch<L: RemoveKernel, H: HashFunction, K: Key>(
    layout: &L,
    keying: &Keying<H>,
    table: &mut [u8],
    keys: &[K],
) -> usize {
    let mut found = 0;
    let mut pass = TablePass {
        prefetches: L::NEEDS_PREFETCH,
        layout,
        table,
        kernel: |layout: &mut &L, table: &mut &mut [u8], _, digests: &[u64]| {
            found += layout.take_chunk(keying.simd, table, digests);
            ControlFlow::Continue(())
        },
    };
    batch::run(keying, keys, &mut pass);
    found
}

/// A kernel with its layout and table, each borrowed mutably or not as the kernel needs.
struct TablePass<L, T, F> {
    prefetches: bool,
    layout: L,
    table: T,
    kernel: F,
}

impl<L, T, F> Pass for TablePass<L, T, F>
where
    L: std::ops::Deref<Target: LookupKernel>,
    T: std::ops::Deref<Target = [u8]>,
    F: FnMut(&mut L, &mut T, Range<usize>, &[u64]) -> ControlFlow<()>,
{
    #[inline(always)]
    fn prefetches(&self) -> bool {
        self.prefetches && outgrows_cache(&self.table)
    }

    #[inline(always)]
    fn prefetch(&self, digests: &[u64]) {
        for &digest in digests {
            self.layout.prefetch(&self.table, digest);
        }
    }

    #[inline(always)]
    fn handle(&mut self, range: Range<usize>, digests: &[u64]) -> ControlFlow<()> {
        (self.kernel)(&mut self.layout, &mut self.table, range, digests)
    }
}
