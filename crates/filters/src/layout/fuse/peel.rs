//! Solving a binary fuse filter: peel off keys that are alone in a slot, then fill those slots
//! in the reverse order.

use bytemuck::cast_slice_mut;

use super::Fuse;
use crate::Error;
use crate::kernel::mix::low_bits;
use crate::kernel::packed;
use crate::layout::Layout;
use crate::layout::solved::group;
use crate::table::Table;

pub fn working_bytes(layout: Fuse, keys: u64) -> u64 {
    8 * (keys + 1) + (8 + 4 + 1) * (u64::from(layout.slots()) + 1)
}

/// The keys in each slot, and those peeled so far.
struct Peeling<'a> {
    layout: Fuse,
    /// The XOR of the hashes in each slot, which is the hash itself if there is just one.
    xors: &'a mut [u64],
    counts: &'a mut [u8],
    /// The peeled keys in order; further on, the keys not yet added.
    hashes: &'a mut [u64],
    /// The slot that each peeled key was alone in; further on, the queue of slots to look at.
    slots: &'a mut [u32],
    peeled: usize,
}

impl Peeling<'_> {
    /// Returns `false` if a count may have wrapped, which only repeated keys can cause.
    #[inline(always)]
    fn add(&mut self, keys: std::ops::Range<usize>) -> bool {
        let (xors, mut seen) = (&mut self.xors[..self.counts.len()], 0);
        for &hash in &self.hashes[keys] {
            for slot in self.layout.slots_of(hash) {
                let count = self.counts[slot as usize].wrapping_add(1);
                (self.counts[slot as usize], seen) = (count, seen | count);
                xors[slot as usize] ^= hash;
            }
        }
        seen < 128
    }

    /// Peels all that it can through the slots up to `settled.end`, which will get no more keys.
    /// Those before `settled.start` have been through this before.
    ///
    /// It goes breadth first and without branches, so that many slots are in flight at once.
    #[inline(always)]
    fn peel(&mut self, settled: std::ops::Range<u32>) {
        let Self {
            layout,
            counts,
            hashes,
            slots: queue,
            ..
        } = self;
        let xors = &mut self.xors[..counts.len()];
        let (mut peeled, mut next, mut queued) = (self.peeled, self.peeled, self.peeled);
        for slot in settled.clone() {
            queue[queued] = slot;
            queued += usize::from(counts[slot as usize] == 1);
        }
        while next < queued {
            let own = queue[next];
            next += 1;
            // Zero if the slot's key has been peeled through another slot since it was queued.
            let (alone, hash) = (counts[own as usize], xors[own as usize]);
            (hashes[peeled], queue[peeled]) = (hash, own);
            peeled += usize::from(alone);
            let limit = settled.end * u32::from(alone);
            for slot in layout.slots_of(hash) {
                let count = counts[slot as usize] - alone;
                counts[slot as usize] = count;
                xors[slot as usize] ^= hash;
                queue[queued] = slot;
                queued += usize::from((count == 1) & (slot < limit));
            }
        }
        self.peeled = peeled;
    }
}

#[inline(always)]
pub fn solve(layout: Fuse, digests: &[u64]) -> Result<Option<Table>, Error> {
    let (keys, slots) = (digests.len(), layout.slots() as usize);
    let mut memory = Table::working(working_bytes(layout, keys as u64))?;
    let (hashes, rest) = memory.split_at_mut(8 * (keys + 1));
    let (xors, rest) = rest.split_at_mut(8 * slots);
    let (queue, counts) = rest.split_at_mut(4 * (slots + 1));
    let mut peeling = Peeling {
        layout,
        xors: cast_slice_mut(xors),
        counts: &mut counts[..slots],
        hashes: cast_slice_mut(hashes),
        slots: cast_slice_mut(queue),
        peeled: 0,
    };

    // Peeling follows close behind the keys as they are added, while their slots are in cache.
    // They start one place in, since peeling writes one place past the keys that it has.
    let ends = group(
        layout.equations,
        digests,
        layout.segments.into(),
        &mut peeling.hashes[1..],
    );
    let mut added = 0;
    for (segment, end) in (0..).zip(ends) {
        if !peeling.add(added + 1..end + 1) {
            return Ok(None);
        }
        added = end;
        peeling.peel(segment << layout.segment_bits..(segment + 1) << layout.segment_bits);
    }
    peeling.peel(layout.segments << layout.segment_bits..layout.slots());
    if peeling.peeled < keys {
        return Ok(None);
    }

    let mut table = Table::zeroed(layout.table_bytes())?;
    fill(
        layout,
        &peeling.hashes[..keys],
        &peeling.slots[..keys],
        &mut table,
    );
    Ok(Some(table))
}

/// Each key's own slot is still zero at its turn, and none of its slots is written after that.
#[inline(always)]
fn fill(layout: Fuse, hashes: &[u64], own_slots: &[u32], table: &mut [u8]) {
    let (order, equations) = (hashes.iter().zip(own_slots).rev(), layout.equations);
    // The hash 0 has the fingerprint 0 and the first slot of three segments. If no key sets any of
    // them it would always be found, so one starts at 1.
    let of_zero = layout.slots_of(0);
    let is_left_to_chance = own_slots
        .iter()
        .fold(false, |any, own| any | of_zero.contains(own));
    table[0] = u8::from(!is_left_to_chance);
    if equations.width == 8 {
        for (&hash, &own) in order {
            let sum = Fuse::byte_sum(table, layout.slots_of(hash));
            table[own as usize] = (sum ^ equations.fingerprint(hash)) as u8;
        }
        return;
    }
    for (&hash, &own) in order {
        let sum = layout.sum(table, layout.slots_of(hash)) & low_bits(equations.width);
        let bit = layout.first_bit(own);
        let value = (sum ^ equations.fingerprint(hash)) << (bit % 8);
        let offset = (bit / 8) as usize;
        packed::set_word_at(table, offset, packed::word_at(table, offset) | value);
    }
}
