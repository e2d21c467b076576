//! The library's generic filters behind the runner's trait objects.

use std::io::Write;
use std::time::Duration;

use bloomlab::prelude::*;
use bloomlab::{Error, Info, Usage, View};

use super::Loadable;
use crate::registry::subject::lacks;
use crate::registry::{Call, Keys, SavedView, SharedSubject, Subject};
use crate::with_keys;

type Union<F> = fn(&mut F, &F) -> Result<(), Error>;
type Share<F> = fn(Dynamic<F>) -> Box<dyn SharedSubject>;

/// The calls that only some filters have.
pub struct Powers<F: Loadable> {
    pub remove: Option<fn(&mut F, Keys<'_>, Call) -> usize>,
    pub union: Option<Union<F>>,
    pub share: Option<Share<F>>,
    pub advance_to: Option<fn(&mut F, Duration)>,
}

impl<F: Loadable> Default for Powers<F> {
    fn default() -> Self {
        Self {
            remove: None,
            union: None,
            share: None,
            advance_to: None,
        }
    }
}

impl<F: Loadable> Clone for Powers<F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<F: Loadable> Copy for Powers<F> {}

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

pub fn remove(filter: &mut impl Remove, keys: Keys<'_>, call: Call) -> usize {
    with_keys!(keys, keys => match call {
        Call::Batch => filter.remove_batch(keys),
        Call::Single => keys.iter().filter(|key| filter.remove(key)).count(),
    })
}

pub struct Dynamic<F: Loadable> {
    pub filter: F,
    pub hash: F::Function,
    pub powers: Powers<F>,
}

impl<F: Loadable + TryInsert> Subject for Dynamic<F> {
    fn insert(&mut self, keys: Keys<'_>, call: Call) -> usize {
        let filter = &mut self.filter;
        with_keys!(keys, keys => match call {
            Call::Batch => filter.try_insert_batch(keys).map_or_else(|full| full.accepted, |()| keys.len()),
            Call::Single => keys.iter().take_while(|key| filter.try_insert(key).is_ok()).count(),
        })
    }

    fn contains(&self, keys: Keys<'_>, call: Call, answers: &mut [bool]) {
        contains(&self.filter, keys, call, answers);
    }

    fn bytes(&self) -> u64 {
        self.filter.bytes()
    }

    fn clear(&mut self) -> bool {
        self.filter.clear();
        true
    }

    fn remove(&mut self, keys: Keys<'_>, call: Call) -> usize {
        self.powers
            .remove
            .map_or(0, |remove| remove(&mut self.filter, keys, call))
    }

    fn advance_to(&mut self, now: Duration) {
        if let Some(advance_to) = self.powers.advance_to {
            advance_to(&mut self.filter, now);
        }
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

    fn save(&self, writer: &mut dyn Write) -> Result<(), Error> {
        self.filter.write_to(writer)
    }

    fn merge_saved(&mut self, saved: &[u8]) -> Result<(), Error> {
        let union = self.powers.union.ok_or_else(|| lacks("be merged"))?;
        union(&mut self.filter, &*F::view_with(saved, self.hash)?)
    }

    fn share(self: Box<Self>) -> Result<Box<dyn SharedSubject>, Error> {
        let share = self
            .powers
            .share
            .ok_or_else(|| lacks("be shared between threads"))?;
        Ok(share(*self))
    }
}

pub enum Static<F: BuildOnce> {
    Collecting(F::Builder),
    Built(F),
    Failed,
}

impl<F: BuildOnce> Static<F> {
    fn built(&self) -> Option<&F> {
        match self {
            Self::Built(filter) => Some(filter),
            _ => None,
        }
    }
}

impl<F: Loadable + BuildOnce<Builder: Send + Sync>> Subject for Static<F> {
    fn insert(&mut self, keys: Keys<'_>, call: Call) -> usize {
        let Self::Collecting(builder) = self else {
            return 0;
        };
        with_keys!(keys, keys => match call {
            Call::Batch => builder.insert_batch(keys).map_or(0, |()| keys.len()),
            Call::Single => keys.iter().take_while(|key| builder.insert(key).is_ok()).count(),
        })
    }

    fn finish(&mut self) -> Result<(), Error> {
        *self = match std::mem::replace(self, Self::Failed) {
            Self::Collecting(builder) => Self::Built(builder.build()?),
            finished => finished,
        };
        Ok(())
    }

    fn contains(&self, keys: Keys<'_>, call: Call, answers: &mut [bool]) {
        contains(
            self.built().expect("`finish` comes before a lookup"),
            keys,
            call,
            answers,
        );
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
        self.built()
            .ok_or_else(|| lacks("be saved before it is built"))?
            .write_to(writer)
    }
}

struct Shared<F: Loadable + IntoConcurrent> {
    filter: F::Shared,
    hash: F::Function,
    powers: Powers<F>,
}

pub fn share<F: Loadable + IntoConcurrent + TryInsert>(
    subject: Dynamic<F>,
) -> Box<dyn SharedSubject> {
    let Dynamic {
        filter,
        hash,
        powers,
    } = subject;
    let filter = filter.into_concurrent();
    Box::new(Shared {
        filter,
        hash,
        powers,
    })
}

impl<F: Loadable + IntoConcurrent + TryInsert> SharedSubject for Shared<F> {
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
        let Self {
            filter,
            hash,
            powers,
        } = *self;
        let filter = filter.into_inner();
        Box::new(Dynamic {
            filter,
            hash,
            powers,
        })
    }
}

impl<F: Loadable> SavedView for View<'_, F> {
    fn contains(&self, keys: Keys<'_>, answers: &mut [bool]) {
        contains(&**self, keys, Call::Batch, answers);
    }

    fn info(&self) -> Info {
        F::info(self)
    }

    fn usage(&self) -> Usage {
        F::usage(self)
    }

    fn model_rate(&self) -> f64 {
        self.predicted_fpr()
    }
}
