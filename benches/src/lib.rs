//! Criterion benches over a registry, and outside filters as bloomlab variants.

pub mod criterion;
pub mod grid;
#[cfg(doctest)]
mod manual;
pub mod peers;
