//! Inserts that go on past a refusal, and remember which keys never went in.

use std::collections::BTreeSet;
use std::ops::Range;
use std::time::Duration;

use crate::registry::Call;
use crate::timing::timed;
use crate::trial::Replica;
use bloomlab_keys::Side;

/// A filter that is offered members by their index.
pub struct Offered {
    pub replica: Replica,
    call: Call,
    refused: BTreeSet<u64>,
}

impl Offered {
    pub fn new(replica: Replica, call: Call) -> Self {
        Self {
            replica,
            call,
            refused: BTreeSet::new(),
        }
    }

    /// Offers each of `members` once, and gives the time that the filter took.
    pub fn insert(&mut self, members: Range<u64>) -> Duration {
        let Replica { filter, keys } = &mut self.replica;
        let (mut first, mut elapsed) = (members.start, Duration::ZERO);
        for chunk in keys.chunks(Side::Members, members) {
            let batch = chunk.batch();
            let mut next = 0;
            while next < chunk.len() {
                let rest = batch.keys().slice(next..chunk.len());
                next += timed(&mut elapsed, || filter.insert(rest, self.call));
                if next < chunk.len() {
                    self.refused.insert(first + next as u64);
                    next += 1;
                }
            }
            first += chunk.len() as u64;
        }
        elapsed
    }

    /// Removes those of `members` that went in, and gives how many of them were not found.
    pub fn remove(&mut self, members: Range<u64>) -> u64 {
        let mut missed = 0;
        for run in self.accepted(members) {
            let Replica { filter, keys } = &mut self.replica;
            keys.for_each(Side::Members, run, |keys| {
                missed += (keys.len() - filter.remove(keys, self.call)) as u64;
            });
        }
        missed
    }

    pub fn refusals(&self, members: Range<u64>) -> u64 {
        self.refused.range(members).count() as u64
    }

    /// How many of `members` went in and are reported absent.
    pub fn lost(&self, members: Range<u64>) -> u64 {
        let runs = self.accepted(members).into_iter();
        runs.map(|run| self.replica.count_lost(run, self.call))
            .sum()
    }

    /// The runs of `members` between the refused ones.
    fn accepted(&self, members: Range<u64>) -> Vec<Range<u64>> {
        let refused = self.refused.range(members.clone());
        let starts = [members.start]
            .into_iter()
            .chain(refused.clone().map(|it| it + 1));
        let ends = refused.copied().chain([members.end]);
        starts.zip(ends).map(|(start, end)| start..end).collect()
    }
}
