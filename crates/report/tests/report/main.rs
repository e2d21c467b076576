//! Charts, the page and comparisons, from run folders written by hand.

mod charts;
mod compare;
mod files;
mod fixture;
mod mutation;
mod page;
mod settings;
mod svg;
