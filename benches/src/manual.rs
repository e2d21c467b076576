//! Runs the examples in the manual as tests. This crate is never packaged, so it may read them.

#[doc = include_str!("../../docs/library.md")]
struct Library;

#[doc = include_str!("../../docs/extending.md")]
struct Extending;

#[doc = include_str!("../../README.md")]
struct Readme;
