//! Iterators, masks, selections and string columns give what the slice calls do.

use bloomlab::Strings;
use bloomlab::any::Registry;
use bloomlab::prelude::*;

const LENGTHS: [u64; 9] = [0, 1, 63, 64, 65, 1_024, 1_025, 2_049, 5_000];

#[test]
fn every_form_of_lookup_agrees_with_one_key_calls() {
    let mut filter = BlockedBloom::new(2_000, 0.05).unwrap();
    filter.extend((0..5_000u64).step_by(3));
    for length in LENGTHS {
        let keys = Vec::from_iter(0..length);
        let (present, absent): (Vec<u64>, Vec<u64>) =
            keys.iter().partition(|key| filter.contains(key));
        assert!(
            filter
                .answers(0..length)
                .eq(keys.iter().map(|&key| (key, filter.contains(key))))
        );
        assert_eq!(Vec::from_iter(filter.maybe_present(0..length)), present);
        assert_eq!(Vec::from_iter(filter.absent(&keys).copied()), absent);

        let mut indices = Vec::new();
        filter.select(&keys, &mut indices);
        assert!(
            indices
                .iter()
                .map(|&index| index as u64)
                .eq(present.iter().copied())
        );
        let mut mask = vec![u64::MAX; keys.len().div_ceil(64)];
        filter.contains_mask(&keys[..], &mut mask);
        let set = (0..64 * mask.len()).filter(|bit| mask[bit / 64] >> (bit % 64) & 1 == 1);
        assert!(set.eq(indices));
    }
}

#[test]
fn a_string_column_is_read_from_its_offsets() {
    let words = Vec::from_iter(
        (0..5_000).map(|key| "x".repeat(key % 3) + &key.to_string().repeat(key % 4)),
    );
    let ends = words.iter().scan(2, |end, word| {
        *end += word.len() as i32;
        Some(*end)
    });
    let (bytes, offsets) = (
        format!("..{}", words.concat()),
        Vec::from_iter([2].into_iter().chain(ends)),
    );
    let column = Strings::new(bytes.as_bytes(), &offsets).unwrap();
    let set = ExactSet::from_iter(&words[1_000..4_000]);
    let mut rows = Vec::new();
    set.select(&column, &mut rows);
    assert_eq!(
        rows,
        Vec::from_iter((0..5_000).filter(|&row| set.contains(&words[row])))
    );

    for offsets in [[0, 9, 4], [0, 2, 99], [-1, 0, 2]] {
        assert!(Strings::new(b"some bytes", &offsets).is_err());
    }
}

#[test]
fn an_iterator_fills_a_filter_as_a_slice_does() {
    let keys = Vec::from_iter(0..5_000u64);
    let [mut streamed, mut sliced] = [(); 2].map(|()| Cuckoo::new(3_000, 0.01).unwrap());
    let refusal = streamed.try_extend(0..5_000u64).unwrap_err();
    assert_eq!(sliced.try_insert_batch(&keys), Err(refusal));
    assert!(refusal.accepted >= 3_000 && streamed.table() == sliced.table());

    let mut builder = Ribbon::builder(&Config::new(10, Size::Rate(0.01))).unwrap();
    builder.try_extend(0..5_000u64).unwrap();
    assert_eq!(builder.build().unwrap().absent(&keys).count(), 0);
}

#[test]
fn a_batch_tells_which_keys_are_new_as_one_key_calls_do() {
    fn check<F: Build<Hash = Xxh3> + TryInsert + Save>(capacity: u64, options: F::Options) {
        let keys = Vec::from_iter((0..9_000u64).map(|key| key / 2 % 3_000));
        let new = || F::with_options(&Config::new(capacity, Size::Rate(0.001)), &options).unwrap();
        let (mut batched, mut single, mut is_new) = (new(), new(), vec![false; keys.len()]);
        batched.try_insert_telling(&keys, &mut is_new).unwrap();
        let told = keys
            .iter()
            .map(|key| single.try_insert(key) == Ok(Inserted::DefinitelyNew));
        assert!(told.eq(is_new.iter().copied()));
        assert!((2_980..=3_000).contains(&is_new.iter().filter(|&&new| new).count()));
        assert!(batched.to_bytes().unwrap() == single.to_bytes().unwrap());
    }
    for capacity in [20_000, 1_000_000] {
        check::<BlockedBloom>(capacity, Default::default());
        check::<SplitBlockBloom>(capacity, SplitBlockOptions::default().block_bits(512));
        check::<ClassicBloom>(capacity, Default::default());
        check::<ClassicBloom>(
            capacity,
            ClassicOptions {
                index: IndexScheme::Double,
            },
        );
        check::<Cuckoo>(capacity, Default::default());
        check::<ExactSet>(capacity, Default::default());
    }
    check::<ScalableBloom>(100, Default::default());
}

/// The conformance suite's tables fit in the cache, where nothing is prefetched.
#[test]
fn batches_on_a_large_table_agree_with_one_key_calls() {
    for variant in Registry::builtin().variants() {
        let mut filter =
            AnyFilter::new(variant.name, &Config::new(700_000, Size::Rate(0.004))).unwrap();
        filter.try_extend(0..700_000u64).unwrap();
        filter.finish().unwrap();
        for length in LENGTHS {
            let answers = filter.answers(700_000 - length / 2..700_000 + length.div_ceil(2));
            let is_right =
                |(key, found)| found == filter.contains(key) && (found || key >= 700_000);
            assert!({ answers }.all(is_right), "{variant:?}");
        }
    }
}
