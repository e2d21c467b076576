//! The registry of filter variants, and sweeps that measure them into rows.

pub mod accuracy;
pub mod conformance;
pub mod cost;
pub mod kind;
pub mod kinds;
pub mod memory;
pub mod peer;
pub mod registry;
pub mod spec;
pub mod sweep;
pub mod timing;
pub mod trial;

pub use bloomlab::with_keys;
// What a scenario in another crate names, so that it needs only this one.
pub use bloomlab_results::{column, figures, quantity};

/// The compiler that built this crate, and its optimisation level.
pub const COMPILER: &str = env!("BLOOMLAB_COMPILER");
