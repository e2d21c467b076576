//! Outside filters as bloomlab variants, through the interface that any outside crate has.

mod built_once;
#[cfg(feature = "boost")]
mod cpp;
mod crates;
mod floor;
mod own_hash;

use bloomlab::{Error, Plan, Size};
use bloomlab_runner::registry::{Registry, Request};

pub use self::floor::floor;

/// The built-in variants and the peers.
pub fn registry() -> Registry {
    let peers = crates::variants()
        .into_iter()
        .chain(built_once::variants())
        .chain(own_hash::variants());
    #[cfg(feature = "boost")]
    let peers = peers.chain(cpp::variants());
    peers.fold(Registry::builtin(), Registry::with_variant)
}

/// The target rate, for a peer that can be sized in no other way.
fn rate_of(request: &Request) -> Result<f64, Error> {
    match request.size {
        Size::Rate(rate) if rate > 0.0 && rate < 1.0 && request.capacity > 0 => Ok(rate),
        _ => Err(Error::Unreachable(
            "this peer is sized by a key count and a rate".into(),
        )),
    }
}

/// The slots of a cuckoo peer: a power of two, at most 95% full.
fn cuckoo_slots(request: &Request) -> u64 {
    (request.capacity * 20 / 19 + 32).next_power_of_two()
}

/// The peers' versions, and the C++ compiler's.
pub fn versions() -> String {
    const LOCK: &str = include_str!("../../../Cargo.lock");
    let crates = [
        "cuckoofilter",
        "fastbloom",
        "fastbloom-rs",
        "growable-bloom-filter",
        "jdb_xorf",
        "pleat",
        "qfilter",
        "sbbf-rs-safe",
        "xorf",
    ];
    let version = |name| {
        LOCK.split_once(&format!("name = \"{name}\"\nversion = \""))?
            .1
            .split('"')
            .next()
    };
    let versions = crates
        .map(|name| format!("{name} {}", version(name).unwrap_or("unknown")))
        .join(", ");
    #[cfg(feature = "boost")]
    let versions = format!("{}, {versions}", cpp::versions());
    versions
}

fn refused(cause: impl ToString) -> Error {
    Error::Unreachable(cause.to_string())
}

fn plan_of_bytes(bytes: u64) -> Plan {
    Plan::new(8 * bytes, None, bytes)
}
