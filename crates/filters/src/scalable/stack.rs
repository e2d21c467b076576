//! The layers of a scalable filter, and the kernels over them.

use std::ops::{ControlFlow, Range};

use super::schedule::{Schedule, Shape};
use crate::kernel::batch::{CHUNK, Pass, outgrows_cache};
use crate::layout::Layout;
use crate::layout::digests::{LookupKernel, StoreKernel};
use crate::scratch::Buffer;
use crate::table::Table;
use crate::{Error, Full, Inserted, SimdLevel};

#[derive(Clone)]
pub struct Layer {
    pub shape: Shape,
    pub table: Table,
    /// Keys that were new when they went in. Repeats use up no capacity.
    pub keys: u64,
}

impl Layer {
    pub fn empty(shape: Shape) -> Result<Self, Error> {
        let table = Table::zeroed(shape.layout.table_bytes())?;
        Ok(Self {
            shape,
            table,
            keys: 0,
        })
    }

    fn room(&self) -> u64 {
        self.shape.capacity.saturating_sub(self.keys)
    }
}

#[derive(Clone)]
pub struct Stack {
    /// Never empty. All but the last are full.
    pub layers: Vec<Layer>,
    pub schedule: Schedule,
}

/// Sets the answer of each digest that some layer holds.
pub fn probe_layers(level: SimdLevel, layers: &[Layer], digests: &[u64], answers: &mut [bool]) {
    answers.fill(false);
    let mut room = Buffer::<bool, CHUNK>::new();
    let found = room.scratch().generate(digests.len(), |_| false);
    for layer in layers {
        layer
            .shape
            .layout
            .probe_chunk(level, &layer.table, digests, found);
        for (answer, &found) in answers.iter_mut().zip(&*found) {
            *answer |= found;
        }
    }
}

impl Stack {
    #[inline(always)]
    pub fn holds(layers: &[Layer], level: SimdLevel, digest: u64) -> bool {
        // Newest first, as it holds the most keys.
        layers
            .iter()
            .rev()
            .any(|layer| layer.shape.layout.probe(level, &layer.table, digest))
    }

    #[cold]
    fn grow(&mut self) -> Result<(), Error> {
        self.layers
            .push(Layer::empty(self.schedule.layer(self.layers.len())?)?);
        Ok(())
    }

    #[inline]
    pub fn add(&mut self, level: SimdLevel, digest: u64) -> Result<Inserted, Full> {
        if Self::holds(&self.layers, level, digest) {
            return Ok(Inserted::MaybeSeen);
        }
        if self.newest().room() == 0 {
            self.grow().map_err(|_| Full { accepted: 0 })?;
        }
        let layer = self.newest();
        layer.keys += 1;
        layer.shape.layout.add(level, &mut layer.table, digest)
    }

    /// Gives the same layers as adding each digest in turn, and returns how many went in.
    pub fn add_chunk(&mut self, level: SimdLevel, digests: &[u64]) -> usize {
        let (newest, full) = self.layers.split_last_mut().expect("at least one layer");
        if newest.room() < digests.len() as u64 {
            return digests
                .iter()
                .take_while(|&&digest| self.add(level, digest).is_ok())
                .count();
        }
        let (mut seen, mut unseen) = (Buffer::<bool, CHUNK>::new(), Buffer::<u64, CHUNK>::new());
        let seen = seen.scratch().generate(digests.len(), |_| false);
        probe_layers(level, full, digests, seen);
        let unseen = unseen.scratch().padded_copy(digests, digests.len(), 0);
        let mut kept = 0;
        for (&digest, &seen) in digests.iter().zip(&*seen) {
            unseen[kept] = digest;
            kept += usize::from(!seen);
        }
        newest.keys +=
            newest
                .shape
                .layout
                .add_chunk_counting(level, &mut newest.table, &unseen[..kept]);
        digests.len()
    }

    pub fn newest(&mut self) -> &mut Layer {
        self.layers.last_mut().expect("at least one layer")
    }

    pub fn bytes(&self) -> u64 {
        self.layers
            .iter()
            .map(|layer| layer.table.len() as u64)
            .sum()
    }
}

/// A kernel with its stack, borrowed mutably or not as the kernel needs. The kernel returns how
/// many digests it handled.
pub struct StackPass<S, F>(pub S, pub F);

impl<S: std::ops::Deref<Target = Stack>, F: FnMut(&mut S, Range<usize>, &[u64]) -> usize> Pass
    for StackPass<S, F>
{
    /// Even if no layer is large yet, one may be by the end of the batch.
    fn prefetches(&self) -> bool {
        true
    }

    fn prefetch(&self, digests: &[u64]) {
        for layer in self
            .0
            .layers
            .iter()
            .rev()
            .take_while(|layer| outgrows_cache(&layer.table))
        {
            for &digest in digests {
                layer.shape.layout.prefetch(&layer.table, digest);
            }
        }
    }

    fn handle(&mut self, range: Range<usize>, digests: &[u64]) -> ControlFlow<()> {
        match self.1(&mut self.0, range, digests) == digests.len() {
            true => ControlFlow::Continue(()),
            false => ControlFlow::Break(()),
        }
    }
}
