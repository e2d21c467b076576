//! Drops the repeats from a stream of events, remembering each id for 24 hours.
//!
//! A "maybe" is confirmed against the exact store before an event is dropped, because a false
//! positive would lose it. The filter spares the store the lookup for nearly every new event.
//!
//! Run with `cargo run --release -p bloomlab --example dedup`.

use std::collections::HashMap;
use std::time::Duration;

use bloomlab::Error;
use bloomlab::prelude::*;

const WINDOW: Duration = Duration::from_hours(24);

/// Stands in for a store on disk, which knows when each id was last kept.
#[derive(Default)]
struct Store {
    kept_at: HashMap<u64, Duration>,
    lookups: u64,
}

impl Store {
    fn kept_recently(&mut self, id: u64, now: Duration) -> bool {
        self.lookups += 1;
        self.kept_at.get(&id).is_some_and(|&at| now < at + WINDOW)
    }
}

struct Deduplicator {
    recent: RotatingBloom,
    store: Store,
}

impl Deduplicator {
    fn new(events_per_window: u64) -> Result<Self, Error> {
        let config = Config::new(events_per_window, Size::Rate(0.005));
        let options = RotatingOptions {
            slices: 24,
            window: Some(WINDOW),
            ..Default::default()
        };
        Ok(Self {
            recent: RotatingBloom::with_options(&config, &options)?,
            store: Store::default(),
        })
    }

    /// Returns whether the event is new, and so is to be processed.
    fn keep(&mut self, id: u64, now: Duration) -> bool {
        self.recent.advance_to(now);
        if self.recent.contains(id) && self.store.kept_recently(id, now) {
            return false;
        }
        self.recent.insert(id);
        self.store.kept_at.insert(id, now);
        true
    }
}

fn main() -> Result<(), Error> {
    // An event a second for three days. Every tenth is delivered again an hour later.
    const EVENTS: u64 = 3 * WINDOW.as_secs();
    let mut events = Deduplicator::new(WINDOW.as_secs())?;
    let (mut kept, mut repeats) = (0, 0);
    for id in 0..EVENTS {
        let now = Duration::from_secs(id);
        kept += u64::from(events.keep(id, now));
        if let Some(repeat) = id.checked_sub(3600).filter(|id| id % 10 == 0) {
            assert!(!events.keep(repeat, now));
            repeats += 1;
        }
    }

    let saved = events.store.lookups - repeats;
    println!("kept {kept} of {EVENTS} events and dropped {repeats} repeats");
    println!("{saved} of those kept were a \"maybe\", and would have been lost unconfirmed");
    assert_eq!(kept, EVENTS);
    assert!((1..EVENTS / 200).contains(&saved), "under 0.5%");
    Ok(())
}

#[test]
fn every_event_is_kept_once() -> Result<(), Error> {
    main()
}
