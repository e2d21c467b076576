//! Solving a binary fuse filter: peel off keys that are alone in a slot, then fill those slots
//! in the reverse order.
//!
//! The keys are first sorted by segment. A slot's keys are then close together, so the low 24 bits of
//! a key's index tell which it is, and one word a slot holds both their count and the sum of those.

use std::ops::Range;

use bytemuck::cast_slice_mut;

use super::Fuse;
use crate::Error;
use crate::kernel::mix::low_bits;
use crate::kernel::packed;
use crate::layout::solved::group;
use crate::scratch::{Buffer, Scratch};
use crate::table::Table;

/// The bits of a slot's word that count its keys.
const COUNT: u32 = 0xff;

/// Keys whose hashes are fetched at a time.
const STEP: usize = 256;

/// Two words a slot and one to spare, or at first the sorted keys.
pub fn working_bytes(layout: Fuse, keys: u64) -> u64 {
    (8 * keys).max(8 * u64::from(layout.slots()) + 4)
}

/// What a key adds to the word of each of its slots.
#[inline(always)]
fn mark(index: usize) -> u32 {
    (index as u32) << 8 | 1
}

/// The keys in each slot, and those peeled so far.
struct Peeling<'a> {
    layout: Fuse,
    /// The keys, by segment.
    hashes: &'a [u64],
    /// For each segment of slots, the index of the first key that can have one of them.
    firsts: &'a [u32],
    /// The sum of the marks of each slot's keys. A peeled key's own slot keeps its index.
    words: &'a mut [u32],
    /// The slot that each peeled key was alone in; further on, the queue of slots to look at.
    order: &'a mut [u32],
    peeled: usize,
}

impl Peeling<'_> {
    /// The hash of the key that is, or was, alone in each of `slots`; any hash where there is none.
    /// Fetched together, they wait for memory together.
    #[inline(always)]
    fn hashes_in<'r>(&self, slots: &[u32], room: Scratch<'r, u64>) -> &'r [u64] {
        room.map(
            slots,
            #[inline(always)]
            |&slot| {
                let first = self.firsts[(slot >> self.layout.segment_bits) as usize];
                let beyond_first = self.words[slot as usize].wrapping_sub(first << 8) >> 8;
                self.hashes[(first as usize + beyond_first as usize).min(self.hashes.len() - 1)]
            },
        )
    }

    /// Returns `false` if a count may have wrapped, which only repeated keys can cause.
    #[inline(always)]
    fn add(&mut self, keys: Range<usize>) -> bool {
        let mut seen = 0;
        for (index, &hash) in keys.clone().zip(&self.hashes[keys]) {
            for slot in self.layout.slots_of(hash) {
                let word = &mut self.words[slot as usize];
                *word = word.wrapping_add(mark(index));
                seen |= *word;
            }
        }
        seen & COUNT < 128
    }

    /// Peels all that it can through the slots up to `settled.end`, which will get no more keys.
    /// Those before `settled.start` have been through this before.
    ///
    /// It goes breadth first and without branches, so that many slots are in flight at once.
    #[inline(always)]
    fn peel(&mut self, settled: Range<u32>) {
        let (mut peeled, mut next, mut queued) = (self.peeled, self.peeled, self.peeled);
        for slot in settled.clone() {
            self.order[queued] = slot;
            queued += usize::from(self.words[slot as usize] & COUNT == 1);
        }
        let mut room = Buffer::<u64, STEP>::new();
        while next < queued {
            let step = next..queued.min(next + STEP);
            next = step.end;
            let hashes = self.hashes_in(&self.order[step.clone()], room.scratch());
            for (place, &hash) in step.zip(hashes) {
                let own = self.order[place];
                // Zero if the slot's key has been peeled through another slot since it was queued.
                let mark = self.words[own as usize];
                self.order[peeled] = own;
                peeled += (mark & 1) as usize;
                let limit = settled.end * (mark & 1);
                for slot in self.layout.slots_of(hash) {
                    let word = &mut self.words[slot as usize];
                    *word = word.wrapping_sub(mark);
                    self.order[queued] = slot;
                    queued += usize::from((*word & COUNT == 1) & (slot < limit));
                }
                self.words[own as usize] = mark & !COUNT;
            }
        }
        self.peeled = peeled;
    }

    /// Peeling follows close behind the keys as they are added, while their slots are in cache.
    #[inline(always)]
    fn run(&mut self, segment_ends: &[usize]) -> bool {
        let (layout, mut added) = (self.layout, 0);
        for (segment, &end) in (0..).zip(segment_ends) {
            if !self.add(added..end) {
                return false;
            }
            added = end;
            self.peel(segment << layout.segment_bits..(segment + 1) << layout.segment_bits);
        }
        self.peel(layout.segments << layout.segment_bits..layout.slots());
        self.peeled == self.hashes.len()
    }

    /// Each key's own slot is still zero at its turn, and none of its slots is written after that.
    #[inline(always)]
    fn fill(&self, table: &mut [u8]) {
        let (layout, equations, order) = (
            self.layout,
            self.layout.equations,
            &self.order[..self.peeled],
        );
        // The hash 0 has the fingerprint 0 and the first slot of three segments. If no key sets any
        // of them it would always be found, so one starts at 1.
        let [a, b, c] = layout.slots_of(0);
        let is_left_to_chance = order.iter().fold(false, |any, &own| {
            any | (own == a) | (own == b) | (own == c)
        });
        table[0] = u8::from(!is_left_to_chance);
        let mut room = Buffer::<u64, STEP>::new();
        for step in order.rchunks(STEP) {
            for (&own, &hash) in step.iter().zip(self.hashes_in(step, room.scratch())).rev() {
                let value = layout.sum(table, layout.slots_of(hash)) ^ equations.fingerprint(hash);
                if equations.width == 8 {
                    table[own as usize] = value as u8;
                } else {
                    let (bit, value) = (layout.first_bit(own), value & low_bits(equations.width));
                    let offset = (bit / 8) as usize;
                    packed::set_word_at(
                        table,
                        offset,
                        packed::word_at(table, offset) | value << (bit % 8),
                    );
                }
            }
        }
    }
}

#[inline(always)]
pub fn solve(layout: Fuse, digests: &mut [u64], table: &mut [u8]) -> Result<bool, Error> {
    let (keys, slots) = (digests.len(), layout.slots() as usize);
    if keys == 0 {
        return Ok(true);
    }
    let mut memory = Table::working(working_bytes(layout, keys as u64))?;
    let sorted = &mut cast_slice_mut(&mut memory)[..keys];
    let ends = group(layout.equations, digests, layout.segments.into(), sorted);
    digests.copy_from_slice(sorted);

    let (words, order) = cast_slice_mut(&mut memory).split_at_mut(slots);
    words.fill(0);
    // A slot's keys start in its own segment or the two before it.
    let firsts = Vec::from_iter([0; 3].iter().chain(&ends).map(|&first| first as u32));
    let mut peeling = Peeling {
        layout,
        hashes: digests,
        firsts: &firsts,
        words,
        order,
        peeled: 0,
    };
    let is_solved = peeling.run(&ends);
    match is_solved {
        true => peeling.fill(table),
        false => layout.equations.unhash(digests),
    }
    Ok(is_solved)
}
