//! Filters whose variant is chosen at run time.
//!
//! [`AnyFilter`] is what a program holds. Behind it is a [`Subject`], the one object-safe trait,
//! which a [`Variant`] of a [`Registry`] makes. An [`Entry`] gives the variant of a layout, and a
//! [`Factory`] that of any other filter.

mod builtin;
mod entry;
mod filter;
mod keys;
mod registry;
mod subject;
mod typed;
mod variant;

pub use self::entry::{Entry, Registrable};
pub use self::filter::AnyFilter;
pub use self::keys::Keys;
pub use self::registry::Registry;
pub use self::subject::{Call, Combination, SharedSubject, Subject};
pub use self::variant::{Capabilities, Factory, Request, RustApi, Variant};
