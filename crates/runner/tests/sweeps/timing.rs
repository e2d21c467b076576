use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use bloomlab_runner::registry::Call;
use bloomlab_runner::timing::Spread;

use crate::support::{Lab, Wrapped, ints, numbers, texts};

const TIMED: &str = "measure = 'speed'
                     rounds = 1
                     [sweep]
                     variant = 'wrapped'
                     keys = 'sequential'
                     n = 50000";

#[test]
fn timed_lookups_are_many_distinct_shuffled_keys_with_hits_and_misses_apart() {
    let batches = Arc::new(Mutex::new(Vec::new()));
    let log = batches.clone();
    let recorder = Wrapped::tampering(move |keys, call, _| {
        if call == Call::Batch {
            log.lock().unwrap().push(ints(keys).to_vec());
        }
    });
    recorder.lab().rows(TIMED);

    let batches = batches.lock().unwrap();
    let share = |count: usize, batch: &[u64]| (10.0 * count as f64 / batch.len() as f64).round();
    let mut hit_tenths = HashSet::new();
    for batch in batches.iter() {
        let hits = batch.iter().filter(|&&key| key < 50_000).count();
        hit_tenths.insert(share(hits, batch) as u8);
        let rises = batch.windows(2).filter(|pair| pair[0] < pair[1]).count();
        assert_eq!(share(rises, batch), 5.0);
        assert!(batch.iter().collect::<HashSet<_>>().len() > 10_000);
    }
    assert_eq!(hit_tenths, HashSet::from([0, 5, 10]));
    assert_eq!(batches.iter().collect::<HashSet<_>>().len(), batches.len());
}

#[test]
fn a_wrong_answer_under_the_timer_fails_the_run() {
    let always = |answer| {
        Wrapped::tampering(move |_, call, answers| {
            if call == Call::Batch {
                answers.fill(answer);
            }
        })
    };
    assert!(always(false).lab().error(TIMED).contains("false negatives"));
    assert!(always(true).lab().error(TIMED).contains("calls differ"));
}

#[test]
fn each_operation_has_a_time_a_spread_and_a_throughput() {
    let spec = "measure = 'speed'\nrounds = 3\n[sweep]\nvariant = ['cuckoo', 'fuse']\nn = 2000";
    let rows = Lab::new().rows(spec);
    for operation in ["insert", "hit", "miss", "mixed"] {
        let columns = ["ns_low", "ns", "ns_high", "mkeys_s"];
        let [low, time, high, speed] =
            columns.map(|it| numbers(&rows, &format!("{operation}_{it}"))[0]);
        assert!(0.0 < low && low <= time && time <= high);
        assert!((time * speed - 1000.0).abs() < 0.1);
    }
    let can_remove = texts(&rows, "remove_ns")
        .into_iter()
        .map(|it| !it.is_empty());
    assert_eq!(Vec::from_iter(can_remove), [true, false]);
    assert_eq!(numbers(&rows, "false_negatives"), [0.0, 0.0]);
}

#[test]
fn threads_share_the_filters_that_allow_it() {
    let rows = Lab::new().rows(
        "measure = 'speed'
         rounds = 1
         [sweep]
         variant = ['blocked', 'cuckoo']
         n = 10007
         threads = 3",
    );
    let refusal = "this variant cannot be shared between threads";
    assert_eq!(texts(&rows, "status"), ["ok", refusal]);
    assert!(rows.rows().next().unwrap().number("mixed_ns").is_some());
}

#[test]
fn one_disturbed_round_moves_neither_the_median_nor_the_spread() {
    let spread = Spread::of([2.0, 2.0, 90.0, 2.0, 2.0, 2.0, 2.0]).unwrap();
    assert_eq!([spread.low, spread.median, spread.high], [2.0; 3]);
    assert_eq!(Spread::of([]), None);
}
