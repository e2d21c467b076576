//! An entry of the registry.

use std::sync::Arc;

use bloomlab::hash::{AnyHash, HashFunction};
use bloomlab::{Config, Error, KeyType, Plan, SimdLevel, Size, Spelling};

use super::subject::lacks;
use super::{OptionSpec, Options, SavedView, Subject, UnknownName};

/// The filter that is wanted, whatever its variant.
#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    pub capacity: u64,
    pub size: Size,
    /// Ignored by a variant that has no choice of k.
    pub k: Option<u32>,
    pub options: Options,
    /// Ignored by a variant that has its own.
    pub hash: AnyHash,
    pub seed: u64,
    pub simd: SimdLevel,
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
        Self {
            capacity,
            size,
            k: None,
            options: Options::default(),
            hash: AnyHash::default(),
            seed: 0,
            simd: SimdLevel::best(),
            key_type: KeyType::Unknown,
            spelling: Spelling::Unrecorded,
            mean_key_bytes: None,
        }
    }

    /// The request as the library takes it.
    pub fn config(&self) -> Config<AnyHash> {
        self.config_with(self.hash)
    }

    pub fn config_with<H: HashFunction>(&self, hash: H) -> Config<H> {
        let config = Config::new(self.capacity, self.size).k(self.k).hash(hash);
        config
            .seed(self.seed)
            .simd(self.simd)
            .key_type(self.key_type)
            .spelling(self.spelling)
    }
}

/// What a variant can do. The default is a filter that takes inserts and nothing more.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Capabilities {
    /// It takes no key after [`Subject::finish`].
    pub built_once: bool,
    /// It may refuse an insert, and stores every repeat.
    pub refuses: bool,
    pub remove: bool,
    /// Its rate holds past its capacity.
    pub grow: bool,
    /// It keeps only a window of keys: the last `capacity` inserts, unless its `window` option
    /// gives a time.
    pub expire: bool,
    pub merge: bool,
    pub concurrent: bool,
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

    fn build(&self, request: &Request) -> Result<Box<dyn Subject>, Error>;

    fn load(&self, _saved: &[u8], _hash: AnyHash) -> Result<Box<dyn Subject>, Error> {
        Err(lacks("be loaded"))
    }

    fn view<'a>(&self, _saved: &'a [u8], _hash: AnyHash) -> Result<Box<dyn SavedView + 'a>, Error> {
        Err(lacks("be loaded"))
    }
}

/// How a program names a variant of the `bloomlab` crate, given `use bloomlab::prelude::*`.
#[derive(Clone, Copy, Debug)]
pub struct RustApi {
    pub type_name: &'static str,
    /// The expression to pass to `with_options`, or `None` where `with_config` does the same.
    pub options: fn(&Request) -> Option<String>,
}

/// A kind of filter.
#[derive(Clone)]
pub struct Variant {
    pub name: &'static str,
    /// One line for `bloomlab list`.
    pub summary: &'static str,
    pub capabilities: Capabilities,
    pub options: &'static [OptionSpec],
    pub rust: Option<RustApi>,
    factory: Arc<dyn Factory>,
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
            factory: Arc::new(factory),
        }
    }

    pub fn option(&self, name: &str) -> Result<&'static OptionSpec, UnknownName> {
        let what = format!("option of {}", self.name);
        bloomlab::names::find(&what, name, self.options, |option| option.name)
    }

    /// Sizes a filter without allocating it, or says why there is none.
    pub fn plan(&self, request: &Request) -> Result<Plan, Error> {
        self.factory.plan(request)
    }

    /// An empty filter.
    pub fn build(&self, request: &Request) -> Result<Box<dyn Subject>, Error> {
        self.factory.build(request)
    }

    /// A copy of a saved filter; see [`Registry::identify`](super::Registry::identify).
    pub fn load(&self, saved: &[u8], hash: AnyHash) -> Result<Box<dyn Subject>, Error> {
        self.factory.load(saved, hash)
    }

    /// A saved filter, queried in place.
    pub fn view<'a>(
        &self,
        saved: &'a [u8],
        hash: AnyHash,
    ) -> Result<Box<dyn SavedView + 'a>, Error> {
        self.factory.view(saved, hash)
    }
}

impl std::fmt::Debug for Variant {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(self.name)
    }
}
