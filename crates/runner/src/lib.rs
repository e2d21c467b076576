//! The registry of filter variants, and sweeps that measure them into rows.

pub mod column;
pub mod conformance;
pub mod keys;
pub mod machine;
pub mod manifest;
pub mod names;
pub mod quantity;
pub mod registry;
pub mod table;
