//! Filters chosen at run time, and what must hold for every variant through them.

use std::assert_matches;
use std::panic::{AssertUnwindSafe, catch_unwind};

use bloomlab::any::{Call, Registry};
use bloomlab::hash::Digester;
use bloomlab::options::Options;
use bloomlab::prelude::*;
use bloomlab::{Error, Key, KeyType, Keys};

fn config(capacity: u64) -> Config {
    Config::new(capacity, Size::Rate(0.01))
}

/// Every variant, empty, and the classic one under its other index schemes.
fn every(config: &Config) -> Vec<AnyFilter> {
    let registry = Registry::builtin();
    let plain = registry
        .variants()
        .iter()
        .map(|it| AnyFilter::new(it.name, config));
    let scheme =
        |index| AnyFilter::with_options("classic", config, Options::default().with("index", index));
    plain
        .chain(["double", "independent"].map(scheme))
        .map(Result::unwrap)
        .collect()
}

fn filled<K: Key>(mut filter: AnyFilter, keys: &[K]) -> AnyFilter {
    filter.try_insert_batch(keys).unwrap();
    filter.finish().unwrap();
    filter
}

fn finds_all<K: Key>(filter: &AnyFilter, keys: &[K]) -> bool {
    let mut answers = vec![false; keys.len()];
    filter.contains_batch(keys, &mut answers);
    !answers.contains(&false) && keys.iter().all(|key| filter.contains(key))
}

#[test]
fn every_variant_is_made_by_name_saved_and_opened() {
    let keys = Vec::from_iter((0..3_000).map(|key| format!("user{key}")));
    for filter in every(&config(3_000)) {
        let bytes = filled(filter, &keys).to_bytes().unwrap();
        let loaded = AnyFilter::from_bytes(&bytes).unwrap();
        assert!(finds_all(&loaded, &keys) && finds_all(&AnyFilter::view(&bytes).unwrap(), &keys));
        assert_eq!(loaded.info().key_type, KeyType::Text, "{loaded:?}");
    }
}

#[test]
fn it_writes_the_bytes_of_the_typed_filter() {
    fn check<K: Key>(keys: &[K]) {
        let config = config(3_000).hash(SipHash).seed(9);
        let mut typed =
            BlockedBloom::with_options(&config, &BlockedOptions { block_bits: 128 }).unwrap();
        typed.insert_batch(keys);
        let options = Options::default().with("Block-Bits", 128);
        let any = filled(
            AnyFilter::with_options("blocked", &config, options).unwrap(),
            keys,
        );
        assert_eq!(any.subject().info().unwrap().count, keys.len() as u64);
        assert!(
            BlockedBloom::from_bytes_with(&any.to_bytes().unwrap(), SipHash)
                .unwrap()
                .table()
                == typed.table()
        );
    }
    check(&Vec::from_iter(-1_500..1_500i16));
    check(&Vec::from_iter(
        (0..3_000u128).map(|key| key << (key % 3 * 40)),
    ));
    check(&["one"]);
}

#[test]
fn a_mistake_or_a_missing_ability_is_an_error_that_names_it() {
    let error = |name, options| {
        AnyFilter::with_options(name, &config(10), options)
            .unwrap_err()
            .to_string()
    };
    let with = |name, value| Options::default().with(name, value);
    assert!(error("cukoo", Options::default()).contains("did you mean `cuckoo`"));
    assert!(error("blocked", with("blok_bits", "64")).contains("did you mean `block_bits`"));
    assert!(error("blocked", with("block_bits", "wide")).contains("a whole number"));
    assert!(error("classic", with("index", "triple")).contains("one of default, double"));

    let new = |name| AnyFilter::new(name, &config(10)).unwrap();
    assert_matches!(new("blocked").remove(1), Err(Error::Unsupported(_)));
    assert_matches!(
        new("cuckoo").union_with(&new("cuckoo")),
        Err(Error::Unsupported(_))
    );
    assert_matches!(
        new("blocked").union_with(&new("classic")),
        Err(Error::Incompatible {
            what: "variant",
            ..
        })
    );
    assert_matches!(filled(new("fuse"), &[1]).try_insert(2), Err(_));
    assert_matches!(
        filled(new("fuse"), &[ByHash(1)]).to_bytes(),
        Err(Error::NotPortable(_))
    );
    assert_matches!(filled(new("cuckoo"), &[1]).remove(1), Ok(true));
}

#[test]
fn a_ready_made_hash_finds_its_key_or_fails() {
    let keys = Vec::from_iter(0..1_000u64);
    let digester = Digester::new(&config(1_000));
    let hashes = Vec::from_iter(keys.iter().map(|key| Prehashed(digester.digest(key))));
    let mut failures = 0;
    let mut check = |lookup: &dyn Fn() -> bool| match catch_unwind(AssertUnwindSafe(lookup)) {
        Ok(found) => assert!(found),
        Err(cause) => {
            assert!(cause.downcast::<String>().unwrap().contains("Prehashed"));
            failures += 1;
        }
    };
    for (of_keys, of_hashes) in every(&config(1_000)).into_iter().zip(every(&config(1_000))) {
        // Parquet's filter takes the hashes of a `Digester` with its own hash function.
        if of_keys.info().variant == "parquet" {
            continue;
        }
        let (of_keys, of_hashes) = (filled(of_keys, &keys), filled(of_hashes, &hashes));
        assert!(finds_all(&of_hashes, &hashes));
        check(&|| finds_all(&of_keys, &hashes));
        check(&|| of_hashes.contains(keys[0]));
        if let Ok(shared) = of_keys.into_subject().share() {
            check(&|| {
                let mut answers = [false; 1_000];
                shared.contains(Keys::Hashes(&hashes), Call::Batch, &mut answers);
                !answers.contains(&false)
            });
        }
    }
    // Exact, Guava, two of Spark and two of classic; all but exact can be shared.
    assert_eq!(failures, 6 + 6 + 5);
}

#[test]
fn an_intersection_estimates_the_keys_in_common() {
    for common in [0, 2_000, 6_000u64] {
        for (ours, theirs) in every(&config(6_000)).into_iter().zip(every(&config(6_000))) {
            if !ours.capabilities().merge {
                continue;
            }
            let mut ours = filled(ours, &Vec::from_iter(0..6_000u64));
            let theirs = filled(theirs, &Vec::from_iter(6_000 - common..12_000 - common));
            ours.intersect_with(&theirs).unwrap();
            let usage = AnyFilter::from_bytes(&ours.to_bytes().unwrap())
                .unwrap()
                .usage();
            let miss = (usage.estimated_keys - common as f64).abs();
            assert!(
                miss <= 3.0 * usage.standard_error,
                "{usage:?} for {common} in {ours:?}"
            );
        }
    }
}
