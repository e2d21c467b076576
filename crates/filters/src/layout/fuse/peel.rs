//! Solving a binary fuse filter: peel off keys that are alone in a slot, then fill those slots
//! in the reverse order.

use bytemuck::cast_slice_mut;

use super::Fuse;
use crate::Error;
use crate::kernel::mix::low_bits;
use crate::kernel::window;
use crate::layout::Layout;
use crate::layout::solved::group_by_top_bits;
use crate::table::Table;

pub fn working_bytes(layout: Fuse, keys: u64) -> u64 {
    keys * 8 + u64::from(layout.slots()) * (8 + 1 + 4)
}

#[inline(always)]
pub fn solve(layout: Fuse, digests: &[u64]) -> Result<Option<Table>, Error> {
    let (keys, slots) = (digests.len(), layout.slots() as usize);
    let mut hashes = Table::zeroed(8 * (keys as u64 + 1))?;
    let mut xors = Table::zeroed(8 * slots as u64)?;
    let mut counts = Table::zeroed(slots as u64)?;
    let mut queue = Table::zeroed(4 * (slots as u64 + 1))?;
    let hashes: &mut [u64] = cast_slice_mut(&mut hashes);
    let xors: &mut [u64] = &mut cast_slice_mut(&mut xors)[..slots];
    let counts = &mut counts[..slots];
    let queue: &mut [u32] = cast_slice_mut(&mut queue);

    let group_bits = layout.segments.next_power_of_two().ilog2();
    group_by_top_bits(layout.equations, digests, group_bits, hashes);
    let mut seen_counts = 0;
    for &hash in &hashes[..keys] {
        for slot in layout.slots_of(hash) {
            xors[slot as usize] ^= hash;
            counts[slot as usize] = counts[slot as usize].wrapping_add(1);
            seen_counts |= counts[slot as usize];
        }
    }
    // Only repeats crowd a slot so, and its count may have wrapped.
    if seen_counts >= 128 {
        return Ok(None);
    }

    // Breadth first and without branches, so that the processor works on many slots at once.
    let mut queued = 0;
    for (slot, &count) in counts.iter().enumerate() {
        queue[queued] = slot as u32;
        queued += usize::from(count == 1);
    }
    let (mut next, mut peeled) = (0, 0);
    while next < queued {
        let own = queue[next];
        next += 1;
        // The slot's key may have been peeled through another slot since it was queued.
        let alone = counts[own as usize];
        let hash = xors[own as usize];
        (hashes[peeled], queue[peeled]) = (hash, own);
        peeled += usize::from(alone);
        for slot in layout.slots_of(hash) {
            xors[slot as usize] ^= hash;
            counts[slot as usize] -= alone;
            queue[queued] = slot;
            queued += usize::from(alone & u8::from(counts[slot as usize] == 1));
        }
    }
    if peeled < keys {
        return Ok(None);
    }

    let mut table = Table::zeroed(layout.table_bytes())?;
    let bytes = &mut *table;
    let order = hashes[..keys].iter().zip(&queue[..keys]).rev();
    let equations = layout.equations;
    if equations.width == 8 {
        for (&hash, &own) in order {
            let sum = Fuse::byte_sum(bytes, layout.slots_of(hash));
            bytes[own as usize] = (sum ^ equations.fingerprint(hash)) as u8;
        }
    } else {
        for (&hash, &own) in order {
            let sum = layout.sum(bytes, layout.slots_of(hash)) & low_bits(equations.width);
            let bit = layout.first_bit(own);
            let value = (sum ^ equations.fingerprint(hash)) << (bit % 8);
            let offset = (bit / 8) as usize;
            window::set_word_at(bytes, offset, window::word_at(bytes, offset) | value);
        }
    }
    Ok(Some(table))
}
