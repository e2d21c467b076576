//! The formats of Parquet, Guava and Spark, against files that those systems wrote.

use std::fmt::Debug;

use bloomlab::Error;
use bloomlab::foreign::{Foreign, GuavaBloom, ParquetBloom, Sizing, SparkV1Bloom, SparkV2Bloom};
use bloomlab::prelude::*;
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

const PARQUET: &[u8] = include_bytes!("foreign/parquet-pyarrow-utf8.stored");
const GUAVA: &[u8] = include_bytes!("foreign/guava-utf8.bin");
const SPARK_V1: &[u8] = include_bytes!("foreign/spark-v1-utf8.bin");
const SPARK_V2: &[u8] = include_bytes!("foreign/spark-v2-utf8.bin");

trait Subject:
    Foreign + Filter + Insert + Merge + Debug + Build<Hash: Default, Options = Sizing>
{
    fn make(capacity: u64, rate: f64, seed: u64, sizing: Sizing) -> Self {
        let config = Config::new(capacity, Size::Rate(rate)).seed(seed);
        Self::with_options(&config.hash(Default::default()), &sizing).unwrap()
    }

    fn exported(&self) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        self.export(&mut bytes).map(|()| bytes)
    }

    fn maybe_count<K: bloomlab::Key>(&self, keys: &[K]) -> usize {
        let mut answers = vec![false; keys.len()];
        self.contains_batch(keys, &mut answers);
        answers.iter().filter(|maybe| **maybe).count()
    }
}

impl Subject for ParquetBloom {}
impl Subject for GuavaBloom {}
impl Subject for SparkV1Bloom {}
impl Subject for SparkV2Bloom {}

fn matches_golden_file<F: Subject>(golden: &[u8], maybe_count: usize) {
    let members = Vec::from_iter((0..2000).map(|n| format!("clé:{n}:日本")));
    let absent = Vec::from_iter((0..200_000).map(|n| format!("absent:{n}:日本")));
    let loaded = F::import(golden, None).unwrap();
    assert!(members.iter().all(|key| loaded.contains(key)));
    assert_eq!(loaded.maybe_count(&absent), maybe_count);
    assert!(loaded.info().count.abs_diff(2000) < 60);
    assert!(!loaded.usage().over_capacity);
    assert!(F::import(golden, Some(1800)).unwrap().usage().over_capacity);

    let mut rebuilt = F::make(2000, 0.001, 0, Sizing::Writer);
    rebuilt.insert_batch(&members[..1000]);
    members[1000..]
        .iter()
        .for_each(|key| _ = rebuilt.insert(key));
    assert!(rebuilt.exported().unwrap() == golden);
}

#[test]
fn golden_files_load_answer_and_are_rebuilt_identically() {
    matches_golden_file::<ParquetBloom>(PARQUET, 200);
    matches_golden_file::<GuavaBloom>(GUAVA, 169);
    matches_golden_file::<SparkV1Bloom>(SPARK_V1, 208);
    matches_golden_file::<SparkV2Bloom>(SPARK_V2, 236);
}

#[test]
fn a_seed_is_stored_or_refused() {
    let mut seeded = SparkV2Bloom::make(10, 0.01, u32::MAX.into(), Sizing::Ours);
    seeded.insert(-5);
    let loaded = SparkV2Bloom::import(&seeded.exported().unwrap(), None).unwrap();
    assert!(loaded.contains(-5));
    assert!(
        SparkV2Bloom::make(10, 0.01, 1 << 32, Sizing::Ours)
            .exported()
            .is_err()
    );
    assert!(
        SparkV1Bloom::make(10, 0.01, 1, Sizing::Ours)
            .exported()
            .is_err()
    );
    assert!(
        GuavaBloom::make(10, 0.01, 1, Sizing::Ours)
            .exported()
            .is_err()
    );
    assert!(
        ParquetBloom::make(10, 0.01, 1, Sizing::Ours)
            .exported()
            .is_err()
    );
}

#[test]
fn parquets_own_rule_can_miss_the_rate_and_ours_does_not() {
    let rate = |sizing| {
        let config = Config::new(108_000, Size::Rate(0.01)).hash(Default::default());
        ParquetBloom::plan(&config, &sizing)
            .unwrap()
            .rate(108_000)
            .unwrap()
    };
    assert!((0.014..0.015).contains(&rate(Sizing::Writer)));
    assert!((0.0099..=0.01).contains(&rate(Sizing::Ours)));
}

/// Each figure is what that writer gave, at sizes where other rules differ.
#[test]
fn writer_sizing_follows_arrow_rs_60_guava_33_and_spark_4() {
    fn bits_and_k<F: Subject>(keys: u64, rate: f64) -> (u64, Option<u32>) {
        let info = F::make(keys, rate, 0, Sizing::Writer).info();
        (info.bits, info.k)
    }
    assert_eq!(bits_and_k::<ParquetBloom>(27, 0.01), (256, Some(8)));
    assert_eq!(bits_and_k::<ParquetBloom>(28, 0.01), (512, Some(8)));
    assert_eq!(bits_and_k::<GuavaBloom>(1, 0.01), (64, Some(7)));
    assert_eq!(bits_and_k::<SparkV1Bloom>(1, 0.01), (64, Some(6)));
    assert_eq!(bits_and_k::<SparkV2Bloom>(1, 0.01), (64, Some(6)));
}

#[test]
fn spark_v1_cannot_use_more_than_two_to_the_31_bits() {
    let config = |keys| Config::new(keys, Size::Rate(0.01)).hash(Default::default());
    let billion = 1_000_000_000;
    let as_spark_would = SparkV1Bloom::plan(&config(billion), &Sizing::Writer).unwrap();
    assert!((0.75..0.77).contains(&as_spark_would.rate(billion).unwrap()));
    assert!(SparkV1Bloom::plan(&config(billion), &Sizing::Ours).is_err());
    assert!(SparkV2Bloom::plan(&config(billion), &Sizing::Ours).is_ok());
}

/// The measured and the predicted count of false positives, pooled over many small filters.
fn pooled<F: Subject>(keys: u64, rate: f64, sizing: Sizing) -> (f64, f64) {
    let (mut measured, mut predicted) = (0.0, 0.0);
    let mut fresh = 0u64..;
    let mut filter = F::make(keys, rate, 0, sizing);
    for _ in 0..1000 {
        filter.clear();
        filter.insert_batch(&Vec::from_iter(fresh.by_ref().take(keys as usize)));
        measured += filter.maybe_count(&Vec::from_iter(fresh.by_ref().take(1000))) as f64;
        predicted += 1000.0 * filter.predicted_fpr();
    }
    (measured, predicted)
}

fn reports_its_floor<F: Subject>() {
    for keys in [3, 20, 50] {
        // At these sizes double hashing gives up to several times the rate that was asked for.
        let (measured, predicted) = pooled::<F>(keys, 0.001, Sizing::Writer);
        assert!(
            (0.75..1.3).contains(&(measured / predicted)),
            "{keys}: {measured} {predicted}"
        );
        let (measured, _) = pooled::<F>(keys, 0.001, Sizing::Ours);
        assert!(
            measured <= 1000.0 + 4.0 * 1000f64.sqrt(),
            "{keys}: {measured}"
        );
    }
}

#[test]
fn tiny_filters_report_the_floor_of_double_hashing_and_are_sized_above_it() {
    reports_its_floor::<GuavaBloom>();
    reports_its_floor::<SparkV1Bloom>();
    reports_its_floor::<SparkV2Bloom>();
}

/// These formats have no checksum, so damage may load. It must never panic or change the size.
fn survives_damage<F: Subject>(golden: &[u8]) {
    for length in 0..golden.len() {
        assert!(F::import(&golden[..length], None).is_err(), "{length}");
    }
    assert!(F::import(&[golden, &[0]].concat(), None).is_err());

    let mut random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    for _ in 0..3000 {
        let mut damaged = golden.to_vec();
        for _ in 0..random.random_range(1..4) {
            let byte = [0, 0x7f, 0x80, 0xff, random.random()][random.random_range(0..5)];
            damaged[random.random_range(0..20)] = byte;
        }
        if let Ok(mut filter) = F::import(&damaged, None) {
            assert!(filter.bytes() < golden.len() as u64 + 128);
            assert!((0.0..=1.0).contains(&filter.usage().current_fpr));
            assert!((0.0..=1.0).contains(&filter.predicted_fpr()));
            filter.insert("key");
            assert_eq!(filter.maybe_count(&["key"]), 1);
        }
    }
}

#[test]
fn damaged_files_never_panic() {
    survives_damage::<ParquetBloom>(PARQUET);
    survives_damage::<GuavaBloom>(GUAVA);
    survives_damage::<SparkV1Bloom>(SPARK_V1);
    survives_damage::<SparkV2Bloom>(SPARK_V2);
}

#[test]
fn each_format_refuses_the_others() {
    let readers = |bytes| {
        [
            ParquetBloom::import(bytes, None).is_ok(),
            GuavaBloom::import(bytes, None).is_ok(),
            SparkV1Bloom::import(bytes, None).is_ok(),
            SparkV2Bloom::import(bytes, None).is_ok(),
        ]
    };
    for (index, golden) in [PARQUET, GUAVA, SPARK_V1, SPARK_V2].into_iter().enumerate() {
        assert_eq!(readers(golden), [0, 1, 2, 3].map(|reader| reader == index));
    }
}

#[test]
fn empty_and_full_tables_have_sane_figures() {
    for (byte, rate) in [(0, 0.0), (0xff, 1.0)] {
        for k in [1, 7, 255] {
            let bytes = [&[1, k, 0, 0, 0, 1][..], &[byte; 8]].concat();
            let filter = GuavaBloom::import(&bytes, None).unwrap();
            assert_eq!(
                (filter.usage().current_fpr, filter.predicted_fpr()),
                (rate, rate)
            );
        }
    }
}
