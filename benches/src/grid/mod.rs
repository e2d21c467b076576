//! Our filters beside their peers: each family at three sizes, on integer and string keys.

mod contest;
mod entrant;
mod output;

use bloomlab::options::Options;
use bloomlab_keys::KeyShape;

pub use self::contest::{Contest, Outcome};
pub use self::output::write;

/// A job, and the filters of ours and of others that do it.
#[derive(Clone, Copy, Debug)]
pub struct Family {
    pub name: &'static str,
    pub rate: f64,
    /// Each side fields its fastest.
    pub ours: fn() -> Vec<Fielded>,
    /// Those that are not registered, as the C++ ones may not be, are left out.
    pub peers: &'static [&'static str],
    /// The peers that are fast enough to matter at the largest size. With none, it is left out.
    pub at_scale: &'static [&'static str],
    /// Whether it counts in the headline mean.
    pub in_mean: bool,
}

/// One of our filters, as it is entered.
#[derive(Clone, Debug)]
pub struct Fielded {
    pub variant: &'static str,
    pub options: Options,
    /// The rate to ask for, if that must differ from the family's to measure what the peer does.
    pub rate: Option<f64>,
    /// Whether it is used through the form that threads share.
    pub is_shared: bool,
}

fn plain(variant: &'static str) -> Fielded {
    Fielded {
        variant,
        options: Options::default(),
        rate: None,
        is_shared: false,
    }
}

fn line_wide() -> Fielded {
    Fielded {
        options: Options::default().with("block_bits", 512),
        ..plain("split-block")
    }
}

/// The load of a cuckoo peer's table at each of the sizes.
const CUCKOO_LOAD: f64 = 0.94;

fn cuckoo() -> Fielded {
    let options = Options::default()
        .with("fingerprint_bits", 8)
        .with("max_load", CUCKOO_LOAD);
    Fielded {
        options,
        ..plain("cuckoo")
    }
}

const CLASSIC: &[&str] = &["boost-classic", "boost-classic-xxh3", "fastbloom"];
const BLOCKED: &[&str] = &["boost-overlapping", "boost-overlapping-xxh3"];
const SPLIT_BLOCK: &[&str] = &["boost-multiblock", "boost-multiblock-xxh3", "sbbf"];
const COUNTING: &[&str] = &[
    "textbook-counting",
    "textbook-counting-xxh3",
    "fastbloom-rs",
];
const CUCKOO: &[&str] = &[
    "textbook-cuckoo",
    "textbook-cuckoo-xxh3",
    "cuckoofilter",
    "qfilter",
];
const ATOMIC: &[&str] = &["fastbloom-atomic"];

#[rustfmt::skip]
pub const FAMILIES: [Family; 9] = [
    Family { name: "classic", rate: 0.01, ours: || vec![plain("classic")], peers: CLASSIC, at_scale: CLASSIC, in_mean: true },
    Family { name: "blocked", rate: 0.01, ours: || vec![plain("blocked"), line_wide()], peers: BLOCKED, at_scale: BLOCKED, in_mean: true },
    Family { name: "split-block", rate: 0.01, ours: || vec![plain("split-block"), line_wide()], peers: SPLIT_BLOCK, at_scale: SPLIT_BLOCK, in_mean: true },
    Family { name: "counting", rate: 0.01, ours: || vec![plain("counting")], peers: COUNTING, at_scale: &[], in_mean: true },
    Family { name: "cuckoo", rate: 0.03, ours: || vec![cuckoo()], peers: CUCKOO, at_scale: CUCKOO.split_at(3).0, in_mean: true },
    Family { name: "fuse", rate: 1.0 / 256.0, ours: || vec![plain("fuse")], peers: &["jdb-xorf", "xorf"], at_scale: &[], in_mean: true },
    Family { name: "ribbon", rate: 1.0 / 128.0, ours: || vec![plain("ribbon")], peers: &["pleat", "pleat-standard"], at_scale: &[], in_mean: false },
    Family { name: "shared", rate: 0.01, ours: || vec![Fielded { is_shared: true, ..plain("blocked") }], peers: ATOMIC, at_scale: ATOMIC, in_mean: false },
    Family { name: "scalable", rate: 0.01, ours: || vec![Fielded { rate: Some(0.048), ..plain("scalable") }], peers: &["growable"], at_scale: &[], in_mean: false },
];

/// A key count, and how often each filter of that size is built.
#[derive(Clone, Copy, Debug)]
pub struct Tier {
    pub keys: u64,
    pub rounds: u64,
}

impl Tier {
    const fn filling(slots: u64, rounds: u64) -> Self {
        Self {
            keys: (slots as f64 * CUCKOO_LOAD) as u64,
            rounds,
        }
    }
}

/// In the second-level cache, in the third, and in memory.
const TIERS: [Tier; 3] = [
    Tier::filling(1 << 18, 7),
    Tier::filling(1 << 23, 3),
    Tier::filling(1 << 27, 1),
];

/// Every contest of the grid.
pub fn contests() -> Vec<Contest> {
    let mut contests = Vec::new();
    for (row, family) in FAMILIES.into_iter().enumerate() {
        for (column, tier) in TIERS.into_iter().enumerate() {
            let (peers, shapes): (_, &[_]) = match column {
                2 => (family.at_scale, &[KeyShape::Random]),
                _ => (family.peers, &[KeyShape::Random, KeyShape::Url]),
            };
            let parity = row + column;
            contests.extend(shapes.iter().map(|&shape| Contest {
                family,
                peers,
                tier,
                shape,
                parity,
            }));
        }
    }
    contests
}
