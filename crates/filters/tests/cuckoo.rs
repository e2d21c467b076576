//! Faults that cuckoo filters are known for.

use bloomlab::prelude::*;
use bloomlab::{Error, Full};

fn eight_bit(keys: u64, size: Size) -> Cuckoo {
    let options = CuckooOptions {
        fingerprint_bits: Some(8),
        ..Default::default()
    };
    Cuckoo::with_options(&Config::new(keys, size), &options).unwrap()
}

#[test]
fn every_capacity_is_accepted() {
    let bits = |keys| {
        Cuckoo::plan(&Config::new(keys, Size::Rate(0.1)), &Default::default())
            .unwrap()
            .bits
    };
    let fullest_of_their_size = (300..40_000)
        .step_by(997)
        .map(|from| (from..).find(|&keys| bits(keys + 1) > bits(keys)).unwrap());
    for keys in (1..=300).chain(fullest_of_their_size) {
        let members = Vec::from_iter(0..keys);
        for seed in 0..if keys <= 300 { 60 } else { 4 } {
            let mut filter =
                Cuckoo::with_config(&Config::new(keys, Size::Rate(0.1)).seed(seed)).unwrap();
            assert_eq!(
                filter.try_insert_batch(&members),
                Ok(()),
                "{keys} keys, seed {seed}"
            );
            assert!(members.iter().all(|key| filter.contains(key)));
        }
    }
}

#[test]
fn a_refused_batch_reports_what_went_in_and_counts_no_more() {
    let mut filter = Cuckoo::new(1_000, 0.01).unwrap();
    let keys = Vec::from_iter(0..2_000u64);
    let Full { accepted } = filter.try_insert_batch(&keys).unwrap_err();
    assert!(accepted >= 1_000);
    assert_eq!(filter.try_insert(keys[accepted]), Err(Full { accepted: 0 }));
    assert_eq!(filter.info().count, accepted as u64);
    assert!(keys[..accepted].iter().all(|key| filter.contains(key)));
}

#[test]
fn the_rate_does_not_depend_on_the_bucket_count() {
    for buckets in [1u64 << 10, 1 << 18] {
        let keys = buckets * 4 * 9 / 10;
        let mut filter = eight_bit(keys, Size::Bits(buckets * 32));
        filter.try_insert_batch(&Vec::from_iter(0..keys)).unwrap();
        let found = (keys..keys + 200_000)
            .filter(|key| filter.contains(key))
            .count();
        assert!(
            (5_250..5_900).contains(&found),
            "{found} of 200,000 at {buckets} buckets"
        );
    }
}

#[test]
fn an_unsupported_width_or_rate_is_an_error() {
    for width in [0, 6, 31, 64] {
        let options = CuckooOptions {
            fingerprint_bits: Some(width),
            ..Default::default()
        };
        let made = Cuckoo::with_options(&Config::new(100, Size::Rate(0.1)), &options);
        std::assert_matches!(
            made,
            Err(Error::Parameter {
                name: "fingerprint_bits",
                ..
            })
        );
    }
    std::assert_matches!(Cuckoo::new(100_000, 1e-10), Err(Error::Unreachable(_)));
}

#[test]
fn a_key_fits_eight_times_and_each_remove_takes_one_copy() {
    let mut filter = eight_bit(1_000, Size::Rate(0.03));
    filter.try_insert_batch(&Vec::from_iter(0..500u64)).unwrap();
    let copies = (0..10_000)
        .filter(|_| filter.try_insert("again").is_ok())
        .count();
    assert_eq!(copies, 8);
    assert_eq!((0..20).filter(|_| filter.remove("again")).count(), 8);
    assert!((0..500).all(|key| filter.contains(key)));
}

#[test]
fn an_empty_filter_finds_nothing() {
    let filter = eight_bit(100, Size::Rate(0.03));
    assert!(!filter.contains(Prehashed(0)));
    assert!((0..100_000).all(|key| !filter.contains(key)));
}
