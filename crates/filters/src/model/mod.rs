//! The mathematics that several layouts share. Each layout's own formula is beside its kernel.

pub mod coverage;
pub mod occupancy;
pub mod sizing;

/// Adds to a layout's `rate` the chance that an absent key has the 64-bit digest of one of `keys`.
pub fn with_hash_floor(rate: f64, keys: u64) -> f64 {
    either(rate, keys as f64 / 2f64.powi(64))
}

/// The chance of at least one of two independent events.
pub fn either(a: f64, b: f64) -> f64 {
    a + b * (1.0 - a)
}
