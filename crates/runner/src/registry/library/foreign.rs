//! The filters of other systems: ordinary variants, and the formats that `--format` names.

use std::io::Write;
use std::marker::PhantomData;

use bloomlab::foreign::{Foreign, GuavaBloom, ParquetBloom, Sizing, SparkV1Bloom, SparkV2Bloom};
use bloomlab::prelude::*;
use bloomlab::{Error, Plan};

use super::adapters::Dynamic;
use super::settings::Settings;
use super::{Kit, Loadable, Made};
use crate::registry::{
    AnyHash, Factory, OptionKind, OptionSpec, Request, SavedView, Subject, Variant,
};

/// Another system's file format. It shares its name with the variant that it stores.
#[derive(Clone, Copy)]
pub struct ForeignFormat {
    pub name: &'static str,
    summary: &'static str,
    chooses_k: bool,
    /// Whether the system hashes a 32-bit integer as 4 bytes, and not as a 64-bit one.
    pub narrow_int32: bool,
    calls: &'static dyn Calls,
}

impl ForeignFormat {
    pub const PARQUET: Self = Self {
        name: "parquet",
        summary: "Parquet's filter: split-block with XXH64",
        chooses_k: false,
        narrow_int32: true,
        calls: &Typed::<ParquetBloom>(PhantomData),
    };

    pub const ALL: [Self; 4] = [
        Self::PARQUET,
        Self {
            name: "guava",
            summary: "Guava's BloomFilter: classic, with double hashing",
            chooses_k: true,
            narrow_int32: true,
            calls: &Typed::<GuavaBloom>(PhantomData),
        },
        Self {
            name: "spark-v1",
            summary: "Spark's BloomFilter V1: classic, with 31-bit positions",
            chooses_k: true,
            narrow_int32: false,
            calls: &Typed::<SparkV1Bloom>(PhantomData),
        },
        Self {
            name: "spark-v2",
            summary: "Spark's BloomFilter V2: classic, with double hashing",
            chooses_k: true,
            narrow_int32: false,
            calls: &Typed::<SparkV2Bloom>(PhantomData),
        },
    ];

    pub fn variant(self) -> Variant {
        let mut variant = self.calls.variant(self.name, self.summary);
        variant.capabilities.chooses_k = self.chooses_k;
        variant
    }

    /// An empty filter.
    pub fn build(self, request: &Request) -> Result<Box<dyn Exportable>, Error> {
        self.calls.exportable(request)
    }

    /// Reads the other system's bytes; see [`Foreign::import`].
    pub fn import(self, bytes: &[u8], capacity: Option<u64>) -> Result<Box<dyn Exportable>, Error> {
        self.calls.import(bytes, capacity)
    }
}

/// A filter that another system can read.
pub trait Exportable: Subject {
    fn export(&self, writer: &mut dyn Write) -> Result<(), Error>;

    /// Adds the keys of a filter in the same format, or changes nothing.
    fn merge_exported(&mut self, bytes: &[u8]) -> Result<(), Error>;
}

impl<F: ForeignFilter> Exportable for Dynamic<F> {
    fn export(&self, writer: &mut dyn Write) -> Result<(), Error> {
        self.filter.export(writer)
    }

    fn merge_exported(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.filter.union_with(&F::import(bytes, None)?)
    }
}

trait ForeignFilter:
    Loadable<Function: Default>
    + Foreign
    + Build<Hash = Self::Function, Options = Sizing>
    + TryInsert
    + Merge
    + IntoConcurrent
{
}

impl ForeignFilter for ParquetBloom {}
impl ForeignFilter for GuavaBloom {}
impl ForeignFilter for SparkV1Bloom {}
impl ForeignFilter for SparkV2Bloom {}

/// What a [`ForeignFormat`] needs of its filter type.
trait Calls: Sync {
    fn variant(&self, name: &'static str, summary: &'static str) -> Variant;

    fn exportable(&self, request: &Request) -> Result<Box<dyn Exportable>, Error>;

    fn import(&self, bytes: &[u8], capacity: Option<u64>) -> Result<Box<dyn Exportable>, Error>;
}

struct Typed<F>(PhantomData<F>);

impl<F: ForeignFilter> Typed<F> {
    fn kit() -> Kit<F> {
        Kit::dynamic().merge().concurrent()
    }

    fn adopt(filter: F) -> Box<dyn Exportable> {
        let (hash, powers) = (F::Function::default(), Self::kit().powers);
        Box::new(Dynamic {
            filter,
            hash,
            powers,
        })
    }
}

impl<F: ForeignFilter> Calls for Typed<F> {
    fn variant(&self, name: &'static str, summary: &'static str) -> Variant {
        let mut variant = Variant::new(name, summary, Self(PhantomData));
        variant.capabilities = Self::kit().capabilities;
        variant.capabilities.own_hash = Some(F::Function::default().name());
        variant.options = Sizing::SPECS;
        variant
    }

    fn exportable(&self, request: &Request) -> Result<Box<dyn Exportable>, Error> {
        let config = request.config_with(F::Function::default());
        F::with_options(&config, &Sizing::read(request)).map(Self::adopt)
    }

    fn import(&self, bytes: &[u8], capacity: Option<u64>) -> Result<Box<dyn Exportable>, Error> {
        F::import(bytes, capacity).map(Self::adopt)
    }
}

impl<F: ForeignFilter> Factory for Typed<F> {
    fn plan(&self, request: &Request) -> Result<Plan, Error> {
        (Self::kit().plan)(&request.config_with(F::Function::default()), request)
    }

    fn build(&self, request: &Request) -> Made {
        Self::kit().build(request, F::Function::default())
    }

    fn load(&self, saved: &[u8], _: AnyHash) -> Made {
        Self::kit().load(saved, F::Function::default())
    }

    fn view<'a>(&self, saved: &'a [u8], _: AnyHash) -> Result<Box<dyn SavedView + 'a>, Error> {
        Ok(Box::new(F::view_with(saved, F::Function::default())?))
    }
}

impl Settings for Sizing {
    const SPECS: &'static [OptionSpec] = &[OptionSpec {
        name: "sizing",
        help: "ours (the default) meets the rate; writer follows the other system's rule",
        kind: OptionKind::Choice(&["ours", "writer"]),
    }];

    fn read(request: &Request) -> Self {
        match request.options.choice("sizing") {
            Some("writer") => Self::Writer,
            _ => Self::Ours,
        }
    }

    fn expression(&self) -> String {
        format!("bloomlab::foreign::Sizing::{self:?}")
    }
}
