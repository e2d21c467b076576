//! The forms that a filter is saved in.

use std::fmt::{self, Debug, Display};
use std::iter;
use std::str::FromStr;

use bloomlab_runner::registry::{ForeignFormat, UnknownName};

/// Our own format, which holds any variant, or another system's.
#[derive(Clone, Copy, Default)]
pub enum Format {
    #[default]
    Bloomlab,
    Foreign(ForeignFormat),
}

impl Format {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        iter::once(Self::Bloomlab).chain(ForeignFormat::ALL.map(Self::Foreign))
    }

    pub fn name(self) -> &'static str {
        self.foreign().map_or("bloomlab", |format| format.name)
    }

    pub fn foreign(self) -> Option<ForeignFormat> {
        match self {
            Self::Bloomlab => None,
            Self::Foreign(format) => Some(format),
        }
    }
}

impl FromStr for Format {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        let formats = Vec::from_iter(Self::all());
        bloomlab::names::find("format", name, &formats, |format| format.name()).copied()
    }
}

impl Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Debug for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}
