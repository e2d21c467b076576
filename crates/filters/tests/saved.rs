//! Saved files: the committed ones open, and damaged ones are errors.

use std::path::{Path, PathBuf};
use std::time::Duration;

use bloomlab::prelude::*;
use bloomlab::{Error, Header, KeyType, Spelling};
use proptest::prelude::*;
use proptest::test_runner::{Config as Cases, RngSeed, TestRunner};

fn members() -> Vec<String> {
    (0..200).map(|key| format!("member:{key}")).collect()
}

fn config() -> Config {
    Config::new(200, Size::Rate(0.01)).seed(7)
}

fn filled<F: Build + TryInsert>(config: Config<F::Hash>, options: F::Options) -> F {
    let mut filter = F::with_options(&config, &options).unwrap();
    filter.try_insert_batch(&members()).unwrap();
    filter
}

fn built<F: BuildOnce<Hash = Xxh3>>() -> F {
    let mut builder = F::builder(&config()).unwrap();
    builder.insert_batch(&members()).unwrap();
    builder.build().unwrap()
}

/// Gives `bytes` a valid checksum, so that damage reaches the checks behind it.
fn reseal(bytes: &mut [u8]) {
    let (body, checksum) = bytes.split_last_chunk_mut::<4>().unwrap();
    *checksum = crc32fast::hash(body).to_le_bytes();
}

/// `tests/fixtures/NAME.bloom`, which holds `members` and must open in every release. A name with no
/// folder is in `v1`.
fn fixture(name: &str) -> PathBuf {
    let version = if name.contains('/') { "" } else { "v1" };
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    folder.join(version).join(format!("{name}.bloom"))
}

/// Setting WRITE_NEW_FIXTURES writes the fixture from `fresh` if it is missing.
fn check_file<F: Filter + Save<Hash: Default>>(name: &str, fresh: F, change: impl Fn(F)) {
    let (path, bytes) = (fixture(name), fresh.to_bytes().unwrap());
    if !path.exists() && std::env::var_os("WRITE_NEW_FIXTURES").is_some() {
        std::fs::write(&path, &bytes).unwrap();
    }
    assert!(
        std::fs::read(path).unwrap() == bytes,
        "the same keys no longer give {name}"
    );
    check_opens(name, change);
}

fn check_opens<F: Filter + Save<Hash: Default>>(name: &str, change: impl Fn(F)) {
    let bytes = std::fs::read(fixture(name)).unwrap();
    let load = |bytes: &[u8]| F::from_bytes_with(bytes, Default::default());
    let (loaded, keys) = (load(&bytes).unwrap(), members());
    assert!(keys.iter().all(|key| loaded.contains(key)));
    assert_eq!(
        (loaded.info().seed, loaded.info().key_type),
        (7, KeyType::Text)
    );
    assert_eq!(Header::read(&bytes).unwrap().variant, loaded.info().variant);
    assert!(AnyFilter::view(&bytes).unwrap().info() == loaded.info());

    for at in 0..bytes.len() {
        let mut flipped = bytes.clone();
        flipped[at] ^= 1 << (at % 8);
        assert!(
            load(&bytes[..at]).is_err() && load(&flipped).is_err(),
            "byte {at}"
        );
    }
    assert!(load(&[&bytes[..], &[0]].concat()).is_err());

    // Whatever a header says under a valid checksum, the outcome is an error or a usable filter.
    let extreme = prop_oneof![
        0..70u64,
        any::<u64>(),
        (0..64u32).prop_map(|bit| 1 << bit),
        Just(u64::MAX)
    ];
    let edits = prop::collection::vec((1..(bytes.len() / 8 - 1).min(200), extreme), 1..3);
    let cases = Cases {
        cases: 1_500,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Cases::default()
    };
    let outcome = TestRunner::new(cases).run(&edits, |edits| {
        let mut edited = bytes.clone();
        for (word, value) in edits {
            edited.as_chunks_mut().0[word] = value.to_le_bytes();
        }
        reseal(&mut edited);
        if let Ok(filter) = load(&edited) {
            prop_assert!(filter.bytes() <= 4 * edited.len() as u64);
            filter.contains_batch(&keys, &mut [false; 200]);
            prop_assert!((0.0..=1.0).contains(&filter.predicted_fpr()));
            prop_assert!((0.0..=1.0).contains(&filter.usage().current_fpr));
            change(filter);
        }
        Ok(())
    });
    outcome.unwrap();
}

fn check_dynamic<F>(name: &str, config: Config<<F as Build>::Hash>, options: F::Options)
where
    F: Filter + Build + TryInsert + Save<Hash: Default>,
{
    check_file(name, filled::<F>(config, options), |mut filter| {
        if filter.try_insert("one more").is_ok() {
            assert!(filter.contains("one more"));
        }
    });
}

#[test]
fn bloom_files_open_and_damaged_ones_do_not() {
    for (name, index) in [
        ("classic", IndexScheme::Stepped),
        ("classic-double", IndexScheme::Double),
        ("classic-independent", IndexScheme::Independent),
    ] {
        check_dynamic::<ClassicBloom>(name, config(), ClassicOptions { index });
    }
    check_dynamic::<BlockedBloom>("blocked", config(), Default::default());
    check_dynamic::<BlockedBloom>("blocked-k20", config().k(20), Default::default());
    check_dynamic::<BlockedBloom>("blocked-64", config(), BlockedOptions { block_bits: 64 });
    check_dynamic::<SplitBlockBloom>("split-block", config(), Default::default());
}

#[test]
fn files_of_the_other_variants_open_and_damaged_ones_do_not() {
    check_dynamic::<CountingBloom>("counting", config(), ());
    check_dynamic::<CountingBlockedBloom>("counting-blocked", config(), ());
    check_dynamic::<Cuckoo>("cuckoo", config(), Default::default());
    check_dynamic::<ExactSet>("exact", config(), Default::default());
    let options = ScalableOptions {
        initial: Some(20),
        ..Default::default()
    };
    check_dynamic::<ScalableBloom>("scalable", config(), options);
    check_dynamic::<RotatingBloom>("rotating", config(), Default::default());
    check_file("fuse", built::<BinaryFuse>(), drop);
    check_file("ribbon", built::<Ribbon>(), drop);
}

#[test]
fn files_of_version_2_open_and_damaged_ones_do_not() {
    check_dynamic::<BlockedBloom>(
        "v2/blocked-trimmed",
        config().spelling(Spelling::Trimmed),
        Default::default(),
    );
    for (name, peak_per_slice) in [
        ("v2/rotating-stamps", None),
        ("v2/rotating-planes", Some(200)),
    ] {
        let window = Some(Duration::from_hours(1));
        let options = RotatingOptions {
            window,
            peak_per_slice,
            ..Default::default()
        };
        let mut timed: RotatingBloom = filled(config(), options);
        timed.advance_to(Duration::from_hours(500_000));
        check_file(name, timed, go_on_for_a_day);
    }
}

fn go_on_for_a_day(mut filter: RotatingBloom) {
    for hour in 500_000..500_024 {
        filter.insert_at(hour, Duration::from_hours(hour));
        assert!(filter.contains(hour));
    }
}

#[test]
fn a_time_window_of_version_1_keeps_and_drops_its_keys_as_it_did() {
    check_opens("rotating-timed", go_on_for_a_day);
    let saved = std::fs::read(fixture("rotating-timed")).unwrap();
    let old = RotatingBloom::from_bytes(&saved).unwrap();
    let mut filter = RotatingBloom::from_bytes(&old.to_bytes().unwrap()).unwrap();
    assert_eq!(filter.table(), old.table());

    // Its keys came in the first of an hour's eight slices.
    let gone = Duration::from_hours(500_001) + Duration::from_secs(450);
    filter.advance_to(gone - Duration::from_nanos(1));
    assert!(members().iter().all(|key| filter.contains(key)));
    filter.advance_to(gone);
    assert!(!members().iter().any(|key| filter.contains(key)));
}

#[test]
fn files_of_every_portable_hash_open() {
    check_dynamic::<BlockedBloom<_>>("blocked-wyhash", config().hash(WyHash), Default::default());
    check_dynamic::<BlockedBloom<_>>(
        "blocked-murmur3",
        config().hash(Murmur3),
        Default::default(),
    );
    check_dynamic::<BlockedBloom<_>>(
        "blocked-siphash",
        config().hash(SipHash),
        Default::default(),
    );
}

#[test]
fn unstable_hashes_are_not_saved() {
    let ahash = BlockedBloom::with_config(&config().hash(AHash)).unwrap();
    std::assert_matches!(ahash.to_bytes(), Err(Error::NotPortable("ahash")));

    let mut by_hash = BlockedBloom::with_config(&config()).unwrap();
    by_hash.insert(ByHash((1, 2)));
    let mut written = Vec::new();
    assert!(
        matches!(by_hash.write_to(&mut written), Err(Error::NotPortable(_))) && written.is_empty()
    );
}

#[test]
fn another_variant_hash_or_version_is_named() {
    let mut bytes = BlockedBloom::with_config(&config().hash(WyHash))
        .unwrap()
        .to_bytes()
        .unwrap();
    let message = |error: Error| error.to_string();
    assert_eq!(
        message(Cuckoo::from_bytes(&bytes).unwrap_err()),
        "the saved filter's variant is blocked, not cuckoo"
    );
    assert_eq!(
        message(BlockedBloom::from_bytes(&bytes).unwrap_err()),
        "the saved filter's hash is wyhash, not xxh3"
    );
    bytes[8] = 3;
    assert!(message(BlockedBloom::from_bytes(&bytes).unwrap_err()).contains("format version 3"));
}

#[test]
fn a_view_borrows_its_table_and_a_clone_owns_one() {
    let bytes = filled::<BlockedBloom>(config(), Default::default())
        .to_bytes()
        .unwrap();
    let view = BlockedBloom::view(&bytes).unwrap();
    assert!(bytes.as_ptr_range().contains(&view.table().as_ptr()));
    let mut owned = (*view).clone();
    drop(view);
    drop(bytes);
    owned.insert("later");
    assert!(owned.contains("later") && owned.contains("member:0"));
}

#[test]
#[cfg(feature = "serde")]
fn serde_wraps_the_saved_bytes() {
    let filter: Cuckoo = filled(config(), Default::default());
    let json = serde_json::to_string(&filter).unwrap();
    assert_eq!(
        serde_json::from_str::<Vec<u8>>(&json).unwrap(),
        filter.to_bytes().unwrap()
    );
    assert!(
        serde_json::from_str::<Cuckoo>(&json)
            .unwrap()
            .contains("member:0")
    );
}

#[test]
fn a_file_of_line_wide_split_blocks_opens() {
    let options = SplitBlockOptions::default().block_bits(512);
    check_dynamic::<SplitBlockBloom>("v2/split-block-512", config(), options);
}
