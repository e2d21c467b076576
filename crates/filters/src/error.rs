//! What can go wrong when sizing, merging, saving or loading a filter.

/// Why a filter could not be sized, merged, saved or loaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A parameter is outside its range.
    #[error("{name} is {value}, but must be {expected}")]
    Parameter {
        /// The parameter.
        name: &'static str,
        /// The value given.
        value: String,
        /// The values that work.
        expected: String,
    },
    /// The parameters are valid, but no filter of this variant has that rate or size.
    #[error("{0}")]
    Unreachable(String),
    /// A filter that is built once found no table for its keys.
    #[error("no {variant} filter was found in {attempts} attempts")]
    Unsolved {
        /// The variant's name.
        variant: &'static str,
        /// How often it was tried.
        attempts: u32,
    },
    /// The variant lacks an ability. The text completes "this variant cannot".
    #[error("this variant cannot {0}")]
    Unsupported(&'static str),
    /// A variant, hash or option has no such name.
    #[cfg(feature = "any")]
    #[error(transparent)]
    Unknown(#[from] crate::names::UnknownName),
    /// An insert was refused.
    #[error(transparent)]
    Full(#[from] Full),
    /// The system refused the memory.
    #[error("cannot allocate {bytes} bytes")]
    OutOfMemory {
        /// The size asked for.
        bytes: u64,
    },
    /// Two filters cannot be merged.
    #[error("the filters differ in {what}: {ours} against {theirs}")]
    Incompatible {
        /// The first thing in which they differ.
        what: &'static str,
        /// Its value in the filter being changed.
        ours: String,
        /// Its value in the other filter.
        theirs: String,
    },
    /// The filter's hashes would differ in another program, which would then lose keys.
    #[error("a filter keyed through {0} cannot be saved, as its hashes differ between builds")]
    NotPortable(&'static str),
    /// The bytes are not a whole, valid filter.
    #[error("{0}")]
    Corrupt(String),
    /// The bytes are a valid filter of another variant or hash than the one asked for.
    #[error("the saved filter's {what} is {found}, not {expected}")]
    Mismatch {
        /// "variant" or "hash".
        what: &'static str,
        /// What the file holds.
        found: String,
        /// What was asked for.
        expected: &'static str,
    },
    /// Writing failed.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

/// A refused insert. The filter holds what it held before the refused key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "the filter has no room for this key: it is full, cannot grow, or holds the key too many times"
)]
pub struct Full {
    /// How many leading keys of the batch went in. Zero for a one-key call.
    pub accepted: usize,
}

impl Full {
    /// The outcome of a batch of which `accepted` keys went in.
    pub(crate) fn unless_all<K>(accepted: usize, keys: &[K]) -> Result<(), Self> {
        if accepted < keys.len() {
            Err(Self { accepted })
        } else {
            Ok(())
        }
    }
}

/// Fails with [`Error::Parameter`] unless `valid`.
pub(crate) fn require(
    valid: bool,
    name: &'static str,
    value: impl ToString,
    expected: &str,
) -> Result<(), Error> {
    valid.ok_or_else(|| invalid(name, value, expected))
}

pub(crate) fn invalid(name: &'static str, value: impl ToString, expected: &str) -> Error {
    Error::Parameter {
        name,
        value: value.to_string(),
        expected: expected.to_owned(),
    }
}

/// Fails with [`Error::Incompatible`] unless the two values are equal.
pub(crate) fn require_same<T: PartialEq + ToString>(
    what: &'static str,
    ours: T,
    theirs: T,
) -> Result<(), Error> {
    if ours == theirs {
        return Ok(());
    }
    Err(Error::Incompatible {
        what,
        ours: ours.to_string(),
        theirs: theirs.to_string(),
    })
}
