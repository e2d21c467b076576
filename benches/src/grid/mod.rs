//! Our filters beside their peers: each family at three sizes, on integer and string keys.

mod contest;
mod output;

use bloomlab_keys::KeyShape;

pub use self::contest::{Contest, Outcome};
pub use self::output::write;

/// One of our variants, and the outside filters that do its job.
#[derive(Clone, Copy, Debug)]
pub struct Family {
    pub ours: &'static str,
    /// Those that are not registered, as Boost's may not be, are left out.
    pub peers: &'static [&'static str],
    /// Whether it also runs at the largest size.
    pub at_scale: bool,
}

#[rustfmt::skip]
pub const FAMILIES: [Family; 7] = [
    Family { ours: "classic", peers: &["boost-classic", "fastbloom"], at_scale: true },
    Family { ours: "blocked", peers: &["boost-blocked"], at_scale: true },
    Family { ours: "split-block", peers: &["boost-multiblock", "sbbf"], at_scale: true },
    Family { ours: "counting", peers: &["fastbloom-rs"], at_scale: false },
    Family { ours: "scalable", peers: &["growable"], at_scale: false },
    Family { ours: "cuckoo", peers: &["cuckoofilter", "qfilter"], at_scale: true },
    Family { ours: "fuse", peers: &["xorf"], at_scale: false },
];

/// A key count, and how often each filter of that size is built.
#[derive(Clone, Copy, Debug)]
pub struct Scale {
    pub keys: u64,
    pub rounds: u64,
}

const SMALL: Scale = Scale {
    keys: 100_000,
    rounds: 8,
};
const MEDIUM: Scale = Scale {
    keys: 10_000_000,
    rounds: 3,
};
const LARGE: Scale = Scale {
    keys: 200_000_000,
    rounds: 1,
};

/// Every contest of the grid.
pub fn contests() -> Vec<Contest> {
    let mut contests = Vec::new();
    for family in FAMILIES {
        let contest = |scale, shape| Contest {
            family,
            scale,
            shape,
        };
        for shape in [KeyShape::Random, KeyShape::Url] {
            contests.extend([contest(SMALL, shape), contest(MEDIUM, shape)]);
        }
        contests.extend(family.at_scale.then(|| contest(LARGE, KeyShape::Random)));
    }
    contests
}
