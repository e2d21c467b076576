//! A filter behind a trait object, which is called once for each batch of keys.

use std::any::Any;
use std::io::Write;
use std::time::Duration;

use super::Keys;
use crate::{Error, Info, KeyType, Usage};

/// Which of a filter's interfaces handles a batch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "lowercase"))]
pub enum Call {
    /// One call for many keys.
    #[default]
    Batch,
    /// One call a key.
    Single,
}

impl Call {
    /// `batch` or `single`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Batch => "batch",
            Self::Single => "single",
        }
    }
}

/// How two filters are merged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Combination {
    /// Into the keys of either.
    Union,
    /// Into the keys of both.
    Intersection,
}

/// Any filter, ours or not, as [`AnyFilter`](super::AnyFilter) and the runner hold it.
///
/// Three methods are required; the rest go with the variant's
/// [`Capabilities`](super::Capabilities).
pub trait Subject: Any + Send + Sync {
    /// Returns how many leading keys were accepted.
    fn insert(&mut self, keys: Keys<'_>, call: Call) -> usize;

    /// `answers` is as long as `keys`.
    fn contains(&self, keys: Keys<'_>, call: Call, answers: &mut [bool]);

    /// All the heap memory that the filter holds.
    fn bytes(&self) -> u64;

    /// Called after the last insert and before the first lookup. A filter that is built once is
    /// built here.
    fn finish(&mut self) -> Result<(), Error> {
        Ok(())
    }

    /// Empties the filter and writes to all of its table, so that a timer sees no page faults.
    /// Returns `false` if it cannot; build a new one then.
    fn clear(&mut self) -> bool {
        false
    }

    /// Returns how many keys were found.
    fn remove(&mut self, _keys: Keys<'_>, _call: Call) -> usize {
        0
    }

    /// Tells a filter that expires keys by time what the time is.
    fn advance_to(&mut self, _now: Duration) {}

    /// The formula's rate for the inserts so far.
    fn model_rate(&self) -> Option<f64> {
        None
    }

    /// The parameters and count.
    fn info(&self) -> Option<Info> {
        None
    }

    /// How full the table is. This scans it.
    fn usage(&self) -> Option<Usage> {
        None
    }

    /// The rate that follows from the table's contents, with no probing.
    fn filled_rate(&self) -> Option<f64> {
        self.usage().map(|usage| usage.current_fpr)
    }

    /// Records the type of keys that went in as a [`Keys`] of another.
    fn note_key_type(&mut self, _key_type: KeyType) {}

    /// Writes the filter in the saved format.
    fn save(&self, _writer: &mut dyn Write) -> Result<(), Error> {
        Err(Error::Unsupported("be saved"))
    }

    /// Adds the keys of a saved filter of the same variant, or changes nothing.
    fn merge_saved(&mut self, _saved: &[u8]) -> Result<(), Error> {
        Err(Error::Unsupported("be merged"))
    }

    /// Merges in another filter of the same variant, or changes nothing.
    fn combine(&mut self, _other: &dyn Subject, _: Combination) -> Result<(), Error> {
        Err(Error::Unsupported("be merged"))
    }

    /// Writes the filter as the other system does whose filter it is.
    fn export(&self, _writer: &mut dyn Write) -> Result<(), Error> {
        Err(Error::Unsupported("be exported"))
    }

    /// The form that threads share.
    fn share(self: Box<Self>) -> Result<Box<dyn SharedSubject>, Error> {
        Err(Error::Unsupported("be shared between threads"))
    }
}

/// A filter that many threads insert into and query at once.
pub trait SharedSubject: Send + Sync {
    /// Adds `keys`.
    fn insert(&self, keys: Keys<'_>, call: Call);

    /// `answers` is as long as `keys`.
    fn contains(&self, keys: Keys<'_>, call: Call, answers: &mut [bool]);

    /// The ordinary form again.
    fn into_subject(self: Box<Self>) -> Box<dyn Subject>;
}
