//! Sweeps from spec to rows, through the interface that an outside crate has.

mod accuracy;
mod kinds;
mod resume;
mod spec;
mod support;
mod timing;
mod verdicts;
