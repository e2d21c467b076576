//! The registry of filter variants, and sweeps that measure them into rows.

pub mod accuracy;
pub mod column;
pub mod conformance;
pub mod figures;
pub mod keys;
pub mod kind;
pub mod kinds;
pub mod machine;
pub mod manifest;
pub mod memory;
pub mod names;
pub mod quantity;
pub mod registry;
pub mod spec;
pub mod sweep;
pub mod table;
pub mod timing;
pub mod trial;
