//! Outside filters as bloomlab variants, through the interface that any outside crate has.

#[cfg(feature = "boost")]
mod boost;
mod crates;
mod floor;
mod own_hash;

use bloomlab::{Error, Plan, Size};
use bloomlab_runner::registry::{Registry, Request};

pub use self::floor::floor;

/// The built-in variants and the peers.
pub fn registry() -> Registry {
    let peers = crates::variants().into_iter().chain(own_hash::variants());
    #[cfg(feature = "boost")]
    let peers = peers.chain(boost::variants());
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

fn plan_of_bytes(bytes: u64) -> Plan {
    Plan::new(8 * bytes, None, bytes)
}
