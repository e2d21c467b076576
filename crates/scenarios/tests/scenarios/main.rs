//! Each scenario, run from a spec to its rows.

mod cache_admission;
mod dedup;
mod every_scenario;
mod lsm;
mod sets;
mod support;
