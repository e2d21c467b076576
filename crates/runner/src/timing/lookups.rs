//! One timed batch of lookups, and the check of its answers.

use std::ops::Range;
use std::time::Instant;

use anyhow::{Result, ensure};

use super::nanoseconds_each;
use crate::kind::WrongAnswer;
use crate::registry::{Call, Keys};
use crate::trial::Trial;
use bloomlab_keys::{KeyBuffer, KeySet};

/// How many answers of a batch are asked for again through the filter's other call.
const CROSS_CHECKED: usize = 512;

/// Keys to look up, and which of them are members.
pub struct LookupBatch {
    pub keys: KeyBuffer,
    pub is_member: Vec<bool>,
    pub call: Call,
}

/// What came of a [`LookupBatch`].
pub struct Answered {
    pub span: Range<Instant>,
    pub nanoseconds_each: f64,
    pub false_positives: u64,
}

impl LookupBatch {
    /// Keys in random order. Each `number` and `hit_share` draws others.
    pub(super) fn draw(
        trial: &Trial,
        keys: &KeySet,
        hit_share: f64,
        count: usize,
        number: u64,
    ) -> Self {
        let seed = hit_share.to_bits() ^ number;
        let (keys, is_member) = keys.sample(trial.kept(), hit_share, count, seed);
        Self {
            keys,
            is_member,
            call: trial.call,
        }
    }

    /// Calls `ready`, times `contains`, and checks its answers.
    pub fn run(
        &self,
        contains: impl Fn(Keys, Call, &mut [bool]),
        ready: impl FnOnce(),
    ) -> Result<Answered> {
        let batch = self.keys.batch();
        // An answer that is never written stays wrong.
        let mut answers: Vec<_> = self.is_member.iter().map(|member| !member).collect();
        ready();
        let start = Instant::now();
        contains(batch.keys(), self.call, &mut answers);
        let span = start..Instant::now();

        let pairs = self.is_member.iter().zip(&answers);
        let lost = pairs
            .clone()
            .filter(|&(&member, &answer)| member & !answer)
            .count();
        ensure!(lost == 0, WrongAnswer("false negatives".to_owned()));
        let other = match self.call {
            Call::Batch => Call::Single,
            Call::Single => Call::Batch,
        };
        let mut again = vec![false; answers.len().min(CROSS_CHECKED)];
        contains(batch.keys().slice(0..again.len()), other, &mut again);
        let fault = || WrongAnswer("batch and one-key calls differ".to_owned());
        ensure!(answers.starts_with(&again), fault());
        Ok(Answered {
            nanoseconds_each: nanoseconds_each(span.end - span.start, answers.len() as u64),
            false_positives: pairs.filter(|&(&member, &answer)| answer & !member).count() as u64,
            span,
        })
    }
}
