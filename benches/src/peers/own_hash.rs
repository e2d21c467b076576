//! The Rust peers that hash keys themselves.

use std::f64::consts::LN_2;

use bloomlab::{Encoded, Error, Key, Plan};
use bloomlab_runner::registry::{Call, Factory, Keys, Request, Subject, Variant};
use bloomlab_runner::with_keys;
use fastbloom_rs::{Deletable, Membership};

use super::{plan_of_bytes, rate_of};

pub fn variants() -> [Variant; 2] {
    let mut counting = Variant::new(
        "fastbloom-rs",
        "The fastbloom-rs crate's counting filter",
        OwnHash::<Counting>::FACTORY,
    );
    counting.capabilities.own_hash = Some("xxh3");
    counting.capabilities.remove = true;
    let mut growable = Variant::new(
        "growable",
        "The growable-bloom-filter crate, started at 1,000 keys",
        OwnHash::<Growable>::FACTORY,
    );
    growable.capabilities.own_hash = Some("xxh3");
    growable.capabilities.grow = true;
    [counting, growable]
}

/// A peer that takes no hash but its own, which for both of these is xxh3.
trait HashesItself: Send + Sync + Sized + 'static {
    fn planned_bytes(keys: u64, rate: f64) -> u64;
    fn new(keys: u64, rate: f64) -> Self;
    fn bytes(&self) -> u64;
    fn insert(&mut self, key: Encoded<'_>);
    fn contains(&self, key: Encoded<'_>) -> bool;

    fn remove(&mut self, _key: Encoded<'_>) {}

    fn clear(&mut self) -> bool {
        false
    }
}

struct OwnHash<P>(P);

struct OwnHashFactory<P>(std::marker::PhantomData<P>);

impl<P> OwnHash<P> {
    const FACTORY: OwnHashFactory<P> = OwnHashFactory(std::marker::PhantomData);
}

impl<P: HashesItself> Factory for OwnHashFactory<P> {
    fn plan(&self, request: &Request) -> Result<Plan, Error> {
        Ok(plan_of_bytes(P::planned_bytes(
            request.capacity,
            rate_of(request)?,
        )))
    }

    fn build(&self, request: &Request) -> Result<Box<dyn Subject>, Error> {
        Ok(Box::new(OwnHash(P::new(
            request.capacity,
            rate_of(request)?,
        ))))
    }
}

impl<P: HashesItself> Subject for OwnHash<P> {
    fn insert(&mut self, keys: Keys<'_>, _: Call) -> usize {
        with_keys!(keys, keys => keys.iter().for_each(|key| key.encode(|key| self.0.insert(key))));
        keys.len()
    }

    fn contains(&self, keys: Keys<'_>, _: Call, answers: &mut [bool]) {
        with_keys!(keys, keys => for (answer, key) in answers.iter_mut().zip(keys) {
            *answer = key.encode(|key| self.0.contains(key));
        });
    }

    fn remove(&mut self, keys: Keys<'_>, _: Call) -> usize {
        with_keys!(keys, keys => keys.iter().for_each(|key| key.encode(|key| self.0.remove(key))));
        keys.len()
    }

    fn bytes(&self) -> u64 {
        self.0.bytes()
    }

    fn clear(&mut self) -> bool {
        self.0.clear()
    }
}

#[inline(always)]
fn with_bytes<R>(key: Encoded<'_>, with: impl FnOnce(&[u8]) -> R) -> R {
    match key {
        Encoded::Int(word) | Encoded::Digest(word) => with(&word.to_le_bytes()),
        Encoded::Bytes(bytes) => with(bytes),
    }
}

struct Counting(fastbloom_rs::CountingBloomFilter);

impl HashesItself for Counting {
    fn planned_bytes(keys: u64, rate: f64) -> u64 {
        ((keys as f64 * -rate.ln() / (LN_2 * LN_2)).ceil() as u64).next_multiple_of(64) / 2
    }

    fn new(keys: u64, rate: f64) -> Self {
        Self(fastbloom_rs::FilterBuilder::new(keys, rate).build_counting_bloom_filter())
    }

    fn bytes(&self) -> u64 {
        self.0.get_u8_array().len() as u64
    }

    #[inline(always)]
    fn insert(&mut self, key: Encoded<'_>) {
        with_bytes(key, |bytes| self.0.add(bytes));
    }

    #[inline(always)]
    fn contains(&self, key: Encoded<'_>) -> bool {
        with_bytes(key, |bytes| self.0.contains(bytes))
    }

    #[inline(always)]
    fn remove(&mut self, key: Encoded<'_>) {
        with_bytes(key, |bytes| self.0.remove(bytes));
    }

    fn clear(&mut self) -> bool {
        self.0.clear();
        true
    }
}

struct Growable {
    filter: growable_bloom_filter::GrowableBloom,
    rate: f64,
}

impl Growable {
    const INITIAL: u64 = 1000;
}

impl HashesItself for Growable {
    /// The crate does not tell its size, so this repeats its rule for sizing layers.
    fn planned_bytes(keys: u64, rate: f64) -> u64 {
        const TIGHTENING: f64 = 0.851_562_5;
        let layers = (0..).take_while(|layer| Self::INITIAL * ((1 << layer) - 1) < keys);
        let bytes = |layer: i32| {
            let slices = -(rate * TIGHTENING.powi(layer)).log2().floor();
            (slices * ((Self::INITIAL << layer) as f64 / LN_2).ceil() / 8.0).ceil() as u64
        };
        layers.map(bytes).sum()
    }

    fn new(_: u64, rate: f64) -> Self {
        let filter = growable_bloom_filter::GrowableBloom::new(rate, Self::INITIAL as usize);
        Self { filter, rate }
    }

    fn bytes(&self) -> u64 {
        Self::planned_bytes(self.filter.capacity() as u64, self.rate)
    }

    #[inline(always)]
    fn insert(&mut self, key: Encoded<'_>) {
        match key {
            Encoded::Int(word) | Encoded::Digest(word) => self.filter.insert(word),
            Encoded::Bytes(bytes) => self.filter.insert(bytes),
        };
    }

    #[inline(always)]
    fn contains(&self, key: Encoded<'_>) -> bool {
        match key {
            Encoded::Int(word) | Encoded::Digest(word) => self.filter.contains(word),
            Encoded::Bytes(bytes) => self.filter.contains(bytes),
        }
    }
}
