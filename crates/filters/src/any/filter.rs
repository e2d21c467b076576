//! The filter whose variant is chosen at run time.

use std::fmt;
use std::io::Write;
use std::time::Duration;

use super::keys::in_runs;
use super::registry::BUILTIN;
use super::{Call, Capabilities, Combination, Request, Subject, Variant};
use crate::hash::HashFunction;
use crate::options::Options;
use crate::{Config, Error, Filter, Full, Info, Inserted, Key, TryInsert, Usage, View};

/// A filter whose variant and hash are chosen at run time. It costs one indirect call a batch, and
/// what its variant cannot do is an error.
///
/// ```
/// use bloomlab::prelude::*;
///
/// let mut filter = AnyFilter::new("cuckoo", &Config::new(1_000, Size::Rate(0.01)))?;
/// filter.try_insert("alice")?;
/// let again = AnyFilter::from_bytes(&filter.to_bytes()?)?; // any variant, any portable hash
/// assert!(again.contains("alice"));
/// # Ok::<(), bloomlab::Error>(())
/// ```
///
/// These calls know the built-in variants. A [`Registry`](super::Registry) has the same for others.
/// A variant that is built once takes its keys, then [`finish`](Self::finish), then lookups.
pub struct AnyFilter {
    subject: Box<dyn Subject>,
    variant: &'static str,
    capabilities: Capabilities,
}

impl AnyFilter {
    /// An empty filter of the variant called `name`.
    pub fn new<H: HashFunction + Default>(name: &str, config: &Config<H>) -> Result<Self, Error> {
        Self::with_options(name, config, Options::default())
    }

    /// [`new`](Self::new) with the variant's own settings. One that it lacks is an error.
    pub fn with_options<H: HashFunction + Default>(
        name: &str,
        config: &Config<H>,
        options: Options,
    ) -> Result<Self, Error> {
        BUILTIN.build(
            name,
            &Request {
                options,
                ..Request::of(config)
            },
        )
    }

    /// Reads a saved filter.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        BUILTIN.load(bytes)
    }

    /// A read-only filter over saved bytes, with no copy of its table.
    pub fn view(bytes: &[u8]) -> Result<View<'_, Self>, Error> {
        BUILTIN.view(bytes)
    }

    /// Takes over a filter that `variant` made.
    pub fn holding(variant: &Variant, subject: Box<dyn Subject>) -> Self {
        Self {
            subject,
            variant: variant.name,
            capabilities: variant.capabilities,
        }
    }

    /// What its variant can do.
    pub fn capabilities(&self) -> Capabilities {
        self.capabilities
    }

    /// Builds a filter that is built once, from the keys so far. It does nothing to any other.
    pub fn finish(&mut self) -> Result<(), Error> {
        self.subject.finish()
    }

    /// Undoes one insert of each key, and returns how many were found. As with
    /// [`Remove`](crate::Remove), give only keys that went in.
    pub fn remove_batch<K: Key>(&mut self, keys: &[K]) -> Result<usize, Error> {
        (self.capabilities.remove).ok_or(Error::Unsupported("remove keys"))?;
        let mut found = 0;
        in_runs(keys, |run| {
            found += self.subject.remove(run, Call::Batch);
            run.len()
        });
        Ok(found)
    }

    /// [`remove_batch`](Self::remove_batch) of one key.
    pub fn remove(&mut self, key: impl Key) -> Result<bool, Error> {
        Ok(self.remove_batch(&[key])? == 1)
    }

    /// See [`Merge::union_with`](crate::Merge::union_with).
    pub fn union_with(&mut self, other: &Self) -> Result<(), Error> {
        self.subject.combine(other.subject(), Combination::Union)
    }

    /// See [`Merge::intersect_with`](crate::Merge::intersect_with).
    pub fn intersect_with(&mut self, other: &Self) -> Result<(), Error> {
        self.subject
            .combine(other.subject(), Combination::Intersection)
    }

    /// Tells the time to a filter that forgets keys.
    pub fn advance_to(&mut self, now: Duration) -> Result<(), Error> {
        self.subject.advance_to(now);
        (self.capabilities.expire).ok_or(Error::Unsupported("forget keys by time"))
    }

    /// Writes the filter in the saved format.
    pub fn write_to(&self, mut writer: impl Write) -> Result<(), Error> {
        self.subject.save(&mut writer)
    }

    /// The bytes that [`write_to`](Self::write_to) writes.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        self.write_to(&mut bytes).map(|()| bytes)
    }

    /// The filter's own calls, for keys whose type is known only at run time, and for export.
    pub fn subject(&self) -> &dyn Subject {
        &*self.subject
    }

    /// [`subject`](Self::subject), to change it.
    pub fn subject_mut(&mut self) -> &mut dyn Subject {
        &mut *self.subject
    }

    /// [`subject`](Self::subject), to own it or to [share](Subject::share) it between threads.
    pub fn into_subject(self) -> Box<dyn Subject> {
        self.subject
    }
}

/// A filter that does not describe itself, or is yet to be built, has no counts, and NaN for rates.
impl Filter for AnyFilter {
    fn contains(&self, key: impl Key) -> bool {
        let mut answer = [false];
        in_runs(&[key], |run| {
            self.subject.contains(run, Call::Single, &mut answer);
            1
        });
        answer[0]
    }

    fn contains_batch<K: Key>(&self, keys: &[K], mut answers: &mut [bool]) {
        assert_eq!(keys.len(), answers.len(), "one answer for each key");
        in_runs(keys, |run| {
            let answers = answers.split_off_mut(..run.len()).expect("checked above");
            self.subject.contains(run, Call::Batch, answers);
            run.len()
        });
    }

    fn info(&self) -> Info {
        (self.subject.info()).unwrap_or_else(|| Info::new(self.variant, self.subject.bytes()))
    }

    fn predicted_fpr(&self) -> f64 {
        self.subject.model_rate().unwrap_or(f64::NAN)
    }

    fn usage(&self) -> Usage {
        self.subject
            .usage()
            .unwrap_or(Usage::counted(f64::NAN, 0, f64::NAN, 0))
    }
}

/// A filter that is built once refuses every key after [`finish`](AnyFilter::finish).
impl TryInsert for AnyFilter {
    fn try_insert(&mut self, key: impl Key) -> Result<Inserted, Full> {
        // A filter that is yet to be built cannot tell, and "maybe" is never wrong.
        let was_present = self.capabilities.built_once || self.contains(&key);
        self.try_insert_batch(&[key])?;
        Ok(Inserted::after(was_present))
    }

    fn try_insert_batch<K: Key>(&mut self, keys: &[K]) -> Result<(), Full> {
        let call = if keys.len() == 1 {
            Call::Single
        } else {
            Call::Batch
        };
        let accepted = in_runs(keys, |run| self.subject.insert(run, call));
        if accepted > 0 {
            self.subject.note_key_type(K::TYPE);
        }
        Full::unless_all(accepted, keys)
    }

    /// # Panics
    ///
    /// If the filter is built once, and so cannot be emptied.
    fn clear(&mut self) {
        assert!(
            self.subject.clear(),
            "a {} filter cannot be emptied",
            self.variant
        );
    }
}

impl fmt::Debug for AnyFilter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.info().fmt(f)
    }
}
