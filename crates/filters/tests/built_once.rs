//! Binary fuse and Ribbon filters at awkward sizes.

use bloomlab::prelude::*;

const RATE: f64 = 1.0 / 128.0;

fn build<F: BuildOnce<Hash = Xxh3>>(keys: &[u64], seed: u64) -> F {
    let mut builder =
        F::builder(&Config::new(keys.len() as u64, Size::Rate(RATE)).seed(seed)).unwrap();
    builder.insert_batch(keys).unwrap();
    builder.build().unwrap()
}

fn false_positives(filter: &impl Filter, probes: u64) -> usize {
    let mut answers = vec![false; probes as usize];
    filter.contains_batch(&Vec::from_iter(1 << 40..(1 << 40) + probes), &mut answers);
    answers.iter().filter(|found| **found).count()
}

fn empty_tiny_and_repeated<F: BuildOnce<Hash = Xxh3> + Filter>() {
    assert_eq!(false_positives(&build::<F>(&[], 0), 10_000), 0);
    for count in 0..=300 {
        let keys = Vec::from_iter(0..count);
        let (once, twice) = (build::<F>(&keys, 0), build::<F>(&keys.repeat(2), 0));
        assert!(
            keys.iter()
                .all(|key| once.contains(key) && twice.contains(key))
        );
        assert_eq!((twice.info().count, twice.bytes()), (count, once.bytes()));
    }
    for copies in [255, 256, 257, 10_000] {
        let keys = [Vec::from_iter(0..1_000), vec![1_000; copies]].concat();
        let filter = build::<F>(&keys, 0);
        assert!(keys.iter().all(|key| filter.contains(key)));
    }
}

#[test]
fn empty_tiny_and_repeated_inputs_build() {
    empty_tiny_and_repeated::<BinaryFuse>();
    empty_tiny_and_repeated::<Ribbon>();
}

fn fullest_of_each_size<F: BuildOnce<Hash = Xxh3> + Filter>(up_to: u64) {
    let bits = |keys| F::plan(&Config::new(keys, Size::Rate(RATE))).unwrap().bits;
    for count in (1..up_to).filter(|&count| bits(count + 1) != bits(count)) {
        let keys = Vec::from_iter(0..count);
        for seed in 0..5 {
            let filter = build::<F>(&keys, seed);
            assert!(keys.iter().all(|key| filter.contains(key)));
            assert!(
                filter.info().bits as f64 <= 1.15 * bits(count) as f64 + 512.0,
                "{count}"
            );
        }
    }
}

#[test]
fn the_fullest_table_of_each_size_builds() {
    fullest_of_each_size::<BinaryFuse>(40_000);
    fullest_of_each_size::<Ribbon>(4_000);
}

#[test]
fn every_seed_is_near_the_rate() {
    for count in [10, 100, 1_000, 10_000, 100_000] {
        let keys = Vec::from_iter(0..count);
        for seed in 0..20 {
            // 400 are expected, with a standard error of 20.
            let ribbon = false_positives(&build::<Ribbon>(&keys, seed), 51_200);
            let fuse = false_positives(&build::<BinaryFuse>(&keys, seed), 51_200);
            assert!(
                (315..485).contains(&ribbon) && (315..485).contains(&fuse),
                "{count}: {ribbon} {fuse}"
            );
        }
    }
}

#[test]
fn a_builder_takes_more_keys_than_it_expected() {
    let mut builder = Ribbon::builder(&Config::new(1, Size::Rate(RATE))).unwrap();
    (0..5_000).for_each(|key| builder.insert(key).unwrap());
    let filter = builder.build().unwrap();
    assert!((0..5_000).all(|key| filter.contains(key)) && filter.predicted_fpr() < 1.001 * RATE);
}

#[test]
fn the_hash_zero_is_no_likelier_to_be_found_than_another() {
    let (mut fuse, mut ribbon) = (0, 0);
    for set in 0..400u64 {
        let keys = Vec::from_iter(set << 32..(set << 32) + 1 + set * 5);
        fuse += u32::from(
            BinaryFuse::from_keys(&keys, 0.001)
                .unwrap()
                .contains(Prehashed(0)),
        );
        ribbon += u32::from(
            Ribbon::from_keys(&keys, 0.001)
                .unwrap()
                .contains(Prehashed(0)),
        );
    }
    assert!(fuse <= 3 && ribbon <= 3, "{fuse} and {ribbon} of 400");
    assert!(
        BinaryFuse::from_keys(&[Prehashed(0)], 0.001)
            .unwrap()
            .contains(Prehashed(0))
    );
    assert!(
        Ribbon::from_keys(&[Prehashed(0)], 0.001)
            .unwrap()
            .contains(Prehashed(0))
    );
}
