//! An entry of the registry.

use std::sync::Arc;

use super::{AnyFilter, Subject};
use crate::hash::{AnyHash, HashFunction};
use crate::names::{self, UnknownName};
use crate::options::{OptionSpec, Options};
use crate::{Config, Error, KeyType, Plan, SimdLevel, Size, Spelling, View};

/// The filter that is wanted, whatever its variant.
#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    /// The keys to size for.
    pub capacity: u64,
    /// The rate or the bits.
    pub size: Size,
    /// Ignored by a variant that has no choice of k.
    pub k: Option<u32>,
    /// The variant's own settings. One that it lacks is an error.
    pub options: Options,
    /// Ignored by a variant that has its own.
    pub hash: AnyHash,
    /// The hash's seed.
    pub seed: u64,
    /// The SIMD level.
    pub simd: SimdLevel,
    /// Whether a large table asks for huge pages. A variant from outside may ignore it.
    pub huge_pages: bool,
    /// Recorded in a saved filter.
    pub key_type: KeyType,
    /// Recorded in a saved filter.
    pub spelling: Spelling,
    /// For variants that store keys: their mean length, or `None` for integers.
    pub mean_key_bytes: Option<f64>,
}

impl Request {
    /// The library's defaults: the best k, xxh3 with seed 0, and the best SIMD level.
    pub fn new(capacity: u64, size: Size) -> Self {
        Self::of(&Config::new(capacity, size))
    }

    /// The request for `config`, with the variant's default options.
    pub fn of<H: HashFunction + Default>(config: &Config<H>) -> Self {
        let any: &dyn std::any::Any = &config.hash;
        Self {
            capacity: config.capacity,
            size: config.size,
            k: config.k,
            options: Options::default(),
            hash: match config.hash.name() == AnyHash::default().name() {
                true => AnyHash::default(),
                false => any.downcast_ref().copied().unwrap_or(AnyHash::of::<H>()),
            },
            seed: config.seed,
            simd: config.simd,
            huge_pages: config.huge_pages,
            key_type: config.key_type,
            spelling: config.spelling,
            mean_key_bytes: None,
        }
    }

    /// The request as the library takes it.
    pub fn config(&self) -> Config<AnyHash> {
        self.config_with(self.hash)
    }

    /// [`config`](Self::config), with a hash that is named by its type.
    pub fn config_with<H: HashFunction>(&self, hash: H) -> Config<H> {
        let config = Config::new(self.capacity, self.size).k(self.k).hash(hash);
        config
            .seed(self.seed)
            .simd(self.simd)
            .huge_pages(self.huge_pages)
            .key_type(self.key_type)
            .spelling(self.spelling)
    }
}

/// What a variant can do. The default is a filter that takes inserts and nothing more.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Capabilities {
    /// It takes no key after [`Subject::finish`].
    pub built_once: bool,
    /// It may refuse an insert, and stores every repeat.
    pub refuses: bool,
    /// It can forget a key.
    pub remove: bool,
    /// Its rate holds past its capacity.
    pub grow: bool,
    /// It keeps only a window of keys: the last `capacity` inserts, unless its `window` option
    /// gives a time.
    pub expire: bool,
    /// Two can be merged.
    pub merge: bool,
    /// Threads can share it.
    pub concurrent: bool,
    /// It can be saved.
    pub save: bool,
    /// [`Request::k`] applies.
    pub chooses_k: bool,
    /// It has no false positives, and [`Request::size`] does not apply.
    pub exact: bool,
    /// The hash that it uses whatever [`Request::hash`] says.
    pub own_hash: Option<&'static str>,
}

impl Capabilities {
    /// The capabilities that people ask for, by name.
    pub fn names(self) -> Vec<&'static str> {
        let all = [
            ("insert", !self.built_once),
            ("remove", self.remove),
            ("grow", self.grow),
            ("expire", self.expire),
            ("merge", self.merge),
            ("concurrent", self.concurrent),
            ("save", self.save),
        ];
        all.into_iter()
            .filter_map(|(name, has)| has.then_some(name))
            .collect()
    }
}

/// Makes the filters of one variant.
pub trait Factory: Send + Sync {
    /// Sizes a filter without allocating it, or says why there is none.
    fn plan(&self, request: &Request) -> Result<Plan, Error>;

    /// An empty filter.
    fn build(&self, request: &Request) -> Result<Box<dyn Subject>, Error>;

    /// A copy of a filter that was saved with `hash`.
    fn load(&self, _saved: &[u8], _hash: AnyHash) -> Result<Box<dyn Subject>, Error> {
        Err(Error::Unsupported("be loaded"))
    }

    /// [`load`](Self::load), if possible with no copy.
    fn view<'a>(
        &self,
        saved: &'a [u8],
        hash: AnyHash,
    ) -> Result<View<'a, Box<dyn Subject>>, Error> {
        self.load(saved, hash).map(View::from)
    }

    /// Reads the bytes of the other system whose filter this is. They hold no capacity.
    fn import(&self, _bytes: &[u8], _capacity: Option<u64>) -> Result<Box<dyn Subject>, Error> {
        Err(Error::Unsupported("be imported"))
    }
}

/// How a program names a variant of the `bloomlab` crate, given `use bloomlab::prelude::*`.
#[derive(Clone, Copy, Debug)]
pub struct RustApi {
    /// Such as `BlockedBloom`.
    pub type_name: &'static str,
    pub(super) options: fn(&Request) -> Option<String>,
}

/// A kind of filter.
#[derive(Clone)]
pub struct Variant {
    /// As specs, flags and saved files give it.
    pub name: &'static str,
    /// One line for `bloomlab list`.
    pub summary: &'static str,
    /// What it can do.
    pub capabilities: Capabilities,
    /// The settings that it takes.
    pub options: &'static [OptionSpec],
    /// Set for the library's own variants.
    pub rust: Option<RustApi>,
    /// Options that a sweep or a command gets unless it gives others.
    pub presets: Options,
    pub(super) factory: Arc<dyn Factory>,
}

impl Variant {
    /// A variant with default capabilities and no options. Set the fields to add some.
    pub fn new(name: &'static str, summary: &'static str, factory: impl Factory + 'static) -> Self {
        Self {
            name,
            summary,
            capabilities: Capabilities::default(),
            options: &[],
            rust: None,
            presets: Options::default(),
            factory: Arc::new(factory),
        }
    }

    /// The option that `name` names.
    pub fn option(&self, name: &str) -> Result<&'static OptionSpec, UnknownName> {
        let what = format!("option of {}", self.name);
        names::find(&what, name, self.options, |option| option.name)
    }

    /// `request` with `presets` under its options, each of which this variant must have.
    pub(super) fn checked(&self, request: &Request, presets: &Options) -> Result<Request, Error> {
        let mut options = Options::default();
        for (name, value) in presets.iter().chain(request.options.iter()) {
            options = options.with(self.option(name)?.name, value.clone());
        }
        Ok(Request {
            options,
            ..request.clone()
        })
    }

    /// The expression to pass to `with_options`, or `None` where `with_config` does the same.
    pub fn options_source(&self, request: &Request) -> Option<String> {
        (self.rust?.options)(&self.checked(request, &self.presets).ok()?)
    }

    /// Sizes a filter without allocating it, or says why there is none.
    pub fn plan(&self, request: &Request) -> Result<Plan, Error> {
        self.factory.plan(&self.checked(request, &self.presets)?)
    }

    /// An empty filter.
    pub fn build(&self, request: &Request) -> Result<Box<dyn Subject>, Error> {
        self.factory.build(&self.checked(request, &self.presets)?)
    }

    /// A copy of a filter that was saved with `hash`.
    pub fn load(&self, saved: &[u8], hash: AnyHash) -> Result<Box<dyn Subject>, Error> {
        self.factory.load(saved, hash)
    }

    /// A saved filter, queried in place.
    pub fn view<'a>(&self, saved: &'a [u8], hash: AnyHash) -> Result<View<'a, AnyFilter>, Error> {
        let view = self.factory.view(saved, hash)?;
        Ok(view.wrapped(|subject| AnyFilter::holding(self, subject)))
    }

    /// Reads the bytes of the other system whose filter this is; see
    /// [`Foreign::import`](crate::foreign::Foreign::import).
    pub fn import(&self, bytes: &[u8], capacity: Option<u64>) -> Result<AnyFilter, Error> {
        Ok(AnyFilter::holding(
            self,
            self.factory.import(bytes, capacity)?,
        ))
    }
}

impl std::fmt::Debug for Variant {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(self.name)
    }
}
