//! Boost.Bloom, through `shim/boost.cpp`. Each filter gets the bits and k of our filter of the
//! same layout. A `single` call is a C++ loop of one-key calls.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::ptr::NonNull;

use bloomlab::hash::AnyHash;
use bloomlab::{BlockedBloom, Build, ClassicBloom, Error, Plan, SplitBlockBloom};
use bloomlab_runner::registry::{Call, Request, Variant};

use bloomlab_runner::peer::{Peer, variant};

unsafe extern "C" {
    fn boost_bloom_new(family: c_int, k: usize, bits: usize) -> *mut c_void;
    fn boost_bloom_insert(filter: *mut c_void, hashes: *const u64, count: usize, bulk: bool);
    fn boost_bloom_contains(
        filter: *const c_void,
        hashes: *const u64,
        count: usize,
        bulk: bool,
        answers: *mut bool,
    );
    fn boost_bloom_clear(filter: *mut c_void);
    fn boost_bloom_free(filter: *mut c_void);
}

const CLASSIC: c_int = 0;
const BLOCKED: c_int = 1;
const SPLIT_BLOCK: c_int = 2;
/// The shim compiles every k up to this.
const MAX_K: u32 = 17;

pub fn variants() -> [Variant; 3] {
    let with_k = |mut variant: Variant| {
        variant.capabilities.chooses_k = true;
        variant
    };
    [
        with_k(variant::<Boost<CLASSIC>>(
            "boost-classic",
            "Boost.Bloom filter<K>",
        )),
        with_k(variant::<Boost<BLOCKED>>(
            "boost-blocked",
            "Boost.Bloom block<uint64_t[8], K>",
        )),
        variant::<Boost<SPLIT_BLOCK>>("boost-multiblock", "Boost.Bloom fast_multiblock32<8>"),
    ]
}

struct Boost<const FAMILY: c_int> {
    /// Owned, and live until dropped.
    filter: NonNull<c_void>,
    bytes: u64,
}

// SAFETY: a Boost filter is a plain array, and its const methods only read it.
unsafe impl<const FAMILY: c_int> Send for Boost<FAMILY> {}
// SAFETY: as above.
unsafe impl<const FAMILY: c_int> Sync for Boost<FAMILY> {}

impl<const FAMILY: c_int> Peer for Boost<FAMILY> {
    const CHUNKS_ONLY: bool = true;

    fn plan(request: &Request) -> Result<Plan, Error> {
        let config = request.config();
        let ours = match FAMILY {
            CLASSIC => ClassicBloom::<AnyHash>::plan(&config, &Default::default()),
            BLOCKED => BlockedBloom::<AnyHash>::plan(&config, &Default::default()),
            _ => SplitBlockBloom::<AnyHash>::plan(&config, &()),
        }?;
        if ours.k > Some(MAX_K) {
            return Err(Error::Unreachable(format!(
                "the Boost shim has no k above {MAX_K}"
            )));
        }
        Ok(Plan::new(ours.bits, ours.k, ours.bytes))
    }

    fn new(request: &Request) -> Result<Self, Error> {
        let Plan { bits, k, bytes, .. } = Self::plan(request)?;
        // SAFETY: the shim takes any numbers, and returns null where it cannot build.
        let filter = unsafe { boost_bloom_new(FAMILY, k.unwrap_or(0) as usize, bits as usize) };
        let filter = NonNull::new(filter).ok_or(Error::OutOfMemory { bytes })?;
        Ok(Self { filter, bytes })
    }

    fn bytes(&self) -> u64 {
        self.bytes
    }

    fn insert(&mut self, hash: u64) -> bool {
        self.insert_chunk(&[hash], Call::Single) == 1
    }

    fn contains(&self, hash: u64) -> bool {
        let mut answer = [false];
        self.contains_chunk(&[hash], Call::Single, &mut answer);
        answer[0]
    }

    fn insert_chunk(&mut self, hashes: &[u64], call: Call) -> usize {
        // SAFETY: the filter is live, and the pointer and count describe one slice.
        unsafe {
            boost_bloom_insert(
                self.filter.as_ptr(),
                hashes.as_ptr(),
                hashes.len(),
                call == Call::Batch,
            )
        };
        hashes.len()
    }

    fn contains_chunk(&self, hashes: &[u64], call: Call, answers: &mut [bool]) {
        let (answers, bulk) = (answers[..hashes.len()].as_mut_ptr(), call == Call::Batch);
        // SAFETY: the filter is live, and there is room for one answer a hash.
        unsafe {
            boost_bloom_contains(
                self.filter.as_ptr(),
                hashes.as_ptr(),
                hashes.len(),
                bulk,
                answers,
            )
        };
    }

    fn clear(&mut self) -> bool {
        // SAFETY: the filter is live.
        unsafe { boost_bloom_clear(self.filter.as_ptr()) };
        true
    }
}

impl<const FAMILY: c_int> Drop for Boost<FAMILY> {
    fn drop(&mut self) {
        // SAFETY: the filter is live, and is not used again.
        unsafe { boost_bloom_free(self.filter.as_ptr()) };
    }
}
