//! What every variant must do, whatever its hash. Call [`check`] from a test of your own variant.

use anyhow::{Context, Result, ensure};
use bloomlab::hash::HashFunction;
use bloomlab::{SimdLevel, Size};
use statrs::statistics::Statistics;

use crate::registry::{AnyHash, Call, Keys, Registry, Request, Subject, Variant};

const CAPACITY: u64 = 10_000;
const RATE: f64 = 0.01;
/// Batch lengths that end before, on and after the edges of vectors and chunks.
const BATCH_LENGTHS: [usize; 14] = [0, 1, 2, 7, 8, 9, 15, 17, 63, 64, 65, 511, 513, 1100];

/// Checks every variant of `registry` with every hash.
pub fn check_registry(registry: &Registry) -> Result<()> {
    use rayon::prelude::*;
    registry.variants().par_iter().try_for_each(|variant| {
        let hashes = match variant.capabilities.own_hash {
            Some(_) => &registry.hashes()[..1],
            None => registry.hashes(),
        };
        hashes.iter().try_for_each(|&hash| check(variant, hash))
    })
}

/// Checks one variant with one hash, at 10,000 keys and 1%.
pub fn check(variant: &Variant, hash: AnyHash) -> Result<()> {
    let request = Request {
        hash,
        ..Request::new(CAPACITY, Size::Rate(RATE))
    };
    check_request(variant, &request)
}

/// Checks one variant at the size, k and options of `request`.
pub fn check_request(variant: &Variant, request: &Request) -> Result<()> {
    let case = Case::new(variant, request);
    let can = variant.capabilities;
    let saves = case.saves();
    let checks = [
        (
            true,
            "every call and SIMD level agrees",
            Case::paths_agree as fn(&_) -> _,
        ),
        (true, "strings are found", Case::strings_are_found),
        (true, "the rate agrees with the formula", Case::rate_agrees),
        (
            can.refuses,
            "a refusal changes nothing",
            Case::refusal_changes_nothing,
        ),
        (
            can.remove,
            "removal spares other keys",
            Case::removal_spares_others,
        ),
        (
            can.merge && saves,
            "merge equals union",
            Case::merge_equals_union,
        ),
        (
            can.concurrent,
            "threads lose no key",
            Case::threads_lose_no_key,
        ),
        (saves, "load equals save", Case::load_equals_save),
    ];
    for (_, rule, check) in checks.into_iter().filter(|(applies, ..)| *applies) {
        let (variant, hash, options) = (variant.name, request.hash.name(), &request.options);
        check(&case).with_context(|| {
            format!("{variant} {options} with {hash} breaks the rule that {rule}")
        })?;
    }
    Ok(())
}

struct Case<'a> {
    variant: &'a Variant,
    request: &'a Request,
    /// The members, then as many absent keys.
    keys: Vec<u64>,
}

fn answers(subject: &dyn Subject, keys: Keys<'_>, call: Call) -> Vec<bool> {
    let mut answers = vec![false; keys.len()];
    subject.contains(keys, call, &mut answers);
    answers
}

fn finds_all(subject: &dyn Subject, keys: Keys<'_>) -> Result<()> {
    let lost = answers(subject, keys, Call::Batch)
        .iter()
        .filter(|found| !**found)
        .count();
    ensure!(lost == 0, "{lost} keys that went in are reported absent");
    Ok(())
}

fn saved(subject: &dyn Subject) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    subject.save(&mut bytes).context("it cannot be saved")?;
    Ok(bytes)
}

/// `0..len`, cut into batches of awkward lengths.
fn awkward_batches(len: usize) -> impl Iterator<Item = std::ops::Range<usize>> {
    let mut start = 0;
    BATCH_LENGTHS.into_iter().cycle().map_while(move |length| {
        let batch = start..len.min(start + length);
        start = batch.end;
        (batch.start < len).then_some(batch)
    })
}

impl<'a> Case<'a> {
    fn new(variant: &'a Variant, request: &'a Request) -> Self {
        let keys = (0..2 * request.capacity).collect();
        Self {
            variant,
            request,
            keys,
        }
    }

    fn saves(&self) -> bool {
        let can = self.variant.capabilities;
        can.save && (can.own_hash.is_some() || self.request.hash.is_portable())
    }

    /// All that can be seen of a filter's contents: its file, or else its answers.
    fn contents(&self, subject: &dyn Subject) -> Result<Vec<u8>> {
        if self.saves() {
            return saved(subject);
        }
        let found = answers(subject, Keys::Ints(&self.keys), Call::Batch);
        Ok(found.into_iter().map(u8::from).collect())
    }

    fn members(&self) -> &[u64] {
        &self.keys[..self.keys.len() / 2]
    }

    fn filled(&self, request: &Request, keys: Keys<'_>, call: Call) -> Result<Box<dyn Subject>> {
        let mut subject = self.variant.build(request)?;
        for batch in awkward_batches(keys.len()) {
            let accepted = subject.insert(keys.slice(batch.clone()), call);
            ensure!(accepted == batch.len(), "it is full before its capacity");
        }
        subject.finish()?;
        Ok(subject)
    }

    fn full(&self) -> Result<Box<dyn Subject>> {
        self.filled(self.request, Keys::Ints(self.members()), Call::Batch)
    }

    fn paths_agree(&self) -> Result<()> {
        let (members, all) = (Keys::Ints(self.members()), Keys::Ints(&self.keys));
        let at = |simd| Request {
            simd,
            ..self.request.clone()
        };
        let reference = self.filled(&at(SimdLevel::SCALAR), members, Call::Single)?;
        finds_all(&*reference, members)?;
        let expected = answers(&*reference, all, Call::Single);
        for simd in SimdLevel::available() {
            for call in [Call::Batch, Call::Single] {
                let subject = self.filled(&at(simd), members, call)?;
                ensure!(
                    self.contents(&*subject)? == self.contents(&*reference)?,
                    "{simd} {call:?} inserts give another filter"
                );
                let mut found = vec![true; all.len()];
                for batch in awkward_batches(all.len()) {
                    subject.contains(all.slice(batch.clone()), call, &mut found[batch]);
                }
                ensure!(
                    found == expected,
                    "{simd} {call:?} lookups give other answers"
                );
            }
        }
        Ok(())
    }

    fn strings_are_found(&self) -> Result<()> {
        let strings: Vec<_> = self
            .members()
            .iter()
            .map(|key| format!("{key:0>width$}", width = *key as usize % 300))
            .collect();
        let strings: Vec<_> = strings.iter().map(String::as_bytes).collect();
        let subject = self.filled(self.request, Keys::Bytes(&strings), Call::Single)?;
        finds_all(&*subject, Keys::Bytes(&strings))
    }

    /// Pools filters of different keys, so that the tolerance covers how they vary as well as
    /// the sampling error, and is tight on both sides.
    fn rate_agrees(&self) -> Result<()> {
        const FILTERS: u64 = 12;
        const PROBES: u64 = 30_000;
        let capacity = self.request.capacity;
        let planned = self.variant.plan(self.request)?.rate(capacity);
        let (mut rates, mut predictions) = (Vec::new(), Vec::new());
        for filter in 0..FILTERS {
            let keys: Vec<u64> = (filter << 32..)
                .take((capacity + PROBES) as usize)
                .collect();
            let (members, absent) = keys.split_at(capacity as usize);
            let subject = self.filled(self.request, Keys::Ints(members), Call::Batch)?;
            let found = answers(&*subject, Keys::Ints(absent), Call::Batch);
            rates.push(found.iter().filter(|found| **found).count() as f64 / PROBES as f64);
            predictions.extend(subject.model_rate().or(planned));
        }
        let (measured, model) = match self.request.size {
            _ if !predictions.is_empty() => ((&rates).mean(), predictions.mean()),
            // With no formula, any rate up to the target will do.
            Size::Rate(target) => ((&rates).mean().max(target), target),
            _ => return Ok(()),
        };
        let sampling = (model * (1.0 - model) / PROBES as f64).sqrt();
        let error = (&rates).std_dev().max(sampling) / (FILTERS as f64).sqrt();
        ensure!(
            (measured - model).abs() <= 5.0 * error,
            "it measures {measured:.3e} ± {error:.1e}, against {model:.3e}"
        );
        Ok(())
    }

    fn refusal_changes_nothing(&self) -> Result<()> {
        let mut subject = self.full()?;
        let mut accepted = self.members().to_vec();
        let mut refusals = 0;
        for key in (1 << 40..).take(100 * self.keys.len()) {
            // Saving before every insert would be slow, and refusals cluster after the first.
            let before = (refusals > 0).then(|| self.contents(&*subject));
            if subject.insert(Keys::Ints(&[key]), Call::Single) == 1 {
                accepted.push(key);
                continue;
            }
            if let Some(before) = before {
                ensure!(before? == self.contents(&*subject)?, "a refusal changed it");
            }
            refusals += 1;
            if refusals > 100 {
                return finds_all(&*subject, Keys::Ints(&accepted));
            }
        }
        anyhow::bail!("it never refuses")
    }

    fn removal_spares_others(&self) -> Result<()> {
        let (even, odd): (Vec<u64>, Vec<u64>) =
            self.members().iter().partition(|key| *key % 2 == 0);
        let mut outcomes = Vec::new();
        for simd in SimdLevel::available() {
            for call in [Call::Batch, Call::Single] {
                let request = Request {
                    simd,
                    ..self.request.clone()
                };
                let mut subject = self.filled(&request, Keys::Ints(self.members()), call)?;
                ensure!(
                    subject.remove(Keys::Ints(&even), call) == even.len(),
                    "a key to remove is absent"
                );
                finds_all(&*subject, Keys::Ints(&odd))?;
                let left = answers(&*subject, Keys::Ints(&even), call);
                ensure!(left.contains(&false), "removed keys are all still present");
                outcomes.push((left, self.contents(&*subject)?));
            }
        }
        ensure!(
            outcomes.iter().all(|outcome| *outcome == outcomes[0]),
            "calls or SIMD levels differ"
        );
        Ok(())
    }

    fn merge_equals_union(&self) -> Result<()> {
        let (first, second) = self.members().split_at(self.members().len() / 3);
        let part = |request, keys| self.filled(request, Keys::Ints(keys), Call::Batch);
        let mut merged = part(self.request, first)?;
        let larger = Request {
            size: Size::Bits(64 * self.request.capacity),
            ..self.request.clone()
        };
        if !self.variant.capabilities.exact {
            let (before, other) = (saved(&*merged)?, saved(&*part(&larger, second)?)?);
            ensure!(
                merged.merge_saved(&other).is_err(),
                "it merges a filter of another size"
            );
            ensure!(saved(&*merged)? == before, "a failed merge changed it");
        }
        merged.merge_saved(&saved(&*part(self.request, second)?)?)?;
        ensure!(
            saved(&*merged)? == saved(&*self.full()?)?,
            "its bytes are not those of the union"
        );
        Ok(())
    }

    fn threads_lose_no_key(&self) -> Result<()> {
        let shared = self.variant.build(self.request)?.share()?;
        std::thread::scope(|scope| {
            let parts = self.members().chunks(self.members().len().div_ceil(4));
            for (part, call) in parts.zip([Call::Batch, Call::Single].into_iter().cycle()) {
                let shared = &shared;
                scope.spawn(move || shared.insert(Keys::Ints(part), call));
            }
        });
        let serial = self.full()?;
        let mut found = vec![false; self.keys.len()];
        shared.contains(Keys::Ints(&self.keys), Call::Batch, &mut found);
        ensure!(
            found == answers(&*serial, Keys::Ints(&self.keys), Call::Batch),
            "its answers differ"
        );
        ensure!(
            self.contents(&*shared.into_subject())? == self.contents(&*serial)?,
            "its bytes differ from one thread's"
        );
        Ok(())
    }

    fn load_equals_save(&self) -> Result<()> {
        let (original, all) = (self.full()?, Keys::Ints(&self.keys));
        let bytes = saved(&*original)?;
        let expected = answers(&*original, all, Call::Batch);
        let loaded = self.variant.load(&bytes, self.request.hash)?;
        ensure!(
            answers(&*loaded, all, Call::Batch) == expected,
            "the loaded filter answers otherwise"
        );
        ensure!(
            saved(&*loaded)? == bytes,
            "the loaded filter saves other bytes"
        );

        // One byte in, so that the view's table is not aligned.
        let shifted = [&[0][..], &bytes].concat();
        let mut found = vec![false; all.len()];
        self.variant
            .view(&shifted[1..], self.request.hash)?
            .subject()
            .contains(all, Call::Batch, &mut found);
        ensure!(found == expected, "the view answers otherwise");
        Ok(())
    }
}
