//! Sizes and measures membership filters, and explains which to pick.

pub mod cost;
