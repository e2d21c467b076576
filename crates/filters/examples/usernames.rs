//! Is this username free? The filter answers for most free names without asking the database.
//!
//! A "maybe" is never taken for "taken": that would turn away one free name in a hundred.
//!
//! Run with `cargo run --release -p bloomlab --example usernames`.

use std::collections::HashSet;

use bloomlab::Error;
use bloomlab::prelude::*;

/// Stands in for a table with a unique index on the name.
#[derive(Default)]
struct Database {
    names: HashSet<String>,
    queries: u64,
}

impl Database {
    fn holds(&mut self, name: &str) -> bool {
        self.queries += 1;
        self.names.contains(name)
    }
}

struct Usernames {
    taken: BlockedBloom,
    database: Database,
}

impl Usernames {
    fn new(capacity: u64) -> Result<Self, Error> {
        Ok(Self {
            taken: BlockedBloom::new(capacity, 0.01)?,
            database: Database::default(),
        })
    }

    /// "No" from the filter is certain. "Maybe" is confirmed.
    fn is_free(&mut self, name: &str) -> bool {
        !(self.taken.contains(name) && self.database.holds(name))
    }

    /// Returns whether the name was free. The unique index decides, as two people may race.
    fn register(&mut self, name: &str) -> bool {
        // The filter first, so that it never calls a stored name free.
        self.taken.insert(name);
        self.database.names.insert(name.to_owned())
    }
}

fn main() -> Result<(), Error> {
    const USERS: u64 = 100_000;
    let mut usernames = Usernames::new(USERS)?;
    for user in 0..USERS {
        assert!(usernames.register(&format!("user{user}")));
    }

    let free = (0..USERS).filter(|guest| usernames.is_free(&format!("guest{guest}")));
    let (free, queries) = (free.count() as u64, usernames.database.queries);
    println!("{free} of {USERS} unused names were reported free, with {queries} database queries");
    assert_eq!(free, USERS);
    assert!((USERS / 200..USERS / 50).contains(&queries), "about 1%");

    assert!((0..USERS).all(|user| !usernames.is_free(&format!("user{user}"))));
    assert!(!usernames.register("user7"));
    Ok(())
}

#[test]
fn no_free_name_is_refused_and_no_taken_name_is_offered() -> Result<(), Error> {
    main()
}
