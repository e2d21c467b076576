//! What a rotating filter keeps, and when it forgets.

use std::time::Duration;

use bloomlab::prelude::*;

fn hours(hours: u64) -> Duration {
    Duration::from_hours(hours)
}

fn by_count(window: u64, slices: u32, rate: f64) -> RotatingBloom {
    let options = RotatingOptions {
        slices,
        ..Default::default()
    };
    RotatingBloom::with_options(&Config::new(window, Size::Rate(rate)), &options).unwrap()
}

fn daily(peak_per_slice: Option<u64>) -> RotatingBloom {
    let options = RotatingOptions {
        slices: 24,
        window: Some(hours(24)),
        peak_per_slice,
    };
    RotatingBloom::with_options(&Config::new(24_000, Size::Rate(1e-4)), &options).unwrap()
}

#[test]
fn the_window_is_kept_and_older_keys_hit_only_at_the_rate() {
    for slices in [1, 3, 4, 10, 63] {
        let mut filter = by_count(100, slices, 0.01);
        let oldest = (u64::from(slices) + 1) * 100u64.div_ceil(slices.into());
        let (mut probes, mut hits) = (0.0, 0.0);
        for key in 0..1_000u64 {
            filter.insert(key);
            assert!((key.saturating_sub(99)..=key).all(|key| filter.contains(key)));
            for old in 0..(key + 1).saturating_sub(oldest) {
                probes += 1.0;
                hits += f64::from(filter.contains(old));
            }
        }
        // Successive checks probe nearly the same filter, so the bound is a loose one.
        assert!(
            hits / probes < 0.0125,
            "{} with {slices} slices",
            hits / probes
        );
    }
}

#[test]
fn repeats_age_a_counted_window_and_refresh_their_key() {
    let mut filter = by_count(100, 4, 1e-6);
    filter.insert_batch(&Vec::from_iter(0..50));
    filter.insert_batch(&["hot"; 50]);
    assert!((0..50).all(|key| filter.contains(key)));
    filter.insert_batch(&["hot"; 950]);
    assert!(filter.contains("hot") && !(0..50).any(|key| filter.contains(key)));
}

#[test]
fn reloading_changes_no_answer() {
    for mut kept in [by_count(100, 4, 0.01), daily(None), daily(Some(1_000))] {
        let mut reloaded = kept.clone();
        for key in 0..1_000 {
            // Now and then the time is days out, either way, or in the wrong unit.
            let minutes = 10_000 + 7 * key;
            let now = Duration::from_mins(match key % 97 {
                9 => minutes + 5_000,
                39..=45 => minutes - 5_000,
                69 => minutes * 1_000,
                _ => minutes,
            });
            assert_eq!(kept.insert_at(key, now), reloaded.insert_at(key, now));
            if key % 10 == 0 {
                reloaded = RotatingBloom::from_bytes(&reloaded.to_bytes().unwrap()).unwrap();
            }
        }
        assert_eq!(kept.to_bytes().unwrap(), reloaded.to_bytes().unwrap());
    }
}

#[test]
fn a_key_lives_from_24_to_25_hours() {
    let (tick, start) = (Duration::from_nanos(1), hours(480_000));
    let mut filter = daily(None);
    filter.insert_at("first", start);
    filter.insert_at("last", start + hours(1) - tick);
    filter.advance_to(start + hours(25) - tick);
    assert!(filter.contains("first") && filter.contains("last"));
    filter.advance_to(start + hours(25));
    assert!(!filter.contains("first") && !filter.contains("last"));
}

/// Both ways to store a day's slices.
fn each_daily() -> [RotatingBloom; 2] {
    [daily(None), daily(Some(3_000))]
}

const START: Duration = Duration::from_hours(480_000);

#[test]
fn late_times_and_undated_keys_are_safe() {
    for mut filter in each_daily() {
        filter.insert("before any time");
        filter.advance_to(START);
        for late in [START - hours(1), START - hours(1_000), Duration::ZERO] {
            filter.insert_at("late", late);
            assert_eq!(
                (filter.clock().last_check, filter.clock().now),
                (TimeCheck::Late, Some(START))
            );
        }
        filter.advance_to(START + hours(24));
        assert!(filter.contains("before any time") && filter.contains("late"));
        filter.advance_to(START + hours(25));
        assert_eq!((filter.info().count, filter.usage().fill_ratio), (0, 0.0));
    }
}

#[test]
fn one_wrong_time_neither_erases_the_window_nor_stops_expiry() {
    let wrong_times = [
        (START * 1_000, TimeCheck::Refused),
        (Duration::MAX, TimeCheck::Refused),
        (START * 10, TimeCheck::Refused),
        (START + hours(5_000), TimeCheck::Leap),
        (START + hours(40), TimeCheck::Leap),
        (Duration::ZERO, TimeCheck::Late),
    ];
    for (wrong, check) in wrong_times {
        for mut filter in each_daily() {
            let time = |key: u64| START + Duration::from_mins(key);
            for key in 0..4_000 {
                if key == 1_200 {
                    filter.advance_to(wrong);
                    filter.insert_at("stray", wrong);
                    assert_eq!(filter.clock().last_check, check);
                }
                filter.insert_at(key, time(key));
                let is_kept = |age| filter.contains(key.saturating_sub(age));
                assert!(
                    [0, 1, 600, 1_440].into_iter().all(is_kept),
                    "{key} after {wrong:?}"
                );
            }
            let overdue = (0..4_000 - 25 * 60)
                .filter(|key| filter.contains(key))
                .count();
            assert!(
                overdue <= 2 && !filter.contains("stray"),
                "{overdue} after {wrong:?}"
            );
            assert_eq!(filter.clock().refused > 0, check == TimeCheck::Refused);
        }
    }
}

#[test]
fn a_real_gap_expires_the_window_and_spares_the_keys_after_it() {
    for mut filter in each_daily() {
        filter.insert_at("before", START);
        filter.insert_at("after", START + hours(100));
        assert!(!filter.contains("before") && filter.contains("after"));
        filter.insert_at("straggler", START + hours(1));
        filter.advance_to(START + hours(101));
        filter.advance_to(START + hours(102));
        assert!(!filter.contains("before") && filter.contains("after"));

        // A gap of years takes two times to be believed.
        filter.insert_at("years on", START + hours(50_000));
        assert!(filter.contains("after"));
        filter.advance_to(START + hours(50_001));
        assert!(!filter.contains("after") && filter.contains("years on"));
    }
}

#[test]
fn a_clock_that_was_wrong_for_a_while_is_set_right() {
    for mut filter in each_daily() {
        for minute in 0..10 {
            filter.insert_at(
                "misdated",
                START + hours(8_000) + Duration::from_mins(minute),
            );
        }
        for hour in 0..30 {
            filter.insert_at(hour, START + hours(hour));
            assert!(
                filter.contains(hour.saturating_sub(24))
                    && (hour > 24 || filter.contains("misdated"))
            );
        }
        assert!(!filter.contains("misdated") && !filter.contains(0));
        assert_eq!(filter.clock().now, Some(START + hours(29)));
    }
}

/// Feeds four days of `keys_a_day` keys at 1%, each at `second_of(share of its day's keys)`, and
/// again every `repeat`. Checks the promises on every key, and returns the worst rate of any hour.
fn worst_rate(
    capacity: u64,
    keys_a_day: u64,
    repeat: Option<u64>,
    second_of: impl Fn(f64) -> f64,
) -> (f64, RotatingBloom) {
    const DAY: u64 = 86_400;
    let options = RotatingOptions {
        window: Some(hours(24)),
        ..Default::default()
    };
    let mut filter =
        RotatingBloom::with_options(&Config::new(capacity, Size::Rate(0.01)), &options).unwrap();
    let mut events = Vec::from_iter((0..4 * keys_a_day).map(|key| {
        let second = second_of((key % keys_a_day) as f64 / keys_a_day as f64) as u64;
        (key / keys_a_day * (DAY + 1) + second, key)
    }));
    if let Some(every) = repeat {
        events = (0..4 * DAY)
            .step_by(every as usize)
            .flat_map(|second| (0..keys_a_day).map(move |key| (second, key)))
            .collect();
    }
    let absent = Vec::from_iter(1 << 40..(1 << 40) + 50_000u64);
    let (mut answers, mut worst) = (vec![false; absent.len()], 0f64);
    let mut oldest = 0;
    for (index, &(second, key)) in events.iter().enumerate() {
        filter.insert_at(key, START + Duration::from_secs(second));
        while events[oldest].0 + DAY < second {
            oldest += 1;
        }
        assert!(filter.contains(key) && filter.contains(events[oldest].1));
        if index % (events.len() / 96) == 0 {
            assert!(
                events[oldest..index]
                    .iter()
                    .step_by(7)
                    .all(|&(_, key)| filter.contains(key))
            );
            filter.contains_batch(&absent, &mut answers);
            worst = worst
                .max(answers.iter().filter(|&&found| found).count() as f64 / absent.len() as f64);
        }
    }
    let overdue = events
        .iter()
        .filter(|&&(second, _)| second + DAY + DAY / 8 <= events[events.len() - 1].0);
    let (all, found) = (
        overdue.clone().count(),
        overdue.filter(|&&(_, key)| filter.contains(key)).count(),
    );
    assert!(
        repeat.is_some() || found < all / 40,
        "{found} of {all} are overdue"
    );
    (worst, filter)
}

#[test]
fn the_rate_holds_however_the_keys_are_bunched() {
    const KEYS: u64 = 20_000;
    let wave = |share: f64| share + (std::f64::consts::TAU * share).sin() / 12.0;
    let outcomes = [
        worst_rate(KEYS, KEYS, None, |share| 86_400.0 * share),
        worst_rate(KEYS, KEYS, None, |share| 3_600.0 * (9.0 + 8.0 * share)),
        worst_rate(KEYS, KEYS, None, |share| 86_400.0 * wave(share)),
        worst_rate(KEYS, KEYS, None, |share| 60.0 * share),
        worst_rate(KEYS, KEYS, None, |_| 0.0),
        worst_rate(KEYS, KEYS, Some(7_200), |_| 0.0),
    ];
    for (traffic, (worst, filter)) in outcomes.into_iter().enumerate() {
        assert!(worst < 0.01, "{worst} for traffic {traffic}");
        assert!(
            filter.bytes() * 8 < 17 * KEYS && !filter.usage().over_capacity,
            "{filter:?} for traffic {traffic}"
        );
    }
}

#[test]
fn a_time_window_past_its_capacity_grows_and_says_so() {
    let (worst, filter) = worst_rate(2_000, 20_000, None, |share| 86_400.0 * share);
    assert!(worst < 0.02 && filter.usage().over_capacity, "{worst}");
}

#[test]
fn a_rate_too_low_for_fingerprints_still_holds_for_a_burst() {
    let options = RotatingOptions {
        window: Some(hours(24)),
        ..Default::default()
    };
    let mut filter =
        RotatingBloom::with_options(&Config::new(1_000, Size::Rate(1e-9)), &options).unwrap();
    filter.insert_batch(&Vec::from_iter(0..1_000));
    assert!(filter.usage().current_fpr < 1e-9);
}

#[test]
fn a_slice_past_its_stated_peak_is_reported() {
    for (peak, overfull) in [(1_000, true), (3_000, false)] {
        let mut filter = daily(Some(peak));
        filter.advance_to(hours(1));
        filter.insert_batch(&Vec::from_iter(0..3_000));
        filter.insert_at("next hour", hours(2));
        let slices = filter.slices();
        assert_eq!((slices.len(), slices[0].over_capacity), (25, false));
        assert_eq!(
            (slices[1].over_capacity, filter.usage().over_capacity),
            (overfull, overfull)
        );
    }
}
