//! Registry entries for the filters of the `bloomlab` crate, derived from their traits.

mod adapters;
pub(super) mod foreign;
mod settings;

use bloomlab::hash::{AnyHash, HashFunction, Xxh3};
use bloomlab::prelude::*;
use bloomlab::{Error, Plan};

use self::adapters::{Dynamic, Powers, Static};
use self::settings::Settings;
use super::{Capabilities, Factory, Request, RustApi, SavedView, Subject, Variant};

/// A variant from a filter type and the [`Kit`] methods that apply to it:
/// `entry!("blocked", "A summary", BlockedBloom: dynamic, merge)`.
macro_rules! entry {
    ($name:literal, $summary:literal, $filter:ident: $kind:ident $(, $power:ident)*) => {
        $crate::registry::library::variant(
            $name,
            $summary,
            stringify!($filter),
            $crate::registry::library::Kit::<$filter>::$kind()$(.$power())*,
            $crate::registry::library::Kit::<$filter<bloomlab::hash::AnyHash>>::$kind()$(.$power())*,
        )
    };
}
pub(super) use entry;

type Config<F> = bloomlab::Config<<F as Loadable>::Function>;
type Made = Result<Box<dyn Subject>, Error>;

/// A filter that the registry can hold, save and load.
pub trait Loadable: Filter + Save<Hash = Self::Function> + Send + Sync + 'static {
    type Function: HashFunction;
}

impl<H: HashFunction, F: Filter + Save<Hash = H> + Send + Sync + 'static> Loadable for F {
    type Function = H;
}

/// The calls of one filter type, without its trait bounds.
pub struct Kit<F: Loadable> {
    capabilities: Capabilities,
    settings: &'static [super::OptionSpec],
    source: fn(&Request) -> Option<String>,
    plan: fn(&Config<F>, &Request) -> Result<Plan, Error>,
    build: fn(&Config<F>, &Request, Powers<F>) -> Made,
    adopt: fn(F, F::Function, Powers<F>) -> Box<dyn Subject>,
    powers: Powers<F>,
}

impl<F: Loadable> Kit<F> {
    /// A filter that starts empty and takes inserts.
    pub fn dynamic() -> Self
    where
        F: TryInsert + Build<Hash = F::Function, Options: Settings>,
    {
        Self {
            capabilities: Capabilities {
                save: true,
                ..Capabilities::default()
            },
            settings: F::Options::SPECS,
            source: |request| F::Options::read(request).source(),
            plan: |config, request| F::plan(config, &F::Options::read(request)),
            build: |config, request, powers| {
                let filter = F::with_options(config, &F::Options::read(request))?;
                Ok(Box::new(Dynamic {
                    filter,
                    hash: config.hash,
                    powers,
                }))
            },
            adopt: |filter, hash, powers| {
                Box::new(Dynamic {
                    filter,
                    hash,
                    powers,
                })
            },
            powers: Powers::default(),
        }
    }

    /// A filter that is built once from all of its keys.
    pub fn built_once() -> Self
    where
        F: BuildOnce<Hash = F::Function, Builder: Send + Sync>,
    {
        Self {
            capabilities: Capabilities {
                save: true,
                built_once: true,
                ..Capabilities::default()
            },
            settings: &[],
            source: |_| None,
            plan: |config, _| F::plan(config),
            build: |config, _, _| Ok(Box::new(Static::<F>::Collecting(F::builder(config)?))),
            adopt: |filter, _, _| Box::new(Static::Built(filter)),
            powers: Powers::default(),
        }
    }

    pub fn remove(mut self) -> Self
    where
        F: Remove,
    {
        self.capabilities.remove = true;
        self.powers.remove = Some(adapters::remove);
        self
    }

    pub fn merge(mut self) -> Self
    where
        F: Merge,
    {
        self.capabilities.merge = true;
        self.powers.union = Some(F::union_with);
        self
    }

    pub fn concurrent(mut self) -> Self
    where
        F: IntoConcurrent + TryInsert,
    {
        self.capabilities.concurrent = true;
        self.powers.share = Some(adapters::share);
        self
    }

    pub fn chooses_k(mut self) -> Self {
        self.capabilities.chooses_k = true;
        self
    }

    pub fn refuses(mut self) -> Self {
        self.capabilities.refuses = true;
        self
    }

    pub fn grow(mut self) -> Self {
        self.capabilities.grow = true;
        self
    }

    pub fn exact(mut self) -> Self {
        self.capabilities.exact = true;
        self
    }

    fn build(&self, request: &Request, hash: F::Function) -> Made {
        (self.build)(&request.config_with(hash), request, self.powers)
    }

    fn load(&self, saved: &[u8], hash: F::Function) -> Made {
        Ok((self.adopt)(
            F::from_bytes_with(saved, hash)?,
            hash,
            self.powers,
        ))
    }
}

impl<H: HashFunction> Kit<RotatingBloom<H>> {
    pub fn expire(mut self) -> Self {
        self.capabilities.expire = true;
        self.powers.advance_to = Some(RotatingBloom::advance_to);
        self
    }
}

/// The default hash is compiled in, as in a user's program. Compiling in every hash would
/// multiply the build time, so the others go through [`AnyHash`].
struct Library<D: Loadable, A: Loadable> {
    default_hash: Kit<D>,
    any_hash: Kit<A>,
}

impl<D, A> Factory for Library<D, A>
where
    D: Loadable<Function = Xxh3>,
    A: Loadable<Function = AnyHash>,
{
    fn plan(&self, request: &Request) -> Result<Plan, Error> {
        (self.any_hash.plan)(&request.config(), request)
    }

    fn build(&self, request: &Request) -> Made {
        if request.hash == AnyHash::default() {
            return self.default_hash.build(request, Xxh3);
        }
        self.any_hash.build(request, request.hash)
    }

    fn load(&self, saved: &[u8], hash: AnyHash) -> Made {
        if hash == AnyHash::default() {
            return self.default_hash.load(saved, Xxh3);
        }
        self.any_hash.load(saved, hash)
    }

    fn view<'a>(&self, saved: &'a [u8], hash: AnyHash) -> Result<Box<dyn SavedView + 'a>, Error> {
        if hash == AnyHash::default() {
            return Ok(Box::new(D::view_with(saved, Xxh3)?));
        }
        Ok(Box::new(A::view_with(saved, hash)?))
    }
}

pub fn variant<D, A>(
    name: &'static str,
    summary: &'static str,
    type_name: &'static str,
    default_hash: Kit<D>,
    any_hash: Kit<A>,
) -> Variant
where
    D: Loadable<Function = Xxh3>,
    A: Loadable<Function = AnyHash>,
{
    let Kit {
        capabilities,
        settings,
        source,
        ..
    } = default_hash;
    let mut variant = Variant::new(
        name,
        summary,
        Library {
            default_hash,
            any_hash,
        },
    );
    variant.capabilities = capabilities;
    variant.options = settings;
    variant.rust = Some(RustApi {
        type_name,
        options: source,
    });
    variant
}
