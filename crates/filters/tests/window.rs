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
    for mut kept in [by_count(100, 4, 0.01), daily(None)] {
        let mut reloaded = kept.clone();
        for key in 0..1_000 {
            let now = Duration::from_mins(7 * key);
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

#[test]
fn gaps_late_times_and_undated_keys_are_safe() {
    let mut filter = daily(None);
    filter.insert("before any time");
    filter.advance_to(hours(480_000));
    filter.insert_at("late", hours(479_000));
    filter.advance_to(hours(480_024));
    assert!(filter.contains("before any time") && filter.contains("late"));
    filter.advance_to(Duration::MAX);
    assert_eq!((filter.info().count, filter.usage().fill_ratio), (0, 0.0));
}

#[test]
fn an_overfull_slice_is_reported_unless_sized_for() {
    for (peak, overfull) in [(None, true), (Some(3_000), false)] {
        let mut filter = daily(peak);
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
