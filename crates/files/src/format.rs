//! The forms that a filter is saved in.

use std::fmt::{self, Display};
use std::io::Write;
use std::str::FromStr;

use bloomlab::any::Registry;
use bloomlab::names::{self, UnknownName};
use bloomlab::{AnyFilter, Error};

/// Our own format, which holds any variant, or another system's, which holds the variant of its name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Bloomlab,
    Parquet,
    Guava,
    SparkV1,
    SparkV2,
}

impl Format {
    pub const ALL: [Self; 5] = [
        Self::Bloomlab,
        Self::Parquet,
        Self::Guava,
        Self::SparkV1,
        Self::SparkV2,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Bloomlab => "bloomlab",
            Self::Parquet => "parquet",
            Self::Guava => "guava",
            Self::SparkV1 => "spark-v1",
            Self::SparkV2 => "spark-v2",
        }
    }

    pub fn is_foreign(self) -> bool {
        self != Self::Bloomlab
    }

    /// Whether the system hashes a 32-bit integer as 4 bytes, and not as a 64-bit one.
    pub(crate) fn has_narrow_ints(self) -> bool {
        matches!(self, Self::Parquet | Self::Guava)
    }

    /// `capacity` is for the formats that store none.
    pub(crate) fn load(
        self,
        registry: &Registry,
        bytes: &[u8],
        capacity: Option<u64>,
    ) -> Result<AnyFilter, Error> {
        match self.is_foreign() {
            true => registry.variant(self.name())?.import(bytes, capacity),
            false => registry.load(bytes),
        }
    }

    /// Adds to `filter` the keys of one that is saved in this format.
    pub(crate) fn merge(
        self,
        registry: &Registry,
        filter: &mut AnyFilter,
        bytes: &[u8],
    ) -> Result<(), Error> {
        match self.is_foreign() {
            true => filter.union_with(&self.load(registry, bytes, None)?),
            false => filter.subject_mut().merge_saved(bytes),
        }
    }

    pub(crate) fn write(self, filter: &AnyFilter, writer: &mut dyn Write) -> Result<(), Error> {
        match self.is_foreign() {
            true => filter.subject().export(writer),
            false => filter.write_to(writer),
        }
    }
}

impl FromStr for Format {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        names::find("format", name, &Self::ALL, |format| format.name()).copied()
    }
}

impl Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
