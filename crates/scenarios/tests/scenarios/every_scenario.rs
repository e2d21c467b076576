//! What holds for all the scenarios.

use bloomlab::prelude::*;
use bloomlab::{Error, Plan};
use bloomlab_runner::registry::{Call, Factory, Keys, Request, Subject, Variant};
use bloomlab_runner::with_keys;

use crate::support::Lab;

struct Scenario {
    name: &'static str,
    /// All but `variant`, `keys` and `n`.
    sweep: &'static str,
    figure: &'static str,
    is_stream: bool,
}

#[rustfmt::skip]
const SCENARIOS: [Scenario; 6] = [
    Scenario { name: "lsm", sweep: "lookups = 3000; hit_share = 0.5", figure: "reads", is_stream: false },
    Scenario { name: "join", sweep: "probe_rows = 3000; hit_share = 0.5", figure: "table_probes", is_stream: false },
    Scenario { name: "file-pruning", sweep: "files = 5; queries = 300; in_list = 3", figure: "files_opened", is_stream: false },
    Scenario { name: "negative-cache", sweep: "lookups = 3000; lookup_cost = '1ms'", figure: "calls", is_stream: false },
    Scenario { name: "cache-admission", sweep: "requests = 9000; items = 3000; cache_size = 50", figure: "writes", is_stream: true },
    Scenario { name: "dedup", sweep: "records = 2400; confirm = true", figure: "store_lookups", is_stream: true },
];

/// 3,000 distinct keys, of which every other comes twice.
fn with_key_file() -> Lab {
    let lines = (0..4500).map(|line| format!("user-{}\n", line * 2 / 3));
    Lab::new().with_file("keys.txt", &String::from_iter(lines))
}

#[test]
fn every_variant_follows_its_formula_or_says_why_it_is_unsuitable() {
    let lab = with_key_file();
    let names: Vec<_> = lab.registry.variants().iter().map(|it| it.name).collect();
    for Scenario {
        name,
        sweep,
        figure,
        is_stream,
    } in SCENARIOS
    {
        let keys = "keys = ['random', { file = 'keys.txt' }]; n = 2000";
        let rows = lab
            .try_run(name, &format!("variant = {names:?}; {keys}; {sweep}"))
            .unwrap();
        assert_eq!(rows.len(), 2 * names.len());
        for row in rows {
            let variant = lab.registry.variant(row.text("variant")).unwrap();
            if is_stream && variant.capabilities.built_once {
                assert!(row.text("status").contains("built once"), "{row:?}");
                continue;
            }
            assert_eq!(row.text("status"), "ok", "{row:?}");
            assert_eq!(row.number("false_negatives"), 0.0);
            row.follows_model(figure, 0.1);
            assert!(
                row.number(figure) < row.number(&format!("{figure}_no_filter")),
                "{row:?}"
            );
        }
    }
}

#[test]
fn a_key_file_needs_no_n() {
    for Scenario {
        name,
        sweep,
        is_stream,
        ..
    } in SCENARIOS
    {
        let sweep = format!("variant = 'blocked'; keys = {{ file = 'keys.txt' }}; {sweep}");
        let [row] = with_key_file().run(name, &sweep);
        assert_eq!(row.text("n"), if is_stream { "3000" } else { "1500" });
    }
}

#[test]
fn the_least_sizes_work_and_vast_ones_are_refused_at_once() {
    let lab = Lab::new();
    for (name, least) in [
        (
            "lsm",
            "tables = 1; lookups = 1; partitions = 9; lookup = 'get-near'",
        ),
        ("join", "probe_rows = 1"),
        ("file-pruning", "files = 1; queries = 1"),
        ("negative-cache", "lookups = 1; lookup_cost = '1ns'"),
        (
            "cache-admission",
            "requests = 1; items = 1; cache_size = '4B'",
        ),
        ("dedup", "records = 1; window = '1ns'; interval = '500y'"),
    ] {
        for row in lab.try_run(name, &format!("n = 1; {least}")).unwrap() {
            assert_eq!(row.text("status"), "ok", "{row:?}");
        }
        let vast = lab.try_run(name, &format!("variant = 'blocked'; n = '2^39'; {least}"));
        assert!(vast.is_err(), "{name}");
    }
}

#[test]
fn mistakes_are_named() {
    let lab = with_key_file();
    let file = "keys = { file = 'keys.txt' }";
    for (name, sweep, reason) in [
        (
            "lsm",
            "n = 100; tables = 0",
            "line 5: tables: must be from 1",
        ),
        ("lsm", "n = 6", "leave a table empty"),
        ("lsm", "n = 100; lookup = 'scna'", "`scan`"),
        ("lsm", &format!("n = 3000; {file}"), "none to miss"),
        ("join", &format!("n = 3000; {file}"), "give absent_keys"),
        ("file-pruning", "n = 99", "leave a file empty"),
        (
            "file-pruning",
            &format!("in_list = 2000; hit_share = 0; {file}"),
            "too few absent keys",
        ),
        ("negative-cache", "n = 100", "needs lookup_cost"),
        ("cache-admission", "cache_size = 9", "needs n"),
        ("dedup", "n = 9; window = '0s'", "window: must be above 0"),
        (
            "dedup",
            "keys = { file = 'keys.txt', absent_keys = 'keys.txt' }",
            "no absent_keys",
        ),
    ] {
        lab.fails(name, sweep, reason);
    }
}

/// An outside variant with no formula. It skips every insert after the first `keeps`.
struct Outside {
    keeps: usize,
}

struct OutsideFilter {
    set: ExactSet,
    room: usize,
}

impl Factory for Outside {
    fn plan(&self, _: &Request) -> Result<Plan, Error> {
        Ok(Plan::new(8, None, 1))
    }

    fn build(&self, _: &Request) -> Result<Box<dyn Subject>, Error> {
        let set = ExactSet::with_config(&Config::new(1, Size::Rate(0.01)))?;
        Ok(Box::new(OutsideFilter {
            set,
            room: self.keeps,
        }))
    }
}

impl Subject for OutsideFilter {
    fn insert(&mut self, keys: Keys, _: Call) -> usize {
        let kept = keys.len().min(self.room);
        self.room -= kept;
        with_keys!(keys.slice(0..kept), keys => self.set.insert_batch(keys));
        keys.len()
    }

    fn contains(&self, keys: Keys, _: Call, answers: &mut [bool]) {
        with_keys!(keys, keys => self.set.contains_batch(keys, answers));
    }

    fn bytes(&self) -> u64 {
        self.set.bytes()
    }
}

fn with_outside(keeps: usize) -> Lab {
    let mut lab = Lab::new();
    lab.registry = lab
        .registry
        .with_variant(Variant::new("outside", "", Outside { keeps }));
    lab
}

#[test]
fn a_variant_without_a_formula_is_counted_and_not_predicted() {
    let lab = with_outside(usize::MAX);
    for Scenario {
        name,
        sweep,
        figure,
        ..
    } in SCENARIOS
    {
        let [outside, exact] = lab.run(
            name,
            &format!("variant = ['outside', 'exact']; n = 500; {sweep}"),
        );
        assert_eq!(outside.text(figure), exact.text(figure), "{name}");
        assert_eq!(outside.text(&format!("{figure}_model")), "", "{name}");
    }
}

#[test]
fn a_filter_that_loses_keys_fails_the_run() {
    for Scenario { name, sweep, .. } in SCENARIOS {
        let reason = match name {
            "join" => "changed the joined rows",
            _ => "false negatives",
        };
        with_outside(50).fails(
            name,
            &format!("variant = 'outside'; n = 2000; {sweep}"),
            reason,
        );
    }
}
