//! Criterion benches, and outside filters as bloomlab variants.
