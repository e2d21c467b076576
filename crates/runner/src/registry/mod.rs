//! The variants and hashes that every command works over.
//!
//! A variant is a [`Variant`]: a name, capabilities, typed options, a plan, and a way to build a
//! [`Subject`]. Registering one puts it in sweeps, benches, advice and the conformance suite.

mod builtin;
mod library;
mod options;
mod subject;
mod variant;

pub use bloomlab::Keys;
pub use bloomlab::hash::AnyHash;
use bloomlab::hash::HashFunction;
use bloomlab::{Error, Header};
pub use library::foreign::{Exportable, ForeignFormat};
pub use options::{OptionKind, OptionSpec, OptionValue, Options, WINDOW};
pub use subject::{Call, SavedView, SharedSubject, Subject};
pub use variant::{Capabilities, Factory, Request, RustApi, Variant};

pub use bloomlab::names::UnknownName;

/// The variants and hashes that every command works over.
#[derive(Clone)]
pub struct Registry {
    variants: Vec<Variant>,
    hashes: Vec<AnyHash>,
}

impl Registry {
    /// The variants and hashes of the `bloomlab` crate.
    pub fn builtin() -> Self {
        Self {
            variants: [
                builtin::variants(),
                ForeignFormat::ALL.map(ForeignFormat::variant).into(),
            ]
            .concat(),
            hashes: AnyHash::BUILTIN.to_vec(),
        }
    }

    /// Adds a variant.
    ///
    /// # Panics
    ///
    /// If its name is taken.
    #[must_use]
    pub fn with_variant(mut self, variant: Variant) -> Self {
        assert!(
            self.variant(variant.name).is_err(),
            "two variants are named {}",
            variant.name
        );
        self.variants.push(variant);
        self
    }

    /// Adds a hash function.
    ///
    /// # Panics
    ///
    /// If its name is taken.
    #[must_use]
    pub fn with_hash<H: HashFunction + Default>(mut self) -> Self {
        let hash = AnyHash::of::<H>();
        assert!(
            self.hash(hash.name()).is_err(),
            "two hashes are named {}",
            hash.name()
        );
        self.hashes.push(hash);
        self
    }

    /// In the order registered.
    pub fn variants(&self) -> &[Variant] {
        &self.variants
    }

    /// The default first.
    pub fn hashes(&self) -> &[AnyHash] {
        &self.hashes
    }

    pub fn variant(&self, name: &str) -> Result<&Variant, UnknownName> {
        bloomlab::names::find("variant", name, &self.variants, |variant| variant.name)
    }

    pub fn hash(&self, name: &str) -> Result<AnyHash, UnknownName> {
        bloomlab::names::find("hash", name, &self.hashes, |hash| hash.name()).copied()
    }

    /// The variant and hash that a saved filter names, to pass to [`Variant::load`] or
    /// [`Variant::view`].
    pub fn identify(&self, saved: &[u8]) -> Result<(&Variant, AnyHash), Error> {
        let header = Header::read(saved)?;
        let unknown = |name: UnknownName| {
            Error::Corrupt(format!(
                "the file names the {} `{}`, which this program lacks",
                name.what, name.typed
            ))
        };
        let variant = self.variant(header.variant).map_err(unknown)?;
        let hash = match variant.capabilities.own_hash {
            Some(_) => AnyHash::default(),
            None => self.hash(header.hash).map_err(unknown)?,
        };
        Ok((variant, hash))
    }
}
