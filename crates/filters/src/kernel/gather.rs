//! Reading or updating many places of a table.
//!
//! One vector pass checks the bounds, which leaves two loads and a store for each place. The loads
//! are compiled without wide SIMD, or they would become gather instructions, which are slower than
//! plain loads on AMD.
#![allow(unsafe_code)]

use super::batch::{outgrows_all_caches, outgrows_cache};
use super::packed::prefetch;
use crate::scratch::Scratch;

/// Panics unless `bytes` bytes of the table start at the byte of each of `bits`.
#[inline(always)]
fn assert_within(table: &[u8], bits: &[u64], bytes: usize) {
    let last = table.len().wrapping_sub(bytes) as u64;
    // Both numbers are under 2^63, so the difference is negative just for a place past the end.
    let signs = bits
        .iter()
        .fold(0, |signs, bit| signs | last.wrapping_sub(bit / 8));
    assert!(table.len() >= bytes && signs >> 63 == 0);
}

/// Calls `update` on the byte of each of `bits`, with the low byte of that place's operand.
/// Narrowing the operands first would cost more than it saves.
#[inline(always)]
pub fn update_bytes(
    table: &mut [u8],
    bits: &[u64],
    operands: &[u64],
    update: impl Fn(&mut u8, u8),
) {
    const AHEAD: usize = 192;
    assert_within(table, bits, 1);
    let apply = |table: &mut [u8], (bit, &operand): (&u64, &u64)| {
        // SAFETY: every place was checked above.
        update(
            unsafe { table.get_unchecked_mut((bit / 8) as usize) },
            operand as u8,
        );
    };
    let mut done = 0;
    if outgrows_cache(table) {
        let (first, later) = bits.split_at(bits.len().min(AHEAD));
        first.iter().for_each(|bit| prefetch(table, bit / 8));
        for (place, ahead) in bits.iter().zip(operands).zip(later) {
            prefetch(table, ahead / 8);
            apply(table, place);
        }
        done = later.len();
    }
    bits[done..]
        .iter()
        .zip(&operands[done..])
        .for_each(|place| apply(table, place));
}

/// The word that each of `bits` is in, not yet shifted: a vector does that in one step.
///
/// It starts at a multiple of `ALIGN` bits, which is 8 or 64. Take 64 unless a cell can straddle
/// two such words, as one word in nine otherwise reaches into a second cache line.
#[inline(always)]
pub fn words<'a, const ALIGN: u64>(
    table: &[u8],
    bits: &[u64],
    room: Scratch<'a, u64>,
) -> &'a [u64] {
    #[inline(never)]
    unsafe fn load<'a, const ALIGN: u64>(
        table: &[u8],
        bits: &[u64],
        room: Scratch<'a, u64>,
    ) -> &'a [u64] {
        let start = |bit: u64| bit / ALIGN * (ALIGN / 8);
        // Prefetches keep more lines in flight than loads do.
        for &bit in if outgrows_cache(table) { bits } else { &[] } {
            prefetch(table, start(bit));
            if ALIGN < 64 {
                prefetch(table, start(bit) + 7);
            }
        }
        // SAFETY: the caller checked that eight bytes follow each bit's own, which is not before these.
        let word = |&bit: &u64| unsafe {
            table
                .as_ptr()
                .add(start(bit) as usize)
                .cast::<u64>()
                .read_unaligned()
        };
        room.map(bits, |bit| u64::from_le(word(bit)))
    }
    assert_within(table, bits, 8);
    // SAFETY: just checked.
    unsafe { load::<ALIGN>(table, bits, room) }
}

/// Panics unless each of `places` is below `len`.
#[inline(always)]
fn assert_below(places: &[u32], len: usize) {
    assert!((places.iter().fold(0, |last, &place| place.max(last)) as usize) < len);
}

#[inline(always)]
fn prefetch_cells<T>(cells: &[T], places: &[u32]) {
    for &place in places {
        prefetch_index::prefetch_index(cells, place as usize);
    }
}

/// The table's 32-bit word at each place of two lists.
#[inline(always)]
pub fn quads<'a>(
    table: &[u8],
    places: [&[u32]; 2],
    rooms: [Scratch<'a, u32>; 2],
) -> [&'a [u32]; 2] {
    #[inline(never)]
    unsafe fn load<'a>(quads: &[[u8; 4]], places: &[u32], room: Scratch<'a, u32>) -> &'a [u32] {
        if outgrows_cache(quads) {
            prefetch_cells(quads, places);
        }
        // SAFETY: the caller checked every place.
        room.map(places, |&place| {
            u32::from_le_bytes(unsafe { *quads.get_unchecked(place as usize) })
        })
    }
    let ([a, b], [a_room, b_room], quads) = (places, rooms, table.as_chunks().0);
    assert_below(a, quads.len());
    assert_below(b, quads.len());
    // SAFETY: just checked.
    unsafe { [load(quads, a, a_room), load(quads, b, b_room)] }
}

/// The item that the high half of `digest` picks, out of fewer than 2^32.
#[inline(always)]
pub fn pick<T>(items: &[T], digest: u64) -> &T {
    // SAFETY: `place` is below any length but zero, which it refuses.
    unsafe { items.get_unchecked(place(items.len(), digest)) }
}

/// [`pick`], to change it.
#[inline(always)]
pub fn pick_mut<T>(items: &mut [T], digest: u64) -> &mut T {
    // SAFETY: as in `pick`.
    unsafe { items.get_unchecked_mut(place(items.len(), digest)) }
}

/// The index that [`pick`] takes. A product that wraps only makes it smaller.
#[inline(always)]
pub fn place(len: usize, digest: u64) -> usize {
    assert!(len > 0);
    ((digest >> 32).wrapping_mul(len as u64) >> 32) as usize
}

/// The XOR of the three bytes that each key names.
#[inline(always)]
pub fn xor_of_bytes<'a>(table: &[u8], places: [&[u32]; 3], room: Scratch<'a, u8>) -> &'a [u8] {
    #[inline(never)]
    unsafe fn load<'a>(table: &[u8], [a, b, c]: [&[u32]; 3], room: Scratch<'a, u8>) -> &'a [u8] {
        // SAFETY: the caller checked every place.
        let byte = |place: u32| unsafe { *table.get_unchecked(place as usize) };
        // These loads are so few instructions that within the caches they overlap by themselves.
        if outgrows_all_caches(table) {
            for places in [a, b, c] {
                prefetch_cells(table, places);
            }
        }
        let (b, c) = (&b[..a.len()], &c[..a.len()]);
        room.generate(a.len(), |key| byte(a[key]) ^ byte(b[key]) ^ byte(c[key]))
    }
    for places in places {
        assert_below(places, table.len());
    }
    // SAFETY: just checked.
    unsafe { load(table, places, room) }
}
