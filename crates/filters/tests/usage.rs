//! Estimates, merging, threads and key encodings.

use bloomlab::prelude::*;
use bloomlab::{Error, KeyType};

fn filled<F: Build<Hash = Xxh3> + Insert>(config: Config, keys: std::ops::Range<u64>) -> F {
    let mut filter = F::with_config(&config).unwrap();
    filter.insert_batch(&Vec::from_iter(keys));
    filter
}

/// Every key goes in twice, so that the count of inserts cannot stand in for the estimate.
fn estimate_has_its_stated_error<F: Build<Hash = Xxh3> + Insert + Filter>() {
    let squared_errors = (0..200).map(|seed| {
        let mut filter: F = filled(Config::new(5_000, Size::Rate(0.01)).seed(seed), 0..5_000);
        filter.insert_batch(&Vec::from_iter(0..5_000u64));
        let usage = filter.usage();
        assert!(!usage.over_capacity);
        filter.insert_batch(&Vec::from_iter(5_000..5_250u64));
        assert!(filter.usage().over_capacity);
        ((usage.estimated_keys - 5_000.0) / usage.standard_error).powi(2)
    });
    let variance = squared_errors.sum::<f64>() / 200.0;
    assert!((0.7..1.35).contains(&variance), "{variance}");
}

#[test]
fn the_estimated_count_has_its_stated_error() {
    estimate_has_its_stated_error::<ClassicBloom>();
    estimate_has_its_stated_error::<BlockedBloom>();
    estimate_has_its_stated_error::<SplitBlockBloom>();
    estimate_has_its_stated_error::<CountingBloom>();
    estimate_has_its_stated_error::<CountingBlockedBloom>();
}

#[test]
fn the_textbook_filter_is_just_over_half_full() {
    let filter: ClassicBloom = filled(Config::new(1_000_000, Size::Bits(9_585_059)), 0..1_000_000);
    let usage = filter.usage();
    assert!(
        (usage.fill_ratio - 0.5182).abs() < 5e-4 && (usage.current_fpr - 0.010039).abs() < 7e-5
    );
}

#[test]
fn a_scalable_filter_is_on_target_whenever_a_layer_is_full() {
    let mut filter = ScalableBloom::new(100, 0.01).unwrap();
    let (absent, mut answers) = (
        Vec::from_iter(1u64 << 40..(1 << 40) + 100_000),
        vec![false; 100_000],
    );
    for key in 0..100_000 {
        filter.insert(key);
        let info = filter.info();
        if info.count == info.capacity {
            filter.contains_batch(&absent, &mut answers);
            assert!(answers.iter().filter(|found| **found).count() <= 1_000 + 4 * 32);
        }
    }
    assert_eq!(filter.layers(), 10);
    assert!((0..100_000).all(|key| filter.contains(key)));
    assert!((filter.usage().estimated_keys - 100_000.0).abs() < 300.0);
}

#[test]
fn an_intersection_keeps_the_common_keys() {
    fn check<F: Build<Hash = Xxh3> + Insert + Merge>() {
        let config = Config::new(2_000, Size::Rate(0.001));
        let mut filter: F = filled(config, 0..2_000);
        filter
            .intersect_with(&filled(config, 1_000..3_000))
            .unwrap();
        assert!((1_000..2_000).all(|key| filter.contains(key)));
        assert!(
            (0..1_000)
                .chain(2_000..3_000)
                .filter(|key| filter.contains(key))
                .count()
                < 10
        );
    }
    check::<ClassicBloom>();
    check::<BlockedBloom>();
    check::<SplitBlockBloom>();
    check::<CountingBloom>();
    check::<CountingBlockedBloom>();
    check::<ExactSet>();
}

#[test]
fn filters_that_differ_do_not_merge_and_stay_unchanged() {
    use bloomlab::hash::AnyHash;
    let config = Config::new(100, Size::Bits(1024))
        .k(5)
        .hash(AnyHash::default());
    let make = |config, block_bits| {
        BlockedBloom::with_options(&config, &BlockedOptions { block_bits }).unwrap()
    };
    let mut ours = make(config, 512);
    ours.insert("alice");
    let before = ours.to_bytes().unwrap();
    let mut larger = config;
    larger.size = Size::Bits(2048);
    for (theirs, difference) in [
        (make(larger, 512), "size in bits"),
        (make(config.k(6), 512), "k"),
        (make(config, 256), "layout parameters"),
        (make(config.hash(AnyHash::of::<WyHash>()), 512), "hash"),
        (make(config.seed(1), 512), "seed"),
        (make(config.key_type(KeyType::Integer), 512), "key type"),
    ] {
        for outcome in [ours.union_with(&theirs), ours.intersect_with(&theirs)] {
            std::assert_matches!(outcome, Err(Error::Incompatible { what, .. }) if what == difference);
        }
        assert_eq!(ours.to_bytes().unwrap(), before);
    }
}

#[test]
#[cfg(feature = "rayon")]
fn a_parallel_build_gives_the_serial_bytes() {
    let config = Config::new(500_000, Size::Rate(0.01));
    let shared = BlockedBloom::with_config(&config)
        .unwrap()
        .into_concurrent();
    shared.par_insert(&Vec::from_iter(0..500_000u64));
    let serial: BlockedBloom = filled(config, 0..500_000);
    assert!(shared.into_inner().to_bytes().unwrap() == serial.to_bytes().unwrap());
}

#[test]
fn widths_and_string_types_do_not_change_a_key() {
    fn check(mut filter: impl Insert + Filter) {
        filter.insert(5i32);
        filter.insert(-1i8);
        filter.insert(String::from("clé"));
        assert!(
            filter.contains(5i8)
                && filter.contains(5u64)
                && filter.contains(5u128)
                && filter.contains(-1i64)
        );
        assert!(
            filter.contains("clé") && filter.contains("clé".as_bytes()) && !filter.contains(255u8)
        );
        let mut answers = [false; 3];
        filter.contains_batch(&[5i16, -1, 6], &mut answers);
        assert_eq!(answers, [true, true, false]);
        assert_eq!(filter.info().key_type, KeyType::Mixed);
    }
    for hash in bloomlab::hash::AnyHash::BUILTIN {
        let config = Config::new(100, Size::Rate(1e-6)).hash(hash);
        check(BlockedBloom::with_config(&config).unwrap());
        check(ExactSet::with_config(&config).unwrap());
    }
}

#[test]
fn every_field_of_a_hashed_tuple_counts() {
    for hash in bloomlab::hash::AnyHash::BUILTIN {
        let mut filter =
            BlockedBloom::with_config(&Config::new(1_000, Size::Rate(1e-6)).hash(hash)).unwrap();
        assert!(
            (0..1_000).all(|first| filter.insert(ByHash((first, 7))) == Inserted::DefinitelyNew)
        );
    }
}

#[test]
fn wyhash_is_the_crates_one_shot_function() {
    for length in 1..100 {
        let bytes = Vec::from_iter(0..length);
        assert_eq!(
            WyHash.hash(&bytes, 9),
            wyhash::wyhash(&bytes, 9),
            "{length}"
        );
    }
}

#[test]
fn the_exact_sets_plan_counts_its_keys() {
    let config = Config::new(10_000, Size::Rate(0.01));
    let options = ExactOptions {
        mean_key_bytes: Some(20.0),
    };
    let mut strings = ExactSet::with_config(&config).unwrap();
    (0..10_000).for_each(|key| _ = strings.insert(format!("{key:020}")));
    let integers: ExactSet = filled(config, 0..10_000);
    for (set, options) in [(strings, options), (integers, ExactOptions::default())] {
        assert!(
            set.bytes()
                .abs_diff(ExactSet::plan(&config, &options).unwrap().bytes)
                <= 8
        );
    }
}
