//! Runs the examples in the manual as tests. This crate is never packaged, so it may read them.

#[doc = include_str!("../../docs/library.md")]
struct Library;

#[doc = include_str!("../../docs/architecture.md")]
struct Architecture;

#[doc = include_str!("../../README.md")]
struct Readme;
