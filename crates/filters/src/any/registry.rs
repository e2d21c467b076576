//! Finding a variant or a hash by its name.

use std::sync::LazyLock;

use super::{AnyFilter, Request, Variant, builtin};
use crate::hash::{AnyHash, HashFunction};
use crate::names::{self, UnknownName};
use crate::options::Options;
use crate::{Error, Header, View};

pub(super) static BUILTIN: LazyLock<Registry> = LazyLock::new(|| Registry {
    variants: builtin::variants(),
    hashes: AnyHash::BUILTIN.to_vec(),
});

/// The variants and hashes that can be named. Registering a variant puts it in every command, in
/// the benches and in the conformance suite.
#[derive(Clone)]
pub struct Registry {
    variants: Vec<Variant>,
    hashes: Vec<AnyHash>,
}

impl Registry {
    /// The variants and hashes of the `bloomlab` crate.
    pub fn builtin() -> Self {
        BUILTIN.clone()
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

    /// The variant that `name` names.
    pub fn variant(&self, name: &str) -> Result<&Variant, UnknownName> {
        names::find("variant", name, &self.variants, |variant| variant.name)
    }

    /// The hash that `name` names.
    pub fn hash(&self, name: &str) -> Result<AnyHash, UnknownName> {
        names::find("hash", name, &self.hashes, |hash| hash.name()).copied()
    }

    /// An empty filter of the variant called `name`, with no [presets](Variant::presets).
    pub fn build(&self, name: &str, request: &Request) -> Result<AnyFilter, Error> {
        let variant = self.variant(name)?;
        let request = variant.checked(request, &Options::default())?;
        Ok(AnyFilter::holding(
            variant,
            variant.factory.build(&request)?,
        ))
    }

    /// A copy of a saved filter, whatever its variant and hash.
    pub fn load(&self, saved: &[u8]) -> Result<AnyFilter, Error> {
        let (variant, hash) = self.identify(saved)?;
        Ok(AnyFilter::holding(variant, variant.load(saved, hash)?))
    }

    /// A saved filter, queried in place.
    pub fn view<'a>(&self, saved: &'a [u8]) -> Result<View<'a, AnyFilter>, Error> {
        let (variant, hash) = self.identify(saved)?;
        variant.view(saved, hash)
    }

    fn identify(&self, saved: &[u8]) -> Result<(&Variant, AnyHash), Error> {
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
