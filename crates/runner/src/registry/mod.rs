//! The variants and hashes that every command works over.

/// The variants and hashes that every command works over.
pub struct Registry;

impl Registry {
    /// The variants and hashes of the `bloomlab` crate.
    pub fn builtin() -> Self {
        Self
    }
}
