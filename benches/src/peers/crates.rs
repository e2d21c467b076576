//! The Rust peers that take a ready-made hash, each through its fastest interface.

use std::hash::Hasher;

use bloomlab::hash::AnyHash;
use bloomlab::{Build, Error, Plan, SplitBlockBloom};
use bloomlab_runner::registry::{Request, Variant};

use super::{cuckoo_slots, plan_of_bytes, rate_of, refused};
use bloomlab_runner::peer::{Peer, variant};

pub fn variants() -> Vec<Variant> {
    let mut cuckoo = variant::<Cuckoofilter>(
        "cuckoofilter",
        "The cuckoofilter crate, whose fingerprints are always 8 bits",
    );
    cuckoo.capabilities.remove = true;
    let mut quotient = variant::<Qfilter>("qfilter", "The qfilter crate's quotient filter");
    quotient.capabilities.remove = true;
    vec![
        variant::<Fastbloom>("fastbloom", "The fastbloom crate's classic filter"),
        variant::<FastbloomAtomic>(
            "fastbloom-atomic",
            "The fastbloom crate's filter that threads share",
        ),
        variant::<Sbbf>("sbbf", "The sbbf-rs-safe crate's split-block filter"),
        cuckoo,
        quotient,
    ]
}

macro_rules! fastbloom_peers {
    ($($name:ident: $filter:ty),*) => {$(
        struct $name($filter);

        impl Peer for $name {
            fn plan(request: &Request) -> Result<Plan, Error> {
                let bits = fastbloom::optimal_size(request.capacity as usize, rate_of(request)?);
                Ok(plan_of_bytes(bits.div_ceil(64) as u64 * 8))
            }

            fn new(request: &Request) -> Result<Self, Error> {
                Ok(Self(
                    <$filter>::with_false_pos(rate_of(request)?)
                        .expected_items(request.capacity as usize),
                ))
            }

            fn bytes(&self) -> u64 {
                self.0.num_bits() as u64 / 8
            }

            #[inline(always)]
            fn insert(&mut self, hash: u64) -> bool {
                self.0.insert_hash(hash);
                true
            }

            #[inline(always)]
            fn contains(&self, hash: u64) -> bool {
                self.0.contains_hash(hash)
            }

            fn clear(&mut self) -> bool {
                self.0.clear();
                true
            }
        }
    )*};
}
fastbloom_peers!(Fastbloom: fastbloom::BloomFilter, FastbloomAtomic: fastbloom::AtomicBloomFilter);

/// It has no sizing by rate, so it gets the bytes of ours.
struct Sbbf(sbbf_rs_safe::Filter);

impl Peer for Sbbf {
    fn plan(request: &Request) -> Result<Plan, Error> {
        Ok(plan_of_bytes(
            SplitBlockBloom::<AnyHash>::plan(&request.config(), &Default::default())?.bits / 8,
        ))
    }

    fn new(request: &Request) -> Result<Self, Error> {
        Ok(Self(sbbf_rs_safe::Filter::new(
            8,
            Self::plan(request)?.bytes as usize,
        )))
    }

    fn bytes(&self) -> u64 {
        self.0.as_bytes().len() as u64
    }

    #[inline(always)]
    fn insert(&mut self, hash: u64) -> bool {
        self.0.insert_hash(hash);
        true
    }

    #[inline(always)]
    fn contains(&self, hash: u64) -> bool {
        self.0.contains_hash(hash)
    }

    fn clear(&mut self) -> bool {
        self.0.reset();
        true
    }
}

/// Passes a ready-made hash through. cuckoofilter also hashes each fingerprint with it.
#[derive(Default)]
struct PassThrough(u64);

impl Hasher for PassThrough {
    #[inline(always)]
    fn write_u64(&mut self, hash: u64) {
        self.0 = hash;
    }

    #[inline(always)]
    fn write(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            let product = (self.0 ^ u64::from(byte)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            self.0 = product ^ product >> 32;
        }
    }

    /// The length before a fingerprint is always 1.
    #[inline(always)]
    fn write_usize(&mut self, _: usize) {}

    #[inline(always)]
    fn finish(&self) -> u64 {
        self.0
    }
}

struct Cuckoofilter(cuckoofilter::CuckooFilter<PassThrough>);

impl Peer for Cuckoofilter {
    /// The crate leaves no slack of its own, and loses a key when it is full.
    fn plan(request: &Request) -> Result<Plan, Error> {
        Ok(plan_of_bytes(cuckoo_slots(request)))
    }

    fn new(request: &Request) -> Result<Self, Error> {
        Ok(Self(cuckoofilter::CuckooFilter::with_capacity(
            Self::plan(request)?.bytes as usize,
        )))
    }

    fn bytes(&self) -> u64 {
        self.0.memory_usage() as u64
    }

    #[inline(always)]
    fn insert(&mut self, hash: u64) -> bool {
        self.0.add(&hash).is_ok()
    }

    #[inline(always)]
    fn contains(&self, hash: u64) -> bool {
        self.0.contains(&hash)
    }

    #[inline(always)]
    fn remove(&mut self, hash: u64) -> bool {
        self.0.delete(&hash)
    }
}

struct Qfilter(qfilter::Filter);

impl Peer for Qfilter {
    fn plan(request: &Request) -> Result<Plan, Error> {
        let specs = qfilter::filter_specs(request.capacity, rate_of(request)?).map_err(refused)?;
        Ok(plan_of_bytes(specs.memory_bytes_max as u64))
    }

    fn new(request: &Request) -> Result<Self, Error> {
        qfilter::Filter::new(request.capacity, rate_of(request)?)
            .map(Self)
            .map_err(refused)
    }

    fn bytes(&self) -> u64 {
        self.0.memory_usage() as u64
    }

    #[inline(always)]
    fn insert(&mut self, hash: u64) -> bool {
        self.0.insert_fingerprint(true, hash).is_ok()
    }

    #[inline(always)]
    fn contains(&self, hash: u64) -> bool {
        self.0.contains_fingerprint(hash)
    }

    #[inline(always)]
    fn remove(&mut self, hash: u64) -> bool {
        self.0.remove_fingerprint(hash)
    }

    fn clear(&mut self) -> bool {
        self.0.clear();
        true
    }
}
