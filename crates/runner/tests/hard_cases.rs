//! Faults that have hit other filter libraries, tried on every variant and hash.

use bloomlab::hash::HashFunction;
use bloomlab::{Prehashed, Size};
use bloomlab_keys::KeyShape;
use bloomlab_runner::registry::{Call, Keys, Registry, Request, Subject, Variant};
use rayon::prelude::*;

/// Runs `check` on each of this project's own layouts. Other systems' formats keep their authors'
/// indexing, and are tested against their files.
fn each_variant(check: impl Fn(&Variant) + Sync) {
    let registry = Registry::builtin();
    let own = registry
        .variants()
        .par_iter()
        .filter(|variant| variant.capabilities.own_hash.is_none());
    own.for_each(&check);
}

fn each_variant_and_hash(check: impl Fn(&Variant, Request) + Sync) {
    each_variant(|variant| {
        for &hash in Registry::builtin().hashes() {
            check(
                variant,
                Request {
                    hash,
                    ..Request::new(1, Size::Rate(0.01))
                },
            );
        }
    });
}

#[track_caller]
fn filled(variant: &Variant, request: &Request, keys: Keys) -> Box<dyn Subject> {
    let mut filter = variant.build(request).unwrap();
    assert_eq!(filter.insert(keys, Call::Batch), keys.len(), "{variant:?}");
    filter.finish().unwrap();
    assert_eq!(
        present(&*filter, keys),
        keys.len(),
        "{variant:?} lost a key"
    );
    filter
}

fn present(filter: &dyn Subject, keys: Keys) -> usize {
    let mut answers = vec![false; keys.len()];
    filter.contains(keys, Call::Batch, &mut answers);
    answers.iter().filter(|found| **found).count()
}

fn is_on_target(false_positives: usize, probes: usize, rate: f64) -> bool {
    let expected = rate * probes as f64;
    false_positives as f64 <= expected + 4.0 * expected.sqrt()
}

#[test]
fn tiny_filters_are_on_target() {
    each_variant_and_hash(|variant, request| {
        for capacity in [3, 20, 50] {
            let false_positives = (0..400).map(|seed| {
                let request = Request {
                    capacity,
                    seed,
                    size: Size::Rate(0.001),
                    ..request.clone()
                };
                let keys = Vec::from_iter((seed << 20..).take(capacity as usize + 500));
                let (members, absent) = keys.split_at(capacity as usize);
                present(
                    &*filled(variant, &request, Keys::Ints(members)),
                    Keys::Ints(absent),
                )
            });
            let false_positives = false_positives.sum();
            assert!(
                is_on_target(false_positives, 200_000, 0.001),
                "{variant:?} {request:?} {capacity}: {false_positives}"
            );
        }
    });
}

#[test]
fn structured_keys_are_on_target_with_every_hash() {
    for shape in KeyShape::ALL {
        let (members, absent) = (
            shape.generate(1, 0..30_000),
            shape.generate(1, 30_000..50_000),
        );
        let (members, absent) = (members.batch(), absent.batch());
        each_variant_and_hash(|variant, request| {
            let request = Request {
                capacity: 30_000,
                ..request
            };
            let false_positives =
                present(&*filled(variant, &request, members.keys()), absent.keys());
            let hash = request.hash.name();
            assert!(
                is_on_target(false_positives, 20_000, 0.01),
                "{variant:?} {hash} {shape:?}: {false_positives}"
            );
        });
    }
}

#[test]
fn blocks_are_sized_by_their_own_formula() {
    let keys = Vec::from_iter(0..1_100_000);
    let (members, absent) = keys.split_at(100_000);
    each_variant(|variant| {
        let filter = filled(
            variant,
            &Request::new(100_000, Size::Rate(0.001)),
            Keys::Ints(members),
        );
        assert!(
            is_on_target(present(&*filter, Keys::Ints(absent)), absent.len(), 0.001),
            "{variant:?}"
        );
    });
}

#[test]
fn a_rate_below_the_hashs_floor_is_refused() {
    each_variant(|variant| {
        let planned = variant.plan(&Request::new(1_000_000_000, Size::Rate(1e-11)));
        assert_eq!(planned.is_ok(), variant.capabilities.exact, "{variant:?}");
    });
}

#[test]
fn twenty_times_the_capacity_loses_no_key() {
    let keys = Vec::from_iter(0..20_000);
    each_variant(|variant| {
        let can = variant.capabilities;
        if can.refuses || can.expire {
            return;
        }
        let filter = filled(
            variant,
            &Request::new(1_000, Size::Rate(0.01)),
            Keys::Ints(&keys),
        );
        let (model, usage) = (filter.model_rate().unwrap(), filter.usage().unwrap());
        let expected = if can.grow || can.built_once {
            0.0..=0.01
        } else {
            0.99..=1.0
        };
        assert!(
            expected.contains(&model) && expected.contains(&usage.current_fpr),
            "{variant:?}"
        );
        assert!(usage.estimated_keys.is_finite());
        assert_eq!(
            usage.over_capacity,
            !can.grow && !can.built_once,
            "{variant:?}"
        );
    });
}

#[test]
fn a_repeated_key_takes_no_memory_and_spares_the_others() {
    let others = Vec::from_iter(0..900);
    each_variant(|variant| {
        if variant.capabilities.expire {
            return;
        }
        let request = Request::new(1_000, Size::Rate(0.01));
        let once = filled(variant, &request, Keys::Ints(&Vec::from_iter(0..901)));
        let mut filter = variant.build(&request).unwrap();
        filter.insert(Keys::Ints(&others[..450]), Call::Batch);
        let accepted = filter.insert(Keys::Ints(&[900; 10_000]), Call::Batch);
        assert!(accepted == 10_000 || variant.capabilities.refuses && accepted > 0);
        assert_eq!(filter.insert(Keys::Ints(&others[450..]), Call::Batch), 450);
        filter.finish().unwrap();
        assert_eq!(
            (present(&*filter, Keys::Ints(&others)), filter.bytes()),
            (900, once.bytes()),
            "{variant:?}"
        );
    });
}

#[test]
fn hashes_of_zero_and_all_ones_are_keys_like_any_other() {
    let hashes = [0, 1, 1 << 32, 1 << 63, u64::MAX].map(Prehashed);
    each_variant(|variant| {
        let request = Request::new(100, Size::Rate(0.01));
        assert_eq!(
            present(
                &*filled(variant, &request, Keys::Hashes(&[])),
                Keys::Hashes(&hashes)
            ),
            0
        );
        // Long enough for the batch kernels too.
        let batch = [
            &hashes[..],
            &Vec::from_iter(
                (2..60u64).map(|key| Prehashed(key.wrapping_mul(0x9e37_79b9_7f4a_7c15))),
            ),
        ]
        .concat();
        filled(variant, &request, Keys::Hashes(&batch));
    });
}

#[test]
fn bad_parameters_are_errors() {
    let rates = [0.0, 1.0, 2.0, -0.1, f64::NAN, f64::INFINITY].map(Size::Rate);
    let budgets = [0.0, -1.0, f64::NAN, f64::INFINITY, 1e300].map(Size::BitsPerKey);
    let sizes = rates
        .into_iter()
        .chain(budgets)
        .chain([0, u64::MAX].map(Size::Bits));
    let mut requests = Vec::from_iter(sizes.map(|size| Request::new(100, size)));
    requests.push(Request::new(u64::MAX, Size::Rate(0.01)));
    requests.extend([0, 65, u32::MAX].map(|k| Request {
        k: Some(k),
        ..Request::new(100, Size::Rate(0.01))
    }));
    for variant in Registry::builtin().variants() {
        for request in &requests {
            assert!(
                variant.plan(request).is_err() && variant.build(request).is_err(),
                "{variant:?} {request:?}"
            );
        }
    }
}

#[test]
fn valid_extremes_plan_promptly_and_keep_their_keys() {
    let sizes = [
        Size::Rate(1.0 - 1e-15),
        Size::Rate(1e-300),
        Size::BitsPerKey(1e-9),
        Size::Bits(1),
        Size::Bits(1 << 43),
    ];
    for variant in Registry::builtin().variants() {
        for (capacity, size) in [0, 1, 2, 1 << 40]
            .into_iter()
            .flat_map(|keys| sizes.map(|size| (keys, size)))
        {
            let request = Request::new(capacity, size);
            let Ok(plan) = variant.plan(&request) else {
                continue;
            };
            assert!(
                plan.bits >= 1 && plan.k != Some(0),
                "{variant:?} {request:?}"
            );
            assert!(
                (0.0..=1.0).contains(&plan.rate(capacity).unwrap()),
                "{variant:?} {request:?}"
            );
            if plan.peak_build_bytes < 1 << 20 {
                filled(variant, &request, Keys::Ints(&[7]));
            }
        }
        assert!(
            variant.plan(&Request::new(0, Size::Rate(0.999))).is_ok(),
            "{variant:?}"
        );
    }
}
