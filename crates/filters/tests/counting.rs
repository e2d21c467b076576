//! Counters that overflow or underflow.

use bloomlab::prelude::*;

fn tiny<F: Build<Hash = Xxh3>>(bits: u64) -> F {
    F::with_config(&Config::new(4, Size::Bits(bits)).k(7)).unwrap()
}

fn overflow_loses_no_key(mut filter: impl Insert + Remove) {
    filter.insert_batch(&[1, 2, 3, 4]);
    filter.insert_batch(&["hot"; 20]);
    assert_eq!(filter.remove_batch(&["hot"; 20]), 20);
    assert!(filter.contains("hot"), "its counters are frozen");
    assert!((1..=4).all(|key| filter.contains(key)));
}

#[test]
fn frozen_counters_stay_put() {
    overflow_loses_no_key(tiny::<CountingBloom>(64));
    overflow_loses_no_key(tiny::<CountingBlockedBloom>(512));
}

#[test]
fn counters_return_to_zero_and_never_wrap() {
    fn check(mut filter: impl Insert + Remove) {
        for key in 0..200 {
            filter.insert(key);
            assert!(filter.remove(key));
            assert!(!filter.remove(key));
            assert_eq!(filter.usage().fill_ratio, 0.0);
        }
        filter.insert_batch(&["a", "b"]);
        let before = filter.usage().fill_ratio;
        filter.remove_batch(&Vec::from_iter(0..10_000));
        assert!(filter.usage().fill_ratio <= before);
    }
    check(tiny::<CountingBloom>(8 * 4));
    check(tiny::<CountingBlockedBloom>(512));

    let mut filter = tiny::<CountingBloom>(8 * 4);
    filter.insert_batch(&["a", "b"]);
    let before = filter.table().to_vec();
    filter.remove_batch(&Vec::from_iter(0..10_000));
    for (after, before) in filter.table().iter().zip(before) {
        assert!(after & 15 <= before & 15 && after >> 4 <= before >> 4);
    }
}

#[test]
fn every_insert_is_stored_even_if_it_looks_like_a_repeat() {
    fn check(mut filter: impl TryInsert + Remove) {
        assert_eq!(filter.try_insert("twice"), Ok(Inserted::DefinitelyNew));
        assert_eq!(filter.try_insert("twice"), Ok(Inserted::MaybeSeen));
        assert!(filter.remove("twice") && filter.contains("twice"));
        assert!(filter.remove("twice") && !filter.contains("twice"));
    }
    check(CountingBloom::new(100, 0.01).unwrap());
    check(CountingBlockedBloom::new(100, 0.01).unwrap());
    check(Cuckoo::new(100, 0.01).unwrap());
}
