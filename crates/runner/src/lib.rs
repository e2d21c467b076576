//! The registry of filter variants, and sweeps that measure them into rows.

pub mod column;
pub mod keys;
pub mod quantity;
pub mod registry;
