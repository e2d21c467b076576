//! From a filter type and its traits to a [`Variant`].

use std::any::Any;
use std::time::Duration;

use super::typed::{Calls, Collecting, Shared, Typed};
use super::{Call, Capabilities, Combination, Factory, Request, RustApi, Subject, Variant};
use crate::hash::{AnyHash, HashFunction};
use crate::options::{OptionSpec, Settings};
use crate::prelude::*;
use crate::{Error, Plan, View, with_keys};

/// A filter type that can be registered: a [`TableFilter`](crate::TableFilter) or an exact set.
pub trait Registrable: Filter + Save<Hash: Default> + Send + Sync + 'static {}

impl<F: Filter + Save<Hash: Default> + Send + Sync + 'static> Registrable for F {}

type Made = Result<Box<dyn Subject>, Error>;

/// The filter type `F` on its way into a [`Registry`](super::Registry). Each method adds an ability
/// that the type has.
///
/// If `F` hashes with [`AnyHash`], a request picks the hash. Any other hash is the variant's own.
pub struct Entry<F> {
    capabilities: Capabilities,
    options: &'static [OptionSpec],
    source: fn(&Request) -> Option<String>,
    type_name: Option<&'static str>,
    plan: fn(&Request) -> Result<Plan, Error>,
    build: fn(&Request, Calls<F>) -> Made,
    import: fn(&[u8], Option<u64>) -> Result<F, Error>,
    calls: Calls<F>,
}

/// `hash` if `H` is [`AnyHash`], and otherwise the one hash that `H` is.
fn as_hash<H: HashFunction + Default>(hash: AnyHash) -> H {
    (&hash as &dyn Any)
        .downcast_ref()
        .copied()
        .unwrap_or_default()
}

fn config<H: HashFunction + Default>(request: &Request) -> Config<H> {
    request.config_with(as_hash(request.hash))
}

fn settings<S: Settings>(request: &Request) -> Result<S, Error> {
    let settings = S::read(&request.options)?;
    Ok(request
        .mean_key_bytes
        .into_iter()
        .fold(settings, S::for_strings))
}

impl<F: Registrable> Entry<F> {
    fn new(
        plan: fn(&Request) -> Result<Plan, Error>,
        build: fn(&Request, Calls<F>) -> Made,
    ) -> Self {
        let takes_k = |k| {
            let request = Request {
                k: Some(k),
                ..Request::new(1, Size::Bits(1 << 10))
            };
            plan(&request).is_ok_and(|plan| plan.k == Some(k))
        };
        let hash = <F as crate::saved::Persist>::Hash::default();
        Self {
            capabilities: Capabilities {
                save: true,
                chooses_k: takes_k(1) && takes_k(2),
                own_hash: (!(&hash as &dyn Any).is::<AnyHash>()).then(|| hash.name()),
                ..Capabilities::default()
            },
            options: &[],
            source: |_| None,
            type_name: None,
            plan,
            build,
            import: |_, _| Err(Error::Unsupported("be imported")),
            calls: Calls::NONE,
        }
    }

    /// A filter that starts empty and takes inserts.
    pub fn filled() -> Self
    where
        F: TryInsert + Build<Hash: Default, Options: Settings>,
    {
        let mut entry = Self::new(
            |request| F::plan(&config(request), &settings(request)?),
            |request, calls| Ok(calls.hold(F::with_options(&config(request), &settings(request)?)?)),
        );
        entry.options = F::Options::SPECS;
        entry.source = |request| {
            let source = settings::<F::Options>(request).ok()?.source();
            (source != F::Options::default().source()).then_some(source)
        };
        entry.calls.clear = Some(F::clear);
        entry.calls.insert = |filter, keys, call| {
            with_keys!(keys, keys => match call {
                Call::Batch => filter.try_insert_batch(keys).map_or_else(|full| full.accepted, |()| keys.len()),
                Call::Single => keys.iter().take_while(|key| filter.try_insert(key).is_ok()).count(),
            })
        };
        entry
    }

    /// [`filled`](Self::filled), [`merges`](Self::merges) and [`shares`](Self::shares): all that a
    /// layout has from [`SetsBits`](crate::layout::SetsBits).
    pub fn bloom() -> Self
    where
        F: TryInsert + Build<Hash: Default, Options: Settings> + Merge + IntoConcurrent,
    {
        Self::filled().merges().shares()
    }

    /// A filter that is built once from all of its keys.
    pub fn built_once() -> Self
    where
        F: BuildOnce<Hash: Default, Builder: Send + Sync>,
    {
        let mut entry = Self::new(
            |request| F::plan(&config(request)),
            |request, _| {
                Ok(Box::new(Collecting::<F>::Keys(
                    F::builder(&config(request))?,
                    request.key_type,
                )))
            },
        );
        entry.capabilities.built_once = true;
        entry
    }

    /// It has [`Remove`].
    pub fn removes(mut self) -> Self
    where
        F: Remove,
    {
        self.capabilities.remove = true;
        self.calls.remove = |filter, keys, call| {
            with_keys!(keys, keys => match call {
                Call::Batch => filter.remove_batch(keys),
                Call::Single => keys.iter().filter(|key| filter.remove(key)).count(),
            })
        };
        self
    }

    /// It has [`Merge`].
    pub fn merges(mut self) -> Self
    where
        F: Merge,
    {
        self.capabilities.merge = true;
        self.calls.combine = |ours, theirs, combination| match combination {
            Combination::Union => ours.union_with(theirs),
            Combination::Intersection => ours.intersect_with(theirs),
        };
        self
    }

    /// It has [`IntoConcurrent`].
    pub fn shares(mut self) -> Self
    where
        F: IntoConcurrent,
    {
        self.capabilities.concurrent = true;
        self.calls.share = |Typed { filter, calls }| {
            Ok(Box::new(Shared {
                filter: filter.into_concurrent(),
                calls,
            }))
        };
        self
    }

    /// It forgets old keys, and is told the time through `advance_to`.
    pub fn expires(mut self, advance_to: fn(&mut F, Duration)) -> Self {
        self.capabilities.expire = true;
        self.calls.advance_to = advance_to;
        self
    }

    /// It is another system's filter too.
    #[cfg(feature = "foreign")]
    pub fn foreign(mut self) -> Self
    where
        F: crate::foreign::Foreign,
    {
        self.import = F::import;
        self.calls.export = |filter, writer| filter.export(writer);
        self
    }

    /// It may refuse an insert.
    pub fn refuses(mut self) -> Self {
        self.capabilities.refuses = true;
        self
    }

    /// Its rate holds past its capacity.
    pub fn grows(mut self) -> Self {
        self.capabilities.grow = true;
        self
    }

    pub(super) fn exact(mut self) -> Self {
        self.capabilities.exact = true;
        self
    }

    pub(super) fn in_prelude(mut self, type_name: &'static str) -> Self {
        self.type_name = Some(type_name);
        self
    }

    /// The variant, with one line about it for `bloomlab list`.
    pub fn variant(self, summary: &'static str) -> Variant {
        let Self {
            capabilities,
            options,
            source,
            ..
        } = self;
        let rust = self.type_name.map(|type_name| RustApi {
            type_name,
            options: source,
        });
        Variant {
            capabilities,
            options,
            rust,
            ..Variant::new(F::VARIANT, summary, self)
        }
    }
}

impl<F: Registrable> Factory for Entry<F> {
    fn plan(&self, request: &Request) -> Result<Plan, Error> {
        (self.plan)(request)
    }

    fn build(&self, request: &Request) -> Made {
        (self.build)(request, self.calls)
    }

    fn load(&self, saved: &[u8], hash: AnyHash) -> Made {
        Ok(self.calls.hold(F::from_bytes_with(saved, as_hash(hash))?))
    }

    fn view<'a>(
        &self,
        saved: &'a [u8],
        hash: AnyHash,
    ) -> Result<View<'a, Box<dyn Subject>>, Error> {
        Ok(F::view_with(saved, as_hash(hash))?.wrapped(|filter| self.calls.hold(filter)))
    }

    fn import(&self, bytes: &[u8], capacity: Option<u64>) -> Made {
        Ok(self.calls.hold((self.import)(bytes, capacity)?))
    }
}
