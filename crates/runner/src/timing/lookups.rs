//! One timed batch of lookups, and the check of its answers.

use std::ops::Range;
use std::time::Instant;

use anyhow::{Result, ensure};

use crate::kind::WrongAnswer;
use crate::registry::{Call, Keys};
use crate::trial::Trial;
use bloomlab_keys::{KeyBuffer, KeySet};

/// How many answers of a batch are asked for again through the filter's other call.
const CROSS_CHECKED: usize = 512;

/// Keys in random order, and which of them are members.
pub struct Lookups {
    keys: KeyBuffer,
    is_member: Vec<bool>,
    call: Call,
}

impl Lookups {
    /// Each `number` and `hit_share` draws other keys.
    pub fn draw(trial: &Trial, keys: &KeySet, hit_share: f64, count: usize, number: u64) -> Self {
        let seed = hit_share.to_bits() ^ number;
        let (keys, is_member) = keys.sample(trial.kept(), hit_share, count, seed);
        Self {
            keys,
            is_member,
            call: trial.call,
        }
    }

    pub fn len(&self) -> u64 {
        self.keys.len() as u64
    }

    /// Calls `ready`, and then gives the span in which `contains` answered.
    pub fn run(
        &self,
        contains: impl Fn(Keys, Call, &mut [bool]),
        ready: impl FnOnce(),
    ) -> Result<Range<Instant>> {
        let batch = self.keys.batch();
        // An answer that is never written stays wrong.
        let mut answers: Vec<_> = self.is_member.iter().map(|member| !member).collect();
        ready();
        let start = Instant::now();
        contains(batch.keys(), self.call, &mut answers);
        let span = start..Instant::now();

        let pairs = self.is_member.iter().zip(&answers);
        let lost = pairs.filter(|&(&member, &answer)| member & !answer).count();
        ensure!(lost == 0, WrongAnswer("false negatives".to_owned()));
        let other = match self.call {
            Call::Batch => Call::Single,
            Call::Single => Call::Batch,
        };
        let mut again = vec![false; answers.len().min(CROSS_CHECKED)];
        contains(batch.keys().slice(0..again.len()), other, &mut again);
        let fault = || WrongAnswer("batch and one-key calls differ".to_owned());
        ensure!(answers.starts_with(&again), fault());
        Ok(span)
    }
}
