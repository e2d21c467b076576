//! The variants and hashes that every command works over: the library's run-time layer.

pub use bloomlab::any::{
    Call, Capabilities, Factory, Keys, Registry, Request, RustApi, SharedSubject, Subject, Variant,
};
pub use bloomlab::hash::AnyHash;
pub use bloomlab::names::UnknownName;
pub use bloomlab::options::{OptionKind, OptionSpec, OptionValue, Options, WINDOW};
