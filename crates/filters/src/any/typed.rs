//! A typed filter as a [`Subject`].

use std::any::Any;
use std::io::Write;
use std::time::Duration;

use super::entry::Registrable;
use super::{Call, Combination, Keys, SharedSubject, Subject};
use crate::prelude::*;
use crate::{Error, Info, KeyType, Usage, with_keys};

type Share<F> = fn(Typed<F>) -> Result<Box<dyn SharedSubject>, Error>;

/// The calls that only some filters have, freed of their trait bounds.
pub struct Calls<F> {
    pub insert: fn(&mut F, Keys<'_>, Call) -> usize,
    pub remove: fn(&mut F, Keys<'_>, Call) -> usize,
    pub clear: Option<fn(&mut F)>,
    pub combine: fn(&mut F, &F, Combination) -> Result<(), Error>,
    pub share: Share<F>,
    pub advance_to: fn(&mut F, Duration),
    pub export: fn(&F, &mut dyn Write) -> Result<(), Error>,
}

impl<F> Clone for Calls<F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<F> Copy for Calls<F> {}

impl<F: Registrable> Calls<F> {
    pub const NONE: Self = Self {
        insert: |_, _, _| 0,
        remove: |_, _, _| 0,
        clear: None,
        combine: |_, _, _| Err(Error::Unsupported("be merged")),
        share: |_| Err(Error::Unsupported("be shared between threads")),
        advance_to: |_, _| (),
        export: |_, _| Err(Error::Unsupported("be exported")),
    };

    pub fn hold(self, filter: F) -> Box<dyn Subject> {
        Box::new(Typed {
            filter,
            calls: self,
        })
    }
}

/// Answers `$keys` from anything that has `contains` and `contains_batch`.
macro_rules! answer {
    ($filter:expr, $keys:expr, $call:expr, $answers:expr) => {
        with_keys!($keys, keys => match $call {
            Call::Batch => $filter.contains_batch(keys, $answers),
            Call::Single => {
                for (answer, key) in $answers.iter_mut().zip(keys) {
                    *answer = $filter.contains(key);
                }
            }
        })
    };
}

fn contains(filter: &impl Filter, keys: Keys<'_>, call: Call, answers: &mut [bool]) {
    answer!(filter, keys, call, answers);
}

pub struct Typed<F> {
    pub filter: F,
    pub calls: Calls<F>,
}

impl<F: Registrable> Subject for Typed<F> {
    fn insert(&mut self, keys: Keys<'_>, call: Call) -> usize {
        (self.calls.insert)(&mut self.filter, keys, call)
    }

    fn contains(&self, keys: Keys<'_>, call: Call, answers: &mut [bool]) {
        contains(&self.filter, keys, call, answers);
    }

    fn bytes(&self) -> u64 {
        self.filter.bytes()
    }

    fn clear(&mut self) -> bool {
        self.calls
            .clear
            .map(|clear| clear(&mut self.filter))
            .is_some()
    }

    fn remove(&mut self, keys: Keys<'_>, call: Call) -> usize {
        (self.calls.remove)(&mut self.filter, keys, call)
    }

    fn advance_to(&mut self, now: Duration) {
        (self.calls.advance_to)(&mut self.filter, now);
    }

    fn model_rate(&self) -> Option<f64> {
        Some(self.filter.predicted_fpr())
    }

    fn info(&self) -> Option<Info> {
        Some(self.filter.info())
    }

    fn usage(&self) -> Option<Usage> {
        Some(self.filter.usage())
    }

    fn note_key_type(&mut self, key_type: KeyType) {
        self.filter.keying_mut().seen |= key_type as u8;
    }

    fn save(&self, writer: &mut dyn Write) -> Result<(), Error> {
        self.filter.write_to(writer)
    }

    fn merge_saved(&mut self, saved: &[u8]) -> Result<(), Error> {
        let other = F::view_with(saved, self.filter.keying_mut().hash)?;
        (self.calls.combine)(&mut self.filter, &other, Combination::Union)
    }

    fn combine(&mut self, other: &dyn Subject, combination: Combination) -> Result<(), Error> {
        let Some(Self { filter, .. }) = (other as &dyn Any).downcast_ref() else {
            return Err(Error::Incompatible {
                what: "variant",
                ours: F::VARIANT.to_owned(),
                theirs: other
                    .info()
                    .map_or("another", |info| info.variant)
                    .to_owned(),
            });
        };
        (self.calls.combine)(&mut self.filter, filter, combination)
    }

    fn export(&self, writer: &mut dyn Write) -> Result<(), Error> {
        (self.calls.export)(&self.filter, writer)
    }

    fn share(self: Box<Self>) -> Result<Box<dyn SharedSubject>, Error> {
        (self.calls.share)(*self)
    }
}

/// A filter that is built once, before and after.
pub enum Collecting<F: BuildOnce> {
    Keys(F::Builder, KeyType),
    Built(F),
    Failed,
}

impl<F: BuildOnce> Collecting<F> {
    fn built(&self) -> Option<&F> {
        let Self::Built(filter) = self else {
            return None;
        };
        Some(filter)
    }
}

impl<F: Registrable + BuildOnce<Builder: Send + Sync>> Subject for Collecting<F> {
    fn insert(&mut self, keys: Keys<'_>, call: Call) -> usize {
        let Self::Keys(builder, _) = self else {
            return 0;
        };
        with_keys!(keys, keys => match call {
            Call::Batch => builder.insert_batch(keys).map_or(0, |()| keys.len()),
            Call::Single => keys.iter().take_while(|key| builder.insert(key).is_ok()).count(),
        })
    }

    fn note_key_type(&mut self, key_type: KeyType) {
        if let Self::Keys(_, noted) = self {
            *noted = KeyType::covering(*noted as u8 | key_type as u8);
        }
    }

    fn finish(&mut self) -> Result<(), Error> {
        *self = match std::mem::replace(self, Self::Failed) {
            Self::Keys(builder, noted) => {
                let mut filter = builder.build()?;
                filter.keying_mut().seen |= noted as u8;
                Self::Built(filter)
            }
            finished => finished,
        };
        Ok(())
    }

    fn contains(&self, keys: Keys<'_>, call: Call, answers: &mut [bool]) {
        let filter = self
            .built()
            .expect("a filter that is built once needs `finish` before a lookup");
        contains(filter, keys, call, answers);
    }

    fn bytes(&self) -> u64 {
        self.built().map_or(0, F::bytes)
    }

    fn model_rate(&self) -> Option<f64> {
        self.built().map(F::predicted_fpr)
    }

    fn info(&self) -> Option<Info> {
        self.built().map(F::info)
    }

    fn usage(&self) -> Option<Usage> {
        self.built().map(F::usage)
    }

    fn save(&self, writer: &mut dyn Write) -> Result<(), Error> {
        let filter = self
            .built()
            .ok_or(Error::Unsupported("be saved before `finish`"))?;
        filter.write_to(writer)
    }
}

pub struct Shared<F: IntoConcurrent> {
    pub filter: F::Shared,
    pub calls: Calls<F>,
}

impl<F: Registrable + IntoConcurrent> SharedSubject for Shared<F> {
    fn insert(&self, keys: Keys<'_>, call: Call) {
        with_keys!(keys, keys => match call {
            Call::Batch => self.filter.insert_batch(keys),
            Call::Single => keys.iter().for_each(|key| _ = self.filter.insert(key)),
        });
    }

    fn contains(&self, keys: Keys<'_>, call: Call, answers: &mut [bool]) {
        answer!(self.filter, keys, call, answers);
    }

    fn into_subject(self: Box<Self>) -> Box<dyn Subject> {
        self.calls.hold(self.filter.into_inner())
    }
}
