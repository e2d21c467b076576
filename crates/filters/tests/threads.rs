//! Filters that threads share.

use std::sync::Barrier;
use std::thread;
use std::time::Duration;

use bloomlab::layout::Inserts;
use bloomlab::prelude::*;
use bloomlab::{Error, TableFilter};

const KEYS: u64 = 100_000;

fn config() -> Config {
    Config::new(KEYS, Size::Rate(0.01))
}

/// Has four threads insert the same keys in step, and checks that each key was new to at most one.
fn race(is_new: impl Fn(u64) -> bool + Sync) {
    let barrier = Barrier::new(4);
    let insert_all = || {
        Vec::from_iter((0..KEYS).map(|key| {
            if key % 500 == 0 {
                barrier.wait();
            }
            is_new(key)
        }))
    };
    let told = thread::scope(|scope| {
        [(); 4]
            .map(|()| scope.spawn(insert_all))
            .map(|it| it.join().unwrap())
    });
    let times_new = |key: usize| told.iter().filter(|thread| thread[key]).count();
    assert!((0..KEYS as usize).all(|key| times_new(key) <= 1));
    assert!((0..KEYS as usize).map(times_new).sum::<usize>() > 98_000);
}

#[test]
fn a_key_is_new_to_at_most_one_thread() {
    fn check(shared: impl SharedFilter) {
        race(|key| shared.insert(key) == Inserted::DefinitelyNew);
    }
    check(
        BlockedBloom::with_config(&config())
            .unwrap()
            .into_concurrent(),
    );
    check(
        SplitBlockBloom::with_config(&config())
            .unwrap()
            .into_concurrent(),
    );
    for index in [IndexScheme::Stepped, IndexScheme::Double] {
        check(
            ClassicBloom::with_options(&config(), &ClassicOptions { index })
                .unwrap()
                .into_concurrent(),
        );
    }
    let sharded = Sharded::<ScalableBloom>::with_config(&config()).unwrap();
    race(|key| sharded.try_insert(key) == Ok(Inserted::DefinitelyNew));
}

#[test]
fn a_snapshot_has_every_key_so_far_and_mixed_calls_lose_none() {
    // A small table, so that threads often meet on one line.
    let new =
        || BlockedBloom::with_config(&Config::new(KEYS, Size::BitsPerKey(12.0)).k(2)).unwrap();
    let (shared, keys) = (new().into_concurrent(), Vec::from_iter(0..KEYS));
    thread::scope(|scope| {
        for (part, batch) in keys.chunks(25_000).zip([1, 100, 5_000, 25_000]) {
            let shared = &shared;
            scope.spawn(move || {
                part.chunks(batch)
                    .for_each(|keys| shared.insert_batch(keys));
                let saved = shared.snapshot().unwrap().to_bytes().unwrap();
                assert_eq!(BlockedBloom::view(&saved).unwrap().absent(part).count(), 0);
            });
        }
    });
    let mut serial = new();
    serial.insert_batch(&keys);
    assert!(shared.into_inner().to_bytes().unwrap() == serial.to_bytes().unwrap());
}

fn filled_by_threads<L: Inserts<Digest = u64>>(options: L::Options) -> Sharded<TableFilter<L>> {
    let shared = Sharded::<TableFilter<L>>::with_options(&config(), &options).unwrap();
    let keys = Vec::from_iter(0..2 * KEYS);
    thread::scope(|scope| {
        for part in keys[..KEYS as usize].chunks(30_000) {
            scope.spawn(|| assert!(shared.try_insert_batch(part).is_empty()));
        }
    });
    let mut saved = Vec::new();
    shared.write_to(&mut saved).unwrap();
    assert!(Sharded::<TableFilter<L>>::from_bytes(&saved[..saved.len() / 2]).is_err());
    let loaded = Sharded::<TableFilter<L>>::from_bytes(&saved).unwrap();

    let mut answers = vec![false; keys.len()];
    loaded.contains_batch(&keys, &mut answers);
    assert!(
        keys.iter()
            .zip(&answers)
            .all(|(&key, &found)| found == shared.contains(key) && (found || key >= KEYS))
    );
    let rate = answers[KEYS as usize..]
        .iter()
        .filter(|&&found| found)
        .count() as f64
        / KEYS as f64;
    let usage = shared.usage();
    assert!(
        rate < 0.01 && (rate - usage.current_fpr).abs() < 0.0015 && !usage.over_capacity,
        "{rate} {usage:?}"
    );
    shared
}

#[test]
fn sharded_filters_keep_their_keys_their_rate_and_their_abilities() {
    let cuckoo = filled_by_threads::<bloomlab::layout::Cuckoo>(Default::default());
    assert!((0..KEYS).all(|key| cuckoo.remove(key)) && !cuckoo.contains(0));
    assert_eq!(cuckoo.try_insert_batch(&[7; 10]), [8, 9]);
    filled_by_threads::<bloomlab::layout::Counting>(());
    filled_by_threads::<bloomlab::layout::Scalable>(ScalableOptions::default().initial(Some(100)));

    let hour = Duration::from_hours(1);
    let window = filled_by_threads::<bloomlab::layout::Rotating>(
        RotatingOptions::default().window(Some(hour)),
    );
    window.advance_to(10 * hour);
    window.advance_to(11 * hour);
    assert!(window.contains(0));
    window.advance_to(12 * hour);
    assert!(!window.contains(0));
    let by_count = Sharded::<RotatingBloom>::with_config(&config());
    assert!(matches!(by_count, Err(Error::Unsupported(_))));
}
