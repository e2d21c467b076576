//! Boost.Bloom and our textbook baselines, through `shim/peers.cpp`. A `single` call is a C++ loop
//! of one-key calls.
//!
//! Each comes twice: under its name it mixes integers with Boost's own hash, and with `-xxh3` after
//! that it is given ours.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::NonNull;

use bloomlab::hash::AnyHash;
use bloomlab::{BlockedBloom, Build, ClassicBloom, CountingBloom, Error, Plan, SplitBlockBloom};
use bloomlab_runner::peer::{Peer, variant};
use bloomlab_runner::registry::{Call, Request, Variant};

unsafe extern "C" {
    safe fn peer_new(design: c_int, own_hash: bool, k: usize, bits: usize) -> *mut c_void;
    fn peer_insert(filter: *mut c_void, keys: *const u64, count: usize, bulk: bool) -> usize;
    fn peer_contains(
        filter: *const c_void,
        keys: *const u64,
        count: usize,
        bulk: bool,
        answers: *mut bool,
    );
    fn peer_clear(filter: *mut c_void);
    fn peer_free(filter: *mut c_void);
    safe fn peer_versions() -> *const c_char;
}

const CLASSIC: c_int = 0;
const BLOCKED: c_int = 1;
const OVERLAPPING: c_int = 2;
const MULTIBLOCK: c_int = 3;
const COUNTING: c_int = 4;
const CUCKOO: c_int = 5;
/// The shim compiles every k up to this.
const MAX_K: u32 = 17;

/// Boost's version and the compiler's.
pub fn versions() -> String {
    // SAFETY: the shim returns a string literal.
    unsafe { CStr::from_ptr(peer_versions()) }
        .to_string_lossy()
        .into_owned()
}

macro_rules! both_hashes {
    ($($design:ident: $name:literal, $summary:literal;)*) => {
        vec![$(
            Cpp::<$design, true>::variant($name, $summary),
            Cpp::<$design, false>::variant(concat!($name, "-xxh3"), concat!($summary, ", given our hash")),
        )*]
    };
}

pub fn variants() -> Vec<Variant> {
    both_hashes! {
        CLASSIC: "boost-classic", "Boost.Bloom filter<T, K>";
        BLOCKED: "boost-blocked", "Boost.Bloom block<uint64_t[8], K>";
        OVERLAPPING: "boost-overlapping", "Boost.Bloom fast_multiblock32<K> with a stride of one byte";
        MULTIBLOCK: "boost-multiblock", "Boost.Bloom fast_multiblock32<8>";
        COUNTING: "textbook-counting", "Our C++ baseline: 4-bit counters and double hashing";
        CUCKOO: "textbook-cuckoo", "Our C++ baseline: byte fingerprints in a power-of-two table";
    }
}

struct Cpp<const DESIGN: c_int, const OWN_HASH: bool> {
    /// Owned, and live until dropped.
    filter: NonNull<c_void>,
    bytes: u64,
}

// SAFETY: each of these filters is a plain array, and its const methods only read it.
unsafe impl<const DESIGN: c_int, const OWN_HASH: bool> Send for Cpp<DESIGN, OWN_HASH> {}
// SAFETY: as above.
unsafe impl<const DESIGN: c_int, const OWN_HASH: bool> Sync for Cpp<DESIGN, OWN_HASH> {}

impl<const DESIGN: c_int, const OWN_HASH: bool> Cpp<DESIGN, OWN_HASH> {
    fn variant(name: &'static str, summary: &'static str) -> Variant {
        let mut variant = variant::<Self>(name, summary);
        variant.capabilities.chooses_k = ![MULTIBLOCK, CUCKOO].contains(&DESIGN);
        variant
    }
}

impl<const DESIGN: c_int, const OWN_HASH: bool> Peer for Cpp<DESIGN, OWN_HASH> {
    const CHUNKS_ONLY: bool = true;
    const MIXES_INTS: bool = OWN_HASH;

    /// Each gets the bits and k of our filter of its family.
    fn plan(request: &Request) -> Result<Plan, Error> {
        let config = request.config();
        let mut ours = match DESIGN {
            CLASSIC => ClassicBloom::<AnyHash>::plan(&config, &Default::default()),
            BLOCKED | OVERLAPPING => BlockedBloom::<AnyHash>::plan(&config, &Default::default()),
            MULTIBLOCK => SplitBlockBloom::<AnyHash>::plan(&config, &Default::default()),
            COUNTING => CountingBloom::<AnyHash>::plan(&config, &Default::default()),
            _ => return Ok(super::plan_of_bytes(super::cuckoo_slots(request))),
        }?;
        if DESIGN == OVERLAPPING && request.k.is_none() {
            // Overlapping blocks fill more evenly, and do best with one probe more.
            ours.k = ours.k.map(|k| k + 1);
        }
        if ours.k > Some(MAX_K) {
            return Err(Error::Unreachable(format!(
                "the C++ shim has no k above {MAX_K}"
            )));
        }
        Ok(Plan::new(
            ours.bits.next_multiple_of(64),
            ours.k,
            ours.bytes,
        ))
    }

    fn new(request: &Request) -> Result<Self, Error> {
        let Plan { bits, k, bytes, .. } = Self::plan(request)?;
        let filter = peer_new(DESIGN, OWN_HASH, k.unwrap_or(0) as usize, bits as usize);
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

    fn insert_chunk(&mut self, keys: &[u64], call: Call) -> usize {
        // SAFETY: the filter is live, and the pointer and count describe one slice.
        unsafe {
            peer_insert(
                self.filter.as_ptr(),
                keys.as_ptr(),
                keys.len(),
                call == Call::Batch,
            )
        }
    }

    fn contains_chunk(&self, keys: &[u64], call: Call, answers: &mut [bool]) {
        let (answers, bulk) = (answers[..keys.len()].as_mut_ptr(), call == Call::Batch);
        // SAFETY: the filter is live, and there is room for one answer a key.
        unsafe {
            peer_contains(
                self.filter.as_ptr(),
                keys.as_ptr(),
                keys.len(),
                bulk,
                answers,
            )
        };
    }

    fn clear(&mut self) -> bool {
        // SAFETY: the filter is live.
        unsafe { peer_clear(self.filter.as_ptr()) };
        true
    }
}

impl<const DESIGN: c_int, const OWN_HASH: bool> Drop for Cpp<DESIGN, OWN_HASH> {
    fn drop(&mut self) {
        // SAFETY: the filter is live, and is not used again.
        unsafe { peer_free(self.filter.as_ptr()) };
    }
}
